-- Only a write, or somebody with the right to make one, adds marks.
\i test/lib/checks.sql
SET cuboid.change_log_limit = 0;
CREATE TABLE depot (id integer PRIMARY KEY, town text);
CREATE TABLE batch (id integer PRIMARY KEY);
CREATE TABLE parcel (day integer, depot integer, batch integer REFERENCES batch ON DELETE CASCADE,
                     x integer) PARTITION BY LIST (day);
CREATE TABLE parcel_1 PARTITION OF parcel FOR VALUES IN (1);
CREATE TABLE parcel_2 PARTITION OF parcel FOR VALUES IN (2);
INSERT INTO depot VALUES (1, 'Ely');
INSERT INTO batch VALUES (1), (2);
INSERT INTO parcel VALUES (1, 1, 1, 1), (2, 1, 2, 2), (2, 2, 2, 4);
CREATE VIEW parcels AS TABLE parcel;
CREATE VIEW depots AS TABLE depot;
SELECT cube_create('parcels',
    'SELECT day, town, sum(x) FROM parcels JOIN depot ON id = depot GROUP BY 1, 2',
    '{"partition_by": "day", "segment": 1}');
SELECT cube_build('parcels') IS NOT NULL AS built;
SELECT id AS cube FROM cuboid.cube_catalog WHERE name = 'parcels' \gset
SELECT set_config('test.cube', :'cube', false) IS NOT NULL AS set;

CREATE FUNCTION forge() RETURNS boolean LANGUAGE sql
RETURN cuboid.mark_source(:cube, 0) OR cuboid.mark_fact(:cube, '', 1) OR cuboid.mark_key(:cube, 1, 2);
CREATE FUNCTION add_parcel() RETURNS void SECURITY DEFINER LANGUAGE sql
BEGIN ATOMIC INSERT INTO parcel VALUES (1, 1, 1, 8); END;
CREATE TABLE inbox (x integer);
CREATE RULE forward AS ON INSERT TO inbox DO INSTEAD INSERT INTO parcel VALUES (2, 1, 1, new.x);
CREATE DOMAIN forging AS integer CHECK (NOT forge());

-- Runs statements as a new role with one right, and undoes it all.  Gives the marks that were made.
CREATE FUNCTION marks_after(privilege text, statements text, OUT marks text) AS $$
BEGIN
    CREATE ROLE regress_marks_writer;
    EXECUTE format('GRANT %s TO regress_marks_writer', privilege);
    SET LOCAL ROLE regress_marks_writer;
    EXECUTE replace(statements, ':cube', current_setting('test.cube'));
    RESET ROLE;
    SELECT string_agg(CASE lane WHEN 0 THEN 'day ' || grain WHEN 64 THEN 'facts'
                                WHEN 164 THEN 'depots' WHEN 165 THEN 'key' END, ', '
                      ORDER BY lane, grain) INTO marks
    FROM cuboid.marks WHERE cube_id = current_setting('test.cube')::bigint;
    DEALLOCATE ALL;
    RAISE SQLSTATE 'UUNDO';
EXCEPTION WHEN SQLSTATE 'UUNDO' THEN
END $$ LANGUAGE plpgsql;

\pset null none
SELECT way, marks_after('SELECT ON parcel', statements) FROM (VALUES
    ('a call', 'SELECT forge()'),
    ('a trigger of its own', $$
        CREATE TEMP TABLE own (day integer);
        CREATE TRIGGER rows AFTER INSERT ON own FOR EACH ROW
            WHEN (cuboid.mark_fact(:cube, '', new.day)) EXECUTE FUNCTION cuboid.watch(:cube, 0, 0);
        CREATE TRIGGER whole BEFORE TRUNCATE ON own EXECUTE FUNCTION cuboid.watch(:cube, 0, 0);
        INSERT INTO own VALUES (1);
        TRUNCATE own$$),
    ('a prepared write and a cursor', $$
        PREPARE locking AS INSERT INTO parcel_1 VALUES (1);
        DECLARE holding CURSOR FOR TABLE parcel;
        SELECT forge()$$),
    ('the parser of a write',
        $$PREPARE parsing AS UPDATE depot SET id = cardinality('{1}'::forging[])$$),
    ('the write of a definer', 'SELECT add_parcel(); SELECT forge()')) AS test (way, statements);

SELECT way, marks_after(privilege, statements) FROM (VALUES
    ('the table', 'INSERT ON parcel', 'INSERT INTO parcel VALUES (1)'),
    ('a call with the right', 'DELETE ON parcel', 'SELECT forge()'),
    ('a column', 'UPDATE (x) ON parcel', 'UPDATE parcel SET x = 0'),
    ('a partition', 'INSERT ON parcel_2', 'INSERT INTO parcel_2 VALUES (2)'),
    ('a view', 'INSERT ON parcels', 'INSERT INTO parcels VALUES (2)'),
    ('a view, to delete', 'DELETE ON parcels', 'DELETE FROM parcels'),
    ('a view, across partitions', 'UPDATE ON parcels', 'UPDATE parcels SET day = 1'),
    ('a view of a lookup', 'INSERT ON depots', 'INSERT INTO depots VALUES (2)'),
    ('a view, after a refusal', 'UPDATE ON depots', $$SELECT forge(); UPDATE depots SET town = ''$$),
    ('a rule', 'INSERT ON inbox', 'INSERT INTO inbox VALUES (1)'),
    ('a cascade', 'DELETE ON batch', 'DELETE FROM batch')) AS test (way, privilege, statements);

SET track_counts = off;
SELECT marks_after('INSERT ON parcels', 'INSERT INTO parcels VALUES (2)') AS uncounted,
       marks_after('SELECT ON parcel', 'SELECT forge()') AS forged;
RESET track_counts;

-- Emptying a table twice keeps its storage, so the second time needs a mark.
BEGIN;
TRUNCATE parcel_1;
INSERT INTO parcel VALUES (1, 1, 1, 1);
SELECT cube_build('parcels') IS NOT NULL AS built;
SELECT marks_after('TRUNCATE ON parcel_1', 'TRUNCATE parcel_1');
ROLLBACK;

SET client_min_messages = warning;
DROP DOMAIN forging;
DROP FUNCTION forge, add_parcel, marks_after;
DROP TABLE parcel, depot, batch, inbox CASCADE;
