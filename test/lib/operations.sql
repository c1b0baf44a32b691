-- Cubes that give a dump trouble, owned by an ordinary role.
CREATE EXTENSION cuboid;
CREATE ROLE analyst;
CREATE SCHEMA store AUTHORIZATION analyst;
SET ROLE analyst;

CREATE TABLE store.shop (id integer PRIMARY KEY, city text COLLATE "C");
INSERT INTO store.shop VALUES (1, 'Lille'), (2, 'Tokyo'), (3, NULL);

-- Its triggers are cloned to partitions, and a restore renumbers its columns.
CREATE TABLE store.sale (gone integer, id integer, day date, shop integer, channel text,
                         buyer integer, price numeric(8,2)) PARTITION BY RANGE (day);
ALTER TABLE store.sale DROP COLUMN gone;
CREATE TABLE store.sale_early PARTITION OF store.sale FOR VALUES FROM (MINVALUE) TO ('2024-02-01');
CREATE TABLE store.sale_late PARTITION OF store.sale DEFAULT;
ALTER TABLE store.sale_early REPLICA IDENTITY FULL;
INSERT INTO store.sale
SELECT i, date '2024-01-01' + i % 90, 1 + i % 4, 'channel ' || i % 5, i % 97, i * 0.25
FROM generate_series(1, 2000) AS i;
SELECT cube_create('sales', $$
    SELECT s.city, f.channel, sum(f.price), count(DISTINCT f.buyer)
    FROM store.sale f JOIN store.shop s ON s.id = f.shop GROUP BY 1, 2 $$,
    '{"partition_by": "day", "segment": "1 month", "derived": ["city"]}');

-- Its definition depends on a primary key, so it is restored after the data.
CREATE TABLE store.visit (shop integer);
INSERT INTO store.visit SELECT 1 + i % 3 FROM generate_series(1, 100) AS i;
SELECT cube_create('by_key', $$
    SELECT s.id, s.city, count(*)
    FROM store.visit v JOIN store.shop s ON s.id = v.shop GROUP BY s.id $$);

-- It goes through a view, and has a type and a function whose OIDs change.
CREATE TYPE store.mood AS ENUM ('sad', 'glad');
CREATE FUNCTION store.twice(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN 2 * $1; END';
CREATE TABLE store.review (mood store.mood, stars integer);
INSERT INTO store.review
SELECT (enum_range(NULL::store.mood))[1 + i % 2], i % 6 FROM generate_series(1, 100) AS i;
CREATE VIEW store.kind_review AS SELECT * FROM store.review WHERE stars > 1;
SELECT cube_create('it''s "odd"', $$
    SELECT mood, max(store.twice(stars)) FROM store.kind_review GROUP BY 1 $$);
