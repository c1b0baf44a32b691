# shellcheck shell=bash
# The section that measures what a workload's cubes cost its writers. The database "plain" is a
# copy of "live" without them, and the two take turns.

# record_writes DATABASE FIGURE
record_writes() {
	if [[ $1 == live ]]; then
		record figures 'live with cubes' "$2"
	else
		record figures 'live without cubes' "$2"
	fi
}

wal_position() {
	sql -At -c 'SELECT pg_current_wal_insert_lsn()'
}

# measure_wal DATABASE: all that the server writes from a checkpoint until the worker has caught up.
# So soon after a checkpoint most of it is images of pages, so the rest is given too.
measure_wal() {
	local start end totals
	sql -c CHECKPOINT
	start=$(wal_position)
	"${writers[@]}" --rate=200 --transactions=$((live_seconds * 100)) --random-seed=1 "$1" \
		>"$work/writers.log" 2>&1 || die "$(<"$work/writers.log")"
	await_worker >/dev/null
	end=$(wal_position)
	sql -o /dev/null -c 'SELECT pg_switch_wal()'
	totals=$(pg_waldump --stats --path="$server_dir/run/data" --start="$start" --end="$end" |
		sed -n 's/\[[^]]*\]//g; s/^Total//p')
	awk -v s="$live_seconds" '{ print $4 / s / 1000 }' <<<"$totals" |
		record_writes "$1" 'WAL kB a second'
	awk -v s="$live_seconds" '{ print $2 / s / 1000 }' <<<"$totals" |
		record_writes "$1" 'WAL kB a second, less page images'
}

# measure_throughput DATABASE
measure_throughput() {
	sql -c CHECKPOINT
	"${writers[@]}" --time=$(((live_seconds + 1) / 2)) "$1" | awk '$1 == "tps" { print $3 }' |
		record_writes "$1" 'unthrottled writes a second'
	[[ $1 != live ]] || await_worker | record_writes live 'seconds to catch up after those'
}

# measure_copy TABLE: adds its last 100,000 rows again, with new serial numbers, and rolls back.
measure_copy() {
	local columns database
	columns=$(live_sql -At -c "SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
		WHERE attrelid = '$1'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
		AND pg_get_serial_sequence('$1', attname) IS NULL")

	sql -d plain -c "COPY (SELECT $columns FROM (SELECT ctid, * FROM $1 ORDER BY 1 DESC LIMIT 100000) AS t
		ORDER BY ctid) TO STDOUT" >"$work/live/rows"
	for database in plain live live plain plain live; do
		sql -d "$database" -c BEGIN -c '\timing on' -c "\\copy $1 ($columns) FROM '$work/live/rows'" \
			-c '\timing off' -c ROLLBACK | psql_times | record_writes "$database" "COPY ms, $1"
	done
}

# undo_copy TABLE: writers may look for recent rows by their numbers, so leave no gap in those.
undo_copy() {
	sql -o /dev/null -v table="$1" <<'SQL'
SELECT format('SELECT setval(%L, max(%I)) FROM %s', sequence, attname, :'table')
FROM pg_attribute, pg_get_serial_sequence(:'table', attname) AS sequence
WHERE attrelid = :'table'::regclass AND attnum > 0 AND NOT attisdropped AND sequence IS NOT NULL \gexec
VACUUM :table;
SQL
}

section_live-writes() {
	local facts table database
	live_prepare
	forget 'live with cubes'
	forget 'live without cubes'
	echo "Timing the workload's writers with and without cubes."
	sql -c 'SET client_min_messages = warning' -c 'DROP DATABASE IF EXISTS plain' \
		-c 'CREATE DATABASE plain TEMPLATE live STRATEGY file_copy'
	PGDATABASE=plain server_recreate_extension

	# So that neither has its pages in the server's buffers.
	restart
	mapfile -t facts < <(live_sql -At -c 'SELECT DISTINCT fact FROM cuboid.cubes')
	for table in "${facts[@]}"; do
		measure_copy "$table"
		PGDATABASE=plain undo_copy "$table"
		in_live undo_copy "$table"
	done
	measure_wal plain
	measure_wal live
	for database in plain live live plain; do
		measure_throughput "$database"
	done
	sql -c 'DROP DATABASE plain'
}
