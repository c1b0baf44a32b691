-- Which ranges are built, how they are cut, merged and dropped, and the log of it.
SET cuboid.change_log_limit = 0;
\i test/lib/checks.sql
SET client_min_messages = warning;
SET cuboid.force = on;
SET DateStyle = ISO;
SET TimeZone = 'UTC';
CREATE SCHEMA segments;
SET search_path = segments, public;

CREATE TABLE sales (day date, shop integer, amount integer);
CREATE INDEX ON sales (day);
CREATE FUNCTION sell(first date, last date, per_day integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO sales
    SELECT first + d, i % 5, d + i
    FROM generate_series(0, last - first) AS d, generate_series(1, per_day) AS i $$;
CREATE FUNCTION define(options jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT cube_drop(cube) FROM cuboid.cubes WHERE cube = 'sales';
    SELECT cube_create('sales', 'SELECT day, shop, sum(amount) FROM sales GROUP BY 1, 2',
                       '{"partition_by": "day"}' || options) $$;
CREATE VIEW shape AS
    SELECT range_start, range_end, rows, dirty FROM cuboid.segments WHERE cube = 'sales'
    ORDER BY range_start COLLATE "C" NULLS FIRST, range_end COLLATE "C";

-- The jobs that one call of cube_build ran.
CREATE FUNCTION build(range_start text = NULL, range_end text = NULL, force boolean = false)
    RETURNS TABLE (kind text, rows bigint, added integer, dropped integer) LANGUAGE plpgsql AS $$
DECLARE
    earlier bigint := coalesce(max(job), 0) FROM cuboid.jobs;
BEGIN
    PERFORM cube_build('sales', range_start, range_end, force);
    RETURN QUERY SELECT j.kind, j.rows, j.segments_added, j.segments_dropped
                 FROM cuboid.jobs j WHERE job > earlier ORDER BY job;
END $$;
\pset footer off

-- An empty table has nothing to show, and a small one is one segment.
SELECT define('{}');
SELECT * FROM build();
SELECT sell('2021-03-05', '2023-06-10', 1);
SELECT * FROM build();
TABLE shape;
SELECT cube_build('sales') IS NULL AS nothing_to_do;
SELECT phase, name, rows FROM cuboid.job_steps
WHERE job = (SELECT max(job) FROM cuboid.jobs) AND name IN ('flat table', 'base cuboid', 'publish')
ORDER BY step;

-- A larger one is cut by age.  NULLs and dates far ahead stand apart.
SELECT sell('2022-01-01', '2023-06-10', 350);
INSERT INTO sales VALUES (NULL, 1, 1), ('9999-06-30', 1, 1);
SELECT * FROM build();
TABLE shape;

-- Only what was written is rebuilt.
UPDATE sales SET amount = 0 WHERE day = '2023-06-03';
TABLE shape;
SELECT * FROM build();

-- Day after day, a build reads that day alone, segments stay few, and so does the log.
CREATE TABLE diary (rows_read bigint, segments bigint);
DO $$
BEGIN
    FOR day IN 0 .. 109 LOOP
        PERFORM sell(date '2023-06-11' + day, date '2023-06-11' + day, 3);
        INSERT INTO diary SELECT sum(rows) FROM build() WHERE kind = 'build';
        UPDATE diary SET segments = (SELECT count(*) FROM shape) WHERE segments IS NULL;
    END LOOP;
END $$;
SELECT min(rows_read), max(rows_read), max(segments) AS segments FROM diary;
SELECT count(DISTINCT job) AS jobs FROM cuboid.job_steps WHERE cube = 'sales';
SELECT count(*) AS steps_without_job FROM cuboid.step_catalog
WHERE job NOT IN (SELECT id FROM cuboid.job_catalog);
SELECT * FROM cube_verify('sales');
SELECT * FROM compare('SELECT day, shop, sum(amount), count(*) FROM sales GROUP BY 1, 2');

-- Ranges by hand, with a hole between them.
TRUNCATE sales;
SELECT sell('2023-01-01', '2023-04-30', 2);
SELECT define('{}');
SELECT * FROM build('2023-01-01', '2023-02-01');
SELECT * FROM build('March 1, 2023', '20230401');
SELECT * FROM build('2023-01-10', '2023-01-20');
TABLE shape;
SELECT cube_merge('sales');
SELECT * FROM build('2023-01-01', '2023-04-01');
SELECT * FROM build('2023-02-10', '2023-02-11', force => true);
TABLE shape;

-- A merge does not read the source, and keeps what its parts owe to it.
UPDATE sales SET amount = amount + 1 WHERE day = '2023-02-14';
SELECT * FROM build('2023-04-01', '2023-05-01');
SELECT cube_merge('sales', '2023-01-15', '2023-04-01') IS NOT NULL AS merged;
SELECT cube_merge('sales', '2023-04-01') IS NOT NULL AS merged;
TABLE shape;
SELECT * FROM compare('SELECT day, shop, sum(amount), count(*) FROM sales GROUP BY 1, 2');
SELECT name FROM cuboid.job_steps WHERE job = (SELECT max(job) FROM cuboid.jobs) AND phase = 1;
SELECT * FROM build();
SELECT cube_merge('sales') IS NOT NULL AS merged;
TABLE shape;
SELECT * FROM cube_verify('sales');

-- Dropping or rebuilding the segment that brought the newest values leaves the dictionaries usable.
INSERT INTO sales VALUES ('2023-05-01', 77, 1);
SELECT * FROM build();
INSERT INTO sales VALUES ('2023-05-01', 66, 1);
SELECT * FROM build();
SELECT cube_purge('sales', '2023-05-01') IS NOT NULL AS purged;
INSERT INTO sales VALUES ('2023-05-02', 55, 1);
SELECT * FROM build();
SELECT * FROM cube_verify('sales');
SELECT cube_purge('sales', '2023-01-05', '2023-02-01') IS NOT NULL AS purged;
SELECT cube_purge('sales') IS NOT NULL AS purged;
SELECT (SELECT count(*) FROM shape) AS segments,
       (SELECT count(*) FROM cuboid_data.sales_layer_0) AS blocks,
       (SELECT count(*) FROM cuboid_data.sales_dictionary) AS pieces;

-- A given length turns the default merging off, and skips what is empty.
DELETE FROM sales WHERE day >= '2023-05-01' OR day BETWEEN '2023-02-01' AND '2023-02-28';
SELECT define('{"segment": "1 month"}');
SELECT * FROM build();
TABLE shape;

-- Thresholds, largest first, and a tail that is left alone.
SELECT define('{"segment": "1 day", "auto_merge": ["7 days", "28 days"], "volatile": "3 days"}');
SELECT kind, count(*) FROM build('2023-03-01') GROUP BY 1 ORDER BY 1;
TABLE shape;

-- Retention goes by the newest segment, and a build does not bring back what it dropped.
SELECT define('{"segment": "1 month", "retention": "2 months"}');
INSERT INTO sales VALUES (NULL, 1, 1), ('9999-06-30', 1, 1);
SELECT * FROM build();
TABLE shape;
SELECT * FROM build();
SELECT sell('2023-05-01', '2023-05-01', 1), sell('2023-01-01', '2023-01-01', 1);
SELECT * FROM build();
SELECT * FROM build();
SELECT * FROM build('2023-01-01', '2023-02-01');
TABLE shape;
SELECT * FROM compare('SELECT day, shop, sum(amount), count(*) FROM sales GROUP BY 1, 2');
-- cube_maintain begins with the far future, which must not make the rest expire.
SELECT define('{"segment": "1 month", "retention": "2 months"}');
CALL cube_maintain('sales');
TABLE shape;
DELETE FROM sales WHERE day IS NULL OR day > '2024-01-01';
SELECT define('{"retention": "40 days"}');
SELECT * FROM build();
SELECT * FROM build();
TABLE shape;

-- cube_maintain is a job for each segment, the newest first.
SELECT define('{"segment": "1 month"}');
CALL cube_maintain('Sales');
SELECT s.range_start, j.rows FROM cuboid.jobs j LEFT JOIN cuboid.segments s USING (cube, job)
WHERE cube = 'sales' ORDER BY job;
SELECT * FROM build();
SELECT sell('2023-06-01', '2023-07-01', 1), sell('2023-03-01', '2023-03-01', 1);
CALL cube_maintain();
TABLE shape;
SELECT * FROM build();
SELECT * FROM cube_verify('sales');

-- Increasing integers are cut by shares of the rows.
CREATE TABLE events AS SELECT i AS id, i % 3 AS kind FROM generate_series(1, 60000) AS i;
SELECT cube_create('events', 'SELECT kind, count(*) FROM events GROUP BY 1',
                   '{"partition_by": "id"}');
CALL cube_maintain('events');
INSERT INTO events VALUES (60001, 1), (60005, 2);
SELECT cube_build('events') AS job \gset
SELECT rows FROM cuboid.jobs WHERE job = :job;
SELECT count(*) BETWEEN 3 AND 5 AS few, sum(rows) FROM cuboid.segments WHERE cube = 'events';
SELECT * FROM cube_verify('events');

-- The newest segment never expires, even at the end of the axis.
CREATE TABLE extremes AS SELECT unnest('{1, 9223372036854775807}'::bigint[]) AS id;
SELECT cube_create('extremes', 'SELECT count(*) FROM extremes',
                   '{"partition_by": "id", "retention": 10}');
SELECT cube_build('extremes') IS NOT NULL AS built;
SELECT cube_build('extremes') IS NULL AS nothing_to_do;
SELECT cube_drop('extremes');

-- A cube with no partition column is one segment.
SELECT cube_create('whole', 'SELECT kind, count(*) FROM events GROUP BY 1');
CALL cube_maintain('whole');
SELECT range_start, range_end, rows FROM cuboid.segments WHERE cube = 'whole';
SELECT cube_merge('whole') IS NULL AS nothing_to_do;

-- One cube that cannot be built does not hold up the others.
\set SHOW_CONTEXT never
CREATE TABLE kinds AS SELECT 1 AS kind, name FROM unnest('{one,uno}'::text[]) AS name;
SELECT cube_create('ambiguous',
                   'SELECT name, count(*) FROM events JOIN kinds USING (kind) GROUP BY 1');
INSERT INTO events VALUES (60006, 1);
CALL cube_maintain();
SELECT cube, status FROM cuboid.cubes ORDER BY 1;
CALL cube_maintain('ambiguous');
TABLE cuboid.progress;

-- Refusals.
SELECT cube_build('whole', '1', '2');
SELECT cube_build('sales', '2023-02-01', '2023-02-01');
SELECT cube_build('salse');
SELECT cube_build(NULL);
SELECT cube_alter('events', '{"segment": 2}');
SELECT cube_build('events', force => true);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT cube_build('sales');
ROLLBACK;
BEGIN READ ONLY;
SELECT cube_purge('sales');
ROLLBACK;
BEGIN;
CALL cube_maintain();
ROLLBACK;

-- A segment may be longer than the calendar.
CREATE TABLE eras AS SELECT date '1999-12-01' + i AS day FROM generate_series(0, 89) AS i;
SELECT cube_create('eras', 'SELECT day, count(*) FROM eras GROUP BY 1', '{"partition_by": "day"}');
CREATE FUNCTION cut_eras(length text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT cube_purge('eras'), cube_alter('eras', jsonb_build_object('segment', length));
    SELECT cube_build('eras');
    SELECT concat_ws(' ', range_start, range_end, rows) FROM cuboid.segments WHERE cube = 'eras'
    ORDER BY range_start COLLATE "C" $$;
SELECT length, cut_eras(length)
FROM unnest('{3000 years, 10000 years, 100000000 years, 1000000 days, 2000000000 days}'::text[]) AS length;
SELECT * FROM cube_verify('eras');
SELECT count(*), (SELECT used FROM cube_explain('SELECT count(*) FROM eras')) FROM eras;
SELECT cube_drop('eras');

-- Others can neither run a cube's jobs nor see them.
CREATE ROLE regress_segments_stranger;
SET ROLE regress_segments_stranger;
SELECT cube_build('sales');
SELECT cube_merge('sales');
SELECT cube_purge('sales');
SELECT * FROM cube_verify('sales');
CALL cube_maintain('sales');
CALL cube_maintain();
SELECT (SELECT count(*) FROM cuboid.jobs) AS jobs, (SELECT count(*) FROM cuboid.job_steps) AS steps;
RESET ROLE;
DROP ROLE regress_segments_stranger;

DROP SCHEMA segments CASCADE;
SELECT count(*) AS jobs_left FROM cuboid.job_catalog;
