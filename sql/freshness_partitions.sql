-- Partitions come and go, and are written directly.
\i test/lib/writes.sql
CREATE TABLE shops (id int PRIMARY KEY, city text) PARTITION BY HASH (id);
CREATE TABLE shops_0 PARTITION OF shops FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE shops_1 PARTITION OF shops FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE sales (day date, shop int, price int, note text) PARTITION BY RANGE (day);
CREATE TABLE january PARTITION OF sales FOR VALUES FROM (MINVALUE) TO ('2024-02-01');
CREATE TABLE february (note text, price int, dropped int, shop int, day date);
ALTER TABLE february DROP dropped;
ALTER TABLE sales ATTACH PARTITION february FOR VALUES FROM ('2024-02-01') TO ('2024-03-01');
CREATE TABLE march PARTITION OF sales FOR VALUES FROM ('2024-03-01') TO ('2024-04-01')
	PARTITION BY LIST (shop);
CREATE TABLE march_1 PARTITION OF march FOR VALUES IN (1);
CREATE TABLE march_rest PARTITION OF march DEFAULT;
INSERT INTO shops SELECT i, 'city ' || i % 2 FROM generate_series(0, 4) i;
INSERT INTO sales SELECT date '2024-01-01' + i % 91, i % 5, i FROM generate_series(1, 300) i;
SELECT cube_create('sales', $$
	SELECT day, city, count(*), sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1, 2 $$,
	'{"partition_by": "day", "segment": "1 month"}');
SELECT FROM cube_build('sales');
INSERT INTO probes (query) VALUES
	('SELECT count(*), sum(price) FROM sales'),
	('SELECT city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1');
SELECT outcome();

CALL try($$INSERT INTO sales VALUES ('2024-02-10', 1, 1)$$);
CALL try($$INSERT INTO february (day, shop, price) VALUES ('2024-02-10', 1, 1)$$);
CALL try($$UPDATE february SET price = 0$$);
CALL try($$UPDATE february SET note = 'harmless'$$);
CALL try($$DELETE FROM march_1 WHERE price < 100$$);
CALL try($$UPDATE sales SET day = day + 60 WHERE day = '2024-01-10'$$);
COPY february (day, shop, price) FROM stdin;
2024-02-11	2	7
\.
CALL try('SELECT');
CALL try($$INSERT INTO shops VALUES (5, 'harmless')$$);
CALL try($$UPDATE shops_1 SET city = 'renamed'$$);

CALL try($$TRUNCATE march_1$$);
CALL try($$ALTER TABLE sales DETACH PARTITION february$$);
CALL try($$UPDATE february SET price = 2$$);
CALL try($$ALTER TABLE sales ATTACH PARTITION february
	FOR VALUES FROM ('2024-02-01') TO ('2024-03-01')$$);
CALL try($$ALTER TABLE sales DETACH PARTITION february; UPDATE february SET price = 3;
	ALTER TABLE sales ATTACH PARTITION february FOR VALUES FROM ('2024-02-01') TO ('2024-03-01')$$);
CALL try($$ALTER TABLE february DISABLE TRIGGER ALL; UPDATE february SET price = 4$$);
CALL try($$UPDATE february SET price = 5$$);
CALL try($$DROP TABLE march_rest$$);
CALL try($$CREATE TABLE april PARTITION OF sales FOR VALUES FROM ('2024-04-01') TO ('2024-05-01')$$);
CALL try($$SET LOCAL session_replication_role = replica;
	INSERT INTO april VALUES ('2024-04-30', 1, 1)$$);
ALTER TABLE sales DETACH PARTITION april CONCURRENTLY;
CALL try('SELECT');

-- A partition that is new in the transaction of a build is truncated in place.
BEGIN;
CREATE TABLE may PARTITION OF sales FOR VALUES FROM ('2024-05-01') TO ('2024-06-01');
INSERT INTO may VALUES ('2024-05-05', 1, 1);
SELECT FROM cube_build('sales');
TRUNCATE may;
COMMIT;
CALL try('SELECT');
CALL try($$INSERT INTO may VALUES ('2024-05-05', 1, 2)$$);
CALL try($$TRUNCATE may$$);

-- An unlogged partition is always read live.
BEGIN;
ALTER TABLE february SET UNLOGGED;
SELECT FROM cube_build('sales');
SELECT outcome();
ROLLBACK;

-- A default partition may hold any day.
CALL try($$CREATE TABLE other PARTITION OF sales DEFAULT$$);
CALL try($$INSERT INTO other VALUES (NULL, 1, 1), ('2024-07-01', 1, 1)$$);
CALL try($$TRUNCATE other$$);
CALL try($$TRUNCATE sales$$);
SELECT cube_drop('sales');
SELECT count(*) AS triggers FROM pg_trigger WHERE tgfoid = 'cuboid.watch'::regproc;
DROP TABLE sales, april;

-- Days listed under a key of another column, and bounds that are not those of the segments.
CREATE TABLE sales (day int, shop int, price int) PARTITION BY LIST (shop);
CREATE TABLE shop_1 PARTITION OF sales FOR VALUES IN (1) PARTITION BY LIST (day);
CREATE TABLE listed PARTITION OF shop_1 FOR VALUES IN (20240131, 20240201);
CREATE TABLE shop_2 PARTITION OF sales FOR VALUES IN (2) PARTITION BY RANGE (day, price);
CREATE TABLE ranged PARTITION OF shop_2 FOR VALUES FROM (20240300, 0) TO (20240401, 5);
INSERT INTO sales VALUES (20240131, 1, 1), (20240201, 1, 2), (20240300, 2, 3), (20240401, 2, 4);
SELECT cube_create('sales', $$
	SELECT day, city, count(*), sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1, 2 $$,
	'{"partition_by": "day", "partition_format": "yyyyMMdd", "segment": "1 month"}');
SELECT FROM cube_build('sales');
BEGIN;
TRUNCATE listed;
SELECT outcome();
ROLLBACK;
CALL try($$TRUNCATE ranged$$);

SELECT cube_drop('sales');
DROP TABLE sales, shops;
