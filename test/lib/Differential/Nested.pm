# The shapes of query that read the facts more than once, or in a level that does not group them.
package Differential::Nested;

use strict;
use warnings;

use Differential::Cube;
use Differential::Expression qw(comparison condition constant);
use Differential::Joins qw(from_clause);
use Differential::Query qw(add_grouping_sets add_having derivations dimension query
  reached_lookups step values_of);
use Differential::Random qw(between chance pick shuffled some);
use Differential::Select;
use Exporter qw(import);
use List::Util qw(uniq);

our @EXPORT_OK = qw(shared_cte set_operation implicit_distinct over_union several_facts sliced_cte
  listed_values parents);

sub shared_cte
{
	my ($cube) = @_;
	my $step = step($cube, wrapping => 'view', kinds => [ qw(stored stored), pick(derivations()) ]);
	my $test = condition(@{ $cube->{dimensions} });
	my $query = query($step);

	# The second reader's columns are added to those of the first.
	my %named = map { $_ => 1 } $step->{view} =~ / AS (\w+)/g;
	my @more = map { "$_ AS " . tr/./_/r . ', ' } grep { !$named{tr/./_/r} }
	  uniq $test =~ /\b(f[.]\w+)/g;
	my $rows = $step->{view} =~ s/SELECT /join q{}, 'SELECT ', @more/er;
	my $count = '(SELECT count(*) FROM flat'
	  . ($test =~ /\bl\d[.]/ ? q{} : " WHERE $test" =~ s/\bf[.]/f_/gr) . ')';

	return { %{$query}, sql => "WITH flat AS ($rows) $query->{sql} UNION ALL ($query->{sql})" }
	  if chance(0.4);
	return {
		sql => "WITH flat AS ($rows) SELECT *, $count FROM ($query->{sql}) s",
		matches => [ @{ $query->{matches} }, 'exact' ] };
}

sub set_operation
{
	my ($cube) = @_;
	my $step = step($cube);
	my $first = $step->sql;
	my $is_exact = !grep { $_ ne 'exact' } $step->matches;
	my $operator = $is_exact ? pick('UNION', 'UNION ALL', 'EXCEPT', 'INTERSECT') : 'UNION ALL';

	push @{ $step->{where} }, condition(@{ $cube->{dimensions} });
	return query($step, "($first) $operator (@)");
}

# One column of the joined rows, with its repeats.
sub rows_of
{
	my ($cube, $key) = @_;
	my $step = step($cube, aggregates => [ 0, 0 ]);

	@{$step}{qw(keys distinct)} = ([$key], 1);
	return $step->sql =~ s/SELECT DISTINCT/SELECT/r;
}

# The joined rows themselves, where only which of them occur can matter.
sub implicit_distinct
{
	my ($cube) = @_;
	my @dimensions = (@{ $cube->{dimensions} }, chance(0.3) ? $cube->counted_columns : ());
	my $key = pick(@dimensions);
	my ($rows, $others) = map { rows_of($cube, $key) } 1, 2;
	my $values = values_of($key);
	my $quantifier = pick(qw(= <> < >=)) . pick(' ANY', ' ALL');
	my $operator = pick(map { ($_, "$_ ALL") } qw(UNION INTERSECT EXCEPT));
	my $sql = pick(
		"SELECT x FROM $values WHERE x IN ($rows)",
		"SELECT x FROM $values WHERE x NOT IN ($rows)",
		"SELECT x FROM $values WHERE (x $quantifier ($rows)) IS " . pick('NULL', 'NOT TRUE', 'TRUE'),
		"SELECT x FROM $values WHERE x IN (($rows) $operator ($others))",
		"SELECT x FROM $values WHERE NOT EXISTS (SELECT FROM ($rows) r WHERE r.c1 = v.x)",
		"SELECT x FROM $values WHERE EXISTS (SELECT FROM ($rows) r WHERE "
		  . comparison({ sql => 'r.c1' }, 'v.x') . ')',
		"(($rows) $operator ($others)) " . pick(qw(UNION INTERSECT)) . " SELECT x FROM $values",
		"($rows) INTERSECT SELECT x FROM $values",
		"SELECT x FROM $values EXCEPT ($rows)");
	return { sql => $sql, matches => [ $key->{type}{loose} ? 'loose' : 'exact' ] };
}

