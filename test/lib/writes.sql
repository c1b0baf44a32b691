-- For tests of what writes do to a cube named "sales".
\set ECHO none
\i test/lib/checks.sql
\set ECHO none
SET cuboid.force = on;

CREATE TEMP TABLE probes (number serial, query text);

CREATE OR REPLACE FUNCTION dirty_ranges(name text DEFAULT 'sales') RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN count(*) FILTER (WHERE dirty) = 0 THEN 'none'
	            WHEN bool_and(dirty) THEN 'all'
	            ELSE string_agg(coalesce(range_start, 'null') || '..' || coalesce(range_end, ''), ' ')
	                 FILTER (WHERE dirty) END
	FROM cuboid.segments WHERE cube = name $$;

-- Where the answer to each probe comes from: the cube, the cube and live rows, or the tables.
CREATE OR REPLACE FUNCTION answers() RETURNS text LANGUAGE sql AS $$
	SELECT string_agg(CASE WHEN NOT same THEN 'WRONG' WHEN coalesce(cubes, '') = '' THEN 'tables'
	                       WHEN live THEN 'live' ELSE 'cube' END, ' ' ORDER BY number)
	FROM probes, compare(query) $$;

CREATE OR REPLACE FUNCTION outcome() RETURNS text LANGUAGE sql AS $$
	SELECT format('dirty: %s; answers: %s', dirty_ranges(), answers()) $$;

-- Tells the outcome of a change, which its commit must not alter, and which a build must clear.
CREATE OR REPLACE PROCEDURE try(change text) LANGUAGE plpgsql AS $$
DECLARE
	uncommitted text;
BEGIN
	EXECUTE change;
	uncommitted := outcome();
	RAISE NOTICE '%', uncommitted;
	COMMIT;
	ASSERT outcome() = uncommitted, 'after the commit, ' || outcome();
	PERFORM cube_build('sales');
	COMMIT;
	ASSERT outcome() ~ '^dirty: none; answers:( cube)+$', 'after the build, ' || outcome();
	ASSERT NOT EXISTS (SELECT FROM cuboid.marks m JOIN cuboid.cube_catalog c ON c.id = m.cube_id
	                   WHERE c.name = 'sales'), 'the build left marks';
END $$;
\set ECHO all
