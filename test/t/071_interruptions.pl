# A build that is stopped in any phase leaves the old cube serving, and nothing else.
use strict;
use warnings;

use IPC::Run;
use Operations qw(start_node);
use Test::More;

my $node = start_node('interruptions');
$node->append_conf(
	'postgresql.conf', q{
	restart_after_crash = on
	autovacuum = off
	min_parallel_table_scan_size = 0
	max_parallel_maintenance_workers = 1
	cuboid.force = on});
$node->reload;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

# Each worker folds the constants of the definition as it starts, and so comes to the gate.
query(<<~'SQL');
	CREATE EXTENSION cuboid;
	CREATE FUNCTION gate() RETURNS boolean IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_sleep(600) FROM pg_stat_activity a JOIN cuboid.progress p ON p.pid = a.leader_pid
		WHERE a.pid = pg_backend_pid() AND p.phase = current_setting('test.gate', true);
		RETURN true;
	END $$;
	CREATE TABLE sale AS
	SELECT i % 50 AS shop, 'item ' || i % 401 AS item, i % 7 AS day, i AS price
	FROM generate_series(1, 20000) i;
	ANALYZE sale;
	SELECT cube_create('sales', $$
		SELECT shop, item, day, sum(price) FROM sale WHERE gate() GROUP BY 1, 2, 3 $$,
		'{"budget": "all"}');
	SELECT cube_build('sales');
	SQL

my $question = 'SELECT day, sum(price) FROM sale GROUP BY 1 ORDER BY 1';
my $state = join q{;}, $question, 'TABLE cuboid.segments', 'SELECT count(*) FROM cuboid.jobs',
  'SELECT count(*) FROM cuboid.progress', 'SELECT count(*) FROM pg_class',
  map { "SELECT count(*) FROM cuboid_data.sales_$_" } qw(dictionary layer_0 layer_1 layer_2);
my $before = query($state);
my $build = q{SELECT cube_build('sales', force => true)};

sub temporary_files
{
	my @files = glob $node->data_dir . '/base/pgsql_tmp/*';
	return scalar @files;
}

sub old_cube_serves
{
	my ($after) = @_;
	is(query($state), $before, "nothing has changed after $after");
	is(temporary_files(), 0, "no file is left after $after");
	return like(
		query("EXPLAIN ANALYZE $question"),
		qr/Live \s Ranges: \s 0/x,
		"the cube serves after $after");
}

sub start_psql
{
	my ($sql) = @_;
	my $errors = q{};
	my $run = IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres'), '-c', $sql ],
		'>', '/dev/null', '2>', \$errors);
	return { run => $run, errors => \$errors };
}

sub wait_for_pid
{
	my ($select) = @_;
	$node->poll_query_until('postgres', "SELECT EXISTS ($select)") or BAIL_OUT("timed out: $select");
	return query($select);
}

my $sleeper = q{SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'};

# The table whose lock holds up each later phase.
my %tables = (
	dictionaries => 'cuboid_data.sales_dictionary',
	cuboids => 'cuboid_data.sales_layer_2',
	publish => 'cuboid.segment_catalog');

# These start a build, and return the process in which it is held up, and then the clients.
sub hold_worker
{
	my ($phase) = @_;
	my $builder = start_psql("SET test.gate = '$phase'; $build");
	return (wait_for_pid($sleeper), $builder);
}

sub hold_leader
{
	my ($phase) = @_;
	if ($phase eq 'flat table')
	{
		my (undef, $builder) = hold_worker($phase);
		return (query('SELECT pid FROM cuboid.progress'), $builder);
	}

	my $locker = start_psql("LOCK $tables{$phase} IN SHARE MODE; SELECT pg_sleep(600)");
	wait_for_pid($sleeper);
	my $builder = start_psql($build);
	my $pid = wait_for_pid(
		"SELECT pid FROM cuboid.progress JOIN pg_locks USING (pid) WHERE phase = '$phase' AND NOT granted");
	return ($pid, $builder, $locker);
}

sub cancel
{
	my ($phase, $pid, $builder, @others) = @_;
	ok(temporary_files() > 0, "a build has files in phase $phase") if $phase ne 'publish';
	query("SELECT pg_cancel_backend($pid)");
	$builder->{run}->finish;
	query("SELECT pg_cancel_backend(pid) FROM ($sleeper) s");
	$_->{run}->finish for @others;
	like(${ $builder->{errors} }, qr/canceling \s statement/x, "phase $phase can be cancelled");
	return old_cube_serves("cancelling in phase $phase");
}

sub crash
{
	my ($what, $pid, @clients) = @_;
	kill 'KILL', $pid;
	$_->{run}->finish for @clients;
	$node->poll_query_until('postgres', 'SELECT NOT EXISTS (TABLE cuboid.progress)');
	return old_cube_serves("killing $what");
}

for my $phase ('flat table', 'dictionaries', 'cuboids', 'publish')
{
	cancel($phase, hold_leader($phase));
	crash("the backend in phase $phase", hold_leader($phase));
}
crash("a worker in phase $_", hold_worker($_)) for 'flat table', 'cuboids';

sub error_of
{
	my ($sql) = @_;
	return ($node->psql('postgres', $sql))[2];
}

# The limit is raised until the build gets through, in a transaction that is rolled back.
for my $workers (0, 1)
{
	my $failures = 0;
	for my $limit (0, 100, 200, 400, 800, 100_000)
	{
		my $error = error_of("SET max_parallel_maintenance_workers = $workers; "
			  . "SET temp_file_limit = $limit; BEGIN; $build; ROLLBACK");
		last if $error !~ /ERROR/x;
		$failures++;
		like($error, qr/temp_file_limit/x, "a limit of $limit kB is reported");
		old_cube_serves("a limit of $limit kB, with $workers workers");
	}
	ok($failures > 0 && $failures < 6, "the build fails under $failures limits, and not under all");
}

# Each of these would take hours.
my %endless = (
	'a build' => q{SELECT cube_create('endless', 'SELECT day, sum(i) FROM endless GROUP BY 1');
		SELECT cube_build('endless')},
	'a scan' => q{SELECT sum((SELECT sum(price) FROM sale WHERE shop <> i AND item > 'item 1'))
		FROM (SELECT generate_series(1, 1000000000) AS i) s});
query('CREATE VIEW endless AS SELECT i, i % 7 AS day FROM (SELECT generate_series(1, 1e12::bigint) AS i) s');
$before = query($state);
for my $what (sort keys %endless)
{
	like(
		error_of("BEGIN; SET statement_timeout = 500; $endless{$what}"),
		qr/statement \s timeout/x,
		"$what times out");
	old_cube_serves("a timeout of $what");
}

query($build);
is(query(q{SELECT count(*) FROM cube_verify('sales')}), 0, 'the next build is sound');

done_testing();
