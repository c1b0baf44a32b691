-- The sketch aggregates on plain tables.  A seed shifts or salts the values, and so every hash.
SET max_parallel_workers_per_gather = 0;

-- Distinct counts: small sets, nulls and no rows.
SELECT cuboid_approx_count_distinct(v) AS three,
       cuboid_approx_count_distinct(v) FILTER (WHERE v IS NULL) AS only_nulls,
       cuboid_approx_count_distinct(v) FILTER (WHERE false) AS no_rows,
       cuboid_approx_count_distinct(v, 10) AS ten_bits
FROM unnest(ARRAY[1, 2, NULL, 2, 3]) v;

-- Values are told apart as count(DISTINCT) tells them apart.
CREATE DOMAIN sketch_amount AS numeric;
CREATE FUNCTION sketch_counts(list anyarray, OUT type regtype, OUT approx bigint, OUT exact bigint)
LANGUAGE sql AS $$
    SELECT pg_typeof(list), cuboid_approx_count_distinct(list[i]), count(DISTINCT list[i])
    FROM generate_subscripts(list, 1) i $$;
          SELECT * FROM sketch_counts('{1,1.0,1.00,-1,0,-0.0,NaN,Infinity}'::numeric[])
UNION ALL SELECT * FROM sketch_counts('{1,1.0,-1}'::sketch_amount[])
UNION ALL SELECT * FROM sketch_counts('{0,-0,NaN,-NaN,1}'::float8[])
UNION ALL SELECT * FROM sketch_counts('{1,4294967296,0,4294967297,-1}'::bigint[])
UNION ALL SELECT * FROM sketch_counts('{a,"a ",A,""}'::text[])
UNION ALL SELECT * FROM sketch_counts('{a,"a ",A}'::bpchar[])
UNION ALL SELECT * FROM sketch_counts('{1 day,24 hours,1 hour}'::interval[])
UNION ALL SELECT * FROM sketch_counts('{t,f,t}'::boolean[])
UNION ALL SELECT * FROM sketch_counts('{2012-01-01,2012-01-02,infinity}'::date[])
UNION ALL SELECT * FROM sketch_counts(ARRAY[md5('a'), md5('b'), md5('a')]::uuid[])
UNION ALL SELECT * FROM sketch_counts(ARRAY['{"a":1}', '{"a":1.0}', '{"a":-1}', '1', '[1]', '"1"',
                                            '[[],1]', '[[1]]']::jsonb[]);
SELECT cuboid_approx_count_distinct((a, b)) AS approx, count(DISTINCT (a, b)) AS exact,
       cuboid_approx_count_distinct(ARRAY[a::numeric, b]) AS arrays
FROM (VALUES ('1', 23.0), ('1', 23), ('12', 3), ('1', -23), ('1', NULL), (NULL, 1), (NULL, NULL)) t (a, b);

-- The standard error is 1.04 / sqrt(2^bits), at every size, and there is no bias.
SELECT bits, size, sqrt(avg(error ^ 2)) < 1.3 AS standard_error, abs(avg(error)) < 0.6 AS unbiased,
       max(abs(error)) < 4 AS all_within_four
FROM (VALUES (10, 300), (10, 2500), (10, 30000), (12, 1100), (12, 12000), (14, 5000), (14, 40000),
             (15, 10000), (16, 20000)) sizes (bits, size),
     generate_series(1::bigint, 30) seed,
     LATERAL (SELECT (cuboid_approx_count_distinct(seed * 1000000 + i, bits + i * 0)::float8 / size - 1)
                     / (1.04 / sqrt(2 ^ bits)) AS error
              FROM generate_series(1, size) i) trial
GROUP BY 1, 2 ORDER BY 1, 2;

-- A sparse sketch is all but exact.
SELECT max(4096 - estimate) <= 2 AS nearly_exact, max(estimate) AS never_above
FROM generate_series(1, 30) seed,
     LATERAL (SELECT cuboid_approx_count_distinct(seed || '/' || i % 4096) AS estimate
              FROM generate_series(1, 6000) i) trial;

-- Percentiles are those of percentile_cont up to 500 values, with infinities and NaN too.
SELECT count(*) AS trials, count(*) FILTER (WHERE approx IS DISTINCT FROM exact) AS faults
FROM unnest(ARRAY[0, 1, 2, 7, 500]) size, unnest('{0,0.01,0.25,0.5,0.9,1}'::float8[]) fraction,
     unnest('{NULL,Infinity,-Infinity,NaN}'::float8[]) odd,
     LATERAL (SELECT cuboid_approx_percentile(v, fraction) AS approx,
                     percentile_cont(fraction) WITHIN GROUP (ORDER BY v) AS exact
              FROM (SELECT CASE WHEN i % 5 = 0 THEN odd ELSE hashint4(i) % 1000 / 7.0 END AS v
                    FROM generate_series(1, size) i) t) trial;

