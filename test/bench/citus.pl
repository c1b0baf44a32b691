# The Star Schema Benchmark on a coordinator and two workers, with and without its cube.
# Usage: SCALE=0.1 test/run test/bench/citus.pl
use strict;
use warnings;

use Citus qw(start_coordinator add_worker query plans);
use File::Basename;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'time';

my $RUNS = 5;
my $scale = $ENV{SCALE} // 0.1;

start_coordinator();
add_worker() for 1 .. 2;

# A role's settings reach the workers, unlike a session's.
query(<<"SQL");
CREATE ROLE plain SUPERUSER LOGIN;
ALTER ROLE plain SET cuboid.rewrite = off;
ALTER ROLE ALL SET cuboid.force = off;
ALTER ROLE ALL SET jit = off;
ALTER ROLE ALL SET work_mem = '64MB';
\\set scale $scale
\\i test/bench/generate.sql
SELECT create_reference_table(t) FROM unnest('{customer,supplier,part,dates}'::regclass[]) AS t;
SELECT create_distributed_table('lineorder', 'lo_orderkey');
VACUUM ANALYZE customer, supplier, part, dates, lineorder;
\\set options {}
\\i test/bench/cube.sql
SQL

my $started = time;
query(q{SELECT cube_build('ssb')});
diag sprintf 'built in %.1f s; rows, cells and bytes: %s', time - $started,
  query('SELECT rows, cells, bytes FROM cuboid.cubes');

# The median time in milliseconds on a warm connection, and the rows.
sub measure
{
	my ($role, $sql) = @_;
	my @lines = split /\n/x, query("SET ROLE $role;\n$sql\n\\timing on\n" . $sql x $RUNS);
	my @times = sort { $a <=> $b } map { /^Time:[ ]([\d.]+)/x } @lines;
	return $times[ $RUNS / 2 ], [ sort grep { !/^Time:/x } @lines ];
}

my @files = glob 'test/bench/queries/*.sql';
my $product = 1;
for my $file (@files)
{
	my $sql = slurp_file($file);
	my ($plain, $expected) = measure('plain', $sql);
	my ($cube, $rows) = measure('NONE', $sql);
	is_deeply([ plans($sql), $rows ], [ 4, $expected ], "$file is served");
	diag sprintf '%s: Citus %.1f ms, cubes %.1f ms, ratio %.1f', basename($file, '.sql'), $plain,
	  $cube, $plain / $cube;
	$product *= $plain / $cube;
}
diag sprintf 'geometric mean of the ratios: %.1f', $product**(1 / @files);

done_testing();
