-- How a definition and its options make levels of time, and what the other calls do with them.
\i test/lib/checks.sql
CREATE SCHEMA times;
SET search_path = times, public;
\i test/lib/time.sql

CREATE DOMAIN moment AS timestamptz;
CREATE TABLE visit (at timestamptz, seen moment, local timestamp, day date, page integer, x integer);
INSERT INTO visit
SELECT at, at + interval '100 minutes', at, at, i % 3, i
FROM generate_series(1, 600) AS i, LATERAL (SELECT timestamptz '2024-01-20Z' + i * interval '101 minutes') AS t (at);

-- The dimensions that these keys give, and whether the cube serves the query, in two zones.
CREATE FUNCTION try(keys text, options jsonb = '{}', query text = NULL, OUT dimensions text[], OUT verdict text)
AS $$
DECLARE
    definition text := format('SELECT %s, sum(x) FROM visit GROUP BY %s', keys,
                              regexp_replace(keys, ' AS \w+', '', 'g'));
BEGIN
    PERFORM cube_create('trial', definition, options);
    PERFORM cube_build('trial');
    SELECT c.dimensions INTO dimensions FROM cuboid.cubes c WHERE cube = 'trial';
    verdict := verdict(coalesce(query, definition), 'UTC', 'Asia/Kolkata');
    PERFORM cube_drop('trial');
END $$ LANGUAGE plpgsql;

SELECT keys, try.* FROM unnest(ARRAY[
    $$date_trunc('day', at) AS d$$,
    $$date_trunc('minute', at) AS m$$,
    $$at::date AS d, date_trunc('month', at) AS m, page$$,
    $$to_char(at, 'YYYY-MM') AS label$$,
    $$extract(dow FROM at) AS weekday$$,
    $$date_trunc('hour', seen) AS h$$,
    $$date_trunc('month', day) AS m$$,
    $$to_char(local, 'YYYY-MM') AS label$$,
    $$at::date AS d, seen::date AS e$$]) AS keys, try(keys);

SELECT options, try.* FROM unnest(ARRAY[
    '{"time_zones": ["europe/rome", "Asia/Kolkata", "Europe/Rome"]}',
    '{"time_grain": "5 minutes"}',
    '{"time_grain": "hour"}',
    '{"time_grain": "1 day"}',
    '{"time_grain": "1 day", "time_zones": ["UTC", "Asia/Kolkata"]}']::jsonb[]) AS options,
    try('at::date AS d', options);

-- An immutable truncation is stored as it is written, and serves what its grain allows.
SELECT keys, try.* FROM (VALUES
    ($$date_trunc('hour', local) AS h$$, $$to_char(local, 'Dy')$$, $$local > '2024-02-02 02:02'$$),
    ($$local::date AS d$$, $$date_trunc('week', local + interval '1 day')$$, $$local <= '2024-02-02 12:00'$$),
    ($$local::date AS d$$, $$extract(hour FROM local)$$, 'true'),
    ($$(at AT TIME ZONE 'UTC')::date AS d$$, $$date_trunc('month', at)$$, $$at > '2024-02-02 02:02Z'$$),
    ($$date_bin('15 minutes', at, '2000-01-01Z') AS q$$, 'at::date', 'true')) AS v (keys, key, filter),
    try(keys, '{}', format('SELECT %s, sum(x) FROM visit WHERE %s GROUP BY 1', key, filter));
SELECT cube_create('plain', $$
    SELECT local::date AS d, date_trunc('hour', local) AS h, page, sum(x) FROM visit GROUP BY 1, 2, 3 $$,
    '{"always": [["d"]], "budget": 1}');
SELECT cube_build('plain') IS NOT NULL AS built;
SELECT cuboid, dimensions FROM cuboid.cuboids WHERE cube = 'plain' ORDER BY 1;
SELECT options FROM cuboid.cubes WHERE cube = 'plain';
SELECT * FROM cuboid_data.plain_cells ORDER BY cuboid, d LIMIT 1;

