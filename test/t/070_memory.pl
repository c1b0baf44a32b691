# Ten thousand queries and a hundred builds on one connection leave its memory as it was.
use strict;
use warnings;

use Operations qw(start_node);
use Test::More;

my $node = start_node('memory');
$node->append_conf('postgresql.conf', 'log_statement = none');
$node->reload;

$node->safe_psql('postgres', <<~'SQL');
	CREATE EXTENSION cuboid;
	CREATE TABLE shop (id integer PRIMARY KEY, town text);
	INSERT INTO shop SELECT i, 'town ' || i % 5 FROM generate_series(0, 19) i;
	CREATE TABLE sale (day integer, shop integer, item text, buyer integer, price numeric);
	INSERT INTO sale SELECT least(i / 20, 2), i % 20, 'item ' || i % 7, i, i / 4.0
	FROM generate_series(1, 1500) i;
	CREATE INDEX ON sale (day);
	ANALYZE;
	SELECT cube_create('sales', $$
		SELECT day, item, town, sum(price), max(item), count(DISTINCT buyer),
			cuboid_approx_count_distinct(buyer), cuboid_top_n(item, price, 3)
		FROM sale JOIN shop ON shop.id = sale.shop GROUP BY 1, 2, 3 $$,
		'{"partition_by": "day", "derived": ["town"], "segment": 1, "auto_merge": false}');
	SELECT cube_build('sales');

	-- Bitmaps lie outside the contexts, so the process is weighed too, where the system tells.
	CREATE FUNCTION weigh(label text) RETURNS text VOLATILE
	RETURN concat_ws(' ', 'weight', label, (SELECT sum(used_bytes) FROM pg_backend_memory_contexts),
		coalesce(substring(pg_read_file('/proc/self/status', 0, 10000, true)
			FROM 'RssAnon:\s*(\d+)')::bigint * 1024, 0));
	SQL

my $write = 'UPDATE sale SET price = price + 1 WHERE day = 0 AND buyer = 8';
my @queries = (
	'SELECT item, sum(price), max(item) FROM sale GROUP BY 1',
	q{SELECT count(DISTINCT buyer) FROM sale WHERE item LIKE '%1' OR day = 2},
	'SELECT cuboid_approx_count_distinct(buyer), cuboid_top_n(item, price, 3) FROM sale WHERE day < 2',
	q{SELECT town, sum(price) FROM sale JOIN shop ON id = shop WHERE town > 'town 1' GROUP BY 1},
	'SELECT (SELECT sum(price) FROM sale WHERE day = d) FROM generate_series(0, 3) d');

# The script prints two weights, the first of them once the caches are warm.
sub stays_flat
{
	my ($name, $script) = @_;
	my $output = $node->safe_psql('postgres',
		"SET cuboid.force = on; SET jit = off; SELECT weigh('cold'); $script");
	my ($before, $after) = map { [split] } $output =~ /^ weight \s warm \s (.*) $/gmx;

	note "$name: @{$before} before, @{$after} after";
	cmp_ok($after->[0] - $before->[0], '<', 32 * 1024, "$name leave the memory contexts flat");
	return cmp_ok($after->[1] - $before->[1], '<', 2 * 1024 * 1024, "$name leave the process flat");
}

sub repeat_stays_flat
{
	my ($name, $times, @statements) = @_;
	my $round = join q{}, map { "$_;\n" } @statements;
	my $weigh = "SELECT weigh('warm');\n";
	return stays_flat($name, $round x 15 . $weigh . $round x $times . $weigh);
}

sub plans_have
{
	my ($pattern, $name) = @_;
	my @plans = map { $node->safe_psql('postgres', "SET cuboid.force = on; EXPLAIN ANALYZE $_") } @queries;
	return is(scalar(grep { /$pattern/x } @plans), scalar(@queries), $name);
}

# By the first weighing, the cache of live plans is full.
sub rescans_stay_flat
{
	my ($name) = @_;
	return stays_flat(
		$name, q{
		SELECT weigh('warm') FROM generate_series(1, 1200) i
		WHERE (SELECT count(DISTINCT buyer) + sum(price) + 1000 FROM sale WHERE day <= i % 3) > 0
		  AND CASE WHEN (SELECT count(*) FROM sale WHERE day = i % 2) > 0 THEN i IN (300, 1200) END});
}

plans_have(qr/Live \s Ranges: \s 0/x, 'the queries read stored cells');
repeat_stays_flat('stored queries', 1400, @queries);
rescans_stay_flat('stored rescans');

$node->safe_psql('postgres', $write);
plans_have(qr/Logged \s Changes: \s [1-9]/x, 'the queries apply a logged change');
repeat_stays_flat('queries with logged changes', 300, @queries);
rescans_stay_flat('rescans with logged changes');

$node->safe_psql('postgres', q{SELECT cube_fold('sales')});
plans_have(qr/Corrections \s Read: \s [1-9]|Live \s Ranges: \s [1-9]/x, 'the queries meet a correction');
repeat_stays_flat('corrected queries', 300, @queries);
repeat_stays_flat('folds', 100, $write, q{SELECT cube_fold('sales')});

$node->safe_psql('postgres', "SET cuboid.change_log_limit = 0; $write");
plans_have(qr/Live \s Ranges: \s [1-9]/x, 'the queries read a range live');
repeat_stays_flat('live queries', 600, @queries);
rescans_stay_flat('live rescans');

repeat_stays_flat(
	'builds', 50,
	q{INSERT INTO sale VALUES (0, 1, 'item 1', (random() * 1e9)::integer, 1)},
	q{UPDATE shop SET town = town || '.' WHERE id = 1},
	q{SELECT cube_build('sales')},
	@queries, q{SELECT cube_build('sales', force => true)}, @queries);

done_testing();
