-- Segments by a lookup's time, and moving windows.
\i test/lib/checks.sql
CREATE SCHEMA times;
SET search_path = times, public;
\i test/lib/time.sql

CREATE TABLE purchase (id integer PRIMARY KEY, placed timestamptz, note text);
INSERT INTO purchase SELECT i, timestamptz '2024-01-01Z' + i * interval '11 hours' FROM generate_series(1, 180) AS i;
CREATE TABLE line (purchase integer, item integer, quantity integer);
INSERT INTO line SELECT 1 + i % 185, i % 4, i FROM generate_series(1, 600) AS i;

-- The only truncated time is the partition column, also if it is a lookup's.
SELECT cube_create('lines', $$
    SELECT p.placed::date AS day, l.item, sum(l.quantity)
    FROM line l JOIN purchase p ON p.id = l.purchase GROUP BY 1, 2 $$, '{"segment": "1 month"}');
SELECT cube_build('lines') IS NOT NULL AS built;
SELECT range_start, range_end, rows FROM cuboid.segments WHERE cube = 'lines' ORDER BY 1;
SELECT cube_alter('lines', '{"partition_by": "p.plcaed"}');
SELECT cube_alter('lines', '{"partition_by": ["p.placed", "item"]}');
SELECT cube_alter('lines', '{"partition_by": "placed"}');

-- The name keeps its meaning when another table gets such a column.
ALTER TABLE line ADD placed date;
SELECT status, options -> 'partition_by' AS partition_by FROM cuboid.cubes WHERE cube = 'lines';
ALTER TABLE line DROP placed;

CREATE VIEW sold AS SELECT placed AS at, item, quantity FROM line LEFT JOIN purchase ON id = purchase;

-- That no answer is wrong after a write, and that all are served after the next build.
CREATE FUNCTION after(write text, OUT right_at_once boolean, OUT once_built text) AS $$
DECLARE
    queries text[] := ARRAY[
        'SELECT date_trunc(''week'', at), sum(quantity) FROM sold GROUP BY 1',
        'SELECT item, sum(quantity) FROM sold WHERE at > ''2024-02-10 10:10Z'' GROUP BY 1',
        'SELECT item, sum(quantity) FROM line GROUP BY 1'];
BEGIN
    EXECUTE write;
    SELECT bool_and(same) INTO right_at_once FROM unnest(queries) AS query, compare(query);
    PERFORM cube_build('lines');
    SELECT string_agg(DISTINCT verdict(query, 'Asia/Kolkata'), ', ') INTO once_built FROM unnest(queries) AS query;
END $$ LANGUAGE plpgsql;

SELECT write, after.* FROM unnest(ARRAY[
    'INSERT INTO line VALUES (3, 1, 1000)',
    'UPDATE line SET purchase = 170 WHERE quantity = 5',
    'DELETE FROM line WHERE purchase = 90',
    $$UPDATE purchase SET placed = placed + interval '50 days' WHERE id = 4$$,
    'UPDATE purchase SET placed = NULL WHERE id = 100',
    $$INSERT INTO purchase VALUES (183, '2024-02-20 12:00Z')$$,
    'DELETE FROM purchase WHERE id = 120',
    'UPDATE purchase SET id = 184 WHERE id = 121',
    'ALTER TABLE purchase RENAME placed TO ordered',
    $$UPDATE purchase SET ordered = '2023-06-01Z' WHERE id = 130$$]) AS write, after(write);
SELECT options -> 'partition_by' AS partition_by FROM cuboid.cubes WHERE cube = 'lines';
SELECT * FROM cube_verify('lines');
SELECT cube_drop('lines');

-- A moving window is retention: older rows are not stored, and are read from the table.
CREATE TABLE hit (at timestamptz, page integer);
INSERT INTO hit
SELECT now() - days * interval '24 hours', days % 3
FROM generate_series(0, 200) AS days WHERE days NOT BETWEEN 80 AND 110;
SELECT cube_create('hits', $$
    SELECT date_trunc('day', at), page, count(*) FROM hit WHERE at > now() - interval '90 days' GROUP BY 1, 2 $$);
SELECT cube_build('hits') IS NOT NULL AS built;
SELECT rows FROM cuboid.cubes WHERE cube = 'hits';
SELECT filter, compare.* FROM unnest(ARRAY[
    $$at > now() - interval '30 days 12 hours'$$,
    $$at >= current_date - 85$$,
    $$at > now() - interval '150 days 12 hours'$$,
    'true']) AS filter, compare('SELECT page, count(*) FROM hit WHERE ' || filter || ' GROUP BY 1');
SELECT cube_alter('hits', '{"partition_by": "page"}');
SELECT cube_drop('hits');

-- The window's time gets levels even if nothing groups by it.
\set recent 'SELECT page, count(*) FROM hit WHERE at >= current_date - 90 GROUP BY 1'
SELECT cube_create('hits', :'recent');
SELECT cube_build('hits') IS NOT NULL AS built;
SELECT dimensions, rows, verdict(:'recent', 'UTC', 'Asia/Kolkata') FROM cuboid.cubes WHERE cube = 'hits';
SELECT cube_drop('hits');

-- As the window moves on, a build drops the segments that it has left.
CREATE FUNCTION window_start() RETURNS timestamptz STABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN now() - current_setting('test.kept')::interval; END $$;
SET test.kept = '300 days';
SELECT cube_create('hits', 'SELECT at::date, count(*) FROM hit WHERE at > window_start() GROUP BY 1',
                   '{"segment": "7 days"}');
SELECT cube_build('hits') IS NOT NULL AS built;
SELECT rows FROM cuboid.cubes WHERE cube = 'hits';
SET test.kept = '95 days';
SELECT cube_build('hits') IS NOT NULL AS built;
SELECT rows, verdict('SELECT at::date, count(*) FROM hit GROUP BY 1') FROM cuboid.cubes WHERE cube = 'hits';

-- A moving end alone is no window.
SELECT cube_create('past', 'SELECT at::date, count(*) FROM hit WHERE at < now() GROUP BY 1');

SET client_min_messages = warning;
DROP SCHEMA times CASCADE;
