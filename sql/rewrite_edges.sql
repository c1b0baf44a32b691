-- Corners of the rewrite that random queries do not reach.
\i test/lib/checks.sql
CREATE SCHEMA edges;
SET search_path = edges, public;
SET cuboid.force = on;

CREATE TABLE region (id integer PRIMARY KEY, name text);
CREATE TABLE shop (id integer PRIMARY KEY, region_id integer, kind text NOT NULL);
CREATE TABLE medium (code text UNIQUE, label text NOT NULL);
CREATE TABLE sale (day date NOT NULL, shop_id integer, channel text, size integer, customer integer,
                   units integer, weight float8, fee money, wait interval);
INSERT INTO region VALUES (1, 'north'), (2, 'south');
INSERT INTO shop SELECT i, i % 3, 'kind ' || i % 2 FROM generate_series(2, 9) AS i;
INSERT INTO medium VALUES ('web', 'screen'), (NULL, 'unknown');
INSERT INTO sale
SELECT date '2024-01-01' + i % 60, nullif(i % 7, 0), ('{web,phone,7,NULL}'::text[])[1 + i % 4], i % 3,
       nullif(i % 11, 0), nullif(i % 5, 4), CASE i % 3 WHEN 0 THEN '-0' ELSE i::float8 END,
       nullif(i % 8, 1)::money, nullif(i % 9, 1) * interval '7 hours'
FROM generate_series(1, 200) AS i;

SELECT cube_create('edges', $$
    SELECT s.day, s.shop_id, s.channel, s.size, h.region_id, h.kind, m.label,
           coalesce(s.units, -1) > 1 AS many, sum(units), min(units), sum(coalesce(customer, 99)),
           sum(weight), sum(fee), sum(wait), count(DISTINCT customer)
    FROM sale s JOIN shop h ON h.id = s.shop_id JOIN region r ON r.id = h.region_id
    LEFT JOIN medium m ON coalesce(m.code, '') = coalesce(s.channel, '')
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 $$,
    '{"partition_by": "day", "segment": "1 month", "groups": [{"max_dimensions": 1}]}');
SELECT cube_build('edges') IS NOT NULL AS built;

CREATE TABLE served (name text, query text);
\set ECHO none
INSERT INTO served VALUES
('key that is never null', $$SELECT count(m.label) FROM sale s
    LEFT JOIN medium m ON coalesce(m.code, '') = coalesce(s.channel, '')$$),
('rolled up side of a key', $$SELECT h.id, r.id AS region, h.region_id, count(*) FROM sale s
    JOIN shop h ON h.id = s.shop_id JOIN region r ON r.id = h.region_id GROUP BY h.id, ROLLUP (r.id)$$),
('negative zero', 'SELECT size, sum(weight), avg(weight) FROM sale GROUP BY 1'),
('money', $$SELECT sum(coalesce(fee, '1')), sum(CASE size WHEN 1 THEN fee ELSE '0' END) AS part,
    avg(fee::numeric) FROM sale$$),
('interval', $$SELECT avg(coalesce(wait, '0')), sum(CASE size WHEN 1 THEN wait ELSE '0' END)
    FROM sale$$),
('failure in a dropped subquery', $$SELECT count(*),
    CASE WHEN false THEN (SELECT count(*) FROM sale WHERE size > 1 / 0) END FROM sale$$),
('failure in an unread cte', $$WITH unread AS (SELECT sum(units + 1 / 0) FROM sale)
    SELECT count(*) FROM sale$$),
('filtered cte read twice', $$
    WITH s AS (SELECT * FROM sale WHERE day >= date '2024-02-01' - interval '30 days')
    SELECT size, count(*) FROM s GROUP BY 1 UNION ALL SELECT 9, sum(units) FROM s$$),
('cte that guards its reader', $$
    WITH s AS (SELECT * FROM sale WHERE size = 1 OR size = 2 OR size > 2)
    SELECT count(*) FROM s WHERE 10 / size > 6
    UNION ALL SELECT max(day - '2024-01-01') FROM (SELECT day FROM s WHERE 10 / size > 6 OFFSET 0) q$$),
('beside a recursive cte', $$
    WITH RECURSIVE s AS (SELECT * FROM sale), n (i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 1)
    SELECT i, count(*) FROM n JOIN s ON size = i GROUP BY 1$$),
