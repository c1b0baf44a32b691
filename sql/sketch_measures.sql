-- Sketches as measures: rolled up across cuboids, segments and live ranges.
SET client_min_messages = warning;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE m_region (region int PRIMARY KEY, zone text);
INSERT INTO m_region SELECT i, 'zone ' || i % 2 FROM generate_series(0, 3) i;

-- Each seed is a sample of its own, with more buyers than a top list has counters.
CREATE VIEW m_rows AS
SELECT date '2012-01-01' + i % 100 AS day, i % 7 AS seed, hashint4(i) & 3 AS region,
       CASE WHEN i % 50 > 0 THEN 'b' || floor(30000 ^ u) END AS buyer, hashint4(-i) & 31 AS shop,
       CASE WHEN i % 40 > 0 THEN ((hashint8extended(i, 1) & 65535) / 100.0) END::numeric(8,2) AS price
FROM generate_series(1, 42000) i, CAST((hashint8extended(i, 0) & 1048575) / 1048576.0 AS float8) u;
CREATE TABLE m_sale AS TABLE m_rows;
ANALYZE m_sale, m_region;
SELECT cube_create('m', $$
    SELECT day, seed, s.region, zone, cuboid_approx_count_distinct(buyer, 10) AS buyers,
           cuboid_approx_count_distinct((buyer, shop)) AS pairs, cuboid_approx_percentile(price, 0.5),
           cuboid_top_n(buyer, price, 10) AS top_buyers, cuboid_top_n((shop, seed::text), 1, 3) AS top_shops,
           cuboid_top_n(shop, price, 2) FILTER (WHERE price > 650) AS top_dear,
           cuboid_intersect_count(buyer, seed, '{1}')
    FROM m_sale s JOIN m_region r ON r.region = s.region GROUP BY 1, 2, 3, 4 $$,
    '{"partition_by": "day", "segment": "1 month", "derived": ["zone"], "budget": "all"}');
SELECT cube_build('m') > 0 AS built;

-- The rows of a query, as the table gives them or as the cube does, which then has to be used.
CREATE FUNCTION m_answer(query text, from_cube boolean) RETURNS SETOF jsonb LANGUAGE plpgsql
SET cuboid.rewrite = on SET cuboid.force = on AS $$
DECLARE
    plan text;
BEGIN
    PERFORM set_config('cuboid.rewrite', from_cube::text, true);
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    ASSERT plan LIKE '%CuboidScan%' = from_cube, 'the cube does not answer ' || query;
    RETURN QUERY EXECUTE format('SELECT to_jsonb(q) FROM (%s) q ORDER BY 1', query);
END $$;

-- These have one right answer.
CREATE TABLE m_queries (name text, query text);
INSERT INTO m_queries VALUES
('distinct', 'SELECT seed, cuboid_approx_count_distinct(buyer, 10) FROM m_sale GROUP BY ROLLUP (1)'),
('distinct rows', 'SELECT region, cuboid_approx_count_distinct((buyer, shop), 14) FROM m_sale GROUP BY 1'),
('distinct, filtered', 'SELECT cuboid_approx_count_distinct(buyer, 10) FILTER (WHERE seed = 1) FROM m_sale'),
('distinct, derived', 'SELECT zone, cuboid_approx_count_distinct(buyer, 10) FROM m_sale JOIN m_region USING (region) GROUP BY 1'),
('distinct, other bits', 'SELECT cuboid_approx_count_distinct(buyer, 11) FROM m_sale'),
('distinct dimension', 'SELECT cuboid_approx_count_distinct(day) FROM m_sale'),
('few values', 'SELECT day, cuboid_approx_percentile(price, 0.9) FROM m_sale WHERE seed = 2 GROUP BY 1'),
('ends', 'SELECT cuboid_approx_percentile(price, 0) AS a, cuboid_approx_percentile(price, 1) AS b FROM m_sale'),
('fraction by group', 'SELECT day, seed, cuboid_approx_percentile(price, seed / 6.0) FROM m_sale GROUP BY 1, 2'),
('top rows', 'SELECT region, cuboid_top_n((shop, seed::text), 1, 3) FROM m_sale GROUP BY 1'),
('top, fewer', 'SELECT day, cuboid_top_n(buyer, price, 4) FROM m_sale GROUP BY 1'),
('top, stored filter', 'SELECT day, seed, cuboid_top_n(shop, price, 2) FILTER (WHERE price > 650) FROM m_sale GROUP BY 1, 2'),
('top, filtered', 'SELECT cuboid_top_n((shop, seed::text), 1, 2) FILTER (WHERE region = 1) FROM m_sale'),
('retention', $$SELECT region, cuboid_intersect_count(buyer, day, '{2012-01-05,2012-02-05,2012-04-05}') FROM m_sale GROUP BY 1$$),
('retention, filtered', $$SELECT cuboid_intersect_count(buyer, seed, '{0,5}') FILTER (WHERE region > 1) FROM m_sale$$),
('retention, derived', $$SELECT cuboid_intersect_count(buyer, zone, '{zone 0,zone 1}') FROM m_sale JOIN m_region USING (region)$$),
('no rows', $$SELECT cuboid_approx_count_distinct(buyer, 10) AS a, cuboid_approx_percentile(price, 0.5) AS b,
              cuboid_top_n(buyer, price, 1) AS c, cuboid_intersect_count(buyer, seed, '{1}') AS d FROM m_sale WHERE seed < 0$$);

