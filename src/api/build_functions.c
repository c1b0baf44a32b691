/*
 * build_functions.c
 *	  Building, merging and dropping segments, as SQL functions.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "advice/optimize.h"
#include "api/values.h"
#include "base/compat.h"
#include "base/owner.h"
#include "maintenance/maintain.h"
#include "model/ranges.h"
#include "maintenance/reorganize.h"
#include "verify/verify.h"
#include "citus/reports.h"
#include "citus/shard_cubes.h"

PG_FUNCTION_INFO_V1(cuboid_cube_build);
PG_FUNCTION_INFO_V1(cuboid_cube_merge);
PG_FUNCTION_INFO_V1(cuboid_cube_purge);
PG_FUNCTION_INFO_V1(cuboid_cube_optimize);
PG_FUNCTION_INFO_V1(cuboid_cube_maintain);
PG_FUNCTION_INFO_V1(cuboid_cube_verify);
PG_FUNCTION_INFO_V1(cuboid_running_jobs);

enum
{
	ARGUMENT_NAME,
	ARGUMENT_START,
	ARGUMENT_END,
	ARGUMENT_FORCE
};

static void
require_writable(const char *command)
{
	PreventCommandIfReadOnly(command);
	PreventCommandIfParallelMode(command);
}

static const Cube *
cube_argument(FunctionCallInfo fcinfo, const char *command)
{
	require_writable(command);

	char *name = cube_name_argument(fcinfo);
	const Cube *cube = NULL;

	/* While we wait, it may be dropped, replaced or given away. */
	while (cube == NULL || cube->id != cube_require_owned(name)->id)
		cube = cube_lock_for_jobs(cube_require_owned(name));
	return cube;
}

static int64
bound_argument(FunctionCallInfo fcinfo, int argument, const Cube *cube, int64 if_null)
{
	if (PG_ARGISNULL(argument))
		return if_null;

	const Axis *axis = cube_require_model(cube)->options.axis;

	if (axis == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cube \"%s\" is not partitioned", cube->name),
				errhint("Leave out the range, or set the option \"partition_by\"."));
	return axis_parse(axis, text_to_cstring(PG_GETARG_TEXT_PP(argument)));
}

static Range
range_arguments(FunctionCallInfo fcinfo, const Cube *cube)
{
	Range range = {bound_argument(fcinfo, ARGUMENT_START, cube, NULL_POSITION),
				   bound_argument(fcinfo, ARGUMENT_END, cube, END_POSITION)};

	if (range.start >= range.end)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("range %s is empty", range_show(cube->model->options.axis, range)),
				errhint("A range includes its start and stops short of its end."));
	return range;
}

static Datum
job_result(FunctionCallInfo fcinfo, int64 job)
{
	fcinfo->isnull = job == 0;
	return Int64GetDatum(job);
}

/* The bounds as any node reads them, whatever its DateStyle and TimeZone. */
static List *
bounds_for_shards(FunctionCallInfo fcinfo, const Cube *cube)
{
	Range range = range_arguments(fcinfo, cube);
	const Axis *axis = cube->model->options.axis;

	return list_make2(PG_ARGISNULL(ARGUMENT_START) ? NULL : axis_show(axis, range.start),
					  PG_ARGISNULL(ARGUMENT_END) ? NULL : axis_show(axis, range.end));
}

PGDLLEXPORT Datum
cuboid_cube_build(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_argument(fcinfo, "cube_build()");

	cube_require_model(cube);

	BuildRequest request = {
		.range = range_arguments(fcinfo, cube),
		.force = !PG_ARGISNULL(ARGUMENT_FORCE) && PG_GETARG_BOOL(ARGUMENT_FORCE),
		.by_hand = !PG_ARGISNULL(ARGUMENT_START) && !PG_ARGISNULL(ARGUMENT_END)};

	if (cube->distributed)
		return job_result(fcinfo, shards_job(cube, "build",
											 lappend(bounds_for_shards(fcinfo, cube),
													 request.force ? "true" : "false")));

	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	int64 job = cube_update(cube, request);

	owner_restore(&caller);
	return job_result(fcinfo, job);
}

