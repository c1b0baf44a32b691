# Cubes come through pg_dump and pg_restore in every form.
use strict;
use warnings;

use Operations
  qw(start_node load_cubes build_cubes stored_cells write_sources answers_are_right cubes_answer);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('dump');
my $dir = PostgreSQL::Test::Utils::tempdir;
load_cubes($node, 'postgres');
cubes_answer($node, 'postgres', 'before the dump');

# The dump holds writes that no build has seen.
write_sources($node, 'postgres');
my $cells = stored_cells($node, 'postgres');

sub dump_to
{
	my ($file, @options) = @_;
	return $node->command_checks_all([ 'pg_dump', '--no-sync', '-f', "$dir/$file", @options, 'postgres' ],
		0, [qr/\A\z/x], [qr/\A\z/x], "pg_dump @options");
}

sub run_in
{
	my ($database, $program, @options) = @_;
	return $node->command_checks_all([ $program, '-d', $database, @options ],
		0, [qr/^/x], [qr/\A\z/x], "$program into $database");
}

sub new_database
{
	my ($name) = @_;
	$node->safe_psql('postgres', "CREATE DATABASE $name");
	return $name;
}

sub check_restored
{
	my ($database) = @_;
	is(stored_cells($node, $database), $cells, "the cubes are whole in $database");
	answers_are_right($node, $database, "at once in $database");
	is($node->safe_psql($database, q{SELECT count(*) FROM cuboid_data."it's ""odd""_cells"}),
		0, "the former OIDs of an enum are not decoded in $database");
	build_cubes($node, $database);
	cubes_answer($node, $database, "after a build in $database");
	write_sources($node, $database);
	return answers_are_right($node, $database, "after writes in $database");
}

dump_to('plain');
run_in(new_database('plain'), 'psql', '-X', '-f', "$dir/plain");
check_restored('plain');

dump_to('custom', '-Fc');
run_in(new_database('custom'), 'pg_restore', '--single-transaction', "$dir/custom");
check_restored('custom');

dump_to('directory', '-Fd', '-j2');
run_in(new_database('parallel'), 'pg_restore', '-j2', "$dir/directory");
check_restored('parallel');

run_in('plain', 'pg_restore', '--clean', "$dir/custom");
check_restored('plain');

# One connection plans a query without the catalog's rows, copies them in, and sees the cubes.
dump_to('schema', '--schema-only');
run_in(new_database('halves'), 'psql', '-X', '-f', "$dir/schema");
$node->command_ok([ 'pg_restore', '--data-only', '-f', "$dir/data", "$dir/custom" ], 'the data alone');
like(
	$node->safe_psql(
		'halves', "SELECT count(*) FROM store.visit;\n\\i $dir/data\n"
		  . q{SELECT 'cubes: ' || count(dimensions) FROM cuboid.cubes}),
	qr/cubes: \s 3 \z/x,
	'a connection notices restored cubes');
is($node->safe_psql('halves', 'SELECT count(*) FROM cuboid_data.by_key_cells WHERE layer = 0'),
	3, 'and their cells');
build_cubes($node, 'halves');
cubes_answer($node, 'halves', 'after restoring the schema and then the data');

# A schema alone has no cubes. Its tables take writes, and the cubes can be defined again.
run_in(new_database('bare'), 'psql', '-X', '-f', "$dir/schema");
is($node->safe_psql('bare', 'SELECT count(*) FROM cuboid.cubes'), 3, 'a schema has its cubes');
write_sources($node, 'bare');
$node->safe_psql('bare',
	$node->safe_psql('postgres', q{SELECT cube_definition('by_key')}));
$node->safe_psql('bare', "INSERT INTO store.shop VALUES (1, 'Lille')");
write_sources($node, 'bare');
build_cubes($node, 'bare');
is($node->safe_psql('bare', 'SELECT city, count FROM cuboid_data.by_key_cells WHERE layer = 0'),
	'Lille|2', 'a cube takes the place of its remains');
$node->safe_psql('bare', q{SELECT cube_drop('by_key')});
is($node->safe_psql('bare', q{SELECT count(*) FROM pg_trigger WHERE tgrelid = 'store.visit'::regclass}),
	0, 'their triggers included');

# Rewriting a source keeps its rows and changes its storage.
build_cubes($node, 'postgres');
$node->safe_psql('postgres', 'VACUUM FULL; CLUSTER store.shop USING shop_pkey');
answers_are_right($node, 'postgres', 'after VACUUM FULL and CLUSTER');
build_cubes($node, 'postgres');
cubes_answer($node, 'postgres', 'after the next build');

done_testing();
