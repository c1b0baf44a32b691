/*
 * slow_queries.c
 *	  The shapes of the aggregate queries that no cube served, and the time that they took.
 *
 * The table has a fixed size.  A new shape takes the place of the one that has cost least lately.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/timestamp.h"

#include "base/hash.h"
#include "base/shared.h"
#include "workload/slow_queries.h"
#include "base/compat.h"

#define PLACES 512

/* What a shape is worth in milliseconds before its first slow call, so that it lasts until then. */
#define BENEFIT_OF_DOUBT 100

/* The keys lie together, so that a search touches few pages. */
typedef struct SlowTable
{
	uint64 keys[PLACES]; /* 0 where free */
	SlowQuery queries[PLACES];
} SlowTable;

static SharedArea area = {"cuboid slow queries", .size = sizeof(SlowTable)};

void
slow_queries_install(void)
{
	shared_area_request(&area);
}

bool
slow_queries_are_kept(void)
{
	return area.memory != NULL;
}

static uint64
key_of(uint32 digest)
{
	return (uint64) MyDatabaseId << 32 | digest;
}

/* Takes the lock.  The place of the key, or -1. */
static int
lock_and_find(uint64 key)
{
	const SlowTable *table = area.memory;

	LWLockAcquire(area.lock, LW_EXCLUSIVE);
	for (int place = 0; place < PLACES; place++)
		if (table->keys[place] == key)
			return place;
	return -1;
}

static int
place_to_give_up(const SlowTable *table, TimestampTz now)
{
	int cheapest = 0;
	double least = HUGE_VAL;

	for (int place = 0; place < PLACES; place++)
	{
		const SlowQuery *query = &table->queries[place];

		if (table->keys[place] == 0)
			return place;

		double minutes = (double) Max(now - query->latest, 0) / USECS_PER_MINUTE;
		double worth = (query->milliseconds + BENEFIT_OF_DOUBT) / (1 + minutes);

		if (worth < least)
		{
			least = worth;
			cheapest = place;
		}
	}
	return cheapest;
}

uint32
slow_query_expect(const char *text)
{
	SlowTable *table = area.memory;
	uint32 digest = (uint32) digest_string(0, text);
	TimestampTz now = GetCurrentStatementStartTimestamp();

	Assert(strlen(text) < MAX_SHAPE_BYTES);
	if (lock_and_find(key_of(digest)) < 0)
	{
		int place = place_to_give_up(table, now);

		table->keys[place] = key_of(digest);
		table->queries[place] = (SlowQuery){digest, .latest = now};
		strlcpy(table->queries[place].text, text, MAX_SHAPE_BYTES);
	}
	LWLockRelease(area.lock);
	return digest;
}

bool
slow_query_record(uint32 digest, double milliseconds)
{
	int place = lock_and_find(key_of(digest));
	bool ripens = false;

	if (place >= 0)
	{
		SlowQuery *query = &((SlowTable *) area.memory)->queries[place];
		bool was_ripe = slow_query_is_ripe(query);

		query->calls++;
		query->milliseconds += milliseconds;
		query->latest = GetCurrentTimestamp();
		strlcpy(query->zone, pg_get_timezone_name(session_timezone), sizeof(query->zone));
		ripens = !was_ripe && slow_query_is_ripe(query);
		if (ripens)
			query->ripened = query->latest;
	}
	LWLockRelease(area.lock);
	return ripens;
}

List *
slow_queries_read(void)
{
	const SlowTable *table = area.memory;
	List *queries = NIL;

	if (table == NULL)
		return NIL;
	LWLockAcquire(area.lock, LW_SHARED);
	for (int place = 0; place < PLACES; place++)
		if (table->keys[place] >> 32 == MyDatabaseId && table->queries[place].calls > 0)
			queries = lappend(queries, memcpy(palloc(sizeof(SlowQuery)), &table->queries[place],
											  sizeof(SlowQuery)));
	LWLockRelease(area.lock);
	return queries;
}

static void
set_calls_judged(uint32 digest, bool all)
{
	SlowQuery *queries = ((SlowTable *) area.memory)->queries;
	int place = lock_and_find(key_of(digest));

	if (place >= 0)
		queries[place].calls_judged = all ? queries[place].calls : 0;
	LWLockRelease(area.lock);
}

void
slow_query_pass_over(uint32 digest)
{
	set_calls_judged(digest, true);
}

void
slow_queries_judge_anew(void)
{
	foreach_ptr(SlowQuery, query, slow_queries_read())
		set_calls_judged(query->digest, false);
}

/* Its place is kept, since a cached plan of it does not come to ask for one again. */
void
slow_query_forget(uint32 digest)
{
	SlowQuery *queries = ((SlowTable *) area.memory)->queries;
	int place = lock_and_find(key_of(digest));

	if (place >= 0)
	{
		queries[place].calls = queries[place].calls_judged = 0;
		queries[place].milliseconds = 0;
	}
	LWLockRelease(area.lock);
}
