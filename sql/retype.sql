-- ALTER COLUMN TYPE works on any column that a cube reads.
\i test/lib/checks.sql
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET cuboid.force = on;
CREATE SCHEMA retyping;
SET search_path = retyping, public;
CREATE TYPE kind AS ENUM ('a', 'b', 'c');
CREATE TABLE shop (id int PRIMARY KEY, city varchar(10), size int);
CREATE TABLE sale (day date, shop int, kind varchar(5), price int, n int) PARTITION BY LIST (n);
CREATE TABLE sale_0 PARTITION OF sale FOR VALUES IN (0);
CREATE TABLE sale_1 PARTITION OF sale DEFAULT;
INSERT INTO shop VALUES (1, 'Oslo', 5), (2, 'Rome', 6);
INSERT INTO sale SELECT '2024-01-01'::date + i, 1 + i % 2, chr(97 + i % 3), i, i % 5
FROM generate_series(1, 100) i;
\set query 'SELECT city, sum(price), count(*) FILTER (WHERE kind = ''a'') FROM sale JOIN shop ON id = shop WHERE kind IN (''a'', ''b'') GROUP BY 1'
SELECT cube_replace('t', :'query', '{"partition_by": "day"}') IS NOT NULL;
SELECT cube_replace('other', 'SELECT count(*) FROM sale_0 JOIN shop ON id = n') IS NOT NULL;

-- Makes a change between two writes, and says what became of the cube before and after a build.
CREATE FUNCTION try(change text, query text) RETURNS text AS $$
DECLARE
    before text;
BEGIN
    UPDATE sale SET price = price + 1 WHERE n = 1;
    EXECUTE change;
    UPDATE sale SET price = price + 1 WHERE n = 0;
    SELECT status || ' ' || same INTO before FROM cuboid.cubes, compare(query) WHERE cube = 't';
    PERFORM cube_build('t');
    DELETE FROM sale WHERE price = (SELECT min(price) FROM sale);
    RETURN (SELECT concat_ws(' ', before, 'then', same, cubes, live) FROM compare(query));
END $$ LANGUAGE plpgsql;

-- A measure, a dimension, a column of the filter, the partition column, and a key.
SELECT try('ALTER TABLE sale ALTER price TYPE numeric(10, 2)', :'query');
SELECT pg_typeof(sum) FROM cuboid_data.t_cells LIMIT 1;
SELECT try('ALTER TABLE shop ALTER city TYPE text', :'query');
SELECT try('ALTER TABLE sale ALTER kind TYPE kind USING kind::kind', :'query');
SELECT try('ALTER TABLE sale ALTER day TYPE timestamptz', :'query');
SELECT try('ALTER TABLE sale ALTER shop TYPE bigint, ALTER price TYPE bigint', :'query');
SELECT try('ALTER TABLE shop ALTER id TYPE bigint', :'query');
SELECT cube_build('other') IS NOT NULL;
SELECT * FROM compare('SELECT count(*) FROM sale_0 JOIN shop ON id = n');
SELECT cube_drop('other');
SELECT count(*) FROM cube_verify('t');

-- A time gains a zone, and loses it.
CREATE TABLE visit AS SELECT '2024-01-01'::timestamp + i * interval '5 hours' AS at FROM generate_series(1, 99) i;
\set days 'SELECT date_trunc(''day'', at), count(*) FROM visit GROUP BY 1'
SELECT cube_replace('visits', :'days') IS NOT NULL;
SET TimeZone = 'Asia/Tokyo';
ALTER TABLE visit ALTER at TYPE timestamptz;
SELECT options, cube_build(cube) IS NOT NULL FROM cuboid.cubes WHERE cube = 'visits';
SELECT * FROM compare(:'days');
ALTER TABLE visit ALTER at TYPE timestamp;
SELECT options, cube_build(cube) IS NOT NULL FROM cuboid.cubes WHERE cube = 'visits';
SELECT * FROM compare(:'days');

-- The deployment's cube_replace() builds what a new type has left dirty, and only once.
ALTER TABLE visit ALTER at TYPE date;
SELECT cube_replace('visits', :'days') IS NOT NULL;
SELECT * FROM compare(:'days');
INSERT INTO visit VALUES ('2024-01-02');
SELECT cube_replace('visits', :'days') IS NULL;
RESET TimeZone;
DROP TABLE visit CASCADE;

-- A statement that fails leaves all as it was.
\set VERBOSITY sqlstate
ALTER TABLE shop ALTER city TYPE int USING city::int;
SELECT * FROM compare(:'query');

-- Only the table's owner gets that far.
CREATE ROLE regress_retyper;
GRANT USAGE ON SCHEMA retyping TO regress_retyper;
SET ROLE regress_retyper;
ALTER TABLE shop ALTER city TYPE varchar(30);
RESET ROLE;
DROP OWNED BY regress_retyper;
DROP ROLE regress_retyper;
\set VERBOSITY default

-- A definition that no longer parses is broken, and the next change may mend it.
ALTER TABLE sale ALTER shop TYPE text;
SELECT status, fault FROM cuboid.cubes WHERE cube = 't';
SELECT cube_definition('t') ~ 'JOIN retyping.shop';
INSERT INTO sale VALUES ('2024-03-03', '1', 'a', 5, 0);
UPDATE shop SET city = 'Bern' WHERE id = 2;
SELECT cube_alter('t', '{"budget": 2}');
ALTER TABLE shop ALTER id TYPE text;
SELECT try('', :'query');

-- So may cube_replace().  A broken cube still goes with its table.
ALTER TABLE sale ALTER price TYPE text;
SELECT cube_replace('t', 'SELECT sum(price::int) FROM sale') IS NOT NULL;
SELECT * FROM compare('SELECT sum(price::int) FROM sale');
ALTER TABLE sale ALTER price TYPE uuid USING NULL;
DROP TABLE sale CASCADE;
SELECT count(*) FROM cuboid.cubes;
SELECT count(*) FROM pg_class WHERE relnamespace = 'cuboid_data'::regnamespace;
DROP SCHEMA retyping CASCADE;
