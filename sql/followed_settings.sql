-- A definition may follow settings that PostgreSQL does not count as making it mutable.
\i test/lib/checks.sql
SET cuboid.force = on;
SET TimeZone = 'UTC';
CREATE TABLE reading (day integer, f float8, p point, b bytea, word text, at timestamptz, zone text);
INSERT INTO reading
VALUES (1, 0.1::float8 + 0.2, point(0.1::float8 + 0.2, 1), 'a0', 'w', '2024-01-01 20:00+00', 'IST'),
       (2, 0.3, point(0.3, 1), 'b', '0.3', '2024-01-02 10:00+00', 'Asia/Tokyo');
CREATE FUNCTION printed(f float8) RETURNS text IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN f::text; END';

-- Whether the answer is right, and comes from stored cells alone.
CREATE FUNCTION verdict(query text) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN NOT same THEN 'WRONG' WHEN cubes IS NULL OR live THEN 'tables' ELSE 'cube' END
    FROM compare(query) $$;

-- Builds with the usual value and then with the other, and reads each build with both.
CREATE FUNCTION trial(key text, setting text, other text, OUT usual text, OUT other_reader text,
                      OUT other_both text, OUT other_builder text) LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT %s AS key, count(*) FROM reading GROUP BY 1', key);
    before text := current_setting(setting);
BEGIN
    PERFORM cube_create('reading', query);
    PERFORM cube_build('reading');
    usual := verdict(query);
    PERFORM set_config(setting, other, true);
    other_reader := verdict(query);
    PERFORM cube_build('reading');
    other_both := verdict(query);
    PERFORM set_config(setting, before, true);
    other_builder := verdict(query);
    PERFORM cube_drop('reading');
END $$;

SELECT key, other, t.*
FROM (VALUES ('f::text', 'extra_float_digits', '0'),
             ('f::text', 'extra_float_digits', '3'),
             ('f::text', 'bytea_output', 'escape'),
             ('f', 'extra_float_digits', '0'),
             ('p::text', 'extra_float_digits', '0'),
             ('word || f', 'extra_float_digits', '0'),
             ('textin(float8out(f))', 'extra_float_digits', '0'),
             ('printed(f)', 'extra_float_digits', '0'),
             ('word = (0.1::float8 + 0.2)::text', 'extra_float_digits', '0'),
             ('b::text', 'bytea_output', 'escape'),
             ('quote_ident(word)', 'quote_all_identifiers', 'on'),
             ($$(at AT TIME ZONE 'IST')::date$$, 'timezone_abbreviations', 'India'),
             ($$at AT TIME ZONE 'ist'$$, 'timezone_abbreviations', 'India'),
             ($$at AT TIME ZONE zone$$, 'timezone_abbreviations', 'India'),
             ($$at > timezone('IST', timestamp '2024-01-01 23:00')$$, 'timezone_abbreviations', 'India'),
             ($$at AT TIME ZONE 'UTC'$$, 'timezone_abbreviations', 'India'),
             ($$at AT TIME ZONE 'UTC'$$, 'TimeZone', 'Asia/Kolkata'),
             ($$at AT TIME ZONE 'Asia/Tokyo'$$, 'timezone_abbreviations', 'India'))
         AS cases(key, setting, other),
     trial(key, setting, other) AS t;

-- From version 18 on the reader's zone decides what IST is.
SELECT usual, other_both,
       other_reader = CASE WHEN current_setting('server_version_num')::integer >= 180000
                           THEN 'tables' ELSE 'cube' END AS other_reader_is_right
FROM trial($$at AT TIME ZONE 'IST'$$, 'TimeZone', 'Asia/Kolkata');

-- A plan that was made before the setting changed, and a measure.
SELECT cube_create('reading', 'SELECT day, count(DISTINCT f::text), max(b::text) FROM reading GROUP BY 1',
                   '{"partition_by": "day", "segment": 1}');
SELECT cube_build('reading') IS NOT NULL AS built;
PREPARE texts AS SELECT count(DISTINCT f::text), max(b::text) FROM reading;
EXECUTE texts;
SELECT scan ->> 'Live Rows' AS live_rows FROM scans('EXECUTE texts') AS scan;
SET extra_float_digits = 0;
SET bytea_output = escape;
EXECUTE texts;
SELECT scan ->> 'Live Rows' AS live_rows FROM scans('EXECUTE texts') AS scan;
SELECT used, hint FROM cube_explain('SELECT max(b::text) FROM reading');
RESET extra_float_digits;
RESET bytea_output;
EXECUTE texts;
SELECT scan ->> 'Live Rows' AS live_rows FROM scans('EXECUTE texts') AS scan;

SET client_min_messages = warning;
DROP TABLE reading CASCADE;
DROP FUNCTION trial, verdict, printed;
