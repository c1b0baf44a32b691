-- Views are seen through where they are simple.  Other sources serve only stale answers, on request.
\i test/lib/writes.sql
CREATE TABLE raw_sales (sold date, shop int, cents int, void boolean, note text);
CREATE TABLE raw_shops (id int PRIMARY KEY, town text);
INSERT INTO raw_shops VALUES (0, 'lima'), (1, 'pune');
INSERT INTO raw_sales SELECT date '2024-01-01' + i, i % 2, 100, i = 5 FROM generate_series(0, 59) i;
CREATE VIEW sales AS SELECT sold AS day, shop, cents / 100 AS price FROM raw_sales WHERE NOT void;
CREATE VIEW shops AS SELECT id, upper(town) AS city FROM raw_shops;
SELECT cube_create('sales', $$
	SELECT day, city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1, 2 $$,
	'{"partition_by": "day", "segment": "1 month"}');
SELECT FROM cube_build('sales');
INSERT INTO probes (query) VALUES
	('SELECT sum(price) FROM sales'),
	('SELECT city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1');
SELECT outcome();
CALL try($$UPDATE raw_sales SET void = false WHERE void$$);
CALL try($$UPDATE raw_sales SET note = 'harmless'$$);
CALL try($$DELETE FROM sales WHERE day = '2024-02-02'$$);
CALL try($$UPDATE raw_shops SET town = 'cusco' WHERE id = 0$$);
CALL try($$CREATE OR REPLACE VIEW sales AS
	SELECT sold AS day, shop, cents / 10 AS price FROM raw_sales WHERE note <> 'void'$$);
CALL try($$UPDATE raw_sales SET note = 'void' WHERE sold = '2024-02-03'$$);

-- The triggers follow a view to another table.
CREATE TABLE new_shops AS TABLE raw_shops;
CALL try($$CREATE OR REPLACE VIEW shops AS SELECT id, upper(town) AS city FROM new_shops$$);
CALL try($$UPDATE raw_shops SET town = 'harmless'$$);
CALL try($$UPDATE new_shops SET town = 'goa' WHERE id = 1$$);
SELECT cube_drop('sales');
DROP VIEW sales, shops;

-- The total of a query as readers get it: always, and if they allow a stale answer.
CREATE FUNCTION totals(query text, OUT exact bigint, OUT stale bigint) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE query INTO exact;
	SET LOCAL cuboid.allow_stale = on;
	EXECUTE query INTO stale;
	RESET cuboid.allow_stale;
END $$;

-- A table: only with the owner's consent.
CREATE TABLE sales AS SELECT sold AS day, shop, 1 AS price FROM raw_sales;
SELECT cube_create('sales', 'SELECT day, sum(price) FROM sales GROUP BY 1');
SELECT FROM cube_build('sales');
DELETE FROM sales WHERE shop = 0;
SELECT * FROM totals('SELECT sum(price) FROM sales');
SELECT cube_alter('sales', '{"allow_stale": true}');
SELECT * FROM totals('SELECT sum(price) FROM sales');
TRUNCATE sales;
SELECT * FROM totals('SELECT sum(price) FROM sales');
SELECT cube_drop('sales');
DROP TABLE sales;

-- A materialized view.
CREATE MATERIALIZED VIEW sales AS SELECT sold AS day, shop, cents AS price FROM raw_sales;
CREATE UNIQUE INDEX ON sales (day);
SELECT cube_create('sales', 'SELECT shop, sum(price) FROM sales GROUP BY 1', '{"allow_stale": true}');
SELECT FROM cube_build('sales');
SELECT dirty, reason FROM cuboid.segments WHERE cube = 'sales';
UPDATE raw_sales SET cents = 200;
REFRESH MATERIALIZED VIEW CONCURRENTLY sales;
SELECT * FROM totals('SELECT sum(price) FROM sales');
REFRESH MATERIALIZED VIEW sales;
SELECT * FROM totals('SELECT sum(price) FROM sales');
SELECT FROM cube_build('sales');
SELECT * FROM totals('SELECT sum(price) FROM sales');
SELECT cube_drop('sales');
DROP MATERIALIZED VIEW sales;

-- A view that cannot be seen through, as a lookup: the facts alone are still served exactly.
CREATE VIEW shops AS SELECT id, max(town) AS city FROM new_shops GROUP BY id;
SELECT cube_create('sales', $$
	SELECT city, sum(cents) FROM raw_sales JOIN shops ON id = shop GROUP BY 1 $$,
	'{"allow_stale": true}');
SELECT FROM cube_build('sales');
UPDATE new_shops SET town = 'goa';
SELECT * FROM totals($$SELECT sum(cents) FROM raw_sales JOIN shops ON id = shop WHERE city = 'goa'$$);
SELECT same, cubes, live FROM compare('SELECT sum(cents) FROM raw_sales');
SELECT cube_drop('sales');
DROP VIEW shops;

-- The same as the fact table.
CREATE VIEW sales AS SELECT DISTINCT shop, cents AS price FROM raw_sales;
SELECT cube_create('sales', 'SELECT shop, sum(price) FROM sales GROUP BY 1', '{"allow_stale": true}');
SELECT FROM cube_build('sales');
UPDATE raw_sales SET cents = 300;
SELECT * FROM totals('SELECT sum(price) FROM sales');
SELECT cube_drop('sales');
DROP VIEW sales;

-- A foreign table, alone and as a partition.
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE archive (day date, price int) SERVER files
	OPTIONS (program 'echo 2023-12-01,10', format 'csv');
SELECT cube_create('sales', 'SELECT day, sum(price) FROM archive GROUP BY 1', '{"allow_stale": true}');
SELECT FROM cube_build('sales');
ALTER FOREIGN TABLE archive OPTIONS (SET program 'echo 2023-12-01,20');
SELECT * FROM totals('SELECT sum(price) FROM archive');
SELECT cube_drop('sales');

CREATE TABLE sales (day date, price int) PARTITION BY RANGE (day);
CREATE TABLE recent PARTITION OF sales FOR VALUES FROM ('2024-01-01') TO (MAXVALUE);
INSERT INTO sales VALUES ('2024-01-01', 1);
SELECT cube_create('sales', 'SELECT day, sum(price) FROM sales GROUP BY 1',
	'{"partition_by": "day", "segment": "1 month", "allow_stale": true}');
ALTER TABLE sales ATTACH PARTITION archive FOR VALUES FROM ('2023-12-01') TO ('2024-01-01');
SELECT FROM cube_build('sales');
ALTER FOREIGN TABLE archive OPTIONS (SET program 'echo 2023-12-01,30');
SELECT dirty_ranges(), * FROM totals('SELECT sum(price) FROM sales');
SELECT cube_drop('sales');

DROP TABLE sales, raw_sales, raw_shops, new_shops;
DROP SERVER files;
DROP EXTENSION file_fdw;
DROP FUNCTION totals;
