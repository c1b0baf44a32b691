# A cube whose cells depend on a collation is dirty once that has another version.
use strict;
use warnings;

use Operations qw(start_node);
use Test::More;

my $node = start_node('collation_versions');

plan skip_all => 'the server has no ICU'
  if !$node->safe_psql('postgres', q{SELECT count(*) FROM pg_collation WHERE collprovider = 'i'});

my $locale = $node->safe_psql('postgres', 'SHOW server_version_num') >= 170_000 ? 'locale' : 'iculocale';
my %cubes = (
	least => 'SELECT min(name) FROM fact',
	compared => q{SELECT name < 'b', count(*) FROM fact GROUP BY 1},
	filtered => q{SELECT sum(x) FROM fact WHERE name > 'b'},
	inside => q{SELECT pair > ROW('b', 0)::pair, count(*) FROM fact GROUP BY 1},
	plain => q{SELECT name, sum(x + 1) FROM fact WHERE name <> 'b' GROUP BY 1});
my $dirty = q{SELECT string_agg(cube, ' ' ORDER BY cube COLLATE "C") FROM cuboid.cubes WHERE status <> 'ready'};
my $dependent = 'compared filtered inside least';
my $database;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql($database, $sql);
}

sub answers_are_right
{
	my ($when) = @_;
	my $all = join q{;}, map { "$cubes{$_} ORDER BY 1" } sort keys %cubes;
	return is(query("SET cuboid.force = on; $all"), query("SET cuboid.rewrite = off; $all"),
		"answers are right $when");
}

# Swedish sorts a with a diaeresis after z, and has a version of its own. So giving a collation that
# locale stands in for an upgrade of the library.
my %kinds = (
	named => {
		collation => 'names',
		upgrade => "UPDATE pg_collation SET coll$locale = 'sv' WHERE collname = 'names'",
		refresh => 'ALTER COLLATION names REFRESH VERSION'
	},
	default => {
		collation => '"default"',
		upgrade => "UPDATE pg_database SET dat$locale = 'sv' WHERE datname = current_database()",
		refresh => 'ALTER DATABASE :DBNAME REFRESH COLLATION VERSION'
	});

for my $name (sort keys %kinds)
{
	for my $origin (qw(new updated))
	{
		my $kind = $kinds{$name};
		my $version = $origin eq 'updated' ? q{VERSION '0.1.0'} : q{};

		$database = "${name}_$origin";
		$node->safe_psql('postgres',
			"CREATE DATABASE $database TEMPLATE template0 ENCODING UTF8 LOCALE_PROVIDER icu ICU_LOCALE en");
		query(<<~"SQL");
			CREATE EXTENSION cuboid $version;
			CREATE COLLATION names (provider = icu, locale = 'en');
			CREATE TYPE pair AS (name text COLLATE $kind->{collation}, x integer);
			CREATE TABLE fact (name text COLLATE $kind->{collation}, x integer, pair pair);
			INSERT INTO fact SELECT n, 1, ROW(n, 1)::pair FROM unnest(ARRAY[chr(228), 'z']) AS n;
			SQL
		query("SELECT cube_create('$_', \$\$$cubes{$_}\$\$); SELECT cube_build('$_')") for sort keys %cubes;
		query('ALTER EXTENSION cuboid UPDATE');
		query($kind->{refresh});
		is(query($dirty), q{}, "cubes stay clean while the version does, in $database");

		query($kind->{upgrade});
		is(query($dirty), $dependent, "another version makes the dependent ones dirty, in $database");
		query($kind->{refresh});
		is(query($dirty), $dependent, "and refreshing it leaves them so, in $database");
		answers_are_right("before a build, in $database");

		query('SELECT cube_build(cube) FROM cuboid.cubes');
		is(query($dirty), q{}, "a build makes them clean, in $database");
		is(query("SET cuboid.force = on; $cubes{least}; SELECT cube FROM cube_explain('$cubes{least}') WHERE used"),
			"z\nleast", "and the cube has the new minimum, in $database");
		answers_are_right("after the build, in $database");
	}
}

done_testing();
