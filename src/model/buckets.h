/*
 * buckets.h
 *	  Calls of cuboid.bucket_of() and cuboid.bucket_start(), which numbered levels are made of.
 */
#ifndef CUBOID_BUCKETS_H
#define CUBOID_BUCKETS_H

#include "nodes/primnodes.h"

#include "calendar/level.h"

/* "zone" is a name that pg_tzset() knows, or "" for none. */
extern Expr *make_bucket_of(Expr *time, Unit unit, const char *zone);

/* The start of that call's bucket, as a timestamptz, or as a local timestamp or date. */
extern Expr *make_bucket_start(const Expr *bucket_of, Oid type);

/* The time of such a call, or NULL for any other expression. */
extern Expr *read_bucket_of(const Expr *expression, Level *level);

/* The level that the last arguments of either function describe.  An error if they are invalid. */
extern Level level_of_arguments(Datum width, Datum months, Datum zone);

/* An error unless it is a zone that SET TIME ZONE would take. */
extern pg_tz *require_zone(const char *name);

#endif
