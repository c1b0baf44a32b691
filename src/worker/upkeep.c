/*
 * upkeep.c
 *	  A worker's passes over one cube, a step at a time.
 */
#include "postgres.h"

#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/owner.h"
#include "base/version.h"
#include "job/failure.h"
#include "model/ranges.h"
#include "worker/attempt.h"
#include "worker/restoring.h"
#include "worker/upkeep.h"

#define RETRY_AFTER_YIELD SECONDS(1)

/* After a failure that could not even be recorded. */
#define RETRY_UNRECORDED SECONDS(60)

/* One transaction of a pass. */
typedef struct Step
{
	Upkeep *upkeep;
	bool is_first;
	bool has_more;
	TimestampTz retry_at; /* NEVER unless the pass must be given up and tried again */
	ErrorData *error;
} Step;

Upkeep *
upkeep_create(const Listing *listing, bool only_folds)
{
	Upkeep *upkeep = MemoryContextAlloc(TopMemoryContext, sizeof(Upkeep));

	*upkeep = (Upkeep){.cube_id = listing->id, .only_folds = only_folds, .due = NEVER};
	snprintf(upkeep->activity, sizeof(upkeep->activity), "refreshing cube \"%s\"", listing->name);
	return upkeep;
}

static void
begin_pass(Upkeep *upkeep)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(TopMemoryContext, "cuboid pass", ALLOCSET_SMALL_SIZES));

	upkeep->pass =
		maintenance_create((BuildRequest){.range = upkeep->only_folds ? EMPTY_RANGE : WHOLE_RANGE,
										  .folds = true,
										  .only_built = true},
						   true);
	upkeep->due = NEVER;
	MemoryContextSwitchTo(caller);
}

static void
end_pass(Upkeep *upkeep)
{
	if (upkeep->pass != NULL)
		MemoryContextDelete(GetMemoryChunkContext(upkeep->pass));
	upkeep->pass = NULL;
}

void
upkeep_free(Upkeep *upkeep)
{
	end_pass(upkeep);
	pfree(upkeep);
}

/* A distributed cube is kept by the workers of its nodes. */
static bool
is_kept(const Cube *cube)
{
	if (cube == NULL || cube->model == NULL || cube->distributed)
		return false;

	const CubeOptions *options = &cube->model->options;
	bool can_answer = !cube->model->sources[FACT_SOURCE].opaque || options->allow_stale;

	return options->auto_refresh && options->enabled && can_answer;
}

/* cube_lock_for_jobs(), without waiting. */
static bool
try_lock(Oid definition)
{
	return ConditionalLockRelationOid(definition, ShareUpdateExclusiveLock);
}

/* The cube, locked, or NULL if there is nothing to do for it now. */
static const Cube *
claim_cube(Step *step)
{
	const Cube *cube = cube_by_id(step->upkeep->cube_id);

	if (!is_kept(cube) || !sql_is_current())
		return NULL;
	if (step->is_first)
	{
		Failure failure = failure_read(cube->id);

		if (failure.count > 0 && failure.retry_at > GetCurrentTimestamp())
		{
			step->retry_at = failure.retry_at;
			return NULL;
		}
	}
	if (!try_lock(cube->definition))
	{
		step->retry_at = GetCurrentTimestamp() + RETRY_AFTER_YIELD;
		return NULL;
	}
	cube = cube_by_id(cube->id);
	return is_kept(cube) && segments_read(cube->store, NULL) != NIL ? cube : NULL;
}

static void
take_step(void *argument)
{
	Step *step = argument;
	const Cube *cube = claim_cube(step);

	if (cube == NULL)
		return;
	if (step->is_first)
		require_restored(cube);
	step->has_more = maintenance_step(step->upkeep->pass, cube);
	if (!step->has_more && !step->upkeep->only_folds)
		failure_forget(cube->id);
}

static void
record_failure(void *argument)
{
	Step *step = argument;
	int64 cube_id = step->upkeep->cube_id;
	Oid definition = directory_definition(cube_id);

	/* Whoever holds the lock may be mending the cube. */
	if (!OidIsValid(definition) || !try_lock(definition) ||
		!OidIsValid(directory_definition(cube_id)))
		return;

	Failure before = failure_read(cube_id);
	Failure failure = failure_record(cube_id, owner_error_message(step->error));

	step->retry_at = failure.retry_at;
	if (before.count == 0 || strcmp(before.message, failure.message) != 0)
		error_log(step->error, step->upkeep->activity);
}

static void
give_up(Step *step)
{
	step->has_more = false;
	step->retry_at = GetCurrentTimestamp() + RETRY_AFTER_YIELD;
	if (error_is_yield(step->error))
		return;

	ErrorData *error = attempt(step->upkeep->activity, record_failure, step);

	if (error == NULL || error_is_yield(error))
		return;
	error_log(error, step->upkeep->activity);
	step->retry_at = GetCurrentTimestamp() + RETRY_UNRECORDED;
}

void
upkeep_step(Upkeep *upkeep)
{
	Step step = {.upkeep = upkeep, .is_first = upkeep->pass == NULL, .retry_at = NEVER};

	if (step.is_first)
		begin_pass(upkeep);
	step.error = attempt(upkeep->activity, take_step, &step);
	if (step.error != NULL)
		give_up(&step);
	if (!step.has_more)
		end_pass(upkeep);
	if (step.retry_at != NEVER)
		upkeep->due = step.retry_at;
}
