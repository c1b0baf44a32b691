/*
 * density.c
 *	  How the flat rows are spread along the axis.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "flat/density.h"

#define MAX_BUCKETS 100000
#define MINUTES_PER_HOUR 60

typedef struct Bucket
{
	int64 start; /* of its grain, or of its range if that is later */
	Density density;
	char status;
} Bucket;

#define SH_PREFIX buckets
#define SH_ELEMENT_TYPE Bucket
#define SH_KEY_TYPE int64
#define SH_KEY start
#define SH_HASH_KEY(table, key) murmurhash32((uint32) ((key) ^ (key) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct DensityMap
{
	const Range *ranges;
	int range_count;
	bool is_time;
	int64 grain;
	buckets_hash *buckets;
	Density latest; /* rows of one position that are not in a bucket yet */
};

int
range_containing(const Range *ranges, int count, int64 position)
{
	int low = 0;
	int high = count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (ranges[middle].end <= position)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count || position < ranges[low].start)
		elog(ERROR, "position " INT64_FORMAT " is outside the ranges being built", position);
	return low;
}

DensityMap *
density_map_create(const Range *ranges, int count, bool is_time)
{
	DensityMap *map = palloc(sizeof(DensityMap));

	*map = (DensityMap){.ranges = ranges,
						.range_count = count,
						.is_time = is_time,
						.grain = 1,
						.buckets = buckets_create(CurrentMemoryContext, 64, NULL)};
	return map;
}

static int64
bucket_start(const DensityMap *map, int64 position)
{
	if (map->grain == 1 || position == NULL_POSITION)
		return position;

	const Range *range = &map->ranges[range_containing(map->ranges, map->range_count, position)];
	int64 earliest = Max(range->start, NULL_POSITION + 1);
	int64 past = position % map->grain + (position % map->grain < 0 ? map->grain : 0);

	return (uint64) position - (uint64) earliest < (uint64) past ? earliest : position - past;
}

static void
add_to_bucket(DensityMap *map, Density more)
{
	bool found;
	Bucket *bucket = buckets_insert(map->buckets, bucket_start(map, more.range.start), &found);
	Density *density = &bucket->density;

	if (!found)
	{
		*density = more;
		return;
	}
	density->range.start = Min(density->range.start, more.range.start);
	density->range.end = Max(density->range.end, more.range.end);
	density->rows += more.rows;
}

static void
coarsen(DensityMap *map)
{
	buckets_hash *finer = map->buckets;
	buckets_iterator iterator;

	CHECK_FOR_INTERRUPTS();
	if (map->is_time && map->grain < MINUTES_PER_DAY)
		map->grain = map->grain == 1 ? MINUTES_PER_HOUR : MINUTES_PER_DAY;
	else
		map->grain *= 10;
	map->buckets = buckets_create(finer->ctx, finer->members, NULL);
	buckets_start_iterate(finer, &iterator);
	for (const Bucket *bucket; (bucket = buckets_iterate(finer, &iterator)) != NULL;)
		add_to_bucket(map, bucket->density);
	buckets_destroy(finer);
}

static void
add_density(DensityMap *map, Density more)
{
	add_to_bucket(map, more);
	while (map->buckets->members > (uint32) (MAX_BUCKETS + map->range_count))
		coarsen(map);
}

void
density_map_add(DensityMap *map, int64 position)
{
	if (position != map->latest.range.start && map->latest.rows > 0)
	{
		add_density(map, map->latest);
		map->latest.rows = 0;
	}
	map->latest.range = (Range){position, position + 1};
	map->latest.rows++;
}

static int
by_start(const void *a, const void *b)
{
	int64 first = ((const Density *) a)->range.start;
	int64 second = ((const Density *) b)->range.start;

	return (first > second) - (first < second);
}

Density *
density_map_list(DensityMap *map, int *count)
{
	buckets_iterator iterator;

	if (map->latest.rows > 0)
		add_to_bucket(map, map->latest);
	map->latest.rows = 0;

	Density *list = palloc(map->buckets->members * sizeof(Density));

	*count = 0;
	buckets_start_iterate(map->buckets, &iterator);
	for (const Bucket *bucket; (bucket = buckets_iterate(map->buckets, &iterator)) != NULL;)
		list[(*count)++] = bucket->density;
	qsort(list, *count, sizeof(Density), by_start);
	return list;
}

ParkedSpool
density_map_park(DensityMap *map, FileSet *files)
{
	Spool *spool = spool_create(files);
	int count;
	const Density *list = density_map_list(map, &count);

	spool_write(spool, bytes_of(&map->grain, sizeof(map->grain)));
	for (int i = 0; i < count; i++)
		spool_write(spool, bytes_of(&list[i], sizeof(Density)));
	return spool_park(spool);
}

void
density_map_absorb(DensityMap *map, FileSet *files, ParkedSpool parked)
{
	Spool *spool = spool_open(files, parked);
	Bytes record;

	spool_read(spool, &record);
	while (map->grain < *(const int64 *) record.data)
		coarsen(map);
	while (spool_read(spool, &record))
		add_density(map, *(const Density *) record.data);
	spool_close(spool);
}
