-- Importing the models and index plans of Kylin 5, and the replies of Kylin's REST API.
SET DateStyle = ISO;
CREATE SCHEMA fleet;
CREATE TABLE fleet.depot (id int PRIMARY KEY, city text, region text, manager text);
CREATE TABLE fleet.trip (day date, started timestamp, seconds bigint, depot int, van text, kind text,
                         km int, rate numeric(6,2), fuel float8);
CREATE INDEX ON fleet.trip (depot);
CREATE INDEX ON fleet.trip (day);
INSERT INTO fleet.depot SELECT i, 'city ' || i % 4, 'region ' || i % 2, 'manager ' || i FROM generate_series(1, 8) i;
INSERT INTO fleet.trip
SELECT date '2023-11-01' + i % 120, timestamp '2023-11-01 08:30:15.5' + i % 120 * interval '1 day', i * 3600, 1 + i % 8,
       chr(65 + i % 3) || i % 5, (ARRAY['parcel', 'pallet', NULL])[1 + i % 3], 1 + i % 50, 1 + i % 7 / 4.0, i % 50 + i % 3
FROM generate_series(1, 600) i;

CREATE TABLE fleet.files (model jsonb, plan jsonb);
INSERT INTO fleet.files VALUES ('{
  "uuid": "m1", "alias": "trips", "fact_table": "FLEET.TRIP", "fact_table_alias": "DEPOT", "filter_condition": "",
  "join_tables": [{"table": "FLEET.DEPOT", "alias": "DEPOT", "kind": "LOOKUP", "join_relation_type": "MANY_TO_ONE",
    "join": {"type": "LEFT", "primary_key": ["DEPOT.ID"], "foreign_key": ["TRIP.DEPOT"], "non_equi_join_condition": null}}],
  "computed_columns": [
    {"tableAlias": "TRIP", "columnName": "GROSS", "expression": "TRIP.NET * 1.2", "datatype": "decimal(19,4)"},
    {"tableAlias": "TRIP", "columnName": "NET", "expression": "\"TRIP\".\"KM\" * RATE", "datatype": "decimal(19,4)"},
    {"tableAlias": "TRIP", "columnName": "TRIP_YEAR", "expression": "year(TRIP.DAY)", "datatype": "integer"},
    {"tableAlias": "TRIP", "columnName": "PLATE", "expression": "crc32c_hex(TRIP.VAN)", "datatype": "string"},
    {"tableAlias": "TRIP", "columnName": "UNUSED", "expression": "TRIP.GONE + 1", "datatype": "integer"}],
  "all_named_columns": [
    {"id": 0, "column": "TRIP.DAY", "status": "DIMENSION"}, {"id": 1, "column": "TRIP.DEPOT", "status": "DIMENSION"},
    {"id": 2, "column": "TRIP.KIND", "status": "DIMENSION"}, {"id": 3, "column": "TRIP.VAN", "status": "DIMENSION"},
    {"id": 4, "column": "DEPOT.REGION", "status": "DIMENSION"}, {"id": 5, "column": "DEPOT.CITY", "status": "DIMENSION"},
    {"id": 6, "column": "DEPOT.MANAGER", "status": "DIMENSION"}, {"id": 7, "column": "TRIP.TRIP_YEAR", "status": "DIMENSION"},
    {"id": 8, "column": "TRIP.PLATE", "status": "DIMENSION"}, {"id": 9, "column": "TRIP.KM"},
    {"id": 10, "column": "TRIP.DROPPED", "status": "TOMB"}],
  "all_measures": [
    {"id": 100000, "name": "COUNT_ALL", "function": {"expression": "COUNT", "parameters": [{"type": "constant", "value": "*"}]}},
    {"id": 100001, "name": "OLD", "tomb": true, "function": {"expression": "SUM", "parameters": [{"type": "column", "value": "TRIP.DROPPED"}]}},
    {"id": 100002, "name": "GROSS", "function": {"expression": "SUM", "parameters": [{"type": "column", "value": "TRIP.GROSS"}]}},
    {"id": 100003, "name": "VANS", "function": {"expression": "COLLECT_SET", "parameters": [{"type": "column", "value": "TRIP.VAN"}]}},
    {"id": 100004, "name": "THIRST", "type": "EXPANDABLE", "internal_ids": [100005], "function": {"expression": "CORR",
      "parameters": [{"type": "column", "value": "TRIP.KM"}, {"type": "column", "value": "TRIP.FUEL"}]}},
    {"id": 100005, "name": "PART", "type": "INTERNAL", "function": {"expression": "SUM", "parameters": [{"type": "column", "value": "TRIP.KM"}]}},
    {"id": 100006, "name": "PLATES", "function": {"expression": "MAX", "parameters": [{"type": "column", "value": "TRIP.PLATE"}]}}],
  "partition_desc": {"partition_date_column": "TRIP.DAY", "partition_date_format": "yyyy-MM-dd"},
  "segment_config": {"auto_merge_enabled": true, "auto_merge_time_ranges": ["WEEK", "QUARTER"],
    "volatile_range": {"volatile_range_number": 3, "volatile_range_type": "HALF_DAY", "volatile_range_enabled": true},
    "retention_range": {"retention_range_number": 1, "retention_range_type": "MONTH", "retention_range_enabled": false}}
}', '{
  "uuid": "m1", "agg_shard_by_columns": [1],
  "rule_based_index": {"dimensions": [7, 4, 5, 2, 8], "global_dim_cap": 1, "layout_black_list": [10001], "scheduler_version": 2,
    "aggregation_groups": [
      {"includes": [7, 4, 5, 2, 8], "select_rule": {"mandatory_dims": [7], "hierarchy_dims": [[4, 5]], "joint_dims": []}},
      {"includes": [8], "select_rule": {}}]},
  "indexes": [{"id": 10000, "dimensions": [0, 1]}, {"id": 20000, "dimensions": [1, 0]}, {"id": 30000, "dimensions": []},
              {"id": 20000000000, "dimensions": [3, 9]}]
}');
\pset tuples_only on
\pset format unaligned
SELECT cube_import_kylin(model, plan) FROM fleet.files;
SELECT dimensions, derived, measures FROM cuboid.cubes WHERE cube = 'trips';
SELECT key, value FROM cuboid.cubes, jsonb_each(options) WHERE cube = 'trips' ORDER BY key COLLATE "C";
SELECT cube_build('trips') > 0;
SET cuboid.force = on;
\set query 'SELECT extract(year FROM day), count(*), sum(km * rate * 1.2), array_agg(DISTINCT van), round(corr(km, fuel)::numeric, 6) FROM fleet.trip t LEFT JOIN fleet.depot d ON d.id = t.depot WHERE manager = ''manager 3'' GROUP BY 1 ORDER BY 1'
SELECT used FROM cube_explain(:'query');
:query;
SET cuboid.rewrite = off;
:query;
RESET cuboid.rewrite;
RESET cuboid.force;
SELECT cube_drop('trips');

