-- Cubes with a row for each element of an array or of a JSON array.
\i test/lib/checks.sql
SET cuboid.force = on;

CREATE TABLE spice (name text PRIMARY KEY, heat integer);
CREATE TABLE recipe (id integer, day date, cook integer, likes integer, spices text[], steps jsonb);
INSERT INTO spice SELECT 'spice ' || i, i % 3 FROM generate_series(0, 5) i;
INSERT INTO recipe
SELECT i, date '2024-01-01' + i % 90, i % 5, i % 23,
       CASE WHEN i % 9 > 0 THEN (ARRAY['spice ' || i % 7, 'spice ' || i % 3, NULL])[1:i % 4] END,
       (SELECT jsonb_agg(jsonb_build_object('tool', 'tool ' || (i + n) % 4, 'minutes', n * i % 30))
        FROM generate_series(1, i % 3) n)
FROM generate_series(1, 2000) i;
ANALYZE spice, recipe;
CREATE VIEW seasoning AS SELECT r.*, used FROM recipe r, unnest(spices) AS used;

SET client_min_messages = warning;
SELECT cube_create('seasonings', $$
    SELECT day, cook, used, heat, count(*), sum(likes), count(DISTINCT id) AS recipes
    FROM seasoning LEFT JOIN spice ON name = used GROUP BY 1, 2, 3, 4 $$,
    '{"partition_by": "day", "segment": "1 month"}'),
       cube_create('steps', $$
    SELECT cook, step ->> 'tool' AS tool, sum((step ->> 'minutes')::integer)
    FROM recipe CROSS JOIN LATERAL jsonb_array_elements(steps) AS s (step) GROUP BY 1, 2 $$) \gset
RESET client_min_messages;
SELECT cube_build('seasonings'), cube_build('steps') \gset

CREATE TABLE asked (number serial, query text);
INSERT INTO asked (query) VALUES
    ($$SELECT used, count(*), sum(likes), count(DISTINCT id) FROM seasoning GROUP BY 1$$),
    ($$SELECT upper(s), avg(likes) FROM recipe JOIN LATERAL unnest(spices) s ON s > 'spice 2' WHERE day >= '2024-02-10' GROUP BY 1$$),
    ($$SELECT count(*), count(s) FROM recipe, unnest(spices) s$$),
    ($$SELECT heat, cook, count(*) FROM recipe, unnest(spices) s JOIN spice ON name = s GROUP BY ROLLUP (1, 2)$$),
    ($$SELECT e ->> 'tool', avg((e ->> 'minutes')::integer) FROM recipe, jsonb_array_elements(steps) e GROUP BY 1$$),
    ($$SELECT cook, count(*) FROM recipe GROUP BY 1$$),
    ($$SELECT s, count(*) FROM recipe LEFT JOIN unnest(spices) s ON true GROUP BY 1$$),
    ($$SELECT a, b, count(*) FROM recipe, unnest(spices) a, unnest(spices) b GROUP BY 1, 2$$),
    ($$SELECT used, count(*) FROM seasoning, unnest(spices) b GROUP BY 1$$),
    ($$SELECT s, count(*) FROM recipe, unnest(spices[1:1]) s GROUP BY 1$$),
    ($$SELECT n, count(*) FROM recipe, unnest(spices) WITH ORDINALITY s (s, n) GROUP BY 1$$),
    ($$SELECT e, count(*) FROM recipe, jsonb_array_elements(steps) e GROUP BY 1$$);
GRANT SELECT ON asked, recipe, seasoning, spice TO PUBLIC;
SELECT number, same, cubes, live FROM asked, compare(query) ORDER BY 1;

-- A query's own set-returning calls are not the elements.
SELECT cube_create('blends', 'SELECT used, spices, count(*) FROM seasoning GROUP BY 1, 2'), cube_build('blends') \gset
SELECT same, cubes FROM unnest(ARRAY[
    $$SELECT used, spices, count(*) FROM seasoning GROUP BY 1, 2$$,
    $$SELECT used, unnest(spices), count(*) FROM seasoning GROUP BY 1, 2$$,
    $$SELECT count(*) FROM seasoning WHERE 'spice 11' IN (SELECT used || generate_series(1, 2))$$]) query, compare(query);
SELECT cube_drop('blends');

-- A write marks its range, which is then read from the table.
UPDATE recipe SET spices = '{spice 1, salt}' WHERE id = 45;
INSERT INTO spice VALUES ('spice 6', 9);
SELECT number, same, cubes, live FROM asked, compare(query) WHERE number <= 5 ORDER BY 1;
CALL cube_maintain('seasonings');
SELECT cube_build('steps') \gset
SELECT bool_and(same) AS same, count(cubes) AS served, bool_or(live) AS live FROM asked, compare(query);
SELECT count(*) AS faults FROM (VALUES ('seasonings'), ('steps')) c (name), cube_verify(name);
SELECT tool, sum(sum) FROM cuboid_data.steps_cells WHERE layer = 0 GROUP BY 1
EXCEPT SELECT e ->> 'tool', sum((e ->> 'minutes')::integer) FROM recipe, jsonb_array_elements(steps) e GROUP BY 1;

-- The elements of a hidden row raise no error.
CREATE ROLE regress_cook;
ALTER TABLE recipe ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON recipe USING (cook = 2);
SELECT cube_alter('steps', '{"partition_by": "day", "segment": "1 month"}'), cube_build('steps') \gset
INSERT INTO recipe VALUES (0, '2024-01-05', 3, 0, NULL, '"secret"');
SET ROLE regress_cook;
SELECT number, same, cubes FROM asked, compare(query) WHERE number IN (3, 5) ORDER BY 1;
RESET ROLE;

SELECT cube_create('twice', 'SELECT a, count(*) FROM recipe, unnest(spices) a, unnest(spices) b GROUP BY 1');

-- A cube that only calls refresh takes such a view as it is.
SELECT cube_create('whole', 'SELECT used, count(*) FROM seasoning GROUP BY 1', '{"refresh": "manual"}');
SELECT fact FROM cuboid.cubes WHERE cube = 'whole';

SET client_min_messages = warning;
DROP TABLE spice, recipe, asked CASCADE;
DROP ROLE regress_cook;
