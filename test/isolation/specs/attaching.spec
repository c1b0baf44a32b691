# A partition that is attached while a query runs is in its answer wholly or not at all.

setup
{
	CREATE TABLE sale (at timestamptz, kind text, price int) PARTITION BY LIST (kind);
	CREATE TABLE sale_a PARTITION OF sale FOR VALUES IN ('a');
	CREATE TABLE sale_b (LIKE sale);
	INSERT INTO sale VALUES ('2024-01-05 0:00Z', 'a', 1), ('2024-02-10 0:01Z', 'a', 2);
	INSERT INTO sale_b VALUES ('2024-02-05 0:00Z', 'b', 10), ('2024-02-10 0:01Z', 'b', 100);
	SELECT cube_create('sales', 'SELECT at::date, kind, sum(price) FROM sale GROUP BY 1, 2');
	SELECT cube_build('sales');
	CREATE FUNCTION pause(text) RETURNS boolean STABLE LANGUAGE plpgsql
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); PERFORM FROM pg_shseclabel; RETURN true; END';
}

teardown
{
	SET client_min_messages = error;
	DROP TABLE sale CASCADE;
	DROP FUNCTION pause;
}

session loader
step hold { SELECT FROM pg_advisory_lock(1); }
step attach
{
	ALTER TABLE sale ATTACH PARTITION sale_b FOR VALUES IN ('b');
}
step release { SELECT FROM pg_advisory_unlock(1); }

# The last minutes of the range come from the table, after the cells have been filtered.
# A new lock, such as the function's on a catalog, brings the news of the partition.
session reader
setup { LOAD 'cuboid'; SET cuboid.force = on; }
step total { SELECT sum(price) FROM sale WHERE at < '2024-02-10 0:05Z' AND pause(kind); }
step hits { SELECT sum(hits) FROM cuboid.workload WHERE cube = 'sales'; }

permutation hold total attach release hits total
