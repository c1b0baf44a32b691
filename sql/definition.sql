-- What cube_create accepts and refuses, and what the options mean.
CREATE SCHEMA definition;
SET search_path = definition, public;
SET client_min_messages = warning;

CREATE TABLE country (code text PRIMARY KEY, name text, continent text);
CREATE TABLE shop (id integer PRIMARY KEY, name text, city text, country text);
CREATE TABLE calendar (day date PRIMARY KEY, month date);
CREATE TABLE sale (id bigint PRIMARY KEY, day date, at time, stamp timestamptz, day_text text,
                   shop integer, channel text, price numeric(8,2), note json);
INSERT INTO country VALUES ('fr', 'France', 'Europe'), ('jp', 'Japan', 'Asia');
INSERT INTO shop VALUES (1, 'Nord', 'Lille', 'fr'), (2, 'Higashi', 'Tokyo', 'jp');
INSERT INTO calendar SELECT d, date_trunc('month', d)
FROM generate_series(timestamp '2024-01-01', '2024-02-29', '1 day') AS d;
INSERT INTO sale (id, day, shop, channel, price)
SELECT i, date '2024-01-01' + i % 60, 1 + i % 2, ('{web,phone,store}'::text[])[1 + i % 3], i
FROM generate_series(1, 120) AS i;

-- What the cube would be made of.
CREATE FUNCTION try(query text, options jsonb DEFAULT '{}',
                    OUT dimensions text[], OUT derived text[], OUT measures text[])
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM cube_create('trial', query, options);
    SELECT c.dimensions, c.derived, c.measures INTO dimensions, derived, measures
    FROM cuboid.cubes c WHERE cube = 'trial';
    PERFORM cube_drop('trial');
END $$;
\set SHOW_CONTEXT never

-- Names of cubes
SELECT cube_create(NULL, 'SELECT count(*) FROM sale');
SELECT cube_create('c', NULL);
SELECT cube_create('', 'SELECT count(*) FROM sale');
SELECT cube_create(repeat('x', 51), 'SELECT count(*) FROM sale');
SELECT cube_create('Total', 'SELECT count(*) FROM sale;', NULL);
SELECT cube_create('total', 'SELECT count(*) FROM sale');
SELECT cube_drop('totals');
SELECT cube_drop('"TOTAL"');
RESET client_min_messages;
SELECT cube_drop('total', if_exists => true);
SET client_min_messages = warning;
BEGIN READ ONLY;
SELECT cube_create('c', 'SELECT count(*) FROM sale');
ROLLBACK;

-- Names of dimensions and measures
SELECT * FROM try($$
    SELECT s.name, c.name, f.shop + 1, sum(price), sum(f.id), sum(price) / count(*) AS mean
    FROM sale f JOIN shop s ON s.id = f.shop LEFT JOIN country c ON c.code = s.country
    GROUP BY 1, 2, 3, f.channel ORDER BY 1 $$);
SELECT * FROM try($$ SELECT city, count(*) FROM sale f, shop s WHERE s.id = f.shop GROUP BY 1 $$);
SELECT * FROM try($$ WITH web AS (SELECT * FROM sale WHERE channel = 'web')
                     SELECT month, count(*) FROM web JOIN calendar USING (day) GROUP BY 1 $$);
SELECT * FROM try($$ SELECT channel FROM sale GROUP BY 1 $$);

-- Statements that are no definition
SELECT try($$ SELECT chanel, count(*) FROM sale GROUP BY 1 $$);
SELECT try($$ $$);
SELECT try($$ DELETE FROM sale $$);
SELECT try($$ SELECT count(*) FROM sale; DROP TABLE sale $$);
SELECT try($$ SELECT count(*) INTO other FROM sale $$);
SELECT try($$ SELECT count(*) $$);
SELECT try($$ SELECT count(*) FROM sale UNION SELECT count(*) FROM shop $$);
SELECT try($$ SELECT channel FROM sale $$);
SELECT try($$ SELECT channel, count(*) FROM sale GROUP BY ROLLUP (1) $$);
SELECT try($$ SELECT channel, count(*) + grouping(channel) FROM sale GROUP BY 1 $$);
SELECT try($$ SELECT channel, grouping(channel), count(*) FROM sale GROUP BY 1 $$);
SELECT try($$ SELECT channel FROM sale GROUP BY 1 HAVING count(*) > 1 $$);
SELECT try($$ SELECT channel, count(*) FROM sale GROUP BY 1 LIMIT 1 $$);
SELECT try($$ SELECT channel, rank() OVER (ORDER BY count(*)) FROM sale GROUP BY 1 $$);
SELECT try($$ WITH gone AS (DELETE FROM sale RETURNING *) SELECT count(*) FROM gone $$);

