# Compares queries with and without cubes, each in one snapshot, on a primary and its standby, while
# rows change at every depth, the worker and other jobs run, and backends are killed.
# QUERIES says how many, and SEED what the clients choose. How they interleave is up to the machine.
use strict;
use warnings;

use IPC::Run;
use List::Util qw(sum0);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

my $seed = $ENV{SEED} || 1;
my $queries = $ENV{QUERIES} || 2000;
my $seconds_between_kills = $ENV{QUERIES} ? 20 : 6;
my $RANGES_PER_READING = $ENV{QUERIES} ? 50 : 8;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf('postgresql.conf', <<~'CONF');
	cuboid.auto_refresh = on
	restart_after_crash = on
	max_connections = 30
	max_prepared_transactions = 8
	shared_buffers = 64MB
	wal_log_hints = off
	wal_keep_size = 1GB
	wal_retrieve_retry_interval = 100ms
	hot_standby_feedback = on
	max_standby_streaming_delay = -1
	deadlock_timeout = 50ms
	autovacuum_naptime = 2
	plan_cache_mode = force_generic_plan
	max_parallel_workers_per_gather = 0
	random_page_cost = 1.1
	jit = off
	TimeZone = 'UTC'
	log_statement = none
	log_error_verbosity = terse
	CONF
$primary->start;

sub query
{
	my ($sql) = @_;
	return $primary->safe_psql('postgres', "SET client_min_messages = warning; $sql");
}

query(slurp_file('test/lib/concurrent.sql'));
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

# Scripts, by weight. Deadlocks and failures to serialize end only their transaction.
my $new_order = 'INSERT INTO orders VALUES (:order, time_of(:n), 1 + :n % 600, status_of(:n)) '
  . 'ON CONFLICT (id) DO UPDATE SET status = excluded.status';
my $replace_order =
  "DELETE FROM orders WHERE id = :order; $new_order; SELECT add_lines(:order, :n, 3)";
my $change_line = 'UPDATE lines SET price = :n % 9973 / 100.0, weight = :n % 8 / 4.0 WHERE id = :line';
my $change_article = q{INSERT INTO articles VALUES (1 + :order % 420, 1 + :n % 100, 'brand ' || :n % 6) }
  . 'ON CONFLICT (id) DO UPDATE SET aisle_id = excluded.aisle_id, brand = excluded.brand';
my $change_customer = 'INSERT INTO customers VALUES (1 + :order % 600, 1 + :n % 100, :n % 3) '
  . 'ON CONFLICT (id) DO UPDATE SET region_id = excluded.region_id, tier = excluded.tier';
my $rename = 'ON CONFLICT (id) DO UPDATE SET name = excluded.name';
my %writers = (
	"BEGIN; $replace_order; END" => 100,
	$new_order => 100,
	$change_line => 100,
	$change_article => 40,
	$change_customer => 40,
	'UPDATE lines SET day = day_of(:n) WHERE id = :line' => 60,
	q{UPDATE lines SET picker = :n % 2000, coupon = 'c' || :n % 900 WHERE id = :line} => 60,
	'UPDATE lines SET article_id = nullif(:n % 420, 0), units = :n % 4 WHERE id = :line' => 40,
	'UPDATE orders SET at = time_of(:n), customer_id = 1 + :n % 600 WHERE id = :order' => 60,
	'UPDATE customers SET phone = :n WHERE id = 1 + :order % 600' => 20,
	'DELETE FROM orders WHERE id = :order' => 10,
	'DELETE FROM articles WHERE id = 1 + :n % 420' => 6,
	'DELETE FROM customers WHERE id = 1 + :n % 600' => 6,
	'DELETE FROM aisles WHERE id = 1 + :n % 100' => 2,
	'DELETE FROM regions WHERE id = 1 + :n % 100' => 2,
	"INSERT INTO aisles VALUES (1 + :order % 100, 'aisle ' || :n % 5) $rename" => 10,
	"INSERT INTO regions VALUES (1 + :order % 100, 'region ' || :n % 6) $rename" => 10,
	"BEGIN; $change_line; SAVEPOINT s; $replace_order; ROLLBACK TO s; $change_article; RELEASE s; END"
	  => 20,
	"BEGIN; $replace_order; $change_customer; ROLLBACK" => 10,
	"BEGIN; $change_line; $change_article; \\sleep 300 ms; $replace_order; END" => 6,
	"BEGIN; $replace_order; $change_customer; PREPARE TRANSACTION ':client_id'; \\sleep 100 ms; "
	  . q{COMMIT PREPARED ':client_id'} => 15,
	"BEGIN ISOLATION LEVEL SERIALIZABLE; $change_line; $change_article; $new_order; END" => 30,
	"BEGIN ISOLATION LEVEL REPEATABLE READ; $replace_order; $change_article; SELECT compare(:n, 2); END"
	  => 6,

	# These go on under marks: past the limit of the log, and past that of a transaction.
	"BEGIN; SET LOCAL cuboid.change_log_limit = 1; $change_line; $change_article; $replace_order; END" => 2,
	'UPDATE lines SET units = :n % 4 WHERE day >= day_of(:n) AND day < day_of(:n) + 12' => 1);

