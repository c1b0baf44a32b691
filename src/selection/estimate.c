/*
 * estimate.c
 *	  The sizes of cuboids that are not built, from a sample of the flat rows.
 */
#include "postgres.h"

#include <math.h>

#include "utils/hsearch.h"

#include "selection/estimate.h"
#include "selection/partition.h"

#define AGREEMENT_PAIRS 256

/* What the stored format costs, roughly. */
#define BLOCK_BYTES 8192
#define BLOCK_OVERHEAD_BYTES 100
#define TYPICAL_KEY_BYTES 2
#define SET_BYTES_PER_VALUE 2

/* Cuboids with the same closure divide the sample alike, and share an estimate. */
typedef struct Estimate
{
	CuboidId closure; /* the hash key */
	double cells;
	struct Estimate *previous;
	int agreement_count;
	CuboidId agreements[AGREEMENT_PAIRS];
} Estimate;

typedef struct Dimension
{
	CuboidId bit;
	CuboidId closure;
	double values;
} Dimension;

struct Estimator
{
	FlatSample sample;
	Partition *partition;
	Dimension dimensions[MAX_DIMENSIONS]; /* in key order: by ascending number of values */
	HTAB *estimates;
	Estimate *latest;
};

static Dimension
study_dimension(Estimator *estimator, int dimension, int count)
{
	CuboidId bit = dimension_bit(dimension, count);
	CuboidId closure = bit;

	partition_by(estimator->partition, bit);
	for (int other = 0; other < count; other++)
		if (other != dimension && partition_determines(estimator->partition, other))
			closure |= dimension_bit(other, count);

	double values = partition_extrapolate(estimator->partition);

	values = Min(values, estimator->sample.code_limits[dimension]);
	return (Dimension){.bit = bit, .closure = closure, .values = Max(values, 1)};
}

static int
compare_key_order(const void *left, const void *right)
{
	const Dimension *a = left;
	const Dimension *b = right;

	if (a->values != b->values)
		return a->values < b->values ? -1 : 1;
	return (a->bit < b->bit) - (a->bit > b->bit);
}

