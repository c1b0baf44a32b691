# Random aggregates: the measures of a cube, and what queries can make of them.
#
# An aggregate is a function, an input expression and whether it is DISTINCT. One that is written
# another way has a "call", with @ for the input, and perhaps a "suffix" for after its FILTER. As a
# result column it has its SQL and the way to match it: "exact", "loose" or "rounded".
package Differential::Aggregate;

use strict;
use warnings;

use Differential::Expression qw(condition constant function_of);
use Differential::Random qw(chance pick);
use Differential::Types qw(apply type);
use Exporter qw(import);

our @EXPORT_OK = qw(aggregates_of richer_aggregate result_column stored derived);

my %has_extremes = map { $_ => 1 }
  qw(integer numeric float money text caseless date timestamp timestamptz interval ordered array);
my %is_number = map { $_ => 1 } qw(integer numeric float);

# Every aggregate that takes this input.
sub aggregates_of
{
	my ($input) = @_;
	my $family = $input->{type}{family};
	my @functions = ('count');

	push @functions, qw(min max) if $has_extremes{$family};
	push @functions, qw(sum sum sum) if $input->{type}{sums};
	push @functions, 'avg', pick(qw(var_samp var_pop stddev stddev_pop)) if $is_number{$family};
	push @functions, qw(bool_and bool_or) if $family eq 'boolean';
	push @functions, 'cuboid_approx_count_distinct' if $family ne 'money';
	return { function => 'count', input => $input, distinct => 1 },
	  map { +{ function => $_, input => $input } } @functions;
}

sub percentile_of
{
	my ($input) = @_;
	my $type = $input->{type};
	my @calls = ('mode()', map { "percentile_disc($_)" } 0, 0.3, 0.5, 1);

	push @calls, 'percentile_disc(ARRAY[0.9, NULL, 0.1])'
	  if !$type->{loose} && $type->{family} ne 'array';
	push @calls, map { "percentile_cont($_)" } 0.5, 0.5, 0.77 if $is_number{ $type->{family} };

	my $order = pick(q{}, q{}, ' DESC');
	my $call = pick(@calls) . " WITHIN GROUP (ORDER BY \@$order)";
	return { function => 'percentile', input => $input, call => $call };
}

# The value itself settles ties.
sub first_of
{
	my ($input, @columns) = @_;
	my @keys = map { $_ . pick(q{}, q{}, ' DESC', ' NULLS FIRST', ' DESC NULLS LAST') }
	  chance(0.7) ? pick(@columns)->{sql} : (), pick('f.id', 'f.id', 'f.id % 5');

	return percentile_of($input) if $input->{type}{family} eq 'array';
	return {
		function => 'first', input => $input,
		call => '(array_agg(@ ORDER BY ' . join(', ', @keys, '@') . ')', suffix => ')[1]' };
}

sub covariance_call
{
	my (@pair) = @_;
	my $function = pick(
		qw(corr covar_pop covar_samp),
		map { "regr_$_" } qw(avgx avgy count intercept r2 slope sxx sxy syy));
	return "$function(" . join(', ', chance(0.5) ? @pair : reverse @pair) . ')';
}

# Small integers, so that nothing cancels out in the rounding.
sub covariance_of
{
	my (@columns) = @_;
	my @small = map { "($_->{sql} % 50)" } grep { $_->{type}{family} eq 'integer' } @columns;
	my @pair = (pick(@small, '(f.id % 3)'), pick(@small, 'nullif(f.id % 7, 2)'));
	my $input = { sql => $pair[0], type => type('bigint'), constants => [ 0, 7 ] };

	return {
		function => 'covariance', input => $input, call => covariance_call('@', $pair[1]),
		other => $pair[1] };
}

# One of the measures whose cells hold more than a few numbers.
sub richer_aggregate
{
	my (@columns) = @_;
	my $input = pick(@columns);
	return pick(percentile_of($input), first_of($input, @columns), covariance_of(@columns));
}

sub match_of
{
	my ($aggregate) = @_;
	my $type = $aggregate->{input}{type};

	return 'exact' if $aggregate->{function} =~ /count|bool/;
	return 'rounded' if $aggregate->{function} eq 'covariance';
	return $type->{loose} ? 'loose' : 'exact'
	  if $aggregate->{call} || $aggregate->{function} =~ /^(min|max)/;
	return $type->{sums};
}

