/*
 * tdigest.c
 *	  The merging t-digest of Dunning and Ertl, "Computing Extremely Accurate Quantiles Using
 *	  t-Digests", 2019, with their arcsine scale.
 *
 * Neighbouring values are pooled into centroids, which are smaller towards both ends.  We depart
 * from the paper in pooling nothing while there are few values, and in counting infinities and NaN
 * apart, since they have no mean.
 *
 *	  FORMAT_TDIGEST
 *	  varint: twice the number of centroids, plus 1 unless each is one value and there are no others
 *	  with that 1: the least and greatest finite value; the numbers of -Infinity, Infinity and NaN
 *	  each centroid: its mean; with that 1, its weight as a varint
 */
#include "postgres.h"

#include <math.h>

#include "utils/float.h"

#include "sketch/tdigest.h"

/* No more centroids than this are saved, and so many values are kept exactly. */
#define COMPRESSION 500
#define MAX_CENTROIDS 2048

/* Ranks are exact as doubles. */
#define MAX_VALUES (UINT64CONST(1) << 53)

typedef struct Centroid
{
	double mean;
	uint64 weight;
} Centroid;

struct TDigest
{
	uint64 finite_count;
	uint64 minus_infinities;
	uint64 infinities;
	uint64 nans;
	double least;
	double greatest;
	int count;
	int room;
	Centroid *centroids; /* in any order */
};

#define ST_SORT sort_centroids
#define ST_ELEMENT_TYPE Centroid
#define ST_COMPARE(a, b) (((a)->mean > (b)->mean) - ((a)->mean < (b)->mean))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

TDigest *
tdigest_create(void)
{
	TDigest *digest = palloc(sizeof(TDigest));

	*digest = (TDigest){.least = INFINITY, .greatest = -INFINITY, .room = 4};
	digest->centroids = palloc(digest->room * sizeof(Centroid));
	return digest;
}

/* For finite values, even those whose difference is not. */
static double
between(double low, double high, double share)
{
	return isinf(high - low) ? low * (1 - share) + high * share : low + (high - low) * share;
}

/* The weight up to the end of a centroid that has "before" in front of it. */
static double
weight_limit(uint64 before, uint64 total)
{
	double angle = asin(2.0 * before / total - 1) + 2 * M_PI / COMPRESSION;

	return (sin(Min(angle, M_PI / 2)) + 1) / 2 * total;
}

/* Sorts the centroids, and pools them if there are too many. */
static void
settle(TDigest *digest)
{
	Centroid *last = digest->centroids;
	uint64 before = 0;

	sort_centroids(digest->centroids, digest->count);
	if (digest->count <= COMPRESSION)
		return;

	double limit = weight_limit(0, digest->finite_count);

	for (const Centroid *next = last + 1; next < digest->centroids + digest->count; next++)
	{
		if (before + last->weight + next->weight <= limit)
		{
			last->weight += next->weight;
			last->mean = between(last->mean, next->mean, (double) next->weight / last->weight);
			continue;
		}
		before += last->weight;
		limit = weight_limit(before, digest->finite_count);
		*++last = *next;
	}
	digest->count = (int) (last + 1 - digest->centroids);
}

static void
add_centroid(TDigest *digest, double mean, uint64 weight)
{
	if (digest->count >= MAX_CENTROIDS)
		settle(digest);
	if (digest->count == digest->room)
	{
		digest->room *= 2;
		digest->centroids = repalloc(digest->centroids, digest->room * sizeof(Centroid));
	}
	digest->centroids[digest->count++] = (Centroid){mean, weight};
	digest->finite_count += weight;
	digest->least = Min(digest->least, mean);
	digest->greatest = Max(digest->greatest, mean);
}

void
tdigest_add(TDigest *digest, double value)
{
	if (isfinite(value))
		add_centroid(digest, value, 1);
	else if (isnan(value))
		digest->nans++;
	else if (value > 0)
		digest->infinities++;
	else
		digest->minus_infinities++;
}

static uint64
value_count(const TDigest *digest)
{
	return digest->minus_infinities + digest->finite_count + digest->infinities + digest->nans;
}

