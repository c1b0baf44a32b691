-- A scan that finishes its groups: by ranges of a key, the best ones alone, and in order.
\i test/lib/checks.sql
SET cuboid.force = on;
CREATE SCHEMA finishing;
SET search_path = finishing, public;

CREATE TABLE visit (id integer PRIMARY KEY, day date NOT NULL, guest integer, page text COLLATE "C",
                    seconds integer, bytes bigint, fee numeric(30, 2), ratio float8, loose numeric);
INSERT INTO visit
SELECT n, date '2025-01-01' + n % 3, nullif(n * 7 % 2003, 5) * 2, nullif('p' || n % 701, 'p9'),
       CASE WHEN n % 2003 > 20 THEN abs(hashint4(n) % 1000) - 300 END, hashint4(n)::bigint << 31,
       CASE n WHEN 7 THEN 'NaN' WHEN 8 THEN 1e25 ELSE hashint4(n) % 9999 / 100.0 END,
       CASE n WHEN 9 THEN 'NaN' ELSE (hashint4(n) % 64) / 4.0 END, round(n % 2, n % 3)
FROM generate_series(1, 6000) n;
CREATE INDEX ON visit (day);
ANALYZE visit;
SET client_min_messages = warning;
SELECT cube_create('visits', $$
    SELECT day, guest, page, loose, sum(seconds), sum(bytes), sum(fee), sum(ratio), min(seconds),
           max(fee), max(ratio), max(page), count(DISTINCT id)
    FROM visit GROUP BY 1, 2, 3, 4 $$, '{"partition_by": "day", "refresh": "manual"}');
SELECT cube_build('visits', d::date::text, (d::date + 1)::text) > 0 AS built
FROM generate_series(timestamp '2025-01-01', '2025-01-03', '1 day') d;

CREATE TABLE asked (name text, query text);
INSERT INTO asked VALUES
    ('all', 'SELECT guest, count(*), sum(seconds), avg(fee), min(seconds), max(page), count(DISTINCT id) FROM visit GROUP BY 1 ORDER BY 1'),
    ('two keys', 'SELECT page, guest, sum(bytes) FROM visit GROUP BY 1, 2 HAVING sum(seconds) > 0 ORDER BY 2 DESC, 1'),
    ('by a measure', 'SELECT guest, sum(seconds) FROM visit WHERE page > ''p2'' GROUP BY 1 ORDER BY 2, 1'),
    ('first keys', 'SELECT guest, sum(fee) FROM visit GROUP BY 1 ORDER BY 1 NULLS FIRST LIMIT 9'),
    ('last keys', 'SELECT DISTINCT guest FROM visit ORDER BY 1 DESC NULLS LAST LIMIT 9 OFFSET 200'),
    ('text keys', 'SELECT page, count(*) FROM visit WHERE abs(guest) > 9 GROUP BY 1 ORDER BY 1 DESC LIMIT 9'),
    ('best sums', 'SELECT guest, sum(seconds) FROM visit GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 9'),
    ('nulls first', 'SELECT guest, sum(seconds) FROM visit GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 9 OFFSET 15'),
    ('wide sums', 'SELECT guest, sum(bytes) FROM visit GROUP BY 1 ORDER BY 2, 1 LIMIT 9'),
    ('numerics', 'SELECT guest, sum(fee) FROM visit GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 9'),
    ('floats', 'SELECT guest, sum(ratio) FROM visit GROUP BY 1 ORDER BY 2, 1 LIMIT 9'),
    ('extremes', 'SELECT guest, max(fee) FROM visit GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 9'),
    ('sets', 'SELECT page, count(DISTINCT id) FROM visit GROUP BY 1 ORDER BY 2, 1 LIMIT 9'),
    ('no ranks', 'SELECT guest, max(page) FROM visit GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT 9'),
    ('many ties', 'SELECT guest, count(*) FROM visit GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT 9'),
    ('any ties', 'SELECT count(*) FROM visit GROUP BY guest ORDER BY 1 LIMIT 9'),
    ('all ties', 'SELECT max(ratio) FROM visit GROUP BY guest ORDER BY 1 DESC FETCH FIRST 3 ROWS WITH TIES');

-- Row numbers make the order part of the answer.
CREATE VIEW outcome AS
SELECT count(*) FILTER (WHERE scan ? 'Group Key') AS finished, bool_or(scan ? 'Key Ranges') AS in_ranges,
       bool_or((scan ->> 'Live Rows')::integer > 0) AS live,
       string_agg(name, ', ') FILTER (WHERE answer(numbered, true) <> answer(numbered, false)) AS wrong
FROM asked, scans(query) AS scan,
     format('SELECT row_number() OVER (), q::text FROM (%s) AS q', query) AS numbered;
CREATE FUNCTION outcomes() RETURNS SETOF outcome AS $$
BEGIN
    RETURN QUERY TABLE outcome;
    SET LOCAL work_mem = '64kB';
    RETURN QUERY TABLE outcome;
END $$ LANGUAGE plpgsql SET work_mem = '64MB';

SELECT * FROM outcomes();

-- Only the best groups are returned, and only the first are summed.
SELECT name, (scan ->> 'Best Groups')::integer AS best, scan -> 'Sort Key' AS sorted_by
FROM asked, scans(query) AS scan WHERE name IN ('last keys', 'nulls first', 'two keys');
SELECT round((scan ->> 'Actual Rows')::numeric) AS returned
FROM scans('SELECT guest FROM visit GROUP BY 1 ORDER BY sum(fee), avg(ratio) LIMIT 5') AS scan;

-- New rows, of old groups and of new ones, that change which are the best.
INSERT INTO visit
SELECT n, date '2025-01-01' + n % 4, n % 50 * 81 - 30, 'p' || n % 40 * 31, 900 - n % 3 * 900,
       n, n - 6050, n - 6050, 1
FROM generate_series(6001, 6100) n;
SELECT * FROM outcomes();

-- Rows that have left, some of them the best and some their whole group.
DELETE FROM visit WHERE seconds > 690 OR guest IN (0, 2, 4004);
SELECT * FROM outcomes();

-- As corrections, with values whose codes are out of order.
CALL cube_maintain('visits');
SELECT * FROM outcomes();

-- A rescan starts afresh.
SELECT * FROM compare($$
    SELECT d, (SELECT guest FROM visit WHERE day = date '2025-01-01' + d
               GROUP BY 1 ORDER BY sum(bytes) DESC, 1 LIMIT 1)
    FROM generate_series(0, 4) d $$);

-- The executor groups what the scan's codes do not tell apart as the query does.
SELECT scan ? 'Group Key' AS finished, (compare(query)).same
FROM unnest(ARRAY['SELECT count(*) FROM visit GROUP BY loose',
                  'SELECT guest / 10, count(*) FROM visit GROUP BY 1',
                  'SELECT guest, count(*) FILTER (WHERE page = ''p1'') FROM visit GROUP BY 1',
                  'SELECT day, count(*) FROM visit GROUP BY ROLLUP (1)',
                  'SELECT day, count(*) FROM visit WHERE now() IS NULL GROUP BY 1']) AS query,
     scans(query) AS scan;

SELECT cube_drop('visits');
DROP SCHEMA finishing CASCADE;
