# The kinds of partition column. Each spreads a number of days over its values.
package Differential::Axis;

use strict;
use warnings;

use Differential::Random qw(between pick some);
use Differential::Types qw(type literal);
use POSIX qw(strftime);

my $FIRST_DAY = 19_692;    # 2023-12-01
my @clock = ('00:00', '00:00:30', '11:15', '23:30', '23:59:59.999999');
my @endless = qw(infinity -infinity 0001-01-01 12000-01-01);

my @kinds = (
	({ type => 'date', pattern => '%Y-%m-%d', awkward => \@endless }) x 3,
	{ type => 'date', pattern => '%Y-%m-%d', awkward => \@endless, with_time => 1 },
	{ type => 'timestamp', pattern => '%Y-%m-%d', zone => q{}, awkward => \@endless },
	{   type => 'timestamptz', pattern => '%Y-%m-%d', zone => 'Z',
		awkward => [qw(infinity -infinity)] },
	{   type => 'integer', pattern => '%Y%m%d', format => 'yyyyMMdd',
		awkward => [ 0, -1, 20240100, 20240230, 20231301, 99999999, 2147483647 ] },
	{   type => 'text', pattern => '%Y-%m-%d', format => 'yyyy-MM-dd',
		awkward => [ q{}, 'unknown', '2024-02-30', '2024-1-5', '2024-01-01 noon' ] },
	{ type => 'bigint', awkward => [qw(9223372036854775807 -9223372036854775808 -1)] });

sub new
{
	my ($class) = @_;
	my $self = bless { %{ pick(@kinds) }, days => pick(5, 70, 70, 500) }, $class;
	$self->{type} = type($self->{type});
	return $self;
}

# One for a time column, which takes ranges and lengths as any other does.
sub of_time
{
	my ($class, $name) = @_;
	return bless { pattern => '%Y-%m-%d', days => 70, name => $name }, $class;
}

sub day
{
	my ($self) = @_;
	return between(0, $self->{days});
}

# The start of a day, as cube_build takes it.
sub bound
{
	my ($self, $day) = @_;
	return $day * 10 if !$self->{pattern};
	return strftime($self->{pattern}, gmtime(($FIRST_DAY + $day) * 86_400));
}

sub start_of
{
	my ($self, $day) = @_;
	my $time = defined $self->{zone} ? " 00:00$self->{zone}" : q{};
	return literal($self->{type}, $self->bound($day) . $time);
}

sub value_on
{
	my ($self, $day) = @_;
	my $value = $self->bound($day);
	$value += pick(0, 1, 9) if !$self->{pattern};
	$value .= q{ } . pick(@clock) . $self->{zone} if defined $self->{zone};
	return literal($self->{type}, $value);
}

sub awkward_values
{
	my ($self) = @_;
	return map { literal($self->{type}, $_) } some(1, 3, @{ $self->{awkward} });
}

# A length that cuts the days into a few segments.
sub span
{
	my ($self) = @_;
	my $days = 1 + int($self->{days} / between(2, 8));
	return $days * 10 if !$self->{pattern};
	return $days > 20 ? pick('1 month', '3 months', "$days days") : "$days days";
}

sub options
{
	my ($self) = @_;
	return (
		partition_by => $self->{with_time} ? [qw(p clock)] : $self->{name} // 'p',
		$self->{format} ? (partition_format => $self->{format}) : ());
}

1;
