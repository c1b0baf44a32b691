/*
 * untyped_text.c
 *	  The text of a query, in a form that can be read again once its columns have other types.
 *
 * The server writes out what the parser has inferred: status = 'paid' comes back as
 * (status)::text = 'paid'::text, which is wrong for an enum.  So that is taken away again.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "base/literals.h"
#include "base/role.h"
#include "query/untyped_text.h"

static bool
is_column(Node *node)
{
	node = strip_implicit_coercions(node);
	return IsA(node, Var) || IsA(node, CaseTestExpr);
}

/* A constant that takes its type from the column beside it loses its label. */
static Node *
as_literal(Node *node, Oid column_type)
{
	Node *folded = contain_var_clause(node) ? node : eval_const_expressions(NULL, node);

	if (!IsA(folded, Const) || ((Const *) folded)->constisnull)
		return node;

	const Const *constant = (const Const *) folded;
	Oid element = get_element_type(constant->consttype);
	char category;
	bool is_preferred;

	get_type_category_preferred(column_type, &category, &is_preferred);
	if (category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_BOOLEAN ||
		(constant->consttype != column_type && element != column_type))
		return node;
	return (Node *) makeConst(
		UNKNOWNOID, -1, InvalidOid, -2,
		CStringGetDatum(value_text(constant->constvalue, constant->consttype)), false, false);
}

static List *
operands_of(Node *node)
{
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		return ((OpExpr *) node)->args;
	if (IsA(node, ScalarArrayOpExpr))
		return ((ScalarArrayOpExpr *) node)->args;
	return IsA(node, CoalesceExpr) ? ((CoalesceExpr *) node)->args : NIL;
}

/* In place. */
static bool
untype_constants(Node *node, void *unused)
{
	if (node == NULL)
		return false;

	List *operands = operands_of(node);

	for (int side = 0; side < 2 && list_length(operands) == 2; side++)
		if (is_column(list_nth(operands, side)))
			lfirst(list_nth_cell(operands, 1 - side)) =
				as_literal(list_nth(operands, 1 - side), exprType(list_nth(operands, side)));
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, untype_constants, NULL, 0);
	return expression_tree_walker(node, untype_constants, NULL);
}

static Node *
without_implicit_casts(Node *node, void *unused)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, without_implicit_casts, NULL,
										   QTW_IGNORE_JOINALIASES);
	if (is_column(node))
		return strip_implicit_coercions(node);
	return expression_tree_mutator(node, without_implicit_casts, NULL);
}

char *
untyped_text(const Query *query)
{
	int level = NewGUCNestLevel();
	Node *copy = copyObjectImpl(query);

	set_until_restored("DateStyle", "ISO");
	set_until_restored("IntervalStyle", "postgres");
	set_until_restored("extra_float_digits", "3");
	(void) untype_constants(copy, NULL);

	char *text = pg_get_querydef((Query *) without_implicit_casts(copy, NULL), true);

	AtEOXact_GUC(false, level);
	return text;
}
