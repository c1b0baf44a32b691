-- Recommendations for tables that are large enough to judge by.  advice.sql has the small ones.
\i test/lib/checks.sql
CREATE SCHEMA recommend;
SET search_path = recommend, public;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
\pset format unaligned
\pset footer off

-- The lookup is the larger table.
CREATE TABLE patient AS
SELECT i AS patient, 'ward ' || i % 5 AS ward, repeat('x', 400) AS history
FROM generate_series(0, 11999) AS i;
ALTER TABLE patient ADD PRIMARY KEY (patient);
CREATE TABLE "Test kind" AS SELECT i AS kind, 'lab ' || i % 3 AS "Lab's name" FROM generate_series(0, 19) AS i;
ALTER TABLE "Test kind" ADD PRIMARY KEY (kind);
CREATE TABLE test AS
SELECT i AS id, h % 12000 AS patient, h / 7 % 20 AS kind, h / 11 % 4 AS urgency, h / 13 % 9 AS tubes,
       date '2024-01-01' + h / 17 % 300 AS day, timestamp '2024-01-01' + i * interval '2 minutes' AS taken,
       (h / 19 % 50000 / 100.0)::numeric(7, 2) AS fee, md5(i::text) AS note
FROM generate_series(1, 30000) AS i, LATERAL (SELECT hashint4(i) & 2147483647) AS hash (h);
CREATE INDEX ON test (patient);
CREATE INDEX ON test (taken);
ANALYZE patient, "Test kind", test;

-- Takes the advice, and says which cubes then serve each query, and each of the others.
CREATE FUNCTION take(queries text[], budget text = NULL, others text[] = '{}')
RETURNS TABLE (same boolean, cubes text) LANGUAGE plpgsql AS $$
DECLARE
    messages text := current_setting('client_min_messages');
    creation text;
    stored bigint;
