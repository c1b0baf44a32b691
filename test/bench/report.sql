-- Prints the latest measurement of everything, whichever run took it.

\pset footer off

SELECT count(*) > 0 AS has_timings FROM bench.timings \gset
\if :has_timings
    \pset title 'Median milliseconds'
    SELECT query, series, round(ms::numeric, 2), rank() OVER (ORDER BY series)
    FROM bench.query_medians
    ORDER BY query \crosstabview 1 2 3 4

    \pset title 'Over all queries; "x" is times as fast as'
    SELECT this.series,
           round(exp(avg(ln(this.ms)))::numeric, 2) AS "geomean ms",
           round(sum(this.ms)::numeric, 1) AS "total ms",
           (array_agg(query ORDER BY this.ms DESC))[1] AS worst,
           round(max(this.ms)::numeric, 2) AS "worst ms",
           round(exp(avg(ln(postgres.ms / this.ms)))::numeric, 1) AS "x postgres",
           round(exp(avg(ln(duckdb.ms / this.ms)))::numeric, 1) AS "x duckdb",
           round(min(duckdb.ms / this.ms)::numeric, 1) AS "least x duckdb",
           to_char(max(this.taken_at), 'MM-DD HH24:MI') AS taken
    FROM bench.query_medians AS this
    LEFT JOIN (SELECT query, ms FROM bench.query_medians WHERE series = 'postgres') AS postgres
        USING (query)
    LEFT JOIN (SELECT query, ms FROM bench.query_medians WHERE series = 'duckdb') AS duckdb
        USING (query)
    GROUP BY this.series
    ORDER BY this.series;
\endif

SELECT count(*) > 0 AS has_live FROM bench.live \gset
\if :has_live
    \ir live_report.sql
\endif

\pset title 'Other figures'
SELECT subject, figure, trim_scale(round(value::numeric, 2)) AS value,
       to_char(taken_at, 'MM-DD HH24:MI') AS taken
FROM bench.figure_medians
ORDER BY subject, figure;

\pset title 'Ratios'
WITH measured(name, value) AS (
    SELECT subject || ': ' || figure, value FROM bench.figure_medians
    UNION ALL
    SELECT series || ': geomean', exp(avg(ln(ms))) FROM bench.query_medians GROUP BY series
    UNION ALL
    SELECT series || ': worst query', max(ms) FROM bench.query_medians GROUP BY series
    UNION ALL
    SELECT series || ': total seconds', sum(ms) / 1000 FROM bench.query_medians GROUP BY series
    UNION ALL
    SELECT series || ': ' || query, ms FROM bench.query_medians
)
SELECT this, that AS "divided by", round((a.value / b.value)::numeric, 3) AS ratio
FROM (VALUES ('duckdb-build: build seconds', 'all: build seconds'),
             ('0.1.0: build seconds', 'today: build seconds'),
             ('0.1.0: geomean', 'today: geomean'),
             ('0.1.0: worst query', 'today: worst query'),
             ('0.1.0: bytes a cell', 'today: bytes a cell'),
             ('default: build seconds', 'postgres: total seconds'),
             ('one-core: build seconds', 'default: build seconds'),
             ('layer, shuffled: build seconds', 'inmem, shuffled: build seconds'),
             ('layer, in time order: build seconds', 'inmem, in time order: build seconds'),
             ('auto, shuffled: build seconds', 'inmem, shuffled: build seconds'),
             ('auto, in time order: build seconds', 'inmem, in time order: build seconds'),
             ('sales postgres: geomean', 'sales: geomean'),
             ('sales duckdb: geomean', 'sales: geomean'),
             ('reconnect: geomean', 'default: geomean'),
             ('reconnect: geomean', 'reconnect, plan: geomean'),
             ('pgbench: tps, library loaded', 'pgbench: tps, no library'),
             ('writes with cube: COPY ms', 'writes without cube: COPY ms'),
             ('writes without cube: inserts a second', 'writes with cube: inserts a second'),
             ('writes without cube: asynchronous inserts', 'writes with cube: asynchronous inserts'),
             ('postgres+day: geomean', 'segments+day: geomean'),
             ('segments+day: build seconds', 'segments: build seconds'),
             ('growth of uuid: build ms, day 150', 'growth of uuid: build ms, day 15'),
             ('growth of uuid: live query ms, day 150', 'growth of uuid: live query ms, day 15'),
             ('growth of text: build ms, day 150', 'growth of text: build ms, day 15'),
             ('growth of text: live query ms, day 150', 'growth of text: live query ms, day 15'),
             ('growth of segments: ms for 3000', 'growth of segments: ms for 300'),
             ('segments: geomean', 'one-segment: geomean')
      UNION ALL
      SELECT 'groups postgres: ' || query, 'groups: ' || query
      FROM bench.query_medians WHERE series = 'groups'
      UNION ALL
      SELECT 'live with cubes: ' || figure, 'live without cubes: ' || figure
      FROM bench.figure_medians WHERE subject = 'live with cubes') AS ratios(this, that)
JOIN measured AS a ON a.name = this
JOIN measured AS b ON b.name = that
ORDER BY this;
