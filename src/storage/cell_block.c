/*
 * cell_block.c
 *	  Cells as bytes.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/corrupt.h"
#include "base/hash.h"
#include "base/bitpack.h"
#include "storage/cell_block.h"

#define BLOCK_VERSION 1

/* Version, height, and 16 bits each for the counts of cells, keys and slots. */
#define HEADER_BYTES 8

/* The checksum comes last, which also gives unpacking its slack. */
#define CHECKSUM_BYTES 8

/* A page, less its header and what a layer table's row holds besides the payload. */
#define MAX_PAYLOAD_BYTES (BLCKSZ - 112)

/* A block has more than this only if one cell does. */
#define MAX_STATE_BYTES ((size_t) 64 * 1024)

/* Summaries are tested one by one, so a block has few of them. */
#define MAX_SUMMARIES 128

struct BlockWriter
{
	CellBuffer *pending;
	CellBlock *block;
	bool is_compact;
	int max_cells;
	int guess; /* slightly more cells than the next block should hold */
	BlockSink sink;
	void *receiver;
	StringInfoData states;
	uint8 payload[MAX_PAYLOAD_BYTES + BITPACK_SLACK];
};

static void
require_sound(bool sound, const char *fault)
{
	if (unlikely(!sound))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("stored block is corrupt"),
				errdetail_internal("%s", fault), errhint_rebuild());
}

CellBlock *
block_create(int key_count, const SlotLayout *layout)
{
	CellBlock *block = palloc0(sizeof(CellBlock) + (key_count + layout->count) * sizeof(Column));

	block->key_count = key_count;
	block->layout = layout;
	block->keys = (Column *) (block + 1);
	block->slots = block->keys + key_count;
	return block;
}

int
block_height(Bytes payload)
{
	require_sound(payload.length >= HEADER_BYTES + CHECKSUM_BYTES, "It is too short.");
	return payload.data[1];
}

void
block_seal(uint8 *payload, size_t length, uint64 seal)
{
	uint8 *checksum = payload + length - CHECKSUM_BYTES;

	Assert(length >= HEADER_BYTES + CHECKSUM_BYTES);
	store_u64(checksum, load_u64(checksum) ^ seal);
}

void
block_parse(CellBlock *block, Bytes payload)
{
	block->height = block_height(payload);
	block->payload = payload;

	const uint8 *next = payload.data + HEADER_BYTES;
	const uint8 *end = payload.data + payload.length - CHECKSUM_BYTES;

	require_sound(digest_bytes(0, bytes_of(payload.data, end - payload.data)) ==
					  (load_u64(end) ^ block->seal),
				  "Its checksum does not match.");
	require_sound(payload.data[0] == BLOCK_VERSION, "Its format version is unknown.");
	block->count = load_u16(payload.data + 2);
	require_sound(block->count > 0 && block->count <= BATCH_CELLS &&
					  load_u16(payload.data + 4) == block->key_count &&
					  load_u16(payload.data + 6) == block->layout->count,
				  "It has the wrong shape.");

	for (int key = 0; key < block->key_count; key++)
		require_sound(column_parse(&block->keys[key], true, block->count, &next, end),
					  "A key column is invalid.");
	for (int slot = 0; slot < block->layout->count; slot++)
	{
		Column *column = &block->slots[slot];

		require_sound(
			column_parse(column, false, block->count, &next, end) &&
				(column->encoding == COLUMN_ZEROS ||
				 (column->encoding == COLUMN_STATES) == (block->layout->kinds[slot] == SLOT_STATE)),
			"A measure column is invalid.");
	}
}

size_t
block_states_offset(const CellBlock *block, int slot)
{
	size_t offset = 0;

	for (int earlier = 0; earlier < slot; earlier++)
		if (block->slots[earlier].encoding == COLUMN_STATES)
			offset += block->slots[earlier].span;
	return offset;
}

void
block_read_states(const CellBlock *block, int slot, Bytes states, uint64 *words)
{
	const uint8 *next = states.data;
	const uint8 *end = states.data + states.length;

	Assert(block->slots[slot].encoding == COLUMN_STATES);
	require_sound(digest_bytes(0, states) == block->slots[slot].base,
				  "The checksum of its states does not match.");
	for (int i = 0; i < block->count; i++)
	{
		uint64 length;

		words[i] = (uintptr_t) next;
		require_sound(varint_get(&next, end, &length) && length <= (uint64) (end - next),
					  "A state is invalid.");
		if (length == 0)
			words[i] = 0;
		next += length;
	}
}

