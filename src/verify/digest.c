/*
 * digest.c
 *	  A summary of cells that is the same however they are ordered or rolled up.
 *
 * Integers are summed, each weighted by the hash of its cell's keys, so that a value in the wrong
 * cell shows.  Other slots are rolled up in a few buckets of that hash.  Sketches and moments
 * depend on the order of their input, and are left out.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/ledger.h"
#include "measure/distinct.h"
#include "measure/first.h"
#include "measure/tally.h"
#include "verify/digest.h"

#define BUCKETS 256

/* Of the sum of the magnitudes. */
#define FLOAT_TOLERANCE 1e-6

struct Digest
{
	MemoryContext context;
	const SlotLayout *layout;
	uint64 (*totals)[BUCKETS];	   /* by slot */
	double (*magnitudes)[BUCKETS]; /* by slot, for floats */
	bool *is_spoilt;			   /* by slot */
};

Digest *
digest_create(const SlotLayout *layout)
{
	Digest *digest = palloc(sizeof(Digest));

	*digest =
		(Digest){CurrentMemoryContext, layout, palloc0(layout->count * sizeof(uint64[BUCKETS])),
				 palloc0(layout->count * sizeof(double[BUCKETS])), palloc0(layout->count)};
	return digest;
}

static bool
is_exact(const Measure *measure)
{
	return measure->kind == &distinct_measure || measure->kind == &sum_measure ||
		   measure->kind == &extreme_measure || measure->kind == &tally_measure ||
		   measure->kind == &first_measure;
}

static uint64
hash_keys(const Cells *cells, int cell)
{
	uint64 hash = 1;

	for (int key = 0; key < cells->key_count; key++)
	{
		hash = (hash + (cells->keys[key][cell] & (key == UNMATCHED_KEY ? ~REMOVED_CELL : ~0U))) *
			   UINT64CONST(0x9E3779B97F4A7C15);
		hash ^= hash >> 32;
	}
	return hash;
}

void
digest_add(Digest *digest, const Cells *cells)
{
	MemoryContext caller = MemoryContextSwitchTo(digest->context);
	const SlotLayout *layout = digest->layout;

	for (uint32 cell = 0; cell < (uint32) cells->count; cell++)
	{
		uint64 hash = hash_keys(cells, (int) cell);
		uint32 bucket = hash % BUCKETS;
		bool is_removed = (cells->keys[UNMATCHED_KEY][cell] & REMOVED_CELL) != 0;

		for (int slot = 0; slot < layout->count; slot++)
		{
			const uint64 *words = cells->words[slot];

			if (words == NULL || (is_removed && !slot_subtracts(layout, slot)))
				continue;
			if (layout->kinds[slot] == SLOT_ADD)
				digest->totals[slot][0] += (is_removed ? -words[cell] : words[cell]) * (hash | 1);
			else if (is_removed)
				slot_subtract(layout, slot, digest->totals[slot], &bucket, words, &cell, 1);
			else if (layout->kinds[slot] != SLOT_STATE || is_exact(layout->owners[slot]))
				slot_accumulate(layout, slot, digest->totals[slot], &bucket, words, &cell, 1);
			if (layout->kinds[slot] == SLOT_ADD_FLOAT)
				digest->magnitudes[slot][bucket] += fabs(word_to_float(words[cell]));
		}
	}
	MemoryContextSwitchTo(caller);
}

void
digest_keep_subtracted(Digest *digest, uint64 lost_sets)
{
	const SlotLayout *layout = digest->layout;

	for (int slot = 0; slot < layout->count; slot++)
		digest->is_spoilt[slot] |= slot_holds_sets(layout, slot)
									   ? (lost_sets & set_bit_of(layout->owners[slot])) != 0
									   : !slot_subtracts(layout, slot);
}

static Bytes
saved(const Measure *measure, void *accumulator)
{
	StringInfoData state;

	initStringInfo(&state);
	measure->kind->save(measure, accumulator, &state);
	return bytes_of(state.data, state.len);
}

static Bytes
merged(const Measure *measure, Bytes first, Bytes second)
{
	const MeasureKind *kind = measure->kind;

	return saved(measure, kind->merge(measure, kind->merge(measure, NULL, first), second));
}

static bool
is_emptied(const Measure *measure, void *accumulator)
{
	uint64 count = 1;

	if (measure->kind == &distinct_measure)
		count = bitmap_count(accumulator);
	else if (measure->kind == &tally_measure)
		pfree(tally_entries(accumulator, &count));
	return count == 0;
}

static bool
states_agree(const Measure *measure, void *a, void *b)
{
	if (a == NULL || b == NULL)
		return a == b || is_emptied(measure, a != NULL ? a : b);
	if (measure->kind == &distinct_measure)
		return bitmap_count(a) == bitmap_count(b) &&
			   memcmp(bitmap_codes(a), bitmap_codes(b), bitmap_count(a) * sizeof(uint32)) == 0;

	Bytes first = saved(measure, a);
	Bytes second = saved(measure, b);

	/* Of two equal values, such as 1.0 and 1.00, the order decides which is the extreme. */
	return bytes_compare(first, second) == 0 ||
		   (measure->kind == &extreme_measure &&
			bytes_compare(merged(measure, first, second), merged(measure, second, first)) != 0);
}

static bool
floats_agree(double a, double b, double magnitude)
{
	return a == b || !isfinite(magnitude) || fabs(a - b) <= FLOAT_TOLERANCE * magnitude;
}

static bool
buckets_agree(const Digest *a, const Digest *b, int slot, int bucket)
{
	uint64 first = a->totals[slot][bucket];
	uint64 second = b->totals[slot][bucket];

	switch (a->layout->kinds[slot])
	{
		case SLOT_ADD_FLOAT:
			return floats_agree(word_to_float(first), word_to_float(second),
								a->magnitudes[slot][bucket] + b->magnitudes[slot][bucket]);
		case SLOT_STATE:
			return states_agree(a->layout->owners[slot], word_to_pointer(first),
								word_to_pointer(second));
		default:
			return first == second;
	}
}

bool
digests_agree(Digest *a, Digest *b)
{
	for (int slot = 0; slot < a->layout->count; slot++)
		for (int bucket = 0; bucket < BUCKETS; bucket++)
			if (!a->is_spoilt[slot] && !b->is_spoilt[slot] && !buckets_agree(a, b, slot, bucket))
				return false;
	return true;
}
