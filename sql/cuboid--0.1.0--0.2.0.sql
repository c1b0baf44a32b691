\echo Use "ALTER EXTENSION cuboid UPDATE" to load this file. \quit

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
