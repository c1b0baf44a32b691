-- Each way that a query is taken apart, on a small star with orphans and NULLs.
\i test/lib/checks.sql
CREATE SCHEMA rewrite;
SET search_path = rewrite, public;
SET cuboid.force = on;

CREATE TABLE region (id integer PRIMARY KEY, name text, area text);
CREATE TABLE shop (id bigint PRIMARY KEY, region_id integer, kind varchar(10), floors integer,
                   open boolean);
CREATE TABLE sale (day date, shop_id integer, channel text, size integer, customer integer,
                   price numeric(9, 2), cost numeric(9, 2), units integer, returned integer,
                   weight float8, paid boolean, rating numeric, note text NOT NULL DEFAULT '');
INSERT INTO region VALUES (1, 'north', 'cold'), (2, 'south', 'warm'), (3, NULL, 'warm');
INSERT INTO shop SELECT i, nullif(i % 5, 0), ('{mall,street,NULL}'::text[])[1 + i % 3], i % 4,
                        i % 7 > 0
                 FROM generate_series(1, 20) AS i;
INSERT INTO sale
SELECT date '2024-01-01' + i % 90, nullif(i % 23, 0), ('{web,phone,desk,NULL}'::text[])[1 + i % 4],
       i % 3, nullif(i * 7 % 101, 0), nullif(i % 50, 7) * 1.25, i % 11, i % 9, i % 2, i % 16 / 4.0,
       nullif(i % 13, 0) > 2, round(i % 5 / 2.0, 1 + i % 2), 'n' || i
FROM generate_series(1, 2000) AS i;
ANALYZE region, shop, sale;

SELECT cube_create('sales', $$
    SELECT s.day, s.shop_id, s.channel, s.size, h.kind, r.name AS region,
           date_trunc('month', s.day::timestamp) AS month,
           sum(price), min(price), max(price), variance(price), sum(cost), sum(units), sum(returned),
           stddev(weight), sum(weight), bool_and(paid), bool_or(paid), sum(rating),
           count(DISTINCT customer), count(DISTINCT rating), sum(units / (size - 5))
    FROM sale s JOIN shop h ON h.id = s.shop_id LEFT JOIN region r ON r.id = h.region_id
    GROUP BY 1, 2, 3, 4, 5, 6, 7 $$, '{"partition_by": "day", "segment": "1 month"}');
SELECT cube_build('sales') IS NOT NULL AS built;

CREATE VIEW wide AS
    SELECT s.*, h.kind, h.floors, r.name AS region, r.area, upper(s.channel) AS loud
    FROM sale s LEFT JOIN shop h ON h.id = s.shop_id LEFT JOIN region r ON r.id = h.region_id;

CREATE TABLE served (name text, query text);
\set ECHO none
INSERT INTO served VALUES
('no join', 'SELECT count(*), count(price), sum(price), avg(price) FROM sale'),
('no rows', $$SELECT count(*), sum(units), avg(units), count(DISTINCT customer), min(price)
              FROM sale WHERE channel = 'none'$$),
('never null', 'SELECT count(note) FROM sale WHERE note IS NOT NULL'),
('no aggregate', 'SELECT channel FROM sale GROUP BY 1'),
('nothing read', 'SELECT max(1) FROM sale'),
('distinct', 'SELECT DISTINCT ON (size) size, channel FROM sale ORDER BY size, channel'),
('inner', 'SELECT kind, count(*) FROM shop h, sale s WHERE s.shop_id = h.id GROUP BY 1'),
('right', 'SELECT kind, count(*) FROM shop h RIGHT JOIN sale s ON s.shop_id = h.id GROUP BY 1'),
('using', $$SELECT shop_id, kind, count(*) FROM sale
            JOIN (SELECT id AS shop_id, kind FROM shop) h USING (shop_id) GROUP BY 1, 2$$),
('view', $$SELECT region, loud, sum(price) FROM wide WHERE kind <> 'mall' GROUP BY 1, 2$$),
('nested left', $$SELECT x.name, count(*) FROM sale s LEFT JOIN
                  (SELECT h.id, r.name FROM shop h LEFT JOIN region r ON r.id = h.region_id) x
                  ON x.id = s.shop_id GROUP BY 1$$),
('filter in ON', $$SELECT kind, r.name, count(*), count(h.id) FROM sale s
                   LEFT JOIN shop h ON h.id = s.shop_id AND h.kind LIKE 'm%' AND s.size > 0
                   LEFT JOIN region r ON r.id = h.region_id GROUP BY 1, 2$$),
('other side of key', $$SELECT h.id, count(*) FROM sale s LEFT JOIN shop h ON h.id = s.shop_id
                        GROUP BY 1$$),
('orphans', $$SELECT count(*) FROM sale s LEFT JOIN shop h ON h.id = s.shop_id
              WHERE h.id IS NULL$$),
('lookup column', 'SELECT area, floors, sum(units), sum(floors), avg(floors) FROM wide GROUP BY 1, 2'),
('other table', $$SELECT v.label, count(*), sum(v.n) FROM sale
                  JOIN (VALUES (0, 'a', 1), (0, 'b', 2), (1, 'a', 3)) v (size, label, n) USING (size)
                  GROUP BY 1$$),