# Most have only the aggregates whose parts add up.
sub step_in_parts
{
	my ($cube, %wanted) = @_;
	my $step = step($cube, kinds => [ qw(stored stored), pick(derivations()) ], %wanted);
	my @plain = grep { $_->{sql} =~ /^(count|sum|min|max|bool_\w+)[(](?!DISTINCT)/ }
	  @{ $step->{aggregates} };

	$step->{aggregates} = [ @plain, { sql => 'count(*)', match => 'exact' } ] if chance(0.75);
	return $step;
}

# Some arms are sorted, or filtered by a column that is no dimension.
sub over_union
{
	my ($cube) = @_;
	my $step = step_in_parts($cube, wrapping => 'view', functions => 0);
	my $operand = dimension($cube);

	add_grouping_sets($step) if @{ $step->{keys} } && chance(0.2);
	add_having($step) if chance(0.15);
	$step->{beyond} = pick(' JOIN ', ' LEFT JOIN ') . values_of($operand) . " ON $operand->{sql} = v.x"
	  if chance(0.25);

	my $query = query($step);
	my @arms = (
		($step->{view}) x 2, "$step->{view} ORDER BY f.id",
		"SELECT * FROM ($step->{view}) arm WHERE f_id % 2 = 0");
	my $rows = join ' UNION ALL ',
	  map { "($_)" } shuffled($step->{view}, map { pick(@arms) } 1 .. between(1, 2));
	return { %{$query}, sql => "WITH flat AS ($rows) $query->{sql}" };
}

# Some rewrites are only for a table that the statistics call large.
sub as_if_large
{
	my ($query) = @_;
	return {
		%{$query},
		before => [q{SELECT differential.add_to_estimate('fact', 20000)}],
		after => [q{SELECT differential.add_to_estimate('fact', -20000)}] };
}

# The second fact table is the first again.
sub several_facts
{
	my ($cube) = @_;
	return query(step($cube)) if $cube->{schema}{rows} > 1000 || ($cube->{elements} && chance(0.7));

	my ($step, $second) = map { step_in_parts($cube, keys => [ 0, 1 ]) } 1, 2;
	my $operand = dimension($cube);
	my @columns = (@{ $second->{keys} }, @{ $second->{aggregates} });
	my $named = join q{ }, $operand->{sql}, map { $_->{sql} } @columns;
	my ($from, @where) = from_clause($cube, 'plain',
		$cube->{schema}->sources_of($named, @{ $second->{where} }));
	my $rows = Differential::Select::flat_rows($named, [], $from, @where, @{ $second->{where} });
	my $as_second = sub {
		map { +{ %{$_}, sql => $_->{sql} =~ s/\b(f|l\d)[.](\w+)/second.$1_$2/gr } } @_;
	};

	push @{ $step->{keys} }, $as_second->(@{ $second->{keys} });
	push @{ $step->{aggregates} }, $as_second->(@{ $second->{aggregates} });
	$step->{beyond} = pick((' JOIN') x 7, ' LEFT JOIN') . " ($rows) second ON " . join ' = ',
	  map { $_->{sql} } $operand, $as_second->($operand);
	return { %{ as_if_large(query($step)) }, wanted_route => 'twice' };
}

# Each reader of a WITH query wants one value of its first key. No aggregate may fail, since the
# other values are then not computed.
sub sliced_cte
{
	my ($cube) = @_;
	my $step = step_in_parts($cube, keys => [ 1, 2 ], kinds => [qw(stored stored filtered in_case)]);
	my ($this, $that) = map { constant($step->{keys}[0]) } 1, 2;
	my $on = @{ $step->{keys} } > 1 ? 'a.c2 = b.c2' : 'true';
	my $body = pick('@', '@', '(@) UNION ALL (@)');
	my $join = pick('JOIN', 'LEFT JOIN', 'LEFT JOIN');

	$step->{where} = [ @{ $cube->{filter} } ] if chance(0.6);
	add_having($step) if chance(0.2);
	return query(
		$step,
		"WITH t AS ($body) SELECT * FROM t a $join t b ON $on AND b.c1 = $that WHERE a.c1 = $this",
		$step->matches);
}

# The values of a dimension come from the fact table too.
sub listed_values
{
	my ($cube) = @_;
	my $step = step($cube);
	my $key = dimension($cube);
	my $groups = step($cube, aggregates => [ 0, 0 ]);

	@{$groups}{qw(keys having)} = ([$key], [ 'count(*) > ' . between(0, 5) ]);
	if ($key->{type}{family} eq 'array' || chance(0.5))
	{
		push @{ $step->{where} }, "$key->{sql} IN (" . $groups->sql . ')';
		return query($step);
	}
	push @{ $step->{where} },
	  $key->{sql} . pick(' = ANY', ' = ANY', ' <> ALL') . ' (ARRAY(' . rows_of($cube, $key) . '))';
	return as_if_large(query($step));
}

# The rows of a lookup that some fact refers to.
sub parents
{
	my ($cube) = @_;
	my $schema = $cube->{schema};
	my $source = pick(grep { @{ $_->{keys} } == 1 } reached_lookups($cube))
	  // return implicit_distinct($cube);
	my ($foreign, $key) = @{ $source->{keys}[0] };
	my $rows = rows_of($cube, $schema->columns(qr/^\Q$foreign\E$/));
	my @own = grep { $_->{sql} =~ /^$source->{alias}\.\w+$/ } @{ $cube->{dimensions} };
	my @keys = some(0, 2, @own);
	my @counts =
	  ('count(*)', map { 'count(*) FILTER (WHERE ' . condition($_) . ')' } some(0, 1, @own));
	my @where = (
		pick("$key IN ($rows)", "EXISTS (SELECT FROM ($rows) r WHERE r.c1 = $key)"),
		$cube->{join_filters}{ $source->{alias} } // ());
	my $sql = sprintf 'SELECT %s FROM %s %s WHERE %s%s',
	  join(', ', (map { $_->{sql} } @keys), @counts), Differential::Cube::relation($source),
	  $source->{alias}, join(' AND ', @where),
	  Differential::Select::clause('GROUP BY', ', ', 1 .. @keys);

	return {
		sql => $sql,
		matches => [ (map { $_->{type}{loose} ? 'loose' : 'exact' } @keys), ('exact') x @counts ] };
}

1;
