# Compares random queries with and without cubes, among random writes, DDL and builds.
# QUERIES says how many, and SEED which scenario is the first.
use strict;
use warnings;

use Differential;
use Differential::Answers qw(answers_agree);
use PostgreSQL::Test::Cluster;
use Test::More;

my $seed = $ENV{SEED} || 1;
my $USUAL_QUERIES = 5000;
my $queries = $ENV{QUERIES} || $USUAL_QUERIES;

sub rows_agree
{
	my ($match, @rows) = @_;
	return answers_agree((map { +{ rows => [$_] } } @rows), [$match]);
}

ok(!rows_agree('exact', '(1.0)', '(1.00)'), 'the digits of a sum count');
ok(rows_agree('loose', '(1.0)', '(1.00)'), 'either of two equal values may stand for a group');
ok(!rows_agree('loose', '(10)', '(100)'), 'no other value may');
ok(rows_agree('rounded', '(0.3)', '(0.30000000000000004)'), 'a float sum may be rounded');
ok(!rows_agree('rounded', '(0.3)', $_), "it may not be $_") for '(0.300001)', '(NaN)', '()';

my $node = PostgreSQL::Test::Cluster->new('differential');
$node->init(extra => ['--encoding=UTF8']);
$node->append_conf('postgresql.conf', 'log_statement = none');
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION cuboid');

local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');
my @outcomes = Differential::Session::run(map { +{ statements => ["SELECT 1 / $_"] } } 0 .. 20_000);
like($outcomes[0]{fault}, qr/division by zero/, 'a session that ends early is a fault');

my $result = Differential::run($seed, $queries);
my $counts = $result->{counts};

diag "\nSeeds $seed to $result->{last_seed}\n", Differential::report($result);
diag $_ for @{ $result->{faults} };
is(scalar @{ $result->{faults} }, 0, 'no answer differs and no statement fails');

cmp_ok(
	Differential::share($counts->{all}, 'invalid', 'queries'), '<', 0.01,
	'the queries are valid');
cmp_ok(
	Differential::share($counts->{all}, 'empty', 'queries'), '<', 0.35,
	'most queries return rows');
cmp_ok(
	Differential::share($counts->{all}, 'served', 'queries'), '>', 0.5,
	'most queries use a cube');
cmp_ok(
	Differential::share($counts->{all}, 'live', 'analyzed'), '>', 0.02,
	'some add live rows to it');
cmp_ok(
	Differential::share($counts->{all}, 'log', 'analyzed'), '>', 0.02,
	'some apply logged changes');
cmp_ok(
	Differential::share($counts->{all}, 'corrections', 'analyzed'), '>', 0.05,
	'and some corrections');

# A shorter run has about ten fresh queries of a shape, from a few schemas: too few to judge by.
my @shapes = $queries >= $USUAL_QUERIES ? (Differential::Shapes::names(), 'row_security') : ();

# The nullable side of a join declines every expression that is not strict, and so on.
my %is_hard = map { $_ => 1 } qw(nullable_fact over_union several_facts counted_column_as_key);

for my $shape (grep { $_ ne 'near_miss' } @shapes)
{
	cmp_ok(
		Differential::share($counts->{$shape}, 'fresh_served', 'fresh'),
		'>',
		$is_hard{$shape} ? 0.35 : 0.5,
		"a fresh cube serves the shape $shape");
}

done_testing;
