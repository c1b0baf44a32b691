-- Where the benchmark keeps its measurements. A series is one way of answering the 13 queries.

CREATE SCHEMA bench;

CREATE TABLE bench.timings (
    series    text,
    query     text,
    ms        float8,
    taken_at  timestamptz DEFAULT now()
);

CREATE TABLE bench.figures (
    subject   text,
    figure    text,
    value     float8,
    taken_at  timestamptz DEFAULT now()
);

CREATE VIEW bench.query_medians AS
SELECT series, query, percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) AS ms,
       max(taken_at) AS taken_at
FROM bench.timings
GROUP BY series, query;

CREATE VIEW bench.figure_medians AS
SELECT subject, figure, percentile_cont(0.5) WITHIN GROUP (ORDER BY value) AS value,
       max(taken_at) AS taken_at
FROM bench.figures
GROUP BY subject, figure;
