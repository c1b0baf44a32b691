# Decides whether two answers whose text is not the same differ in more than SQL leaves open.
#
# An answer has the "error" that the query raised, or its column "types" and its "rows", each row
# as PostgreSQL prints a record.
package Differential::Answers;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(all first max);

our @EXPORT_OK = qw(answers_agree);

# A sum of reals has six digits, and what cancels out leaves its rounding behind.
my $RELATIVE_ERROR = 1e-4;
my $REAL = '000002bc';    # its type OID in hexadecimal

sub fields
{
	my ($row) = @_;
	return $row =~ /[(,]("(?:[^"]|"")*"|[^,)]*)/g;
}

# One spelling for all the equal values that the data has.
sub canonical
{
	my ($value) = @_;
	return
	  lc($value) =~ s/([.]\d*?)0+\b/$1/gr =~ s/[.](?!\d)//gr =~ s/^-0$/0/r =~
	  s/^24:00:00$/"1 day"/r;
}

sub is_close
{
	my ($this, $that, $error) = @_;
	return 1 if $this eq $that;
	return 0 if grep { !/^-?\d/ } $this, $that;
	return abs($this - $that) <= $error * max(1, abs $this);
}

# The part of a row that has to be equal, followed by the numbers that have to be close.
sub split_row
{
	my ($row, $matches) = @_;
	my @fields = fields($row);
	my ($equal, @numbers) = $row =~ /^(\d*)/;

	for my $match (@{$matches})
	{
		my $field = shift @fields;
		if ($match eq 'rounded') { push @numbers, $field }
		else { $equal .= "\0" . ($match eq 'loose' ? canonical($field) : $field) }
	}
	return $equal, \@numbers;
}

sub answers_agree
{
	my ($expected, $actual, $matches) = @_;
	return 0 if grep { ($expected->{$_} // q{}) ne ($actual->{$_} // q{}) } qw(error types);
	return 0 if @{ $expected->{rows} } != @{ $actual->{rows} };

	my $error = ($expected->{types} // q{}) =~ /$REAL/ ? $RELATIVE_ERROR : $RELATIVE_ERROR**2;
	my %unmatched;
	for my $row (@{ $expected->{rows} })
	{
		my ($equal, $numbers) = split_row($row, $matches);
		push @{ $unmatched{$equal} }, $numbers;
	}
	for my $row (@{ $actual->{rows} })
	{
		my ($equal, $numbers) = split_row($row, $matches);
		my $candidates = $unmatched{$equal} // [];
		my $found = first
		{
			my $candidate = $candidates->[$_];
			all { is_close($candidate->[$_], $numbers->[$_], $error) } 0 .. $#{$numbers}
		} 0 .. $#{$candidates};
		return 0 if !defined $found;
		splice @{$candidates}, $found, 1;
	}
	return 1;
}

1;