BEGIN
    SET client_min_messages = warning;
    FOR creation IN SELECT cube_recommend(queries, budget) LOOP
        EXECUTE creation;
    END LOOP;
    PERFORM cube_build(cube) FROM cuboid.cubes;
    SET LOCAL cuboid.force = on;
    RETURN QUERY SELECT c.same, c.cubes FROM unnest(queries || others) AS q, compare(q) AS c;
    stored := (SELECT sum(pg_total_relation_size(oid)) FROM pg_class
               WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r');
    ASSERT stored <= pg_size_bytes(budget) OR budget IS NULL, 'over the budget';
    PERFORM cube_drop(cube) FROM cuboid.cubes;
    PERFORM set_config('client_min_messages', messages, false);
END $$;

-- Keys decide which table is the fact table.  Queries that share dimensions share a cube, and
-- constants inside measures become dimensions.
SELECT ARRAY[
    $$SELECT ward, sum(fee) FROM patient JOIN test USING (patient) GROUP BY 1$$,
    $$SELECT ward, sum(CASE WHEN urgency = 1 THEN fee * 2 ELSE 0 END)
      FROM test JOIN patient USING (patient) GROUP BY 1$$,
    $$SELECT "Lab's name", sum(fee) FROM test JOIN "Test kind" USING (kind) WHERE urgency > 1 GROUP BY 1$$,
    $$SELECT day, avg(tubes), count(DISTINCT kind) FROM test GROUP BY 1$$
]::text AS dashboard \gset
SELECT cube_recommend(:'dashboard');
SELECT * FROM take(:'dashboard', others => '{"SELECT sum(CASE WHEN urgency = 3 THEN fee * 7 END) FROM test"}');

-- A column with many values is stored as the test of it, and a time in levels.
SELECT ARRAY[
    $$SELECT urgency, count(*) FILTER (WHERE fee > 400) FROM test WHERE note NOT LIKE '%ab%' GROUP BY 1$$,
    $$SELECT date_trunc('week', taken), max(fee) FROM test WHERE taken >= '2024-01-09 10:15' GROUP BY 1$$
]::text AS fine \gset
SELECT cube_recommend(:'fine');
SELECT * FROM take(:'fine');

-- One sum serves any shift of it.
SELECT ARRAY['SELECT kind, sum(tubes + 1), avg(7 - tubes) FROM test GROUP BY 1']::text AS shifted \gset
SELECT cube_recommend(:'shifted');
SELECT * FROM take(:'shifted', others => '{"SELECT kind + 2, sum(tubes - 5) FROM test GROUP BY 1"}');

-- Cells are sorted by what lets the scan skip most of them.
CREATE TABLE dose AS
SELECT i % 4001 AS drug, i % 7 AS ward, i % 11 AS shift, i % 13 AS grams FROM generate_series(1, 150000) AS i;
ANALYZE dose;
SELECT cube_recommend(ARRAY['SELECT ward, shift, sum(grams) FROM dose WHERE drug = $1 GROUP BY 1, 2']);

-- A cell for each row is worth having where only the best groups are returned.
SELECT * FROM take(ARRAY['SELECT id, 7, sum(fee) FROM test GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 5']);

-- A condition that keeps a measure from failing stays with it.
SELECT * FROM take(ARRAY[
    'SELECT sum(CASE WHEN tubes > 0 THEN 720 / tubes END) FROM test',
    'SELECT sum(360 / tubes) FILTER (WHERE tubes > 0) FROM test',
    'SELECT kind, (array_agg(fee ORDER BY id))[1], percentile_disc(0.5) WITHIN GROUP (ORDER BY tubes)
     FROM test GROUP BY 1']);

-- Levels that only ignore repeats, the arms of a UNION ALL, and a second fact table.
CREATE TABLE visit AS
SELECT i % 20 AS kind, i % 6 AS doctor, i % 45 AS minutes FROM generate_series(1, 20000) AS i;
ANALYZE visit;
SELECT t.* FROM unnest(ARRAY[
    'SELECT * FROM "Test kind" WHERE kind IN (SELECT kind FROM test WHERE tubes = 8 AND urgency = 2)',
    'SELECT * FROM "Test kind" k WHERE NOT EXISTS (SELECT FROM visit WHERE kind = k.kind AND doctor = 1)',
    'SELECT tubes FROM test EXCEPT SELECT doctor FROM visit',
    'SELECT kind, sum(n) FROM (SELECT kind, tubes FROM test UNION ALL SELECT kind, minutes FROM visit)
     AS u (kind, n) GROUP BY 1',
    'SELECT urgency, count(*), max(minutes) FROM test JOIN visit USING (kind)
     WHERE tubes = 1 AND minutes = 5 GROUP BY 1'
]) AS q, take(ARRAY[q]) AS t;

-- Where no general cube fits, one of just the query's rows may.  The cubes stay within the budget.
SELECT ARRAY[
    $$SELECT note, sum(fee) FROM test WHERE kind = 3 AND urgency = 0 GROUP BY 1$$,
    $$SELECT day, kind, count(DISTINCT note) FROM test GROUP BY 1, 2$$,
    $$SELECT tubes, sum(fee) FROM test GROUP BY 1$$
]::text AS wide \gset
SELECT cube_recommend(:'wide', '500kB');
SELECT * FROM take(:'wide', '500kB');
SELECT cube_recommend(:'wide', '0');
SELECT cube_recommend(:'wide', '-1MB');
SELECT cube_recommend(:'wide', 'plenty');
SELECT cube_recommend(NULL, '1GB');

-- What is left to the tables, and why.
SELECT cube_recommend(ARRAY[
    'SELECT note, sum(fee) FROM test GROUP BY 1',
    'SELECT sum(fee) FROM test WHERE patient = $1',
    'SELECT ward, count(*) FROM patient WHERE patient IN (SELECT patient FROM test LIMIT 9) GROUP BY 1',
    'SELECT max("Lab''s name") FROM "Test kind"',
    'SELECT 100 / tubes, count(*) FROM test WHERE tubes > 0 GROUP BY 1',
    'SELECT kind, random() * count(*) FROM test GROUP BY 1',
    'SELECT ward, count(*) FROM test JOIN patient USING (patient) GROUP BY 1',
    'SELECT kind, sum(fee) FROM test WHERE patient BETWEEN 5 AND 6 GROUP BY 1']);

-- The sample runs no function that a user wrote, and reads only what the caller may.
CREATE FUNCTION loud(value integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'called';
    RETURN value;
END $$;
SELECT cube_recommend(ARRAY['SELECT loud(kind), sum(loud(tubes)) FROM test GROUP BY 1']);
ALTER FUNCTION loud STABLE;
SELECT count(*) FROM cube_recommend(ARRAY['SELECT kind, count(*) FROM test WHERE tubes = loud(3) GROUP BY 1']);
CREATE ROLE regress_recommend_reader;
GRANT USAGE ON SCHEMA recommend TO regress_recommend_reader;
GRANT SELECT ON test TO regress_recommend_reader;
SET ROLE regress_recommend_reader;
SELECT cube_recommend(ARRAY['SELECT ward, count(*) FROM test JOIN patient USING (patient) GROUP BY 1',
                            'SELECT kind, count(*) FROM test GROUP BY 1']);
RESET ROLE;
DROP OWNED BY regress_recommend_reader;
DROP ROLE regress_recommend_reader;

-- What policies read is a dimension of every cuboid, even in a parent that no query joins.
ALTER TABLE test ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON test USING (EXISTS (
    SELECT FROM patient p WHERE p.patient = test.patient AND ward = current_setting('app.ward')));
SELECT cube_recommend(ARRAY['SELECT kind, count(*) FROM test GROUP BY 1']);

SET client_min_messages = warning;
DROP SCHEMA recommend CASCADE;
