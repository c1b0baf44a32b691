-- What cube_explain says when several cubes, or the tables, compete for a query.
CREATE SCHEMA verdicts;
SET search_path = verdicts, public;
CREATE TABLE fact (id integer PRIMARY KEY, g integer, x integer);
INSERT INTO fact SELECT i, i % 2, i FROM generate_series(1, 20000) i;
ANALYZE fact;
SELECT cube_create('by_id', 'SELECT id, sum(x) FROM fact GROUP BY 1') IS NOT NULL AS created,
       cube_create('by_both', 'SELECT id, g, sum(x) FROM fact GROUP BY 1, 2') IS NOT NULL AS created;
SELECT cube_build('by_id') IS NOT NULL AS built, cube_build('by_both') IS NOT NULL AS built;

-- No cube lost to another if the tables won.
SELECT cube, used, reason FROM cube_explain('SELECT sum(x) FROM fact WHERE id = 7') ORDER BY 1;
SET cuboid.force = on;
SELECT used, reason FROM cube_explain('SELECT sum(x) FROM fact WHERE id = 7') ORDER BY 1;

-- An outer join is blamed where it makes the fact table nullable, and not for any other join.
SELECT reason
FROM unnest(ARRAY['generate_series(1, 3) i LEFT JOIN fact ON id = i',
                  'generate_series(1, 3) i JOIN fact ON id = i',
                  'fact LEFT JOIN generate_series(1, 3) i ON id = i']) WITH ORDINALITY AS t (tables, n),
     cube_explain('SELECT sum(greatest(x, 5)) FROM ' || tables)
WHERE cube = 'by_id' ORDER BY n;

SET client_min_messages = warning;
DROP SCHEMA verdicts CASCADE;
