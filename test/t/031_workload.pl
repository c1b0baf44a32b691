# The workload is shared between connections, bounded, and kept through a clean restart.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('workload');
$node->init;
$node->append_conf('postgresql.conf', 'cuboid.force = on');
$node->start;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

my $columns = join ', ', map { "i % 2 AS d$_" } 0 .. 12;
my $dimensions = join ', ', map { "d$_" } 0 .. 12;
query(<<"SQL");
CREATE EXTENSION cuboid;
CREATE TABLE facts AS SELECT $columns FROM generate_series(1, 10) AS i;
SELECT cube_create('facts', 'SELECT $dimensions, count(*) FROM facts GROUP BY $dimensions',
                   '{"budget": 1}');
SELECT cube_build('facts');
SQL

my $ask = 'SELECT d0, count(*) FROM facts GROUP BY 1;';
my $show = 'SELECT dimensions, hits FROM cuboid.workload;';

is(query("BEGIN READ ONLY; $ask SELECT pg_current_xact_id_if_assigned() IS NULL") =~ s/.*\n//gr,
	't', 'a reader writes nothing');
query($ask);
is(query($show), '{d0}|2', 'connections add to one count');

$node->restart;
is(query($show), '{d0}|2', 'a clean restart keeps it');

$node->stop;
truncate $node->data_dir . '/pg_stat/cuboid.stat', 1000 or BAIL_OUT("truncate: $!");
$node->start;
is(query($show), q{}, 'a damaged file is ignored');

query(<<'SQL');
DO $$
BEGIN
    FOR bits IN 1 .. 5000 LOOP
        EXECUTE (SELECT 'SELECT count(*) FROM facts GROUP BY ' || string_agg('d' || i, ', ')
                 FROM generate_series(0, 12) AS i WHERE bits & (1 << i) > 0);
    END LOOP;
END $$
SQL
query($ask);
is(query('SELECT count(*) BETWEEN 3500 AND 4096 FROM cuboid.workload'), 't', 'it is bounded');
is(query(q{SELECT hits > 0 FROM cuboid.workload WHERE dimensions = '{d0}'}),
	't', 'and has the latest query');

# Ids start over with the extension, in a connection that has met the old ones.
my $again = join q{}, map { <<"SQL" } qw(old new);
DROP EXTENSION cuboid CASCADE;
CREATE EXTENSION cuboid;
CREATE TABLE $_ AS SELECT '$_' AS word;
SELECT FROM cube_create('words', 'SELECT word, count(*) FROM $_ GROUP BY 1');
SELECT FROM cube_build('words');
SELECT word, count(*) FROM $_ GROUP BY 1;
$show
SQL
is( query($again) =~ s/^\n//gmr,
	"old|1\n{word}|1\nnew|1\n{word}|1",
	'neither counts nor dictionaries outlive the extension');

$node->append_conf('postgresql.conf', q{shared_preload_libraries = ''});
$node->restart;
is(query("LOAD 'cuboid'; SELECT count(*) FROM new GROUP BY word; $show") =~ s/.*\n//gr,
	'{word}|1', 'without preloading, a connection sees its own');
is(query($show), q{}, 'and no other does');

done_testing();
