# An update from each released version gives the catalog of a new installation.
use strict;
use warnings;

use Operations qw(start_node);
use Test::More;

my $node = start_node('updated_catalog');
my $databases = 0;

sub catalog_after
{
	my ($sql) = @_;
	my $database = 'catalog_' . ++$databases;
	$node->safe_psql('postgres', "CREATE DATABASE $database");
	$node->safe_psql($database, $sql);
	return [ split /\n/x, $node->safe_psql($database, '\i test/lib/catalog.sql') ];
}

# The lines that only one of them has.
sub difference
{
	my ($updated, $fresh) = @_;
	my %surplus;
	$surplus{$_}++ for @{$updated};
	$surplus{$_}-- for @{$fresh};
	return join "\n",
	  map { ($surplus{$_} > 0 ? 'updated: ' : 'new:     ') . $_ } grep { $surplus{$_} } sort keys %surplus;
}

my @released = split /\n/x,
  $node->safe_psql(
	'postgres', q{
	SELECT version FROM pg_available_extension_versions JOIN pg_available_extensions USING (name)
	WHERE name = 'cuboid' AND version <> default_version});
ok(scalar(grep { $_ eq '0.1.0' } @released), 'the script of 0.1.0 is installed');
is( $node->safe_psql(
		'postgres', q{SELECT md5(pg_read_binary_file(setting || '/extension/cuboid--0.1.0.sql'))
		              FROM pg_config WHERE name = 'SHAREDIR'}),
	'602a1be6fffb79d65a00f9b8b11d71c9',
	'as it was released');

# What comes before the installation, and its options.
my %settings = (
	'by default' => [ q{}, q{} ],
	'in a schema of its own' => [ 'CREATE SCHEMA "Odd; schema";', 'SCHEMA "Odd; schema"' ],
	'with other defaults' => [
		'CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
		 SET default_table_access_method = other;
		 ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;',
		q{}
	]);

for my $name (sort keys %settings)
{
	my ($before, $options) = @{ $settings{$name} };
	my $create = "$before CREATE EXTENSION cuboid $options";
	my $fresh = catalog_after($create);

	is(scalar(grep { /^table \s .* \(r,p,(?!heap,)/x } @{$fresh}), 0, "all tables are heaps $name");
	is(difference(catalog_after("$create VERSION '$_'; ALTER EXTENSION cuboid UPDATE"), $fresh),
		q{}, "an update from $_ equals a new installation $name")
	  for @released;
}

# Each of these is something that the script of an update could forget.
my $fresh = catalog_after('CREATE EXTENSION cuboid');
for my $change (
	'GRANT SELECT ON cuboid.marks TO PUBLIC',
	'REVOKE EXECUTE ON FUNCTION cube_build FROM PUBLIC',
	q{COMMENT ON INDEX cuboid.marks_index IS 'other'},
	'ALTER FUNCTION cube_build STRICT',
	'ALTER TABLE cuboid.job_catalog ALTER kind DROP NOT NULL',
	'ALTER TABLE cuboid.cube_catalog ENABLE TRIGGER changed',
	'ALTER VIEW cuboid.jobs RESET (security_barrier)',
	q{UPDATE pg_extension SET extconfig = extconfig[2:], extcondition = extcondition[2:] WHERE extname = 'cuboid'})
{
	my $changed = $node->safe_psql("catalog_$databases", "BEGIN; $change;\n\\i test/lib/catalog.sql");
	isnt(difference([ split /\n/x, $changed ], $fresh), q{}, "the comparison notices $change");
}

done_testing();
