-- Charts over time, as dashboards and frameworks write them, are served in every zone.
\i test/lib/checks.sql
CREATE SCHEMA times;
SET search_path = times, public;
\i test/lib/time.sql

CREATE TABLE sale (at timestamptz, shop text, zone text, buyer integer, amount numeric(8, 2));
INSERT INTO sale
SELECT timestamptz '2023-12-20 00:00Z' + i * interval '83 minutes 7.5 seconds', 'shop ' || i % 2,
       (ARRAY['Asia/Kathmandu', 'America/Chicago'])[1 + i % 2], i % 53, i % 97 * 1.25
FROM generate_series(0, 2499) AS i;
INSERT INTO sale VALUES (NULL, 'shop 0', 'UTC', 1, 1), ('2024-02-01 12:00Z', 'shop 1', NULL, 2, 2);
SET TimeZone = 'Europe/Berlin';
SELECT cube_create('sales', $$
    SELECT date_trunc('day', at) AS day, shop, zone, sum(amount), count(DISTINCT buyer)
    FROM sale GROUP BY 1, 2, 3 $$, '{"segment": "2 months", "budget": 10}');
SELECT cube_build('sales') IS NOT NULL AS built;

CREATE FUNCTION chart(key text, filter text = 'true') RETURNS text
RETURN format('SELECT %s AS key, count(*) AS sales, sum(amount), count(DISTINCT buyer) AS buyers '
              'FROM sale WHERE %s GROUP BY 1', key, filter);
CREATE FUNCTION everywhere(query text) RETURNS text
RETURN verdict(query, 'Europe/Berlin', 'UTC', 'America/New_York', 'Asia/Kathmandu');

-- Metabase
SELECT key, everywhere(chart(key)) FROM unnest(ARRAY[
    $$date_trunc('month', at)$$,
    $$CAST(at AS date)$$,
    $$CAST(date_trunc('quarter', at) AS date)$$,
    $$date_trunc('week', at + INTERVAL '1 day') + INTERVAL '-1 day'$$,
    $$CAST(extract(hour FROM at) AS integer)$$,
    $$CAST(extract(dow FROM at) AS integer) + 1$$,
    $$ceil(CAST(extract(doy FROM date_trunc('week', at + INTERVAL '1 day')) AS integer) / 7.0)$$,
    $$date_trunc('day', timezone('Asia/Tokyo', at))$$,
    $$extract(day FROM timestamptz '2024-06-01 00:00Z' - at)$$]) AS key;

