# A small star with a cube, for the tests of freshness.
package Sales;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(create_tables create_cube);

sub create_tables
{
	my ($node) = @_;
	$node->safe_psql(
		'postgres', <<~'SQL');
		CREATE TABLE shops (id int PRIMARY KEY, city text, phone text);
		CREATE TABLE sales (id serial, day date, shop int, buyer int, price int, PRIMARY KEY (id, day))
			PARTITION BY RANGE (day);
		CREATE TABLE january PARTITION OF sales FOR VALUES FROM ('2024-01-01') TO ('2024-02-01');
		CREATE TABLE february PARTITION OF sales FOR VALUES FROM ('2024-02-01') TO ('2024-03-01');
		CREATE TABLE march PARTITION OF sales FOR VALUES FROM ('2024-03-01') TO ('2024-04-01');
		SQL
	return;
}

# Also defines served(): where a query's answer comes from, or WRONG.  Call it in REPEATABLE READ
# where others write.
sub create_cube
{
	my ($node, $segment) = @_;
	$node->safe_psql(
		'postgres', <<~"SQL");
		CREATE EXTENSION cuboid;
		ALTER DATABASE postgres SET cuboid.force = on;
		SELECT cube_create('sales', 'SELECT day, city, count(*), sum(price), count(DISTINCT buyer)
			FROM sales JOIN shops ON shops.id = shop GROUP BY 1, 2',
			'{"partition_by": "day", "segment": "$segment"}');
		SELECT cube_build('sales');
		SQL
	$node->safe_psql(
		'postgres', <<~'SQL');
		CREATE FUNCTION served(query text DEFAULT 'SELECT city, sum(price), count(DISTINCT buyer)
			FROM sales JOIN shops ON shops.id = shop GROUP BY 1') RETURNS text AS $$
		DECLARE
			rows text := format('SELECT array_agg(q::text ORDER BY q::text) FROM (%s) q', query);
			expected text[];
			actual text[];
			plan jsonb;
		BEGIN
			SET LOCAL cuboid.rewrite = off;
			EXECUTE rows INTO expected;
			SET LOCAL cuboid.rewrite = on;
			EXECUTE rows INTO actual;
			EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || rows INTO plan;
			RETURN CASE WHEN actual IS DISTINCT FROM expected
			                THEN format('WRONG: %s for %s', actual, expected)
			            WHEN plan @? '$.**."Live Ranges" ? (@ > 0)' THEN 'live'
			            WHEN plan @? '$.** ? (@."Rows Added" > 0 || @."Rows Removed" > 0)' THEN 'logged'
			            WHEN plan @? '$.**."Cube"' THEN 'cube' ELSE 'tables' END;
		END $$ LANGUAGE plpgsql;
		SQL
	return;
}

1;
