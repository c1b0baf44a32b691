-- All that the catalogs say of the extension, a line for each fact, and free of OIDs.  The database
-- must have nothing else.  OIDs below 16384 are those of the server's own objects.
WITH member AS (
    SELECT classid, objid FROM pg_depend d JOIN pg_extension e ON e.oid = refobjid
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e' AND extname = 'cuboid'
), relation AS (
    SELECT tableoid, * FROM pg_class WHERE oid >= 16384
), fact (classid, objid, subid, fact) AS (
    SELECT classid, objid, 0, 'member' FROM member
    UNION ALL
    SELECT tableoid, oid, 0, row(extversion, extrelocatable, extnamespace::regnamespace)::text
    FROM pg_extension WHERE extname = 'cuboid'
    UNION ALL
    SELECT 'pg_class'::regclass, dumped, 0, 'dumped ' || condition
    FROM pg_extension, unnest(extconfig, extcondition) AS config (dumped, condition)
    UNION ALL
    SELECT tableoid, oid, 0, row(nspowner::regrole, nspacl)::text FROM pg_namespace
    UNION ALL
    SELECT tableoid, oid, 0,
           row(relkind, relpersistence, (SELECT amname FROM pg_am WHERE oid = relam), reloptions,
               relreplident, relrowsecurity, relowner::regrole, relacl,
               CASE relkind WHEN 'v' THEN pg_get_viewdef(oid) WHEN 'i' THEN pg_get_indexdef(oid) END,
               (SELECT to_jsonb(s) - 'seqrelid' FROM pg_sequence s WHERE seqrelid = relation.oid))::text
    FROM relation
    UNION ALL
    SELECT 'pg_class'::regclass, attrelid, attnum,
           row(attnum, format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull,
               attstorage, attcompression, attidentity, attgenerated, attacl,
               -- The server stamps each column with a version of its own.
               ARRAY(SELECT o FROM unnest(attoptions) AS o WHERE o !~ '^pg_attver='),
               pg_get_expr(adbin, adrelid))::text
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attnum > 0 AND attrelid IN (SELECT oid FROM relation WHERE relkind <> 'i')
    UNION ALL
    SELECT tableoid, oid, 0, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace <> 'pg_catalog'::regnamespace
    UNION ALL
    SELECT tableoid, oid, 0, row(pg_get_triggerdef(oid), tgenabled)::text FROM pg_trigger
    UNION ALL
    SELECT tableoid, oid, 0, row(evtevent, evtfoid::regproc, evtenabled, evttags)::text
    FROM pg_event_trigger
    UNION ALL
    SELECT tableoid, oid, 0,
           row(CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END, proparallel, proacl,
               proowner::regrole, pg_get_function_arguments(oid), prorettype::regtype,
               (SELECT row(to_jsonb(a) - '{aggtranstype, aggmtranstype, aggsortop}'::text[],
                           aggtranstype::regtype, aggmtranstype::regtype, aggsortop::regoperator)
                FROM pg_aggregate a WHERE aggfnoid = pg_proc.oid))::text
    FROM pg_proc WHERE (tableoid, oid) IN (TABLE member)
    UNION ALL
    SELECT tableoid, oid, 0,
           row(to_jsonb(t) - '{oid, typnamespace, typrelid, typelem, typarray, typbasetype}'::text[],
               typbasetype::regtype)::text
    FROM pg_type t WHERE (tableoid, oid) IN (TABLE member)
    UNION ALL
    SELECT tableoid, oid, 0, row(castfunc::regprocedure, castcontext, castmethod)::text
    FROM pg_cast WHERE (tableoid, oid) IN (TABLE member)
    UNION ALL
    SELECT classoid, objoid, objsubid, 'comment ' || description FROM pg_description
    WHERE objoid >= 16384
    UNION ALL
    -- pg_dump leaves out the privileges that are recorded here.
    SELECT classoid, objoid, objsubid, 'initially ' || initprivs::text FROM pg_init_privs
    WHERE objoid >= 16384
    UNION ALL
    SELECT classid, objid, objsubid,
           format('depends (%s) on %s', deptype, pg_describe_object(refclassid, refobjid, refobjsubid))
    FROM pg_depend WHERE objid >= 16384
)
SELECT line
FROM fact, regexp_replace(pg_describe_object(classid, objid, subid) || ': ' || fact, '\s+', ' ', 'g') AS line
WHERE line !~ 'pg_toast'
ORDER BY line COLLATE "C";
