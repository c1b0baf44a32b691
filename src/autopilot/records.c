/*
 * records.c
 *	  What the autopilot keeps in tables: its budget, its log, and its cubes' accounts and queries.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "autopilot/records.h"
#include "base/compat.h"
#include "base/table.h"

#define BUDGET_TABLE "autopilot_budget"
#define ACCOUNT_TABLE "autopilot_accounts"
#define QUERY_TABLE "autopilot_queries"
#define DECISION_TABLE "autopilot_decisions"

/* In the place of a cube's id, for a query that is held back. */
#define NO_CUBE 0

#define DECISIONS_KEPT 1000

enum
{
	QUERY_CUBE = 1,
	QUERY_DIGEST,
	QUERY_CALLS,
	QUERY_MILLISECONDS,
	QUERY_HELD_UNTIL,
	QUERY_ZONE,
	QUERY_TEXT
};

/* The columns of each row with that start of a key, as arrays of Datums from 1. */
static List *
read_rows(const char *name, const int64 *key, int key_count)
{
	Relation table = own_table_open(CATALOG_SCHEMA, name, AccessShareLock);
	SysScanDesc scan = rows_begin(table, NULL, key, key_count);
	int width = RelationGetNumberOfAttributes(table);
	List *rows = NIL;

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		Datum *values = palloc((width + 1) * sizeof(Datum));

		row = heap_copytuple(row);
		for (int column = 1; column <= width; column++)
			values[column] = row_value(table, row, (AttrNumber) column);
		rows = lappend(rows, values);
	}
	systable_endscan(scan);
	table_close(table, NoLock);
	return rows;
}

/* Deletes the rows with that start of a key, and inserts one unless "values" is NULL. */
static void
write_row(const char *name, const int64 *key, int key_count, const Datum *values)
{
	Relation table = own_table_open(CATALOG_SCHEMA, name, RowExclusiveLock);

	rows_delete(table, NULL, key, key_count);
	if (values != NULL)
		row_insert(table, values, NULL);
	table_close(table, NoLock);
	CommandCounterIncrement();
}

int64
budget_read(void)
{
	LockRelationOid(own_relid(CATALOG_SCHEMA, BUDGET_TABLE), RowShareLock);

	List *rows = read_rows(BUDGET_TABLE, NULL, 0);

	return rows != NIL ? DatumGetInt64(((Datum *) linitial(rows))[1]) : AUTOPILOT_OFF;
}

void
budget_write(int64 budget)
{
	LockRelationOid(own_relid(CATALOG_SCHEMA, BUDGET_TABLE), ExclusiveLock);
	write_row(BUDGET_TABLE, NULL, 0,
			  budget != AUTOPILOT_OFF ? (Datum[]){Int64GetDatum(budget)} : NULL);
	if (budget != AUTOPILOT_OFF)
		return;
	write_row(ACCOUNT_TABLE, NULL, 0, NULL);
	write_row(QUERY_TABLE, NULL, 0, NULL);
	write_row(DECISION_TABLE, NULL, 0, NULL);
}

Account *
account_read(int64 cube_id)
{
	List *rows = read_rows(ACCOUNT_TABLE, &cube_id, 1);

	if (rows == NIL)
		return NULL;

	const Datum *row = linitial(rows);
	Account *account = palloc(sizeof(Account));

	*account = (Account){cube_id,
						 DatumGetTimestampTz(row[2]),
						 DatumGetInt64(row[3]),
						 DatumGetInt64(row[4]),
						 DatumGetFloat8(row[5]),
						 DatumGetInt64(row[6])};
	return account;
}

void
account_write(const Account *account)
{
	write_row(ACCOUNT_TABLE, &account->cube_id, 1,
			  (Datum[]){Int64GetDatum(account->cube_id), TimestampTzGetDatum(account->since),
						Int64GetDatum(account->hits), Int64GetDatum(account->writes),
						Float8GetDatum(account->saving), Int64GetDatum(account->optimized_hits)});
}

