# Everything that follows from one seed: a schema, its cubes, and rounds of changes and queries.
#
# A scenario is a list of steps. A step is a query, as the shapes make them, or a hash of
# "statements", which are "needed" if the later steps cannot do without them.
package Differential::Scenario;

use strict;
use warnings;

use Differential::Changes
  qw(random_write folded_writes random_definition_change random_job random_setting);
use Differential::Cube;
use Differential::Policies;
use Differential::Random qw(between chance pick some);
use Differential::Schema;
use Differential::Shapes;

my $ROUNDS = 8;
my $QUERIES_PER_ROUND = 25;

my @preamble = (
	'SET client_min_messages = error',
	'DROP SCHEMA IF EXISTS scenario CASCADE',
	'CREATE SCHEMA scenario',
	'SET search_path = scenario, public',
	q{SET TimeZone = 'UTC'},
	'SET jit = off',
	'SET plan_cache_mode = force_generic_plan');

sub needed
{
	my (@statements) = @_;
	return { statements => \@statements, needed => 1 };
}

sub optional
{
	my (@statements) = @_;
	return { statements => \@statements };
}

sub build
{
	my (@cubes) = @_;
	return map { optional("SELECT cube_build('$_->{name}')", $_->verify) } @cubes;
}

sub zone_change
{
	my ($schema) = @_;
	my $calendar = $schema->{calendar} // return ();
	return needed(sprintf q{SET TimeZone = '%s'}, $calendar->session_zone);
}

sub random_change
{
	my ($schema, @cubes) = @_;
	return folded_writes($schema, @cubes) if chance(0.3);
	return random_write($schema) if chance(0.45);
	return chance(0.5) ? random_definition_change($schema) : random_job(pick(@cubes));
}

# The steps before a round's queries, and those after them.
sub changes
{
	my ($schema, @cubes) = @_;
	my @steps;
	for (1 .. between(1, 3))
	{
		my @change = random_change($schema, @cubes);
		return [ @steps, needed(@{ $change[0]{before} }) ], [ needed(@{ $change[0]{after} }) ]
		  if ref $change[0];
		push @steps, optional(@change);
	}
	return \@steps, [];
}

# "fresh" marks the queries that run on cubes just built, which have no excuse to go unused.
# A sample is "analyzed" by EXPLAIN, to see whether it reads live rows.
# Two prepared ones are planned at the end, and the next round runs them on those plans.
sub queries
{
	my ($fresh, $planned, @cubes) = @_;
	my $random_query =
	  $cubes[0]{schema}{policies}
	  ? \&Differential::Policies::random_query
	  : \&Differential::Shapes::random_query;
	my @new = map { $random_query->(pick(@cubes)) } @{$planned} + 1 .. $QUERIES_PER_ROUND;
	my @queries = map { +{ %{$_}, fresh => $fresh, analyzed => chance(0.1) } } @{$planned}, @new;

	@{$planned} = some(2, 2, grep { $_->{preparation} } @queries);
	return (map { needed($_->{preparation}) } grep { $_->{preparation} } @new), @queries,
	  map { optional("EXPLAIN $_->{sql}") } @{$planned};
}

sub as_reader
{
	my ($policies, @steps) = @_;
	return $policies ? (needed($policies->random_reader), @steps, needed('RESET ROLE')) : @steps;
}

sub start_seed
{
	my ($seed) = @_;
	srand $seed;
	rand for 1 .. 3;    # neighbouring seeds start out alike
	return;
}

sub timed_queries
{
	my ($state, @cubes) = @_;
	return map { +{ %{$_}, timed => 1, state => $state } }
	  grep { !$_->{preparation} }
	  map { Differential::Shapes::random_query(pick(@cubes)) } 1 .. $QUERIES_PER_ROUND;
}

# A large table with some indexes, where the planner chooses freely: just built, and then after writes.
sub timed_steps
{
	my ($seed, $has_icu, $rows) = @_;
	start_seed($seed);

	my $schema = Differential::Schema->new($has_icu, $rows);
	my @cubes = map { Differential::Cube->new($schema, $_) } 'one', chance(0.25) ? 'two' : ();
	my @indexes = map { "CREATE INDEX ON fact ($_->{name})" }
	  some(0, 4, $schema->columns(qr/^f[.][dprw]/));

	return needed(@preamble, $schema->create, @indexes,
		map { "VACUUM ANALYZE $_->{name}" } @{ $schema->{tables} }),
	  zone_change($schema), needed(map { ($_->create, "SELECT cube_build('$_->{name}')") } @cubes),
	  timed_queries('built', @cubes),
	  needed(grep { !ref } map { random_write($schema) } 1 .. 3), timed_queries('changed', @cubes);
}

sub steps
{
	my ($seed, $has_icu, $is_secured) = @_;
	start_seed($seed);

	my $schema = Differential::Schema->new($has_icu);
	my $policies = $schema->{policies} = $is_secured ? Differential::Policies->new($schema) : undef;
	my @cubes = map { Differential::Cube->new($schema, $_) } 'one', chance(0.25) ? 'two' : ();
	my @planned;
	my @steps = (
		needed(@preamble, $schema->create, 'SET cuboid.force = on'),
		zone_change($schema), needed($policies ? $policies->create(@cubes) : map { $_->create } @cubes),
		build(@cubes), as_reader($policies, queries(1, \@planned, @cubes)));

	for (2 .. $ROUNDS)
	{
		my ($before, $after) = changes($schema, @cubes);
		my $rebuilt = !@{$after} && chance(0.4);
		my $forced = chance(0.9);
		push @steps, optional($policies->random_change($rebuilt)) if $policies && chance(0.5);
		push @steps, zone_change($schema), optional(random_setting()),
		  needed('SET cuboid.force = ' . ($forced ? 'on' : 'off')),
		  @{$before}, $rebuilt ? build(@cubes) : (),
		  as_reader($policies, queries($rebuilt && $forced, \@planned, @cubes)), @{$after};
	}
	return @steps;
}

1;
