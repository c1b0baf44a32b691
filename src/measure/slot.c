/*
 * slot.c
 *	  Rolling up the words of one slot.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "measure/slot.h"

static inline uint64
word_at(const uint64 *words, const uint32 *rows, int i)
{
	return rows == NULL ? words[i] : words[rows[i]];
}

static void
accumulate_states(const Measure *measure, uint64 *totals, const uint32 *groups, const uint64 *words,
				  const uint32 *rows, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (word_at(words, rows, i) == 0)
			continue;

		Bytes state = word_to_state(word_at(words, rows, i));
		uint64 *total = &totals[groups[i]];

		CHECK_FOR_INTERRUPTS();
		*total = (uintptr_t) measure->kind->merge(measure, word_to_pointer(*total), state);
	}
}

void
slot_accumulate(const SlotLayout *layout, int slot, uint64 *totals, const uint32 *groups,
				const uint64 *words, const uint32 *rows, int count)
{
	switch (layout->kinds[slot])
	{
		case SLOT_ADD:
			for (int i = 0; i < count; i++)
				totals[groups[i]] += word_at(words, rows, i);
			break;
		case SLOT_ADD_FLOAT:
			for (int i = 0; i < count; i++)
				totals[groups[i]] = word_from_float(word_to_float(totals[groups[i]]) +
													word_to_float(word_at(words, rows, i)));
			break;
		case SLOT_MAX:
			for (int i = 0; i < count; i++)
				totals[groups[i]] = Max(totals[groups[i]], word_at(words, rows, i));
			break;
		case SLOT_STATE:
			accumulate_states(layout->owners[slot], totals, groups, words, rows, count);
			break;
	}
}

void
slot_subtract(const SlotLayout *layout, int slot, uint64 *totals, const uint32 *groups,
			  const uint64 *words, const uint32 *rows, int count)
{
	const Measure *measure = layout->owners[slot];

	Assert(slot_subtracts(layout, slot));
	for (int i = 0; i < count; i++)
	{
		uint64 word = word_at(words, rows, i);
		uint64 *total = &totals[groups[i]];

		if (layout->kinds[slot] == SLOT_ADD)
			*total -= word;
		else if (word != 0)
			*total = (uintptr_t) measure->kind->subtract(measure, word_to_pointer(*total),
														 word_to_state(word));
	}
}