-- Sources
CREATE UNLOGGED TABLE scratch (id integer);
CREATE TEMPORARY TABLE fleeting (id integer);
CREATE TEMPORARY VIEW fleeting_view AS SELECT * FROM sale;
CREATE TABLE parent (id integer);
CREATE TABLE child () INHERITS (parent);
CREATE TABLE parted (id integer) PARTITION BY RANGE (id);
CREATE FUNCTION pg_temp.twice(integer) RETURNS integer IMMUTABLE RETURN 2 * $1;
SELECT try($$ SELECT count(*) FROM scratch $$);
SELECT try($$ SELECT count(*) FROM fleeting $$);
SELECT try($$ SELECT count(*) FROM fleeting_view $$);
SELECT try($$ SELECT sum(pg_temp.twice(shop)) FROM sale $$);
SELECT try($$ SELECT count(*) FROM parent $$);
SELECT try($$ SELECT count(*) FROM ONLY parted $$);
SELECT try($$ SELECT count(*) FROM pg_class $$);
SELECT try($$ SELECT count(*) FROM sale TABLESAMPLE SYSTEM (1) $$);
SELECT try($$ SELECT count(*) FROM generate_series(1, 3) AS n $$);
SELECT try($$ SELECT count(*) FROM (SELECT DISTINCT channel FROM sale) AS channels $$);

-- Joins
SELECT try($$ SELECT count(*) FROM sale, shop $$);
SELECT try($$ SELECT count(*) FROM sale f JOIN shop s ON s.id < f.shop $$);
SELECT try($$ SELECT count(*) FROM sale f FULL JOIN shop s ON s.id = f.shop $$);
SELECT try($$ SELECT count(*) FROM sale f LEFT JOIN shop s ON s.id = f.shop AND f.price > 1 $$);
SELECT try($$ SELECT count(*) FROM sale f, LATERAL (SELECT * FROM shop WHERE id = f.shop) s $$);
SELECT try('SELECT count(*) FROM sale f'
           || string_agg(format(' JOIN shop s%s ON s%1$s.id = f.shop', i), ''))
FROM generate_series(1, 32) AS i;

-- Dimensions and measures
SELECT try($$ SELECT stamp::date, count(*) FROM sale GROUP BY 1 $$);
SELECT try($$ SELECT count(*) FROM sale WHERE day > current_date $$);
SELECT try($$ SELECT count(*) FROM sale WHERE shop IN (SELECT id FROM shop) $$);
SELECT try($$ SELECT tableoid, count(*) FROM sale GROUP BY 1 $$);
SELECT try($$ SELECT count(DISTINCT (shop, channel)) FROM sale $$);
SELECT try($$ SELECT string_agg(channel, ',') FROM sale $$);
SELECT try($$ SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY price) FROM sale $$);
SELECT try('SELECT count(*) FROM sale GROUP BY ' || string_agg('shop + ' || i, ', '))
FROM generate_series(1, 64) AS i;
SELECT try('SELECT ' || string_agg(format('max(shop + %s)', i), ', ') || ' FROM sale')
FROM generate_series(1, 129) AS i;

-- Options
SELECT $$
    SELECT f.day AS sold, f.channel, s.city, c.continent, d.month, upper(f.channel) AS loud,
           count(*) AS sales
    FROM sale f
    JOIN shop s ON s.id = f.shop
    JOIN country c ON c.code = s.country
    JOIN calendar d ON d.day = f.day
    GROUP BY 1, 2, 3, 4, 5, 6 $$ AS star \gset

SELECT * FROM try(:'star', '{
    "Groups": [{"includes": ["SOLD", "month", "city"], "hierarchies": [["month", "sold"]]}],
    "derived": "continent", "budget": "2.5", "always": [["city"]], "never": [["month"]],
    "order": ["city", "sold"], "shard_by": "city", "algorithm": "INMEM",
    "encodings": {"sold": "date", "channel": "fixed_length:8", "city": "dict", "month": "time",
                  "loud": "fixed_length_hex", "country": "integer(4)", "continent": "boolean"},
    "partition_by": "sold", "segment": "1 month", "auto_merge": ["1 year", "7 days"],
    "volatile": "3 days", "retention": "10 years",
    "keep_flat_table": "on", "enabled": false, "allow_stale": true}');