('self join', $$SELECT a.size, count(*) FROM sale a JOIN sale b ON b.units = a.size AND b.note < 'n11'
                GROUP BY 1$$),
('in', 'SELECT count(*) FROM sale WHERE shop_id IN (SELECT id FROM shop WHERE open)'),
('not in', 'SELECT count(*) FROM sale WHERE shop_id NOT IN (SELECT id FROM shop WHERE open)'),
('exists', $$SELECT channel, count(*) FROM sale s
             WHERE NOT EXISTS (SELECT FROM region WHERE id = s.size) GROUP BY 1$$),
('value', 'SELECT count(*) FROM sale WHERE day > (SELECT max(day) - 40 FROM sale)'),
('correlated', $$SELECT id, (SELECT count(DISTINCT customer) FROM sale WHERE shop_id = h.id)
                 FROM shop h$$),
('subquery on key', $$SELECT size, (SELECT name FROM region WHERE id = size), count(*) FROM sale
                      GROUP BY 1$$),
('cte twice', $$WITH s AS (SELECT * FROM sale) SELECT size, count(*) FROM s GROUP BY 1
                UNION ALL SELECT 9, sum(units) FROM s$$),
('pushed filter', $$SELECT * FROM (SELECT channel, size, sum(price) FROM sale GROUP BY 1, 2) q
                    WHERE size = 1$$),
('window', $$SELECT size, rank() OVER (ORDER BY sum(price)) FROM sale GROUP BY 1
             HAVING max(price) > 1$$),
('grouping sets', $$SELECT loud, size, size + 1 AS next, grouping(loud, size), count(DISTINCT customer)
                    FROM wide GROUP BY CUBE (loud, size)$$),
('keys alike', $$SELECT a, b, a + 1 AS c, count(*) FROM (SELECT size AS a, size + 1 AS b FROM sale) q
                 GROUP BY ROLLUP (b, a) HAVING a IS DISTINCT FROM 1$$),
('stored expression', $$SELECT date_trunc('month', day::timestamp), count(*) FROM sale GROUP BY 1$$),
('across columns', $$SELECT count(*) FROM wide WHERE kind = 'mall' OR size + shop_id > 9$$),
('guarded filter', 'SELECT count(*) FROM sale WHERE size <> 0 AND 10 / size > 6'),
('lists', $$SELECT count(*) FROM sale WHERE channel IN ('web', NULL, 'fax') AND shop_id <> ALL ('{1,2}')
            AND size = ANY ('{1,4000000000}'::bigint[])$$),
('of dimensions', $$SELECT sum(1), sum(size), avg(size), count(channel), max(channel), stddev(size),
                    count(DISTINCT day), bit_or(size), string_agg(DISTINCT channel, '+') FROM sale$$),
('case', $$SELECT sum(CASE size WHEN 1 THEN price WHEN 2 THEN 0.001 END),
           count(*) FILTER (WHERE size = 1), max(price) FILTER (WHERE channel = 'web'),
           count(DISTINCT customer) FILTER (WHERE size > 1) FROM sale$$),
('coalesce', $$SELECT avg(coalesce(price, 1)), min(coalesce(price, -1)), count(coalesce(price, 0)),
               sum(CASE WHEN price IS NULL THEN 1 ELSE 0 END) FROM sale$$),
('casts', $$SELECT sum(units::bigint), avg(units::numeric), sum(units::float8), sum(price * 1.5),
            sum(price::numeric(20, 5)), max(price::numeric(20, 5)) FROM sale$$),
('differences', 'SELECT size, sum(units - returned), avg(cost + units - returned) FROM sale GROUP BY 1'),
('variances', $$SELECT size, variance(price), stddev(price), var_pop(price), stddev_pop(price),
                round(stddev(weight)::numeric, 9), bool_and(paid), bool_or(paid) FROM sale GROUP BY 1$$),
('scales', 'SELECT day, sum(rating), avg(rating), count(DISTINCT rating) FROM sale GROUP BY 1'),
('by members', $$SELECT size, customer, max(channel) FROM sale
                 WHERE customer IS NULL OR customer > 90 GROUP BY 1, 2$$),
('members', $$SELECT size, sum(DISTINCT customer), max(customer), count(DISTINCT customer % 7),
              sum(price), count(*) FROM sale GROUP BY 1$$);
\set ECHO all
SELECT name, c.* FROM served, compare(query) AS c;

-- The same with rows that only the table has.
INSERT INTO sale SELECT day + 80, shop_id, channel || '2', size, customer + 50, price, cost, units,
                        returned, weight, paid, rating * 1.0, note
                 FROM sale WHERE day < '2024-01-20';
SELECT count(*), bool_and(same) AS same, bool_and(cubes = 'sales') AS used, bool_and(live) AS live
FROM served, compare(query);

