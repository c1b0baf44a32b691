/*
 * blocks.c
 *	  The target for blocks and their columns.  It gives each input the checksums that it needs.
 *
 * An input is the number of keys, the length of the states, the states, and a payload.
 */
#include "postgres.h"

#include "base/hash.h"
#include "fuzz.h"
#include "sketch/sketch.h"
#include "storage/cell_block.h"

#define MAX_KEYS 4
#define STATE_SLOT 3

static SlotKind kinds[] = {SLOT_ADD, SLOT_ADD_FLOAT, SLOT_MAX, SLOT_STATE};
static const SlotLayout layout = {lengthof(kinds), kinds};

static void
write_blocks(const Cells *cells, BlockSink sink, void *receiver)
{
	BlockWriter *writer = block_writer_create(cells->key_count, &layout, 0, true, sink, receiver);

	block_writer_add(writer, cells, 0, cells->count);
	block_writer_finish(writer);
}

static void
seed_block(void *receiver, Bytes payload, Bytes states)
{
	StringInfo seed = makeStringInfo();

	put_string(seed, states);
	appendBinaryStringInfo(seed, (const char *) payload.data, (int) payload.length);
	add_seed(MAX_KEYS, bytes_in(seed));
}

/* Between them, these columns take every encoding. */
static void
seed_blocks(void)
{
	for (int count = 1; count < 1000; count *= 5)
	{
		CellBuffer *buffer = buffer_create(MAX_KEYS, &layout);

		buffer_extend(buffer, count);
		for (int i = 0; i < count; i++)
		{
			uint32 keys[MAX_KEYS] = {count > 200 ? i % 50 * 3 + i / 49 % 2 * 90 : 0, i / 60 * 1000,
									 i / 3, i * 7};

			for (int key = 0; key < MAX_KEYS; key++)
				buffer->cells.keys[key][i] = keys[key];
			buffer_words(buffer, 0)[i] = i % 40 == 39 ? 1000000 : i - 3;
			buffer_words(buffer, 2)[i] = i % 2 == 0 ? 0 : SIGN_BIT + i;
			buffer_words(buffer, STATE_SLOT)[i] =
				i % 3 == 0 ? word_from_state(bytes_of("state", 5), &buffer->states) : 0;
		}
		write_blocks(&buffer->cells, seed_block, NULL);
	}
}

static uint64
word_of(const Cells *cells, int slot, int cell)
{
	return cells->words[slot] != NULL ? cells->words[slot][cell] : 0;
}

static bool
same_words(int slot, uint64 a, uint64 b)
{
	if (slot != STATE_SLOT || a == 0 || b == 0)
		return a == b;
	return bytes_compare(word_to_state(a), word_to_state(b)) == 0;
}

typedef struct Comparison
{
	const Cells *written;
	int next;
} Comparison;

static void
compare_block(void *receiver, Bytes payload, Bytes states)
{
	Comparison *comparison = receiver;
	const Cells *written = comparison->written;
	CellBlock *block = block_create(written->key_count, &layout);
	CellBuffer *read = buffer_create(written->key_count, &layout);

	block_parse(block, fenced(payload));
	block_read(block, fenced(states), NULL, read);
	for (int i = 0; i < block->count; i++, comparison->next++)
	{
		expect(cells_compare(&read->cells, i, written, comparison->next, written->key_count) == 0);
		for (int slot = 0; slot < layout.count; slot++)
			expect(same_words(slot, word_of(&read->cells, slot, i),
							  word_of(written, slot, comparison->next)));
	}
}

static Bytes
with_checksum(Bytes payload)
{
	uint8 *copy = unconstify(uint8 *, fenced(payload).data);
	size_t covered = payload.length - sizeof(uint64);

	if (payload.length >= sizeof(uint64))
		store_u64(copy + covered, digest_bytes(0, bytes_of(copy, covered)));
	return bytes_of(copy, payload.length);
}

static void
compare_last_words(const CellBlock *block, const Cells *cells)
{
	uint32 last = block->count - 1;
	uint64 words[BATCH_CELLS];

	for (int slot = 0; slot < STATE_SLOT; slot++)
	{
		column_read_some_words(&block->slots[slot], block->count, &last, 1, words);
		expect(words[last] == word_of(cells, slot, last));
	}
}

/* Whatever cells are read must be written and read again unchanged. */
static void
try_block(Bytes input)
{
	int key_count = take_byte(&input) % (MAX_KEYS + 1);
	Bytes states = fenced(take_string(&input));
	CellBlock *block = block_create(key_count, &layout);
	CellBuffer *buffer = buffer_create(key_count, &layout);
	Column *column = &block->slots[STATE_SLOT];
	Comparison comparison = {&buffer->cells};

	block_parse(block, with_checksum(input));
	if (column->encoding == COLUMN_STATES)
		column->base = digest_bytes(0, bytes_of(states.data, Min(column->span, states.length)));
	block_read(block, states, NULL, buffer);

	expect_no_error();
	compare_last_words(block, &buffer->cells);
	write_blocks(&buffer->cells, compare_block, &comparison);
	expect(comparison.next == block->count);
}

const Target block_target = {"block", seed_blocks, try_block};
