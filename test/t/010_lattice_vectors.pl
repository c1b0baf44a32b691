# Checks the lattice functions against the reference vectors of Apache Kylin's cuboid rules.
use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $vectors = '../shared/kylin/lattice-vectors.json';
plan skip_all => "$vectors is absent" if !-f $vectors;

my $node = PostgreSQL::Test::Cluster->new('lattice');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION cuboid');

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

sub id_list
{
	my ($ids) = @_;
	return '{' . join(q{,}, sort { $b <=> $a } @{$ids}) . '}';
}

# The call that lists the vector's lattice under the given groups.
sub lattice
{
	my ($vector, @groups) = @_;
	my $names = join q{,}, @{ $vector->{dimensions} };
	my @options = map {
		+{
			%{$_}{qw(includes mandatory hierarchies joints)},
			max_dimensions => $_->{dim_cap},
			mandatory_alone => $vector->{options}{mandatory_only_valid}
		}
	} @groups;
	return sprintf q{cuboid_lattice('{%s}', '%s')}, $names, encode_json(\@options);
}

# The base cuboid is listed even where the group does not allow it. One more dimension, in the
# lowest bit, sets it apart from the group's own cuboids.
sub check_group_counts
{
	my ($vector, $black_list) = @_;
	my @expected = @{ $vector->{expected_count_per_group} };
	for my $group (@{ $vector->{groups} })
	{
		my $wider = { %{$vector}, dimensions => [ @{ $vector->{dimensions} }, 'in no group' ] };
		my $lattice = lattice($wider, $group);
		is(query("SELECT count(*) - 1 FROM $lattice WHERE cuboid / 2 <> ALL ('$black_list')"),
			shift @expected, 'cuboids of one group');
	}
	return;
}

sub check_cube
{
	my ($vector) = @_;
	my $lattice = lattice($vector, @{ $vector->{groups} });
	my $black_list = id_list($vector->{options}{black_list});
	my ($count, $base, $depth, $layers, $ids) = split /[|]/x, query(<<~"SQL");
		SELECT count(*), max(cuboid), cuboid_depth_agg(cuboid), max(layer), array_agg(cuboid)
		FROM $lattice WHERE cuboid <> ALL ('$black_list')
		SQL

	is($count, $vector->{expected_count}, 'count');
	is($base, $vector->{base_cuboid}, 'base cuboid');
	is($depth, $vector->{expected_longest_depth}, 'depth');
	is($layers, $vector->{expected_longest_depth}, 'last layer') if $black_list eq '{}';
	is($ids, id_list($vector->{expected_cuboids}), 'cuboids') if $vector->{expected_cuboids};
	return check_group_counts($vector, $black_list);
}

# Kylin stops at 32,768 cuboids in a group, where we list up to 2^20.
sub check_rejected_cube
{
	my ($vector) = @_;
	my $size = $vector->{expected_count_per_group}[0];
	my (undef, $count, $error) =
	  $node->psql('postgres', 'SELECT count(*) FROM ' . lattice($vector, @{ $vector->{groups} }));

	return like($error, qr/more[ ]than[ ]63[ ]dimensions/x, 'refused')
	  if $vector->{expected_error} eq 'too_many_dimensions';
	return like($error, qr/lattice[ ]of[ ]$size[ ]cuboids/x, 'refused with its size')
	  if $size > 2**20;
	return is($count, $size, 'listed');
}

sub check_cuboid_set
{
	my ($vector) = @_;
	my $ids = id_list($vector->{cuboids});
	my $children = $vector->{expected_direct_children};
	my $expected = join "\n",
	  map { "$_|" . id_list($children->{$_}) } sort { $b <=> $a } keys %{$children};

	is(query("SELECT * FROM cuboid_children('$ids')"), $expected, 'children of all');
	is(query("SELECT id, cuboid_children(id, '$ids') FROM unnest('$ids'::bigint[]) id"),
		$expected, 'children of each');
	is(query("SELECT cuboid_depth('$ids')"), $vector->{expected_longest_depth}, 'depth');
	return;
}

sub check_cuboid_range
{
	my ($vector) = @_;
	my $ids = "ARRAY(SELECT generate_series($vector->{first}, $vector->{last}))";

	is(query("SELECT sum(cardinality(children)) FROM cuboid_children($ids)"),
		$vector->{expected_direct_child_edges}, 'edges');
	is(query("SELECT cuboid_depth($ids)"), $vector->{expected_longest_depth}, 'depth');
	return;
}

my %checks = (
	cube => \&check_cube,
	rejected_cube => \&check_rejected_cube,
	cuboid_set => \&check_cuboid_set,
	cuboid_range => \&check_cuboid_range);

# A costed set is about routing queries, not about the lattice.
for my $vector (grep { $_->{kind} ne 'costed_set' } @{ decode_json(slurp_file($vectors)) })
{
	subtest $vector->{name} => $checks{ $vector->{kind} }, $vector;
}

done_testing();
