# Every later version must restore the dumps of test/dumps, and read what they store.
use strict;
use warnings;

use Operations qw(start_node);
use Test::More;

my $node = start_node('old_dumps');

sub check_dump
{
	my ($dump, $database) = @_;
	my $query = sub { return $node->safe_psql($database, @_) };

	$node->safe_psql('postgres', "CREATE DATABASE $database TEMPLATE template0 ENCODING UTF8");
	my (undef, undef, $errors) = $node->psql($database, "\\i $dump");
	is($errors, q{}, "$dump restores");

	# The sources are empty, so these answers can only come from what is stored.
	for my $name (split /\n/x, $query->('SELECT name FROM answers'))
	{
		is( $query->("SELECT answer_to(query) FROM answers WHERE name = '$name'"),
			$query->("SELECT answer FROM answers WHERE name = '$name'"),
			"$dump: $name");
	}

	# A build of one range extends the old dictionaries.
	my $wrong = 'SELECT count(*) FROM answers WHERE is_exact AND answer <> answer_to(query)';
	$query->(q{CALL fill_sources(); SELECT cube_build('sales', '2024-01-01', '2024-02-01')});
	is($query->($wrong), 0, "$dump: old and new segments answer together");
	$query->('SELECT cube_build(cube) FROM cuboid.cubes');
	is($query->($wrong), 0, "$dump: the answers hold after a build");
	return is($query->('SELECT count(*) FROM cuboid.cubes, cube_verify(cube)'), 0, "$dump: no faults");
}

my @dumps = glob 'test/dumps/*.dump.sql';
ok(@dumps > 0, 'there are dumps');
check_dump($dumps[$_], "restored_$_") for keys @dumps;

done_testing();
