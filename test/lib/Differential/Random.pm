# Random choices. They all come from Perl's rand, so that srand repeats them.
package Differential::Random;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(min);

our @EXPORT_OK = qw(chance between pick shuffled some);

sub chance
{
	my ($probability) = @_;
	return rand() < $probability;
}

# Both ends are included.
sub between
{
	my ($low, $high) = @_;
	return $low + int rand($high - $low + 1);
}

sub pick
{
	my (@items) = @_;
	return $items[ rand @items ];
}

sub shuffled
{
	my (@items) = @_;
	return map { splice @items, rand @items, 1 } 1 .. @items;
}

# From $low to $high different items, or as many as there are.
sub some
{
	my ($low, $high, @items) = @_;
	return (shuffled(@items))[ 0 .. min(between($low, $high), scalar @items) - 1 ];
}

1;
