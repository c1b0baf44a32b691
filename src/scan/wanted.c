/*
 * wanted.c
 *	  The part of the axis that a scan's filters allow.
 *
 * Whatever is not understood allows the whole axis.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "calendar/formula.h"
#include "model/ranges.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "scan/wanted.h"

/* More than any two offsets from UTC differ by. */
#define ZONE_SLACK (2 * USECS_PER_DAY)

typedef struct Analysis
{
	const Axis *axis;
	Evaluator evaluate;
	void *argument;
} Analysis;

/* The partition column, or a truncation of it, compared with a value by its type's own order. */
typedef struct Bound
{
	const Axis *axis;
	Oid type;
	Range lead;	  /* how much later than the truncation the column may be; empty for the column */
	int strategy; /* with the column on the left */
	Oid family;
	Oid left_type; /* as the operator takes them */
	Oid value_type;
	Oid collation;
} Bound;

static bool
is_axis_column(const Axis *axis, const Expr *expression)
{
	const Var *column = linitial_node(Var, axis_columns(axis));
	const Var *var = (const Var *) strip_relabeling(expression);

	return IsA(var, Var) && var->varno == column->varno && var->varattno == column->varattno;
}

static bool
read_truncation(const Axis *axis, Expr *operand, Range *lead)
{
	const TimeChain *chain = type_is_time(type_of(operand))
								 ? chain_read(&(ChainReader){linitial(axis_columns(axis)),
															 .is_operand = is_constant_operand},
											  operand)
								 : NULL;

	if (chain == NULL || !type_is_time(getBaseType(type_of(chain->time))))
		return false;

	const Formula *formula = formula_create(chain, constant_operand, NULL);

	return formula->node == chain_end(chain) && formula_lead(formula, &lead->start, &lead->end);
}

static bool
read_bound(const Axis *axis, Expr *operand, Oid operator, Oid collation, Bound *bound)
{
	const Var *column = linitial_node(Var, axis_columns(axis));
	bool is_column = is_axis_column(axis, operand);
	Range lead = EMPTY_RANGE;

	if (!(is_column || read_truncation(axis, operand, &lead)) || collation != column->varcollid)
		return false;

	TypeCacheEntry *type = lookup_type_cache(
		getBaseType(is_column ? column->vartype : type_of(operand)), TYPECACHE_BTREE_OPFAMILY);

	if (!op_in_opfamily(operator, type->btree_opf))
		return false;
	*bound = (Bound){axis, type->type_id, lead, .family = type->btree_opf, .collation = collation};
	get_op_opfamily_properties(operator, bound->family, false, &bound->strategy, &bound->left_type,
							   &bound->value_type);
	return bound->left_type == type->btree_opintype &&
		   (!OidIsValid(collation) || bound->value_type == bound->left_type);
}

/* Values of an integer or time type, as numbers.  Those beyond share a position with the ends. */
static Range
domain_of(Oid type)
{
	switch (type)
	{
		case INT2OID:
			return (Range){PG_INT16_MIN, PG_INT16_MAX};
		case INT4OID:
			return (Range){PG_INT32_MIN, PG_INT32_MAX};
		case INT8OID:
			return (Range){PG_INT64_MIN, PG_INT64_MAX};
		case DATEOID:
			return (Range){MIN_TIMESTAMP / USECS_PER_DAY / 2, END_TIMESTAMP / USECS_PER_DAY / 2};
		default:
			return (Range){MIN_TIMESTAMP / 2, END_TIMESTAMP / 2};
	}
}

/*
 * The value of the column's type that is nearest to "value" among those on one side of it, or the
 * end of the domain.  Bisection leaves the rules for comparing different types to the server.
 */
static Datum
nearest_on_side(const Bound *bound, Datum value, bool above, bool strictly)
{
	Range left = domain_of(bound->type);
	FmgrInfo compare;

	fmgr_info(get_opfamily_proc(bound->family, bound->left_type, bound->value_type, BTORDER_PROC),
			  &compare);
	while (left.start < left.end)
	{
		int64 middle = left.start + (int64) (((uint64) left.end - left.start) / 2) + !above;
		int order = DatumGetInt32(FunctionCall2(&compare, Int64GetDatum(middle), value));
		bool is_on_side = order == 0 ? !strictly : (order > 0) == above;

		if (is_on_side == above)
			left.end = middle - !above;
		else
			left.start = middle + above;
	}

	/* Local times in the hour that summer time skips come after some that follow them. */
	if (bound->type == TIMESTAMPOID && bound->value_type == TIMESTAMPTZOID)
		left.start += above ? -ZONE_SLACK : ZONE_SLACK;

	return Int64GetDatum(left.start);
}

/* The value of the partition column that is furthest out among those that truncate to "nearest". */
static Datum
before_truncation(const Bound *bound, Datum nearest, bool above)
{
	int64 time =
		time_from_datum(bound->type, nearest) + (above ? bound->lead.start : bound->lead.end - 1);
	Oid type = getBaseType(exprType(linitial(axis_columns(bound->axis))));

	/* For a date, the day that the time is in. */
	return time_to_datum(type, type == DATEOID ? time - USECS_PER_DAY + 1 : time);
}

/* Covers the rows on one side of the value. */
static Range
side_range(const Bound *bound, Datum value, bool above, bool strictly)
{
	bool is_text = OidIsValid(bound->collation);
	Datum nearest = is_text ? value : nearest_on_side(bound, value, above, strictly);

	if (!range_is_empty(bound->lead))
		nearest = before_truncation(bound, nearest, above);

	Range at = axis_cover(bound->axis, nearest, nearest, !(is_text && strictly));

	return above ? (Range){at.start, END_POSITION} : (Range){NULL_RANGE.end, at.end};
}

