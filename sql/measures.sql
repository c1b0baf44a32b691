-- Percentiles, first values, covariances, aggregates of DISTINCT values and shifted sums.
\i test/lib/checks.sql
SET cuboid.force = on;
SET client_min_messages = warning;

CREATE TABLE depot AS SELECT i AS id, 'zone ' || i % 2 AS zone FROM generate_series(0, 5) i;
ALTER TABLE depot ADD PRIMARY KEY (id);
CREATE TABLE trip (id integer PRIMARY KEY, day date, at timestamp, depot integer, load integer,
                   minutes integer, fare numeric(8, 2), loose numeric, wait interval, driver text,
                   fuel float8);
CREATE INDEX ON trip (day);
CREATE INDEX ON trip (driver);
INSERT INTO trip
SELECT i, date '2025-01-01' + i / 50,
       CASE WHEN i % 997 <> 0 THEN timestamp '2025-01-01' + i * interval '1728 seconds' END,
       i % 5, nullif(i % 4, 0), CASE WHEN i % 5 <> 4 THEN nullif(i * 37 % 181, 0) END,
       i * 31 % 997 / 100.0, round(i % 7 / 3.0, i % 3), i * 7 % 59 * interval '1 day 61.5 seconds',
       CASE WHEN i % 5 = 0 OR i % 11 <> 0 THEN 'driver ' || i % 13 END,
       CASE WHEN i % 5 = 3 THEN 0.25 ELSE i * 37 % 181 + i % 17 / 3.0 END
FROM generate_series(1, 6000) i;
ANALYZE depot, trip;

SELECT cube_create('trips', $$
    SELECT day, depot, load, sum(minutes) AS minutes, sum(fare) AS fare, max(fare) AS top, sum(id) AS ids,
           percentile_cont(0.5) WITHIN GROUP (ORDER BY minutes) AS median,
           percentile_cont(0.5) WITHIN GROUP (ORDER BY wait) AS wait,
           mode() WITHIN GROUP (ORDER BY fare) FILTER (WHERE minutes > 90) AS usual,
           (array_agg(minutes ORDER BY at, id))[1] AS opening,
           (array_agg(fare ORDER BY at DESC NULLS LAST))[1] AS closing,
           (array_agg(driver ORDER BY driver DESC, id) FILTER (WHERE fare > 5))[1] AS last_driver,
           corr(fuel, minutes), regr_count(fare, minutes),
           array_agg(DISTINCT driver) AS drivers,
           jsonb_agg(DISTINCT minutes) FILTER (WHERE fare > 9) AS dear,
           jsonb_build_object('rows', count(*), 'loose', sum(loose)) AS totals
    FROM trip GROUP BY 1, 2, 3 $$, '{"partition_by": "day", "segment": "1 month", "auto_merge": []}');
SELECT cube_build('trips') IS NOT NULL AS built;

