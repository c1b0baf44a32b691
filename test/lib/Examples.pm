# The SQL examples of a page of the manual.
package Examples;
use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(examples_of examples_work);

# A list of [SQL, text that its output must have or undef]. That text is what a comment "-- gives"
# names, or the heading of the table that follows a prompt.
sub examples_of
{
	my ($page) = @_;
	my @blocks = slurp_file($page) =~ /^```(?:sql|text)\n (.*?) ^```$/gmsx;
	my @examples;

	for my $block (@blocks)
	{
		if (my ($sql, $heading) = $block =~ /\A =>\s (.*) \n (.*)/x)
		{
			push @examples, [ $sql, join q{|}, $heading =~ /\w+/gx ];
			next;
		}
		while ($block =~ /\G (.*?;) (?: [ ]+ --[ ]gives[ ]([^\n]*) | [ ]+ --[^\n]* )? \n/gsx)
		{
			push @examples, [ $1, $2 ];
		}
	}
	return @examples;
}

# Runs them in order on one connection, after the psql script given.
sub examples_work
{
	my ($node, $database, $page, $before, @examples) = @_;
	my $script = join "\n\\echo <next>\n", "\\pset tuples_only off\n$before", map { $_->[0] } @examples;
	my ($status, $output, $errors) = $node->psql($database, $script);
	my (undef, @outputs) = split /<next>/x, $output;

	is($status, 0, "the examples of $page run") or diag $errors;
	for my $i (grep { defined $examples[$_][1] } 0 .. $#examples)
	{
		like($outputs[$i], qr/^ [\s>-]* \Q$examples[$i][1]\E (?: $ | \s )/mx,
			"$page gives $examples[$i][1]");
	}
	return;
}

1;
