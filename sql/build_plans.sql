-- A build has those plans made again that the cube could serve, and no others.
\i test/lib/checks.sql
SET cuboid.force = on;
CREATE TABLE meter (day integer, site integer, x integer) WITH (autovacuum_enabled = off);
INSERT INTO meter SELECT i % 3, i % 2, i FROM generate_series(1, 12) i;
SELECT cube_create('meters', 'SELECT day, sum(x) FROM meter GROUP BY 1',
                   '{"partition_by": "day", "segment": 1}');

-- The planner folds it, so its value tells which planning made a plan.
CREATE SEQUENCE plannings;
CREATE FUNCTION planning() RETURNS bigint IMMUTABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN nextval('plannings'); END $$;
PREPARE plain AS SELECT planning() FROM meter WHERE x = 1;
PREPARE unservable AS SELECT planning(), sum(site) FROM meter;
PREPARE servable AS SELECT planning(), sum(x) FROM meter;

CREATE FUNCTION plans() RETURNS TABLE (name text, made_again boolean, cube text) AS $$
DECLARE
    before bigint;
BEGIN
    FOREACH name IN ARRAY '{plain, unservable, servable}'::text[] LOOP
        before := nextval('plannings');
        SELECT scan ->> 'Cube' INTO cube FROM scans('EXECUTE ' || name) AS scan;
        made_again := currval('plannings') > before;
        RETURN NEXT;
    END LOOP;
END $$ LANGUAGE plpgsql;
SELECT * FROM plans();

-- The cube was declined as unbuilt.
SELECT cube_build('meters') IS NOT NULL AS built;
SELECT * FROM plans();

-- It was used.
INSERT INTO meter VALUES (1, 1, 1);
SELECT cube_build('meters') IS NOT NULL AS built;
SELECT * FROM plans();

-- It was declined as stale.
UPDATE meter SET x = x + 1;
DISCARD PLANS;
SELECT * FROM plans();
SELECT cube_build('meters') IS NOT NULL AS built;
SELECT * FROM plans();

-- A connection's list of segments survives the moving of their rows.
SELECT cube_purge('meters', '0', '1') IS NOT NULL AS purged;
SELECT * FROM compare('SELECT sum(x) FROM meter WHERE day >= 1');
VACUUM FULL cuboid.segment_catalog;
SELECT * FROM compare('SELECT sum(x) FROM meter WHERE day >= 1');

SET client_min_messages = warning;
DROP TABLE meter CASCADE;
DROP FUNCTION plans, planning;
DROP SEQUENCE plannings;
