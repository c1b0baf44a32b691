# Under SERIALIZABLE a read from a cube conflicts with the writes that change its answer, and not
# with those to other days.  In each permutation the writer has missed the reader's report, so the
# reader fails exactly if it has also missed the write.

setup
{
	CREATE TABLE shops (id int PRIMARY KEY, city text);
	CREATE TABLE sales (day date, shop int, price int);
	CREATE TABLE visits (day int) PARTITION BY LIST (day);
	CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
	CREATE TABLE visits_2 PARTITION OF visits FOR VALUES IN (2);
	CREATE TABLE reports (total bigint);
	INSERT INTO shops VALUES (1, 'lima');
	INSERT INTO sales VALUES ('2024-01-01', 1, 1), ('2024-01-02', 1, 2), ('2024-01-02', 2, 4),
		('2024-01-03', 1, 8);
	INSERT INTO visits VALUES (1), (2);

	-- Runs the query once, and only from stored cells.
	CREATE FUNCTION report(query text) RETURNS void AS $$
	DECLARE
		plan jsonb;
	BEGIN
		SET LOCAL cuboid.force = on;
		EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
		IF NOT plan @? '$.**."Live Ranges" ? (@ == 0)' THEN
			RAISE 'not answered from the cube';
		END IF;
	END $$ LANGUAGE plpgsql;

	DO $$ BEGIN
		PERFORM cube_create('sales',
			'SELECT day, shop, city, sum(price) FROM sales LEFT JOIN shops ON id = shop GROUP BY 1, 2, 3',
			jsonb_build_object('partition_by', 'day', 'segment', '1 month'));
		PERFORM cube_create('visits', 'SELECT day, count(*) FROM visits GROUP BY 1',
			jsonb_build_object('partition_by', 'day'));
	END $$;
}
setup { DO $$ BEGIN PERFORM cube_build('sales'), cube_build('visits'); END $$; }

teardown
{
	SET client_min_messages = warning;
	DROP TABLE IF EXISTS sales, shops, visits, reports CASCADE;
	DROP FUNCTION report;
}

session reader
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO reports VALUES (0); }
step day { DO $$ BEGIN PERFORM report('SELECT sum(price) FROM sales WHERE day = ''2024-01-02'''); END $$; }
step before { DO $$ BEGIN PERFORM report('SELECT sum(price) FROM sales WHERE day < ''2024-01-03'''); END $$; }
step since { DO $$ BEGIN PERFORM report('SELECT sum(price) FROM sales WHERE day > ''2024-01-01'''); END $$; }
step cities
{
	DO $$ BEGIN
		PERFORM report('SELECT city, sum(price) FROM sales LEFT JOIN shops ON id = shop GROUP BY 1');
	END $$;
}
step visits { DO $$ BEGIN PERFORM report('SELECT count(*) FROM visits WHERE day = 1'); END $$; }
step planned { DO $$ BEGIN EXECUTE 'EXPLAIN SELECT sum(price) FROM sales'; END $$; }
step reported { COMMIT; }

session writer
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; DO $$ BEGIN PERFORM FROM reports; END $$; }
step first { INSERT INTO sales VALUES ('2024-01-01', 1, 16); }
step second { INSERT INTO sales VALUES ('2024-01-02', 1, 16); }
step third { INSERT INTO sales VALUES ('2024-01-03', 1, 16); }
step last { INSERT INTO sales VALUES ('infinity', 1, 16); }
step many
{
	INSERT INTO sales SELECT date '2020-01-01' + i FROM generate_series(1, 1100) i;
	INSERT INTO sales VALUES ('2024-01-02', 1, 16);
}
step change_second { UPDATE sales SET price = 32 WHERE price = 2; }
step change_third { UPDATE sales SET price = 32 WHERE price = 8; }
step move_to_second { UPDATE sales SET day = '2024-01-02' WHERE price = 8; }
step delete_second { DELETE FROM sales WHERE price = 2; }
step move_visit { UPDATE visits SET day = 1 WHERE day = 2; }
step add_shop { INSERT INTO shops VALUES (2, 'pune'); }
step rename_shop { UPDATE shops SET city = 'goa'; }
step empty_sales { TRUNCATE sales; }
step empty_shops { TRUNCATE shops; }
step empty_1 { TRUNCATE visits_1; }
step empty_2 { TRUNCATE visits_2; }
step drop_1 { DROP TABLE visits_1; }
step written { COMMIT; }

session builder
step build { DO $$ BEGIN PERFORM cube_build('sales'); END $$; }
step fold { DO $$ BEGIN PERFORM cube_fold('sales'); END $$; }

# These commit: other days, before and after the read, a lookup that is not joined, and no read.
permutation day first third written reported
permutation first third day written reported
permutation before third last written reported
permutation since first written reported
permutation day rename_shop written reported
permutation planned second written reported
permutation visits reported empty_2 written
permutation day change_third written reported
permutation change_third written fold day reported

# These fail.
permutation day second written reported
permutation second day written reported
permutation second written build day reported
permutation before first written reported
permutation since last written reported
permutation day many written reported
permutation many day written reported
permutation cities add_shop written reported
permutation add_shop cities written reported
permutation cities rename_shop written reported
permutation day change_second written reported
permutation delete_second day written reported
permutation day move_to_second written reported
permutation move_to_second written fold day reported
permutation rename_shop written fold cities reported
permutation visits move_visit written reported

# TRUNCATE and DROP wait for the reader, so the writer is the one to fail.
permutation day reported empty_sales written
permutation cities reported empty_shops written
permutation visits reported empty_1 written
permutation visits reported drop_1 written
