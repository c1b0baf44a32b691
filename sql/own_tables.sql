-- What superusers and their tools may do to the extension's own tables and views.
\i test/lib/checks.sql
SET cuboid.change_log_limit = 0;
SET cuboid.force = on;
\set SHOW_CONTEXT never
CREATE TABLE tally (day integer, kind text, n integer);
INSERT INTO tally VALUES (1, 'a', 10), (2, 'b', 20);
SELECT cube_create('tally', 'SELECT day, kind, sum(n) FROM tally GROUP BY 1, 2',
                   '{"partition_by": "day", "segment": 1, "budget": 1}');
SELECT cube_build('tally') > 0 AS built;
\set check 'SELECT * FROM compare(''SELECT kind, sum(n) FROM tally GROUP BY 1'');'

-- Makes a change, writes to the source and builds.  Tells what failed, and undoes it all.
CREATE FUNCTION build_after(change text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    step text := 'change';
BEGIN
    EXECUTE change;
    step := 'write';
    INSERT INTO tally VALUES (3, 'new', 70);
    step := 'query';
    ASSERT (SELECT same AND cubes = 'tally' FROM compare('SELECT kind, sum(n) FROM tally GROUP BY 1'));
    step := 'build';
    PERFORM cube_build('tally');
    ASSERT (SELECT same AND cubes = 'tally' AND NOT live
            FROM compare('SELECT kind, sum(n) FROM tally GROUP BY 1'));
    RAISE USING ERRCODE = 'DONE0';
EXCEPTION
    WHEN SQLSTATE 'DONE0' THEN RETURN 'works';
    WHEN OTHERS THEN RETURN format('%s: %s %s', step, SQLSTATE, SQLERRM);
END $$;

CREATE VIEW written AS
SELECT name FROM unnest('{cuboid.marks, cuboid.segment_catalog, cuboid.job_catalog, cuboid.step_catalog,
                          cuboid_data.tally_layer_0, cuboid_data.tally_dictionary}'::text[]) AS name;
\pset format unaligned
\pset tuples_only on

-- A row trigger, such as pg_repack's, would miss what a build writes.  Marks have no key to replay by.
CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
\set trigger 'CREATE TRIGGER log AFTER INSERT OR DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION log_row()'
SELECT build_after(format(:'trigger', name)) FROM written;
SELECT build_after(format(:'trigger' || '; ALTER TABLE %1$s DISABLE TRIGGER log', 'cuboid.job_catalog'));
SELECT build_after('CREATE TABLE notes (cube bigint, job bigint, FOREIGN KEY (cube, job) REFERENCES cuboid.job_catalog)');

-- Columns that the library does not know.
SELECT build_after(format('ALTER TABLE %s ADD extra bigint', name)) FROM written;
SELECT build_after(format('ALTER TABLE %1$s ADD extra bigint; ALTER TABLE %1$s DROP extra', name)) FROM written;
SELECT build_after('ALTER TABLE cuboid.segment_catalog ALTER rows TYPE numeric');
SELECT build_after('ALTER TABLE cuboid.segment_catalog DROP cuboids');
SELECT build_after('ALTER TABLE cuboid_data.tally_dictionary ALTER low TYPE text');
SELECT build_after('ALTER TABLE cuboid_data.tally_layer_0 DROP payload');
SELECT build_after('ALTER TABLE cuboid.cube_catalog ADD extra text');
SELECT build_after($$ALTER TABLE cuboid.cube_catalog ADD extra text; SELECT cube_alter('tally', '{}')$$);

-- Further indexes, and missing ones.
SELECT build_after('CREATE INDEX odd ON cuboid.marks ((grain + 1))');
SELECT build_after('CREATE INDEX odd ON cuboid.job_catalog (kind) WHERE rows > 0');
SELECT build_after('CREATE INDEX odd ON cuboid_data.tally_layer_0 USING hash (segment)');
SELECT build_after('DROP INDEX cuboid.marks_index');
\pset format aligned
\pset tuples_only off

-- Once ours has been rebuilt, older ones are invalid, or in another order.
INSERT INTO tally VALUES (1, 'a', 1);
INSERT INTO tally VALUES (1, 'a', 2);
\set VERBOSITY sqlstate
CREATE UNIQUE INDEX CONCURRENTLY failed ON cuboid.marks (cube_id, lane, grain);
\set VERBOSITY default
CREATE INDEX backwards ON cuboid.marks (cube_id, lane, grain DESC);
CREATE INDEX short ON cuboid.marks (cube_id);
CREATE INDEX by_block ON cuboid_data.tally_layer_0 (block) INCLUDE (segment);
ALTER TABLE cuboid_data.tally_layer_0 REPLICA IDENTITY FULL;
REINDEX INDEX CONCURRENTLY cuboid.marks_index;
REINDEX INDEX CONCURRENTLY cuboid_data.tally_layer_0_pkey;
INSERT INTO tally VALUES (1, 'c', 3);
:check
SELECT cube_build('tally') > 0 AS built;
:check
SET enable_seqscan = off;
SELECT count(segment) FROM cuboid_data.tally_layer_0 WHERE block = 0;
RESET enable_seqscan;
DROP INDEX cuboid.failed, cuboid.backwards, cuboid.short;

-- The view of the cells follows a replaced definition, and keeps its dependents where it can.
CREATE VIEW report AS SELECT kind FROM cuboid_data.tally_cells;
CREATE OR REPLACE VIEW cuboid_data.tally_definition AS
SELECT day, kind, sum(n), max(n) FROM tally GROUP BY 1, 2;
SELECT cube_build('tally') > 0 AS built;
SELECT * FROM cuboid_data.tally_cells WHERE layer = 0 ORDER BY day, kind;
DROP VIEW report;
CREATE OR REPLACE VIEW cuboid_data.tally_definition AS
SELECT day, kind, sum(n), max(n), n > 5 AS large FROM tally GROUP BY 1, 2, 5;
SELECT cube_build('tally') > 0 AS built;
SELECT * FROM cuboid_data.tally_cells WHERE layer = 0 ORDER BY day, kind, large;
SELECT * FROM compare('SELECT n > 5, max(n) FROM tally GROUP BY 1');

SELECT cube_drop('tally');
DROP VIEW written;
DROP FUNCTION build_after, log_row;
DROP TABLE tally;
