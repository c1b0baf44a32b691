# Random expressions and conditions. None of them can raise an error, whatever the data, because
# PostgreSQL leaves it to the plan which rows a condition is tried on.
#
# An expression has its SQL, its type, and constants to compare it with.
package Differential::Expression;

use strict;
use warnings;

use Differential::Random qw(chance pick some);
use Differential::Types qw(type literal apply);
use Exporter qw(import);

our @EXPORT_OK = qw(constant function_of immutable_function_of condition immutable_condition
  comparison);

# By family: a template and its type, where "same" is that of the operand.
my %immutable = (
	integer => [
		[ '(@ % 3)', 'bigint' ], [ '(@ / 2)', 'bigint' ], [ '(@::numeric + 1)', 'numeric' ],
		[ '@::text', 'text' ], [ '@::bigint', 'bigint' ],
		[ '(CASE WHEN @ > 0 THEN 100 / @ END)', 'bigint' ] ],
	numeric => [
		[ 'round(@)', 'numeric' ], [ 'abs(@)', 'numeric' ], [ '(@ * 2)', 'numeric' ],
		[ '@::text', 'text' ], [ 'scale(@)', 'integer' ] ],
	float => [ [ 'floor(@)', 'float8' ], [ '(- @)', 'same' ], [ '@::float8', 'float8' ] ],
	text => [
		[ 'lower(@ COLLATE "C")', 'text' ], [ 'length(@)', 'integer' ], [ 'left(@, 1)', 'text' ],
		[ q{(@ || 'b')}, 'text' ], [ '@::text', 'text' ], [ q{(@ LIKE 'a%')}, 'boolean' ],
		[ q{(@ ILIKE '%B%')}, 'boolean' ], [ q{(@ ~ '^[a-c]')}, 'boolean' ] ],
	caseless =>
	  [ [ '(@ COLLATE "C")', 'text' ], [ 'ascii(@)', 'integer' ], [ 'upper(@)', 'same' ] ],
	boolean =>
	  [ [ '(NOT @)', 'boolean' ], [ '@::integer', 'integer' ], [ '(@ IS TRUE)', 'boolean' ] ],
	date => [
		[ 'extract(year FROM @)', 'numeric' ], [ 'extract(month FROM @)', 'numeric' ],
		[ '(@ + 1)', 'date' ], [ q{date_trunc('month', @::timestamp)}, 'timestamp' ] ],
	timestamp => [
		[ '@::date', 'date' ], [ q{date_trunc('month', @)}, 'timestamp' ],
		[ 'extract(hour FROM @)', 'numeric' ] ],
	timestamptz => [ [ q{(@ AT TIME ZONE 'Asia/Kolkata')::date}, 'date' ] ],
	interval => [ [ 'extract(day FROM @)', 'numeric' ] ],
	array => [ [ 'cardinality(@)', 'integer' ], [ '(1 = ANY (@))', 'boolean' ] ],
	jsonb => [ [ q{(@ ->> 'a')}, 'text' ], [ 'jsonb_typeof(@)', 'text' ] ]);

my @of_time = (
	[ q{date_trunc('month', @)::date}, 'date' ], [ q{date_trunc('week', @)}, 'timestamptz' ],
	[ q{to_char(@, 'YYYY-MM')}, 'text' ], [ q{(@ > now() - interval '1 year')}, 'boolean' ],
	[ '(@ < current_date)', 'boolean' ], [ '@::timestamptz', 'timestamptz' ], [ '@::date', 'date' ],
	[ q{(@ >= '2024-01-01 00:00Z'::timestamptz)}, 'boolean' ],
	[ q{(@ < '2023-12-04'::date)}, 'boolean' ]);
my %stable = (date => \@of_time, timestamp => \@of_time, timestamptz => \@of_time);

# Values of other types that the family compares with directly.
my @moments = (
	q{date '2023-12-03'}, q{timestamp '2023-12-02 11:15'}, q{timestamp '2024-01-31 23:30'},
	q{timestamptz '2024-01-01 00:00Z'}, q{timestamptz '2023-12-04 23:30Z'}, q{timestamp 'infinity'}
);
my %strangers = (
	integer => [qw(1::smallint 2 100::bigint 4294967297 65537 1.0 1.5 2::float8)],
	numeric => [qw(1 2.50 1.00005 19.99::float8)],
	float => [qw(1 0.1 0.1::real 0.1::float8)],
	date => \@moments, timestamp => \@moments, timestamptz => \@moments,
	text => [ q{'ab'::bpchar}, q{'a '::varchar}, q{'b' COLLATE "C"} ]);

