-- Importing Apache Kylin's descriptors.
SET DateStyle = ISO;
CREATE SCHEMA "Geo";
CREATE TABLE "Geo"."Nation" ("Code" text PRIMARY KEY, name text);
CREATE TABLE k_account (id int PRIMARY KEY, nation text, name text);
CREATE TABLE k_day (day date PRIMARY KEY, month date);
CREATE TABLE k_sale (day date, at time, day_number int, day_text text, millis bigint, channel text,
                     "order" int, note text, buyer int, seller int, price numeric(10,2), weight float8);
INSERT INTO "Geo"."Nation" VALUES ('CN', 'China'), ('FR', 'France');
INSERT INTO k_account SELECT i, (ARRAY['CN', 'FR'])[1 + i % 2], 'account ' || i FROM generate_series(1, 20) i;
INSERT INTO k_day SELECT d, date_trunc('month', d) FROM generate_series(date '2012-01-01', '2012-03-31', '1 day') d;
INSERT INTO k_sale
SELECT date '2012-01-01' + i % 90, '12:00', 20120101, '2012-01-01', i, (ARRAY['web', 'shop', 'it''s'])[1 + i % 3],
       i % 7, 'order ' || i % 7, 1 + i % 19, 1 + i % 11, i / 4.0, i
FROM generate_series(1, 1000) i;

-- The form of 2.x to 4: aliases, a table joined twice, and a snowflake listed before its parent.
CREATE TABLE k_descriptors (model jsonb, cube jsonb);
INSERT INTO k_descriptors VALUES ('{
  "name": "shop_model", "uuid": "0", "fact_table": "DEFAULT.K_SALE",
  "lookups": [
    {"table": "GEO.NATION", "join": {"type": "LEFT", "primary_key": ["NATION.CODE"], "foreign_key": ["SELLER.NATION"]}},
    {"table": "DEFAULT.K_DAY", "kind": "LOOKUP",
     "join": {"type": "inner", "primary_key": ["K_DAY.DAY"], "foreign_key": ["K_SALE.DAY"]}}],
  "join_tables": [
    {"table": "DEFAULT.K_ACCOUNT", "alias": "BUYER", "kind": "FACT",
     "join": {"type": "inner", "primary_key": ["BUYER.ID"], "foreign_key": ["K_SALE.BUYER"]}},
    {"table": "DEFAULT.K_ACCOUNT", "alias": "SELLER",
     "join": {"type": "left", "primary_key": ["SELLER.ID"], "foreign_key": ["K_SALE.SELLER"]}}],
  "filter_condition": null,
  "partition_desc": {"partition_date_column": "K_SALE.DAY", "partition_date_format": "yyyy-MM-dd"}
}', '{
  "name": "shop", "model_name": "shop_model", "null_string": ["-"], "partition_date_start": 1325376000000,
  "dimensions": [
    {"table": "K_SALE", "column": "CHANNEL", "derived": null}, {"table": "K_SALE", "column": "Order"},
    {"table": "BUYER", "column": "NAME"}, {"table": "NATION", "column": "NAME", "derived": []},
    {"table": "DEFAULT.K_DAY", "column": null, "derived": ["MONTH"]}],
  "rowkey": {"rowkey_columns": [
    {"column": "ORDER", "encoding": "integer:4", "isShardBy": true}, {"column": "DAY", "encoding": "date"},
    {"column": "k_sale.channel", "encoding": "dict"}, {"column": "BUYER.NAME", "encoding": "fixed_length:3"},
    {"column": "GEO.NATION.NAME", "encoding": "dict"}]},
  "aggregation_groups": [
    {"includes": ["DAY", "CHANNEL", "BUYER.NAME", "NATION.NAME"],
     "select_rule": {"mandatory_dims": ["DAY"], "hierarchy_dims": [["NATION.NAME", "BUYER.NAME"]],
                     "joint_dims": [], "dim_cap": 3}},
    {"includes": ["ORDER", "CHANNEL"], "select_rule": {"mandatory_dims": [], "joint_dims": [["ORDER", "CHANNEL"]]}}],
  "cuboid_black_list": [12, 31], "mandatory_dimension_set_list": [["CHANNEL"]],
  "auto_merge_time_ranges": [604800000, 2419200000], "volatile_range": 86400000, "retention_range": 0,
  "override_kylin_properties": {"kylin.cube.algorithm": "layer", "kylin.storage.hbase.region-cut-gb": "5"},
  "measures": [
    {"name": "_COUNT_", "function": {"expression": "COUNT", "parameter": {"type": "constant", "value": "1"}}},
    {"name": "K_SALE.GMV", "function": {"expression": "sum", "parameter": {"type": "column", "value": "PRICE"}}},
    {"name": "TWICE", "function": {"expression": "SUM", "parameter": {"type": "constant", "value": "2"}}},
    {"name": "LOW", "function": {"expression": "MIN", "parameter": {"type": "column", "value": "PRICE"}}},
    {"name": "HIGH", "function": {"expression": "MAX", "parameter": {"type": "column", "value": "PRICE"}}},
    {"name": "BUYERS", "function": {"expression": "COUNT_DISTINCT", "returntype": "bitmap",
      "parameter": {"type": "column", "value": "K_SALE.BUYER"}}},
    {"name": "SELLERS", "function": {"expression": "COUNT_DISTINCT", "returntype": "HLLC12",
      "parameter": {"type": "column", "value": "K_SALE.SELLER", "next_parameter": null}}},
    {"name": "PAIRS", "function": {"expression": "COUNT_DISTINCT", "returntype": "hllc(16)",
      "parameter": {"type": "column", "value": "BUYER", "next_parameter": {"type": "column", "value": "SELLER"}}}},
    {"name": "HEAVY", "function": {"expression": "TOP_N", "returntype": "topn(10, 4)",
      "parameter": {"type": "column", "value": "WEIGHT", "next_parameter": {"type": "column", "value": "SELLER"}}}},
    {"name": "BUSY", "function": {"expression": "TOP_N", "returntype": "topn(5)",
      "parameter": {"type": "constant", "value": "1", "next_parameter": {"type": "column", "value": "BUYER",
                    "next_parameter": {"type": "column", "value": "SELLER"}}}}},
    {"name": "SPREAD", "function": {"expression": "PERCENTILE_APPROX", "returntype": "percentile(100)",
      "parameter": {"type": "column", "value": "PRICE"}}},
    {"name": "NOTE", "function": {"expression": "EXTENDED_COLUMN", "returntype": "extendedcolumn(100)",
      "parameter": {"type": "column", "value": "ORDER", "next_parameter": {"type": "column", "value": "NOTE"}}}},
    {"name": "DETAIL", "function": {"expression": "RAW", "parameter": {"type": "column", "value": "PRICE"}}}]
}');
\pset tuples_only on
\pset format unaligned
SELECT cube_import_kylin(model, cube) FROM k_descriptors;
SELECT dimensions, derived, measures FROM cuboid.cubes WHERE cube = 'shop';
SELECT key, value FROM cuboid.cubes, jsonb_each(options) WHERE cube = 'shop' ORDER BY key COLLATE "C";