-- The offset keeps a value from lying just between two results.
CREATE FUNCTION about(float8) RETURNS numeric IMMUTABLE RETURN round(($1 + pi() / 1e8)::numeric, 6);
CREATE TABLE probe (number serial, kind text, aggregates text);
COPY probe (kind, aggregates) FROM stdin (DELIMITER ';');
percentile;percentile_cont(0.5) WITHIN GROUP (ORDER BY minutes), count(*), sum(minutes)
percentile;percentile_cont(0.123) WITHIN GROUP (ORDER BY minutes DESC), percentile_cont(1) WITHIN GROUP (ORDER BY minutes DESC)
percentile;percentile_disc(0) WITHIN GROUP (ORDER BY minutes), percentile_disc(0.9) WITHIN GROUP (ORDER BY minutes)
percentile;percentile_disc('[0:1][1:2]={{1,0.3},{NULL,0}}'::float8[]) WITHIN GROUP (ORDER BY wait)
percentile;percentile_cont('{0.999,0.001,NULL,0.5}'::float8[]) WITHIN GROUP (ORDER BY minutes)
percentile;percentile_cont('{}'::float8[]) WITHIN GROUP (ORDER BY wait), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY wait)
percentile;percentile_cont(0.37) WITHIN GROUP (ORDER BY wait), mode() WITHIN GROUP (ORDER BY wait DESC)
percentile;mode() WITHIN GROUP (ORDER BY minutes / 10), percentile_cont(0.7) WITHIN GROUP (ORDER BY minutes / 60.0)
percentile;percentile_cont(0.3) WITHIN GROUP (ORDER BY fare) FILTER (WHERE minutes > 90)
percentile;percentile_disc(0.3) WITHIN GROUP (ORDER BY minutes) FILTER (WHERE load = 2)
percentile;percentile_disc(0.6) WITHIN GROUP (ORDER BY CASE WHEN load > 1 THEN minutes ELSE 100 END)
percentile;percentile_cont(0.4) WITHIN GROUP (ORDER BY load), mode() WITHIN GROUP (ORDER BY day), min(minutes), count(DISTINCT minutes)
first;(array_agg(minutes ORDER BY at, id))[1], (array_agg(fare ORDER BY at DESC NULLS LAST) FILTER (WHERE day < '2025-01-15'))[1]
first;(array_agg(load ORDER BY day DESC, load))[1], count(*)
first by text;(array_agg(driver ORDER BY driver DESC, id) FILTER (WHERE fare > 5))[1]
covariance;about(corr(fuel, minutes)), about(covar_pop(fuel, minutes)), about(covar_samp(minutes, fuel)), regr_count(minutes, fuel)
covariance;about(regr_slope(fuel, minutes)), about(regr_intercept(minutes, fuel)), about(regr_r2(fuel, minutes)), regr_avgx(fuel, minutes)
covariance;about(regr_avgy(fuel, minutes)), about(regr_sxx(minutes, fuel) / 1e3), about(regr_syy(minutes, fuel) / 1e3), about(regr_sxy(fuel, minutes) / 1e3)
covariance;about(corr(fuel, minutes) FILTER (WHERE load = 1))
pairs;regr_count(fare, minutes), regr_count(minutes, fare), regr_count(load, depot)
distinct;array_agg(DISTINCT driver), count(*), count(DISTINCT driver)
distinct;array_agg(DISTINCT driver ORDER BY driver DESC) FILTER (WHERE load = 1), sum(fare)
distinct;string_agg(DISTINCT driver, ', '), json_agg(DISTINCT minutes)::text, count(*)
distinct;jsonb_agg(DISTINCT minutes) FILTER (WHERE fare > 9), count(*)
distinct;array_agg(DISTINCT upper(driver) || load)
shift;sum(minutes + 1), avg(7 - minutes), count(minutes - 1), sum(-minutes + 2 - 5), sum(minutes::bigint + 5000000000)
shift;sum(fare + 0.125), avg(1 - fare), max(fare - 2), sum(fare + load), count(fare - load), sum(loose + 1.5)
shift;sum(id + 1 - fare), sum(fare + 0.5 - id), sum(fare + 'NaN'), sum('Infinity' - fare)
around;jsonb_build_object('rows', count(*), 'total', sum(fare))
\.
CREATE TABLE shape (query text);
INSERT INTO shape VALUES
('SELECT depot, %s FROM trip GROUP BY 1'),
('SELECT %s FROM trip WHERE day >= ''2025-02-10'' AND load IS DISTINCT FROM 3'),
('SELECT zone, load, %s FROM trip JOIN (SELECT zone, id AS place FROM depot) d ON place <= depot GROUP BY ROLLUP (1, 2)');

-- Which probes are wrong or unserved, and which kinds read a range of the table.
CREATE FUNCTION outcome(shapes integer, OUT failed text, OUT live text) AS $$
    SELECT string_agg(number::text, ', ') FILTER (WHERE NOT same OR cubes IS NULL),
           string_agg(DISTINCT kind, ', ') FILTER (WHERE live)
    FROM probe, (SELECT query FROM shape LIMIT shapes) s, compare(format(query, aggregates))
$$ LANGUAGE sql;
SELECT * FROM outcome(3);

-- No rows, groups in many parts, and sorts on disk.
SELECT number FROM probe, compare(format('SELECT %s FROM trip WHERE depot = 9', aggregates))
WHERE NOT same OR cubes IS NULL;
SET work_mem = '64kB';
SELECT number FROM probe, compare(format('SELECT day, %s FROM trip GROUP BY ROLLUP (1)', aggregates))
WHERE NOT same OR cubes IS NULL;
RESET work_mem;

-- The row of NULLs that an outer join adds.
SELECT aggregates, same, cubes
FROM unnest(ARRAY['percentile_disc(0.5) WITHIN GROUP (ORDER BY minutes)', 'about(corr(fuel, minutes))',
                  'array_agg(DISTINCT driver), count(*)', 'sum(minutes + 1), count(minutes + 1)',
                  '(array_agg(minutes ORDER BY at, trip.id))[1]']) AS aggregates,
     compare(format('SELECT d.id, %s FROM depot d LEFT JOIN trip ON depot = d.id GROUP BY 1', aggregates));

-- The cells show every measure.
SELECT minutes, median, wait, usual, opening, closing, last_driver, about(corr), regr_count,
       cardinality(drivers), jsonb_array_length(dear), totals