/* Each centroid stands at the middle of its ranks, and straight lines join them. */
static double
finite_value_at(const TDigest *digest, uint64 rank)
{
	double last_rank = (double) (digest->finite_count - 1);
	double low = digest->least;
	double low_rank = 0;
	uint64 before = 0;

	if (rank == 0 || rank == digest->finite_count - 1)
		return rank == 0 ? digest->least : digest->greatest;
	for (const Centroid *next = digest->centroids; next < digest->centroids + digest->count; next++)
	{
		double middle = before + (next->weight - 1) / 2.0;

		if (middle > rank)
			return between(low, next->mean, (rank - low_rank) / (middle - low_rank));
		low = next->mean;
		low_rank = middle;
		before += next->weight;
	}
	return between(low, digest->greatest, (rank - low_rank) / (last_rank - low_rank));
}

/* Ranks start at 0, and NaN sorts last. */
static double
value_at(const TDigest *digest, uint64 rank)
{
	if (rank < digest->minus_infinities)
		return -get_float8_infinity();
	rank -= digest->minus_infinities;
	if (rank < digest->finite_count)
		return finite_value_at(digest, rank);
	rank -= digest->finite_count;
	return rank < digest->infinities ? get_float8_infinity() : get_float8_nan();
}

double
tdigest_percentile(TDigest *digest, double fraction)
{
	double rank = fraction * (double) (value_count(digest) - 1);
	double share = rank - floor(rank);

	settle(digest);

	double low = value_at(digest, (uint64) rank);

	return share == 0 ? low : low + share * (value_at(digest, (uint64) rank + 1) - low);
}

static uint64
take_weight(const TDigest *digest, Bytes *saved)
{
	uint64 weight = take_varint(saved);

	sketch_require(weight < MAX_VALUES && value_count(digest) + weight < MAX_VALUES);
	return weight;
}

static void
merge_totals(TDigest *digest, Bytes *saved)
{
	double least = take_double(saved);
	double greatest = take_double(saved);

	digest->least = Min(digest->least, least);
	digest->greatest = Max(digest->greatest, greatest);
	digest->minus_infinities += take_weight(digest, saved);
	digest->infinities += take_weight(digest, saved);
	digest->nans += take_weight(digest, saved);
}

TDigest *
tdigest_merge(TDigest *digest, Bytes saved)
{
	sketch_require(take_byte(&saved) == FORMAT_TDIGEST);

	uint64 header = take_varint(&saved);
	bool weighted = header % 2 == 1;

	if (digest == NULL)
		digest = tdigest_create();
	if (weighted)
		merge_totals(digest, &saved);
	for (uint64 i = 0; i < header / 2; i++)
	{
		double mean = take_double(&saved);
		uint64 weight = weighted ? take_weight(digest, &saved) : 1;

		sketch_require(isfinite(mean) && weight > 0);
		add_centroid(digest, mean, weight);
	}
	sketch_require(saved.length == 0 && value_count(digest) > 0 &&
				   value_count(digest) < MAX_VALUES);
	return digest;
}

void
tdigest_save(TDigest *digest, StringInfo to)
{
	settle(digest);

	bool weighted = value_count(digest) != (uint64) digest->count;

	appendStringInfoChar(to, FORMAT_TDIGEST);
	put_varint(to, 2 * digest->count + weighted);
	if (weighted)
	{
		put_double(to, digest->least);
		put_double(to, digest->greatest);
		put_varint(to, digest->minus_infinities);
		put_varint(to, digest->infinities);
		put_varint(to, digest->nans);
	}
	for (int i = 0; i < digest->count; i++)
	{
		put_double(to, digest->centroids[i].mean);
		if (weighted)
			put_varint(to, digest->centroids[i].weight);
	}
}

void
tdigest_save_one(double value, StringInfo to)
{
	Centroid only;
	TDigest digest = {.least = INFINITY, .greatest = -INFINITY, .room = 1, .centroids = &only};

	tdigest_add(&digest, value);
	tdigest_save(&digest, to);
}
