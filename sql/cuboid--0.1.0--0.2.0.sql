\echo Use "ALTER EXTENSION cuboid UPDATE" to load this file. \quit

-- A server may still have the library of 0.1.0 loaded, which is the only one without this setting.
LOAD 'MODULE_PATHNAME';
DO $$
BEGIN
	IF pg_catalog.current_setting('cuboid.library_version', true) IS NULL THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = 'library of cuboid 0.1.0 is too old for version 0.2.0 of the extension',
			HINT = 'Connect again, or restart the server if shared_preload_libraries has cuboid.';
	END IF;
END $$;

-- Only where it is needed, since the lock on the marks would hold up every writer.
DO $$
DECLARE
	name regclass;
BEGIN
	FOR name IN
		SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_am a ON a.oid = c.relam
		WHERE c.relnamespace = 'cuboid'::regnamespace AND c.relkind = 'r' AND a.amname <> 'heap'
	LOOP
		EXECUTE pg_catalog.format('ALTER TABLE %s SET ACCESS METHOD heap', name);
	END LOOP;
END $$;

-- See src/catalog/collations.c.
CREATE TABLE cuboid.inherited_collations (
	collation_id bigint PRIMARY KEY,
	version text COLLATE "C" NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.inherited_collations IS 'the versions that segments of 0.1.0 were built with';

INSERT INTO cuboid.inherited_collations
SELECT c.oid::bigint, v.version
FROM pg_catalog.pg_collation c, pg_catalog.pg_database d,
     LATERAL (SELECT CASE c.collprovider
                     WHEN 'd' THEN coalesce(d.datcollversion,
                                            pg_catalog.pg_database_collation_actual_version(d.oid))
                     ELSE coalesce(c.collversion, pg_catalog.pg_collation_actual_version(c.oid))
                     END) AS v(version)
WHERE d.datname = pg_catalog.current_database() AND v.version IS NOT NULL
  AND EXISTS (SELECT FROM cuboid.cube_catalog);

-- See src/job/failure.h.  A restore needs none of it.
CREATE TABLE cuboid.failure_catalog (
	cube_id bigint PRIMARY KEY,
	failures integer NOT NULL,
	retry_at timestamptz NOT NULL,
	message text NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.failure_catalog IS 'the cubes that the background worker is failing on';

-- See STAMP in src/catalog/directory.c.  This also makes every backend load its cubes again.
UPDATE cuboid.cube_catalog SET options = options || '{"needs cuboid 0.2.0 or later": false}';

CREATE OR REPLACE VIEW cuboid.cubes AS
SELECT c.name COLLATE "default" AS cube, m.owner, c.fact,
       CASE WHEN m.fault IS NOT NULL THEN 'broken'
            WHEN NOT m.enabled THEN 'disabled'
            WHEN s.built = 0 THEN 'unbuilt'
            WHEN s.dirty_segments > 0 THEN 'dirty'
            WHEN s.dirty_segments = 0 THEN 'ready' END AS status,
       m.dimensions, m.derived, m.measures, s.segments, s.dirty_segments, s.rows,
       CASE WHEN m.may_inspect THEN (SELECT count(*) FROM cuboid.cuboids_of(c.id)) END AS cuboids,
       s.cells, s.bytes, c.options - 'needs cuboid 0.2.0 or later' AS options, c.definition, m.fault,
       (SELECT f.message FROM cuboid.failure_catalog f
        WHERE f.cube_id = c.id AND m.may_inspect) AS last_error
FROM cuboid.cube_catalog c
CROSS JOIN cuboid.model_of(c.id) m
LEFT JOIN LATERAL (
	SELECT count(segment) AS built,
	       count(*) FILTER (WHERE NOT is_gap OR reason IS NOT NULL) AS segments,
	       count(reason) AS dirty_segments, coalesce(sum(rows), 0)::bigint AS rows,
	       coalesce(sum(cells), 0)::bigint AS cells, coalesce(sum(bytes), 0)::bigint AS bytes
	FROM cuboid.segments_of(c.id)) s ON m.may_inspect;

-- What the levels of a time are made of.  A bucket is "width" microseconds or so many months.
CREATE FUNCTION cuboid.bucket_of(at anyelement, width bigint, months integer, zone text)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_bucket_of'
	LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.bucket_of IS 'the number of the bucket that a time lies in';

CREATE FUNCTION cuboid.bucket_start(bucket bigint, of_type anyelement, width bigint,
		months integer, zone text)
	RETURNS anyelement AS 'MODULE_PATHNAME', 'cuboid_bucket_start'
	LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.bucket_start IS 'the first time in the bucket of that number';

GRANT EXECUTE ON FUNCTION cuboid.bucket_of, cuboid.bucket_start TO PUBLIC;
