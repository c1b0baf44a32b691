# The server's time zones, and the instants at which their clocks change.
package Differential::Zones;

use strict;
use warnings;

use Differential::Random qw(chance pick);
use Differential::Session;
use Exporter qw(import);

our @EXPORT_OK = qw(random_zone transitions_of);

# Changes at midnight, over midnight, by half an hour and by a day; offsets that are not whole.
my @treacherous = qw(America/Sao_Paulo America/St_Johns America/Havana Australia/Lord_Howe
  Pacific/Apia Pacific/Kwajalein Africa/Monrovia Asia/Kathmandu Europe/Amsterdam Europe/Dublin);

my (@names, %transitions);

sub ask
{
	my ($query) = @_;
	my ($output, $errors) = Differential::Session::psql($query);
	die $errors if $errors;
	return split /\n/, $output;
}

sub random_zone
{
	@names = ask(q{SELECT name FROM pg_timezone_names WHERE name ~ '^[A-Z]' ORDER BY name COLLATE "C"})
	  if !@names;
	return pick(chance(0.4) ? @treacherous : @names);
}

# In seconds since 1970. None is near the present, which moves while the test runs.
sub transitions_of
{
	my ($zone) = @_;
	$transitions{$zone} //= [
		map { ask("SELECT differential.transitions('$zone', $_)") } q{'1840-01-01Z', '2025-01-01Z'},
		q{'2437-01-01Z', '2438-01-01Z'} ];
	return @{ $transitions{$zone} };
}

1;
