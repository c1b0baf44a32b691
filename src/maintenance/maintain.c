/*
 * maintain.c
 *	  Bringing a cube up to date: repairs, retention, a build, and merges.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/owner.h"
#include "freshness/triggers.h"
#include "maintenance/cutter.h"
#include "maintenance/fact_density.h"
#include "maintenance/fold.h"
#include "maintenance/maintain.h"
#include "maintenance/merge.h"
#include "maintenance/merge_policy.h"
#include "maintenance/purge.h"

/*
 * Every step looks at all segments, and one that builds may have to read the whole fact table.  So
 * builds, and merges, are gathered into about this many steps, or the cost would be quadratic.
 */
#define MAX_STEPS 64

typedef enum Stage
{
	STAGE_PREPARE,
	STAGE_FOLD,
	STAGE_PLAN,
	STAGE_BUILD,
	STAGE_EXPIRE,
	STAGE_MERGE,
	STAGE_DONE
} Stage;

/* It may last from one transaction to the next, so it points to nothing of the cube's. */
struct Maintenance
{
	BuildRequest request;
	bool piecemeal;
	Stage stage;
	Range builds[MAX_STEPS]; /* still to do, the next one last */
	int build_count;
	int merges_per_step;
	int64 build_job;
	int64 other_job;
};

static int erase_after = 7 * SECS_PER_DAY;

void
maintenance_define_setting(void)
{
	DefineCustomIntVariable("cuboid.erase_after",
							"How long a deleted value may stay in a cube that is kept current.",
							"The cube is then built anew.  -1 turns that off.", &erase_after,
							erase_after, -1, INT_MAX, PGC_SUSET, GUC_UNIT_S, NULL, NULL, NULL);
}

Maintenance *
maintenance_create(BuildRequest request, bool piecemeal)
{
	Maintenance *maintenance = palloc(sizeof(Maintenance));

	/* Each piece would be taken for the bounds of a segment. */
	Assert(!(piecemeal && request.by_hand));
	*maintenance =
		(Maintenance){.request = request,
					  .piecemeal = piecemeal,
					  .stage = range_is_empty(request.range) ? STAGE_FOLD : STAGE_PREPARE};
	return maintenance;
}

static int
per_step(int count)
{
	return (count + MAX_STEPS - 1) / MAX_STEPS;
}

static void
note_job(int64 *last, int64 job)
{
	if (job != 0)
		*last = job;
}

/* Retention comes first too, so that nothing is rebuilt only to be dropped. */
static Stage
prepare(Maintenance *maintenance, const Cube *cube)
{
	foreach_ptr(Store, store, cube_stores(cube))
		segments_discard_corrupt(store);

	/* Mending a trigger blocks writers, so it gets a commit before anything slow. */
	if (maintenance->piecemeal)
		triggers_install(cube);
	note_job(&maintenance->other_job, cube_expire(cube));
	return maintenance->request.folds ? STAGE_FOLD : STAGE_PLAN;
}

/* Whoever accepts a stale answer gets that of the segments alone, so those must be built. */
static Stage
fold(Maintenance *maintenance, const Cube *cube)
{
	if (cube->model->options.allow_stale)
		maintenance->request.folds = false;
	else
		cube_fold(cube);
	return range_is_empty(maintenance->request.range) ? STAGE_DONE : STAGE_PLAN;
}

/* A piece for each cut that has rows.  A gap goes with the segment before it. */
static List *
add_pieces(List *pieces, Range range, List *cuts, const Density *densities, int count)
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
			pieces = ranges_append(pieces, (Range){range.start, cut->start});
			range.start = cut->start;
		}
		has_rows = true;
	}
	return ranges_append(pieces, range);
}

/*
 * Ranges that can be built one after another.  One that meets a stale segment rebuilds all of it,
 * and leaves nothing to do for the others that do.
 */
static List *
pieces_to_build(const Inventory *inventory, Work work)
{
	const Cube *cube = inventory->store->cube;
	int count;
	Density *densities = fact_densities(cube->model, work.ranges, &count);
	Cutter cutter =
		cutter_create(cube->model, inventory_without(inventory, work.dropped), densities, count);
	List *pieces = NIL;

	foreach_ptr(Range, range, work.ranges)
		pieces = add_pieces(pieces, *range, cutter_cut(&cutter, *range, densities, count),
							densities, count);
	return pieces;
}

