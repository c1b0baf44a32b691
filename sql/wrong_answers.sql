-- Kinds of wrong answer that precomputed aggregates invite, short of those that need a write.
\i test/lib/checks.sql
\pset null NULL
SET DateStyle = ISO;
SET TimeZone = 'UTC';
SET cuboid.force = on;
CREATE SCHEMA wrong_answers;
SET search_path = wrong_answers, public;

-- The query's rows, after what compare() says of it.
CREATE FUNCTION checked(query text) RETURNS TABLE (line text) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT format('%s, from %s%s', CASE WHEN same THEN 'same' ELSE 'DIFFERENT' END,
                               coalesce(nullif(cubes, ''), 'the tables'),
                               CASE WHEN live THEN ' and live rows' END)
                 FROM compare(query);
    RETURN QUERY EXECUTE format('SELECT q::text FROM (%s) q ORDER BY q', query);
END $$;
\pset format unaligned
\pset tuples_only on

CREATE TABLE accounts (id bigint, level integer);
INSERT INTO accounts VALUES (1, 1), (2, 2), (3, NULL);
CREATE TABLE sales (day date, at timestamptz, site integer, region text, buyer bigint,
                    seller bigint, items integer, price numeric(19, 4), rate numeric);
INSERT INTO sales VALUES
    ('2013-01-01', '2013-01-01 12:00Z', 0, 'Beijing', 1, 2, 1, 10, 1),
    ('2013-01-02', '2013-01-02 12:00Z', 15, 'Beijing', 2, 1, 2147483647, 20, 1.0),
    ('2013-01-02', '2013-01-02 12:00Z', 15, 'Beijing', 2, 1, 2147483647, 30, 1.000),
    ('2013-01-02', '2013-01-02 12:00Z', 15, 'Beijing', 2, 1, NULL, NULL, NULL),
    ('2013-02-28', '2013-02-28 23:30Z', 3, NULL, NULL, 1, 2, 5, 2.5),
    ('2013-03-15', '2013-03-15 12:00Z', 3, 'Shanghai', 99, 3, 3, 7, 2),
    ('2013-04-20', '2013-04-20 12:00Z', 0, 'Shanghai', 3, 2, 4, 100, 2),
    ('2013-04-21', '2013-04-21 12:00Z', 0, 'Shanghai', 1, 2, 5, 200, 2),
    ('2013-05-21', '2013-05-21 12:00Z', 0, 'Shanghai', 1, 2, 6, 400, 2),
    ('2013-05-22', '2013-05-22 12:00Z', 0, 'Shanghai', 1, 2, 7, 800, 2),
    (NULL, NULL, NULL, 'Shanghai', 1, NULL, 8, 1600, 2);

SELECT cube_create('sales', $$
    SELECT day, date_trunc('month', day::timestamp) AS month, at, site, region,
           b.level AS buyer_level, s.level AS seller_level,
           count(*), sum(price) AS gmv, sum(items) AS items, sum(rate) AS rates,
           count(DISTINCT seller) AS sellers
    FROM sales JOIN accounts b ON b.id = buyer JOIN accounts s ON s.id = seller
    GROUP BY 1, 2, 3, 4, 5, 6, 7 $$,
    '{"partition_by": "day", "segment": "1 month", "budget": "all"}') \gset
SELECT cube_build('sales') \gset

-- A count over no rows is 0, though it rolls up as a sum.
SELECT checked($$SELECT count(*), count(price), count(DISTINCT seller), sum(price),
                        pg_typeof(count(*)) FROM sales WHERE region = 'none'$$);
SELECT checked($$SELECT count(*) FROM sales WHERE region = 'none' HAVING count(1) > 0$$);

-- An aggregate of a dimension counts each of a cell's rows.
SELECT checked($$SELECT sum(site), count(region), avg(site), sum(1) FROM sales WHERE site = 15$$);
SELECT checked($$SELECT sum(site), count(site), sum(DISTINCT site), count(region) FROM sales$$);

-- An average is not the average of averages, and leaves out NULLs.
SELECT checked($$SELECT avg(price) FROM sales WHERE day < '2013-02-01'$$);

-- The definition's inner joins lose no fact, and a query's joins mean what they say.
SELECT checked($$SELECT count(*) FROM sales$$);
SELECT checked($$SELECT level, count(*) FROM sales JOIN accounts ON id = buyer GROUP BY 1$$);
SELECT checked($$SELECT level, count(*) FROM sales LEFT JOIN accounts ON id = buyer GROUP BY 1$$);
SELECT checked($$SELECT level, count(*) FROM sales LEFT JOIN accounts ON id = seller GROUP BY 1$$);
SELECT checked($$SELECT level, count(*) FROM sales LEFT JOIN accounts ON id = buyer
                 WHERE level = 2 GROUP BY 1$$);
SELECT checked($$SELECT level, count(*) FROM sales LEFT JOIN accounts ON id = buyer AND level = 2
                 GROUP BY 1$$);
SELECT checked($$SELECT level, count(*) FROM sales LEFT JOIN accounts ON id = buyer AND site = 15
                 GROUP BY 1$$);
SELECT checked($$SELECT level, count(*) FROM sales RIGHT JOIN accounts ON id = buyer AND site = 15
                 GROUP BY 1$$);

-- The cheaper condition of a join protects the other, whichever is written first.
SELECT checked($$SELECT level, count(*) FROM sales
                 LEFT JOIN accounts ON id = buyer AND 10 / (level - 1) > 0 AND level <> 1
                 GROUP BY 1$$);

