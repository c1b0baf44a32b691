/*
 * formula.c
 *	  What a chain computes, as steps.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "calendar/fields.h"
#include "calendar/formula.h"
#include "query/expr.h"

#define MAX_STEPS_PER_LINK 7
#define MAX_LINK_ARGUMENTS 3

/* A longer shift could leave the calendar, even from an ordinary time. */
#define MAX_SHIFT_MONTHS 4000
#define MAX_SHIFT (INT64CONST(120000) * USECS_PER_DAY)

#define UNIX_EPOCH ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

#define RESOLUTION_SAMPLES 4

/* What became of a link. */
typedef enum Outcome
{
	NOT_FOLLOWED,
	FOLLOWED,
	FOLLOWED_LAST /* the value is no time any more */
} Outcome;

typedef struct Compiler
{
	Formula *formula;
	const TimeChain *chain;
	OperandValue value_of;
	void *argument;

	/* The link at hand. */
	int position;
	const Link *link;
	Oid type; /* of its input */
	Const *operands[MAX_LINK_ARGUMENTS];
} Compiler;

Const *
constant_operand(Expr *operand, void *unused)
{
	return IsA(operand, Const) ? (Const *) operand : NULL;
}

static void
add_step(Compiler *compiler, Step step)
{
	compiler->formula->steps[compiler->formula->step_count++] = step;
}

static Outcome
add_within(Compiler *compiler, int64 start, int64 end)
{
	add_step(compiler, (Step){STEP_WITHIN, .start = start, .end = end});
	return FOLLOWED_LAST;
}

static Outcome
add_constant(Compiler *compiler)
{
	return add_within(compiler, DT_NOBEGIN, DT_NOBEGIN);
}

static Zone
session_zone(void)
{
	return (Zone){.rules = session_timezone};
}

/* Only a timestamptz has a local time to go to and to come from. */
static void
add_zone_step(Compiler *compiler, Oid type, StepKind kind, Zone zone)
{
	if (type == TIMESTAMPTZOID)
		add_step(compiler, (Step){kind, .zone = zone});
}

static Oid
operand_type(const Const *operand)
{
	return getBaseType(operand->consttype);
}

/* The zone that an argument names, or the session's if the link has no such argument. */
static bool
read_zone(const Compiler *compiler, int position, Zone *zone)
{
	*zone = session_zone();
	if (position >= list_length(compiler->link->arguments) || position == compiler->link->input)
		return true;

	const Const *operand = compiler->operands[position];

	if (operand_type(operand) != INTERVALOID)
		return zone_by_name(TextDatumGetCString(operand->constvalue), zone);

	const Interval *offset = DatumGetIntervalP(operand->constvalue);

	*zone = (Zone){.fixed_offset = offset->time / USECS_PER_SEC * USECS_PER_SEC};
	return offset->month == 0 && offset->day == 0 && offset->time > -USECS_PER_DAY &&
		   offset->time < USECS_PER_DAY;
}

static Outcome
follow_cast(Compiler *compiler)
{
	Oid to = type_of(compiler->link->node);

	add_zone_step(compiler, compiler->type, STEP_TO_LOCAL, session_zone());
	add_zone_step(compiler, to, STEP_FROM_LOCAL, session_zone());
	if (to == DATEOID || to == TIMEOID)
		add_step(compiler, (Step){to == DATEOID ? STEP_FLOOR : STEP_REMAINDER, .unit = DAY_UNIT});
	return FOLLOWED;
}

static Outcome
follow_zone(Compiler *compiler)
{
	Zone zone;

	if (!read_zone(compiler, 0, &zone))
		return NOT_FOLLOWED;
	add_step(compiler, (Step){compiler->type == TIMESTAMPTZOID ? STEP_TO_LOCAL : STEP_FROM_LOCAL,
							  .zone = zone});
	return FOLLOWED;
}

/* A timestamptz goes to its local time and back, once for the months and once for the days. */
static void
add_local_shift(Compiler *compiler, Zone zone, StepKind kind, int64 amount)
{
	if (amount == 0)
		return;
	add_zone_step(compiler, compiler->type, STEP_TO_LOCAL, zone);
	add_step(compiler, (Step){kind, .amount = amount});
	add_zone_step(compiler, compiler->type, STEP_FROM_LOCAL, zone);
}

