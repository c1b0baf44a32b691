/*
 * pieces.c
 *	  What a cube must store for an aggregate.
 *
 * An input that no build could compute, as for a parameter in it, is taken apart as the rewriter
 * would.  Of several ways, the one that needs the fewest dimensions wins.  So is one with a CASE on
 * plain tests or with a constant factor, since the next query will have other constants.
 */
#include "postgres.h"

#include <limits.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_collate.h"
#include "parser/parse_func.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "advice/pieces.h"
#include "base/compat.h"
#include "measure/sketches.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "rewrite/split.h"

typedef struct Wanted
{
	const Aggref *aggregate;
	AggregateFamily family;
	Relids relations;
	List *settings; /* the arguments after the input */
	bool frees_constants;
} Wanted;

static bool
has_parameter(Node *node, void *unused)
{
	return node != NULL && (IsA(node, Param) || expression_tree_walker(node, has_parameter, NULL));
}

bool
is_storable(const void *expression, Relids relations)
{
	Node *node = unconstify(void *, expression);

	return reads_only(node, relations) && !has_parameter(node, NULL) &&
		   !contain_mutable_functions(node);
}

static bool
find_users_code(Node *node, void *unused)
{
	if (node != NULL && IsA(node, Query))
		return query_tree_walker((Query *) node, find_users_code, NULL, 0);
	return node != NULL &&
		   (IsA(node, CoerceToDomain) || check_functions_in_node(node, function_is_opaque, NULL) ||
			expression_tree_walker(node, find_users_code, NULL));
}

bool
runs_users_code(const void *expression)
{
	return find_users_code(unconstify(void *, expression), NULL);
}

/* Whether it cuts or measures a text, in a way that no text can make fail. */
static bool
is_text_function(Oid function)
{
	static const Oid FUNCTIONS[] = {F_SUBSTR_TEXT_INT4_INT4,
									F_SUBSTRING_TEXT_INT4_INT4,
									F_LEFT,
									F_RIGHT,
									F_LOWER_TEXT,
									F_UPPER_TEXT,
									F_LENGTH_TEXT,
									F_TEXT_BPCHAR};

	for (size_t i = 0; i < lengthof(FUNCTIONS); i++)
		if (FUNCTIONS[i] == function)
			return true;
	return false;
}

/* Or such a function of one. */
static bool
is_column(const Expr *operand)
{
	const FuncExpr *call =
		(FuncExpr *) strip_relabeling(strip_widening(unconstify(Expr *, operand)));

	if (!IsA(call, FuncExpr) || !is_text_function(call->funcid))
		return IsA(call, Var);
	foreach_ptr(Node, argument, list_copy_tail(call->args, 1))
		if (!IsA(argument, Const))
			return false;
	return is_column(linitial(call->args));
}

/* The operands of a built-in operator or of IS NULL, or else NIL. */
static List *
operands_of(const Expr *test)
{
	if (IsA(test, NullTest))
		return list_make1(((const NullTest *) test)->arg);
	if (IsA(test, OpExpr) && ((const OpExpr *) test)->opno < FirstGenbkiObjectId)
		return ((const OpExpr *) test)->args;
	if (IsA(test, ScalarArrayOpExpr) &&
		((const ScalarArrayOpExpr *) test)->opno < FirstGenbkiObjectId)
		return ((const ScalarArrayOpExpr *) test)->args;
	return NIL;
}

bool
is_plain_test(const Expr *expression)
{
	check_stack_depth();
	if (IsA(expression, BoolExpr))
	{
		foreach_ptr(Expr, part, ((const BoolExpr *) expression)->args)
			if (!is_plain_test(part))
				return false;
		return true;
	}
	foreach_ptr(Expr, operand, operands_of(expression))
		if (!is_column(operand) && !IsA(operand, Const))
			return false;
	return (IsA(expression, Var) || operands_of(expression) != NIL) &&
		   type_of(expression) == BOOLOID;
}

static bool
find_hazard(Node *node, void *unused)
{
	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;
	if (IsA(node, OpExpr) && !is_plain_test((Expr *) node))
	{
		const char *name = get_opname(((OpExpr *) node)->opno);

		if (strlen(name) > 1 || strchr("+-*=", name[0]) == NULL)
			return true;
	}
	else if (IsA(node, FuncExpr) ? strip_widening((Expr *) node) == (Expr *) node
								 : IsA(node, CoerceViaIO) || IsA(node, CoerceToDomain))
		return true;
	return expression_tree_walker(node, find_hazard, NULL);
}

bool
may_need_guard(const void *expression)
{
	return find_hazard(unconstify(void *, expression), NULL);
}

/* Whether it was a constant, before its literals became parameters. */
static bool
was_constant(Node *expression)
{
	return reads_only(expression, NULL) && !contain_mutable_functions(expression);
}

