-- The tables, cubes and comparisons of 043_concurrent_changes.
CREATE EXTENSION cuboid;

CREATE TABLE regions (id integer PRIMARY KEY, name text);
CREATE TABLE customers (id integer PRIMARY KEY, region_id integer, tier integer, phone integer);
CREATE TABLE aisles (id integer PRIMARY KEY, name text);
CREATE TABLE articles (id integer PRIMARY KEY, aisle_id integer, brand text);
CREATE TABLE orders (id integer PRIMARY KEY, at timestamptz, customer_id integer, status text);
CREATE TABLE lines (id integer, day date, order_id integer REFERENCES orders ON DELETE CASCADE,
                    article_id integer, units integer, price numeric(8, 2), weight float8,
                    picker integer, coupon text, remark text DEFAULT repeat('.', 80))
PARTITION BY RANGE (day);
CREATE TABLE january PARTITION OF lines FOR VALUES FROM ('2024-01-01') TO ('2024-02-01');
CREATE TABLE february PARTITION OF lines FOR VALUES FROM ('2024-02-01') TO ('2024-03-01');
CREATE TABLE spring PARTITION OF lines FOR VALUES FROM ('2024-03-01') TO ('2024-05-01');
CREATE INDEX ON customers (region_id);
CREATE INDEX ON articles (aisle_id);
CREATE INDEX ON orders (at);
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON lines (id);
CREATE INDEX ON lines (day);
CREATE INDEX ON lines (order_id);
CREATE INDEX ON lines (article_id);
CREATE INDEX ON lines (picker);

CREATE FUNCTION day_of(n integer) RETURNS date IMMUTABLE RETURN date '2024-01-01' + n % 91;
CREATE FUNCTION time_of(n integer) RETURNS timestamptz STABLE
RETURN day_of(n) + n % 1439 * interval '1 minute';
CREATE FUNCTION status_of(n integer) RETURNS text IMMUTABLE RETURN (ARRAY['new', 'paid', 'sent'])[n % 4];

-- Weights are quarters, whose sums are exact in any order.
CREATE FUNCTION add_lines(to_order integer, n integer, count integer) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO lines (id, day, order_id, article_id, units, price, weight, picker, coupon)
    SELECT to_order * 3 + i, day_of(n), id, 1 + (n + i * 101) % 420, 1 + (n + i) % 3,
           nullif((n + i * 977) % 9973, 0) / 100.0, (n + i) % 16 / 4.0, (n * 7 + i) % 2000,
           'c' || nullif((n + i * 5) % 300, 0)
    FROM (SELECT id FROM orders WHERE id = to_order FOR KEY SHARE) parent, generate_series(0, count - 1) i;
END;

-- Some keys are missing at every depth, so that facts wait for them.
INSERT INTO regions SELECT i, 'region ' || i % 5 FROM generate_series(1, 95) i;
INSERT INTO customers SELECT i, 1 + i % 100, i % 3 FROM generate_series(1, 580) i;
INSERT INTO aisles SELECT i, 'aisle ' || i % 4 FROM generate_series(1, 95) i;
INSERT INTO articles SELECT i, 1 + i % 100, 'brand ' || i % 5 FROM generate_series(1, 400) i;
INSERT INTO orders SELECT i, time_of(i), 1 + i * 7 % 600, status_of(i) FROM generate_series(1, 3000) i;
SELECT count(add_lines(i, i, 3)) FROM generate_series(1, 3000) i;
ANALYZE;

CREATE VIEW picked AS
SELECT l.*, a.brand, s.name AS aisle
FROM lines l LEFT JOIN articles a ON a.id = l.article_id LEFT JOIN aisles s ON s.id = a.aisle_id;
CREATE VIEW ordered AS
SELECT l.units, l.price, o.at, o.status, o.customer_id, c.tier, r.name AS region
FROM lines l JOIN orders o ON o.id = l.order_id JOIN customers c ON c.id = o.customer_id
LEFT JOIN regions r ON r.id = c.region_id;

-- One is partitioned by a column of the facts, and the other by one of a lookup.
SELECT cube_create('picked', $$
    SELECT day, brand, aisle, units, count(*), sum(price) AS price, min(price), max(price), stddev(price),
           sum(weight) AS weight, count(DISTINCT picker) AS pickers, count(DISTINCT coupon) AS coupons
    FROM picked GROUP BY 1, 2, 3, 4 $$, '{"partition_by": "day", "segment": "1 month"}');
SELECT cube_create('ordered', $$
    SELECT date_trunc('hour', at) AS hour, status, tier, region, count(*), sum(price) AS price,
           sum(units) AS units, max(price), count(DISTINCT customer_id) AS customers
    FROM ordered GROUP BY 1, 2, 3, 4 $$, '{"segment": "1 month"}');
SELECT cube_build('picked'), cube_build('ordered');

-- Each takes the first day, the day after the last, and a number.
CREATE TABLE charts (number serial, name text, query text);
INSERT INTO charts (name, query) VALUES
('sums', $$SELECT brand, aisle, count(*), sum(price), avg(price), stddev(price) FROM picked
           WHERE day >= $1 AND day < $2 GROUP BY 1, 2$$),
('facts alone', $$SELECT day, count(*), sum(price) FROM lines
                  WHERE day >= $1 AND day < $2 AND units <> $3 % 4 GROUP BY 1$$),
