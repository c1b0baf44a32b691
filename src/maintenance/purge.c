/*
 * purge.c
 *	  Dropping segments, on request or by "retention".
 */
#include "postgres.h"

#include "base/compat.h"
#include "maintenance/cutter.h"
#include "maintenance/lookups.h"
#include "maintenance/purge.h"

/* Releases the inventory. */
static int64
drop_segments(Inventory *inventory, List *segments, const char *kind)
{
	int64 id = 0;

	if (segments != NIL)
	{
		Job *job = job_start(inventory->store, kind, inventory->snapshot);

		inventory_note_residue(inventory);
		inventory_publish(inventory, job, segments, NIL);
		id = job_finish(job);
	}
	inventory_release(inventory);
	return id;
}

int64
cube_purge_range(const Cube *cube, Range range)
{
	if (range_holds(range, WHOLE_RANGE))
		stored_lookups_purge(cube);

	Inventory *inventory = inventory_take(cube->store);

	return drop_segments(inventory, segments_within(inventory->segments, range), "purge");
}

int64
cube_expire(const Cube *cube)
{
	if (!segments_expire(&cube->model->options))
		return 0;

	Inventory *inventory = inventory_take(cube->store);
	int64 horizon = cutter_create(cube->model, inventory->segments, NULL, 0).horizon;
	List *expired = NIL;

	/* A clean gap takes no room, and spares readers a look at the table.  NULLs have no age. */
	foreach_ptr(Segment, segment, inventory->segments)
		if (segment->range.end <= horizon && !range_holds(NULL_RANGE, segment->range) &&
			(!segment->is_gap || inventory_is_stale(inventory, segment)))
			expired = lappend(expired, segment);
	return drop_segments(inventory, expired, "retention");
}
