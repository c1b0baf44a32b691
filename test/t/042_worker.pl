# The background worker keeps cubes current in every database, costs nothing while idle, gives way
# to everybody, and says why it fails. The checks poll for states, so a slow machine passes too.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

my $node = PostgreSQL::Test::Cluster->new('primary');
$node->init(allows_streaming => 1);

# There is room for the launcher and one worker. Nothing else writes WAL or takes an id.
$node->append_conf('postgresql.conf', <<~'CONF');
	cuboid.auto_refresh = on
	max_worker_processes = 2
	max_logical_replication_workers = 0
	max_prepared_transactions = 2
	autovacuum = off
	log_statement = none
	log_line_prefix = '%m [%p] %b '
	log_min_messages = notice
	CONF
$node->start;

sub query
{
	my ($sql, $database) = @_;
	return $node->safe_psql($database // 'postgres', $sql);
}

sub comes_true
{
	my ($condition, $name, $database) = @_;
	return ok($node->poll_query_until($database // 'postgres', "SELECT $condition"), $name);
}

# The same, while the caller's writes go on.
sub comes_true_amid
{
	my ($writes, $condition, $name, $database) = @_;
	for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		$writes->();
		return pass($name) if query("SELECT $condition", $database) eq 't';
		usleep(100_000);
	}
	return fail($name);
}

sub succeeds
{
	my ($sql, $name) = @_;
	my (undef, undef, $messages) = $node->psql('postgres', "SET client_min_messages = warning; $sql");
	return is($messages, q{}, $name);
}

sub status_is
{
	my ($cube, $status) = @_;
	return "(SELECT status = '$status' FROM cuboid.cubes WHERE cube = '$cube')";
}

sub times_logged
{
	my ($pattern) = @_;
	return scalar(() = slurp_file($node->logfile) =~ /$pattern/gx);
}

my $workers = q{FROM pg_stat_activity WHERE backend_type = 'cuboid worker'};
my $launcher = q{FROM pg_stat_activity WHERE backend_type = 'cuboid launcher'};
my $write = q{INSERT INTO sale VALUES ('2024-02-10', 1)};
my $ready = status_is('sales', 'ready');

# trap() stands for what a build can meet. It looks at a table, so that a test can disarm it.
my $shop = <<~'SQL';
	CREATE EXTENSION cuboid;
	GRANT CREATE ON SCHEMA public TO maker;
	SET ROLE maker;
	CREATE TABLE sale (day date, price integer);
	INSERT INTO sale SELECT date '2024-01-01' + i, i FROM generate_series(0, 90) i;
	CREATE TABLE mode AS SELECT 'pass' AS mode;
	CREATE FUNCTION trap(price integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
	BEGIN
		IF current_user <> 'maker' THEN RAISE 'running as %', current_user; END IF;
		IF price >= 0 THEN RETURN price; END IF;
		CASE (SELECT mode FROM public.mode)
			WHEN 'fail' THEN RAISE 'trapped';
			WHEN 'hang' THEN PERFORM pg_sleep(3600);
			WHEN 'slow' THEN PERFORM pg_sleep(0.2);
			ELSE NULL;
		END CASE;
		RETURN price;
	END $$;
	CREATE FUNCTION define(name text, options jsonb = '{}', measure text = 'price') RETURNS void
	LANGUAGE sql AS $$
		SELECT cube_create(name, format('SELECT day, sum(%s) FROM sale GROUP BY 1', measure),
		                   '{"partition_by": "day", "segment": "1 month", "auto_merge": []}' || options) $$;
	SELECT define('sales'), cube_build('sales');
	SQL

sub create_shop
{
	my ($database) = @_;
	query("CREATE DATABASE $database OWNER maker");
	return query($shop, $database);
}

sub worker_rests
{
	my ($when) = @_;
	return comes_true("NOT EXISTS (SELECT $workers)", "no worker is connected $when");
}

query("CREATE ROLE maker; CREATE ROLE outsider; $shop");

# Which cubes are kept.
query(<<~'SQL');
	SELECT define('unbuilt'), define('manual', '{"refresh": "Manual"}'), define('purged'),
	       define('stale', '{"allow_stale": true}'), define('off', '{"enabled": false}'),
	       define('stale_auto', '{"allow_stale": true, "refresh": "AUTO"}');
	SELECT cube_build(cube) FROM cuboid.cubes WHERE cube <> 'unbuilt';
	SELECT cube_purge('purged', '2024-01-01', '2024-02-01');
	INSERT INTO sale VALUES ('2024-01-10', 1), ('2024-02-10', 1), ('2025-01-01', 1);
	SQL
comes_true(join(' AND ', map { status_is($_, 'ready') } qw(sales purged stale_auto)), 'a write is taken in');
worker_rests('soon after');
is( query(q{SELECT string_agg(concat(cube, ' ', dirty_segments > 0, ' ', rows), ', ' ORDER BY cube) FROM cuboid.cubes}),
	'manual t 91, off t 91, purged f 62, sales f 94, stale t 91, stale_auto f 94, unbuilt f 0',
	'only by built and enabled cubes with refresh auto, and not in a purged range');
is(query(q{SELECT * FROM cube_verify('sales')}), q{}, 'the cube has no faults');
like(query(q{SELECT cube_definition('manual')}), qr/"refresh": \s "Manual"/x, 'cube_definition keeps the option');
comes_true(
	q{n_tup_ins = (SELECT count(*) FROM cuboid.job_catalog) FROM pg_stat_user_tables WHERE relname = 'job_catalog'},
	'its statistics are there for autovacuum');

query(q{SELECT cube_alter('manual', '{"refresh": null}')});
comes_true(status_is('manual', 'ready'), 'cube_alter wakes the worker');
query(q{SELECT cube_drop(cube) FROM cuboid.cubes WHERE cube <> 'sales'});

# A visit that finds nothing to do. The background writer logs snapshots whenever it likes.
worker_rests('before an idle visit');
my $next_id = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
my ($id, $position) = (query($next_id), query('SELECT pg_current_wal_insert_lsn()'));
query("SELECT pg_terminate_backend(pid) $launcher");
comes_true("EXISTS (SELECT $workers AND datname = 'postgres')", 'a launcher that is ended comes back, and sweeps');
worker_rests('after the sweep');
is(query($next_id), $id, 'which takes no transaction id');
my ($records) = run_command([ 'pg_waldump', '-p', $node->data_dir . '/pg_wal', '-s', $position ]);
is(join("\n", grep { !/RUNNING_XACTS|PRUNE|FPI_FOR_HINT/x } split /\n/x, $records), q{}, 'and changes nothing');

query(q{TRUNCATE sale; SELECT day, sum(price) FROM sale GROUP BY 1});
comes_true($ready, 'a query that finds stale segments wakes the worker');

query("BEGIN; $write; PREPARE TRANSACTION 'slow'");
comes_true("EXISTS (SELECT $workers)", 'a prepared transaction is noticed');
worker_rests('while it stays prepared');
query(q{COMMIT PREPARED 'slow'});
comes_true("$ready AND (SELECT rows = 1 FROM cuboid.cubes)", 'and so is its commit');

# The setting.
query('ALTER SYSTEM SET cuboid.auto_refresh = off; SELECT pg_reload_conf()');
worker_rests('with cuboid.auto_refresh off');
query($write);
usleep(1_000_000);
is(query("SELECT $ready OR EXISTS (SELECT $workers)"), 'f', 'and none comes');
query('ALTER SYSTEM RESET cuboid.auto_refresh; SELECT pg_reload_conf()');
comes_true($ready, 'until it is on again');

# Failures. The cube that fails is first in turn.
my $error = q{(SELECT last_error FROM cuboid.cubes WHERE cube = 'risky')};
my $failures = '(SELECT failures FROM cuboid.failure_catalog)';
my $trap = q{INSERT INTO sale VALUES ('2024-03-10', -1)};
query(q{SET ROLE maker; SELECT define('risky', measure => 'trap(price)'), cube_build('risky')});
query("UPDATE mode SET mode = 'fail'; $trap");
comes_true("$error = 'trapped' AND $ready", 'a cube that fails says why, and holds up no other');
is(query("SET ROLE $_->[0]; SELECT $error"), $_->[1], "$_->[0] sees \"$_->[1]\"")
  for [ 'maker', 'trapped' ], [ 'outsider', q{} ];
comes_true(
	q{failures >= 3 AND retry_at > now() + interval '2 s' FROM cuboid.failure_catalog},
	'it is tried again, ever later');
is(times_logged(qr/WARNING: \s+ trapped/x), 1, 'and logged once');
query("UPDATE mode SET mode = 'pass'");
comes_true("$error IS NULL AND " . status_is('risky', 'ready'), 'success clears the error');

for my $remedy (q{cube_alter('risky', '{}')}, q{cube_build('risky', '2020-01-01', '2020-02-01')})
{
	query("UPDATE mode SET mode = 'fail'; $trap");
	comes_true("$failures > 0", 'it fails again');
	query(
		"BEGIN; LOCK cuboid.failure_catalog; UPDATE cuboid.failure_catalog SET retry_at = 'infinity'; COMMIT;
		 UPDATE mode SET mode = 'pass'; SELECT $remedy");
	comes_true(status_is('risky', 'ready'), "$remedy ends the wait");
}

# Pace: a build of 0.2 s is followed by more than a second of rest, less half a second of credit.
query("DELETE FROM sale WHERE price < 0; UPDATE mode SET mode = 'slow'; $trap");
my $last_job = query('SELECT max(job) FROM cuboid.jobs');
my $slow_jobs = "FROM cuboid.jobs WHERE cube = 'risky' AND job > $last_job";
my $marked_write = q{SET cuboid.change_log_limit = 0; INSERT INTO sale VALUES ('2024-03-10', 1)};
comes_true_amid(sub { query($marked_write) },
	"count(*) >= 4 $slow_jobs", 'steady writes are followed');
cmp_ok(query("SELECT extract(epoch FROM max(started) - min(started)) / extract(epoch FROM sum(duration)) $slow_jobs"),
	'>', 3, 'with rests that are several times as long as the builds');

# Giving way. Each of these would wait for an hour, or fail after five seconds.
sub worker_hangs
{
	my ($database) = @_;
	query("UPDATE mode SET mode = 'hang'; $trap", $database);
	return comes_true(
		qq{EXISTS (SELECT $workers AND datname = '$database' AND wait_event = 'PgSleep'
		           AND state = 'active' AND query = 'refreshing cube "risky"')},
		"the worker shows what it does in $database");
}

my $patiently = q{SET lock_timeout = '60s';};
for my $statement ('ALTER TABLE sale ADD note text', 'CREATE INDEX CONCURRENTLY ON mode (mode)',
	q{SELECT cube_alter('risky', '{}')})
{
	worker_hangs('postgres');
	succeeds("$patiently $statement", "it gives way to $statement");
}
is(query("SELECT $error"), q{}, 'which is no error');
worker_hangs('postgres');
succeeds("$patiently SELECT cube_drop('risky')", 'and to cube_drop');

query(q{SELECT define('second'), cube_build('second')});
query(q{BEGIN; SELECT cube_alter('sales', '{}'); PREPARE TRANSACTION 'holder'});
query($write);
comes_true(status_is('second', 'ready') . " AND NOT $ready", 'a locked cube is passed over');
query(q{ROLLBACK PREPARED 'holder'});
comes_true($ready, 'until it is free');

# Databases.
my @databases = qw(first second third);
create_shop($_) for @databases, qw(closed pattern);
query(<<~'SQL');
	ALTER DATABASE third SET default_transaction_read_only = on;
	ALTER DATABASE third SET default_transaction_isolation = serializable;
	ALTER DATABASE pattern IS_TEMPLATE true;
	ALTER SYSTEM SET cuboid.auto_refresh = off;
	SELECT pg_reload_conf();
	SQL
worker_rests('before a restart');
query("SET default_transaction_read_only = off; $write", $_) for @databases, qw(closed pattern);
query('ALTER DATABASE closed ALLOW_CONNECTIONS false; CREATE DATABASE old; CREATE DATABASE later TEMPLATE first');
query(q{UPDATE pg_extension SET extversion = '9.0.0' WHERE extname = 'cuboid'}, 'later');
query(($shop =~ s/cuboid;/cuboid VERSION '0.1.0';/rx) . $write, 'old');
query('ALTER SYSTEM RESET cuboid.auto_refresh');
$node->restart;
comes_true($ready, "one worker gets round to $_, whatever its defaults", $_) for @databases;
worker_rests('after them');
query('ALTER DATABASE closed ALLOW_CONNECTIONS true');
is(query('SELECT count(*) FROM cuboid.job_catalog', $_), 1, "$_ is left alone") for qw(closed pattern old later);

query("ALTER EXTENSION cuboid UPDATE; SELECT define('new'), cube_build('new'); $write", 'old');
comes_true(status_is('new', 'ready') . " AND NOT $ready", 'a cube from before the update stays manual', 'old');
like(query(q{SELECT cube_definition('sales')}, 'old'), qr/"refresh": \s "manual"/x, 'as its definition says');

my $steadily = sub { query($write, 'first') };
comes_true_amid($steadily, "EXISTS (SELECT $workers AND datname = 'first')", 'a busy database has the worker');
query($write, 'second');
comes_true_amid($steadily, $ready, 'and takes turns with another', 'second');

query(q{SET ROLE maker; SELECT define('risky', measure => 'trap(price)'), cube_build('risky')}, 'second');
worker_hangs('second');
succeeds('CREATE DATABASE copied TEMPLATE second', 'it leaves a database that is being copied');
worker_hangs('second');
succeeds('ALTER DATABASE second RENAME TO renamed', 'or renamed');
worker_hangs('renamed');
succeeds('SET ROLE maker; DROP DATABASE renamed WITH (FORCE)', 'or dropped by force by its owner');
worker_hangs('copied');
succeeds('DROP DATABASE copied', 'or dropped');

# A restore, section by section.
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
$node->command_ok([ 'pg_dump', '--no-sync', '-Fc', '-f', $dump, 'old' ], 'a dump is made');
query('CREATE DATABASE restored');
my @restore = ('pg_restore', '--exit-on-error', '-j', 2, '-d', 'restored', $dump);
$node->command_ok([ @restore, '--section=pre-data', '--section=data' ], 'its data is restored');
comes_true(q{last_error ~ 'lacks the triggers' FROM cuboid.cubes WHERE cube = 'new'},
	'the worker waits for the rest', 'restored');
$node->command_ok([ @restore, '--section=post-data' ], 'which meets nothing in its way');
comes_true(status_is('new', 'ready') . " AND NOT $ready", 'each cube keeps its kind of refresh', 'restored');

# Shutdown, and a standby.
query(q{UPDATE mode SET mode = 'pass'; SET ROLE maker; SELECT define('risky', measure => 'trap(price)'), cube_build('risky')});
$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;
is($standby->safe_psql('postgres', q{SELECT count(*) FROM pg_stat_activity WHERE backend_type ~ 'cuboid'}),
	0, 'a standby runs nothing');
worker_hangs('postgres');
ok($node->stop('smart'), 'a smart shutdown does not wait for the worker');
is(times_logged(qr/cuboid \s worker .* (?:NOTICE|ERROR): | TRAP: /x), 0, 'the worker has logged no notice or error');

$standby->promote;
$standby->safe_psql('postgres', "SELECT cube_drop('risky'); $write");
ok($standby->poll_query_until('postgres', "SELECT $ready"), 'the worker starts with a promotion');

done_testing();