my $day = 'day_of(:n)';
my $month = "date_trunc('month', $day)::date::text";
my $next_month = "(date_trunc('month', $day) + '1 month')::date::text";
my %jobs = (
	'CREATE TABLE IF NOT EXISTS may PARTITION OF lines FOR VALUES FROM (\'2024-05-01\') TO (\'2024-06-01\'); '
	  . q{UPDATE lines SET day = '2024-05-01' WHERE id = :line; DROP TABLE may} => 2);
for my $cube (q{'picked'}, q{'ordered'})
{
	%jobs = (
		%jobs,
		"SELECT cube_fold($cube)" => 40,
		"SELECT cube_fold($cube); SELECT verify($cube)" => 3,
		"BEGIN; $change_line; SELECT cube_fold($cube); $change_article; \\sleep 100 ms; END" => 6,
		"BEGIN; SELECT cube_fold($cube); ROLLBACK" => 3,
		"BEGIN; SET LOCAL cuboid.change_log_limit = 8; SELECT cube_fold($cube); END" => 1,
		"CALL cube_maintain($cube)" => 3,
		"SELECT cube_build($cube, $month, $next_month)" => 2,
		"SELECT merge_months($cube)" => 1,
		"SELECT cube_purge($cube, '2024-01-01', '2024-03-01'); \\sleep 100 ms; CALL cube_maintain($cube)" => 1);
}

my $begin = 'BEGIN ISOLATION LEVEL REPEATABLE READ';
my %readers = (
	"$begin; SELECT compare(:n, $RANGES_PER_READING); END" => 30,
	"$begin; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL work_mem = 64; SELECT compare(:n, 4); END"
	  => 3,
	"$begin; SELECT 1; \\sleep 500 ms; SELECT compare(:n, $RANGES_PER_READING); END" => 1);

my $scripts = 0;

# Returns the options of pgbench that name them.
sub write_scripts
{
	my ($weights) = @_;
	my @options;

	for my $script (sort keys %{$weights})
	{
		my $file = $primary->basedir . '/script_' . $scripts++;
		append_to_file(
			$file, join "\n",
			'\set n random(1, 1000000)',
			'\set order random(1, 3000)',
			'\set line random(3, 9002)',
			(map { /^\\/x ? $_ : "$_;" } split /;[ ]/x, $script), q{});
		push @options, "--file=$file\@$weights->{$script}";
	}
	return @options;
}

my @groups = (
	[ $primary, '--client=4', '--rate=60', write_scripts(\%writers) ],
	[ $primary, '--client=1', '--rate=4', write_scripts(\%jobs) ],
	[ $primary, '--client=1', write_scripts(\%readers) ],
	[ $standby, '--client=1', '--rate=3', write_scripts(\%readers) ]);

sub start_clients
{
	my ($node, @options) = @_;
	my $clients = { output => q{} };

	$clients->{process} = IPC::Run::start(
		[   'pgbench', '--no-vacuum', '--time=' . ($seconds_between_kills + 1),
			'--random-seed=' . int rand 1e9, @options, $node->connstr('postgres') ],
		'>&', \$clients->{output});
	return $clients;
}

