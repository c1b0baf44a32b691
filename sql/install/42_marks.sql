-- A mark says that a source of a cube was written, and commits or rolls back with the write.
-- Marks are not dumped: a restored cube is stale as a whole.
CREATE TABLE cuboid.marks (
    cube_id bigint NOT NULL,
    lane bigint NOT NULL,
    grain bigint NOT NULL
) USING heap WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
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
