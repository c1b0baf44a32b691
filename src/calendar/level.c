/*
 * level.c
 *	  A division of time into numbered buckets.
 */
#include "postgres.h"

#include "calendar/level.h"

/* Beyond the ordinary times by more than any bucket that a build makes. */
#define MARGIN (100 * USECS_PER_DAY)

int64
level_bucket(Level *level, int64 time)
{
	if (TIMESTAMP_NOT_FINITE(time))
		return time;
	time = Max(FIRST_TIME - MARGIN, Min(time, END_TIME + MARGIN));
	return unit_number(&level->unit, time + zone_at_instant(&level->zone, time)->offset);
}

static bool
starts_with_cut(Level *level, int64 bucket, Cut *cut)
{
	cut->bucket = bucket;
	return zone_reaches(&level->zone, unit_start(&level->unit, bucket), &cut->time);
}

int64
level_bucket_start(Level *level, int64 bucket)
{
	Cut start;

	if (TIMESTAMP_NOT_FINITE(bucket))
		return bucket;
	bucket =
		Max(level_bucket(level, DT_NOBEGIN + 1), Min(bucket, level_bucket(level, DT_NOEND - 1)));
	starts_with_cut(level, bucket, &start);
	return start.time;
}

Cut
level_cut_before_bucket(Level *level, int64 bucket)
{
	Cut cut;

	while (!starts_with_cut(level, bucket, &cut))
		bucket--;
	return cut;
}

Cut
level_cut_before(Level *level, int64 time)
{
	Cut cut = level_cut_before_bucket(level, level_bucket(level, time));

	Assert(cut.time <= time);
	return cut;
}

Cut
level_cut_after(Level *level, int64 time)
{
	int64 bucket = level_bucket(level, time - 1) + 1;
	Cut cut;

	while (!starts_with_cut(level, bucket, &cut))
		bucket++;
	Assert(cut.time >= time);
	return cut;
}
