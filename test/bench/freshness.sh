# shellcheck shell=bash
# The section that measures what a cube costs writers, and what writes cost its readers.
#
# The generated facts end on 1998-08-02. New ones are those of a year before, with their dates moved.

partitioned='"partition_by": "lo_orderdate", "partition_format": "yyyyMMdd"'

# new_facts LAST_DAY
new_facts() {
	echo "SELECT lo_orderkey, lo_linenumber, lo_custkey, lo_partkey, lo_suppkey,
		lo_orderdate + 10000, lo_orderpriority, lo_shippriority, lo_quantity, lo_extendedprice,
		lo_ordtotalprice, lo_discount, lo_revenue, lo_supplycost, lo_tax, lo_commitdate, lo_shipmode
		FROM lineorder WHERE lo_orderdate BETWEEN 19970803 AND $1 - 10000
		ORDER BY lo_orderdate, lo_orderkey, lo_linenumber"
}

remove_new_facts() {
	sql -c 'DELETE FROM lineorder WHERE lo_orderdate > 19980802' \
		-c 'VACUUM (INDEX_CLEANUP on) lineorder' -c CHECKPOINT
}

# The index is there exactly while this section has the facts changed, even if it was interrupted.
restore_facts() {
	[[ -n $(sql -At -c "SELECT to_regclass('lineorder_date')") ]] || return 0
	server_recreate_extension
	remove_new_facts
	sql -c 'DROP INDEX lineorder_date'
}

insert_rate() {
	pgbench_tps --client=2 --jobs=2 --protocol=prepared --file=test/bench/insert.pgbench
}

# time_writes_once SUBJECT
time_writes_once() {
	time_sql <<<"\\copy lineorder FROM '$work/new_facts'" | record figures "$1" 'COPY ms'
	insert_rate | record figures "$1" 'inserts a second'
	PGOPTIONS='-c synchronous_commit=off' insert_rate | record figures "$1" 'asynchronous inserts'
	server_recreate_extension
	remove_new_facts
}

# In turns, since the disk's speed drifts. A cube costs writers the same whether or not it is built.
time_writes() {
	local i
	forget 'writes with cube'
	forget 'writes without cube'
	echo "Timing writes with and without a cube."
	for ((i = 0; i < runs; i++)); do
		define_cube "{$partitioned}"
		time_writes_once 'writes with cube'
		time_writes_once 'writes without cube'
	done
}

time_new_day() {
	forget postgres+day
	forget segments+day
	sql -c "INSERT INTO lineorder $(new_facts 19980803)"
	without_cube time_queries postgres+day "$runs"
	time_cube_queries segments+day postgres+day
	time_build segments+day
	remove_new_facts
}

section_freshness() {
	server_recreate_extension
	sql -c 'CREATE INDEX lineorder_date ON lineorder (lo_orderdate)'
	sql -c "COPY ($(new_facts 19981130)) TO STDOUT" >"$work/new_facts"

	measure_cube one-segment "{$partitioned, \"segment\": \"100 years\"}"
	measure_cube segments "{$partitioned}"
	time_new_day
	time_writes

	rm "$work/new_facts"
	restore_facts
}
