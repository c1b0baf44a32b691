# A random cube on a schema: its definition and its options.
package Differential::Cube;

use strict;
use warnings;

use Differential::Aggregate qw(aggregates_of richer_aggregate result_column);
use Differential::Axis;
use Differential::Expression qw(immutable_condition immutable_function_of);
use Differential::Random qw(between chance pick some);
use Differential::Time;
use Differential::Types qw(type);
use JSON::PP;
use List::Util qw(any);

my %encodings = (
	boolean => ['boolean'],
	integer => [qw(integer integer:8)],
	date => ['date'],
	timestamp => ['time'],
	text => [qw(fixed_length:300 fixed_length:2 fixed_length_hex:4)]);

sub choose_dimensions
{
	my ($schema) = @_;
	my @dimensions = (
		some(1, 3, $schema->columns(qr/^f[.]d/)),
		chance(0.6) ? $schema->columns(qr/^f[.]p/) : (),
		some(0, 2, $schema->columns(qr/^f[.]r/)),
		some(1, 3, $schema->columns(qr/^l\d[.]a/)));
	return map { chance(0.1) ? immutable_function_of($_) : $_ } @dimensions;
}

sub choose_measures
{
	my ($schema) = @_;
	my ($first, @others) = some(2, 3, $schema->columns(qr/^f[.]m/));
	my @numbers = grep { $_->{type}{family} =~ /integer|numeric/ } $first, @others;

	push @others, some(0, 2, $schema->columns(qr/[.][adr]/));
	push @others, immutable_function_of(pick($first, @others)) if chance(0.3);
	if (@numbers > 1 && chance(0.4))
	{
		my $sql = "($numbers[0]{sql}::numeric " . pick(qw(* -)) . " $numbers[1]{sql})";
		push @others, { %{ $numbers[0] }, sql => $sql, type => type('numeric') };
	}
	return { function => 'sum', input => $first },
	  chance(0.5) ? (aggregates_of(pick(@others)))[0] : (),
	  (map { richer_aggregate($first, @others, $schema->columns(qr/^f[.]p/)) } 1 .. pick(0, 1, 1, 2)),
	  map { some(1, 3, aggregates_of($_)) } $first, @others;
}

sub choose_group
{
	my (@names) = @_;
	my %group = (includes => [ some(2, 6, @names) ]);
	my @free = @{ $group{includes} };

	$group{mandatory} = [ shift @free ] if chance(0.3);
	$group{hierarchies} = [ [ splice @free, 0, between(2, 3) ] ] if @free > 1 && chance(0.5);
	$group{joints} = [ [ splice @free, 0, 2 ] ] if @free > 1 && chance(0.5);
	$group{max_dimensions} = between(1, 3) if chance(0.2);
	return \%group;
}

sub segment_options
{
	my ($axis) = @_;
	return (
		$axis->options,
		chance(0.8) ? (segment => $axis->span) : (),
		chance(0.15) ? (auto_merge => [ $axis->span ]) : (),
		chance(0.1) ? (volatile => $axis->span) : (),
		chance(0.05) ? (retention => $axis->span) : ());
}

