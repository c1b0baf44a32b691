/*
 * commands.c
 *	  What a cube's owner can ask to be done with its segments, here or on the shards.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/snapmgr.h"

#include "advice/optimize.h"
#include "base/compat.h"
#include "base/owner.h"
#include "base/recover.h"
#include "base/wake.h"
#include "catalog/directory.h"
#include "citus/shard_cubes.h"
#include "job/failure.h"
#include "lifecycle/commands.h"
#include "maintenance/fold.h"
#include "maintenance/maintain.h"
#include "maintenance/merge.h"
#include "maintenance/purge.h"

static void
require_writable(const char *command)
{
	PreventCommandIfReadOnly(command);
	PreventCommandIfParallelMode(command);
}

static const Cube *
lock_cube(const char *name, const char *command)
{
	const Cube *cube = NULL;

	require_writable(command);

	/* While we wait, it may be dropped, replaced or given away. */
	while (cube == NULL || cube->id != cube_require_owned(name)->id)
		cube = cube_lock_for_jobs(cube_require_owned(name));
	return cube;
}

static int64
parse_bound(const Cube *cube, char *bound, int64 if_open)
{
	if (bound == NULL)
		return if_open;

	const Axis *axis = cube_require_model(cube)->options.axis;

	if (axis == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cube \"%s\" is not partitioned", cube->name),
				errhint("Leave out the range, or set the option \"partition_by\"."));
	return axis_parse(axis, bound);
}

static Range
parse_bounds(const Cube *cube, Bounds bounds)
{
	Range range = {parse_bound(cube, bounds.start, NULL_POSITION),
				   parse_bound(cube, bounds.end, END_POSITION)};

	if (range.start >= range.end)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("range %s is empty", range_show(cube->model->options.axis, range)),
				errhint("A range includes its start and stops short of its end."));
	return range;
}

/* The bounds as any node reads them, whatever its DateStyle and TimeZone. */
static List *
bounds_for_shards(const Cube *cube, Bounds bounds)
{
	Range range = parse_bounds(cube, bounds);
	const Axis *axis = cube->model->options.axis;

	return list_make2(bounds.start != NULL ? axis_show(axis, range.start) : NULL,
					  bounds.end != NULL ? axis_show(axis, range.end) : NULL);
}

/* The background worker need not wait any longer, and may never have heard of this database. */
static void
note_success(const Cube *cube)
{
	failure_forget(cube->id);
	if (cube->model->options.auto_refresh)
		wake_upkeep();
}

int64
command_build(const char *name, Bounds bounds, bool force)
{
	const Cube *cube = lock_cube(name, "cube_build()");

	cube_require_model(cube);
	if (cube->distributed)
		return shards_job(cube, "build",
						  lappend(bounds_for_shards(cube, bounds), force ? "true" : "false"));

	BuildRequest request = {.range = parse_bounds(cube, bounds),
							.force = force,
							.by_hand = bounds.start != NULL && bounds.end != NULL};
	int64 job = maintenance_run(cube, request);

	note_success(cube);
	return job;
}

int64
command_fold(const char *name)
{
	const Cube *cube = lock_cube(name, "cube_fold()");

	cube_require_model(cube);
	if (cube->distributed)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot fold distributed cube \"%s\" by itself", cube->name),
				errhint("Call cube_maintain(), which folds on every shard."));

	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	int64 rows = cube_fold(cube);

	owner_restore(&caller);
	return rows;
}

int64
command_merge(const char *name, Bounds bounds)
{
	const Cube *cube = lock_cube(name, "cube_merge()");

	cube_require_model(cube);
	if (cube->distributed)
		return shards_job(cube, "merge", bounds_for_shards(cube, bounds));

	Range range = parse_bounds(cube, bounds);
	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	int64 job = cube_merge_range(cube, range);

	owner_restore(&caller);
	return job;
}

int64
command_purge(const char *name, Bounds bounds)
{
	const Cube *cube = lock_cube(name, "cube_purge()");

	if (cube->distributed)
		return shards_job(cube, "purge", bounds_for_shards(cube, bounds));
	return cube_purge_range(cube, parse_bounds(cube, bounds));
}

int64
command_optimize(const char *name)
{
	const Cube *cube = lock_cube(name, "cube_optimize()");

	cube_require_model(cube);
	if (cube->distributed)
		return shards_job(cube, "optimize", NIL);

	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	int64 job = cube_optimize(cube);

	owner_restore(&caller);
	return job;
}

/* One transaction's part in the maintenance of a cube, which others may drop in between. */
typedef struct Turn
{
	int64 cube_id;
	Maintenance *maintenance;
	bool has_more;
} Turn;

static void
take_turn(void *argument)
{
	Turn *turn = argument;

	PushActiveSnapshot(GetTransactionSnapshot());

	/* Loading the cube locks its sources, for which a drop that has this lock may be waiting. */
	Oid definition = directory_definition(turn->cube_id);

	if (OidIsValid(definition))
		LockRelationOid(definition, ShareUpdateExclusiveLock);

	const Cube *cube = cube_by_id(turn->cube_id);

	if (cube != NULL)
		cube = cube_lock_for_jobs(cube);
	turn->has_more = cube != NULL && maintenance_step(turn->maintenance, cube);
	if (cube != NULL && !turn->has_more)
		note_success(cube);
	PopActiveSnapshot();
}

/* Returns the error that stopped it, or NULL. */
static ErrorData *
maintain(int64 cube_id)
{
	const Cube *cube = cube_by_id(cube_id);

	if (cube != NULL && cube->distributed)
		return shards_maintain(cube_id);

	Turn turn = {cube_id,
				 maintenance_create((BuildRequest){.range = WHOLE_RANGE, .folds = true}, true),
				 true};
	ErrorData *error = NULL;

	while (turn.has_more && error == NULL)
	{
		error = run_recoverably(take_turn, &turn);
		SPI_commit();
	}
	return error;
}

/* A cube that fails does not keep the others waiting for their turn. */
static void
maintain_own_cubes(void)
{
	List *cubes = NIL;
	List *failed = NIL;

	/* The cached cubes do not outlive the transaction. */
	foreach_ptr(Cube, cube, cubes_all())
		if (has_privs_of_role(GetUserId(), cube->owner))
		{
			cubes = lappend(cubes, palloc(sizeof(Cube)));
			*(Cube *) llast(cubes) = (Cube){.id = cube->id, .name = pstrdup(cube->name)};
		}
	foreach_ptr(Cube, cube, cubes)
	{
		ErrorData *error = maintain(cube->id);

		if (error == NULL)
			continue;
		error->elevel = WARNING;
		ThrowErrorData(error);
		failed = lappend(failed, makeString(cube->name));
	}
	if (failed != NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg_plural("could not maintain cube \"%s\"",
							  "could not maintain cube \"%s\" and others", list_length(failed),
							  strVal(linitial(failed))),
				errdetail("The warnings give the reasons. What succeeded is committed."));
}

void
command_maintain(const char *name, bool atomic)
{
	require_writable("cube_maintain()");
	if (atomic || IsSubTransaction())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cube_maintain() cannot run inside a transaction block"),
				errdetail("It commits after each segment."),
				errhint("Send the CALL by itself, or use cube_build()."));
	SPI_connect_ext(SPI_OPT_NONATOMIC);
	if (name == NULL)
		maintain_own_cubes();
	else
	{
		ErrorData *error = maintain(cube_require_owned(name)->id);

		if (error != NULL)
			ReThrowError(error);
	}
	SPI_finish();
}
