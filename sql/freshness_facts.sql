-- Every way of writing a fact dirties its segment, and no other.
\i test/lib/writes.sql
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE sales (id int PRIMARY KEY, day date, region text, seller int, price numeric, note text,
	order_id int REFERENCES orders ON DELETE CASCADE);
INSERT INTO orders VALUES (1), (2);
INSERT INTO sales SELECT i, date '2024-01-01' + i % 91, 'r' || i % 3, i % 7, i, NULL,
	CASE i WHEN 40 THEN 1 END FROM generate_series(1, 300) i;
SELECT cube_create('sales', $$
	SELECT day, region, count(*), sum(price), avg(price), count(DISTINCT seller)
	FROM sales GROUP BY 1, 2 $$, '{"partition_by": "day", "segment": "1 month"}');
SELECT FROM cube_build('sales');
INSERT INTO probes (query) VALUES
	('SELECT count(*), sum(price), avg(price), count(DISTINCT seller) FROM sales'),
	('SELECT region, sum(price) FROM sales WHERE day < ''2024-02-01'' GROUP BY 1');
SELECT outcome();

CALL try($$INSERT INTO sales VALUES (301, '2024-02-29', 'new', 1, 5)$$);
CALL try($$INSERT INTO sales VALUES (302, NULL, 'r1', 1, 5)$$);
CALL try($$INSERT INTO sales VALUES (303, '2024-04-10', 'r1', 1, 5)$$);
CALL try($$UPDATE sales SET price = price + 1 WHERE id = 1$$);
CALL try($$UPDATE sales SET day = '2024-03-31' WHERE id = 2$$);
CALL try($$UPDATE sales SET day = NULL WHERE id = 35$$);
CALL try($$DELETE FROM sales WHERE id = 70$$);
CALL try($$DELETE FROM orders WHERE id = 1$$);
CALL try($$INSERT INTO sales VALUES (3, '2024-03-01', 'r1', 1, 5)
	ON CONFLICT (id) DO UPDATE SET price = excluded.price$$);
CALL try($$MERGE INTO sales USING (VALUES (4), (36), (304)) v (id) ON sales.id = v.id
	WHEN MATCHED AND v.id = 4 THEN DELETE WHEN MATCHED THEN UPDATE SET region = 'merged'
	WHEN NOT MATCHED THEN INSERT VALUES (v.id, '2024-04-11', 'r1', 1, 1)$$);
CALL try($$WITH gone AS (DELETE FROM sales WHERE id = 37 RETURNING *)
	INSERT INTO sales SELECT id + 1000, day + 31, region, seller, price FROM gone$$);
COPY sales (id, day, region, price) FROM stdin;
305	2024-03-02	copied	1.5
306	2024-03-03	copied	2.5
\.
CALL try('SELECT');

-- An equal value may still print differently.
CALL try($$UPDATE sales SET price = 5.000 WHERE id = 5$$);

-- These change nothing that the cube holds.
CALL try($$UPDATE sales SET note = 'seen', order_id = 2$$);
CALL try($$UPDATE sales SET price = price, day = day$$);
CALL try($$INSERT INTO sales VALUES (1, '2024-03-01') ON CONFLICT DO NOTHING$$);
CALL try($$ALTER TABLE sales ADD extra int DEFAULT 1; CREATE INDEX ON sales (day); ANALYZE sales$$);
CALL try($$ALTER TABLE sales RENAME note TO remark$$);
VACUUM FREEZE sales, pg_trigger;
SELECT outcome();

-- A user's trigger changes a column that the statement does not name.
CREATE FUNCTION reprice() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN new.price := 99; RETURN new; END $$;
CREATE TRIGGER reprice BEFORE UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION reprice();
CALL try($$UPDATE sales SET remark = 'repriced' WHERE id = 38$$);
DROP TRIGGER reprice ON sales;

-- Queries in the middle of a statement see the rows that it has written so far.
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN RAISE NOTICE '% %: %', tg_when, new.id, answers(); RETURN new; END $$;
CREATE TRIGGER a_tell BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER b_tell AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION tell();
CALL try($$INSERT INTO sales VALUES (307, '2024-02-02', 'r1', 1, 1), (308, '2024-01-02', 'r1', 1, 1)$$);
DROP TRIGGER a_tell ON sales;
DROP TRIGGER b_tell ON sales;
INSERT INTO sales VALUES (309, '2024-02-02', 'r1', 1, 1) RETURNING answers();
SELECT FROM cube_build('sales');

-- A stable trigger, deferred, after another has run commands of its own.
CREATE FUNCTION add_order() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN INSERT INTO orders VALUES (new.id); RETURN new; END $$;
CREATE FUNCTION recount() RETURNS trigger STABLE LANGUAGE plpgsql AS $$
	BEGIN
		RAISE NOTICE 'counted %', (SELECT count(*) FROM sales WHERE region = 'deferred');
		RETURN NULL;
	END $$;
