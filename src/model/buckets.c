/*
 * buckets.c
 *	  Calls of cuboid.bucket_of() and cuboid.bucket_start().
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"

#include "base/table.h"
#include "base/version.h"
#include "model/buckets.h"
#include "query/expr.h"

#define LEVEL_ARGUMENTS 3

static Oid
bucket_of_function(bool missing_ok)
{
	return own_function("bucket_of", (Oid[]){ANYELEMENTOID, INT8OID, INT4OID, TEXTOID},
						1 + LEVEL_ARGUMENTS, missing_ok);
}

static Expr *
make_own_call(Oid function, Oid type, List *arguments)
{
	return (Expr *) makeFuncExpr(function, type, arguments, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

Expr *
make_bucket_of(Expr *time, Unit unit, const char *zone)
{
	Assert(unit.origin == 0);
	require_current_sql("a dimension with levels of time");
	return make_own_call(bucket_of_function(false), INT8OID,
						 list_make4(time, make_bigint(unit.width),
									makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
											  Int32GetDatum(unit.months), false, true),
									makeConst(TEXTOID, -1, InvalidOid, -1,
											  CStringGetTextDatum(zone), false, false)));
}

Expr *
make_bucket_start(const Expr *bucket_of, Oid type)
{
	Oid types[] = {INT8OID, ANYELEMENTOID, INT8OID, INT4OID, TEXTOID};
	Expr *like = (Expr *) make_time_const(type, 0);

	return make_own_call(own_function("bucket_start", types, lengthof(types), false), type,
						 list_concat(list_make2(copyObjectImpl(bucket_of), like),
									 list_copy_tail(((const FuncExpr *) bucket_of)->args, 1)));
}

pg_tz *
require_zone(const char *name)
{
	pg_tz *rules = pg_tzset(name);

	if (rules == NULL || !pg_tz_acceptable(rules))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unrecognized time zone \"%s\"", name),
				errhint("Use a name from pg_timezone_names, such as \"Europe/Berlin\"."));
	return rules;
}

Level
level_of_arguments(Datum width, Datum months, Datum zone)
{
	Level level = {.unit = {.width = DatumGetInt64(width), .months = DatumGetInt32(months)}};
	char *name = TextDatumGetCString(zone);

	if (level.unit.months == 1 ? level.unit.width != 0
							   : level.unit.months != 0 || level.unit.width < USECS_PER_MINUTE ||
									 level.unit.width > USECS_PER_DAY)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid length of a bucket"),
				errhint("A bucket is one month, or from a minute to a day."));
	level.zone.rules = name[0] != '\0' ? require_zone(name) : NULL;
	return level;
}

Expr *
read_bucket_of(const Expr *expression, Level *level)
{
	const FuncExpr *call = (const FuncExpr *) expression;
	Datum arguments[LEVEL_ARGUMENTS];

	if (!IsA(expression, FuncExpr) || call->funcid != bucket_of_function(true))
		return NULL;
	for (int i = 0; i < LEVEL_ARGUMENTS; i++)
	{
		const Const *argument = list_nth(call->args, 1 + i);

		if (!IsA(argument, Const) || argument->constisnull)
			return NULL;
		arguments[i] = argument->constvalue;
	}
	*level = level_of_arguments(arguments[0], arguments[1], arguments[2]);
	return linitial(call->args);
}