FROM cuboid_data.trips_cells WHERE day = '2025-01-02' AND depot = 1 AND load = 1;
SELECT count(*) = (SELECT count(DISTINCT (day, depot, load)) FROM trip) AS whole
FROM cuboid_data.trips_cells WHERE layer = 0;

-- Changes, from the log and then from corrections.  Percentiles never need the table, and first
-- values by time only once a first row has left.
CREATE FUNCTION after(change text) RETURNS TABLE (state text, failed text, live text, faults bigint) AS $$
BEGIN
    EXECUTE change;
    RETURN QUERY SELECT 'logged', *, (SELECT count(*) FROM cube_verify('trips')) FROM outcome(1);
    PERFORM cube_fold('trips');
    RETURN QUERY SELECT 'folded', *, (SELECT count(*) FROM cube_verify('trips')) FROM outcome(1);
END $$ LANGUAGE plpgsql;

SELECT * FROM after($$ INSERT INTO trip VALUES
    (7000, '2025-01-01', '2024-12-31', 1, 1, 999, 9.99, 1, '1 year', 'new', 7),
    (7001, '2025-02-01', '2025-06-01', 7, 2, 5, 1, 1, '1 hour', NULL, 7) $$);
SELECT * FROM after($$ UPDATE trip SET minutes = minutes + 500, wait = wait * 2 WHERE id IN (1522, 1523, 3022) $$);
SELECT * FROM after($$ DELETE FROM trip WHERE id IN (1, 2, 1522, 7000, 7001) $$);
SELECT cube_merge('trips') IS NOT NULL AS merged;
SELECT segments FROM cuboid.cubes WHERE cube = 'trips';
SELECT *, (SELECT count(*) FROM cube_verify('trips')) AS faults FROM outcome(1);

-- Rows beyond the last segment.
INSERT INTO trip SELECT id + 8000, day + 365, at + interval '1 year', depot, load, minutes * 2, fare, loose,
                        wait, driver || 'x', fuel FROM trip WHERE id < 200;
SELECT failed FROM outcome(1);

-- Under a policy.
CREATE ROLE regress_dispatcher;
GRANT SELECT ON trip, probe, shape TO regress_dispatcher;
ALTER TABLE trip ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON trip USING (depot < 3 AND 6 / load > 2);
SELECT cube_build('trips') IS NOT NULL AS built;
DELETE FROM trip WHERE id IN (105, 106, 107);
SET ROLE regress_dispatcher;
SELECT failed FROM outcome(1);
RESET ROLE;
DROP POLICY own ON trip;
ALTER TABLE trip DISABLE ROW LEVEL SECURITY;
DROP OWNED BY regress_dispatcher;
DROP ROLE regress_dispatcher;

-- Errors are PostgreSQL's.
\set VERBOSITY sqlstate
SELECT percentile_cont(2) WITHIN GROUP (ORDER BY minutes) FROM trip WHERE depot = 9;
SELECT percentile_disc('{0.5,NaN}'::float8[]) WITHIN GROUP (ORDER BY minutes) FROM trip;
SELECT sum(minutes + 2147483600) FROM trip WHERE day < '2025-03-01';
SELECT sum(minutes + 2147483600 - 2147483600) FROM trip WHERE day < '2025-03-01';
\set VERBOSITY terse

-- What does not follow.
SELECT used, reason, hint
FROM unnest(ARRAY['percentile_cont(0.5) WITHIN GROUP (ORDER BY fare)',
                  'percentile_cont(depot / 9.0) WITHIN GROUP (ORDER BY minutes)',
                  '(array_agg(minutes ORDER BY at DESC, id))[1]', '(array_agg(minutes ORDER BY at, id))[2]',
                  'corr(fuel, fare)', 'corr(fuel, minutes ORDER BY fuel)',
                  'array_agg(DISTINCT loose), count(*)', 'max(1 - fare)', 'sum(minutes * 2)', 'array_agg(load)']) AS aggregates,
     cube_explain(format('SELECT depot, %s FROM trip GROUP BY 1', aggregates));
SELECT cube_drop('trips');