('left join to facts', $$SELECT h.id, count(*) AS rows, count(s.day) AS days, count(units),
    sum(units), avg(coalesce(units, 7)), min(coalesce(units, -1)), sum(h.region_id) AS regions,
    count(DISTINCT customer) AS customers, max(customer), count(channel) AS channels
    FROM shop h LEFT JOIN sale s ON s.shop_id = h.id AND s.size > 0 GROUP BY ROLLUP (1)$$),
('left join to lookups', $$SELECT n, x.kind, count(x.id), count(*) AS rows FROM generate_series(1, 4) n
    LEFT JOIN (SELECT size, kind, id FROM sale LEFT JOIN shop ON id = shop_id) x ON size = n
    GROUP BY 1, 2$$),
('left join to a lookup of NULLs', $$SELECT n, m.label, count(*) FROM generate_series(1, 4) n
    LEFT JOIN sale s ON size = n LEFT JOIN medium m ON coalesce(m.code, '') = coalesce(s.channel, '')
    GROUP BY 1, 2$$),
('without facts', $$SELECT h.id FROM sale s RIGHT JOIN shop h ON s.shop_id = h.id WHERE s.day IS NULL
    GROUP BY 1$$),
('left join to members', $$SELECT DISTINCT n, customer FROM generate_series(1, 4) n
    LEFT JOIN sale ON size = n$$);
\set ECHO all
SELECT name, c.* FROM served, compare(query) AS c;

-- The same with rows that only the table has.
INSERT INTO sale SELECT * FROM sale WHERE day < '2024-01-20';
SELECT count(*), bool_and(same) AS same, bool_and(cubes = 'edges') AS used, bool_and(live) AS live
FROM served, compare(query);
SELECT cube_build('edges') IS NOT NULL AS built;

-- What is stored says nothing of the row of NULLs that a left join makes.
\set outer 'SELECT n, %s FROM generate_series(1, 4) n LEFT JOIN sale ON size = n %s GROUP BY 1'
SELECT * FROM compare(format(:'outer', 'bool_or(coalesce(units, -1) > 1)', ''));
SELECT * FROM compare(format(:'outer', 'sum(coalesce(customer, 99))', ''));

-- A model's filter must hold before a left join to the facts, and not only after it.
SELECT cube_create('large', 'SELECT size, max(units) FROM sale WHERE customer > 5 GROUP BY 1');
SELECT cube_build('large') IS NOT NULL AS built;
SELECT * FROM compare(format(:'outer', 'max(units)', 'AND customer > 5'));
SELECT * FROM compare(format(:'outer', 'max(units)', 'WHERE (customer > 5) IS NOT FALSE'));
SELECT cube_drop('large');

-- Signs and factors around a measure, lookups behind views, and joins that let NULLs meet.
ALTER TABLE sale ADD price numeric;
UPDATE sale SET price = CASE WHEN size = 2 AND channel = '7' THEN 'Infinity' ELSE customer * 1.25 END;
SELECT cube_create('prices', $$
    SELECT s.channel, s.size, h.kind, h.region_id, m.label, sum(price), sum(price * units),
           sum(day - date '2024-01-01')
    FROM sale s LEFT JOIN shop h ON h.id = s.shop_id LEFT JOIN medium m ON m.code = s.channel
    GROUP BY 1, 2, 3, 4, 5 $$, '{"partition_by": "day", "segment": "1 month"}');
SELECT cube_build('prices') IS NOT NULL AS built;
CREATE DOMAIN required AS integer NOT NULL;
CREATE VIEW tidy_shop AS SELECT id, coalesce(nullif(region_id, 0), -1) AS region, 1 AS known FROM shop;
TRUNCATE served;
\set ECHO none
INSERT INTO served VALUES
('negation', $$SELECT size, sum(CASE channel WHEN 'web' THEN -price ELSE price END), avg(-price),
    sum(-(day - date '2024-01-01')) AS days FROM sale GROUP BY 1$$),
('factor of dimensions', $$SELECT channel, sum(price * CASE size WHEN 1 THEN -1 ELSE 1 END),
    avg(nullif(size, 1) * price), sum((size - 2) * price) AS by_zero FROM sale GROUP BY 1$$),
('commuted product', 'SELECT size, sum(units * price), count(units * price) FROM sale GROUP BY 1'),
('left-joined view', $$SELECT region, known, count(known), sum(price)
    FROM sale LEFT JOIN tidy_shop ON id = shop_id GROUP BY ROLLUP (1), 2$$),
