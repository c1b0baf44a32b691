# No write is lost to a build, and builds wait only for one another.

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

session writer
step begin { BEGIN; }
step insert { INSERT INTO sales VALUES ('2024-02-02', 1, 16); }
step add_shop { INSERT INTO shops VALUES (2, 'pune'); }
step commit { COMMIT; }
step prepare { PREPARE TRANSACTION 'freshness'; }
step commit_prepared { COMMIT PREPARED 'freshness'; }
step attach { ALTER TABLE sales ATTACH PARTITION march FOR VALUES FROM ('2024-03-01') TO ('2024-04-01'); }
step detach { ALTER TABLE sales DETACH PARTITION march; }
step disable { ALTER TABLE february DISABLE TRIGGER ALL; }
step read { SELECT * FROM read(); }

session first
step first_begin { BEGIN; }
step first_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO $$ BEGIN PERFORM 1; END $$; }
step drop { DO $$ BEGIN PERFORM cube_drop('sales'); END $$; }
step create { DO $$ BEGIN PERFORM create_cube(); END $$; }
step first_build { DO $$ BEGIN PERFORM cube_build('sales'); END $$; }
step first_rebuild { DO $$ BEGIN PERFORM cube_build('sales', force => true); END $$; }
step first_commit { COMMIT; }
step first_rollback { ROLLBACK; }

session second
step second_build { DO $$ BEGIN PERFORM cube_build('sales'); END $$; }
step second_insert { INSERT INTO sales VALUES ('2024-02-02', 1, 32); }

# A build draws its id after it has taken its snapshot, and before it reads the sources.
step pause { BEGIN; ALTER SEQUENCE cuboid.job_ids CACHE 1; }
step resume { COMMIT; }

# A writer that is open during a build, whose mark equals one that the build deletes.
permutation second_insert begin insert first_build insert commit read first_build read
permutation begin add_shop first_rebuild commit read first_build read
permutation begin insert prepare first_rebuild commit_prepared read first_build read

# A write that commits in the middle of a build.
permutation insert pause first_build insert add_shop resume read first_build read

# A partition that is attached in the middle of a build, and then detached.
permutation pause first_rebuild attach resume read detach read first_build read

# A new cube waits for open writers, and so does a build that mends triggers.
permutation drop begin insert create commit first_build read
permutation disable begin insert first_build commit read

# An older snapshot could miss a write that no trigger saw.
permutation drop first_repeatable insert create first_build first_rollback create first_build read

# Two builds, and writes among them.
permutation insert first_begin first_build insert second_build read first_commit read
permutation insert first_begin first_build insert second_build read first_rollback read
