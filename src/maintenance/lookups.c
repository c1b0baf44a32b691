/*
 * lookups.c
 *	  Keeping a cube's stored lookups up to date.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/table.h"
#include "materialize/segments.h"
#include "maintenance/lookups.h"

#define MEGABYTE (INT64CONST(1024) * 1024)

static int size_limit = 300;

void
stored_lookups_define_setting(void)
{
	DefineCustomIntVariable("cuboid.snapshot_size_limit",
							"The largest lookup table that derived dimensions may come from.", NULL,
							&size_limit, size_limit, 0, INT_MAX, PGC_USERSET, GUC_UNIT_MB, NULL,
							NULL, NULL);
}

static int64
table_size(Oid relid)
{
	int64 size = 0;

	foreach_oid(part, find_all_inheritors(relid, AccessShareLock, NULL))
		size += DatumGetInt64(DirectFunctionCall1(pg_table_size, ObjectIdGetDatum(part)));
	return size;
}

static void
check_size(Oid relid)
{
	int64 size = table_size(relid);

	if (size > size_limit * MEGABYTE)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("lookup table \"%s\" is too large for a snapshot", get_rel_name(relid)),
			errdetail("It takes %lld MB, and the limit is %d MB.",
					  (long long) ((size + MEGABYTE - 1) / MEGABYTE), size_limit),
			errhint("Remove its columns from \"derived\", or raise cuboid.snapshot_size_limit."));
}

void
stored_lookups_check_size(const Model *model)
{
	for (int source = 0; source < model->source_count; source++)
		if (model->sources[source].stored != NULL)
			check_size(model->sources[source].relid);
}

List *
stored_lookups_outdated(const Cube *cube, bool force)
{
	List *outdated = NIL;

	foreach_ptr(Store, store, cube->lookups)
	{
		Inventory *inventory = inventory_take(store);

		if (force || inventory->segments == NIL ||
			inventory_is_stale(inventory, linitial(inventory->segments)))
		{
			check_size(store->model->sources[FACT_SOURCE].relid);
			outdated = lappend(outdated, inventory);
		}
		else
			inventory_release(inventory);
	}
	return outdated;
}

/* A job that keeps no log.  Its id tells its dictionaries from all others. */
static Job
quiet_job(const Inventory *inventory)
{
	return (Job){.id = own_sequence_next("job_ids"),
				 .store = inventory->store,
				 .snapshot = inventory->snapshot};
}

static int64
rebuild(Inventory *inventory, int64 logged_job)
{
	Job job = quiet_job(inventory);

	PushCopiedSnapshot(job.snapshot);

	FlatTable *flat = flat_table_read(&job, &WHOLE_RANGE, 1);

	flat_table_encode(&job, flat, NULL);

	Segment *segment = linitial(segments_build(&job, flat, &WHOLE_RANGE, 1, NULL, NIL));

	segment->job = logged_job;
	segment->is_gap = false;
	segment->fingerprints = sources_fingerprints(inventory->sources, WHOLE_RANGE);
	segment->written = 0;
	inventory_publish(inventory, &job, inventory->segments, list_make1(segment));
	PopActiveSnapshot();
	marks_settle(job.store, NIL, job.snapshot);
	inventory_release(inventory);
	return segment->rows;
}

void
stored_lookups_rebuild(Job *job, List *outdated)
{
	foreach_ptr(Inventory, inventory, outdated)
	{
		job_step_begin(
			job, PHASE_DICTIONARIES,
			psprintf("snapshot of %s", inventory->store->model->sources[FACT_SOURCE].alias));
		job_step_end(job, rebuild(inventory, job->id), NULL);
	}
}

void
stored_lookups_purge(const Cube *cube)
{
	foreach_ptr(Store, store, cube->lookups)
	{
		Inventory *inventory = inventory_take(store);
		Job job = quiet_job(inventory);

		inventory_publish(inventory, &job, inventory->segments, NIL);
		inventory_release(inventory);
	}
}
