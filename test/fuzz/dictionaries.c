/*
 * dictionaries.c
 *	  Targets for tries, their external forms, number keys and the pieces of dictionaries.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/table.h"
#include "dictionary/dictionary.h"
#include "dictionary/number_key.h"
#include "dictionary/trie.h"
#include "dictionary/trie_datum.h"
#include "fuzz.h"
#include "sketch/sketch.h"
#include "dictionary/direct_builder.h"
#include "dictionary/forest.h"

extern Datum cuboid_trie_in(PG_FUNCTION_ARGS);
extern Datum cuboid_trie_out(PG_FUNCTION_ARGS);
extern Datum cuboid_trie_recv(PG_FUNCTION_ARGS);
extern Datum cuboid_trie_send(PG_FUNCTION_ARGS);
extern Datum cuboid_number_trie_in(PG_FUNCTION_ARGS);
extern Datum cuboid_number_trie_out(PG_FUNCTION_ARGS);
extern Datum cuboid_number_trie_recv(PG_FUNCTION_ARGS);
extern Datum cuboid_number_trie_send(PG_FUNCTION_ARGS);

#define NUMBERS "{0,1,-1,1.5,-1.5,10,100,1e-30,12345678901234567890,NaN,Infinity,-Infinity}"
#define WORDS "{\"\",a,ab,abc,abd,b,banana,bandana,x1,x2,x3,x4,\"two words\",zürich}"

/* Longer walks would only slow the fuzzer down. */
#define MAX_VISITS 64

typedef struct TrieType
{
	const char *sample;
	PGFunction in;
	PGFunction out;
	PGFunction receive;
	PGFunction send;
} TrieType;

static const TrieType types[] = {
	{WORDS, cuboid_trie_in, cuboid_trie_out, cuboid_trie_recv, cuboid_trie_send},
	{NUMBERS, cuboid_number_trie_in, cuboid_number_trie_out, cuboid_number_trie_recv,
	 cuboid_number_trie_send}};

static Datum
sample_of(const TrieType *type)
{
	return DirectFunctionCall1(type->in, CStringGetDatum(type->sample));
}

static bool
same_bytes(Bytes a, Bytes b)
{
	return bytes_compare(a, b) == 0;
}

static Bytes
value_of(Bytes trie, uint32 id)
{
	StringInfo value = makeStringInfo();

	trie_value(trie, id, value);
	return bytes_in(value);
}

static void
seed_tries(void)
{
	for (size_t i = 0; i < lengthof(types); i++)
		add_seed('b', trie_from_datum(sample_of(&types[i])));
}

/* The first byte is a value to look for. */
static void
try_trie(Bytes input)
{
	Bytes absent = take_bytes(&input, 1);
	uint32 count = trie_count(input);
	bool found;

	expect(trie_rank(input, absent, &found) <= count);
	for (uint32 id = 0; id < count; id += 1 + count / MAX_VISITS)
		expect(trie_rank(input, value_of(input, id), &found) + found <= count);
	if (count <= MAX_VISITS)
		trie_datum_union(input, input);
}

const Target trie_target = {"trie", seed_tries, try_trie};

static void
seed_external_forms(void)
{
	for (size_t i = 0; i < lengthof(types); i++)
	{
		add_seed(2 * i, bytes_of(types[i].sample, strlen(types[i].sample)));
		add_seed(2 * i + 1,
				 bytea_to_bytes(DirectFunctionCall1(types[i].send, sample_of(&types[i]))));
	}
}

static Datum
read_external(const TrieType *type, bool binary, Bytes input)
{
	StringInfo message = makeStringInfo();

	appendBinaryStringInfo(message, (const char *) input.data, (int) input.length);
	return binary ? DirectFunctionCall1(type->receive, PointerGetDatum(message))
				  : DirectFunctionCall1(type->in, CStringGetDatum(message->data));
}

/* Whatever is accepted must find each of its values, and come back from its text unchanged. */
static void
try_external_form(Bytes input)
{
	uint8 variant = take_byte(&input);
	const TrieType *type = &types[variant / 2 % lengthof(types)];
	Datum datum = read_external(type, variant % 2, input);
	Bytes trie = fenced(trie_from_datum(datum));
	bool found;

	expect_no_error();
	for (uint32 id = 0; id < trie_count(trie); id++)
		expect(trie_rank(trie, value_of(trie, id), &found) == id && found);
	datum = DirectFunctionCall1(type->in, DirectFunctionCall1(type->out, datum));
	expect(same_bytes(trie_from_datum(datum), trie));
}

