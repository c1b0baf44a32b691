# A time column that a cube truncates, and the keys and filters that queries make of it.
#
# In a template, @ is the time and a word in braces is a random operand. Operands are spelt
# CAST('text' AS type), which nothing else is, so that a shape can make parameters of them.
package Differential::Time;

use strict;
use warnings;

use Differential::Calendar;
use Differential::Random qw(chance pick);
use Differential::Types qw(type apply);

my ($MINUTE, $QUARTER, $HOUR, $DAY, $MONTH) = (1, 15, 60, 1440, 40_320);

# The grain that it needs in minutes, a template, and its type. "zoned" is a timestamptz unless the
# time is a timestamp, and "shifted" a timestamp unless the time is a timestamptz.
my @keys = (
	([ $MONTH, 'date_trunc({months}, @)', 'zoned' ]) x 3,
	([ $DAY, 'date_trunc({days}, @)', 'zoned' ]) x 3,
	([ $DAY, '(@::date)', 'date' ]) x 2,
	[ $HOUR, q{date_trunc('hour', @)}, 'zoned' ],
	[ $MINUTE, q{date_trunc('minute', @)}, 'zoned' ],
	[ $DAY, '(date_trunc({days}, @)::date)', 'date' ],
	[ $DAY, 'date_trunc({days}, @::timestamptz, {zone})', 'timestamptz' ],
	[ $HOUR, q{date_trunc('hour', @::timestamptz, {zone})}, 'timestamptz' ],
	[ $DAY, 'date_trunc({days}, @::timestamp)', 'timestamp' ],
	[ $DAY, q{(date_trunc('week', @ + interval '1 day') - interval '1 day')}, 'shifted' ],
	[ $DAY, q{date_trunc({months}, @ + {long})}, 'shifted' ],
	[ $DAY, '((@ - {long})::date)', 'date' ],
	[ $HOUR, '((@ - {short})::date)', 'date' ],
	[ $DAY, '(@::date + 3)', 'date' ],
	[ $DAY, q{(@::date - date '2000-01-01')}, 'integer', 'finite' ],
	[ $DAY, '(@::date - extract(dow FROM @)::integer)', 'date' ],
	[   $DAY,
		q{((@::timestamp - interval '1 day' * ((6 + extract(dow FROM @)::integer) % 7))::date)},
		'date' ],
	([ $DAY, 'extract({field} FROM @)', 'numeric' ]) x 2,
	[ $DAY, q{date_part('{field}', @)}, 'float8' ],
	[ $DAY, 'extract(epoch FROM date_trunc({days}, @))', 'numeric' ],
	[ $HOUR, 'extract(hour FROM @::timestamp)', 'numeric' ],
	[ $HOUR, q{date_part('hour', @::timestamp::time)}, 'float8' ],
	[ $QUARTER, 'floor(extract(minute FROM @::timestamp) / 15)', 'numeric' ],
	[ $MONTH, 'to_char(@, {month_format})', 'text' ],
	[ $DAY, 'to_char(@, {day_format})', 'text' ],
	[ $HOUR, 'to_char(@, {hour_format})', 'text' ],
	[ $HOUR, 'date_bin({stride}, @::timestamptz, {instant})', 'timestamptz' ],
	[ $HOUR, q{date_bin({stride}, @::timestamp, timestamp '2001-01-01')}, 'timestamp' ],
	[ $HOUR, '(floor(extract(epoch FROM @) / {seconds}) * 3600)', 'numeric' ],
	[ $QUARTER, q{to_timestamp(floor(date_part('epoch', @) / 900) * 900)}, 'timestamptz' ],
	[ $HOUR, '(round(extract(epoch FROM @))::bigint / {seconds})', 'bigint', 'finite' ],
	[ $DAY, 'floor(extract(epoch FROM @::timestamptz - {instant}) / 86400)', 'numeric', 'finite' ],
	[ $DAY, 'extract(day FROM {instant} - @::timestamptz)', 'numeric', 'finite' ],
	[ $DAY, '(CASE WHEN @ < {bound} THEN 1 WHEN @ <= {bound} THEN 2 END)', 'integer' ]);

