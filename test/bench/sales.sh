# shellcheck shell=bash
# The section that times distinct counts and numeric sums, on the sample of test/sample.sql.

sales_tables=(kylin_cal_dt kylin_category_groupings kylin_country kylin_account kylin_sales)

drop_sales() {
	sql -c 'SET client_min_messages = warning' \
		-c "DROP TABLE IF EXISTS $(IFS=, && echo "${sales_tables[*]}") CASCADE"
	rm -rf "$work/answers/sales"* "$work/sales.duckdb"
}

section_sales() {
	local queries=(test/bench/sales_queries/*.sql) series
	for series in sales 'sales postgres' 'sales duckdb'; do
		forget "$series"
	done
	server_recreate_extension
	drop_sales
	echo "Generating the sales sample."
	sql -o /dev/null -v rows="$(awk -v scale="$scale" 'BEGIN { printf "%d", scale * 1e7 }')" \
		-f test/sample.sql -c 'VACUUM kylin_sales'

	time_build sales kylin_sales
	without_cube time_queries 'sales postgres' "$runs"
	time_cube_queries sales 'sales postgres'
	if command -v duckdb >/dev/null; then
		duckdb_copy sales.duckdb "${sales_tables[@]}"
		time_duckdb_queries 'sales duckdb' sales.duckdb 'sales postgres'
	fi
	drop_sales
}
