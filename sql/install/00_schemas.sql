\echo Use "CREATE EXTENSION cuboid" to load this file. \quit

-- It is there already if the extension is being installed in it.
DO $$ BEGIN IF current_schema() <> 'cuboid' THEN CREATE SCHEMA cuboid; END IF; END $$;
COMMENT ON SCHEMA cuboid IS 'catalog and support functions of the cuboid extension';
GRANT USAGE ON SCHEMA cuboid TO PUBLIC;

CREATE SCHEMA cuboid_data;
COMMENT ON SCHEMA cuboid_data IS 'stored cubes, each readable by its owner alone';
GRANT USAGE ON SCHEMA cuboid_data TO PUBLIC;

