/*
 * cells.c
 *	  Cells in memory, by column.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "storage/cells.h"

#define INITIAL_CAPACITY 64

CellBuffer *
buffer_create(int key_count, const SlotLayout *layout)
{
	CellBuffer *buffer = palloc(sizeof(CellBuffer));

	buffer->cells = (Cells){.key_count = key_count,
							.keys = palloc(key_count * sizeof(uint32 *)),
							.layout = layout,
							.words = palloc0(layout->count * sizeof(uint64 *))};
	buffer->capacity = INITIAL_CAPACITY;
	buffer->states = arena_in(CurrentMemoryContext);
	for (int key = 0; key < key_count; key++)
		buffer->cells.keys[key] = palloc(buffer->capacity * sizeof(uint32));
	return buffer;
}

void
buffer_free(CellBuffer *buffer)
{
	Cells *cells = &buffer->cells;

	for (int key = 0; key < cells->key_count; key++)
		pfree(cells->keys[key]);
	for (int slot = 0; slot < cells->layout->count; slot++)
		if (cells->words[slot] != NULL)
			pfree(cells->words[slot]);
	pfree(cells->keys);
	pfree(cells->words);
	arena_free(&buffer->states);
	pfree(buffer);
}

void
buffer_reserve(CellBuffer *buffer, int capacity)
{
	Cells *cells = &buffer->cells;

	if (capacity <= buffer->capacity)
		return;
	buffer->capacity = Max(capacity, buffer->capacity + buffer->capacity / 2);
	for (int key = 0; key < cells->key_count; key++)
		cells->keys[key] = repalloc_huge(cells->keys[key], buffer->capacity * sizeof(uint32));
	for (int slot = 0; slot < cells->layout->count; slot++)
		if (cells->words[slot] != NULL)
			cells->words[slot] =
				repalloc_huge(cells->words[slot], buffer->capacity * sizeof(uint64));
}

uint64 *
buffer_words(CellBuffer *buffer, int slot)
{
	Cells *cells = &buffer->cells;

	Assert(slot >= 0 && slot < cells->layout->count);
	if (unlikely(cells->words[slot] == NULL))
	{
		cells->words[slot] =
			MemoryContextAllocHuge(buffer->states.parent, buffer->capacity * sizeof(uint64));
		memset(cells->words[slot], 0, cells->count * sizeof(uint64));
	}
	return cells->words[slot];
}

static void
copy_states(uint64 *words, int count, Arena *states)
{
	for (int i = 0; i < count; i++)
		if (words[i] != 0)
			words[i] = word_from_state(word_to_state(words[i]), states);
}

void
buffer_append(CellBuffer *buffer, const Cells *cells, int first, int count)
{
	Cells *own = &buffer->cells;

	Assert(first >= 0 && count >= 0 && first + count <= cells->count);
	Assert(cells->key_count >= own->key_count && cells->layout->count == own->layout->count);
	buffer_reserve(buffer, own->count + count);
	for (int key = 0; key < own->key_count; key++)
		memcpy(own->keys[key] + own->count, cells->keys[key] + first, count * sizeof(uint32));
	for (int slot = 0; slot < own->layout->count; slot++)
	{
		if (cells->words[slot] == NULL && own->words[slot] == NULL)
			continue;

		uint64 *to = buffer_words(buffer, slot) + own->count;

		if (cells->words[slot] == NULL)
			memset(to, 0, count * sizeof(uint64));
		else
			memcpy(to, cells->words[slot] + first, count * sizeof(uint64));
		if (own->layout->kinds[slot] == SLOT_STATE)
			copy_states(to, count, &buffer->states);
	}
	own->count += count;
}

void
buffer_extend(CellBuffer *buffer, int count)
{
	Cells *cells = &buffer->cells;

	Assert(count >= cells->count);
	buffer_reserve(buffer, count);
	for (int slot = 0; slot < cells->layout->count; slot++)
		if (cells->words[slot] != NULL)
			memset(cells->words[slot] + cells->count, 0, (count - cells->count) * sizeof(uint64));
	cells->count = count;
}

int
buffer_add_words(CellBuffer *buffer, const uint64 *words)
{
	Cells *cells = &buffer->cells;

	buffer_reserve(buffer, cells->count + 1);
	for (int slot = 0; slot < cells->layout->count; slot++)
		if (words[slot] != 0 || cells->words[slot] != NULL)
			buffer_words(buffer, slot)[cells->count] = words[slot];
	return cells->count++;
}

void
buffer_remove_first(CellBuffer *buffer, int count)
{
	Cells *cells = &buffer->cells;
	Arena kept = arena_in(buffer->states.parent);

	Assert(count >= 0 && count <= cells->count);
	cells->count -= count;
	for (int key = 0; key < cells->key_count; key++)
		memmove(cells->keys[key], cells->keys[key] + count, cells->count * sizeof(uint32));
	for (int slot = 0; slot < cells->layout->count; slot++)
	{
		if (cells->words[slot] == NULL)
			continue;
		memmove(cells->words[slot], cells->words[slot] + count, cells->count * sizeof(uint64));
		if (cells->layout->kinds[slot] == SLOT_STATE)
			copy_states(cells->words[slot], cells->count, &kept);
	}
	arena_free(&buffer->states);
	buffer->states = kept;
}

size_t
cells_width(const Cells *cells)
{
	size_t width = cells->key_count * sizeof(uint32);

	for (int slot = 0; slot < cells->layout->count; slot++)
		if (cells->words[slot] != NULL)
			width += sizeof(uint64);
	return width;
}

void
accumulators_save(const Measure *measure, uint64 *words, int count, MemoryContext scratch,
				  Arena *states)
{
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	StringInfoData state;

	initStringInfo(&state);
	for (int i = 0; i < count; i++)
	{
		if (words[i] == 0)
			continue;
		CHECK_FOR_INTERRUPTS();
		resetStringInfo(&state);
		measure->kind->save(measure, word_to_pointer(words[i]), &state);
		words[i] = word_from_state(bytes_of(state.data, state.len), states);
	}
	MemoryContextSwitchTo(caller);
}

void
buffer_keep(CellBuffer *buffer, const uint32 *rows, int count)
{
	Cells *cells = &buffer->cells;

	for (int key = 0; key < cells->key_count; key++)
		for (uint32 *keys = cells->keys[key], i = 0; i < (uint32) count; i++)
			keys[i] = keys[rows[i]];
	for (int slot = 0; slot < cells->layout->count; slot++)
	{
		uint64 *words = cells->words[slot];

		for (int i = 0; words != NULL && i < count; i++)
			words[i] = words[rows[i]];
	}
	cells->count = count;
}
