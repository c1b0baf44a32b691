# Runs cube_maintain() from pg_cron, as the manual has it.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('cron');
$node->init;
$node->start;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

plan skip_all => 'this server has no pg_cron'
  if query(q{SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_cron'}) == 0;

$node->append_conf('postgresql.conf', q{shared_preload_libraries = 'cuboid, pg_cron'});
$node->append_conf('postgresql.conf', q{cron.host = '} . $node->host . q{'});
$node->restart;

# A schedule of minutes would keep the test waiting.
query(<<'SQL');
CREATE EXTENSION cuboid;
CREATE EXTENSION pg_cron;
CREATE TABLE sales AS
SELECT date '2023-01-01' + i AS day, i % 3 AS shop FROM generate_series(0, 119) AS i;
SELECT cube_create('sales', 'SELECT shop, count(*) FROM sales GROUP BY 1',
                   '{"partition_by": "day", "segment": "1 month", "retention": "3 months"}');
SELECT cron.schedule('cubes', '@reboot', 'CALL cube_maintain()');
SQL
$node->restart;
$node->poll_query_until('postgres',
	q{SELECT count(*) > 0 FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')});

is(query('SELECT status FROM cron.job_run_details'), 'succeeded', 'the job succeeds');
is( query('SELECT range_start, rows FROM cuboid.segments WHERE NOT dirty ORDER BY 1'),
	"2023-02-01|28\n2023-03-01|31\n2023-04-01|30",
	'the retained months are built');
is(query('SELECT count(DISTINCT xmin::text) FROM cuboid.job_catalog WHERE rows > 0'),
	3, 'each in a transaction of its own');

done_testing();
