# A query waits only for the partitions that its filters allow, though one segment spans them all.

setup
{
	CREATE TABLE sales (day int, price int) PARTITION BY RANGE (day);
	CREATE TABLE day_1 PARTITION OF sales FOR VALUES FROM (1) TO (2);
	CREATE TABLE day_2 PARTITION OF sales FOR VALUES FROM (2) TO (3);
	CREATE TABLE later PARTITION OF sales FOR VALUES FROM (3) TO (9) PARTITION BY RANGE (day);
	CREATE TABLE day_3 PARTITION OF later FOR VALUES FROM (3) TO (4);
	INSERT INTO sales VALUES (1, 1), (2, 2), (3, 4);

	CREATE FUNCTION total(day int, OUT answer bigint, OUT source text) AS $$
	DECLARE
		query text := 'SELECT sum(price) FROM sales WHERE day = ' || day;
		plan jsonb;
	BEGIN
		SET LOCAL cuboid.force = on;
		EXECUTE query INTO answer;
		EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
		source := CASE WHEN plan @? '$.**."Live Ranges" ? (@ > 0)' THEN 'live'
		               WHEN plan @? '$.**."Cube"' THEN 'cube' ELSE 'tables' END;
	END $$ LANGUAGE plpgsql;

	DO $$ BEGIN PERFORM cube_create('sales', 'SELECT day, sum(price) FROM sales GROUP BY 1',
		jsonb_build_object('partition_by', 'day', 'segment', 100)); END $$;
}
setup { DO $$ BEGIN PERFORM cube_build('sales'); END $$; }

teardown
{
	SET client_min_messages = warning;
	DROP TABLE sales CASCADE;
	DROP FUNCTION total;
}

session one
step one_begin { BEGIN; }
step one_truncate { TRUNCATE day_1; INSERT INTO sales VALUES (1, 16); }
step one_read { SELECT * FROM total(1); }
step one_end { COMMIT; }

session two
step two_begin { BEGIN; }
step two_truncate { TRUNCATE day_2; INSERT INTO sales VALUES (2, 32); }
step two_truncate_1 { TRUNCATE day_1; }
step two_drop { DROP TABLE day_3; }
step two_read { SELECT * FROM total(2); }
step two_read_3 { SELECT * FROM total(3); }
step two_undo { ROLLBACK; }
step two_end { COMMIT; }

# The cube is new to the reader's connection in each of these.
permutation two_begin two_truncate one_read two_undo one_read
permutation two_begin two_drop one_read two_end one_read two_read_3

# Its own partition is waited for, and stays locked.
permutation two_begin two_truncate_1 one_read two_end
permutation one_begin one_read two_truncate two_truncate_1 one_end one_read

# Two loaders that each check their own day.
permutation one_begin two_begin one_truncate two_truncate one_read two_read one_end two_end
