\echo Use "CREATE EXTENSION cuboid" to load this file. \quit

-- It is there already if the extension is being installed in it.
DO $$ BEGIN IF current_schema() <> 'cuboid' THEN CREATE SCHEMA cuboid; END IF; END $$;
COMMENT ON SCHEMA cuboid IS 'catalog and support functions of the cuboid extension';
GRANT USAGE ON SCHEMA cuboid TO PUBLIC;

CREATE SCHEMA cuboid_data;
COMMENT ON SCHEMA cuboid_data IS 'stored cubes, each readable by its owner alone';
GRANT USAGE ON SCHEMA cuboid_data TO PUBLIC;

CREATE FUNCTION cuboid_children(cuboid bigint, cuboids bigint[]) RETURNS bigint[]
	AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_children(bigint, bigint[]) IS
	'direct children of a cuboid within a set, descending';

CREATE FUNCTION cuboid_children(cuboids bigint[]) RETURNS TABLE (cuboid bigint, children bigint[])
	AS 'MODULE_PATHNAME', 'cuboid_children_of_all' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_children(bigint[]) IS 'every cuboid of a set with its direct children';

CREATE FUNCTION cuboid_depth(cuboids bigint[]) RETURNS integer
	AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_depth(bigint[]) IS 'edges on the longest chain in a set of cuboids';

CREATE AGGREGATE cuboid_depth_agg(cuboid bigint) (
	STYPE = bigint[], SFUNC = pg_catalog.array_append, FINALFUNC = cuboid_depth, PARALLEL = SAFE);
COMMENT ON AGGREGATE cuboid_depth_agg(bigint) IS 'edges on the longest chain among the cuboids';

CREATE FUNCTION cuboid_lattice(dimensions text[], groups jsonb DEFAULT NULL)
	RETURNS TABLE (cuboid bigint, dimensions text[], layer integer, parent bigint)
	AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_lattice(text[], jsonb) IS
	'every cuboid that the aggregation groups allow';

-- Trie dictionaries.  They are stored uncompressed, so that a copy in memory is read in place.

CREATE TYPE cuboid_trie;

CREATE FUNCTION cuboid.trie_in(cstring) RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_in(cstring) IS 'I/O';

CREATE FUNCTION cuboid.trie_out(cuboid_trie) RETURNS cstring
    AS 'MODULE_PATHNAME', 'cuboid_trie_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_out(cuboid_trie) IS 'I/O';

CREATE FUNCTION cuboid.trie_recv(internal) RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_recv' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_recv(internal) IS 'I/O';

CREATE FUNCTION cuboid.trie_send(cuboid_trie) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_trie_send' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_send(cuboid_trie) IS 'I/O';

CREATE TYPE cuboid_trie (
    INPUT = cuboid.trie_in, OUTPUT = cuboid.trie_out,
    RECEIVE = cuboid.trie_recv, SEND = cuboid.trie_send,
    STORAGE = external
);
COMMENT ON TYPE cuboid_trie IS 'dictionary that numbers text values from 0 in byte order';

CREATE FUNCTION cuboid.trie_add(internal, text) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_trie_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_add(internal, text) IS 'aggregate transition function';