SET client_min_messages = warning;
\set SHOW_CONTEXT never
CREATE FUNCTION fleet.try(model jsonb, second jsonb, shown text DEFAULT 'groups') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM cube_import_kylin(model, second);
    SELECT concat_ws(' ', cube, dimensions, derived, measures, options->shown) INTO result FROM cuboid.cubes;
    PERFORM cube_drop(cube) FROM cuboid.cubes;
    RETURN result;
END $$;
CREATE FUNCTION fleet.reply(data jsonb) RETURNS jsonb RETURN jsonb_build_object('code', '000', 'data', data, 'msg', '');

-- Replies: a page of models, a list of one, a model as a string, and only the rules.
SELECT fleet.try(reply, plan) = fleet.try(model, plan)
FROM fleet.files, unnest(ARRAY[
    fleet.reply(jsonb_build_object('total_size', 2, 'value', jsonb_build_array(model || '{"uuid": "m0", "alias": "other"}', model))),
    jsonb_build_array(model), fleet.reply(to_jsonb(model::text))]) reply;
SELECT fleet.try(model, fleet.reply(plan->'rule_based_index')) FROM fleet.files;

-- Without rules or aggregate indexes, every dimension of the model is stored.
SELECT fleet.try(model, second) FROM fleet.files, unnest(ARRAY[NULL, fleet.reply(NULL), '{"indexes": []}']) second;
SELECT fleet.try(jsonb_set(model, '{join_tables,0,flattenable}', '"normalized"'), NULL) FROM fleet.files;

