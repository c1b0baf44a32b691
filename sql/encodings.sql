-- Values that are stored directly come back as they were, and are found again.
\i test/lib/checks.sql
CREATE SCHEMA encodings;
SET search_path = encodings, public;
SET client_min_messages = warning;

CREATE VIEW generated AS
SELECT i, hashint8extended(i, 1) AS sparse, i * 60 AS regular, md5(i::text)::uuid AS id,
       md5(i::text) AS hex, upper(md5(i::text)::uuid::text) AS dashed,
       nullif(left('code ' || hashint4(i), i % 16), 'c') AS ragged,
       substr(sha256(int4send(i)), 1, 1 + i % 3) AS bytes,
       repeat(md5((i % 2)::text), 1 + i / 2990 * 2) || i AS long, hashint4(i) / 7::float8 AS float
FROM generate_series(1, 4000) AS i;
CREATE TABLE facts AS SELECT * FROM generated WHERE i <= 3000;
INSERT INTO facts (i, sparse, regular)
VALUES (0, -9223372036854775808, -2147483648), (0, 9223372036854775807, 2147483647);

\set columns 'sparse, regular, hex, dashed, ragged, bytes, long, float'
SELECT cube_create(name, format('SELECT %s, count(DISTINCT id) AS ids FROM facts GROUP BY %1$s',
                                :'columns'),
                   jsonb_build_object('budget', 1, 'partition_by', 'i', 'segment', 2000, 'encodings', (
                       SELECT jsonb_object_agg(c, encoding)
                       FROM string_to_table(:'columns' || ', ids', ', ') AS c)))
FROM (VALUES ('by_default', NULL), ('tries', 'dict'), ('direct', 'fixed_length:1')) AS v(name, encoding);
SELECT count(cube_build(cube)) FROM unnest('{by_default, tries, direct}'::text[]) AS cube;

-- Which dictionaries have direct leaves, and how their sizes compare with tries.
CREATE VIEW dictionaries AS
SELECT cube, attribute & 65535 AS attribute, sum(length(trie)) AS bytes,
       bool_or(get_byte(trie, 0) = 129) AS is_direct
FROM (SELECT 'by_default' AS cube, * FROM cuboid_data.by_default_dictionary UNION ALL
      SELECT 'tries', * FROM cuboid_data.tries_dictionary UNION ALL
      SELECT 'direct', * FROM cuboid_data.direct_dictionary) AS stored
GROUP BY 1, 2;
SELECT (string_to_array(:'columns' || ', ids', ', '))[attribute + 1] AS name,
       tries.is_direct AS dict, direct.is_direct AS fixed_length, chosen.is_direct AS by_default,
       chosen.bytes < tries.bytes * 1.02 AS as_small, chosen.bytes < tries.bytes * 0.6 AS far_smaller
FROM (SELECT * FROM dictionaries WHERE cube = 'tries') AS tries
JOIN (SELECT * FROM dictionaries WHERE cube = 'direct') AS direct USING (attribute)
JOIN (SELECT * FROM dictionaries WHERE cube = 'by_default') AS chosen USING (attribute)
ORDER BY attribute;

-- A second build finds the old values, and tells new ones from them.
INSERT INTO facts SELECT * FROM generated WHERE i > 2000;
UPDATE facts SET hex = upper(hex), dashed = dashed || 'x', ragged = ragged || ' '
WHERE i > 2000 AND i % 100 = 0;
SELECT count(cube_build(cube)) FROM unnest('{by_default, tries, direct}'::text[]) AS cube;
SELECT cube, job_steps.rows FROM cuboid.job_steps WHERE name = 'dictionaries'
  AND cube IN ('by_default', 'tries', 'direct') ORDER BY job;

SET cuboid.rewrite = off;
CREATE VIEW truth AS SELECT DISTINCT :columns FROM facts;
SELECT count(*) AS differences
FROM ((TABLE truth EXCEPT SELECT :columns FROM cuboid_data.direct_cells) UNION ALL
      (TABLE truth EXCEPT SELECT :columns FROM cuboid_data.by_default_cells)) AS missing;
SELECT count(*) AS faults FROM unnest('{by_default, tries, direct}'::text[]) AS cube, cube_verify(cube);

-- Keys that ascend in steps and start again, and a sum with a few outliers: 45 bits if just packed.
CREATE TABLE skewed AS
SELECT i / 700 AS major, i % 700 * 3 + (hashint4(i) & 1) AS minor, twice,
       CASE WHEN i % 97 = 0 THEN 2000000000 ELSE i % 4 END AS amount
FROM generate_series(1, 9000) AS i, generate_series(1, 2) AS twice;
SELECT cube_create('skewed', 'SELECT major, minor, twice, sum(amount) FROM skewed GROUP BY 1, 2, 3',
                   '{"budget": "all", "order": ["major", "minor"]}');
SELECT cube_build('skewed') > 0 AS built;
SELECT dimensions, bytes * 8 / cells < 10 AS under_10_bits FROM cuboid.cuboids
WHERE cube = 'skewed' AND cells >= 9000 ORDER BY cuboid;
CREATE VIEW skewed_differences AS
SELECT count(*) FROM (SELECT major, minor, twice, sum FROM cuboid_data.skewed_cells WHERE layer = 0
                      EXCEPT TABLE skewed) AS wrong;
TABLE skewed_differences;
SET cuboid.avx2 = off;
TABLE skewed_differences;
RESET cuboid.avx2;

-- A scan that picks few cells reads their words one by one.
SET cuboid.rewrite = on;
SELECT * FROM compare('SELECT major, sum(amount) FROM skewed WHERE minor / 3 = 97 AND twice = 1 GROUP BY 1');

DROP SCHEMA encodings CASCADE;
