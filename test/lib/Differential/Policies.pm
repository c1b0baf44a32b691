# Row security for a scenario: an owner for each row, policies, barrier views and readers.
#
# A rule is a condition on the rows of one table, which it names, as a policy or a view has it.
package Differential::Policies;

use strict;
use warnings;

use Differential::Cube;
use Differential::Expression qw(condition);
use Differential::Random qw(between chance pick some);
use Differential::Schema;
use Differential::Shapes;
use Differential::Types qw(apply literal type);

my @roles = qw(differential_tenant differential_clerk);

# @ is the row's owner, and % its type.
my @owner_rules = (
	(q{@ = current_setting('scenario.tenant')::%}) x 2,
	q{@ = nullif(current_setting('scenario.tenant', true), '')::%},
	q{@ = (SELECT current_setting('scenario.tenant')::%)},
	q{@::text = current_setting('scenario.tenant')},
	'@ = current_tenant() OR @ IS NULL',
	q{current_user = 'differential_clerk' OR @ = current_tenant()},
	'may_see(@)',
	'@ IN (SELECT tenant FROM member WHERE login = current_user)',
	'(@, current_user) IN (SELECT tenant, login FROM member)',
	'@ NOT IN (SELECT tenant FROM member WHERE login <> current_user AND rank = 1)',
	'EXISTS (SELECT FROM member WHERE tenant = @ AND login = current_user)',
	'NOT EXISTS (SELECT FROM member WHERE tenant = @ AND login <> current_user AND rank = 1)',
	'(SELECT max(rank) FROM member WHERE tenant = @ AND login = current_user) >= 0');

# Gives each table a column for its rows' owners, so it comes before the tables are created.
sub new
{
	my ($class, $schema) = @_;
	my $type = type(pick(qw(integer bigint text varchar uuid mood)));
	my @tenants = some(3, 3, @{ $type->{common} });
	my @owners = map { literal($type, $_) } @tenants;

	for my $table (@{ $schema->{tables} })
	{
		my $value = Differential::Schema::drawn_from(($owners[0]) x 6, @owners, 'NULL');
		my %column = (name => 'owner', type => $type, constants => \@owners, value => $value);
		push @{ $table->{columns} }, \%column;
	}
	return bless { schema => $schema, type => $type->{cast}, tenants => \@tenants }, $class;
}

# A lookup made later than the table, so that no policy leads back to itself.
sub parent_rule
{
	my ($self, $table) = @_;
	my $schema = $self->{schema};
	my $name = $table->{name};
	my @later = grep { $_->{table}{name} gt $name } @{ $schema->{sources} };
	my $source = pick(grep { $schema->source($_->{parent})->{table} == $table } @later) // return;
	my $parent = $source->{table}{name};
	my @foreign = map { $_->[0] =~ s/^\w+/$name/r } @{ $source->{keys} };
	my @keys = map { $_->[1] =~ s/^\w+/$parent/r } @{ $source->{keys} };
	my $joined = join ' AND ', map { "$keys[$_] = $foreign[$_]" } 0 .. $#keys;
	my $further = chance(0.4) ? $self->rule($source->{table}) : 'true';

	local $" = ', ';
	return pick(
		("EXISTS (SELECT FROM $parent WHERE $joined AND ($further))") x 2,
		"(@foreign) IN (SELECT @keys FROM $parent WHERE $further)");
}

# On what the first cube stores of the table, which may be a time.
sub column_rule
{
	my ($self, $table) = @_;
	my $alias = pick(grep { $_->{table} == $table } @{ $self->{schema}{sources} })->{alias};
	my $other_column = qr/\b(?!$alias\.)(?:f|l\d)[.]/;
	my @own = grep { $_->{sql} !~ $other_column } @{ $self->{cubes}[0]{dimensions} };

	return if !@own;
	my $rule = join ' OR ', map { condition(@own) } 1 .. between(1, 2);
	return if $rule =~ $other_column;
	return $rule =~ s/\b$alias\./$table->{name}./gr;
}

sub rule
{
	my ($self, $table) = @_;
	my $by_owner = apply(pick(@owner_rules) =~ s/%/$self->{type}/r, "$table->{name}.owner");
	my $rule = pick(($by_owner) x 2, $self->column_rule($table), ($self->parent_rule($table)) x 2);

	return chance(0.15) ? "($rule) " . pick(qw(AND OR OR)) . ' (' . $self->rule($table) . ')' : $rule;
}

