# Creating, replacing and dropping a cube, beside an application that must not notice.

setup
{
	CREATE TABLE shop (id int PRIMARY KEY, city text);
	CREATE TABLE sale (shop int, kind int, price int);
	INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Rome');
	INSERT INTO sale SELECT 1 + i % 2, i % 3, i FROM generate_series(1, 30) i;
	SELECT cube_create('sales', 'SELECT sum(price) FROM sale');
	SELECT cube_build('sales');
	CREATE FUNCTION source(query text) RETURNS text AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN jsonb_path_query_array(plan, '$.**.Cube') ->> 0;
	END $$ LANGUAGE plpgsql;
}

teardown
{
	SET client_min_messages = error;
	DROP TABLE sale, shop CASCADE;
	DROP FUNCTION source;
}

session migration
setup { SET client_min_messages = warning; }
step begin { BEGIN; }
step replace
{
	SELECT FROM cube_replace('sales',
		'SELECT city, kind, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1, 2');
}
step create
{
	SELECT FROM cube_create('cities', 'SELECT city, count(*) FROM sale JOIN shop ON id = shop GROUP BY 1');
}
step repartition { SELECT FROM cube_alter('sales', jsonb_build_object('partition_by', 'kind')); }
step drop { SELECT FROM cube_drop('sales'); }
step retype_city { ALTER TABLE shop ALTER city TYPE varchar(9); }
step impatient { SET lock_timeout = '100ms'; }
step patient { RESET lock_timeout; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session app
setup { LOAD 'cuboid'; SET cuboid.force = on; }
step app_begin { BEGIN; }
step app_prepare { PREPARE total AS SELECT sum(price) FROM sale; }
step app_execute { EXECUTE total; }
step app_source { SELECT source('EXECUTE total'); }
step app_forget { DEALLOCATE total; }
step app_scan { SELECT max(price) FROM sale, shop; }
step app_shop { UPDATE shop SET city = 'Bern' WHERE id = 1; }
step app_sale { INSERT INTO sale VALUES (1, 1, 1000); }
step app_commit { COMMIT; }

session other
setup { LOAD 'cuboid'; SET cuboid.force = on; }
step total { SELECT sum(price), source('SELECT sum(price) FROM sale') FROM sale; }
step cities
{
	SELECT city, sum(price), source('SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1')
	FROM sale JOIN shop ON id = shop GROUP BY 1 ORDER BY 1;
}
step bulk { INSERT INTO sale SELECT 2, 0, 1 FROM generate_series(1, 2000); }
step retype { ALTER TABLE sale ALTER price TYPE bigint; }
step retype_lookup { ALTER TABLE shop ALTER city TYPE varchar(9); }
step same_drop { SELECT FROM cube_drop('sales'); }
step shops { SELECT count(*) FROM shop; }
step same_replace
{
	SELECT cube_replace('sales',
		'SELECT city, kind, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1, 2') IS NULL AS skipped;
}
step dirty { SELECT cube, status, pending_changes FROM cuboid.cubes; }
step triggers { SELECT count(*) FROM pg_trigger WHERE tgrelid = 'shop'::regclass; }

# Until the commit readers use the old cube, and the new one misses no write, logged or marked.
permutation begin replace total cities app_shop app_sale total commit dirty cities
permutation begin replace bulk commit dirty cities
permutation begin replace app_sale triggers rollback triggers total

# Nor does cube_create hold up writers, in a transaction that goes on.
permutation begin create app_shop app_sale rollback triggers

# A prepared statement moves over.
permutation app_prepare app_execute begin replace app_execute app_source commit app_execute app_source app_forget

# Two migrations make the cube once.
permutation begin replace same_replace commit

# An open reader of the tables holds up nothing.  One of the cube holds up only us.
permutation app_begin app_scan replace create repartition drop app_commit
permutation app_prepare app_execute app_begin app_execute replace app_sale app_execute app_commit total app_forget
permutation app_prepare begin drop app_begin app_execute commit app_sale app_execute app_commit total app_forget

# A writer that goes from the lookup to the fact table meets no deadlock.
permutation app_begin app_shop create app_sale(*) app_commit triggers
permutation app_begin app_shop replace app_sale app_commit cities

# lock_timeout bounds the whole wait.
permutation app_begin app_shop impatient create(*) patient app_commit triggers

# A change of type, or a call by name, applies to the cube that is there once it has waited.
permutation begin replace retype commit dirty total
permutation begin replace retype_lookup commit dirty cities
permutation begin create retype_lookup rollback triggers
permutation begin replace same_drop commit dirty

# A new type for a lookup's column waits for the cube's readers before it locks the lookup.
permutation replace app_prepare app_begin app_execute retype_city shops app_commit app_forget
