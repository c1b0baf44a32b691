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
       s.cells, s.bytes, c.options - 'needs cuboid 0.2.0 or later' AS options, c.definition, m.fault,
       l.pending_changes, l.refreshed,
       (SELECT f.message FROM cuboid.failure_catalog f
        WHERE f.cube_id = c.id AND m.may_inspect) AS last_error,
       coalesce(c.options -> 'needs cuboid 0.2.0 or later' ? 'automatic', false) AS automatic
FROM cuboid.cube_catalog c
CROSS JOIN cuboid.model_of(c.id) m
LEFT JOIN cuboid.changes_of(CASE WHEN m.fault IS NULL THEN c.id END) l ON true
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

