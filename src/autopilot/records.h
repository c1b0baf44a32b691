/*
 * records.h
 *	  What the autopilot keeps in tables: its budget, its cubes' accounts, their queries, and its
 *log.
 */
#ifndef CUBOID_RECORDS_H
#define CUBOID_RECORDS_H

#include "catalog/cube.h"
#include "workload/slow_queries.h"

#define AUTOPILOT_OFF (-1)

/* In bytes.  It stays as it is until the transaction ends. */
extern int64 budget_read(void);

/* Waits for whoever has read it.  Turning it off also deletes all other records. */
extern void budget_write(int64 budget);

/* What an automatic cube had done and cost when its present period of review began. */
typedef struct Account
{
	int64 cube_id;
	TimestampTz since;
	int64 hits;
	int64 writes;		  /* rows of its tables */
	double saving;		  /* milliseconds for each hit */
	int64 optimized_hits; /* as many as it had when it was last optimized */
} Account;

/* NULL for a cube that has never been built. */
extern Account *account_read(int64 cube_id);
extern void account_write(const Account *account);

/* The SlowQueries that a cube was made for. */
extern List *purposes_read(int64 cube_id);
extern void purpose_write(int64 cube_id, const SlowQuery *query);

/* Keeps a query from being a reason for any cube, until that time. */
extern void query_hold_back(const SlowQuery *query, TimestampTz until);

/* Those of the SlowQueries that no cube was made for, and that are not held back. */
extern List *queries_unsettled(List *queries);

/* Deletes the records of cubes that are gone or no longer automatic, and expired holds. */
extern void records_prune(void);

/* To cuboid.autopilot_log, and to the server's log. */
extern void decision_log(const char *cube, const char *action, const char *reason);

#endif
