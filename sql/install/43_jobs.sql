CREATE SEQUENCE cuboid.job_ids;
COMMENT ON SEQUENCE cuboid.job_ids IS 'ids of jobs, which also name states of dictionaries';
SELECT pg_catalog.pg_extension_config_dump('cuboid.job_ids', '');

CREATE TABLE cuboid.job_catalog (
	cube_id bigint,
	id bigint,
	kind text NOT NULL,
	started timestamptz NOT NULL,
	duration interval NOT NULL,
	rows bigint NOT NULL,
	segments_added integer NOT NULL,
	segments_dropped integer NOT NULL,
	PRIMARY KEY (cube_id, id)
) USING heap;
COMMENT ON TABLE cuboid.job_catalog IS 'the latest jobs of each cube; see the view cuboid.jobs';
SELECT pg_catalog.pg_extension_config_dump('cuboid.job_catalog', '');

CREATE TABLE cuboid.step_catalog (
	cube_id bigint,
	job bigint,
	step bigint,
	phase integer NOT NULL,
	name text NOT NULL,
	rows bigint NOT NULL,
	duration interval NOT NULL,
	detail text,
	PRIMARY KEY (cube_id, job, step)
) USING heap;
COMMENT ON TABLE cuboid.step_catalog IS 'the steps of those jobs; see the view cuboid.job_steps';
SELECT pg_catalog.pg_extension_config_dump('cuboid.step_catalog', '');

CREATE TABLE cuboid.demand_catalog (
	cube_id bigint,
	cuboid bigint,
	format bigint NOT NULL,
	weight double precision NOT NULL,
	PRIMARY KEY (cube_id, cuboid)
) USING heap;
COMMENT ON TABLE cuboid.demand_catalog IS 'the dimension sets that cube_optimize last planned for';
SELECT pg_catalog.pg_extension_config_dump('cuboid.demand_catalog', '');

-- See src/job/failure.h.  A restore needs none of it.
CREATE TABLE cuboid.failure_catalog (
	cube_id bigint PRIMARY KEY,
	failures integer NOT NULL,
	retry_at timestamptz NOT NULL,
	message text NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.failure_catalog IS 'the cubes that the background worker is failing on';

-- pg_dump reads them even for a dump of the schema alone, which an application's role takes.
GRANT SELECT ON cuboid.cube_ids, cuboid.segment_ids, cuboid.segment_revisions, cuboid.job_ids
	TO PUBLIC;
