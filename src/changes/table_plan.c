/*
 * table_plan.c
 *	  What to log of a table's rows, as its triggers tell.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/partition.h"
#include "catalog/pg_trigger.h"
#include "nodes/makefuncs.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "catalog/directory.h"
#include "changes/table_plan.h"
#include "freshness/watch.h"
#include "base/invalidation.h"

typedef struct CachedPlan
{
	Oid relid;
	bool is_valid;
	TablePlan *plan; /* in a memory context of its own */
} CachedPlan;

static HTAB *plans;

static void
table_changed(Datum argument, Oid relid)
{
	HASH_SEQ_STATUS each;
	CachedPlan *cached = OidIsValid(relid) ? hash_search(plans, &relid, HASH_FIND, NULL) : NULL;

	if (cached != NULL)
		cached->is_valid = false;
	if (OidIsValid(relid))
		return;
	hash_seq_init(&each, plans);
	while ((cached = hash_seq_search(&each)) != NULL)
		cached->is_valid = false;
}

/* The table that the trigger was made on, from which a partition has its clone. */
static Oid
source_of(const WatchTrigger *trigger)
{
	Form_pg_trigger form = watch_trigger_form(trigger);

	if (!OidIsValid(form->tgparentid))
		return form->tgrelid;
	foreach_ptr(WatchTrigger, above,
				watch_triggers(trigger->label.cube_id, get_partition_parent(form->tgrelid, true)))
		if (watch_trigger_form(above)->oid == form->tgparentid)
			return source_of(above);
	return InvalidOid;
}

static Feed *
feed_for(TablePlan *plan, Oid source)
{
	foreach_ptr(Feed, feed, plan->feeds)
		if (feed->source == source)
			return feed;
	plan->feeds = lappend(plan->feeds, palloc0(sizeof(Feed)));
	((Feed *) llast(plan->feeds))->source = source;
	return llast(plan->feeds);
}

static Watcher *
watcher_for(TablePlan *plan, int64 cube_id)
{
	foreach_ptr(Watcher, watcher, plan->watchers)
		if (watcher->cube_id == cube_id)
			return watcher;
	plan->watchers = lappend(plan->watchers, palloc0(sizeof(Watcher)));
	((Watcher *) llast(plan->watchers))->cube_id = cube_id;
	return llast(plan->watchers);
}

/* After a restore a trigger's numbers may be of no column.  The next build replaces it. */
static AttrNumber
column_in(Relation table, Oid source, int column)
{
	char *name = get_attname(source, (AttrNumber) column, true);
	AttrNumber own = name != NULL ? get_attnum(RelationGetRelid(table), name) : InvalidAttrNumber;

	return own > 0 && !column_is_virtual(TupleDescAttr(RelationGetDescr(table), own - 1))
			   ? own
			   : InvalidAttrNumber;
}

static void
add_trigger(TablePlan *plan, Relation table, const WatchTrigger *trigger)
{
	Oid source = source_of(trigger);
	Feed *feed = feed_for(plan, source);
	Watcher *watcher = watcher_for(plan, trigger->label.cube_id);

	plan->can_log &= OidIsValid(source);
	plan->inserts_mark_little &= trigger->label.inserts_mark_little;
	foreach_int(column, trigger->label.columns)
	{
		AttrNumber own = column_in(table, source, column);

		plan->can_log &= own != InvalidAttrNumber;
		feed->wanted = bms_add_member(feed->wanted, column);
		watcher->columns = bms_add_member(watcher->columns, own);
		plan->columns = bms_add_member(plan->columns, own);
	}
}

static void
list_columns(Feed *feed, Relation table)
{
	for (int number = -1; (number = bms_next_member(feed->wanted, number)) >= 0;)
	{
		AttrNumber own = column_in(table, feed->source, number);
		Form_pg_attribute form = TupleDescAttr(RelationGetDescr(table), own - 1);
		LoggedColumn *column = palloc(sizeof(LoggedColumn));

		*column = (LoggedColumn){(AttrNumber) number, own,
								 codec_for((Expr *) makeVar(1, own, form->atttypid, form->atttypmod,
															form->attcollation, 0))};
		feed->columns = lappend(feed->columns, column);
	}
}

/* Restoring a table alone brings triggers without their cubes, and nobody would trim the log. */
static TablePlan *
plan_create(Relation table)
{
	TablePlan *plan = palloc(sizeof(TablePlan));

	*plan = (TablePlan){.can_log = table->rd_tableam == GetHeapamTableAmRoutine(),
						.inserts_mark_little = true};
	foreach_ptr(WatchTrigger, trigger, watch_triggers(ANY_CUBE, RelationGetRelid(table)))
		if (trigger->label.logs && cube_exists_or_is_coming(trigger->label.cube_id))
			add_trigger(plan, table, trigger);
	foreach_ptr(Feed, feed, plan->can_log ? plan->feeds : NIL)
		list_columns(feed, table);
	return plan;
}

const TablePlan *
table_plan(Relation table)
{
	bool found;

	if (plans == NULL)
	{
		plans = hash_create("cuboid logged tables", 16,
							&(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(CachedPlan)},
							HASH_ELEM | HASH_BLOBS);
		listen_to_relations(table_changed);
	}

	CachedPlan *cached = hash_search(plans, &RelationGetRelid(table), HASH_ENTER, &found);

	if (found && cached->is_valid && cached->plan != NULL)
		return cached->plan;
	if (found && cached->plan != NULL)
		MemoryContextSetParent(GetMemoryChunkContext(cached->plan), TopTransactionContext);
	cached->plan = NULL;
	cached->is_valid = true;

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid logged table", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	cached->plan = plan_create(table);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, CacheMemoryContext);
	return cached->plan;
}
