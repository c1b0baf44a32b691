# The Star Schema Benchmark on a Citus cluster, through writes, moves and a failing node.
use strict;
use warnings;

use Citus qw(start_coordinator add_worker query refusal on_workers served);
use PostgreSQL::Test::Utils;
use Test::More;

my $coordinator = start_coordinator();
my @workers = (add_worker(), add_worker());

sub status { return query(q{SELECT status FROM cuboid.cubes WHERE cube = 'ssb'}); }
sub shard_cubes { return on_workers('SELECT count(*) FROM cuboid.cubes'); }
sub build { return query(q{SELECT cube_build('ssb')}); }

query(<<'SQL');
\set scale 0.002
\i test/bench/generate.sql
-- So few rows would leave the narrow queries without an answer.
UPDATE customer SET (c_city, c_nation, c_region) = ('UNITED KI1', 'UNITED KINGDOM', 'EUROPE')
WHERE c_custkey % 4 = 0;
UPDATE supplier s SET (s_city, s_nation, s_region) = (city, nation, region)
FROM (VALUES (1, 'UNITED KI5', 'UNITED KINGDOM', 'EUROPE'), (2, 'CHINA    1', 'CHINA', 'ASIA'),
             (3, 'UNITED ST1', 'UNITED STATES', 'AMERICA')) AS v (key, city, nation, region)
WHERE s_suppkey = key;
UPDATE part SET p_brand = 'MFGR#' || 2221 + p_partkey % 20 WHERE p_partkey <= 40;
SELECT create_reference_table(t) FROM unnest('{customer,supplier,part,dates}'::regclass[]) AS t;
SELECT create_distributed_table('lineorder', 'lo_orderkey');
\set options '{"partition_by": "lo_orderdate", "partition_format": "yyyyMMdd", "budget": 1.5}'
\i test/bench/cube.sql
SQL
is(shard_cubes(), 4, 'each shard gets a cube');
is(status(), 'unbuilt', 'which is not built yet');

my $job = build();
my $rows = query('SELECT count(*) FROM lineorder');
is(query("SELECT kind, rows FROM cuboid.jobs WHERE job = $job"),
	"build|$rows", 'the coordinator logs the build');
is(query('SELECT status, rows FROM cuboid.cubes'), "ready|$rows", 'and shows all shards');
is(query('SELECT count(DISTINCT shard), count(DISTINCT node) FROM cuboid.segments'),
	'4|2', 'with the node of each');
is( query('SELECT sum(bytes) FROM cuboid.cuboids'),
	on_workers('SELECT sum(bytes) FROM cuboid.cuboids'),
	'and their cuboids');
is(build(), '', 'a second build has nothing to do');

for my $file (glob 'test/bench/queries/*.sql')
{
	isnt(served(slurp_file($file), 4, "$file is served"), '', 'and has rows');
}
cmp_ok(query('SELECT sum(hits) FROM cuboid.workload'), '>=', 13 * 4, 'the workload is gathered');

my $by_year = 'SELECT d_year, c_region, count(*), sum(lo_revenue), avg(lo_revenue) FROM lineorder
	JOIN dates ON d_datekey = lo_orderdate JOIN customer ON c_custkey = lo_custkey GROUP BY 1, 2';

# Writes.

query(q{SELECT cube_alter('ssb', '{"segment": "4 years", "budget": null}')});
is(on_workers(q{SELECT count(*) FROM cuboid.cubes WHERE options ? 'segment' AND NOT options ? 'budget'}),
	4, 'options reach the shards');
query(q{SELECT cube_alter('ssb', '{"budget": 1.5}'), cube_purge('ssb')});
is(status(), 'unbuilt', 'a purge reaches them');
query(q{SET DateStyle = 'SQL, DMY'; SELECT cube_build('ssb', '1992-01-01', '13/01/1995')});
is(query(q{SELECT count(*) FROM cuboid.segments WHERE range_end = '1995-01-13' AND NOT dirty}),
	4, 'so does a range, as the coordinator reads it');
query(q{CALL cube_maintain()});
is(status(), 'ready', 'and maintenance');

