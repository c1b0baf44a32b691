# What the tests of backups, upgrades and replication share: a database of cubes, and its checks.
package Operations;
use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use Test::More;

our @EXPORT_OK =
  qw(start_node load_cubes build_cubes stored_cells write_sources answers_are_right cubes_answer);

# The queries, by the cube of test/lib/operations.sql that serves them.
my %queries = (
	sales => 'SELECT s.city, f.channel, sum(f.price), count(DISTINCT f.buyer) '
	  . 'FROM store.sale f JOIN store.shop s ON s.id = f.shop GROUP BY 1, 2 ORDER BY 1, 2',
	by_key => 'SELECT s.id, s.city, count(*) '
	  . 'FROM store.visit v JOIN store.shop s ON s.id = v.shop GROUP BY 1, 2 ORDER BY 1',
	q{it's "odd"} => 'SELECT mood, max(store.twice(stars)) FROM store.review '
	  . 'WHERE stars > 1 GROUP BY 1 ORDER BY 1');

sub start_node
{
	my ($name, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init(%options);
	$node->start;
	return $node;
}

sub build_cubes
{
	my ($node, $database) = @_;
	return $node->safe_psql($database, 'SELECT cube_build(cube) FROM cuboid.cubes');
}

sub load_cubes
{
	my ($node, $database) = @_;
	$node->safe_psql($database, '\i test/lib/operations.sql');
	return build_cubes($node, $database);
}

# Everything that the cubes hold, as text. Enum values are stored by OID, which a dump changes.
sub stored_cells
{
	my ($node, $database) = @_;
	return $node->safe_psql(
		$database, q{
		SELECT cube, owner, fact, options, fault FROM cuboid.cubes ORDER BY 1;
		SELECT * FROM cuboid.cuboids WHERE cube IN ('sales', 'by_key') ORDER BY 1, 2;
		SELECT c::text FROM cuboid_data.sales_cells c ORDER BY 1;
		SELECT c::text FROM cuboid_data.by_key_cells c ORDER BY 1});
}

sub write_sources
{
	my ($node, $database) = @_;
	return $node->safe_psql(
		$database, q{
		UPDATE store.sale SET price = price + 1 WHERE day = '2024-01-05';
		INSERT INTO store.visit VALUES (1);
		INSERT INTO store.review VALUES ('glad', (SELECT max(stars) + 1 FROM store.review))});
}

sub answers_are_right
{
	my ($node, $database, $when) = @_;
	my $all = join q{;}, map { $queries{$_} } sort keys %queries;
	return is(
		$node->safe_psql($database, "SET cuboid.force = on; $all"),
		$node->safe_psql($database, "SET cuboid.rewrite = off; $all"),
		"answers are right $when");
}

# The answers are right, and come from stored cells alone.
sub cubes_answer
{
	my ($node, $database, $when) = @_;
	my $plans = $node->safe_psql($database,
		join q{;}, 'SET cuboid.force = on', map { "EXPLAIN ANALYZE $_" } values %queries);

	is_deeply(
		[ sort $plans =~ /^ \s* Cube: \s (.*) $/gmx ],
		[ sort keys %queries ],
		"every cube is used $when");
	unlike($plans, qr/Live \s Ranges: \s [1-9]/x, "nothing is read live $when");
	return answers_are_right($node, $database, $when);
}

1;
