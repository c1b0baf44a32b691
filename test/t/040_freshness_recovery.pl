# Logged changes, marks and corrections survive what their writes survive: crashes, prepared
# transactions and replication.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Sales qw(create_tables create_cube);
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('primary');
$node->init(allows_streaming => 'logical');
$node->append_conf('postgresql.conf', 'max_prepared_transactions = 2');
$node->start;
create_tables($node);

sub on
{
	my ($server, $sql) = @_;
	return $server->safe_psql('postgres', $sql);
}

sub insert
{
	my ($day) = @_;
	return "INSERT INTO sales (day, shop, buyer, price) VALUES ('$day', 1, 1, 100);";
}

sub crash
{
	$node->stop('immediate');
	$node->start;
	return;
}

my $build = q{SELECT cube_build('sales')};
my $outcome = q{SELECT served(), string_agg(range_start, ' ') FROM cuboid.segments WHERE dirty};

on( $node, <<~'SQL');
	INSERT INTO shops VALUES (1, 'lima'), (2, 'pune');
	INSERT INTO sales (day, shop, buyer, price)
	SELECT date '2024-01-01' + i % 91, i % 3, i % 7, i FROM generate_series(1, 200) i;
	SQL
create_cube($node, '1 month');

crash();
is(on($node, $outcome), 'cube|', 'a cube is clean after a crash');
on($node, insert('2024-02-02'));
crash();
is(on($node, $outcome), 'logged|2024-02-01', 'a logged change survives a crash');
on($node, q{SELECT cube_fold('sales')});
crash();
is(on($node, $outcome), 'cube|', 'so does its correction');
on($node, 'SET cuboid.change_log_limit = 0;' . insert('2024-02-02'));
crash();
is(on($node, $outcome), 'live|2024-02-01', 'and so does a mark');

on($node, 'BEGIN;' . insert('2024-01-02') . q{PREPARE TRANSACTION 'kept'});
on($node, 'BEGIN;' . insert('2024-03-02') . q{PREPARE TRANSACTION 'undone'});
on($node, $build);
crash();
is(on($node, $outcome), 'cube|', 'prepared writes do not count yet');
on($node, q{COMMIT PREPARED 'kept'; ROLLBACK PREPARED 'undone'});
is(on($node, $outcome), 'logged|2024-01-01', 'a prepared write counts once it commits');
on($node, "BEGIN; $build; PREPARE TRANSACTION 'build';" . insert('2024-01-03'));
crash();
on($node, q{COMMIT PREPARED 'build'});
is(on($node, $outcome), 'logged|2024-01-01', 'a prepared build keeps the changes that it did not see');
on($node, $build);

# A writer whose connection has not loaded the library.
$node->append_conf('postgresql.conf', q{shared_preload_libraries = ''});
$node->restart;
on($node, insert('2024-03-03'));
is(on($node, "LOAD 'cuboid'; $outcome"), 'logged|2024-03-01', 'logging needs no preloading');
$node->append_conf('postgresql.conf', q{shared_preload_libraries = 'cuboid'});
$node->restart;
on($node, $build);

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;

# The subscriber has a cube of its own, built before any row arrives.
my $subscriber = PostgreSQL::Test::Cluster->new('subscriber');
$subscriber->init;
$subscriber->start;
create_tables($subscriber);
create_cube($subscriber, '1 month');
on($node, 'CREATE PUBLICATION star FOR TABLE sales, shops');
on($subscriber,
	sprintf q{CREATE SUBSCRIPTION star CONNECTION '%s dbname=postgres' PUBLICATION star},
	$node->connstr);
$subscriber->wait_for_subscription_sync($node, 'star');
is(on($subscriber, 'SELECT served()'), 'logged', 'the first copy to a subscriber is noticed');
on($subscriber, $build);

sub replicate
{
	my ($change, $expected) = @_;
	on($node, $change);
	$node->wait_for_catchup('star');
	$node->wait_for_catchup($standby);
	is(on($standby, $outcome), $expected, "standby: $change");
	is(on($subscriber, $outcome), $expected, "subscriber: $change");
	on($_, $build) for $node, $subscriber;
	$node->wait_for_catchup($standby);
	is(on($_, $outcome), 'cube|', $_->name . ': after a build') for $standby, $subscriber;
	return;
}

replicate(insert('2024-02-03'), 'logged|2024-02-01');
replicate(q{UPDATE sales SET day = '2024-03-05' WHERE id = 1}, 'logged|2024-01-01 2024-03-01');
replicate(q{UPDATE sales SET price = 0 WHERE id = 2}, 'logged|2024-01-01');
replicate(q{DELETE FROM sales WHERE id = 40}, 'logged|2024-02-01');
replicate(q{UPDATE shops SET phone = '555'; INSERT INTO shops VALUES (3, 'goa')}, 'cube|');
replicate(q{UPDATE shops SET city = 'oslo' WHERE id = 2}, 'logged|2024-01-01 2024-02-01 2024-03-01');
replicate(q{TRUNCATE february}, 'live|2024-02-01');

# Publishing every table takes in ours, from which a build deletes.
on($node, 'CREATE PUBLICATION everything FOR ALL TABLES;' . insert('2024-01-04') . $build);
is(on($node, $outcome), 'cube|', 'a build works where all tables are published');

$node->wait_for_catchup($standby);
$standby->promote;
on($standby, insert('2024-03-04'));
is(on($standby, $outcome), 'logged|2024-03-01', 'a promoted standby keeps its clean segments');

done_testing();
