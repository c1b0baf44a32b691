# The shapes of query, each a function from a cube to a query that the cube should serve.
#
#   sql        the query
#   matches    how each column is to be compared
#   ordered    whether the order of its rows is determined
#   before, after  statements around it
#   preparation  a statement that has to come once before it
#   wanted_route  the word of its route by which it counts as served, if not "cube"
#   reference  what PostgreSQL is to run in its place, where "sql" has been planned already
package Differential::Shapes;

use strict;
use warnings;

use Differential::Aggregate qw(result_column);
use Differential::Expression qw(comparison condition constant);
use Differential::Nested qw(shared_cte set_operation implicit_distinct over_union several_facts
  sliced_cte listed_values parents);
use Differential::Query qw(add_grouping_sets add_having derivations dimension query
  reached_lookups step values_of);
use Differential::Random qw(between chance pick some);
use Differential::Types qw(apply);
use List::Util qw(pairkeys uniq);

my @derivations = derivations();
my @join_styles = qw(plain comma reversed nested using);

sub simple
{
	my (%wanted) = @_;
	return sub { query(step(shift, %wanted)) };
}

sub key_names
{
	my ($step) = @_;
	return map { "c$_" } 1 .. @{ $step->{keys} };
}

sub view
{
	my ($cube) = @_;
	my $step = step($cube, wrapping => 'view');
	my $query = query($step);
	return {
		%{$query}, before => ["CREATE VIEW flat AS $step->{view}"],
		after => ['DROP VIEW flat'] };
}

sub distinct
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 1, 3 ], aggregates => [ 0, 0 ]);
	$step->{distinct} = chance(0.6);
	return query($step);
}

sub window
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 1, 3 ]);
	my ($number) = $step->add_exact_number;
	my $key = pick($step->key_sql);
	my $sql = pick(
		"rank() OVER (ORDER BY $number)", "sum($number) OVER (PARTITION BY $key)",
		"sum($number) OVER (ORDER BY $key)", 'count(*) OVER ()');
	push @{ $step->{aggregates} }, { sql => $sql, match => 'exact' };
	return query($step);
}

sub in_order
{
	my ($step) = @_;
	my (undef, $number) = $step->add_exact_number;
	return '@ ORDER BY ' . join ', ',
	  map { $_ . pick(q{}, ' DESC', ' NULLS FIRST') } chance(0.5) ? $number : (), key_names($step);
}

sub order_and_limit
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 1, 3 ]);
	my $template = in_order($step) . pick(q{}, ' LIMIT 3', ' LIMIT 5 OFFSET 1');
	return { %{ query($step, $template) }, ordered => 1 };
}

# With the ties, any order by a value that is not rounded decides which groups are returned.
sub best_groups
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 1, 2 ], aggregates => [ 0, 1 ], functions => 0);
	my @plain = grep { !$_->{call} && $_->{function} =~ /^(count|sum|min|max|bool)/ }
	  @{ $cube->{measures} };
	my @exact = grep { $_->{match} ne 'rounded' } map { result_column($_) } @plain;
	my $best = pick(@exact, { sql => 'count(*)', match => 'exact' });
	my $order = pick(q{}, ' DESC', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST');
	my $count = pick(1, 2, 5, 30);

	push @{ $step->{aggregates} }, $best;
	my $column = chance(0.8) ? $best->{sql} : 'c1';
	return query($step, "\@ ORDER BY $column$order FETCH FIRST $count ROWS WITH TIES");
}

sub distinct_on
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 2, 3 ]);
	my $query = query($step, '@ ORDER BY c1, count(*) DESC, ' . join ', ', key_names($step));
	return { %{$query}, sql => $query->{sql} =~ s/SELECT/SELECT DISTINCT ON (c1)/r, ordered => 1 };
}

sub aggregate_of_aggregate
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 1, 3 ]);
	my (undef, $number) = $step->add_exact_number;
	my $outer = "SELECT c1, count(*), sum($number), avg($number) FROM";
	my $template =
	  pick("$outer (@) s GROUP BY 1", "WITH s AS MATERIALIZED (@) $outer s GROUP BY 1");
	return {
		sql => apply($template, $step->sql),
		matches => [ ($step->matches)[0], ('exact') x 3 ] };
}

# Its plan is made now and kept, so that the query can be repeated after later changes.
my $statements = 0;

sub parameters
{
	my ($cube) = @_;
	my $step = step($cube);
	my @operands = map { dimension($cube) } 1 .. between(1, 2);
	my @values = map { chance(0.05) ? "NULL::$_->{type}{cast}" : constant($_) } @operands;
	my $types = join ', ', map { $_->{type}{cast} } @operands;
	my $name = 'statement_' . ++$statements;

	push @{ $step->{where} }, map { comparison($operands[ $_ - 1 ], "\$$_") } 1 .. @operands;
	my $query = query($step);
	return {
		%{$query},
		preparation => "PREPARE $name ($types) AS $query->{sql}",
		sql => "EXECUTE $name (" . join(', ', @values) . ')',
		reference => $query->{sql} =~ s/\$(\d)/($values[$1 - 1])/gr };
}

