# Cubes come through what teams do to their schemas: dumps of it alone, dropped tables, new types,
# and a migration that is cut short. Meanwhile no reader or writer fails.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', <<~'CONF');
	cuboid.auto_refresh = on
	cuboid.force = on
	log_statement = none
	CONF
$node->start;

my $by_city = 'SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1 ORDER BY 1';
my $narrow = 'SELECT city, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1';
my $wide = 'SELECT city, day, sum(price) FROM sale JOIN shop ON id = shop GROUP BY 1, 2';
my $tables = <<~'SQL';
	CREATE TABLE shop (id int PRIMARY KEY, city text);
	CREATE TABLE sale (day date, shop int, price int);
	SQL
my $rows = <<~'SQL';
	INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Rome');
	INSERT INTO sale SELECT '2024-01-01'::date + i % 90, 1 + i % 2, i FROM generate_series(1, 999) i;
	SQL

sub query
{
	my ($sql, $database) = @_;
	return $node->safe_psql($database // 'postgres', $sql);
}

sub is_served
{
	my ($name, $database) = @_;
	like(query("EXPLAIN $by_city", $database), qr/CuboidScan/x, "$name: served");
	return is(query($by_city, $database),
		query("SET cuboid.rewrite = off; $by_city", $database), "$name: right");
}

sub dump_into
{
	my ($database, @options) = @_;
	my $file = $node->basedir . '/dump.sql';
	$node->command_ok([ 'pg_dump', @options, '--file', $file, 'postgres' ], "dump @options");
	return query("\\i $file", $database);
}

query('CREATE EXTENSION cuboid; CREATE ROLE app; GRANT CREATE ON SCHEMA public TO app');
query("SET ROLE app; $tables $rows");
query(qq{SET ROLE app; SELECT cube_replace('it''s', '$wide', '{"partition_by": "day", "derived": ["city"]}')});
query('ALTER TABLE sale RENAME day TO sold; CREATE DATABASE review; CREATE DATABASE staged');

my $listing = 'SELECT cube, owner, fact, options, cube_definition(cube) FROM cuboid.cubes';
dump_into('review', qw(--schema-only --role=app --no-privileges));
is(query($listing, 'review'), query($listing), 'a schema alone brings its cubes back');
is(query('SELECT status FROM cuboid.cubes', 'review'), 'unbuilt', 'unbuilt');
query("$rows SELECT cube_build('it''s'); UPDATE sale SET price = 0 WHERE price < 9", 'review');
is_served('built there', 'review');
query(q{SELECT cube_create('second', 'SELECT count(*) FROM sale')}, 'review');
is(query('SELECT count(DISTINCT id) FROM cuboid.cube_catalog', 'review'), 2, 'ids go on');

dump_into('staged', '--schema-only');
dump_into('staged', qw(--data-only --disable-triggers));
is(query($listing, 'staged'), query($listing), 'the data may follow');
query(q{SELECT cube_build('it''s')}, 'staged');
is_served('restored in two steps', 'staged');

my $before = query($listing);
my (undef, undef, $warning) =
  $node->psql('postgres', 'SET client_min_messages = warning; DROP TABLE sale, shop CASCADE');
like($warning, qr/WARNING: \s+ drop \s cascades \s to \s cube \s "it's"/x, 'a dropped cube warns');
my ($call) = $warning =~ /HINT: .*? (SELECT \s cube_create .*)/sx;
query("SET ROLE app; $tables $rows ALTER TABLE sale RENAME day TO sold; $call");
is(query($listing), $before, 'with the call that recreates it');

query(q{ALTER TABLE sale RENAME sold TO day; SELECT cube_build('it''s')});
query('ALTER TABLE sale ALTER price TYPE bigint, ALTER day TYPE timestamp');
ok($node->poll_query_until('postgres', q{SELECT status = 'ready' FROM cuboid.cubes}),
	'the worker rebuilds a cube after a change of type');
is_served('with new types');
query(q{SELECT cube_drop('it''s')});

# Each reader compares a cube's answer with the tables' in one statement, and so in one snapshot.
query(qq{SELECT cube_replace('kept', '$narrow')});
$node->pgbench(
	'--no-vacuum --client=4 --transactions=60 --protocol=prepared',
	0, [qr{processed: \s 240/240}x], [qr/^$/x],
	'nobody fails while cubes come and go',
	{
		'044_application' => <<~"SQL"
			\\if :client_id = 0
			\\set step random(1, 8)
			SET client_min_messages = warning;
			\\if :step = 1
			SELECT cube_replace('kept', '$wide');
			\\elif :step = 2
			SELECT cube_replace('kept', '$narrow');
			\\elif :step = 3
			SELECT cube_create('passing', '$wide');
			SELECT cube_build('passing');
			SELECT cube_alter('passing', '{"partition_by": "day"}');
			SELECT cube_drop('passing');
			\\endif
			\\else
			BEGIN;
			UPDATE shop SET city = city WHERE id = 1;
			INSERT INTO sale VALUES ('2024-02-02', 1, 5);
			COMMIT;
			SELECT 1 / ((SELECT sum(sum) FROM ($by_city) AS served) =
			            (SELECT sum(price) FROM (TABLE sale OFFSET 0) AS plain))::int;
			\\sleep 10 ms
			\\endif
			SQL
	});
is_served('after all that');
is(query(q{SELECT count(*) FROM cube_verify('kept')}), 0, 'and sound');

# The triggers of a new cube are committed before it is.
my $watching = q{SELECT count(DISTINCT split_part(tgname, '_', 2)) FROM pg_trigger
	WHERE tgrelid = 'sale'::regclass};
my (undef, $seen) = $node->psql(
	'postgres', qq{BEGIN; SELECT cube_replace('lost', '$wide') > 0; $watching;
	SELECT pg_terminate_backend(pg_backend_pid())});
is($seen, "t\n2", 'a migration is cut short');
ok($node->poll_query_until('postgres', "SELECT ($watching) = 1"), 'and its triggers go');

$node->stop;
done_testing();
