/*
 * monotonic.c
 *	  Arithmetic on a time as a number.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "calendar/monotonic.h"
#include "calendar/unit.h"
#include "query/expr.h"

#define MAX_CALLS 8
#define MAX_ARGUMENTS 2

/* Within these, no call underflows, and every type but integer holds each whole number exactly. */
#define LEAST_FACTOR 1e-9
#define GREATEST_NUMBER 9e15

typedef struct Call
{
	Expr *node;
	FmgrInfo function;
	int argument_count;
	int input;
	Datum arguments[MAX_ARGUMENTS];
	bool rounds;
	double reach; /* in seconds from the origin, within which neither it nor an earlier overflows */
} Call;

struct MonotonicCalls
{
	int count;
	Call calls[MAX_CALLS];
	MemoryContext scratch;

	/* The last call's result is at most scale * seconds + offset. */
	int64 origin;
	double reach;
	double scale;
	double offset;

	/* Plateaus tend to be equally long, and to be asked for in order. */
	int64 last_end;
	int64 value_there;
	int64 last_length;
};

MonotonicCalls *
monotonic_create(int64 origin, double reach)
{
	MonotonicCalls *calls = palloc(sizeof(MonotonicCalls));

	*calls = (MonotonicCalls){
		.scratch = AllocSetContextCreate(CurrentMemoryContext, "cuboid arithmetic", 0, 8192, 8192),
		.origin = origin,
		.reach = reach,
		.scale = 1,
		.last_end = DT_NOEND,
		.last_length = USECS_PER_MINUTE};
	return calls;
}

static double
number_of(Oid type, Datum value)
{
	switch (type)
	{
		case BOOLOID:
			return DatumGetBool(value);
		case INT2OID:
			return DatumGetInt16(value);
		case INT4OID:
			return DatumGetInt32(value);
		case INT8OID:
			return (double) DatumGetInt64(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case NUMERICOID:
			return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
		default:
			return NAN;
	}
}

/* Allows for an operand in the bound of the result.  False if it is none that can be. */
static bool
widen_bound(MonotonicCalls *calls, const char *name, const Const *operand)
{
	double size = fabs(number_of(getBaseType(operand->consttype), operand->constvalue));
	bool divides = strcmp(name, "/") == 0 || strcmp(name, "div") == 0;

	if (name[0] == '<' || name[0] == '>')
		return true;

	/* The planner writes round(x) as round(x, 0). */
	if (strcmp(name, "round") == 0 || strcmp(name, "trunc") == 0)
		return size == 0;
	if (name[0] == '+' || name[0] == '-')
	{
		calls->offset += size;
		return size <= GREATEST_NUMBER;
	}
	if (!(divides || name[0] == '*') || !(size >= LEAST_FACTOR && size <= GREATEST_NUMBER))
		return false;
	calls->scale *= divides ? 1 / size : size;
	calls->offset *= divides ? 1 / size : size;
	return true;
}

static bool
rounds_to_integer(const Link *link, Oid result)
{
	return result == BOOLOID || type_is_integer(result) ||
		   strstr("floor ceiling round trunc div", link->name) != NULL;
}

bool
monotonic_add(MonotonicCalls *calls, const Link *link, Const *const *operands)
{
	Oid result = type_of(link->node);
	Call call = {link->node, .argument_count = list_length(link->arguments), .input = link->input,
				 .rounds = link->kind == LINK_MONOTONIC && rounds_to_integer(link, result)};

	if (calls->count == MAX_CALLS || call.argument_count > MAX_ARGUMENTS || result == INT2OID ||
		result == FLOAT4OID)
		return false;
	for (int i = 0; i < call.argument_count; i++)
	{
		if (i == link->input)
			continue;
		if (link->kind == LINK_MONOTONIC && !widen_bound(calls, link->name, operands[i]))
			return false;
		call.arguments[i] = operands[i]->constvalue;
	}

	double room = (result == INT4OID ? PG_INT32_MAX : GREATEST_NUMBER) - ++calls->offset;

	if (room <= 0)
		return false;
	call.reach = calls->reach = Min(calls->reach, room / calls->scale);
	fmgr_info(IsA(link->node, FuncExpr) ? ((FuncExpr *) link->node)->funcid
										: get_opcode(((OpExpr *) link->node)->opno),
			  &call.function);
	calls->calls[calls->count++] = call;
	return true;
}

void
monotonic_declare_whole(MonotonicCalls *calls)
{
	calls->calls[calls->count - 1].rounds = true;
}

Expr *
monotonic_finish(MonotonicCalls *calls)
{
	while (calls->count > 0 && !calls->calls[calls->count - 1].rounds)
		calls->count--;
	return calls->count > 0 ? calls->calls[calls->count - 1].node : NULL;
}

static int64
value_at(MonotonicCalls *calls, int64 time)
{
	MemoryContext caller = MemoryContextSwitchTo(calls->scratch);
	Datum value = Int64GetDatum(time);
	Oid type = type_of(calls->calls[calls->count - 1].node);

	for (Call *call = calls->calls; call < calls->calls + calls->count; call++)
	{
		call->arguments[call->input] = value;
		value = call->argument_count == 1
					? FunctionCall1(&call->function, value)
					: FunctionCall2(&call->function, call->arguments[0], call->arguments[1]);
	}

	int64 result = type == NUMERICOID ? DatumGetInt64(DirectFunctionCall1(numeric_int8, value))
									  : (int64) number_of(type, value);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(calls->scratch);
	return result;
}

/* Gallops from the likely end, and then bisects.  "limit" counts as having another value. */
static int64
find_end(MonotonicCalls *calls, int64 time, int64 value, int64 limit)
{
	int64 same = time;
	int64 other = limit;
	int64 probe = time + calls->last_length - 1;

	calls->last_end = DT_NOEND;
	for (int64 leap = 1; other - same > 1;)
	{
		if (probe <= same || probe >= other)
			probe = same + (other - same) / 2;

		int64 there = value_at(calls, probe);

		if (there == value)
		{
			same = probe;
			probe += leap;
			leap = Min(leap, END_TIME / 16) * 16;
			continue;
		}
		calls->last_end = other = probe;
		calls->value_there = there;
	}
	return other;
}

int64
monotonic_evaluate(MonotonicCalls *calls, int64 time, int64 *end)
{
	int64 reach = (int64) Min(calls->calls[calls->count - 1].reach * USECS_PER_SEC, 2.0 * END_TIME);

	if (llabs(time - calls->origin) >= reach)
		return DT_NOEND;

	bool follows_last = time == calls->last_end;
	int64 value = follows_last ? calls->value_there : value_at(calls, time);

	*end = find_end(calls, time, value, Min(calls->origin + reach, END_TIME));
	if (follows_last)
		calls->last_length = *end - time;
	return value;
}