-- Odd values: a constant that has no exact sum, infinities, extreme times, and equal values.
CREATE DOMAIN label AS text COLLATE "C";
CREATE TABLE odd (part integer, piece integer, x float8, y float8, at timestamptz, name label, n numeric);
INSERT INTO odd VALUES
(1, 1, 0.1, 1, '-infinity', 'b', 1.0), (1, 1, 0.1, 2, 'infinity', 'a', 1.00), (1, 1, 0.1, 4, NULL, 'B', 2),
(1, 2, 0.1, 8, '2025-01-01', NULL, 1), (2, 1, 'Infinity', 1, NULL, 'c', 2), (2, 2, 1, 2, '2025-01-01', 'c', 'NaN'),
(3, 1, 'NaN', 1, '2025-01-01', 'd', NULL), (4, 1, NULL, 1, NULL, NULL, NULL), (5, 1, '-0', '-0', 'infinity', '', 0);
SELECT cube_create('odd', $$
    SELECT part, piece, corr(y, x), mode() WITHIN GROUP (ORDER BY x), mode() WITHIN GROUP (ORDER BY name),
           mode() WITHIN GROUP (ORDER BY n), (array_agg(name ORDER BY at))[1], (array_agg(y ORDER BY at DESC))[1],
           (array_agg(y ORDER BY name NULLS FIRST, y))[1]
    FROM odd GROUP BY 1, 2 $$);
SELECT cube_build('odd') IS NOT NULL AS built;
SELECT aggregates, same, cubes
FROM unnest(ARRAY['corr(y, x), regr_slope(y, x), regr_avgx(y, x), regr_sxy(y, x), about(regr_syy(y, x))',
                  'percentile_cont(0.5) WITHIN GROUP (ORDER BY x)',
                  'percentile_disc(''{0,0.5}''::float8[]) WITHIN GROUP (ORDER BY name)',
                  'mode() WITHIN GROUP (ORDER BY name COLLATE "POSIX" DESC)',
                  'trim_scale(mode() WITHIN GROUP (ORDER BY n))',
                  '(array_agg(name ORDER BY at))[1], (array_agg(y ORDER BY at DESC))[1]',
                  '(array_agg(y ORDER BY name NULLS FIRST, y))[1]']) AS aggregates,
     compare(format('SELECT part, %s FROM odd GROUP BY 1', aggregates));
SELECT * FROM cube_verify('odd');
SELECT cube_drop('odd');

-- Any expression around the aggregates of a definition.
\set VERBOSITY default
SELECT cube_create('around', $$
    SELECT depot, date_trunc('month', at) AS month, to_char(max(day), 'YYYY') AS year, count(*) * random() * 0 AS none,
           jsonb_build_array(date_trunc('month', at), sum(fare), (array_agg(fare ORDER BY id))[1]) AS list,
           (SELECT sum(minutes) / count(*) FROM depot d WHERE d.id <> depot) AS share
    FROM trip GROUP BY 1, 2 $$);
SELECT cube_build('around') IS NOT NULL AS built;
SELECT measures FROM cuboid.cubes WHERE cube = 'around';
SELECT DISTINCT year, none, list IS NOT NULL AS list FROM cuboid_data.around_cells WHERE year = '2025';
SELECT * FROM compare($$ SELECT depot, to_char(max(day), 'YYYY'), sum(minutes), (array_agg(fare ORDER BY id))[1]
                         FROM trip GROUP BY 1 $$);
SELECT cube_drop('around');
SELECT cube_create('around', 'SELECT id % 2 AS odd, zone, id % 2 * count(*) AS odds FROM depot GROUP BY 1, 2',
                   '{"budget": "all"}');
SELECT cube_build('around') IS NOT NULL AS built;
SELECT odd, zone, odds FROM cuboid_data.around_cells ORDER BY 1, 2;
SELECT cube_drop('around');

-- Columns of a lookup that changes, levels of time, long values, a parallel build and parameters.
ALTER TABLE trip ALTER at TYPE timestamptz;
CREATE INDEX ON trip (depot);
CREATE INDEX ON trip (at);
UPDATE trip SET driver = repeat(driver, 2000) WHERE id % 1000 = 50;
UPDATE trip SET depot = 5 + id % 2 WHERE id % 700 = 0;
SET min_parallel_table_scan_size = 0;
SELECT cube_create('zones', $$
    SELECT date_trunc('day', at), mode() WITHIN GROUP (ORDER BY zone), mode() WITHIN GROUP (ORDER BY fare),
           (array_agg(zone ORDER BY at, trip.id))[1], (array_agg(driver ORDER BY trip.id))[1], covar_pop(d.id, fuel)
    FROM trip LEFT JOIN depot d ON d.id = depot GROUP BY 1 $$);