# The victim is a backend of the primary: if possible one that is writing, and best of all a job.
sub crash_and_recover
{
	my (@clients) = @_;
	my $victim = query(<<~'SQL');
		SELECT pid FROM pg_stat_activity
		WHERE datname = 'postgres' AND pid <> pg_backend_pid() AND backend_type ~ 'client|cuboid'
		ORDER BY backend_xid IS NULL, query !~ 'cube' LIMIT 1
		SQL
	my $log_size = -s $primary->logfile;
	my $is_killed = $victim && kill 'KILL', $victim;

	$_->{process}->finish for @clients;
	$primary->wait_for_log(qr/ready[ ]to[ ]accept[ ]connections/x, $log_size) if $is_killed;
	query(q{SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts \gexec});
	return $is_killed;
}

sub log_lines
{
	my (@nodes) = @_;
	return map { split /\n/x, slurp_file($_->logfile) } @nodes;
}

# Hashes of the "count" of queries, their "chart", and what the first one was "made_of".
sub readings
{
	my (@nodes) = @_;
	return map { /LOG:[ ]+compared[ ](\d+)[ ]of[ ]"(.*)":(.*)/x ? { count => $1, chart => $2, made_of => $3 } : () }
	  log_lines(@nodes);
}

sub count_with
{
	my ($part, @readings) = @_;
	return sum0 map { $_->{count} } grep { $_->{made_of} =~ /$part/x } @readings;
}

# An error that is no conflict and no consequence of a crash, and the line after it.
sub faults
{
	my @lines = log_lines($primary, $standby);
	my $expected = qr/deadlock|serialize|already[ ]moved|conflict[ ]with[ ]recovery|WAL[ ]stream/x;

	return map { substr "$lines[$_]\n" . ($lines[ $_ + 1 ] // q{}), 0, 2000 }
	  grep { $lines[$_] =~ /ERROR:|WARNING:|PANIC:|TRAP:|by[ ]signal[ ](?!9:)/x && $lines[$_] !~ $expected }
	  0 .. $#lines;
}

# However slow the machine, it goes on until each chart has had its turn, unless that seems hopeless.
sub thin_charts
{
	my @readings = readings($primary, $standby);
	return grep {
		my $chart = $_;
		!grep { $_->{chart} eq $chart && $_->{made_of} =~ /log[ ]corrections/x } @readings
	} split /\n/x, query('SELECT name FROM charts');
}

srand $seed;
my ($rounds, $kills, @outputs) = (0, 0);
while (!faults()
	&& ($rounds < 2 || count_with('^', readings($primary, $standby)) < $queries || ($rounds < 10 && thin_charts())))
{
	my @clients = map { start_clients(@{$_}) } @groups;
	sleep $seconds_between_kills;
	$kills += crash_and_recover(@clients);
	$outputs[$_] .= $clients[$_]{output} for 0 .. $#clients;
	$rounds++;
}

query('SELECT verify(cube) FROM cuboid.cubes');
my @faults = faults();
is(scalar @faults, 0, 'no answer differs, no cube has a fault, and no statement fails')
  or diag join "\n", "Seed $seed", splice @faults, 0, 5;
cmp_ok($kills, '>', 0, 'backends were killed');
is(join(q{}, grep { !/actually[ ]processed:[ ][1-9]/x } @outputs), q{}, 'all clients were at work');

my @readings = readings($primary, $standby);
my $total = count_with('^', @readings);
diag sprintf "\nSeed %d: %d queries, %d kills; by a sample, %s", $seed, $total, $kills, join ', ',
  map { sprintf '%d%% with %s', 100 * count_with($_, @readings) / ($total || 1), $_ } qw(cells log corrections live);
cmp_ok(count_with($_, @readings), '>', $total / 8, "many answers were made with $_")
  for qw(cells log corrections);
is(join(', ', thin_charts()), q{}, 'every chart was served from the log and corrections at once');
cmp_ok(count_with('log', readings($standby)), '>', 0, 'the standby applied logged changes');

query('SELECT cube_build(cube) FROM cuboid.cubes');
is(query('SELECT DISTINCT status FROM cuboid.cubes'), 'ready', 'a last build cleans the cubes');
is(query('SELECT v.* FROM cuboid.cubes, cube_verify(cube) v'), q{}, 'which match their sources');
query('SELECT cube_purge(cube) FROM cuboid.cubes');
is(query(<<~'SQL'), q{}, 'no block, entry or mark is left over');
	SELECT format('SELECT %L FROM %s LIMIT 1', relname, oid::regclass) FROM pg_class
	WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r'
		OR oid IN ('cuboid.change_log'::regclass, 'cuboid.marks'::regclass) \gexec
	SQL

done_testing();
