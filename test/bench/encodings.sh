# shellcheck shell=bash
# The section that builds cubes on a column of which nearly every row has a value of its own.

drop_many_values() {
	server_recreate_extension
	sql -c 'SET client_min_messages = warning' -c 'DROP TABLE IF EXISTS many_values CASCADE'
}

# time_encoding SUBJECT DEFINITION ENCODING QUERY: the encoding is JSON.
time_encoding() {
	forget "$1"
	server_recreate_extension
	sql -o /dev/null -v definition="$2" -v options="{\"encodings\": {\"value\": $3}}" \
		<<<"SELECT cube_create('many', :'definition', :'options')"
	echo "Building the cube: $1."
	cpu_time "SELECT cube_build('many')" | awk '{ print $1 / 1000 }' | record figures "$1" 'build seconds'
	sql -At -c "SELECT pg_total_relation_size('cuboid_data.many_dictionary') / $many_values.0" |
		record figures "$1" 'dictionary bytes a value'
	sql -At -c "SELECT max(bytes) / $many_values.0 FROM cuboid.cuboids" |
		record figures "$1" 'base cuboid bytes a value'
	repeat 3 cpu_time "$4" | record figures "$1" 'query ms'
}

# time_values NAME EXPRESSION: of the row's number, i.
time_values() {
	local encoding name
	drop_many_values
	sql -c "CREATE TABLE many_values AS
		SELECT i % 50 AS shop, $2 AS value FROM generate_series(1, $many_values) AS i" \
		-c 'VACUUM ANALYZE many_values'
	for encoding in null '"dict"'; do
		name=${encoding//\"/}
		time_encoding "$1 dimension, ${name/null/default}" \
			'SELECT shop, value, count(*) FROM many_values GROUP BY 1, 2' "$encoding" \
			'SELECT max(value::text) FROM (SELECT value FROM many_values WHERE shop = 7 GROUP BY 1) v'
	done
	time_encoding "$1 counted, default" \
		'SELECT shop, count(DISTINCT value) AS value FROM many_values GROUP BY 1' null \
		'SELECT count(DISTINCT value) FROM many_values'
}

section_encodings() {
	local many_values=${MANY_VALUES:-20000000}
	local -x PGOPTIONS='-c cuboid.notice_interval=0 -c client_min_messages=warning'
	time_values bigint 'hashint8extended(i, 1)'
	time_values uuid 'md5(i::text)::uuid'
	time_values md5 'md5(i::text)'
	time_values email "'user' || abs(hashint8extended(i, 1) % 10000000000) || '@example.com'"
	drop_many_values
}
