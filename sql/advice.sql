-- Plans, graphs, the workload, and cubes that follow from it.
\i test/lib/checks.sql
SET client_min_messages = warning;
CREATE SCHEMA advice;
SET search_path = advice, public;
SET cuboid.force = on;
\pset footer off

CREATE TABLE regions (region integer PRIMARY KEY, name text);
INSERT INTO regions SELECT i, 'region ' || i FROM generate_series(0, 3) AS i;
CREATE TABLE people (person integer PRIMARY KEY, region integer, "Age" integer);
INSERT INTO people SELECT i, i % 4, 20 + i % 30 FROM generate_series(0, 99) AS i;
CREATE TABLE tags AS SELECT i % 7 AS kind, 'tag ' || i AS tag FROM generate_series(1, 10) AS i;
CREATE TABLE trades AS
SELECT timestamp '2023-01-01' + i * interval '1 hour' AS at, i % 101 AS buyer, i % 97 AS seller,
       i % 7 AS kind, i % 13 AS size, i % 50 * 0.5 AS price
FROM generate_series(1, 3000) AS i;
ANALYZE regions, people, tags, trades;

-- A small table is sampled whole, so the plan is what gets built.
SELECT cube_create('small', $$ SELECT kind, size AS "a ""b"" \c", sum(price) FROM trades GROUP BY 1, 2 $$);
SELECT cuboid, dimensions, layer, parent, cells FROM cube_plan('small');
SELECT count(*) AS segments FROM cuboid.segments;
CREATE TEMP TABLE planned AS SELECT * FROM cube_plan('small');
SELECT cube_graph('small') ~ '91 cells' AS draws_the_plan;
SELECT count(*) FROM trades;
SELECT cube_build('small') IS NOT NULL AS built;
SELECT bool_and(p.cells = c.cells AND p.layer = c.layer) AS as_planned, count(*)
FROM planned p FULL JOIN cuboid.cuboids c USING (cuboid);

-- Hits count executions, and misses count plans.  Constants are not kept.
PREPARE by_kind (integer) AS SELECT sum(price) FROM trades WHERE kind = $1;
EXECUTE by_kind(1);
EXECUTE by_kind(2);
SELECT count(*) FROM trades WHERE buyer = 12345;
SELECT used FROM cube_explain('SELECT count(*) FROM trades WHERE seller = 1');
SELECT count(*) FROM cuboid_data.small_cells;
SELECT dimensions, cuboid, hits, cells_read, misses, reason FROM cuboid.workload
ORDER BY reason COLLATE "C";
SELECT regexp_replace(cube_graph('small'), '\d+ bytes', 'N bytes', 'g') AS graph \gset
\echo :graph

CREATE ROLE regress_advice_stranger;
SET ROLE regress_advice_stranger;
SELECT count(*) FROM cuboid.workload;
SELECT cube_plan('small');
SELECT cube_graph('small');
SELECT cube_optimize('small');
SELECT cube_reset_workload('small');
RESET ROLE;
DROP ROLE regress_advice_stranger;

SELECT cube_reset_workload('small');
SET client_min_messages = notice;
SELECT cube_optimize('small') IS NULL AS nothing_to_do;
SET client_min_messages = warning;
SELECT cube_drop('small');

-- A larger table is sampled.
CREATE TABLE wide AS
SELECT i AS id, h % 2 AS a, h / 2 % 2 AS b, h / 4 % 2 AS c, h / 8 % 2 AS d, h / 16 % 2 AS e,
       h / 32 % 2 AS f, h / 64 % 3 AS g, h / 192 % 5 AS j, h / 960 % 7 AS k, h / 6720 % 40 AS l
FROM generate_series(1, 120000) AS i, LATERAL (SELECT hashint4(i) & 2147483647) AS hash (h);
ANALYZE wide;
SELECT cube_create('wide', 'SELECT a, b, c, d, e, f, g, j, k, l, sum(id) FROM wide
                            GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10',
                   '{"partition_by": "id", "segment": 200000, "budget": 1.5}');
