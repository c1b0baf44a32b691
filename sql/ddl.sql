-- DDL on the sources of a cube works or says why not, and leaves no orphan.
\i test/lib/checks.sql
SET cuboid.force = on;
SET client_min_messages = warning;
CREATE SCHEMA ddl;
SET search_path = ddl, renamed, public;

CREATE PROCEDURE set_up() LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE IF NOT EXISTS shop AS SELECT i AS id, 'city ' || i AS city FROM generate_series(0, 2) i;
    CREATE TABLE IF NOT EXISTS sale AS
    SELECT date '2024-01-01' + i AS day, i % 3 AS shop, i AS price, '' AS note
    FROM generate_series(0, 59) AS i;
    PERFORM cube_create('ddl', 'SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1',
                        '{"partition_by": "day"}');
    PERFORM cube_build('ddl');
END $$;

CREATE VIEW remains AS
SELECT 'cube' AS what FROM cuboid.cubes WHERE cube = 'ddl'
UNION SELECT 'relation' FROM pg_class WHERE relnamespace = 'cuboid_data'::regnamespace AND relname ~ '^ddl_'
UNION SELECT 'trigger' FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE relnamespace = 'ddl'::regnamespace
UNION SELECT 'segment' FROM cuboid.segment_catalog WHERE cube_id NOT IN (SELECT id FROM cuboid.cube_catalog)
UNION SELECT 'mark' FROM cuboid.marks WHERE cube_id NOT IN (SELECT id FROM cuboid.cube_catalog)
ORDER BY 1;

-- Renaming changes nothing, even of a partition column that the definition does not name.
CALL set_up();
ALTER TABLE sale RENAME TO purchase;
ALTER TABLE purchase RENAME price TO amount;
ALTER TABLE purchase RENAME day TO "Sold on";
ALTER TABLE shop RENAME city TO town;
ALTER SCHEMA ddl RENAME TO renamed;
SELECT fact, status, dimensions, options FROM cuboid.cubes WHERE cube = 'ddl';
\set query 'SELECT town, sum(amount) FROM purchase JOIN shop ON id = shop GROUP BY 1'
SELECT * FROM compare(:'query');
UPDATE purchase SET amount = 100 WHERE amount = 1;
SELECT same FROM compare(:'query');
SELECT cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');
ALTER SCHEMA renamed RENAME TO ddl;

-- Columns outside the cube are free to change. Those in it are not.
ALTER TABLE purchase DROP note, ADD remark text;
SELECT * FROM compare(:'query');
\set VERBOSITY sqlstate
ALTER TABLE purchase DROP amount;
ALTER TABLE purchase DROP "Sold on";
DROP TABLE shop;
\set VERBOSITY default

-- A rolled back drop brings the cube back.
BEGIN;
DROP TABLE shop CASCADE;
TABLE remains;
ROLLBACK;
SELECT * FROM compare(:'query');

-- The partition column takes the triggers with it, which breaks the cube until it has another.
ALTER TABLE purchase DROP "Sold on" CASCADE;
SELECT status, fault FROM cuboid.cubes WHERE cube = 'ddl';
UPDATE purchase SET amount = 200 WHERE amount = 2;
SELECT * FROM compare(:'query');
SELECT cube_build('ddl');
SELECT cube_alter('ddl', '{"partition_by": null}');
SELECT cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');

-- Whatever drops the definition drops the cube.
ALTER TABLE purchase DROP amount CASCADE;
TABLE remains;
DROP TABLE purchase, shop;
CALL set_up();
TABLE remains;
INSERT INTO sale VALUES ('2024-01-01', 1, 1);
DROP TABLE shop CASCADE;
TABLE remains;
CALL set_up();
DROP VIEW cuboid_data.ddl_definition CASCADE;
TABLE remains;