static Outcome
follow_shift(Compiler *compiler, int64 sign)
{
	const Const *operand = compiler->operands[1];
	Interval by = {0};
	Zone zone;

	if (operand_type(operand) == INTERVALOID)
		by = *DatumGetIntervalP(operand->constvalue);
	else if (operand_type(operand) == INT4OID)
		by.day = DatumGetInt32(operand->constvalue);
	else
		return NOT_FOLLOWED;
	if (llabs(by.month) > MAX_SHIFT_MONTHS || llabs(by.day) > MAX_SHIFT / USECS_PER_DAY ||
		by.time > MAX_SHIFT || by.time < -MAX_SHIFT || !read_zone(compiler, 2, &zone))
		return NOT_FOLLOWED;
	add_local_shift(compiler, zone, STEP_ADD_MONTHS, sign * by.month);
	add_local_shift(compiler, zone, STEP_ADD, sign * by.day * USECS_PER_DAY);
	if (by.time != 0)
		add_step(compiler, (Step){STEP_ADD, .amount = sign * by.time});
	return FOLLOWED;
}

static int
field_operand(const Const *name)
{
	return field_number(TextDatumGetCString(name->constvalue));
}

static Outcome
follow_truncation(Compiler *compiler)
{
	Field field;
	Zone zone;

	if (!field_truncated(field_operand(compiler->operands[0]), &field) ||
		!read_zone(compiler, 2, &zone))
		return NOT_FOLLOWED;
	if (compiler->type == TIMESTAMPTZOID && !unit_has_whole_days(&field.unit))
	{
		add_step(compiler, (Step){STEP_FLOOR_LOCAL, zone, .unit = field.unit});
		return FOLLOWED;
	}
	add_zone_step(compiler, compiler->type, STEP_TO_LOCAL, zone);
	add_step(compiler, (Step){field.is_whole ? STEP_FLOOR : STEP_FIELD, .unit = field.unit});
	if (!field.is_whole)
		return FOLLOWED_LAST;
	add_zone_step(compiler, compiler->type, STEP_FROM_LOCAL, zone);
	return FOLLOWED;
}

static Outcome
follow_bin(Compiler *compiler)
{
	const Interval *stride = DatumGetIntervalP(compiler->operands[0]->constvalue);
	int64 origin = DatumGetTimestamp(compiler->operands[2]->constvalue);

	if (stride->month != 0 || llabs(stride->day) > MAX_SHIFT / USECS_PER_DAY ||
		stride->time > MAX_SHIFT || stride->time < -MAX_SHIFT || !time_is_ordinary(origin))
		return NOT_FOLLOWED;

	int64 width = stride->day * USECS_PER_DAY + stride->time;

	if (width <= 0)
		return NOT_FOLLOWED;
	add_step(compiler, (Step){STEP_FLOOR, .unit = {width, origin % width}});
	return FOLLOWED;
}

/* Sets the link at hand.  Returns how many of its operands are unknown, and how many are NULL. */
static void
enter_link(Compiler *compiler, int position, int *unknown, int *null)
{
	const Link *link = list_nth(compiler->chain->links, position);

	Assert(list_length(link->arguments) <= MAX_LINK_ARGUMENTS);
	compiler->position = position;
	compiler->link = link;
	compiler->type = link_input_type(link);
	*unknown = *null = 0;
	for (int i = 0; i < list_length(link->arguments) && link->kind != LINK_WHOLE_DAYS; i++)
	{
		if (i == link->input)
			continue;
		compiler->operands[i] =
			compiler->value_of(list_nth(link->arguments, i), compiler->argument);
		*unknown += compiler->operands[i] == NULL;
		*null += compiler->operands[i] != NULL && compiler->operands[i]->constisnull;
	}
}

