/*
 * maintain.c
 *	  Bringing a cube up to date: retention, a build, and merges.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/snapmgr.h"

#include "base/recover.h"
#include "base/compat.h"
#include "base/owner.h"
#include "maintenance/cutter.h"
#include "maintenance/maintain.h"
#include "model/ranges.h"
#include "maintenance/fact_density.h"
#include "maintenance/reorganize.h"
#include "freshness/triggers.h"

/* Retention comes first too, so that nothing is rebuilt only to be dropped. */
int64
cube_update(const Cube *cube, BuildRequest request)
{
	foreach_ptr(Store, store, cube_stores(cube))
		segments_discard_corrupt(store);

	int64 before = cube_expire(cube);
	int64 build = cube_refresh(cube, request);
	int64 after = cube_expire(cube);
	int64 last = Max(before, after);

	for (int64 merge;
		 (merge = cube_auto_merge(cube, range_holds(request.range, WHOLE_RANGE))) != 0;)
		last = merge;
	return build != 0 ? build : last;
}

typedef enum Stage
{
	STAGE_PREPARE,
	STAGE_PLAN,
	STAGE_BUILD,
	STAGE_MERGE,
	STAGE_DONE
} Stage;

/* Lasts from one transaction to the next.  Others may change or drop the cube in between. */
typedef struct Maintenance
{
	int64 cube_id;
	MemoryContext context;
	Stage stage;
	List *steps; /* Ranges still to build, the next one last */
} Maintenance;

/* A step for each cut that has rows.  A gap goes with the segment before it. */
static List *
add_steps(List *steps, Range range, List *cuts, const Density *densities, int count)
{
	bool has_rows = false;
	int next = 0;

	foreach_ptr(Range, cut, cuts)
	{
		while (next < count && densities[next].range.end <= cut->start)
			next++;
		if (next == count || !range_meets(densities[next].range, *cut))
			continue;
		if (has_rows)
		{
			steps = ranges_append(steps, (Range){range.start, cut->start});
			range.start = cut->start;
		}
		has_rows = true;
	}
	return ranges_append(steps, range);
}

/*
 * The ranges to build one after another, in the given memory context.  A step that meets a stale
 * segment rebuilds all of it, and leaves nothing to do for the other steps that do.
 */
static List *
plan_steps(const Cube *cube, MemoryContext lasting)
{
	Inventory *inventory = inventory_take(cube->store);
	Work work = refresh_plan(inventory, (BuildRequest){.range = WHOLE_RANGE});
	int count;
	Density *densities = fact_densities(cube->model, work.ranges, &count);
	Cutter cutter =
		cutter_create(cube->model, inventory_without(inventory, work.dropped), densities, count);
	MemoryContext caller = MemoryContextSwitchTo(lasting);
	List *steps = NIL;

	foreach_ptr(Range, range, work.ranges)
		steps = add_steps(steps, *range, cutter_cut(&cutter, *range, densities, count), densities,
						  count);
	MemoryContextSwitchTo(caller);
	inventory_release(inventory);
	return steps;
}

static void
advance(Maintenance *maintenance, const Cube *cube)
{
	switch (maintenance->stage)
	{
		case STAGE_PREPARE:
			/* Mending a trigger blocks writers, so it is committed before anything slow. */
			triggers_install(cube);
			cube_expire(cube);
			maintenance->stage = STAGE_PLAN;
			break;
		case STAGE_PLAN:
			if (cube->model->options.axis != NULL)
				maintenance->steps = plan_steps(cube, maintenance->context);
			if (maintenance->steps == NIL)
				cube_refresh(cube, (BuildRequest){.range = WHOLE_RANGE});
			maintenance->stage = maintenance->steps != NIL ? STAGE_BUILD : STAGE_MERGE;
			break;
		case STAGE_BUILD:
			/* The newest rows are the most wanted, and they tell what has expired. */
			cube_refresh(cube, (BuildRequest){.range = *(Range *) llast(maintenance->steps)});
			maintenance->steps = list_delete_last(maintenance->steps);
			maintenance->stage = maintenance->steps != NIL ? STAGE_BUILD : STAGE_MERGE;
			break;
		default:
			cube_expire(cube);
			maintenance->stage = cube_auto_merge(cube, true) != 0 ? STAGE_MERGE : STAGE_DONE;
	}
}

static void
take_turn(void *argument)
{
	Maintenance *maintenance = argument;

	PushActiveSnapshot(GetTransactionSnapshot());

	const Cube *cube = cube_by_id(maintenance->cube_id);

	if (cube != NULL)
		cube = cube_lock_for_jobs(cube);
	if (cube == NULL)
		maintenance->stage = STAGE_DONE;
	else
	{
		cube_require_model(cube);

		OwnerSwitch caller;

		owner_become(cube->owner, &caller);
		advance(maintenance, cube);
		owner_restore(&caller);
	}
	PopActiveSnapshot();
}

ErrorData *
cube_maintain_in_steps(int64 cube_id)
{
	Maintenance maintenance = {.cube_id = cube_id, .context = CurrentMemoryContext};
	ErrorData *error = NULL;

	while (maintenance.stage != STAGE_DONE && error == NULL)
	{
		error = run_recoverably(take_turn, &maintenance);
		SPI_commit();
	}
	return error;
}