void
block_read(const CellBlock *block, Bytes states, const int *keys, CellBuffer *buffer)
{
	Cells *cells = &buffer->cells;

	Assert(keys != NULL || cells->key_count <= block->key_count);
	Assert(cells->layout->count == block->layout->count);
	cells->count = 0;
	buffer_reserve(buffer, block->count);
	for (int key = 0; key < cells->key_count; key++)
		column_read_keys(&block->keys[keys ? keys[key] : key], block->count, cells->keys[key]);
	for (int slot = 0; slot < block->layout->count; slot++)
	{
		const Column *column = &block->slots[slot];

		if (column->encoding == COLUMN_STATES)
		{
			size_t offset = block_states_offset(block, slot);

			require_sound(offset <= states.length && column->span <= states.length - offset,
						  "Its states are too short.");
			block_read_states(block, slot, bytes_of(states.data + offset, column->span),
							  buffer_words(buffer, slot));
		}
		else if (column->encoding != COLUMN_ZEROS || cells->words[slot] != NULL)
			column_read_words(column, block->count, buffer_words(buffer, slot));
	}
	cells->count = block->count;
}

BlockWriter *
block_writer_create(int key_count, const SlotLayout *layout, int height, bool is_compact,
					BlockSink sink, void *receiver)
{
	BlockWriter *writer = palloc(sizeof(BlockWriter));

	Assert(key_count <= PG_UINT16_MAX && layout->count <= PG_UINT16_MAX && height <= PG_UINT8_MAX);
	writer->pending = buffer_create(key_count, layout);
	writer->block = block_create(key_count, layout);
	writer->block->height = height;
	writer->guess = writer->max_cells = height == 0 ? BATCH_CELLS : MAX_SUMMARIES;
	writer->is_compact = is_compact;
	writer->sink = sink;
	writer->receiver = receiver;
	initStringInfo(&writer->states);
	return writer;
}

static int
cells_whose_states_fit(const Cells *cells, int first, int count)
{
	for (int slot = 0; slot < cells->layout->count; slot++)
	{
		size_t bytes = 0;

		if (cells->layout->kinds[slot] != SLOT_STATE || cells->words[slot] == NULL)
			continue;
		for (int i = 0; i < count; i++)
		{
			uint64 word = cells->words[slot][first + i];

			bytes += word == 0 ? 0 : word_to_state(word).length;
			if (bytes > MAX_STATE_BYTES)
				count = Max(i, 1);
		}
	}
	return count;
}

static void
plan_columns(CellBlock *block, const Cells *cells, int first, int count, bool is_compact)
{
	for (int key = 0; key < block->key_count; key++)
		block->keys[key] = column_plan_keys(cells->keys[key] + first, count, is_compact);
	for (int slot = 0; slot < block->layout->count; slot++)
	{
		Column *column = &block->slots[slot];
		SlotKind kind = block->layout->kinds[slot];

		*column = cells->words[slot] == NULL
					  ? (Column){.encoding = COLUMN_ZEROS}
					  : column_plan_words(cells->words[slot] + first, count, kind,
										  is_compact && kind != SLOT_STATE);
		if (kind == SLOT_STATE && column->encoding != COLUMN_ZEROS)
			*column = (Column){.encoding = COLUMN_STATES};
	}
}

static size_t
payload_size(const CellBlock *block, int count)
{
	size_t size = HEADER_BYTES + CHECKSUM_BYTES;

	for (int i = 0; i < block->key_count + block->layout->count; i++)
		size += column_size(&block->keys[i], count);
	return size;
}

/* Chooses the next block's cells and encodings, usually in one pass over the cells. */
static void
plan_block(BlockWriter *writer, const Cells *cells, int first, int available)
{
	CellBlock *block = writer->block;
	int planned = cells_whose_states_fit(cells, first, Min(available, writer->guess));

	for (;;)
	{
		size_t size;

		plan_columns(block, cells, first, planned, writer->is_compact);
		block->count = planned;
		while ((size = payload_size(block, block->count)) > MAX_PAYLOAD_BYTES && block->count > 1)
			block->count = (int) (block->count * (size_t) MAX_PAYLOAD_BYTES / size);
		if (size > MAX_PAYLOAD_BYTES)
			elog(ERROR, "one cell does not fit in a block");

		size_t would_fill = block->count * (size_t) MAX_PAYLOAD_BYTES / size;

		writer->guess = (int) Min(would_fill + would_fill / 32 + 1, (size_t) writer->max_cells);

		/* Plan again if the guess was well off, in either direction. */
		int better = cells_whose_states_fit(cells, first, Min(available, writer->guess));

		if (block->count < planned ? better >= planned - planned / 8
								   : better <= planned + planned / 16)
			return;
		if (block->count < planned)
			available = better;
		planned = better;
	}
}

