# One grouping step on a cube's tables, as parts that a shape can change before they become SQL.
#
# Its result columns are named c1, c2...: first the keys, then the aggregates.
package Differential::Select;

use strict;
use warnings;

use Differential::Aggregate qw(derived stored);
use Differential::Expression qw(condition function_of);
use Differential::Joins qw(from_clause);
use Differential::Random qw(between chance pick shuffled some);
use List::Util qw(uniq);

# "keys" and "aggregates" give the least and the most of each, and "kinds" the kinds of aggregate.
sub new
{
	my ($class, $cube, %wanted) = @_;
	my @dimensions = @{ $wanted{dimensions} // $cube->{dimensions} };
	my @keys = some(@{ $wanted{keys} // [ 0, 3 ] }, @dimensions);
	my @aggregates =
	  map { $wanted{kinds} ? derived($cube, pick(@{ $wanted{kinds} })) : stored($cube) }
	  1 .. between(@{ $wanted{aggregates} // [ 1, 3 ] });

	return bless {
		cube => $cube,
		keys => [ map { chance($wanted{functions} // 0.1) ? function_of($_) : $_ } @keys ],
		aggregates => \@aggregates,
		where => [
			@{ $cube->{filter} }, map { condition(@dimensions) } 1 .. pick(0, 0, 0, 1, 1, 1, 1, 2)
		],
		having => [],
		joins => $wanted{joins} // 'plain',
		wrapping => $wanted{wrapping} // q{},
		beyond => q{} }, $class;
}

sub key_sql
{
	my ($self) = @_;
	return map { $_->{sql} } @{ $self->{keys} };
}

sub matches
{
	my ($self) = @_;
	return (map { $_->{type}{loose} ? 'loose' : 'exact' } @{ $self->{keys} }),
	  map { $_->{match} } @{ $self->{aggregates} };
}

# Adds a number that every plan computes alike, and returns its SQL and its name.
sub add_exact_number
{
	my ($self) = @_;
	my $column = stored($self->{cube});
	$column = stored($self->{cube}) while !$column->{is_number} || $column->{match} ne 'exact';
	push @{ $self->{aggregates} }, $column;
	return $column->{sql}, 'c' . (@{ $self->{keys} } + @{ $self->{aggregates} });
}

sub clause
{
	my ($keyword, $separator, @items) = @_;
	return @items ? " $keyword " . join($separator, @items) : q{};
}

# The joined rows, with a column for each that the SQL names: f.d1 becomes f_d1.
sub flat_rows
{
	my ($sql, $computed, $from, @where) = @_;
	my @columns = map { "$_ AS " . tr/./_/r } uniq 'f.id', $sql =~ /\b((?:f|l\d)[.]\w+)/g;
	return
		'SELECT '
	  . join(', ', @columns, @{$computed})
	  . " FROM $from"
	  . clause('WHERE', ' AND ', @where);
}

# Replaces an expression by a column of the joined rows, which it returns.
sub compute_inside
{
	my ($sql, $expression) = @_;
	my $name = 'e' . between(1, 999_999);
	${$sql} =~ s/(?<![\w])\Q$expression\E/flat.$name/g;
	return "$expression AS $name";
}

sub sql
{
	my ($self) = @_;
	my $schema = $self->{cube}{schema};
	my $number = 0;
	my $head = 'SELECT ' . ($self->{distinct} ? 'DISTINCT ' : q{}) . join ', ',
	  map { "$_->{sql} AS c" . ++$number } @{ $self->{keys} }, @{ $self->{aggregates} };
	my @grouping = $self->{distinct} ? () : $self->{grouping} // $self->key_sql;
	my $tail =
	  clause('GROUP BY', ', ', @grouping) . clause('HAVING', ' AND ', @{ $self->{having} });

	my @unused = map { "$_->{alias}." } grep { chance(0.2) } @{ $schema->{sources} };
	my @sources = $schema->sources_of($head, $tail, $self->{beyond}, @{ $self->{where} }, @unused);
	my ($from, @inner) = from_clause($self->{cube}, $self->{joins}, @sources);
	my @outer;
	push @{ chance(0.5) ? \@inner : \@outer }, $_ for @{ $self->{where} };

	return
		"$head FROM $from$self->{beyond}"
	  . clause('WHERE', ' AND ', shuffled(@inner, @outer))
	  . $tail
	  if !$self->{wrapping};

	my $outside = "$head FROM flat$self->{beyond}" . clause('WHERE', ' AND ', @outer) . $tail;
	my @computed =
	  map { compute_inside(\$outside, $_) } grep { /[(]/ && chance(0.6) } $self->key_sql;
	my $flat = flat_rows($outside, \@computed, $from, @inner);
	$outside =~ s/\b(f|l\d)[.](\w+)/flat.$1_$2/g;
	return "WITH flat AS ($flat) $outside" if $self->{wrapping} eq 'cte';
	return $outside =~ s/FROM flat(?![.])/FROM ($flat) flat/r if $self->{wrapping} eq 'subquery';
	$self->{view} = $flat;
	return $outside;
}

1;