-- Its definition means what the descriptors mean.
SELECT count(*), sum(_count_), sum("k_sale.gmv"), sum(twice), min(low), max(high), count(DISTINCT month),
       count(DISTINCT buyer_name), count(DISTINCT nation_name)
FROM cuboid_data.shop_definition;

SELECT cube_build('shop') > 0;
\set query 'SELECT month, sum(price), count(DISTINCT seller), cuboid_top_n((buyer, seller), 1, 1) FROM k_sale JOIN k_day USING (day) WHERE note > ''order 2'' GROUP BY 1 ORDER BY 1'
SELECT used FROM cube_explain(:'query');
:query;
SET cuboid.rewrite = off;
:query;
RESET cuboid.rewrite;

-- Letter case, in keys too, and the list of one that the REST interface returns, change nothing.
SET client_min_messages = warning;
SELECT cube_import_kylin(upper(replace(model::text, 'null', '""'))::jsonb, jsonb_build_array(lower(cube::text)::jsonb), 'cased')
FROM k_descriptors;
SELECT replace(cube_definition('cased'), 'cased', 'shop') = cube_definition('shop') AS same;
SELECT cube_drop('cased');
RESET client_min_messages;

-- The form of 1.5: bare columns, {FK}, and a primary key that the rowkey has as its foreign key.
UPDATE k_descriptors SET model = '{
  "fact_table": "DEFAULT.K_SALE", "filter_condition": "",
  "lookups": [{"table": "DEFAULT.K_DAY", "join": {"type": "inner", "primary_key": ["DAY"], "foreign_key": ["DAY"]}},
              {"table": "DEFAULT.K_ACCOUNT", "join": {"type": "left", "primary_key": ["ID"], "foreign_key": ["SELLER"]}}]
}', cube = '{
  "name": "old", "version": "1.5.3",
  "dimensions": [{"table": "DEFAULT.K_DAY", "column": "{FK}", "derived": ["MONTH"]},
                 {"table": "DEFAULT.K_ACCOUNT", "column": "ID"}],
  "rowkey": {"rowkey_columns": [{"column": "SELLER", "encoding": "int:4"}, {"column": "DAY", "encoding": "dict"}]},
  "measures": [{"name": "N", "function": {"expression": "COUNT", "parameter": {"type": "constant", "value": 1}}}]
}';