const Target trie_io_target = {"trie_io", seed_external_forms, try_external_form};

static void
seed_number_keys(void)
{
	Bytes trie = trie_from_datum(sample_of(&types[1]));

	for (uint32 id = 0; id < trie_count(trie); id++)
	{
		Bytes key = value_of(trie, id);
		uint8 kind = take_byte(&key);

		add_seed(kind, key);
	}
}

/* A number has one key. */
static void
try_number_key(Bytes key)
{
	Numeric number = number_key_decode(key);

	expect_no_error();
	expect(same_bytes(number_key_encode(number), key));
}

const Target number_key_target = {"number_key", seed_number_keys, try_number_key};

/* The variant is twice a position here, plus 1 for a run.  Then count, low, high and the trie. */
static const Oid piece_types[] = {TEXTOID, INT8OID, UUIDOID, NUMERICOID};

static void
seed_piece(uint8 variant, uint32 count, Bytes low, Bytes high, Bytes trie)
{
	StringInfo seed = makeStringInfo();

	put_varint(seed, count);
	put_string(seed, low);
	put_string(seed, high);
	appendBinaryStringInfo(seed, (const char *) trie.data, (int) trie.length);
	add_seed(variant, bytes_in(seed));
}

/* Three values, end to end. */
static void
seed_direct_piece(uint8 variant, const char *values, const int *lengths)
{
	DirectBuilder *builder = direct_builder_create();
	StringInfo leaf = makeStringInfo();

	for (int i = 0; i < 3; values += lengths[i++])
		direct_builder_add(builder, bytes_of(values, lengths[i]));
	direct_builder_leaf(builder, 0, leaf);
	seed_piece(variant, 3, direct_builder_value(builder, 0), direct_builder_value(builder, 2),
			   bytes_in(leaf));
}

static void
seed_pieces(void)
{
	Bytes trie = trie_from_datum(sample_of(&types[0]));
	uint32 count = trie_count(trie);
	uint64 low;
	uint64 high;

	SPI_connect();
	SPI_execute("CREATE UNLOGGED TABLE " DATA_SCHEMA ".pieces (" DICTIONARY_TABLE_COLUMNS ")",
				false, 0);
	SPI_finish();
	seed_piece(0, count, value_of(trie, 0), value_of(trie, count - 1), trie);
	seed_piece(3, 10, integer_to_bytes(-4, &low), integer_to_bytes(5, &high), bytes_of("", 0));
	seed_direct_piece(0, "x-1x-20x-f", (int[]){3, 4, 3});
	seed_direct_piece(4, "0123456789abcdefGHIJKLMNOPQRSTUVghijklmnopqrstuv", (int[]){16, 16, 16});
}

/* The piece is stored with good checksums, as a dictionary that no cache has met. */
static void
try_piece(Bytes input)
{
	static int64 inputs;
	uint8 variant = take_byte(&input);
	Oid type = piece_types[variant / 2 % lengthof(piece_types)];
	RowHead piece = {.first = 1, .count = take_varint(&input), .has_body = variant % 2 == 0};
	Dictionary dictionary = {.table_name = "pieces",
							 .snapshot = SnapshotSelf,
							 .id = {.generation = ++inputs},
							 .codec = codec_for((Expr *) makeNullConst(type, -1, InvalidOid)),
							 .code_limit = piece.count + 1};
	RowAccess access = {.table_name = "pieces", .snapshot = SnapshotSelf, .id = dictionary.id};

	piece.low = take_string(&input);
	piece.high = take_string(&input);
	series_insert(&access, SERIES_PIECES, piece, input);

	/* One from the cache would last until the transaction ends, which is never. */
	dictionary.forest = forest_load(&access, &dictionary.codec, dictionary.code_limit);

	for (uint64 code = 1; code <= piece.count; code += 1 + piece.count / MAX_VISITS)
	{
		uint64 scratch;
		Datum value = dictionary_value(&dictionary, code);

		expect(dictionary_find(&dictionary, codec_encode(&dictionary.codec, value, &scratch)) <
			   dictionary.code_limit);
	}
}

const Target piece_target = {"piece", seed_pieces, try_piece};