-- Beyond that, the rank of the answer is within 0.005 of the fraction, and 0.002 in the tails;
-- or three times that, where there are gaps between the values.
CREATE TABLE sketch_values AS
SELECT shape, seed,
       CASE shape WHEN 'uniform' THEN u WHEN 'long tail' THEN 1 / u ^ 2 WHEN 'ascending' THEN i
                  WHEN 'ties' THEN floor(u * 20) WHEN 'two peaks' THEN u + 1000 * (i % 2) END AS v
FROM unnest(ARRAY['uniform', 'long tail', 'ascending', 'ties', 'two peaks']) shape,
     generate_series(1, 10) seed, generate_series(1, 5000 + seed * 300) i,
     CAST((hashint8extended(i, seed) & 1048575) / 1048576.0 + 1e-7 AS float8) u;
CREATE INDEX ON sketch_values (shape, seed, v);
VACUUM ANALYZE sketch_values;
CREATE FUNCTION sketch_rank_error(of_shape text, of_seed int, fraction float8, answer float8)
RETURNS float8 LANGUAGE sql
RETURN (SELECT greatest(count(*) FILTER (WHERE v < answer)::float8 / count(*) - fraction,
                        fraction - count(*) FILTER (WHERE v <= answer)::float8 / count(*), 0)
        FROM sketch_values WHERE shape = of_shape AND seed = of_seed);
CREATE VIEW sketch_percentiles AS
SELECT shape, seed, ARRAY[cuboid_approx_percentile(v, 0), cuboid_approx_percentile(v, 0.01),
       cuboid_approx_percentile(v, 0.3), cuboid_approx_percentile(v, 0.5),
       cuboid_approx_percentile(v, 0.999), cuboid_approx_percentile(v, 1)] AS answers
FROM sketch_values GROUP BY 1, 2;
CREATE VIEW sketch_percentile_check AS
SELECT fraction, bound, count(*) AS trials,
       count(*) FILTER (WHERE sketch_rank_error(shape, seed, fraction, answer)
                              > bound * CASE WHEN shape IN ('ties', 'two peaks') THEN 3 ELSE 1 END) AS faults
FROM sketch_percentiles,
     unnest(answers, '{0,0.01,0.3,0.5,0.999,1}'::float8[], '{0,0.002,0.005,0.005,0.002,0}'::float8[])
         AS t (answer, fraction, bound)
GROUP BY 1, 2 ORDER BY 1;
SET enable_indexscan = off;
TABLE sketch_percentile_check;

-- Top keys: exact sums, ties by key, nulls skipped, and keys of any type.
SELECT jsonb_array_elements(cuboid_top_n(k, w, 3))
FROM (VALUES ('b', 1.10), ('a', 0.1), ('a', 1.0), ('c', 5), ('c', -4.5), ('d', 0.2), (NULL, 9),
             ('e', NULL)) t (k, w);
SELECT cuboid_top_n((i % 2, 'x' || i % 3), i, 1) AS of_rows,
       cuboid_top_n(round(1, i), 1, 5) AS of_equal_numbers, cuboid_top_n(i, 1, 5) FILTER (WHERE false) AS of_none
FROM generate_series(1, 12) i;

-- Seed 0 has keys that fit, and those above 8 have negative weights too.
-- Each true sum is within the error given, which for positive
-- weights is at most their total / 1001, and no key that is left out beats one that is in by more.
CREATE TABLE sketch_sales AS
SELECT seed, 'k' || CASE WHEN seed = 0 THEN i % 1000 ELSE floor(20000 ^ u * (1 + i % 2)) END AS key,
       (hashint4(i + seed) & 1023) / 4.0 - CASE WHEN seed > 8 THEN 100 ELSE 0 END AS weight
FROM generate_series(0, 12) seed, generate_series(1, 15000) i,
     CAST((hashint8extended(i, seed) & 1048575) / 1048576.0 AS float8) u;
ANALYZE sketch_sales;
CREATE VIEW sketch_tops AS
SELECT seed, cuboid_top_n(key, weight, 20) AS top, sum(abs(weight)) / 1001 AS bound
FROM sketch_sales GROUP BY 1;
CREATE VIEW sketch_top_check AS
WITH truth AS (SELECT seed, key, sum(weight) FROM sketch_sales GROUP BY 1, 2),
     tops AS MATERIALIZED (TABLE sketch_tops)
SELECT sign(seed) AS too_many_keys, count(e.key) AS entries,
       count(*) FILTER (WHERE abs(sum - weight) > error OR seed <= 8 AND error > bound) AS faults,
       count(*) FILTER (WHERE e.key IS NULL AND sum > (top -> 19 -> 'weight')::numeric + bound) AS missed,
       bool_and(error = 0) AS exact