sub chart
{
	my ($cube, %wanted) = @_;
	my $step = step($cube, keys => [ 0, 1 ], %wanted);
	my $time = pick(@{ $cube->{times} });

	push @{ $step->{keys} }, map { $time->key } 1 .. pick(0, 1, 1, 1, 2);
	push @{ $step->{where} }, map { chance(0.9) ? $time->test : $time->subquery_test } 1 .. pick(0, 1, 1);
	return $step;
}

sub time_comparison
{
	my ($cube) = @_;
	my $step = chart($cube);
	my $time = pick(@{ $cube->{times} });

	push @{ $step->{aggregates} },
	  map { +{ sql => apply($_, $time->test), match => 'exact' } } 'count(*) FILTER (WHERE @)',
	  'sum(CASE WHEN @ THEN 1 ELSE 0 END)';
	return query($step);
}

# Its units, zones and bounds are parameters, and the session's zone changes after it is planned.
sub time_parameters
{
	my ($cube) = @_;
	my $query = chance(0.7) ? query(chart($cube)) : time_comparison($cube);
	my $operand = qr/CAST[(]'[^']*' AS \w+[)]/;
	my @values = grep { chance(0.7) } uniq $query->{sql} =~ /($operand)/g;
	my %parameters = map { $values[ $_ - 1 ] => "(\$$_)" } 1 .. @values;
	my $types = join ', ', (map { /(\w+)[)]$/ } @values), 'integer';
	my $name = 'statement_' . ++$statements;
	my $execute = "EXECUTE $name (" . join(', ', @values, 0) . ')';

	return {
		%{$query},
		preparation => "PREPARE $name ($types) AS "
		  . $query->{sql} =~ s/($operand)/$parameters{$1} || $1/ger,
		before => [
			"SELECT differential.route(\$q\$$execute\$q\$, false)",
			q{SELECT set_config('scenario.zone', current_setting('TimeZone'), false)},
			sprintf q{SET TimeZone = '%s'}, $cube->{schema}{calendar}->session_zone ],
		sql => $execute,
		reference => $query->{sql},
		after => [q{SELECT set_config('TimeZone', current_setting('scenario.zone'), false)}] };
}

sub cursor
{
	my ($cube) = @_;
	my $query = query(step($cube));
	return {
		%{$query},
		before => [ "DECLARE rows SCROLL CURSOR WITH HOLD FOR $query->{sql}", 'MOVE ALL IN rows' ],
		sql => 'FETCH BACKWARD ALL FROM rows',
		reference => $query->{sql},
		after => ['CLOSE rows'] };
}

sub rescan
{
	my ($cube) = @_;
	my $step = step($cube);
	my $operand = dimension($cube);
	my $test = comparison($operand, 'v.x');
	my $sql = pick(
		"count(*) FILTER (WHERE $test)", "sum(CASE WHEN $test THEN 1 ELSE 0 END)",
		"sum(CASE WHEN $test THEN f.id END)");

	if (chance(0.7)) { push @{ $step->{where} }, $test }
	else { push @{ $step->{aggregates} }, { sql => $sql, match => 'exact' } }
	return query(
		$step, 'SELECT s.*, v.x FROM ' . values_of($operand) . ' LEFT JOIN LATERAL (@) s ON true',
		'exact');
}

sub subquery_as_value
{
	my ($cube) = @_;
	my $step = step($cube);
	my $operand = dimension($cube);
	my $value = '(SELECT x FROM ' . values_of($operand) . ' ORDER BY x LIMIT 1)';
	push @{ $step->{where} }, comparison($operand, $value);
	return query($step);
}

sub join_to_other_table
{
	my ($cube) = @_;
	my $step = step($cube, joins => pick(qw(plain reversed)));
	my $operand = dimension($cube);
	my $on = chance(0.8) ? "$operand->{sql} = v.x" : comparison($operand, 'v.x');

	$step->{beyond} = pick(' JOIN ', ' JOIN ', ' LEFT JOIN ', ' LEFT JOIN ', ' RIGHT JOIN ');
	$step->{beyond} .= values_of($operand) . " ON $on";
	push @{ $step->{keys} }, { %{$operand}, sql => 'v.x' } if chance(0.5);
	return query($step);
}