CREATE TRIGGER add_order BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION add_order();
CREATE CONSTRAINT TRIGGER recount AFTER INSERT ON sales INITIALLY DEFERRED
	FOR EACH ROW EXECUTE FUNCTION recount();
INSERT INTO sales VALUES (310, '2024-02-02', 'deferred', 1, 1);
DROP FUNCTION add_order, recount CASCADE;
SELECT FROM cube_build('sales');

-- A mark goes with its subtransaction, and is made again.
BEGIN;
SAVEPOINT before_insert;
INSERT INTO sales VALUES (311, '2024-02-02', 'r1', 1, 1);
ROLLBACK TO before_insert;
SELECT outcome();
INSERT INTO sales VALUES (311, '2024-02-02', 'r1', 1, 1);
SELECT outcome();

-- So it is after a build in the same transaction, and a build that is undone gives it back.
SELECT FROM cube_build('sales');
INSERT INTO sales VALUES (312, '2024-02-02', 'r1', 1, 1);
SELECT outcome();
SAVEPOINT before_build;
SELECT FROM cube_build('sales');
ROLLBACK TO before_build;
COMMIT;
CALL try('SELECT');

-- A cursor keeps to its snapshot, whatever its transaction writes and builds.
BEGIN;
DECLARE earlier CURSOR FOR SELECT count(*) FROM sales WHERE region = 'cursor';
INSERT INTO sales VALUES (313, '2024-02-02', 'cursor', 1, 1);
DECLARE later CURSOR FOR SELECT count(*) FROM sales WHERE region = 'cursor';
INSERT INTO sales VALUES (314, '2024-02-02', 'cursor', 1, 1);
SELECT FROM cube_build('sales');
FETCH earlier;
FETCH later;
COMMIT;

-- A build of one range keeps what it learns about the others, and leaves other cubes their marks.
SELECT cube_create('other', 'SELECT seller, max(price) FROM sales GROUP BY 1');
SELECT FROM cube_build('other');
UPDATE sales SET price = 0 WHERE id IN (6, 39);
SELECT FROM cube_build('sales', '2024-01-01', '2024-02-01');
SELECT outcome(), dirty_ranges('other') AS other;
SELECT cube_drop('other');

-- Merging does not clean a segment, with its marks deleted or still there.
UPDATE sales SET price = 0 WHERE id = 71;
BEGIN;
SELECT FROM cube_merge('sales', '2024-01-01', '2024-03-01');
SELECT outcome();
ROLLBACK;
CALL try('SELECT');

-- January and March are built, and February is not.
SELECT FROM cube_purge('sales', '2024-02-01', '2024-03-01');
SELECT to_char(lower(bounds), 'Mon DD') AS first, to_char(upper(bounds), 'Mon DD') AS before, same, live
FROM unnest('{"[2024-01-01,2024-04-01)", "[2024-02-01,2024-03-01)", "[2024-03-01,2024-04-01)",
	"[2024-01-21,2024-02-21)"}'::daterange[]) bounds,
	compare(format('SELECT count(*), count(DISTINCT seller) FROM sales WHERE day >= %L AND day < %L',
		lower(bounds), upper(bounds)));
CALL try($$INSERT INTO sales VALUES (315, '2024-02-02', 'r1', 1, 1)$$);

-- A prepared plan outlives writes and builds.
SET plan_cache_mode = force_generic_plan;
PREPARE total (text) AS SELECT count(*) FROM sales WHERE region = $1;
EXECUTE total('prepared');
INSERT INTO sales VALUES (316, '2024-02-02', 'prepared', 1, 1);
EXECUTE total('prepared');
SELECT FROM cube_build('sales');
EXECUTE total('prepared');
RESET plan_cache_mode;

-- Writes that are meant to pass triggers by.
CALL try($$SET LOCAL session_replication_role = replica;
	INSERT INTO sales VALUES (317, '2024-02-02', 'r1', 1, 1)$$);
CALL try($$ALTER TABLE sales DISABLE TRIGGER ALL; DELETE FROM sales WHERE id = 7$$);
CALL try($$ALTER TABLE sales DISABLE TRIGGER ALL; DELETE FROM sales WHERE id = 8;
	ALTER TABLE sales ENABLE TRIGGER ALL$$);