SELECT try(:'star', '["budget"]');
SELECT try(:'star', '{"partiton_by": "sold"}');
SELECT try(:'star', '{"budget": 2, "Budget": 3}');
SELECT try(:'star', '{"budget": 0.5}');
SELECT try(:'star', '{"groups": [{"mandatory": ["cty"]}]}');
SELECT try(:'star', '{"always": [["city"]], "never": [["city"]]}');
SELECT try(:'star', '{"order": ["sales"]}');
SELECT try(:'star', '{"shard_by": ["city", "sold"]}');
SELECT try(:'star', '{"algorithm": "spark"}');
SELECT try(:'star', '{"enabled": "perhaps"}');
SELECT try(:'star', '{"derived": ["channel"]}');
SELECT try(:'star', '{"derived": ["continet"]}');
SELECT try(:'star', '{"encodings": "dict"}');
SELECT try(:'star', '{"encodings": {"cty": "dict"}}');
SELECT try(:'star', '{"encodings": {"city": "dic"}}');
SELECT try(:'star', '{"encodings": {"city": "integer:four"}}');
SELECT try(:'star', jsonb_build_object('order', array_fill('city'::text, '{200000}')));

-- A hint names what is in the way, and following it is not refused.
SELECT try($$ SELECT sum(price ORDER BY id) FROM sale $$);
SELECT try($$ SELECT cuboid_approx_percentile(DISTINCT price, 0.5) FROM sale $$);
SELECT cube_create('hints', $$ SELECT channel, sum(price), cuboid_top_n(shop, price, 5),
                               cuboid_approx_count_distinct(shop) FROM sale GROUP BY 1 $$);
SELECT cube_build('hints') > 0 AS built;
\pset format unaligned
SELECT reason, hint FROM unnest(ARRAY[
    'count(DISTINCT (shop, price)) FROM sale',
    'sum(price ORDER BY id) FROM sale',
    'max(day - current_date) FROM sale',
    'c, cuboid_top_n(shop, price, 5) FROM unnest(ARRAY[''web'', ''post'']) c LEFT JOIN sale ON channel = c GROUP BY 1',
    'c, cuboid_top_n(shop, price, 5) FROM sale RIGHT JOIN unnest(ARRAY[''web'']) c ON channel = c GROUP BY 1',
    '* FROM unnest(ARRAY[''web'']) c LEFT JOIN (SELECT channel, cuboid_top_n(shop, price, 5) FROM sale GROUP BY 1) s ON channel = c',
    'c, max(price) FROM unnest(ARRAY[''web'', ''post'']) c LEFT JOIN sale ON channel = c GROUP BY 1',
    'cuboid_approx_count_distinct(shop, 12) FROM sale',
    'cuboid_approx_count_distinct(id, 12) FROM sale',
    'cuboid_top_n(shop, price, 6) FROM sale']) AS query, cube_explain('SELECT ' || query);
\pset format aligned
SELECT cube_drop('hints');