sub constant
{
	my ($expression) = @_;
	return pick(@{ $expression->{constants} });
}

sub applied
{
	my ($operand, @functions) = @_;
	my ($template, $type_name) = @{ pick(@functions) };
	my $type = $type_name eq 'same' ? $operand->{type} : type($type_name);
	return {
		sql => apply($template, $operand->{sql}),
		type => $type,
		constants => [ map { literal($type, $_) } @{ $type->{common} } ] };
}

sub for_any_type
{
	my ($operand) = @_;
	my ($this, $that) = map { constant($operand) } 1, 2;
	return [ "coalesce(@, $this)", 'same' ], [ '(@ IS NULL)', 'boolean' ],
	  [ "(CASE WHEN @ < $this THEN 'a' WHEN @ = $that THEN 'b' END)", 'text' ],
	  [ "nullif(@, $this)", 'same' ];
}

sub immutable_function_of
{
	my ($operand) = @_;
	my $own = $immutable{ $operand->{type}{family} };
	return applied($operand, $own && chance(0.75) ? @{$own} : for_any_type($operand));
}

sub function_of
{
	my ($operand) = @_;
	my $stable = $stable{ $operand->{type}{family} };
	return applied($operand, @{$stable}) if $stable && chance(0.6);
	return applied($operand, [ '(concat(@) COLLATE "C")', 'text' ]) if chance(0.05);
	return immutable_function_of($operand);
}

sub comparison
{
	my ($operand, $value) = @_;
	my $operator = pick(qw(= = <> < <= > >= >=), 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM');
	return chance(0.85) ? "$operand->{sql} $operator $value" : "$value $operator $operand->{sql}";
}

sub test_of
{
	my ($operand, $may_be_stable) = @_;
	my $sql = $operand->{sql};
	my $strangers = $may_be_stable && $strangers{ $operand->{type}{family} };
	my ($this, $that) = map { constant($operand) } 1, 2;
	my $list = join ', ', some(2, 5, @{ $operand->{constants} }), chance(0.1) ? 'NULL' : ();

	return $sql if $operand->{type}{name} eq 'boolean' && chance(0.6);
	return comparison($operand, pick(@{$strangers})) if $strangers && chance(0.15);
	return comparison($operand, $this) if chance(0.5);
	return "$sql " . pick(qw(= <> < >=)) . pick(' ANY', ' ALL') . " (ARRAY[ $list ])"
	  if $operand->{type}{family} ne 'array' && chance(0.1);
	return pick(
		"$sql IN ($list)", "$sql IN ($list)", "$sql NOT IN ($list)",
		"$sql IS NULL", "$sql IS NOT NULL", "$sql BETWEEN SYMMETRIC $this AND $that",
		"$sql >= least($this, $that) AND $sql < greatest($this, $that)");
}

sub condition_with
{
	my ($may_be_stable, @operands) = @_;
	my $function = $may_be_stable ? \&function_of : \&immutable_function_of;
	my $operand = pick(@operands);
	return $operand->{time}->test if $operand->{time} && chance(0.6);

	my @alike = grep { $_->{type} == $operand->{type} && $_ != $operand } @operands;

	return
		'('
	  . join(pick(' OR ', ' OR ', ' AND '), map { condition_with($may_be_stable, @operands) } 1, 2)
	  . ')'
	  if chance(0.15);
	return '(NOT ' . condition_with($may_be_stable, @operands) . ')' if chance(0.07);
	return '(' . comparison($operand, pick(@alike)->{sql}) . ')'
	  if @alike && !grep({ $_->{sql} =~ /[(]/ } $operand, @alike) && chance(0.15);
	return '(' . test_of(chance(0.25) ? $function->($operand) : $operand, $may_be_stable) . ')';
}

# The division fails on the rows that the cheaper test, which PostgreSQL tries first, leaves out.
sub protected_division
{
	my ($operand) = @_;
	my $test = "$operand->{sql} <> " . constant($operand);
	return "($test AND 1 / ($test)::integer = 1)";
}

sub condition
{
	my (@operands) = @_;
	return protected_division(pick(@operands)) if chance(0.04);
	return condition_with(1, @operands);
}

sub immutable_condition
{
	my (@operands) = @_;
	return condition_with(0, @operands);
}

1;
