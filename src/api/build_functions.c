/*
 * build_functions.c
 *	  Building, merging and dropping segments, as SQL functions.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/values.h"
#include "base/compat.h"
#include "citus/reports.h"
#include "job/progress.h"
#include "lifecycle/commands.h"
#include "verify/verify.h"

PG_FUNCTION_INFO_V1(cuboid_cube_build);
PG_FUNCTION_INFO_V1(cuboid_cube_fold);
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

static char *
optional_text(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(argument));
}

static Bounds
bounds_arguments(FunctionCallInfo fcinfo)
{
	return (Bounds){optional_text(fcinfo, ARGUMENT_START), optional_text(fcinfo, ARGUMENT_END)};
}

static Datum
job_result(FunctionCallInfo fcinfo, int64 job)
{
	fcinfo->isnull = job == 0;
	return Int64GetDatum(job);
}

PGDLLEXPORT Datum
cuboid_cube_build(PG_FUNCTION_ARGS)
{
	bool force = !PG_ARGISNULL(ARGUMENT_FORCE) && PG_GETARG_BOOL(ARGUMENT_FORCE);

	return job_result(fcinfo,
					  command_build(cube_name_argument(fcinfo), bounds_arguments(fcinfo), force));
}

PGDLLEXPORT Datum
cuboid_cube_fold(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(command_fold(cube_name_argument(fcinfo)));
}

PGDLLEXPORT Datum
cuboid_cube_merge(PG_FUNCTION_ARGS)
{
	return job_result(fcinfo, command_merge(cube_name_argument(fcinfo), bounds_arguments(fcinfo)));
}

PGDLLEXPORT Datum
cuboid_cube_purge(PG_FUNCTION_ARGS)
{
	return job_result(fcinfo, command_purge(cube_name_argument(fcinfo), bounds_arguments(fcinfo)));
}

PGDLLEXPORT Datum
cuboid_cube_optimize(PG_FUNCTION_ARGS)
{
	return job_result(fcinfo, command_optimize(cube_name_argument(fcinfo)));
}

PGDLLEXPORT Datum
cuboid_cube_maintain(PG_FUNCTION_ARGS)
{
	command_maintain(optional_text(fcinfo, ARGUMENT_NAME),
					 castNode(CallContext, fcinfo->context)->atomic);
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_cube_verify(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_require_owned(cube_name_argument(fcinfo));

	cube_require_model(cube);
	if (cube->distributed)
		return shards_cube_verify(fcinfo, cube);
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(Fault, fault, cube_faults(cube))
	{
		Datum values[] = {Int64GetDatum(fault->segment != NULL ? fault->segment->id : 0),
						  UInt64GetDatum(fault->cuboid != NULL ? fault->cuboid->id : 0),
						  CStringGetTextDatum(fault->description)};

		emit_row(fcinfo, values, (bool[]){fault->segment == NULL, fault->cuboid == NULL, false});
	}
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_running_jobs(PG_FUNCTION_ARGS)
{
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

		emit_row(fcinfo, values, (bool[lengthof(values)]){0});
	}
	return (Datum) 0;
}
