# shellcheck shell=bash
# The section that measures a cube with no options at all: as planned, as built, as optimized for
# the 13 queries, and as recommended for them.

# time_call SUBJECT FIGURE STATEMENT
time_call() {
	time_sql <<<"$3" | awk '{ print $1 / 1000 }' | record figures "$1" "$2"
}

record_estimates() {
	sql <<'SQL'
INSERT INTO bench.figures
SELECT 'no-options', 'percent of cell estimates within 10%',
       100 * avg((abs(planned.cells - built.cells) <= 0.1 * built.cells)::integer)
FROM bench.planned JOIN cuboid.cuboids AS built USING (cuboid);
INSERT INTO bench.figures
SELECT 'no-options', 'fact table megabytes', pg_table_size('lineorder') / 1e6;
DROP TABLE bench.planned;
SQL
}

measure_optimized() {
	time_call optimized 'optimize seconds' "SELECT cube_optimize('ssb')"

	# The size is to be that of the new blocks alone.
	sql -At -c "SELECT format('VACUUM FULL %s;', oid::regclass) FROM pg_class
		WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r'" | sql -f - -c CHECKPOINT
	record_size optimized
	time_cube_queries optimized
}

record_recommended_size() {
	sql <<'SQL'
INSERT INTO bench.figures
SELECT 'recommended', figure, value
FROM (SELECT count(*), sum(cells) FROM cuboid.cubes) AS built(cubes, cells),
     (SELECT sum(pg_total_relation_size(oid))
      FROM pg_class
      WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r') AS stored(bytes),
LATERAL (VALUES ('cubes', cubes), ('cells', cells), ('megabytes', bytes / 1e6)) AS figures(figure, value);
SQL
}

measure_recommended() {
	server_recreate_extension
	sql -At -v texts="$(cat test/bench/queries/*.sql)" \
		<<<"SELECT cube_recommend(string_to_array(:'texts', ';'))" | sql -o /dev/null -f -
	sql -c CHECKPOINT
	time_call recommended 'build seconds' 'SELECT cube_build(cube) FROM cuboid.cubes'
	sql -c CHECKPOINT
	record_recommended_size
	time_cube_queries recommended
}

section_advice() {
	forget no-options
	forget optimized
	forget recommended
	define_cube '{"groups": null}'
	sql -c 'SET client_min_messages = warning' -c 'DROP TABLE IF EXISTS bench.planned'
	time_call no-options 'plan seconds' "CREATE TABLE bench.planned AS SELECT * FROM cube_plan('ssb')"
	time_build no-options
	record_size no-options
	record_estimates
	time_cube_queries no-options
	measure_optimized
	measure_recommended
}
