-- A changed row costs a row: from the log, from corrections, and from both.
\i test/lib/checks.sql
SET cuboid.force = on;
SET TimeZone = 'UTC';

CREATE TABLE aisle (id integer PRIMARY KEY, name text);
CREATE TABLE article (id integer PRIMARY KEY, aisle_id integer, brand text, note text);
CREATE TABLE basket (id integer PRIMARY KEY, at timestamptz, buyer integer, status text, note text);
CREATE TABLE line (id integer PRIMARY KEY, basket_id integer REFERENCES basket ON DELETE CASCADE,
                   article_id integer, units integer, price numeric(8, 2), weight float8, loose numeric);
CREATE INDEX ON basket (buyer);
CREATE INDEX ON basket (at);
CREATE INDEX ON line (basket_id);
CREATE INDEX ON line (article_id);
INSERT INTO aisle SELECT i, 'aisle ' || i FROM generate_series(1, 4) i;
INSERT INTO article SELECT i, 1 + i % 4, 'brand ' || i % 7 FROM generate_series(1, 200) i;
INSERT INTO basket SELECT i, timestamptz '2024-01-01' + i * interval '37 minutes', i * 7 % 1500,
                          (ARRAY['new', 'paid', 'sent'])[1 + i % 3]
FROM generate_series(1, 5000) i;
INSERT INTO line SELECT i, 1 + i % 5000, 1 + i * 13 % 200, 1 + i % 5, i * 31 % 9973 / 100.0, i % 8 / 4.0, i % 10
FROM generate_series(1, 12000) i;
ANALYZE aisle, article, basket, line;

CREATE VIEW sold AS
SELECT l.*, b.at, b.buyer, b.status, a.brand, s.name AS aisle
FROM line l JOIN basket b ON b.id = l.basket_id LEFT JOIN article a ON a.id = l.article_id
LEFT JOIN aisle s ON s.id = a.aisle_id;
SET client_min_messages = warning;
SELECT cube_create('sold', $$
    SELECT at::date AS day, status, brand, aisle, units, count(*), sum(price) AS price, max(price) AS most,
           min(price) AS least, count(DISTINCT buyer) AS buyers, sum(weight) AS weight,
           sum(loose) AS loose, stddev(price) AS spread
    FROM sold GROUP BY 1, 2, 3, 4, 5 $$, '{"segment": "2 months"}');
SELECT cube_build('sold') IS NOT NULL AS built;

CREATE TABLE chart (name text, query text);
INSERT INTO chart VALUES
('sums', $$SELECT status, aisle, count(*), sum(price), avg(price), stddev(price) FROM sold GROUP BY 1, 2$$),
('by month', $$SELECT date_trunc('month', at, 'Asia/Kolkata'), sum(price) FROM sold
               WHERE at >= '2024-01-01 03:07' AND brand <> 'brand 1' GROUP BY 1$$),
('extremes', $$SELECT brand, min(price), max(price) FROM sold GROUP BY 1$$),
('buyers', $$SELECT status, count(DISTINCT buyer) FROM sold WHERE at < '2024-03-05' GROUP BY 1$$),
('members', $$SELECT DISTINCT buyer FROM sold WHERE status = 'new'$$),
('floats', $$SELECT status, sum(weight), sum(loose) FROM sold GROUP BY 1$$),
('may fail', $$SELECT status, count(*) FROM sold WHERE 10 / units > 2 GROUP BY 1$$);

-- Which charts are wrong or unserved, and which read a range of the table.
CREATE VIEW outcome AS
SELECT string_agg(name, ', ') FILTER (WHERE NOT same OR cubes IS NULL) AS failed,
       string_agg(name, ', ') FILTER (WHERE live) AS live
FROM chart, compare(query);

CREATE FUNCTION after(change text) RETURNS TABLE (state text, failed text, live text, faults bigint) AS $$
BEGIN
    EXECUTE change;
    RETURN QUERY SELECT 'logged', *, (SELECT count(*) FROM cube_verify('sold')) FROM outcome;
    PERFORM cube_fold('sold');
    RETURN QUERY SELECT 'folded', *, (SELECT count(*) FROM cube_verify('sold')) FROM outcome;
END $$ LANGUAGE plpgsql;

CREATE FUNCTION counts(query text, VARIADIC names text[]) RETURNS jsonb AS $$
    SELECT jsonb_object_agg(key, value) FROM scans(query) AS scan, jsonb_each(scan) WHERE key = ANY (names)
$$ LANGUAGE sql;

-- A new order with its lines, in an old day and beyond the last one.
SELECT * FROM after($$
    INSERT INTO basket VALUES (5001, '2024-02-03 10:00', 9001, 'held'), (5002, '2025-06-01', 7, 'new'), (5003, NULL, 7, 'new');
    INSERT INTO line SELECT 20000 + i, 5001 + i % 3, i, 2, 500 + i, 1, 1 FROM generate_series(1, 6) i $$);