-- A filter that excludes the dirty range spares the table.
SELECT * FROM compare($$SELECT count(*) FROM sale WHERE day < '2024-02-10'$$);
SELECT scan -> 'Segments Read' AS read, scan -> 'Segments Skipped' AS skipped
FROM scans($$SELECT count(*) FROM sale WHERE day < '2024-01-10'$$) AS scan;
SELECT cube_build('sales') IS NOT NULL AS built;

-- A stored expression is computed for only those new rows that the query computes it for.
BEGIN;
INSERT INTO sale (day, size, units) VALUES ('2024-01-05', 5, 1);
SELECT * FROM compare('SELECT sum(units / (size - 5)) FILTER (WHERE size <> 5) FROM sale');
ROLLBACK;

-- A lookup that has changed is joined after aggregating.
BEGIN;
UPDATE shop SET kind = 'kiosk' WHERE id = 3;
SELECT * FROM compare('SELECT kind, count(*) FROM sale JOIN shop ON id = shop_id GROUP BY 1');
ROLLBACK;

-- A difference of sums does not allow for NULLs, so such segments are not used for it.
SELECT used, reason FROM cube_explain('SELECT sum(price - cost) FROM sale');

-- Parameters, cursors, and results that outgrow work_mem.
SET plan_cache_mode = force_generic_plan;
PREPARE by_channel(text, date) AS SELECT count(*) FROM sale WHERE channel = $1 AND day >= $2;
EXPLAIN (COSTS OFF) EXECUTE by_channel('web', '2024-03-01');
EXECUTE by_channel('web', '2024-03-01');
INSERT INTO sale (day, channel) VALUES ('2024-03-05', 'web');
EXECUTE by_channel('web', '2024-03-01');
RESET plan_cache_mode;

BEGIN;
DECLARE sizes SCROLL CURSOR FOR SELECT size, count(*) FROM sale GROUP BY 1 ORDER BY 1;
INSERT INTO sale (day, size) VALUES ('2024-01-05', 0);
FETCH 2 FROM sizes;
FETCH PRIOR FROM sizes;
ROLLBACK;

SET work_mem = '64kB';
SELECT * FROM compare('SELECT day, shop_id, size, count(DISTINCT customer), sum(rating) FROM sale
                       GROUP BY 1, 2, 3');
RESET work_mem;

-- What is not served, and why.
\pset format unaligned
SELECT same, cubes, e.reason, e.hint FROM unnest(ARRAY[
    'SELECT note, count(*) FROM sale GROUP BY 1',
    'SELECT max(cost) FROM sale',
    'SELECT sum(price * cost) FROM sale',
    'SELECT count(*) FILTER (WHERE paid) FROM sale',
    'SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY size) FROM sale',
    'SELECT size FROM sale',
    'SELECT count(*) FROM (SELECT * FROM sale LIMIT 5) q',
    'SELECT count(*) FROM sale WHERE random() < 2',
    'SELECT count(*) FROM shop h FULL JOIN sale s ON s.shop_id = h.id',
    'SELECT count(*) FROM sale, LATERAL generate_series(1, size)',
    'SELECT count(*) FROM sale TABLESAMPLE SYSTEM (100)',
    'SELECT a, b, count(*) FROM (SELECT size AS a, size AS b FROM sale) q GROUP BY ROLLUP (a, b)'
]) AS query, compare(query), cube_explain(query) AS e;
\pset format aligned
SELECT * FROM cube_explain('SELECT 1; SELECT 2');

-- A model with a filter serves what implies it, and the smaller cube wins.
SELECT cube_create('paid_sales', $$
    SELECT s.size, h.kind, sum(price) FROM sale s JOIN shop h ON h.id = s.shop_id AND h.open
    WHERE s.paid AND s.size > 0 GROUP BY 1, 2 $$);
SELECT cube_build('paid_sales') IS NOT NULL AS built;
SELECT c.* FROM unnest(ARRAY[
    'SELECT sum(price) FROM sale WHERE paid AND size > 0',
    'SELECT sum(price) FROM sale WHERE paid AND size = 2',
    'SELECT sum(price) FROM sale WHERE paid',
    'SELECT sum(price) FROM sale WHERE size = 2',
    'SELECT kind, sum(price) FROM sale JOIN shop ON id = shop_id WHERE open AND paid AND size > 1
     GROUP BY 1',
    'SELECT kind, sum(price) FROM sale JOIN shop ON id = shop_id WHERE paid AND size > 1 GROUP BY 1'
]) AS query, compare(query) AS c;

-- A selective index is cheaper than a large cuboid.
RESET cuboid.force;
CREATE TABLE event AS SELECT i AS id, i % 10 AS kind FROM generate_series(1, 30000) AS i;
CREATE UNIQUE INDEX ON event (id);
ANALYZE event;
SELECT cube_create('events', 'SELECT id, kind, count(*) FROM event GROUP BY 1, 2');
SELECT cube_build('events') IS NOT NULL AS built;
SELECT used, reason FROM cube_explain('SELECT kind, count(*) FROM event WHERE id = 5 GROUP BY 1');
SELECT used, dimensions FROM cube_explain('SELECT count(*) FROM event WHERE kind = $1');

SET client_min_messages = warning;
DROP SCHEMA rewrite CASCADE;