sub policies
{
	my ($self, $table) = @_;
	my $name = $table->{name};
	my @kinds = @{
		pick(
			([q{}]) x 3,
			[ q{}, 'FOR SELECT' ],
			[ q{}, 'AS RESTRICTIVE TO ' . pick('PUBLIC', @roles) ],
			[ map { "TO $_" } @roles ]) };

	$table->{has_policies} = 1;
	return "ALTER TABLE $name ENABLE ROW LEVEL SECURITY",
	  (map { "CREATE POLICY p$_ ON $name $kinds[$_] USING (" . $self->rule($table) . ')' }
		  0 .. $#kinds),
	  chance(0.25) ? "ALTER TABLE $name OWNER TO $roles[1]" : (),
	  chance(0.6) ? "ALTER TABLE $name FORCE ROW LEVEL SECURITY" : ();
}

# From here on the queries read the table through it.
sub barrier_view
{
	my ($self, $table) = @_;
	my $name = $table->{name};

	$table->{view} = $table->{is_barred} = 1;
	return sprintf 'CREATE VIEW %s_view WITH (security_barrier, security_invoker = %s)'
	  . ' AS SELECT * FROM %s WHERE %s', $name, pick(qw(on off)), $name,
	  $table->{has_policies} ? $self->rule($table) : $self->column_rule($table) // 'true';
}

sub membership
{
	my ($self) = @_;
	my @tenants = @{ $self->{tenants} };
	my @rows = map { sprintf q{('%s', '%s', %d)}, @{$_} } (map { [ $_, $tenants[0], 0 ] } @roles),
	  map { [ pick(@roles), $_, between(0, 1) ] } some(1, 2, @tenants);
	return 'DELETE FROM member', 'INSERT INTO member VALUES ' . join ', ', @rows;
}

sub helpers
{
	my ($self) = @_;
	my $type = $self->{type};
	return (
		"CREATE TABLE member (login name, tenant $type, rank integer)",
		$self->membership,
		"CREATE FUNCTION current_tenant() RETURNS $type STABLE\n"
		  . "RETURN current_setting('scenario.tenant')::$type",
		"CREATE FUNCTION may_see(owner $type) RETURNS boolean STABLE LANGUAGE plpgsql AS\n"
		  . q{$$ BEGIN RETURN owner = current_tenant() OR current_user ~ 'clerk'; END $$},
		'GRANT ALL ON SCHEMA scenario TO PUBLIC',
		'GRANT SELECT ON ALL TABLES IN SCHEMA scenario TO PUBLIC',
		'ALTER DEFAULT PRIVILEGES IN SCHEMA scenario GRANT SELECT ON TABLES TO PUBLIC',
		map { "ALTER VIEW $_->{name}_view SET (security_invoker)" }
		  grep { $_->{view} && chance(0.8) } @{ $self->{schema}{tables} });
}

sub follow_policies
{
	my ($self) = @_;
	return map { qq{SELECT cube_alter('$_->{name}', '{"policy_columns": true}')} } @{ $self->{cubes} };
}

# Creates the cubes, with the policies before them or after them.
sub create
{
	my ($self, @cubes) = @_;
	my @tables = @{ $self->{schema}{tables} };

	$self->{cubes} = \@cubes;
	for my $cube (grep { chance(0.3) } @cubes)
	{
		my %derived = map { $_ => 1 } @{ $cube->{options}{derived} // [] };
		$cube->{options}{shard_by} = pick(
			map { "c$_" } grep { !$derived{"c$_"} && !$cube->{dimensions}[ $_ - 1 ]{time} }
			  1 .. @{ $cube->{dimensions} });
	}

	my @creation = map { $_->create } @cubes;
	my @policies = map { $self->policies($_) } grep { chance($_ == $tables[0] ? 0.85 : 0.5) } @tables;

	return $self->helpers,
	  chance(0.7) ? (@policies, @creation) : (@creation, @policies, $self->follow_policies),
	  map { $self->barrier_view($_) } grep { !$_->{view} && chance($_->{has_policies} ? 0.2 : 0.1) } @tables;
}

# Only cubes that are about to be built catch up with a new policy.
sub random_change
{
	my ($self, $before_build) = @_;
	my $table = pick(grep { $_->{has_policies} } @{ $self->{schema}{tables} });

	return $self->membership if !$table || chance(0.6);
	return "ALTER TABLE $table->{name} " . pick(q{}, 'NO ') . 'FORCE ROW LEVEL SECURITY'
	  if !$before_build && chance(0.7);
	return "ALTER POLICY p0 ON $table->{name} USING (" . $self->rule($table) . ')',
	  $self->follow_policies;
}

sub random_reader
{
	my ($self) = @_;
	return 'SET ROLE ' . pick(@roles),
	  sprintf q{SET scenario.tenant = '%s'}, $self->{tenants}[ pick((0) x 6, 1, 2) ];
}

# The plain columns among the dimensions, each through a function that objects to hidden values.
sub spies
{
	my ($cube) = @_;
	my @spies;

	for my $dimension (grep { !$_->{type}{loose} && !$_->{time} } @{ $cube->{dimensions} })
	{
		my ($alias, $column) = $dimension->{sql} =~ /^(\w+)[.](\w+)$/ or next;
		my $source = $cube->{schema}->source($alias) // next;
		next if $source->{table}{view} && !$source->{table}{is_barred};

		my $relation = Differential::Cube::relation($source);
		push @spies,
		  { %{$dimension}, sql => "differential.spy($dimension->{sql}, '$relation', '$column')" };
	}
	return @spies;
}

sub random_query
{
	my ($cube) = @_;
	my @spies = chance(0.25) && $cube->{schema}{rows} < 1000 ? spies($cube) : ();
	my $query = do
	{
		local $cube->{dimensions} = [ @{ $cube->{dimensions} }, @spies ];
		Differential::Shapes::random_query($cube);
	};

	# A near miss may read the table in place of its view.
	return @spies && $query->{shape} eq 'near_miss' ? random_query($cube) : $query;
}

1;
