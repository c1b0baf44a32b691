# shellcheck shell=bash
# The section that times a workload's queries in DuckDB, with no writers.
#
# DuckDB has no row security. Each reader gets a file with just the rows that its policies let it
# see, so DuckDB is spared the work of finding them.

zone_setting="SET TimeZone *(=|TO) *'[^']*';"

# live_duckdb_copy FILE SETTINGS
live_duckdb_copy() {
	local tables
	mapfile -t tables < <(live_sql -At -c "$2" -c "SELECT oid::regclass FROM pg_class
		WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
		AND has_table_privilege(oid, 'SELECT')")
	reader_settings=$2 in_live duckdb_copy "$1" "${tables[@]}"
	live_sql -At -c "SELECT format('CREATE VIEW %s AS %s', oid::regclass, pg_get_viewdef(oid))
		FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'v' ORDER BY oid" |
		cat test/bench/duckdb_macros.sql - | duck "$1"
}

# time_live_duckdb FILE NAME: its answers are spelled otherwise, so only their rows are counted.
time_live_duckdb() {
	local file=$work/live/$2 zone rows
	zone=$(grep -oiE "$zone_setting" "$file.settings" || true)
	if ! rows=$(duck -readonly "$1" -c "$zone $(<"$file.sql")" | wc -l); then
		echo "DuckDB cannot run $2."
		return
	fi
	((rows == $(live_sql -At -f "$file.settings" -f "$file.sql" | wc -l))) ||
		echo "DuckDB gives another number of rows for $2."
	{
		echo "$zone"
		cat "$file.sql"
		echo .timer on
		repeat "$runs" cat "$file.sql"
	} | duck -readonly "$1" | duckdb_times | record live duckdb "$2"
}

section_live-duckdb() {
	local name reader file
	live_prepare
	forget_live duckdb
	for name in "${live_queries[@]}"; do
		reader=$(sed -E "s/ *$zone_setting//I" "$work/live/$name.settings")
		file=live/$(cksum <<<"$reader" | tr ' ' -).duckdb
		[[ -e $work/$file ]] || live_duckdb_copy "$file" "$reader"
		time_live_duckdb "$file" "$name"
	done
	rm "$work"/live/*.duckdb
}
