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

