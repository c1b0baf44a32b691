/*
 * tally.c
 *	  How often each value occurs, by its dictionary code.
 *
 * The state is a format version, and then varints.  For each code in ascending order there is twice
 * the step from the code before, plus one if a count follows.  Without one the count is 1.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"

#include "measure/slot.h"
#include "measure/tally.h"

#define TALLY_VERSION 1
#define FIRST_ENTRIES 3

#define SH_PREFIX counts
#define SH_ELEMENT_TYPE TallyEntry
#define SH_KEY_TYPE uint32
#define SH_KEY code
#define SH_HASH_KEY(table, key) murmurhash32(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE TallyEntry
#define ST_COMPARE(a, b) (((a)->code > (b)->code) - ((a)->code < (b)->code))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
tally_set_up(Measure *measure)
{
	measure_add_slot(measure, SLOT_STATE);
	measure->partial_type = INT8OID;
	return true;
}

static uint8 *
put_entry(uint8 *next, uint32 step, uint64 count)
{
	next = varint_put(next, (uint64) step << 1 | (count != 1));
	return count != 1 ? varint_put(next, count) : next;
}

static void
tally_start(const Measure *measure, Datum code, uint64 *words, Arena *states)
{
	uint8 state[1 + VARINT_MAX_BYTES] = {TALLY_VERSION};
	uint8 *end = put_entry(state + 1, DatumGetUInt32(code), 1);

	words[0] = word_from_state(bytes_of(state, end - state), states);
}

/* A row may be subtracted before it has been added, so counts wrap around. */
static counts_hash *
add_state(counts_hash *counts, Bytes state, bool subtracts)
{
	require_stored(state.length > 0 && state.data[0] == TALLY_VERSION, "tally");

	const uint8 *next = state.data + 1;
	const uint8 *end = state.data + state.length;
	uint32 code = 0;

	if (counts == NULL)
		counts = counts_create(CurrentMemoryContext, FIRST_ENTRIES, NULL);
	while (next < end)
	{
		uint64 step;
		uint64 count = 1;
		bool found;

		CHECK_FOR_INTERRUPTS();
		require_stored(varint_get(&next, end, &step) &&
						   ((step & 1) == 0 || varint_get(&next, end, &count)),
					   "tally");
		code += (uint32) (step >> 1);

		TallyEntry *entry = counts_insert(counts, code, &found);

		entry->count = (found ? entry->count : 0) + (subtracts ? -count : count);
	}
	return counts;
}

static void *
tally_merge(const Measure *measure, void *accumulator, Bytes state)
{
	return add_state(accumulator, state, false);
}

static void *
tally_subtract(const Measure *measure, void *accumulator, Bytes state)
{
	return add_state(accumulator, state, true);
}

TallyEntry *
tally_entries(void *accumulator, uint64 *count)
{
	counts_hash *counts = accumulator;
	TallyEntry *entries = palloc_extended(counts->members * sizeof(TallyEntry), MCXT_ALLOC_HUGE);
	counts_iterator iterator;

	*count = 0;
	counts_start_iterate(counts, &iterator);
	for (TallyEntry *entry; (entry = counts_iterate(counts, &iterator)) != NULL;)
		if (entry->count != 0)
			entries[(*count)++] = *entry;
	sort_entries(entries, *count);
	return entries;
}

static void
tally_save(const Measure *measure, void *accumulator, StringInfo state)
{
	uint64 count;
	TallyEntry *entries = tally_entries(accumulator, &count);

	appendStringInfoChar(state, TALLY_VERSION);
	for (uint64 i = 0; i < count; i++)
	{
		enlargeStringInfo(state, 2 * VARINT_MAX_BYTES);

		uint8 *end =
			put_entry((uint8 *) state->data + state->len,
					  entries[i].code - (i > 0 ? entries[i - 1].code : 0), entries[i].count);

		state->len = (int) (end - (uint8 *) state->data);
	}
	pfree(entries);
}

static Datum
tally_finish(const Measure *measure, const uint64 *words)
{
	return Int64GetDatum(0);
}

const MeasureKind tally_measure = {.name = "tally",
								   .set_up = tally_set_up,
								   .start = tally_start,
								   .finish = tally_finish,
								   .merge = tally_merge,
								   .subtract = tally_subtract,
								   .save = tally_save,
								   .takes_codes = true};
