-- For every kind of partition column, builds, marks and live ranges agree on where a row belongs.
\i test/lib/writes.sql
SET DateStyle = 'ISO';
SET TimeZone = 'UTC';
INSERT INTO probes (query) VALUES ('SELECT id, sum(price) FROM sales GROUP BY 1');

-- Cuts a cube at the bounds, and then changes each row in turn.
CREATE FUNCTION place(columns text, options jsonb, bounds text[], rows text)
RETURNS TABLE (value text, outcome text) LANGUAGE plpgsql AS $$
DECLARE
	fact record;
BEGIN
	EXECUTE format('CREATE TABLE sales (%s, id serial, price int DEFAULT 1)', columns);
	EXECUTE 'INSERT INTO sales VALUES ' || rows;
	PERFORM cube_create('sales', 'SELECT id, sum(price) FROM sales GROUP BY 1',
		'{"partition_by": "at", "auto_merge": []}' || options);
	PERFORM cube_build('sales', bounds[i], bounds[i + 1]) FROM generate_series(0, cardinality(bounds)) i;
	PERFORM cube_build('sales');
	ASSERT outcome() = 'dirty: none; answers: cube', outcome();
	FOR fact IN SELECT id, to_jsonb(s) - 'id' - 'price' AS columns FROM sales s ORDER BY id LOOP
		BEGIN
			UPDATE sales SET price = 2 WHERE id = fact.id;
			value := concat_ws(' ', fact.columns->>'at', fact.columns->>'hour');
			outcome := outcome();
			RAISE SQLSTATE 'UNDO0';
		EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
			RETURN NEXT;
		END;
	END LOOP;
	PERFORM cube_drop('sales');
	EXECUTE 'DROP TABLE sales';
END $$;

SELECT * FROM place('at date', '{}', '{1999-12-31, 2000, 2000-02, 9999-12-31}', $$
	(NULL), ('-infinity'), ('0044-03-15 BC'), ('1999-12-30'), ('1999-12-31'), ('2000-01-01'),
	('2000-01-31'), ('2000-02-01'), ('9999-12-31'), ('20000-01-01'), ('infinity') $$);
SELECT * FROM place('at timestamp', '{}', '{1999-12-31 23:59, 2000-01-01, 2000-01-01 10:30}', $$
	('-infinity'), ('1999-12-31 23:58:59.999999'), ('1999-12-31 23:59:59.5'), ('2000-01-01'),
	('2000-01-01 10:29:59'), ('2000-01-01 10:30'), ('infinity') $$);

-- A bound without an offset is in the time zone of the session, as in a query.
SET TimeZone = 'Asia/Kolkata';
SELECT * FROM place('at timestamptz', '{}', '{2024-02, 2024-02-01 00:00+00}', $$
	('2024-01-31 18:29+00'), ('2024-01-31 18:30+00'), ('2024-01-31 23:30+00'), ('2024-02-01 00:00+00') $$);
SET TimeZone = 'UTC';

SELECT * FROM place('at date, hour time', '{"partition_by": ["at", "hour"]}',
	'{2024-01-01, 2024-01-01 12:00, 2024-01-02 00:01}', $$
	(NULL, '13:00'), ('2023-12-31', '24:00'), ('2024-01-01', NULL), ('2024-01-01', '11:59:59.9'),
	('2024-01-01', '12:00'), ('2024-01-02', NULL), ('2024-01-02', '00:01'), ('infinity', '01:00') $$);

SELECT * FROM place('at bigint', '{}', '{-5, 0, 9223372036854775806}', $$
	(NULL), (-9223372036854775808), (-6), (-5), (0), (9223372036854775805), (9223372036854775807) $$);
SELECT * FROM place('at smallint', '{}', '{-100000, 10, 100000}', '(-32768), (9), (10), (32767)');

-- A value that is no date goes with the last date that sorts before it.
SELECT * FROM place('at int', '{"partition_format": "yyyyMMdd"}', '{20240201, 2024-03-01}', $$
	(NULL), (-1), (0), (20240131), (20240200), (20240201), (20240231), (20240301), (99999999) $$);
SELECT * FROM place('at bigint', '{"partition_format": "YYYYMMDDHH24MISS"}',
	'{2024-01-01 10:00, 20240101100100}',
	'(20240101095959), (20240101100000), (20240101100099), (20240101100100)');
