CREATE FUNCTION cube_plan(name text)
	RETURNS TABLE (cuboid bigint, dimensions text[], layer integer, parent bigint, cells bigint,
		bytes bigint)
	AS 'MODULE_PATHNAME', 'cuboid_cube_plan' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION cube_plan(text) IS
	'the cuboids that a build would choose, with sizes estimated from a sample';

CREATE FUNCTION cube_graph(name text) RETURNS text
	AS 'MODULE_PATHNAME', 'cuboid_cube_graph' LANGUAGE c;
COMMENT ON FUNCTION cube_graph(text) IS 'the cuboids of a cube, as Graphviz text';

CREATE FUNCTION cube_optimize(name text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_optimize' LANGUAGE c;
COMMENT ON FUNCTION cube_optimize(text) IS
	'choose cuboids for the recorded workload, and build them without reading the source';

CREATE FUNCTION cube_recommend(queries text[]) RETURNS SETOF text
	AS 'MODULE_PATHNAME', 'cuboid_cube_recommend' LANGUAGE c STRICT ROWS 1;
COMMENT ON FUNCTION cube_recommend(text[]) IS 'cube_create calls that would serve these queries';

CREATE FUNCTION cube_recommend(queries text[], budget text) RETURNS SETOF text
	AS 'MODULE_PATHNAME', 'cuboid_cube_recommend' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION cube_recommend(text[], text) IS
	'cube_create calls that would serve these queries, within a size';

CREATE FUNCTION cube_reset_workload(name text) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_reset_workload' LANGUAGE c;
COMMENT ON FUNCTION cube_reset_workload(text) IS 'forget a cube''s rows of cuboid.workload';

CREATE FUNCTION cuboid.workload_of(cube_id bigint)
	RETURNS TABLE (dimensions text[], cuboid bigint, hits bigint, cells_read bigint, misses bigint,
		reason text, latest timestamptz)
	AS 'MODULE_PATHNAME', 'cuboid_workload_of' LANGUAGE c STRICT ROWS 100;
COMMENT ON FUNCTION cuboid.workload_of(bigint) IS 'use of a cube; see the view cuboid.workload';

CREATE VIEW cuboid.workload AS
	SELECT c.name COLLATE "default" AS cube, w.*
	FROM cuboid.cube_catalog c, cuboid.workload_of(c.id) w;
COMMENT ON VIEW cuboid.workload IS 'what queries asked of each cube, and why it missed some';
GRANT SELECT ON cuboid.workload TO PUBLIC;
