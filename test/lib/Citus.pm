# A Citus cluster on loopback, whose coordinator has cuboid.
package Citus;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(start_coordinator add_worker query refusal on_workers served plans);

my $SETTINGS = <<'CONF';
shared_preload_libraries = 'citus, cuboid'
listen_addresses = '127.0.0.1'
wal_level = logical
max_wal_senders = 4
max_connections = 60
max_prepared_transactions = 60
max_worker_processes = 16
log_statement = none
citus.local_hostname = '127.0.0.1'
citus.enable_statistics_collection = off
citus.max_adaptive_executor_pool_size = 2
citus.defer_shard_delete_interval = -1
citus.explain_all_tasks = on
citus.shard_count = 4
cuboid.force = on
CONF

my $WITHOUT_CUBES =
  'SET citus.propagate_set_commands = local; BEGIN; SET LOCAL cuboid.rewrite = off;';

my ($coordinator, @workers);

sub _start_node
{
	my ($name) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init;
	$node->append_conf('postgresql.conf', $SETTINGS);
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION citus');
	return $node;
}

# Skips the test file where Citus is not installed.
sub start_coordinator
{
	my $shared = (run_command([ 'pg_config', '--sharedir' ]))[0];
	plan skip_all => 'this server has no Citus'
	  if !-e "$shared/extension/citus.control";

	$coordinator = _start_node('coordinator');
	query('CREATE EXTENSION cuboid');
	query(sprintf q{SELECT citus_set_coordinator_host('127.0.0.1', %d)}, $coordinator->port);
	return $coordinator;
}

sub add_worker
{
	my $worker = _start_node('worker' . (@workers + 1));
	push @workers, $worker;
	query(sprintf q{SELECT citus_add_node('127.0.0.1', %d)}, $worker->port);
	return $worker;
}

sub query
{
	my ($sql) = @_;
	return $coordinator->safe_psql('postgres', "SET client_min_messages = warning;\n$sql");
}

# The error that the statements end in, or nothing.
sub refusal
{
	my ($sql) = @_;
	my ($status, undef, $errors) = $coordinator->psql('postgres', $sql);
	return $status != 0 ? $errors : '';
}

# The sum of a query's value over the workers.
sub on_workers
{
	my ($sql) = @_;
	my $sum = 0;
	$sum += $_->safe_psql('postgres', $sql) for @workers;
	return $sum;
}

# How many shards answer from a cube.
sub plans
{
	my ($sql, $settings) = @_;
	return scalar(() = query(($settings // '') . "EXPLAIN $sql") =~ /Custom[ ]Scan[ ]\(CuboidScan\)/gx);
}

# Tests that a query gives the rows of plain Citus, and that so many shards use a cube for it.
sub served
{
	my ($sql, $shards, $name) = @_;
	my $plain = query("$WITHOUT_CUBES $sql");
	is_deeply([ plans($sql), plans($sql, $WITHOUT_CUBES), sort split /\n/x, query($sql) ],
		[ $shards, 0, sort split /\n/x, $plain ], $name);
	return $plain;
}

1;
