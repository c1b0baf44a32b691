/*
 * split.c
 *	  The ways in which a summary of an aggregate's input follows from summaries of its parts.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "query/expr.h"
#include "rewrite/split.h"

static Part *
make_part(Summary summary, Expr *input)
{
	Part *part = palloc(sizeof(Part));

	*part = (Part){summary, input};
	return part;
}

/* As a list of one, since most inputs have one split or none. */
static List *
split_into(SplitKind kind, List *decided, List *parts)
{
	Split *split = palloc(sizeof(Split));

	*split = (Split){kind, decided, parts};
	return list_make1(split);
}

/* The rows in which a value is null are told from the others by its count. */
static List *
split_on_null(Part whole, Expr *tested, Expr *if_null, Expr *if_set)
{
	Part *count = make_part(SUMMARY_COUNT, tested);

	if (!summary_has_arithmetic(whole.summary) ||
		(whole.summary == SUMMARY_EXTREME && OidIsValid(exprCollation((Node *) whole.input))))
		return NIL;
	if (equal(strip_widening(if_set), strip_widening(tested)))
		return split_into(SPLIT_OR_ELSE, list_make1(if_null),
						  list_make2(count, make_part(whole.summary, if_set)));
	return split_into(SPLIT_ON_NULL, list_make2(if_null, if_set), list_make1(count));
}

static List *
split_by_arms(Summary summary, const CaseExpr *choice)
{
	List *decided = list_make1(choice->arg);
	List *parts = NIL;

	foreach_node(CaseWhen, when, choice->args)
	{
		decided = lappend(decided, when->expr);
		parts = lappend(parts, make_part(summary, when->result));
	}
	return split_into(SPLIT_ARMS, decided, lappend(parts, make_part(summary, choice->defresult)));
}

static List *
splits_of_case(Part whole, const CaseExpr *choice)
{
	const CaseWhen *first = linitial(choice->args);
	const NullTest *test = (const NullTest *) first->expr;
	List *splits = split_by_arms(whole.summary, choice);

	if (list_length(choice->args) > 1 || !IsA(test, NullTest) || test->argisrow)
		return splits;
	return list_concat(splits,
					   test->nulltesttype == IS_NULL
						   ? split_on_null(whole, test->arg, first->result, choice->defresult)
						   : split_on_null(whole, test->arg, choice->defresult, first->result));
}

static List *
splits_of_coalesce(Part whole, const CoalesceExpr *choice)
{
	Expr *first = linitial(choice->args);
	List *rest = list_copy_tail(choice->args, 1);

	if (rest == NIL)
		return split_into(SPLIT_SAME, NIL, list_make1(make_part(whole.summary, first)));
	return split_on_null(whole, first,
						 list_length(rest) == 1 ? linitial(rest) : make_coalesce(rest), first);
}

/* A sketch hashes the type too, rounding makes values meet, and padding doubles in a square. */
static List *
splits_of_widening(Summary summary, Widening widening)
{
	if (summary == SUMMARY_SKETCH || (summary == SUMMARY_SET && widening.rounds) ||
		(summary == SUMMARY_SQUARES && widening.scale >= 0))
		return NIL;
	return split_into(SPLIT_WIDENING, NIL, list_make1(make_part(summary, widening.operand)));
}

/* A strict function of a member and of constants is null in the rows that have no member. */
static List *
splits_of_call(Summary summary, Expr *call)
{
	List *arguments = IsA(call, RelabelType) ? list_make1(((RelabelType *) call)->arg)
					  : IsA(call, OpExpr)	 ? ((OpExpr *) call)->args
					  : IsA(call, FuncExpr)	 ? ((FuncExpr *) call)->args
											 : NIL;

	if (arguments == NIL || relations_read(list_copy_tail(arguments, 1)) != NULL ||
		contain_nonstrict_functions((Node *) call))
		return NIL;
	return split_into(SPLIT_OF_MEMBER, NIL, list_make1(make_part(summary, linitial(arguments))));
}

static List *
splits_of_product(Part whole)
{
	List *splits = NIL;

	for (int side = 0; side < 2; side++)
	{
		Expr *factor;
		Expr *scaled = scaled_operand(whole.input, side, &factor);

		if (scaled != NULL)
			splits = list_concat(splits, split_into(SPLIT_PRODUCT, list_make1(factor),
													list_make1(make_part(whole.summary, scaled))));
	}
	return splits;
}

/* An extreme stays one unless it is subtracted, or an infinity is added to it. */
static List *
splits_of_shift(Part whole)
{
	List *splits = NIL;

	for (int side = 0; side < 2; side++)
	{
		Expr *shift;
		Expr *shifted = shifted_operand(whole.input, side, &shift);

		if (shifted == NULL ||
			(whole.summary == SUMMARY_EXTREME &&
			 (!factor_is_finite(shift) ||
			  (side == 1 && ((OpExpr *) whole.input)->opfuncid == F_NUMERIC_SUB))))
			continue;

		List *parts = list_make1(make_part(whole.summary, shifted));

		if (whole.summary == SUMMARY_SUM)
			parts = lappend(parts, make_part(SUMMARY_COUNT, shifted));
		splits = list_concat(splits, split_into(SPLIT_SHIFT, list_make1(shift), parts));
	}
	return splits;
}

List *
splits_of(Part whole)
{
	Widening widening;

	/* Callers recurse into the parts, and may try each split. */
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	if (IsA(whole.input, CaseExpr))
		return splits_of_case(whole, (CaseExpr *) whole.input);
	if (IsA(whole.input, CoalesceExpr))
		return splits_of_coalesce(whole, (CoalesceExpr *) whole.input);
	if (read_widening(whole.input, &widening))
		return splits_of_widening(whole.summary, widening);
	if (summary_is_of_members(whole.summary))
		return splits_of_call(whole.summary, whole.input);
	if (whole.summary == SUMMARY_COUNT || whole.summary == SUMMARY_SUM)
		return list_concat(splits_of_product(whole), splits_of_shift(whole));
	return whole.summary == SUMMARY_EXTREME ? splits_of_shift(whole) : NIL;
}
