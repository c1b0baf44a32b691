-- A change to a lookup affects the queries that join it, and a harmless one none.
\i test/lib/writes.sql
CREATE TABLE countries (code varchar(2) PRIMARY KEY, name text, anthem text);
CREATE TABLE accounts (id bigint PRIMARY KEY, country text, phone text);
CREATE TABLE categories (site int, id int, name text, UNIQUE (id, site));
CREATE TABLE sales (day date, buyer int, seller int, site int, category int, price int);
INSERT INTO countries VALUES ('es', 'Spain'), ('in', 'India');
INSERT INTO accounts SELECT i, (ARRAY['es', 'in'])[i % 2 + 1] FROM generate_series(1, 10) i;
INSERT INTO accounts VALUES (11, 'pe');
INSERT INTO categories SELECT i % 2, i / 2, 'c' || i FROM generate_series(0, 5) i;
INSERT INTO sales SELECT date '2024-01-01' + i % 91, i % 10 + 1, i % 7 + 1, i % 2, i % 3, i
FROM generate_series(1, 300) i;
INSERT INTO sales VALUES ('2024-01-15', 100, 1, 0, 0, 1), ('2024-02-15', 11, 1, 0, 0, 1),
	('2024-03-15', 1, 1, 7, 8, 1), ('2024-03-16', NULL, 200, NULL, 1, 1);
SELECT cube_create('sales', $$
	SELECT s.day, c.name AS buyer_country, seller.country AS seller_country, g.name AS category,
	       count(*), sum(price)
	FROM sales s
	JOIN accounts buyer ON buyer.id = s.buyer
	JOIN countries c ON c.code = buyer.country
	LEFT JOIN accounts seller ON seller.id = s.seller
	JOIN categories g ON g.site = s.site AND g.id = s.category
	GROUP BY 1, 2, 3, 4 $$, '{"partition_by": "day", "segment": "1 month"}');
SELECT FROM cube_build('sales');