sub result_column
{
	my ($aggregate) = @_;
	my $input = ($aggregate->{distinct} ? 'DISTINCT ' : q{}) . $aggregate->{input}{sql};
	my $filter = $aggregate->{filter} ? " FILTER (WHERE $aggregate->{filter})" : q{};
	my $is_number = $aggregate->{function} =~ /count/
	  || $is_number{ $aggregate->{input}{type}{family} };
	my $call = $aggregate->{call};

	return {
		sql => ($call ? apply($call, $aggregate->{input}{sql}) : "$aggregate->{function}($input)")
		  . $filter . ($aggregate->{suffix} // q{}),
		match => match_of($aggregate),
		is_number => $is_number && !$call };
}

sub with_input
{
	my ($aggregate, $sql) = @_;
	return { %{$aggregate}, input => { %{ $aggregate->{input} }, sql => $sql } };
}

sub rows
{
	my ($sql) = @_;
	return { sql => $sql, match => 'exact', is_number => 1 };
}

sub stored
{
	my ($cube) = @_;
	return chance(0.2) ? rows('count(*)') : result_column(pick(@{ $cube->{measures} }));
}

# A sum that the cube stores. Its first measure always is one.
sub stored_sum
{
	my ($cube) = @_;
	return pick(grep { $_->{function} eq 'sum' } @{ $cube->{measures} });
}

sub from_sum
{
	my ($cube) = @_;
	my $sum = stored_sum($cube);
	my @functions = $is_number{ $sum->{input}{type}{family} } ? qw(avg count) : 'count';
	return result_column({ %{$sum}, function => pick(@functions) }) if chance(0.7);
	return rows(
		pick('sum(1)', 'count(1)', 'sum(2.50)', 'avg(3)', 'max(7)', 'count(NULL::integer)'));
}

sub of_dimension
{
	my ($cube) = @_;
	my $input = pick(@{ $cube->{dimensions} });
	$input = function_of($input) if chance(0.25);

	my $aggregate = pick(aggregates_of($input));
	$aggregate->{distinct} = 1 if !$input->{type}{loose} && chance(0.15);
	return result_column($aggregate);
}

sub filtered
{
	my ($cube) = @_;
	my $filter = condition(@{ $cube->{dimensions} });
	return rows("count(*) FILTER (WHERE $filter)") if chance(0.25);
	return result_column({ %{ pick(@{ $cube->{measures} }) }, filter => $filter });
}

sub in_case
{
	my ($cube) = @_;
	my $when = 'CASE WHEN ' . condition(@{ $cube->{dimensions} });
	my $measure = chance(0.6) ? stored_sum($cube) : pick(@{ $cube->{measures} });
	my $input = $measure->{input};
	my @otherwise = (q{}, ' ELSE NULL');

	return rows("sum($when THEN 1 ELSE " . pick('0', '0.0') . ' END)') if chance(0.15);
	push @otherwise, ' ELSE 0', ' ELSE 0.0', ' ELSE ' . constant($input)
	  if $measure->{function} eq 'sum' && $is_number{ $input->{type}{family} };
	return result_column(
		with_input($measure, "$when THEN $input->{sql}" . pick(@otherwise) . ' END'));
}

sub with_cast
{
	my ($cube) = @_;
	my $measure = chance(0.6) ? stored_sum($cube) : pick(@{ $cube->{measures} });
	my ($sql, $type) = @{ $measure->{input} }{qw(sql type)};
	my @inputs = ("coalesce($sql, " . constant($measure->{input}) . ')');

	push @inputs, "coalesce($sql, 0)" if $is_number{ $type->{family} } && $type->{name} ne 'price';
	push @inputs, "${sql}::numeric", "${sql}::bigint", "coalesce(${sql}::numeric(25, 2), 0.00)"
	  if $type->{family} eq 'integer';
	push @inputs, "${sql}::numeric(30, 6)" if $type->{name} eq 'price';
	push @inputs, "${sql}::float8" if $type->{cast} =~ /^(smallint|integer|real)$/;

	my $input = pick(@inputs);
	my $column = result_column(with_input($measure, $input));
	$column->{match} = 'rounded' if $input =~ /float8$/ && $measure->{function} =~ /^(avg|var|std)/;
	return $column;
}

sub with_arithmetic
{
	my ($cube) = @_;
	my $sum = stored_sum($cube);
	my ($this, $that) = map { $_->{input} } $sum, stored_sum($cube);
	return result_column($sum) if grep { $_->{type}{family} !~ /integer|numeric/ } $this, $that;

	my $factor = 'CASE WHEN ' . condition(@{ $cube->{dimensions} }) . ' THEN -2 ELSE ' . pick(0, 1, 'NULL');
	my $input = pick(
		"($this->{sql} * " . pick(qw(2.0 0.10 -1.5 0.0)) . ')',
		"($factor END * $this->{sql}::numeric)",
		"(- $this->{sql})",
		"($this->{sql}::numeric " . pick(qw(+ -)) . " $that->{sql})",
		"CASE WHEN $this->{sql} IS NULL THEN 1.5 ELSE $this->{sql} END",
		"CASE WHEN $this->{sql} IS NOT NULL THEN 1 ELSE 0 END");
	return result_column(with_input({ %{$sum}, function => pick(qw(sum sum avg count)) }, $input));
}

# The addition of integers may overflow, if that is allowed.
sub shifted
{
	my ($cube, $may_fail) = @_;
	my $measure = pick(
		stored_sum($cube),
		grep { $_->{function} =~ /^(sum|min|max)$/ } @{ $cube->{measures} });
	my ($sql, $type) = @{ $measure->{input} }{qw(sql type)};
	return result_column($measure) if $type->{family} !~ /integer|numeric/;

	my @shifts = (qw(1 3 100 0::smallint 4000000000), '(-7)');
	if (!$may_fail || $type->{family} eq 'numeric')
	{
		$sql .= '::numeric' if $type->{family} eq 'integer';
		push @shifts, qw(0.5 1.000 NULL::numeric), q{'Infinity'::numeric},
		  map { $_->{sql} } grep { $_->{type}{family} eq 'integer' } @{ $cube->{dimensions} };
	}

	my $input = apply(
		pick("($sql + @)", "(@ + $sql)", "($sql - @)", "(@ - $sql)", "(1 - ($sql + @))"),
		pick(@shifts));
	my $function = $measure->{function} eq 'sum' ? pick(qw(sum sum avg count)) : pick(qw(min max));
	return result_column(with_input({ %{$measure}, function => $function }, $input));
}

# What a percentile, a first value or a covariance serves beside itself.
sub from_richer
{
	my ($cube) = @_;
	my $measure = pick(grep { $_->{call} } @{ $cube->{measures} });
	return result_column(percentile_of(pick(@{ $cube->{dimensions} }))) if !$measure || chance(0.15);

	my $input = $measure->{input};
	my %aggregate = %{$measure};

	%aggregate = %{ percentile_of(chance(0.15) ? function_of($input) : $input) }
	  if $measure->{function} eq 'percentile';
	$aggregate{call} = covariance_call('@', $measure->{other}) if $measure->{other};
	$aggregate{filter} = condition(@{ $cube->{dimensions} }) if chance(0.25);
	return result_column(\%aggregate);
}

sub distinct_count
{
	my ($cube) = @_;
	my @inputs = $cube->counted_columns;
	my $input = pick(@inputs ? @inputs : @{ $cube->{dimensions} });
	$input = function_of($input) if chance(0.1);
	return result_column({ function => 'count', input => $input, distinct => 1 });
}

sub intersection
{
	my ($cube) = @_;
	my @ids = grep { $_->{type}{family} ne 'money' } $cube->counted_columns;
	my @tags = grep { $_->{type}{family} !~ /array|money/ } @{ $cube->{dimensions} };
	return stored($cube) if !@ids || !@tags;

	my $tag = pick(@tags);
	return rows(
		sprintf 'cuboid_intersect_count(%s, %s, ARRAY[%s])', pick(@ids)->{sql}, $tag->{sql},
		join ', ', map { constant($tag) } 1 .. pick(1, 2));
}

# What repeated rows do not change, of a counted column or of a dimension.
sub of_members
{
	my ($cube) = @_;
	my $input = pick($cube->counted_columns, pick(@{ $cube->{dimensions} }));
	my $aggregate = pick(
		grep { $_->{distinct} || $_->{function} =~ /min|max/ || !$input->{type}{loose} }
		grep { $_->{function} !~ /cuboid/ } aggregates_of($input));
	$aggregate->{distinct} = 1 if $aggregate->{function} !~ /min|max/;
	$aggregate = {
		function => 'set', input => $input,
		call => pick('array_agg(DISTINCT @)', 'jsonb_agg(DISTINCT @ ORDER BY @ DESC)') }
	  if !$input->{type}{loose} && $input->{type}{family} ne 'array' && chance(0.4);
	$aggregate->{filter} = condition(@{ $cube->{dimensions} }) if chance(0.2);
	return result_column($aggregate);
}

# These look like what the cube stores, but do not follow from it.
sub unstored
{
	my ($cube) = @_;
	my $measure = pick(@{ $cube->{measures} });
	my $dimension = pick(@{ $cube->{dimensions} });
	my $input = $measure->{input};
	return pick(
		result_column(pick(aggregates_of($input))),
		result_column(pick(aggregates_of(function_of($input)))),
		result_column(pick(aggregates_of($dimension))),
		result_column({ %{$measure}, filter => condition($input) }),
		$input->{type}{loose} ? () : result_column({ %{$measure}, distinct => 1 }),
		rows("cardinality(array_agg($dimension->{sql} IS NULL))"),
		rows("count(($dimension->{sql}, $input->{sql}))"),
		rows("rank(1) WITHIN GROUP (ORDER BY ($dimension->{sql} IS NULL)::integer)"));
}

my %derivations = (
	stored => \&stored, from_sum => \&from_sum, of_dimension => \&of_dimension,
	filtered => \&filtered, in_case => \&in_case, with_cast => \&with_cast,
	with_arithmetic => \&with_arithmetic, distinct_count => \&distinct_count,
	intersection => \&intersection, of_members => \&of_members,
	shifted => \&shifted, shifted_integer => sub { shifted(shift, 1) }, from_richer => \&from_richer,
	unstored => \&unstored);

sub derived
{
	my ($cube, $kind) = @_;
	return $derivations{$kind}->($cube);
}

1;
