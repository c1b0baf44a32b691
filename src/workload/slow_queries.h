/*
 * slow_queries.h
 *	  The shapes of the aggregate queries that no cube served, and the time that they took.
 *
 * They are kept in shared memory alone, so there are none without shared_preload_libraries, and a
 * restart forgets them.  Each function is about the current database.
 */
#ifndef CUBOID_SLOW_QUERIES_H
#define CUBOID_SLOW_QUERIES_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#define MAX_SHAPE_BYTES 8000

typedef struct SlowQuery
{
	uint32 digest; /* of its text */
	int64 calls;
	int64 calls_judged; /* as many as there were when the autopilot last passed it over */
	double milliseconds;
	TimestampTz latest;
	TimestampTz ripened;	/* when it last became ripe */
	char zone[NAMEDATALEN]; /* that of the latest call */
	char text[MAX_SHAPE_BYTES];
} SlowQuery;

extern void slow_queries_install(void);
extern bool slow_queries_are_kept(void);

/* Makes room for a query that may turn out slow, and returns its digest. */
extern uint32 slow_query_expect(const char *text);

/* Counts a call, if the query is still known.  True if this one makes it ripe. */
extern bool slow_query_record(uint32 digest, double milliseconds);

/* Whether it has run often enough to deserve a look, or another look. */
static inline bool
slow_query_is_ripe(const SlowQuery *query)
{
	return query->calls >= Max(2, 4 * query->calls_judged);
}

/* Copies of those that have been slow at least once. */
extern List *slow_queries_read(void);

/* It is no longer ripe, until it has run much more often or the second is called. */
extern void slow_query_pass_over(uint32 digest);
extern void slow_queries_judge_anew(void);

extern void slow_query_forget(uint32 digest);

#endif
