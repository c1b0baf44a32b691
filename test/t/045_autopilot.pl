# Slow queries are recorded without their values, and the autopilot makes, widens and drops cubes
# for them, within its budget and out of everybody's way. The checks poll for states.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', <<~'CONF');
	cuboid.auto_refresh = on
	cuboid.slow_query_time = 0
	max_parallel_workers_per_gather = 0
	log_statement = none
	CONF
$node->start;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

sub comes_true
{
	my ($condition, $name) = @_;
	return ok($node->poll_query_until('postgres', "SELECT $condition"), $name);
}

sub run_twice
{
	my (@queries) = @_;
	return query(join q{;}, 'SET ROLE reader', @queries, @queries);
}

sub is_served
{
	my ($sql, $name) = @_;
	comes_true("EXISTS (SELECT FROM cube_explain(\$q\$$sql\$q\$) WHERE used)", "$name: served");
	return is(query($sql), query("SET cuboid.rewrite = off; SET cuboid.slow_query_time = -1; $sql"),
		"$name: right");
}

sub logged
{
	my ($pattern) = @_;
	return "EXISTS (SELECT FROM cuboid.autopilot_log WHERE action || ': ' || reason ~ '$pattern')";
}

sub set_period
{
	my ($period) = @_;
	return query("ALTER SYSTEM SET cuboid.autopilot_period = '$period'; SELECT pg_reload_conf()");
}

