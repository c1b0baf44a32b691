-- Unpacking, filtering and summing give PostgreSQL's answer with AVX2 and without, at every width.
\i test/lib/checks.sql
CREATE SCHEMA vectors;
SET search_path = vectors, public;
SET cuboid.force = on;
SET client_min_messages = warning;

-- Each width is a segment, of a length that no vector divides.
CREATE TABLE words AS
SELECT width, i AS id, abs(hashint4(i)) % (1 << least(width, 8)) AS code,
       (hashint8extended(i, width) & ((1::bigint << width) - 1)) - 3 AS word
FROM generate_series(0, 58) AS width, generate_series(1, 150 + 7 * width) AS i;
SELECT cube_create('words', 'SELECT width, code, id, sum(word), max(word) FROM words GROUP BY 1, 2, 3',
                   '{"partition_by": "width", "segment": "1", "order": ["width", "id"], "budget": 1}');
SELECT cube_build('words') IS NOT NULL AS built;

CREATE VIEW agreement AS
SELECT c.* FROM unnest(ARRAY[
    'SELECT width, id, code, sum(word), max(word) FROM words GROUP BY 1, 2, 3',
    'SELECT width, count(*), sum(word) FROM words GROUP BY 1',
    'SELECT width, count(*), sum(word) FROM words WHERE code BETWEEN 3 AND 100 GROUP BY 1',
    'SELECT width, count(*), sum(word) FROM words WHERE code IN (0, 2, 7, 99) AND id > 11 GROUP BY 1',
    'SELECT code, count(*), sum(word) FROM words WHERE code <> 1 AND id NOT IN (5, 77) GROUP BY 1'
]) AS query, compare(query) AS c;

TABLE agreement;
SET cuboid.avx2 = off;
TABLE agreement;

SET client_min_messages = warning;
DROP SCHEMA vectors CASCADE;
