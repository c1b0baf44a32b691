-- Whatever is damaged, a query is right or raises an error that says where, and what to do.
CREATE SCHEMA corruption;
SET search_path = corruption, public;
CREATE TABLE shop (id integer PRIMARY KEY, town text);
INSERT INTO shop SELECT i, 'town ' || i % 3 FROM generate_series(0, 9) i;
CREATE TABLE sale (day integer, shop integer, item text, buyer integer, price integer);
INSERT INTO sale SELECT i % 2, i % 7, 'item ' || i % 11, i % 13, i FROM generate_series(1, 300) i;
CREATE TABLE click (page integer, weight integer);
INSERT INTO click SELECT i, i FROM generate_series(1, 10000) i;
SELECT cube_create('damaged', $$
    SELECT item, town, sum(price), count(DISTINCT buyer)
    FROM sale JOIN shop ON shop.id = sale.shop GROUP BY 1, 2 $$,
    '{"partition_by": "day", "derived": ["town"], "always": [["item"]], "auto_merge": false}');
SELECT cube_create('tall', 'SELECT page, sum(weight) FROM click GROUP BY 1');
SELECT cube_build('damaged', '0', '1') > 0, cube_build('damaged', '1', '2') > 0, cube_build('tall') > 0;

CREATE TABLE question (name text PRIMARY KEY, query text, answer text);
INSERT INTO question VALUES
    ('items', 'SELECT item, sum(price), count(DISTINCT buyer) FROM sale GROUP BY 1'),
    ('towns', 'SELECT town, sum(price) FROM sale JOIN shop ON shop.id = sale.shop GROUP BY 1'),
    ('pages', 'SELECT sum(weight) FROM click WHERE page > 1');
CREATE FUNCTION answer_to(query text, OUT answer text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT array_agg(q ORDER BY q)::text FROM (%s) AS q', query) INTO answer;
END $$;
SET cuboid.rewrite = off;
UPDATE question SET answer = answer_to(query);

-- The damage is rolled back.
CREATE FUNCTION outcome(damage text, asked text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
    context text;
BEGIN
    EXECUTE damage;
    RAISE '%', (SELECT CASE answer_to(query) WHEN answer THEN 'right' ELSE 'WRONG' END
                FROM question WHERE name = asked);
EXCEPTION WHEN raise_exception OR data_corrupted THEN
    GET STACKED DIAGNOSTICS hint = pg_exception_hint, context = pg_exception_context;
    RETURN regexp_replace(concat_ws(E'\n', SQLERRM, substring(context FROM '^segment[^\n]*'), nullif(hint, '')),
                          '(segment|block) \d+', '\1 N', 'g');
END $$;

CREATE FUNCTION flip(bytes bytea, place integer) RETURNS bytea
RETURN set_byte(bytes, place % length(bytes), get_byte(bytes, place % length(bytes)) # (1 << place % 8));

-- A backend keeps the dictionaries and snapshots that it has read, so these go first in a new one.
\c
LOAD 'cuboid';
SET search_path = corruption, public;
SET cuboid.force = on;
\pset format unaligned
\pset tuples_only on

SELECT outcome('UPDATE cuboid_data.damaged_dictionary SET ' || change, 'items'), count(*)
FROM unnest(ARRAY['first_code = first_code + 100', 'count = count - 1', 'low = flip(low, 3)',
                  'high = ''''', 'checksum = 0', 'trie = NULL', 'attribute = attribute + 100',
                  'generation = generation + 1', 'trie = ''''', 'trie = substr(trie, 2)']) AS change
GROUP BY 1;
SELECT outcome(format('UPDATE cuboid_data.damaged_dictionary SET trie = flip(trie, %s)', i), 'items'), count(*)
FROM generate_series(0, 59) i GROUP BY 1;
SELECT outcome('UPDATE cuboid_data.damaged_snapshot_1 SET payload = flip(payload, 9)', 'towns');
SELECT outcome('UPDATE cuboid_data.damaged_tries_1 SET checksum = 0', 'towns');

-- A bit of every byte of a block, and of its states.
SELECT outcome(format('UPDATE cuboid_data.damaged_layer_1 SET payload = flip(payload, %s)', i), 'items')
FROM generate_series(0, (SELECT max(length(payload)) FROM cuboid_data.damaged_layer_1)) i GROUP BY 1;
SELECT outcome(format('UPDATE cuboid_data.damaged_layer_1 SET states = flip(states, %s)', i), 'items')
FROM generate_series(0, (SELECT max(length(states)) FROM cuboid_data.damaged_layer_1)) i GROUP BY 1;
SELECT outcome('UPDATE cuboid_data.damaged_layer_1 SET ' || change, 'items'), count(*)
FROM unnest(ARRAY['payload = ''''', 'payload = payload || payload', 'states = NULL']) AS change GROUP BY 1;

-- Sound blocks in the wrong place, a damaged summary, and a lost block.
SELECT outcome($$UPDATE cuboid_data.damaged_layer_1 a SET payload = b.payload, states = b.states
                 FROM cuboid_data.damaged_layer_1 b WHERE a.cuboid = b.cuboid AND a.segment <> b.segment$$, 'items');
SELECT outcome('UPDATE cuboid_data.tall_layer_0 SET payload = flip(payload, 12) WHERE get_byte(payload, 1) = 1', 'pages');
SELECT outcome('DELETE FROM cuboid_data.tall_layer_0 WHERE block = 1', 'pages');

-- Every column of a segment's row.  Without its row, a segment is just not built.
CREATE VIEW last_segment AS SELECT * FROM cuboid.segment_catalog
WHERE id = (SELECT max(segment) FROM cuboid.segments WHERE cube = 'damaged');
SELECT outcome(format('UPDATE last_segment SET %I = %1$I %s', attname,
                      CASE atttypid WHEN 'bigint'::regtype THEN '+ 1000' ELSE '|| 1::bigint' END), 'items')
FROM pg_attribute WHERE attrelid = 'last_segment'::regclass AND attname <> 'cube_id' GROUP BY 1;
SELECT outcome($$UPDATE last_segment s SET revision = (SELECT min(revision) FROM cuboid.segment_catalog
                                                       WHERE cube_id = s.cube_id AND rows > 0)$$, 'items');
SELECT outcome('DELETE FROM last_segment', 'items');

-- The advice works.
UPDATE last_segment SET rows = 1;
SET client_min_messages = error;
SELECT cube_build('damaged') > 0;
RESET client_min_messages;
SELECT count(*) AS orphans FROM cuboid_data.damaged_layer_0
WHERE segment NOT IN (SELECT id FROM cuboid.segment_catalog);
SELECT count(*) AS faults FROM cube_verify('damaged');

UPDATE cuboid_data.damaged_dictionary SET checksum = 0;
UPDATE cuboid_data.damaged_tries_1 SET checksum = 0;
UPDATE cuboid_data.damaged_snapshot_1 SET payload = '';
UPDATE cuboid_data.damaged_layer_0 SET payload = '';
DELETE FROM cuboid_data.damaged_layer_1;
\c
LOAD 'cuboid';
SET search_path = corruption, public;
SET cuboid.force = on;
SELECT outcome($$SELECT cube_merge('damaged')$$, 'items');
SELECT cube_build('damaged', force => true) > 0;
SELECT count(*) AS faults FROM cube_verify('damaged');
SELECT name, outcome('SELECT', name), (cube_explain(query)).used FROM question ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA corruption CASCADE;
