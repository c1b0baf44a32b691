-- Cubes with every stored format, and what they answered.  The sources are emptied at the end, so
-- that only stored cells can give those answers.
CREATE TABLE shop (id integer PRIMARY KEY, town text, opened date);
CREATE TABLE brand (id integer PRIMARY KEY, maker text);
CREATE TABLE sale (day date, shop integer, brand integer, item text, tag uuid, size numeric,
    units integer, total bigint, price numeric(8, 2), odd numeric, weight float8, wait interval,
    fee money, paid boolean, buyer text);
CREATE TABLE click (page integer, area integer, block integer);
CREATE TABLE visit (kind integer, visitor integer);
CREATE TABLE token (day integer, word text);

CREATE PROCEDURE fill_sources() LANGUAGE sql AS $$
    INSERT INTO shop SELECT i * i, 'town ' || i % 3, date '2000-01-01' + i FROM generate_series(0, 5) i;
    INSERT INTO brand VALUES (0, 'Ångström'), (1, ''), (2, NULL);
    INSERT INTO sale
    SELECT CASE WHEN i % 19 > 0 THEN date '2024-01-01' + i END, i % 7 * (i % 7), i % 4,
           (ARRAY['a', 'ab', 'abc', 'b', NULL])[i % 5 + 1], md5((i % 3)::text)::uuid, i % 2 * 1.50,
           nullif(i % 9, 0) - 4, i * 100000000000, nullif(i % 8, 0) * 1.25 - 5,
           CASE WHEN i = 7 THEN 'NaN' WHEN i % 5 = 0 THEN 1e30 + i ELSE round(i / 4.0, i % 3) END,
           i / 8.0, i * interval '1 day 1 second', i::money, i % 6 > 0, 'buyer ' || i % 17
    FROM generate_series(1, 50) i;
    INSERT INTO click SELECT i, i / 1500, i / 5 FROM generate_series(1, 4200) i;
    INSERT INTO visit
    SELECT CASE WHEN i > 9000 THEN 4 WHEN i > 8400 THEN 3 WHEN i % 2 = 0 THEN 0 WHEN i < 1200 THEN 1 END, i
    FROM generate_series(1, 9010) i;
    INSERT INTO visit SELECT CASE WHEN i % 3 > 0 THEN 2 ELSE -1 END, i FROM generate_series(9011, 24000) i;
    INSERT INTO token SELECT i % 4, left(md5(i::text), 24) FROM generate_series(1, 800) i;
$$;
CALL fill_sources();

SELECT cube_create('sales', $$
    SELECT item, tag, size, town, opened, maker, count(*) AS n, count(units), sum(units) AS units,
           sum(total) AS total, avg(price), sum(odd) AS odd, sum(weight) AS weight, sum(wait) AS wait,
           sum(fee) AS fee, min(day), max(price), max(odd) AS most, min(weight) AS lightest,
           max(buyer) AS last, bool_and(paid), var_pop(units), stddev(weight),
           count(DISTINCT buyer) AS buyers
    FROM sale JOIN shop ON shop.id = sale.shop LEFT JOIN brand ON brand.id = sale.brand
    GROUP BY 1, 2, 3, 4, 5, 6 $$,
    '{"partition_by": "day", "segment": "1 month", "auto_merge": false, "derived": ["town", "opened"],
      "budget": 1, "always": [["item"]], "allow_stale": true}');
SELECT cube_create('clicks', 'SELECT area, block, page, count(*) FROM click GROUP BY 1, 2, 3',
    '{"budget": 1, "allow_stale": true}');
SELECT cube_create('visits', $$
    SELECT kind, count(DISTINCT visitor), cuboid_approx_count_distinct(visitor, 10),
           cuboid_approx_percentile(visitor, 0.5) FILTER (WHERE kind >= 3),
           cuboid_top_n(visitor, visitor, 3) FILTER (WHERE kind IN (0, 4))
    FROM visit WHERE kind IS NOT NULL GROUP BY 1 $$, '{"budget": 1, "allow_stale": true}');
SELECT cube_create('tokens', 'SELECT word, count(*) FROM token GROUP BY 1',
    '{"partition_by": "day", "segment": 1, "auto_merge": false, "budget": 1, "allow_stale": true}');

-- Further builds add pieces to the dictionaries.  Those of the tokens all overlap.
SELECT cube_build('tokens', day::text, (day + 1)::text) FROM generate_series(0, 3) day;
SELECT cube_build('sales', '2024-01-01', '2024-02-01');
SELECT cube_build(cube) FROM cuboid.cubes;

