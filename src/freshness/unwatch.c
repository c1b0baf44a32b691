/*
 * unwatch.c
 *	  Dropping triggers and marks, without holding up any reader or writer.
 *
 * DROP TRIGGER locks its table exclusively for the sake of queued events, and of those who rely on
 * the trigger.  Ours queue none and nobody relies on them, so deleting the rows is enough.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "commands/comment.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/polite.h"
#include "base/table.h"
#include "freshness/marks.h"
#include "freshness/unwatch.h"
#include "freshness/watch.h"

/* The trigger and its clones, as they are now. */
static List *
family_of(const WatchTrigger *trigger)
{
	List *oids = list_make1_oid(watch_trigger_form(trigger)->oid);
	List *others = watch_triggers(trigger->label.cube_id, InvalidOid);
	List *family = NIL;

	for (int known = -1; known < list_length(family);)
	{
		known = list_length(family);
		foreach_ptr(WatchTrigger, other, others)
		{
			Form_pg_trigger form = watch_trigger_form(other);

			if (!list_member_ptr(family, other) &&
				(form->oid == linitial_oid(oids) || list_member_oid(oids, form->tgparentid)))
			{
				family = lappend(family, other);
				if (get_rel_relkind(form->tgrelid) == RELKIND_PARTITIONED_TABLE)
					oids = lappend_oid(oids, form->oid);
			}
		}
	}
	return family;
}

/* Keeps out commands that change the triggers or clone them.  False if it held all the locks. */
static bool
lock_tables(List *triggers)
{
	List *parents = NIL;
	List *leaves = NIL;

	foreach_ptr(WatchTrigger, trigger, triggers)
	{
		Oid relid = watch_trigger_form(trigger)->tgrelid;

		if (get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE)
			parents =
				holds_lock(relid, ShareUpdateExclusiveLock) ? parents : lappend_oid(parents, relid);
		else if (!holds_lock(relid, RowExclusiveLock))
			leaves = lappend_oid(leaves, relid);
	}
	lock_politely(parents, ShareUpdateExclusiveLock);
	lock_politely(leaves, RowExclusiveLock);
	return parents != NIL || leaves != NIL;
}

static void
delete_rows(List *triggers)
{
	Relation catalog = table_open(TriggerRelationId, RowExclusiveLock);

	foreach_ptr(WatchTrigger, trigger, triggers)
	{
		Form_pg_trigger form = watch_trigger_form(trigger);

		InvokeObjectDropHookArg(TriggerRelationId, form->oid, 0, PERFORM_DELETION_INTERNAL);
		CatalogTupleDelete(catalog, &trigger->row->t_self);
		deleteDependencyRecordsFor(TriggerRelationId, form->oid, false);
		DeleteComments(form->oid, TriggerRelationId, 0);
		CacheInvalidateRelcacheByRelid(form->tgrelid);
	}
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();
}

/* While we wait for a lock, tables may come and go. */
void
triggers_drop(List *triggers)
{
	foreach_ptr(WatchTrigger, trigger, triggers)
	{
		if (OidIsValid(watch_trigger_form(trigger)->tgparentid))
			continue;

		List *family = family_of(trigger);

		while (lock_tables(family))
			family = family_of(trigger);
		delete_rows(family);
	}
}

static void
delete_marks(int64 store_id)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());

	marks_delete(store_id, snapshot);
	UnregisterSnapshot(snapshot);
	CommandCounterIncrement();
}

void
triggers_remove(int64 store_id)
{
	triggers_drop(watch_triggers(store_id, InvalidOid));
	delete_marks(store_id);
}

void
triggers_sweep(void)
{
	List *listed = NIL;

	foreach_ptr(Listing, listing, directory_read())
		listed = lappend_oid(listed, (Oid) listing->id);
	foreach_ptr(WatchTrigger, trigger, watch_triggers(ANY_CUBE, InvalidOid))
	{
		int64 cube_id = store_cube_id(trigger->label.cube_id);

		/* An exclusive lock on the table shuts out a cube's maker, and whoever else sweeps. */
		if (!list_member_oid(listed, (Oid) cube_id) &&
			(holds_lock(watch_trigger_form(trigger)->tgrelid, AccessExclusiveLock) ||
			 claim_remains(cube_id)))
			triggers_drop(list_make1(trigger));
	}
}

void
marks_sweep(void)
{
	for (int64 store_id = 0; (store_id = marks_next_store(store_id)) != 0;)
		if (claim_remains(store_cube_id(store_id)))
			delete_marks(store_id);
}