/* Only building all of a cube at once starts its dictionaries anew. */
static bool
is_due_for_erasure(const Inventory *inventory)
{
	const Ledger *ledger = inventory->ledger;

	return erase_after >= 0 && inventory->store->model->options.auto_refresh && ledger != NULL &&
		   ledger->residue_since != 0 &&
		   GetCurrentTimestamp() - ledger->residue_since >= erase_after * USECS_PER_SEC;
}

/* NIL if there is nothing to build.  May make the request more thorough. */
static List *
plan_pieces(BuildRequest *request, const Cube *cube)
{
	Inventory *inventory = inventory_take(cube->store);

	/* Which ranges were built cannot be told in today's terms. */
	request->only_built &= !is_of_former_definition(inventory);
	request->force |= is_due_for_erasure(inventory);
	if (!request->folds)
		inventory_trace(inventory);

	Work work = refresh_plan(inventory, *request);
	List *pieces = cube->model->options.axis != NULL && !request->force && work.ranges != NIL
					   ? pieces_to_build(inventory, work)
					   : NIL;

	inventory_release(inventory);

	/* Even with no segment to build, there may be stored lookups and marks to see to. */
	if (pieces == NIL &&
		(work.ranges != NIL || work.dropped != NIL || cube->lookups != NIL || !request->folds))
		return list_make1(&request->range);
	return pieces;
}

static Stage
plan(Maintenance *maintenance, const Cube *cube)
{
	List *pieces = maintenance->piecemeal ? plan_pieces(&maintenance->request, cube)
										  : list_make1(&maintenance->request.range);
	int count = list_length(pieces);

	for (int first = 0; first < count; first += per_step(count))
	{
		const Range *oldest = list_nth(pieces, first);
		const Range *newest = list_nth(pieces, Min(first + per_step(count), count) - 1);

		Assert(maintenance->build_count < MAX_STEPS);
		maintenance->builds[maintenance->build_count++] = (Range){oldest->start, newest->end};
	}
	return count > 0 ? STAGE_BUILD : STAGE_EXPIRE;
}

/* The newest rows are the most wanted, and they tell what has expired. */
static Stage
build(Maintenance *maintenance, const Cube *cube)
{
	BuildRequest request = maintenance->request;

	request.range = maintenance->builds[--maintenance->build_count];
	note_job(&maintenance->build_job, cube_refresh(cube, request));
	return maintenance->build_count > 0 ? STAGE_BUILD : STAGE_EXPIRE;
}

static Stage
expire(Maintenance *maintenance, const Cube *cube)
{
	note_job(&maintenance->other_job, cube_expire(cube));
	return STAGE_MERGE;
}

static Stage
merge(Maintenance *maintenance, const Cube *cube)
{
	if (!merge_policy_applies(&cube->model->options,
							  range_holds(maintenance->request.range, WHOLE_RANGE)))
		return STAGE_DONE;

	Inventory *inventory = inventory_take(cube->store);
	List *runs = merge_candidates(inventory);

	maintenance->merges_per_step = Max(maintenance->merges_per_step, per_step(list_length(runs)));

	int64 job = merge_runs(inventory, list_truncate(runs, maintenance->merges_per_step));

	note_job(&maintenance->other_job, job);
	return job != 0 ? STAGE_MERGE : STAGE_DONE;
}

bool
maintenance_step(Maintenance *maintenance, const Cube *cube)
{
	static Stage (*const steps[])(Maintenance *, const Cube *) = {
		[STAGE_PREPARE] = prepare, [STAGE_FOLD] = fold,		[STAGE_PLAN] = plan,
		[STAGE_BUILD] = build,	   [STAGE_EXPIRE] = expire, [STAGE_MERGE] = merge};
	OwnerSwitch caller;

	Assert(maintenance->stage != STAGE_DONE);
	cube_require_model(cube);
	owner_become(cube->owner, &caller);
	maintenance->stage = steps[maintenance->stage](maintenance, cube);
	owner_restore(&caller);
	return maintenance->stage != STAGE_DONE;
}

int64
maintenance_job(const Maintenance *maintenance)
{
	return maintenance->build_job != 0 ? maintenance->build_job : maintenance->other_job;
}

int64
maintenance_run(const Cube *cube, BuildRequest request)
{
	Maintenance *maintenance = maintenance_create(request, false);

	while (maintenance_step(maintenance, cube))
		CHECK_FOR_INTERRUPTS();
	return maintenance_job(maintenance);
}
