-- Fails unless the cubes of cubes.sql have every encoding of a column, and every kind of row.
CREATE FUNCTION pg_temp.varint(bytes bytea, INOUT place integer, OUT value numeric) LANGUAGE plpgsql AS $$
BEGIN
    value := 0;
    FOR digit IN 0 .. 9 LOOP
        value := value + get_byte(bytes, place) % 128 * 128::numeric ^ digit;
        place := place + 1;
        EXIT WHEN get_byte(bytes, place - 1) < 128;
    END LOOP;
END $$;

CREATE FUNCTION pg_temp.bits(span numeric) RETURNS integer
RETURN (SELECT CASE WHEN count(*) > 56 THEN 64 ELSE count(*) END
        FROM generate_series(0, 63) bit WHERE span >= 2::numeric ^ bit);

CREATE FUNCTION pg_temp.encodings(payload bytea) RETURNS SETOF integer LANGUAGE plpgsql AS $$
DECLARE
    cells integer := get_byte(payload, 2) + 256 * get_byte(payload, 3);
    place integer := 8;
    encoding integer;
    span numeric;
    count integer;
    width integer;
    low integer;
    patches integer;
BEGIN
    WHILE place < length(payload) - 8 LOOP
        encoding := get_byte(payload, place);
        RETURN NEXT encoding;
        place := place + 1;
        CONTINUE WHEN encoding = 0;
        SELECT * INTO place, span FROM pg_temp.varint(payload, (pg_temp.varint(payload, place)).place);
        CONTINUE WHEN encoding = 5;
        count := cells;
        IF encoding % 8 IN (2, 3) THEN
            SELECT * INTO place, count FROM pg_temp.varint(payload, place);
        END IF;
        width := pg_temp.bits(span);
        IF encoding & 8 > 0 THEN
            place := (pg_temp.varint(payload, (pg_temp.varint(payload, place)).place)).place + 1;
            width := get_byte(payload, place - 1);
        END IF;
        IF encoding & 16 > 0 THEN
            low := get_byte(payload, place);
            SELECT * INTO place, patches FROM pg_temp.varint(payload, place + 1);
            place := place + (patches * pg_temp.bits(count) + 7) / 8 + (patches * (width - low) + 7) / 8;
            width := low;
        END IF;
        place := place + (count * width + 7) / 8 +
                 (CASE encoding % 8 WHEN 2 THEN count * pg_temp.bits(cells) WHEN 3 THEN cells ELSE 0 END + 7) / 8;
    END LOOP;
END $$;

DO $$ BEGIN
    ASSERT (SELECT array_agg(DISTINCT e % 8) = '{0,1,2,3,4,5}' AND bit_or(e) / 8 = 3
            FROM (TABLE cuboid_data.sales_layer_0 UNION ALL TABLE cuboid_data.clicks_layer_0
                  UNION ALL TABLE cuboid_data.spikes_layer_0) b,
                 pg_temp.encodings(payload) e), 'encodings and their flags';
    ASSERT EXISTS (SELECT FROM cuboid_data.spikes_dictionary WHERE get_byte(trie, 0) = 129), 'direct values';
    ASSERT EXISTS (SELECT FROM cuboid_data.clicks_layer_0 WHERE get_byte(payload, 1) > 0), 'summaries';
    ASSERT EXISTS (SELECT FROM cuboid_data.clicks_dictionary WHERE trie IS NULL), 'runs';
    ASSERT EXISTS (SELECT FROM cuboid_data.sales_dictionary WHERE trie IS NOT NULL), 'tries';
    ASSERT (SELECT array_agg(DISTINCT attribute >> 16 & 255) = '{0,1,2,3,4}'
            FROM cuboid_data.tokens_dictionary), 'leaves and the hash index';
    ASSERT EXISTS (TABLE cuboid_data.sales_snapshot_1), 'snapshots';
    ASSERT (SELECT count(DISTINCT segment) FROM cuboid_data.rides_layer_0) >
           (SELECT count(*) FROM cuboid.segments WHERE cube = 'rides' AND rows > 0), 'corrections';

    -- How each form of bitmap and sketch begins: Roaring without runs and with, HyperLogLog sparse
    -- and dense, a t-digest of ten single values, and top keys without a cut and with.
    ASSERT (SELECT bool_and(EXISTS (SELECT FROM cuboid_data.visits_layer_0 WHERE position(start IN states) > 0))
            FROM unnest('{\\x023a300000, \\x023b30, \\x100a, \\x110a, \\x1214, \\x130008, \\x1301}'::bytea[]) start),
           'states';
END $$;
