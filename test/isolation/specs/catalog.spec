# Creating, altering and dropping a cube beside other connections.

setup
{
	CREATE TABLE shop AS SELECT i AS id, 'city ' || i AS city FROM generate_series(0, 2) AS i;
	CREATE TABLE sale AS SELECT i % 3 AS shop, i AS price FROM generate_series(1, 30) AS i;
	SELECT FROM cube_create('sales',
		'SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1');
	SELECT FROM cube_build('sales');
}

teardown
{
	SET client_min_messages = warning;
	DROP TABLE sale, shop CASCADE;
}

session owner
setup { BEGIN; }
step lock_lookup { LOCK shop; }
step build { SELECT cube_build('sales', force => true) > 0 AS built; }
step disable { SELECT FROM cube_alter('sales', jsonb_build_object('enabled', false)); }
step drop { SELECT FROM cube_drop('sales'); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session other
setup { LOAD 'cuboid'; SET cuboid.force = on; }
step total { SELECT sum(price) FROM sale; }
step used { SELECT cube, used FROM cube_explain('SELECT sum(price) FROM sale') WHERE used; }
step other_alter { SELECT FROM cube_alter('sales', jsonb_build_object('budget', 2)); }
step other_build { SELECT cube_build('sales', force => true) > 0 AS built; }
step other_drop { SELECT FROM cube_drop('sales'); }
step options { SELECT cube, options FROM cuboid.cubes WHERE cube = 'sales'; }

# A query does not wait for a lookup that only the cube reads.
permutation lock_lookup total commit used

# Other connections follow a change when it commits.
permutation used disable used commit used
permutation used drop total commit used
permutation used drop total rollback used

# Changes queue up, and none is lost.
permutation disable other_alter commit options
permutation build other_drop commit options
permutation drop other_alter commit
permutation drop other_build commit
