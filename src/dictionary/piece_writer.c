/*
 * piece_writer.c
 *	  Storing ascending values as new pieces of a dictionary.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/table.h"
#include "dictionary/codec.h"
#include "dictionary/piece.h"
#include "dictionary/piece_writer.h"
#include "dictionary/trie.h"

/* A piece ends at either, unless it is a run.  Integers that start a piece so long stay a run. */
#define MAX_PIECE_VALUES 16384
#define MAX_DIRECTORY_BYTES 8192

/* The row of a piece may hold a value three times, and must stay below 1 GB. */
#define MAX_VALUE_MB 256

StaticAssertDecl(MAX_PIECE_VALUES <= PG_UINT16_MAX, "a directory holds ranks in 16 bits");

struct PieceWriter
{
	const RowAccess *access;
	bool integers;
	MemoryContext context; /* of what the piece being filled has */
	uint32 next_code;
	StringInfoData last;

	RowHead piece;			 /* without a body for as long as it is a run */
	TrieBuilder *leaf;		 /* being filled */
	uint32 leaf_start;		 /* its first code */
	TrieBuilder *separators; /* of the leaves so far, that one included */
	StringInfoData directory;
};

PieceWriter *
piece_writer_create(const RowAccess *access, uint32 first_code, bool integers)
{
	PieceWriter *writer = palloc(sizeof(PieceWriter));

	*writer = (PieceWriter){.access = access,
							.integers = integers,
							.context = AllocSetContextCreate(CurrentMemoryContext, "cuboid piece",
															 ALLOCSET_DEFAULT_SIZES),
							.next_code = first_code};
	initStringInfo(&writer->last);
	return writer;
}

static Bytes
buffer_bytes(const StringInfoData *buffer)
{
	return bytes_of(buffer->data, buffer->len);
}

static void
begin_leaf(PieceWriter *writer, uint32 code, Bytes separator)
{
	uint8 rank[sizeof(uint16)];

	store_u16(rank, code - writer->piece.first);
	appendBinaryStringInfo(&writer->directory, (const char *) rank, sizeof(rank));
	trie_builder_add(writer->separators, separator);
	writer->leaf = trie_builder_create();
	writer->leaf_start = code;
}

static void
store_leaf(PieceWriter *writer, uint32 end)
{
	RowHead head = {
		.first = writer->leaf_start, .count = end - writer->leaf_start, .has_body = true};
	StringInfoData trie;

	initStringInfo(&trie);
	trie_builder_finish(writer->leaf, &trie);
	series_insert(writer->access, SERIES_LEAVES, head, buffer_bytes(&trie));
	pfree(trie.data);
}

/* The first value of a leaf does not count, so that long values share the prefix that they have. */
static void
add_to_leaves(PieceWriter *writer, uint32 code, Bytes value)
{
	if (code > writer->leaf_start && trie_builder_size(writer->leaf) + value.length > PAGE_BYTES)
	{
		size_t shared = trie_builder_shared(writer->leaf, value);

		if (trie_builder_size(writer->leaf) + value.length - shared > PAGE_BYTES)
		{
			store_leaf(writer, code);
			begin_leaf(writer, code, bytes_of(value.data, shared + 1));
		}
	}
	trie_builder_add(writer->leaf, value);
}

/* Turns the piece, which may be a run so far, into one that has a body. */
static void
begin_body(PieceWriter *writer)
{
	RowHead *piece = &writer->piece;
	uint64 scratch;

	Assert(!piece->has_body && piece->count < MAX_PIECE_VALUES);
	piece->has_body = true;
	writer->separators = trie_builder_create();
	initStringInfo(&writer->directory);
	appendStringInfoSpaces(&writer->directory, DIRECTORY_HEADER_SIZE);
	begin_leaf(writer, piece->first, bytes_of("", 0));
	for (uint32 i = 0; i < piece->count; i++)
		add_to_leaves(writer, piece->first + i,
					  integer_to_bytes(bytes_to_integer(piece->low) + i, &scratch));
}

static Bytes
finish_body(PieceWriter *writer)
{
	StringInfo body = &writer->directory;
	size_t leaves = (body->len - DIRECTORY_HEADER_SIZE) / sizeof(uint16);

	if (leaves == 1)
	{
		resetStringInfo(body);
		trie_builder_finish(writer->leaf, body);
		return buffer_bytes(body);
	}
	store_leaf(writer, writer->next_code);
	body->data[0] = (char) DIRECTORY_TAG;
	store_u16((uint8 *) body->data + 1, leaves);
	trie_builder_finish(writer->separators, body);
	return buffer_bytes(body);
}

static void
finish_piece(PieceWriter *writer)
{
	RowHead *piece = &writer->piece;

	Assert(piece->first + piece->count == writer->next_code);
	piece->high = buffer_bytes(&writer->last);
	series_insert(writer->access, SERIES_PIECES, *piece,
				  piece->has_body ? finish_body(writer) : bytes_of("", 0));
	*piece = (RowHead){0};
	MemoryContextReset(writer->context);
}

static bool
extends_run(const PieceWriter *writer, Bytes value)
{
	const RowHead *piece = &writer->piece;

	return writer->integers && !piece->has_body &&
		   (piece->count == 0 ||
			bytes_to_integer(value) - 1 == bytes_to_integer(buffer_bytes(&writer->last)));
}

static bool
is_full(const PieceWriter *writer)
{
	return writer->piece.count >= MAX_PIECE_VALUES ||
		   (writer->piece.has_body && trie_builder_size(writer->separators) >= MAX_DIRECTORY_BYTES);
}

static void
require_room(const PieceWriter *writer, Bytes value)
{
	if (value.length > (size_t) MAX_VALUE_MB * 1024 * 1024)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a value of a dimension or a distinct count is longer than %d MB", MAX_VALUE_MB),
			errhint("Use a hash or a prefix of the value instead."));
	if (writer->next_code == MAX_CODE_LIMIT)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a column has more than %u distinct values", MAX_CODE_LIMIT - 1),
				errhint("A forced build of the whole cube forgets values that no row has."));
}

uint32
piece_writer_add(PieceWriter *writer, Bytes value)
{
	RowHead *piece = &writer->piece;
	MemoryContext caller = MemoryContextSwitchTo(writer->context);

	require_room(writer, value);
	if (is_full(writer) && !extends_run(writer, value))
		finish_piece(writer);
	if (piece->count == 0)
		*piece =
			(RowHead){.first = writer->next_code, .low = bytea_to_bytes(bytes_to_bytea(value))};
	if (!piece->has_body && !extends_run(writer, value))
		begin_body(writer);
	if (piece->has_body)
		add_to_leaves(writer, writer->next_code, value);
	piece->count++;
	resetStringInfo(&writer->last);
	appendBinaryStringInfo(&writer->last, (const char *) value.data, (int) value.length);
	MemoryContextSwitchTo(caller);
	return writer->next_code++;
}

uint32
piece_writer_finish(PieceWriter *writer)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->context);
	uint32 next_code = writer->next_code;

	if (writer->piece.count > 0)
		finish_piece(writer);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(writer->context);
	pfree(writer->last.data);
	pfree(writer);
	return next_code;
}
