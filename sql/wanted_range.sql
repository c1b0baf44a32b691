-- A query looks only at the part of the axis that its filters allow.
\i test/lib/checks.sql
SET cuboid.change_log_limit = 0;
SET cuboid.force = on;
SET DateStyle = ISO;
SET TimeZone = 'America/New_York';

-- Whether the answer is right, and which partitions a query locks when the cube answers it.
CREATE FUNCTION reach(query text, OUT same boolean, OUT cubes text, OUT live boolean, OUT locked text)
AS $$
BEGIN
    BEGIN
        EXECUTE query;
        SELECT string_agg(substring(relname FROM '_(\w+)$'), ' ' ORDER BY relname COLLATE "C")
        INTO locked FROM pg_locks JOIN pg_class ON pg_class.oid = relation
        WHERE pid = pg_backend_pid() AND relispartition AND relkind = 'r';
        RAISE SQLSTATE 'UUNDO';
    EXCEPTION WHEN SQLSTATE 'UUNDO' THEN
    END;
    SELECT * INTO same, cubes, live FROM compare(query);
    RAISE SQLSTATE 'UUNDO';
EXCEPTION WHEN SQLSTATE 'UUNDO' THEN
END $$ LANGUAGE plpgsql;

CREATE FUNCTION partition_days(parent text, first date, days integer) RETURNS void AS $$
BEGIN
    FOR i IN 0 .. days - 1 LOOP
        EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES FROM (%L) TO (%L)',
                       parent || to_char(first + i, '_DD'), parent, first + i, first + i + 1);
    END LOOP;
END $$ LANGUAGE plpgsql;

CREATE TABLE visit (day date, size integer, x integer) PARTITION BY RANGE (day);
SELECT partition_days('visit', '2024-03-07', 6);
INSERT INTO visit SELECT date '2024-03-07' + i % 6, 1 + i % 4, i FROM generate_series(1, 120) i;
SELECT cube_create('visits', 'SELECT day, size, sum(x) FROM visit GROUP BY 1, 2',
                   '{"partition_by": "day", "segment": "1 month"}');
SELECT cube_build('visits') IS NOT NULL AS built;
SET test.day = '2024-03-09';

SELECT filter, reach.* FROM unnest(ARRAY[
    $$day = '2024-03-08'$$,
    $$'2024-03-10' < day$$,
    $$day BETWEEN '2024-03-08' AND '2024-03-09' AND size = 2$$,
    $$day > '2024-03-08' AND day < '2024-03-10'$$,
    $$day IN ('2024-03-09', NULL, '2024-03-08')$$,
    $$day < ANY ('{2024-03-08, 2024-03-09}')$$,
    $$day >= ALL ('{2024-03-08, 2024-03-09}')$$,
    $$day = ANY ('{}')$$,
    $$day = '2024-03-11' OR (day = '2024-03-12' AND size = 2)$$,
    $$day = '2024-03-11' OR size = 2$$,
    $$day <> '2024-03-08'$$,
    $$day = current_setting('test.day')::date$$,
    $$current_setting('test.day') = '' OR day = '2024-03-07'$$,
    $$day >= timestamp '2024-03-11 00:00:01'$$,
    $$day = timestamp '2024-03-11 12:00'$$,
    $$day <= timestamptz '2024-03-09 04:59+00'$$,
    $$day <= timestamptz '2024-03-09 05:00+00'$$,
    $$day > '-infinity' AND day < timestamptz 'infinity'$$]) AS filter,
    reach('SELECT size, sum(x) FROM visit WHERE (' || filter || ') GROUP BY 1');

-- A write outside the range leaves its part of the segment in use.
UPDATE visit SET x = x + 1 WHERE day = '2024-03-08';
SELECT * FROM reach($$SELECT sum(x) FROM visit WHERE day > '2024-03-08'$$);

SELECT cube_build('visits') IS NOT NULL AS built;

-- A generic plan finds its range when it runs, and anew at each rescan.
SET plan_cache_mode = force_generic_plan;
PREPARE one_day (date) AS SELECT sum(x) FROM visit WHERE $1 IS NULL OR day = $1;
PREPARE each_day (date[]) AS
    SELECT wanted, (SELECT sum(x) FROM visit WHERE day = wanted) FROM unnest($1) AS wanted;
SELECT scan ->> 'Cube' AS cube FROM scans('EXECUTE one_day (NULL)') AS scan;
SELECT scan ->> 'Cube' AS cube FROM scans($$EXECUTE each_day ('{}')$$) AS scan;
UPDATE visit SET x = 1 WHERE day = '2024-03-08';
BEGIN;
EXECUTE one_day ('2024-03-07');
SELECT relation::regclass FROM pg_locks
WHERE pid = pg_backend_pid() AND relation::regclass::text LIKE 'visit\_%';
COMMIT;
EXECUTE each_day ('{2024-03-07, 2024-03-08, 2024-03-08, NULL, 2024-03-09, 2025-01-01, 2024-03-08}');
SELECT scan ->> 'Live Rows' AS live_rows
FROM scans($$EXECUTE each_day ('{2024-03-07, 2024-03-08, 2024-03-09}')$$) AS scan;
RESET plan_cache_mode;