FROM truth JOIN tops USING (seed)
LEFT JOIN (SELECT seed, e.* FROM tops, jsonb_to_recordset(top) e (key text, weight numeric, error numeric)) e
    USING (seed, key)
GROUP BY 1 ORDER BY 1;
TABLE sketch_top_check;

-- A key that is dropped again and again before it grows has an error, which covers what was lost.
SELECT key, weight < 10030 AS short, weight + error >= 10030 AS covered
FROM jsonb_to_recordset((
    SELECT cuboid_top_n(CASE WHEN i % 1000 = 0 OR i > 30000 THEN 0 ELSE i END,
                        CASE WHEN i > 30000 THEN 10000 WHEN i % 1000 = 0 THEN 1 ELSE 5 END, 1)
    FROM generate_series(1, 30001) i)) e (key int, weight numeric, error numeric);

-- Retention.
SELECT tags, cuboid_intersect_count(id, day, tags)
FROM (VALUES ('ann', 1), ('ann', 2), ('ann', 2), ('bob', 1), ('cy', 2), ('cy', 3), ('ann', 3),
             (NULL, 1), (NULL, 2), ('bob', NULL)) visits (id, day),
     (VALUES ('{1}'::int[]), ('{1,2}'), ('{2,3,2}'), ('{1,4}'), ('{}'), ('{1,NULL}')) t (tags)
GROUP BY 1 ORDER BY 1;
SELECT cuboid_intersect_count(id, day, ARRAY(SELECT generate_series(1, 100))) AS every_day,
       cuboid_intersect_count(id, day, '{1}') FILTER (WHERE false) AS no_rows
FROM generate_series(1, 30) id, generate_series(1, 100) day WHERE id % 3 > 0 OR day <> id * 3;
SELECT count(*) AS retained
FROM (SELECT key FROM sketch_sales WHERE seed IN (1, 2, 3) GROUP BY 1 HAVING count(DISTINCT seed) = 3) t;

-- As window functions, which go on adding after each result.
SELECT i, cuboid_approx_count_distinct(i / 2) OVER w AS count, cuboid_approx_percentile(-i, 0.5) OVER w AS median,
       cuboid_top_n(i / 2, i, 1) OVER w AS top, cuboid_intersect_count(i / 2, i % 2, '{0,1}') OVER w AS pairs
FROM generate_series(1, 4) i WINDOW w AS (ORDER BY i);

-- In parallel, the same bounds hold, and distinct counts are the very same numbers.
CREATE VIEW sketch_totals AS
SELECT cuboid_approx_count_distinct(key) AS keys, cuboid_approx_count_distinct((key, seed), 10) AS pairs,
       cuboid_approx_count_distinct(seed) AS seeds, cuboid_intersect_count(key, seed, '{1,2,3}') AS retained,
       cuboid_top_n((seed, seed % 2), 1, 1) AS top
FROM sketch_sales;
TABLE sketch_totals;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE FUNCTION sketch_is_partial(view regclass) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT json) TABLE %s', view) INTO plan;
    RETURN plan LIKE '%"Partial Mode": "Partial"%';
END $$;
SELECT view, sketch_is_partial(view) FROM unnest('{sketch_totals,sketch_percentiles,sketch_tops}'::regclass[]) view;
TABLE sketch_totals;
CREATE TABLE sketch_answers AS TABLE sketch_percentiles;
CREATE OR REPLACE VIEW sketch_percentiles AS TABLE sketch_answers;
TABLE sketch_percentile_check;
TABLE sketch_top_check;
RESET ALL;

-- Invalid arguments.
SELECT cuboid_approx_count_distinct(1, 9);
SELECT cuboid_approx_count_distinct(1, 17);
SELECT cuboid_approx_count_distinct(1, NULL);
SELECT cuboid_approx_count_distinct(1, bits) FROM generate_series(10, 11) bits;
SELECT cuboid_approx_count_distinct(point(1, 2));
SELECT cuboid_approx_percentile(1, 50);
SELECT cuboid_approx_percentile(1, 'NaN');
SELECT cuboid_approx_percentile(1, i / 2.0) FROM generate_series(1, 2) i;
SELECT cuboid_top_n(1, 1, 0);
SELECT cuboid_top_n(1, 1, 10001);
SELECT cuboid_top_n('1'::json, 1, 1);
SELECT cuboid_intersect_count(1, 1, ARRAY[i]) FROM generate_series(1, 2) i;

SET client_min_messages = warning;
DROP TABLE sketch_values, sketch_sales, sketch_answers CASCADE;
DROP FUNCTION sketch_counts, sketch_is_partial;
DROP DOMAIN sketch_amount;
