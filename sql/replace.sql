-- cube_replace() makes a cube what a call says, however it was before.
\i test/lib/checks.sql
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET cuboid.force = on;
CREATE SCHEMA replacing;
SET search_path = replacing, public;
CREATE TABLE shop (id int PRIMARY KEY, city varchar(20));
CREATE TABLE sale (at timestamptz, shop int, kind text, price int);
INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Rome');
INSERT INTO sale SELECT '2024-01-01'::timestamptz + i * interval '7 hours', 1 + i % 2, 'k' || i % 3, i
FROM generate_series(1, 300) i;

CREATE VIEW relations AS
SELECT string_agg(relname, ' ' ORDER BY relname COLLATE "C") FROM pg_class
WHERE relnamespace = 'cuboid_data'::regnamespace AND relname !~ '^r_layer';
CREATE VIEW watchers AS
SELECT count(DISTINCT split_part(tgname, '_', 2)) FROM pg_trigger
WHERE tgrelid IN (to_regclass('sale'), to_regclass('shop'));
CREATE FUNCTION id() RETURNS bigint RETURN (SELECT id FROM cuboid.cube_catalog WHERE name = 'r');
\set narrow 'SELECT created::date AS day, kind, sum(price) FROM (SELECT at AS created, * FROM sale) s WHERE kind IN (''k0'', ''k1'', ''k2'') GROUP BY 1, 2'
\set wide 'SELECT city, at::date AS day, kind, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1, 2, 3'
\set by_kind 'SELECT kind, sum(price) FROM sale WHERE kind IN (''k0'', ''k1'', ''k2'') GROUP BY 1'
\set by_city 'SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1'

-- It creates and builds.
SELECT cube_replace('r', :'narrow', '{"budget": 2}') IS NOT NULL;
SELECT * FROM compare(:'by_kind');
SELECT id() AS first \gset

-- The same again does nothing, in any spelling and from any zone.
SELECT cube_replace('r', :'narrow', '{"budget": 2}') IS NULL;
SET TimeZone = 'Asia/Tokyo';
SELECT cube_replace('R', replace(:'narrow', 'SELECT', E'select\n'), '{"Budget": 2.0}') IS NULL;
RESET TimeZone;
SELECT id() = :first;

-- A failure leaves the old cube, and nothing of the new one.  So does a rollback.
\set VERBOSITY terse
SELECT cube_replace('r', 'SELECT 1 / (price - 7), count(*) FROM sale GROUP BY 1');
SELECT cube_replace('r', 'SELECT nothing FROM sale');
SELECT cube_replace('r', :'wide', '{"order": ["town"]}');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT cube_replace('r', :'wide');
ROLLBACK;
\set VERBOSITY default
BEGIN;
SELECT cube_replace('r', :'wide') IS NOT NULL;
SELECT * FROM compare(:'by_city');
ROLLBACK;
BEGIN;
SAVEPOINT before;
SELECT cube_replace('r', :'wide') IS NOT NULL;
ROLLBACK TO before;
COMMIT;
SELECT id() = :first, * FROM watchers, relations;
SELECT * FROM compare(:'by_kind');

-- A new dimension.  The workload and the demands carry over by the names of the dimensions.
SELECT cube_optimize('r') IS NULL AS unchanged \gset
SELECT sum(hits) AS hits FROM cuboid.workload WHERE cube = 'r' \gset
SELECT cube_replace('r', :'wide') IS NOT NULL;
SELECT id() > :first, * FROM watchers, relations;
SELECT dimensions, sum(hits) = :hits FROM cuboid.workload WHERE cube = 'r' AND hits > 0 GROUP BY 1;
SELECT count(*) FROM cuboid.demand_catalog WHERE cube_id = id();
SELECT * FROM compare(:'by_city');
SELECT count(*) > 0 FROM cuboid_data.r_cells;
SELECT count(*) FROM cube_verify('r');

-- Other options alone, twice in a transaction that has written the table.
BEGIN;
INSERT INTO sale VALUES ('2024-02-02', 1, 'k0', 1000);
SELECT cube_replace('r', :'wide', '{"derived": ["city"]}') IS NOT NULL;
UPDATE shop SET city = 'Bern' WHERE id = 1;
SELECT cube_replace('r', :'wide', '{"budget": 1}') IS NOT NULL;
COMMIT;
SELECT * FROM compare(:'by_city'), watchers, relations;

-- dbt swaps a table in by renaming, runs its hooks, and only then drops the old table.
BEGIN;
CREATE TABLE sale__dbt_tmp AS SELECT at, shop, kind, 2 * price AS price FROM sale;
ALTER TABLE sale RENAME TO sale__dbt_backup;
ALTER TABLE sale__dbt_tmp RENAME TO sale;
SELECT cube, reason, hint FROM cube_explain(:'by_city');
SELECT cube_replace('r', :'wide', '{"budget": 1}') IS NOT NULL;
DROP TABLE sale__dbt_backup;
COMMIT;
SELECT * FROM compare(:'by_city'), watchers;

-- It builds a cube that is as it should be, but unbuilt.
SELECT cube_drop('r');
SELECT cube_create('r', :'wide');
SELECT id() AS unbuilt \gset
SELECT cube_replace('r', :'wide') IS NOT NULL;
SELECT id() = :unbuilt, * FROM compare(:'by_city');

-- A user's view on the cells stops it before the build.
CREATE VIEW cells AS TABLE cuboid_data.r_cells;
SELECT cube_replace('r', :'narrow');
DROP VIEW cells;

-- The cube keeps its owner, and is its owner's alone to replace.
CREATE ROLE regress_replacer;
GRANT USAGE ON SCHEMA replacing TO regress_replacer;
GRANT SELECT, TRIGGER ON sale, shop TO regress_replacer;
SET ROLE regress_replacer;
SELECT cube_replace('r', :'narrow');
RESET ROLE;
ALTER VIEW cuboid_data.r_definition OWNER TO regress_replacer;
SELECT cube_replace('r', :'narrow') IS NOT NULL;
SET ROLE regress_replacer;
SELECT cube_replace('r', :'wide') IS NOT NULL;
SELECT owner, status FROM cuboid.cubes WHERE cube = 'r';
RESET ROLE;

-- Within one transaction, what a dropped cube has depended on is free at once.
BEGIN;
SELECT cube_drop('r');
DROP OWNED BY regress_replacer;
DROP ROLE regress_replacer;
ALTER TABLE sale DROP price;
COMMIT;
TABLE relations;

-- The longest name.
SELECT cube_replace(repeat('é', 25), 'SELECT count(*) FROM sale') IS NOT NULL;
SELECT cube_replace(repeat('é', 25), 'SELECT count(kind) FROM sale') IS NOT NULL;
SELECT same, cubes = repeat('é', 25) FROM compare('SELECT count(kind) FROM sale');
DROP SCHEMA replacing CASCADE;