SELECT cube_build('zones') IS NOT NULL AS built;
RESET min_parallel_table_scan_size;
CREATE VIEW by_week AS SELECT same, cubes, (SELECT count(*) FROM cube_verify('zones')) AS faults FROM compare($$
    SELECT date_trunc('week', at, 'Asia/Kathmandu'), percentile_disc(0.6) WITHIN GROUP (ORDER BY zone),
           percentile_cont(0.25) WITHIN GROUP (ORDER BY fare), (array_agg(zone ORDER BY at, trip.id))[1],
           (array_agg(driver ORDER BY trip.id))[1], about(covar_pop(fuel, d.id))
    FROM trip LEFT JOIN depot d ON d.id = depot WHERE at >= '2025-01-02 00:00' AND at < '2025-04-01 07:07' GROUP BY 1 $$);
TABLE by_week;
UPDATE depot SET zone = 'far' WHERE id = 5;
DELETE FROM trip WHERE id IN (50, 51, 3000);
TABLE by_week;
SELECT cube_fold('zones') IS NOT NULL AS folded;
TABLE by_week;
SET plan_cache_mode = force_generic_plan;
PREPARE quantile(float8) AS SELECT percentile_disc($1) WITHIN GROUP (ORDER BY fare) FROM trip;
SELECT scans('EXECUTE quantile(0.75)') ->> 'Cube' AS cube;
EXECUTE quantile(0.75);
SELECT answer('SELECT percentile_disc(0.75) WITHIN GROUP (ORDER BY fare) FROM trip', false);
DROP VIEW by_week;
SELECT cube_drop('zones');

-- What no cube stores.
SELECT cube_create('no', $$ SELECT to_json(sum(fare * random())) FROM trip $$);
SELECT cube_create('no', $$ SELECT array_agg(fare ORDER BY at) FROM trip $$);
SELECT cube_create('no', $$ SELECT (array_agg(fare ORDER BY driver USING ~<~))[1] FROM trip $$);
SELECT cube_create('no', $$ SELECT (array_agg((fare, id) ORDER BY at))[1] IS NULL FROM trip $$);
SELECT cube_create('no', $$ SELECT corr(DISTINCT fare, fuel) FROM trip $$);
SELECT cube_create('no', $$ SELECT percentile_disc(depot / 9.0) WITHIN GROUP (ORDER BY fare) FROM trip GROUP BY depot $$);
SELECT cube_create('no', $$ SELECT rank(1) WITHIN GROUP (ORDER BY minutes) FROM trip $$);

-- The aggregates that roll up percentiles check what they are given.
SELECT cuboid.weighted_mode() WITHIN GROUP (ORDER BY id, -1) FROM depot;
SELECT cuboid.weighted_mode() WITHIN GROUP (ORDER BY id, 9223372036854775807) FROM depot;
SELECT cuboid.weighted_percentile(0.5, true) WITHIN GROUP (ORDER BY zone, 1) FROM depot;
SELECT cuboid.weighted_percentile(1, false) WITHIN GROUP (ORDER BY 7, 9223372036854775807);

-- Advice proposes them.
SELECT 'SELECT depot, percentile_cont($1::float8) WITHIN GROUP (ORDER BY minutes), about(corr(fuel, fare)),
        array_agg(DISTINCT load), sum(fare + $2) FROM trip GROUP BY 1' AS query \gset
SELECT advice FROM cube_recommend(ARRAY[:'query']) AS advice \gset
:advice
SELECT cube_build('trip') IS NOT NULL AS built;
SELECT * FROM compare(replace(replace(:'query', '$1', '0.9'), '$2', '1'));
SELECT cube_drop('trip');

-- A shifted sum does not overflow on a row that a join or a subquery drops.
CREATE TABLE meter AS
SELECT i % 2 AS day, i % 5 AS depot, CASE i WHEN 4 THEN 2147483647 ELSE i END AS reading FROM generate_series(1, 40) i;
SELECT cube_create('meter', 'SELECT day, depot, sum(reading) FROM meter GROUP BY 1, 2', '{"partition_by": "day", "segment": 1}');
SELECT cube_build('meter') > 0 AS built;
SELECT c.* FROM unnest(ARRAY[
    'SELECT sum(reading + 1) FROM meter WHERE depot < 4',
    'SELECT sum(reading - 1) FROM meter JOIN depot d ON d.id = depot WHERE day = 1',
    'SELECT sum(reading + 1) FROM meter JOIN depot d ON d.id = depot WHERE zone = ''zone 1''',
    'SELECT count(reading + 1) FROM meter WHERE NOT EXISTS (SELECT FROM depot d WHERE d.id = depot AND zone = ''zone 0'')'
    ]) query, compare(query) c;
SELECT cube_drop('meter');

DROP TABLE meter, depot, trip, odd, probe, shape;
DROP DOMAIN label;
DROP FUNCTION about, outcome(integer), after;
