# The zones of one scenario, and the instants that its times and bounds crowd around.
package Differential::Calendar;

use strict;
use warnings;

use Differential::Random qw(between chance pick some);
use Differential::Types qw(type);
use Differential::Zones qw(random_zone transitions_of);
use List::Util qw(uniq);

my $DAY = 86_400;
my $NEW_YEAR = 1_704_067_200;    # 2024, which the partition column has too
my @landmarks = (0, 946_684_800, 1_709_251_200, -2_208_988_800, -12_219_292_800);
my @endless = (qw(infinity -infinity infinity -infinity), '0044-03-15 BC', '12000-01-01');
my @remote = ('4500-01-01 BC', '150000-01-01');

sub new
{
	my ($class) = @_;
	my @zones = uniq map { random_zone() } 1 .. 3;
	my @anchors = map { some(1, 2, transitions_of($_)) } @zones;

	push @anchors, grep { chance(0.3) } map { (transitions_of($_))[0] // () } @zones;
	return bless {
		zones => [ @zones, chance(0.3) ? 'UTC' : () ],
		anchors => [ @anchors, $NEW_YEAR, some(0, 1, @landmarks) ] }, $class;
}

sub zone
{
	my ($self) = @_;
	return pick(@{ $self->{zones} });
}

sub session_zone
{
	my ($self) = @_;
	return chance(0.9) ? $self->zone : pick(random_zone(), '<+0307>-03:07', 'AAA3BBB,J60/0,J300/0');
}

sub spelt
{
	my ($type, $seconds, $fraction) = @_;
	my @fields = gmtime $seconds;
	my $day = sprintf '%04d-%02d-%02d', $fields[5] + 1900, $fields[4] + 1, $fields[3];

	return $day if $type eq 'date';
	return sprintf '%s %02d:%02d:%02d%s%s', $day, @fields[ 2, 1, 0 ], $fraction,
	  $type eq 'timestamptz' ? 'Z' : q{};
}

# The text of a value of that type.
sub moment
{
	my ($self, $type) = @_;
	my $seconds = pick(@{ $self->{anchors} }) + pick(0, 900, 900, 3600, $DAY, 9 * $DAY) * between(-6, 6);

	$seconds -= $seconds % pick(60, 3600, $DAY) if chance(0.2);
	return spelt($type, $seconds, q{}) if chance(0.5);
	return spelt($type, $seconds - 1, '.999999') if chance(0.4);
	return spelt($type, $seconds + between(-900, 900), pick(q{}, '.000001', '.5'));
}

sub awkward_moment
{
	my ($type) = @_;
	my $value = pick(@endless, @remote);
	return $type eq 'timestamptz' ? $value =~ s/(-\d\d-\d\d)/$1 00:00Z/r : $value;
}

# As a schema has them, but for the draw among its "values".
sub column
{
	my ($self, $name) = @_;
	my $type = pick(qw(timestamptz timestamptz timestamptz timestamptz timestamp date));
	my @awkward = chance(0.4) ? map { awkward_moment($type) } 1 .. 3 : ();
	my @constants = map { "'$_'::$type" } @awkward, map { $self->moment($type) } 1 .. 12;
	my @runs = map {
		sprintf q{(timestamptz '%s' + (draw(i, #, 200) - 100) * interval '%d s') %s},
		  $self->moment('timestamptz'), pick(67, 450, 3600, 40_000),
		  $type eq 'timestamptz' ? q{} : q{AT TIME ZONE 'UTC'}
	} 1 .. 6;

	return {
		name => $name,
		type => type($type),
		constants => \@constants,
		values => [ @constants, (map { "($_)::$type" } @runs, @runs), chance(0.5) ? 'NULL' : () ],
		is_finite => !@awkward };
}

1;
