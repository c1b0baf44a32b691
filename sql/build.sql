-- Every cuboid that a build stores equals the matching GROUP BY, however the build went about it.
CREATE SCHEMA build;
SET search_path = build, public;
SET client_min_messages = warning;
SET cuboid.rewrite = off;
SET DateStyle = ISO;

-- The measures have no names of their own, so they are the last columns of the view of the cells.
CREATE TABLE definitions (cube text, dimensions text[], measures text[], source text);
CREATE FUNCTION define(cube text, dimensions text[], measures text[], source text,
                       options jsonb = '{}') RETURNS void
BEGIN ATOMIC
    INSERT INTO definitions VALUES (cube, dimensions, measures, source);
    SELECT cube_create(cube, concat('SELECT ', array_to_string(dimensions || ARRAY(
        SELECT m || ' AS m' || n FROM unnest(measures) WITH ORDINALITY AS u(m, n)), ', '),
        ' FROM ', source, ' GROUP BY ' || nullif(array_to_string(dimensions, ', '), '')), options);
    SELECT cube_build(cube) IS NULL;
    SELECT NULL::void;
END;

CREATE FUNCTION compare_cuboids(name text, OUT cuboids integer, OUT wrong integer) AS $$
DECLARE
    d definitions;
    stored record;
    differs boolean;
BEGIN
    SELECT * INTO STRICT d FROM definitions WHERE cube = name;
    SELECT 0, 0 INTO cuboids, wrong;
    FOR stored IN SELECT DISTINCT cuboid, dimensions FROM cuboid.cuboids WHERE cube = name LOOP
        EXECUTE format($q$
            SELECT (SELECT array_agg(ROW(%s)::text ORDER BY ROW(%1$s)::text COLLATE "C")
                    FROM cuboid_data.%I WHERE cuboid = %s)
                   IS DISTINCT FROM
                   (SELECT array_agg(r::text ORDER BY r::text COLLATE "C")
                    FROM (SELECT %s FROM %s GROUP BY %s) AS r)$q$,
            array_to_string(stored.dimensions || ARRAY(
                SELECT 'm' || generate_series(1, cardinality(d.measures))), ', '),
            name || '_cells', stored.cuboid,
            array_to_string(stored.dimensions || d.measures, ', '), d.source,
            coalesce(nullif(array_to_string(stored.dimensions, ', '), ''), '()'))
        INTO differs;
        SELECT cuboids + 1, wrong + differs::integer INTO cuboids, wrong;
    END LOOP;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION draw(i integer, stream integer, n integer) RETURNS integer
    IMMUTABLE PARALLEL SAFE RETURN (hashint4extended(i, stream) & 2147483647) % n;

CREATE TABLE countries (country_code text PRIMARY KEY, continent text);
INSERT INTO countries VALUES ('FR', 'Europe'), ('DE', 'Europe'), ('JP', 'Asia'), ('AQ', NULL);
CREATE TABLE shops (shop_id bigint PRIMARY KEY, city varchar(20), country text, floor_space integer);
INSERT INTO shops
SELECT i, 'city ' || i % 7, ('{FR,DE,JP,AQ,NULL}'::text[])[1 + i % 5], i * 10
FROM generate_series(1, 40) AS i;
CREATE TABLE items (maker text, number integer, kind text, retired boolean);
INSERT INTO items
SELECT maker, number, 'kind ' || number % 4, retired
FROM unnest('{a,ab}'::text[]) AS maker, generate_series(1, 9) AS number,
     unnest('{t,f}'::boolean[]) AS retired;
INSERT INTO items VALUES (NULL, 1, 'none', false), (NULL, 1, 'none again', false);

-- Some facts have no shop or no item, for want of a key or of a row.
CREATE TABLE sales AS
SELECT i AS id, nullif(date '2024-01-01' + draw(i, 1, 90), '2024-01-05') AS day,
       nullif(draw(i, 2, 43), 0) AS shop, ('{a,ab,b}'::text[])[draw(i, 3, 4)] AS brand,
       draw(i, 4, 10) AS item, nullif(draw(i, 5, 5), 0) AS channel,
       nullif(draw(i, 6, 20000), 7) AS buyer, nullif(draw(i, 7, 2000) - 500, 3) AS units,
       (draw(i, 8, 100000) / 100.0)::numeric(9, 2) AS price, nullif(md5(i::text), md5('9')) AS note
FROM generate_series(1, 16000) AS i;
ANALYZE countries, shops, items, sales;

\set snowflake 'sales LEFT JOIN shops ON shop_id = shop LEFT JOIN countries ON country_code = country LEFT JOIN items ON maker = brand AND number = item AND NOT retired'
\set measures '{count(*), count(units), sum(units), sum(price), max(price), min(note), count(DISTINCT buyer)}'

-- Lookups that are encoded once: a snowflake, and a composite key with a filter.
SELECT define('probed', '{channel, city, continent, kind}', :'measures', :'snowflake',
              '{"budget": "all"}');
