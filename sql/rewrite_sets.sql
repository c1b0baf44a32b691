-- Levels that do not group but ignore repeats, aggregates over UNION ALL, and several fact tables.
\i test/lib/checks.sql
SET cuboid.force = on;

CREATE TABLE dock (id integer PRIMARY KEY, coast text, memo json);
CREATE TABLE arrival (dock_id integer, cargo text, year integer, tons integer, fee numeric(6, 2), serial integer);
CREATE TABLE departure (dock_id bigint, cargo varchar(20), year integer, tons smallint, fee numeric(8, 3));
CREATE TABLE survey (dock_id integer, cargo text, year integer, tons integer, fee numeric);
INSERT INTO dock SELECT i, 'coast ' || i % 3, '{}' FROM generate_series(1, 30) i;
INSERT INTO arrival SELECT nullif(i % 21, 0), 'cargo ' || i % 11, 2020 + i % 4, nullif(i % 17, 3), i % 701 / 100.0, i
FROM generate_series(1, 12000) i;
INSERT INTO departure SELECT 10 + i % 19, nullif('cargo ' || i % 13, 'cargo 5'), 2021 + i % 5, i % 7, 0.001 + i % 97 / 8.0
FROM generate_series(1, 11000) i;
INSERT INTO survey VALUES (1, 'cargo 1', 2019, 5, 0.12345), (NULL, NULL, NULL, NULL, NULL);
ANALYZE dock, arrival, departure, survey;
SET client_min_messages = warning;
SELECT cube_create('arrivals', $$
    SELECT dock_id, cargo, year, coast, sum(tons), max(tons), sum(fee), min(fee)
    FROM arrival LEFT JOIN dock ON id = dock_id GROUP BY 1, 2, 3, 4 $$),
       cube_create('departures', $$
    SELECT dock_id, cargo, year, sum(tons), max(tons), sum(fee), min(fee) FROM departure GROUP BY 1, 2, 3 $$),
       cube_create('docks', 'SELECT id, coast, count(*) FROM dock GROUP BY 1, 2') \gset
RESET client_min_messages;
SELECT cube_build('arrivals'), cube_build('departures'), cube_build('docks') \gset
CREATE VIEW movement AS
SELECT 'in' AS way, dock_id, cargo, year, tons, fee FROM arrival
UNION ALL SELECT 'out', dock_id, cargo, year, tons, fee FROM departure;

