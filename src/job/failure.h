/*
 * failure.h
 *	  Why the background worker last failed on a cube, and when it tries again.
 *
 * Whoever changes the record holds the cube's lock for jobs.
 */
#ifndef CUBOID_FAILURE_H
#define CUBOID_FAILURE_H

#include "datatype/timestamp.h"

typedef struct Failure
{
	int count; /* in a row; 0 if there is none */
	TimestampTz retry_at;
	char *message;
} Failure;

/* These two need the current SQL.  The second returns the new record. */
extern Failure failure_read(int64 cube_id);
extern Failure failure_record(int64 cube_id, const char *message);

/* Writes nothing if there is none. */
extern void failure_forget(int64 cube_id);

#endif
