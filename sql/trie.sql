-- Trie dictionaries.  Queries that count faults compare with PostgreSQL's own sort.

-- Ids are dense, in byte order, with a prefix before its extensions.
SELECT cuboid_dict_agg(v) AS dict
FROM unnest(ARRAY['part', 'par', NULL, '', 'party', 'Zoo', 'part', 'paint', 'a "b", c', 'NULL']) v
\gset
SELECT :'dict' AS dict, cuboid_dict_count(:'dict'::cuboid_trie);
SELECT v, cuboid_dict_id(d, v) AS id, cuboid_dict_id(d, v, -1) AS lower,
       cuboid_dict_id(d, v, 1) AS higher
FROM CAST('{b,paint,par,part,party}' AS cuboid_trie) d,
     unnest(ARRAY['', 'b', 'c', 'p', 'pa', 'pain', 'paints', 'par', 'park', 'party', 'pb', NULL]) v;
SELECT id, quote_nullable(cuboid_dict_value(:'dict'::cuboid_trie, id)) AS value
FROM unnest(ARRAY[-1, 0, 1, 7, 8, 4294967296]) id;

-- No values, and one.
SELECT d, cuboid_dict_count(d), cuboid_dict_id(d, '') AS id, cuboid_dict_id(d, 'm', -1) AS lower,
       cuboid_dict_id(d, 'm', 1) AS higher, ARRAY(SELECT cuboid_dict_values(d))
FROM unnest(ARRAY['{}', '{""}', '{z}']::cuboid_trie[]) d;
SELECT cuboid_dict_agg(v::text), cuboid_dict_agg(v) FROM generate_series(1, 0) v;

-- Other column types, groups and windows.
SELECT cuboid_dict_agg(v) AS integer, cuboid_dict_agg(v::bigint) AS bigint,
       cuboid_dict_agg(v::varchar(3)) AS varchar, cuboid_dict_agg(v::char(3)) AS char
FROM unnest(ARRAY[10, 9, -1, NULL, 9]) v;
SELECT v % 2 AS odd, cuboid_dict_agg(v) FROM generate_series(1, 6) v GROUP BY ROLLUP (1) ORDER BY 1;
SELECT cuboid_dict_agg(-v) OVER (ORDER BY v) FROM generate_series(1, 3) v;

-- Numbers are ordered by value.
SELECT '{NaN, 1.50, 1.5, +01.5, -1, -1.5, -1.00001, 0.00, -0, 1e4, 9999, -inf, Infinity, 1e-5}'
       ::cuboid_number_trie AS numbers \gset
SELECT n - 1 AS id, v FROM cuboid_dict_values(:'numbers'::cuboid_number_trie) WITH ORDINALITY t (v, n);
SELECT v, cuboid_dict_id(d, v) AS id, cuboid_dict_id(d, v, -1) AS lower,
       cuboid_dict_id(d, v, 1) AS higher
FROM CAST('{-10,-1.5,2,10}' AS cuboid_number_trie) d,
     unnest('{-Infinity,-10.000,-1.49,0,2.0,9.99,NaN}'::numeric[]) v;

-- Many shapes: long shared prefixes, deep chains, dense and sparse fans, every width of bound.
CREATE TABLE trie_words (shape text, v text COLLATE "C");
INSERT INTO trie_words
          SELECT 'hashes', left(md5(i::text), 1 + i % 9) FROM generate_series(1, 20000) i
UNION ALL SELECT 'dense', 'Customer#' || lpad(i::text, 9, '0') FROM generate_series(1, 70000) i
UNION ALL SELECT 'wide ids', 'a' || i FROM generate_series(1, 140000) i
UNION ALL SELECT 'wide ids', 'b'
UNION ALL SELECT 'chain', repeat('a', i) FROM generate_series(0, 1000) i
UNION ALL SELECT 'fan', chr(i) || repeat('x', i % 3) FROM generate_series(1, 127) i
UNION ALL SELECT 'long', repeat('ab', n) || s
          FROM unnest(ARRAY[100, 400, 40000]) n, unnest(ARRAY['', 'a', repeat('z', 70000)]) s;
CREATE TABLE trie_dicts AS SELECT shape, cuboid_dict_agg(v) AS d FROM trie_words GROUP BY 1;