CALL try($$SET LOCAL session_replication_role = replica; DELETE FROM sales WHERE id = 41$$);
SELECT tgname AS on_delete FROM pg_trigger WHERE tgname ~ '^cuboid_.*delete$' AND tgrelid = 'sales'::regclass \gset
BEGIN;
ALTER TABLE sales DISABLE TRIGGER :on_delete;
SELECT FROM cube_build('sales');
ALTER TABLE sales DISABLE TRIGGER :on_delete;
DELETE FROM sales WHERE id = 9;
ALTER TABLE sales ENABLE ALWAYS TRIGGER :on_delete;
COMMIT;
CALL try('SELECT');
DROP TRIGGER :on_delete ON sales;
CALL try($$DELETE FROM sales WHERE id = 10$$);
CALL try($$DELETE FROM sales WHERE id = 42$$);
VACUUM FULL sales;
CALL try('SELECT');

-- A child table inherits no triggers, and an unlogged table is emptied by a crash.
BEGIN;
CREATE TABLE more_sales () INHERITS (sales);
INSERT INTO more_sales VALUES (318, '2024-02-02', 'r1', 1, 1);
SELECT answers();
ROLLBACK;
BEGIN;
ALTER TABLE sales SET UNLOGGED;
SELECT answers();
ROLLBACK;
SELECT outcome();

-- A new type rewrites the table, though the cube does not read that column.
CALL try($$ALTER TABLE sales ALTER extra TYPE bigint$$);

-- A cube is no archive.
CALL try($$DELETE FROM sales WHERE day < '2024-02-01'$$);

-- A second TRUNCATE in one transaction keeps the table's storage.
BEGIN;
TRUNCATE sales;
SELECT outcome();
INSERT INTO sales VALUES (1, '2024-01-01', 'r1', 1, 1), (2, '2024-02-01', 'r1', 1, 1);
SELECT FROM cube_build('sales');
SELECT outcome();
TRUNCATE sales;
SELECT outcome();
COMMIT;

-- A large write leaves few marks, and they cover it.
CALL try($$INSERT INTO sales VALUES (1, '2024-01-01', 'r1', 1, 1)$$);
INSERT INTO sales SELECT i, date '2024-02-01' + i % 3, 'r1', 1, 1 FROM generate_series(2, 5000) i;
SELECT count(*) AS marks FROM cuboid.marks;
CALL try('SELECT');

-- A cube follows its table, and not the name.
CREATE TABLE sales_new (LIKE sales);
INSERT INTO sales_new VALUES (1, '2024-01-05', 'swapped', 1, 1);
ALTER TABLE sales RENAME TO sales_backup;
ALTER TABLE sales_new RENAME TO sales;
SELECT answers();
SELECT same, cubes FROM compare('SELECT count(*) FROM sales_backup');
SET client_min_messages = warning;
INSERT INTO sales_backup VALUES (0, '2024-01-01', 'r1', 1, 1);
DROP TABLE sales_backup CASCADE;
SELECT answers(), (SELECT count(*) FROM cuboid.marks) AS marks;

-- The conditions of the triggers ignore a cube that does not exist, and check their arguments.
SELECT cuboid.mark_source(0, 0), cuboid.mark_fact(999999, '', current_date),
	cuboid.mark_key(-1, 1, 'key'::text);
SELECT count(*) AS marks FROM cuboid.marks;
SELECT cuboid.mark_source(1, 32);
SELECT cuboid.mark_fact(1, '', 1.5);
SELECT cuboid.mark_fact(1, NULL, 1);
SELECT cuboid.mark_fact(1, '', VARIADIC ARRAY[1]);
SELECT cuboid.mark_key(1, 1, point '(1,1)');

DROP TABLE sales, orders;
DROP FUNCTION reprice, tell;

-- A label that is renamed changes rows without writing them.
CREATE TYPE grade AS ENUM ('good', 'poor');
CREATE TABLE sales AS SELECT unnest(enum_range(NULL::grade)) AS grade, 1 AS price;
UPDATE probes SET query = 'SELECT grade, sum(price), max(grade) FROM sales GROUP BY 1';
SELECT cube_create('sales', query), cube_build('sales') > 0 AS built FROM probes WHERE number = 1;
SELECT answers();
ALTER TYPE grade RENAME VALUE 'good' TO 'fine';
ALTER TYPE grade ADD VALUE 'best' BEFORE 'fine';
SELECT answers();

-- A policy that comes after the build, and after a statement was prepared.
CREATE ROLE regress_cuboid_reader;
GRANT SELECT ON sales TO regress_cuboid_reader;
PREPARE graded AS SELECT sum(price) FROM sales;
SET ROLE regress_cuboid_reader;
EXECUTE graded;
RESET ROLE;
CREATE POLICY only_fine ON sales USING (grade = 'fine');
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
SET ROLE regress_cuboid_reader;
EXECUTE graded;
RESET ROLE;
DROP TABLE sales CASCADE;
DROP TYPE grade;
DROP ROLE regress_cuboid_reader;
