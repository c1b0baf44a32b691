# Runs the examples of the README and of each page in docs/, each page in a new database.
# Those on Citus run with the cluster tests. The tutorial must print all that it shows.
use strict;
use warnings;

use Examples qw(examples_of examples_work);
use List::Util qw(pairs);
use Operations qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $KYLIN_SAMPLE = '../shared/kylin/sample';

my $node = start_node('manual');
my $has_cron =
  $node->safe_psql('postgres', q{SELECT name FROM pg_available_extensions WHERE name = 'pg_cron'});

$node->safe_psql('postgres', 'CREATE DATABASE samples');
examples_work($node, 'samples', 'README.md', q{}, examples_of('README.md'));
$node->safe_psql('samples',
	"\\set rows 60000\n\\i test/sample.sql\nSELECT cube_build('kylin_sales')");

$node->append_conf('postgresql.conf',
	q{shared_preload_libraries = 'cuboid, pg_stat_statements} . ($has_cron ? q{, pg_cron'} : q{'}));
$node->append_conf('postgresql.conf', q{cron.database_name = 'shop'});
$node->restart;

# What a page takes for granted, beside the README's cube and the sample's.
my %before = (
	'docs/segments.md' => $has_cron ? 'CREATE EXTENSION pg_cron;' : q{},
	'docs/tuning.md' => 'CREATE EXTENSION pg_stat_statements;',
	'docs/kylin.md' => "CREATE SCHEMA kylin; SET search_path = kylin, public;\n"
	  . "\\cd $KYLIN_SAMPLE\n\\i load.sql");

for my $page (grep { !/citus|tutorial/x } glob 'docs/*.md')
{
	my @examples = grep { $has_cron || $_->[0] !~ /cron[.]/x } examples_of($page);
	next if !@examples || ($page eq 'docs/kylin.md' && !-d $KYLIN_SAMPLE);

	$node->safe_psql('postgres', 'CREATE DATABASE shop TEMPLATE samples');
	examples_work($node, 'shop', $page, $before{$page} // q{}, @examples);
	$node->safe_psql('postgres', 'DROP DATABASE shop (FORCE)');
}

sub without_times
{
	my ($output) = @_;
	return join "\n", grep { /\S/x && !/^Time:/x } map { s/[ ]+$//xr } split /\n/x, $output;
}

$node->append_conf('postgresql.conf', 'cuboid.auto_refresh = on');
$node->restart;
$node->safe_psql('postgres', 'CREATE DATABASE tutorial');

# Where the tutorial's reader would be slower than the worker.
my $AWAIT_WORKER = <<"SQL";
RESET ROLE;
DO \$\$ BEGIN
	FOR i IN 1 .. 10 * $PostgreSQL::Test::Utils::timeout_default LOOP
		EXIT WHEN (SELECT status = 'ready' FROM cuboid.cubes);
		COMMIT;
		PERFORM pg_sleep(0.1);
	END LOOP;
END \$\$;
SQL

# Pairs of a block of SQL and the block of output that follows it, if any.
my @steps = pairs slurp_file('docs/tutorial.md') =~ /^```sql\n (.*?) ^```\n (?: \n```\n (.*?) ^```$ )?/gmsx;
my (undef, @printed) = split /<next>/x,
  $node->safe_psql(
	'tutorial',
	join "\\echo <next>\n",
	"CREATE EXTENSION cuboid;\n\\pset tuples_only off\n\\pset format aligned\n",
	map { ($_->[0] =~ /pending_changes/x ? $AWAIT_WORKER : q{}) . $_->[0] } @steps);

for my $i (grep { defined $steps[$_][1] } 0 .. $#steps)
{
	is(without_times($printed[$i]), without_times($steps[$i][1]), "block $i of the tutorial");
}
for my $chart (qw(takings audience))
{
	like(
		$node->safe_psql('tutorial', "SET ROLE box_office; SET app.venue = 1; EXPLAIN TABLE $chart"),
		qr/CuboidScan/x, "the tutorial's cube serves $chart");
}

done_testing;
