-- An ordinary role can make cubes of its tables, and gains nothing by it.
\i test/lib/checks.sql
SET cuboid.force = on;
SET client_min_messages = warning;
CREATE ROLE regress_owner;
CREATE ROLE regress_reader;
CREATE ROLE regress_heir;
CREATE SCHEMA roles;
GRANT ALL ON SCHEMA roles TO PUBLIC;
SET search_path = roles, public;

-- The installer's default privileges do not reach stored cubes.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_reader, PUBLIC;

SET ROLE regress_owner;
CREATE TABLE sale AS SELECT i % 3 AS shop, i AS price FROM generate_series(1, 30) AS i;
CREATE FUNCTION as_owner(n integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_user NOT IN ('regress_owner', 'regress_heir') THEN
        RAISE WARNING 'ran as %', current_user;
    END IF;
    RETURN n;
END $$;
\set query 'SELECT shop, sum(price) FROM sale GROUP BY 1'
SELECT cube_create('roles', 'SELECT shop, sum(price), max(as_owner(price) + as_owner(1)) FROM sale GROUP BY 1');
SELECT cube_build('roles') > 0 AS built;
SELECT * FROM compare(:'query');
SELECT shop, sum FROM cuboid_data.roles_cells WHERE layer = 0 ORDER BY 1;

-- The owner can read what is stored, but not change it.
SELECT count(*) FROM cuboid_data.roles_layer_0;
\set VERBOSITY terse
DELETE FROM cuboid_data.roles_layer_0;
DROP TABLE cuboid_data.roles_dictionary;
CREATE TABLE cuboid_data.roles_layer_9 ();
DELETE FROM cuboid.marks;
UPDATE cuboid.segment_catalog SET written = 0;

-- Whoever loads, alters or builds the cube, the owner's functions run as the owner.
RESET ROLE;
SELECT cube_alter('roles', '{"budget": 2}');
SELECT cube_build('roles', force => true) > 0 AS built;
SELECT * FROM compare(:'query');
ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM regress_reader, PUBLIC;

-- Others see that the cube exists, and nothing of its data.
SET ROLE regress_reader;
SELECT cube, owner, status, segments, rows, cuboids, bytes FROM cuboid.cubes WHERE cube = 'roles';
SELECT cube FROM cuboid.segments UNION SELECT cube FROM cuboid.cuboids UNION SELECT cube FROM cuboid.jobs;
TABLE cuboid_data.roles_cells;
TABLE cuboid_data.roles_layer_0;
TABLE cuboid_data.roles_dictionary;
SELECT * FROM cuboid.cells(cuboid.cube_id('cuboid_data.roles_definition'), 1)
    AS (shop integer, sum bigint, max integer);
:query;
SELECT cube_build('roles');
SELECT cube_alter('roles', '{"allow_stale": true}');
SELECT cube_drop('roles');
\set VERBOSITY default

-- A cube of somebody else's table takes SELECT and TRIGGER, and all of its rows.
SELECT cube_create('theirs', :'query');
SET ROLE regress_owner;
GRANT SELECT ON sale TO regress_reader;
SET ROLE regress_reader;
SELECT * FROM compare(:'query');
SELECT cube_create('theirs', :'query');
SET ROLE regress_owner;
GRANT TRIGGER ON sale TO regress_reader;
ALTER TABLE sale ENABLE ROW LEVEL SECURITY;
SET ROLE regress_reader;
SELECT cube_create('theirs', :'query');
SET ROLE regress_owner;
ALTER TABLE sale DISABLE ROW LEVEL SECURITY;
SET ROLE regress_reader;
SELECT cube_create('theirs', :'query'), cube_build('theirs') > 0 AS built;
SET ROLE regress_owner;
REVOKE SELECT ON sale FROM regress_reader;
SET ROLE regress_reader;
\set VERBOSITY terse
SELECT cube_build('theirs', force => true);
\set VERBOSITY default

-- DROP OWNED takes the cube, and its triggers from a table that stays.
RESET ROLE;
SELECT count(*) AS triggers FROM pg_trigger WHERE tgrelid = 'sale'::regclass \gset
DROP OWNED BY regress_reader CASCADE;
DROP ROLE regress_reader;
SELECT count(*) * 2 = :triggers AS halved FROM pg_trigger WHERE tgrelid = 'sale'::regclass;
SELECT relname FROM pg_class WHERE relname ~ '^theirs_';

-- A search path cannot put the owner's objects into the statements that make a cube's relations.
SET ROLE regress_owner;
CREATE DOMAIN roles.bytea AS text CHECK (false);
CREATE DOMAIN roles.regclass AS text CHECK (false);
SET search_path = roles, pg_catalog, public;
SELECT cube_create('path', :'query'), cube_build('path') > 0 AS built;
SELECT count(*) FROM cuboid_data.path_cells WHERE layer = 0;
SELECT cube_drop('path');
SET search_path = roles, public;

-- Names are data.
CREATE TABLE "t""; DROP TABLE sale; --" (
    "都市 'a' %s \" text, cuboid integer, "sixty-three bytes long, which is all that a name can ever have." date);
INSERT INTO "t""; DROP TABLE sale; --" VALUES ('x''y', 1, '2024-01-01');
\set name 'Продажи "2024"; --''%s\\ and so on to 50 byte'
SELECT $$ SELECT "都市 'a' %s \", cuboid, "sixty-three bytes long, which is all that a name can ever have.",
                 min("sixty-three bytes long, which is all that a name can ever have.")
                     AS "sixty-three bytes long, which is all that a name can ever have."
          FROM "t""; DROP TABLE sale; --" GROUP BY 1, 2, 3 $$ AS odd \gset
SELECT octet_length(:'name'), cube_create(:'name', :'odd', '{"keep_flat_table": true,
    "partition_by": "sixty-three bytes long, which is all that a name can ever have."}');
SELECT cube_build(:'name') > 0 AS built;
SELECT same, cubes = :'name' AS used FROM compare(:'odd');
\set cells :name '_cells'
\x
SELECT * FROM cuboid_data.:"cells" WHERE layer = 0;
\x
SELECT cube_drop(:'name');

-- The cube changes hands with its definition.
RESET ROLE;
CREATE VIEW readers AS
SELECT DISTINCT rolname FROM pg_roles r, pg_class c
WHERE rolname ~ '^regress_(owner|heir)' AND relname IN ('roles_cells', 'roles_layer_0')
  AND has_table_privilege(r.oid, c.oid, 'SELECT');
ALTER VIEW cuboid_data.roles_definition OWNER TO regress_heir;
SELECT owner FROM cuboid.cubes WHERE cube = 'roles';
TABLE readers;
ALTER VIEW cuboid_data.roles_definition OWNER TO regress_owner;
REASSIGN OWNED BY regress_owner TO regress_heir;
DROP OWNED BY regress_owner;
DROP ROLE regress_owner;
SET ROLE regress_heir;
SELECT cube_build('roles') > 0 AS built;
SELECT * FROM compare(:'query');
RESET ROLE;
TABLE readers;

DROP OWNED BY regress_heir CASCADE;
DROP ROLE regress_heir;
SELECT relname FROM pg_class WHERE relname ~ '^roles_';
DROP SCHEMA roles CASCADE;