CREATE FUNCTION cuboid.trie_final(internal) RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_dict_agg(value text) (
    SFUNC = cuboid.trie_add, STYPE = internal, FINALFUNC = cuboid.trie_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_dict_agg(text) IS 'dictionary of the distinct non-null values';

CREATE FUNCTION cuboid_dict_id(dict cuboid_trie, value text, rounding integer DEFAULT 0)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_trie_id' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_id(cuboid_trie, text, integer)
    IS 'id of a value; if it is absent, null or the id of the next lower (-1) or higher (+1)';

CREATE FUNCTION cuboid_dict_value(dict cuboid_trie, id bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'cuboid_trie_value' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_value(cuboid_trie, bigint) IS 'value with an id, or null';

CREATE FUNCTION cuboid_dict_values(dict cuboid_trie) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'cuboid_trie_values' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_values(cuboid_trie) IS 'all values, in the order of their ids';

CREATE FUNCTION cuboid_dict_count(dict cuboid_trie) RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_trie_count' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_count(cuboid_trie) IS 'number of values';

CREATE FUNCTION cuboid_dict_merge(a cuboid_trie, b cuboid_trie)
    RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_merge' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_merge(cuboid_trie, cuboid_trie)
    IS 'dictionary of the values of both, numbered afresh';

CREATE TYPE cuboid_number_trie;

CREATE FUNCTION cuboid.number_trie_in(cstring) RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_in(cstring) IS 'I/O';

CREATE FUNCTION cuboid.number_trie_out(cuboid_number_trie) RETURNS cstring
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_out(cuboid_number_trie) IS 'I/O';

CREATE FUNCTION cuboid.number_trie_recv(internal) RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_recv' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_recv(internal) IS 'I/O';

CREATE FUNCTION cuboid.number_trie_send(cuboid_number_trie) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_send' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_send(cuboid_number_trie) IS 'I/O';

CREATE TYPE cuboid_number_trie (
    INPUT = cuboid.number_trie_in, OUTPUT = cuboid.number_trie_out,
    RECEIVE = cuboid.number_trie_recv, SEND = cuboid.number_trie_send,
    STORAGE = external
);
COMMENT ON TYPE cuboid_number_trie IS 'dictionary that numbers numeric values from 0 in numeric order';

CREATE FUNCTION cuboid.number_trie_add(internal, numeric) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_add(internal, numeric) IS 'aggregate transition function';

CREATE FUNCTION cuboid.number_trie_final(internal) RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_dict_agg(value numeric) (
    SFUNC = cuboid.number_trie_add, STYPE = internal, FINALFUNC = cuboid.number_trie_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_dict_agg(numeric) IS 'dictionary of the distinct non-null values';

CREATE FUNCTION cuboid_dict_id(dict cuboid_number_trie, value numeric, rounding integer DEFAULT 0)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_id' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_id(cuboid_number_trie, numeric, integer)
    IS 'id of a value; if it is absent, null or the id of the next lower (-1) or higher (+1)';

CREATE FUNCTION cuboid_dict_value(dict cuboid_number_trie, id bigint) RETURNS numeric
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_value' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_value(cuboid_number_trie, bigint) IS 'value with an id, or null';

CREATE FUNCTION cuboid_dict_values(dict cuboid_number_trie) RETURNS SETOF numeric
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_values' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_values(cuboid_number_trie) IS 'all values, in the order of their ids';

CREATE FUNCTION cuboid_dict_count(dict cuboid_number_trie) RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_trie_count' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_count(cuboid_number_trie) IS 'number of values';

CREATE FUNCTION cuboid_dict_merge(a cuboid_number_trie, b cuboid_number_trie)
    RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_merge' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_merge(cuboid_number_trie, cuboid_number_trie)
    IS 'dictionary of the values of both, numbered afresh';

-- Sketch aggregates.

CREATE FUNCTION cuboid.sketch_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_sketch_deserialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.sketch_deserialize(bytea, internal)
    IS 'aggregate deserialization function';

CREATE FUNCTION cuboid.hll_add(internal, anyelement) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_hll_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_add(internal, anyelement) IS 'aggregate transition function';

CREATE FUNCTION cuboid.hll_add(internal, anyelement, integer) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_hll_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_add(internal, anyelement, integer)
    IS 'aggregate transition function';

CREATE FUNCTION cuboid.hll_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_hll_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION cuboid.hll_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_hll_serialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_serialize(internal) IS 'aggregate serialization function';

CREATE FUNCTION cuboid.hll_final(internal) RETURNS bigint
    AS 'MODULE_PATHNAME', 'cuboid_hll_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_approx_count_distinct(value anyelement) (
    SFUNC = cuboid.hll_add, STYPE = internal, SSPACE = 4096, FINALFUNC = cuboid.hll_final,
    COMBINEFUNC = cuboid.hll_combine, SERIALFUNC = cuboid.hll_serialize,
    DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_approx_count_distinct(anyelement)
    IS 'about how many distinct non-null values there are';

CREATE AGGREGATE cuboid_approx_count_distinct(value anyelement, bits integer) (
    SFUNC = cuboid.hll_add, STYPE = internal, SSPACE = 4096, FINALFUNC = cuboid.hll_final,
    COMBINEFUNC = cuboid.hll_combine, SERIALFUNC = cuboid.hll_serialize,
    DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_approx_count_distinct(anyelement, integer)
    IS 'about how many distinct non-null values there are, from 2^bits registers';

CREATE FUNCTION cuboid.tdigest_add(internal, float8, float8) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_tdigest_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_add(internal, float8, float8)
    IS 'aggregate transition function';

CREATE FUNCTION cuboid.tdigest_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_tdigest_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION cuboid.tdigest_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_tdigest_serialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_serialize(internal) IS 'aggregate serialization function';

CREATE FUNCTION cuboid.tdigest_final(internal) RETURNS float8
    AS 'MODULE_PATHNAME', 'cuboid_tdigest_final' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_approx_percentile(value float8, fraction float8) (
    SFUNC = cuboid.tdigest_add, STYPE = internal, SSPACE = 8192, FINALFUNC = cuboid.tdigest_final,
    COMBINEFUNC = cuboid.tdigest_combine, SERIALFUNC = cuboid.tdigest_serialize,
    DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_approx_percentile(float8, float8)
    IS 'about the value that percentile_cont would give';

CREATE FUNCTION cuboid.top_n_add(internal, anyelement, numeric, integer) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_top_n_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_add(internal, anyelement, numeric, integer)
    IS 'aggregate transition function';

CREATE FUNCTION cuboid.top_n_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_top_n_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION cuboid.top_n_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_top_n_serialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_serialize(internal) IS 'aggregate serialization function';

CREATE FUNCTION cuboid.top_n_final(internal) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'cuboid_top_n_final' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_top_n(key anyelement, weight numeric, n integer) (
    SFUNC = cuboid.top_n_add, STYPE = internal, SSPACE = 32768, FINALFUNC = cuboid.top_n_final,
    COMBINEFUNC = cuboid.top_n_combine, SERIALFUNC = cuboid.top_n_serialize,
    DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_top_n(anyelement, numeric, integer)
    IS 'the n keys with the largest sums of weights, each with its sum and a bound on the error';

CREATE FUNCTION cuboid.intersect_add(internal, anyelement, anycompatible, anycompatiblearray)
    RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_intersect_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.intersect_add(internal, anyelement, anycompatible, anycompatiblearray)
    IS 'aggregate transition function';

CREATE FUNCTION cuboid.intersect_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_intersect_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.intersect_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION cuboid.intersect_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_intersect_serialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.intersect_serialize(internal) IS 'aggregate serialization function';

CREATE FUNCTION cuboid.intersect_final(internal) RETURNS bigint
    AS 'MODULE_PATHNAME', 'cuboid_intersect_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.intersect_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_intersect_count(id anyelement, tag anycompatible, tags anycompatiblearray) (
    SFUNC = cuboid.intersect_add, STYPE = internal, SSPACE = 32768, FINALFUNC = cuboid.intersect_final,
    COMBINEFUNC = cuboid.intersect_combine, SERIALFUNC = cuboid.intersect_serialize,
    DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_intersect_count(anyelement, anycompatible, anycompatiblearray)
    IS 'exactly how many distinct ids occur with every one of the tags';
-- What rewritten queries call.

CREATE TYPE cuboid.state;
CREATE FUNCTION cuboid.state_in(cstring) RETURNS cuboid.state
    AS 'MODULE_PATHNAME', 'cuboid_state_refuse' LANGUAGE c IMMUTABLE STRICT;
CREATE FUNCTION cuboid.state_out(cuboid.state) RETURNS cstring
    AS 'MODULE_PATHNAME', 'cuboid_state_refuse' LANGUAGE c IMMUTABLE STRICT;
CREATE TYPE cuboid.state (INPUT = cuboid.state_in, OUTPUT = cuboid.state_out, STORAGE = external);
COMMENT ON FUNCTION cuboid.state_in IS 'refuses all input';
COMMENT ON FUNCTION cuboid.state_out IS 'refuses all output';
COMMENT ON TYPE cuboid.state IS 'partial value of a measure, which only the scan of a cube makes';

CREATE AGGREGATE cuboid.add_counts(bigint)
    (SFUNC = int8pl, STYPE = bigint, INITCOND = 0, PARALLEL = safe);
COMMENT ON AGGREGATE cuboid.add_counts(bigint) IS 'rolls up counts';

CREATE AGGREGATE cuboid.add_sums(bigint) (SFUNC = int8pl, STYPE = bigint, PARALLEL = safe);
COMMENT ON AGGREGATE cuboid.add_sums(bigint) IS 'rolls up sums of integers';

CREATE AGGREGATE cuboid.add_moments(float8[])
    (SFUNC = float8_combine, STYPE = float8[], INITCOND = '{0,0,0}', PARALLEL = safe);
COMMENT ON AGGREGATE cuboid.add_moments(float8[]) IS 'rolls up variances of floats';

CREATE FUNCTION cuboid.count_members_step(internal, cuboid.state) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_count_members_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION cuboid.count_members_final(internal) RETURNS bigint
    AS 'MODULE_PATHNAME', 'cuboid_count_members_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE AGGREGATE cuboid.count_members(cuboid.state)
    (SFUNC = cuboid.count_members_step, STYPE = internal, FINALFUNC = cuboid.count_members_final,
     PARALLEL = safe);
COMMENT ON FUNCTION cuboid.count_members_step IS 'transition function of cuboid.count_members';
COMMENT ON FUNCTION cuboid.count_members_final IS 'final function of cuboid.count_members';
COMMENT ON AGGREGATE cuboid.count_members(cuboid.state) IS 'rolls up distinct counts';

CREATE FUNCTION cuboid.variance(count bigint, sum numeric, squares numeric, sample boolean,
                                root boolean) RETURNS numeric
    AS 'MODULE_PATHNAME', 'cuboid_variance' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.variance IS 'variance or standard deviation from sums';


-- The last argument keeps SQL from calling it, and so from seeing values that a query did not select.
CREATE FUNCTION cuboid.decode(token bigint, type anyelement, internal) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'cuboid_decode' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cuboid.decode IS 'value of a dimension that a query has grouped by its code';
-- The aggregates that a rewritten query rolls up a cube's sketches with.

CREATE FUNCTION cuboid.hll_rollup_step(internal, cuboid.state) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_hll_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_rollup_step IS 'aggregate transition function';

CREATE AGGREGATE cuboid.hll_rollup(cuboid.state) (
    SFUNC = cuboid.hll_rollup_step, STYPE = internal, SSPACE = 4096, FINALFUNC = cuboid.hll_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.hll_rollup(cuboid.state) IS 'rolls up approximate distinct counts';

CREATE FUNCTION cuboid.tdigest_rollup_step(internal, cuboid.state, float8) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_tdigest_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_rollup_step IS 'aggregate transition function';

CREATE AGGREGATE cuboid.tdigest_rollup(cuboid.state, fraction float8) (
    SFUNC = cuboid.tdigest_rollup_step, STYPE = internal, SSPACE = 8192,
    FINALFUNC = cuboid.tdigest_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.tdigest_rollup(cuboid.state, float8) IS 'rolls up percentiles';

CREATE FUNCTION cuboid.top_n_rollup_step(internal, cuboid.state, integer) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_top_n_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_rollup_step IS 'aggregate transition function';

CREATE AGGREGATE cuboid.top_n_rollup(cuboid.state, n integer) (
    SFUNC = cuboid.top_n_rollup_step, STYPE = internal, SSPACE = 32768,
    FINALFUNC = cuboid.top_n_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.top_n_rollup(cuboid.state, integer) IS 'rolls up top keys';
CREATE SEQUENCE cuboid.cube_ids;
COMMENT ON SEQUENCE cuboid.cube_ids IS 'ids of cubes';
SELECT pg_catalog.pg_extension_config_dump('cuboid.cube_ids', '');

CREATE TABLE cuboid.cube_catalog (
	id bigint PRIMARY KEY,
	name text COLLATE "C" NOT NULL UNIQUE,
	definition regclass NOT NULL,
	fact regclass NOT NULL,
	options jsonb NOT NULL
);
COMMENT ON TABLE cuboid.cube_catalog IS 'the cubes of this database; see the view cuboid.cubes';
SELECT pg_catalog.pg_extension_config_dump('cuboid.cube_catalog', '');

CREATE SEQUENCE cuboid.segment_ids;
COMMENT ON SEQUENCE cuboid.segment_ids IS 'ids of segments';
SELECT pg_catalog.pg_extension_config_dump('cuboid.segment_ids', '');

CREATE SEQUENCE cuboid.segment_revisions;
COMMENT ON SEQUENCE cuboid.segment_revisions IS 'tells apart the versions of a segment''s row';
SELECT pg_catalog.pg_extension_config_dump('cuboid.segment_revisions', '');

-- The columns are the fields of a Segment, in src/catalog/segment.h.
CREATE TABLE cuboid.segment_catalog (
	cube_id bigint,
	id bigint,
	revision bigint NOT NULL,
	job bigint NOT NULL,
	range_start bigint NOT NULL,
	range_end bigint NOT NULL,
	flags bigint NOT NULL,
	rows bigint NOT NULL,
	rows_checksum bigint NOT NULL,
	format bigint NOT NULL,
	written bigint NOT NULL,
	unmatched bigint NOT NULL,
	generation bigint NOT NULL,
	version bigint NOT NULL,
	checksum bigint NOT NULL,
	fingerprints bigint[] NOT NULL,
	waiting bigint[] NOT NULL,
	code_limits bigint[] NOT NULL,
	key_order bigint[] NOT NULL,
	slot_extents bigint[] NOT NULL,
	cuboids bigint[] NOT NULL,
	PRIMARY KEY (cube_id, id)
);
COMMENT ON TABLE cuboid.segment_catalog IS 'the built ranges; see the view cuboid.segments';
SELECT pg_catalog.pg_extension_config_dump('cuboid.segment_catalog', '');

-- Backends cache both tables, and must learn of the rows that a restore copies in.
CREATE FUNCTION cuboid.catalog_changed() RETURNS trigger
	AS 'MODULE_PATHNAME', 'cuboid_catalog_changed' LANGUAGE c;
COMMENT ON FUNCTION cuboid.catalog_changed IS 'makes every backend read the catalog again';

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON cuboid.cube_catalog
	EXECUTE FUNCTION cuboid.catalog_changed();
ALTER TABLE cuboid.cube_catalog ENABLE ALWAYS TRIGGER changed;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON cuboid.segment_catalog
	EXECUTE FUNCTION cuboid.catalog_changed();
ALTER TABLE cuboid.segment_catalog ENABLE ALWAYS TRIGGER changed;

-- A mark says that a source of a cube was written, and commits or rolls back with the write.
-- Marks are not dumped: a restored cube is stale as a whole.
CREATE TABLE cuboid.marks (
    cube_id bigint NOT NULL,
    lane bigint NOT NULL,
    grain bigint NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX marks_index ON cuboid.marks (cube_id, lane, grain);
ALTER TABLE cuboid.marks REPLICA IDENTITY FULL;
COMMENT ON TABLE cuboid.marks IS 'writes to the sources of cubes that no build has seen yet';
COMMENT ON INDEX cuboid.marks_index IS 'finds the first mark in a range';

-- The conditions of the triggers on sources.  Every writer calls them, so they can only add marks.
CREATE FUNCTION cuboid.mark_source(cube_id bigint, source integer) RETURNS boolean
    AS 'MODULE_PATHNAME', 'cuboid_mark_source' LANGUAGE C STRICT;
COMMENT ON FUNCTION cuboid.mark_source IS 'marks a whole source as written, and returns false';

CREATE FUNCTION cuboid.mark_fact(cube_id bigint, format text, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'cuboid_mark_fact' LANGUAGE C;
COMMENT ON FUNCTION cuboid.mark_fact IS
    'marks the facts with this value of the partition column as written, and returns false';

CREATE FUNCTION cuboid.mark_key(cube_id bigint, source integer, VARIADIC "any") RETURNS boolean
    AS 'MODULE_PATHNAME', 'cuboid_mark_key' LANGUAGE C STRICT;
COMMENT ON FUNCTION cuboid.mark_key IS 'marks a key as new in a lookup, and returns false';

CREATE FUNCTION cuboid.watch() RETURNS trigger
    AS 'MODULE_PATHNAME', 'cuboid_watch' LANGUAGE C;
COMMENT ON FUNCTION cuboid.watch IS 'function of the triggers that watch the sources of cubes';

-- Writes must not fail where new functions are withheld from PUBLIC by default.
GRANT EXECUTE ON FUNCTION cuboid.mark_source, cuboid.mark_fact, cuboid.mark_key, cuboid.watch
    TO PUBLIC;
CREATE SEQUENCE cuboid.job_ids;
COMMENT ON SEQUENCE cuboid.job_ids IS 'ids of jobs, which also name states of dictionaries';
SELECT pg_catalog.pg_extension_config_dump('cuboid.job_ids', '');

CREATE TABLE cuboid.job_catalog (
	cube_id bigint,
	id bigint,
	kind text NOT NULL,
	started timestamptz NOT NULL,
	duration interval NOT NULL,
	rows bigint NOT NULL,
	segments_added integer NOT NULL,
	segments_dropped integer NOT NULL,
	PRIMARY KEY (cube_id, id)
);
COMMENT ON TABLE cuboid.job_catalog IS 'the latest jobs of each cube; see the view cuboid.jobs';
SELECT pg_catalog.pg_extension_config_dump('cuboid.job_catalog', '');

CREATE TABLE cuboid.step_catalog (
	cube_id bigint,
	job bigint,
	step bigint,
	phase integer NOT NULL,
	name text NOT NULL,
	rows bigint NOT NULL,
	duration interval NOT NULL,
	detail text,
	PRIMARY KEY (cube_id, job, step)
);
COMMENT ON TABLE cuboid.step_catalog IS 'the steps of those jobs; see the view cuboid.job_steps';
SELECT pg_catalog.pg_extension_config_dump('cuboid.step_catalog', '');

CREATE TABLE cuboid.demand_catalog (
	cube_id bigint,
	cuboid bigint,
	format bigint NOT NULL,
	weight double precision NOT NULL,
	PRIMARY KEY (cube_id, cuboid)
);
COMMENT ON TABLE cuboid.demand_catalog IS 'the dimension sets that cube_optimize last planned for';
SELECT pg_catalog.pg_extension_config_dump('cuboid.demand_catalog', '');
-- Each of these describes one cube, so that a view that is asked about one loads no other.
CREATE FUNCTION cuboid.cube_id(definition regclass) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_id' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION cuboid.cube_id IS 'the cube that has this definition';

CREATE FUNCTION cuboid.model_of(cube_id bigint)
	RETURNS TABLE (owner regrole, dimensions text[], derived text[], measures text[],
	               enabled boolean, may_inspect boolean, fault text)
	AS 'MODULE_PATHNAME', 'cuboid_model_of' LANGUAGE c STABLE STRICT ROWS 1;
COMMENT ON FUNCTION cuboid.model_of IS 'what a cube is made of; see the view cuboid.cubes';

CREATE FUNCTION cuboid.segments_of(cube_id bigint)
	RETURNS TABLE (segment bigint, range_start text, range_end text, rows bigint, cuboids integer,
	               cells bigint, bytes bigint, reason text, job bigint, is_gap boolean,
	               shard bigint, node text)
	AS 'MODULE_PATHNAME', 'cuboid_segments_of' LANGUAGE c STABLE STRICT ROWS 10;
COMMENT ON FUNCTION cuboid.segments_of IS 'segments of a cube; see the view cuboid.segments';

CREATE FUNCTION cuboid.cuboids_of(cube_id bigint)
	RETURNS TABLE (cuboid bigint, dimensions text[], layer integer, parent bigint, cells bigint,
	               bytes bigint, segments integer)
	AS 'MODULE_PATHNAME', 'cuboid_cuboids_of' LANGUAGE c STABLE STRICT ROWS 10;
COMMENT ON FUNCTION cuboid.cuboids_of IS 'cuboids of a cube; see the view cuboid.cuboids';

-- A range that was found empty, and that nobody asked for, is of interest only once it has rows.
CREATE VIEW cuboid.segments AS
SELECT c.name COLLATE "default" AS cube, s.segment, s.range_start, s.range_end, s.rows, s.cuboids,
       s.cells, s.bytes, s.reason IS NOT NULL AS dirty, s.reason, s.job, s.shard, s.node
FROM cuboid.cube_catalog c, cuboid.segments_of(c.id) s
WHERE NOT s.is_gap OR s.reason IS NOT NULL;
COMMENT ON VIEW cuboid.segments IS 'the built ranges of each cube, and whether they are dirty';

CREATE VIEW cuboid.cuboids AS
SELECT c.name COLLATE "default" AS cube, s.*
FROM cuboid.cube_catalog c, cuboid.cuboids_of(c.id) s;
COMMENT ON VIEW cuboid.cuboids IS 'the stored cuboids of each cube, summed over its segments';

CREATE VIEW cuboid.cubes AS
SELECT c.name COLLATE "default" AS cube, m.owner, c.fact,
       CASE WHEN m.fault IS NOT NULL THEN 'broken'
            WHEN NOT m.enabled THEN 'disabled'
            WHEN s.built = 0 THEN 'unbuilt'
            WHEN s.dirty_segments > 0 THEN 'dirty'
            WHEN s.dirty_segments = 0 THEN 'ready' END AS status,
       m.dimensions, m.derived, m.measures, s.segments, s.dirty_segments, s.rows,
       CASE WHEN m.may_inspect THEN (SELECT count(*) FROM cuboid.cuboids_of(c.id)) END AS cuboids,
       s.cells, s.bytes, c.options, c.definition, m.fault
FROM cuboid.cube_catalog c
CROSS JOIN cuboid.model_of(c.id) m
LEFT JOIN LATERAL (
	SELECT count(segment) AS built,
	       count(*) FILTER (WHERE NOT is_gap OR reason IS NOT NULL) AS segments,
	       count(reason) AS dirty_segments, coalesce(sum(rows), 0)::bigint AS rows,
	       coalesce(sum(cells), 0)::bigint AS cells, coalesce(sum(bytes), 0)::bigint AS bytes
	FROM cuboid.segments_of(c.id)) s ON m.may_inspect;
COMMENT ON VIEW cuboid.cubes IS 'the cubes of this database, with their state and size';

CREATE FUNCTION cuboid.snapshots_of(cube_id bigint) RETURNS TABLE (id bigint, lookup text)
	AS 'MODULE_PATHNAME', 'cuboid_snapshots_of' LANGUAGE c STABLE STRICT ROWS 3;
COMMENT ON FUNCTION cuboid.snapshots_of IS 'snapshots of a cube; see the view cuboid.snapshots';

CREATE VIEW cuboid.snapshots AS
SELECT c.name COLLATE "default" AS cube, l.lookup, s.rows, s.bytes, s.reason IS NOT NULL AS dirty,
       s.reason, s.job
FROM cuboid.cube_catalog c, cuboid.snapshots_of(c.id) l, cuboid.segments_of(l.id) s;
COMMENT ON VIEW cuboid.snapshots IS 'the stored lookups that derived dimensions come from';

GRANT SELECT ON cuboid.snapshots, cuboid.cubes, cuboid.segments, cuboid.cuboids TO PUBLIC;

CREATE FUNCTION cube_create(name text, query text, options jsonb DEFAULT '{}') RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_create' LANGUAGE c;
COMMENT ON FUNCTION cube_create(text, text, jsonb) IS 'checks and stores the definition of a cube';

CREATE FUNCTION cube_alter(name text, options jsonb) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_alter' LANGUAGE c;
COMMENT ON FUNCTION cube_alter(text, jsonb) IS 'changes options of a cube; null resets one';

CREATE FUNCTION cube_drop(name text, if_exists boolean DEFAULT false) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_drop' LANGUAGE c;
COMMENT ON FUNCTION cube_drop(text, boolean) IS 'removes a cube and all that it stores';

CREATE FUNCTION cube_definition(name text) RETURNS text
	AS 'MODULE_PATHNAME', 'cuboid_cube_definition' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION cube_definition(text) IS 'the call that creates a cube again';

CREATE FUNCTION cuboid.after_drop() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'cuboid_after_drop' LANGUAGE c;
COMMENT ON FUNCTION cuboid.after_drop IS 'function of the event trigger cuboid_after_drop';

CREATE EVENT TRIGGER cuboid_after_drop ON sql_drop EXECUTE FUNCTION cuboid.after_drop();
ALTER EVENT TRIGGER cuboid_after_drop ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_after_drop IS 'drops a cube whose definition was dropped';

CREATE FUNCTION cuboid.before_alter() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'cuboid_before_alter' LANGUAGE c;
COMMENT ON FUNCTION cuboid.before_alter IS 'function of the event trigger cuboid_before_alter';

CREATE EVENT TRIGGER cuboid_before_alter ON ddl_command_start
	WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE')
	EXECUTE FUNCTION cuboid.before_alter();
ALTER EVENT TRIGGER cuboid_before_alter ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_before_alter IS 'follows the renaming of a partition column';

CREATE FUNCTION cuboid.after_alter() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'cuboid_after_alter' LANGUAGE c;
COMMENT ON FUNCTION cuboid.after_alter IS 'function of the event trigger cuboid_after_alter';

CREATE EVENT TRIGGER cuboid_after_alter ON ddl_command_end
	WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW')
	EXECUTE FUNCTION cuboid.after_alter();
ALTER EVENT TRIGGER cuboid_after_alter ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_after_alter IS 'gives a cube to the new owner of its definition';

CREATE FUNCTION cube_build(name text, range_start text DEFAULT NULL, range_end text DEFAULT NULL,
		force boolean DEFAULT false) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_build' LANGUAGE c;
COMMENT ON FUNCTION cube_build(text, text, text, boolean) IS
	'build what is missing or dirty in a cube, or in a range of it';

CREATE FUNCTION cube_merge(name text, range_start text DEFAULT NULL, range_end text DEFAULT NULL)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_cube_merge' LANGUAGE c;
COMMENT ON FUNCTION cube_merge(text, text, text) IS
	'merge the segments within a range, without reading the source';

CREATE FUNCTION cube_purge(name text, range_start text DEFAULT NULL, range_end text DEFAULT NULL)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_cube_purge' LANGUAGE c;
COMMENT ON FUNCTION cube_purge(text, text, text) IS 'drop the segments within a range';

CREATE PROCEDURE cube_maintain(name text DEFAULT NULL)
	AS 'MODULE_PATHNAME', 'cuboid_cube_maintain' LANGUAGE c;
COMMENT ON PROCEDURE cube_maintain(text) IS
	'build, merge and expire one cube or all of one''s own, committing after each segment';

CREATE FUNCTION cube_verify(name text) RETURNS TABLE (segment bigint, cuboid bigint, fault text)
	AS 'MODULE_PATHNAME', 'cuboid_cube_verify' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION cube_verify(text) IS
	'check the stored cuboids against their checksums and the source; a row for each fault';

CREATE VIEW cuboid.jobs WITH (security_barrier) AS
	SELECT c.name AS cube, j.id AS job, j.kind, j.started, j.duration, j.rows, j.segments_added,
		j.segments_dropped
	FROM cuboid.job_catalog j
	JOIN cuboid.cube_catalog c ON c.id = j.cube_id
	JOIN pg_catalog.pg_class d ON d.oid = c.definition
	WHERE pg_catalog.pg_has_role(d.relowner, 'USAGE')
		OR pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE');
COMMENT ON VIEW cuboid.jobs IS 'the last 100 jobs of each cube';
GRANT SELECT ON cuboid.jobs TO PUBLIC;

CREATE VIEW cuboid.job_steps WITH (security_barrier) AS
	SELECT j.cube, j.job, s.step, s.phase, s.name, s.rows, s.duration, s.detail
	FROM cuboid.jobs j
	JOIN cuboid.step_catalog s ON s.job = j.job;
COMMENT ON VIEW cuboid.job_steps IS 'the steps of those jobs, with their rows and time';
GRANT SELECT ON cuboid.job_steps TO PUBLIC;

CREATE FUNCTION cuboid.running_jobs()
	RETURNS TABLE (cube text, job bigint, pid integer, started timestamptz, phase text,
		layer integer, cuboids_done integer, cuboids_total integer, rows_done bigint,
		rows_total bigint)
	AS 'MODULE_PATHNAME', 'cuboid_running_jobs' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION cuboid.running_jobs() IS 'the rows of the view cuboid.progress';

CREATE VIEW cuboid.progress AS SELECT * FROM cuboid.running_jobs();
COMMENT ON VIEW cuboid.progress IS 'how far the running builds and merges are';
GRANT SELECT ON cuboid.progress TO PUBLIC;
CREATE FUNCTION cube_import_kylin(model jsonb, cube jsonb, name text DEFAULT NULL) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_import_kylin' LANGUAGE c;
COMMENT ON FUNCTION cube_import_kylin(jsonb, jsonb, text)
	IS 'creates a cube from the model and cube descriptors of Apache Kylin';
CREATE FUNCTION cube_plan(name text)
	RETURNS TABLE (cuboid bigint, dimensions text[], layer integer, parent bigint, cells bigint,
		bytes bigint)
	AS 'MODULE_PATHNAME', 'cuboid_cube_plan' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION cube_plan(text) IS
	'the cuboids that a build would choose, with sizes estimated from a sample';

CREATE FUNCTION cube_graph(name text) RETURNS text
	AS 'MODULE_PATHNAME', 'cuboid_cube_graph' LANGUAGE c;
COMMENT ON FUNCTION cube_graph(text) IS 'the cuboids of a cube, as Graphviz text';

CREATE FUNCTION cube_optimize(name text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_optimize' LANGUAGE c;
COMMENT ON FUNCTION cube_optimize(text) IS
	'choose cuboids for the recorded workload, and build them without reading the source';

CREATE FUNCTION cube_recommend(queries text[]) RETURNS SETOF text
	AS 'MODULE_PATHNAME', 'cuboid_cube_recommend' LANGUAGE c STRICT ROWS 1;
COMMENT ON FUNCTION cube_recommend(text[]) IS 'cube_create calls that would serve these queries';

CREATE FUNCTION cube_reset_workload(name text) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_reset_workload' LANGUAGE c;
COMMENT ON FUNCTION cube_reset_workload(text) IS 'forget a cube''s rows of cuboid.workload';

CREATE FUNCTION cuboid.workload_of(cube_id bigint)
	RETURNS TABLE (dimensions text[], cuboid bigint, hits bigint, cells_read bigint, misses bigint,
		reason text, latest timestamptz)
	AS 'MODULE_PATHNAME', 'cuboid_workload_of' LANGUAGE c STRICT ROWS 100;
COMMENT ON FUNCTION cuboid.workload_of(bigint) IS 'use of a cube; see the view cuboid.workload';

CREATE VIEW cuboid.workload AS
	SELECT c.name COLLATE "default" AS cube, w.*
	FROM cuboid.cube_catalog c, cuboid.workload_of(c.id) w;
COMMENT ON VIEW cuboid.workload IS 'what queries asked of each cube, and why it missed some';
GRANT SELECT ON cuboid.workload TO PUBLIC;
CREATE FUNCTION cube_explain(query text)
    RETURNS TABLE (cube text, used boolean, cuboid bigint, reason text, hint text, dimensions text[])
    AS 'MODULE_PATHNAME', 'cuboid_cube_explain' LANGUAGE c STRICT;
COMMENT ON FUNCTION cube_explain IS 'which cuboid serves a query, or why none does';

CREATE FUNCTION cuboid.cells(cube_id bigint, cuboid bigint) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'cuboid_cells' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION cuboid.cells IS 'decoded cells of one cuboid, for the view <cube>_cells';

-- For Citus. None of this needs it to be installed.

CREATE PROCEDURE cuboid.prepare_shards(cube text, owner text, options jsonb, shards text[],
		definitions text[])
	AS 'MODULE_PATHNAME', 'cuboid_prepare_shards' LANGUAGE c;
COMMENT ON PROCEDURE cuboid.prepare_shards IS
	'gives these shards of a distributed cube their cubes, and drops those of its other shards';

-- Sketches that pass from the shards to the coordinator. Citus splits an aggregate in two only if
-- it has one of a few names, such as bit_or; see src/citus/sketches.c.

CREATE TYPE cuboid.sketch;
CREATE FUNCTION cuboid.sketch_in(cstring) RETURNS cuboid.sketch
	AS 'byteain' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION cuboid.sketch_out(cuboid.sketch) RETURNS cstring
	AS 'byteaout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE cuboid.sketch (INPUT = cuboid.sketch_in, OUTPUT = cuboid.sketch_out, LIKE = bytea);
COMMENT ON FUNCTION cuboid.sketch_in IS 'I/O';
COMMENT ON FUNCTION cuboid.sketch_out IS 'I/O';
COMMENT ON TYPE cuboid.sketch IS 'a saved HyperLogLog or t-digest, which is checked as it is read';

CREATE TYPE cuboid.top_n_sketch;
CREATE FUNCTION cuboid.top_n_sketch_in(cstring) RETURNS cuboid.top_n_sketch
	AS 'MODULE_PATHNAME', 'cuboid_top_n_sketch_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION cuboid.top_n_sketch_out(cuboid.top_n_sketch) RETURNS cstring
	AS 'byteaout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE TYPE cuboid.top_n_sketch
	(INPUT = cuboid.top_n_sketch_in, OUTPUT = cuboid.top_n_sketch_out, LIKE = bytea);
COMMENT ON FUNCTION cuboid.top_n_sketch_in IS 'I/O';
COMMENT ON FUNCTION cuboid.top_n_sketch_out IS 'I/O';
COMMENT ON TYPE cuboid.top_n_sketch IS 'a saved sketch of top keys, which is checked on input';

CREATE FUNCTION cuboid.hll_export(internal) RETURNS cuboid.sketch
	AS 'MODULE_PATHNAME', 'cuboid_hll_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_export IS 'aggregate final function';

CREATE AGGREGATE cuboid.bit_or(value anyelement, bits integer) (
	SFUNC = cuboid.hll_add, STYPE = internal, SSPACE = 4096, FINALFUNC = cuboid.hll_export,
	COMBINEFUNC = cuboid.hll_combine, SERIALFUNC = cuboid.hll_serialize,
	DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.bit_or(anyelement, integer) IS 'the sketch of a shard''s rows';

CREATE AGGREGATE cuboid.hll_rollup_export(cuboid.state) (
	SFUNC = cuboid.hll_rollup_step, STYPE = internal, SSPACE = 4096,
	FINALFUNC = cuboid.hll_export, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.hll_rollup_export(cuboid.state) IS 'the same from its cube';

CREATE FUNCTION cuboid.hll_import(internal, cuboid.sketch) RETURNS internal
	AS 'MODULE_PATHNAME', 'cuboid_hll_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_import IS 'aggregate transition function';

CREATE AGGREGATE cuboid.bit_or(cuboid.sketch) (
	SFUNC = cuboid.hll_import, STYPE = internal, SSPACE = 4096,
	FINALFUNC = cuboid.hll_export, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.bit_or(cuboid.sketch) IS 'merges the sketches of shards';

CREATE FUNCTION cuboid.hll_answer(cuboid.sketch) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_hll_answer' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.hll_answer IS 'the result of the aggregate, from its sketch';

CREATE FUNCTION cuboid.tdigest_export(internal) RETURNS cuboid.sketch
	AS 'MODULE_PATHNAME', 'cuboid_tdigest_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_export IS 'aggregate final function';

CREATE AGGREGATE cuboid.bit_and(value float8, fraction float8) (
	SFUNC = cuboid.tdigest_add, STYPE = internal, SSPACE = 8192, FINALFUNC = cuboid.tdigest_export,
	COMBINEFUNC = cuboid.tdigest_combine, SERIALFUNC = cuboid.tdigest_serialize,
	DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.bit_and(float8, float8) IS 'the sketch of a shard''s rows';

CREATE AGGREGATE cuboid.tdigest_rollup_export(cuboid.state, fraction float8) (
	SFUNC = cuboid.tdigest_rollup_step, STYPE = internal, SSPACE = 8192,
	FINALFUNC = cuboid.tdigest_export, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.tdigest_rollup_export(cuboid.state, float8) IS 'the same from its cube';

CREATE FUNCTION cuboid.tdigest_import(internal, cuboid.sketch) RETURNS internal
	AS 'MODULE_PATHNAME', 'cuboid_tdigest_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_import IS 'aggregate transition function';

CREATE AGGREGATE cuboid.bit_and(cuboid.sketch) (
	SFUNC = cuboid.tdigest_import, STYPE = internal, SSPACE = 8192,
	FINALFUNC = cuboid.tdigest_export, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.bit_and(cuboid.sketch) IS 'merges the sketches of shards';

CREATE FUNCTION cuboid.tdigest_answer(cuboid.sketch) RETURNS float8
	AS 'MODULE_PATHNAME', 'cuboid_tdigest_answer' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.tdigest_answer IS 'the result of the aggregate, from its sketch';

CREATE FUNCTION cuboid.top_n_export(internal) RETURNS cuboid.top_n_sketch
	AS 'MODULE_PATHNAME', 'cuboid_top_n_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_export IS 'aggregate final function';

CREATE AGGREGATE cuboid.bit_or(key anyelement, weight numeric, n integer) (
	SFUNC = cuboid.top_n_add, STYPE = internal, SSPACE = 32768, FINALFUNC = cuboid.top_n_export,
	COMBINEFUNC = cuboid.top_n_combine, SERIALFUNC = cuboid.top_n_serialize,
	DESERIALFUNC = cuboid.sketch_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.bit_or(anyelement, numeric, integer) IS 'the sketch of a shard''s rows';

CREATE AGGREGATE cuboid.top_n_rollup_export(cuboid.state, n integer) (
	SFUNC = cuboid.top_n_rollup_step, STYPE = internal, SSPACE = 32768,
	FINALFUNC = cuboid.top_n_export, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.top_n_rollup_export(cuboid.state, integer) IS 'the same from its cube';

CREATE FUNCTION cuboid.top_n_import(internal, cuboid.top_n_sketch) RETURNS internal
	AS 'MODULE_PATHNAME', 'cuboid_top_n_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_import IS 'aggregate transition function';

CREATE AGGREGATE cuboid.bit_or(cuboid.top_n_sketch) (
	SFUNC = cuboid.top_n_import, STYPE = internal, SSPACE = 32768,
	FINALFUNC = cuboid.top_n_export, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid.bit_or(cuboid.top_n_sketch) IS 'merges the sketches of shards';

CREATE FUNCTION cuboid.top_n_answer(cuboid.top_n_sketch) RETURNS jsonb
	AS 'MODULE_PATHNAME', 'cuboid_top_n_answer' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.top_n_answer IS 'the result of the aggregate, from its sketch';