# Most avoid what is never served: an inner join on the nullable side, and a condition of the outer
# join, or of the subquery below it, that reads a lookup.
sub nullable_fact
{
	my ($cube) = @_;
	my $step = step(
		$cube,
		wrapping => 'subquery',
		joins => chance(0.9) ? 'left' : 'plain',
		kinds => [ 'stored', pick(@derivations) ]);
	my @own = grep { $_->{sql} !~ /\bl\d[.]/ } @{ $cube->{dimensions} };
	my $operand = @own && chance(0.9) ? pick(@own) : dimension($cube);

	$step->{where} = [ @{ $cube->{filter} }, map { condition(@own) } 1 .. pick(0, 1) ]
	  if @own && chance(0.8);
	$step->{beyond} = ' RIGHT JOIN ' . values_of($operand) . " ON $operand->{sql} = v.x";
	push @{ $step->{keys} }, { %{$operand}, sql => 'v.x' } if chance(0.7);
	return query($step);
}

sub semi_join
{
	my ($cube) = @_;
	my $step = step($cube);
	my $operand = dimension($cube);
	my $values = values_of($operand);
	push @{ $step->{where} }, pick(q{}, q{}, 'NOT ') . pick(
		"$operand->{sql} IN (SELECT x FROM $values)",
		"EXISTS (SELECT FROM $values WHERE $operand->{sql} = v.x)");
	return query($step);
}

sub top_n_filter
{
	my ($cube) = @_;
	my $top = step($cube, keys => [ 1, 1 ], aggregates => [ 0, 0 ], functions => 0);
	my (undef, $number) = $top->add_exact_number;
	my $step = step($cube);
	$step->{beyond} = sprintf ' JOIN (%s ORDER BY %s DESC, c1 LIMIT 3) top ON top.c1 = %s',
	  $top->sql, $number, $top->key_sql;
	return query($step);
}

sub counted_column_as_key
{
	my ($cube) = @_;
	my @dimensions = (some(1, 1, $cube->counted_columns), dimension($cube));
	my @kinds = chance(0.8) ? 'of_members' : @derivations;
	return mixed(
		$cube, dimensions => \@dimensions, kinds => \@kinds, keys => [ 1, 2 ],
		aggregates => [ 0, 1 ]);
}

sub lookup_columns
{
	my ($cube) = @_;
	my @columns = map { $cube->{schema}->columns(qr/^$_->{alias}\.[ak]/) } reached_lookups($cube);
	return query(step($cube, keys => [ 1, 3 ], dimensions => [ @columns, dimension($cube) ]));
}

# Grouping by a primary key lets a query name the other columns of its table.
sub dependent_columns
{
	my ($cube) = @_;
	my $schema = $cube->{schema};
	my $step = step($cube, keys => [ 0, 1 ]);
	my @lookups =
	  grep { $_->{table}{unique} && $_->{table}{unique} =~ /PRIMARY/ && !$_->{table}{view} }
	  reached_lookups($cube);

	for my $alias (map { $_->{alias} } some(1, 1, @lookups))
	{
		$step->{grouping} = join ', ', $step->key_sql,
		  map { $_->{sql} } $schema->columns(qr/^$alias\.k/);
		push @{ $step->{keys} }, some(1, 2, $schema->columns(qr/^$alias\.a/));
	}
	return query($step);
}

# What can stand above the grouping: subqueries of keys and of aggregates, and sets of rows.
sub select_list
{
	my ($cube) = @_;
	my $step = step($cube, keys => [ 1, 2 ], functions => 0, wrapping => pick(q{}, 'subquery'));
	my ($number) = $step->add_exact_number;
	my @columns = grep { $_->{sql} =~ /^\w+[.]\w+$/ } @{ $step->{keys} };

	push @{ $step->{aggregates} },
	  map { +{ sql => $_, match => 'exact' } } some(
		1, 2,
		"generate_series(1, count(*) % 3)", "${number}::numeric / nullif(count(*), 1)",
		$number =~ /[.]/ && chance(0.2) ? "(SELECT $number)" : (),
		map { '(SELECT count(*) FROM ' . values_of($_) . " WHERE v.x <= $_->{sql})" } @columns);
	return query($step);
}

# Expressions that fail on some values, placed where every plan meets the same rows.
sub errors
{
	my ($cube) = @_;
	my $step = step($cube);
	my $operand = dimension($cube);
	my $value = constant($operand);
	my $risky = pick(
		"(1 / ($operand->{sql} <> $value)::integer)",
		"((($operand->{sql} >= $value)::integer + 1) * 2000000000)");

	push @{ $step->{where} }, "$operand->{sql} " . pick(qw(< < <> >)) . " $value" if chance(0.8);
	if (chance(0.5)) { push @{ $step->{keys} }, { sql => $risky, type => {} } }
	else { push @{ $step->{aggregates} }, { sql => "sum($risky)", match => 'exact' } }
	return { %{ query($step) }, may_fail => 1 };
}

