CREATE FUNCTION cube_create(name text, query text, options jsonb DEFAULT '{}') RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_create' LANGUAGE c;
COMMENT ON FUNCTION cube_create(text, text, jsonb) IS 'checks and stores the definition of a cube';

CREATE FUNCTION cube_replace(name text, query text, options jsonb DEFAULT '{}') RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_replace' LANGUAGE c;
COMMENT ON FUNCTION cube_replace(text, text, jsonb) IS
	'creates or changes a cube, and builds it while the old one goes on serving';

CREATE FUNCTION cube_alter(name text, options jsonb) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_alter' LANGUAGE c;
COMMENT ON FUNCTION cube_alter(text, jsonb) IS 'changes options of a cube; null resets one';

CREATE FUNCTION cube_drop(name text, if_exists boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_drop' LANGUAGE c;
COMMENT ON FUNCTION cube_drop(text, boolean) IS 'removes a cube and all that it stores';

CREATE FUNCTION cube_definition(name text) RETURNS text
	AS 'MODULE_PATHNAME', 'cuboid_cube_definition' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION cube_definition(text) IS 'the call that creates a cube again';

CREATE FUNCTION cuboid.after_drop() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'cuboid_after_drop' LANGUAGE c;
COMMENT ON FUNCTION cuboid.after_drop IS 'function of the event trigger cuboid_after_drop';

CREATE EVENT TRIGGER cuboid_after_drop ON sql_drop EXECUTE FUNCTION cuboid.after_drop();
ALTER EVENT TRIGGER cuboid_after_drop ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_after_drop IS 'drops a cube whose definition was dropped';

CREATE FUNCTION cuboid.before_alter() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'cuboid_before_alter' LANGUAGE c;
COMMENT ON FUNCTION cuboid.before_alter IS 'function of the event trigger cuboid_before_alter';

CREATE EVENT TRIGGER cuboid_before_alter ON ddl_command_start EXECUTE FUNCTION cuboid.before_alter();
ALTER EVENT TRIGGER cuboid_before_alter ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_before_alter IS 'readies cubes for a change of their tables';

CREATE FUNCTION cuboid.after_alter() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'cuboid_after_alter' LANGUAGE c;
COMMENT ON FUNCTION cuboid.after_alter IS 'function of the event trigger cuboid_after_alter';

CREATE EVENT TRIGGER cuboid_after_alter ON ddl_command_end
	WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER FOREIGN TABLE', 'COMMENT')
	EXECUTE FUNCTION cuboid.after_alter();
ALTER EVENT TRIGGER cuboid_after_alter ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_after_alter IS 'follows new types, owners and restored cubes';

