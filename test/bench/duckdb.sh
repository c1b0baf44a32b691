# shellcheck shell=bash
# The sections that time DuckDB, on the same rows in a database file of its own.

# duck FILE: runs its input, printing rows as "psql -At" does.
duck() {
	(cd "$work" && duckdb -init /dev/null -batch -bail -list -noheader -nullvalue '' "$@")
}

# Turns the output of .timer into milliseconds. It counts whole ones, so 0 stands for half of one.
duckdb_times() {
	awk '$1 == "Run" && $2 == "Time" { print ($5 > 0 ? $5 * 1000 : 0.5) }'
}

# duckdb_copy FILE TABLE...: the rows that are visible after the statements in $reader_settings.
duckdb_copy() {
	echo "Copying the data to DuckDB."
	local table columns
	rm -f "$work"/loading.duckdb*
	for table in "${@:2}"; do
		columns=$(sql -At -c "SELECT string_agg(quote_ident(attname) || ' ' ||
				CASE WHEN typcategory IN ('E', 'S') THEN 'text' ELSE format_type(atttypid, atttypmod) END,
				', ' ORDER BY attnum)
			FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
			WHERE attrelid = '$table'::regclass AND attnum > 0")
		# With a digit less, DuckDB holds a decimal in 64 bits and not in 128, which is far faster.
		columns=${columns//numeric(19,/numeric(18,}
		sql -c "${reader_settings:-}" -c "COPY (TABLE $table) TO STDOUT (FORMAT csv)" |
			duck loading.duckdb -c "CREATE TABLE $table ($columns);
				COPY $table FROM '/dev/stdin' (HEADER false, AUTO_DETECT false); ANALYZE $table"
	done
	mv "$work/loading.duckdb" "$work/$1"
}

duckdb_load() {
	[[ -e $work/ssb.duckdb ]] || duckdb_copy ssb.duckdb customer supplier part dates lineorder
}

duckdb_describe() {
	duck <<<"SELECT 'DuckDB ' || version() || ', threads = ' || current_setting('threads')
		|| ', memory_limit = ' || current_setting('memory_limit');"
}

# time_duckdb_queries SERIES FILE REFERENCE
time_duckdb_queries() {
	local query
	echo "Timing the queries: $1."
	for query in "${queries[@]}"; do
		duck -readonly "$2" -c "$(<"$query")" | sort >"$(answer_file "$1" "$query")"
		{
			cat "$query"
			echo .timer on
			repeat "$runs" cat "$query"
		} | duck -readonly "$2" | duckdb_times | record timings "$1" "$(basename "$query" .sql)"
	done
	check_answers "$1" "$3"
}

section_duckdb() {
	duckdb_load
	forget duckdb
	time_duckdb_queries duckdb ssb.duckdb postgres
}

# Cuboids are built from the most dimensions down, so the sizes of all possible parents are known.
# At each step DuckDB writes the statements for the next, and only those are timed.
duckdb_build_script() {
	sql -At -f test/bench/definition.sql -f - <<'SQL'
SELECT $$ATTACH 'ssb.duckdb' (READ_ONLY); SET search_path = 'cube.main,ssb.main';$$;
SELECT format('CREATE TEMP TABLE lattice AS FROM (VALUES %s) AS t(id, dimensions);',
              string_agg(format('(%s, %L)', cuboid, array_to_string(dimensions, ', ')), ', '))
FROM cuboid_lattice(string_to_array(:'dimensions', ', '), :'groups');
\echo .timer on
SELECT format('CREATE TABLE c32767 AS SELECT %s, lines, revenue::bigint AS revenue,
               supplycost::bigint AS supplycost, discounted::bigint AS discounted FROM (%s);',
              :'dimensions', :'definition');
SELECT format($$.timer off
.once step.sql
SELECT format('CREATE TABLE c{} AS SELECT {}, sum(lines)::bigint AS lines,
               sum(revenue)::bigint AS revenue, sum(supplycost)::bigint AS supplycost,
               sum(discounted)::bigint AS discounted FROM {} GROUP BY ALL;',
              child.id, child.dimensions, arg_min(table_name, estimated_size))
FROM lattice AS child
JOIN lattice AS parent ON parent.id & child.id = child.id
JOIN duckdb_tables() ON table_name = 'c' || parent.id
WHERE bit_count(child.id) = %s
GROUP BY child.id, child.dimensions;
.timer on
.read step.sql$$, width)
FROM generate_series(14, 1, -1) AS width;
\echo 'CHECKPOINT cube;'
SQL
}

section_duckdb-build() {
	local cuboids cells bytes
	duckdb_load
	forget duckdb-build
	echo "Building every cuboid in DuckDB."
	rm -f "$work"/cube.duckdb*
	duckdb_build_script >"$work/build.sql"
	duck cube.duckdb <"$work/build.sql" | duckdb_times |
		awk '{ ms += $1 } END { print ms / 1000 }' | record figures duckdb-build 'build seconds'

	cuboids=$(duck cube.duckdb <<<'SELECT count(*) FROM duckdb_tables();')
	cells=$(duck cube.duckdb <<<'SELECT sum(estimated_size) FROM duckdb_tables();')
	bytes=$(wc -c <"$work/cube.duckdb")
	rm "$work/cube.duckdb"
	record figures duckdb-build cuboids <<<"$cuboids"
	record figures duckdb-build cells <<<"$cells"
	sql -At -c "SELECT $bytes.0 / $cells" | record figures duckdb-build 'bytes a cell'
}
