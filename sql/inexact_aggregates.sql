-- Aggregates that a definition may have, but whose stored value could differ from PostgreSQL's.
\i test/lib/checks.sql
CREATE SCHEMA inexact;
SET search_path = inexact, public;
SET cuboid.force = on;
SET max_parallel_workers_per_gather = 0;
CREATE EXTENSION citext SCHEMA inexact;

CREATE AGGREGATE total(integer) (SFUNC = int4pl, STYPE = integer, SORTOP = >);
CREATE FUNCTION later(a uuid, b uuid) RETURNS uuid STRICT IMMUTABLE RETURN b;
CREATE AGGREGATE max(uuid) (SFUNC = later, STYPE = uuid, SORTOP = >);

CREATE TABLE fact (g integer, x integer, id uuid, name citext, d float8, r real, price real);
INSERT INTO fact
SELECT i % 2, i, md5(i::text)::uuid, chr(65 + i % 8 + (i + 1) % 2 * 32), 0, 0.1, 0.1
FROM generate_series(1, 10000) i;
INSERT INTO fact (g, d) VALUES (2, 1e20), (2, -1e20), (3, 1), (3, 2);
SELECT cube_create('inexact', $$
    SELECT g, price, total(x), max(id) AS id, min(name), max(name), sum(d) AS d, stddev(d), sum(r) AS r,
           var_pop(r), count(DISTINCT r) AS rs, count(DISTINCT d) AS ds, sum(d ORDER BY d) AS ordered
    FROM fact GROUP BY 1, 2 $$) IS NOT NULL AS created;
SELECT cube_build('inexact') IS NOT NULL AS built;

CREATE FUNCTION outcome(aggregate text, OUT same boolean, OUT cubes text, OUT hint text)
BEGIN ATOMIC
    SELECT same, cubes, (SELECT hint FROM cube_explain(query))
    FROM format('SELECT %s FROM fact', aggregate) AS query, compare(query);
END;

-- A SORTOP is believed of PostgreSQL's aggregates, and of the min and max of an extension.
SELECT aggregate, (outcome(aggregate)).*
FROM unnest(ARRAY['total(x)', 'total(g)', 'max(id)', 'total(DISTINCT g)', 'max(x)', 'min(name)',
                  'max(name)']) AS aggregate;
SELECT total(x) FROM fact;

-- An order fixes how floats are rounded.  DISTINCT sorts the stored values as it would the rows.
SELECT aggregate, (outcome(aggregate)).*
FROM unnest(ARRAY['sum(d ORDER BY d)', 'avg(d ORDER BY d)', 'stddev(d ORDER BY d)',
                  'sum(DISTINCT d ORDER BY d DESC)', 'sum(g ORDER BY g)']) AS aggregate;
SELECT sum(d ORDER BY d) FROM fact;

-- Only sum() adds reals as reals.
SELECT aggregate, (outcome(aggregate)).*
FROM unnest(ARRAY['sum(r)', 'sum(price)', 'sum(r) FILTER (WHERE g = 1)', 'sum(DISTINCT r)',
                  'sum(DISTINCT price)', 'round(sum(r::float8)::numeric, 8)',
                  'round(avg(r)::numeric, 12)', 'round(var_pop(r)::numeric, 12)']) AS aggregate;
SELECT sum(r) FROM fact;

-- The cells show what is stored, and nothing is proposed that would not be served.
SELECT r FROM cuboid_data.inexact_cells WHERE g = 1 AND price IS NOT NULL;
SELECT * FROM cube_recommend(ARRAY['SELECT g, sum(r) FROM fact GROUP BY 1']);

SET client_min_messages = warning;
DROP SCHEMA inexact CASCADE;
