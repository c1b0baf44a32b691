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
