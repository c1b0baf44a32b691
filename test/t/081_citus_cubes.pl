# What can be defined on a Citus cluster, what is served there, and what is refused.
use strict;
use warnings;

use Citus qw(start_coordinator add_worker query refusal on_workers served);
use Test::More;

my $coordinator = start_coordinator();
my @workers = (add_worker(), add_worker());

sub shard_cubes { return on_workers('SELECT count(*) FROM cuboid.cubes'); }

sub refused
{
	my ($sql, $words, $name) = @_;
	return like(refusal($sql), qr/\Q$words\E/x, $name);
}

query(<<'SQL');
CREATE ROLE "The Owner" LOGIN;
CREATE ROLE reader LOGIN;
CREATE SCHEMA "It's" AUTHORIZATION "The Owner";
GRANT USAGE ON SCHEMA "It's" TO reader;
CREATE TYPE size AS ENUM ('small', 'large');
SET ROLE "The Owner";
SET search_path = "It's", public;
CREATE TABLE shops (gone integer, id integer PRIMARY KEY, region text);
CREATE TABLE "Buyers" (id integer PRIMARY KEY, size size);
CREATE TABLE sales (buyer integer, day date, shop integer, item text, price numeric(8, 2))
    PARTITION BY RANGE (day);
CREATE TABLE sales_old PARTITION OF sales FOR VALUES FROM (MINVALUE) TO ('2024-02-01');
CREATE TABLE sales_new PARTITION OF sales FOR VALUES FROM ('2024-02-01') TO (MAXVALUE);
ALTER TABLE shops DROP gone;
SELECT create_reference_table('shops'), create_distributed_table('"Buyers"', 'id'),
       create_distributed_table('sales', 'buyer');
INSERT INTO shops SELECT i, 'region ' || i % 3 FROM generate_series(0, 9) AS i;
INSERT INTO "Buyers" SELECT i, (enum_range(NULL::size))[1 + i % 2] FROM generate_series(0, 96) AS i;
INSERT INTO sales SELECT i % 97, date '2024-01-01' + i % 59, i % 10, 'item ' || i * i % 83, i % 101
FROM generate_series(1, 3000) AS i;
CREATE VIEW located AS SELECT s.*, region FROM sales s JOIN shops ON shops.id = s.shop;
GRANT SELECT ON ALL TABLES IN SCHEMA "It's" TO reader;
SET DateStyle = 'SQL, DMY';
SELECT cube_create('O''Sales', $$
    SELECT region, size, day, count(*), sum(price), count(DISTINCT item), count(DISTINCT buyer),
           cuboid_approx_count_distinct(price), cuboid_approx_percentile(price, 0.5),
           cuboid_top_n(item, price, 20), count(*) FILTER (WHERE day > '13/01/2024')
    FROM located JOIN "Buyers" ON id = buyer GROUP BY 1, 2, 3 $$,
    '{"partition_by": "day", "segment": "1 month"}');
SELECT cube_build('o''sales');
RESET ROLE;
ALTER ROLE CURRENT_USER SET search_path = "It's", public;
SQL

my $from = 'FROM located JOIN "Buyers" ON id = buyer';
my $totals = "SELECT size, sum(price), count(*) FILTER (WHERE day > '2024-01-13') $from GROUP BY 1";
served($totals, 4, 'partitions, a view, a colocated lookup and odd names');
is(on_workers(q{SELECT count(*) FROM cuboid.cubes WHERE owner = '"The Owner"'::regrole}),
	4, 'the owner, no superuser, owns the cubes of the shards');
like(query("SET ROLE reader; EXPLAIN $totals"), qr/CuboidScan/x, 'a reader is served');
is(query('SET ROLE reader; SELECT count(*) FROM cuboid.segments'), 0, 'but sees no segments');
refused(q{SET ROLE reader; SELECT cube_build('O''Sales')}, 'must be owner', 'and cannot build');
refused(q{SET ROLE reader; CALL cuboid.prepare_shards('x', 'The Owner', '{}', '{}', '{}')},
	'must have the privileges', 'or act for the owner');

served("SELECT region, count(DISTINCT item) $from GROUP BY 1", 4, 'a distinct count');
served("SELECT region, count(DISTINCT buyer), sum(price) $from GROUP BY 1",
	4, 'one of the distribution column');
