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
#include "dictionary/direct_builder.h"

/* A piece ends at either, unless it is a run.  Integers that start a piece so long stay a run. */
#define MAX_PIECE_VALUES 16384
#define MAX_DIRECTORY_BYTES 8192

/* The row of a piece may hold a value three times, and must stay below 1 GB. */
#define MAX_VALUE_MB 256

/* Fewer values stay a trie unless the options say otherwise: there is little to gain. */
#define MIN_DIRECT_VALUES 256

StaticAssertDecl(MAX_PIECE_VALUES <= PG_UINT16_MAX, "a directory holds ranks in 16 bits");

struct PieceWriter
{
	const RowAccess *access;
	bool integers;
	Encoding encoding;
	MemoryContext context; /* of what the piece being filled has */
	uint32 next_code;
	StringInfoData last;

	RowHead piece;			 /* without a body for as long as it is a run */
	DirectBuilder *waiting;	 /* all its values, for as long as they could be direct */
	TrieBuilder *leaf;		 /* being filled otherwise */
	uint32 leaf_start;		 /* its first code */
	TrieBuilder *separators; /* of the leaves so far, that one included */
	StringInfoData directory;
	StringInfoData finished; /* the latest leaf */
};

PieceWriter *
piece_writer_create(const RowAccess *access, uint32 first_code, bool integers, Encoding encoding)
{
	PieceWriter *writer = palloc(sizeof(PieceWriter));

	*writer = (PieceWriter){.access = access,
							.integers = integers,
							.encoding = encoding,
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
	writer->leaf_start = code;
}

static void
store_leaf(PieceWriter *writer, uint32 end, Bytes leaf)
{
	RowHead head = {
		.first = writer->leaf_start, .count = end - writer->leaf_start, .has_body = true};

	series_insert(writer->access, SERIES_LEAVES, head, leaf);
}

/* It lasts until the next leaf is made. */
static Bytes
finish_trie(PieceWriter *writer, TrieBuilder *trie)
{
	resetStringInfo(&writer->finished);
	trie_builder_finish(trie, &writer->finished);
	return buffer_bytes(&writer->finished);
}

/* The first value of a leaf does not count, so that long values share the prefix that they have. */
static void
add_to_tries(PieceWriter *writer, uint32 code, Bytes value)
{
	if (code > writer->leaf_start && trie_builder_size(writer->leaf) + value.length > PAGE_BYTES)
	{
		size_t shared = trie_builder_shared(writer->leaf, value);

		if (trie_builder_size(writer->leaf) + value.length - shared > PAGE_BYTES)
		{
			store_leaf(writer, code, finish_trie(writer, writer->leaf));
			begin_leaf(writer, code, bytes_of(value.data, shared + 1));
			writer->leaf = trie_builder_create();
		}
	}
	trie_builder_add(writer->leaf, value);
}

static void
settle_for_tries(PieceWriter *writer)
{
	const DirectBuilder *waiting = writer->waiting;

	writer->waiting = NULL;
	writer->leaf = trie_builder_create();
	for (int rank = 0; rank < direct_builder_count(waiting); rank++)
		add_to_tries(writer, writer->piece.first + rank, direct_builder_value(waiting, rank));
}

static void
add_to_body(PieceWriter *writer, uint32 code, Bytes value)
{
	if (writer->waiting != NULL &&
		(writer->encoding == ENCODING_TRIES || !direct_builder_add(writer->waiting, value)))
		settle_for_tries(writer);
	if (writer->waiting == NULL)
		add_to_tries(writer, code, value);
}

/* Turns the piece, which may be a run so far, into one that has a body. */
static void
begin_body(PieceWriter *writer)
{
	RowHead *piece = &writer->piece;
	uint64 scratch;

	Assert(!piece->has_body && piece->count < MAX_PIECE_VALUES);
	piece->has_body = true;
	writer->waiting = direct_builder_create();
	writer->separators = trie_builder_create();
	initStringInfo(&writer->finished);
	initStringInfo(&writer->directory);
	appendStringInfoSpaces(&writer->directory, DIRECTORY_HEADER_SIZE);
	begin_leaf(writer, piece->first, bytes_of("", 0));
	for (uint32 i = 0; i < piece->count; i++)
		add_to_body(writer, piece->first + i,
					integer_to_bytes(bytes_to_integer(piece->low) + i, &scratch));
}

/* Judging by the first leaf. */
static bool
is_better_direct(PieceWriter *writer)
{
	if (writer->encoding == ENCODING_DIRECT)
		return true;
	if (writer->piece.count < MIN_DIRECT_VALUES)
		return false;

	int count = direct_builder_leaf(writer->waiting, 0, &writer->finished);
	size_t direct_size = writer->finished.len;
	TrieBuilder *trie = trie_builder_create();

	for (int rank = 0; rank < count; rank++)
		trie_builder_add(trie, direct_builder_value(writer->waiting, rank));
	return direct_size <= finish_trie(writer, trie).length;
}

/* The shortest start of a value that sorts after the one before. */
static Bytes
separator_of(Bytes before, Bytes value)
{
	size_t shared = 0;

	while (shared < before.length && before.data[shared] == value.data[shared])
		shared++;
	return bytes_of(value.data, shared + 1);
}

/* Stores all leaves but the last, which it returns. */
static Bytes
make_direct_leaves(PieceWriter *writer)
{
	DirectBuilder *values = writer->waiting;

	for (int rank = 0;;)
	{
		rank += direct_builder_leaf(values, rank, &writer->finished);
		if (rank == direct_builder_count(values))
			return buffer_bytes(&writer->finished);
		store_leaf(writer, writer->piece.first + rank, buffer_bytes(&writer->finished));
		begin_leaf(writer, writer->piece.first + rank,
				   separator_of(direct_builder_value(values, rank - 1),
								direct_builder_value(values, rank)));
	}
}

static Bytes
finish_body(PieceWriter *writer)
{
	StringInfo body = &writer->directory;

	if (writer->waiting != NULL && !is_better_direct(writer))
		settle_for_tries(writer);

	Bytes last =
		writer->waiting != NULL ? make_direct_leaves(writer) : finish_trie(writer, writer->leaf);
	size_t leaves = (body->len - DIRECTORY_HEADER_SIZE) / sizeof(uint16);

	if (leaves == 1)
		return last;
	store_leaf(writer, writer->next_code, last);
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
		add_to_body(writer, writer->next_code, value);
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
