-- See src/autopilot/README.md.
CREATE TABLE cuboid.autopilot_budget (bytes bigint PRIMARY KEY) USING heap;
COMMENT ON TABLE cuboid.autopilot_budget IS 'has a row while the autopilot is on';
SELECT pg_catalog.pg_extension_config_dump('cuboid.autopilot_budget', '');

CREATE TABLE cuboid.autopilot_accounts (
	cube_id bigint PRIMARY KEY,
	since timestamptz NOT NULL,
	hits bigint NOT NULL,
	writes bigint NOT NULL,
	saving double precision NOT NULL,
	optimized_hits bigint NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.autopilot_accounts IS 'the counters that automatic cubes are judged from';
SELECT pg_catalog.pg_extension_config_dump('cuboid.autopilot_accounts', '');

CREATE TABLE cuboid.autopilot_queries (
	cube_id bigint,
	digest bigint,
	calls bigint NOT NULL,
	milliseconds double precision NOT NULL,
	held_until timestamptz NOT NULL,
	zone text NOT NULL,
	shape text NOT NULL,
	PRIMARY KEY (cube_id, digest)
) USING heap;
COMMENT ON TABLE cuboid.autopilot_queries IS 'the queries that automatic cubes were made for';
SELECT pg_catalog.pg_extension_config_dump('cuboid.autopilot_queries', '');

CREATE TABLE cuboid.autopilot_decisions (
	number bigint PRIMARY KEY,
	decided timestamptz NOT NULL,
	cube text NOT NULL,
	action text NOT NULL,
	reason text NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.autopilot_decisions IS 'see the view cuboid.autopilot_log';

CREATE VIEW cuboid.autopilot_log WITH (security_barrier) AS
	SELECT decided, cube, action, reason FROM cuboid.autopilot_decisions
	WHERE pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE') ORDER BY number;
COMMENT ON VIEW cuboid.autopilot_log IS 'the last 1,000 things that the autopilot did, and why';

CREATE FUNCTION cube_autopilot(budget text) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_autopilot' LANGUAGE c;
COMMENT ON FUNCTION cube_autopilot(text) IS
	'lets the background worker make cubes of its own within a size; null turns that off';

CREATE FUNCTION cuboid.recorded_queries()
	RETURNS TABLE (query text, calls bigint, total_time interval, latest timestamptz)
	AS 'MODULE_PATHNAME', 'cuboid_recorded_queries' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION cuboid.recorded_queries() IS 'the rows of the view cuboid.slow_queries';

CREATE VIEW cuboid.slow_queries AS SELECT * FROM cuboid.recorded_queries();
COMMENT ON VIEW cuboid.slow_queries IS 'the shapes of slow aggregate queries that no cube served';

CREATE FUNCTION cuboid.advised_cubes()
	RETURNS TABLE (cube text, definition text, queries bigint, time_saved interval, bytes bigint)
	AS 'MODULE_PATHNAME', 'cuboid_advised_cubes' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION cuboid.advised_cubes() IS 'the rows of the view cuboid.advice';

CREATE VIEW cuboid.advice AS SELECT * FROM cuboid.advised_cubes();
COMMENT ON VIEW cuboid.advice IS 'the cubes that the recorded slow queries call for';

GRANT SELECT ON cuboid.autopilot_log, cuboid.slow_queries, cuboid.advice TO PUBLIC;

CREATE FUNCTION cube_reset_advice() RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_reset_advice' LANGUAGE c;
COMMENT ON FUNCTION cube_reset_advice() IS 'forget this database''s rows of cuboid.slow_queries';