-- Imports these with some fields replaced, and returns the dimensions, the rows and the options.
CREATE FUNCTION k_try(model_changes jsonb, cube_changes jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM cube_import_kylin(model || model_changes, cube || cube_changes) FROM k_descriptors;
    SELECT concat_ws(' ', dimensions, derived, (SELECT sum(n) FROM cuboid_data.old_definition),
                     options - 'encodings' - 'derived')
    INTO result FROM cuboid.cubes WHERE cube = 'old';
    PERFORM cube_drop('old');
    RETURN result;
END $$;
\set SHOW_CONTEXT never
SELECT k_try('{}');
SELECT k_try('{"name": "a"}', '{"model_name": "b", "rowkey": null}');

-- Each kind of partition column.
SELECT k_try(jsonb_build_object('partition_desc', partition::jsonb), '{"retention_range": 172800000}')
FROM (VALUES ('{"partition_date_column": "DEFAULT.K_SALE.DAY_NUMBER", "partition_date_format": "yyyyMMdd"}'),
             ('{"partition_date_column": "DAY_TEXT"}'),
             ('{"partition_date_column": "MILLIS", "partition_date_format": "yyyy-MM-dd"}'),
             ('{"partition_date_column": "K_DAY.DAY", "partition_time_column": "AT"}'),
             ('{"partition_date_column": "DAY", "partition_time_column": "NOTE"}'),
             ('{"partition_date_column": "MONTH"}'),
             ('{"partition_date_column": "YMD", "partition_condition_builder": "$YearMonthDayPartitionConditionBuilder"}'),
             ('{"partition_date_column": null}')) t (partition);

-- What a cube can do without is left out or changed, with a notice.
ALTER TABLE k_sale ADD year smallint DEFAULT 2012;
SELECT k_try(jsonb_build_object('partition_desc', partition::jsonb), '{"auto_merge_time_ranges": [604800000]}')
FROM (VALUES ('{"partition_date_column": "DAY_TEXT", "partition_date_format": "MM/dd/yyyy"}'),
             ('{"partition_date_column": "DAY_NUMBER", "partition_date_format": "ddMMyyyy"}'),
             ('{"partition_date_column": "PRICE", "partition_time_column": "AT"}'),
             ('{"partition_date_column": "YEAR", "partition_date_format": "yyyy"}')) t (partition);
SELECT k_try('{"partition_desc": {"partition_date_column": "MILLIS"}}', '{"retention_range": 1e30}');
SELECT k_try('{}', '{"rowkey": {"rowkey_columns": [{"column": "SELLER", "encoding": "one_more_byte_vlong:4"},
                                                   {"column": "DAY", "encoding": "date:yyyyMMdd"}]}}');
SELECT k_try('{}', '{"mandatory_dimension_set_list": [["DAY"]], "cuboid_black_list": [1], "override_kylin_properties":
                     {"kylin.cube.algorithm": "random", "kylin.cube.cubeplanner.expansion-threshold": "0.5"}}');
