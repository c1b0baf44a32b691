-- cube_build and cube_maintain do the same work, in a number of jobs that stops growing.
\i test/lib/checks.sql
CREATE SCHEMA maintenance;
SET search_path = maintenance, public;
SET cuboid.force = on;
SET cuboid.notice_interval = 0;

CREATE TABLE readings AS SELECT i / 2 AS tick, i % 3 AS sensor FROM generate_series(0, 399) AS i;
CREATE VIEW work AS
    SELECT kind, count(*) AS jobs, sum(segments_added) AS added, sum(segments_dropped) AS dropped
    FROM cuboid.jobs WHERE cube = 'readings' GROUP BY 1 ORDER BY 1;
CREATE VIEW shape AS
    SELECT rows, count(*) AS segments, bool_or(dirty) AS dirty
    FROM cuboid.segments WHERE cube = 'readings' GROUP BY 1 ORDER BY 1;
CREATE FUNCTION define(options jsonb) RETURNS void LANGUAGE sql SET client_min_messages = warning
AS $$
    SELECT cube_drop('readings', true);
    SELECT cube_create('readings', 'SELECT sensor, count(*) FROM readings GROUP BY 1',
                       options || '{"partition_by": "tick", "segment": 1}') $$;

-- 200 segments take 50 jobs.
SELECT define('{}');
CALL cube_maintain('readings');
TABLE work;
TABLE shape;

-- Dirty segments that lie far apart share a job, which leaves the clean ones between them alone.
SELECT max(job) AS before FROM cuboid.jobs WHERE cube = 'readings' \gset
INSERT INTO readings SELECT i, 0 FROM generate_series(0, 199, 2) AS i;
CALL cube_maintain('readings');
SELECT count(DISTINCT job) AS jobs, count(*) AS segments FROM cuboid.segments
WHERE cube = 'readings' AND job > :before;
TABLE shape;

-- 100 merges take 50 jobs.
SELECT define('{"auto_merge": [2]}');
SELECT cube_build('readings') IS NOT NULL AS built;
TABLE work;
TABLE shape;
SELECT * FROM compare('SELECT sensor, count(*) FROM readings GROUP BY 1');
SELECT * FROM cube_verify('readings');

-- cube_maintain repairs a segment whose catalog entry is damaged.
SELECT cube_merge('readings') IS NOT NULL AS merged;
\set VERBOSITY sqlstate
UPDATE cuboid.segment_catalog SET rows = rows + 1 WHERE rows = 500;
CALL cube_maintain('readings');
TABLE shape;
SELECT * FROM compare('SELECT sensor, count(*) FROM readings GROUP BY 1');
SELECT * FROM cube_verify('readings');

\set VERBOSITY default

-- A lattice that memory cannot keep track of is refused before the table is read.
SELECT string_agg('d' || i, ', ') AS names, string_agg(format('i >> %s & 1 AS d%1$s', i), ', ') AS columns
FROM generate_series(1, 20) AS i \gset
CREATE TABLE wide AS SELECT i, :columns FROM generate_series(1, 40) AS i;
SELECT cube_create('wide', format('SELECT %s, count(*) FROM wide GROUP BY %1$s', :'names'),
                   '{"budget": "all"}');
SET maintenance_work_mem = '64MB';
SELECT cube_build('wide');

-- Segments are cubed a few at a time, by the most cuboids that they could have.
SELECT cube_alter('wide', jsonb_build_object('partition_by', 'i', 'segment', 4, 'groups',
    (SELECT jsonb_agg('{"includes": ["d1", "d2", "d3", "d4", "d5", "d6"]}'::jsonb)
     FROM generate_series(1, 64))));
SELECT cube_build('wide') IS NOT NULL AS built;
SELECT count(*) AS segments, min(cuboids), max(cuboids) FROM cuboid.segments WHERE cube = 'wide';
SELECT * FROM compare('SELECT d1, d4, count(*) FROM wide GROUP BY 1, 2');
SELECT * FROM cube_verify('wide');

SET client_min_messages = warning;
DROP SCHEMA maintenance CASCADE;
