-- Star Schema Benchmark data at scale :scale, which may be a fraction. The cardinalities and the
-- distributions of what the queries read are the specification's; free text is filler of its width.

BEGIN;

SELECT ceil(30000 * :scale) AS customers,
       ceil(2000 * :scale) AS suppliers,
       CASE WHEN :scale < 1 THEN ceil(200000 * :scale)
            ELSE 200000 * floor(1 + log(2, :scale)) END AS parts,
       ceil(1500000 * :scale) AS orders \gset

-- A number from 0 to n - 1 that depends only on the row and the stream, one stream to a column.
CREATE FUNCTION pg_temp.draw(row_number bigint, stream integer, n integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN (hashint8extended(row_number, stream) & 2147483647) % n;

CREATE TEMP TABLE nations AS
SELECT (row_number() OVER (ORDER BY region, nation) - 1)::integer AS nation_key, nation, region
FROM (VALUES ('AFRICA', '{ALGERIA,ETHIOPIA,KENYA,MOROCCO,MOZAMBIQUE}'::text[]),
             ('AMERICA', '{ARGENTINA,BRAZIL,CANADA,PERU,UNITED STATES}'),
             ('ASIA', '{CHINA,INDIA,INDONESIA,JAPAN,VIETNAM}'),
             ('EUROPE', '{FRANCE,GERMANY,ROMANIA,RUSSIA,UNITED KINGDOM}'),
             ('MIDDLE EAST', '{EGYPT,IRAN,IRAQ,JORDAN,SAUDI ARABIA}')) AS regions(region, members),
     unnest(members) AS nation;

-- What customers and suppliers have in common. They take streams from first_stream on.
CREATE FUNCTION pg_temp.companies(count integer, first_stream integer)
    RETURNS TABLE (key integer, address text, city text, nation text, region text, phone text)
    LANGUAGE sql
AS $$
    SELECT i, left(md5(i::text), 10 + pg_temp.draw(i, first_stream, 16)),
           rpad(nation, 9) || pg_temp.draw(i, first_stream + 1, 10), nation, region,
           (10 + nation_key) || to_char(1e9 + pg_temp.draw(i, first_stream + 2, 1000000000),
                                        'FM"-"000"-"000"-"0000')
    FROM generate_series(1, count) AS i
    JOIN nations ON nation_key = pg_temp.draw(i, first_stream + 3, 25)
    ORDER BY i
$$;

CREATE TABLE customer AS
SELECT key AS c_custkey, 'Customer#' || lpad(key::text, 9, '0') AS c_name, address AS c_address,
       city AS c_city, nation AS c_nation, region AS c_region, phone AS c_phone,
       ('{AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY}'::text[])[1 + pg_temp.draw(key, 1, 5)]
           AS c_mktsegment
FROM pg_temp.companies(:customers, 10);

CREATE TABLE supplier AS
SELECT key AS s_suppkey, 'Supplier#' || lpad(key::text, 9, '0') AS s_name, address AS s_address,
       city AS s_city, nation AS s_nation, region AS s_region, phone AS s_phone
FROM pg_temp.companies(:suppliers, 20);

CREATE TABLE part AS
SELECT i AS p_partkey, left(md5(i::text), 14) AS p_name, mfgr AS p_mfgr, category AS p_category,
       category || 1 + pg_temp.draw(i, 32, 40) AS p_brand,
       'color' || pg_temp.draw(i, 33, 92) AS p_color,
       'MATERIAL AND FINISH ' || pg_temp.draw(i, 34, 150) AS p_type,
       1 + pg_temp.draw(i, 35, 50) AS p_size,
       'PACK ' || pg_temp.draw(i, 36, 40) AS p_container
FROM generate_series(1, :parts) AS i,
     concat('MFGR#', 1 + pg_temp.draw(i, 30, 5)) AS mfgr,
     concat(mfgr, 1 + pg_temp.draw(i, 31, 5)) AS category;

CREATE TABLE dates AS
SELECT to_char(day, 'YYYYMMDD')::integer AS d_datekey,
       to_char(day, 'FMMonth FMDD, YYYY') AS d_date,
       to_char(day, 'FMDay') AS d_dayofweek,
       to_char(day, 'FMMonth') AS d_month,
       to_char(day, 'YYYY')::integer AS d_year,
       to_char(day, 'YYYYMM')::integer AS d_yearmonthnum,
       to_char(day, 'MonYYYY') AS d_yearmonth,
       to_char(day, 'D')::integer AS d_daynuminweek,
       to_char(day, 'DD')::integer AS d_daynuminmonth,
       to_char(day, 'DDD')::integer AS d_daynuminyear,
       to_char(day, 'MM')::integer AS d_monthnuminyear,
       to_char(day, 'WW')::integer AS d_weeknuminyear,
       CASE WHEN extract(month FROM day) <= 3 THEN 'Winter'
            WHEN extract(month FROM day) <= 4 THEN 'Spring'
            WHEN extract(month FROM day) <= 8 THEN 'Summer'
            WHEN extract(month FROM day) <= 10 THEN 'Fall'
            ELSE 'Christmas' END AS d_sellingseason,
       extract(dow FROM day) = 6 AS d_lastdayinweekfl,
       extract(day FROM day + '1 day') = 1 AS d_lastdayinmonthfl,
       to_char(day, 'MMDD') IN ('0101', '0704', '1224', '1225') AS d_holidayfl,
       extract(isodow FROM day) <= 5 AS d_weekdayfl
FROM generate_series(timestamp '1992-01-01', '1998-12-30', '1 day') AS day;

SELECT array_agg(d_datekey ORDER BY d_datekey) AS datekeys FROM dates \gset

-- Orders have 1 to 7 lines and fall on the 2,406 days up to 1998-08-02. No order comes from a
-- customer whose key is a multiple of 3. Each OFFSET 0 keeps a draw from being repeated per use.
CREATE TABLE lineorder AS
SELECT orderkey AS lo_orderkey, linenumber AS lo_linenumber,
       buyer + buyer / 2 + 1 AS lo_custkey, partkey AS lo_partkey,
       1 + pg_temp.draw(line, 50, :suppliers) AS lo_suppkey,
       (:'datekeys'::integer[])[day] AS lo_orderdate,
       priority AS lo_orderpriority, text '0' AS lo_shippriority,
       quantity AS lo_quantity, extendedprice AS lo_extendedprice, total AS lo_ordtotalprice,
       discount AS lo_discount, extendedprice * (100 - discount) / 100 AS lo_revenue,
       price * 6 / 10 AS lo_supplycost, tax AS lo_tax,
       (:'datekeys'::integer[])[day + 30 + pg_temp.draw(line, 51, 61)] AS lo_commitdate,
       ('{AIR,FOB,MAIL,RAIL,REG AIR,SHIP,TRUCK}'::text[])[1 + pg_temp.draw(line, 52, 7)]
           AS lo_shipmode
FROM (SELECT orderkey, 1 + pg_temp.draw(orderkey, 40, 7) AS line_count,
             pg_temp.draw(orderkey, 41, :customers - :customers / 3) AS buyer,
             1 + pg_temp.draw(orderkey, 42, 2406) AS day,
             ('{1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECI,5-LOW}'::text[])
                 [1 + pg_temp.draw(orderkey, 43, 5)] AS priority
      FROM (SELECT generate_series(1, :orders)) AS keys(orderkey)
      OFFSET 0) AS orders,
LATERAL (
    SELECT *, quantity * price AS extendedprice,
           sum(quantity * price * (100 - discount) / 100 * (100 + tax) / 100) OVER ()::integer
               AS total
    FROM (SELECT *, 90000 + partkey / 10 % 20001 + 100 * (partkey % 1000) AS price
          FROM (SELECT linenumber, line, 1 + pg_temp.draw(line, 53, :parts) AS partkey,
                       1 + pg_temp.draw(line, 54, 50) AS quantity,
                       pg_temp.draw(line, 55, 11) AS discount, pg_temp.draw(line, 56, 9) AS tax
                FROM (SELECT n AS linenumber, orderkey * 8::bigint + n AS line
                      FROM (SELECT generate_series(1, line_count)) AS numbers(n)) AS numbered
                OFFSET 0) AS drawn) AS priced) AS lines;

ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE dates ADD PRIMARY KEY (d_datekey);

COMMIT;

VACUUM (FREEZE, ANALYZE) customer, supplier, part, dates, lineorder;