('right-joined view', $$SELECT region, sum(price) FROM tidy_shop RIGHT JOIN sale ON shop_id = id
    WHERE region IS DISTINCT FROM 2 GROUP BY 1$$),
('key of a domain', $$SELECT known, sum(price) FROM sale
    LEFT JOIN (SELECT id::required, 1 AS known FROM shop) h ON id = size GROUP BY 1$$),
('not distinct', $$SELECT kind, sum(price) FROM sale JOIN shop ON shop_id IS NOT DISTINCT FROM id
    GROUP BY 1$$),
('or both null', $$SELECT kind, sum(price) FROM sale
    LEFT JOIN shop ON shop_id = id OR shop_id IS NULL AND id IS NULL GROUP BY 1$$),
('a key that has NULLs', $$SELECT label, sum(price) FROM sale
    JOIN medium ON channel IS NOT DISTINCT FROM code GROUP BY 1$$);
\set ECHO all
SELECT name, c.* FROM served, compare(query) AS c;
INSERT INTO sale SELECT * FROM sale WHERE day < '2024-01-20';
SELECT bool_and(same) AS same, bool_and(cubes = 'prices') AS used, bool_and(live) AS live
FROM served, compare(query);
SELECT cube_drop('prices');

-- A dimension that cuts a timestamp serves whatever needs no finer grain of it.
CREATE TABLE visit AS
SELECT timestamp '2023-12-20' + i * interval '437 minutes 7 seconds' AS at FROM generate_series(1, 500) AS i;
INSERT INTO visit VALUES (NULL), ('infinity'), ('-infinity'), ('0044-03-15 12:00 BC'), ('1999-12-31 23:59:59.5'),
                         ('2024-01-01'), ('2024-02-01'), ('2024-02-05'), ('2024-02-05 06:00'), ('2024-04-01');
CREATE FUNCTION grains_that_serve(key text, OUT same boolean, OUT grains text) AS $$
DECLARE
    grain text;
    outcome record;
BEGIN
    same := true;
    FOREACH grain IN ARRAY '{minute,hour,date,week,month,quarter,year}'::text[] LOOP
        PERFORM cube_create('visits', format('SELECT %s, count(*) FROM visit GROUP BY 1',
            CASE grain WHEN 'date' THEN 'at::date' ELSE format('date_trunc(%L, at)', grain) END));
        PERFORM cube_build('visits');
        outcome := compare(format('SELECT %s AS key, count(*) FROM visit GROUP BY 1', key));
        same := same AND outcome.same;
        grains := concat_ws(' ', grains, CASE WHEN outcome.cubes = 'visits' THEN grain END);
        PERFORM cube_drop('visits');
    END LOOP;
END $$ LANGUAGE plpgsql SET client_min_messages = warning;
\set ECHO none
SELECT key, g.* FROM unnest(ARRAY[
    $$date_trunc('Hours', at)$$, $$date_trunc('day', at)$$, $$date_trunc('week', at)$$,
    $$date_trunc('quarter', at)$$, $$date_trunc('century', at)$$, 'at::date', 'extract(second FROM at)',
    'extract(epoch FROM at)', 'extract(minute FROM at)', 'extract(dow FROM at)',
    'extract(isoyear FROM at)', $$date_part('month', at)$$, 'extract(year FROM at)',
    $$at >= '2024-01-01'$$, $$at < '2024-04-01'$$, $$'2024-02-01' <= at$$, $$date '2024-02-05' > at$$,
    $$at >= '2024-02-05 06:00'$$, $$at < '1999-12-31 23:59:59'$$, $$at < 'infinity'$$,
    $$at > '2024-01-01'$$, $$at <= '2024-01-01'$$, $$at >= current_date - 7$$,
    $$at >= date_trunc('month', localtimestamp)$$, $$at >= timestamptz '2024-01-01'$$]) AS key,
    grains_that_serve(key) AS g;
\set ECHO all

-- Whether a constant that cannot be computed is an error is for the planner to say.
PREPARE share (integer) AS SELECT CASE WHEN $1 <> 0 THEN sum(units * (10 / $1)) END AS share FROM sale;
EXECUTE share(0);
SELECT sum(units * (10 / 0)) FROM sale;
SELECT used, reason FROM cube_explain('SELECT CASE WHEN false THEN sum(1 / 0) END FROM sale');

-- A cursor keeps its tables from being emptied under it.
BEGIN;
DECLARE total CURSOR FOR SELECT count(*) FROM sale;
TRUNCATE sale;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA edges CASCADE;
