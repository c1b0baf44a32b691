# shellcheck shell=bash
# The section that builds the cube with no options by each algorithm, on two orders of the facts.

# time_algorithms ORDER
time_algorithms() {
	local algorithm
	for algorithm in auto layer inmem; do
		time_builds "$algorithm, $1" "{\"groups\": null, \"algorithm\": \"$algorithm\"}"
	done
}

drop_ordered_facts() {
	sql -c 'SET client_min_messages = warning' -c 'DROP SCHEMA IF EXISTS ordered CASCADE'
}

section_algorithms() {
	time_algorithms shuffled
	drop_ordered_facts
	sql -c 'CREATE SCHEMA ordered' \
		-c 'CREATE TABLE ordered.lineorder AS TABLE lineorder ORDER BY lo_orderdate' \
		-c 'VACUUM ANALYZE ordered.lineorder'
	PGOPTIONS='-c search_path=ordered,public' time_algorithms 'in time order'
	drop_ordered_facts
	server_create_extension
}