-- An aggregate may read a column of an outer query, whether or not a cube serves it.
SELECT checked($$SELECT id, (SELECT max(price * level) FROM sales) FROM accounts$$);
SELECT checked($$SELECT id, (SELECT sum(price * level) FROM sales) FROM accounts$$);

-- A range that starts within a month has part of that month.
SELECT checked($$SELECT date_trunc('month', day::timestamp), sum(price) FROM sales
                 WHERE day BETWEEN '2013-04-21' AND '2013-05-21' GROUP BY 1$$);

-- A row with no day is neither before nor after any other.
SELECT checked($$SELECT sum(price) FROM sales$$);
SELECT checked($$SELECT sum(price) FROM sales WHERE day < '2013-03-01' OR day >= '2013-03-01'$$);
SELECT checked($$SELECT sum(price) FROM sales WHERE day IS NULL$$);

-- A value that the dictionary lacks does not let NULLs through.
SELECT checked($$SELECT count(*) FROM sales WHERE region <> 'absent'$$);
SELECT checked($$SELECT count(*) FROM sales WHERE NOT (region < 'A')$$);
SELECT checked($$SELECT count(*) FROM sales WHERE region NOT IN ('x', NULL)$$);
SELECT checked($$SELECT region, grouping(region), count(*) FROM sales GROUP BY ROLLUP (region)$$);

-- A day is the reader's, not the builder's.
\set by_day '$$SELECT at::date, count(*) FROM sales WHERE at::date IN (''2013-02-28'', ''2013-03-01'') GROUP BY 1$$'
SELECT checked(:by_day);
SET TimeZone = 'Europe/Madrid';
SELECT checked(:by_day);
SET TimeZone = 'Asia/Kolkata';
SELECT checked(:by_day);
SELECT checked($$SELECT count(*) FROM sales WHERE day >= timestamptz '2013-02-28 00:00Z'$$);
SET TimeZone = 'UTC';

-- Rolling up changes no type and no scale.
SELECT checked($$SELECT sum(items), pg_typeof(sum(items)), avg(items), sum(price), avg(price)
                 FROM sales$$);
SELECT checked($$SELECT site, sum(rate), avg(rate) FROM sales GROUP BY 1$$);

-- Ranges that are not built are read live, and merged with the rest into one row.
SELECT cube_purge('sales') \gset
SELECT cube_build('sales', '2013-01-01', '2013-02-01') \gset
SELECT cube_build('sales', '2013-03-01', '2013-04-01') \gset
SELECT checked($$SELECT count(*), count(DISTINCT seller), sum(price) FROM sales
                 WHERE day >= '2013-01-01' AND day < '2013-04-01'$$);
SELECT checked($$SELECT count(*), sum(price) FROM sales
                 WHERE day >= '2013-02-01' AND day < '2013-03-01'$$);
SELECT checked($$SELECT count(*), sum(price) FROM sales
                 WHERE day >= '2013-04-01' AND day < '2013-05-01'$$);
SELECT checked($$SELECT count(*), count(DISTINCT seller), sum(price) FROM sales$$);
SELECT cube_drop('sales') \gset

-- A domain or a varchar is the same column whether or not an aggregate relabels it.
CREATE DOMAIN quantity AS integer CHECK (VALUE >= 0);
CREATE TABLE orders (buyer bigint, items quantity, note varchar(9), weight integer);
INSERT INTO orders VALUES (1, 2, 'b', 1), (2, 3, NULL, 1), (2, NULL, 'a', 1), (3, 4, 'c', 1);
SELECT cube_create('orders', $$
    SELECT level, sum(items), min(note) FROM orders JOIN accounts ON id = buyer WHERE id < 3
    GROUP BY 1 $$, '{"derived": ["level"]}') \gset
SELECT cube_build('orders') \gset
SELECT checked($$SELECT count(items), sum(items::numeric), avg(items * 0.5), count(note)
                 FROM orders JOIN accounts ON id = buyer WHERE id < 3$$);

-- A derived column is served from a lookup that the cube's filter reads.
SELECT checked($$SELECT level, sum(items) FROM orders JOIN accounts ON id = buyer WHERE id < 3
                 GROUP BY 1$$);
SELECT cube_drop('orders') \gset

-- A derived column is not blamed for a missing measure.
SELECT cube_create('orders', $$
    SELECT level, sum(items) FROM orders JOIN accounts ON id = buyer GROUP BY 1 $$,
    '{"derived": ["level"]}') \gset
SELECT reason FROM cube_explain($$SELECT level, sum(weight) FROM orders JOIN accounts ON id = buyer
                                  GROUP BY 1$$);

-- A lookup that is large enough for parallel workers still gets its snapshot.
SET min_parallel_table_scan_size = 0;
SELECT cube_build('orders') \gset
RESET min_parallel_table_scan_size;
SELECT checked($$SELECT level, sum(items) FROM orders JOIN accounts ON id = buyer GROUP BY 1$$);

-- A lookup key that is not unique would multiply facts, so it fails the build.
INSERT INTO accounts VALUES (1, 5);
SELECT cube_create('sales', $$
    SELECT level, count(*) FROM sales JOIN accounts ON id = buyer GROUP BY 1 $$) \gset
\set VERBOSITY terse
SELECT cube_build('sales') \gset
SELECT checked($$SELECT count(*) FROM sales$$);
SELECT checked($$SELECT count(*) FROM sales JOIN accounts ON id = buyer$$);

SET client_min_messages = warning;
DROP SCHEMA wrong_answers CASCADE;
