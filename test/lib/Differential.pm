# The differential test: random scenarios, each query run with cubes and without.
package Differential;

use strict;
use warnings;

use Differential::Scenario;
use Differential::Session;
use Differential::Shapes;
use List::Util qw(first);

my $MOST_FAULTS = 5;
my $SEEDS_PER_SECURED = 4;

sub ends_in_fault
{
	my (@steps) = @_;
	my @outcomes = Differential::Session::run(@steps);
	return @outcomes == @steps && $outcomes[-1]{fault};
}

# Leaves out the steps that the fault in the last one does not need.
sub reduce
{
	my (@steps) = @_;
	my $faulty = pop @steps;
	my @fewer =
	  grep {
		$_->{statements} && ($_->{statements}[0] !~ /^(PREPARE|EXPLAIN)/ || $faulty->{preparation})
	  } @steps;

	return @steps, $faulty if !ends_in_fault(@fewer, $faulty);
	my @optional = grep { !$_->{needed} } @fewer;
	for my $step (reverse @optional)
	{
		my @without = grep { $_ != $step } @fewer;
		@fewer = @without if ends_in_fault(@without, $faulty);
	}
	return @fewer, $faulty;
}

sub count_query
{
	my ($counts, $query, $outcome) = @_;
	my $served = index($outcome->{route}, $query->{wanted_route} // 'cube') >= 0;

	$counts->{queries}++;
	$counts->{served}++ if $served;
	$counts->{analyzed}++ if $query->{analyzed};
	$counts->{$_}++ for $outcome->{route} =~ /live|log|corrections/g;
	$counts->{empty}++ if $outcome->{empty};
	$counts->{invalid}++ if $outcome->{failed} && !$query->{may_fail};
	$counts->{fresh}++ if $query->{fresh};
	$counts->{fresh_served}++ if $query->{fresh} && $served;
	return;
}

sub run_scenario
{
	my ($result, $seed, $has_icu, $is_secured) = @_;
	my @steps = Differential::Scenario::steps($seed, $has_icu, $is_secured);
	my @outcomes = Differential::Session::run(@steps);

	for my $i (grep { $outcomes[$_]{route} } 0 .. $#outcomes)
	{
		count_query($result->{counts}{$_} //= {}, $steps[$i], $outcomes[$i])
		  for $is_secured ? 'row_security' : ('all', $steps[$i]{shape});
	}
	my $faulty = first { $outcomes[$_]{fault} } 0 .. $#outcomes;
	return if !defined $faulty;

	my $fault = $outcomes[$faulty]{fault};
	my @script = @steps[ 0 .. $faulty ];

	$result->{crashed} = $fault =~ /connection to server was lost/;
	push @{ $result->{faults} }, "Seed $seed\n$fault\n" =~
	  s/^/-- /mgr . Differential::Session::transcript($result->{crashed} ? @script : reduce(@script));
	return;
}

# Runs the scenarios from this seed on, until that many queries have run. The result has the
# "counts" by shape, the "faults" as scripts that repeat them, and the "last_seed". The queries
# under row security come on top, and are counted apart. A crash of the server ends the run.
sub run
{
	my ($seed, $queries) = @_;
	my $has_icu = Differential::Session::set_up();
	my %result = (counts => { all => { queries => 0 } }, faults => []);

	while ($result{counts}{all}{queries} < $queries && @{ $result{faults} } < $MOST_FAULTS)
	{
		run_scenario(\%result, $seed, $has_icu, 0);
		run_scenario(\%result, $seed, $has_icu, 1)
		  if $seed % $SEEDS_PER_SECURED == 0 && !$result{crashed};
		$result{last_seed} = $seed++;
		last if $result{crashed};
	}
	return \%result;
}

sub share
{
	my ($counts, $part, $whole) = @_;
	return ($counts->{$part} // 0) / ($counts->{$whole} || 1);
}

sub report
{
	my ($result) = @_;
	my $report = sprintf "%-23s %8s %7s %11s %7s %10s %12s %7s\n", 'shape', 'queries', 'served',
	  'partly live', 'logged', 'corrected', 'when fresh', 'empty';

	for my $shape (Differential::Shapes::names(), 'all', 'row_security')
	{
		my $counts = $result->{counts}{$shape} // next;
		$report .= sprintf "%-23s %8d %6.1f%% %10.1f%% %6.1f%% %9.1f%% %11.1f%% %6.1f%%\n", $shape,
		  $counts->{queries},
		  map { 100 * share($counts, @{$_}) } [qw(served queries)], [qw(live analyzed)],
		  [qw(log analyzed)], [qw(corrections analyzed)],
		  [qw(fresh_served fresh)], [qw(empty queries)];
	}
	return $report;
}

1;
