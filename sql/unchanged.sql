-- A build keeps the dirty segments whose joined rows have not changed.
\i test/lib/checks.sql
CREATE SCHEMA unchanged;
SET search_path = unchanged, public;
SET cuboid.force = on;

CREATE TABLE shop (id integer PRIMARY KEY, city text);
CREATE TABLE sale (day date, shop integer, buyer text, weight float8);
INSERT INTO shop SELECT i, 'city ' || i FROM generate_series(0, 3) AS i;
INSERT INTO sale SELECT date '2024-01-01' + i, i / 25, 'buyer ' || i % 7, i
                 FROM generate_series(0, 120) AS i;
SELECT cube_create('sales', $$
    SELECT city, sum(weight), count(DISTINCT buyer) FROM sale JOIN shop ON id = shop GROUP BY 1 $$,
    '{"partition_by": "day", "segment": "1 month"}');

-- Builds, and says which months were cubed, and whether the cube is then right and whole.
CREATE FUNCTION rebuild(force boolean = false, OUT cubed text, OUT same boolean, OUT served boolean)
AS $$
DECLARE
    last_job bigint := cube_build('sales', force => force);
BEGIN
    SELECT string_agg(range_start, ' ' ORDER BY range_start) INTO cubed
    FROM cuboid.segments WHERE cube = 'sales' AND job = last_job;
    SELECT c.same AND NOT EXISTS (SELECT FROM cube_verify('sales')), cubes = 'sales' AND NOT live
    INTO same, served
    FROM compare('SELECT city, sum(weight), count(DISTINCT buyer)
                  FROM sale LEFT JOIN shop ON id = shop GROUP BY 1') AS c;
END $$ LANGUAGE plpgsql;

SELECT * FROM rebuild();

VACUUM FULL sale;
SELECT count(*) FILTER (WHERE dirty AND rows > 0) AS dirty FROM cuboid.segments WHERE cube = 'sales';
SELECT * FROM rebuild();

-- In another order, and after a merge.
SELECT cube_merge('sales', '2024-01-01', '2024-03-01') IS NOT NULL AS merged;
CREATE INDEX by_buyer ON sale (buyer);
CLUSTER sale USING by_buyer;
SELECT * FROM rebuild();

UPDATE shop SET city = 'renamed' WHERE id = 0;
SELECT * FROM rebuild();

-- Changes that no trigger saw, and that keep every count and sum.
ALTER TABLE sale DISABLE TRIGGER ALL;
UPDATE sale SET weight = 130 - weight WHERE weight IN (62, 68);
UPDATE sale SET shop = 9 WHERE shop = 4;
ALTER TABLE sale ENABLE TRIGGER ALL;
SELECT * FROM rebuild();

-- April was kept, and yet knows which key its facts now wait for.
INSERT INTO shop VALUES (9, 'new');
SELECT range_start FROM cuboid.segments WHERE cube = 'sales' AND dirty;
SELECT * FROM rebuild();

SELECT * FROM rebuild(force => true);

SET client_min_messages = warning;
DROP SCHEMA unchanged CASCADE;