query(<<~'SQL');
	CREATE EXTENSION cuboid;
	CREATE ROLE app;
	CREATE ROLE reader;
	CREATE ROLE stranger;
	GRANT CREATE ON SCHEMA public TO app, reader, stranger;
	SET ROLE app;
	CREATE TABLE shop (id int PRIMARY KEY, city text, email text);
	CREATE TABLE sale (at timestamptz, shop int, kind text, units int, price int, code text);
	INSERT INTO shop SELECT i, 'city ' || i % 3, 'ann@example.com' FROM generate_series(1, 10) i;
	INSERT INTO sale SELECT '2024-01-01'::timestamptz + i % 500 * interval '5 hours', 1 + i % 10,
		'k' || i % 4, i % 7, i % 100, i % 5 FROM generate_series(1, 80000) i;
	CREATE TABLE visit AS SELECT i % 5 AS page, i % 3 AS day FROM generate_series(1, 80000) i;
	CREATE VIEW sales AS SELECT * FROM sale JOIN shop ON id = shop;
	GRANT SELECT ON shop, sale, visit, sales TO reader;
	ANALYZE shop, sale, visit;
	SET ROLE stranger;
	CREATE TABLE page AS SELECT i AS id, i % 2 AS side FROM generate_series(0, 4) i;
	ALTER TABLE page ADD PRIMARY KEY (id);
	GRANT ALL ON page TO PUBLIC;
	SET ROLE reader;
	CREATE FUNCTION mine(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN
		IF current_user <> ''reader'' THEN RAISE LOG ''ran as another''; END IF; RETURN $1; END';
	SQL

my $by_city = q{SELECT city, sum(units * price) FROM sales
	WHERE email = 'ann@example.com' AND kind IN ('k1', 'k4242') GROUP BY 1 ORDER BY 1};
my $by_month = q{SELECT date_trunc('month', at), count(*) FROM sale
	WHERE at > '2024-02-17' GROUP BY 1 ORDER BY 1};
my $by_kind = 'SELECT kind, max(price) FROM sale GROUP BY 1 ORDER BY 1';
my $by_page = 'SELECT page, count(*) FROM visit GROUP BY 1 ORDER BY 1';

run_twice($by_city, $by_month, $by_month =~ s/02-17/03-01/rx);
is(query('SELECT calls FROM cuboid.slow_queries ORDER BY 1'), "2\n4", 'shapes are counted');
unlike(query('TABLE cuboid.slow_queries; TABLE cuboid.advice'),
	qr/ann@|k4242|2024-0/x, 'without their values');
is(query('SET ROLE reader; TABLE cuboid.slow_queries; TABLE cuboid.advice'),
	q{}, 'and are not for everybody to see');
is( query(
		q{SET ROLE app; SELECT sum(queries), bool_and(time_saved > '0' AND bytes > 0) FROM cuboid.advice}
	),
	'2|t',
	'the owner gets advice');
query('SET ROLE app; ' . query('SELECT definition FROM cuboid.advice'));
is_served($_, 'with the advice taken') for $by_city, $by_month;
is(query('TABLE cuboid.advice'), q{}, 'there is none left');
query('SELECT cube_drop(cube) FROM cuboid.cubes; SELECT cube_reset_advice()');

# Each of these is recorded, holds no value, and is served once the advice for it is taken.
for my $sql (
	q{SELECT json_agg(t) FROM (SELECT concat(kind, '.'), count(*) FROM sale GROUP BY 1 ORDER BY 1) t},
	q{WITH p (ann) AS (SELECT count(*) FILTER (WHERE code = 'ann') AS "ann@" FROM sale) TABLE p},
	q{SELECT sum(price / nullif(units, 0)::numeric) FROM sale HAVING max(at) - min(at) > '4242 min'},
	q{SELECT cuboid_approx_count_distinct(units) FROM sale})
{
	run_twice($sql);
	unlike(query('SELECT query FROM cuboid.slow_queries'), qr/ann|70:42|^$/x, "recorded: $sql");
	query('SET ROLE app; ' . query('SELECT definition FROM cuboid.advice'));
	is_served($sql, $sql);
	query('SELECT cube_drop(cube) FROM cuboid.cubes; SELECT cube_reset_advice()');
}

query(q{PREPARE p (text, text) AS SELECT date_trunc($1, at), count(*) FROM sale WHERE code = $2 GROUP BY 1;
	EXECUTE p('minute', 'ann')});
like(query('SELECT query FROM cuboid.slow_queries'),
	qr/'minute' .* code \s = \s \(\$1/sx, 'a bound unit is kept, and a bound value is not');

query('SELECT cube_reset_advice()');
$node->psql('postgres', q{SET statement_timeout = 200; SELECT count(*) FROM sale a, sale b});
is(query('SELECT calls FROM cuboid.slow_queries'), 1, 'a query that is cancelled counts');

my $share = 'SELECT kind, sum(price) * 100 / (SELECT sum(price) FROM sale) FROM sale GROUP BY 1';
query(q{SELECT cube_reset_advice(), cube_replace('total', 'SELECT sum(price) FROM sale')});
run_twice($share);
like(query('SELECT definition FROM cuboid.advice'), qr/kind/x, 'so does one that is served in part');
query('SELECT cube_drop(cube) FROM cuboid.cubes; SELECT cube_reset_advice()');

my (undef, undef, $refusal) = $node->psql('postgres', q{SET ROLE app; SELECT cube_autopilot('1GB')});
like($refusal, qr/must \s be \s superuser/x, 'only a superuser turns the autopilot on');

query(qq{SELECT cube_replace('by_hand', 'SELECT day, count(*) FROM visit GROUP BY 1', '{"refresh": "manual"}')});
my $by_hand = q{SELECT id, options, (SELECT count(*) FROM cuboid.jobs WHERE cube = name)
	FROM cuboid.cube_catalog WHERE name = 'by_hand'};
my $untouched = query($by_hand);

# A tenth of the period is as long as it waits for more queries, and between reviews.
set_period('15s');
query(q{SELECT cube_autopilot('20MB')});
run_twice(
	$by_city,
	'SELECT mine(units), count(*) FROM sale GROUP BY 1',
	'SELECT sum(code::int), sum(price / (units + 1)) FROM sale',
	'SELECT side, count(*) FROM visit JOIN page ON id = page GROUP BY 1');
is_served($by_city, 'by an automatic cube');
is(query('SELECT owner, fact, measures FROM cuboid.cubes WHERE automatic'),
	'app|sale|{count,sum}', 'which runs as the owner, and holds nothing that can fail');
unlike(slurp_file($node->logfile), qr/ran \s as \s another/x, 'no role ran code as another');

# Arithmetic may overflow, which is no concern of a write, nor of a query that does not ask for it.
query(q{INSERT INTO sale VALUES (now(), 1, 'k1', 2000000000, 2, 'x')});
is(query('SET cuboid.slow_query_time = -1; SELECT count(*) FROM sales WHERE kind = $$k1$$'),
	20_001, 'a row that a measure fails on harms nobody');
query(q{DELETE FROM sale WHERE code = 'x'});

run_twice($by_month, $by_kind, $by_page);
is_served($_, 'after widening') for $by_month, $by_kind, $by_page, $by_city;
ok(query('SELECT ' . logged('^created: it takes')) eq 't', 'decisions are logged');

query('ALTER TABLE sale DROP kind CASCADE; ALTER TABLE visit DROP page');
is(query(q{SELECT count(*) FROM cuboid.cubes WHERE automatic AND fact = 'visit'::regclass}),
	0, 'DROP COLUMN takes an automatic cube along');
is(query(q{SELECT count(*) FROM cuboid.cubes WHERE fault IS NOT NULL}), 0, 'and breaks none');

my $joined = 'SELECT city, avg(price) FROM sale JOIN shop ON id = shop GROUP BY 1 ORDER BY 1';
run_twice($joined, $by_month);
is_served($_, 'again') for $joined, $by_month;
query('ALTER TABLE shop ALTER city TYPE varchar(30)');
run_twice($joined);
is_served($joined, 'after a change of type');
query('BEGIN; DROP TABLE shop; ALTER TABLE sale DROP at; ROLLBACK');
is_served($joined, 'after a migration that was rolled back');

is( query(
		q{BEGIN; ALTER TABLE shop OWNER TO stranger;
		SELECT count(*) FROM cuboid.cubes WHERE 'city' = ANY (dimensions); ROLLBACK}),
	0, 'a lookup that is given away takes it along');

query("$joined;" x 120);
comes_true(logged('^optimized'), 'a busy cube is optimized');

query(q{SELECT cube_autopilot('1kB')});
is(query('SELECT count(*), ' . logged('budget') . ' FROM cuboid.cubes WHERE automatic'),
	'0|t', 'a lower budget takes effect at once');

query(q{SELECT cube_autopilot('20MB')});
run_twice($joined);
is_served($joined, 'with room again');
set_period('2s');
comes_true(logged('^dropped: no query has used it'), 'an unused cube goes');

my $by_code = 'SELECT code, count(*) FROM sale GROUP BY 1';
run_twice($by_code);
comes_true(q{EXISTS (SELECT FROM cuboid.cubes WHERE 'code' = ANY (dimensions) AND status = 'ready')},
	'a cube that its query will not use');
run_twice('SET cuboid.rewrite = off', $by_code);
comes_true(logged('^dropped: .* without it'), 'goes too');
is(query(q{SELECT count(*) FROM cuboid.autopilot_queries WHERE cube_id = 0}), 1, 'and stays away');

set_period('5s');
my $by_units = 'SELECT units, count(*) FROM sale GROUP BY 1 ORDER BY 1';
run_twice($by_units);
is_served($by_units, 'before heavy writes');
query(q{UPDATE sale SET code = 'y'});
comes_true("(SELECT count(*) > 0 FROM ($by_units) AS used) AND " . logged('^dropped: it cost writers'),
	'so does one that costs more than it saves');
run_twice($by_units, $joined);
is_served($joined, 'another query');
is(query(q{SELECT count(*) FROM cuboid.cubes WHERE 'units' = ANY (dimensions)}), 0, 'it stays away');

query('SELECT cube_autopilot(NULL)');
is( query(
		q{SELECT count(*) FROM pg_class WHERE relnamespace = 'cuboid_data'::regnamespace AND relname !~ '^by_hand';
		SELECT count(*) FROM pg_trigger WHERE tgrelid IN ('sale'::regclass, 'shop'::regclass);
		SELECT count(*) FROM cuboid.autopilot_queries;
		SELECT count(*) FROM cuboid.autopilot_log}),
	"0\n0\n0\n0",
	'turning it off leaves nothing');
is(query($by_hand), $untouched, 'and it has never touched the cube that a person made');
unlike(slurp_file($node->logfile), qr/WARNING: .* \n? .* autopilot/x, 'nothing has gone wrong');

$node->stop;
done_testing();