-- The reply to "model_desc" has names in place of ids.
SELECT fleet.try(fleet.reply('{"name": "described", "fact_table": "FLEET.TRIP",
    "dimensions": [{"id": 4, "column": "TRIP.KIND", "status": "DIMENSION"}, {"id": 5, "column": "TRIP.VAN", "status": "DIMENSION"}],
    "measures": [{"name": "KM", "function": {"expression": "SUM", "parameters": [{"type": "column", "value": "TRIP.KM"}]}}],
    "aggregation_groups": [{"includes": ["TRIP.VAN"], "select_rule": {"mandatory_dims": ["TRIP.VAN"]}}]}'), NULL);

-- Kylin 4's replies, and cubes without measures.
\set old_model '{"name": "m", "fact_table": "FLEET.TRIP"}'
\set old_cube '{"name": "c", "model_name": "M", "rowkey": {"rowkey_columns": [{"column": "KIND"}]}}'
SELECT fleet.try(fleet.reply(jsonb_build_object('models', '[{"name": "a", "fact_table": "A"}]'::jsonb || :'old_model')),
                 fleet.reply(:'old_cube'));
SELECT fleet.try(:'old_model', :'old_cube'::jsonb || '{"measures": [], "rowkey": null}');

-- Lengths of time, on a date and on a count of seconds.
SELECT fleet.try(jsonb_set(model, '{segment_config,auto_merge_enabled}', 'false'), plan, 'auto_merge') FROM fleet.files;
SELECT fleet.try(model || '{"partition_desc": {"partition_date_column": "TRIP.SECONDS", "partition_date_format": "TIMESTAMP SECOND"}}',
                 plan, 'auto_merge') FROM fleet.files;

-- Only so many dimensions fit, and those of narrow indexes come first.
SELECT format('CREATE TABLE fleet.wide (%s)', string_agg(format('c%s int', i), ', ')) FROM generate_series(1, 70) i \gset
:format;
SELECT cube_import_kylin(
    jsonb_build_object('alias', 'wide', 'fact_table', 'FLEET.WIDE', 'all_named_columns',
                       jsonb_agg(jsonb_build_object('id', i, 'column', 'WIDE.C' || i, 'status', 'DIMENSION'))),
    jsonb_build_object('indexes', jsonb_build_array(jsonb_build_object('id', 0, 'dimensions', jsonb_agg(i)),
                                                    '{"id": 1, "dimensions": [70]}'::jsonb)))
FROM generate_series(1, 70) i;
SELECT cardinality(dimensions), dimensions[1:3], options->'always' FROM cuboid.cubes;
SELECT cube_drop('wide');

-- Computed columns have the values that Spark gives them.  The table has a column called "day".
CREATE FUNCTION fleet.computed(VARIADIC expressions text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM cube_import_kylin(jsonb_build_object('alias', 'computed', 'fact_table', 'FLEET.TRIP',
        'filter_condition', 'nvl(seconds, 0) == 7200',
        'computed_columns', jsonb_agg(jsonb_build_object('columnName', 'C' || i, 'expression', expression)),
        'all_named_columns', jsonb_agg(jsonb_build_object('id', i, 'column', 'TRIP.C' || i, 'status', 'DIMENSION'))), NULL)
    FROM unnest(expressions) WITH ORDINALITY t (expression, i);
    SELECT row::text INTO result FROM cuboid_data.computed_definition row;
    PERFORM cube_drop('computed');
    RETURN result;
END $$;
SELECT day, started, van, kind, km FROM fleet.trip WHERE seconds = 7200;
SELECT fleet.computed('YEAR(day)', 'quarter(day)', 'month (day)', 'WEEK(day)', 'dayofmonth(day)', 'dayofyear(day)',
                      'dayofweek(day)', 'hour(started)', 'minute(started)', 'second(started)', '"date"(started)',
                      'EXTRACT(day FROM day + 1)', $$day + interval '2' day$$);
SELECT fleet.computed('timestampadd(day, km - 1, started)', $$TIMESTAMPADD('MONTH', 1, day)$$, 'timestampdiff(HOUR, started, day)',
                      $$datediff(started, date '2023-10-31')$$, 'date_add(day, km)', 'date_sub(day, km - 1)');
SELECT fleet.computed('SUBSTR(van,0,1)', 'substring(van, -1)', 'substr(van, 2, 1)', $$concat(van, '-', km)$$, 'concat(van, kind)',
                      $$if(km > 2, 'far', 'near')$$, $$ifnull(kind, "none")$$, $$instr(van, '2')$$, 'lcase(`TRIP`.`VAN`)',
                      'cast(km as string)', 'CAST(km AS DOUBLE) / 2');

-- One that is only another dimension stands for it.
SELECT fleet.try(jsonb_set(model, '{computed_columns,2,expression}', '"date(TRIP.DAY)"'), plan, 'always') FROM fleet.files;

-- A computed column as a join key, and a real column in the place of one.
SELECT fleet.try(jsonb_set(jsonb_set(model, '{join_tables,0,join,foreign_key}', '["TRIP.UNUSED"]'),
                           '{computed_columns,4,expression}', '"TRIP.DEPOT + 1"'), NULL) FROM fleet.files;
ALTER TABLE fleet.trip ADD plate text GENERATED ALWAYS AS (md5(van)) STORED;
SELECT fleet.try(model, plan, '') FROM fleet.files;

-- What cannot be read is named.
SELECT fleet.try(:'old_model', '{"name": "c", "rowkey": {"aggregation_groups": [["KIND"]]}}');
SELECT fleet.try(:'old_model', '{"name": "c", "rowkey": {}, "dimensions": [{"column": ["KIND"], "hierarchy": false}]}');
SELECT fleet.try(:'old_model', plan) FROM fleet.files;
SELECT fleet.try(model, :'old_cube') FROM fleet.files;
SELECT fleet.try(:'old_model', NULL);
SELECT fleet.try(:'old_model', '{"name": "c", "descriptor": "c", "segments": []}');
SELECT fleet.try('{"code": "999", "data": null, "msg": "No such project"}', NULL);
SELECT fleet.try(fleet.reply('{"value": []}'), NULL);
SELECT fleet.try(jsonb_build_array(model, model), NULL) FROM fleet.files;
SELECT fleet.try(model, plan || '{"uuid": "m2"}') FROM fleet.files;
SELECT fleet.try(model, '{"indexes": [{"id": 0, "dimensions": [11]}]}') FROM fleet.files;
SELECT fleet.try(jsonb_set(model, '{join_tables,0,join,non_equi_join_condition}', '{"op": "AND"}'), plan) FROM fleet.files;
SELECT fleet.computed('C2 + 1', 'C1 + 1');
SELECT fleet.computed('km) FROM (fleet.trip');
\set VERBOSITY terse
SELECT fleet.computed(VARIADIC 'km'::text || array_agg(format('C%s + C%1$s', i))) FROM generate_series(1, 60) i;
DROP SCHEMA fleet CASCADE;
