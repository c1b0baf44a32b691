# Installing and removing the extension.
use strict;
use warnings;

use Operations qw(start_node load_cubes cubes_answer write_sources);
use Test::More;

my $node = start_node('install');

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', "SET client_min_messages = warning; $sql");
}

sub messages_of
{
	my ($sql) = @_;
	my (undef, undef, $messages) = $node->psql('postgres', $sql);
	return $messages;
}

my $total = 'SELECT sum(n) FROM public.numbers';
my $define = "cube_create('total', '$total')";
query('CREATE TABLE numbers AS SELECT generate_series(1, 100) AS n');

is( query(
		"CREATE SCHEMA cuboid; CREATE TABLE cuboid.cube_catalog AS SELECT 'other' AS contents;
		 $total; DROP SCHEMA cuboid CASCADE"),
	5050,
	'without the extension, a table with the name of its catalog is left alone');

# One connection lives through every installation.
my $script = q{};
for my $schema ('public', '"Odd; schema"', 'cuboid', 'pg_catalog')
{
	$script .= "CREATE SCHEMA $schema;" if $schema !~ /^p/x;
	$script .= "$total; CREATE EXTENSION cuboid SCHEMA $schema; SET cuboid.force = on;
		SELECT $schema.$define; SELECT $schema.cube_definition('total') AS call \\gset
		SELECT $schema.cube_drop('total'); :call
		SELECT $schema.cube_build('total'); EXPLAIN $total; $total;
		DROP EXTENSION cuboid CASCADE; DROP SCHEMA IF EXISTS cuboid;";
}
my $output = query($script);
is(scalar(() = $output =~ /Cube: \s total/gx), 4, 'cubes are used with the extension in any schema');
is(scalar(() = $output =~ /^5050$/gmx), 8, 'and the answers are right, with it and without');

my $objects = 'SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_namespace),
	(SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_event_trigger)';
$node->append_conf('postgresql.conf',
	q{shared_preload_libraries = 'pg_stat_statements, cuboid, auto_explain'
	  auto_explain.log_min_duration = 0
	  auto_explain.log_analyze = on});
$node->restart;
query('CREATE EXTENSION cube; CREATE EXTENSION pg_stat_statements');
my $before = query($objects);
load_cubes($node, 'postgres');
cubes_answer($node, 'postgres', 'beside cube, pg_stat_statements and auto_explain');
is(query(q{SELECT cube_dim('(1, 2)')}), 2, 'the other cube works too');

is( query(
		q{SELECT string_agg(pg_describe_object(classid, objid, 0), ', ')
		  FROM pg_depend JOIN pg_extension e ON e.oid = refobjid AND extname = 'cuboid'
		  WHERE deptype = 'e' AND (classid, objid) NOT IN (SELECT classoid, objoid FROM pg_description)
			AND objid NOT IN (SELECT oid FROM pg_type WHERE typrelid <> 0 OR typelem <> 0)}),
	q{},
	'every object has a comment');

like(
	messages_of('DROP EXTENSION cuboid'),
	qr/cuboid_data[.]sales_definition .* CASCADE/sx,
	'the extension is not dropped from under cubes');
query('DROP EXTENSION cuboid CASCADE');
is(query('SELECT count(*) FROM pg_trigger'), 0, 'CASCADE takes the triggers');
write_sources($node, 'postgres');
query('DROP SCHEMA store CASCADE');
is(query($objects), $before, 'and leaves nothing else');

is( query(
		q{BEGIN; CREATE ROLE everybody;
		  ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO everybody, PUBLIC;
		  CREATE EXTENSION cuboid;
		  SELECT has_table_privilege('everybody', name, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
		  FROM unnest('{cuboid.change_log, cuboid.ledgers}'::text[]) name;
		  ROLLBACK}),
	"f\nf",
	'default privileges do not open the change log');

query('CREATE EXTENSION cuboid');
is(messages_of("SELECT $define; SELECT cube_drop('total')"), q{}, 'no advice when preloaded');
$node->append_conf('postgresql.conf', q{shared_preload_libraries = ''});
$node->restart;
like(messages_of("SELECT $define"), qr/NOTICE .* session_preload_libraries/sx, 'advice to preload');
query(q{SELECT cube_build('total')});
is(query("INSERT INTO numbers VALUES (1000); $total"), 6050, 'writes need no preloading');

query(q{ALTER DATABASE postgres SET session_preload_libraries = 'cuboid'});
is(query("SET cuboid.force = on; $total"), 6050, 'and they are not missed');
query(q{SELECT cube_build('total')});
like(query("SET cuboid.force = on; EXPLAIN $total"), qr/CuboidScan/x, 'preloading by session serves');

done_testing();
