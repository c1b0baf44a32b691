/*
 * timeline.h
 *	  The buckets of a level that have rows, with their codes, in order of time.
 */
#ifndef CUBOID_TIMELINE_H
#define CUBOID_TIMELINE_H

#include "catalog/cube.h"
#include "dictionary/dictionary.h"
#include "model/ranges.h"
#include "model/time_columns.h"

/* Consecutive buckets with consecutive codes. */
typedef struct Stretch
{
	int64 first;
	int64 count;
	int64 rank; /* how many buckets come before it */
	uint32 first_code;
} Stretch;

/* Only buckets of ordinary times are in stretches. */
typedef struct Timeline
{
	DictionaryId id;
	Range ordinary; /* those times, from cut to cut */
	bool has_earlier;
	bool has_later;
	uint32 infinities[2]; /* the codes of -infinity and infinity, or NULL_CODE */
	int64 bucket_count;
	int count;
	Stretch stretches[FLEXIBLE_ARRAY_MEMBER];
} Timeline;

/* It is cached, and lasts until the transaction ends. */
extern const Timeline *timeline_of(const Store *store, const TimeLevel *level,
								   Dictionary dictionary);

/* The position of the first stretch that has this bucket or a later one; else their count. */
extern int timeline_seek(const Timeline *timeline, int64 bucket);

/* How many of its buckets come before this one. */
extern int64 timeline_rank(const Timeline *timeline, int64 bucket);

#endif
