CREATE FUNCTION cube_explain(query text)
    RETURNS TABLE (cube text, used boolean, cuboid bigint, reason text, hint text, dimensions text[])
    AS 'MODULE_PATHNAME', 'cuboid_cube_explain' LANGUAGE c STRICT;
COMMENT ON FUNCTION cube_explain IS 'which cuboid serves a query, or why none does';

CREATE FUNCTION cuboid.cells(cube_id bigint, cuboid bigint) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'cuboid_cells' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION cuboid.cells IS 'decoded cells of one cuboid, for the view <cube>_cells';