-- dbt swaps in a new table. The cube stays with the old one, and goes with it.
\set query 'SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1'
CALL set_up();
SELECT cube_definition('ddl') AS call \gset
BEGIN;
CREATE TABLE sale__dbt_tmp AS SELECT day, shop, price * 2 AS price FROM sale;
ALTER TABLE sale RENAME TO sale__dbt_backup;
ALTER TABLE sale__dbt_tmp RENAME TO sale;
SELECT * FROM compare(:'query');
COMMIT;
DROP TABLE sale__dbt_backup CASCADE;
TABLE remains;
:call
SELECT cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');

-- A build makes again what was dropped from cuboid_data.
DROP VIEW cuboid_data.ddl_cells;
DROP TABLE cuboid_data.ddl_layer_0, cuboid_data.ddl_dictionary;
SELECT cube_build('ddl', force => true) > 0 AS built;
SELECT city, sum FROM cuboid_data.ddl_cells WHERE layer = 0 ORDER BY 1;
SELECT cube_drop('ddl');

-- A cube follows the view that it is defined on to another table, and a function to a new body.
CREATE VIEW current_sale AS SELECT shop, price FROM sale;
CREATE FUNCTION taxed(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + 1; END';
\set query 'SELECT shop, sum(taxed(price)) FROM current_sale GROUP BY 1'
SELECT cube_create('ddl', :'query'), cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');
CREATE TABLE sale_2 AS SELECT shop, price + 5 AS price FROM sale;
CREATE OR REPLACE VIEW current_sale AS SELECT shop, price FROM sale_2;
SELECT * FROM compare(:'query');
SELECT cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');
SELECT DISTINCT tgrelid::regclass FROM pg_trigger WHERE tgrelid IN ('sale'::regclass, 'sale_2'::regclass);
CREATE OR REPLACE FUNCTION taxed(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN $1 + 2; END';
SELECT * FROM compare(:'query');
SELECT cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');
ALTER FUNCTION taxed VOLATILE;
SELECT status, fault FROM cuboid.cubes WHERE cube = 'ddl';
ALTER FUNCTION taxed IMMUTABLE;
SELECT fault FROM cuboid.cubes WHERE cube = 'ddl';

-- So it does for a function that another one calls, be it inlined, evaluated or left as a call.
SELECT cube_drop('ddl');
CREATE FUNCTION rate(integer) RETURNS integer IMMUTABLE LANGUAGE sql RETURN $1 % 3;
CREATE FUNCTION fee() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION gross(integer) RETURNS integer IMMUTABLE LANGUAGE sql
    AS 'SELECT ddl.rate($1) + ddl.fee() + ddl.taxed($1)';
\set query 'SELECT gross(price), count(*) FROM sale_2 GROUP BY 1'
SELECT cube_create('ddl', :'query'), cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');
CREATE OR REPLACE FUNCTION rate(integer) RETURNS integer IMMUTABLE LANGUAGE sql RETURN $1 % 2 + 7;
SELECT same, cube_build('ddl') > 0 AS built FROM compare(:'query');
CREATE OR REPLACE FUNCTION fee() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 2; END';
SELECT same, cube_build('ddl') > 0 AS built FROM compare(:'query');
CREATE OR REPLACE FUNCTION taxed(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN $1 + 3; END';
SELECT same, cube_build('ddl') > 0 AS built FROM compare(:'query');
SELECT * FROM compare(:'query');

-- And for a composite type that loses an attribute.
SELECT cube_drop('ddl');
CREATE TYPE pair AS (a integer, b integer);
CREATE TABLE pairs AS SELECT ARRAY[ROW(i % 2, i % 3)::pair] AS p FROM generate_series(1, 60) AS i;
\set query 'SELECT cuboid_approx_count_distinct(p) FROM pairs'
SELECT cube_create('ddl', :'query'), cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');
ALTER TYPE pair DROP ATTRIBUTE a;
:query;
SELECT cube_build('ddl') > 0 AS built;
SELECT * FROM compare(:'query');

DROP SCHEMA ddl CASCADE;
SELECT cube FROM cuboid.cubes WHERE cube = 'ddl';
