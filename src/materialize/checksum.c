/*
 * checksum.c
 *	  Telling that a segment's rows are the ones that it was built from.
 */
#include "postgres.h"

#include "access/transam.h"

#include "base/compat.h"
#include "base/hash.h"
#include "materialize/checksum.h"
#include "base/simd.h"

/* It keeps 0, so a slot that is absent counts as one that is 0. */
static inline uint64
scramble(uint64 bits)
{
	bits = (bits ^ bits >> 32) * UINT64CONST(0x9E3779B97F4A7C15);
	bits = (bits ^ bits >> 29) * UINT64CONST(0xD6E8FEB86659FD93);
	return bits ^ bits >> 32;
}

VECTORIZED static void
add_codes(const uint32 *codes, int count, uint64 weight, uint64 *restrict hashes)
{
	for (int row = 0; row < count; row++)
		hashes[row] += codes[row] * weight;
}

VECTORIZED static void
add_scrambled(const uint64 *words, int count, uint64 weight, uint64 *restrict hashes)
{
	for (int row = 0; row < count; row++)
		hashes[row] += scramble(words[row]) * weight;
}

static void
add_words(const Cells *rows, int slot, uint64 *hashes)
{
	const uint64 *words = rows->words[slot];
	uint64 weight = digest_number(1, slot) | 1;

	if (rows->layout->kinds[slot] != SLOT_STATE)
	{
		add_scrambled(words, rows->count, weight, hashes);
		return;
	}
	for (int row = 0; row < rows->count; row++)
		if (words[row] != 0)
			hashes[row] += digest_bytes(weight, word_to_state(words[row]));
}

void
hash_flat_rows(const Cells *rows, const int64 *key_order, uint64 *hashes)
{
	memset(hashes, 0, rows->count * sizeof(uint64));
	for (int key = 0; key < rows->key_count; key++)
		add_codes(rows->keys[key], rows->count,
				  digest_number(0, key == UNMATCHED_KEY ? -1 : key_order[key - 1]) | 1, hashes);
	for (int slot = 0; slot < rows->layout->count; slot++)
		if (rows->words[slot] != NULL)
			add_words(rows, slot, hashes);
	for (int row = 0; row < rows->count; row++)
		hashes[row] = scramble(hashes[row]);
}

bool
rows_decide_cells(const Model *model)
{
	foreach_ptr(Measure, measure, model->measures)
		foreach_ptr(Expr, key, measure_sort_keys(measure))
		{
			Codec codec = codec_for(key);

			if (OidIsValid(codec.collation) || codec.type >= FirstGenbkiObjectId)
				return false;
		}
	return true;
}
