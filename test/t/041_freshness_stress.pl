# Writers, builds and readers at once, with cancelled builds and an immediate shutdown among them.
# Each reader compares the answers with cubes and without, under one snapshot.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Sales qw(create_tables create_cube);
use Test::More;

my $seconds = $ENV{STRESS_SECONDS} // 6;

my $node = PostgreSQL::Test::Cluster->new('stress');
$node->init;
$node->append_conf('postgresql.conf', "log_statement = none\nautovacuum_naptime = 1");
$node->start;
create_tables($node);

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

query(<<~'SQL');
	INSERT INTO shops SELECT i, 'city ' || i % 5 FROM generate_series(1, 20) i;
	INSERT INTO sales (day, shop, buyer, price)
	SELECT date '2024-01-01' + i % 91, i % 25, i % 97, i FROM generate_series(1, 2000) i;
	CREATE TABLE readings (served text);
	SQL
create_cube($node, '7 days');

# By weight.  Each transaction writes one row, so that writers have no deadlocks of their own.
my $day = q{date '2024-01-01' + :day};
my %writers = (
	"INSERT INTO sales (day, shop, buyer, price) VALUES ($day, :shop, :id % 97, :id)" => 20,
	'UPDATE sales SET price = price + 1 WHERE id = :id AND id % 2 = 0' => 10,
	"UPDATE sales SET day = $day WHERE id = :id AND id % 8 = :client_id * 2 + 1" => 20,
	'DELETE FROM sales WHERE id = :id AND id % 10 = 0' => 20,
	"BEGIN; INSERT INTO sales (day, shop, price) VALUES ($day, 1, 1); SELECT pg_sleep(0.05); END"
	  => 3,
	"BEGIN; INSERT INTO sales (day, shop, price) VALUES ($day, 1, 1); ROLLBACK" => 3,
	q{INSERT INTO shops VALUES (:shop, 'new') ON CONFLICT DO NOTHING} => 10,
	q{UPDATE shops SET phone = :id WHERE id = :shop} => 5,
	q{UPDATE shops SET city = 'city ' || :id % 7 WHERE id = :shop} => 1,
	q{DELETE FROM shops WHERE id = :shop} => 1,
	'TRUNCATE march' => 1,
	'BEGIN; ALTER TABLE march DISABLE TRIGGER ALL; UPDATE march SET price = price + 1 '
	  . 'WHERE id = (SELECT min(id) FROM march); ALTER TABLE march ENABLE TRIGGER ALL; END' => 2);
my %builders = (
	q{SELECT cube_build('sales')} => 8,
	q{CALL cube_maintain('sales')} => 2,
	"SELECT cube_build('sales', ($day)::text, ($day + 10)::text)" => 2,
	q{SELECT cube_alter('sales', '{"budget": "all"}')} => 1,
	"SELECT cube_purge('sales', (date '2024-01-01' + :day / 7 * 7)::text)" => 1);
my %readers = map {
	( "BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO readings SELECT served($_); END" => 1 )
} q{}, q{'SELECT count(*), sum(price), count(DISTINCT buyer) FROM sales'},
  "format('SELECT day, sum(price) FROM sales WHERE day >= %L GROUP BY 1', $day)";

my $scripts = 0;

sub start_clients
{
	my ($statements, @options) = @_;
	my $client = { output => q{} };

	for my $statement (sort keys %{$statements})
	{
		my $file = $node->basedir . '/script_' . $scripts++;
		append_to_file($file,
			    "\\set id random(1, 2000)\n\\set day random(0, 90)\n\\set shop random(1, 30)\n"
			  . ($statement =~ s/;[ ]/;\n/gxr) . ";\n");
		push @options, "--file=$file\@$statements->{$statement}";
	}
	$client->{process} =
	  IPC::Run::start([ 'pgbench', '--no-vacuum', @options, $node->connstr('postgres') ],
		'>&', \$client->{output});
	return $client;
}

sub start_all
{
	my ($time) = @_;
	return (
		start_clients(\%writers, "--time=$time", '--client=3', '--rate=40'),
		start_clients(\%builders, "--time=$time", '--client=2', '--rate=15'),
		start_clients(\%readers, "--time=$time", '--client=2'));
}

# Returns how many of the builds were cut short.
sub cancel_builds
{
	my ($until) = @_;
	my $cancelled = 0;

	while (time < $until)
	{
		my $timeout = 1 + int rand 40;
		my (undef, undef, $error) = $node->psql('postgres',
			"SET statement_timeout = $timeout; SELECT cube_build('sales', force => true)");
		$cancelled++ if $error =~ /statement[ ]timeout/x;
		query('SELECT pg_sleep(0.2)');
	}
	return $cancelled;
}

sub check_readings
{
	my ($when) = @_;
	is(query(q{SELECT served FROM readings WHERE served LIKE 'WRONG%' LIMIT 3}),
		q{}, "no reader saw a difference $when");
	cmp_ok(query(q{SELECT count(*) FROM readings WHERE served = 'live'}),
		'>', 0, 'readers joined blocks and live rows');
	note query('SELECT served, count(*) FROM readings GROUP BY 1');
	query('TRUNCATE readings');
	return;
}

my @clients = start_all(3600);
my $cancelled = cancel_builds(time + $seconds);
$node->poll_query_until('postgres', q{SELECT count(*) > 0 FROM readings WHERE served = 'live'});
$node->stop('immediate');
$_->{process}->finish for @clients;
$node->start;
check_readings('before the shutdown');
unlike(query('SELECT served()'), qr/WRONG/x, 'the answer is right after recovery');

@clients = start_all($seconds);
$cancelled += cancel_builds(time + $seconds);
for my $client (@clients)
{
	ok($client->{process}->finish, 'the clients ran to their end') or diag $client->{output};
}
check_readings('after it');
cmp_ok($cancelled, '>', 0, 'some builds were cancelled');

my @errors = grep { /ERROR|PANIC|TRAP|deadlock|WARNING/x && !/statement[ ]timeout/x }
  split /\n/x, slurp_file($node->logfile);
is_deeply(\@errors, [], 'nothing failed but what was cancelled') or diag explain \@errors;

query(q{SELECT cube_build('sales')});
is(query('SELECT served()'), 'cube', 'a last build cleans the cube');
is(query(q{SELECT * FROM cube_verify('sales')}), q{}, 'its cuboids match the source');
is(query('SELECT count(*) FROM cuboid.marks'), 0, 'no mark is left');
is(query('SELECT count(*) FROM cuboid.progress'), 0, 'no build is left');
is(query('SELECT count(*) FROM pg_ls_tmpdir()'), 0, 'no temporary file is left');

# Blocks or dictionaries that belong to no segment would outlast the segments.
query(q{SELECT cube_purge('sales')});
is( query(<<~'SQL'), q{}, 'no block is left');
	SELECT format('SELECT %L FROM %s LIMIT 1', relname, oid::regclass) FROM pg_class
	WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r' \gexec
	SQL

done_testing();
