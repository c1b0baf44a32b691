-- What the planner expects of a cube, and the plans that follow.
\i test/lib/checks.sql
CREATE SCHEMA costs;
SET search_path = costs, public;
SET client_min_messages = warning;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE reading AS
SELECT n % 300 AS meter, n / 300 AS week, n % 41 AS level FROM generate_series(0, 119999) n;
ANALYZE reading;
SELECT cube_create('by_week', 'SELECT week, meter, sum(level) FROM reading GROUP BY 1, 2',
                   '{"order": ["week"], "budget": 1}'),
       cube_create('by_meter', 'SELECT meter, week, level, count(*) FROM reading GROUP BY 1, 2, 3',
                   '{"order": ["meter"], "budget": 1}');
SELECT cube_build('by_week') < cube_build('by_meter') AS built;

-- Of two cubes, the one that is sorted by the key that a subquery seeks.
SELECT (scan ->> 'Cube') AS cube, (scan ->> 'Cells Read')::integer < 10 * 10000 AS sought
FROM unnest('{meter, week}'::text[]) AS key,
     scans(format('SELECT (SELECT sum(level) FROM reading WHERE %I = n) FROM generate_series(1, 10) n',
                  key)) AS scan;

-- A range is estimated by its bounds.
SELECT (scan ->> 'Plan Rows')::numeric / (scan ->> 'Actual Rows')::numeric BETWEEN 0.5 AND 2 AS is_close
FROM unnest('{30, 200}'::integer[]) AS bound,
     scans(format('SELECT week, meter FROM reading WHERE meter BETWEEN 1 AND %s GROUP BY 1, 2',
                  bound)) AS scan;

-- Each side of the last join is expected to have a row or two, and has hundreds.
CREATE FUNCTION pairs_tried(query text) RETURNS numeric AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN (SELECT coalesce(sum(removed::numeric), 0)
            FROM jsonb_path_query(plan, 'lax $.**."Rows Removed by Join Filter"')
                 AS removed);
END $$ LANGUAGE plpgsql;
SELECT (compare(query)).*, pairs_tried(query)
FROM (VALUES ($$
    WITH w AS MATERIALIZED (SELECT week, meter, sum(level) FROM reading WHERE meter < 9 GROUP BY 1, 2)
    SELECT count(*) FROM w a, w b
    WHERE a.week % 2 = 0 AND a.meter + 0 = 1 AND b.week % 2 = 0 AND b.meter + 0 = 2
      AND a.week = b.week $$)) AS asked (query);

-- A changed lookup costs a scan where no index finds its facts, unless the query ignores the change.
CREATE TABLE meter AS SELECT n AS id, n % 2 AS kind, 0 AS note FROM generate_series(0, 299) n;
ALTER TABLE meter ADD PRIMARY KEY (id);
ANALYZE meter;
SELECT cube_drop('by_week'), cube_drop('by_meter');
SELECT cube_create('kinds', $$
    SELECT kind, note, sum(level) FROM reading JOIN meter m ON m.id = meter GROUP BY 1, 2 $$);
SELECT cube_build('kinds') > 0 AS built;
\set kinds 'SELECT * FROM compare(''SELECT kind, sum(level) FROM reading JOIN meter m ON m.id = meter GROUP BY 1'')'
UPDATE meter SET note = 1 WHERE id < 100;
INSERT INTO meter VALUES (300, 0, 0);
:kinds;
UPDATE meter SET kind = 2 WHERE id < 100;
:kinds;

SELECT cube_drop('kinds');
DROP SCHEMA costs CASCADE;
