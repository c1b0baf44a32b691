-- A sample in the shape of Apache Kylin's: two years of a marketplace's sales, and a cube on them.
--
--     psql -f sample.sql [-v rows=1000000]
--     psql -c "SELECT cube_build('kylin_sales')"
--
-- The same number of rows always gives the same data.

\set ON_ERROR_STOP on
\if :{?rows}
\else
    \set rows 1000000
\endif

BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS cuboid;
SET LOCAL client_min_messages TO DEFAULT;

-- A number from 0 to n - 1 that depends only on the row and the stream, one stream to a column.
CREATE FUNCTION pg_temp.draw(row_number bigint, stream integer, n integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN (hashint8extended(row_number, stream) & 2147483647) % n;

CREATE TABLE kylin_cal_dt (
    cal_dt        date PRIMARY KEY,
    year_beg_dt   date,
    qtr_beg_dt    date,
    month_beg_dt  date,
    week_beg_dt   date
);
INSERT INTO kylin_cal_dt
SELECT day, date_trunc('year', day), date_trunc('quarter', day), date_trunc('month', day),
       date_trunc('week', day)
FROM generate_series(timestamp '2012-01-01', '2014-12-31', '1 day') AS day;

-- 48 leaves under three levels of names. Each leaf is listed on every site.
CREATE TABLE kylin_category_groupings (
    leaf_categ_id    bigint,
    site_id          integer,
    meta_categ_name  text,
    categ_lvl2_name  text,
    categ_lvl3_name  text,
    PRIMARY KEY (leaf_categ_id, site_id)
);
INSERT INTO kylin_category_groupings
SELECT 1000 + shelf * 3 + condition_number - 1, site_id, department, name, condition || ' ' || name
FROM (VALUES (0, 'Clothing & Accessories', 'Coats'), (1, 'Clothing & Accessories', 'Shoes'),
             (2, 'Clothing & Accessories', 'Handbags'), (3, 'Electronics', 'Phones'),
             (4, 'Electronics', 'Cameras'), (5, 'Electronics', 'Laptops'),
             (6, 'Home & Garden', 'Furniture'), (7, 'Home & Garden', 'Tools'),
             (8, 'Collectibles', 'Coins'), (9, 'Collectibles', 'Stamps'),
             (10, 'Toys & Hobbies', 'Model Trains'), (11, 'Toys & Hobbies', 'Board Games'),
             (12, 'Sporting Goods', 'Bicycles'), (13, 'Sporting Goods', 'Tents'),
             (14, 'Books', 'Novels'), (15, 'Books', 'Comics')) AS shelves(shelf, department, name),
     unnest(ARRAY['New', 'Used', 'Vintage']) WITH ORDINALITY AS c(condition, condition_number),
     unnest(ARRAY[0, 3, 15, 100]) AS site_id;

CREATE TABLE kylin_country (
    country  text PRIMARY KEY,
    name     text
);
INSERT INTO kylin_country
VALUES ('CN', 'China'), ('DE', 'Germany'), ('FR', 'France'), ('GB', 'United Kingdom'),
       ('IT', 'Italy'), ('JP', 'Japan'), ('US', 'United States');

-- All 10,000 accounts buy; the first 1,000 also sell.
CREATE TABLE kylin_account (
    account_id            bigint PRIMARY KEY,
    account_buyer_level   integer,
    account_seller_level  integer,
    account_country       text
);
INSERT INTO kylin_account
SELECT 10000000 + i, pg_temp.draw(i, 1, 6), pg_temp.draw(i, 2, 6),
       ('{CN,CN,CN,US,US,US,DE,DE,GB,FR,IT,JP}'::text[])[1 + pg_temp.draw(i, 3, 12)]
FROM generate_series(0, 9999) AS i;

-- Sales arrive in date order. The lesser of two draws favours the first categories and sellers.
CREATE TABLE kylin_sales (
    trans_id          bigint,
    part_dt           date,
    lstg_format_name  text,
    leaf_categ_id     bigint,
    lstg_site_id      integer,
    price             numeric(19, 4),
    item_count        bigint,
    seller_id         bigint,
    buyer_id          bigint,
    ops_user_id       text,
    ops_region        text
);
INSERT INTO kylin_sales
SELECT i,
       date '2012-01-01' + (i * 731 / :rows)::integer,
       ('{FP-GTC,FP-GTC,FP-GTC,Auction,Auction,FP-non GTC,ABIN,Others}'::text[])
           [1 + pg_temp.draw(i, 4, 8)],
       1000 + least(pg_temp.draw(i, 5, 48), pg_temp.draw(i, 6, 48)),
       ('{0,0,0,0,3,3,15,100}'::integer[])[1 + pg_temp.draw(i, 7, 8)],
       (100 + pg_temp.draw(i, 8, 19900)) * 0.01,
       1 + pg_temp.draw(i, 9, 20),
       10000000 + least(pg_temp.draw(i, 10, 1000), pg_temp.draw(i, 11, 1000)),
       10000000 + pg_temp.draw(i, 12, 10000),
       ('{ADMIN,ANALYST,MODELER}'::text[])[1 + pg_temp.draw(i, 13, 3)],
       ('{Shanghai,Shanghai,Shanghai,Beijing,Beijing,Hongkong}'::text[])[1 + pg_temp.draw(i, 14, 6)]
FROM generate_series(0, :rows::bigint - 1) AS i;
ALTER TABLE kylin_sales ADD PRIMARY KEY (trans_id);

DROP FUNCTION pg_temp.draw;
ANALYZE kylin_cal_dt, kylin_category_groupings, kylin_country, kylin_account, kylin_sales;

SELECT cube_create('kylin_sales', $$
    SELECT s.part_dt, d.month_beg_dt, d.year_beg_dt, s.lstg_format_name, s.ops_region,
           g.meta_categ_name, g.categ_lvl2_name, g.categ_lvl3_name,
           buyer_country.name AS buyer_country, seller_country.name AS seller_country,
           sum(s.price) AS gmv, sum(s.item_count) AS items, count(*) AS orders,
           count(DISTINCT s.seller_id) AS sellers
    FROM kylin_sales s
    JOIN kylin_cal_dt d ON d.cal_dt = s.part_dt
    JOIN kylin_category_groupings g
        ON g.leaf_categ_id = s.leaf_categ_id AND g.site_id = s.lstg_site_id
    JOIN kylin_account buyer ON buyer.account_id = s.buyer_id
    JOIN kylin_country buyer_country ON buyer_country.country = buyer.account_country
    JOIN kylin_account seller ON seller.account_id = s.seller_id
    JOIN kylin_country seller_country ON seller_country.country = seller.account_country
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 $$,
    '{"partition_by": "part_dt",
      "groups": [{"hierarchies": [["year_beg_dt", "month_beg_dt", "part_dt"],
                                  ["meta_categ_name", "categ_lvl2_name", "categ_lvl3_name"]]}]}');
COMMIT;
