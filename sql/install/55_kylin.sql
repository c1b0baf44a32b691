CREATE FUNCTION cube_import_kylin(model jsonb, cube jsonb, name text DEFAULT NULL) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_import_kylin' LANGUAGE c;
COMMENT ON FUNCTION cube_import_kylin(jsonb, jsonb, text)
	IS 'creates a cube from the model and cube descriptors of Apache Kylin';