sub choose_options
{
	my ($self) = @_;
	my $number = 0;
	my %dimensions = map { ('c' . ++$number => $_) } @{ $self->{dimensions} };
	my @derived =
	  grep { $dimensions{$_}{sql} =~ /^l\d[.][^e]\w*$/ && chance(0.2) } sort keys %dimensions;
	delete @dimensions{@derived};

	my @stored = sort keys %dimensions;
	my %options = (budget => pick(1, 1.5, 3, 10, @stored > 5 ? 20 : 'all'));
	$options{derived} = \@derived if @derived;
	$options{groups} = [ map { choose_group(@stored) } 1 .. between(1, 2) ] if chance(0.4);
	$options{order} = [ some(1, 3, @stored) ] if chance(0.3);
	$options{algorithm} = pick(qw(layer inmem)) if chance(0.3);
	$options{keep_flat_table} = JSON::PP::true if chance(0.05);
	for my $name (some(0, 2, @stored))
	{
		$options{encodings}{$name} =
		  pick('dict', @{ $encodings{ $dimensions{$name}{type}{family} } // [] });
	}
	return { %options, chance(0.8) || $self->{window} ? segment_options($self->{axis}) : () };
}

# Truncates one time or two, and returns the options for them.
sub add_times
{
	my ($self) = @_;
	my $schema = $self->{schema};
	my $calendar = $schema->{calendar} // return ();
	my @candidates = grep { $_->{type}{family} =~ /^(date|timestamp)/ } $schema->columns(qr/[.][pw]$/);
	my @columns = chance(0.4) ? $schema->columns(qr/^f[.]w/) : some(1, pick(1, 2), @candidates);
	my $has_zones = any { $_->{type}{name} eq 'timestamptz' } @columns;
	my $grain = $has_zones && chance(0.4) ? pick(1, 5, 15, 30, 60, 60, 360, 1440) : undef;
	my ($zone) = chance(0.3) ? $schema->columns(qr/^f[.]z/) : ();
	my $output_name = 'c' . (@{ $self->{dimensions} } + 1);

	$self->{times} = [
		map { Differential::Time->new($calendar, $_, grain => $grain, zone_column => $zone) }
		  @columns ];
	push @{ $self->{dimensions} }, (map { $_->{dimension} } @{ $self->{times} }), $zone // ();
	if ($columns[0]{name} eq 'w' && chance(0.6))
	{
		my $is_hidden = $schema->source($columns[0]{sql} =~ /^(\w+)/)->{table}{view};

		$self->{axis} =
		  Differential::Axis->of_time($is_hidden || chance(0.5) ? $output_name : $columns[0]{sql});
		$self->{window} = "$columns[0]{sql} > now() - interval '60 years'" if chance(0.2);
	}
	return (
		$grain ? (time_grain => "$grain minutes") : (),
		$has_zones && chance(0.6) ? (time_zones => [ some(1, 2, @{ $calendar->{zones} }) ]) : ());
}

# Joins the elements of the column s, and makes them a dimension or an input.
sub add_elements
{
	my ($self) = @_;
	my $elements = $self->{elements} = $self->{schema}{elements} // return;

	push @{ $self->{dimensions} }, $elements if chance(0.8);
	push @{ $self->{measures} }, some(0, 2, aggregates_of($elements));
	return;
}

# Every query on the cube has it, so it should leave some rows.
sub wide_condition
{
	my (@columns) = @_;
	return '(' . join(' OR ', map { immutable_condition(@columns) } 1 .. between(1, 3)) . ')';
}

sub new
{
	my ($class, $schema, $name) = @_;
	my $self = bless {
		name => $name,
		schema => $schema,
		axis => $schema->{axis},
		times => [],
		dimensions => [ choose_dimensions($schema) ],
		measures => [ choose_measures($schema) ],
		filter => [ chance(0.2) ? wide_condition($schema->columns(qr/[.][ad]/)) : () ] }, $class;

	# A join may have a condition on its lookup beside the key.
	for my $alias (grep { $_ ne 'f' && chance(0.1) } map { $_->{alias} } @{ $schema->{sources} })
	{
		$self->{join_filters}{$alias} = wide_condition($schema->columns(qr/^$alias\.a/));
	}
	$self->add_elements if chance(0.8);
	my %time_options = $self->add_times;
	$self->{options} = { %{ $self->choose_options }, %time_options };
	return $self;
}

sub counted_columns
{
	my ($self) = @_;
	return map { $_->{input} }
	  grep { $_->{distinct} || $_->{function} eq 'percentile' } @{ $self->{measures} };
}

sub relation
{
	my ($source) = @_;
	return $source->{table}{name} . ($source->{table}{view} ? '_view' : q{});
}

sub join_conditions
{
	my ($self, $source) = @_;
	return (map { chance(0.5) ? "$_->[0] = $_->[1]" : "$_->[1] = $_->[0]" } @{ $source->{keys} }),
	  $self->{join_filters}{ $source->{alias} } // ();
}

sub definition
{
	my ($self) = @_;
	my ($fact, @lookups) = @{ $self->{schema}{sources} };
	my @dimensions = map { $_->{sql} } @{ $self->{dimensions} };
	my @measures = ('count(*)', map { result_column($_)->{sql} } @{ $self->{measures} });
	my @where = (@{ $self->{filter} }, $self->{window} // ());
	my $number = 0;

	return join "\n    ",
	  'SELECT ' . join(', ', map { "$_ AS c" . ++$number } @dimensions, @measures),
	  'FROM ' . relation($fact) . ' f', (
		map {
			sprintf '%s %s %s ON %s', pick('JOIN', 'LEFT JOIN'), relation($_), $_->{alias},
			  join ' AND ', $self->join_conditions($_)
		} @lookups),
	  $self->{elements} ? ", $self->{elements}{call} l9 (element)" : (),
	  (@where ? 'WHERE ' . join(' AND ', @where) : ()), 'GROUP BY ' . join ', ', 1 .. @dimensions;
}

sub create
{
	my ($self) = @_;
	return sprintf "SELECT cube_create('%s', \$\$\n    %s \$\$,\n    '%s')", $self->{name},
	  $self->definition, JSON::PP->new->canonical->encode($self->{options});
}

sub verify
{
	my ($self) = @_;
	return "DO \$\$ BEGIN ASSERT NOT EXISTS (SELECT FROM cube_verify('$self->{name}')), 'unsound'; END \$\$";
}

1;
