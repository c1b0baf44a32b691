/*
 * watch.h
 *	  How a source is to be watched, and what the triggers on one table say of themselves.
 */
#ifndef CUBOID_WATCH_H
#define CUBOID_WATCH_H

#include "access/htup_details.h"
#include "catalog/pg_trigger.h"
#include "utils/rel.h"

#include "catalog/cube.h"

/* The arguments of a trigger of ours.  Its name means nothing. */
typedef struct WatchLabel
{
	int64 cube_id;
	int source;
	int64 signature; /* of the Watch that it was made from */

	/* The trigger on INSERT also says what to log, if it logs. */
	bool logs;
	bool inserts_mark_little; /* a new row's mark is of its position or key */
	List *columns;
} WatchLabel;

/* Columns are lists of attribute numbers in the source's own table. */
typedef struct Watch
{
	WatchLabel label;
	int64 marking_signature; /* for triggers that only mark, as those of 0.1.0 do */
	List *columns;			 /* an UPDATE that changes none of them leaves no mark */
	const Axis *axis;		 /* for a fact table with a partition column */
	List *key;				 /* for a lookup in which a new row cannot repeat a key */
	Oid key_index;			 /* and the index that sees to it */
} Watch;

/* The triggers of a cube's own store are to log, and those of its stored lookups only to mark. */
extern Watch watch_plan(const Store *store, int source, Relation table);

/* Those that need a row trigger, as TRIGGER_TYPE_INSERT and the like. */
extern int watch_row_events(const Watch *watch);

/* A trigger of ours, as pg_trigger has it. */
typedef struct WatchTrigger
{
	WatchLabel label;
	HeapTuple row;
} WatchTrigger;

static inline Form_pg_trigger
watch_trigger_form(const WatchTrigger *trigger)
{
	return (Form_pg_trigger) GETSTRUCT(trigger->row);
}

#define ANY_CUBE 0

/* The WatchTriggers of one store on a table, or on all for InvalidOid. */
extern List *watch_triggers(int64 cube_id, Oid relid);

/* Likewise of all of a cube's stores: its own and those of its lookups. */
extern List *cube_triggers(int64 cube_id, Oid relid);

/* False if the arguments are not a label. */
extern bool watch_label_read(const Trigger *trigger, WatchLabel *label);

/* Whether the table's storage dates from this transaction, so that TRUNCATE may reuse it. */
extern bool storage_is_new(Relation table);

#endif