CREATE TABLE question (number serial, query text);
INSERT INTO question (query) VALUES
    ($$SELECT id FROM dock WHERE id IN (SELECT dock_id FROM arrival WHERE year = 2021)$$),
    ($$SELECT id, id NOT IN (SELECT dock_id FROM arrival), id > ALL (SELECT dock_id FROM departure WHERE year = 2022) FROM dock$$),
    ($$SELECT id FROM dock d WHERE EXISTS (SELECT * FROM arrival WHERE dock_id = d.id AND cargo = 'cargo 2')$$),
    ($$SELECT id FROM dock d WHERE NOT EXISTS (SELECT FROM departure WHERE dock_id = id AND year > id + 2000) OR id = 12$$),
    ($$SELECT id FROM dock WHERE id IN (SELECT dock_id FROM arrival UNION ALL SELECT dock_id FROM departure)$$),
    ($$SELECT dock_id, cargo FROM arrival INTERSECT SELECT dock_id, cargo FROM departure$$),
    ($$SELECT cargo FROM departure EXCEPT SELECT cargo FROM arrival UNION SELECT cargo FROM survey$$),
    ($$SELECT year, count(*), count(tons), sum(tons), avg(fee), avg(tons), min(fee), max(year) FROM movement GROUP BY 1$$),
    ($$SELECT count(*), sum(fee), avg(fee) FROM movement WHERE year = 1999$$),
    ($$SELECT way, cargo, sum(fee) FILTER (WHERE year > 2021), count(DISTINCT year), grouping(cargo) FROM movement
       GROUP BY ROLLUP (1, 2) HAVING count(*) > 1000$$),
    ($$SELECT d.id, coast, sum(fee), rank() OVER (ORDER BY sum(fee)) FROM movement JOIN dock d ON id = dock_id GROUP BY 1$$),
    ($$SELECT coast, sum(fee) FROM (SELECT dock_id, fee FROM arrival UNION ALL SELECT dock_id, fee FROM survey) u
       LEFT JOIN dock ON id = dock_id GROUP BY 1$$),
    ($$SELECT id, (SELECT sum(tons) FROM movement WHERE dock_id = id) FROM dock$$),
    ($$SELECT DISTINCT way, year FROM movement$$),
    ($$SELECT a.year, count(*), sum(a.fee), sum(d.fee), avg(a.tons), sum(d.tons), max(a.tons), min(d.fee)
       FROM arrival a JOIN departure d USING (dock_id, cargo, year) GROUP BY 1$$),
    ($$SELECT a.year, count(*), count(d.tons), sum(a.tons) FROM arrival a LEFT JOIN departure d USING (dock_id, cargo, year) GROUP BY 1$$),
    ($$SELECT count(*), sum(b.fee) FROM arrival a JOIN arrival b USING (dock_id, cargo) WHERE a.year = 2020 AND b.year = 2021$$),
    ($$SELECT coast, sum(fee) FROM arrival JOIN dock ON id = dock_id WHERE dock_id < 9 GROUP BY 1$$),
    ($$SELECT year, sum(fee) FROM arrival WHERE dock_id IN (SELECT id FROM dock WHERE memo::text > '' AND id % 7 = 0) GROUP BY 1$$),
    ($$SELECT count(*) FROM arrival WHERE (cargo = 'cargo 1' AND year < 2022) OR (cargo = 'cargo 2' AND dock_id IS NULL)$$),
    ($$SELECT id, id < ALL (ARRAY(SELECT dock_id FROM arrival)) FROM dock WHERE id = ANY (ARRAY(SELECT dock_id FROM departure WHERE year = 2022))$$),
    ($$SELECT id FROM dock WHERE id IN (SELECT dock_id FROM movement WHERE year = 2021 ORDER BY cargo)$$),
    ($$SELECT id FROM dock d WHERE NOT EXISTS (SELECT FROM movement WHERE dock_id = d.id AND year = 2024)$$),
    ($$SELECT cargo, 1 FROM movement EXCEPT SELECT cargo, 1 FROM survey$$);
SELECT number, same, cubes FROM question, compare(query) ORDER BY 1;

-- With changes that are still in the log.
INSERT INTO arrival VALUES (25, 'cargo 2', 2021, 1, 1.5, 0);
DELETE FROM departure WHERE dock_id = 12;
SELECT bool_and(same) AS same, count(cubes) = count(*) AS served FROM question, compare(query);

-- Here repeats matter, or the parts do not add up.
SELECT same, cubes FROM unnest(ARRAY[
    $$SELECT year FROM arrival EXCEPT ALL SELECT year FROM departure$$,
    $$(SELECT year FROM arrival EXCEPT ALL SELECT year FROM departure) UNION SELECT 1$$,
    $$SELECT year FROM survey WHERE year + 2 IN (SELECT year FROM arrival UNION ALL SELECT year FROM departure ORDER BY 1 LIMIT 9)$$,
    $$SELECT year FROM survey WHERE year IN (SELECT serial FROM arrival)$$,
    $$SELECT s.year, count(*) FROM survey s LEFT JOIN movement m ON m.year = s.year + 2 GROUP BY 1$$,
    $$SELECT stddev(fee) FROM movement$$]) query, compare(query);