/* A difference of times has less than a day in its other fields, so its days are rounded ones. */
static bool
add_arithmetic(const Compiler *compiler, MonotonicCalls *calls)
{
	int field = compiler->link->kind == LINK_EXTRACT ? field_operand(compiler->operands[0]) : -1;

	if (compiler->link->kind != LINK_MONOTONIC && field != DTK_EPOCH && field != DTK_DAY)
		return false;
	if (!monotonic_add(calls, compiler->link, compiler->operands))
		return false;
	if (field == DTK_DAY)
		monotonic_declare_whole(calls);
	return true;
}

/* The link at hand gives a number or an interval, and is the first of the calls. */
static Outcome
follow_arithmetic(Compiler compiler, Link first, MonotonicCalls *calls)
{
	int unknown = 0;
	int null = 0;

	for (bool added = monotonic_add(calls, &first, compiler.operands);
		 added && compiler.position + 1 < list_length(compiler.chain->links);)
	{
		enter_link(&compiler, compiler.position + 1, &unknown, &null);
		if (unknown > 0)
			return add_constant(&compiler);
		added = null == 0 && add_arithmetic(&compiler, calls);
	}

	Expr *last = monotonic_finish(calls);

	if (last == NULL)
		return NOT_FOLLOWED;
	add_step(&compiler, (Step){STEP_MONOTONIC, .calls = calls});
	compiler.formula->node = last;
	compiler.formula->may_fail = true;
	return FOLLOWED_LAST;
}

static Outcome
follow_minus(Compiler *compiler)
{
	const Const *other = compiler->operands[1 - compiler->link->input];

	if (!type_is_time(operand_type(other)))
		return follow_shift(compiler, -1);
	if (compiler->type == DATEOID || !time_is_ordinary(DatumGetTimestamp(other->constvalue)))
		return NOT_FOLLOWED;
	return follow_arithmetic(*compiler, *compiler->link,
							 monotonic_create(DatumGetTimestamp(other->constvalue), INFINITY));
}

/* The link at hand, as it would be for a timestamp. */
static Link
local_extraction(const Compiler *compiler)
{
	Link link = *compiler->link;
	FuncExpr *call = memcpy(palloc(sizeof(FuncExpr)), link.node, sizeof(FuncExpr));

	call->funcid =
		call->funcresulttype == NUMERICOID ? F_EXTRACT_TEXT_TIMESTAMP : F_DATE_PART_TEXT_TIMESTAMP;
	link.node = (Expr *) call;
	return link;
}

static Outcome
follow_extraction(Compiler *compiler)
{
	int number = field_operand(compiler->operands[0]);
	Field field;

	if (number == DTK_EPOCH && compiler->type != DATEOID && compiler->type != TIMEOID)
		return follow_arithmetic(*compiler, local_extraction(compiler),
								 monotonic_create(UNIX_EPOCH, INFINITY));
	if (!field_extracted(number, &field) ||
		compiler->type == (unit_has_whole_days(&field.unit) ? TIMEOID : DATEOID))
		return NOT_FOLLOWED;
	add_zone_step(compiler, compiler->type, STEP_TO_LOCAL, session_zone());

	/* Quarter hours are often written as floor(extract(minute FROM at) / 15). */
	if (number == DTK_MINUTE)
	{
		add_step(compiler, (Step){STEP_REMAINDER, .unit = FIXED_UNIT(USECS_PER_HOUR)});
		if (follow_arithmetic(*compiler, local_extraction(compiler),
							  monotonic_create(0, SECS_PER_HOUR)) != NOT_FOLLOWED)
			return FOLLOWED_LAST;
	}
	add_step(compiler, (Step){STEP_FIELD, .unit = field.unit, .amount = field.cycle});
	return FOLLOWED_LAST;
}

static Outcome
follow_format(Compiler *compiler)
{
	Unit unit;

	if (!format_unit(TextDatumGetCString(compiler->operands[1]->constvalue), &unit))
		return NOT_FOLLOWED;
	add_zone_step(compiler, compiler->type, STEP_TO_LOCAL, session_zone());
	add_step(compiler, (Step){STEP_FIELD, .unit = unit});
	return FOLLOWED_LAST;
}

/* Beyond the ordinary times, all bounds on one side are alike. */
static int64
bound_of(Oid type, Datum value)
{
	return Max(DT_NOBEGIN + 1, Min(time_from_datum(type, value), DT_NOEND - 1));
}

