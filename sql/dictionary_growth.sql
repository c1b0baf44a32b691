-- Finding a value reads a few rows of the dictionary table, however many builds there have been.
\i test/lib/checks.sql
CREATE SCHEMA growth;
SET search_path = growth, public;
SET cuboid.force = on;
SET cuboid.notice_interval = 0;

CREATE TABLE visits (day integer, session text, ticket bigint);
CREATE INDEX ON visits (day);
SELECT cube_create('visits', $$
    SELECT session, count(DISTINCT ticket), count(*) FROM visits GROUP BY 1 $$,
    '{"partition_by": "day", "segment": 1}');
SELECT cube_create('sessions', 'SELECT count(DISTINCT session) FROM visits',
                   '{"partition_by": "day", "segment": 1}');

-- A day has 400 new random sessions and some of each earlier day.  Tickets grow, with gaps.
CREATE FUNCTION visit(day integer, salt text = '') RETURNS void LANGUAGE sql AS $$
    INSERT INTO visits
    SELECT day, md5(salt || day || '-' || i), day * 1000 + i + i / 50 FROM generate_series(1, 400) i
    UNION ALL
    SELECT day, md5(earlier || '-' || day), NULL FROM generate_series(1, day - 1) earlier $$;
CREATE PROCEDURE live_through(first integer, last integer, salt text = '') LANGUAGE plpgsql AS $$
BEGIN
    FOR day IN first .. last LOOP
        PERFORM visit(day, salt);
        PERFORM cube_build('visits'), cube_build('sessions');
    END LOOP;
END $$;
CREATE VIEW stored AS
    SELECT attribute & 65535 AS column_number,
           (ARRAY['pieces', 'leaves', 'levels', 'filter', 'entries'])[(attribute >> 16 & 255) + 1] AS series,
           count(*) AS rows, sum(count) AS codes
    FROM cuboid_data.visits_dictionary GROUP BY 1, 2 ORDER BY 1, min(attribute);
CREATE VIEW answers AS
    SELECT name, (compare(query)).* FROM (VALUES
        ('distinct', 'SELECT count(DISTINCT session) FROM visits'),
        ('groups', 'SELECT session, count(*), count(DISTINCT ticket) FROM visits GROUP BY 1'),
        ('equal', format('SELECT session, count(*) FROM visits WHERE session = ANY (%L) GROUP BY 1',
            ARRAY(SELECT md5(d || '-' || i) FROM generate_series(1, 45) d, generate_series(395, 405) i))),
        ('range', $$SELECT count(*) FROM visits WHERE session COLLATE "C" < '4'$$)) AS q (name, query);
CREATE VIEW faults AS SELECT fault FROM cube_verify('visits') UNION ALL SELECT fault FROM cube_verify('sessions');

-- Only the random values need the hash index, which has few levels.
CALL live_through(1, 40);
TABLE stored;
TABLE answers;
TABLE faults;

-- The list of pieces and of levels, two directories and leaves, a filter for each level, and then
-- the entries, the directory and the leaf that have the value.
\c
SET cuboid.change_log_limit = 0;
LOAD 'cuboid';
SET search_path = growth, public;
SET cuboid.force = on;
SET cuboid.notice_interval = 0;
BEGIN;
SELECT count(*) FROM visits WHERE session = md5('20-7');
SELECT idx_scan BETWEEN 5 AND 15 AS few_reads FROM pg_stat_xact_user_tables WHERE relname = 'visits_dictionary';
COMMIT;

-- Live rows find the codes of the values that are stored.
SELECT visit(41);
TABLE answers;

-- An older snapshot reads the levels that later builds have merged away.
BEGIN;
DECLARE older CURSOR FOR SELECT count(DISTINCT session) FROM visits;
CALL live_through(42, 44);
SELECT count(DISTINCT session) FROM visits;
FETCH older;
COMMIT;

-- The codes of dropped segments go to other values, which the index must tell from the former ones.
SELECT cube_purge('visits', '38') > 0, cube_purge('sessions', '38') > 0;
SELECT series, codes FROM stored WHERE column_number = 0 AND series IN ('pieces', 'levels');
TABLE answers;
DELETE FROM visits WHERE day = 39;
CALL live_through(45, 46, 'other');
TABLE answers;
TABLE faults;