-- A left-joined view that has an inner join, and a WITH query that is read twice.
CREATE TABLE shore (coast text PRIMARY KEY, sea text);
INSERT INTO shore VALUES ('coast 0', 'north'), ('coast 1', 'south');
CREATE VIEW port AS SELECT d.id, d.coast, s.sea FROM shore s JOIN dock d ON d.coast = s.coast WHERE d.id <> 3;
SET client_min_messages = warning;
SELECT cube_create('seas', $$
    SELECT d.id, d.coast, sea, count(*), sum(serial)
    FROM arrival LEFT JOIN dock d ON d.id = dock_id LEFT JOIN shore s ON s.coast = d.coast GROUP BY 1, 2, 3 $$),
       cube_build('seas') \gset
RESET client_min_messages;
SELECT same, cubes FROM unnest(ARRAY[
    $$SELECT coast, sea, sum(serial), count(p.id) FROM arrival LEFT JOIN port p ON p.id = dock_id GROUP BY 1, 2$$,
    $$SELECT coast, sum(serial) FROM arrival LEFT JOIN port p ON p.id = dock_id WHERE sea = 'south' GROUP BY 1$$,
    $$SELECT coast, sum(serial) FROM arrival LEFT JOIN port p ON p.id = dock_id WHERE p.id IS NULL GROUP BY ROLLUP (1)$$,
    $$WITH late AS (SELECT year, cargo, fee * 2 AS fee FROM arrival WHERE year > 2020 AND cargo LIKE '%1%')
      SELECT year, sum(fee), (SELECT count(*) FROM late) FROM late GROUP BY 1$$,
    $$WITH total AS (SELECT year, sum(fee) AS fee FROM arrival GROUP BY 1)
      SELECT a.year, a.fee - b.fee FROM total a JOIN total b ON b.year = a.year - 1$$]) query, compare(query);

-- The outer level's columns and aggregates stay its own.
SELECT same, cubes FROM unnest(ARRAY[
    $$SELECT id, (SELECT sum(tons) FROM departure WHERE dock_id = id OR year = 2021) FROM dock$$,
    $$SELECT id, (SELECT (SELECT sum(tons) FROM departure WHERE dock_id - d.id IN (SELECT tons FROM survey))) FROM dock d$$,
    $$SELECT year, (SELECT sum(s.fee) + count(*) FROM arrival JOIN departure USING (dock_id, cargo, year))
      FROM survey s GROUP BY 1$$]) query, compare(query);

-- A sample is drawn once, and a recursive query reads its last rows once.
SELECT same, cubes FROM unnest(ARRAY[
    $$WITH s AS (SELECT serial FROM arrival TABLESAMPLE BERNOULLI (50))
      SELECT (SELECT sum(serial) FROM s) = (SELECT sum(serial) FROM s), count(*) FROM departure$$,
    $$SELECT bool_and(n % 2 = 0) FROM (
          SELECT count(*) FROM (SELECT dock_id FROM departure UNION ALL SELECT dock_id FROM departure) u
          JOIN dock TABLESAMPLE BERNOULLI (90) ON id = dock_id GROUP BY id) c (n)$$,
    $$WITH RECURSIVE r (y) AS (SELECT 2020 UNION SELECT DISTINCT year + 1 FROM r JOIN movement ON year = y) TABLE r$$
    ]) query, compare(query);

-- No condition fails on a row that a WITH query, read twice, leaves out.
SELECT same, cubes FROM unnest(ARRAY[
    $$WITH s AS (SELECT id, tons FROM departure JOIN dock ON id = dock_id)
      SELECT sum(tons), (SELECT max(id) FROM s) FROM s WHERE 10 / (id - 1) = 0$$,
    $$WITH s AS (SELECT dock_id, tons FROM departure JOIN dock ON id = dock_id AND id <> 10)
      SELECT sum(tons), (SELECT max(dock_id) FROM s) FROM s WHERE 10 / (dock_id - 10) > 1$$,
    $$WITH s AS (SELECT id FROM dock WHERE id IN (10, 11, 12, 13, 14, 15, 16, 17))
      SELECT count(*), (SELECT count(*) FROM s s2 OFFSET 0) FROM movement JOIN s ON id = dock_id WHERE 10 / (id - 1) = 1$$
    ]) query, compare(query);

