-- What the differential test asks the server about a query: its answer, and how it was found.

CREATE SCHEMA differential;

-- The binary form of a record is its column count, and then each column's type, length and bytes.
CREATE FUNCTION differential.column_types(record bytea) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    types text := '';
    at integer := 5;
    size integer;
BEGIN
    WHILE at < length(record) LOOP
        types := types || encode(substr(record, at, 4), 'hex') || ' ';
        size := ('x' || encode(substr(record, at + 4, 4), 'hex'))::bit(32)::integer;
        at := at + 8 + greatest(size, 0);
    END LOOP;
    RETURN types;
END $$;

-- Where the order of the rows counts, each starts with its number.
CREATE FUNCTION differential.answer(query text, ordered boolean) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    result record;
    types text;
    rows text[] := '{}';
BEGIN
    FOR result IN EXECUTE query LOOP
        IF types IS NULL THEN
            types := differential.column_types(record_send(result));
        END IF;
        rows := rows || concat(CASE WHEN ordered THEN cardinality(rows) END, result);
    END LOOP;
    RETURN json_build_object('types', types, 'rows', ARRAY(SELECT unnest(rows) ORDER BY 1));
EXCEPTION WHEN OTHERS THEN
    RETURN json_build_object('error', SQLSTATE || ' ' || SQLERRM, 'rows', '{}'::text[]);
END $$;

-- "tables" or "cube", "twice" for several scans, and then what the plan read besides stored cells:
-- "live", "log", "corrections".
CREATE FUNCTION differential.route(query text, analyzed boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE format('EXPLAIN (ANALYZE %s, TIMING off, FORMAT json) %s', analyzed::text, query)
        INTO plan;
    RETURN concat_ws(' ', CASE WHEN plan ~ 'CuboidScan' THEN 'cube' ELSE 'tables' END,
        CASE WHEN plan LIKE '%CuboidScan%CuboidScan%' THEN 'twice' END,
        CASE WHEN plan ~ '"Live Ranges": [1-9]' AND plan ~ '"Segments Read": [1-9]' THEN 'live' END,
        CASE WHEN plan ~ '"Rows (Added|Removed)": [1-9]' THEN 'log' END,
        CASE WHEN plan ~ '"Corrections Read": [1-9]' THEN 'corrections' END);
EXCEPTION WHEN data_exception OR syntax_error_or_access_rule_violation THEN
    RETURN CASE WHEN analyzed THEN differential.route(query, false) ELSE 'tables' END;
END $$;

CREATE FUNCTION differential.add_to_estimate(relation regclass, more real) RETURNS void
LANGUAGE sql SECURITY DEFINER
AS 'UPDATE pg_catalog.pg_class SET reltuples = reltuples + more WHERE oid = relation';

-- The least milliseconds that planning and running a query take, without cubes and with them.  The
-- two take turns.  A loss is measured more often before it is believed.
CREATE FUNCTION differential.times(query text, OUT tables float8, OUT cubes float8)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz;
    ms float8;
BEGIN
    FOR turn IN 0 .. 17 LOOP
        EXIT WHEN turn % 2 = 0 AND turn >= 4 AND (cubes < tables OR cubes * turn > 4000);
        PERFORM set_config('cuboid.rewrite', (turn % 2 = 1)::text, true);
        started := clock_timestamp();
        EXECUTE query;
        ms := 1000 * extract(epoch FROM clock_timestamp() - started);
        IF turn % 2 = 1 THEN cubes := least(cubes, ms); ELSE tables := least(tables, ms); END IF;
    END LOOP;
EXCEPTION WHEN data_exception OR syntax_error_or_access_rule_violation THEN
    tables := NULL;
END $$;

CREATE FUNCTION differential.utc_offset(zone text, second bigint) RETURNS interval
RETURN (to_timestamp(second) AT TIME ZONE zone) - (to_timestamp(second) AT TIME ZONE 'UTC');

-- When the zone's offset changes, in seconds since 1970.  Two changes in one month may be missed.
CREATE FUNCTION differential.transitions(zone text, since timestamptz, until timestamptz)
RETURNS SETOF bigint LANGUAGE sql AS $$
    WITH RECURSIVE halved (low, width) AS (
        SELECT low, 1 << 21
        FROM generate_series(extract(epoch FROM since)::bigint, extract(epoch FROM until)::bigint,
                             1 << 21) AS low
        WHERE differential.utc_offset(zone, low) <> differential.utc_offset(zone, low + (1 << 21))
        UNION ALL
        SELECT CASE differential.utc_offset(zone, low)
                   WHEN differential.utc_offset(zone, low + width / 2) THEN low + width / 2
                   ELSE low END,
               width / 2
        FROM halved WHERE width > 1)
    SELECT low + 1 FROM halved WHERE width = 1 ORDER BY 1
$$;

-- Returns its value, unless no row that the reader may see has it.  The warning cannot be caught.
CREATE FUNCTION differential.spy(value anyelement, relation text, name text) RETURNS anyelement
LANGUAGE plpgsql STABLE STRICT COST 0.001 SET client_min_messages = warning AS $$
DECLARE
    memory text := 'visible.' || relation || '_' || name;
    visible text := current_setting(memory, true);
    moment text := extract(epoch FROM statement_timestamp());
BEGIN
    -- Once for each statement, since a nested loop calls it very often.
    IF starts_with(visible, moment) IS NOT TRUE THEN
        EXECUTE format('SELECT string_agg(quote_literal(%I), NULL) FROM %I', name, relation)
            INTO visible;
        visible := set_config(memory, concat(moment, visible), false);
    END IF;
    IF strpos(visible, quote_literal(value)) = 0 THEN
        RAISE WARNING 'a function saw % in %.%', value, relation, name;
        RAISE 'a function saw a hidden value';
    END IF;
    RETURN value;
END $$;

DO $$
BEGIN
    CREATE ROLE differential_tenant;
    CREATE ROLE differential_clerk;
EXCEPTION WHEN duplicate_object THEN
END $$;
GRANT USAGE ON SCHEMA differential TO PUBLIC;
