-- For Citus. None of this needs it to be installed.

CREATE PROCEDURE cuboid.prepare_shards(cube text, owner text, options jsonb, shards text[],
		definitions text[])
	AS 'MODULE_PATHNAME', 'cuboid_prepare_shards' LANGUAGE c;
COMMENT ON PROCEDURE cuboid.prepare_shards IS
	'gives these shards of a distributed cube their cubes, and drops those of its other shards';
