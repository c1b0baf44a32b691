-- The cube that Apache Kylin's benchmark kit defines for the Star Schema Benchmark, 198 cuboids of
-- 15 dimensions, as the psql variables dimensions, definition and groups.

SELECT 'c_city, s_city, p_brand, d_yearmonthnum, d_yearmonth, p_category, d_weeknuminyear, '
       'lo_quantity, s_nation, lo_discount, p_mfgr, c_nation, c_region, s_region, d_year'
       AS dimensions \gset

SELECT format($$
    SELECT %1$s,
           count(*) AS lines, sum(lo_revenue) AS revenue, sum(lo_supplycost) AS supplycost,
           sum(lo_extendedprice * lo_discount) AS discounted
    FROM lineorder
    LEFT JOIN part ON p_partkey = lo_partkey
    LEFT JOIN customer ON c_custkey = lo_custkey
    LEFT JOIN supplier ON s_suppkey = lo_suppkey
    LEFT JOIN dates ON d_datekey = lo_orderdate
    GROUP BY %1$s $$, :'dimensions') AS definition,
'[{"includes": ["c_region", "c_nation", "c_city", "s_region", "s_nation", "s_city",
                "p_mfgr", "p_category", "p_brand", "d_year", "d_yearmonth"],
   "hierarchies": [["c_region", "c_nation", "c_city"], ["s_region", "s_nation", "s_city"],
                   ["p_mfgr", "p_category", "p_brand"], ["d_year", "d_yearmonth"]]},
  {"includes": ["lo_quantity", "lo_discount", "d_year", "d_yearmonthnum", "d_weeknuminyear"],
   "hierarchies": [["d_year", "d_yearmonthnum", "d_weeknuminyear"]],
   "joints": [["lo_quantity", "lo_discount"]]}]' AS groups \gset
