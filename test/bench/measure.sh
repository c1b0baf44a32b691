# shellcheck shell=bash
# Timing, checking and recording, for the sections of test/bench/run.

queries=(test/bench/queries/*.sql)
faults=()

repeat() {
	local i
	for ((i = 0; i < $1; i++)); do
		"${@:2}"
	done
}

# Removes what earlier runs measured of a series or subject.
forget() {
	sql -v name="$1" <<<"DELETE FROM bench.timings WHERE series = :'name';
		DELETE FROM bench.figures WHERE subject = :'name'"
}

# record timings SERIES QUERY, or record figures SUBJECT FIGURE: stores the numbers on its input.
record() {
	local numbers
	numbers=$(paste -sd,)
	[[ -n $numbers ]] || die "Nothing was measured for $2: $3."
	sql -v what="$2" -v detail="$3" -v numbers="{$numbers}" \
		<<<"INSERT INTO bench.$1 SELECT :'what', :'detail', unnest(:'numbers'::float8[])"
}

# Milliseconds that the statements on its input take, one a line.
time_sql() {
	sql -o /dev/null -c '\timing on' -f - | psql_times
}

pgbench_tps() {
	pgbench --no-vacuum --time="$seconds" "$@" | awk '$1 == "tps" { print $3 }'
}

# Answers are kept as sorted lines, since the queries' ORDER BY leaves ties.
answer_file() {
	mkdir -p "$work/answers/$1"
	echo "$work/answers/$1/$(basename "$2" .sql)"
}

# time_queries SERIES RUNS: each query on a connection of its own, after one run that is not counted.
time_queries() {
	local query
	echo "Timing the queries: $1."
	for query in "${queries[@]}"; do
		sql -At -f "$query" | sort >"$(answer_file "$1" "$query")"
		repeat $(($2 + 1)) cat "$query" | time_sql | tail -n +2 |
			record timings "$1" "$(basename "$query" .sql)"
	done
}

# check_answers SERIES REFERENCE: the series must have given the answers of PostgreSQL's REFERENCE.
check_answers() {
	local query expected
	for query in "${queries[@]}"; do
		expected=$(answer_file "$2" "$query")
		if [[ ! -e $expected ]]; then
			without_cube sql -At -f "$query" | sort >"$expected.new"
			mv "$expected.new" "$expected"
		fi
		cmp -s "$expected" "$(answer_file "$1" "$query")" ||
			faults+=("$1: the answer to $query differs from PostgreSQL's")
	done
}

without_cube() {
	PGOPTIONS='-c cuboid.rewrite=off' "$@"
}

# time_cube_queries SERIES [REFERENCE]
time_cube_queries() {
	local query
	time_queries "$1" "$cube_runs"
	check_answers "$1" "${2:-postgres}"
	for query in "${queries[@]}"; do
		[[ $(sql -c "EXPLAIN $(<"$query")") == *CuboidScan* ]] ||
			faults+=("$1: the plan of $query has no CuboidScan")
	done
}

# create_cube OPTIONS
create_cube() {
	sql -o /dev/null -f test/bench/cube.sql -v options="$(
		sql -At -v ours="$1" -v yours="${OPTIONS:-"{}"}" <<<"SELECT :'ours'::jsonb || :'yours'"
	)"
}

# define_cube OPTIONS: replaces the cube, and the extension too, which may have changed.
define_cube() {
	server_recreate_extension
	create_cube "$1"
}

# time_build SUBJECT [CUBE]
time_build() {
	echo "Building the cube: $1."
	sql -c CHECKPOINT
	time_sql <<<"SELECT cube_build('${2:-ssb}')" | awk '{ print $1 / 1000 }' |
		record figures "$1" 'build seconds'

	# So that writing out the build does not run beside the queries.
	sql -c CHECKPOINT
}

# time_builds SUBJECT OPTIONS: each from nothing.
time_builds() {
	local i
	forget "$1"
	for ((i = 0; i < builds; i++)); do
		define_cube "$2"
		time_build "$1"
	done
}

# Bytes are all that the layer tables take on disk, with their TOAST tables and indexes.
record_size() {
	sql -v subject="$1" <<'SQL'
INSERT INTO bench.figures
SELECT :'subject', figure, value
FROM (SELECT count(DISTINCT cuboid), sum(cells)
      FROM cuboid.cuboids WHERE cube = 'ssb') AS built(cuboids, cells),
     (SELECT sum(pg_total_relation_size(oid))
      FROM pg_class
      WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r'
        AND relname ~ '^ssb_layer_\d+$') AS stored(bytes),
LATERAL (VALUES ('cuboids', cuboids), ('cells', cells), ('megabytes', bytes / 1e6),
                ('bytes a cell', bytes / cells)) AS figures(figure, value);
SQL
}

# measure_cube NAME OPTIONS
measure_cube() {
	time_builds "$1" "$2"
	record_size "$1"
	time_cube_queries "$1"
}
