# What happens between queries: writes, DDL, settings, and jobs on the cubes.
#
# A change is a list of statements. One that has to be undone is a hash of those that come before
# the next queries and those that come after them.
package Differential::Changes;

use strict;
use warnings;

use Differential::Expression qw(constant);
use Differential::Random qw(between chance pick);
use Differential::Schema;
use Exporter qw(import);

our @EXPORT_OK = qw(random_write folded_writes random_definition_change random_job random_setting);

sub new_facts
{
	my ($schema) = @_;
	my $axis = $schema->{axis};
	my $first = $schema->{rows} + 1;
	my $day = pick($axis->day, $axis->{days}, $axis->{days} + between(1, 40));

	$schema->{rows} += pick(1, 1, 3, 10);
	return Differential::Schema::insert(
		$schema->{fact}, "generate_series($first, $schema->{rows}) i",
		chance(0.7) ? (p => $axis->value_on($day)) : ());
}

sub some_facts
{
	my ($schema) = @_;
	my $row = 'id = ' . between(1, $schema->{rows});
	return pick($row, $row, 'p = ' . constant($schema->columns(qr/^f[.]p/)), 'id % 29 = 1');
}

sub assignment
{
	my (@columns) = @_;
	my $column = pick(@columns);
	my $value = Differential::Schema::value_sql($column) =~ s/\bi\b/id/gr;
	return pick(("$column->{name} = $value") x 4, "$column->{name} = NULL", q{note = 'seen'});
}

sub fact_write
{
	my ($schema) = @_;
	my $target = pick('fact', 'fact', map { $_->[0] } @{ $schema->{partitions} });
	my $rows = some_facts($schema);

	# Only through the parent can a row move to another partition.
	my $change =
	  assignment(grep { $target eq 'fact' || $_->{name} ne 'p' } @{ $schema->{fact}{columns} });
	return new_facts($schema) if chance(0.4);
	return pick(
		("UPDATE $target SET $change WHERE $rows") x 3,
		("DELETE FROM $target WHERE $rows") x 2,
		"MERGE INTO $target USING (VALUES (1), (2)) v (x) ON id = x\n"
		  . "WHEN MATCHED AND x = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET $change");
}

sub lookup_write
{
	my ($table) = @_;
	my ($this, $that) = map { between(0, $Differential::Schema::LAST_KEY) } 1, 2;
	my $name = $table->{name};
	my $absent = "NOT EXISTS (SELECT FROM $name WHERE id = $this)";
	my $new_key = join ', ', "id = $this",
	  map { "$_->{name} = " . $_->{value} =~ s/\bi\b/$this/gr } @{ $table->{keys} };
	my $missing = "generate_series(0, $this + 3) i WHERE i NOT IN (SELECT id FROM $name)";

	return pick(
		(Differential::Schema::insert($table, $missing)) x 2,
		"UPDATE $name SET "
		  . assignment(grep { $_->{name} !~ /^k/ } @{ $table->{columns} })
		  . " WHERE id % 3 = $that % 3",
		"UPDATE $name SET $new_key WHERE id = $that AND $absent",
		"DELETE FROM $name WHERE id = $this");
}

sub write_statement
{
	my ($schema) = @_;
	my @lookups = $schema->lookup_tables;
	return @lookups && chance(0.3) ? lookup_write(pick(@lookups)) : fact_write($schema);
}

sub random_write
{
	my ($schema) = @_;
	my $write = write_statement($schema);

	return $write if chance(0.7);
	return @{
		pick(
			[ 'SET session_replication_role = replica', $write, 'RESET session_replication_role' ],
			[ 'BEGIN', 'SAVEPOINT s', $write, 'ROLLBACK TO s', $write, 'COMMIT' ],
			[ 'SET cuboid.change_log_limit = ' . pick(0, 2), $write, 'RESET cuboid.change_log_limit' ],
			[   'BEGIN', $write, 'SELECT cube_' . pick(qw(build fold)) . q{('one')},
				write_statement($schema), 'COMMIT' ],
			[ { before => [ 'BEGIN', $write ], after => [ pick('COMMIT', 'ROLLBACK') ] } ],
			[   {   before => [ 'BEGIN', $write, q{SELECT cube_build('one')} ],
					after => ['ROLLBACK'] } ]) };
}

# Corrections of corrections, and perhaps logged changes on top of them.
sub folded_writes
{
	my ($schema, @cubes) = @_;
	my @fold = map { "SELECT cube_fold('$_->{name}')" } @cubes;

	return (map { (write_statement($schema), chance(0.7) ? @fold : ()) } 1 .. between(1, 5)), @fold,
	  (map { $_->verify } @cubes), map { write_statement($schema) } 1 .. between(0, 2);
}