my @tests = (
	('@ {order} {bound}') x 4,
	('@ >= {early} AND @ < {late}') x 4,
	'@ BETWEEN {early} AND {late}',
	'@ NOT BETWEEN {early} AND {late}',
	'{bound} {order} @',
	'@ <> {bound}',
	'@ = {bound} OR @ > {bound}',
	'@ IS DISTINCT FROM {bound}',
	'@ IS NULL OR @ < {bound}',
	'isfinite(@)',
	'@ + {long} {order} {bound}',
	'@ - {short} {order} {bound}',
	'@::date {order} {bound}',
	'@ > now() - {long} * 100',
	'@ < current_date - 400',
	'@ {order} least(now(), {instant})',
	'@ {order} date_trunc({days}, {instant})',
	'@::timestamptz {within} tstzrange({early}::timestamptz, NULL, {ends})',
	q{@::timestamp::time {order} time '09:00'},
	'extract(isodow FROM @) < 6');

my %spellings = (
	timestamptz => [
		(map { [ $QUARTER, "date_trunc('$_', @)", 'timestamptz' ] } qw(hour day day week month)),
		[ $MINUTE, q{date_trunc('minute', @)}, 'timestamptz' ],
		[ $QUARTER, '(@::date)', 'date' ],
		[ $QUARTER, q{(date_trunc('month', @)::date)}, 'date' ],
		[ $QUARTER, q{to_char(@, 'YYYY-MM')}, 'text' ],
		[ $QUARTER, 'extract(year FROM @)', 'numeric' ],
		[ $DAY, q{((@ AT TIME ZONE '{name}')::date)}, 'date', 'immutable' ],
		[ $DAY, q{date_trunc('day', @, '{name}')}, 'timestamptz', 'immutable' ],
		[   $QUARTER, q{date_bin('15 minutes', @, timestamptz '2001-01-01Z')}, 'timestamptz',
			'immutable' ] ],
	timestamp => [
		[ $HOUR, q{date_trunc('hour', @)}, 'timestamp', 'immutable' ],
		[ $DAY, '(@::date)', 'date', 'immutable' ],
		[ $MONTH, q{date_trunc('month', @)}, 'timestamp', 'immutable' ],
		([ $QUARTER, q{to_char(@, 'YYYY-MM-DD')}, 'text' ]) x 2 ],
	date => [
		([ $MINUTE, q{date_trunc('month', @)}, 'timestamptz' ]) x 2,
		[ $MINUTE, q{(date_trunc('week', @)::date)}, 'date' ],
		[ $MONTH, q{date_trunc('month', @::timestamp)}, 'timestamp', 'immutable' ] ]);

sub operand
{
	my ($type, @values) = @_;
	return sprintf q{CAST('%s' AS %s)}, pick(@values), $type;
}

sub bound
{
	my ($self, $type) = @_;
	my $awkward = Differential::Calendar::awkward_moment($type);
	return operand($type, chance(0.05) ? $awkward : $self->{calendar}->moment($type));
}

