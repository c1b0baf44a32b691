# shellcheck shell=bash
# The section that times a cube as it ages: a dictionary after many builds, and many segments.

drop_growth() {
	sql -c 'SET client_min_messages = warning' -c 'DROP TABLE IF EXISTS growth CASCADE'
}

# create_growth COLUMN AGGREGATE OPTIONS
create_growth() {
	drop_growth
	sql -o /dev/null -v aggregate="$2" -v options="$3" <<-SQL
		CREATE TABLE growth (day integer, $1);
		SELECT cube_create('growth', format('SELECT day, %s FROM growth GROUP BY 1', :'aggregate'),
		                   :'options'::jsonb || '{"partition_by": "day"}');
	SQL
}

# time_dictionary TYPE: each statement is the first of its connection, as a daily job's is.
time_dictionary() {
	local subject="growth of $1" day mark
	local -x PGOPTIONS='-c cuboid.notice_interval=0 -c cuboid.force=on -c enable_seqscan=off'
	forget "$subject"
	echo "Timing 150 daily builds of $daily_values values of $1."
	create_growth "session $1" 'count(DISTINCT session)' '{}'
	sql -c 'CREATE INDEX ON growth (day)'
	for ((day = 1; day <= 150; day++)); do
		sql -c "INSERT INTO growth
			SELECT $day, md5('$day-' || i)::$1 FROM generate_series(1, $daily_values) AS i"

		# A figure is the median of the five days up to its own.
		mark=$((day > 15 ? 150 : 15))
		if ((day <= mark - 5)); then
			sql -o /dev/null -c "SELECT cube_build('growth')"
			continue
		fi
		time_sql <<<'SELECT count(DISTINCT session) FROM growth;' |
			record figures "$subject" "live query ms, day $mark"
		time_sql <<<"SELECT cube_build('growth');" | record figures "$subject" "build ms, day $mark"
	done
}

# time_maintenance SEGMENTS: with no index, so that each transaction reads the whole table.
time_maintenance() {
	create_growth 'shop integer' 'sum(shop)' '{"segment": 1}'
	sql -c "INSERT INTO growth SELECT i / 20, i % 7 FROM generate_series(0, $1 * 20 - 1) AS i" \
		-c 'ANALYZE growth'
	time_sql <<<"CALL cube_maintain('growth');" | record figures 'growth of segments' "ms for $1"
}

section_growth() {
	local daily_values=${DAILY_VALUES:-20000}
	time_dictionary uuid
	time_dictionary text
	forget 'growth of segments'
	echo "Timing cube_maintain on 300 and on 3000 segments."
	repeat "${builds:?}" time_maintenance 300
	repeat "${builds:?}" time_maintenance 3000
	drop_growth
}