/* Of a local time and an instant, the local time is converted. */
static Outcome
follow_comparison(Compiler *compiler)
{
	const Const *operand = compiler->operands[1 - compiler->link->input];
	int64 bound = bound_of(operand_type(operand), operand->constvalue);
	const char *name = compiler->link->name;
	Zone zone = session_zone();

	if (compiler->type != TIMESTAMPTZOID)
		add_zone_step(compiler, operand_type(operand), STEP_FROM_LOCAL, zone);
	else if (operand_type(operand) != TIMESTAMPTZOID && time_is_ordinary(bound))
		bound -= zone_at_local_time(&zone, bound)->offset;
	if (strcmp(name, "=") == 0 || strcmp(name, "<>") == 0)
		return add_within(compiler, bound, bound + 1);

	bool goes_with_later =
		(strcmp(name, "<") == 0 || strcmp(name, ">=") == 0) == (compiler->link->input == 0);

	return add_within(compiler, bound + !goes_with_later, DT_NOEND);
}

static Outcome
follow_range(Compiler *compiler)
{
	const Const *operand = compiler->operands[1 - compiler->link->input];

	if (!type_is_range(operand_type(operand)) || operand_type(operand) >= FirstGenbkiObjectId)
		return NOT_FOLLOWED;

	RangeBound lower, upper;
	bool is_empty;

	range_deserialize(lookup_type_cache(operand_type(operand), TYPECACHE_RANGE_INFO),
					  DatumGetRangeTypeP(operand->constvalue), &lower, &upper, &is_empty);
	if (is_empty)
		return add_constant(compiler);
	return add_within(
		compiler,
		lower.infinite ? DT_NOBEGIN : bound_of(compiler->type, lower.val) + !lower.inclusive,
		upper.infinite ? DT_NOEND : bound_of(compiler->type, upper.val) + upper.inclusive);
}

/* The shift keeps the time of day.  If the next link drops that, the day alone decides. */
static Outcome
follow_whole_days(Compiler compiler)
{
	Field field;
	int unknown, null;

	if (compiler.position + 1 == list_length(compiler.chain->links))
		return NOT_FOLLOWED;
	enter_link(&compiler, compiler.position + 1, &unknown, &null);
	if (compiler.link->kind == LINK_CAST
			? type_of(compiler.link->node) == DATEOID
			: compiler.link->kind == LINK_TRUNCATE && unknown + null == 0 &&
				  field_truncated(field_operand(compiler.operands[0]), &field) &&
				  unit_has_whole_days(&field.unit))
		add_step(&compiler, (Step){STEP_FLOOR, .unit = DAY_UNIT});
	return NOT_FOLLOWED;
}

/*
 * A name that is no zone fails alike at all times.  Where a column holds one, the query may well
 * leave its rows out, and the other names must still be served.
 */
static bool
has_stray_zone(const Compiler *compiler)
{
	const Link *link = compiler->link;
	int position = link->kind == LINK_AT_ZONE ? 0 : 2;

	return position < list_length(link->arguments) && position != link->input &&
		   contain_var_clause(list_nth(link->arguments, position)) &&
		   exprType(list_nth(link->arguments, position)) == TEXTOID &&
		   zone_name_is_refused(TextDatumGetCString(compiler->operands[position]->constvalue));
}

static Outcome
follow_link(Compiler *compiler, int position)
{
	int unknown, null;

	enter_link(compiler, position, &unknown, &null);

	LinkKind kind = compiler->link->kind;

	if (unknown > 0 && type_is_time(type_of(compiler->link->node)) && kind != LINK_TRUNCATE &&
		kind != LINK_BIN)
		return FOLLOWED;
	if (unknown + null > 0 || has_stray_zone(compiler))
		return add_constant(compiler);
	switch (kind)
	{
		case LINK_CAST:
			return follow_cast(compiler);
		case LINK_AT_ZONE:
			return follow_zone(compiler);
		case LINK_PLUS:
			return follow_shift(compiler, 1);
		case LINK_MINUS:
			return follow_minus(compiler);
		case LINK_TRUNCATE:
			return follow_truncation(compiler);
		case LINK_BIN:
			return follow_bin(compiler);
		case LINK_EXTRACT:
			return follow_extraction(compiler);
		case LINK_FORMAT:
			return follow_format(compiler);
		case LINK_COMPARE:
			return follow_comparison(compiler);
		case LINK_IN_RANGE:
			return follow_range(compiler);
		case LINK_IS_SET:
			return add_constant(compiler);
		case LINK_WHOLE_DAYS:
			return follow_whole_days(*compiler);
		default:
			return NOT_FOLLOWED;
	}
}