# With one aggregate, so that it is plain which error comes first.
sub shifted_integer
{
	my ($cube) = @_;
	my $step = step($cube, kinds => ['shifted_integer'], aggregates => [ 1, 1 ]);
	return { %{ query($step) }, may_fail => 1 };
}

sub mixed
{
	my ($cube, %wanted) = @_;
	my $step = step(
		$cube,
		functions => 0.3,
		kinds => \@derivations,
		joins => pick(@join_styles),
		wrapping => pick(q{}, 'subquery', 'cte'),
		%wanted);
	add_grouping_sets($step) if @{ $step->{keys} } && chance(0.25);
	add_having($step) if chance(0.2);
	return query($step);
}

# A query that differs from one the cube could serve in a way that is easy to overlook.
sub near_miss
{
	my ($cube) = @_;
	my $wanted = pick(
		{ joins => 'altered' },
		{ joins => 'altered' },
		{ kinds => ['unstored'], aggregates => [ 1, 1 ] },
		{ dimensions => [ dimension($cube), pick($cube->{schema}->columns(qr/./)) ] });
	my @filter =
	  map { pick("NOT $_", "($_ OR f.id > 5)", "($_) IS NOT FALSE", 'true') } @{ $cube->{filter} };

	local $cube->{filter} = chance(0.5) ? \@filter : $cube->{filter};
	return mixed($cube, %{$wanted});
}

my @shapes = (
	group_by => simple(keys => [ 1, 3 ]),
	total => simple(keys => [ 0, 0 ]),
	distinct => \&distinct,
	expression_keys => simple(keys => [ 1, 2 ], functions => 1),
	comma_joins => simple(joins => 'comma'),
	reversed_joins => simple(joins => 'reversed'),
	nested_joins => simple(joins => 'nested'),
	join_using => simple(joins => 'using'),
	subquery => simple(wrapping => 'subquery', functions => 0.4),
	cte => simple(wrapping => 'cte', functions => 0.4),
	shared_cte => \&shared_cte,
	view => \&view,
	having => sub { query(add_having(step(shift))) },
	grouping_sets => sub { query(add_grouping_sets(step(shift, keys => [ 1, 3 ]))) },
	window => \&window,
	order_and_limit => \&order_and_limit,
	best_groups => \&best_groups,
	set_operation => \&set_operation,
	implicit_distinct => \&implicit_distinct,
	over_union => \&over_union,
	several_facts => \&several_facts,
	sliced_cte => \&sliced_cte,
	listed_values => \&listed_values,
	parents => \&parents,
	aggregate_of_aggregate => \&aggregate_of_aggregate,
	parameters => \&parameters,
	cursor => \&cursor,
	rescan => \&rescan,
	subquery_as_value => \&subquery_as_value,
	from_sum => simple(kinds => ['from_sum']),
	aggregate_of_dimension => simple(kinds => ['of_dimension']),
	aggregate_filter => simple(kinds => ['filtered']),
	aggregate_of_case => simple(kinds => ['in_case']),
	aggregate_of_cast => simple(kinds => ['with_cast']),
	aggregate_of_arithmetic => simple(kinds => ['with_arithmetic']),
	shifted => simple(kinds => ['shifted']),
	shifted_integer => \&shifted_integer,
	richer_measure => simple(kinds => [qw(from_richer from_richer stored)]),
	distinct_count => simple(kinds => [qw(distinct_count distinct_count stored)]),
	intersect_count => simple(kinds => [qw(intersection intersection stored)]),
	distinct_aggregate => simple(kinds => [qw(of_members of_members stored)]),
	counted_column_as_key => \&counted_column_as_key,
	join_to_other_table => \&join_to_other_table,
	nullable_fact => \&nullable_fact,
	semi_join => \&semi_join,
	top_n_filter => \&top_n_filter,
	lookup_columns => \&lookup_columns,
	dependent_columns => \&dependent_columns,
	select_list => \&select_list,
	distinct_on => \&distinct_on,
	errors => \&errors,
	mixed => \&mixed,
	near_miss => \&near_miss);
my @time_shapes = (
	time_chart => sub { query(chart(shift, wrapping => pick(q{}, q{}, 'subquery'))) },
	time_comparison => \&time_comparison,
	time_parameters => \&time_parameters);
my %shapes = (@shapes, @time_shapes);

sub names
{
	return pairkeys @shapes, @time_shapes;
}

sub random_query
{
	my ($cube) = @_;
	my @times = @{ $cube->{times} };
	my $name =
	  @times && chance(0.4)
	  ? pick(pairkeys @time_shapes)
	  : pick(pairkeys(@shapes), ('mixed', 'near_miss') x 3);

	# What levels serve is as good as a dimension, for every shape.
	local $cube->{dimensions} = [ @{ $cube->{dimensions} }, map { $_->key } @times, @times ];
	return { %{ $shapes{$name}->($cube) }, shape => $name };
}

1;
