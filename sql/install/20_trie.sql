-- Trie dictionaries.  They are stored uncompressed, so that a copy in memory is read in place.

CREATE TYPE cuboid_trie;

CREATE FUNCTION cuboid.trie_in(cstring) RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_in(cstring) IS 'I/O';

CREATE FUNCTION cuboid.trie_out(cuboid_trie) RETURNS cstring
    AS 'MODULE_PATHNAME', 'cuboid_trie_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_out(cuboid_trie) IS 'I/O';

CREATE FUNCTION cuboid.trie_recv(internal) RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_recv' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_recv(internal) IS 'I/O';

CREATE FUNCTION cuboid.trie_send(cuboid_trie) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_trie_send' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_send(cuboid_trie) IS 'I/O';

CREATE TYPE cuboid_trie (
    INPUT = cuboid.trie_in, OUTPUT = cuboid.trie_out,
    RECEIVE = cuboid.trie_recv, SEND = cuboid.trie_send,
    STORAGE = external
);
COMMENT ON TYPE cuboid_trie IS 'dictionary that numbers text values from 0 in byte order';

CREATE FUNCTION cuboid.trie_add(internal, text) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_trie_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_add(internal, text) IS 'aggregate transition function';

CREATE FUNCTION cuboid.trie_final(internal) RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.trie_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_dict_agg(value text) (
    SFUNC = cuboid.trie_add, STYPE = internal, FINALFUNC = cuboid.trie_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_dict_agg(text) IS 'dictionary of the distinct non-null values';

CREATE FUNCTION cuboid_dict_id(dict cuboid_trie, value text, rounding integer DEFAULT 0)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_trie_id' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_id(cuboid_trie, text, integer)
    IS 'id of a value; if it is absent, null or the id of the next lower (-1) or higher (+1)';

CREATE FUNCTION cuboid_dict_value(dict cuboid_trie, id bigint) RETURNS text
    AS 'MODULE_PATHNAME', 'cuboid_trie_value' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_value(cuboid_trie, bigint) IS 'value with an id, or null';

CREATE FUNCTION cuboid_dict_values(dict cuboid_trie) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'cuboid_trie_values' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_values(cuboid_trie) IS 'all values, in the order of their ids';

CREATE FUNCTION cuboid_dict_count(dict cuboid_trie) RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_trie_count' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_count(cuboid_trie) IS 'number of values';

CREATE FUNCTION cuboid_dict_merge(a cuboid_trie, b cuboid_trie)
    RETURNS cuboid_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_merge' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_merge(cuboid_trie, cuboid_trie)
    IS 'dictionary of the values of both, numbered afresh';

CREATE TYPE cuboid_number_trie;

CREATE FUNCTION cuboid.number_trie_in(cstring) RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_in(cstring) IS 'I/O';

CREATE FUNCTION cuboid.number_trie_out(cuboid_number_trie) RETURNS cstring
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_out(cuboid_number_trie) IS 'I/O';

CREATE FUNCTION cuboid.number_trie_recv(internal) RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_recv' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_recv(internal) IS 'I/O';

CREATE FUNCTION cuboid.number_trie_send(cuboid_number_trie) RETURNS bytea
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_send' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_send(cuboid_number_trie) IS 'I/O';

CREATE TYPE cuboid_number_trie (
    INPUT = cuboid.number_trie_in, OUTPUT = cuboid.number_trie_out,
    RECEIVE = cuboid.number_trie_recv, SEND = cuboid.number_trie_send,
    STORAGE = external
);
COMMENT ON TYPE cuboid_number_trie IS 'dictionary that numbers numeric values from 0 in numeric order';

CREATE FUNCTION cuboid.number_trie_add(internal, numeric) RETURNS internal
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_add(internal, numeric) IS 'aggregate transition function';

CREATE FUNCTION cuboid.number_trie_final(internal) RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_final' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuboid.number_trie_final(internal) IS 'aggregate final function';

CREATE AGGREGATE cuboid_dict_agg(value numeric) (
    SFUNC = cuboid.number_trie_add, STYPE = internal, FINALFUNC = cuboid.number_trie_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE cuboid_dict_agg(numeric) IS 'dictionary of the distinct non-null values';

CREATE FUNCTION cuboid_dict_id(dict cuboid_number_trie, value numeric, rounding integer DEFAULT 0)
    RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_id' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_id(cuboid_number_trie, numeric, integer)
    IS 'id of a value; if it is absent, null or the id of the next lower (-1) or higher (+1)';

CREATE FUNCTION cuboid_dict_value(dict cuboid_number_trie, id bigint) RETURNS numeric
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_value' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_value(cuboid_number_trie, bigint) IS 'value with an id, or null';

CREATE FUNCTION cuboid_dict_values(dict cuboid_number_trie) RETURNS SETOF numeric
    AS 'MODULE_PATHNAME', 'cuboid_number_trie_values' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_values(cuboid_number_trie) IS 'all values, in the order of their ids';

CREATE FUNCTION cuboid_dict_count(dict cuboid_number_trie) RETURNS integer
    AS 'MODULE_PATHNAME', 'cuboid_trie_count' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_count(cuboid_number_trie) IS 'number of values';

CREATE FUNCTION cuboid_dict_merge(a cuboid_number_trie, b cuboid_number_trie)
    RETURNS cuboid_number_trie
    AS 'MODULE_PATHNAME', 'cuboid_trie_merge' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuboid_dict_merge(cuboid_number_trie, cuboid_number_trie)
    IS 'dictionary of the values of both, numbered afresh';