sub partition_change
{
	my ($schema) = @_;
	my ($name, $bounds) = @{ pick(@{ $schema->{partitions} }) };
	my $detach = "ALTER TABLE fact DETACH PARTITION $name";
	my $attach = "ALTER TABLE fact ATTACH PARTITION $name $bounds";

	return @{
		pick(
			["TRUNCATE $name"],
			[ $detach, "DELETE FROM $name WHERE id % 2 = 0", $attach ],
			[ { before => [$detach], after => [$attach] } ],
			[   {   before => ["DROP TABLE $name"],
					after => [ $schema->create_partition($name, $bounds) ] } ]) };
}

sub duplicate_key
{
	my ($table) = @_;
	my $columns = join ', ', map { $_->{name} } @{ $table->{columns} };
	return {
		before => [
			"INSERT INTO $table->{name} (id, $columns) SELECT -1, $columns FROM $table->{name} WHERE id < 3"
		],
		after => ["DELETE FROM $table->{name} WHERE id = -1"] };
}

sub random_definition_change
{
	my ($schema) = @_;
	my $table = pick(@{ $schema->{tables} });
	my $name = $table->{name};
	my $column = pick(@{ $table->{columns} })->{name};
	my @without_key = grep { !$_->{unique} } $schema->lookup_tables;

	return partition_change($schema) if $schema->{partitioning} && chance(0.5);
	return duplicate_key(pick(@without_key)) if @without_key && chance(0.3);
	return @{
		pick(
			["ANALYZE $name"],
			["CREATE INDEX ON $name ($column)"],
			['CREATE INDEX ON fact (p)'],
			["VACUUM FULL $name"],
			[   "ALTER TABLE $name ADD spare integer DEFAULT random()",
				"ALTER TABLE $name DROP spare" ],
			[   "ALTER TABLE $name DISABLE TRIGGER ALL", "DELETE FROM $name WHERE id % 5 = 2",
				"ALTER TABLE $name ENABLE TRIGGER ALL" ],
			[ { before => [ 'BEGIN', "TRUNCATE $name" ], after => ['ROLLBACK'] } ],
			[   {   before => [
						'BEGIN', "ALTER TABLE $name RENAME TO former",
						"CREATE TABLE $name AS SELECT * FROM former WHERE id % 2 = 0" ],
					after => ['ROLLBACK'] } ]) };
}

sub range
{
	my ($axis) = @_;
	my $start = $axis->day;
	return sprintf q{'%s', '%s'}, map { $axis->bound($_) } $start, $start + 1 + $axis->day;
}

# A merge is refused where its segments have a hole between them.
sub merge
{
	my ($arguments) = @_;
	return "DO \$\$ BEGIN PERFORM cube_merge($arguments);\n"
	  . 'EXCEPTION WHEN object_not_in_prerequisite_state THEN END $$';
}

sub random_job
{
	my ($cube) = @_;
	my $name = "'$cube->{name}'";
	my @jobs = (
		"SELECT cube_build($name, force => true)",
		"CALL cube_maintain($name)",
		"SELECT cube_optimize($name)",
		"SELECT cube_alter($name, '{\"budget\": " . between(1, 5) . "}')");

	push @jobs, "SELECT cube_alter($name, '{\"time_zones\": \"$_\"}')"
	  for $cube->{options}{time_zones} ? $cube->{schema}{calendar}->zone : ();
	if ($cube->{options}{partition_by})
	{
		my $range = range($cube->{axis});
		push @jobs, merge($name), merge("$name, $range"),
		  map { "SELECT cube_$_($name, $range)" } qw(build purge);
	}
	return pick(@jobs);
}

sub random_setting
{
	return 'SET ' . pick(
		'TimeZone = '
		  . pick(q{'UTC'}, q{'Europe/Madrid'}, q{'Asia/Kolkata'}, q{'America/Los_Angeles'}),
		'min_parallel_table_scan_size = ' . pick(0, 1024) . '; SET parallel_setup_cost = 0',
		'DateStyle = ' . pick('ISO', 'German'),
		'work_mem = ' . pick(q{'64kB'}, q{'4MB'}),
		'maintenance_work_mem = ' . pick(q{'1MB'}, q{'64MB'}),
		pick(qw(enable_hashagg enable_hashjoin enable_seqscan enable_partitionwise_aggregate))
		  . ' = '
		  . pick(qw(on off)));
}

1;
