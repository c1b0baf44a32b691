# Far more distinct strings than maintenance_work_mem holds: a build stays within it, and a query
# fetches only the pieces of the dictionary that it needs.  ROWS and MEMORY (MB) change the size.
use strict;
use warnings;

use Operations qw(start_node);
use Test::More;

my $rows = $ENV{ROWS} // 400_000;
my $memory = $ENV{MEMORY} // 8;

# Shared buffers would count towards the size of the process.
my $node = start_node('cardinality');
$node->append_conf(
	'postgresql.conf', qq{
	shared_buffers = 1MB
	wal_buffers = 256kB
	maintenance_work_mem = ${memory}MB
	max_parallel_maintenance_workers = 0
	autovacuum = off
	jit = off});
$node->restart;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

query(<<~"SQL");
	CREATE EXTENSION cuboid;
	CREATE FUNCTION name(i integer) RETURNS text IMMUTABLE RETURN 'someone-with-a-long-name-' || md5(i::text);
	CREATE TABLE hit AS SELECT i / 1000 AS day, i % 4 AS site, name(i), i AS score
	FROM generate_series(1, $rows) i;
	INSERT INTO hit VALUES (0, 0, NULL, $rows - 2), (0, 1, name(1), 2 * $rows);
	ANALYZE hit;
	SELECT cube_create('names', 'SELECT name, site, sum(score) FROM hit GROUP BY 1, 2',
		'{"partition_by": "day", "auto_merge": false}');
	SELECT cube_create('counts', 'SELECT site, count(DISTINCT name) FROM hit GROUP BY 1');

	-- Code that is read from files is no part of it.
	CREATE FUNCTION peak_kb() RETURNS bigint VOLATILE
	RETURN (SELECT substring(s FROM 'VmHWM:\\s*(\\d+)')::bigint - substring(s FROM 'RssFile:\\s*(\\d+)')::bigint
		FROM pg_read_file('/proc/self/status', 0, 10000, true) s);
	SQL

# Beside that memory a build has the server's caches, and buffers of a fixed size.
my $overhead = 2;
for my $cube (qw(names counts))
{
	my ($before, undef, $after) = split /\n/x,
	  query("SELECT peak_kb(); SELECT cube_build('$cube'); SELECT peak_kb()");
  SKIP:
	{
		skip('this system does not tell the size of a process', 1) if !$after;
		note "$cube: the process grew by ", $after - $before, ' kB';
		cmp_ok($after - $before, '<', ($memory + $overhead) * 1024, "building $cube stays within memory");
	}
}
cmp_ok(query('SELECT count(*) FROM cuboid_data.names_dictionary'), '>', 80, 'there are many pieces');

# Each dictionary costs one scan for its list of pieces, and then up to two for each value.
sub fetches_at_most
{
	my ($most, $sql) = @_;
	my @lines = split /\n/x, query(
		"BEGIN; $sql; SELECT coalesce(sum(idx_scan), 0) FROM pg_stat_xact_user_tables WHERE relname ~ '_dictionary'");
	cmp_ok(pop @lines, '<=', $most, "few pieces for $sql");
	like(query("EXPLAIN $sql"), qr/CuboidScan/x, 'from a cube');
	return is(join("\n", @lines), query("SET cuboid.rewrite = off; $sql"), 'with the right answer');
}

my $top = 'SELECT name, sum(score) FROM hit GROUP BY 1 ORDER BY 2 DESC, max(site) LIMIT 10';
fetches_at_most(3, 'SELECT sum(score) FROM hit WHERE name = name(5)');
fetches_at_most(5, 'SELECT name, sum(score) FROM hit WHERE name IN (name(5), name(6)) GROUP BY 1 ORDER BY 1');
fetches_at_most(1, 'SELECT site, count(DISTINCT name) FROM hit GROUP BY 1 ORDER BY 1');
fetches_at_most(22, $top);

# Live rows join the stored group of their value, or make a new one.
query("INSERT INTO hit VALUES (-1, 2, name($rows), 5), (-1, 3, 'new', $rows), (-1, 3, 'new', 9), (-1, 0, NULL, 9)");
fetches_at_most(26, $top);

like(
	(   $node->psql(
			'postgres', q{
			CREATE TABLE essay AS SELECT 1 AS length;
			SELECT cube_create('essays', $$ SELECT repeat(repeat('x', 1048577), length * 256), count(*)
				FROM essay GROUP BY 1 $$);
			SELECT cube_build('essays')}))[2],
	qr/longer \s than \s 256 \s MB/x,
	'a value past the limit is refused');

done_testing();
