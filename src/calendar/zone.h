/*
 * zone.h
 *	  A time zone as stretches of time that have one offset from UTC.
 */
#ifndef CUBOID_ZONE_H
#define CUBOID_ZONE_H

#include "pgtime.h"

/* No offset reaches this, not even that of a POSIX specification. */
#define OFFSET_LIMIT (8 * USECS_PER_DAY)

/* From "start" to before "end", local time is "offset" ahead of UTC. */
typedef struct OffsetSpan
{
	int64 start;
	int64 end;
	int64 offset;
} OffsetSpan;

/* All zeros is UTC.  A zone remembers what it last found, so each user should have a copy. */
typedef struct Zone
{
	pg_tz *rules; /* NULL for a fixed offset */
	int64 fixed_offset;
	OffsetSpan of_instants;
	OffsetSpan of_local_times;
} Zone;

/* As AT TIME ZONE reads the name.  False if it does not, or if the offset depends on the date. */
extern bool zone_by_name(const char *name, Zone *zone);

/* Whether AT TIME ZONE is sure to raise an error for it. */
extern bool zone_name_is_refused(const char *name);

/* The offset at an instant, and for how long it at least holds. */
extern const OffsetSpan *zone_at_instant(Zone *zone, int64 instant);

/* The same for a local time, which may be skipped or repeated, as PostgreSQL resolves it. */
extern const OffsetSpan *zone_at_local_time(Zone *zone, int64 local);

/*
 * Sets *instant to the first at which the local time is at least "local".  False if the clocks are
 * then turned back to before that, so that no instant divides the earlier times from the later.
 */
extern bool zone_reaches(Zone *zone, int64 local, int64 *instant);

/* Changes when a new release of the zone database changes the zone. */
extern uint64 zone_digest(Zone zone);

#endif