-- A change to a column that a chart does not read is nothing to it.
UPDATE basket SET status = 'sent' WHERE id = 3;
UPDATE basket SET note = 'seen' WHERE id < 100;
SELECT pending_changes, status FROM cuboid.cubes;
SELECT name, counts(query, 'Logged Changes', 'Rows Added', 'Rows Removed', 'Live Rows')
FROM chart WHERE name IN ('sums', 'extremes');
SELECT cube_fold('sold');
SELECT pending_changes, status, rows = (SELECT count(*) FROM line) AS counts_rows FROM cuboid.cubes;
SELECT count(*) AS entries FROM cuboid.change_log WHERE feed > 0;
SELECT counts(query, 'Logged Changes', 'Corrections Read') FROM chart WHERE name = 'sums';

-- Lookups at every depth, the time of the axis, and a cascade.
SELECT * FROM after($$UPDATE article SET aisle_id = 2, brand = 'other' WHERE id IN (7, 8)$$);
SELECT * FROM after($$UPDATE basket SET at = at + interval '70 days', buyer = 3 WHERE id = 40$$);
SELECT * FROM after($$DELETE FROM basket WHERE buyer = 21$$);
SELECT * FROM after($$DELETE FROM article WHERE id = 9; UPDATE line SET article_id = 300 WHERE id = 1$$);
SELECT * FROM after($$INSERT INTO article VALUES (9, 1, 'back'), (300, 5, 'late'); INSERT INTO aisle VALUES (5, 'new')$$);

-- The value that left is the extreme, so its day alone is read again.
SELECT cube_build('sold') IS NOT NULL AS built;
DELETE FROM line WHERE price > 500 AND basket_id = 5001;
SELECT counts($$SELECT max(price) FROM sold WHERE at < '2025-01-01'$$, 'Live Ranges', 'Live Rows'),
       (SELECT count(*) FROM sold WHERE at::date = '2024-02-03') AS rows_of_day;
SELECT * FROM after('SELECT');
SELECT counts($$SELECT max(price) FROM sold WHERE at < '2025-01-01'$$, 'Live Ranges', 'Live Rows');

-- A group that loses its last row is gone, and so is an error that only that row would raise.
INSERT INTO line VALUES (30000, 5001, 1, 0, 'NaN', 'Infinity', 0.12345);
SELECT cube_build('sold') IS NOT NULL AS built;
SELECT * FROM after($$DELETE FROM line WHERE id = 30000$$);

-- A sum over no values is NULL again.
SELECT * FROM after($$UPDATE line SET price = NULL WHERE basket_id IN (5002, 5003)$$);

-- Totals that outgrow work_mem still meet what was removed from them.
SELECT cube_build('sold') IS NOT NULL AS built;
SET work_mem = '64kB';
UPDATE basket SET status = 'lost' WHERE id % 500 = 0;
SELECT * FROM compare($$SELECT date_trunc('hour', at), brand, status, sum(price), count(DISTINCT buyer) FROM sold GROUP BY 1, 2, 3$$);
SELECT cube_fold('sold') > 0 AS folded;
SELECT * FROM compare($$SELECT date_trunc('hour', at), brand, status, sum(price), max(price) FROM sold GROUP BY 1, 2, 3$$);
RESET work_mem;

-- Many folds leave few corrections.
DO $$ BEGIN
    FOR i IN 1 .. 60 LOOP
        UPDATE basket SET status = (ARRAY['new', 'paid'])[1 + i % 2], buyer = buyer + i % 3 WHERE id % 400 = i % 40;
        PERFORM cube_fold('sold');
    END LOOP;
END $$;
SELECT * FROM after('SELECT');
SELECT (counts(query, 'Corrections Read') ->> 'Corrections Read')::integer < 16 AS few FROM chart WHERE name = 'sums';

-- A build of one range, an optimization and a merge each consume a change once.
UPDATE line SET units = units + 1 WHERE id % 1000 = 0;
SELECT cube_build('sold', '2024-01-01', '2024-03-01') IS NOT NULL AS built;
SELECT pending_changes FROM cuboid.cubes;
SELECT * FROM after($$SELECT cube_optimize('sold'); DELETE FROM line WHERE id % 1000 = 1$$);
SELECT * FROM after($$SELECT cube_merge('sold', '2024-01-01', '2024-05-01'); DELETE FROM line WHERE id % 1000 = 2$$);

-- A large correction is cubed, and maintenance builds its segment again.
SELECT * FROM after($$UPDATE aisle SET name = upper(name)$$);
SELECT max(cells) > 20000 AS large FROM cuboid.segments;
CALL cube_maintain('sold');
SELECT counts(query, 'Corrections Read', 'Live Rows') FROM chart WHERE name = 'sums';

-- A lookup that holds a key twice for a while.
ALTER TABLE aisle DROP CONSTRAINT aisle_pkey, ADD PRIMARY KEY (id) DEFERRABLE INITIALLY DEFERRED;
SELECT cube_build('sold') IS NOT NULL AS built;
BEGIN;
INSERT INTO aisle VALUES (2, 'twice');
SELECT * FROM outcome;
DELETE FROM aisle WHERE id = 2 AND name <> 'twice';
SELECT * FROM outcome;
COMMIT;

SELECT cube_drop('sold');
SELECT count(*) AS entries FROM cuboid.change_log;
SELECT count(*) AS ledgers FROM cuboid.ledgers;
DROP VIEW outcome, sold;
DROP FUNCTION after, counts;
DROP TABLE chart, line, basket, article, aisle;
