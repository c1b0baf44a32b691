-- A cube gives its readers nothing that the tables would not.
\i test/lib/checks.sql
\set VERBOSITY terse
SET cuboid.force = on;
CREATE ROLE regress_sales_owner;
CREATE ROLE regress_sales_reader;
CREATE SCHEMA reader_privileges AUTHORIZATION regress_sales_owner;
GRANT USAGE ON SCHEMA reader_privileges TO regress_sales_reader;
SET search_path = reader_privileges, public;
\set owner 'SET ROLE regress_sales_owner'
\set reader 'SET ROLE regress_sales_reader'

:owner;
CREATE TABLE shops (id integer PRIMARY KEY, name text);
INSERT INTO shops VALUES (1, 'corner'), (2, 'market'), (3, 'unvisited');
CREATE TABLE sales (day integer, region text, shop integer, price integer);
INSERT INTO sales VALUES (1, 'Beijing', 1, 1), (1, 'Beijing', 2, 2), (2, 'Shanghai', 1, 4),
                         (3, 'Secret', 2, 8);
SELECT cube_create('guarded', $$
    SELECT day, region, name, sum(price), count(*) FROM sales JOIN shops ON id = shop
    GROUP BY 1, 2, 3 $$, '{"partition_by": "day", "segment": "1"}') \gset
SELECT cube_build('guarded') \gset
\set total 'SELECT sum(price) FROM sales'
\set by_shop 'SELECT name, count(*) FROM sales JOIN shops ON id = shop GROUP BY 1 ORDER BY 1'

-- Each table and each column that the query names needs its privilege, and no other does.
:reader;
:total;
SELECT count(*) FROM sales;
:owner;
GRANT SELECT (region, shop) ON sales TO regress_sales_reader;
:reader;
SELECT * FROM compare('SELECT region, count(*) FROM sales GROUP BY 1');
:total;
SELECT count(*) FROM sales WHERE day = 1;
:by_shop;
:owner;
GRANT SELECT (name) ON shops TO regress_sales_reader;
:reader;
:by_shop;
:owner;
GRANT SELECT (id) ON shops TO regress_sales_reader;
:reader;
SELECT * FROM compare(:'by_shop');

-- Reading a range live takes no privilege on the partition column.
:owner;
INSERT INTO sales VALUES (2, 'Shanghai', 2, 16);
:reader;
SELECT * FROM compare(:'by_shop');

-- The stored cells are closed to a reader of the tables.
:owner;
GRANT SELECT ON sales, shops TO regress_sales_reader;
:reader;
SELECT count(*) FROM cuboid_data.guarded_cells;
SELECT count(*) FROM cuboid_data.guarded_layer_0;

-- A prepared statement notices a revoked privilege.
PREPARE total AS :total;
EXECUTE total;
:owner;
REVOKE SELECT ON sales FROM regress_sales_reader;
:reader;
EXECUTE total;

-- A view lends its owner's privileges, unless it is a security invoker.
:owner;
CREATE VIEW lent AS SELECT region, price FROM sales;
CREATE VIEW not_lent WITH (security_invoker) AS SELECT region, price FROM sales;
CREATE VIEW barred WITH (security_barrier) AS
    SELECT region, price FROM sales WHERE region LIKE '%i%';
GRANT SELECT ON lent, not_lent, barred TO regress_sales_reader;
:reader;
SELECT * FROM compare('SELECT region, sum(price) FROM lent GROUP BY 1');
SELECT sum(price) FROM not_lent;

-- No function sees a row behind a barrier, or a value that was deleted.
:owner;
CREATE FUNCTION is_public(value text) RETURNS boolean IMMUTABLE COST 0.001 LANGUAGE plpgsql AS $$
BEGIN
    IF value = 'Secret' THEN
        RAISE 'saw %', value;
    END IF;
    RETURN true;
END $$;
:reader;
SELECT sum(price) FROM barred WHERE is_public(region);
:owner;
GRANT SELECT ON sales TO regress_sales_reader;
DELETE FROM sales WHERE region = 'Secret';
:reader;
SELECT * FROM compare('SELECT count(*) FROM sales WHERE is_public(region)');
:owner;
SELECT cube_build('guarded') \gset
:reader;
SELECT * FROM compare('SELECT count(*) FROM sales WHERE is_public(region)');
SELECT * FROM compare('SELECT is_public(region), count(*) FROM sales GROUP BY 1');

-- A function in the query needs EXECUTE, and so does an aggregate, though a cell holds its result.
RESET ROLE;
BEGIN;
REVOKE EXECUTE ON FUNCTION pg_catalog.sum(integer) FROM PUBLIC;
:reader;
:total;
ROLLBACK;
:owner;
REVOKE EXECUTE ON FUNCTION is_public FROM PUBLIC;
:reader;
SELECT count(*) FROM sales WHERE is_public(region);

-- A policy added after the build applies, also to a statement prepared before it.
EXECUTE total;
:owner;
CREATE POLICY beijing ON sales TO regress_sales_reader USING (region = 'Beijing');
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
:reader;
EXECUTE total;
SELECT * FROM compare(:'total');

-- The owner is exempt, until row security is forced. One statement serves both roles.
:owner;
EXECUTE total;
SELECT cube_build('guarded') \gset
SELECT * FROM compare(:'total');
:reader;
EXECUTE total;
:owner;
ALTER TABLE sales FORCE ROW LEVEL SECURITY;
EXECUTE total;
ALTER TABLE sales NO FORCE ROW LEVEL SECURITY, DISABLE ROW LEVEL SECURITY;

-- A policy on a lookup matters to the queries that join it.
CREATE POLICY corner ON shops USING (name = 'corner');
ALTER TABLE shops ENABLE ROW LEVEL SECURITY;
SELECT cube_build('guarded') \gset
:reader;
:by_shop;
SELECT * FROM compare(:'total');

RESET ROLE;
SET client_min_messages = warning;
DROP SCHEMA reader_privileges CASCADE;
DROP ROLE regress_sales_owner, regress_sales_reader;