-- The facts alone, by the buyer's country, by the seller's, and by category.
INSERT INTO probes (query) VALUES
	('SELECT count(*), sum(price) FROM sales'),
	('SELECT c.name, sum(price) FROM sales s JOIN accounts a ON a.id = s.buyer
	  JOIN countries c ON c.code = a.country GROUP BY 1'),
	('SELECT a.country, sum(price) FROM sales s LEFT JOIN accounts a ON a.id = s.seller GROUP BY 1'),
	('SELECT g.name, count(*) FROM sales s
	  JOIN categories g ON g.site = s.site AND g.id = s.category GROUP BY 1');
SELECT outcome();

-- Harmless.
CALL try($$INSERT INTO accounts VALUES (12, 'es'), (13, 'xx')$$);
CALL try($$INSERT INTO countries VALUES ('xx', 'Nowhere')$$);
CALL try($$INSERT INTO categories VALUES (8, 7, 'crossed'), (NULL, 1, 'no site')$$);
CALL try($$UPDATE accounts SET phone = '555'; UPDATE countries SET anthem = 'la', name = name$$);
CALL try($$INSERT INTO accounts VALUES (1, 'pe', '556')
	ON CONFLICT (id) DO UPDATE SET phone = excluded.phone$$);

-- The rows that facts were waiting for.
CALL try($$INSERT INTO accounts VALUES (100, 'in')$$);
CALL try($$INSERT INTO accounts VALUES (200, 'in')$$);
CALL try($$INSERT INTO countries VALUES ('pe', 'Peru')$$);
CALL try($$INSERT INTO categories VALUES (7, 8, 'late')$$);

-- Real changes.
CALL try($$UPDATE countries SET name = 'Bharat' WHERE code = 'in'$$);
CALL try($$UPDATE accounts SET country = 'pe' WHERE id = 3$$);
CALL try($$UPDATE accounts SET id = 300 WHERE id = 200$$);
CALL try($$DELETE FROM categories WHERE name = 'c1'$$);
CALL try($$TRUNCATE countries$$);
CALL try($$INSERT INTO countries VALUES ('es', 'Spain'), ('in', 'India'), ('pe', 'Peru')$$);

-- A build of one range keeps a lookup's marks for the others.
UPDATE countries SET name = 'Hispania' WHERE code = 'es';
SELECT FROM cube_build('sales', '2024-01-01', '2024-02-01');
CALL try('SELECT');
INSERT INTO accounts VALUES (200, 'es');
SELECT FROM cube_build('sales', '2024-01-01', '2024-02-01');
CALL try('SELECT');

-- A merged segment waits for the keys of its parts.
CALL try($$INSERT INTO sales VALUES ('2024-01-20', 400, 1, 0, 0, 1), ('2024-02-20', 401, 1, 0, 0, 1)$$);
BEGIN;
SELECT FROM cube_merge('sales', '2024-01-01', '2024-03-01');
INSERT INTO accounts VALUES (402, 'es');
SELECT outcome();
INSERT INTO accounts VALUES (401, 'es');
SELECT outcome();
ROLLBACK;

-- Too many new keys to list count against every segment that waits for some,
CALL try($$INSERT INTO accounts SELECT i, 'es' FROM generate_series(10000, 11500) i
	UNION ALL SELECT 400, 'es'$$);

-- and a segment that waits for too many takes any new key for one of them.
CALL try($$INSERT INTO sales SELECT '2024-03-20', i, 1, 0, 0, 1 FROM generate_series(20000, 21500) i$$);
CALL try($$INSERT INTO accounts VALUES (21500, 'in')$$);

-- Without an index that keeps it unique, any new key may be a duplicate.
CALL try($$ALTER TABLE categories DROP CONSTRAINT categories_id_site_key$$);
CALL try($$INSERT INTO categories VALUES (9, 9, 'new')$$);
BEGIN;
INSERT INTO categories VALUES (0, 0, 'duplicate');
SELECT outcome();
ROLLBACK;
CALL try($$ALTER TABLE categories ADD CONSTRAINT later UNIQUE (id, site) INITIALLY DEFERRED$$);
BEGIN;
INSERT INTO categories VALUES (0, 0, 'duplicate');
SELECT outcome();
ROLLBACK;
CALL try($$ALTER TABLE categories DROP CONSTRAINT later;
	CREATE UNIQUE INDEX ON categories (id, site) WHERE name <> 'duplicate';
	CREATE UNIQUE INDEX ON categories (id, site, name)$$);
BEGIN;
INSERT INTO categories VALUES (0, 0, 'duplicate');
SELECT outcome();
ROLLBACK;
CALL try($$CREATE UNIQUE INDEX whole_key ON categories (site, id)$$);
CALL try($$INSERT INTO categories VALUES (10, 10, 'new')$$);
BEGIN;
DROP INDEX whole_key;
INSERT INTO categories VALUES (0, 0, 'duplicate');
SELECT outcome();
ROLLBACK;

-- A writer needs no privilege but that of writing.
CREATE ROLE regress_cuboid_clerk;
GRANT INSERT ON accounts, sales TO regress_cuboid_clerk;
CALL try($$SET ROLE regress_cuboid_clerk; INSERT INTO accounts VALUES (401, 'es');
	INSERT INTO sales VALUES ('2024-01-02', 1, 1, 0, 0, 1); RESET ROLE$$);
DROP OWNED BY regress_cuboid_clerk;
DROP ROLE regress_cuboid_clerk;

SELECT cube_drop('sales');
SELECT count(*) AS triggers FROM pg_trigger WHERE tgfoid = 'cuboid.watch'::regproc;
DROP TABLE sales, accounts, countries, categories;

-- For each kind of key and join: a new row that nobody waits for, and then one that a fact does.
CREATE FUNCTION arrive(fact_type text, lookup_type text, present text, other text, awaited text,
	awaited_as text DEFAULT NULL, condition text DEFAULT 'l.id = s.id', options jsonb DEFAULT '{}',
	OUT harmless text, OUT waited_for text) LANGUAGE plpgsql AS $$
DECLARE
	query text := 'SELECT l.name, sum(s.price) FROM sales s JOIN lookup l ON ' || condition || ' GROUP BY 1';
BEGIN
	EXECUTE format('CREATE TABLE lookup (id %s PRIMARY KEY, name text DEFAULT ''kept'')', lookup_type);
	EXECUTE format('CREATE TABLE sales (day date, id %s, price int DEFAULT 1)', fact_type);
	EXECUTE format('INSERT INTO lookup VALUES (%L)', present);
	EXECUTE format($i$INSERT INTO sales VALUES ('2024-01-01', %L), ('2024-02-01', %L),
		('2024-03-01', %1$L)$i$, present, awaited);
	PERFORM cube_create('sales', query, '{"partition_by": "day", "segment": "1 month"}' || options);
	PERFORM cube_build('sales');
	DELETE FROM probes;
	INSERT INTO probes (query) VALUES (query);
	EXECUTE format('INSERT INTO lookup VALUES (%L)', other);
	harmless := outcome();
	PERFORM cube_build('sales');
	PERFORM cube_merge('sales', '2024-01-01', '2024-04-01') WHERE options ? 'auto_merge';
	EXECUTE format('INSERT INTO lookup VALUES (%L)', coalesce(awaited_as, awaited));
	waited_for := outcome();
	PERFORM cube_drop('sales');
	EXECUTE 'DROP TABLE sales, lookup';
END $$;

SELECT * FROM arrive('smallint', 'bigint', '1', '65534', '-2');
SELECT * FROM arrive('bigint', 'int', '1', '2', '-3');
SELECT * FROM arrive('numeric', 'numeric', '1', '2', '3.0', '3.000');
SELECT * FROM arrive('int', 'numeric', '1', '2', '3', '3.0');
SELECT * FROM arrive('numeric', 'int', '1', '2', '3.0', '3');
SELECT * FROM arrive('real', 'double precision', '1', '2', '-0', '0');
SELECT * FROM arrive('char(5)', 'char(2)', 'a', 'b', 'c');
SELECT * FROM arrive('char(5)', 'text', 'a', 'b', 'c');
SELECT * FROM arrive('name', 'varchar', 'a', 'b', 'c');
SELECT * FROM arrive('date', 'date', '2020-01-01', '2020-01-02', '2020-01-03');
SELECT * FROM arrive('date', 'timestamp', '2020-01-01', '2020-01-02', '2020-01-03');
SELECT * FROM arrive('uuid', 'uuid', repeat('1', 32), repeat('2', 32), repeat('3', 32));
SELECT * FROM arrive('int[]', 'int[]', '{1}', '{2}', '{3}');
SELECT * FROM arrive('text', 'text', 'a', 'b', 'C', 'c', 'l.id = lower(s.id)');
SELECT * FROM arrive('text', 'text', 'a', 'b', 'c', 'C', 'lower(l.id) = s.id');
SELECT * FROM arrive('int', 'int', '1', '2', '3', NULL, $$l.id = s.id AND l.name = 'kept'$$);

-- The fact is not in the cube while it waits, since the cube's filter drops it.
SELECT * FROM arrive('int', 'int', '1', '2', '3', NULL, $$l.id = s.id WHERE l.name = 'kept'$$);
SELECT * FROM arrive('numeric', 'numeric', '1', '2', '3', NULL, $$l.id = s.id WHERE l.name = 'kept'$$);
SELECT * FROM arrive('int', 'int', '1', '2', '3', NULL, $$l.id = s.id WHERE l.name = 'kept'$$,
	'{"auto_merge": []}');
SELECT * FROM arrive('int', 'int', '1', '2', '3', NULL, $$l.id = s.id WHERE l.name = 'kept'$$,
	'{"segment": null}');
SELECT * FROM arrive('int', 'int', '1', '2', '3', options => '{"derived": ["name"]}');
DROP FUNCTION arrive;

-- The filter is on the far end of a snowflake, and at first leaves no fact at all.
CREATE TABLE countries (code text PRIMARY KEY, name text);
CREATE TABLE accounts (id int PRIMARY KEY, country text);
CREATE TABLE sales AS SELECT 1 AS buyer, 10 AS price UNION SELECT 2, 20;
UPDATE probes SET query = $$SELECT code, sum(price) FROM sales JOIN accounts ON id = buyer
	JOIN countries ON code = country WHERE name <> '' GROUP BY 1$$;
SELECT cube_create('sales', query), cube_build('sales') > 0 AS built FROM probes;
CALL try($$INSERT INTO accounts VALUES (1, 'es')$$);
CALL try($$INSERT INTO countries VALUES ('in', 'India')$$);
CALL try($$INSERT INTO countries VALUES ('es', 'Spain')$$);
CALL try($$INSERT INTO accounts VALUES (2, 'in')$$);
SELECT cube_drop('sales');
DROP TABLE sales, accounts, countries;
