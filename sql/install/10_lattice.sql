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

