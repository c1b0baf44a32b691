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
