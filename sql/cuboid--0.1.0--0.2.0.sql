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

-- The old and new values of written rows, until every cube on their table has folded them in.
-- Like marks they are not dumped.  See src/changes/log.h.
CREATE TABLE cuboid.change_log (
	feed bigint NOT NULL,
	transaction bigint NOT NULL,
	command bigint NOT NULL,
	entry bytea NOT NULL
) USING heap WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000,
                   vacuum_truncate = false);
-- With no policy, so that pg_read_all_data sees no row here that a source would hide from it.
ALTER TABLE cuboid.change_log ENABLE ROW LEVEL SECURITY;
CREATE INDEX change_log_index ON cuboid.change_log (feed, transaction, command);
ALTER TABLE cuboid.change_log REPLICA IDENTITY NOTHING, ALTER entry SET STATISTICS 0;
COMMENT ON TABLE cuboid.change_log IS 'changed rows that some cube has not folded in yet';
COMMENT ON INDEX cuboid.change_log_index IS 'finds the changes since a cube''s cursor';

CREATE TABLE cuboid.ledgers (
	cube_id bigint,
	turn bigint,
	body bytea NOT NULL,
	PRIMARY KEY (cube_id, turn)
) USING heap;
COMMENT ON TABLE cuboid.ledgers IS 'each cube''s cursor in the change log, and its corrections';
SELECT pg_catalog.pg_extension_config_dump('cuboid.ledgers', '');

-- Default privileges must not open them: the log has rows of any table.
DO $$
DECLARE
	grantee text;
BEGIN
	FOR grantee IN
		SELECT DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
		FROM pg_catalog.pg_class c, pg_catalog.aclexplode(c.relacl) a
		WHERE c.oid IN ('cuboid.change_log'::regclass, 'cuboid.ledgers'::regclass)
			AND a.grantee <> c.relowner
	LOOP
		EXECUTE 'REVOKE ALL ON cuboid.change_log, cuboid.ledgers FROM ' || grantee;
	END LOOP;
END $$;

-- It shares a symbol with mark_source, so under the library of 0.1.0 a write marks its whole source.
CREATE FUNCTION cuboid.log_write(cube_id bigint, source integer, "table" oid, version tid,
                                 is_old boolean)
	RETURNS bigint AS 'MODULE_PATHNAME', 'cuboid_mark_source' LANGUAGE c STRICT;
COMMENT ON FUNCTION cuboid.log_write IS
	'logs a row that this transaction has just written, and says whether it still needs a mark';
GRANT EXECUTE ON FUNCTION cuboid.log_write TO PUBLIC;

CREATE FUNCTION cuboid.ledger_of(cube_id bigint)
	RETURNS TABLE (pending_changes bigint, refreshed timestamptz)
	AS 'MODULE_PATHNAME', 'cuboid_ledger_of' LANGUAGE c STABLE STRICT ROWS 1;
COMMENT ON FUNCTION cuboid.ledger_of IS 'implements cuboid.changes_of';

-- Being strict, it is not inlined.  So for NULL it needs no symbol that the library of 0.1.0 lacks.
CREATE FUNCTION cuboid.changes_of(cube_id bigint)
	RETURNS TABLE (pending_changes bigint, refreshed timestamptz)
	AS 'SELECT * FROM cuboid.ledger_of($1)' LANGUAGE sql STABLE STRICT ROWS 1;
COMMENT ON FUNCTION cuboid.changes_of IS 'how far a cube is behind; see the view cuboid.cubes';

CREATE FUNCTION cube_replace(name text, query text, options jsonb DEFAULT '{}') RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_replace' LANGUAGE c;
COMMENT ON FUNCTION cube_replace(text, text, jsonb) IS
	'creates or changes a cube, and builds it while the old one goes on serving';

DROP EVENT TRIGGER cuboid_before_alter;
CREATE EVENT TRIGGER cuboid_before_alter ON ddl_command_start EXECUTE FUNCTION cuboid.before_alter();
ALTER EVENT TRIGGER cuboid_before_alter ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_before_alter IS 'readies cubes for a change of their tables';

DROP EVENT TRIGGER cuboid_after_alter;
CREATE EVENT TRIGGER cuboid_after_alter ON ddl_command_end
	WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER FOREIGN TABLE', 'COMMENT')
	EXECUTE FUNCTION cuboid.after_alter();
ALTER EVENT TRIGGER cuboid_after_alter ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER cuboid_after_alter IS 'follows new types, owners and restored cubes';

-- See src/lifecycle/adoption.h.
CREATE TRIGGER restoring BEFORE INSERT ON cuboid.cube_catalog
	EXECUTE FUNCTION cuboid.catalog_changed();
ALTER TABLE cuboid.cube_catalog ENABLE ALWAYS TRIGGER restoring;

DO $$
DECLARE
	cube record;
