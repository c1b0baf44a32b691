-- compare(query) runs a query with cubes and without.  It says whether the rows, as text, and the
-- column types are the same, which cubes were read, and whether any range was read live.
\set ECHO none
SET client_min_messages = warning;
LOAD 'cuboid';

CREATE OR REPLACE FUNCTION answer(query text, rewrite boolean) RETURNS text[] AS $$
DECLARE
    before text := current_setting('cuboid.rewrite');
    result text[];
BEGIN
    PERFORM set_config('cuboid.rewrite', rewrite::text, true);
    EXECUTE format('CREATE TEMP TABLE answer_rows AS SELECT * FROM (%s) AS q', query);
    SELECT array_agg(r::text ORDER BY r::text COLLATE "C") INTO result FROM pg_temp.answer_rows r;
    SELECT result || string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum) INTO result
    FROM pg_attribute WHERE attrelid = 'pg_temp.answer_rows'::text::regclass AND attnum > 0;
    DROP TABLE pg_temp.answer_rows;
    PERFORM set_config('cuboid.rewrite', before, true);
    RETURN result;
END $$ LANGUAGE plpgsql;

CREATE OR REPLACE FUNCTION scans(query text) RETURNS SETOF jsonb AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN QUERY SELECT jsonb_path_query(plan, 'strict $.** ? (exists (@."Cube"))');
END $$ LANGUAGE plpgsql;

CREATE OR REPLACE FUNCTION compare(query text, OUT same boolean, OUT cubes text, OUT live boolean)
AS $$
BEGIN
    query := rtrim(query, E'; \n');
    -- Columns get names of their own, since a table needs that.
    FOR width IN 1 .. 64 LOOP
        BEGIN
            same := answer(query, true) = answer(query, false);
            EXIT;
        EXCEPTION WHEN duplicate_column THEN
            query := format('SELECT * FROM (%s) AS q (%s)', query,
                            (SELECT string_agg('c' || i, ', ') FROM generate_series(1, width) i));
        END;
    END LOOP;
    SELECT string_agg(DISTINCT scan ->> 'Cube', ', '),
           coalesce(bool_or((scan ->> 'Live Ranges')::integer > 0), false)
    INTO cubes, live FROM scans(query) AS scan;
END $$ LANGUAGE plpgsql;

RESET client_min_messages;
\set ECHO all
