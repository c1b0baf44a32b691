/*
 * partition.c
 *	  The rows of a sample, divided into the cells of one cuboid.
 *
 * Rows are compared by a 64-bit hash of their codes.  The odds that two cells of a sample share one
 * are about 1 in 10^10, and the only harm would be an estimate one cell short.
 */
#include "postgres.h"

#include <math.h>

#include "common/pg_prng.h"
#include "miscadmin.h"

#include "selection/partition.h"
#include "base/simd.h"

/* A dependency seen in fewer rows that repeat a value could well be chance. */
#define MIN_DEPENDENCY_EVIDENCE 32

#define EMPTY_SLOT (-1)

Partition *
partition_create(const FlatSample *sample)
{
	Partition *partition = palloc0(sizeof(Partition));

	partition->sample = sample;
	partition->leaders = palloc(sample->rows * sizeof(int));
	partition->sizes = palloc(sample->rows * sizeof(int));
	partition->hashes = palloc(sample->rows * sizeof(uint64));
	partition->slot_bits = (int) pg_ceil_log2_32(sample->rows) + 2;
	partition->slots = palloc(sizeof(int) << partition->slot_bits);
	return partition;
}

VECTORIZED static void
add_codes(const uint32 *codes, int rows, uint64 multiplier, uint64 *restrict hashes)
{
	for (int row = 0; row < rows; row++)
		hashes[row] += codes[row] * multiplier;
}

static void
hash_rows(const FlatSample *sample, CuboidId cuboid, uint64 *hashes)
{
	int rows = sample->rows;
	pg_prng_state random;

	pg_prng_seed(&random, 0);
	memset(hashes, 0, rows * sizeof(uint64));
	for (int dimension = 0; dimension < sample->dimension_count; dimension++)
	{
		const uint32 *codes = sample->codes[dimension];
		uint64 multiplier = pg_prng_uint64(&random) | 1;

		if (cuboid & dimension_bit(dimension, sample->dimension_count))
			add_codes(codes, rows, multiplier, hashes);
	}
}

/* Makes the row a leader if it is the first of its cell. */
static inline int
find_leader(const Partition *partition, int row)
{
	uint64 hash = partition->hashes[row];
	uint64 mask = (UINT64CONST(1) << partition->slot_bits) - 1;

	/* The hash is linear in the codes, which would crowd some slots if it were not stirred. */
	uint64 slot =
		((hash ^ (hash >> 32)) * UINT64CONST(0x9E3779B97F4A7C15)) >> (64 - partition->slot_bits);

	for (; partition->slots[slot] != EMPTY_SLOT; slot = (slot + 1) & mask)
		if (partition->hashes[partition->slots[slot]] == hash)
			return partition->slots[slot];
	partition->slots[slot] = row;
	return row;
}

void
partition_by(Partition *partition, CuboidId cuboid)
{
	int rows = partition->sample->rows;
	int cells = 0;

	CHECK_FOR_INTERRUPTS();
	hash_rows(partition->sample, cuboid, partition->hashes);
	memset(partition->slots, EMPTY_SLOT, sizeof(int) << partition->slot_bits);
	memset(partition->sizes, 0, rows * sizeof(int));
	for (int row = 0; row < rows; row++)
	{
		int leader = find_leader(partition, row);

		partition->leaders[row] = leader;
		partition->sizes[leader]++;
		cells += leader == row;
	}
	partition->cells = cells;
}

/*
 * How many new cells "more" times as many rows again would bring, given the numbers of cells seen
 * once, twice and three times.
 *
 * Let the rates of the cells follow a gamma distribution: Fisher's model of unseen species.  Then
 * (k + 1) f[k + 1] / f[k] is a straight line in k, whose slope is 0 for equally likely cells and 1
 * for a power law, and that line fixes the rest of the curve.  Skew is believed only as far as it
 * exceeds the noise in f[3], so that uniform data is not overestimated.
 */
static double
unseen_cells(double once, double twice, double thrice, double more)
{
	double rate = 2 * (twice + 0.5) / once;
	double next_rate = 3 * (thrice - 2 * sqrt(thrice)) / (twice + 0.5);
	double slope = Min(next_rate - rate, 1);
	double intercept = rate - Max(slope, 0);
	double stretched = slope > 0 ? log1p(slope * more) / slope : more;

	return once * (intercept != 0 ? -expm1(-intercept * stretched) / intercept : stretched);
}

double
partition_extrapolate(const Partition *partition)
{
	const FlatSample *sample = partition->sample;
	int once = 0;
	int twice = 0;
	int thrice = 0;

	for (int row = 0; row < sample->rows; row++)
	{
		once += partition->sizes[row] == 1;
		twice += partition->sizes[row] == 2;
		thrice += partition->sizes[row] == 3;
	}
	if (once == 0 || sample->rows >= sample->total_rows)
		return partition->cells;
	if (once == sample->rows)
		return sample->total_rows;
	return partition->cells +
		   unseen_cells(once, twice, thrice, sample->total_rows / sample->rows - 1);
}

bool
partition_determines(const Partition *partition, int dimension)
{
	const FlatSample *sample = partition->sample;
	const uint32 *codes = sample->codes[dimension];

	if (sample->rows < sample->total_rows &&
		sample->rows - partition->cells < MIN_DEPENDENCY_EVIDENCE)
		return false;
	for (int row = 0; row < sample->rows; row++)
		if (codes[row] != codes[partition->leaders[row]])
			return false;
	return true;
}

static CuboidId
agreement(const FlatSample *sample, int row, int other)
{
	CuboidId same = 0;

	for (int i = 0; i < sample->dimension_count; i++)
		same = (same << 1) | (sample->codes[i][row] == sample->codes[i][other]);
	return same;
}

int
partition_agreements(const Partition *partition, CuboidId *agreements, int limit)
{
	const FlatSample *sample = partition->sample;

	/* The pairs are spread over the sample, which may be in the order of the table. */
	int stride = Max((sample->rows - partition->cells) / limit, 1);
	int count = 0;

	for (int row = 0, wait = stride; row < sample->rows && count < limit; row++)
	{
		wait -= partition->leaders[row] != row;
		if (wait == 0)
		{
			agreements[count++] = agreement(sample, row, partition->leaders[row]);
			wait = stride;
		}
	}
	return count;
}