my $copy = "lineorder (lo_orderkey, lo_custkey, lo_orderdate, lo_revenue)";
for my $write (
	"INSERT INTO $copy VALUES (1, 1, 19980101, 5)",
	"COPY $copy FROM STDIN;\n2\t1\t19980102\t7\n3\t2\t19980103\t9\n\\.\n",
	'UPDATE lineorder SET lo_revenue = lo_revenue + 1 WHERE lo_orderdate >= 19980601',
	'DELETE FROM lineorder WHERE lo_orderdate >= 19980701',
	'BEGIN; DELETE FROM lineorder WHERE lo_orderdate < 19930101; ROLLBACK')
{
	query($write);
	served($by_year, 4, 'exact after ' . $write =~ s/\n.*//rsx);
}
is(query('SELECT count(*) > 0 FROM pg_dist_transaction'), 't', 'some committed in two phases');
is(query('SELECT count(DISTINCT shard), min(range_start) > $$1995$$ FROM cuboid.segments WHERE dirty'),
	'4|t', 'only the written ranges are dirty');

# One connection to each worker writes, prepares, sees a build, and writes the same range again.
my $raise = 'UPDATE lineorder SET lo_revenue = lo_revenue + 1 WHERE lo_orderdate >= 19980601';
query("$raise; SELECT cube_build('ssb'); $raise");
served($by_year, 4, 'a write that follows a prepared one is seen');

query(q{UPDATE customer SET c_region = 'ATLANTIS' WHERE c_custkey = 1});
like(served($by_year, 4, 'exact after a change to a reference table'), qr/ATLANTIS/x, 'which shows');
build();
served($by_year, 4, 'and served after a build');
isnt(query(q{SELECT cube_merge('ssb')}), '', 'segments are merged');
query(q{SELECT cube_optimize('ssb')});
is(on_workers(q{SELECT count(*) FROM cuboid.jobs WHERE kind = 'optimize'}), 4, 'and optimized');
is(query(q{SELECT count(*) FROM cube_verify('ssb')}), 0, 'the shards are sound');

# Moves.

sub move
{
	my ($shard, $from, $to, $mode) = @_;
	return query(
		sprintf q{SELECT citus_move_shard_placement(%d, '127.0.0.1', %d, '127.0.0.1', %d, '%s')},
		$shard, $from->port, $to->port, $mode);
}

my $shard = query(
	sprintf q{SELECT min(shard) FROM cuboid.segments WHERE node = '127.0.0.1:%d'},
	$workers[0]->port);
move($shard, @workers, 'block_writes');
served($by_year, 3, 'a moved shard is read as it is');
is(query('SELECT shard, reason FROM cuboid.segments WHERE dirty'),
	"$shard|the shard is not built", 'and is shown to lack its cube');
build();
served($by_year, 4, 'until the next build');
is(shard_cubes(), 4, 'which drops the cube of the old copy');

move($shard, reverse(@workers), 'force_logical');
query('CALL citus_cleanup_orphaned_resources()');
is(shard_cubes(), 3, 'so does the cleanup of Citus');
served($by_year, 3, 'a shard that returns finds no old cube');

push @workers, add_worker();
query(q{SELECT rebalance_table_shards(rebalance_strategy => 'by_shard_count',
                                      shard_transfer_mode => 'block_writes')});
query(q{CALL cube_maintain('ssb')});
served($by_year, 4, 'a new node serves after a rebalance and maintenance');
is(query('SELECT count(DISTINCT node) FROM cuboid.segments'), 3, 'and is shown');
is(shard_cubes(), 4, 'with no cube left behind');

# A worker stops while it builds: a prepared transaction holds a lock that its build waits for.

my $victim = $workers[1];
my $address = '127.0.0.1:' . $victim->port;
query($raise);
$victim->safe_psql('postgres', q{BEGIN; LOCK cuboid.job_catalog; PREPARE TRANSACTION 'hold'});

my $errors = '';
my $building = IPC::Run::start(
	[ 'psql', '-X', '-d', $coordinator->connstr('postgres'), '-c', q{SELECT cube_build('ssb')} ],
	'2>', \$errors);
$victim->poll_query_until('postgres', 'SELECT count(*) > 0 FROM pg_locks WHERE NOT granted')
  or BAIL_OUT('the build never reached the worker');
$victim->stop('immediate');
$building->finish;
like($errors, qr/could[ ]not[ ]build[ ]cube[ ]"ssb"[ ]on[ ]node[ ]\Q$address\E/x,
	'the error names the node');
is(query('SELECT DISTINCT node FROM cuboid.segments WHERE dirty'),
	$address, 'the others have done their part');
like(refusal(q{SELECT cube_create('other', 'SELECT lo_tax, count(*) FROM lineorder GROUP BY 1')}),
	qr/\Q$address\E/x, 'no cube is created without it');

$victim->start;
$victim->safe_psql('postgres', q{ROLLBACK PREPARED 'hold'});
is(shard_cubes(), 4, 'not on any node');
build();
is(status(), 'ready', 'the same call completes the work');
served($by_year, 4, 'and all shards serve');

$victim->stop;
like(refusal(q{SELECT cube_drop('ssb')}), qr/\Q$address\E/x, 'a drop needs every node');
$victim->start;
query(q{SELECT cube_drop('ssb')});
is(shard_cubes(), 0, 'and drops every cube');
is( on_workers(
		q{SELECT (SELECT count(*) FROM pg_class WHERE relnamespace = 'cuboid_data'::regnamespace) +
		         (SELECT count(*) FROM pg_trigger WHERE tgname ~ '^cuboid')}),
	0,
	'with its tables and triggers');

done_testing();