/* Covers the rows that pass the comparison with some value from "least" to "greatest". */
static Range
bound_range(const Bound *bound, Datum least, Datum greatest)
{
	Range range = WHOLE_RANGE;

	if (bound->strategy >= BTEqualStrategyNumber)
		range = side_range(bound, least, true, bound->strategy == BTGreaterStrategyNumber);
	if (bound->strategy <= BTEqualStrategyNumber)
		range = range_common(
			range, side_range(bound, greatest, false, bound->strategy == BTLessStrategyNumber));
	return range;
}

static Range
elements_range(const Bound *bound, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	FmgrInfo compare;
	Datum least = 0;
	Datum greatest = 0;
	bool found = false;
	Datum value;
	bool isnull;

	fmgr_info(get_opfamily_proc(bound->family, bound->value_type, bound->value_type, BTORDER_PROC),
			  &compare);
	while (array_iterate(elements, &value, &isnull))
	{
		if (isnull)
			continue;
		if (!found ||
			DatumGetInt32(FunctionCall2Coll(&compare, bound->collation, value, least)) < 0)
			least = value;
		if (!found ||
			DatumGetInt32(FunctionCall2Coll(&compare, bound->collation, value, greatest)) > 0)
			greatest = value;
		found = true;
	}
	if (!found)
		return EMPTY_RANGE;

	/* Local times need not keep their order as instants. */
	if (bound->type == TIMESTAMPTZOID && bound->value_type == TIMESTAMPOID)
		return WHOLE_RANGE;
	return bound_range(bound, least, greatest);
}

static Range
comparison_range(const Analysis *analysis, Oid operator, List * operands, Oid collation,
				 bool is_array)
{
	if (list_length(operands) != 2)
		return WHOLE_RANGE;

	bool column_first = is_array || contain_var_clause(linitial(operands));
	Expr *other = column_first ? lsecond(operands) : linitial(operands);
	Bound bound;
	Datum value;
	bool isnull;

	if (!read_bound(analysis->axis, column_first ? linitial(operands) : lsecond(operands),
					column_first ? operator: get_commutator(operator), collation, &bound) ||
		contain_var_clause((Node *) other) ||
		!analysis->evaluate(other, analysis->argument, &value, &isnull))
		return WHOLE_RANGE;
	if (isnull)
		return EMPTY_RANGE;
	return is_array ? elements_range(&bound, DatumGetArrayTypeP(value))
					: bound_range(&bound, value, value);
}

static bool
is_whole(Range range)
{
	return range_holds(range, WHOLE_RANGE);
}

static Range condition_range(const Analysis *analysis, Expr *condition);

/* Each stops where the executor would, since the arms before a value may guard it from failing. */
static Range
all_range(const Analysis *analysis, List *conditions)
{
	Range range = WHOLE_RANGE;

	foreach_ptr(Expr, condition, conditions)
		if (!range_is_empty(range))
			range = range_common(range, condition_range(analysis, condition));
	return range;
}

static Range
any_range(const Analysis *analysis, List *conditions)
{
	Range range = EMPTY_RANGE;

	foreach_ptr(Expr, condition, conditions)
		if (!is_whole(range))
			range = range_hull(range, condition_range(analysis, condition));
	return range;
}

static Range
condition_range(const Analysis *analysis, Expr *condition)
{
	const OpExpr *test = (const OpExpr *) condition;
	const ScalarArrayOpExpr *array_test = (const ScalarArrayOpExpr *) condition;
	const NullTest *null_test = (const NullTest *) condition;
	Datum value;
	bool isnull;

	check_stack_depth();
	if (is_andclause(condition))
		return all_range(analysis, ((BoolExpr *) condition)->args);
	if (is_orclause(condition))
		return any_range(analysis, ((BoolExpr *) condition)->args);

	/* As in "$1 IS NULL OR day = $1". */
	if (!contain_var_clause((Node *) condition))
		return analysis->evaluate(condition, analysis->argument, &value, &isnull) &&
					   (isnull || !DatumGetBool(value))
				   ? EMPTY_RANGE
				   : WHOLE_RANGE;
	if (IsA(condition, OpExpr))
		return comparison_range(analysis, test->opno, test->args, test->inputcollid, false);
	if (IsA(condition, ScalarArrayOpExpr) && array_test->useOr)
		return comparison_range(analysis, array_test->opno, array_test->args,
								array_test->inputcollid, true);
	if (IsA(condition, NullTest) && null_test->nulltesttype == IS_NULL &&
		is_axis_column(analysis->axis, null_test->arg))
		return NULL_RANGE;
	return WHOLE_RANGE;
}

Range
wanted_range(const Question *question)
{
	const ScanRequest *request = question->request;
	Analysis analysis = {question->cube->model->options.axis, question->evaluate,
						 question->argument};
	List *conditions = list_copy(request->where);
	List *unsafe = NIL;

	if (analysis.axis == NULL)
		return WHOLE_RANGE;
	foreach_ptr(Expr, filter, question->filters)
	{
		List **list = filter_is_safe(filter) ? &conditions : &unsafe;

		*list = lappend(*list, live_filter(request, filter));
	}

	Range range = all_range(&analysis, conditions);

	/* A truncation cannot fail, though it passes for unsafe.  What follows any other is too late.
	 */
	foreach_ptr(Expr, condition, unsafe)
	{
		Range own = IsA(condition, OpExpr) && !range_is_empty(range)
						? condition_range(&analysis, condition)
						: WHOLE_RANGE;

		if (is_whole(own))
			break;
		range = range_common(range, own);
	}
	return range_is_empty(range) ? EMPTY_RANGE : range;
}
