# Builds and writes during REINDEX CONCURRENTLY enter their rows in the new index too.

setup
{
	CREATE TABLE sale AS SELECT i % 2 AS day, i::text AS item, i AS price FROM generate_series(1, 10) AS i;
	SELECT FROM cube_create('sales', 'SELECT item, sum(price) FROM sale GROUP BY 1',
		jsonb_build_object('partition_by', 'day', 'segment', 1));
	SELECT FROM cube_build('sales');
}

teardown
{
	SET client_min_messages = warning;
	DROP TABLE sale CASCADE;
}

# An old snapshot holds the REINDEX back once it has filled the new index.
session old
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM pg_am LIMIT 0; }
step release { COMMIT; }

session admin
step layer { REINDEX INDEX CONCURRENTLY cuboid_data.sales_layer_0_pkey; }
step dictionary { REINDEX INDEX CONCURRENTLY cuboid_data.sales_dictionary_pkey; }
step segments { REINDEX INDEX CONCURRENTLY cuboid.segment_catalog_pkey; }
step marks { REINDEX INDEX CONCURRENTLY cuboid.marks_index; }
step total
{
	SET cuboid.force = on;
	SELECT sum(price), count(DISTINCT item), (SELECT used FROM cube_explain(
		'SELECT sum(price), count(DISTINCT item) FROM sale')) FROM sale;
}

session owner
step write { INSERT INTO sale VALUES (0, 'new', 45); }
step build { SELECT FROM cube_build('sales'); }

permutation layer write build release total
permutation dictionary write build release total
permutation segments write build release total
permutation marks write release total
