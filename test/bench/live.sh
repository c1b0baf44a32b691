# shellcheck shell=bash
# The sections that measure an application's own database, with the worker on and writers running.
# The workload is loaded into the database "live". Measurements go to "postgres", like all others.

workload=../shared/shop
[[ -d $workload ]] || workload=test/courier
workload=${WORKLOAD:-$workload}
live_scale=${LIVE_SCALE:-3}
live_seconds=${LIVE_SECONDS:-30}
live_runs=${RUNS:-1}
live_sections=(live-build live-queries live-readers live-duckdb live-writes live-migrations)
live_settings=(cuboid.auto_refresh=on autovacuum=on)
live_queries=()
use_writers "$workload" "$live_scale"

in_live() {
	PGDATABASE=live "$@"
}

live_sql() {
	in_live sql "$@"
}

forget_live() {
	forget "live $1"
	sql -v part="$1" <<<"DELETE FROM bench.live WHERE measure ^@ :'part'"
}

section_live-load() {
	local loaded wanted
	wanted="$(realpath "$workload") at scale $live_scale"
	loaded=$(sql -At -c "SELECT shobj_description(oid, 'pg_database') FROM pg_database
		WHERE datname = 'live'")
	if [[ -z $loaded ]]; then
		echo "Loading $wanted."
		sql -c 'SET client_min_messages = warning' -c 'DROP DATABASE IF EXISTS live' \
			-c 'CREATE DATABASE live'
		in_live server_create_extension
		live_sql -o /dev/null -v scale="$live_scale" -f "$workload/schema.sql" -c CHECKPOINT
		sql -v loaded="$wanted" <<<"COMMENT ON DATABASE live IS :'loaded'"
	elif [[ $loaded != "$wanted" ]]; then
		die "$server_dir holds $loaded. Set WORKLOAD and LIVE_SCALE so, or KEEP to another directory."
	fi
}

# record_figures SUBJECT: stores the lines FIGURE|NUMBER on its input.
record_figures() {
	local figure number
	while IFS='|' read -r figure number; do
		record figures "$1" "$figure" <<<"$number"
	done
}

section_live-build() {
	section_live-load
	forget_live build
	echo "Building the cubes of the workload."
	in_live server_recreate_extension
	in_live time_sql <"$workload/cubes.sql" | awk '{ ms += $1 } END { print ms / 1000 }' |
		record figures 'live build' 'seconds, in all'
	live_sql -At -c "SELECT 'seconds, ' || cube, extract(epoch FROM sum(duration))
		FROM cuboid.jobs GROUP BY cube" -f test/bench/live_sizes.sql | record_figures 'live build'
	sql -c CHECKPOINT
}

# Waits until the worker has caught up, and prints the seconds that this took.
await_worker() {
	local start=$SECONDS
	while [[ -n $(live_sql -At -c "SELECT cube FROM cuboid.cubes
		WHERE pending_changes > 0 OR dirty_segments > 0") ]]; do
		((SECONDS - start < 300)) || die "The worker has not caught up in five minutes:" \
			"$(live_sql -At -c 'SELECT cube, status, pending_changes, last_error FROM cuboid.cubes')"
		sleep 0.5
	done
	echo $((SECONDS - start))
}

live_prepare() {
	section_live-load
	[[ -n $(live_sql -At -c 'SELECT cube FROM cuboid.cubes WHERE rows > 0') ]] || section_live-build
	rm -rf "$work/live"
	mkdir "$work/live"
	mapfile -t live_queries < <(split_queries "$workload" "$work/live")
	((${#live_queries[@]} > 0)) || die "$workload/queries.sql has no line \"-- name: NAME\"."
	await_worker >/dev/null
}

# under_writes SUBJECT COMMAND...: records the rate that the writers kept meanwhile.
under_writes() {
	in_live start_writers
	sleep $((live_seconds / 6 + 2))
	"${@:2}"
	stop_writers
	writers_rate | record figures "$1" 'writes a second'
}

# compare_live_query NAME: PostgreSQL's run is also the timed one, as it is too slow to repeat.
compare_live_query() {
	local same=1 served=1
	in_live compare_query "$work/live/$1" | record live 'queries: postgres' "$1"
	answers_agree "$work/live/$1" || same=0
	was_served "$work/live/$1" || served=0
	((same)) || faults+=("live: the answer to $1 differs from PostgreSQL's")
	((served)) || [[ $1 == small_* ]] || faults+=("live: the plan of $1 has no CuboidScan")
	record live 'queries: same' "$1" <<<"$same"
	record live 'queries: served' "$1" <<<"$served"
}

# time_live_query SERIES NAME RUNS
time_live_query() {
	in_live time_query "$work/live/$2" "$3" | record live "queries: $1" "$2"
}

# A query's runs are spread over three passes, so that they meet the worker in all its states.
time_live_queries() {
	local name pass each=$(((cube_runs + 2) / 3))
	for name in "${live_queries[@]}"; do
		repeat "$live_runs" compare_live_query "$name"
	done

	# One run of these on a new connection would mostly time PostgreSQL's filling of its caches.
	sql -c "DELETE FROM bench.live WHERE measure = 'queries: postgres' AND query ^@ 'small_'"
	for ((pass = 0; pass < 3; pass++)); do
		for name in "${live_queries[@]}"; do
			time_live_query cube "$name" "$each"
			[[ $name != small_* ]] || without_cube time_live_query postgres "$name" "$each"
		done
	done
}

section_live-queries() {
	live_prepare
	forget_live queries
	echo "Timing the workload's queries under writes."
	under_writes 'live queries' time_live_queries
	live_sql -At -f test/bench/live_sizes.sql | grep '^cube MB' | record_figures 'live queries'
}

# Each reader picks queries at random, without a pause. A time includes the query's settings.
time_readers() {
	local name scripts=() i
	for name in "${live_queries[@]}"; do
		sed 's/;/\\;/g' "$work/live/$name.settings" | cat - "$work/live/$name.sql" \
			>"$work/live/$name.pgbench"
		scripts+=("--file=$work/live/$name.pgbench")
	done
	seconds=$live_seconds pgbench_tps --client=8 --log --log-prefix="$work/live/readers" \
		"${scripts[@]}" live | record figures 'live readers' 'queries a second'
	for i in "${!live_queries[@]}"; do
		awk -v script="$i" '$4 == script { print $3 / 1000 "\treaders\t" name }' \
			name="${live_queries[i]}" "$work"/live/readers.[0-9]*
	done | sql -c 'COPY bench.live (value, measure, query) FROM STDIN'
}

section_live-readers() {
	live_prepare
	forget_live readers
	echo "Timing 8 readers under writes."
	under_writes 'live readers' time_readers
}
