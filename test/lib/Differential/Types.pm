# The column types, with their everyday and their awkward values.
#
#   family   chooses the functions that apply
#   cast     the type of a literal, if not the type's name
#   declare  the type of a column, if not the cast
#   series   the value number @, for columns that need many values
#   loose    equal values may print differently, as 1.0 and 1.00 do
#   sums     what adds up: "exact", or "rounded" where the order of the rows matters
package Differential::Types;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(type type_names literal apply);

my %types = (
	smallint => {
		family => 'integer', sums => 'exact', series => '@ - 50',
		common => [ 0, 1, 2, 3, 15, -1 ], awkward => [ 32767, -32768 ] },
	integer => {
		family => 'integer', sums => 'exact', series => '@ * 7',
		common => [ 0, 1, 2, 5, 100, -7 ], awkward => [ 2147483647, -2147483648, 65536 ] },
	bigint => {
		family => 'integer', sums => 'exact', series => '@ * 1000003::bigint',
		common => [ 0, 1, 3, 42, -5, 10000000001 ],
		awkward => [qw(9223372036854775807 -9223372036854775808 4294967296 -2147483649)] },
	quantity => {
		family => 'integer', sums => 'exact', cast => 'integer', declare => 'quantity',
		series => '@', common => [ 0, 1, 2, 10 ], awkward => [2147483647] },
	price => {
		family => 'numeric', sums => 'exact', cast => 'numeric(19, 4)',
		series => '@ * 0.37', common => [qw(0 1 1.5 19.99 -3.25 0.0001)],
		awkward => [qw(NaN 999999999999999.9999 -999999999999999.9999)] },
	numeric => {
		family => 'numeric', sums => 'exact', loose => 1, series => '@ * 0.5',
		common => [qw(0 1 1.0 1.00 2.5 -2.50 0.000 100)],
		awkward => [qw(NaN Infinity -Infinity 1e30 1e-25 -9223372036854775809)] },
	real => {
		family => 'float', sums => 'rounded', loose => 1, series => '@ / 8.0',
		common => [qw(0 1 0.5 -2.25 0.1)], awkward => [qw(NaN Infinity -Infinity -0)] },
	float8 => {
		family => 'float', sums => 'rounded', loose => 1, series => '@ / 3.0',
		common => [qw(0 1 0.1 -2.5 1000.001)], awkward => [qw(NaN Infinity -Infinity -0)] },
	money => {
		family => 'money', sums => 'exact',
		common => [qw(0 1.25 -3 1000)], awkward => ['9000000000.01'] },
	text => {
		family => 'text', series => q{'v' || @}, common => [qw(a A ab abc b B-1 10 9)],
		awkward => [ q{}, q{ }, 'a ', q{it's}, 'a"b,(c)', 'é', '日本', 'long' x 70, '%' ] },
	varchar => {
		family => 'text', declare => 'varchar(12)', series => q{'a' || @},
		common => [qw(a ab B north south)], awkward => [ q{}, 'a ', 'ß' ] },
	bpchar => {
		family => 'text', cast => 'char(6)', series => q{'c' || @},
		common => [qw(a ab B cd)], awkward => [ q{}, ' a', 'é' ] },
	english => {
		family => 'text', cast => 'text', declare => 'text COLLATE english', icu => 1,
		series => q{'V' || @}, common => [qw(a A b B ab Ab)], awkward => [ 'é', '_b', q{} ] },
	caseless => {
		family => 'caseless', cast => 'text', declare => 'text COLLATE caseless', icu => 1,
		loose => 1, series => q{'V' || @},
		common => [qw(a A b B ab Ab AB)], awkward => [ q{}, 'v1' ] },
	boolean => { family => 'boolean', common => [qw(true false)], awkward => [] },
	date => {
		family => 'date', series => q{date '2023-06-01' + @},
		common => [qw(2023-12-31 2024-01-01 2024-01-31 2024-02-29 2024-07-04 1999-12-31)],
		awkward => [ qw(infinity -infinity 0001-01-01 12000-01-01), '0044-03-15 BC' ] },
	timestamp => {
		family => 'timestamp', series => q{timestamp '2024-01-01' + @ * interval '97 minutes'},
		common => [ '2024-01-01', '2024-01-31 23:30', '2024-03-31 02:30', '2023-06-15 12:00:00.5' ],
		awkward => [ qw(infinity -infinity), '1999-12-31 23:59:59.999999' ] },
	timestamptz => {
		family => 'timestamptz',
		series => q{to_timestamp(1704067200 + @ * 97 * 60)},
		common =>
		  [ '2024-01-01 00:00Z', '2024-01-31 23:30Z', '2024-10-27 00:30Z', '2024-10-27 01:30Z' ],
		awkward => [ qw(infinity -infinity), '1969-12-31 23:59:59.999999Z' ] },
	time => {
		family => 'ordered', common => [qw(00:00 09:30 12:00:01 23:59:59.999999)],
		awkward => ['24:00'] },
	interval => {
		family => 'interval', sums => 'exact', loose => 1,
		common => [ '1 day', '24 hours', '1 month', '90 minutes', '0' ], awkward => ['-3 days'] },
	mood => { family => 'ordered', common => [qw(sad fine glad)], awkward => [] },
	inet =>
	  { family => 'ordered', common => [qw(192.0.2.1 192.0.2.0/24)], awkward => ['2001:db8::1'] },
	'integer[]' => {
		family => 'array', series => 'ARRAY[@, 1]', common => [ '{1}', '{1,2}', '{2,1}' ],
		awkward => [ '{}', '{NULL}', '{{1},{2}}' ] },
	uuid => {
		family => 'other', series => 'md5((@)::text)', common => [ map { $_ x 32 } qw(1 7 a) ],
		awkward => [ '0' x 32, 'f' x 32 ] },
	bytea => {
		family => 'other', series => 'int4send(@)', common => [qw(\x01 \x0100 \x61)],
		awkward => [qw(\x \x00 \xff)] },
	jsonb => {
		family => 'jsonb', loose => 1, common => [ '{"a": 1}', '{"a": 1.0}', '{"a": "x"}', '[1]' ],
		awkward => [ 'null', '{}' ] });

for my $name (keys %types)
{
	$types{$name}{name} = $name;
	$types{$name}{cast} //= $name;
	$types{$name}{declare} //= $types{$name}{cast};
}

sub type
{
	my ($name) = @_;
	return $types{$name} // die "no type $name";
}

sub type_names
{
	my ($has_icu) = @_;
	return grep { $has_icu || !$types{$_}{icu} } sort keys %types;
}

sub literal
{
	my ($type, $value) = @_;
	return q{'} . ($value =~ s/'/''/gr) . "'::$type->{cast}";
}

# Puts the operand for each @ of the template.
sub apply
{
	my ($template, $operand) = @_;
	return $template =~ s/@/$operand/gr;
}

1;
