# What only newer versions of PostgreSQL can say.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
plan skip_all => 'needs PostgreSQL 17 or later' if $node->pg_version < 17;
$node->init;
$node->append_conf('postgresql.conf', 'cuboid.force = on');
$node->start;

sub query { my ($sql) = @_; return $node->safe_psql('postgres', $sql); }

sub served
{
	my ($sql, $wanted, $name) = @_;
	like(query("EXPLAIN $sql"), qr/CuboidScan/x, "$name is served");
	is(query("BEGIN; $sql; ROLLBACK"), $wanted, 'with the right value');
	return;
}

# The last row is read live, by a query of its own.
query(<<'SQL');
CREATE EXTENSION cuboid;
CREATE TABLE fact (day integer, g integer, x integer, y integer);
INSERT INTO fact VALUES (1, 1, 2, 1), (1, 2, 5, NULL);
SELECT cube_create('c', 'SELECT g, sum(10 / x) FROM fact GROUP BY 1',
                   '{"partition_by": "day", "segment": "1"}');
SELECT cube_build('c');
INSERT INTO fact VALUES (2, 1, 10, 1);
CREATE TABLE target AS SELECT 1 AS id;
CREATE VIEW labelled AS SELECT id, 'old'::text AS label FROM target;
SQL

served(<<'SQL', "UPDATE|\nINSERT|8", 'a filter on merge_action()');
MERGE INTO target USING (VALUES (1), (2)) AS source (id) ON target.id = source.id
WHEN MATCHED THEN UPDATE SET id = 1 WHEN NOT MATCHED THEN INSERT VALUES (2)
RETURNING merge_action(), (SELECT sum(10 / x) FILTER (WHERE merge_action() = 'INSERT') FROM fact)
SQL

SKIP:
{
	skip 'needs PostgreSQL 18 or later', 1 if $node->pg_version < 18;

	served(<<'SQL', '8', 'a filter on the old row of a view');
INSERT INTO labelled (id) VALUES (3)
RETURNING (SELECT sum(10 / x) FILTER (WHERE old.label IS NULL) FROM fact)
SQL

	# Under a snapshot from before its validation, a constraint does not hold.
	query(q{SELECT cube_build('c'); ALTER TABLE fact ADD CONSTRAINT y_set NOT NULL y NOT VALID});
	my $reader = $node->background_psql('postgres');
	$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	query('UPDATE fact SET y = 1 WHERE y IS NULL; ALTER TABLE fact VALIDATE CONSTRAINT y_set');
	is($reader->query_safe('SELECT count(y) FROM fact'), 2, 'an old snapshot counts no NULL');
	$reader->quit;
	served('SELECT count(y) FROM fact', 3, 'under a new one the count');
}

done_testing();