-- A dictionary with no index, as version 0.1.0 left it, serves, and the next build gives it one.
DELETE FROM cuboid_data.visits_dictionary WHERE attribute >> 16 & 255 > 1;
DELETE FROM cuboid_data.sessions_dictionary WHERE attribute >> 16 & 255 > 1;
SELECT visit(47);
TABLE answers;
SELECT cube_build('visits') > 0, cube_build('sessions') > 0;
SELECT series, rows, codes FROM stored WHERE column_number = 0 AND series IN ('pieces', 'levels');
TABLE answers;
TABLE faults;

-- Damage to each series is found.
CREATE FUNCTION found_after(damage text, series integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    found boolean;
BEGIN
    EXECUTE format('%s WHERE ctid = (SELECT min(ctid) FROM cuboid_data.visits_dictionary '
                   'WHERE attribute & 16777215 = %s << 16)', damage, series);
    found := EXISTS (SELECT FROM faults WHERE fault LIKE 'values of "session": %is corrupt');
    RAISE SQLSTATE 'P0100';
EXCEPTION WHEN SQLSTATE 'P0100' THEN
    RETURN found;
END $$;
SELECT series, found_after('DELETE FROM cuboid_data.visits_dictionary', series) AS missing,
       found_after('UPDATE cuboid_data.visits_dictionary SET trie = substr(trie, 2)', series) AS changed
FROM unnest('{0, 1, 3, 4}'::integer[]) AS series;
SELECT found_after('UPDATE cuboid_data.visits_dictionary SET count = count + 1', 2) AS level_changed;

-- A new generation leaves nothing of the last.
SELECT cube_build('visits', force => true) > 0;
TABLE stored;

-- Values of a page and more, with and without a common prefix, and the empty one.
CREATE TABLE notes (day integer, note text);
SELECT cube_create('notes', 'SELECT note, count(*) FROM notes GROUP BY 1', '{"partition_by": "day"}');
DO $$
BEGIN
    FOR day IN 1 .. 4 LOOP
        INSERT INTO notes
        SELECT day, note FROM generate_series(day * 20, day * 20 + 39) AS i,
            unnest(ARRAY['', repeat(md5(i::text), i * 3), repeat('m', 9000) || md5(i::text),
                         repeat('z', i * 200)]) AS note;
        PERFORM cube_build('notes');
    END LOOP;
END $$;
SELECT * FROM compare('SELECT md5(note), count(*) FROM notes GROUP BY note');
SELECT count(*) = (SELECT sum(count) FROM cuboid_data.notes_dictionary WHERE attribute = 0) AS one_code_each
FROM (SELECT DISTINCT note FROM notes) AS q;
SELECT * FROM cube_verify('notes');

-- Integers with few gaps take about a byte each, and long runs nothing, in whatever order they are built.
CREATE TABLE orders AS
SELECT i AS id FROM generate_series(1::bigint, 120000) AS i WHERE i > 80000 OR i % 997 > 0;
SELECT cube_create('orders', 'SELECT count(DISTINCT id) FROM orders',
                   '{"partition_by": "id", "segment": 20000}');
CALL cube_maintain('orders');
SELECT sum(length(trie)) < 100000 AS small, max(attribute >> 16) < 2 AS no_index,
       sum(count) FILTER (WHERE trie IS NULL) AS in_runs
FROM cuboid_data.orders_dictionary;
INSERT INTO orders SELECT generate_series(990, 1000);
SELECT * FROM compare('SELECT count(DISTINCT id) FROM orders');

-- Testing a value for each row is left to the table, and groups are expected by the dictionary.
CREATE TABLE hashes AS SELECT md5(i::text) AS hash, i % 2 AS kind FROM generate_series(1, 20000) AS i;
ANALYZE hashes;
SELECT cube_create('hashes', 'SELECT hash, kind, count(*) FROM hashes GROUP BY 1, 2');
SELECT cube_build('hashes') > 0;
RESET cuboid.force;
SELECT filter, (cube_explain('SELECT count(*) FROM hashes WHERE ' || filter)).used
FROM unnest(ARRAY[$$hash LIKE '%abc%'$$, $$hash = md5('7')$$, 'kind = 1']) AS filter;
SET cuboid.force = on;
DO $$
DECLARE
    plan jsonb;
BEGIN
    EXPLAIN (FORMAT json) SELECT hash, count(*) FROM hashes GROUP BY 1 INTO plan;
    RAISE NOTICE 'groups expected: %', plan #> '{0, Plan, Plan Rows}';
END $$;

SET client_min_messages = warning;
DROP SCHEMA growth CASCADE;