-- Each reader of a WITH query that aggregates gets its slice alone, unless copies could disagree.
\set years 'WITH t AS (SELECT cargo, year, sum(fee) AS fee, count(*) AS n FROM arrival GROUP BY 1, 2)'
SELECT same, (SELECT count(*) FROM scans(query)) AS scans, (SELECT count(s -> 'Cell Filter') FROM scans(query) s) AS filtered
FROM unnest(ARRAY[
    :'years' || $$SELECT cargo, a.fee - b.fee FROM t a FULL JOIN (SELECT * FROM t WHERE year = 2021) b USING (cargo) WHERE a.year = 2020$$,
    :'years' || $$SELECT a.cargo, a.fee - b.fee FROM t a LEFT JOIN t b ON b.cargo = a.cargo AND b.year = 2021 WHERE a.year IN (2020, 2023)$$,
    :'years' || $$SELECT cargo, a.fee - b.fee FROM t a JOIN t b USING (cargo) WHERE a.year = 2020$$,
    :'years' || $$SELECT cargo, a.fee - b.fee FROM t a JOIN t b USING (cargo) WHERE a.year = 2020 AND b.n = 273$$,
    :'years' || $$SELECT cargo FROM t a WHERE year = 2020 AND fee > (SELECT fee FROM t WHERE year = 2021 AND cargo = a.cargo)$$,
    $$WITH t AS (SELECT cargo, next, sum(fee) FROM arrival, LATERAL (SELECT year + 1 AS next) l GROUP BY 1, 2)
      SELECT * FROM t a JOIN t b USING (cargo) WHERE a.next = 2021 AND b.next = 2022$$,
    $$WITH t AS (SELECT cargo, year, sum(year::float8) AS y FROM arrival GROUP BY 1, 2)
      SELECT a.cargo FROM t a, t b WHERE a.year = 2020 AND b.year = 2020 AND a.y = b.y$$,
    $$WITH t AS (SELECT cargo, year, sum(fee) FROM arrival GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 7)
      SELECT * FROM t a JOIN t b USING (cargo) WHERE a.year = 2020 AND b.year = 2021$$,
    $$WITH t AS (SELECT 'in' AS way, dock_id, year FROM arrival GROUP BY 2, 3 HAVING min(dock_id) <> 10
                 UNION ALL SELECT 'out', dock_id::integer, year FROM departure GROUP BY 2, 3 HAVING min(dock_id) <> 10)
      SELECT a.dock_id, a.year, b.year FROM t a JOIN t b USING (dock_id)
      WHERE a.way = 'in' AND b.way = 'out' AND b.year = 2022 AND 10 / (a.dock_id - 10) > 1$$]) query, compare(query);