Formula *
formula_create(const TimeChain *chain, OperandValue value_of, void *argument)
{
	Formula *formula = palloc(sizeof(Formula));
	Compiler compiler = {formula, chain, value_of, .argument = argument};
	Outcome outcome = FOLLOWED;

	*formula = (Formula){
		.steps = palloc((1 + MAX_STEPS_PER_LINK * list_length(chain->links)) * sizeof(Step)),
		.node = chain->time};
	if (getBaseType(type_of(chain->time)) == DATEOID)
		add_step(&compiler, (Step){STEP_FLOOR, .unit = DAY_UNIT});
	for (int i = 0; i < list_length(chain->links) && outcome == FOLLOWED; i++)
	{
		outcome = follow_link(&compiler, i);
		if (outcome != NOT_FOLLOWED && !formula->may_fail)
			formula->node = compiler.link->node;
	}
	return formula;
}

int64
formula_resolution(Formula *formula)
{
	int64 longest = 0;
	Plateau plateau = {.end = 0};

	/* The first may be cut short, and a comparison for equality has one that is a moment long. */
	for (int i = 0; i < RESOLUTION_SAMPLES; i++)
	{
		int64 start = plateau.end;

		if (!formula_evaluate(formula, start, &plateau))
			break;
		longest = Max(longest, plateau.end - start);
	}
	return longest;
}

/* Rounding to a day does no harm before or after rounding to whole days. */
static bool
merge_floor(Unit *unit, Unit other)
{
	Unit finer = unit_length(&other) < unit_length(unit) ? other : *unit;

	if (unit_length(&other) > unit_length(unit))
		*unit = other;
	return unit_length(&finer) == 0 ||
		   (finer.width == USECS_PER_DAY && finer.origin == 0 && unit_has_whole_days(unit));
}

bool
formula_is_level(const Formula *formula, Level *level, bool *is_instant)
{
	const Step *step = formula->steps;
	const Step *end = step + formula->step_count;

	*level = (Level){0};
	*is_instant = false;
	if (formula->step_count == 1 && step->kind == STEP_FLOOR_LOCAL)
	{
		*level = (Level){step->unit, step->zone};
		*is_instant = true;
		return step->zone.rules == NULL;
	}
	if (step < end && step->kind == STEP_TO_LOCAL)
		level->zone = step++->zone;
	for (; step < end && step->kind == STEP_FLOOR; step++)
		if (!merge_floor(&level->unit, step->unit))
			return false;
	if (step < end && step->kind == STEP_FROM_LOCAL && unit_has_whole_days(&level->unit) &&
		step->zone.rules == level->zone.rules &&
		step->zone.fixed_offset == level->zone.fixed_offset)
	{
		*is_instant = true;
		step++;
	}
	return step == end && unit_length(&level->unit) > 0;
}

bool
formula_lead(const Formula *formula, int64 *start, int64 *end)
{
	*start = 0;
	*end = 1;
	for (const Step *step = formula->steps; step < formula->steps + formula->step_count; step++)
	{
		int64 slack = step->zone.rules != NULL ? OFFSET_LIMIT : llabs(step->zone.fixed_offset);

		if (step->kind > STEP_FLOOR_LOCAL || step->kind == STEP_ADD_MONTHS)
			return false;
		*start -= step->amount + slack;
		*end += slack - step->amount;
		if (step->kind == STEP_FLOOR || step->kind == STEP_FLOOR_LOCAL)
			*end += step->unit.width + 31 * USECS_PER_DAY * step->unit.months - 1;
	}
	return true;
}
