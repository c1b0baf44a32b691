# Readers at every isolation level get the answer of their own snapshot.

setup
{
	CREATE TABLE shops (id int PRIMARY KEY, city text);
	CREATE TABLE sales (day date, shop int, price int) PARTITION BY RANGE (day);
	CREATE TABLE january PARTITION OF sales FOR VALUES FROM ('2024-01-01') TO ('2024-02-01');
	CREATE TABLE february PARTITION OF sales FOR VALUES FROM ('2024-02-01') TO ('2024-03-01');
	CREATE TABLE march (LIKE sales);
	INSERT INTO shops VALUES (1, 'lima');
	INSERT INTO sales VALUES ('2024-01-01', 1, 1), ('2024-02-01', 1, 2), ('2024-02-01', 2, 4);
	INSERT INTO march VALUES ('2024-03-01', 1, 8);
	CREATE VIEW total AS SELECT city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1;

	-- The answer with cubes, whether it is the answer without, and where it came from.
	CREATE FUNCTION read(OUT answer text, OUT same boolean, OUT source text) AS $$
	DECLARE
		query text := 'SELECT string_agg(t::text, '' '' ORDER BY city) FROM total t';
		plain text;
		plan jsonb;
	BEGIN
		SET LOCAL cuboid.rewrite = off;
		EXECUTE query INTO plain;
		SET LOCAL cuboid.rewrite = on;
		SET LOCAL cuboid.force = on;
		EXECUTE query INTO answer;
		EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
		same := answer IS NOT DISTINCT FROM plain;
		source := CASE WHEN plan @? '$.**."Live Ranges" ? (@ > 0)' THEN 'live'
		               WHEN plan @? '$.**."Cube"' THEN 'cube' ELSE 'tables' END;
	END $$ LANGUAGE plpgsql;

	CREATE FUNCTION create_cube() RETURNS void AS $$
		SELECT cube_create('sales',
			'SELECT day, city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1, 2',
			jsonb_build_object('partition_by', 'day', 'segment', '1 month')) $$ LANGUAGE sql;
	DO $$ BEGIN PERFORM create_cube(); END $$;
}
setup { DO $$ BEGIN PERFORM cube_build('sales'); END $$; }

teardown
{
	SET client_min_messages = warning;
	DO $$ BEGIN PERFORM cube_drop('sales'); END $$;
	DROP VIEW total;
	DROP TABLE IF EXISTS sales, shops, february, march;
	DROP FUNCTION read, create_cube;
}

session reader
setup
{
	SET cuboid.force = on;
	SET plan_cache_mode = force_generic_plan;
	PREPARE prepared AS SELECT * FROM total ORDER BY 1;
}
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; DO $$ BEGIN PERFORM 1; END $$; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO $$ BEGIN PERFORM 1; END $$; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO $$ BEGIN PERFORM 1; END $$; }
step read { SELECT * FROM read(); }
step prepared { EXECUTE prepared; }
step reader_insert { INSERT INTO sales VALUES ('2024-01-02', 1, 64); }
step end { COMMIT; }
teardown { DEALLOCATE prepared; }

session writer
step begin { BEGIN; }
step insert { INSERT INTO sales VALUES ('2024-02-02', 1, 16); }
step commit { COMMIT; }
step add_shop { INSERT INTO shops VALUES (2, 'pune'); }
step rename_shop { UPDATE shops SET city = 'goa' WHERE id = 1; }
step truncate { TRUNCATE february; }
step attach { ALTER TABLE sales ATTACH PARTITION march FOR VALUES FROM ('2024-03-01') TO ('2024-04-01'); }
step detach { ALTER TABLE sales DETACH PARTITION february CONCURRENTLY; }
step unseen
{
	ALTER TABLE february DISABLE TRIGGER ALL;
	UPDATE february SET price = 32;
	ALTER TABLE february ENABLE TRIGGER ALL;
}
step build { DO $$ BEGIN PERFORM cube_build('sales'); END $$; }
step rebuild { DO $$ BEGIN PERFORM cube_build('sales', force => true); END $$; }
step merge { DO $$ BEGIN PERFORM cube_merge('sales'); END $$; }
step writer_reads { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL cuboid.force = on; TABLE total; }

# A write counts once it is visible, and a build changes nothing for an older snapshot.
permutation committed read begin insert read commit read build read end read
permutation repeatable read begin insert read commit read build read end read
permutation serializable read begin insert read commit read build read end read

# So it is for lookups, and when every segment and dictionary is replaced.
permutation committed add_shop read rename_shop read rebuild merge read end
permutation repeatable add_shop read rename_shop read rebuild merge read end
permutation serializable add_shop read rename_shop read rebuild merge read end

# A cached plan.
permutation committed prepared insert prepared build prepared end prepared
permutation repeatable prepared insert prepared build prepared end prepared
permutation serializable prepared insert prepared build prepared end prepared

# TRUNCATE and ATTACH ignore snapshots.
permutation committed truncate read build attach read build read end
permutation repeatable truncate read build attach read build read end
permutation serializable truncate read build attach read build read end

# A write while the triggers are disabled.
permutation committed read unseen read build read end read
permutation repeatable read unseen read build read end read
permutation serializable read unseen read build read end read

# A partition that is half detached.
permutation repeatable read detach read end read

# Write skew fails as it does without a cube.
permutation serializable prepared writer_reads reader_insert insert end commit
