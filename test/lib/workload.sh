# shellcheck shell=bash
# An application for the demo and the benchmarks to run. Source it after server.sh.
#
# A workload is a directory of four files. The first and the last get the variable "scale".
#
#   schema.sql      tables in the schema public, with their rows, roles and policies
#   cubes.sql       creates and builds the cubes
#   queries.sql     for each query "-- name: NAME", one line of SET statements, and the query.
#                   One named small_* is quick without a cube, and need not be served.
#   writes.pgbench  one transaction of the application

# split_queries WORKLOAD DIR: writes NAME.settings and NAME.sql into DIR, and prints the names.
split_queries() {
	awk -v dir="$2/" '
		$1 == "--" && $2 == "name:" { name = $3; print name; getline; print >(dir name ".settings"); next }
		name && NF && $1 != "--" { print >(dir name ".sql") }' "$1/queries.sql"
}

# compare_query DIR/NAME: runs it with and without the cubes in one snapshot, and prints the
# milliseconds without. Leaves the answers in NAME.cube and NAME.postgres, and a plan in NAME.plan.
compare_query() {
	sql -f "$1.settings" -f - <<SQL | psql_times
BEGIN ISOLATION LEVEL REPEATABLE READ;
\\o '$1.plan'
EXPLAIN $(<"$1.sql")
\\o '$1.cube'
\\i '$1.sql'
SET cuboid.rewrite = off;
\\o '$1.postgres'
\\timing on
\\i '$1.sql'
SQL
}

# Sorted, since ORDER BY may leave ties.
answers_agree() {
	cmp -s <(sort "$1.cube") <(sort "$1.postgres")
}

was_served() {
	grep -q CuboidScan "$1.plan"
}

# time_query DIR/NAME RUNS: milliseconds on a new connection, after one run that is not counted.
time_query() {
	local i
	for ((i = 0; i <= $2; i++)); do
		cat "$1.sql"
	done | sql -o /dev/null -f "$1.settings" -c '\timing on' -f - | psql_times | tail -n +2
}

# use_writers WORKLOAD SCALE: sets "writers" to the command that runs them.
use_writers() {
	writers=(pgbench --no-vacuum --client=2 --jobs=2 --max-tries=5 "--define=scale=$2"
		"--file=$1/writes.pgbench")
}

# Starts them at 200 transactions a second. They end with the server at the latest.
start_writers() {
	"${writers[@]}" --rate=200 --time=86400 --progress=1 >"${server_dir:?}/run/writers.log" 2>&1 &
	writers_pid=$!
}

stop_writers() {
	kill "$writers_pid" || true
	wait "$writers_pid" || true
	! grep -m 1 'error:' "$server_dir/run/writers.log" || die "The writers failed."
}

# The transactions a second that they kept up.
writers_rate() {
	awk '$1 == "progress:" { sum += $4; n++ } END { printf "%.0f\n", sum / n }' \
		"$server_dir/run/writers.log"
}
