# shellcheck shell=bash
# The section that times queries with a million groups.

drop_clicks() {
	sql -c 'SET client_min_messages = warning' -c 'DROP TABLE IF EXISTS click CASCADE'
	rm -rf "$work/answers/groups"*
}

section_groups() {
	local queries=(test/bench/group_queries/*.sql) cube_runs=$runs
	forget groups
	forget 'groups postgres'
	drop_clicks
	echo "Generating the clicks."
	sql -o /dev/null -v scale="$scale" <<-'SQL'
		CREATE TABLE click AS
		SELECT abs(hashint4(n) % (1e6 * :scale)::integer) AS visitor,
		       abs(hashint4(-n) % 1000) AS page,
		       (abs(hashint8(n::bigint << 8) % 100000) / 100.0)::numeric(8, 2) AS amount
		FROM generate_series(1, (6e6 * :scale)::integer) AS n;
		VACUUM ANALYZE click;
		SET client_min_messages = warning;
		SELECT cube_create('visitors', 'SELECT visitor, sum(amount) FROM click GROUP BY 1'),
		       cube_create('pages', 'SELECT page, count(DISTINCT visitor) FROM click GROUP BY 1');
		SELECT cube_build('visitors'), cube_build('pages');
		CHECKPOINT;
	SQL
	without_cube time_queries 'groups postgres' "$runs"
	time_cube_queries groups 'groups postgres'
	drop_clicks
}
