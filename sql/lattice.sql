-- Direct children and depth.
SELECT * FROM cuboid_children('{1,2,3,4,5,7,15}');
SELECT cuboid_depth('{1,2,3,4,5,7,15}');
SELECT cuboid_children(7, '{15,1,5,3,3,NULL,7,4}') AS unordered,
       cuboid_children(13, '{1,4,5,8,15}') AS not_a_member,
       cuboid_children(3, '{0}') AS empty_cuboid,
       cuboid_children(7, '{}') AS empty_set,
       cuboid_children(9223372036854775807, '{1,4611686018427387905}') AS widest;
SELECT cuboid_depth('{}') AS none, cuboid_depth('{5,5}') AS one,
       cuboid_depth('{1,2,4}') AS unrelated, cuboid_depth('{0,1,3}') AS from_zero;
SELECT count(*) FROM cuboid_children('{}');
SELECT width, cuboid_depth_agg(nullif(id, 1))
FROM generate_series(2, 5) width, generate_series(1, (1 << width) - 1) id GROUP BY 1 ORDER BY 1;
SELECT cuboid_depth_agg(1) IS NULL AS no_rows WHERE false;
SELECT cuboid_depth('{1,-2}');
SELECT cuboid_children(-1, '{1}');

-- Irregular sets, dense and sparse, against the definition.
CREATE TEMP TABLE members AS
SELECT DISTINCT width, ('x' || left(md5(i::text), 16))::bit(64)::bigint
       & ('x' || right(md5((i / 8)::text), 16))::bit(64)::bigint & ~(-1::bigint << width) AS id
FROM unnest('{7,12,20,63}'::int[]) width, generate_series(1, 400) i;
INSERT INTO members SELECT width, unnest(ARRAY[id & (id >> 1), ~(-1::bigint << width)]) FROM members
EXCEPT TABLE members;
WITH below AS (
    SELECT width, p.id AS parent, c.id AS child
    FROM members p JOIN members c USING (width) WHERE c.id & p.id = c.id AND c.id <> p.id
), expected AS (
    TABLE below EXCEPT
    SELECT a.width, a.parent, b.child FROM below a JOIN below b ON (b.width, b.parent) = (a.width, a.child)
), found AS (
    SELECT width, cuboid AS parent, unnest(children) AS child
    FROM (SELECT width, array_agg(id) AS ids FROM members GROUP BY 1) s, cuboid_children(ids)
)
SELECT width, count(*) AS edges, count(*) FILTER (WHERE e IS NULL OR f IS NULL) AS differences
FROM expected e FULL JOIN found f USING (width, parent, child) GROUP BY 1 ORDER BY 1;
DROP TABLE members;

-- Each rule alone.
SELECT * FROM cuboid_lattice('{a,b,c}');
SELECT * FROM cuboid_lattice('{a,b,c}', '[{"mandatory": ["b"]}]');
SELECT * FROM cuboid_lattice('{a,b,c}', '[{"mandatory": ["b"], "mandatory_alone": false}]');
SELECT * FROM cuboid_lattice('{a,b,c}', '[{"hierarchies": [["c", "a", "b"]]}]');
SELECT * FROM cuboid_lattice('{a,b,c}', '[{"joints": [["a", "c"]]}]');
SELECT * FROM cuboid_lattice('{a,b,c}', '[{"max_dimensions": 1}]');
SELECT * FROM cuboid_lattice('{a,b,c}', '[{"includes": ["a", "b"]}, {"includes": ["b", "c"]}]');

-- The layer follows the longest chain, but the parent is the narrowest one.
SELECT * FROM cuboid_lattice('{a,b,c,d,e}', '[
    {"includes": ["a", "b"], "hierarchies": [["a", "b"]]},
    {"includes": ["a", "c", "d", "e"], "mandatory": ["a", "c", "d"]}]');

CREATE FUNCTION pg_temp.ids(groups jsonb) RETURNS bigint[] LANGUAGE sql
RETURN ARRAY(SELECT cuboid FROM cuboid_lattice('{a,b,c,d}', groups));

-- Rules together, and as people write them.
SELECT groups, pg_temp.ids(groups::jsonb) FROM (VALUES
    ('[{"mandatory": ["b"], "hierarchies": [["a", "b", "c"]]}]'),
    ('[{"mandatory": ["a"], "joints": [["a", "b"]]}]'),
    ('[{"mandatory": ["a", "b"], "max_dimensions": 1}]'),
    ('[{"joints": [["a", "b", "c"]], "max_dimensions": 2}]'),
    ('[{"includes": []}]'),
    ('{"Mandatory": "A", "mandatory_alone": "false"}'),
    ('{"includes": ["\"a\"", " B ", "b"], "joints": null}'),
    ('{"hierarchies": ["a", "b"], "joints": ["c", "d"]}'),
    ('{"hierarchies": [["a"], []], "max_dimensions": "1"}'),
    ('{"max_dimensions": 0}'),
    ('[]'),
    ('null')) v(groups);
SELECT * FROM cuboid_lattice('{id,ID}', '{"includes": "ID"}');
SELECT count(*) FROM cuboid_lattice(NULL);

-- Mistakes.
\set SHOW_CONTEXT never
SELECT * FROM cuboid_lattice('{region,year}', '[{"mandatory": ["regoin"]}]');
SELECT * FROM cuboid_lattice('{region,year}', '[{"mandatory": ["product"]}]');
SELECT * FROM cuboid_lattice('{id,ID}', '{"includes": "Id"}');
SELECT pg_temp.ids('[{"hierarchy": [["a", "b"]]}]');
SELECT pg_temp.ids('[{"joints": [], "Joints": []}]');
SELECT pg_temp.ids('[["a", "b"]]');
SELECT pg_temp.ids('[{"includes": true}]');
SELECT pg_temp.ids('[{"includes": ["a", null]}]');
SELECT pg_temp.ids('[{"max_dimensions": 1.5}]');
SELECT pg_temp.ids('[{"mandatory_alone": "maybe"}]');
SELECT pg_temp.ids('[{"includes": ["a"], "mandatory": ["b"]}]');
SELECT pg_temp.ids('[{"includes": ["a"], "joints": [["a", "c"]]}]');
SELECT pg_temp.ids('[{"hierarchies": [["a", "b", "a"]]}]');
SELECT pg_temp.ids('[{"hierarchies": [["a", "b"]], "joints": [["b", "c"]]}]');
SELECT * FROM cuboid_lattice('{a,b,a}');
SELECT * FROM cuboid_lattice('{a,NULL}');
SELECT * FROM cuboid_lattice('{}');

-- Limits.
CREATE FUNCTION pg_temp.names(count int) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT 'd' || i FROM generate_series(1, count) i);
SELECT layer, count(*), max(cuboid)
FROM cuboid_lattice(pg_temp.names(63), '[{"max_dimensions": 3}]') GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM cuboid_lattice(pg_temp.names(21));
SELECT count(*) FROM cuboid_lattice(pg_temp.names(63));
SELECT count(*) FROM cuboid_lattice(pg_temp.names(40), '[{"max_dimensions": 6}, {"includes": "d1"}]');
SELECT count(*) FROM cuboid_lattice(pg_temp.names(21), '[{"mandatory": "d1"}, {"mandatory": "d2"}]');
SELECT count(*) FROM cuboid_lattice(pg_temp.names(64));
DROP FUNCTION pg_temp.ids, pg_temp.names;