-- A dump has a trie as its values, so its bytes, which pg_upgrade keeps, go in too.
CREATE CAST (cuboid_trie AS bytea) WITHOUT FUNCTION;
CREATE CAST (cuboid_number_trie AS bytea) WITHOUT FUNCTION;
CREATE TABLE tries AS
SELECT words, words::bytea AS word_bytes, numbers, numbers::bytea AS number_bytes
FROM (SELECT cuboid_dict_agg(buyer) AS words, cuboid_dict_agg(odd - 5) AS numbers FROM sale) t;
DROP CAST (cuboid_trie AS bytea);
DROP CAST (cuboid_number_trie AS bytea);
CREATE CAST (bytea AS cuboid_trie) WITHOUT FUNCTION;
CREATE CAST (bytea AS cuboid_number_trie) WITHOUT FUNCTION;

CREATE FUNCTION answer_to(query text, OUT answer text)
SET DateStyle = ISO SET IntervalStyle = postgres SET lc_monetary = 'C' SET extra_float_digits = -3
SET cuboid.allow_stale = on SET cuboid.force = on LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT string_agg(q::text, '' '' ORDER BY q::text COLLATE "C") FROM (%s) AS q', query)
    INTO answer;
    answer := CASE WHEN length(answer) > 1500 THEN md5(answer) ELSE answer END;
END $$;

CREATE TABLE answers (name text, is_exact boolean, query text, answer text);
INSERT INTO answers VALUES
    ('cells of sales', false, 'TABLE cuboid_data.sales_cells'),
    ('cells of clicks', false, 'TABLE cuboid_data.clicks_cells'),
    ('cells of visits', false, 'TABLE cuboid_data.visits_cells'),
    ('every measure', true, $$
        SELECT item, count(*), count(units), sum(units), sum(total), avg(price), sum(odd), sum(weight),
               sum(wait), sum(fee), min(day), max(price), max(odd), min(weight), max(buyer),
               bool_and(paid), var_pop(units), stddev(weight), count(DISTINCT buyer)
        FROM sale JOIN shop ON shop.id = sale.shop GROUP BY 1 $$),
    ('a snapshot', true, $$
        SELECT town, opened, sum(units) FROM sale JOIN shop ON shop.id = sale.shop
        WHERE town <> 'town 1' GROUP BY 1, 2 $$),
    ('unmatched rows', true, $$
        SELECT maker, tag, size, count(*) FROM sale JOIN shop ON shop.id = sale.shop
        JOIN brand ON brand.id = sale.brand WHERE item IN ('ab', 'b') GROUP BY 1, 2, 3 $$),
    ('overlapping pieces', true, $$
        SELECT word, count(*) FROM token
        WHERE word IN (left(md5('1'), 24), left(md5('2'), 24), left(md5('3'), 24), left(md5('4'), 24), 'c')
        GROUP BY 1 $$),
    ('summaries', true, 'SELECT area, block, count(*) FROM click WHERE page > 4190 GROUP BY 1, 2'),
    ('bitmaps and HyperLogLog', true, $$
        SELECT kind, count(DISTINCT visitor), cuboid_approx_count_distinct(visitor, 10)
        FROM visit WHERE kind IS NOT NULL GROUP BY ROLLUP (1) $$),
    ('t-digests and top keys', false, $$
        SELECT kind, cuboid_approx_percentile(visitor, 0.9) FILTER (WHERE kind >= 3),
               cuboid_top_n(visitor, visitor, 3) FILTER (WHERE kind IN (0, 4))
        FROM visit WHERE kind IS NOT NULL GROUP BY 1 $$),
    ('tries', false, $$
        SELECT words, word_bytes::cuboid_trie, numbers, number_bytes::cuboid_number_trie,
               cuboid_dict_id(word_bytes::cuboid_trie, 'buyer 5') FROM tries $$);
UPDATE answers SET answer = answer_to(query);

SET cuboid.rewrite = off;
DO $$ BEGIN
    ASSERT NOT EXISTS (SELECT FROM answers WHERE is_exact AND answer <> answer_to(query));
    ASSERT NOT EXISTS (SELECT FROM cuboid.cubes, cube_verify(cube));
END $$;
TRUNCATE shop, brand, sale, click, visit, token;
