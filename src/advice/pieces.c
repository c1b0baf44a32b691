/*
 * pieces.c
 *	  What a cube must store for an aggregate.
 *
 * An input that no build could compute, as for a parameter in it, is taken apart where
 * rewrite/partial.c can put it together again.
 */
#include "postgres.h"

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
#include "rewrite/arithmetic.h"

typedef struct Splitter
{
	const Aggref *aggregate;
	AggregateFamily family;
	bool is_set; /* its states have no arithmetic, and those of two measures do not mix */
	Relids relations;
	List *settings; /* the arguments after the input */
	Pieces pieces;
} Splitter;

static void split(Splitter *splitter, Expr *input);

static bool
has_unknowns(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) || IsA(node, SubLink) || IsA(node, GroupingFunc) ||
		(IsA(node, Var) && ((Var *) node)->varlevelsup > 0))
		return true;
	return expression_tree_walker(node, has_unknowns, context);
}

bool
is_storable(const void *expression, Relids relations)
{
	Node *node = unconstify(void *, expression);

	return !has_unknowns(node, NULL) && !contain_mutable_functions(node) &&
		   bms_is_subset(relations_read(node), relations);
}

/* Goes by the name, since a piece may have another type than the whole. */
static void
add_measure(Splitter *splitter, Oid aggregate, bool is_distinct, List *arguments)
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
	splitter->pieces.measures = list_append_unique(splitter->pieces.measures, measure);
}

static void
add_piece(Splitter *splitter, Expr *piece)
{
	const Aggref *aggregate = splitter->aggregate;
	List *arguments = lcons(piece, list_copy(splitter->settings));

	add_measure(splitter, aggregate->aggfnoid, aggregate->aggdistinct != NIL, arguments);
}

static void
leave(Splitter *splitter, void *expression)
{
	splitter->pieces.rest = lappend(splitter->pieces.rest, expression);
}

/* The rows in which a value is null are told from the others by its count. */
static bool
split_on_null(Splitter *splitter, Expr *tested, void *if_null, Expr *if_set)
{
	if (splitter->is_set || !is_storable(tested, splitter->relations) ||
		bms_is_empty(relations_read(tested)) ||
		(splitter->family == AGGREGATE_EXTREME && OidIsValid(splitter->aggregate->inputcollid)))
		return false;
	add_measure(splitter, F_COUNT_ANY, false, list_make1(strip_widening(tested)));
	leave(splitter, if_null);
	if (equal(strip_widening(if_set), strip_widening(tested)))
		split(splitter, if_set);
	else
		leave(splitter, if_set);
	return true;
}

static bool
split_null_test(Splitter *splitter, const CaseExpr *choice)
{
	const CaseWhen *first = linitial(choice->args);
	const NullTest *test = (const NullTest *) first->expr;

	if (list_length(choice->args) > 1 || !IsA(test, NullTest) || test->argisrow)
		return false;

	Expr *if_null = test->nulltesttype == IS_NULL ? first->result : choice->defresult;
	Expr *if_set = test->nulltesttype == IS_NULL ? choice->defresult : first->result;

	/* An arm that reads another column is better off as a measure, behind a dimension. */
	return relations_read(if_null) == NULL &&
		   (relations_read(if_set) == NULL ||
			equal(strip_widening(if_set), strip_widening(test->arg))) &&
		   split_on_null(splitter, test->arg, if_null, if_set);
}

static bool
split_case(Splitter *splitter, const CaseExpr *choice)
{
	if (split_null_test(splitter, choice))
		return true;
	leave(splitter, choice->arg);
	foreach_node(CaseWhen, when, choice->args)
	{
		leave(splitter, when->expr);
		split(splitter, when->result);
	}
	split(splitter, choice->defresult);
	return true;
}

static bool
split_coalesce(Splitter *splitter, const CoalesceExpr *choice)
{
	Expr *first = linitial(choice->args);

	if (list_length(choice->args) > 1)
		return split_on_null(splitter, first, list_copy_tail(choice->args, 1), first);
	split(splitter, first);
	return true;
}

/* Whether it was a constant, before its literals became parameters. */
static bool
was_constant(Node *expression)
{
	return relations_read(expression) == NULL && !checkExprHasSubLink(expression) &&
		   !contain_mutable_functions(expression);
}

/* The operand whose aggregate gives that of a cast or of a multiple, or NULL. */
static Expr *
deciding_operand(const Splitter *splitter, const Expr *input)
{
	const OpExpr *product = (const OpExpr *) input;
	bool is_linear = splitter->family == AGGREGATE_COUNT || splitter->family == AGGREGATE_SUM ||
					 splitter->family == AGGREGATE_AVERAGE;
	Widening widening;

	if (read_widening(input, &widening))
		return (is_linear || splitter->family == AGGREGATE_EXTREME) &&
					   !(splitter->is_set && widening.rounds)
				   ? widening.operand
				   : NULL;
	if (!is_linear || splitter->is_set || !IsA(input, OpExpr) || product->opfuncid != F_NUMERIC_MUL)
		return NULL;
	if (was_constant(linitial(product->args)))
		return lsecond(product->args);
	return was_constant(lsecond(product->args)) ? linitial(product->args) : NULL;
}

static bool
split_operation(Splitter *splitter, const Expr *input)
{
	if (IsA(input, CaseExpr))
		return split_case(splitter, (const CaseExpr *) input);
	if (IsA(input, CoalesceExpr))
		return split_coalesce(splitter, (const CoalesceExpr *) input);

	Expr *operand = deciding_operand(splitter, input);

	if (operand != NULL)
		split(splitter, operand);
	return operand != NULL;
}

static void
split(Splitter *splitter, Expr *input)
{
	check_stack_depth();
	if (bms_is_empty(relations_read(input)))
		return;
	if (is_storable(input, splitter->relations))
		add_piece(splitter, input);
	else if (!split_operation(splitter, input))
		leave(splitter, input);
}

/* One measure serves every fraction of a percentile, so the median stands for an unknown one. */
static List *
settings_of(const Aggref *aggregate)
{
	List *settings = list_copy_tail(get_tlist_exprs(aggregate->args, false), 1);

	if (aggregate_call(aggregate).kind != &percentile_measure || !was_constant((Node *) settings))
		return settings;
	return settings == NIL ? NIL
						   : list_make1(makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
												  Float8GetDatum(0.5), false, true));
}

Pieces
aggregate_pieces(const Aggref *aggregate, Relids relations)
{
	AggregateFamily family = aggregate_call(aggregate).family;
	bool is_set = aggregate->aggdistinct != NIL || family == AGGREGATE_SKETCH;
	Splitter splitter = {aggregate, family, is_set, .relations = relations};
	List *whole = list_make1(copyObjectImpl(aggregate));

	if (bms_is_empty(relations_read(aggregate)))
		return (Pieces){0};
	if (is_storable(aggregate, relations))
		return (Pieces){.measures = whole};
	splitter.settings = settings_of(aggregate);
	if (family == AGGREGATE_INTERSECTION || !is_storable(splitter.settings, relations))
		return (Pieces){.rest = whole};
	split(&splitter, linitial_node(TargetEntry, aggregate->args)->expr);
	return is_set && list_length(splitter.pieces.measures) > 1 ? (Pieces){.rest = whole}
															   : splitter.pieces;
}
