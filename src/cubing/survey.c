/*
 * survey.c
 *	  Which codes each key of a base cuboid has, and which earlier keys it determines.
 *
 * As many first keys of a cell as fit are packed in a word.  Each code remembers the word of the
 * first cell that had it, its witness.  A key determines those keys in whose bits no later cell has
 * differed from the witness, so one comparison for each key tests all pairs of keys.
 */
#include "postgres.h"

#include "cubing/survey.h"
#include "base/bitpack.h"

/* A key may have this many bits, but not far more codes than there are cells. */
#define MAX_SURVEYED_BITS 16
#define ASSURED_BITS 10

/* Set in every witness, so that none is 0. */
#define WITNESS_FLAG (UINT64CONST(1) << 63)

struct Surveyor
{
	Survey survey;
	Shape packed;
	bool counts_rows;
	uint64 differences[MAX_KEYS];
	uint64 words[BATCH_CELLS];
};

Surveyor *
surveyor_create(const Shape *shape)
{
	Surveyor *surveyor = palloc0(sizeof(Surveyor));
	Survey *survey = &surveyor->survey;
	Shape *packed = &surveyor->packed;
	int bits_left = 63;
	int most_bits = Min(MAX_SURVEYED_BITS, Max(ASSURED_BITS, bit_width(shape->cell_count)));

	*packed = *shape;
	surveyor->counts_rows = true;
	survey->key_count = shape->key_count;
	survey->layout = shape->layout;
	survey->slots_used = palloc0(shape->layout->count * sizeof(bool));
	for (int i = 0; i < shape->key_count; i++)
	{
		SurveyedKey *key = &survey->keys[i];

		key->bits = shape->key_bits[i];
		key->limit = key->bits <= most_bits ? 1U << key->bits : 0;
		key->witnesses = palloc0(key->limit * sizeof(uint64));
		key->widest = palloc0(i * sizeof(uint32));
		key->shift = key->limit > 0 && key->bits <= bits_left ? 0 : -1;
		packed->key_bits[i] = key->shift < 0 ? 0 : key->bits;
		bits_left -= packed->key_bits[i];
	}
	for (int i = shape->key_count - 1, shift = 0; i >= 0; shift += packed->key_bits[i--])
		if (survey->keys[i].shift == 0)
			survey->keys[i].shift = shift;
	return surveyor;
}

/* Returns the bits in which some word differs from the witness of its code. */
static uint64
compare_with_witnesses(uint64 *witnesses, const uint32 *codes, const uint64 *words, int count)
{
	uint64 differences = 0;

	for (int i = 0; i < count; i++)
	{
		if (unlikely(witnesses[codes[i]] == 0))
			witnesses[codes[i]] = words[i] | WITNESS_FLAG;
		differences |= witnesses[codes[i]] ^ words[i];
	}
	return differences;
}

void
surveyor_add(Surveyor *surveyor, const CellBlock *block, const Cells *cells)
{
	Survey *survey = &surveyor->survey;

	surveyor->counts_rows &= (int64) block->slots[ROWS_SLOT].base > 0;
	for (int slot = 0; slot < block->layout->count; slot++)
		survey->slots_used[slot] |= block->slots[slot].encoding != COLUMN_ZEROS;
	shape_pack(&surveyor->packed, cells, surveyor->words);
	for (int i = 0; i < survey->key_count; i++)
	{
		SurveyedKey *key = &survey->keys[i];

		if (key->limit == 0)
			continue;
		require_stored(block->keys[i].base + block->keys[i].span < key->limit, "code");
		surveyor->differences[i] |=
			compare_with_witnesses(key->witnesses, cells->keys[i], surveyor->words, cells->count);
	}
}

static uint32
widest_family(const Survey *survey, int key, int above)
{
	uint32 *sizes = palloc0(survey->keys[above].limit * sizeof(uint32));
	uint32 widest = 0;

	for (uint32 code = 0; code < survey->keys[key].limit; code++)
	{
		if (survey->keys[key].witnesses[code] == 0)
			continue;

		uint32 size = ++sizes[survey_implied(survey, key, code, above)];

		widest = Max(widest, size);
	}
	pfree(sizes);
	return widest;
}

static void
conclude(Survey *survey, int number, uint64 differences)
{
	SurveyedKey *key = &survey->keys[number];

	for (uint32 code = 0; code < key->limit; code++)
		key->values += key->witnesses[code] != 0;
	for (int above = 0; above < number; above++)
	{
		const SurveyedKey *other = &survey->keys[above];

		if (other->shift >= 0 && (differences >> other->shift & (other->limit - 1)) == 0)
			key->widest[above] = widest_family(survey, number, above);
	}
}

ParkedSpool
surveyor_park(Surveyor *surveyor, FileSet *files)
{
	Survey *survey = &surveyor->survey;

	if (!surveyor->counts_rows)
		return (ParkedSpool){0};

	Spool *spool = spool_create(files);

	for (int i = 0; i < survey->key_count; i++)
		conclude(survey, i, surveyor->differences[i]);
	spool_write(spool, bytes_of(survey, sizeof(Survey)));
	spool_write(spool, bytes_of(survey->slots_used, survey->layout->count * sizeof(bool)));
	for (int i = 0; i < survey->key_count; i++)
		spool_write(spool, bytes_of(survey->keys[i].widest, i * sizeof(uint32)));
	for (const SurveyedKey *key = survey->keys; key < survey->keys + survey->key_count; key++)
		spool_write(spool, bytes_of(key->witnesses, key->limit * sizeof(uint64)));
	return spool_park(spool);
}

static void *
copy_next(Spool *spool)
{
	Bytes record;

	spool_read(spool, &record);
	return memcpy(palloc(record.length), record.data, record.length);
}

Survey *
survey_open(FileSet *files, ParkedSpool parked, const SlotLayout *layout, bool with_witnesses)
{
	Spool *spool = spool_open(files, parked);

	if (spool == NULL)
		return NULL;

	Survey *survey = copy_next(spool);

	survey->layout = layout;
	survey->slots_used = copy_next(spool);
	for (int i = 0; i < survey->key_count; i++)
		survey->keys[i].widest = copy_next(spool);
	for (int i = 0; i < survey->key_count; i++)
		survey->keys[i].witnesses = with_witnesses ? copy_next(spool) : NULL;
	spool_close(spool);
	return survey;
}