/* Goes by the name, since a piece may have another type than the whole. */
static Node *
make_measure(Oid aggregate, bool is_distinct, List *arguments)
{
	ParseState *parser = make_parsestate(NULL);
	List *name = list_make2(makeString(get_namespace_name(get_func_namespace(aggregate))),
							makeString(get_func_name(aggregate)));
	FuncCall *call = makeFuncCall(name, NIL, COERCE_EXPLICIT_CALL, -1);

	parser->p_expr_kind = EXPR_KIND_SELECT_TARGET;
	call->agg_distinct = is_distinct;

	Node *measure =
		ParseFuncOrColumn(parser, name, copyObjectImpl(arguments), NULL, call, false, -1);

	assign_expr_collations(parser, measure);
	return measure;
}

/* The aggregate that makes a cube store this summary of a storable input, or NULL. */
static Node *
measure_for(const Wanted *wanted, Part part)
{
	Oid type = getBaseType(type_of(part.input));

	if (part.summary == SUMMARY_COUNT)
		return make_measure(F_COUNT_ANY, false, list_make1(strip_widening(part.input)));
	if (part.summary == SUMMARY_SET || part.summary == SUMMARY_MEMBER)
		return make_measure(F_COUNT_ANY, true, list_make1(part.input));

	/* Below a cast there may be a type that the aggregate lacks, or stores otherwise. */
	if (type == MONEYOID && part.summary == SUMMARY_SUM)
		return make_measure(F_SUM_MONEY, false, list_make1(part.input));
	if ((type == MONEYOID && part.summary == SUMMARY_SQUARES) ||
		(part.summary == SUMMARY_MOMENTS && type != FLOAT4OID && type != FLOAT8OID))
		return NULL;
	return make_measure(wanted->aggregate->aggfnoid, false,
						lcons(part.input, list_copy(wanted->settings)));
}

static void
add_column(Var *var, void *columns)
{
	*(List **) columns = list_append_unique(*(List **) columns, var);
}

static int
dimensions_needed(const Wanted *wanted, Pieces pieces)
{
	List *columns = NIL;
	int count = 0;

	visit_vars((Node *) pieces.rest, add_column, &columns);
	foreach_node(Var, column, columns)
		count += bms_is_member(column->varno, wanted->relations);
	return count;
}

static bool
can_be_put_together(const Split *split)
{
	return split->kind != SPLIT_PRODUCT || factor_is_finite(linitial(split->decided)) ||
		   was_constant(linitial(split->decided));
}

/* Whether what it leaves to dimensions has constants, and needs few values. */
static bool
takes_out_constants(const Split *split)
{
	bool has_operand = split->kind == SPLIT_ARMS && linitial(split->decided) != NULL;

	foreach_ptr(Part, part, split->kind == SPLIT_ARMS ? split->parts : NIL)
		if (may_need_guard(part->input))
			return false;
	if (has_operand)
		return is_column(linitial(split->decided));
	foreach_ptr(Expr, decided, split->decided)
		if (decided != NULL && !IsA(decided, Const) &&
			(split->kind != SPLIT_ARMS || !is_plain_test(decided) || IsA(decided, NullTest)))
			return false;
	return split->decided != NIL;
}

static Pieces pieces_of(const Wanted *wanted, Part whole);

static Pieces
pieces_of_split(const Wanted *wanted, const Split *split)
{
	Pieces all = {.rest = list_copy(split->decided)};

	foreach_ptr(Part, part, split->parts)
	{
		Pieces pieces = pieces_of(wanted, *part);

		all.measures = list_concat_unique(all.measures, pieces.measures);
		all.rest = list_concat(all.rest, pieces.rest);
	}
	return all;
}

static Pieces
pieces_of(const Wanted *wanted, Part whole)
{
	if (!bms_overlap(relations_read(whole.input), wanted->relations))
		return (Pieces){0};

	Node *measure = is_storable(whole.input, wanted->relations) ? measure_for(wanted, whole) : NULL;

	if (measure != NULL)
	{
		foreach_ptr(Split, split, wanted->frees_constants ? splits_of(whole) : NIL)
			if (takes_out_constants(split) && can_be_put_together(split))
				return pieces_of_split(wanted, split);
		return (Pieces){.measures = list_make1(measure)};
	}

	/* No split needs more dimensions than the whole does. */
	Pieces best = {.rest = list_make1(whole.input)};
	int fewest = INT_MAX;

	foreach_ptr(Split, split, splits_of(whole))
	{
		if (!can_be_put_together(split))
			continue;

		Pieces pieces = pieces_of_split(wanted, split);
		int needed = dimensions_needed(wanted, pieces);

		if (needed < fewest)
		{
			fewest = needed;
			best = pieces;
		}
	}
	return best;
}