sub operands
{
	my ($self) = @_;
	my $calendar = $self->{calendar};
	my $type = chance(0.7) ? $self->{column}{type}{name} : pick(qw(timestamptz timestamp date));
	my ($early, $late) = sort map { $calendar->moment($type) } 1, 2;

	return (
		bound => chance(0.02) ? "NULL::$type" : $self->bound($type),
		early => operand($type, $early),
		late => operand($type, $late),
		instant => operand('timestamptz', $calendar->moment('timestamptz') =~ s/:\d\d:.*/:00Z/r),
		name => $calendar->zone,
		zone => $self->{zone_column} && chance(0.5) ? $self->{zone_column}{sql}
		: chance(0.9) ? operand('text', $calendar->zone)
		: operand('text', qw(EST CEST UTC+3 -05:30)),
		order => pick(qw(< <= > >=)),
		within => '<@',
		ends => operand('text', '[)', '()'),
		days => operand('text', qw(day day DAY week month)),
		months => operand('text', qw(month month quarter year decade century)),
		field => pick(qw(year quarter month week day dow isodow doy isoyear century)),
		long => operand('interval', '1 day', '-2 days', '1 month', '-3 months', '1 year 2 days'),
		short => operand('interval', '6 hours', '-17 hours', '1 day 4 hours', '24 hours'),
		stride => operand('interval', '1 hour', '6 hours', '1 day', '7 days'),
		seconds => operand('integer', 3600, 10_800, 86_400),
		month_format => operand('text', 'YYYY-MM', 'YYYY "Q"Q', 'Mon YY', 'YYYY BC'),
		day_format => operand('text', 'YYYY-MM-DD', 'IYYY-"W"IW', 'Dy', 'J'),
		hour_format => operand('text', 'YYYY-MM-DD HH24:00', 'HH12 AM'));
}

sub filled
{
	my ($self, $template, $time) = @_;
	my %operands = $self->operands;
	return apply($template, $time) =~ s/[{](\w+)[}]/$operands{$1}/gr;
}

# The time as the reader sees it, which may be on another zone's clock, and its type.
sub reading
{
	my ($self) = @_;
	my $type = $self->{column}{type}{name};

	return '@', $type if $type eq 'date' || $self->{grain} > $HOUR || chance(0.65);
	return '(@ AT TIME ZONE {zone})', $type eq 'timestamp' ? 'timestamptz' : 'timestamp'
	  if chance(0.7);
	return q{((@ AT TIME ZONE 'UTC') AT TIME ZONE {zone})}, $type if chance(0.7);
	return q{(@::timestamptz AT TIME ZONE interval '-03:30')}, 'timestamp';
}

sub expression
{
	my ($self, $template, $type) = @_;
	my $open = $self->filled($template, '$time');
	my $zone = $self->{calendar}->zone;

	return {
		sql => $open =~ s/\$time/$self->{column}{sql}/gr,
		type => type($type),
		time => $self,
		constants => [
			map { $open =~ s/\$time/($_)/gr =~ s/\bf[.]z\b/'$zone'/gr =~ s/CAST[(]/CAST (/gr }
			map { pick(@{ $self->{column}{constants} }) } 1 .. 4 ] };
}

# Mostly one that the stored grain serves.
sub key
{
	my ($self) = @_;
	my ($reading, $read_type) = $self->reading;
	my $grain = chance(0.97) ? $self->{grain} : $MINUTE;
	my (undef, $template, $type) =
	  @{ pick(grep { $_->[0] >= $grain && (!$_->[3] || $self->{column}{is_finite}) } @keys) };
	my %types = (
		zoned => $read_type eq 'timestamp' ? 'timestamp' : 'timestamptz',
		shifted => $read_type eq 'timestamptz' ? 'timestamptz' : 'timestamp');

	return $self->expression(apply($template, $reading), $types{$type} // $type);
}

sub test
{
	my ($self) = @_;
	my ($reading) = $self->reading;
	return '(' . $self->filled(apply(pick(@tests), $reading), $self->{column}{sql}) . ')';
}

# This is served in WHERE alone.
sub subquery_test
{
	my ($self) = @_;
	return $self->filled('(@ {order} (SELECT {bound}))', $self->{column}{sql});
}

# "grain" is what the option time_grain says in minutes, if the cube has it.
sub new
{
	my ($class, $calendar, $column, %cube) = @_;
	my $self = bless { calendar => $calendar, column => $column, %cube }, $class;
	my ($grain, $template, $type, $is_immutable) = @{ pick(@{ $spellings{ $column->{type}{name} } }) };

	$self->{grain} = $column->{type}{name} eq 'date' && !$is_immutable ? $MINUTE : $cube{grain} // $grain;
	$self->{dimension} = $self->expression($template, $type);
	return $self;
}

1;