TRUNCATE planned;
INSERT INTO planned SELECT * FROM cube_plan('wide');
SELECT cube_build('wide') IS NOT NULL AS built;
SELECT count(*) > 3 AS several, bool_and(p.cells BETWEEN c.cells * 0.9 AND c.cells * 1.1) AS close
FROM planned p JOIN cuboid.cuboids c USING (cuboid);

-- An unusual query gets a cuboid of its own, without a look at the source, and keeps it.
\set unusual 'SELECT a, b, c, d, e, k, l, sum(id) FROM wide GROUP BY 1, 2, 3, 4, 5, 6, 7'
CREATE FUNCTION cells_read(query text) RETURNS integer LANGUAGE sql AS $$
    SELECT (scan ->> 'Cells Read')::integer FROM scans(query) AS scan $$;
SELECT cells_read(:'unusual') > 8960 AS reads_a_wider_cuboid;
CREATE TABLE base_blocks AS SELECT ctid AS place, xmin AS writer FROM cuboid_data.wide_layer_0;
SELECT cube_optimize('wide') AS job \gset
SELECT count(*) > 0 AND bool_and(writer IS NOT DISTINCT FROM l.xmin) AS not_rewritten
FROM cuboid_data.wide_layer_0 AS l LEFT JOIN base_blocks ON place = l.ctid;
DROP TABLE base_blocks;
SELECT kind, segments_added, segments_dropped,
       (SELECT count(*) FROM cuboid.job_steps WHERE job = :job AND phase = 1) AS source_reads
FROM cuboid.jobs WHERE job = :job;
SELECT rows > 0 AS some_kept FROM cuboid.job_steps WHERE job = :job AND name = 'kept cuboids';
SELECT cells_read(:'unusual'), * FROM compare(:'unusual');
SELECT * FROM cube_verify('wide');
SELECT cube_reset_workload('wide');
DELETE FROM wide WHERE id = 1;
SELECT cube_build('wide') IS NOT NULL AS built;
SELECT cells_read(:'unusual');

-- A dirty segment stays dirty.
DELETE FROM wide WHERE id = 2;
SELECT cube_optimize('wide') IS NOT NULL AS optimized;
SELECT dirty FROM cuboid.segments;
DROP TABLE wide CASCADE;
SELECT count(*) AS demands_left FROM cuboid.demand_catalog;

-- Recommendations: a snowflake, one table in two roles, a join that is no lookup, and parameters.
CREATE VIEW purchases AS
    SELECT t.*, p."Age" FROM trades t JOIN people p ON p.person = t.buyer;
