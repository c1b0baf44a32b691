# Sends queries with bound parameters through pgbench, and compares them with a copy of the table.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('extended_protocol');
$node->init;
$node->start;
$node->safe_psql('postgres', <<'END');
\set rows 20000
\i test/sample.sql
SELECT cube_build('kylin_sales');
CREATE TABLE uncubed_sales AS TABLE kylin_sales;
END

sub digest_of
{
	my ($table) = @_;
	return <<"END";
SELECT coalesce(sum(hashtext(answer::text)), 0) AS $table, count(*) AS ${table}_rows
FROM (SELECT c.name, s.ops_region, sum(s.price), avg(s.item_count), count(DISTINCT s.seller_id)
      FROM $table s
      JOIN kylin_account a ON a.account_id = s.seller_id
      JOIN kylin_country c ON c.country = a.account_country
      WHERE s.part_dt >= date '2012-01-01' + CAST(:first AS integer)
        AND s.part_dt < date '2012-01-01' + CAST(:last AS integer)
        AND length(s.lstg_format_name) <> :length
      GROUP BY 1, 2
      HAVING count(*) > :fewest) answer \\gset
END
}

# A division by zero is how a pgbench script fails.
my $script = <<'END' =~ s/^-- (\w+)\n/digest_of($1)/mger;
\set first random(0, 600)
\set last :first + random(30, 300)
\set length random(4, 7)
\set fewest random(0, 3)
BEGIN;
-- kylin_sales
SELECT pg_stat_get_xact_numscans('kylin_sales'::regclass) AS scans \gset
COMMIT;
-- uncubed_sales
\set agrees 1 / (CASE WHEN :kylin_sales = :uncubed_sales AND :kylin_sales_rows > 0 THEN 1 ELSE 0 END)
\set used_cube 1 / (CASE WHEN :scans = 0 THEN 1 ELSE 0 END)
END

sub check_protocol
{
	my ($protocol, $plans) = @_;
	local $ENV{PGOPTIONS} = "-c plan_cache_mode=$plans -c cuboid.force=on";
	$node->pgbench(
		"--no-vacuum --protocol=$protocol --client=2 --transactions=20 --random-seed=1",
		0, [qr{processed: 40/40}], [qr/random seed/],
		"$protocol protocol, $plans",
		{ "${protocol}_$plans" => $script });
	return;
}

check_protocol('extended', 'auto');
check_protocol('prepared', $_) for qw(auto force_generic_plan force_custom_plan);

done_testing;
