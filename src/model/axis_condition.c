/*
 * axis_condition.c
 *	  The test that selects the rows of a range.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/date.h"

#include "model/axis_condition.h"
#include "model/axis_internal.h"
#include "query/expr.h"

static Expr *
both(Expr *a, Expr *b)
{
	return make_andclause(list_make2(a, b));
}

static Expr *
either(Expr *a, Expr *b)
{
	return make_orclause(list_make2(a, b));
}

/* The rows, but for NULLs, whose first column lies below a position, or from it on. */
static Expr *
first_column_side(const Axis *axis, int64 position, bool below)
{
	Expr *column = linitial(axis->columns);

	if (position <= axis->first || position > axis->last)
		return below == (position > axis->last)
				   ? make_null_test(copyObjectImpl(column), IS_NOT_NULL)
				   : (Expr *) makeBoolConst(false, false);
	return make_comparison(column, below ? BTLessStrategyNumber : BTGreaterEqualStrategyNumber,
						   axis_value_at(axis, axis_step_up(axis, position)));
}

/* The same for all the columns. */
static Expr *
side(const Axis *axis, int64 position, bool below)
{
	if (list_length(axis->columns) == 1 || position <= FIRST_MINUTE || position >= END_MINUTE ||
		position % MINUTES_PER_DAY == 0)
		return first_column_side(axis, position, below);

	int64 day = round_down(position, MINUTES_PER_DAY);
	Expr *today = first_column_side(axis, day, below);
	Expr *tomorrow = first_column_side(axis, day + MINUTES_PER_DAY, below);
	Expr *time = lsecond(axis->columns);
	Const *bound = makeConst(TIMEOID, -1, InvalidOid, sizeof(TimeADT),
							 TimeADTGetDatum((position - day) * USECS_PER_MINUTE), false, true);

	if (!below)
		return both(today,
					either(tomorrow, make_comparison(time, BTGreaterEqualStrategyNumber, bound)));
	return both(tomorrow, either(today, either(make_comparison(time, BTLessStrategyNumber, bound),
											   make_null_test(copyObjectImpl(time), IS_NULL))));
}

static Expr *
range_condition(const Axis *axis, Range range)
{
	if (range.start >= range.end)
		return (Expr *) makeBoolConst(false, false);
	if (range.start == NULL_POSITION)
		return either(make_null_test(copyObjectImpl(linitial(axis->columns)), IS_NULL),
					  side(axis, range.end, true));
	if (range.end == END_POSITION)
		return side(axis, range.start, false);
	if (range.start <= axis->first)
		return side(axis, range.end, true);
	return both(side(axis, range.start, false), side(axis, range.end, true));
}

Expr *
axis_condition(const Axis *axis, Range range)
{
	if (range.start == NULL_POSITION && range.end == END_POSITION)
		return NULL;
	return (Expr *) eval_const_expressions(NULL, (Node *) range_condition(axis, range));
}
