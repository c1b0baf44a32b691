/*
 * partial.c
 *	  What an aggregate's input amounts to over the source rows that one row of the scan stands for.
 *
 * An input is split until each piece is either stored as a measure, or decided by dimensions
 * and so the same in all those rows.  A "guard" says which rows reach a piece: where rows are read
 * live, a piece that could fail is computed for those alone.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "measure/sum.h"
#include "measure/tally.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "rewrite/columns.h"
#include "rewrite/partial.h"

typedef struct Goal
{
	Match *match;
	Summary summary;
	Oid order;
	const Measure *set; /* bitmaps of different measures have different codes */
	const MeasureKind *sketch;
	Oid parameter;
} Goal;

static Expr *partial(Goal *goal, Expr *input, Expr *guard);

static Expr *
typed_null(Oid type)
{
	return (Expr *) makeNullConst(type, -1, InvalidOid);
}

static bool
is_null_constant(const Expr *value)
{
	return IsA(value, Const) && ((const Const *) value)->constisnull;
}

/* A count of the scan's, or "otherwise" where a left join to it found no row. */
static Expr *
count_or(Match *match, Expr *count, int64 otherwise)
{
	return match->is_nullable
			   ? make_if(matched_column(match, FACT_SOURCE), count, make_bigint(otherwise))
			   : count;
}

Expr *
partial_rows(Match *match)
{
	return count_or(match, scan_column(match, (ScanColumn){.kind = SCAN_ROWS}, typed_null(INT8OID)),
					1);
}

/* The input is in the model's terms. */
static Expr *
guarded(const Match *match, Expr *input, const Expr *guard)
{
	return guard != NULL && contain_leaked_vars((Node *) input)
			   ? make_if(in_model_terms(match, guard), input, NULL)
			   : input;
}

static const Measure *
stored_sketch(const Goal *goal, Expr *input)
{
	const Model *model = goal->match->model;
	const Measure *exact = model_measure(model, goal->sketch, input, goal->parameter);

	if (exact != NULL || !goal->sketch->serves_lower_parameter)
		return exact;
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind == goal->sketch && measure->parameter > goal->parameter &&
			equal(measure->input, input))
			return measure;
	return NULL;
}

static const Measure *
stored_measure(const Goal *goal, Expr *input)
{
	const Model *model = goal->match->model;

	Assert((goal->sketch != NULL) == (goal->summary == SUMMARY_SKETCH));
	if (goal->sketch != NULL)
		return stored_sketch(goal, input);
	switch (goal->summary)
	{
		case SUMMARY_COUNT:
			return model_measure(model, &count_measure, input, InvalidOid);
		case SUMMARY_SUM:
			return model_measure(model, &sum_measure, input, InvalidOid);
		case SUMMARY_SQUARES:
			return model_measure(model, &sum_measure, square_of(input), InvalidOid);
		case SUMMARY_EXTREME:
			return model_measure(model, &extreme_measure, input, goal->order);
		case SUMMARY_MOMENTS:
			return model_measure(model, &moments_measure, input, InvalidOid);
		case SUMMARY_SET:
			return model_measure(model, &distinct_measure, input, InvalidOid);
		default:
			break;
	}

	const Measure *set = goal->summary == SUMMARY_MEMBER
							 ? model_measure(model, &distinct_measure, input, InvalidOid)
							 : NULL;

	return set != NULL ? set : model_measure(model, &tally_measure, input, InvalidOid);
}

static Expr *
from_measure(Goal *goal, Expr *input, Expr *guard)
{
	Match *match = goal->match;
	Expr *mapped = in_model_terms(match, input);
	const Measure *measure = mapped != NULL ? stored_measure(goal, mapped) : NULL;
	Expr *turned = mapped != NULL && measure == NULL ? commuted(mapped) : NULL;
	bool is_member = goal->summary == SUMMARY_MEMBER || goal->summary == SUMMARY_VALUE;

	if (turned != NULL)
		measure = stored_measure(goal, turned);
	if (measure == NULL || !can_be_stored(match, mapped))
		return NULL;
	if (goal->summary == SUMMARY_SET &&
		(!measure->codec.bytes_equal || (goal->set != NULL && goal->set != measure)))
		return NULL;
	goal->set = measure;

	Expr *value =
		scan_column(match,
					(ScanColumn){.kind = is_member ? SCAN_MEMBER : SCAN_MEASURE,
								 .number = measure_number(match->model, measure),
								 .live = guarded(match, measure->input, guard)},
					summary_keeps_type(goal->summary) ? input : typed_null(measure->partial_type));

	return goal->summary == SUMMARY_COUNT ? count_or(match, value, 0) : value;
}