PGDLLEXPORT Datum
cuboid_cube_merge(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_argument(fcinfo, "cube_merge()");

	cube_require_model(cube);
	if (cube->distributed)
		return job_result(fcinfo, shards_job(cube, "merge", bounds_for_shards(fcinfo, cube)));

	Range range = range_arguments(fcinfo, cube);
	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	int64 job = cube_merge_range(cube, range);

	owner_restore(&caller);
	return job_result(fcinfo, job);
}

PGDLLEXPORT Datum
cuboid_cube_purge(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_argument(fcinfo, "cube_purge()");

	if (cube->distributed)
		return job_result(fcinfo, shards_job(cube, "purge", bounds_for_shards(fcinfo, cube)));
	return job_result(fcinfo, cube_purge_range(cube, range_arguments(fcinfo, cube)));
}

PGDLLEXPORT Datum
cuboid_cube_optimize(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_argument(fcinfo, "cube_optimize()");

	cube_require_model(cube);
	if (cube->distributed)
		return job_result(fcinfo, shards_job(cube, "optimize", NIL));

	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	int64 job = cube_optimize(cube);

	owner_restore(&caller);
	return job_result(fcinfo, job);
}

static ErrorData *
maintain(int64 id)
{
	const Cube *cube = cube_by_id(id);

	return cube != NULL && cube->distributed ? shards_maintain(id) : cube_maintain_in_steps(id);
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

PGDLLEXPORT Datum
cuboid_cube_maintain(PG_FUNCTION_ARGS)
{
	require_writable("cube_maintain()");
	if (castNode(CallContext, fcinfo->context)->atomic || IsSubTransaction())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cube_maintain() cannot run inside a transaction block"),
				errdetail("It commits after each segment."),
				errhint("Send the CALL by itself, or use cube_build()."));
	SPI_connect_ext(SPI_OPT_NONATOMIC);
	if (PG_ARGISNULL(ARGUMENT_NAME))
		maintain_own_cubes();
	else
	{
		ErrorData *error = maintain(cube_require_owned(cube_name_argument(fcinfo))->id);

		if (error != NULL)
			ReThrowError(error);
	}
	SPI_finish();
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_cube_verify(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	const Cube *cube = cube_require_owned(cube_name_argument(fcinfo));

	cube_require_model(cube);
	if (cube->distributed)
		return shards_cube_verify(fcinfo, cube);
	InitMaterializedSRF(fcinfo, 0);

	OwnerSwitch caller;

	owner_become(cube->owner, &caller);
	foreach_ptr(Fault, fault, cube_faults(cube))
	{
		Datum values[] = {Int64GetDatum(fault->segment != NULL ? fault->segment->id : 0),
						  UInt64GetDatum(fault->cuboid != NULL ? fault->cuboid->id : 0),
						  CStringGetTextDatum(fault->description)};

		tuplestore_putvalues(result->setResult, result->setDesc, values,
							 (bool[]){fault->segment == NULL, fault->cuboid == NULL, false});
	}
	owner_restore(&caller);
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_running_jobs(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(RunningJob, job, progress_read())
	{
		const Progress *progress = &job->progress;
		const Cube *cube = cube_by_id(progress->cube);

		if (cube == NULL || !cube_may_inspect(cube))
			continue;

		Datum values[] = {CStringGetTextDatum(cube->name),
						  Int64GetDatum(progress->job),
						  Int32GetDatum(job->pid),
						  TimestampTzGetDatum(progress->started),
						  CStringGetTextDatum(phase_name((Phase) progress->phase)),
						  Int32GetDatum(progress->layer),
						  Int32GetDatum(progress->cuboids_done),
						  Int32GetDatum(progress->cuboids_total),
						  Int64GetDatum(progress->rows_done),
						  Int64GetDatum(progress->rows_total)};

		tuplestore_putvalues(result->setResult, result->setDesc, values,
							 (bool[lengthof(values)]){0});
	}
	return (Datum) 0;
}
