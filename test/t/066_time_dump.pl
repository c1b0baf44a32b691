# Levels of time come through a dump, whatever the zone of the session that restores it.
use strict;
use warnings;

use Operations qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('time_dump');
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
my $chart = q{SELECT date_trunc('week', placed), sum(quantity) FROM line JOIN purchase ON id = purchase
	WHERE placed > '2024-02-02 02:02Z' GROUP BY 1};
my $stored = q{SELECT options, dimensions, fault FROM cuboid.cubes;
	SELECT c::text FROM cuboid_data.lines_cells c ORDER BY 1};

sub verdict
{
	my $output = $node->safe_psql('restored',
		"\\i test/lib/checks.sql\nBEGIN;\n\\i test/lib/time.sql\n\\set ECHO none\n"
		  . "SELECT verdict(\$q\$$chart\$q\$, 'Asia/Kolkata', 'America/Lima')");
	return (split /\n/x, $output)[-1];
}

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION cuboid;
	CREATE TABLE purchase (gone integer, id integer PRIMARY KEY, placed timestamptz);
	ALTER TABLE purchase DROP gone;
	INSERT INTO purchase
	SELECT i, timestamptz '2024-01-01Z' + i * interval '7 hours' FROM generate_series(1, 300) AS i;
	CREATE TABLE line AS SELECT 1 + i % 300 AS purchase, i AS quantity FROM generate_series(1, 900) AS i;
	SET TimeZone = 'Asia/Kolkata';
	SELECT cube_create('lines', $$
		SELECT placed::date AS day, sum(quantity) FROM line JOIN purchase ON id = purchase
		WHERE placed > now() - interval '150 years' GROUP BY 1 $$, '{"segment": "1 month"}');
	SELECT cube_build('lines');
	INSERT INTO line VALUES (200, 5000);
	CREATE DATABASE restored});
$node->command_ok([ 'pg_dump', '--no-sync', '-Fc', '-f', $dump, 'postgres' ], 'pg_dump');
{
	local $ENV{PGTZ} = 'America/Lima';
	$node->command_ok([ 'pg_restore', '--single-transaction', '-d', 'restored', $dump ], 'pg_restore');
}

is($node->safe_psql('restored', $stored), $node->safe_psql('postgres', $stored), 'the cube is whole');
is(verdict(), 'declined', 'until a build, the tables answer');
is( $node->safe_psql(
		'restored', q{SELECT cube_build('lines') AS id \gset
		SELECT rows FROM cuboid.jobs WHERE job = :id}),
	$node->safe_psql(
		'restored', q{SELECT count(*) FROM line JOIN purchase ON id = purchase
		WHERE placed >= '2024-02-01Z' AND placed < '2024-03-01Z'}),
	'a build cubes only the month that was written to');
is(verdict(), 'served', 'and then the cube answers');
is($node->safe_psql('restored', q{SELECT count(*) FROM cube_verify('lines')}), 0, 'it is sound');

done_testing;