served("SELECT region, count(DISTINCT day), sum(price) $from GROUP BY 1", 4, 'one of a dimension');
served("SELECT sum(price) $from WHERE buyer = 5", 0, 'a filter on no dimension is left to Citus');
served("SELECT region, sum(total) FROM (SELECT region, sum(price) AS total $from GROUP BY 1) AS r
	GROUP BY ROLLUP (1)", 4, 'ROLLUP over a subquery');

# Sketches.  This small, they are exact, and so equal to those of all rows in one place.

sub sketched
{
	my ($outputs, $rest, $shards, $name) = @_;
	my $sql = "SELECT $outputs $from $rest";
	is( query("CREATE TEMP TABLE here AS SELECT * $from; SELECT $outputs FROM here $rest"),
		served($sql, $shards, $name),
		'as on one node');
	return;
}

my $sketches = 'cuboid_approx_count_distinct(price), cuboid_top_n(item, price, 3)';
my $median = 'cuboid_approx_percentile(price, 0.5)';
sketched("region, $sketches", 'GROUP BY 1 ORDER BY 2, 1', 4, 'sketches are merged');
sketched("day, $median", "GROUP BY 1 HAVING $median > 50 ORDER BY 1", 4, 'percentiles too');
sketched("$sketches, $median", q{WHERE region = 'none'}, 4, 'also of no rows');
sketched("$sketches, $median", 'WHERE buyer = 5', 0, 'or of one shard');
sketched('cuboid_top_n(price, shop, 2) FILTER (WHERE shop > 3), cuboid_approx_count_distinct(item, 12)',
	'', 0, 'or without a cube');
sketched('cuboid_approx_count_distinct(size), cuboid_intersect_count(item, shop, ARRAY[1, 2])',
	'', 0, 'what cannot be merged is computed from the rows');
refused(q{SELECT '\x1403190013000161020001'::cuboid.top_n_sketch},
	'is corrupt', 'a damaged sketch is refused');
refused(q{SELECT cuboid.tdigest_answer('\x00000000000000001202')},
	'is corrupt', 'so is a short digest');

query(q{SELECT run_command_on_placements('sales_new', 'DELETE FROM %s WHERE shop = 1')});
sketched("region, $sketches", 'GROUP BY 1 ORDER BY 1', 4, 'a write on the workers is seen');
query('TRUNCATE sales_new');
served($totals, 4, 'so is TRUNCATE');

# Refusals.

my $simple = q{SELECT cube_create('simple', 'SELECT shop, count(*) FROM sales GROUP BY 1')};
refused("BEGIN; $simple", 'inside a transaction block', 'a cube is not created in a block');
refused(q{BEGIN; UPDATE shops SET region = 'x'; SELECT cube_build('O''Sales')},
	'has used other nodes', 'a build does not wait for its own transaction');
like(($workers[0]->psql('postgres', $simple =~ s/sales/"It''s".sales/rx))[2],
	qr/Connect[ ]to[ ]the[ ]coordinator/x, 'a worker refers to the coordinator');
refused($simple =~ s/'simple'/repeat('x', 41)/rx, 'too long', 'a name must leave room');
refused(q{SELECT cube_plan('O''Sales')}, 'Call it on a worker', 'a plan is a shard\'s');
query('CREATE TABLE nearby AS SELECT i AS id, i % 2 AS side FROM generate_series(0, 9) AS i');
refused(q{SELECT cube_create('x', 'SELECT side FROM sales JOIN nearby ON id = shop GROUP BY 1')},
	'not beside every shard', 'a lookup must be on the workers');
refused(q{SELECT cube_create('x', 'SELECT side FROM nearby JOIN shops USING (id) GROUP BY 1')},
	'is joined to Citus table', 'a local fact table needs local lookups');

# DDL.

query($simple);
query('DROP VIEW cuboid_data.simple_definition');
is(shard_cubes(), 4, 'the shards\' cubes go with a dropped definition');
query(q{ALTER TABLE sales RENAME day TO sold; ALTER TABLE shops RENAME TO stores});
served($totals, 4, 'renaming leaves the cubes in use');
query(q{SELECT cube_build('O''Sales')});
served($totals, 4, 'and they can be built');
query('DROP TABLE stores CASCADE');
is(shard_cubes() + query('SELECT count(*) FROM cuboid.cubes'), 0, 'they go with a dropped lookup');

# Converting the tables of a cube.

my $in_use = 'while a cube reads it';
query("$simple; SELECT cube_build('simple')");
refused(q{SELECT alter_distributed_table('sales', shard_count => 3, cascade_to_colocated => false)},
	$in_use, 'a table is not cut into new shards');
served('SELECT shop, count(*) FROM sales GROUP BY 1', 4, 'and its cube goes on');

query(<<'SQL');
SELECT cube_drop('simple');
CREATE TABLE items AS SELECT i AS id, i % 10 AS kind FROM generate_series(1, 100) AS i;
CREATE TABLE kinds (kind integer PRIMARY KEY);
SELECT create_reference_table('kinds');
INSERT INTO kinds SELECT generate_series(0, 9);
SELECT cube_create('items', 'SELECT side, count(*) FROM items JOIN nearby n ON n.id = kind
                             GROUP BY 1', '{"partition_by": "id", "segment": "50"}');
SELECT cube_build('items');
SQL
my $unsafe = 'SET citus.enable_unsafe_triggers = on';
my $distribute = q{SELECT create_distributed_table('items', 'id')};
refused($distribute, 'triggers', 'the table of a local cube is not distributed');
refused("$unsafe; $distribute", $in_use, 'not even with its triggers');
refused("$unsafe; SELECT create_reference_table('nearby')", $in_use, 'nor is its lookup');
refused('ALTER TABLE items ADD FOREIGN KEY (kind) REFERENCES kinds',
	$in_use, 'nor does a foreign key hand it to Citus');
query('INSERT INTO items VALUES (1, 1)');
served('SELECT side, count(*) FROM items JOIN nearby n ON n.id = kind GROUP BY 1',
	1, 'the local cube works beside Citus');

query(<<'SQL');
SET citus.enable_ddl_propagation = off;
CREATE VIEW goods AS SELECT kind FROM items;
SELECT cube_create('goods', 'SELECT kind, count(*) FROM goods GROUP BY 1'), cube_build('goods');
CREATE OR REPLACE VIEW goods AS SELECT shop AS kind FROM sales;
SQL
my $goods = 'SELECT kind, count(*) FROM goods GROUP BY 1';
served($goods, 0, 'a view that is pointed at a distributed table takes its cube out of use');
query(q{SELECT cube_build('goods')});
served($goods, 4, 'until a build puts it on the shards');
is(query(q{SELECT count(*) FROM pg_class WHERE relname ~ '^goods_(layer|dictionary)'}),
	0, 'and drops what it stored here');

done_testing();
