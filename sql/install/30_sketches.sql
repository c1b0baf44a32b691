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
