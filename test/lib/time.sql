-- What the tests of time share.  It needs checks.sql.
\set ECHO none
SET cuboid.force = on;
SET DateStyle = ISO;
SET IntervalStyle = postgres;
SET TimeZone = 'UTC';

-- "served" if in each of these session zones a cube gives PostgreSQL's answer.
CREATE FUNCTION verdict(query text, VARIADIC zones text[] = '{UTC}') RETURNS text AS $$
DECLARE
    zone text;
    result record;
    declined text[];
BEGIN
    FOREACH zone IN ARRAY zones LOOP
        PERFORM set_config('TimeZone', zone, true);
        result := compare(query);
        IF result.same IS NOT TRUE THEN
            RETURN 'WRONG in ' || zone;
        ELSIF result.cubes IS NULL THEN
            declined := declined || zone;
        END IF;
    END LOOP;
    RETURN CASE WHEN declined IS NULL THEN 'served'
                WHEN declined = zones THEN 'declined'
                ELSE 'declined in ' || array_to_string(declined, ', ') END;
END $$ LANGUAGE plpgsql SET TimeZone = 'UTC';

-- The levels that a query reads, and how many buckets it takes from the table.
CREATE FUNCTION reading(query text, zone text, OUT levels text, OUT split integer) AS $$
BEGIN
    PERFORM set_config('TimeZone', zone, true);
    SELECT scan ->> 'Time Levels', scan ->> 'Split Buckets' INTO levels, split FROM scans(query) AS scan;
END $$ LANGUAGE plpgsql SET TimeZone = 'UTC';
\set ECHO all
