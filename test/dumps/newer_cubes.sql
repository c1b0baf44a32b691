-- Adds to cubes.sql, which 0.1.0 can run too, the formats that came after that release.
RESET cuboid.rewrite;
CREATE TABLE ride (at timestamptz, fleet integer, minutes integer, fare numeric(6, 2), rider integer);
ALTER TABLE ride ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ride USING (fleet = current_setting('app.fleet')::integer);

CREATE PROCEDURE fill_rides() LANGUAGE sql AS $$
    INSERT INTO ride
    SELECT timestamptz '2024-03-29 00:00Z' + i * interval '95 minutes', i % 2, i % 7, i * 0.75, i % 11
    FROM generate_series(1, 60) i;
$$;
CALL fill_rides();

-- Small totals with a few large ones, by a key that is stored directly.
CREATE TABLE spike (serial bigint, load bigint);
CREATE PROCEDURE fill_spikes() LANGUAGE sql AS $$
    INSERT INTO spike SELECT i * 1000003::bigint + i % 7, CASE i % 50 WHEN 0 THEN 1e15 ELSE i % 4 END
    FROM generate_series(1, 300) i;
$$;
CALL fill_spikes();
SELECT cube_create('spikes', 'SELECT serial, sum(load) FROM spike GROUP BY 1',
                   '{"encodings": {"serial": "integer:8"}, "allow_stale": true}');
SELECT cube_build('spikes');

ALTER PROCEDURE fill_sources RENAME TO fill_older_sources;
CREATE PROCEDURE fill_sources() LANGUAGE sql AS 'CALL fill_older_sources(); CALL fill_rides(); CALL fill_spikes()';

SELECT cube_create('rides', $$
    SELECT at::date AS day, sum(fare), percentile_disc(0.5) WITHIN GROUP (ORDER BY minutes) AS median,
           (array_agg(fare ORDER BY at))[1] AS first, covar_pop(fare, minutes), count(DISTINCT rider)
    FROM ride GROUP BY 1 $$, '{"time_zones": ["Europe/Berlin"], "budget": 1, "allow_stale": true}');
SELECT cube_build('rides');

-- Corrections that cancel out, since a stale reader sees none.
UPDATE ride SET rider = rider + 100 WHERE minutes = 3 AND fleet = 1;
SELECT cube_fold('rides');
UPDATE ride SET rider = rider - 100 WHERE rider >= 100;
SELECT cube_fold('rides');

SET cuboid.rewrite = off;
INSERT INTO answers
SELECT 'levels of time, tallies, first values and covariances', true, query, answer_to(query)
FROM (VALUES ($$
    SELECT extract(doy FROM at AT TIME ZONE 'Asia/Kolkata'), fleet, sum(fare), count(DISTINCT rider),
           percentile_disc(0.5) WITHIN GROUP (ORDER BY minutes), (array_agg(fare ORDER BY at))[1],
           round(covar_pop(fare, minutes)::numeric, 6)
    FROM ride GROUP BY 1, 2 $$)) AS asked (query);
INSERT INTO answers
SELECT 'patches and direct values', true, query, answer_to(query)
FROM (VALUES ('SELECT serial, sum(load) FROM spike GROUP BY 1')) AS asked (query);
TRUNCATE ride, spike;
