/*
 * autopilot_functions.c
 *	  The recorded slow queries, the cubes that they call for, and the autopilot's switch.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/values.h"
#include "autopilot/counsel.h"
#include "autopilot/switch.h"
#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"
#include "lifecycle/describe.h"

PG_FUNCTION_INFO_V1(cuboid_cube_autopilot);
PG_FUNCTION_INFO_V1(cuboid_recorded_queries);
PG_FUNCTION_INFO_V1(cuboid_advised_cubes);
PG_FUNCTION_INFO_V1(cuboid_cube_reset_advice);

static Datum
interval_of(double milliseconds)
{
	Interval *interval = palloc(sizeof(Interval));

	*interval = (Interval){.time = (int64) (milliseconds * 1000)};
	return IntervalPGetDatum(interval);
}

PGDLLEXPORT Datum
cuboid_cube_autopilot(PG_FUNCTION_ARGS)
{
	autopilot_set(PG_ARGISNULL(0) ? AUTOPILOT_OFF : budget_of_text(PG_GETARG_DATUM(0)));
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_recorded_queries(PG_FUNCTION_ARGS)
{
	bool may_see = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(SlowQuery, query, may_see ? slow_queries_read() : NIL)
		emit_row(fcinfo,
				 (Datum[]){CStringGetTextDatum(query->text), Int64GetDatum(query->calls),
						   interval_of(query->milliseconds), TimestampTzGetDatum(query->latest)},
				 (bool[4]){0});
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_advised_cubes(PG_FUNCTION_ARGS)
{
	List *names = NIL;

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(AdvisedCube, cube, counsel_for_user())
	{
		Creation creation = cube->creation;

		creation.name = name_claim(creation.name, &names);
		emit_row(fcinfo,
				 (Datum[]){CStringGetTextDatum(creation.name),
						   CStringGetTextDatum(describe_call(
							   "cube_replace", creation.name, creation.query,
							   json_parse(creation.options != NULL ? creation.options : "{}"))),
						   Int64GetDatum(list_length(cube->queries)), interval_of(cube->time_saved),
						   Int64GetDatum((int64) cube->bytes)},
				 (bool[5]){0});
	}
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_cube_reset_advice(PG_FUNCTION_ARGS)
{
	if (!superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to forget the recorded queries"));
	foreach_ptr(SlowQuery, query, slow_queries_read())
		slow_query_forget(query->digest);
	PG_RETURN_VOID();
}
