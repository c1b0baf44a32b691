# A running job is visible, queues the next one, holds up nobody else, and can be resumed.
#
# A build stops at February's rows for as long as the gate is shut.

setup
{
	SET client_min_messages = warning;
	CREATE FUNCTION gated(day date) RETURNS date IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		IF extract(month FROM day) = 2 THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN day;
	END $$;
	CREATE TABLE sales AS
	SELECT date '2023-01-01' + i AS day, i % 3 AS shop FROM generate_series(0, 119) AS i;
	SELECT FROM cube_create('sales', 'SELECT gated(day), shop, count(*) FROM sales GROUP BY 1, 2',
							jsonb_build_object('partition_by', 'day', 'segment', '1 month'));
}

teardown
{
	SET client_min_messages = warning;
	DROP TABLE sales CASCADE;
	DROP FUNCTION gated;
}

session builder
setup { SET application_name = builder; SET client_min_messages = warning; }
step build { SELECT cube_build('sales') IS NOT NULL AS worked; }
step rebuild { SELECT cube_build('sales', force => true) IS NOT NULL AS worked; }
step maintain { CALL cube_maintain('sales'); }

session second
step build_too { SELECT cube_build('sales') IS NOT NULL AS worked; }
step drop { SELECT FROM cube_drop('sales'); }

session other
setup { SET cuboid.force = on; SET DateStyle = ISO; }
step shut { SELECT FROM pg_advisory_lock(1); }
step open { SELECT FROM pg_advisory_unlock(1); }
step hold_layer { BEGIN; LOCK cuboid_data.sales_layer_1 IN SHARE MODE; }
step commit { COMMIT; }
step read { SELECT count(*) FROM sales; }
step write { INSERT INTO sales VALUES ('2023-03-15', 1); }
step progress { SELECT cube, phase, layer, cuboids_done, cuboids_total, rows_done FROM cuboid.progress; }
step segments { SELECT range_start, rows, dirty FROM cuboid.segments ORDER BY 1; }
step jobs { SELECT kind, rows FROM cuboid.jobs ORDER BY job; }
step cancel
{
	SELECT FROM pg_stat_activity, pg_cancel_backend(pid) WHERE application_name = 'builder';
}

# The second build finds nothing left to do.
permutation shut build build_too(build) progress open progress jobs

# A write during a build is not lost: it leaves its segment dirty.
permutation build hold_layer rebuild progress read write read commit segments read

# A cancelled build leaves nothing.
permutation shut build cancel(build) progress segments jobs open

# A cancelled maintenance keeps its finished segments, and the next one builds only the others.
permutation shut maintain cancel(maintain) segments open maintain segments jobs

# A cube that is dropped between two segments ends its maintenance.
permutation shut maintain(drop) drop open segments