-- The others must keep within their bounds for each seed.
CREATE VIEW m_faults AS
SELECT name FROM m_queries WHERE ARRAY(SELECT m_answer(query, true)) <> ARRAY(SELECT m_answer(query, false))
UNION ALL
SELECT format('percentile %s of seed %s', fraction, seed)
FROM unnest('{0.01,0.3,0.5,0.99}'::float8[], '{0.002,0.005,0.005,0.002}'::float8[]) t (fraction, bound),
     m_answer(format('SELECT seed, cuboid_approx_percentile(price, %s) AS answer FROM m_sale GROUP BY 1', fraction), true) a,
     jsonb_to_record(a) r (seed int, answer numeric),
     LATERAL (SELECT avg((price < answer)::int) AS share FROM m_sale WHERE m_sale.seed = r.seed) truth
WHERE abs(share - fraction) > bound OR answer IS NULL
UNION ALL
SELECT format('top %s of seed %s', buyer, seed)
FROM (SELECT seed, buyer, sum(price), sum(sum(price)) OVER (PARTITION BY seed) / 1001 AS bound,
             rank() OVER (PARTITION BY seed ORDER BY sum(price) DESC NULLS LAST)
      FROM m_sale WHERE buyer IS NOT NULL GROUP BY 1, 2) truth
LEFT JOIN (SELECT seed, key AS buyer, weight, error
           FROM m_answer('SELECT seed, cuboid_top_n(buyer, price, 10) AS top FROM m_sale GROUP BY 1', true) a,
                jsonb_to_record(a) r (seed int, top jsonb),
                jsonb_to_recordset(top) e (key text, weight numeric, error numeric)) top USING (seed, buyer)
WHERE sum NOT BETWEEN weight AND weight + error OR error > bound OR (weight IS NULL AND rank <= 5);

SELECT segments, dirty_segments, cuboids FROM cuboid.cubes WHERE cube = 'm';
TABLE m_faults;
SELECT m_answer(query, true) FROM m_queries WHERE name IN ('top, filtered', 'retention, filtered', 'no rows');

-- One month is dirty, and another is not built.  The new rows have a new top buyer, and null keys.
UPDATE m_sale SET buyer = 'newcomer' WHERE day BETWEEN '2012-04-01' AND '2012-04-04';
INSERT INTO m_sale SELECT day + 121, seed, region, NULL, shop, price FROM m_rows WHERE day = '2012-01-01';
SELECT segments, dirty_segments FROM cuboid.cubes WHERE cube = 'm';
TABLE m_faults;

-- Merged, and read by a session that numbers its anonymous row types differently.
SELECT cube_build('m') > 0 AS built;
SELECT cube_merge('m') > 0 AS merged;
\connect
SET client_min_messages = warning;
SET max_parallel_workers_per_gather = 0;
SELECT ROW(1.0, true, 'a') AS other;
SELECT segments, dirty_segments FROM cuboid.cubes WHERE cube = 'm';
TABLE m_faults;
SELECT * FROM cube_verify('m');

-- What a cube cannot answer, and what it cannot store.
SELECT used, reason
FROM unnest(ARRAY['cuboid_top_n(buyer, price, 11)', 'cuboid_approx_percentile(shop, 0.5)',
                  'cuboid_approx_percentile(DISTINCT price, 0.5)', 'cuboid_intersect_count(buyer, shop, ''{1}'')',
                  'count(DISTINCT (buyer, shop))', 'percentile_cont(0.5) WITHIN GROUP (ORDER BY price)']) call,
     cube_explain(format('SELECT %s FROM m_sale', call));
SELECT cube_create('bad', 'SELECT day, cuboid_approx_count_distinct(buyer, 9) FROM m_sale GROUP BY 1');
SELECT cube_create('bad', 'SELECT day, cuboid_top_n(buyer, price, shop) FROM m_sale GROUP BY 1');
SELECT cube_create('bad', 'SELECT day, cuboid_top_n((buyer, (shop, seed)), 1, 1) FROM m_sale GROUP BY 1');

SELECT cube_drop('m');
DROP VIEW m_faults, m_rows;
DROP FUNCTION m_answer;
DROP TABLE m_sale, m_region, m_queries;