-- An option of time gives it levels.
SELECT cube_alter('plain', '{"time_grain": "15 minutes"}');
SELECT cube_build('plain') IS NOT NULL AS built;
SELECT dimensions FROM cuboid.cubes WHERE cube = 'plain';
SELECT verdict($$SELECT (local AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Kolkata')::date, sum(x) FROM visit GROUP BY 1$$);
SELECT cube_drop('plain');

-- What is refused.
\set SHOW_CONTEXT never
SELECT try('at::date', '{"time_zones": ["Mars/Olympus"]}');
SELECT try('at::date', '{"time_zones": []}');
SELECT try('at::date', '{"time_grain": "7 minutes"}');
SELECT try('at::date', '{"time_grain": "1 second"}');
SELECT try('at::date', '{"time_grain": "1 month"}');
SELECT try('at::date', '{"time_grain": "often"}');
SELECT try('page', '{"time_grain": "1 hour"}');
SELECT try('local::date', '{"time_zones": ["UTC"]}');
SELECT try($$date_trunc('second', at)$$);
SELECT try('at::text');
SELECT try('at::date + page');
SELECT try($$to_char(x, '999')$$);
SELECT try($$date_trunc('fortnight', at)$$);
\set SHOW_CONTEXT errors

-- The creator's zone becomes an option, so the printed definition makes the same cube anywhere.
SET TimeZone = 'Asia/Tokyo';
SELECT cube_create('visits', $$
    SELECT at::date AS day, page, sum(x) FROM visit GROUP BY 1, 2 $$,
    '{"segment": "10 days", "groups": [{"includes": ["day", "page"]}], "budget": "all"}');
SET TimeZone = 'UTC';
SELECT cube_definition('visits') AS call \gset
SELECT cube_drop('visits');
:call
SELECT cube_definition('visits') = :'call' AS same, options -> 'time_zones' AS zones, dimensions
FROM cuboid.cubes WHERE cube = 'visits';
SELECT cube_build('visits') IS NOT NULL AS built;
SELECT cuboid, dimensions FROM cuboid.cuboids WHERE cube = 'visits' ORDER BY 1;

-- A level shows the start of its bucket, in the type of the dimension that it is named after.
SELECT * FROM cuboid_data.visits_cells WHERE cuboid = 31 ORDER BY at_15_minutes LIMIT 2;
SELECT at_month, sum(sum) FROM cuboid_data.visits_cells WHERE cuboid = 16 GROUP BY 1 ORDER BY 1;
SELECT date_trunc('month', at, 'Asia/Tokyo'), sum(x) FROM (SELECT * FROM visit OFFSET 0) v GROUP BY 1 ORDER BY 1;

\set by_day 'SELECT at::date, page, sum(x) FROM visit GROUP BY 1, 2'
CREATE VIEW state AS
SELECT status, segments, (SELECT count(*) FROM cube_verify(cube)) AS faults,
       verdict(:'by_day', 'Asia/Tokyo', 'America/Lima')
FROM cuboid.cubes WHERE cube = 'visits';
TABLE state;
UPDATE visit SET at = at + interval '20 days' WHERE x = 7;
TABLE state;
SELECT cube_build('visits') IS NOT NULL AS built, cube_merge('visits') IS NOT NULL AS merged;
TABLE state;
SELECT cube_alter('visits', '{"budget": 1.5}');
SELECT cube_optimize('visits') IS NOT NULL AS optimized;
TABLE state;
SELECT * FROM reading(:'by_day', 'Asia/Tokyo');

-- Other zones or another grain make the stored buckets useless.
SELECT cube_alter('visits', '{"time_zones": ["America/Lima"], "budget": "all"}');
TABLE state;
SELECT cube_build('visits') IS NOT NULL AS built;
TABLE state;
SELECT * FROM reading(:'by_day', 'America/Lima');
SELECT reason, hint FROM cube_explain($$SELECT date_trunc('minute', at), sum(x) FROM visit GROUP BY 1$$);
SELECT cube_alter('visits', '{"time_grain": "1 minute"}');
SELECT cube_build('visits') IS NOT NULL AS built;
SELECT verdict($$SELECT date_trunc('minute', at), sum(x) FROM visit GROUP BY 1$$);
SELECT cube_alter('visits', '{"time_grain": "1 day"}');
SELECT cube_build('visits') IS NOT NULL AS built;
TABLE state;
SELECT reason, hint FROM cube_explain(:'by_day');
SELECT cube_alter('visits', '{"time_grain": null, "time_zones": null}');
SELECT options -> 'time_zones' AS zones, dimensions FROM cuboid.cubes WHERE cube = 'visits';
DROP VIEW state;
SELECT cube_drop('visits');

-- Advice proposes levels wherever they serve, and else the time itself.
SELECT cube_recommend(ARRAY[query]) FROM unnest(ARRAY[
    $$SELECT date_trunc($1, at), sum(x) FROM visit WHERE at >= $2 GROUP BY 1$$,
    $$SELECT floor(extract(epoch FROM at) / 300), count(*) FROM visit GROUP BY 1$$,
    $$SELECT at, count(*) FROM visit GROUP BY 1$$]) AS query;
\set lately 'SELECT to_char(at, ''Dy''), sum(x) FILTER (WHERE at < now()) FROM visit WHERE at > ''2024-02-02 02:02Z'' GROUP BY 1'
SELECT cube_recommend(ARRAY[:'lately']) \gexec
SELECT cube_build('visit') IS NOT NULL AS built;
SELECT dimensions, verdict(:'lately', 'UTC', 'Asia/Kolkata') FROM cuboid.cubes WHERE cube = 'visit';

SET client_min_messages = warning;
DROP SCHEMA times CASCADE;
