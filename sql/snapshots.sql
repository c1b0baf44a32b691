-- Derived dimensions, and the snapshots of their lookups.
\i test/lib/checks.sql
CREATE SCHEMA snapshots;
SET search_path = snapshots, public;
SET cuboid.force = on;

CREATE TABLE land (code varchar(2) PRIMARY KEY, name text);
CREATE TABLE buyer (id bigint PRIMARY KEY, land text, level integer, note text);
CREATE TABLE item (site integer, id integer, kind text, current boolean);
CREATE TABLE rate (amount numeric PRIMARY KEY, label text);
CREATE TABLE sale (day date, buyer integer, site integer, item integer, rate numeric, price integer);
INSERT INTO land VALUES ('de', 'Germany'), ('fr', 'France'), ('xx', NULL);
INSERT INTO buyer SELECT i, ('{de,fr,xx,zz,NULL}'::text[])[1 + i / 600], i / 300, ''
                  FROM generate_series(1, 2999) AS i;
INSERT INTO item SELECT i % 3, i / 3, 'kind ' || i % 4, true FROM generate_series(0, 28) AS i
                 UNION ALL VALUES (0, 0, 'former', false), (NULL, 1, 'no key', true);
INSERT INTO rate VALUES (1.0, 'full'), (0.5, 'half');
INSERT INTO sale SELECT date '2024-01-01' + i % 59, nullif(i % 3100, 0), nullif(i % 4, 3), i % 11,
                        (i % 3) * 0.50, i % 100
                 FROM generate_series(1, 30000) AS i;
ANALYZE land, buyer, item, rate, sale;

\set definition 'SELECT day, b.level, b.land, coalesce(l.name, ''?'') AS name, i.kind, r.label, '
\set definition :definition 'sum(price) FROM sale s JOIN buyer b ON b.id = s.buyer '
\set definition :definition 'LEFT JOIN land l ON l.code = b.land '
\set definition :definition 'JOIN item i ON i.site = s.site AND i.id = s.item AND i.current '
\set definition :definition 'JOIN rate r ON r.amount = s.rate GROUP BY 1, 2, 3, 4, 5, 6'
\set options '{"derived": ["level", "land", "name", "kind", "label"], "order": ["level"], '
\set options :options '"partition_by": "day", "segment": "1 month"}'

SET cuboid.snapshot_size_limit = 0;
\set VERBOSITY terse
SELECT cube_create('sales', :'definition', :'options');
\set VERBOSITY default
RESET cuboid.snapshot_size_limit;

SELECT cube_create('sales', :'definition', :'options');
SELECT cube_build('sales') AS first_job \gset
SELECT dimensions, derived FROM cuboid.cubes WHERE cube = 'sales';

-- Numerics are equal without being the same, so that lookup has no snapshot.
SELECT lookup, rows, dirty FROM cuboid.snapshots WHERE cube = 'sales' ORDER BY 1;

CREATE FUNCTION joins_a_table(query text) RETURNS boolean AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan @? '$.** ."Relation Name"';
END $$ LANGUAGE plpgsql;

CREATE TABLE queries (name text, query text);
INSERT INTO queries VALUES
('direct', 'SELECT level, sum(price) FROM sale LEFT JOIN buyer b ON b.id = buyer GROUP BY 1'),
('filter', 'SELECT count(*) FROM sale JOIN buyer b ON b.id = buyer WHERE level IN (2, 77)'),
('nulls', 'SELECT count(*) FROM sale LEFT JOIN buyer b ON b.id = buyer WHERE land IS NULL'),
('snowflake', $$SELECT coalesce(name, '?'), count(*) FROM sale LEFT JOIN buyer b ON b.id = buyer
                LEFT JOIN land ON code = land GROUP BY 1$$),
('snowflake filter', $$SELECT day, count(*) FROM sale JOIN buyer b ON b.id = buyer
                       JOIN land ON code = land WHERE name = 'France' GROUP BY 1$$),
('composite', $$SELECT kind, sum(price) FROM sale s LEFT JOIN item i
                ON (i.site, i.id) = (s.site, s.item) AND current WHERE kind IS DISTINCT FROM 'kind 2'
                GROUP BY 1$$),
('no snapshot', 'SELECT label, count(*) FROM sale JOIN rate ON amount = sale.rate GROUP BY 1');
SELECT name, c.*, joins_a_table(query) FROM queries, compare(query) AS c;

-- A filter on a derived column skips blocks by its host.
SELECT (scan ->> 'Blocks Skipped')::integer > 0 AS skips
FROM scans('SELECT day, count(*) FROM sale JOIN buyer b ON b.id = buyer
            JOIN item i ON i.site = sale.site AND i.id = item AND current
            JOIN rate ON amount = sale.rate WHERE level = 9 AND kind <> label GROUP BY 1') AS scan;

-- A change leaves the segments clean.  Until the next build the table is joined.
PREPARE levels AS SELECT max(level) FROM sale JOIN buyer b ON b.id = buyer;
EXECUTE levels;
UPDATE buyer SET note = 'not in the cube';
SELECT count(*) FILTER (WHERE dirty) AS dirty FROM cuboid.snapshots WHERE cube = 'sales';
UPDATE buyer SET level = 77 WHERE id = 5;
EXECUTE levels;
SELECT lookup, reason FROM cuboid.snapshots WHERE cube = 'sales' AND dirty;
SELECT count(*) FILTER (WHERE dirty) AS dirty FROM cuboid.segments WHERE cube = 'sales';
SELECT name, c.*, joins_a_table(query) FROM queries, compare(query) AS c;

-- It costs that snapshot alone.
SELECT cube_build('sales') AS job \gset
SELECT step, name, rows FROM cuboid.job_steps WHERE job = :job ORDER BY 1;
SELECT bool_and(job = :first_job) AS kept FROM cuboid.segments WHERE cube = 'sales';
SELECT name, c.*, joins_a_table(query) FROM queries, compare(query) AS c;

-- New facts, with keys that the cube has not met, cost no snapshot.
INSERT INTO buyer VALUES (5000, 'de', 3, '');
SELECT cube_build('sales') AS job \gset
INSERT INTO sale VALUES ('2024-03-01', 5000, 0, 0, 1, 5), ('2024-03-01', 6000, 9, 9, 1, 5);
SELECT bool_and(same) AS same, bool_and(live) AS live FROM queries, compare(query);
SELECT cube_build('sales') IS NOT NULL AS built;
SELECT max(job) = :job AS kept FROM cuboid.snapshots WHERE cube = 'sales';
SELECT bool_and(same) AS same, bool_or(live) AS live FROM queries, compare(query);
SELECT * FROM cube_verify('sales');

-- An empty lookup.
TRUNCATE land;
SELECT cube_build('sales') IS NOT NULL AS built;
SELECT name, c.*, joins_a_table(query) FROM queries, compare(query) AS c WHERE name LIKE 'snow%';

-- Nothing is left of a snapshot that is no longer needed.
CREATE VIEW remains AS
SELECT (SELECT count(*) FROM pg_tables WHERE tablename ~ '^sales_(snapshot|tries)') AS tables,
       (SELECT count(*) FROM pg_trigger WHERE tgrelid = 'item'::text::regclass) AS triggers;
TABLE remains;
SELECT cube_alter('sales', '{"derived": ["level"]}');
TABLE remains;
SELECT cube_drop('sales');
TABLE remains;

SET client_min_messages = warning;
DROP SCHEMA snapshots CASCADE;
