-- cube_verify reports each kind of damage once, and nothing in a sound cube.
SET cuboid.change_log_limit = 0;
SET client_min_messages = warning;
CREATE SCHEMA verify;
SET search_path = verify, public;
\pset footer off

CREATE TABLE shops AS SELECT i AS shop, 'town ' || i % 7 AS town FROM generate_series(1, 40) AS i;
ALTER TABLE shops ADD PRIMARY KEY (shop);
CREATE TABLE orders AS
SELECT i AS id, i % 45 AS shop, 'buyer ' || i % 997 AS buyer, i % 100 * 0.25 AS price,
       sqrt(i) AS weight, md5(i::text) AS note, nullif(i % 11, 0) AS size
FROM generate_series(1, 6000) AS i;
SELECT cube_create('orders', $$
    SELECT s.town, o.id, o.buyer, sum(o.price), avg(o.weight), min(o.note), max(o.size),
           count(DISTINCT o.size), cuboid_approx_percentile(o.weight, 0.5)
    FROM orders o JOIN shops s USING (shop) GROUP BY 1, 2, 3 $$,
    '{"partition_by": "id", "segment": 4000, "budget": "all"}');
SELECT * FROM cube_verify('orders');
SELECT cube_build('orders') IS NOT NULL AS built;
CREATE VIEW faults AS
    SELECT s.range_start, v.cuboid, v.fault
    FROM cube_verify('orders') v LEFT JOIN cuboid.segments s USING (segment);
TABLE faults;
SELECT min(segment) AS first, max(segment) AS last FROM cuboid.segments WHERE cube = 'orders' \gset

-- A changed byte in one segment's block, and in another's states.
BEGIN;
UPDATE cuboid_data.orders_layer_0 SET payload = set_byte(payload, 40, get_byte(payload, 40) # 1)
WHERE segment = :first AND block = 0;
UPDATE cuboid_data.orders_layer_2 SET states = set_byte(states, 3, get_byte(states, 3) # 1)
WHERE segment = :last AND cuboid = 4;
TABLE faults;
ROLLBACK;

-- Two blocks that changed places, and a block from another segment.
BEGIN;
UPDATE cuboid_data.orders_layer_0 AS a SET payload = b.payload, states = b.states
FROM cuboid_data.orders_layer_0 AS b
WHERE a.segment = :first AND b.segment = :first AND a.block + b.block = 1;
UPDATE cuboid_data.orders_layer_2 AS a SET payload = b.payload, states = b.states
FROM cuboid_data.orders_layer_2 AS b
WHERE a.segment = :last AND b.segment = :first AND a.cuboid = 4 AND b.cuboid = 4;
TABLE faults;
ROLLBACK;

-- A query that meets the damage says where it is.
CREATE FUNCTION place_of_error(query text, OUT place text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query;
EXCEPTION WHEN data_corrupted THEN
    GET STACKED DIAGNOSTICS place = PG_EXCEPTION_CONTEXT;
    place := split_part(place, E'\n', 1);
END $$;
BEGIN;
SET LOCAL cuboid.force = on;
UPDATE cuboid_data.orders_layer_2 SET payload = set_byte(payload, 9, get_byte(payload, 9) # 1)
WHERE segment = :last;
SELECT replace(place_of_error('SELECT buyer, count(*) FROM orders GROUP BY 1'), :'last', 'N');
ROLLBACK;

-- A missing block, and a missing table.
BEGIN;
DELETE FROM cuboid_data.orders_layer_0 WHERE segment = :first AND block = 1;
TABLE faults;
ROLLBACK;
BEGIN;
DROP TABLE cuboid_data.orders_layer_2;
SELECT fault, count(*) FROM faults GROUP BY 1;
SELECT cube_build('orders', force => true) IS NOT NULL AS built;
TABLE faults;
ROLLBACK;

-- Dictionary pieces: tampered, missing, and swapped.
BEGIN;
UPDATE cuboid_data.orders_dictionary SET trie = set_byte(trie, 20, get_byte(trie, 20) # 1)
WHERE attribute = 2;
DELETE FROM cuboid_data.orders_dictionary WHERE attribute = 1;
TABLE faults;
SELECT cube_build('orders', force => true) IS NOT NULL AS built;
TABLE faults;
ROLLBACK;
BEGIN;
UPDATE cuboid_data.orders_dictionary AS a SET trie = b.trie FROM cuboid_data.orders_dictionary AS b
WHERE a.attribute IN (0, 2) AND a.attribute + b.attribute = 2;
TABLE faults;
ROLLBACK;

BEGIN;
UPDATE cuboid.segment_catalog SET rows = 1, revision = -1 WHERE id = :first;
SELECT replace(fault, :'first', 'N') AS fault FROM cube_verify('orders');
ROLLBACK;

-- A dirty segment is known to differ from the source.  One whose marks were lost is at fault.
CREATE FUNCTION faults_after(change text, OUT dirty bigint, OUT hidden text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    dirty := count(*) FROM faults;
    DELETE FROM cuboid.marks;
    hidden := string_agg(concat_ws(': ', range_start, fault), '; ') FROM faults;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;
SELECT change, f.* FROM (VALUES
    ('UPDATE orders SET price = price + 0.01 WHERE id = 5'),
    ('UPDATE orders SET price = 2.75 - price WHERE id IN (5, 6)'),
    ('UPDATE orders SET weight = weight + 1 WHERE id = 5000'),
    ('UPDATE orders SET note = ''!'' WHERE id = 5'),
    ('UPDATE orders SET buyer = ''new'' WHERE id = 5'),
    ('UPDATE orders SET size = NULL WHERE id = 5'),
    ('DELETE FROM orders WHERE id = 5'),
    ('INSERT INTO orders (id) VALUES (90000)'),
    ('UPDATE shops SET town = ''town 1'' WHERE shop = 2')) AS changes (change),
    faults_after(change) AS f;

-- A cuboid of so many blocks that its summaries have summaries.
CREATE TABLE readings AS SELECT i AS id, sqrt(i) AS x FROM generate_series(1, 30000) AS i;
SELECT cube_create('readings', format('SELECT id, %s FROM readings GROUP BY 1',
                                      string_agg(format('sum(x + %s)', i), ', ')))
FROM generate_series(1, 10) AS i;
SELECT cube_build('readings') IS NOT NULL AS built;
SELECT max(get_byte(payload, 1)) AS height FROM cuboid_data.readings_layer_0;
SELECT * FROM cube_verify('readings');
SELECT count(*) FROM cuboid_data.readings_cells;

BEGIN READ ONLY;
TABLE faults;
COMMIT;

DROP SCHEMA verify CASCADE;
