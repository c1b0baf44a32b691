# A hot standby answers from cubes, and a publication of all tables hinders nothing.
use strict;
use warnings;

use Operations qw(start_node load_cubes build_cubes write_sources answers_are_right cubes_answer);
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = start_node('primary', allows_streaming => 'logical');
$primary->safe_psql('postgres', 'CREATE PUBLICATION everything FOR ALL TABLES');
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

$primary->safe_psql('postgres', q{SELECT pg_create_logical_replication_slot('feed', 'pgoutput')});
load_cubes($primary, 'postgres');
$primary->wait_for_catchup($standby);
cubes_answer($standby, 'postgres', 'on the standby');

write_sources($primary, 'postgres');
$primary->wait_for_catchup($standby);
answers_are_right($standby, 'postgres', 'on the standby after writes');
is($standby->safe_psql('postgres', 'SELECT DISTINCT status FROM cuboid.cubes'),
	'dirty', 'the standby knows of the writes');

build_cubes($primary, 'postgres');
$primary->wait_for_catchup($standby);
cubes_answer($standby, 'postgres', 'on the standby after a build');

for my $call (q{cube_build('sales', force => true)}, q{cube_drop('sales')}, q{cube_alter('sales', '{}')})
{
	my (undef, undef, $error) = $standby->psql('postgres', "SELECT $call");
	like($error, qr/in \s a \s read-only \s transaction/x, "the standby refuses $call");
}

# Replay of a replacement waits for a reader who has yet to open the cells, while another comes.
my $total = 'SELECT sum(n) FROM swapped';
$primary->safe_psql('postgres', qq{CREATE TABLE swapped AS SELECT generate_series(1, 9) AS n;
	SELECT cube_replace('swapped', '$total')});
$primary->wait_for_catchup($standby);
my ($on_primary, $on_standby) = map { 'psql -XAtq "' . $_->connstr('postgres') . '"' } $primary, $standby;
is($standby->safe_psql('postgres', <<~"SQL"), "t\nt\n45\n45", 'readers outlive a replacement');
	SET cuboid.force = on;
	BEGIN;
	SELECT used FROM cube_explain('$total');
	\\! $on_primary -c "SELECT cube_replace('swapped', 'SELECT sum(n), max(n) FROM swapped') > 0"
	DO 'BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP
		PERFORM pg_sleep(0.01); END LOOP; END';
	\\! $on_standby -c "SET cuboid.force = on" -c "$total"
	$total;
	COMMIT;
	SQL
$primary->safe_psql('postgres', 'SET client_min_messages = error; DROP TABLE swapped CASCADE');
$primary->wait_for_catchup($standby);

$standby->promote;
write_sources($standby, 'postgres');
answers_are_right($standby, 'postgres', 'after promotion and writes');
build_cubes($standby, 'postgres');
cubes_answer($standby, 'postgres', 'after promotion and a build');

is( $primary->safe_psql(
		'postgres', q{
		SELECT string_agg(relname, ', ') FROM pg_class
		WHERE relnamespace IN ('cuboid'::regnamespace, 'cuboid_data'::regnamespace)
		  AND relkind = 'r' AND relreplident <> 'f' AND pg_get_replica_identity_index(oid) IS NULL}),
	'change_log',
	'every table has a replica identity, but that whose rows must not be published');
$primary->safe_psql('postgres', q{SELECT cube_merge('sales'); SELECT cube_drop('sales')});
is( $primary->safe_psql(
		'postgres', q{
		SELECT count(*) FROM pg_logical_slot_peek_binary_changes('feed', NULL, NULL,
			'proto_version', '1', 'publication_names', 'everything')
		WHERE chr(get_byte(data, 0)) IN ('I', 'D')
			AND substr(data, 2, 4) = oidsend('cuboid.change_log'::regclass)}),
	0,
	'no logged change is published');
cmp_ok(
	$primary->safe_psql(
		'postgres', q{
		SELECT count(*) FROM pg_logical_slot_get_binary_changes('feed', NULL, NULL,
			'proto_version', '1', 'publication_names', 'everything')}),
	'>', 2000,
	'all of it can be decoded');

done_testing();
