# Runs steps in one psql session, on the server that the environment names, and judges them.
package Differential::Session;

use strict;
use warnings;

use Differential::Answers qw(answers_agree);
use File::Basename qw(dirname);
use IPC::Run;
use JSON::PP;
use List::Util qw(min);

# The script is a file, since a pipe would kill us if psql stopped early, as after a crash. File::Temp
# would draw from rand, and a seed would then depend on what earlier ones had asked.
sub psql
{
	my ($script) = @_;
	my ($output, $errors);

	local $ENV{PGCLIENTENCODING} = 'UTF8';
	open my $file, '+>', undef or die "temporary file: $!\n";
	print {$file} $script;
	seek $file, 0, 0;
	IPC::Run::run([qw(psql -X -q -A -t -v ON_ERROR_STOP=1 -f -)], $file, \$output, \$errors);
	close $file;
	return $output, $errors;
}

# Installs the comparison, and tells whether the server has ICU.
sub set_up
{
	my ($output, $errors) = psql(
		join "\n", 'SET client_min_messages = error;',
		'DROP SCHEMA IF EXISTS differential CASCADE;',
		'\i ' . dirname(__FILE__) . '/server.sql',
		q{SELECT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname LIKE 'en%');}
	);
	die $errors if $errors;
	return $output eq "t\n";
}

sub statements
{
	my (@lists) = @_;
	return map { "$_;\n" } map { @{ $_ // [] } } @lists;
}

sub call
{
	my ($function, $sql, $flag) = @_;
	return sprintf 'differential.%s($q$%s$q$, %s)', $function, $sql, $flag ? 'true' : 'false';
}

sub step_with_cubes
{
	my ($step, $number) = @_;
	return statements($step->{statements}), "\\echo actual $number\n" if $step->{statements};

	my $explained = $step->{sql} =~ /^FETCH/ ? $step->{reference} : $step->{sql};
	my $select = sprintf q{SELECT 'actual %d', %s, %s}, $number,
	  call('route', $explained, $step->{analyzed}), call('answer', @{$step}{qw(sql ordered)});
	my $timing = sprintf q{SELECT 'times %d', * FROM differential.times($q$%s$q$)}, $number,
	  $step->{reference} // $step->{sql};
	return statements($step->{before}, [ $select, $step->{timed} ? $timing : () ], $step->{after});
}

sub step_without_cubes
{
	my ($step, $number) = @_;
	my $select = "SELECT 'expected $number', "
	  . call('answer', $step->{reference} // $step->{sql}, $step->{ordered});
	return statements($step->{before}, [$select], $step->{after});
}

# A run of queries is answered with cubes and then without, since each switch discards all plans.
sub script
{
	my (@steps) = @_;
	my (@script, @batch);

	for my $number (0 .. $#steps)
	{
		push @script, step_with_cubes($steps[$number], $number);
		next if $steps[$number]{statements};
		push @batch, step_without_cubes($steps[$number], $number);
		next if $number < $#steps && !$steps[ $number + 1 ]{statements};
		push @script, "SET cuboid.rewrite = off;\n", splice(@batch), "RESET cuboid.rewrite;\n";
	}
	return join q{}, @script;
}

sub describe
{
	my ($answer, $other) = @_;
	return "ERROR $answer->{error}" if $answer->{error};

	my %shared = map { $_ => 1 } @{ $other->{rows} };
	my @own = grep { !$shared{$_} } @{ $answer->{rows} };
	return sprintf '%d rows of types %s, and only here: %s', scalar @{ $answer->{rows} },
	  join(q{,}, map { hex } split q{ }, $answer->{types} // q{}), join q{ }, splice @own, 0, 5;
}

sub judge
{
	my ($query, $expected_text, $line) = @_;
	my ($route, $actual_text) = split /[|]/, $line, 2;
	my %outcome = (
		route => $route,
		empty => scalar $expected_text =~ /\[\]\}$/,
		failed => scalar $expected_text =~ /^\{"error"/);
	return \%outcome if $actual_text eq $expected_text;

	my ($expected, $actual) = map { JSON::PP->new->decode($_) } $expected_text, $actual_text;
	$outcome{fault} = sprintf "PostgreSQL: %s\nwith cubes: %s", describe($expected, $actual),
	  describe($actual, $expected)
	  if !answers_agree($expected, $actual, $query->{matches});
	return \%outcome;
}

# An outcome for each step, up to the first that ends the session. A "fault" says what went wrong.
# A query that is "timed" gets its "ms" from the tables and from the cubes, unless it fails.
sub run
{
	my (@steps) = @_;
	my ($output, $errors) = psql(script(@steps));
	my @actual = $output =~ /^actual \d+[|]?(.*)$/mg;
	my %expected = $output =~ /^expected (\d+)[|](.*)$/mg;
	my @outcomes =
	  map { $expected{$_} ? judge($steps[$_], $expected{$_}, $actual[$_]) : {} } 0 .. $#actual;

	while ($output =~ /^times (\d+)[|]([^|]+)[|](.+)$/mg)
	{
		$outcomes[$1]{ms} = { tables => $2, cubes => $3 };
	}
	$outcomes[ min(scalar @actual, $#steps) ] = { fault => $errors =~ s/^psql:\S+ //mgr }
	  if @actual < @steps || $errors;
	return @outcomes;
}

# The same steps as a person would type them.
sub transcript
{
	my (@steps) = @_;
	return join q{}, map {
		statements(
			$_->{statements} // [
				@{ $_->{before} // [] }, $_->{sql},
				'SET cuboid.rewrite = off', $_->{reference} // $_->{sql}, 'RESET cuboid.rewrite',
				@{ $_->{after} // [] } ])
	} @steps;
}

1;