static bool
is_empty_interval(const Expr *value)
{
	if (!IsA(value, Const) || is_null_constant(value))
		return is_null_constant(value);

	const Interval *span = DatumGetIntervalP(((const Const *) value)->constvalue);

	return span->month == 0 && span->day == 0 && span->time == 0;
}

static Expr *
times(Expr *value, Expr *rows, Oid type)
{
	Oid multiply = type == INT8OID ? F_INT8MUL : type == NUMERICOID ? F_NUMERIC_MUL : F_FLOAT8MUL;

	/* An interval is multiplied in floating point, which could lose microseconds. */
	if (type == INTERVALOID)
		return is_empty_interval(value) ? value : NULL;
	if (type == MONEYOID)
		return make_call(F_CASH_MUL_INT8, list_make2(value, rows));
	return make_call(multiply, list_make2(make_cast(value, type), make_cast(rows, type)));
}

static Expr *
equal_moments(Expr *value, Expr *rows)
{
	ArrayExpr *moments = makeNode(ArrayExpr);
	Expr *number = make_cast(value, FLOAT8OID);

	/* The deviation is 0, or NaN for a value that is not finite. */
	moments->elements = list_make3(make_cast(rows, FLOAT8OID), times(number, rows, FLOAT8OID),
								   make_call(F_FLOAT8MI, list_make2(number, number)));
	moments->array_typeid = FLOAT8ARRAYOID;
	moments->element_typeid = FLOAT8OID;
	moments->location = -1;
	return make_if(
		make_and_then(make_null_test(rows, IS_NOT_NULL), make_null_test(value, IS_NOT_NULL)),
		(Expr *) moments, NULL);
}

/* What a summary needs of an input that dimensions decide, or NULL.  A count needs less. */
static Expr *
decided_value(const Goal *goal, Expr *input)
{
	return over_scan(goal->match,
					 goal->summary == SUMMARY_COUNT ? make_null_test(input, IS_NOT_NULL) : input);
}

/* The summary of so many rows that have that value.  The value and the result may be NULL. */
static Expr *
repeated(const Goal *goal, Expr *value, Expr *rows)
{
	if (value == NULL)
		return NULL;
	switch (goal->summary)
	{
		case SUMMARY_COUNT:
			return make_if(value, rows, make_bigint(0));
		case SUMMARY_SUM:
			return times(value, rows, sum_partial_type(getBaseType(type_of(value))));
		case SUMMARY_SQUARES:
			return times(square_of(value), rows, NUMERICOID);
		case SUMMARY_MOMENTS:
			return equal_moments(value, rows);
		case SUMMARY_SET:
		case SUMMARY_SKETCH:
			return is_null_constant(value) ? value : NULL;
		case SUMMARY_WEIGHT:
			return rows;
		default:
			return value;
	}
}

/* Joins the partial values of two sets of rows. */
static Expr *
combine(const Goal *goal, Expr *first, Expr *second)
{
	Oid type = getBaseType(type_of(first));

	Assert(summary_has_arithmetic(goal->summary) && !OidIsValid(exprCollation((Node *) second)));
	if (goal->summary == SUMMARY_EXTREME)
	{
		const TypeCacheEntry *order = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
		MinMaxExpr *extreme = makeNode(MinMaxExpr);

		extreme->minmaxtype = type;
		extreme->op = goal->order == order->lt_opr ? IS_LEAST : IS_GREATEST;
		extreme->args = list_make2(first, second);
		extreme->location = -1;
		return goal->order == order->lt_opr || goal->order == order->gt_opr ? (Expr *) extreme
																			: NULL;
	}

	Oid add = type == INT8OID		   ? F_INT8PL
			  : type == NUMERICOID	   ? F_NUMERIC_ADD
			  : type == FLOAT8OID	   ? F_FLOAT8PL
			  : type == MONEYOID	   ? F_CASH_PL
			  : type == INTERVALOID	   ? F_INTERVAL_PL
			  : type == FLOAT8ARRAYOID ? F_FLOAT8_COMBINE
									   : InvalidOid;

	if (!OidIsValid(add))
		return NULL;
	return make_coalesce(list_make3(make_call(add, list_make2(first, second)), first, second));
}

