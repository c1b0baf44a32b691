# shellcheck shell=bash
# The section that times a cube as it ages: a dictionary after many builds, many segments and
# many partitions.

# Milliseconds of processor time that the backend spends on a statement. Unlike the time on the
# clock, that hardly depends on what else the machine does, or on its disk.
cpu_time() {
	local now="split_part(pg_read_file('/proc/self/schedstat'), ' ', 1)::bigint"
	sql -At <<-SQL
		SET max_parallel_maintenance_workers = 0;
		SET max_parallel_workers_per_gather = 0;
		SELECT $now AS before \gset
		\o /dev/null
		$1;
		\o
		SELECT ($now - :before) / 1e6;
	SQL
}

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
		cpu_time 'SELECT count(DISTINCT session) FROM growth' |
			record figures "$subject" "live query ms, day $mark"
		cpu_time "SELECT cube_build('growth')" | record figures "$subject" "build ms, day $mark"
	done
}

# time_maintenance SEGMENTS: with no index, so that each transaction reads the whole table.
time_maintenance() {
	create_growth 'shop integer' 'sum(shop)' '{"segment": 1}'
	sql -c "INSERT INTO growth SELECT i / 20, i % 7 FROM generate_series(0, $1 * 20 - 1) AS i" \
		-c 'ANALYZE growth'
	cpu_time "CALL cube_maintain('growth')" | record figures 'growth of segments' "ms for $1"
}

# The locks on relations that a query of one day holds, on a table with a partition for each day.
count_locks() {
	local query='SELECT sum(shop) FROM growth WHERE day = 250' rewrite
	local -x PGOPTIONS='-c cuboid.force=on'
	drop_growth
	sql -o /dev/null <<-'SQL'
		CREATE TABLE growth (day integer, shop integer) PARTITION BY RANGE (day);
		SELECT format('CREATE TABLE growth_%s PARTITION OF growth FOR VALUES FROM (%1$s) TO (%s)',
		              day, day + 1)
		FROM generate_series(0, 499) AS day \gexec
		INSERT INTO growth SELECT i / 20, i % 7 FROM generate_series(0, 9999) AS i;
		SELECT cube_create('growth', 'SELECT day, sum(shop) FROM growth GROUP BY 1',
		                   '{"partition_by": "day", "segment": 1}');
		SELECT cube_build('growth');
	SQL
	[[ $(sql -c "EXPLAIN $query") == *CuboidScan* ]] ||
		faults+=("growth: the plan of the query of one partition has no CuboidScan")
	for rewrite in on off; do
		sql -At -1 -c "SET cuboid.rewrite = $rewrite" -c "$query" -c "SELECT count(*) FROM pg_locks
			WHERE pid = pg_backend_pid() AND relation <> 'pg_locks'::regclass" | tail -n 1 |
			record figures 'growth of partitions' "locks, rewrite $rewrite"
	done
}

section_growth() {
	local daily_values=${DAILY_VALUES:-20000}
	time_dictionary uuid
	time_dictionary text
	forget 'growth of segments'
	echo "Timing cube_maintain on 300 and on 3000 segments."
	repeat "${builds:?}" time_maintenance 300
	repeat "${builds:?}" time_maintenance 3000
	forget 'growth of partitions'
	count_locks
	drop_growth
}
