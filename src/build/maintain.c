/*
 * maintain.c
 *	  Bringing a cube up to date: retention, a build, and merges.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/role.h"
#include "build/cutter.h"
#include "build/maintain.h"
#include "build/ranges.h"
#include "build/survey.h"
#include "build/tidy.h"
#include "freshness/triggers.h"

/* Retention comes first too, so that nothing is rebuilt only to be dropped. */
int64
cube_update(const Cube *cube, BuildRequest request)
{
	int64 before = cube_expire(cube);
	int64 build = cube_refresh(cube, request);
	int64 after = cube_expire(cube);
	int64 last = Max(before, after);

	for (int64 merge;
		 (merge = cube_auto_merge(cube, range_holds(request.range, WHOLE_RANGE))) != 0;)
		last = merge;
	return build != 0 ? build : last;
}

/* One transaction of a maintenance.  Others may change or drop the cube between two of them. */
typedef struct Turn
{
	const Cube *cube;
	RoleSwitch caller;
	MemoryContext outer;
} Turn;

static bool
turn_begin(Turn *turn, int64 cube_id)
{
	PushActiveSnapshot(GetTransactionSnapshot());
	turn->cube = cube_by_id(cube_id);
	if (turn->cube != NULL)
		turn->cube = cube_lock_for_jobs(turn->cube);
	if (turn->cube == NULL)
	{
		PopActiveSnapshot();
		return false;
	}
	cube_require_model(turn->cube);
	turn->caller = role_become(turn->cube->owner);
	turn->outer = MemoryContextSwitchTo(TopTransactionContext);
	return true;
}

static void
turn_commit(Turn *turn)
{
	MemoryContextSwitchTo(turn->outer);
	role_restore(turn->caller);
	PopActiveSnapshot();
	SPI_commit();
}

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
	if (cube->model->options.axis == NULL)
		return NIL;

	Inventory *inventory = inventory_take(cube);
	Work work = refresh_plan(inventory, (BuildRequest){WHOLE_RANGE});
	int count;
	Density *densities = survey_densities(cube->model, work.ranges, &count);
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

void
cube_maintain_in_steps(int64 cube_id)
{
	Turn turn;

	/* Mending a trigger blocks writers, so it is committed before anything slow. */
	if (!turn_begin(&turn, cube_id))
		return;
	triggers_install(turn.cube);
	cube_expire(turn.cube);
	turn_commit(&turn);

	if (!turn_begin(&turn, cube_id))
		return;

	List *steps = plan_steps(turn.cube, turn.outer);

	/* The newest rows are the most wanted, and they tell what has expired. */
	for (int i = Max(list_length(steps), 1) - 1; i >= 0; i--)
	{
		cube_refresh(turn.cube,
					 (BuildRequest){steps != NIL ? *(Range *) list_nth(steps, i) : WHOLE_RANGE});
		turn_commit(&turn);
		if (!turn_begin(&turn, cube_id))
			return;
	}
	cube_expire(turn.cube);
	while (cube_auto_merge(turn.cube, true) != 0)
	{
		turn_commit(&turn);
		if (!turn_begin(&turn, cube_id))
			return;
	}
	turn_commit(&turn);
}
