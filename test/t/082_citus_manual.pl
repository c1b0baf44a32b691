# Runs the examples of the page on Citus, on the tables of the README.
use strict;
use warnings;

use Citus qw(start_coordinator add_worker query);
use Examples qw(examples_of examples_work);
use Test::More;

my $coordinator = start_coordinator();
add_worker();
query('DROP EXTENSION cuboid');

my $tables = join "\n", grep { /CREATE[ ]TABLE/x } map { $_->[0] } examples_of('README.md');
examples_work($coordinator, 'postgres', 'docs/citus.md', $tables, examples_of('docs/citus.md'));

done_testing;