-- Functions run with a restricted search_path, and errors say so.
CREATE FUNCTION band(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 / 2; END';
CREATE FUNCTION inlined(integer) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT band($1) + 1';
CREATE FUNCTION called(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN band($1); END';
SELECT try('SELECT inlined(shop), count(*) FROM sale GROUP BY 1');
SELECT cube_create('bands', 'SELECT called(shop), count(*) FROM sale GROUP BY 1');
SELECT cube_build('bands');
SELECT * FROM cube_plan('bands');
ALTER FUNCTION called SET search_path = definition;
SELECT cube_build('bands') > 0 AS built;
CREATE OR REPLACE FUNCTION called(integer) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT band($1)';
SELECT fault FROM cuboid.cubes WHERE cube = 'bands';
SELECT cube_drop('bands');

-- The partition column
SELECT try(:'star', '{"partition_by": "month"}');
SELECT try(:'star', '{"partition_by": "loud"}');
SELECT try(:'star', '{"partition_by": "stmap"}');
SELECT try(:'star', '{"partition_by": "note"}');
SELECT try(:'star', '{"partition_by": ["day", "at", "stamp"]}');
SELECT try(:'star', '{"partition_by": ["day", "stamp"]}');
SELECT try(:'star', '{"partition_by": "day_text"}');
SELECT try(:'star', '{"partition_by": "day_text", "partition_format": "dd/MM/yyyy"}');
SELECT try(:'star', '{"partition_by": "id", "partition_format": "yyyy-MM-dd"}');
SELECT try(:'star', '{"partition_by": "id", "segment": "1 month"}');
SELECT try(:'star', '{"partition_by": "day", "retention": "-1 day"}');
SELECT try(:'star', '{"partition_by": "day", "auto_merge": true}');
SELECT try(:'star', '{"segment": "1 month"}');
SELECT spelling, (try(:'star', jsonb_build_object('partition_by', spelling))).measures
FROM jsonb_array_elements('["sold", "day", "F.Day", "stamp", "id", ["day", "at"]]') AS spelling;
SELECT * FROM try($$ SELECT d.day AS date FROM sale JOIN calendar d USING (day) GROUP BY 1 $$,
                  '{"partition_by": "date"}');

-- Exact spelling comes first, when a column is renamed too.
CREATE TABLE twins ("Day" date, day integer);
SELECT cube_create('twins', 'SELECT day, count(*) FROM twins GROUP BY 1',
                   '{"partition_by": "Day", "segment": "1 month"}');
SELECT cube_create('twins_2', 'SELECT count(*) FROM twins', '{"partition_by": "Day"}');
ALTER TABLE twins RENAME day TO number;
SELECT cube, status, options FROM cuboid.cubes WHERE cube ~ '^twins' ORDER BY 1;
ALTER TABLE twins RENAME "Day" TO sold;
SELECT cube, status, options FROM cuboid.cubes WHERE cube ~ '^twins' ORDER BY 1;
DROP TABLE twins CASCADE;

-- A derived dimension stands for its foreign key, and drops out of hierarchies and joints.
SELECT cube_create('star', :'star', '{
    "derived": ["month", "city"], "budget": "all", "order": ["city"], "partition_by": "sold",
    "groups": [{"includes": ["month", "city", "channel"], "mandatory": "city",
                "hierarchies": [["month", "sold"]], "joints": [["city", "channel"]]}],
    "always": [["month", "continent"]], "never": [["city", "channel"]]}');
SELECT cube, fact, status, dimensions, derived, measures, segments, rows FROM cuboid.cubes
WHERE cube = 'star';
SELECT cube_build('star', '2024-01-01', '2024-02-01') > 0 AS built;
SELECT cube_build('star', '2024-02-01', '2024-03-01') > 0 AS built;
SELECT cuboid, dimensions, layer, parent, cells, segments FROM cuboid.cuboids WHERE cube = 'star';
SELECT cuboid, layer, shop, channel, sum(sales) FROM cuboid_data.star_cells
WHERE cuboid = 1 GROUP BY 1, 2, 3, 4 ORDER BY 3;

-- The views follow writes.
CREATE VIEW state AS
SELECT c.status, s.range_start, s.range_end, s.rows, s.dirty, s.reason
FROM cuboid.cubes c JOIN cuboid.segments s USING (cube) WHERE cube = 'star' ORDER BY s.segment;
TABLE state;
UPDATE sale SET channel = 'post' WHERE id = 40;
TABLE state;
SELECT cube_build('star', '2024-02-01', '2024-03-01') > 0 AS built;

-- cube_alter changes what it is given, and null resets an option.
RESET client_min_messages;
SELECT cube_alter('star', '{"Enabled": false, "groups": null, "always": null, "never": null}');
SELECT options FROM cuboid.cubes WHERE cube = 'star';
TABLE state;
SELECT cube_alter('star', '{"enabled": null, "order": ["nothing"]}');
SELECT cube_alter('star', '{"enabled": null, "derived": null}');
SET client_min_messages = warning;
TABLE state;
SELECT cube_build('star') > 0 AS built;
SELECT city, sum(sales) FROM cuboid_data.star_cells WHERE layer = 0 GROUP BY 1 ORDER BY 1;

-- So does a change of what the positions of rows mean.
SELECT cube_alter('star', '{"partition_by": "id"}');
SELECT cube_build('star') > 0 AS built;
SELECT cube_alter('star', '{"partition_format": "yyyyMMdd"}');
SELECT DISTINCT reason FROM state;

-- cube_definition prints a call that makes the same cube.
SELECT cube_create('it''s', $q$ SELECT channel || '$$' AS "$cube1$", count(*) FROM sale GROUP BY 1 $q$,
                   '{"order": "$cube1$"}');
SELECT cube_definition('it''s') AS call \gset
SELECT cube_drop('it''s');
:call
SELECT cube_definition('it''s') = :'call' AS same, dimensions, options FROM cuboid.cubes
WHERE cube = 'it''s';

-- Dropping leaves nothing.
SELECT cube_drop('it''s');
CREATE VIEW mine AS SELECT * FROM cuboid_data.star_cells;
SELECT cube_drop('star');
DROP VIEW mine;
SELECT cube_drop('star');
SELECT relname FROM pg_class WHERE relnamespace = 'cuboid_data'::regnamespace AND relname ~ '^(star|it)_?';
SELECT tgname FROM pg_trigger WHERE tgrelid IN ('sale'::regclass, 'shop'::regclass);
SELECT cube_id FROM (SELECT cube_id FROM cuboid.segment_catalog UNION SELECT cube_id FROM cuboid.marks
                     UNION SELECT cube_id FROM cuboid.job_catalog) AS used
EXCEPT SELECT id FROM cuboid.cube_catalog;

DROP SCHEMA definition CASCADE;
