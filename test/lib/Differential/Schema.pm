# A random star or snowflake, with its data.
#
# A column has a name, a type, some constants to compare it with, and the SQL for its value in row
# number i, where # stands for a number that makes one draw differ from another. A source is a
# table in one role: its alias is f for the fact table and l1, l2... for the lookups. The
# elements of the fact table's column s, if it has one, are l9.
package Differential::Schema;

use strict;
use warnings;

use Differential::Axis;
use Differential::Calendar;
use Differential::Random qw(between chance pick some);
use Differential::Types qw(type type_names literal apply);
use List::Util qw(uniq);

# Lookup rows are numbered from 0 to this, and some are missing.
our $LAST_KEY = 8;

my @summed = qw(smallint integer integer bigint bigint quantity price price price numeric numeric
  real float8 money interval);

# The types of a foreign key and of its key, key number @, and other spellings of it.
my @key_kinds = (
	([ 'integer', 'integer', '@' ]) x 3,
	[ 'smallint', 'bigint', '@ - 2' ],
	[ 'bigint', 'integer', '@ * 100000' ],
	[ 'text', 'text', q{'k' || @} ],
	[ 'varchar', 'text', q{repeat('k', @)} ],
	[ 'bpchar', 'bpchar', q{'k' || @} ],
	[ 'date', 'date', q{date '2024-01-30' + @} ],
	[ 'uuid', 'uuid', 'md5((@)::text)' ],
	[ 'integer', 'numeric', '@' ],
	[ 'numeric', 'numeric', '@', 'round(@, i % 3)' ],
	[ 'float8', 'float8', '@ / 4.0' ],
	[ 'caseless', 'caseless', q{'k' || @}, q{CASE i % 2 WHEN 0 THEN upper(@) ELSE @ END} ]);

# The type of a column of sets, its call, the type of its elements, and its values.
my @set_kinds = (
	[ 'integer[]', 'unnest(f.s)', 'integer', '{1}', '{1,2}', '{5,5,0}', '{}', '{NULL,1}', '{{1},{2}}' ],
	[ 'text', q{string_to_table(f.s, ',')}, 'text', 'a', 'a,b', 'ab,ab,A', q{}, q{,} ],
	[ 'jsonb', 'jsonb_array_elements_text(f.s)', 'text', '["a"]', '["b", 10]', '[]',
		'[null, "a", "a"]' ],
	[ 'jsonb', 'jsonb_array_elements(f.s)', 'jsonb', '[{"a": 1}, [1]]', '[{"a": 1.0}]', '[]',
		'[null, {}]' ]);

sub drawn_from
{
	my (@values) = @_;
	my $draw = pick('draw', 'skewed');
	return sprintf 'CASE %s(i, #, %d) %s END', $draw, scalar @values,
	  join q{ }, map { "WHEN $_ THEN $values[$_]" } 0 .. $#values;
}