Estimator *
estimator_create(const FlatSample *sample)
{
	Estimator *estimator = palloc0(sizeof(Estimator));
	HASHCTL control = {
		.keysize = sizeof(CuboidId), .entrysize = sizeof(Estimate), .hcxt = CurrentMemoryContext};

	estimator->sample = *sample;
	estimator->partition = partition_create(&estimator->sample);
	estimator->estimates =
		hash_create("cuboid estimates", 32, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	for (int i = 0; i < sample->dimension_count; i++)
		estimator->dimensions[i] = study_dimension(estimator, i, sample->dimension_count);
	qsort(estimator->dimensions, sample->dimension_count, sizeof(Dimension), compare_key_order);
	return estimator;
}

int
estimator_dimension_count(const Estimator *estimator)
{
	return estimator->sample.dimension_count;
}

CuboidId
estimate_closure(const Estimator *estimator, CuboidId cuboid)
{
	CuboidId closure = 0;

	for (int i = 0; i < estimator->sample.dimension_count; i++)
		closure |= (cuboid & estimator->dimensions[i].bit) ? estimator->dimensions[i].closure : 0;
	return closure;
}

/* The dimensions that no other of the cuboid determines, and the product of their values. */
static CuboidId
find_determinants(const Estimator *estimator, CuboidId cuboid, double *combinations)
{
	CuboidId determinants = 0;

	*combinations = 1;
	for (int i = estimator->sample.dimension_count - 1; i >= 0 && cuboid != 0; i--)
	{
		const Dimension *dimension = &estimator->dimensions[i];

		if (cuboid & dimension->bit)
		{
			determinants |= dimension->bit;
			*combinations *= dimension->values;
			cuboid &= ~dimension->closure;
		}
	}
	return determinants;
}

/* How many of so many equally likely values turn up in so many draws. */
static double
values_drawn(double values, double draws)
{
	return values > 1 ? -values * expm1(draws * log1p(-1 / values)) : 1;
}

/* Noise must not make a cuboid look smaller than its subset, whichever was estimated first. */
static double
agree_with_others(const Estimator *estimator, CuboidId closure, double cells)
{
	for (const Estimate *other = estimator->latest; other != NULL; other = other->previous)
	{
		if (cuboid_covers(closure, other->closure))
			cells = Max(cells, other->cells);
		else if (cuboid_covers(other->closure, closure))
			cells = Min(cells, other->cells);
	}
	return cells;
}

static const Estimate *
find_estimate(Estimator *estimator, CuboidId cuboid)
{
	CuboidId closure = estimate_closure(estimator, cuboid);
	Estimate *estimate = hash_search(estimator->estimates, &closure, HASH_FIND, NULL);
	Partition *partition = estimator->partition;
	double combinations;

	if (estimate != NULL)
		return estimate;

	partition_by(partition, find_determinants(estimator, closure, &combinations));

	double cells = partition_extrapolate(partition);

	cells = rint(Min(cells, Min(combinations, estimator->sample.total_rows)));
	estimate = hash_search(estimator->estimates, &closure, HASH_ENTER, NULL);
	estimate->cells = agree_with_others(estimator, closure, cells);
	estimate->agreement_count =
		partition_agreements(partition, estimate->agreements, AGREEMENT_PAIRS);
	estimate->previous = estimator->latest;
	estimator->latest = estimate;
	return estimate;
}

double
estimate_cells(Estimator *estimator, CuboidId cuboid)
{
	return find_estimate(estimator, cuboid)->cells;
}

double
estimate_bytes(Estimator *estimator, CuboidId cuboid)
{
	return bytes_for_cells(estimator, cuboid, estimate_cells(estimator, cuboid));
}

double
guess_cells(const Estimator *estimator, CuboidId cuboid)
{
	double combinations;

	find_determinants(estimator, cuboid, &combinations);
	return values_drawn(combinations, estimator->sample.total_rows);
}

/*
 * If one pair in k of those that share a cell still would in the wider cuboid, cells split k ways.
 */
double
guess_wider_cells(Estimator *estimator, CuboidId cuboid, CuboidId wider)
{
	const Estimate *estimate = find_estimate(estimator, cuboid);
	int agreeing = 0;

	for (int i = 0; i < estimate->agreement_count; i++)
		agreeing += cuboid_covers(estimate->agreements[i], wider);
	if (agreeing == 0)
		return Max(guess_cells(estimator, wider), estimate->cells);

	double ways = (double) estimate->agreement_count / agreeing;

	return estimate->cells * values_drawn(ways, estimator->sample.total_rows / estimate->cells);
}

/*
 * Cells are sorted, so a column needs only the bits for the values that one block spans: none in
 * the leading columns of a large cuboid, and all of them in the trailing ones.
 */
static double
key_bits(const Estimator *estimator, CuboidId cuboid, double blocks)
{
	CuboidId prefix = 0;
	double bits = 0;

	for (int i = 0; i < estimator->sample.dimension_count; i++)
	{
		const Dimension *dimension = &estimator->dimensions[i];
		double prefixes = 0;

		if (!(cuboid & dimension->bit))
			continue;
		prefix |= dimension->bit;
		find_determinants(estimator, prefix, &prefixes);

		double spanned = Min(prefixes / blocks, dimension->values);

		bits += spanned > 1 ? ceil(log2(spanned)) : 0;
	}
	return bits;
}

/* A set is a list of its values, or a bitmap where that is smaller. */
static double
set_bytes(double values, double rows)
{
	return Min(SET_BYTES_PER_VALUE * values_drawn(values, rows), ceil(values / BITS_PER_BYTE));
}

double
bytes_for_cells(const Estimator *estimator, CuboidId cuboid, double cells)
{
	const FlatSample *sample = &estimator->sample;
	double cell_bytes = sample->measure_bytes;

	for (int i = 0; i < sample->set_count && cells > 0; i++)
		cell_bytes += set_bytes(sample->set_limits[i], sample->total_rows / cells);

	double blocks = 1 + cells * (cell_bytes + TYPICAL_KEY_BYTES) / BLOCK_BYTES;

	cell_bytes += key_bits(estimator, cuboid, blocks) / BITS_PER_BYTE;
	return cells * cell_bytes + blocks * BLOCK_OVERHEAD_BYTES;
}
