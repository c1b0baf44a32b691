CREATE FUNCTION cube_build(name text, range_start text DEFAULT NULL, range_end text DEFAULT NULL,
		force boolean DEFAULT false) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_build' LANGUAGE c;
COMMENT ON FUNCTION cube_build(text, text, text, boolean) IS
	'build what is missing or dirty in a cube, or in a range of it';

CREATE FUNCTION cube_fold(name text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_fold' LANGUAGE c;
COMMENT ON FUNCTION cube_fold(text) IS
	'fold the logged changes into a cube''s corrections, and count the flat rows that changed';

CREATE FUNCTION cube_merge(name text, range_start text DEFAULT NULL, range_end text DEFAULT NULL)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_cube_merge' LANGUAGE c;
COMMENT ON FUNCTION cube_merge(text, text, text) IS
	'merge the segments within a range, without reading the source';

CREATE FUNCTION cube_purge(name text, range_start text DEFAULT NULL, range_end text DEFAULT NULL)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_cube_purge' LANGUAGE c;
COMMENT ON FUNCTION cube_purge(text, text, text) IS 'drop the segments within a range';

CREATE PROCEDURE cube_maintain(name text DEFAULT NULL)
	AS 'MODULE_PATHNAME', 'cuboid_cube_maintain' LANGUAGE c;
COMMENT ON PROCEDURE cube_maintain(text) IS
	'build, merge and expire one cube or all of one''s own, committing after each segment';

CREATE FUNCTION cube_verify(name text) RETURNS TABLE (segment bigint, cuboid bigint, fault text)
	AS 'MODULE_PATHNAME', 'cuboid_cube_verify' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION cube_verify(text) IS
	'check the stored cuboids against their checksums and the source; a row for each fault';

CREATE VIEW cuboid.jobs WITH (security_barrier) AS
	SELECT c.name AS cube, j.id AS job, j.kind, j.started, j.duration, j.rows, j.segments_added,
		j.segments_dropped
	FROM cuboid.job_catalog j
	JOIN cuboid.cube_catalog c ON c.id = j.cube_id
	JOIN pg_catalog.pg_class d ON d.oid = c.definition
	WHERE pg_catalog.pg_has_role(d.relowner, 'USAGE')
		OR pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE');
COMMENT ON VIEW cuboid.jobs IS 'the last 100 jobs of each cube';
GRANT SELECT ON cuboid.jobs TO PUBLIC;

CREATE VIEW cuboid.job_steps WITH (security_barrier) AS
	SELECT j.cube, j.job, s.step, s.phase, s.name, s.rows, s.duration, s.detail
	FROM cuboid.jobs j
	JOIN cuboid.step_catalog s ON s.job = j.job;
COMMENT ON VIEW cuboid.job_steps IS 'the steps of those jobs, with their rows and time';
GRANT SELECT ON cuboid.job_steps TO PUBLIC;

CREATE FUNCTION cuboid.running_jobs()
	RETURNS TABLE (cube text, job bigint, pid integer, started timestamptz, phase text,
		layer integer, cuboids_done integer, cuboids_total integer, rows_done bigint,
		rows_total bigint)
	AS 'MODULE_PATHNAME', 'cuboid_running_jobs' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION cuboid.running_jobs() IS 'the rows of the view cuboid.progress';

CREATE VIEW cuboid.progress AS SELECT * FROM cuboid.running_jobs();
COMMENT ON VIEW cuboid.progress IS 'how far the running builds and merges are';
GRANT SELECT ON cuboid.progress TO PUBLIC;