('extremes', $$SELECT brand, min(price), max(price) FROM picked
               WHERE day >= $1 AND day < $2 AND units <> $3 % 4 GROUP BY 1$$),
('floats', $$SELECT units, sum(weight) FROM lines WHERE day >= $1 AND day < $2 GROUP BY 1$$),
('indexed distinct', $$SELECT aisle, count(DISTINCT picker) FROM picked
                       WHERE day >= $1 AND day < $2 AND units <> $3 % 4 GROUP BY 1$$),
('unindexed distinct', $$SELECT units, count(DISTINCT coupon), count(*) FROM lines
                         WHERE day >= $1 AND day < $2 GROUP BY 1$$),
('inner joins', $$SELECT s.name, count(*), sum(price) FROM lines JOIN articles a ON a.id = article_id
                  JOIN aisles s ON s.id = a.aisle_id WHERE day >= $1 AND day < $2 GROUP BY 1$$),
('orders', $$SELECT status, region, count(*), sum(price), sum(units) FROM ordered
             WHERE at >= $1::timestamptz AND at < $2::timestamptz AND tier <> $3 % 4 GROUP BY 1, 2$$),
('customers', $$SELECT status, count(DISTINCT customer_id), max(price) FROM ordered
                WHERE at >= $1::timestamptz AND at < $2::timestamptz GROUP BY 1$$),
('time levels', $$SELECT date_trunc('day', at, 'Europe/Madrid'), tier, sum(price) FROM ordered
                  WHERE at >= $1::timestamptz + $3 * interval '1 minute' AND at < $2::timestamptz GROUP BY 1, 2$$);

CREATE FUNCTION answers(statement text, rewrite boolean, calls text[]) RETURNS text[] AS $$
DECLARE
    arguments text;
    answer text;
    answers text[];
BEGIN
    PERFORM set_config('cuboid.rewrite', rewrite::text, true);
    FOREACH arguments IN ARRAY calls LOOP
        EXECUTE format('EXECUTE %I %s', statement || rewrite, arguments) INTO answer;
        answers := answers || answer;
    END LOOP;
    RETURN answers;
END $$ LANGUAGE plpgsql;

-- Runs one chart for "count" ranges with cubes and without, in the caller's snapshot.  It reports to
-- the server's log, which outlasts a crash and serves a standby too.  The first range tells what the
-- answers were made of.
CREATE FUNCTION compare(seed integer, count integer) RETURNS void AS $$
DECLARE
    chart charts := (SELECT c FROM charts c WHERE number = 1 + seed % (SELECT count(*) FROM charts));
    calls text[];
    found_answers text[];
    plain_answers text[];
    plan jsonb;
BEGIN
    PERFORM setseed(1.0 / seed);
    calls := ARRAY(SELECT format('(%L, %L, %s)', first, first + days, floor(random() * 1440))
                   FROM (SELECT date '2024-01-01' + floor(random() * 93)::integer - (days - 1) / 2 AS first, days
                         FROM (SELECT CASE WHEN random() < 0.01 THEN 400 WHEN random() < 0.1 THEN 6 ELSE 1 END AS days
                               FROM generate_series(1, count)) lengths) ranges);
    FOR rewrite IN 0 .. 1 LOOP
        CONTINUE WHEN EXISTS (SELECT FROM pg_prepared_statements WHERE name = chart.name || rewrite::boolean);
        EXECUTE format('PREPARE %I (date, date, integer) AS SELECT string_agg(r::text, '' '' ORDER BY r::text) FROM (%s) r',
                       chart.name || rewrite::boolean, chart.query);
    END LOOP;
    plain_answers := answers(chart.name, false, calls);
    found_answers := answers(chart.name, true, calls);
    FOR i IN 1 .. count LOOP
        CONTINUE WHEN found_answers[i] IS NOT DISTINCT FROM plain_answers[i];
        RAISE WARNING 'wrong answer to % %: % instead of %', chart.name, calls[i], found_answers[i], plain_answers[i];
        EXIT;
    END LOOP;
    EXECUTE format('EXPLAIN (ANALYZE, TIMING off, FORMAT json) EXECUTE %I %s', chart.name || true, calls[1]) INTO plan;
    RAISE LOG 'compared % of "%":%', count, chart.name, concat(
        CASE WHEN plan @? '$.**."Cells Read" ? (@ > 0)' THEN ' cells' END,
        CASE WHEN plan @? '$.** ? (@."Cells Read" > 0 && @."Logged Changes" > 0)' THEN ' log' END,
        CASE WHEN plan @? '$.**."Corrections Read" ? (@ > 0)' THEN ' corrections' END,
        CASE WHEN plan @? '$.**."Live Ranges" ? (@ > 0)' THEN ' live' END);
END $$ LANGUAGE plpgsql SET cuboid.force = on;

CREATE FUNCTION verify(name text) RETURNS void AS $$
DECLARE
    fault text;
BEGIN
    FOR fault IN SELECT v::text FROM cube_verify(name) v LOOP
        RAISE WARNING 'fault in cube %: %', name, fault;
    END LOOP;
END $$ LANGUAGE plpgsql;

-- A merge is refused where a purge has left a hole.
CREATE FUNCTION merge_months(name text) RETURNS void AS $$
BEGIN
    PERFORM cube_merge(name, '2024-01-01', '2024-03-01');
EXCEPTION WHEN object_not_in_prerequisite_state THEN
END $$ LANGUAGE plpgsql;
