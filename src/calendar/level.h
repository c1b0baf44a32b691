/*
 * level.h
 *	  A division of time into numbered buckets, such as the days of one zone.
 *
 * A bucket holds the times whose local reading lies in one unit.  Where clocks are turned back over
 * the start of a unit, two buckets interleave.  A "cut" is a start that divides time cleanly, so
 * that the buckets between two cuts hold exactly the times between them.
 */
#ifndef CUBOID_LEVEL_H
#define CUBOID_LEVEL_H

#include "calendar/unit.h"
#include "calendar/zone.h"

typedef struct Level
{
	Unit unit;
	Zone zone; /* UTC for a time that has none */
} Level;

typedef struct Cut
{
	int64 time;
	int64 bucket; /* the first after it */
} Cut;

/* An infinity is its own number.  Times far from ordinary share the buckets at the ends. */
extern int64 level_bucket(Level *level, int64 time);

/* The first time of a bucket.  Any number will do. */
extern int64 level_bucket_start(Level *level, int64 bucket);

/* The last cut that is not after the start of a bucket, or not after an ordinary time. */
extern Cut level_cut_before_bucket(Level *level, int64 bucket);
extern Cut level_cut_before(Level *level, int64 time);

/* The first that is not before it. */
extern Cut level_cut_after(Level *level, int64 time);

static inline bool
level_cuts_at(Level *level, int64 time)
{
	return level_cut_before(level, time).time == time;
}

#endif
