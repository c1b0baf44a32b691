/*
 * time_grain.c
 *	  How much of a timestamp an expression keeps, or needs.
 *
 * Only timestamps without a time zone are known here: their grains nest, whatever the settings.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "query/expr.h"
#include "query/time_grain.h"

static const Const *
as_constant(const Expr *expression)
{
	const Const *constant = (const Const *) expression;

	return IsA(expression, Const) && !constant->constisnull ? constant : NULL;
}

/* The DTK_ number of the unit that is the call's first argument, or -1. */
static int
unit_of(const FuncExpr *call)
{
	const Const *unit = as_constant(linitial(call->args));
	int number;

	if (unit == NULL)
		return -1;

	char *spelling = TextDatumGetCString(unit->constvalue);
	char *name = downcase_truncate_identifier(spelling, (int) strlen(spelling), false);
	int kind = DecodeUnits(0, name, &number);

	if (kind == UNKNOWN_FIELD)
		kind = DecodeSpecial(0, name, &number);
	return kind == UNITS ? number : -1;
}

static TimeGrain
unit_as_grain(int unit)
{
	switch (unit)
	{
		case DTK_MINUTE:
			return GRAIN_MINUTE;
		case DTK_HOUR:
			return GRAIN_HOUR;
		case DTK_DAY:
			return GRAIN_DAY;
		case DTK_MONTH:
			return GRAIN_MONTH;
		case DTK_QUARTER:
			return GRAIN_QUARTER;
		case DTK_YEAR:
			return GRAIN_YEAR;
		default:
			return GRAIN_NONE;
	}
}

static TimeGrain
grain_within_unit(int unit)
{
	switch (unit)
	{
		case DTK_WEEK:
		case DTK_DOW:
		case DTK_ISODOW:
		case DTK_DOY:
		case DTK_ISOYEAR:
			return GRAIN_DAY;
		case DTK_DECADE:
		case DTK_CENTURY:
		case DTK_MILLENNIUM:
			return GRAIN_YEAR;
		default:
			return unit_as_grain(unit);
	}
}

TimeGrain
grain_kept(const Expr *expression, Expr **time)
{
	const FuncExpr *call = (const FuncExpr *) expression;

	if (!IsA(expression, FuncExpr) ||
		(call->funcid != F_DATE_TIMESTAMP && call->funcid != F_DATE_TRUNC_TEXT_TIMESTAMP))
		return GRAIN_NONE;
	*time = llast(call->args);
	return call->funcid == F_DATE_TIMESTAMP ? GRAIN_DAY : unit_as_grain(unit_of(call));
}

static TimeGrain
grain_starting_on(DateADT date)
{
	int year;
	int month;
	int day;

	if (DATE_NOT_FINITE(date))
		return GRAIN_YEAR;
	j2date(date + POSTGRES_EPOCH_JDATE, &year, &month, &day);
	return day > 1			? GRAIN_DAY
		   : month % 3 != 1 ? GRAIN_MONTH
		   : month > 1		? GRAIN_QUARTER
							: GRAIN_YEAR;
}

static TimeGrain
grain_starting_at(Timestamp time)
{
	if (TIMESTAMP_NOT_FINITE(time))
		return GRAIN_YEAR;
	if (time % USECS_PER_DAY == 0)
		return grain_starting_on((DateADT) (time / USECS_PER_DAY));
	return time % USECS_PER_HOUR == 0	  ? GRAIN_HOUR
		   : time % USECS_PER_MINUTE == 0 ? GRAIN_MINUTE
										  : GRAIN_NONE;
}

/* The coarsest grain of which a date or timestamp is known to be a start. */
static TimeGrain
grain_of_bound(const Expr *bound)
{
	const Const *constant = as_constant(bound);
	Expr *time;

	if (getBaseType(type_of(bound)) == DATEOID)
		return constant ? grain_starting_on(DatumGetDateADT(constant->constvalue)) : GRAIN_DAY;
	if (constant != NULL)
		return grain_starting_at(DatumGetTimestamp(constant->constvalue));
	if (IsA(bound, FuncExpr) && ((const FuncExpr *) bound)->funcid == F_TIMESTAMP_DATE)
		return GRAIN_DAY;
	return grain_kept(bound, &time);
}

/* Only the comparisons of a half-open range treat a whole grain alike. */
static TimeGrain
grain_compared(const OpExpr *test, Expr **time)
{
	switch (test->opfuncid)
	{
		case F_TIMESTAMP_GE:
		case F_TIMESTAMP_LT:
		case F_TIMESTAMP_GE_DATE:
		case F_TIMESTAMP_LT_DATE:
			*time = linitial(test->args);
			return grain_of_bound(lsecond(test->args));
		case F_TIMESTAMP_LE:
		case F_TIMESTAMP_GT:
		case F_DATE_LE_TIMESTAMP:
		case F_DATE_GT_TIMESTAMP:
			*time = lsecond(test->args);
			return grain_of_bound(linitial(test->args));
		default:
			return GRAIN_NONE;
	}
}

TimeGrain
grain_needed(const Expr *call, Expr **time)
{
	const FuncExpr *function = (const FuncExpr *) call;

	if (IsA(call, OpExpr))
		return grain_compared((const OpExpr *) call, time);
	if (!IsA(call, FuncExpr) || (function->funcid != F_DATE_TRUNC_TEXT_TIMESTAMP &&
								 function->funcid != F_EXTRACT_TEXT_TIMESTAMP &&
								 function->funcid != F_DATE_PART_TEXT_TIMESTAMP))
		return grain_kept(call, time);
	*time = llast(function->args);
	return grain_within_unit(unit_of(function));
}