-- Each value is probed along with two neighbours that are mostly absent.
SELECT shape, cuboid_dict_count(d), faults
FROM trie_dicts t, LATERAL (
    SELECT count(*) FILTER (
               WHERE cuboid_dict_id(d, probe) IS DISTINCT FROM CASE WHEN present THEN upto - 1 END
                  OR cuboid_dict_id(d, probe, -1) IS DISTINCT FROM nullif(upto - 1, -1)
                  OR cuboid_dict_id(d, probe, 1) IS DISTINCT FROM nullif(upto - present::int, total)
                  OR present AND cuboid_dict_value(d, upto - 1) IS DISTINCT FROM probe) AS faults
    FROM (SELECT probe, bool_or(present) AS present,
                 sum(bool_or(present)::int) OVER (ORDER BY probe) AS upto,
                 sum(bool_or(present)::int) OVER () AS total
          FROM trie_words w,
               LATERAL (VALUES (v, true), (left(v, -1), false), (v || '5', false)) p (probe, present)
          WHERE w.shape = t.shape GROUP BY probe) probes) checked
ORDER BY shape COLLATE "C";

CREATE TABLE trie_numbers AS
SELECT sign * (hashint4(i) % 10 ^ (i % 9)::numeric || 'e' || i % 41 - 20)::numeric AS v
FROM generate_series(1, 5000) i, unnest(ARRAY[-1, 1]) sign
UNION ALL
SELECT sign * v
FROM unnest('{1e131071,9e131071,1e-16383,1e-16380,Infinity,NaN}'::numeric[]
            || (repeat('9', 131072) || '.' || repeat('9', 16383))::numeric) v,
     unnest(ARRAY[-1, 1]) sign;
CREATE TABLE trie_number_dict AS SELECT cuboid_dict_agg(v) AS d FROM trie_numbers;
SELECT count(*) AS probes, count(*) FILTER (
           WHERE cuboid_dict_id(d, v) IS DISTINCT FROM id
              OR cuboid_dict_value(d, id)::text IS DISTINCT FROM trim_scale(v)::text) AS faults
FROM trie_number_dict, (SELECT v, dense_rank() OVER (ORDER BY v) - 1 AS id FROM trie_numbers) n;

-- Merging.
SELECT cuboid_dict_merge(a, b), cuboid_dict_merge(b, a)
FROM CAST('{"",ab,c}' AS cuboid_trie) a, unnest(ARRAY['{}', '{a,ab,d}']::cuboid_trie[]) b;
SELECT cuboid_dict_merge('{1.0,10}'::cuboid_number_trie, '{1,2,-3}');
SELECT cuboid_dict_merge(cuboid_dict_agg(v) FILTER (WHERE length(v) % 3 <> 0),
                         cuboid_dict_agg(v) FILTER (WHERE length(v) % 3 <> 1))::text
       = array_agg(DISTINCT v ORDER BY v)::text AS same
FROM trie_words WHERE shape IN ('hashes', 'chain', 'long');

-- The dictionary changes from row to row: out of line, compressed, or both, and all of one size.
CREATE TABLE trie_toasted (n int PRIMARY KEY, d cuboid_trie);
CREATE FUNCTION trie_sample(n int, size int) RETURNS cuboid_trie LANGUAGE sql
RETURN (SELECT cuboid_dict_agg(i || repeat('x', 50) || n) FROM generate_series(1, size) i);
INSERT INTO trie_toasted SELECT n, trie_sample(n, 200) FROM generate_series(10, 19) n;
ALTER TABLE trie_toasted ALTER d SET STORAGE extended;
INSERT INTO trie_toasted SELECT n, trie_sample(n, 200) FROM generate_series(20, 29) n;
INSERT INTO trie_toasted SELECT n, trie_sample(n, 5000) FROM generate_series(30, 39) n;
SELECT pg_column_compression(d) IS NOT NULL AS compressed, pg_column_size(d) > 2000 AS out_of_line,
       count(*)
FROM trie_toasted GROUP BY 1, 2 ORDER BY 1, 2;
SELECT turns, count(*) FILTER (WHERE cuboid_dict_value(d, 0) = '100' || repeat('x', 50) || n
                                  OR cuboid_dict_value(d, 0) = '1000' || repeat('x', 50) || n) AS hits
FROM unnest(ARRAY[3, 30]) turns, generate_series(1, 300) i,
     LATERAL (SELECT * FROM trie_toasted WHERE n = 10 + i % turns * (30 / turns) OFFSET 0) t
GROUP BY 1 ORDER BY 1;

-- A PL/pgSQL variable changes under one call site.
CREATE FUNCTION trie_found() RETURNS SETOF int LANGUAGE plpgsql AS $$
DECLARE
    dict cuboid_trie;
BEGIN
    FOR i IN 10..39 LOOP
        SELECT d INTO dict FROM trie_toasted WHERE n = i;
        RETURN NEXT cuboid_dict_id(dict, '7' || repeat('x', 50) || i);
    END LOOP;
END $$;
SELECT count(id) FROM trie_found() id;