SELECT k_try('{}', '{"dimensions": [{"table": "K_SALE", "derived": ["NOTE"]}]}');
SELECT k_try('{}', jsonb_build_object('measures', cube->'measures' || '[
    {"name": "A", "function": {"expression": "SUM_LC"}},
    {"name": "B", "function": {"expression": "PERCENTILE", "parameter": {"type": "column", "value": "NOTE"}}},
    {"name": "C", "function": {"expression": "COUNT_DISTINCT", "returntype": "bitmap",
      "parameter": {"type": "column", "value": "BUYER", "next_parameter": {"type": "column", "value": "SELLER"}}}},
    {"name": "D", "function": {"expression": "COUNT_DISTINCT", "returntype": "hllc(18)",
      "parameter": {"type": "column", "value": "BUYER"}}},
    {"name": "E", "function": {"expression": "TOP_N", "returntype": "topn(50000)",
      "parameter": {"type": "column", "value": "PRICE", "next_parameter": {"type": "column", "value": "SELLER"}}}}]'))
FROM k_descriptors;

-- A view as the fact table.
CREATE VIEW k_sale_view AS TABLE k_sale;
SELECT k_try('{"fact_table": "K_SALE_VIEW", "partition_desc": {"partition_date_column": "K_SALE_VIEW.MILLIS"}}');
DROP VIEW k_sale_view;

-- Filters, as Hive spells them.
SELECT k_try(jsonb_build_object('filter_condition', filter))
FROM (VALUES ($$DAY >= DATE '2012-03-01' AND DEFAULT.K_SALE.PRICE > 1.5 -- recent$$),
             ($$price > 200 /* it's (; */ AND/**/true$$), ('/* none */'),
             ($$`K_SALE`.`ORDER` == 3 or channel = "web"$$),
             ($$CHANNEL IN ('it\'s', ';)') AND "K_ACCOUNT"."NAME" LIKE '%1'$$)) t (filter);
SELECT k_try('{"filter_condition": "true; DROP TABLE k_sale"}');
SELECT k_try('{"filter_condition": "true) OR (false"}');
SELECT k_try('{"filter_condition": "channel = ''web"}');
SELECT k_try('{"filter_condition": "true /* or"}');
\set SHOW_CONTEXT errors
SELECT cube_import_kylin(model || '{"filter_condition": "channel rlike ''^w''"}', cube) FROM k_descriptors;
SELECT cube_import_kylin(model || '{"filter_condition": "pmod(buyer, 2) > 0"}', cube) FROM k_descriptors;
SELECT cube_import_kylin(model || '{"filter_condition": "day < current_date"}', cube) FROM k_descriptors;
\set SHOW_CONTEXT never

-- What is missing or malformed is named.
SELECT k_try('{"fact_table": "DEFAULT.K_SALES"}');
SELECT k_try('{"fact_table": "SHOP.K_SALE"}');
SELECT k_try('{}', '{"dimensions": [{"table": "K_DAY", "column": "WEEK"}]}');
SELECT k_try('{}', '{"dimensions": [{"table": "K_PART", "column": "NAME"}]}');
SELECT k_try('{}', '{"dimensions": ["DAY"]}');
SELECT k_try('{}', '{"rowkey": {"rowkey_columns": [{"column": "COLOUR"}]}}');
SELECT k_try('{}', '{"rowkey": {"rowkey_columns": [{"column": "DAY"}, {"column": "K_SALE.DAY"}]}}');
SELECT k_try('{}', '{"aggregation_groups": [{"includes": ["PRICE"]}]}');
SELECT k_try('{}', '{"measures": [{"name": "N", "function": {"expression": "SUM",
                                   "parameter": {"type": "constant", "value": "1), version("}}}]}');
SELECT k_try('{}', '{"measures": [{"name": "N", "function": {"expression": "TOP_N", "returntype": "topn(5)",
                                   "parameter": {"type": "column", "value": "PRICE"}}}]}');
SELECT k_try('{"lookups": [{"table": "K_DAY", "join": {"type": "full", "primary_key": ["DAY"], "foreign_key": ["DAY"]}}]}');
SELECT k_try('{"lookups": [{"table": "K_DAY", "join": {"type": "left", "primary_key": ["DAY"], "foreign_key": ["MONTH"]}}]}');
SELECT k_try('{"lookups": [{"table": "K_DAY", "join": {"type": "left", "primary_key": ["DAY", "MONTH"], "foreign_key": ["DAY"]}}]}');
SELECT k_try('{"lookups": [{"table": "K_SALE"}]}');
SELECT k_try('{}', '{"name": null}');
SELECT cube_import_kylin(cube, model) FROM k_descriptors;
SELECT cube_import_kylin(NULL, cube) FROM k_descriptors;

SET client_min_messages = warning;
SELECT cube_drop('shop');
DROP FUNCTION k_try;
DROP TABLE k_descriptors, k_sale, k_day, k_account;
DROP SCHEMA "Geo" CASCADE;