/* One measure serves every fraction of a percentile, so the median stands for an unknown one. */
static Const *
one_half(void)
{
	return makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(0.5), false, true);
}

static List *
settings_of(const Aggref *aggregate)
{
	List *settings = list_copy_tail(get_tlist_exprs(aggregate->args, false), 1);

	if (aggregate_call(aggregate).kind != &percentile_measure || !was_constant((Node *) settings))
		return settings;
	return settings == NIL ? NIL : list_make1(one_half());
}

static Aggref *
with_known_fraction(Aggref *aggregate)
{
	if (is_storable(aggregate->aggdirectargs, NULL))
		return aggregate;

	Aggref *median = copyObject(aggregate);

	median->aggdirectargs = list_make1(one_half());
	median->aggfnoid = F_PERCENTILE_DISC_FLOAT8_ANYELEMENT;
	median->aggtype = type_of(linitial_node(TargetEntry, median->args)->expr);
	median->aggargtypes = list_make2_oid(FLOAT8OID, median->aggtype);
	return median;
}

/* An average or a variance needs lesser summaries too, which split wherever this one does. */
static Summary
summary_of(const Wanted *wanted)
{
	if (wanted->aggregate->aggdistinct != NIL && wanted->family != AGGREGATE_EXTREME)
		return wanted->family == AGGREGATE_COUNT ? SUMMARY_SET : SUMMARY_MEMBER;
	switch (wanted->family)
	{
		case AGGREGATE_COUNT:
			return SUMMARY_COUNT;
		case AGGREGATE_EXTREME:
			return SUMMARY_EXTREME;
		case AGGREGATE_EXACT_VARIANCE:
			return SUMMARY_SQUARES;
		case AGGREGATE_FLOAT_VARIANCE:
			return SUMMARY_MOMENTS;
		case AGGREGATE_SKETCH:
			return SUMMARY_SKETCH;
		default:
			Assert(wanted->family == AGGREGATE_SUM || wanted->family == AGGREGATE_AVERAGE);
			return SUMMARY_SUM;
	}
}

/* The x of x + 1 or of 1 - x, for integers, whose sums the scan shifts.  Else the input itself. */
static Expr *
without_integer_shifts(Expr *input)
{
	const OpExpr *sum = (const OpExpr *) input;

	if (!IsA(input, OpExpr) || sum->opno >= FirstGenbkiObjectId || list_length(sum->args) != 2 ||
		(strcmp(get_opname(sum->opno), "+") != 0 && strcmp(get_opname(sum->opno), "-") != 0) ||
		!type_is_integer(type_of(linitial(sum->args))) ||
		!type_is_integer(type_of(lsecond(sum->args))))
		return input;
	check_stack_depth();
	return IsA(lsecond(sum->args), Const)	 ? without_integer_shifts(linitial(sum->args))
		   : IsA(linitial(sum->args), Const) ? without_integer_shifts(lsecond(sum->args))
											 : input;
}

Pieces
aggregate_pieces(const Aggref *aggregate, Relids relations, bool frees_constants)
{
	Wanted wanted = {aggregate, aggregate_call(aggregate).family, relations, settings_of(aggregate),
					 frees_constants};
	List *whole = list_make1(copyObjectImpl(aggregate));

	Assert(wanted.family != AGGREGATE_OTHER && aggregate->aggfilter == NULL);
	if (bms_is_empty(relations_read(aggregate)))
		return (Pieces){0};

	Pieces unsplit = is_storable(aggregate->args, relations)
						 ? (Pieces){.measures = list_make1(with_known_fraction(linitial(whole)))}
						 : (Pieces){.rest = whole};

	if (wanted.family == AGGREGATE_INTERSECTION || wanted.family == AGGREGATE_COVARIANCE ||
		wanted.family == AGGREGATE_PERCENTILE || wanted.family == AGGREGATE_DISTINCT ||
		!is_storable(wanted.settings, relations))
		return unsplit;

	Part input = {summary_of(&wanted), linitial_node(TargetEntry, aggregate->args)->expr};
	bool is_split = unsplit.measures == NIL;
	Expr *term = without_integer_shifts(input.input);

	if (frees_constants && !is_split && input.summary == SUMMARY_SUM && term != input.input)
		return (Pieces){.measures = list_make1(measure_for(&wanted, (Part){SUMMARY_SUM, term}))};
	foreach_ptr(Split, split, frees_constants ? splits_of(input) : NIL)
		is_split |= takes_out_constants(split);
	if (!is_split)
		return unsplit;

	Pieces pieces = pieces_of(&wanted, input);

	/* The sets or the sketches of two measures do not mix. */
	return !summary_has_arithmetic(input.summary) && list_length(pieces.measures) > 1 ? unsplit
																					  : pieces;
}