SELECT * FROM compare_cuboids('probed');
SELECT phase, name, rows, detail FROM cuboid.job_steps WHERE cube = 'probed' ORDER BY step;

-- Each cuboid comes from the smallest of its parents.
SELECT count(*) FILTER (WHERE parent.cells > other.cells) AS from_larger, count(*) > 0 AS compared
FROM cuboid.cuboids AS child
JOIN cuboid.cuboids AS parent ON (parent.cube, parent.cuboid) = (child.cube, child.parent)
JOIN cuboid.cuboids AS other ON other.cube = child.cube AND other.cuboid > child.cuboid
                                AND other.cuboid & child.cuboid = child.cuboid
WHERE child.cube = 'probed';

-- Lookups that the executor joins, because a measure and the filter read them.
SELECT define('joined', '{city, continent, kind}',
              '{sum(floor_space * units), count(DISTINCT city), count(kind)}',
              :'snowflake' || $$ WHERE continent IS DISTINCT FROM 'Asia'$$,
              '{"budget": "all", "algorithm": "layer"}');
SELECT * FROM compare_cuboids('joined');

-- An expression is never evaluated for a lookup row that no fact has.
INSERT INTO shops VALUES (1000, 'nowhere', NULL, 0);
SELECT cube_create('ratio', $$
    SELECT 400 / floor_space AS ratio, count(*) FROM sales JOIN shops ON shop_id = shop GROUP BY 1 $$);
SELECT cube_build('ratio') > 0 AS built;

-- Integer keys that lie far apart, or are sought as another type.
CREATE TABLE stations AS
SELECT i * 4000000000 - 8000000000 AS far, i::smallint AS near, 'zone ' || i % 2 AS zone
FROM generate_series(1, 3) AS i;
CREATE VIEW other_stations AS SELECT near AS other_near, zone AS other_zone FROM stations;
SELECT define('sparse', '{zone, other_zone}', '{count(*)}',
              'sales LEFT JOIN stations ON far = (channel - 2) * 4000000000
                     LEFT JOIN other_stations ON other_near = units');
SELECT * FROM compare_cuboids('sparse');

-- With little memory there are many slices and spills, and merges of merges.
SET maintenance_work_mem = '1MB';
SELECT define('spilled', '{note, buyer, channel}', :'measures', 'sales',
              '{"budget": "all", "partition_by": "day", "segment": "2 months"}');
SELECT * FROM compare_cuboids('spilled');
SELECT cube_merge('spilled') > 0 AS merged;
SELECT * FROM compare_cuboids('spilled');
SELECT define('sliced', '{buyer, city, channel}', '{count(*), max(note), count(DISTINCT item)}',
              :'snowflake', '{"budget": "all", "algorithm": "inmem"}');
SELECT * FROM compare_cuboids('sliced');
SELECT cube, detail FROM cuboid.job_steps
WHERE name = 'algorithm' AND cube IN ('joined', 'spilled', 'sliced') ORDER BY job;
RESET maintenance_work_mem;

-- Arrays, with hierarchies of uneven families, many slices, and more than four sums.
SELECT define('dense', '{continent, country, shop, channel, kind, day}',
              '{count(*), count(units), sum(units), sum(price), sum(id), sum(buyer), max(price),
                sum(item::float8)}', :'snowflake', '{"budget": "all", "algorithm": "inmem"}');
SELECT * FROM compare_cuboids('dense');

-- By default, only where many cells of the parent fall on each place.
SELECT define('chosen', '{buyer, city, channel}', '{count(*)}', :'snowflake', '{"budget": "all"}');
SELECT * FROM compare_cuboids('chosen');
SELECT cube, detail FROM cuboid.job_steps
WHERE name = 'algorithm' AND cube IN ('dense', 'chosen') ORDER BY job;

-- Keys of over 128 bits, whose rows tie in long prefixes, and the most dimensions there can be.
CREATE PROCEDURE create_wide(name text, columns integer, choices integer, rows integer) AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I AS SELECT %s, i AS amount FROM generate_series(1, %s) AS i', name,
                   (SELECT string_agg(format('draw(i / %s, %s, %s) AS d%2$s',
                                             1 + (columns - n) / 4, n, choices), ', ')
                    FROM generate_series(1, columns) AS n), rows);
END $$ LANGUAGE plpgsql;
CALL create_wide('wide', 12, 100000, 6000);
INSERT INTO wide SELECT * FROM wide WHERE amount % 3 = 0;
SELECT define('wide', ARRAY(SELECT 'd' || generate_series(1, 12)), '{count(*), sum(amount)}', 'wide',
              '{"budget": 1, "always": [["d2", "d4", "d6", "d8", "d10", "d12"], ["d1", "d2", "d3"]]}');
SELECT * FROM compare_cuboids('wide');