sub column
{
	my ($self, $name, $type_name) = @_;
	my $type = type($type_name // pick(@{ $self->{types} }, qw(integer text text date)));
	my @values = some(2, 6, @{ $type->{common} });
	push @values, some(1, 3, @{ $type->{awkward} }) if chance(0.4);
	@values = map { literal($type, $_) } @values;

	my $value = drawn_from(@values, chance(0.5) ? 'NULL' : ());
	if ($type->{series} && chance($self->{rows} > 1000 ? 0.5 : 0.1))
	{
		my $series = "($type->{series})::$type->{cast}";
		my $many = apply($series, sprintf 'draw(i, #, %d)', pick(40, 300, 3000));
		$value = "CASE draw(i, #, 5) WHEN 0 THEN $value ELSE $many END";
		push @values, map { apply($series, between(0, 300)) } 1 .. 4;
	}
	push @values, literal($type, pick(@{ $type->{common} }, @{ $type->{awkward} }));
	return { name => $name, type => $type, value => $value, constants => \@values };
}

sub axis_column
{
	my ($self) = @_;
	my $axis = $self->{axis};
	my @values = uniq map { $axis->value_on($axis->day) } 1 .. 16;
	push @values, $axis->awkward_values if chance(0.3);
	return {
		name => 'p',
		type => $axis->{type},
		value => drawn_from(@values, chance(0.4) ? 'NULL' : ()),
		constants => [ @values, map { $axis->start_of($axis->day) } 1 .. 8 ] };
}

# The column w, in a scenario about time.
sub time_column
{
	my ($self) = @_;
	return () if !$self->{calendar};

	my $column = $self->{calendar}->column('w');
	return { %{$column}, value => drawn_from(@{ $column->{values} }) };
}

sub zone_column
{
	my ($self) = @_;
	return () if !$self->{calendar};

	my @zones = map { literal(type('text'), $_) } @{ $self->{calendar}{zones} };
	return {
		name => 'z', type => type('text'), value => drawn_from(@zones, 'NULL'),
		constants => \@zones };
}

sub set_column
{
	my ($self) = @_;
	my ($type_name, $call, $element_type, @sets) = @{ pick(@set_kinds) };
	my @values = map { literal(type($type_name), $_) } @sets;
	my $type = type($element_type);

	$self->{elements} = {
		name => 'element', sql => 'l9.element', call => $call, type => $type,
		constants => [ map { literal($type, $_) } @{ $type->{common} } ] };
	return { name => 's', type => type($type_name), value => drawn_from(@values, 'NULL'),
		constants => \@values };
}

sub key_column
{
	my ($name, $type_name, $kind, $number) = @_;
	my $key = "($kind->[2])::" . type($type_name)->{cast};
	return {
		name => $name,
		type => type($type_name),
		kind => $kind,
		value => apply($key, "($number)"),
		constants => [ map { apply($key, $_) } 0 .. 4 ] };
}

sub lookup_table
{
	my ($self, $name) = @_;
	my @kinds = grep { $self->{has_icu} || $_->[0] ne 'caseless' } @key_kinds;
	my @numbers = chance(0.25) ? ('i % 3', 'i / 3') : ('i');
	my @keys;
	for my $number (@numbers)
	{
		my $kind = pick(@kinds);
		push @keys, key_column('k' . (@keys + 1), $kind->[1], $kind, $number);
	}
	my @attributes = map { $self->column("a$_") } 1 .. 3;
	return {
		name => $name, keys => \@keys, columns => [ @keys, @attributes, $self->time_column ],
		unique => pick('PRIMARY KEY', 'UNIQUE', q{}) };
}

# A table of the days from the first on, joined on the partition column.
sub calendar_table
{
	my ($self, $name) = @_;
	my $key =
	  key_column('k1', 'date', [ 'date', 'date', $self->{axis}->start_of(0) . ' + @' ], 'i');
	my @attributes = map { $self->column("a$_") } 1 .. 3;
	return {
		name => $name, keys => [$key], columns => [ $key, @attributes ],
		unique => 'PRIMARY KEY' };
}

sub foreign_key
{
	my ($table, $key, $count) = @_;
	my $number = pick('draw', 'skewed') . "(i, #, $count)";
	$number = "nullif($number, 1)" if chance(0.4);
	my $name = 'r' . @{ $table->{columns} } . "_$table->{name}";
	my $column = key_column($name, $key->{kind}[0], $key->{kind}, $number);
	$column->{value} = apply($key->{kind}[3], $column->{value}) if $key->{kind}[3];
	push @{ $table->{columns} }, $column;
	return $name;
}

sub add_lookup
{
	my ($self, $number) = @_;
	my ($fact, @lookups) = @{ $self->{sources} };
	my $parent = @lookups && chance(0.35) ? pick(@lookups) : $fact;
	my $by_day = $parent == $fact && $self->{axis}{type}{name} eq 'date' && chance(0.3);
	my $table;

	$table = pick(@lookups)->{table} if @lookups && !$by_day && chance(0.25);
	if (!$table)
	{
		$table = $by_day ? $self->calendar_table("t$number") : $self->lookup_table("t$number");
		push @{ $self->{tables} }, $table;
	}
	my $count = @{ $table->{keys} } > 1 ? 3 : $LAST_KEY + 1;
	my @keys = map {
		[   "$parent->{alias}." . ($by_day ? 'p' : foreign_key($parent->{table}, $_, $count)),
			"l$number.$_->{name}" ]
	} @{ $table->{keys} };
	push @{ $self->{sources} },
	  { alias => "l$number", table => $table, parent => $parent->{alias}, keys => \@keys };
	return;
}

sub new
{
	my ($class, $has_icu, $rows) = @_;
	my $self = bless {
		has_icu => $has_icu,
		types => [ type_names($has_icu) ],
		axis => Differential::Axis->new,
		calendar => chance(0.4) ? Differential::Calendar->new : undef,
		rows => $rows // (chance(0.02) ? 6000 : pick(5, 30, 40, 60, 60, 60, 100, 100, 200)) }, $class;

	my @columns = (
		$self->axis_column,
		$self->column('clock', 'time'),
		$self->time_column,
		$self->zone_column,
		chance(0.12) ? $self->set_column : (),
		(map { $self->column("d$_") } 1 .. 4),
		(map { $self->column("m$_", pick(@summed)) } 1 .. 3));
	$self->{fact} = { name => 'fact', columns => \@columns };
	$self->{partitioning} = pick(q{}, q{}, q{}, 'RANGE (p)', 'RANGE (p)', 'HASH (id)');
	$self->{tables} = [ $self->{fact} ];
	$self->{sources} = [ { alias => 'f', table => $self->{fact} } ];
	$self->add_lookup($_) for 1 .. pick(0, 1, 1, 2, 2, 3, 4);
	$_->{view} = chance(0.12) for @{ $self->{tables} };
	$self->{partitions} = [ $self->partitions ];
	return $self;
}

# Pairs of a name and its bounds.
sub partitions
{
	my ($self) = @_;
	return () if !$self->{partitioning};
	return map { [ "fact_$_", "FOR VALUES WITH (MODULUS 3, REMAINDER $_)" ] } 0 .. 2
	  if $self->{partitioning} =~ /HASH/;

	my $axis = $self->{axis};
	my @bounds = map { $axis->start_of(int $axis->{days} * $_ / 3) } 0 .. 3;
	return [ 'fact_rest', 'DEFAULT' ],
	  map { [ "fact_$_", "FOR VALUES FROM ($bounds[$_]) TO ($bounds[$_ + 1])" ] } 0 .. 2;
}

sub lookup_tables
{
	my ($self) = @_;
	return grep { $_ != $self->{fact} } @{ $self->{tables} };
}

sub source
{
	my ($self, $alias) = @_;
	return (grep { $_->{alias} eq $alias } @{ $self->{sources} })[0];
}

# The columns of all sources whose qualified names match, as expressions.
sub columns
{
	my ($self, $pattern) = @_;
	my @columns;
	for my $source (@{ $self->{sources} })
	{
		push @columns,
		  map { +{ %{$_}, sql => "$source->{alias}.$_->{name}" } } @{ $source->{table}{columns} };
	}
	return grep { $_->{sql} =~ $pattern } @columns;
}

# The sources that the SQL names, and those they are joined through, in the order of the joins.
sub sources_of
{
	my ($self, @sql) = @_;
	my %needed = map { $_ => 1 } 'f', "@sql" =~ /\b(l\d)[.]/g;
	for my $source (reverse @{ $self->{sources} })
	{
		$needed{ $source->{parent} // 'f' } = 1 if $needed{ $source->{alias} };
	}
	return grep { $needed{ $_->{alias} } } @{ $self->{sources} };
}

sub value_sql
{
	my ($column) = @_;
	return $column->{value} =~ s/[#]/between(1, 9999)/ger;
}

# Inserts the rows with the numbers that "$numbers" selects. %fixed overrides columns.
sub insert
{
	my ($table, $numbers, %fixed) = @_;
	my @columns = @{ $table->{columns} };
	return sprintf "INSERT INTO %s (id, %s)\nSELECT i,\n    %s\nFROM %s", $table->{name},
	  join(', ', map { $_->{name} } @columns),
	  join(",\n    ", map { $fixed{ $_->{name} } // value_sql($_) } @columns), $numbers;
}

sub declarations
{
	my (@columns) = @_;
	return join ', ', map { "$_->{name} $_->{type}{declare}" } @columns;
}

# With its columns in another order than its parent has them.
sub create_partition
{
	my ($self, $name, $bounds) = @_;
	my $columns = declarations(reverse @{ $self->{fact}{columns} });
	return "CREATE TABLE $name (note text, $columns, id integer)",
	  "ALTER TABLE fact ATTACH PARTITION $name $bounds";
}

sub create_fact
{
	my ($self) = @_;
	my $columns = declarations(@{ $self->{fact}{columns} });
	return "CREATE TABLE fact (id integer, $columns, note text)"
	  . ($self->{partitioning} && " PARTITION BY $self->{partitioning}"),
	  (map { $self->create_partition(@{$_}) } @{ $self->{partitions} }),
	  insert($self->{fact}, "generate_series(1, $self->{rows}) i");
}

sub create_lookup
{
	my ($table) = @_;
	my $columns = declarations(@{ $table->{columns} });
	my $key = join ', ', map { $_->{name} } @{ $table->{keys} };
	my $constraint = $table->{unique} && ", $table->{unique} ($key)";
	my $missing = chance(0.6) ? ' WHERE i % 4 <> ' . between(0, 3) : q{};
	return "CREATE TABLE $table->{name} (id integer, $columns, note text$constraint)",
	  insert($table, "generate_series(0, $LAST_KEY) i$missing");
}

sub create_view
{
	my ($table) = @_;
	return "CREATE VIEW $table->{name}_view AS SELECT * FROM $table->{name}"
	  . (chance(0.5) ? ' WHERE id % 7 <> 3' : q{});
}

sub create
{
	my ($self) = @_;
	my @collations = (
		q{CREATE COLLATION english (provider = icu, locale = 'en')},
		q{CREATE COLLATION caseless (provider = icu, locale = 'en-u-ks-level2', deterministic = false)}
	);
	return (
		q{CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')},
		'CREATE DOMAIN quantity AS integer CHECK (VALUE >= 0)',
		$self->{has_icu} ? @collations : (),
		"CREATE FUNCTION draw(i integer, salt integer, n integer) RETURNS integer\n"
		  . 'RETURN (hashint4extended(i, salt) & 2147483647) % n',
		"CREATE FUNCTION skewed(i integer, salt integer, n integer) RETURNS integer\n"
		  . 'RETURN least(draw(i, salt, n), draw(i, -salt, n))',
		$self->create_fact,
		(map { create_lookup($_) } $self->lookup_tables),
		map { create_view($_) } grep { $_->{view} } @{ $self->{tables} });
}

1;