SELECT * FROM place('at text', '{"partition_format": "yyyy-MM-dd"}', '{2024-02, 2024-03}', $$
	(''), ('2024-01-31'), ('2024-02'), ('2024-02-01'), ('2024-02-30'), ('2024-03-01 10:00'), ('n/a') $$);
SELECT * FROM place('at varchar(20)', '{"partition_format": "yyyy/MM"}', '{2024-01-15, 2024/03}',
	$$('2024/01'), ('2024/02'), ('2024/13'), ('2024/03')$$);
SELECT * FROM place('at char(22)', '{"partition_format": "yyyy-MM-dd''T''HH:mm:ss"}',
	'{2024-01-01, 2024-01-01 08:00}',
	$$('2024-01-01'), ('2024-01-01T07:59:59'), ('2024-01-01T08:00:00')$$);
CREATE DOMAIN business_day AS date CHECK (value > '2000-01-01');
SELECT * FROM place('at business_day', '{}', '{1990, 2024}', $$('2023-12-31'), ('2024-01-01')$$);
DROP DOMAIN business_day;

-- After a thousand positions a transaction's marks get coarser, and still cover its rows.
CREATE TABLE sales (id int, price int);
INSERT INTO sales SELECT i, 1 FROM generate_series(-9999, 19999, 2) i;
SELECT cube_create('sales', 'SELECT id, sum(price) FROM sales GROUP BY 1',
	'{"partition_by": "id", "segment": 5000}');
SELECT FROM cube_build('sales');
INSERT INTO sales SELECT i, 1 FROM generate_series(9998, -4000, -2) i;
SELECT count(*) < 1100 AS few_marks FROM cuboid.marks;
CALL try('SELECT');

-- Changing the partition column starts afresh, whatever the triggers have been renamed to.
SELECT format('ALTER TRIGGER %I ON sales RENAME TO renamed_%s', tgname, tgtype) AS rename
FROM pg_trigger WHERE tgrelid = 'sales'::regclass AND tgname ~ 'insert' \gset
:rename;
CALL try($$SELECT cube_alter('sales', '{"partition_by": "price"}')$$);
CALL try($$INSERT INTO sales VALUES (1, 7000)$$);
SELECT cube_drop('sales');
DROP TABLE sales;

-- Segments cut in UTC serve days in any time zone.
CREATE TABLE sales (at timestamptz, price int);
INSERT INTO sales VALUES ('2024-01-31 23:30+00', 1), ('2024-01-31 12:00+00', 2), ('2024-02-01 01:00+00', 4);
SELECT cube_create('sales', 'SELECT at, sum(price) FROM sales GROUP BY 1',
	'{"partition_by": "at", "segment": "month"}');
SELECT FROM cube_build('sales');
UPDATE probes SET query = 'SELECT at::date, sum(price) FROM sales GROUP BY 1';
SET TimeZone = 'Europe/Madrid';
CALL try($$INSERT INTO sales VALUES ('2024-02-01 00:45', 8)$$);
SET TimeZone = 'Asia/Kolkata';
CALL try($$INSERT INTO sales VALUES ('2024-02-01 05:30', 16)$$);
SELECT cube_drop('sales');
DROP TABLE sales;

-- What cannot be an axis.
CREATE TABLE sales (day date, name text, id int, price numeric);
CREATE FUNCTION partition_by(options jsonb) RETURNS void LANGUAGE sql AS $$
	SELECT cube_create('sales', 'SELECT id, sum(price) FROM sales GROUP BY 1', options) $$;
\set SHOW_CONTEXT never
SELECT partition_by('{"partition_by": "price"}');
SELECT partition_by('{"partition_by": "name"}');
SELECT partition_by('{"partition_by": "name", "partition_format": "dd/MM/yyyy"}');
SELECT partition_by('{"partition_by": "id", "partition_format": "yyyy-MM"}');
SELECT partition_by('{"partition_by": ["day", "name"]}');
SELECT partition_by('{"partition_by": "day", "segment": "30 seconds"}');
SELECT partition_by('{"partition_by": "day", "segment": "-1 day"}');
SELECT partition_by('{"partition_by": "id", "segment": "1 month"}');

DROP TABLE sales;
DROP FUNCTION place, partition_by;