-- Superset
SELECT key, everywhere(chart(key, $$
    at >= to_timestamp('2024-01-05 10:07:01.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND
    at < to_timestamp('2024-04-09 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') $$))
FROM unnest(ARRAY[
    $$DATE_TRUNC('year', at)$$,
    $$DATE_TRUNC('week', at)$$,
    $$DATE_TRUNC('hour', at) + INTERVAL '30 minutes' * FLOOR(EXTRACT(MINUTE FROM at) / 30)$$]) AS key;

-- Grafana
SELECT key, everywhere(chart(key,
    $$at BETWEEN '2024-03-09T07:41:13.512Z' AND '2024-04-08T07:41:13.512Z'$$))
FROM unnest(ARRAY[
    $$floor(extract(epoch FROM at) / 3600) * 3600$$,
    $$to_timestamp(floor(date_part('epoch', at) / 21600) * 21600)$$,
    $$round(extract(epoch FROM at) / 7200)$$,
    $$trunc(extract(epoch FROM at) / 86400)$$,
    $$date_bin('12 hours', at, '2024-01-01 00:15Z')$$]) AS key;

-- Rails
SELECT key, everywhere(chart(key, 'at IS NOT NULL')) FROM unnest(ARRAY[
    $$DATE(at)$$,
    $$DATE_TRUNC('month', at::timestamptz AT TIME ZONE 'Etc/UTC')::date$$,
    $$(DATE_TRUNC('day', at AT TIME ZONE 'Europe/Paris' - INTERVAL '7200 second') + INTERVAL '2h')$$,
    $$DATE_TRUNC('day', at AT TIME ZONE 'Europe/Paris' - INTERVAL '1 day' *
        ((7 + EXTRACT(DOW FROM at AT TIME ZONE 'Europe/Paris')::integer) % 7))::date$$,
    $$EXTRACT(HOUR FROM at AT TIME ZONE 'Europe/Paris' - INTERVAL '0 second')::integer$$]) AS key;

-- Django
SELECT key, everywhere(chart(key,
    $$EXTRACT(YEAR FROM at AT TIME ZONE 'America/Denver') = 2024$$))
FROM unnest(ARRAY[
    $$DATE_TRUNC('week', at AT TIME ZONE 'America/Denver')$$,
    $$(at AT TIME ZONE 'America/Denver')::date$$,
    $$EXTRACT(ISOYEAR FROM at AT TIME ZONE 'America/Denver')$$,
    $$EXTRACT(HOUR FROM (at AT TIME ZONE 'America/Denver')::time)$$]) AS key;

-- Labels, fiscal years, trading days, and other ways to name a zone.
SELECT key, everywhere(chart(key)) FROM unnest(ARRAY[
    $$to_char(at, 'IYYY-"W"IW')$$,
    $$to_char(at, 'Dy HH12 AM')$$,
    $$extract(year FROM at + interval '9 months')$$,
    $$(at AT TIME ZONE 'America/New_York' + interval '7 hours')::date$$,
    $$date_trunc('day', at, 'Australia/Lord_Howe')$$,
    $$(at AT TIME ZONE 'PST')::date$$,
    $$(at AT TIME ZONE interval '5 hours 30 minutes')::date$$,
    $$(at AT TIME ZONE current_setting('TimeZone'))::date$$,
    $$CASE WHEN at < '2024-02-03 04:05:06Z' THEN 'before' ELSE 'after' END$$]) AS key;

-- A zone that a dimension holds.
SELECT key, everywhere(chart(key)) FROM unnest(ARRAY[
    $$(at AT TIME ZONE zone)::date$$,
    $$date_trunc('month', at, coalesce(zone, 'UTC'))$$]) AS key;

-- A name that is no zone fails where PostgreSQL meets it, and does not keep the others from the cube.
INSERT INTO sale VALUES ('2024-02-02 12:00Z', 'shop 2', 'Atlantis', 3, 3);
SELECT cube_build('sales') IS NOT NULL AS built;
SELECT everywhere(chart('(at AT TIME ZONE zone)::date', $$shop <> 'shop 2'$$));
SELECT (at AT TIME ZONE zone)::date, count(*) FROM sale GROUP BY 1;
DELETE FROM sale WHERE shop = 'shop 2';
SELECT cube_build('sales') IS NOT NULL AS built;
SELECT everywhere(chart($$date_trunc('month', at, zone)$$));

-- Bounds.  A row lies exactly on 12:00 of the first of February.
SELECT filter, everywhere(chart('shop', filter)) FROM unnest(ARRAY[
    $$at > '2024-02-01 12:00Z'$$,
    $$at >= '2024-02-01 12:00Z'$$,
    $$at <= '2024-02-01 12:00Z'$$,
    $$at <> '2024-02-01 12:00Z'$$,
    $$at < date '2024-03-31' OR at IS NULL$$,
    $$at <= timestamp '2024-03-31 02:30'$$,
    $$at <= '2024-01-31 23:59:59.999999'$$,
    $$at::date IN ('2024-01-03', '2024-03-31')$$,
    $$at <@ tstzrange('2024-01-03 01:02Z', '2024-04-01 00:00Z', '(]')$$,
    $$at::time >= '09:00' AND extract(isodow FROM at) < 6$$,
    $$at < now() AND at::date <= current_date$$,
    $$at > (SELECT timestamptz '2024-02-02 02:02Z')$$,
    $$extract(epoch FROM at) * 1000 >= 1706788800001$$]) AS filter;
SELECT everywhere($$
    SELECT shop, sum(amount) FILTER (WHERE at >= '2024-03-01 10:10Z') AS lately,
           sum(CASE WHEN at < '2024-03-01 10:10Z' THEN amount ELSE 0 END) AS earlier,
           count(DISTINCT at::date) AS days, max(date_trunc('month', at))
    FROM sale GROUP BY 1 $$);
SELECT everywhere($$
    SELECT day, (SELECT sum(amount) FROM sale WHERE at >= day AND at < day + interval '1 day')
    FROM generate_series(timestamptz '2024-03-29', '2024-04-02', '1 day') AS day $$);

-- The coarsest levels that fit are read, and only a bucket that a bound divides comes from the table.
SELECT zone, filter, reading.*
FROM (VALUES ('Europe/Berlin', 'true'),
             ('Europe/Berlin', $$at >= '2024-01-10'$$),
             ('UTC', 'true'),
             ('Asia/Kathmandu', 'true'),
             ('Europe/Berlin', $$at > '2024-02-01 12:00Z'$$)) AS v (zone, filter),
     reading(chart($$date_trunc('month', at)$$, filter), zone);

-- One generic plan serves any unit, zone and bound, also after the session's zone has changed.
SET plan_cache_mode = force_generic_plan;
PREPARE by_period (text, text, timestamptz) AS
SELECT date_trunc($1, at AT TIME ZONE $2), at::date > '2024-04-30' AS late, count(*)
FROM sale WHERE at >= $3 GROUP BY 1, 2 ORDER BY 1, 2;
SELECT scan ->> 'Cube' AS cube FROM scans($$EXECUTE by_period('month', 'UTC', NULL)$$) AS scan;
EXECUTE by_period('month', 'Asia/Tokyo', '2024-03-31 14:01Z');
SET TimeZone = 'America/Los_Angeles';
EXECUTE by_period('month', 'Asia/Tokyo', '2024-03-31 14:01Z');
EXECUTE by_period('year', 'UTC', '-infinity');
EXECUTE by_period('month', 'Atlantis', '2024-03-31 14:01Z');
SELECT generic_plans, custom_plans FROM pg_prepared_statements WHERE name = 'by_period';
SET cuboid.rewrite = off;
EXECUTE by_period('month', 'Asia/Tokyo', '2024-03-31 14:01Z');
EXECUTE by_period('year', 'UTC', '-infinity');
RESET cuboid.rewrite;

-- What needs a finer grain, or the time itself, is declined.
SELECT key, everywhere(chart(key)), reason, hint
FROM unnest(ARRAY[$$date_trunc('minute', at)$$, $$floor(extract(epoch FROM at) / 300)$$,
                  $$to_char(at, 'SS')$$, 'at']) AS key,
     cube_explain(chart(key));

SET client_min_messages = warning;
DROP SCHEMA times CASCADE;
