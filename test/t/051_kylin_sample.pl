# Builds cubes on Apache Kylin's real sample, and runs the queries of BI tools on it.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $sample = '../shared/kylin/sample';
my $bi_queries = '../shared/queries/bi.sql';
plan skip_all => "$sample or $bi_queries is absent" if !-d $sample || !-f $bi_queries;

my $node = PostgreSQL::Test::Cluster->new('kylin_sample');
$node->init(extra => ['--encoding=UTF8']);
$node->append_conf('postgresql.conf', 'jit = off');
$node->start;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

query("CREATE EXTENSION cuboid;\n\\i test/lib/checks.sql\n\\cd $sample\n\\i load.sql");

my $joins = <<'END';
FROM kylin_sales s
JOIN kylin_cal_dt d ON d.cal_dt = s.part_dt
JOIN kylin_category_groupings g ON g.leaf_categ_id = s.leaf_categ_id AND g.site_id = s.lstg_site_id
JOIN kylin_account buyer ON buyer.account_id = s.buyer_id
JOIN kylin_account seller ON seller.account_id = s.seller_id
JOIN kylin_country buyer_country ON buyer_country.country = buyer.account_country
JOIN kylin_country seller_country ON seller_country.country = seller.account_country
END

my @measures = (
	gmv => 'sum(s.price)',
	cheapest => 'min(s.price)',
	items => 'sum(s.item_count)',
	orders => 'count(*)',
	sellers => 'count(DISTINCT s.seller_id)');

# Takes pairs of a name and an expression.
sub select_list
{
	my (@pairs) = @_;
	return join ', ', map { "$pairs[2 * $_ + 1] AS $pairs[2 * $_]" } 0 .. @pairs / 2 - 1;
}

sub build_cube
{
	my ($options, @dimensions) = @_;
	my $definition = sprintf 'SELECT %s %s GROUP BY %s', select_list(@dimensions, @measures),
	  $joins,
	  join ', ', 1 .. @dimensions / 2;
	query(
		"SELECT cube_create('sales', \$\$$definition\$\$, '$options'); SELECT cube_build('sales')");
	return;
}

# The number of cells that only the cuboid or only its GROUP BY has.
sub cuboid_faults
{
	my ($cuboid, $names) = @_;
	my @names = split /,/, $names;
	my $stored = sprintf 'SELECT ROW(%s)::text FROM cuboid_data.sales_cells WHERE cuboid = %d',
	  join(', ', @names, qw(gmv cheapest items orders sellers)), $cuboid;
	my $grouped = sprintf 'SELECT ROW(%s)::text FROM flat GROUP BY %s',
	  join(
		', ', @names,
		'sum(price), min(price), sum(item_count), count(*), count(DISTINCT seller_id)'),
	  $names;
	return "WITH stored AS ($stored), grouped AS ($grouped) SELECT $cuboid, count(*) FROM"
	  . ' ((TABLE stored EXCEPT ALL TABLE grouped) UNION ALL (TABLE grouped EXCEPT ALL TABLE stored)) d;';
}

sub check_bi_queries
{
	my ($data) = @_;
	my (undef, %queries) = split /^-- name: (\w+)\n/m, slurp_file($bi_queries);

	cmp_ok(scalar keys %queries, '>=', 25, 'the queries were found');
	for my $name (sort keys %queries)
	{
		my $sql = $queries{$name} =~ s/;\s*$//r;
		is( query("SET cuboid.force = on; SELECT * FROM compare(\$q\$$sql\$q\$)"),
			't|sales|f', "$name agrees and uses the cube, $data");
	}
	return;
}

my @dimensions = (
	part_dt => 's.part_dt',
	meta_categ_name => 'g.meta_categ_name',
	categ_lvl2_name => 'g.categ_lvl2_name',
	categ_lvl3_name => 'g.categ_lvl3_name',
	leaf_categ_id => 's.leaf_categ_id',
	lstg_format_name => 's.lstg_format_name',
	lstg_site_id => 's.lstg_site_id',
	ops_user_id => 's.ops_user_id',
	ops_region => 's.ops_region',
	buyer_level => 'buyer.account_buyer_level',
	buyer_country => 'buyer_country.name',
	seller_level => 'seller.account_seller_level',
	seller_country_code => 'seller.account_country',
	seller_country => 'seller_country.name');

build_cube(<<'END', @dimensions);
{"budget": "all", "groups": [{
    "hierarchies": [["meta_categ_name", "categ_lvl2_name", "categ_lvl3_name", "leaf_categ_id"]],
    "joints": [["lstg_format_name", "lstg_site_id"], ["ops_user_id", "ops_region"],
               ["buyer_level", "buyer_country"],
               ["seller_level", "seller_country_code", "seller_country"]]}]}
END
query(  'CREATE TABLE flat AS SELECT '
	  . select_list(@dimensions)
	  . ", price, item_count, seller_id $joins");
is(query('SELECT count(*) FROM flat'), 10_000, 'every fact of the sample has its lookup rows');

my @cuboids = map { [ split /[|]/ ] } split /\n/,
  query(q{SELECT cuboid, array_to_string(dimensions, ',') FROM cuboid.cuboids ORDER BY 1});
is(scalar @cuboids, 2 * 5 * 2**4 - 1, 'every legal cuboid was built');
is( query(join "\n", map { cuboid_faults(@{$_}) } @cuboids),
	join("\n", map { "$_->[0]|0" } @cuboids),
	'every cuboid equals its GROUP BY');
query(q{SELECT cube_drop('sales')});

build_cube(
	'{"partition_by": "part_dt", "derived": ["year_beg_dt", "month_beg_dt", "week_beg_dt"]}',
	@dimensions, map { $_ => "d.$_" } qw(year_beg_dt month_beg_dt week_beg_dt));
check_bi_queries('on the sample as it is');

query(<<'END');
UPDATE kylin_sales SET part_dt = NULL WHERE trans_id % 97 = 0;
UPDATE kylin_sales SET part_dt = '2015-06-01' WHERE trans_id % 97 = 1;
UPDATE kylin_sales SET buyer_id = nullif(trans_id % 2, 0) WHERE trans_id % 89 = 0;
UPDATE kylin_sales SET seller_id = nullif(trans_id % 2, 0) WHERE trans_id % 83 = 0;
UPDATE kylin_sales SET lstg_site_id = nullif(trans_id % 2, 0) WHERE trans_id % 79 = 0;
UPDATE kylin_sales SET leaf_categ_id = NULL, ops_user_id = NULL WHERE trans_id % 73 = 0;
UPDATE kylin_sales SET price = NULL, ops_region = NULL WHERE trans_id % 71 = 0;
UPDATE kylin_sales SET item_count = NULL, lstg_format_name = NULL WHERE trans_id % 67 = 0;
UPDATE kylin_account SET account_country = NULL, account_buyer_level = NULL WHERE account_id % 61 = 0;
UPDATE kylin_account SET account_country = '??', account_seller_level = NULL WHERE account_id % 59 = 0;
UPDATE kylin_category_groupings SET meta_categ_name = NULL WHERE leaf_categ_id % 11 = 0;
DELETE FROM kylin_cal_dt WHERE extract(day FROM cal_dt) = 13;
SELECT cube_build('sales');
END
check_bi_queries('with orphans and NULLs');

done_testing;
