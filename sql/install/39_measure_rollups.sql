-- What rewritten queries call for covariances, first values and exact percentiles.

CREATE FUNCTION cuboid.add_comoments_step(internal, cuboid.state, boolean) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_add_comoments_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION cuboid.add_comoments_final(internal) RETURNS float8[]
    AS 'MODULE_PATHNAME', 'cuboid_add_comoments_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE AGGREGATE cuboid.add_comoments(cuboid.state, exchanged boolean)
    (SFUNC = cuboid.add_comoments_step, STYPE = internal, FINALFUNC = cuboid.add_comoments_final,
     PARALLEL = safe);
COMMENT ON FUNCTION cuboid.add_comoments_step IS 'transition function of cuboid.add_comoments';
COMMENT ON FUNCTION cuboid.add_comoments_final IS 'final function of cuboid.add_comoments';
COMMENT ON AGGREGATE cuboid.add_comoments(cuboid.state, boolean) IS 'rolls up covariances';

-- The last argument keeps SQL from calling it, and so from reading bytes as another type.
CREATE FUNCTION cuboid.first_field(cuboid.state, field bigint, type anyelement, internal)
    RETURNS anyelement AS 'MODULE_PATHNAME', 'cuboid_first_field' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.first_field IS 'value or sort key of a stored first row';

CREATE FUNCTION cuboid.weighted_step(internal, anyelement, bigint) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_weighted_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION cuboid.weighted_percentile_final(internal, float8, boolean, anyelement, bigint)
    RETURNS anyelement
    AS 'MODULE_PATHNAME', 'cuboid_weighted_percentile_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION cuboid.weighted_percentiles_final(internal, float8[], boolean, anyelement, bigint)
    RETURNS anyarray
    AS 'MODULE_PATHNAME', 'cuboid_weighted_percentiles_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION cuboid.weighted_mode_final(internal, anyelement, bigint) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'cuboid_weighted_mode_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.weighted_step IS 'transition function of the weighted aggregates';
COMMENT ON FUNCTION cuboid.weighted_percentile_final IS 'final function for one fraction';
COMMENT ON FUNCTION cuboid.weighted_percentiles_final IS 'final function for an array of fractions';
COMMENT ON FUNCTION cuboid.weighted_mode_final IS 'final function of cuboid.weighted_mode';

CREATE AGGREGATE cuboid.weighted_percentile(fraction float8, interpolate boolean
                                            ORDER BY value anyelement, weight bigint)
    (SFUNC = cuboid.weighted_step, STYPE = internal, FINALFUNC = cuboid.weighted_percentile_final,
     FINALFUNC_EXTRA, FINALFUNC_MODIFY = shareable, PARALLEL = safe);
CREATE AGGREGATE cuboid.weighted_percentile(fractions float8[], interpolate boolean
                                            ORDER BY value anyelement, weight bigint)
    (SFUNC = cuboid.weighted_step, STYPE = internal, FINALFUNC = cuboid.weighted_percentiles_final,
     FINALFUNC_EXTRA, FINALFUNC_MODIFY = shareable, PARALLEL = safe);
CREATE AGGREGATE cuboid.weighted_mode(ORDER BY value anyelement, weight bigint)
    (SFUNC = cuboid.weighted_step, STYPE = internal, FINALFUNC = cuboid.weighted_mode_final,
     FINALFUNC_EXTRA, FINALFUNC_MODIFY = shareable, PARALLEL = safe);
COMMENT ON AGGREGATE cuboid.weighted_percentile(float8, boolean ORDER BY anyelement, bigint)
    IS 'rolls up a percentile';
COMMENT ON AGGREGATE cuboid.weighted_percentile(float8[], boolean ORDER BY anyelement, bigint)
    IS 'rolls up an array of percentiles';
COMMENT ON AGGREGATE cuboid.weighted_mode(ORDER BY anyelement, bigint) IS 'rolls up a mode';