-- The stale cell of a deleted row never reaches a filter that fails on it.
INSERT INTO visit VALUES ('2024-03-07', 0, 1);
SELECT cube_build('visits') IS NOT NULL AS built;
DELETE FROM visit WHERE size = 0;
SELECT filter, same, cubes FROM unnest(ARRAY[
    $$12 / size > 3 AND day = '2024-03-09'$$,
    $$(12 / size > 3 AND day = '2024-03-09') OR (12 / size > 4 AND day = '2024-03-10')$$]) AS filter,
    compare('SELECT sum(x) FROM visit WHERE ' || filter);

-- Times, as they are and truncated.  Summer time skips from 02:00 to 03:00 on the tenth.
SET TimeZone = UTC;
CREATE TABLE event (at timestamp, x integer) PARTITION BY RANGE (at);
CREATE TABLE ping (at timestamptz, x integer) PARTITION BY RANGE (at);
SELECT partition_days('event', '2024-03-07', 8), partition_days('ping', '2024-03-07', 8);
INSERT INTO event SELECT timestamp '2024-03-07' + i * interval '30 min', i FROM generate_series(0, 383) i;
INSERT INTO ping SELECT * FROM event;
SELECT cube_create('pings', 'SELECT at, sum(x) FROM ping GROUP BY 1', '{"partition_by": "at"}');
SELECT cube_create('events', 'SELECT at, sum(x) FROM event GROUP BY 1', '{"partition_by": "at"}');
SELECT cube_build('pings') + cube_build('events') IS NOT NULL AS built;
SET TimeZone = 'America/New_York';
SELECT source, filter, reach.* FROM (VALUES
    ('ping', $$at >= date '2024-03-10' AND at < timestamp '2024-03-10 20:00'$$),
    ('ping', $$at >= date '2024-03-10' AND at <= timestamp '2024-03-10 20:00'$$),
    ('ping', $$at = ANY ('{2024-03-10 02:30, 2024-03-10 03:00}'::timestamp[])$$),
    ('event', $$at >= date '2024-03-10' AND at < date '2024-03-11'$$),
    ('event', $$at = timestamptz '2024-03-10 03:30'$$)) AS test (source, filter),
    reach('SELECT sum(x) FROM ' || source || ' WHERE ' || filter);
SELECT cube_drop('events');
SELECT cube_create('events', 'SELECT at::date, sum(x) FROM event GROUP BY 1', '{"partition_by": "at"}');
SELECT cube_build('events') IS NOT NULL AS built;
SELECT filter, reach.* FROM unnest(ARRAY[
    $$at::date = '2024-03-09'$$,
    $$at >= '2024-03-09' AND at < '2024-03-11'$$]) AS filter,
    reach('SELECT sum(x) FROM event WHERE ' || filter);

-- A truncation stands for all the rows up to its next value.
SELECT cube_drop('events');
SELECT cube_create('events', $$SELECT date_trunc('month', at), sum(x) FROM event GROUP BY 1$$,
                   '{"partition_by": "at"}');
SELECT cube_build('events') IS NOT NULL AS built;
SELECT * FROM reach($$SELECT sum(x) FROM event WHERE date_trunc('month', at) <= '2024-03-01'$$);

-- Integers of other widths, NULLs, text, and partitions on two levels.
CREATE TABLE step (n smallint, label text COLLATE "C", x integer) PARTITION BY LIST (n);
CREATE TABLE step_null PARTITION OF step FOR VALUES IN (NULL);
CREATE TABLE step_low PARTITION OF step FOR VALUES IN (-32768, 1);
CREATE TABLE step_rest PARTITION OF step FOR VALUES IN (2, 32767) PARTITION BY LIST (n);
CREATE TABLE step_2 PARTITION OF step_rest FOR VALUES IN (2);
CREATE TABLE step_top PARTITION OF step_rest FOR VALUES IN (32767);
INSERT INTO step VALUES (NULL, NULL, 1), (-32768, '0', 2), (1, '20240101', 4), (2, '20240102', 8),
                        (32767, '20240102x', 16);
SELECT cube_create('steps', 'SELECT n, label, sum(x) FROM step GROUP BY 1, 2', '{"partition_by": "n"}');
SELECT cube_build('steps') IS NOT NULL AS built;
SELECT filter, reach.* FROM unnest(ARRAY[
    'n IS NULL', 'n = 2::bigint', 'n > 2', 'n >= 32767', 'n < 4294967297', 'n <= -32768',
    $$n = ANY ('{1, 2}'::bigint[])$$]) AS filter,
    reach('SELECT sum(x) FROM step WHERE ' || filter);
SELECT cube_alter('steps', '{"partition_by": "label", "partition_format": "yyyyMMdd", "segment": "1 day"}');
DELETE FROM step WHERE label = '0';
SELECT cube_build('steps') IS NOT NULL AS built;
UPDATE step SET x = 32 WHERE label = '20240101';
SELECT filter, compare.* FROM unnest(ARRAY[
    $$label = '20240102'$$, $$label > '20240102'$$, $$label < '20240102y'$$,
    $$label IN ('20240102x', '20240101')$$]) AS filter,
    compare('SELECT sum(x) FROM step WHERE ' || filter);

SET client_min_messages = warning;
DROP TABLE visit, event, ping, step CASCADE;
DROP FUNCTION reach, partition_days;
