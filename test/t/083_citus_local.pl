# A cube on a local table, in statements that also have a table of Citus.
use strict;
use warnings;

use Citus qw(start_coordinator add_worker query);
use Test::More;

start_coordinator();
add_worker();

query(<<'SQL');
CREATE TABLE fact AS SELECT i % 3 AS g, i AS x FROM generate_series(1, 9) AS i;
CREATE VIEW facts AS SELECT g, x FROM fact;
SELECT cube_create('c', 'SELECT g, sum(x) FROM fact GROUP BY 1');
SELECT cube_build('c');
CREATE TABLE spread AS SELECT g, 'g' || g AS name FROM generate_series(1, 2) AS g;
CREATE TABLE copied AS TABLE spread;
CREATE TABLE totals (g integer, total bigint);
SELECT create_distributed_table('spread', 'g'), create_reference_table('copied'),
       create_distributed_table('totals', 'g');
SQL

for my $other (qw(spread copied))
{
	is( query("SELECT name, sum(x) FROM $_ JOIN $other USING (g) GROUP BY 1 ORDER BY 1"),
		"g1|12\ng2|15", "$_ is joined to $other")
	  for qw(fact facts);
	is(query("SELECT sum(x) FROM fact WHERE g IN (SELECT g FROM $other)"), 27, 'and filtered by it');

	# Citus plans this part by itself.
	my $apart = "WITH f AS MATERIALIZED (SELECT g, sum(x) AS total FROM facts GROUP BY 1)
		SELECT name, total FROM f JOIN $other USING (g) ORDER BY 1";
	like(query("EXPLAIN $apart"), qr/CuboidScan/x, 'a materialized WITH query is served');
	is(query($apart), "g1|12\ng2|15", 'with the right rows');
}

my $insert = 'INSERT INTO totals SELECT g, sum(x) FROM facts GROUP BY 1';
like(query("EXPLAIN $insert"), qr/CuboidScan/x, 'the SELECT of an INSERT is served');
is(query("$insert; TABLE totals ORDER BY 1"), "0|18\n1|12\n2|15", 'with the right rows');

is( query(q{SELECT reason FROM cube_explain('SELECT sum(x) FROM fact JOIN spread USING (g)')}),
	'the statement also has a Citus table',
	'cube_explain says why');

done_testing();
