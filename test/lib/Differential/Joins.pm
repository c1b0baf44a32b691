# The many ways to write the FROM clause of a query on a cube's tables.
package Differential::Joins;

use strict;
use warnings;

use Differential::Cube;
use Differential::Expression qw(condition constant);
use Differential::Random qw(chance pick shuffled);
use Exporter qw(import);

our @EXPORT_OK = qw(from_clause);

# A subquery that resembles the table and has other rows or values.
sub altered_relation
{
	my ($source, $relation) = @_;
	my @columns = map { +{ %{$_}, sql => $_->{name} } } @{ $source->{table}{columns} };
	my $filled = join ', ', 'id',
	  map { chance(0.5) ? "coalesce($_->{sql}, " . constant($_) . ") AS $_->{sql}" : $_->{sql} }
	  @columns;

	return pick(
		"ONLY $relation",
		$source->{table}{name},
		("(SELECT $filled FROM $relation)") x 2,
		("(SELECT * FROM $relation WHERE " . condition(@columns) . ')') x 2,
		"(SELECT * FROM $relation ORDER BY id LIMIT 5)",
		"(SELECT * FROM $relation UNION ALL SELECT * FROM $relation)");
}

sub table
{
	my ($source, $style) = @_;
	my $relation = Differential::Cube::relation($source);

	$relation = "(SELECT * FROM $relation)" if $style eq 'nested' && chance(0.3);
	$relation = altered_relation($source, $relation) if $style eq 'altered' && chance(0.25);
	return "$source->{table}{name} $source->{alias} TABLESAMPLE BERNOULLI (50) REPEATABLE (1)"
	  if $style eq 'altered' && chance(0.02);
	return "$relation $source->{alias}";
}

# A join that resembles the model's and means something else.
sub altered_join
{
	my ($cube, $source, $kind, @on) = @_;
	my ($foreign, $key) = @{ $source->{keys}[0] };
	my @columns = $cube->{schema}->columns(qr/^($source->{alias}|$source->{parent})[.][adp]/);
	my @roles = grep { $_->{table} == $source->{table} && $_->{parent} eq $source->{parent} }
	  @{ $cube->{schema}{sources} };

	return @{
		pick(
			[ $kind, @on, condition(@columns) ],
			[ $kind, @on, condition(@columns) ],
			[ $kind, $on[0] ],
			[ $kind, "$foreign " . pick('>=', 'IS NOT DISTINCT FROM') . " $key", @on[ 1 .. $#on ] ],
			[ $kind, pick(@roles)->{keys}[0][0] . " = $key", @on[ 1 .. $#on ] ],
			[ pick('RIGHT JOIN', 'FULL JOIN'), @on ]) };
}

# The lookup under the names of the fact table's foreign key.
sub join_using
{
	my ($source) = @_;
	my @names = map { $_->[0] =~ s/^f[.]//r } @{ $source->{keys} };
	my @keys = map { "$source->{table}{keys}[$_]{name} AS $names[$_]" } 0 .. $#names;
	return sprintf ' %s (SELECT *, %s FROM %s) %s USING (%s)', pick('JOIN', 'LEFT JOIN'),
	  join(', ', @keys), Differential::Cube::relation($source), $source->{alias}, join ', ', @names;
}

sub parenthesized
{
	my ($from) = @_;
	return $from =~ /JOIN/ ? "($from)" : $from;
}

sub descendants
{
	my ($source, @sources) = @_;
	return map { ($_, descendants($_, @sources)) }
	  grep { ($_->{parent} // q{}) eq $source->{alias} } @sources;
}

# Joins the sources to the first of them, each after its parent.
sub joins
{
	my ($cube, $style, $first, @rest) = @_;
	my $from = table($first, $style);

	while (my $source = shift @rest)
	{
		if (   $style eq 'using'
			&& $source->{parent} eq 'f'
			&& !$cube->{join_filters}{ $source->{alias} })
		{
			$from .= join_using($source);
			next;
		}
		my @branch = $style eq 'nested' ? descendants($source, @rest) : ();
		my %in_branch = map { $_->{alias} => 1 } @branch;
		@rest = grep { !$in_branch{ $_->{alias} } } @rest;

		my $lookup = parenthesized(joins($cube, $style, $source, @branch));
		my $kind = $style eq 'left' ? 'LEFT JOIN' : pick('JOIN', 'LEFT JOIN');
		my @on = $cube->join_conditions($source);
		($kind, @on) = altered_join($cube, $source, $kind, @on)
		  if $style eq 'altered' && chance(0.6);

		my $on = join ' AND ', shuffled(@on);
		$from =
		  $style eq 'reversed' && chance(0.7)
		  ? sprintf('%s %s %s ON %s', $lookup, $kind =~ s/LEFT/RIGHT/r, parenthesized($from), $on)
		  : "$from $kind $lookup ON $on";
	}
	return $from;
}

sub elements
{
	my ($cube, $style) = @_;
	my $call = ($cube->{elements} // return q{})->{call};
	my @joins = ("CROSS JOIN $call l9 (element)", "JOIN LATERAL $call l9 (element) ON true");

	push @joins, "LEFT JOIN $call l9 (element) ON true",
	  "CROSS JOIN $call WITH ORDINALITY l9 (element)",
	  "CROSS JOIN $call l9 (element) CROSS JOIN $call again",
	  "CROSS JOIN LATERAL (SELECT $call LIMIT 1) l9 (element)"
	  if $style eq 'altered';
	return $style eq 'comma' ? ", $call l9 (element)" : q{ } . pick(@joins);
}

# The clause, and the conditions that it leaves to WHERE. The style is "plain", "left", "comma",
# "reversed", "nested", "using" or "altered".
sub from_clause
{
	my ($cube, $style, @sources) = @_;
	return joins($cube, $style, @sources) . elements($cube, $style) if $style ne 'comma';
	return join(', ', shuffled(map { table($_, $style) } @sources)) . elements($cube, $style),
	  map { $cube->join_conditions($_) } @sources[ 1 .. $#sources ];
}

1;
