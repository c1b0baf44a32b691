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
