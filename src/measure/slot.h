/*
 * slot.h
 *	  Rolling up the words of one slot.
 */
#ifndef CUBOID_SLOT_H
#define CUBOID_SLOT_H

#include "base/corrupt.h"
#include "base/varint.h"
#include "measure/measure.h"

static inline uint64
word_from_float(double value)
{
	uint64 word;

	memcpy(&word, &value, sizeof(word));
	return word ^ SIGN_BIT;
}

static inline double
word_to_float(uint64 word)
{
	double value;

	word ^= SIGN_BIT;
	memcpy(&value, &word, sizeof(value));
	return value;
}

/* The word of a state slot points to a varint length, and then to the state. */
static inline uint64
word_from_state(Bytes state, Arena *states)
{
	uint8 *start = arena_alloc(states, varint_size(state.length) + state.length);

	memcpy(varint_put(start, state.length), state.data, state.length);
	return (uintptr_t) start;
}

static inline void *
word_to_pointer(uint64 word)
{
	return DatumGetPointer((Datum) word);
}

/* For a group whose counts say that it has a state. */
static inline void *
word_to_accumulator(uint64 word)
{
	require_stored(word != 0, "cell");
	return word_to_pointer(word);
}

static inline Bytes
word_to_state(uint64 word)
{
	const uint8 *next = word_to_pointer(word);
	uint64 length;

	varint_get(&next, next + VARINT_MAX_BYTES, &length);
	return bytes_of(next, length);
}

/*
 * Rolls words[rows[i]] into totals[groups[i]]; with no rows, words[i].  The totals of a state slot
 * point to accumulators, which are made in the current memory context.
 */
extern void slot_accumulate(const SlotLayout *layout, int slot, uint64 *totals,
							const uint32 *groups, const uint64 *words, const uint32 *rows,
							int count);

/* The reverse, for a slot that subtracts. */
extern void slot_subtract(const SlotLayout *layout, int slot, uint64 *totals, const uint32 *groups,
						  const uint64 *words, const uint32 *rows, int count);

#endif
