# Cubes come through pg_upgrade: from the installation in OLD_INSTALL, or else from this version.
use strict;
use warnings;

use Operations qw(load_cubes build_cubes stored_cells write_sources answers_are_right cubes_answer);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $new = PostgreSQL::Test::Cluster->new('new');
my $old = PostgreSQL::Test::Cluster->new('old', install_path => $ENV{OLD_INSTALL});

# The default differs among versions, and the two clusters must agree.
$_->init(extra => ['--data-checksums']) for $old, $new;

$old->start;
load_cubes($old, 'postgres');
write_sources($old, 'postgres');
my $cells = stored_cells($old, 'postgres');
$old->stop;

chdir $PostgreSQL::Test::Utils::tmp_check or BAIL_OUT("cannot change directory: $!");
command_ok(
	[
		'pg_upgrade', '--no-sync',
		'--old-datadir' => $old->data_dir,
		'--new-datadir' => $new->data_dir,
		'--old-bindir' => $old->config_data('--bindir'),
		'--new-bindir' => $new->config_data('--bindir'),
		'--socketdir' => $new->host,
		'--old-port' => $old->port,
		'--new-port' => $new->port
	],
	'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version)
  or diag(map { substr slurp_file($_), -1000 } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*dump_*');

$new->start;
is(stored_cells($new, 'postgres'), $cells, 'the cubes are whole');
answers_are_right($new, 'postgres', 'at once');
build_cubes($new, 'postgres');
cubes_answer($new, 'postgres', 'after a build');
write_sources($new, 'postgres');
answers_are_right($new, 'postgres', 'after writes');

$new->safe_psql('postgres', 'DROP SCHEMA store CASCADE');
is( $new->safe_psql(
		'postgres', q{SELECT count(*) FROM pg_class WHERE relnamespace = 'cuboid_data'::regnamespace}),
	0,
	'dropping the sources still drops the cubes');

done_testing();
