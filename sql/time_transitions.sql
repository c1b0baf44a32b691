-- Local time is not monotonic, and not every time is ordinary.
\i test/lib/checks.sql
CREATE SCHEMA times;
SET search_path = times, public;
\i test/lib/time.sql

CREATE TABLE transition (zone text, at timestamptz, what text);
INSERT INTO transition VALUES
    ('America/St_Johns', '2010-11-07 02:31Z', 'from 00:01 back to 23:01'),
    ('America/Sao_Paulo', '2018-11-04 03:00Z', 'no midnight'),
    ('America/Havana', '2015-11-01 05:00Z', 'two midnights on the first of a month'),
    ('Australia/Lord_Howe', '2023-04-01 15:00Z', 'back by half an hour'),
    ('Africa/Monrovia', '1972-01-07 00:44:30Z', 'from an offset of 44.5 minutes'),
    ('Pacific/Apia', '2011-12-30 10:00Z', 'a day left out'),
    ('America/Juneau', '1867-10-19 00:31:13Z', 'a day repeated'),
    ('Europe/Berlin', '2424-10-27 01:00Z', 'by a rule, far beyond the listed changes');

CREATE TABLE event (at timestamptz, x integer);
INSERT INTO event
SELECT at + i * interval '5 minutes 30 seconds', i FROM transition, generate_series(-40, 40) AS i
UNION ALL
SELECT at + i * interval '2 hours 50 minutes', i FROM transition, generate_series(-20, 20) AS i
UNION ALL
SELECT at - interval '1 microsecond', 1 FROM transition;
INSERT INTO event VALUES (NULL, 1), ('infinity', 2), ('-infinity', 3), ('0044-03-15 12:00Z BC', 4),
                         ('4700-01-01 00:00Z BC', 5), ('200000-01-01 00:00Z', 6);

CREATE VIEW verdicts AS
SELECT zone, string_agg(DISTINCT verdict(format(query, zone, at AT TIME ZONE zone), zone), ', ') AS verdict
FROM transition, unnest(ARRAY[
    $$SELECT at::date, count(*), sum(x) FROM event GROUP BY 1$$,
    $$SELECT date_trunc('hour', at), count(*), sum(x) FROM event GROUP BY 1$$,
    $$SELECT date_trunc('month', at), count(*), sum(x) FROM event GROUP BY 1$$,
    $$SELECT to_char(at + interval '1 day', 'YYYY-MM-DD HH24'), sum(x) FROM event GROUP BY 1$$,
    $$SELECT count(*), sum(x) FROM event WHERE at AT TIME ZONE %L >= %L$$,
    $$SELECT count(*), sum(x) FROM event WHERE at < timestamp %2$L$$]) AS query
GROUP BY 1 ORDER BY 1;

-- From the levels of UTC.
SELECT cube_create('events', 'SELECT at::date AS day, sum(x) FROM event GROUP BY 1', '{"budget": "all"}');
SELECT cube_build('events') IS NOT NULL AS built;
SELECT * FROM verdicts;

-- From each zone's own days and months.
SELECT cube_alter('events', jsonb_build_object('time_zones', jsonb_agg(zone ORDER BY zone))) FROM transition;
SELECT cube_build('events') IS NOT NULL AS built;
SELECT * FROM verdicts;
SELECT * FROM cube_verify('events');

-- St John's had the 7th for one minute, and then the 6th again.  Only that quarter hour is split.
SET TimeZone = 'America/St_Johns';
\set days 'SELECT at::date, count(*) FROM event WHERE at >= ''2010-11-07 02:00Z'' AND at < ''2010-11-07 04:00Z'' GROUP BY 1 ORDER BY 1'
:days;
SELECT verdict(:'days', 'America/St_Johns'), split FROM reading(:'days', 'America/St_Johns');

-- NULL and the infinities are buckets of their own.
SELECT filter, verdict('SELECT extract(year FROM at), sum(x) FROM event WHERE ' || filter || ' GROUP BY 1')
FROM unnest(ARRAY['at IS NULL', 'NOT isfinite(at)', $$at < 'infinity'$$, $$at >= 'infinity'$$,
                  $$at > '-infinity'$$, $$at < '0001-01-01'$$, $$at > '100000-01-01'$$]) AS filter;

-- The numbers of buckets, and their starts.
SET TimeZone = 'UTC';
SELECT at, bucket, cuboid.bucket_start(bucket, at, 86400000000, 0, 'America/Sao_Paulo')
FROM unnest('{2018-11-04 02:59Z, 2018-11-04 03:00Z, infinity}'::timestamptz[]) AS at,
     cuboid.bucket_of(at, 86400000000, 0, 'America/Sao_Paulo') AS bucket;
SELECT cuboid.bucket_of(1, 0, 1, '');
SELECT cuboid.bucket_of(date '2024-01-01', 0, 0, '');

SET client_min_messages = warning;
DROP SCHEMA times CASCADE;
