-- A call that takes turns among many dictionaries fetches each once, as far as memory allows.
CREATE TABLE many_tries AS
SELECT n, (SELECT cuboid_dict_agg(md5(n || '-' || i)) FROM generate_series(1, 1000) AS i) AS d
FROM generate_series(0, 99) AS n;
CREATE FUNCTION take_turns(OUT hits bigint, OUT fetches bigint) LANGUAGE plpgsql AS $$
DECLARE
    toast_index oid := (SELECT indexrelid FROM pg_index JOIN pg_class ON reltoastrelid = indrelid
                        WHERE oid = 'many_tries'::regclass);
    before bigint := pg_stat_get_xact_numscans(toast_index);
BEGIN
    SELECT count(cuboid_dict_id(d, md5(n || '-' || turn))) INTO hits
    FROM generate_series(1, 5) AS turn, LATERAL (SELECT * FROM many_tries WHERE turn > 0 OFFSET 0) AS t;
    fetches := pg_stat_get_xact_numscans(toast_index) - before;
END $$;
SET maintenance_work_mem = '64MB';
SELECT * FROM take_turns();
SET maintenance_work_mem = '1MB';
SELECT * FROM take_turns();
DROP FUNCTION take_turns;
DROP TABLE many_tries;
