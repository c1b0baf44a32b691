# Runs the examples of the README and of each page in docs/, each page in a new database.
# Those on Citus run with the cluster tests.
use strict;
use warnings;

use Examples qw(examples_of examples_work);
use Operations qw(start_node);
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

for my $page (grep { $_ ne 'docs/citus.md' } glob 'docs/*.md')
{
	my @examples = grep { $has_cron || $_->[0] !~ /cron[.]/x } examples_of($page);
	next if !@examples || ($page eq 'docs/kylin.md' && !-d $KYLIN_SAMPLE);

	$node->safe_psql('postgres', 'CREATE DATABASE shop TEMPLATE samples');
	examples_work($node, 'shop', $page, $before{$page} // q{}, @examples);
	$node->safe_psql('postgres', 'DROP DATABASE shop (FORCE)');
}

done_testing;
