# TimescaleDB's planner hook looks into every entry of a query, before ours or after it.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $shared = (run_command([ 'pg_config', '--sharedir' ]))[0];
plan skip_all => 'this server has no TimescaleDB' if !-e "$shared/extension/timescaledb.control";

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', <<'CONF');
shared_preload_libraries = 'timescaledb'
timescaledb.max_background_workers = 0
cuboid.force = on
CONF
$node->start;
$node->safe_psql('postgres', <<'SQL');
CREATE EXTENSION timescaledb;
CREATE EXTENSION cuboid;
CREATE TABLE fact AS SELECT i % 3 AS g, i AS x FROM generate_series(1, 9) AS i;
CREATE VIEW facts AS SELECT g, x FROM fact;
SELECT cube_create('c', 'SELECT g, sum(x) FROM fact GROUP BY 1');
SELECT cube_build('c');
SQL

# TimescaleDB installs its hook at a connection's first query, and the last hook is called first.
my $query = 'SELECT g, sum(x) FROM facts GROUP BY 1 ORDER BY 1';
my %orders = (
	'after ours' => q{SELECT 1 WHERE false; LOAD 'cuboid'},
	'before ours' => q{LOAD 'cuboid'});

for my $order (sort keys %orders)
{
	is($node->safe_psql('postgres', "$orders{$order}; $query"),
		"0|18\n1|12\n2|15", "a view is read with that hook $order");
	like($node->safe_psql('postgres', "$orders{$order}; EXPLAIN $query"),
		qr/CuboidScan/x, 'from the cube');
}

done_testing();
