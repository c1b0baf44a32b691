-- Prints the latest measurements of a workload's queries.

CREATE TEMP VIEW live_queries AS
SELECT query, query ^@ 'small_' AS small,
       avg(value) FILTER (WHERE measure = 'queries: postgres')::numeric AS postgres,
       avg(value) FILTER (WHERE measure = 'queries: cube')::numeric AS cube,
       avg(value) FILTER (WHERE measure = 'duckdb')::numeric AS duckdb,
       bool_and(value = 1) FILTER (WHERE measure = 'queries: same') AS same,
       bool_and(value = 1) FILTER (WHERE measure = 'queries: served') AS served,
       percentile_disc(0.99) WITHIN GROUP (ORDER BY value)
           FILTER (WHERE measure = 'readers')::numeric AS p99
FROM bench.live
GROUP BY query;

\pset title 'Live application: mean milliseconds; "x" is times as fast as'
SELECT query, round(postgres, 2) AS postgres, round(duckdb, 1) AS duckdb, round(cube, 2) AS cube,
       round(postgres / cube, 2) AS "x postgres", round(duckdb / cube, 1) AS "x duckdb",
       same, served, round(p99, 1) AS "p99, 8 readers"
FROM live_queries
ORDER BY small, query;

\pset title 'Live application: geometric means'
SELECT CASE WHEN small THEN 'small_' ELSE 'dashboards' END AS queries, count(*),
       round(exp(avg(ln(postgres))), 2) AS postgres, round(exp(avg(ln(duckdb))), 1) AS duckdb,
       round(exp(avg(ln(cube))), 2) AS cube,
       round(exp(avg(ln(postgres / cube))), 2) AS "x postgres",
       round(min(postgres / cube), 2) AS "least x postgres",
       round(exp(avg(ln(duckdb / cube))), 1) AS "x duckdb"
FROM live_queries
GROUP BY small
ORDER BY small;

\pset title 'Live application: milliseconds under 8 readers'
SELECT CASE query ^@ 'small_' WHEN true THEN 'small_' WHEN false THEN 'dashboards' ELSE 'all' END
           AS queries,
       count(*) AS runs, round(avg(value)::numeric, 1) AS mean,
       round(percentile_disc(0.5) WITHIN GROUP (ORDER BY value)::numeric, 1) AS median,
       round(percentile_disc(0.99) WITHIN GROUP (ORDER BY value)::numeric, 1) AS p99,
       round(max(value)::numeric, 1) AS worst
FROM bench.live
WHERE measure = 'readers'
GROUP BY ROLLUP (query ^@ 'small_')
HAVING count(*) > 0
ORDER BY 1;