static Expr *
repeated_if_any(const Goal *goal, Expr *value, Expr *rows)
{
	Expr *summary = repeated(goal, value, rows);

	return summary != NULL
			   ? make_if(make_call(F_INT8GT, list_make2(rows, make_bigint(0))), summary, NULL)
			   : NULL;
}

/* "others" is the summary of the rows in which the counted value is set, or NULL. */
static Expr *
with_null_rows(const Goal *goal, Expr *others, Expr *set_rows, Expr *if_null)
{
	Expr *null_rows = make_call(F_INT8MI, list_make2(partial_rows(goal->match), set_rows));
	Expr *nulls = repeated_if_any(goal, if_null, null_rows);

	return nulls != NULL && others != NULL ? combine(goal, nulls, others) : NULL;
}

/* Whether the CASE takes this arm, or its ELSE for an arm past the last. */
static Expr *
arm_guard(const CaseExpr *choice, int taken, Expr *guard)
{
	CaseExpr *test = copyObjectImpl(choice);
	int arm = 0;

	test->casetype = BOOLOID;
	test->casecollid = InvalidOid;
	foreach_node(CaseWhen, when, test->args)
		when->result = (Expr *) makeBoolConst(arm++ == taken, false);
	test->defresult = (Expr *) makeBoolConst(arm == taken, false);
	return make_and_then(guard, (Expr *) test);
}

/* A bare NULL may have kept the type of the input. */
static Expr *
as_arm_of(const CaseExpr *choice, Expr *value)
{
	return is_null_constant(value)
			   ? (Expr *) makeNullConst(choice->casetype, -1, choice->casecollid)
			   : value;
}

static Expr *
from_arms(const Goal *goal, const CaseExpr *choice, const List *decided, const List *values)
{
	CaseExpr *result = copyObjectImpl(choice);
	int arm = 0;

	result->arg = linitial(decided);
	foreach_node(CaseWhen, when, result->args)
	{
		when->expr = list_nth(decided, arm + 1);
		when->result = list_nth(values, arm++);
	}
	result->defresult = llast(values);
	if (summary_keeps_type(goal->summary))
		return (Expr *) result;

	result->casetype = !summary_has_arithmetic(goal->summary) && goal->set != NULL
						   ? goal->set->partial_type
						   : type_of(result->defresult);
	result->casecollid = InvalidOid;
	foreach_node(CaseWhen, when, result->args)
		when->result = as_arm_of(result, when->result);
	result->defresult = as_arm_of(result, result->defresult);
	return (Expr *) result;
}

static Expr *
with_first_argument(const Expr *call, Expr *argument)
{
	Expr *copy = copyObjectImpl(call);

	if (IsA(copy, RelabelType))
		((RelabelType *) copy)->arg = argument;
	else
		linitial(IsA(copy, OpExpr) ? ((OpExpr *) copy)->args : ((FuncExpr *) copy)->args) =
			argument;
	return copy;
}

static Expr *
from_widening(const Goal *goal, const Expr *cast, Expr *value)
{
	Widening widening;

	if (summary_keeps_type(goal->summary))
		return with_first_argument(cast, value);
	if (goal->summary != SUMMARY_SUM)
		return value;
	read_widening(cast, &widening);
	value = make_cast(value, sum_partial_type(getBaseType(type_of(cast))));
	return widening.scale < 0
			   ? value
			   : make_call(F_ROUND_NUMERIC_INT4,
						   list_make2(value, make_cast(make_bigint(widening.scale), INT4OID)));
}

static Expr *
from_shift(const Goal *goal, const OpExpr *sum, const Split *split, Expr *shift, const List *values)
{
	Expr *value = linitial(values);

	if (goal->summary == SUMMARY_COUNT)
		return make_if(shift, value, make_bigint(0));
	if (goal->summary == SUMMARY_SUM)
		shift = times(shift, lsecond(values), NUMERICOID);
	return make_call(sum->opfuncid, linitial(sum->args) == linitial(split->decided)
										? list_make2(shift, value)
										: list_make2(value, shift));
}