static void
write_states(Column *column, const uint64 *words, int count, StringInfo states)
{
	int start = states->len;

	for (int i = 0; i < count; i++)
	{
		Bytes state = words[i] == 0 ? bytes_of("", 0) : word_to_state(words[i]);

		enlargeStringInfo(states, (int) (VARINT_MAX_BYTES + state.length));

		uint8 *to = varint_put((uint8 *) states->data + states->len, state.length);

		memcpy(to, state.data, state.length);
		states->len = (int) (to + state.length - (uint8 *) states->data);
	}
	column->span = states->len - start;
	column->base = digest_bytes(0, bytes_of(states->data + start, column->span));
}

static int
write_block(BlockWriter *writer, const Cells *cells, int first, int available)
{
	CellBlock *block = writer->block;
	uint8 *to = writer->payload + HEADER_BYTES;

	CHECK_FOR_INTERRUPTS();
	plan_block(writer, cells, first, available);
	writer->payload[0] = BLOCK_VERSION;
	writer->payload[1] = block->height;
	store_u16(writer->payload + 2, block->count);
	store_u16(writer->payload + 4, block->key_count);
	store_u16(writer->payload + 6, block->layout->count);
	resetStringInfo(&writer->states);

	for (int key = 0; key < block->key_count; key++)
		to = column_write_keys(&block->keys[key], cells->keys[key] + first, block->count, to);
	for (int slot = 0; slot < block->layout->count; slot++)
	{
		Column *column = &block->slots[slot];
		const uint64 *words = cells->words[slot] == NULL ? NULL : cells->words[slot] + first;

		if (column->encoding == COLUMN_STATES && words != NULL)
			write_states(column, words, block->count, &writer->states);
		to = column_write_words(column, words, block->count, to);
	}

	Bytes payload = bytes_of(writer->payload, to - writer->payload);

	Assert(block->count > 0 && block->count <= Min(available, writer->max_cells));
	Assert(payload.length + CHECKSUM_BYTES <= MAX_PAYLOAD_BYTES);
	store_u64(to, digest_bytes(0, payload));
	payload.length += CHECKSUM_BYTES;
	writer->sink(writer->receiver, payload, bytes_of(writer->states.data, writer->states.len));
	return block->count;
}

static void
drain(BlockWriter *writer)
{
	const Cells *cells = &writer->pending->cells;

	for (int first = 0; first < cells->count;)
		first += write_block(writer, cells, first, cells->count - first);
	buffer_remove_first(writer->pending, cells->count);
}

/* With more cells than this at hand, the next block will be full. */
static int
enough_cells(const BlockWriter *writer)
{
	return writer->guess + writer->guess / 8;
}

void
block_writer_add(BlockWriter *writer, const Cells *cells, int first, int count)
{
	CellBuffer *pending = writer->pending;
	int end = first + count;

	Assert(first >= 0 && count >= 0 && end <= cells->count);
	/* Only the cells that complete the pending ones, and the last few, are copied. */
	while (pending->cells.count > 0 && pending->cells.count + end - first > enough_cells(writer))
	{
		int earlier = pending->cells.count;

		buffer_append(pending, cells, first, Max(enough_cells(writer) - earlier, 0));

		int written = write_block(writer, &pending->cells, 0, pending->cells.count);

		pending->cells.count = earlier;
		buffer_remove_first(pending, Min(written, earlier));
		first += Max(written - earlier, 0);
	}
	while (pending->cells.count == 0 && end - first > enough_cells(writer))
		first += write_block(writer, cells, first, end - first);
	buffer_append(pending, cells, first, end - first);
	if (pending->states.used > 16 * MAX_STATE_BYTES)
		drain(writer);
}

void
block_writer_finish(BlockWriter *writer)
{
	drain(writer);
	buffer_free(writer->pending);
	pfree(writer->block);
	pfree(writer->states.data);
	pfree(writer);
}
