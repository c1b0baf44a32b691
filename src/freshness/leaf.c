/*
 * leaf.c
 *	  A table that holds rows of a source: a partition, or the source itself.
 *
 * A leaf's digest never returns to an earlier value: new storage has a new number, and a trigger
 * that was dropped, replaced or disabled for a while has a new row in pg_trigger.  Segments store
 * sums of digests, so the way they are made is part of the stored format.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "freshness/leaf.h"

static uint64
digest_trigger(HeapTuple row)
{
	uint64 digest = digest_number(0, ((Form_pg_trigger) GETSTRUCT(row))->oid);

	/* Freezing keeps the raw xmin.  The row's place tells apart changes in one transaction. */
	digest = digest_number(digest, HeapTupleHeaderGetRawXmin(row->t_data));
	digest = digest_number(digest, ItemPointerGetBlockNumber(&row->t_self));
	return digest_number(digest, ItemPointerGetOffsetNumber(&row->t_self));
}

static LeafStatus
inspect_triggers(Leaf *leaf, const Watch *watch)
{
	int missing = watch_row_events(watch);

	foreach_ptr(WatchTrigger, trigger, watch_triggers(watch->label.cube_id, leaf->relid))
	{
		Form_pg_trigger form = watch_trigger_form(trigger);

		if (trigger->label.source != watch->label.source)
			continue;
		if (form->tgenabled != TRIGGER_FIRES_ALWAYS || leaf->trigger_count == MAX_LEAF_TRIGGERS)
			return LEAF_UNWATCHED;
		if (trigger->label.signature == watch->label.signature ||
			trigger->label.signature == watch->marking_signature)
			missing &= ~form->tgtype;
		leaf->digest += digest_trigger(trigger->row);
		leaf->triggers[leaf->trigger_count++] = trigger->row->t_self;
	}
	return missing != 0 ? LEAF_UNWATCHED : LEAF_WATCHED;
}

void
leaf_inspect(Leaf *leaf, const Watch *watch)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(leaf->relid));

	leaf->status = LEAF_UNINSPECTED;
	leaf->trigger_count = 0;
	if (row == NULL)
	{
		leaf->status = LEAF_UNWATCHED;
		return;
	}

	Form_pg_class table = (Form_pg_class) GETSTRUCT(row);

	leaf->digest = digest_number(digest_number(watch->key_index, leaf->relid), table->relfilenode);
	if (table->relkind != RELKIND_RELATION || table->relpersistence != RELPERSISTENCE_PERMANENT ||
		(table->relhassubclass && find_inheritance_children(leaf->relid, NoLock) != NIL))
		leaf->status = LEAF_OPAQUE;
	else
		leaf->status = leaf->is_detaching ? LEAF_UNWATCHED : inspect_triggers(leaf, watch);
	heap_freetuple(row);
}
