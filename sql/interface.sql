-- The public SQL interface.  Later versions may add to it, and must keep all that is listed here.
LOAD 'cuboid';
CREATE TEMPORARY TABLE promised (item text);
COPY promised FROM stdin;
cube_alter(name text, options jsonb) void
cube_build(name text, range_start text DEFAULT NULL::text, range_end text DEFAULT NULL::text, force boolean DEFAULT false) bigint
cube_create(name text, query text, options jsonb DEFAULT '{}'::jsonb) void
cube_definition(name text) text
cube_drop(name text, if_exists boolean DEFAULT false) void
cube_explain(query text) TABLE(cube text, used boolean, cuboid bigint, reason text, hint text, dimensions text[])
cube_fold(name text) bigint
cube_graph(name text) text
cube_import_kylin(model jsonb, cube jsonb, name text DEFAULT NULL::text) void
cube_maintain(IN name text DEFAULT NULL::text)
cube_merge(name text, range_start text DEFAULT NULL::text, range_end text DEFAULT NULL::text) bigint
cube_optimize(name text) bigint
cube_plan(name text) TABLE(cuboid bigint, dimensions text[], layer integer, parent bigint, cells bigint, bytes bigint)
cube_purge(name text, range_start text DEFAULT NULL::text, range_end text DEFAULT NULL::text) bigint
cube_recommend(queries text[]) SETOF text
cube_recommend(queries text[], budget text) SETOF text
cube_reset_workload(name text) void
cube_verify(name text) TABLE(segment bigint, cuboid bigint, fault text)
cuboid.allow_stale = off
cuboid.auto_refresh = on
cuboid.change_log_limit = 200000
cuboid.cubes.cube text
cuboid.cubes.owner regrole
cuboid.cubes.fact regclass
cuboid.cubes.status text
cuboid.cubes.dimensions text[]
cuboid.cubes.derived text[]
cuboid.cubes.measures text[]
cuboid.cubes.segments bigint
cuboid.cubes.dirty_segments bigint
cuboid.cubes.rows bigint
cuboid.cubes.cuboids bigint
cuboid.cubes.cells bigint
cuboid.cubes.bytes bigint
cuboid.cubes.options jsonb
cuboid.cubes.definition regclass
cuboid.cubes.fault text
cuboid.cubes.pending_changes bigint
cuboid.cubes.refreshed timestamp with time zone
cuboid.cubes.last_error text
cuboid.cuboids.cube text
cuboid.cuboids.cuboid bigint
cuboid.cuboids.dimensions text[]
cuboid.cuboids.layer integer
cuboid.cuboids.parent bigint
cuboid.cuboids.cells bigint
cuboid.cuboids.bytes bigint
cuboid.cuboids.segments integer
cuboid.erase_after = 604800
cuboid.force = off
cuboid.notice_interval = 5
cuboid.job_steps.cube text
cuboid.job_steps.job bigint
cuboid.job_steps.step bigint
cuboid.job_steps.phase integer
cuboid.job_steps.name text
cuboid.job_steps.rows bigint
cuboid.job_steps.duration interval
cuboid.job_steps.detail text
cuboid.jobs.cube text
cuboid.jobs.job bigint
cuboid.jobs.kind text
cuboid.jobs.started timestamp with time zone
cuboid.jobs.duration interval
cuboid.jobs.rows bigint
cuboid.jobs.segments_added integer
cuboid.jobs.segments_dropped integer
cuboid.progress.cube text
cuboid.progress.job bigint
cuboid.progress.pid integer
cuboid.progress.started timestamp with time zone
cuboid.progress.phase text
cuboid.progress.layer integer
cuboid.progress.cuboids_done integer
cuboid.progress.cuboids_total integer
cuboid.progress.rows_done bigint
cuboid.progress.rows_total bigint
cuboid.rewrite = on
cuboid.segments.cube text
cuboid.segments.segment bigint
cuboid.segments.range_start text
cuboid.segments.range_end text
cuboid.segments.rows bigint
cuboid.segments.cuboids integer
cuboid.segments.cells bigint
cuboid.segments.bytes bigint
cuboid.segments.dirty boolean
cuboid.segments.reason text
cuboid.segments.job bigint
cuboid.segments.shard bigint
cuboid.segments.node text
cuboid.shards_at_once = 4
cuboid.snapshot_size_limit = 300
cuboid.snapshots.cube text
cuboid.snapshots.lookup text
cuboid.snapshots.rows bigint
cuboid.snapshots.bytes bigint
cuboid.snapshots.dirty boolean
cuboid.snapshots.reason text
cuboid.snapshots.job bigint
cuboid.workload.cube text
cuboid.workload.dimensions text[]
cuboid.workload.cuboid bigint
cuboid.workload.hits bigint
cuboid.workload.cells_read bigint
cuboid.workload.misses bigint
cuboid.workload.reason text
cuboid.workload.latest timestamp with time zone
cuboid_approx_count_distinct(value anyelement) bigint
cuboid_approx_count_distinct(value anyelement, bits integer) bigint
cuboid_approx_percentile(value double precision, fraction double precision) double precision
cuboid_children(cuboid bigint, cuboids bigint[]) bigint[]
cuboid_children(cuboids bigint[]) TABLE(cuboid bigint, children bigint[])
cuboid_depth(cuboids bigint[]) integer
cuboid_depth_agg(cuboid bigint) integer
cuboid_dict_agg(value numeric) cuboid_number_trie
cuboid_dict_agg(value text) cuboid_trie
cuboid_dict_count(dict cuboid_number_trie) integer
cuboid_dict_count(dict cuboid_trie) integer
cuboid_dict_id(dict cuboid_number_trie, value numeric, rounding integer DEFAULT 0) integer
cuboid_dict_id(dict cuboid_trie, value text, rounding integer DEFAULT 0) integer
cuboid_dict_merge(a cuboid_number_trie, b cuboid_number_trie) cuboid_number_trie
cuboid_dict_merge(a cuboid_trie, b cuboid_trie) cuboid_trie
cuboid_dict_value(dict cuboid_number_trie, id bigint) numeric
cuboid_dict_value(dict cuboid_trie, id bigint) text
cuboid_dict_values(dict cuboid_number_trie) SETOF numeric
cuboid_dict_values(dict cuboid_trie) SETOF text
cuboid_intersect_count(id anyelement, tag anycompatible, tags anycompatiblearray) bigint
cuboid_lattice(dimensions text[], groups jsonb DEFAULT NULL::jsonb) TABLE(cuboid bigint, dimensions text[], layer integer, parent bigint)
cuboid_top_n(key anyelement, weight numeric, n integer) jsonb
\.

CREATE TEMPORARY VIEW present AS
SELECT proname || '(' || pg_get_function_arguments(oid) || ')'
       || coalesce(' ' || pg_get_function_result(oid), '')
FROM pg_proc WHERE proname ~ '^cub(e|oid)_' AND pronamespace = 'public'::regnamespace
UNION ALL
SELECT attrelid::regclass || '.' || attname || ' ' || format_type(atttypid, NULL)
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE relnamespace = 'cuboid'::regnamespace AND relkind = 'v'
UNION ALL
SELECT name || ' = ' || boot_val FROM pg_settings WHERE name ~ '^cuboid\.';

SELECT count(*) AS promised FROM promised;
SELECT item AS missing FROM promised EXCEPT TABLE present;
