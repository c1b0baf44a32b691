-- Where the benchmark keeps its measurements. A series is one way of answering the 13 queries.

CREATE SCHEMA IF NOT EXISTS bench;

CREATE TABLE IF NOT EXISTS bench.timings (
    series    text,
    query     text,
    ms        float8,
    taken_at  timestamptz DEFAULT now()
);

CREATE TABLE IF NOT EXISTS bench.figures (
    subject   text,
    figure    text,
    value     float8,
    taken_at  timestamptz DEFAULT now()
);

-- Of a workload's queries: milliseconds, or 1 and 0 for a check that passed and failed.
CREATE TABLE IF NOT EXISTS bench.live (
    measure   text,
    query     text,
    value     float8
);

CREATE OR REPLACE VIEW bench.query_medians AS
SELECT series, query, percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) AS ms,
       max(taken_at) AS taken_at
FROM bench.timings
GROUP BY series, query;

CREATE OR REPLACE VIEW bench.figure_medians AS
SELECT subject, figure, percentile_cont(0.5) WITHIN GROUP (ORDER BY value) AS value,
       max(taken_at) AS taken_at
FROM bench.figures
GROUP BY subject, figure;
