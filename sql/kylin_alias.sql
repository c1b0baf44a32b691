-- A Kylin model may give its fact table an alias.
\i test/lib/checks.sql
SET cuboid.force = on;
CREATE TABLE k_order (day date, parent integer, id integer, channel text, price integer);
INSERT INTO k_order SELECT date '2012-01-01' + i, i / 2, i, 'channel ' || i % 2, i FROM generate_series(0, 9) i;

-- Its name is then free for a join of the same table.
SELECT cube_import_kylin('{
  "fact_table": "DEFAULT.K_ORDER", "fact_table_alias": "O", "filter_condition": "O.PRICE > 1",
  "lookups": [{"table": "DEFAULT.K_ORDER",
               "join": {"type": "inner", "primary_key": ["K_ORDER.ID"], "foreign_key": ["O.PARENT"]}}],
  "partition_desc": {"partition_date_column": "O.DAY"}
}', '{
  "name": "aliased",
  "dimensions": [{"table": "O", "column": "CHANNEL"}, {"table": "K_ORDER", "column": "CHANNEL"}],
  "measures": [{"name": "TOTAL", "function": {"expression": "SUM",
                "parameter": {"type": "column", "value": "O.PRICE"}}}]
}');
SELECT cube_build('aliased') > 0 AS built;
SELECT dimensions, options -> 'partition_by' AS axis FROM cuboid.cubes WHERE cube = 'aliased';
SELECT * FROM compare('SELECT o.channel, p.channel, sum(o.price) FROM k_order o JOIN k_order p ON p.id = o.parent
                       WHERE o.price > 1 GROUP BY 1, 2');

SELECT cube_drop('aliased');
DROP TABLE k_order;
