# Each logged change reaches each cube exactly once, whoever folds, builds or trims meanwhile.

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

	-- For the query of each cube: its answer, whether that is right, and what it was made of.
	CREATE FUNCTION read() RETURNS TABLE (answer text, same boolean, made_of text) AS $$
	DECLARE
		query text;
		plain text;
		plan jsonb;
	BEGIN
		FOREACH query IN ARRAY ARRAY[
			'SELECT city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1',
			'SELECT shop, count(*), avg(price * 2)::int FROM sales GROUP BY 1']
		LOOP
			query := format('SELECT string_agg(t::text, '' '' ORDER BY t::text) FROM (%s) t', query);
			SET LOCAL cuboid.rewrite = off;
			EXECUTE query INTO plain;
			SET LOCAL cuboid.rewrite = on;
			SET LOCAL cuboid.force = on;
			EXECUTE query INTO answer;
			EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
			same := answer IS NOT DISTINCT FROM plain;
			made_of := concat_ws(' + ',
				coalesce(jsonb_path_query_array(plan, '$.**."Cube"') ->> 0, 'tables'),
				CASE WHEN plan @? '$.**."Corrections Read" ? (@ > 0)' THEN 'corrections' END,
				CASE WHEN plan @? '$.**."Logged Changes" ? (@ > 0)' THEN 'log' END,
				CASE WHEN plan @? '$.**."Live Ranges" ? (@ > 0)' THEN 'live' END);
			RETURN NEXT;
		END LOOP;
	END $$ LANGUAGE plpgsql;

	DO $$ BEGIN
		PERFORM cube_create('cities',
			'SELECT day, city, sum(price) FROM sales JOIN shops ON id = shop GROUP BY 1, 2',
			jsonb_build_object('partition_by', 'day', 'segment', '1 month'));
		PERFORM cube_create('counts', 'SELECT shop, count(*), avg(price * 2) FROM sales GROUP BY 1');
	END $$;
}
setup { DO $$ BEGIN PERFORM cube_build('cities'); END $$; }

teardown
{
	SET client_min_messages = warning;
	DO $$ BEGIN PERFORM cube_drop(cube) FROM cuboid.cubes; END $$;
	DROP TABLE sales, shops;
	DROP TABLE IF EXISTS march;
	DROP FUNCTION read;
}

session writer
step begin { BEGIN; }
step insert { INSERT INTO sales VALUES ('2024-02-02', 1, 16); }
step move { UPDATE sales SET day = '2024-02-03', price = 32 WHERE price = 1; }
step rename_shop { UPDATE shops SET city = 'goa' WHERE id = 1; }
step add_shop { INSERT INTO shops VALUES (2, 'pune'); }
step savepoint { SAVEPOINT part; }
step undo { ROLLBACK TO part; }
step commit { COMMIT; }
step prepare { PREPARE TRANSACTION 'change_log'; }
step commit_prepared { COMMIT PREPARED 'change_log'; }
step attach { ALTER TABLE sales ATTACH PARTITION march FOR VALUES FROM ('2024-03-01') TO ('2024-04-01'); }
step detach { ALTER TABLE sales DETACH PARTITION march; }
step flood { DO $$ BEGIN FOR i IN 1 .. 4 LOOP INSERT INTO sales SELECT '2024-01-05', 1, 0 FROM generate_series(1, 1000); COMMIT; END LOOP; END $$; }

session other_writer
step other_insert { INSERT INTO sales VALUES ('2024-01-02', 2, 64); }

# After it has taken its snapshot, a job reads the marks, traces the changes, and draws its id.
step pause { BEGIN; ALTER SEQUENCE cuboid.job_ids CACHE 1; }
step pause_tracing { BEGIN; LOCK cuboid.marks; }
step pause_counts { BEGIN; LOCK cuboid_data.counts_layer_0 IN SHARE MODE; }
step resume { COMMIT; }

session cities
step cities_begin { BEGIN; }
step fold { DO $$ BEGIN PERFORM cube_fold('cities'); END $$; }
step build { DO $$ BEGIN PERFORM cube_build('cities'); END $$; }
step build_january { DO $$ BEGIN PERFORM cube_build('cities', '2024-01-01', '2024-02-01', force => true); END $$; }
step fold_crowded { DO $$ BEGIN SET LOCAL cuboid.change_log_limit = 8; PERFORM cube_fold('cities'); END $$; }
step cities_commit { COMMIT; }
step cities_rollback { ROLLBACK; }

session counts
step counts_begin { BEGIN; }
step counts_fold { DO $$ BEGIN PERFORM cube_fold('counts'); END $$; }
step counts_build { DO $$ BEGIN PERFORM cube_build('counts'); END $$; }
step counts_drop { DO $$ BEGIN PERFORM cube_drop('counts'); END $$; }
step cities_drop { DO $$ BEGIN PERFORM cube_drop('cities'); END $$; }
step counts_commit { COMMIT; }
step counts_rollback { ROLLBACK; }

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; DO $$ BEGIN PERFORM 1; END $$; }
step read { SELECT * FROM read(); }
step release { COMMIT; }

session watcher
step entries { SELECT count(*) AS entries FROM cuboid.change_log WHERE feed > 0 AND length(entry) > 1; }
step vacuum { VACUUM cuboid.change_log, cuboid.ledgers, cuboid_data.cities_layer_0, cuboid_data.cities_dictionary; }

# A writer that is open across a fold or a build, while later transactions are consumed.
permutation begin insert other_insert fold move commit read fold read entries
permutation begin rename_shop other_insert build add_shop commit read fold read entries
permutation begin insert savepoint move undo prepare other_insert fold build_january commit_prepared read fold read entries

# A fact and the key that it waits for, each unseen by the other's fold.
permutation begin add_shop other_insert fold commit read fold read

# Writes that commit in the middle of a fold and of a build.
permutation insert pause fold move rename_shop resume read fold read
permutation insert pause build_january move rename_shop resume read fold read

# A fold that is rolled back has consumed nothing.
permutation move cities_begin fold insert read cities_rollback read entries

# A partition that is attached in the middle of a fold, and then detached.
permutation rename_shop pause_tracing fold attach resume detach read build read

# A first build, which others cannot see yet, beside another cube's trim.
permutation counts_begin counts_build insert fold entries counts_commit read counts_fold entries
permutation counts_begin counts_build insert fold counts_rollback build_january entries
permutation insert cities_begin fold move counts_build cities_commit read fold entries

# Two cubes fold at once.  Neither waits, and what both have passed goes with the next fold.
permutation counts_build insert cities_begin fold move counts_fold cities_commit read fold entries

# An old snapshot, across a fold, a trim, a compaction and a vacuum.
permutation insert fold move snapshot read rename_shop fold vacuum read build vacuum read release read

# A cube that lags is abandoned: between its jobs, during one, and under an old snapshot.
permutation counts_build flood snapshot fold_crowded entries read release read counts_fold read counts_build read
permutation counts_build insert pause_counts counts_fold flood fold_crowded entries resume read counts_fold read counts_build read

# cube_drop waits for a fold of its own cube alone.  The other cube keeps its entries.
permutation counts_build insert cities_begin fold cities_drop cities_commit entries read
permutation insert counts_begin cities_drop fold counts_commit entries
permutation counts_build insert counts_begin counts_drop fold counts_rollback entries read