List *
purposes_read(int64 cube_id)
{
	List *queries = NIL;

	foreach_ptr(Datum, row, read_rows(QUERY_TABLE, &cube_id, 1))
	{
		SlowQuery *query = palloc(sizeof(SlowQuery));

		*query = (SlowQuery){(uint32) DatumGetInt64(row[QUERY_DIGEST]),
							 .calls = DatumGetInt64(row[QUERY_CALLS]),
							 .milliseconds = DatumGetFloat8(row[QUERY_MILLISECONDS])};
		strlcpy(query->zone, TextDatumGetCString(row[QUERY_ZONE]), sizeof(query->zone));
		strlcpy(query->text, TextDatumGetCString(row[QUERY_TEXT]), sizeof(query->text));
		queries = lappend(queries, query);
	}
	return queries;
}

static void
write_query(int64 cube_id, const SlowQuery *query, TimestampTz held_until)
{
	write_row(QUERY_TABLE, (int64[]){cube_id, query->digest}, 2,
			  (Datum[]){Int64GetDatum(cube_id), Int64GetDatum(query->digest),
						Int64GetDatum(query->calls), Float8GetDatum(query->milliseconds),
						TimestampTzGetDatum(held_until), CStringGetTextDatum(query->zone),
						CStringGetTextDatum(query->text)});
}

void
purpose_write(int64 cube_id, const SlowQuery *query)
{
	write_query(cube_id, query, DT_NOEND);
}

void
query_hold_back(const SlowQuery *query, TimestampTz until)
{
	write_query(NO_CUBE, query, until);
}

static bool
is_automatic(int64 cube_id)
{
	const Listing *listing = directory_find(cube_id);

	return listing != NULL && listing->is_automatic;
}

static bool
is_in_force(const Datum *row)
{
	int64 cube_id = DatumGetInt64(row[QUERY_CUBE]);

	return cube_id == NO_CUBE ? DatumGetTimestampTz(row[QUERY_HELD_UNTIL]) > GetCurrentTimestamp()
							  : is_automatic(cube_id);
}

List *
queries_unsettled(List *queries)
{
	List *settled = NIL;
	List *unsettled = NIL;

	foreach_ptr(Datum, row, queries != NIL ? read_rows(QUERY_TABLE, NULL, 0) : NIL)
		if (is_in_force(row))
			settled = lappend_oid(settled, (Oid) DatumGetInt64(row[QUERY_DIGEST]));
	foreach_ptr(SlowQuery, query, queries)
		if (!list_member_oid(settled, query->digest))
			unsettled = lappend(unsettled, query);
	return unsettled;
}

void
records_prune(void)
{
	foreach_ptr(Datum, row, read_rows(QUERY_TABLE, NULL, 0))
		if (!is_in_force(row))
			write_row(QUERY_TABLE,
					  (int64[]){DatumGetInt64(row[QUERY_CUBE]), DatumGetInt64(row[QUERY_DIGEST])},
					  2, NULL);
	foreach_ptr(Datum, row, read_rows(ACCOUNT_TABLE, NULL, 0))
		if (!is_automatic(DatumGetInt64(row[1])))
			write_row(ACCOUNT_TABLE, &(int64){DatumGetInt64(row[1])}, 1, NULL);
}

void
decision_log(const char *cube, const char *action, const char *reason)
{
	List *rows = read_rows(DECISION_TABLE, NULL, 0);
	int64 number = rows != NIL ? DatumGetInt64(((Datum *) llast(rows))[1]) + 1 : 1;

	write_row(DECISION_TABLE, &(int64){number - DECISIONS_KEPT}, 1,
			  (Datum[]){Int64GetDatum(number), TimestampTzGetDatum(GetCurrentTimestamp()),
						CStringGetTextDatum(cube), CStringGetTextDatum(action),
						CStringGetTextDatum(reason)});
	ereport(LOG, errmsg("cuboid autopilot: %s cube \"%s\": %s", action, cube, reason),
			errhidestmt(true));
}
