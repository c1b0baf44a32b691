# Usage: perl -I test/lib test/bench/differential.pl SEED SEEDS ROWS DIRECTORY
#
# Times the differential test's queries with cubes and without, on the server that the environment
# names. Prints those that got slower, and leaves a psql script for each in DIRECTORY, beside a file
# "figures" with a line of NAME=VALUE for each total. Fails if an answer differs.
use strict;
use warnings;

use Differential::Scenario;
use Differential::Session;
use List::Util qw(max sum0);

my $ALLOWED_RATIO = 1.1;
my $ALLOWED_MS = 0.5;

my ($first_seed, $seeds, $rows, $directory) = @ARGV;

sub write_file
{
	my ($name, @text) = @_;
	open my $file, '>', "$directory/$name" or die "$directory/$name: $!\n";
	print {$file} @text;
	return close $file;
}

sub write_script
{
	my ($name, @steps) = @_;
	my $query = pop @steps;
	return write_file(
		$name, Differential::Session::transcript(grep { $_->{statements} } @steps),
		"\\timing on\n", Differential::Session::transcript($query));
}

# The timings of one scenario.
sub run_seed
{
	my ($seed, $has_icu) = @_;
	my @steps = Differential::Scenario::timed_steps($seed, $has_icu, $rows);
	my @outcomes = Differential::Session::run(@steps);
	my @timings;

	for my $i (0 .. $#outcomes)
	{
		my ($ms, $fault, $route) = @{ $outcomes[$i] }{qw(ms fault route)};
		my $name = "$seed-$i.sql";
		my $is_slower = $ms && $ms->{cubes} > $ms->{tables} * $ALLOWED_RATIO + $ALLOWED_MS;

		write_script($name, @steps[ 0 .. $i ]) if $is_slower || $fault;
		die "$directory/$name:\n$fault\n" if $fault;
		next if !$ms;
		push @timings, { %{$ms}, %{ $steps[$i] }{qw(shape state)},
			name => $name, is_slower => $is_slower, route => $route,
			ratio => $ms->{cubes} / $ms->{tables} };
	}
	return @timings;
}

my $has_icu = Differential::Session::set_up();
my @timings = map { run_seed($_, $has_icu) } $first_seed .. $first_seed + $seeds - 1;
my @served = grep { $_->{route} ne 'tables' } @timings;
my @slower = sort { $b->{ratio} <=> $a->{ratio} } grep { $_->{is_slower} } @timings;

printf "%d of %d queries got slower%s\n", scalar @slower, scalar @timings,
  @slower ? "; their scripts are in $directory:" : q{.};
printf "  %-12s %-24s %-8s from %-7s %9.2f ms against %9.2f, %5.1f times\n",
  @{$_}{qw(name shape state route cubes tables ratio)} for @slower;

my %figures = (
	'queries' => scalar @timings,
	'queries from a cube' => scalar @served,
	'their speed-up, geomean' => exp(-sum0(map { log $_->{ratio} } @served) / max(1, scalar @served)),
	'slower queries' => scalar @slower,
	'worst slowdown' => max(1, map { $_->{ratio} } @slower));
write_file('figures', map { "$_=$figures{$_}\n" } sort keys %figures);
