-- Megabytes on disk: of each cube's own tables, with their indexes and dead rows, and of its fact
-- table without indexes.

SELECT figure || ', ' || cube, value
FROM cuboid.cubes,
LATERAL (SELECT sum(pg_total_relation_size(oid)) / 1e6
         FROM pg_class
         WHERE relnamespace = 'cuboid_data'::regnamespace AND relkind = 'r'
           AND relname ^@ (cube || '_')) AS stored(cube_mb),
LATERAL (SELECT sum(pg_table_size(relid)) / 1e6
         FROM (SELECT relid FROM pg_partition_tree(fact) UNION SELECT fact) AS t) AS facts(fact_mb),
LATERAL (VALUES ('cube MB', cube_mb), ('fact table MB', fact_mb),
                ('cube to fact table', cube_mb / fact_mb)) AS figures(figure, value);