-- A thousand lookups read the TOAST table once, from a column or from a subquery.
CREATE VIEW trie_fetches AS
SELECT pg_stat_get_xact_numscans(indexrelid) AS fetches
FROM pg_index JOIN pg_class ON reltoastrelid = indrelid WHERE oid = 'trie_toasted'::regclass;
BEGIN;
SELECT fetches AS before FROM trie_fetches \gset
SELECT count(cuboid_dict_value(d, i)) FROM trie_toasted, generate_series(0, 999) i WHERE n = 30;
SELECT count(cuboid_dict_id((SELECT d FROM trie_toasted WHERE n = 10), i::text, -1))
FROM generate_series(2000, 2999) i;
SELECT fetches - :before AS fetches FROM trie_fetches;
COMMIT;

-- Text input.
SELECT ' { b , "a" , b, "NULL" } '::cuboid_trie;
SELECT '{a,NULL}'::text::cuboid_trie;
SELECT '{{1},{2}}'::text::cuboid_number_trie;
\set VERBOSITY sqlstate
SELECT '{a,b'::cuboid_trie;
SELECT '{1,one}'::cuboid_number_trie;
SELECT '{1e131072}'::cuboid_number_trie;
\set VERBOSITY default

-- The binary form is that of an array, in any order.
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/trie.bin'
\set write '\\copy trie_sent TO ' :'file' ' (FORMAT binary)'
\set read '\\copy trie_received FROM ' :'file' ' (FORMAT binary)'
CREATE TABLE trie_received (words cuboid_trie, numbers cuboid_number_trie);
CREATE TABLE trie_sent AS
SELECT t.d AS words, n.d AS numbers FROM trie_dicts t, trie_number_dict n WHERE shape = 'long';
:write
:read
SELECT s::text = r::text AS same FROM trie_sent s, trie_received r;
DROP TABLE trie_sent;
TRUNCATE trie_received;
CREATE TABLE trie_sent AS
SELECT array_send('{b,a,b}'::text[]) AS words, array_send('{2,1.0,1}'::numeric[]) AS numbers;
:write
:read
TABLE trie_received;

-- A zero byte in text, a digit above 9999, a short message, and the wrong type of element.
\set VERBOSITY sqlstate
UPDATE trie_sent SET words = set_byte(array_send('{a}'::text[]), 24, 0);
:write
:read
UPDATE trie_sent SET words = NULL, numbers = set_byte(array_send('{1}'::numeric[]), 32, 255);
:write
:read
UPDATE trie_sent SET numbers = substr(array_send('{1}'::numeric[]), 1, 30);
:write
:read
UPDATE trie_sent SET numbers = array_send('{1}'::text[]);
:write
:read
\set VERBOSITY default

-- The stored form, which later versions must go on reading.
CREATE CAST (cuboid_trie AS bytea) WITHOUT FUNCTION;
CREATE CAST (cuboid_number_trie AS bytea) WITHOUT FUNCTION;
CREATE CAST (bytea AS cuboid_number_trie) WITHOUT FUNCTION;
SELECT encode('{paint,par,part,party}'::cuboid_trie::bytea, 'hex') AS words,
       encode('{-1.5,0,12345}'::cuboid_number_trie::bytea, 'hex') AS numbers;
SELECT '\x020000000000000000'::bytea::cuboid_number_trie;
SELECT '\x01ffffffff00000000'::bytea::cuboid_number_trie;
SELECT '\x01010000000100000009'::bytea::cuboid_number_trie;

-- Damaged bytes are read as some dictionary or reported as corrupt; any other error fails the test.
CREATE FUNCTION trie_is_readable(stored bytea) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    d cuboid_number_trie := stored::cuboid_number_trie;
BEGIN
    PERFORM cuboid_dict_id(d, v, 1) FROM unnest('{-1.5,0,1.5,9999,NaN}'::numeric[]) v;
    PERFORM cuboid_dict_values(d), cuboid_dict_merge(d, '{1}');
    RETURN true;
EXCEPTION WHEN data_corrupted THEN
    RETURN false;
END $$;
SELECT count(*) FILTER (WHERE trie_is_readable(substr(b, 1, i))) AS truncations_read,
       count(*) AS truncations
FROM CAST(:'numbers'::cuboid_number_trie AS bytea) b, generate_series(0, length(b) - 1) i;
SELECT trie_is_readable(set_byte(b, i, byte)) AS readable, count(*)
FROM CAST(:'numbers'::cuboid_number_trie AS bytea) b, generate_series(0, length(b) - 1) i,
     generate_series(0, 255) byte
GROUP BY 1 ORDER BY 1;

DROP CAST (cuboid_trie AS bytea);
DROP CAST (cuboid_number_trie AS bytea);
DROP CAST (bytea AS cuboid_number_trie);
DROP FUNCTION trie_sample, trie_found, trie_is_readable;
DROP VIEW trie_fetches;
DROP TABLE trie_words, trie_dicts, trie_numbers, trie_number_dict, trie_toasted, trie_sent,
    trie_received;
