# shellcheck shell=bash
# The sections that measure what nobody has to look after: migrations, and the autopilot.

# The longest transaction in pgbench's logs with that prefix.
longest_ms() {
	cat "$1".[0-9]* | awk '$3 > most { most = $3 } END { print most / 1000 }'
}

# Each cube is replaced by one with another option, and a copy of it is created and dropped.
migrate_once() {
	live_sql -o /dev/null -v round="$1" <<'SQL'
SET client_min_messages = warning;
SELECT format('SELECT cube_replace(%L, %L, %L)', cube, query,
              options || jsonb_build_object('algorithm', (ARRAY['layer', 'auto'])[1 + :round % 2])),
       format('SELECT cube_create(%L, %L, %L)', 'passing', query, options),
       $$SELECT cube_drop('passing')$$
FROM cuboid.cubes, pg_get_viewdef(definition) AS query \gexec
SQL
}

# The slow reader keeps a transaction open for five seconds, after reading from a cube.
section_live-migrations() {
	local name scripts=() pids=() pid rounds=0 started=$SECONDS
	live_prepare
	forget 'live migrations'
	echo "Creating, replacing and dropping cubes beside writers and readers."
	for name in "${live_queries[@]}"; do
		cat "$work/live/$name".{settings,sql} >"$work/live/$name.pgbench"
		scripts+=("--file=$work/live/$name.pgbench")
	done
	name=${live_queries[0]}
	cat "$work/live/$name.settings" <(echo 'BEGIN;') "$work/live/$name.sql" \
		<(echo 'SELECT pg_sleep(5); COMMIT;') >"$work/live/slow.pgbench"

	local -a timed=(--no-vacuum "--time=$((4 * live_seconds))" --log)
	"${writers[@]}" --rate=200 "${timed[@]}" --log-prefix="$work/live/writers" live &>"$work/1.log" &
	pids+=($!)
	pgbench --rate=20 --client=2 "${timed[@]}" --log-prefix="$work/live/readers" "${scripts[@]}" \
		live &>"$work/2.log" &
	pids+=($!)
	pgbench "${timed[@]}" --log-prefix="$work/live/slow" --file="$work/live/slow.pgbench" \
		live &>"$work/3.log" &
	pids+=($!)
	while ((SECONDS - started < 3 * live_seconds)); do
		migrate_once $((rounds++))
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || faults+=("live: a client failed: $(grep -hm1 error "$work"/[123].log)")
	done
	record figures 'live migrations' 'rounds' <<<"$rounds"
	for name in writers readers; do
		longest_ms "$work/live/$name" | record figures 'live migrations' "longest ms, $name"
	done
}

# With no cubes, it runs the queries three times, and times them once the autopilot has acted.
section_live-autopilot() {
	local started
	section_live-load
	forget_live autopilot
	echo "Letting the autopilot make the cubes."
	in_live server_recreate_extension
	live_sql -o /dev/null -v budget="${BUDGET:-300MB}" \
		<<<"SELECT cube_reset_advice(), cube_autopilot(:'budget')"
	started=$SECONDS
	repeat 3 live_sql -o /dev/null -f "$workload/queries.sql"
	until [[ $(live_sql -At -c "SELECT count(*) > 0 AND NOT EXISTS (SELECT FROM cuboid.advice)
		FROM cuboid.autopilot_log") == t ]] || ((SECONDS - started > 300)); do
		sleep 5
	done
	live_sql -At -c "SELECT 'cubes', count(*) FROM cuboid.cubes" \
		-c "SELECT 'MB', sum(pg_total_relation_size(oid)) / 1e6 FROM pg_class
			WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r'" |
		record_figures 'live autopilot'
	record figures 'live autopilot' 'seconds from the first query' <<<$((SECONDS - started))
	section_live-queries
	live_sql -o /dev/null -c 'SELECT cube_autopilot(NULL)'
}
