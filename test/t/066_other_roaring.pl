# Beside a library with its own copy of CRoaring, each calls its own, whichever is loaded first.
use strict;
use warnings;

use Operations qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('other_roaring');
my $other = $node->basedir . '/other_roaring.so';
my ($headers) = run_command([ $ENV{PG_CONFIG}, '--includedir-server' ]);

command_ok(
	[ 'cc', qw(-shared -fPIC -D_GNU_SOURCE -idirafter test/include), "-I$headers", '-o', $other, 'test/lib/other_roaring.c' ],
	'the other library compiles');
$node->safe_psql(
	'postgres', qq{
	CREATE EXTENSION cuboid;
	CREATE FUNCTION calls_its_own() RETURNS boolean AS '$other' LANGUAGE c;
	CREATE TABLE visit AS SELECT i % 2 AS page, i AS visitor FROM generate_series(1, 3000) AS i;
	SELECT cube_create('visits', 'SELECT page, count(DISTINCT visitor) FROM visit GROUP BY 1')});

for my $order ([ $other, 'cuboid' ], [ 'cuboid', $other ])
{
	my $visitors = 'SELECT count(DISTINCT visitor) FROM visit';

	$node->append_conf('postgresql.conf', sprintf q{shared_preload_libraries = '%s, %s'}, @{$order});
	$node->restart;
	$node->safe_psql('postgres', q{SELECT cube_build('visits', force => true)});
	like(
		$node->safe_psql('postgres', "SET cuboid.force = on; $visitors; EXPLAIN $visitors"),
		qr/\A 3000 \n .* Cube: \s visits/sx,
		"cuboid counts with $order->[0] first");
	is($node->safe_psql('postgres', 'SELECT calls_its_own()'), 't', 'and the other library is undisturbed');
}

done_testing();