/* From what the split needs, over the scan and in its order. */
static Expr *
put_together(const Goal *goal, Expr *input, const Split *split, const List *decided,
			 const List *values)
{
	Expr *first = linitial(values);

	switch (split->kind)
	{
		case SPLIT_SAME:
			return first;
		case SPLIT_ARMS:
			return from_arms(goal, castNode(CaseExpr, input), decided, values);
		case SPLIT_ON_NULL:
			return with_null_rows(goal, repeated_if_any(goal, lsecond(decided), first), first,
								  linitial(decided));
		case SPLIT_OR_ELSE:
			return with_null_rows(goal, lsecond(values), first, linitial(decided));
		case SPLIT_WIDENING:
			return from_widening(goal, input, first);
		case SPLIT_PRODUCT:
			return goal->summary == SUMMARY_SUM
					   ? make_call(F_NUMERIC_MUL, list_make2(first, linitial(decided)))
					   : make_if(linitial(decided), first, make_bigint(0));
		case SPLIT_SHIFT:
			return from_shift(goal, castNode(OpExpr, input), split, linitial(decided), values);
		case SPLIT_OF_MEMBER:
			return goal->summary == SUMMARY_WEIGHT ? first : with_first_argument(input, first);
	}
	pg_unreachable();
}

static Expr *
from_split(Goal *goal, Expr *input, const Split *split, Expr *guard)
{
	bool is_case = split->kind == SPLIT_ARMS;
	List *decided = NIL;
	List *values = NIL;

	if (split->kind == SPLIT_PRODUCT && !factor_is_finite(linitial(split->decided)))
		return NULL;
	foreach_ptr(Expr, expression, split->decided)
	{
		Expr *value =
			is_case ? over_scan(goal->match, expression) : decided_value(goal, expression);

		if (value == NULL && expression != NULL)
			return NULL;
		decided = lappend(decided, value);
	}
	foreach_ptr(Part, part, split->parts)
	{
		Assert(part->summary == goal->summary || part->summary == SUMMARY_COUNT);

		Goal count = {.match = goal->match, .summary = SUMMARY_COUNT};
		Expr *value =
			partial(part->summary == goal->summary ? goal : &count, part->input,
					is_case ? arm_guard((CaseExpr *) input, list_length(values), guard) : guard);

		if (value == NULL)
			return NULL;
		values = lappend(values, value);
	}
	return put_together(goal, input, split, decided, values);
}

/* A sum or a count of a - b + 1, which the scan makes of the sums of a and of b. */
static Expr *
from_terms(const Goal *goal, Expr *input, Expr *guard)
{
	if (goal->summary != SUMMARY_SUM && goal->summary != SUMMARY_COUNT)
		return NULL;

	Match *match = goal->match;
	Expr *mapped = in_model_terms(match, input);
	ScanColumn column = {.kind = goal->summary == SUMMARY_SUM ? SCAN_TERMS_SUM : SCAN_TERMS_COUNT};

	/* A segment where the terms do not add up is read live, which a stale reader has declined. */
	if (mapped == NULL || match->request.allow_stale || !can_be_stored(match, mapped) ||
		!find_terms(match->model, mapped, &column))
		return NULL;
	column.live = guarded(match, mapped, guard);
	return goal->summary == SUMMARY_SUM
			   ? scan_column(match, column, typed_null(sum_partial_type(type_of(input))))
			   : count_or(match, scan_column(match, column, typed_null(INT8OID)), 0);
}

static Expr *
partial(Goal *goal, Expr *input, Expr *guard)
{
	Expr *value = from_measure(goal, input, guard);

	if (value == NULL)
		value = repeated(goal, decided_value(goal, input), partial_rows(goal->match));
	if (value != NULL)
		return value;

	List *splits = splits_of((Part){goal->summary, input});

	foreach_ptr(Split, split, splits)
		if ((value = from_split(goal, input, split, guard)) != NULL)
			return value;
	return from_terms(goal, input, guard);
}

Expr *
partial_value(Match *match, Summary summary, Oid order, Expr *input)
{
	Assert(summary != SUMMARY_SKETCH && OidIsValid(order) == (summary == SUMMARY_EXTREME));

	Goal goal = {.match = match, .summary = summary, .order = order};
	Expr *value = partial(&goal, input, NULL);

	return summary == SUMMARY_SET && goal.set == NULL ? NULL : value;
}

Expr *
partial_sketch(Match *match, const MeasureKind *kind, Oid parameter, Expr *input)
{
	Goal goal = {match, SUMMARY_SKETCH, .sketch = kind, .parameter = parameter};
	Expr *value = partial(&goal, input, NULL);

	return goal.set != NULL ? value : NULL;
}
