# What the shapes of query are made of.
package Differential::Query;

use strict;
use warnings;

use Differential::Expression qw(comparison constant);
use Differential::Random qw(between chance pick some);
use Differential::Select;
use Differential::Types qw(apply);
use Exporter qw(import);
use List::Util qw(all);

our @EXPORT_OK = qw(step query dimension values_of add_having add_grouping_sets reached_lookups
  derivations);

# The kinds of aggregate that a cube should serve.
sub derivations
{
	return qw(stored from_sum of_dimension filtered in_case with_cast with_arithmetic
	  distinct_count intersection of_members shifted from_richer);
}

sub step
{
	my ($cube, %wanted) = @_;
	return Differential::Select->new($cube, %wanted);
}

sub query
{
	my ($step, $template, @more) = @_;
	my $sql = $step->sql;
	return { sql => apply($template // '@', $sql), matches => [ $step->matches, @more ] };
}

sub dimension
{
	my ($cube) = @_;
	return pick(@{ $cube->{dimensions} });
}

sub values_of
{
	my ($operand) = @_;
	return '(VALUES ' . join(', ', map { '(' . constant($operand) . ')' } 1 .. 4) . ') v (x)';
}

sub add_having
{
	my ($step) = @_;
	my ($number) = $step->add_exact_number;

	# Before version 18, PostgreSQL folds a test of a boolean key into something that grouping sets
	# no longer make null, and so its own answer is wrong.
	my @keys = grep { !$_->{type}{loose} && !($step->{grouping} && $_->{type}{name} eq 'boolean') }
	  @{ $step->{keys} };

	pop @{ $step->{aggregates} } if chance(0.5);
	push @{ $step->{having} }, "$number " . pick(qw(> >= <= <> <>)) . q{ } . between(0, 5);
	push @{ $step->{having} }, '(' . comparison($_, constant($_)) . pick(')', ' OR count(*) > 3)')
	  for some(0, 1, @keys);
	return $step;
}

sub add_grouping_sets
{
	my ($step) = @_;
	my @keys = $step->key_sql;
	my $all = join ', ', @keys;
	my $sets = join ', ', map { '(' . join(', ', some(0, 2, @keys)) . ')' } 1 .. between(1, 3);

	$step->{grouping} = pick(
		"ROLLUP ($all)", "CUBE ($all)", "GROUPING SETS (($all), $sets)",
		"$keys[0], ROLLUP ($all)");
	push @{ $step->{aggregates} }, { sql => "grouping($all)", match => 'exact' } if chance(0.5);
	return $step;
}

# The lookups whose whole foreign key is among the dimensions.
sub reached_lookups
{
	my ($cube) = @_;
	my (undef, @lookups) = @{ $cube->{schema}{sources} };
	my %held = map { $_->{sql} => 1 } @{ $cube->{dimensions} };
	return grep {
		all { $held{ $_->[0] } }
		  @{ $_->{keys} }
	} @lookups;
}

1;
