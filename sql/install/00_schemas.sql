\echo Use "CREATE EXTENSION cuboid" to load this file. \quit

-- A server may still have the library of 0.1.0 loaded, which is the only one without this setting.
LOAD 'MODULE_PATHNAME';
DO $$
BEGIN
	IF pg_catalog.current_setting('cuboid.library_version', true) IS NULL THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = 'library of cuboid 0.1.0 is too old for version 0.2.0 of the extension',
			HINT = 'Connect again, or restart the server if shared_preload_libraries has cuboid.';
	END IF;
END $$;

-- It is there already if the extension is being installed in it.
DO $$ BEGIN IF current_schema() <> 'cuboid' THEN CREATE SCHEMA cuboid; END IF; END $$;
COMMENT ON SCHEMA cuboid IS 'catalog and support functions of the cuboid extension';
GRANT USAGE ON SCHEMA cuboid TO PUBLIC;

CREATE SCHEMA cuboid_data;
COMMENT ON SCHEMA cuboid_data IS 'stored cubes, each readable by its owner alone';
GRANT USAGE ON SCHEMA cuboid_data TO PUBLIC;