BEGIN
	FOR cube IN SELECT id, options, to_regclass(format('cuboid_data.%I', name || '_cells')) AS cells
	            FROM cuboid.cube_catalog
	LOOP
		CONTINUE WHEN cube.cells IS NULL;
		EXECUTE format('COMMENT ON VIEW %s IS %L', cube.cells,
		               format('cube %s: %s', cube.id, cube.options));
	END LOOP;
END $$;

CREATE FUNCTION cube_fold(name text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'cuboid_cube_fold' LANGUAGE c;
COMMENT ON FUNCTION cube_fold(text) IS
	'fold the logged changes into a cube''s corrections, and count the flat rows that changed';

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

CREATE FUNCTION cube_recommend(queries text[], budget text) RETURNS SETOF text
	AS 'MODULE_PATHNAME', 'cuboid_cube_recommend' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION cube_recommend(text[], text) IS
	'cube_create calls that would serve these queries, within a size';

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

-- See src/autopilot/README.md.
CREATE TABLE cuboid.autopilot_budget (bytes bigint PRIMARY KEY) USING heap;
COMMENT ON TABLE cuboid.autopilot_budget IS 'has a row while the autopilot is on';
SELECT pg_catalog.pg_extension_config_dump('cuboid.autopilot_budget', '');

CREATE TABLE cuboid.autopilot_accounts (
	cube_id bigint PRIMARY KEY,
	since timestamptz NOT NULL,
	hits bigint NOT NULL,
	writes bigint NOT NULL,
	saving double precision NOT NULL,
	optimized_hits bigint NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.autopilot_accounts IS 'the counters that automatic cubes are judged from';
SELECT pg_catalog.pg_extension_config_dump('cuboid.autopilot_accounts', '');

CREATE TABLE cuboid.autopilot_queries (
	cube_id bigint,
	digest bigint,
	calls bigint NOT NULL,
	milliseconds double precision NOT NULL,
	held_until timestamptz NOT NULL,
	zone text NOT NULL,
	shape text NOT NULL,
	PRIMARY KEY (cube_id, digest)
) USING heap;
COMMENT ON TABLE cuboid.autopilot_queries IS 'the queries that automatic cubes were made for';
SELECT pg_catalog.pg_extension_config_dump('cuboid.autopilot_queries', '');

CREATE TABLE cuboid.autopilot_decisions (
	number bigint PRIMARY KEY,
	decided timestamptz NOT NULL,
	cube text NOT NULL,
	action text NOT NULL,
	reason text NOT NULL
) USING heap;
COMMENT ON TABLE cuboid.autopilot_decisions IS 'see the view cuboid.autopilot_log';

CREATE VIEW cuboid.autopilot_log WITH (security_barrier) AS
	SELECT decided, cube, action, reason FROM cuboid.autopilot_decisions
	WHERE pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE') ORDER BY number;
COMMENT ON VIEW cuboid.autopilot_log IS 'the last 1,000 things that the autopilot did, and why';

CREATE FUNCTION cube_autopilot(budget text) RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_autopilot' LANGUAGE c;
COMMENT ON FUNCTION cube_autopilot(text) IS
	'lets the background worker make cubes of its own within a size; null turns that off';

CREATE FUNCTION cuboid.recorded_queries()
	RETURNS TABLE (query text, calls bigint, total_time interval, latest timestamptz)
	AS 'MODULE_PATHNAME', 'cuboid_recorded_queries' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION cuboid.recorded_queries() IS 'the rows of the view cuboid.slow_queries';

CREATE VIEW cuboid.slow_queries AS SELECT * FROM cuboid.recorded_queries();
COMMENT ON VIEW cuboid.slow_queries IS 'the shapes of slow aggregate queries that no cube served';

CREATE FUNCTION cuboid.advised_cubes()
	RETURNS TABLE (cube text, definition text, queries bigint, time_saved interval, bytes bigint)
	AS 'MODULE_PATHNAME', 'cuboid_advised_cubes' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION cuboid.advised_cubes() IS 'the rows of the view cuboid.advice';

CREATE VIEW cuboid.advice AS SELECT * FROM cuboid.advised_cubes();
COMMENT ON VIEW cuboid.advice IS 'the cubes that the recorded slow queries call for';

GRANT SELECT ON cuboid.autopilot_log, cuboid.slow_queries, cuboid.advice TO PUBLIC;

CREATE FUNCTION cube_reset_advice() RETURNS void
	AS 'MODULE_PATHNAME', 'cuboid_cube_reset_advice' LANGUAGE c;
COMMENT ON FUNCTION cube_reset_advice() IS 'forget this database''s rows of cuboid.slow_queries';

-- pg_dump reads them even for a dump of the schema alone, which an application's role takes.
GRANT SELECT ON cuboid.cube_ids, cuboid.segment_ids, cuboid.segment_revisions, cuboid.job_ids
	TO PUBLIC;