CREATE TABLE texts (id serial, query text);
INSERT INTO texts (query) VALUES
    ('SELECT r.name, sum(price) FROM regions r, people p, trades t
      WHERE r.region = p.region AND t.buyer = p.person AND size > $1 GROUP BY 1'),
    ('SELECT s.region, count(DISTINCT buyer), avg(price) FILTER (WHERE kind = $1)
      FROM trades LEFT JOIN people s ON s.person = seller GROUP BY 1'),
    ('SELECT date_trunc(''month'', at), max(price * size) FROM purchases WHERE "Age" < 30 GROUP BY 1'),
    ('WITH w AS (SELECT tag, count(*) FROM trades JOIN tags USING (kind) GROUP BY 1) TABLE w'),
    ('SELECT DISTINCT "Age" FROM people WHERE region IN (SELECT 1 + length(''$$''))');
SET client_min_messages = notice;
SELECT cube_recommend(array_agg(query ORDER BY id) ||
                      ARRAY[NULL, 'VACUUM', 'SELECT * FROM trades', 'SELECT count(*) FROM gone',
                            'SELECT string_agg(tag, $1) FROM tags', 'SELEC'])
FROM texts \g (format=unaligned)
SET client_min_messages = warning;
\set ECHO none
SELECT cube_recommend(array_agg(query ORDER BY id)) FROM texts \gexec
\set ECHO all
CALL cube_maintain();
SELECT id, c.* FROM texts, compare(replace(query, '$1', '3')) AS c ORDER BY id;
SELECT cube_recommend('{"SELECT count(*) FROM trades"}') \g (format=unaligned)

SELECT cube_drop('trades'), cube_drop('people');

-- Texts as pg_stat_statements records them, where {x} marks a literal that becomes a parameter.
CREATE TABLE orders AS
SELECT date '2024-01-01' + i % 20 AS day, timestamp '2024-01-01' + i % 9 * interval '7 days' AS at,
       'ch' || i % 3 AS channel, 's' || i % 4 AS status, i % 90 AS person, i % 5 AS qty,
       (nullif(i % 50, 0) / 4.0)::numeric(8, 2) AS amount
FROM generate_series(1, 1000) AS i;
ANALYZE orders;
CREATE FUNCTION as_recorded(original text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. regexp_count(original, '[{]') LOOP
        original := regexp_replace(original, '[{][^}]*[}]', '$' || i);
    END LOOP;
    RETURN original;
END $$;
-- Whether the cube for that text serves the original, and the cube's SELECT list.
CREATE FUNCTION advised(query text, OUT served boolean, OUT columns text) LANGUAGE plpgsql AS $$
DECLARE
    creation text := cube_recommend(ARRAY[as_recorded(query)]);
BEGIN
    IF creation IS NOT NULL THEN
        EXECUTE creation;
        PERFORM cube_build('orders');
        SELECT same AND cubes = 'orders' AND NOT live INTO served
        FROM compare(translate(query, '{}', ''));
        PERFORM cube_drop('orders');
        columns := substring(creation FROM '\n *SELECT (.*)\n *FROM');
        columns := regexp_replace(replace(columns, 'orders.', ''), '\s+', ' ', 'g');
    END IF;
END $$;
\pset format unaligned

-- Where the grammar takes no parameter, and where the context does not give the type.
SELECT a.* FROM unnest(ARRAY[
    $$SELECT channel, sum(amount) FROM orders WHERE day <= now() - interval {'1 day'} GROUP BY 1$$,
    $$SELECT sum(amount) FROM orders WHERE day >= date {'2024-01-05'} + interval {'2'} day$$,
    $$SELECT sum(amount) FROM orders WHERE at >= timestamp with time zone {'2024-01-09'}$$,
    $$SELECT extract({year} FROM day), sum(amount) FROM orders GROUP BY 1$$,
    $$SELECT channel, count({1}), sum({1}) FROM orders WHERE {1} = {1} GROUP BY 1 LIMIT {5} OFFSET {0}$$,
    $$SELECT round(avg(amount), {2}) FROM orders WHERE status IN ({'s1'}, {'s2'}) AND qty > {'1'}::int$$,
    $$SELECT (at AT TIME ZONE {'UTC'})::date, 'costs $1', {'x'}, count(*) /* $9 */ FROM orders GROUP BY 1$$,
    $$SELECT count(*) FROM orders WHERE day < current_date - {30} AND status <> {'s1'} AND qty < {1} + {2}$$,
    $$SELECT sum(CASE WHEN status = {'s1'} THEN {1} ELSE {0} END) * {100.0} / count(*) FROM orders$$,
    $$SELECT sum(CASE WHEN qty > {1} THEN {1} END * CASE status WHEN {'s1'} THEN {2} END) FROM orders$$,
    $$SELECT sum(flag) FROM (SELECT CASE WHEN qty > {2} THEN {1} ELSE {0} END AS flag FROM orders
                             WHERE status LIKE {'s%'}) AS o$$
]) AS q, advised(q) AS a;

-- Copies of a grouped expression.
SELECT a.* FROM unnest(ARRAY[
    $$SELECT date_trunc({'month'}, at), sum(amount) FROM orders GROUP BY date_trunc('month', at)$$,
    $$SELECT date_trunc({'month'}, at), sum(amount) FROM orders GROUP BY date_trunc({'month'}, at)$$,
    $$SELECT extract({year} FROM at) AS y, extract({month} FROM at), count(*) FROM orders GROUP BY y, 2
      ORDER BY extract(year FROM at), extract(month FROM at)$$,
    $$SELECT qty / {2} + {1}, count(*) FROM orders GROUP BY ROLLUP ((qty / {2}, status))
      HAVING qty / {2} > {0}$$,
    $$SELECT DISTINCT right(status, {1}) FROM orders ORDER BY right(status, 1)$$,
    $$SELECT qty > {2}, sum(CASE WHEN qty > {3} THEN amount END) FROM orders GROUP BY qty > 2$$
]) AS q, advised(q) AS a;

-- Measures stay measures where the rewriter can do the rest.  It cannot for the last three.
SELECT a.* FROM unnest(ARRAY[
    $$SELECT channel, sum(CASE WHEN status = {'s1'} THEN amount ELSE {0} END) FROM orders GROUP BY 1$$,
    $$SELECT sum(coalesce(amount, {0})), max(coalesce(amount, {99})) FROM orders$$,
    $$SELECT sum(amount * {1.2}), avg({2} * (amount * qty)) FROM orders$$,
    $$SELECT sum(CASE status WHEN {'s1'} THEN {-1} * amount WHEN {'s2'} THEN qty ELSE {0} END) FROM orders$$,
    $$SELECT sum(CASE WHEN amount IS NULL THEN {1} ELSE {0} END), sum(coalesce(qty, {0})::bigint) FROM orders$$,
    $$SELECT count(DISTINCT CASE WHEN status = {'s1'} THEN person ELSE {NULL} END) FROM orders$$,
    $$SELECT cuboid_approx_count_distinct(CASE WHEN status = {'s1'} THEN person END) FROM orders$$,
    $$SELECT cuboid_approx_percentile(qty, {1.0}) FROM orders$$,
    $$SELECT stddev(CASE WHEN day < current_date THEN amount END) FROM orders$$,
    $$SELECT sum(-coalesce(amount, {0})) FROM orders$$,
    $$SELECT sum(amount * CASE WHEN status = {'s1'} THEN {1} ELSE {0} END) FROM orders$$,
    $$SELECT avg(g * amount) FROM orders JOIN generate_series({0}, {6}) AS g ON g = qty$$,
    $$SELECT sum(DISTINCT person % {7}) FROM orders$$,
    $$SELECT round(var_pop(coalesce(qty, {0})::float8)::numeric, 6) FROM orders$$,
    $$SELECT sum(amount / {2}) FROM orders$$,
    $$SELECT max(amount * {-2}) FROM orders$$,
    $$SELECT count(DISTINCT CASE WHEN status = {'s1'} THEN person ELSE qty END) FROM orders$$
]) AS q, advised(q) AS a;

-- A left-joined table is the fact table if it is the largest, unless it is a lookup.
SELECT a.* FROM unnest(ARRAY[
    $$SELECT region, sum(amount) FROM people LEFT JOIN orders USING (person) GROUP BY 1$$,
    $$SELECT g, count(amount) FROM generate_series({0}, {6}) AS g LEFT JOIN orders ON qty = g GROUP BY 1$$,
    $$SELECT name, sum(amount) FROM people p LEFT JOIN orders o ON o.person = p.person AND status = {'s1'}
      LEFT JOIN regions r ON r.region = qty GROUP BY 1$$
]) AS q, advised(q) AS a;
INSERT INTO people SELECT i, i % 4, 20 FROM generate_series(100, 5000) AS i;
SELECT * FROM advised('SELECT region, sum(amount) FROM orders LEFT JOIN people USING (person) GROUP BY 1');

-- No choice of constants mends these.  A utility command is passed over.
SET client_min_messages = notice;
SELECT cube_recommend(ARRAY['SELECT sum(status) FROM orders WHERE qty = $1',
                            'SELECT qty + $1, count(*) FROM orders GROUP BY qty - $2',
                            'SELECT $1 $2', 'SELECT ''$1', 'SET work_mem = $1']);
SET client_min_messages = warning;

DROP SCHEMA advice CASCADE;
