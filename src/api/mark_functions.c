/*
 * mark_functions.c
 *	  What the triggers on sources call.
 *
 * A mark is made by the WHEN condition of an AFTER ROW trigger, which then returns false.  So no
 * event is queued, and the mark is there as soon as the row is.  The calls carry all that they
 * need: a writer never loads a cube, and is not affected by a broken one.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "changes/capture.h"
#include "freshness/marks.h"
#include "freshness/waiting.h"
#include "freshness/watch.h"

/* The arguments from here on are columns. */
#define FIRST_COLUMN 2

PG_FUNCTION_INFO_V1(cuboid_mark_source);
PG_FUNCTION_INFO_V1(cuboid_mark_fact);
PG_FUNCTION_INFO_V1(cuboid_mark_key);
PG_FUNCTION_INFO_V1(cuboid_watch);

static void
require_argument(bool valid)
{
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid argument for a mark"),
				errhint("This function is meant for the triggers that cube_create() makes."));
}

static int
valid_source(int64 source)
{
	require_argument(source >= 0 && source < MAX_SOURCES);
	return (int) source;
}

static List *
column_arguments(FunctionCallInfo fcinfo)
{
	FuncExpr *call = (FuncExpr *) fcinfo->flinfo->fn_expr;

	require_argument(call != NULL && IsA(call, FuncExpr) && !call->funcvariadic);
	return list_copy_tail(call->args, FIRST_COLUMN);
}

static void
column_values(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	for (int i = FIRST_COLUMN; i < PG_NARGS(); i++)
	{
		values[i - FIRST_COLUMN] = PG_GETARG_DATUM(i);
		nulls[i - FIRST_COLUMN] = PG_ARGISNULL(i);
	}
}

/* Also cuboid.log_write(), which needs a symbol that the library of 0.1.0 has. */
PGDLLEXPORT Datum
cuboid_mark_source(PG_FUNCTION_ARGS)
{
	if (PG_NARGS() > FIRST_COLUMN)
		PG_RETURN_INT64(capture_write(PG_GETARG_INT64(0), PG_GETARG_OID(2),
									  (ItemPointer) PG_GETARG_POINTER(3), PG_GETARG_BOOL(4)));
	if (PG_GETARG_INT64(0) != NO_MARK)
		mark_source(PG_GETARG_INT64(0), valid_source(PG_GETARG_INT32(1)));
	PG_RETURN_BOOL(false);
}

PGDLLEXPORT Datum
cuboid_mark_fact(PG_FUNCTION_ARGS)
{
	Datum values[FUNC_MAX_ARGS];
	bool nulls[FUNC_MAX_ARGS];

	require_argument(!PG_ARGISNULL(0) && !PG_ARGISNULL(1));
	if (PG_GETARG_INT64(0) == NO_MARK)
		PG_RETURN_BOOL(false);
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		char *format = text_to_cstring(PG_GETARG_TEXT_PP(1));

		fcinfo->flinfo->fn_extra = axis_create(column_arguments(fcinfo), *format ? format : NULL);
		MemoryContextSwitchTo(previous);
	}
	column_values(fcinfo, values, nulls);
	mark_position(PG_GETARG_INT64(0), axis_position(fcinfo->flinfo->fn_extra, values, nulls));
	PG_RETURN_BOOL(false);
}

/* Strict, since a key with a NULL matches no fact. */
PGDLLEXPORT Datum
cuboid_mark_key(PG_FUNCTION_ARGS)
{
	int source = valid_source(PG_GETARG_INT32(1));
	Datum values[FUNC_MAX_ARGS];
	bool nulls[FUNC_MAX_ARGS];

	if (PG_GETARG_INT64(0) == NO_MARK)
		PG_RETURN_BOOL(false);
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		List *types = NIL;

		foreach_ptr(Node, column, column_arguments(fcinfo))
			types = lappend_oid(types, exprType(column));
		fcinfo->flinfo->fn_extra = key_hasher_create(types);
		MemoryContextSwitchTo(previous);
	}
	require_argument(source != FACT_SOURCE && fcinfo->flinfo->fn_extra != NULL);
	column_values(fcinfo, values, nulls);
	mark_key(PG_GETARG_INT64(0), source, key_hash(fcinfo->flinfo->fn_extra, source, values));
	PG_RETURN_BOOL(false);
}

/* Only TRUNCATE gets here.  It shows in the fingerprint, unless it reuses the table's storage. */
PGDLLEXPORT Datum
cuboid_watch(PG_FUNCTION_ARGS)
{
	require_argument(CALLED_AS_TRIGGER(fcinfo));

	TriggerData *event = (TriggerData *) fcinfo->context;
	WatchLabel label;

	require_argument(watch_label_read(event->tg_trigger, &label));
	if (storage_is_new(event->tg_relation))
		mark_source(label.cube_id, label.source);
	return PointerGetDatum(NULL);
}
