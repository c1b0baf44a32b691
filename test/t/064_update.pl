# What the library of 0.1.0 stored serves under this one, before the update and after it, in place
# and from a dump. A library that is older than its SQL refuses.
use strict;
use warnings;

use Operations
  qw(start_node load_cubes build_cubes stored_cells write_sources answers_are_right cubes_answer);
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'the history of the repository is not here' if !$ENV{RELEASE_BIN};

my $node = start_node('update');
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';

sub restart_with
{
	my ($library) = @_;
	local $ENV{PATH} = $library eq '0.1.0' ? "$ENV{RELEASE_BIN}:$ENV{PATH}" : $ENV{PATH};
	$node->stop;
	return $node->start;
}

sub query
{
	my ($sql, $database) = @_;
	return $node->safe_psql($database // 'postgres', $sql);
}

sub messages_of
{
	my ($sql) = @_;
	my (undef, undef, $messages) = $node->psql('postgres', $sql);
	return $messages;
}

my $segments = q{SELECT cube, segment, dirty, reason, job FROM cuboid.segments ORDER BY 1, 2;
	SELECT cube, lookup, dirty, job FROM cuboid.snapshots ORDER BY 1, 2};
my $marks = 'SELECT * FROM cuboid.marks ORDER BY 1, 2, 3';
my $dirty_months = q{SELECT string_agg(range_start, ' ' ORDER BY range_start)
	FROM cuboid.segments WHERE cube = 'sales' AND dirty};
my $march = q{SELECT segment FROM cuboid.segments WHERE cube = 'sales' AND range_start = '2024-03-01'};
my $total = 'SELECT sum(f.price) FROM store.sale f JOIN store.shop s ON s.id = f.shop';

sub serves_with_live_ranges
{
	my ($count, $when) = @_;
	like(
		query("SET cuboid.force = on; EXPLAIN ANALYZE $total"),
		qr/Cube: \s sales .* Live \s Ranges: \s $count $/msx,
		"stored segments serve $when");
	return answers_are_right($node, 'postgres', $when);
}

# The database "formats" has every stored format, and sources that give the answers it has recorded.
sub formats_serve
{
	my ($when) = @_;
	is(query('SELECT string_agg(DISTINCT status, $$ $$) FROM cuboid.cubes', 'formats'),
		'ready', "cubes of every format are clean $when");
	is(query('SELECT name FROM answers WHERE answer IS DISTINCT FROM answer_to(query)', 'formats'),
		q{}, "and answer as they did $when");
	return is(query('SELECT v.* FROM cuboid.cubes, cube_verify(cube) v', 'formats'),
		q{}, "and have no faults $when");
}

restart_with('0.1.0');
query('CREATE DATABASE formats');
query('CREATE EXTENSION cuboid;' . slurp_file('test/dumps/cubes.sql') =~ s/^TRUNCATE .*//mrx, 'formats');
load_cubes($node, 'postgres');
query('CREATE DATABASE at_rest TEMPLATE postgres', 'formats');
write_sources($node, 'postgres');
my %stored = (cells => stored_cells($node, 'postgres'), segments => query($segments), marks => query($marks));
my $old_march = query($march);
isnt($stored{marks}, q{}, '0.1.0 leaves marks pending');
$node->command_ok([ 'pg_dump', '--no-sync', '-f', $dump, 'postgres' ], 'and a dump');
like(
	messages_of(q{ALTER EXTENSION cuboid UPDATE TO '0.2.0'}),
	qr/library \s of \s cuboid \s 0[.]1[.]0 \s is \s too \s old .* restart/sx,
	'the update asks for a restart while the old library is loaded');

# The new library with the old SQL.
restart_with('new');
is(query(q{SELECT extversion FROM pg_extension WHERE extname = 'cuboid'}), '0.1.0', 'the SQL is old');
is(query($segments), $stored{segments}, 'the same segments are dirty, for the same reasons');
serves_with_live_ranges(1, 'before the update');
cubes_answer($node, 'at_rest', 'before the update');
formats_serve('before the update');
query(q{INSERT INTO store.sale VALUES (0, '2024-02-10', 1, 'new', 1000, 5)});
is(query($dirty_months), '2024-01-01 2024-02-01', 'a write is tracked before the update');
answers_are_right($node, 'postgres', 'after that write');
like(
	messages_of(q{BEGIN; ALTER TABLE cuboid.job_catalog RENAME TO absent; SELECT cube_build('sales')}),
	qr/needs \s version \s 0[.]2[.]0 .* ALTER \s EXTENSION \s cuboid \s UPDATE/sx,
	'a call that misses a table advises the update');

# The connection that updates has the cubes loaded already.
@stored{qw(segments marks)} = (query($segments), query($marks));
like(
	query("SET cuboid.force = on; $total; ALTER EXTENSION cuboid UPDATE; EXPLAIN $total"),
	qr/Cube: \s sales/x,
	'a connection goes on using cubes across the update');
query('ALTER EXTENSION cuboid UPDATE', $_) for qw(formats at_rest);
is(query(q{SELECT extversion = current_setting('cuboid.library_version') FROM pg_extension WHERE extname = 'cuboid'}),
	't', 'the SQL has the version of the library');
is(stored_cells($node, 'postgres'), $stored{cells}, 'the update keeps options and cells');
is(query($segments), $stored{segments}, 'and segments');
is(query($marks), $stored{marks}, 'and marks');
serves_with_live_ranges(1, 'after the update');
cubes_answer($node, 'at_rest', 'after the update');
formats_serve('after the update');
build_cubes($node, 'postgres');
cubes_answer($node, 'postgres', 'once the pending marks are built');
is(query($march), $old_march, 'which leaves a clean segment alone');
is(query('SELECT v.* FROM cuboid.cubes, cube_verify(cube) v'), q{}, 'old and new segments have no faults');

# New triggers make every segment dirty, so a cube gets them only when it is to be kept current.
my $tracking = q{UPDATE store.sale SET price = price + 1 WHERE id = 1;
	SELECT EXISTS (TABLE cuboid.change_log), EXISTS (SELECT FROM cuboid.marks
		WHERE cube_id = (SELECT id FROM cuboid.cube_catalog WHERE name = 'sales'))};
build_cubes($node, 'at_rest');
is(query($tracking, 'at_rest'), 'f|t', 'a cube of 0.1.0 goes on marking after a build');
query(q{SELECT cube_alter('sales', '{"refresh": "auto"}')}, 'at_rest');
answers_are_right($node, 'at_rest', 'once it is to be kept current');
build_cubes($node, 'at_rest');
is(query($tracking, 'at_rest'), 't|f', 'and then its next build has it log');
answers_are_right($node, 'at_rest', 'with one cube that logs among those that mark');

# A dump names no version, so it restores into the new SQL unless the old one is there.
for my $database (qw(into_new into_old))
{
	query("CREATE DATABASE $database");
	query(q{CREATE EXTENSION cuboid VERSION '0.1.0'}, $database) if $database eq 'into_old';
	query("\\i $dump\nALTER EXTENSION cuboid UPDATE", $database);
	is(stored_cells($node, $database), $stored{cells}, "the dump restores $database");
	answers_are_right($node, $database, "at once $database");
	build_cubes($node, $database);
	cubes_answer($node, $database, "after a build $database");
	is(query($march, $database), $old_march, "which keeps a segment that was not written, $database");
	write_sources($node, $database);
	answers_are_right($node, $database, "after writes through the old triggers $database");
}

# The old library with the new SQL.
query(q{SELECT cube_create('later', 'SELECT count(*) FROM store.visit')});
restart_with('0.1.0');
is( query(q{SELECT DISTINCT status, fault FROM cuboid.cubes}, $_),
	'broken|unrecognized option "needs cuboid 0.2.0 or later"',
	"0.1.0 says why it has no use for the cubes in $_") for qw(postgres into_new into_old);
like(messages_of(q{SELECT cube_build('sales')}), qr/ERROR .* needs \s cuboid \s 0[.]2[.]0/x, 'and builds none');
unlike(query("SET cuboid.force = on; EXPLAIN $total"), qr/Cube:/x, 'and reads none');
write_sources($node, $_) for qw(postgres at_rest);
query(q{INSERT INTO store.sale VALUES (0, '2024-02-10', 4, 'new', 1000, 5); INSERT INTO store.shop VALUES (4, 'Oslo')},
	'at_rest');
restart_with('new');
answers_are_right($node, 'at_rest', 'after 0.1.0 has run the triggers that log');
serves_with_live_ranges(1, 'with the writes that 0.1.0 tracked meanwhile');

# This library with the SQL of a later release.
query(q{UPDATE pg_extension SET extversion = '9.0.0' WHERE extname = 'cuboid'});
like(
	messages_of($_),
	qr/library \s of \s cuboid \s \S+ \s is \s too \s old \s for \s version \s 9[.]0[.]0/x,
	"later SQL is refused by $_")
  for q{SELECT cube_build('sales')}, q{CALL cube_maintain('sales')}, q{SELECT cube_purge('sales')},
  q{SELECT cube_alter('sales', '{}')}, q{SELECT cube_drop('sales')},
  q{SELECT cube_create('more', 'SELECT count(*) FROM store.visit')};
like(query("SELECT used, reason FROM cube_explain('$total')"), qr/\A f [|] .* too \s old/x, 'and by queries');
query(q{INSERT INTO store.sale VALUES (0, '2024-02-10', 1, 'new', 1000, 5)});
answers_are_right($node, 'postgres', 'from the tables');
query(q{UPDATE pg_extension SET extversion = current_setting('cuboid.library_version') WHERE extname = 'cuboid'});
is(query($dirty_months), '2024-01-01 2024-02-01', 'writes were tracked meanwhile');

done_testing();