-- Rows that have children are counted from the children's cube, if their key is unique.
CREATE FUNCTION reads_docks(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan @? '$.** ? (@."Relation Name" == "dock" || @."Cube" == "docks")';
END $$;
SELECT same, cubes, reads_docks(query) FROM unnest(ARRAY[
    $$SELECT coast, count(*), count(*) FILTER (WHERE id > 7), max(id) FROM dock
      WHERE id <> 2 AND EXISTS (SELECT FROM arrival WHERE dock_id = id AND year = 2021) GROUP BY ROLLUP (1) HAVING count(*) > 1$$,
    $$SELECT count(*), count(DISTINCT coast) FROM dock WHERE id IN (SELECT dock_id FROM arrival WHERE year = 1999)$$,
    $$SELECT count(*), sum(id) FROM dock WHERE id IN (SELECT dock_id FROM arrival)$$,
    $$SELECT count(*), (SELECT count(d.id)) FROM dock d WHERE id IN (SELECT dock_id FROM arrival)$$,
    $$SELECT count(*) FROM dock WHERE NOT EXISTS (SELECT FROM arrival WHERE dock_id = id)$$,
    $$SELECT count(*) FROM dock WHERE id IN (SELECT dock_id FROM departure)$$,
    $$SELECT count(*) FROM arrival WHERE dock_id IN (SELECT dock_id FROM departure)$$]) query, compare(query);

-- The view's privileges still count.
CREATE ROLE regress_harbour;
GRANT SELECT ON arrival, departure TO regress_harbour;
SET ROLE regress_harbour;
SELECT count(*) FROM movement;
RESET ROLE;

-- Of many cubes, those that lack a column are tried last.
SET client_min_messages = warning;
SELECT cube_create('by_cargo', 'SELECT cargo, count(*) FROM arrival GROUP BY 1'), cube_build('by_cargo'),
       cube_create('by_year', 'SELECT year, max(tons) FROM arrival GROUP BY 1'), cube_build('by_year') \gset
RESET client_min_messages;
SELECT cube, used, reason FROM cube_explain('SELECT y, max(t) FROM (SELECT year, tons, fee FROM arrival) a (y, t) GROUP BY 1') ORDER BY 1;
SELECT same, cubes FROM compare('SELECT cargo, count(*) FROM arrival WHERE true OR serial > fee GROUP BY 1');

-- Unless forced, an index keeps what it does best.
RESET cuboid.force;
CREATE TABLE parcel AS SELECT i AS id, i % 2000 AS sender, i % 10 AS kilos FROM generate_series(1, 60000) i;
CREATE INDEX ON parcel (id);
CREATE INDEX ON parcel (sender);
VACUUM ANALYZE parcel;
SELECT cube_create('parcels', 'SELECT id, sender, sum(kilos) FROM parcel GROUP BY 1, 2'), cube_build('parcels') \gset
SELECT query, same, cubes FROM unnest(ARRAY[
    $$SELECT id, sum(kilos) FROM parcel GROUP BY 1 ORDER BY 1 LIMIT 20$$,
    $$SELECT 1 FROM survey s WHERE EXISTS (SELECT FROM parcel WHERE sender = s.dock_id)$$,
    $$SELECT sender, sum(kilos) FROM parcel GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20$$]) query, compare(query);

-- The keys of a filtered table narrow the cells before they are joined.
SET cuboid.force = on;
\set narrowed 'SELECT p.id, sum(kilos) FROM parcel p JOIN dock d ON d.id = sender WHERE coast = ''coast 1'' GROUP BY 1'
SELECT same, cubes FROM compare(:'narrowed');
SELECT scan -> 'Actual Rows' = '300' AS returns_the_joined FROM scans(:'narrowed') scan;

-- So do those of a list, which may have repeats and NULLs.
SELECT same, scan -> 'Actual Rows' = '60' AS returns_the_listed FROM unnest(ARRAY[
    'SELECT id, sum(kilos) FROM parcel JOIN (VALUES (1), (5), (5), (NULL)) v (sender) USING (sender) GROUP BY 1',
    'SELECT id, n, sum(kilos) FROM parcel JOIN unnest(ARRAY[1, 5, 5, 7]) WITH ORDINALITY v (sender, n) USING (sender) WHERE n < 4 GROUP BY 1, 2',
    'SELECT id, sum(kilos) FROM parcel WHERE sender IN (VALUES (1), (5)) GROUP BY 1']) query, compare(query), scans(query) scan;

-- So do those that a subquery groups.
\set narrowed 'SELECT id, sum(kilos) FROM parcel WHERE sender IN (SELECT sender FROM parcel GROUP BY 1 HAVING max(id) > 59997) GROUP BY 1'
SELECT same, cubes FROM compare(:'narrowed');
SELECT scan -> 'Actual Rows' = '90' AS returns_the_listed FROM scans(:'narrowed') scan WHERE scan ? 'Cell Filter';

SET client_min_messages = warning;
DROP TABLE dock, arrival, departure, survey, shore, question, parcel CASCADE;
DROP FUNCTION reads_docks;
DROP ROLE regress_harbour;
