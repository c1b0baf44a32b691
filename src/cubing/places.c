/*
 * places.c
 *	  Numbering the cells that a cuboid could have, in the order of their keys.
 *
 * A place is a number with a digit for each key: the rank of its code among those that occur.  If
 * the key determines an earlier one, as a city does its nation, the rank is only among the cities
 * of that nation, its family.  So a hierarchy takes no more places than its last level has values.
 * And all its digits follow from the last level's code, in one table.
 */
#include "postgres.h"

#include <math.h>

#include "base/simd.h"
#include "cubing/places.h"

#define NO_KEY (-1)

typedef struct Digit
{
	int key;
	int above; /* the key that divides its codes in families, or NO_KEY */
	uint32 radix;
	uint32 stride;
	uint32 *families; /* where each starts in "codes", by the code of that key */
	uint32 *codes;	  /* by family, and then ascending */
	uint32 *terms;	  /* if it is read: what each code adds to the place */
} Digit;

struct Places
{
	KeySet keys;
	KeySet read;
	int count;
	Digit digits[MAX_KEYS];
};

static Digit
narrowest_digit(const Survey *survey, KeySet keys, int key)
{
	const SurveyedKey *surveyed = &survey->keys[key];
	Digit digit = {.key = key, .above = NO_KEY, .radix = surveyed->values};

	for (int above = 0; above < key; above++)
		if ((keys & key_bit(above)) && surveyed->widest[above] > 0 &&
			surveyed->widest[above] < digit.radix)
			digit = (Digit){.key = key, .above = above, .radix = surveyed->widest[above]};
	return digit;
}

PlaceCounts
places_count(const Survey *survey, KeySet keys, int sorted_keys)
{
	PlaceCounts counts = {1, 1, 0};
	int list[MAX_KEYS];

	for (int i = 0, count = list_keys(keys, list); i < count; i++)
	{
		uint32 limit = survey->keys[list[i]].limit;
		double radix =
			limit == 0 ? INFINITY : (double) narrowest_digit(survey, keys, list[i]).radix;

		counts.all *= radix;
		counts.per_slice *= i < sorted_keys ? 1 : radix;
		counts.codes += limit;
	}
	return counts;
}

static uint32
family_of(const Survey *survey, const Digit *digit, uint32 code)
{
	return digit->above == NO_KEY ? 0 : survey_implied(survey, digit->key, code, digit->above);
}

/* Lists the codes, and returns the digit of each. */
static uint32 *
rank_codes(const Survey *survey, Digit *digit)
{
	const SurveyedKey *key = &survey->keys[digit->key];
	uint32 family_count = digit->above == NO_KEY ? 1 : survey->keys[digit->above].limit;
	uint32 *ranks = palloc(key->limit * sizeof(uint32));

	digit->families = palloc0((family_count + 1) * sizeof(uint32));
	digit->codes = palloc(key->values * sizeof(uint32));
	for (uint32 code = 0; code < key->limit; code++)
		if (key->witnesses[code] != 0)
			ranks[code] = digit->families[family_of(survey, digit, code) + 1]++;
	for (uint32 family = 0; family < family_count; family++)
		digit->families[family + 1] += digit->families[family];
	for (uint32 code = 0; code < key->limit; code++)
		if (key->witnesses[code] != 0)
			digit->codes[digit->families[family_of(survey, digit, code)] + ranks[code]] = code;
	return ranks;
}

/* A later digit that is read and determines this one, or else this one, which is now read. */
static Digit *
reader_for(Places *places, const Survey *survey, Digit *digit)
{
	for (Digit *later = digit + 1; later < places->digits + places->count; later++)
		if (later->terms != NULL && survey->keys[later->key].widest[digit->key] > 0)
			return later;
	digit->terms = palloc0(survey->keys[digit->key].limit * sizeof(uint32));
	places->read |= key_bit(digit->key);
	return digit;
}

static void
add_terms(const Survey *survey, const Digit *digit, const uint32 *ranks, Digit *reader)
{
	const SurveyedKey *key = &survey->keys[reader->key];

	for (uint32 code = 0; code < key->limit; code++)
		if (key->witnesses[code] != 0)
			reader->terms[code] +=
				digit->stride *
				ranks[reader == digit ? code
									  : survey_implied(survey, reader->key, code, digit->key)];
}

Places *
places_create(const Survey *survey, KeySet keys)
{
	Places *places = palloc(sizeof(Places));
	int list[MAX_KEYS];
	uint32 stride = 1;

	Assert(places_count(survey, keys, 0).all < MAX_PLACES);
	places->keys = keys;
	places->read = 0;
	places->count = list_keys(keys, list);
	for (int i = places->count - 1; i >= 0; i--)
	{
		Digit *digit = &places->digits[i];

		*digit = narrowest_digit(survey, keys, list[i]);
		digit->stride = stride;
		stride *= digit->radix;

		uint32 *ranks = rank_codes(survey, digit);

		add_terms(survey, digit, ranks, reader_for(places, survey, digit));
		pfree(ranks);
	}
	return places;
}

KeySet
places_keys_read(const Places *places)
{
	return places->read;
}

static void
sum_terms(const uint32 *terms, const uint32 *codes, int count, uint32 *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] += terms[codes[i]];
}

static void
sum_two_terms(const Digit *a, const uint32 *a_codes, const Digit *b, const uint32 *b_codes,
			  int count, uint32 *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] += a->terms[a_codes[i]] + b->terms[b_codes[i]];
}

void
places_of_cells(const Places *places, const Cells *cells, KeySet all, uint32 *to)
{
	const Digit *read[MAX_KEYS];
	const uint32 *codes[MAX_KEYS];
	int count = 0;

	Assert((places->read & ~all) == 0);
	for (const Digit *digit = places->digits; digit < places->digits + places->count; digit++)
		if (digit->terms != NULL)
		{
			read[count] = digit;
			codes[count++] = cells->keys[key_column(all, digit->key)];
		}
	if (count % 2 == 1)
		gather_keys(read[count - 1]->terms, codes[count - 1], cells->count, to);
	else
		memset(to, 0, cells->count * sizeof(uint32));
	for (int i = 0; i + 1 < count; i += 2)
		sum_two_terms(read[i], codes[i], read[i + 1], codes[i + 1], cells->count, to);
}

/* Leaves the remainders.  The half keeps a whole quotient from being rounded down past itself. */
VECTORIZED static void
divide(uint32 *restrict numbers, int count, uint32 divisor, uint32 *restrict quotients)
{
	double inverse = 1.0 / divisor;

	for (int i = 0; i < count; i++)
	{
		quotients[i] = (int32) (((int32) numbers[i] + 0.5) * inverse);
		numbers[i] -= quotients[i] * divisor;
	}
}

void
places_to_keys(const Places *places, uint32 *from, Cells *cells)
{
	for (int column = 0, count = cells->count; column < places->count; column++)
	{
		const Digit *digit = &places->digits[column];
		uint32 *keys = cells->keys[column];

		divide(from, count, digit->stride, keys);
		if (digit->above != NO_KEY)
			sum_terms(digit->families, cells->keys[key_column(places->keys, digit->above)], count,
					  keys);
		for (int i = 0; i < count; i++)
			keys[i] = digit->codes[keys[i]];
	}
}