-- So many rows of narrow keys are sorted with those keys joined, and few of them meet.
CALL create_wide('narrow', 9, 13, 70000);
INSERT INTO narrow SELECT * FROM narrow WHERE amount % 1000 = 0;
SELECT define('narrow', ARRAY(SELECT 'd' || generate_series(1, 9)), '{count(*), max(amount)}', 'narrow',
              '{"budget": 1}');
SELECT count(*) AS wrong
FROM (SELECT d1, d2, d3, d4, d5, d6, d7, d8, d9, count(*), max(amount) FROM narrow
      GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
      EXCEPT SELECT d1, d2, d3, d4, d5, d6, d7, d8, d9, m1, m2 FROM cuboid_data.narrow_cells) AS missing;
CALL create_wide('widest', 63, 3, 500);
SELECT define('widest', ARRAY(SELECT 'd' || generate_series(1, 63)), '{count(*)}', 'widest',
              '{"budget": 1, "always": [["d1", "d63"]], "algorithm": "layer"}');
SELECT * FROM compare_cuboids('widest');

-- No dimensions, and no rows.
SELECT define('total', '{}', :'measures', 'sales');
SELECT * FROM compare_cuboids('total');
SELECT define('empty', '{city}', :'measures', :'snowflake' || ' WHERE id < 0');
SELECT * FROM compare_cuboids('empty');

-- Dimensions of many types.
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE TABLE odd AS
SELECT md5((i % 3)::text)::uuid AS token, ARRAY[i % 2, NULL] AS list,
       jsonb_build_object('k', i % 2) AS document, (enum_range(NULL::mood))[i % 3] AS mood,
       (ARRAY['NaN', '-Infinity', 1.5]::float8[])[i % 4] AS level, make_interval(days => i % 3) AS wait,
       repeat(md5((i % 2)::text), 5000) AS essay, i % 5 = 0 AS flag
FROM generate_series(1, 200) AS i;
SELECT define('odd', '{token, list, document, mood, level, wait, essay, flag}',
              '{count(*), sum(wait), max(level), max(essay), count(DISTINCT list)}', 'odd',
              '{"groups": [{"max_dimensions": 1}], "budget": "all"}');
SELECT * FROM compare_cuboids('odd');

-- Parallel workers give the same cells.
SET max_parallel_maintenance_workers = 2;
SET min_parallel_table_scan_size = 0;
SELECT define('shared', '{day, city, kind}', :'measures', :'snowflake',
              '{"budget": "all", "algorithm": "layer"}');
SELECT * FROM compare_cuboids('shared');
SELECT define('shared_cut', '{buyer, continent}', :'measures', :'snowflake',
              '{"budget": "all", "partition_by": "day", "segment": "1 month"}');
SELECT * FROM compare_cuboids('shared_cut');
SELECT cube, name FROM cuboid.job_steps WHERE detail ~ 'parallel' ORDER BY job, step;

-- So does asking for workers and getting none.
SET max_parallel_workers = 0;
SELECT cube_build('shared', force => true) > 0 AS built;
SELECT * FROM compare_cuboids('shared');
RESET max_parallel_workers;
RESET min_parallel_table_scan_size;

-- Codes that only a purged segment had are given out again.
CREATE TABLE log (serial integer, tag text);
INSERT INTO log VALUES (1, 'old'), (11, 'old');
SELECT define('log', '{tag}', '{count(*)}', 'log', '{"partition_by": "serial", "segment": 10}');
INSERT INTO log VALUES (21, 'purged');
SELECT cube_build('log') > 0 AS built;
SELECT FROM cube_purge('log', '20');
UPDATE log SET tag = 'new' WHERE serial = 21;
SELECT cube_build('log') > 0 AS built;
SELECT * FROM compare_cuboids('log');

-- The flat table can be kept.
SELECT define('kept', '{city}', '{sum(units)}', 'sales s LEFT JOIN shops p ON shop_id = shop WHERE id < 4',
              '{"keep_flat_table": true}');
SELECT * FROM cuboid_data.kept_flat ORDER BY 1;

-- A repeated lookup key fails the build, whichever way the lookup is joined.
INSERT INTO items VALUES ('ab', 3, 'again', false);
SELECT cube_build('probed');
SELECT cube_build('joined');
INSERT INTO stations VALUES (0, 9, 'again');
SELECT cube_build('sparse');
UPDATE stations SET far = 1, near = 1 WHERE zone = 'again';
SELECT cube_build('sparse');

-- An error in one share of a parallel scan ends the build.
SET min_parallel_table_scan_size = 0;
SELECT cube_create('failing', 'SELECT 1 / (id - 15999) AS x, count(*) FROM sales GROUP BY 1');
\set VERBOSITY sqlstate
SELECT cube_build('failing');
\set VERBOSITY default
RESET min_parallel_table_scan_size;

-- No temporary file is left, by those failures either.
SELECT count(*) AS leftovers FROM pg_ls_dir('base/pgsql_tmp', true, false) AS name
WHERE name ~ ('^pgsql_tmp' || pg_backend_pid() || '\.');

DROP SCHEMA build CASCADE;
