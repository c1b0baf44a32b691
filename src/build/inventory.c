/*
 * inventory.c
 *	  What a cube has at one moment, and exchanging some of it for what a job has made.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/table.h"
#include "build/inventory.h"

const Cube *
cube_lock_for_jobs(const Cube *cube)
{
	/* An older snapshot would miss the segments of the job that it waited for. */
	if (IsolationUsesXactSnapshot())
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
			errmsg("cannot change the segments of cube \"%s\" at this isolation level", cube->name),
			errhint("Use a transaction of isolation level READ COMMITTED."));

	/* The sources come first, as they do for whoever drops one of them or the cube. */
	for (int i = 0; cube->model != NULL && i < cube->model->source_count; i++)
		LockRelationOid(cube->model->sources[i].relid, AccessShareLock);
	LockRelationOid(cube->definition, ShareUpdateExclusiveLock);
	return cube_by_id(cube->id);
}

Inventory *
inventory_take(const Cube *cube)
{
	Inventory *inventory = palloc0(sizeof(Inventory));

	CommandCounterIncrement();
	inventory->cube = cube;
	if (cube->model != NULL)
		inventory->sources = sources_capture(cube);
	inventory->snapshot = RegisterSnapshot(GetTransactionSnapshot());
	inventory->segments = segments_read(cube, inventory->snapshot);
	if (cube->model != NULL)
		inventory->staleness = segments_staleness(
			cube, inventory->segments,
			(SourceSet) ((UINT64CONST(1) << cube->model->source_count) - 1), inventory->snapshot);
	return inventory;
}

void
inventory_release(Inventory *inventory)
{
	UnregisterSnapshot(inventory->snapshot);
	pfree(inventory);
}

bool
inventory_is_stale(const Inventory *inventory, int position)
{
	return is_stale(inventory->staleness[position]);
}

List *
inventory_without(const Inventory *inventory, List *dropped)
{
	return list_difference_ptr(inventory->segments, dropped);
}

static bool
any_has_rows(List *segments)
{
	foreach_ptr(Segment, segment, segments)
		if (segment->rows > 0)
			return true;
	return false;
}

/* The snapshot does not see the generation that the job has just begun. */
static void
delete_dictionaries(const Inventory *inventory)
{
	Relation table =
		own_table_open(DATA_SCHEMA, inventory->cube->dictionary_table, RowExclusiveLock);

	rows_delete(table, inventory->snapshot, NULL, 0);
	table_close(table, NoLock);
}

static bool
keeps_generation(const Job *job, List *kept, List *added)
{
	foreach_ptr(Segment, segment, added)
		if (segment->rows > 0 && segment->generation != job->id)
			return true;
	return any_has_rows(kept);
}

void
inventory_publish(const Inventory *inventory, Job *job, List *dropped, List *added)
{
	const Cube *cube = inventory->cube;

	job_step_begin(job, PHASE_PUBLISH, "publish");
	foreach_ptr(Segment, segment, dropped)
		segment_delete(cube, segment, inventory->snapshot);
	foreach_ptr(Segment, segment, added)
	{
		segment_insert(cube, segment);
		job->rows += segment->rows;
	}
	if (!keeps_generation(job, inventory_without(inventory, dropped), added))
		delete_dictionaries(inventory);
	job->segments_dropped = list_length(dropped);
	job->segments_added = list_length(added);
	cube_invalidate(cube);
	job_step_end(job, list_length(added), NULL);
}
