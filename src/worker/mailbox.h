/*
 * mailbox.h
 *	  What the launcher and one worker tell each other, in a shared segment of their own.
 */
#ifndef CUBOID_MAILBOX_H
#define CUBOID_MAILBOX_H

#include "datatype/timestamp.h"
#include "port/atomics.h"

#include "worker/prepared.h"

typedef enum Order
{
	ORDER_STAY,
	ORDER_MAKE_ROOM, /* another database waits: leave once every cube has got somewhere */
	ORDER_LEAVE
} Order;

/* When the autopilot has work.  All zeros is a fresh start. */
typedef struct Pilot
{
	TimestampTz due; /* when to look again, or NEVER while the autopilot is off */
	TimestampTz review_due;
	TimestampTz rested; /* no rework starts before */
	int setbacks;		/* reworks in a row that were cut short */
} Pilot;

/* What a worker leaves behind for the next one in its database. */
typedef struct Handover
{
	bool has_cubes;
	TimestampTz due;	/* when there is work without a further write, or NEVER */
	TimestampTz rested; /* none may start before */
	Prepared prepared;
	Pilot pilot;
} Handover;

typedef struct Mailbox
{
	/* From the launcher. */
	Oid database;
	Oid database_owner;
	Pilot pilot; /* as the last worker left it */
	pg_atomic_uint32 order;
	pg_atomic_uint32 woken; /* the worker clears it before it looks at the cubes */

	/* From the worker. */
	pg_atomic_uint64 busy_since; /* the start of its transaction, or NEVER */
	bool has_handover;			 /* these two are read once it has stopped */
	Handover handover;
} Mailbox;

#endif
