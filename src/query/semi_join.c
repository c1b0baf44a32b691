/*
 * semi_join.c
 *	  EXISTS and IN, as tests against rows that do not depend on the outer row.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "query/semi_join.h"

static bool
is_binary(const Expr *condition)
{
	return is_opclause(condition) && list_length(((const OpExpr *) condition)->args) == 2;
}

/* A condition of the subquery as one of the tests, or NULL. */
static OpExpr *
correlation(const Expr *condition)
{
	if (!is_binary(condition))
		return NULL;

	OpExpr *test = copyObjectImpl(condition);

	if (contain_vars_of_level(lsecond(test->args), 1) && OidIsValid(get_commutator(test->opno)))
		CommuteOpExpr(test);

	Node *outer = linitial(test->args);

	if (!contain_vars_of_level(outer, 1) || contain_vars_of_level(outer, 0) ||
		checkExprHasSubLink(outer) || contain_vars_of_level(lsecond(test->args), 1))
		return NULL;
	IncrementVarSublevelsUp(outer, -1, 1);
	set_opfuncid(test);
	return test;
}

static Node *
expand_outputs(Node *node, List *outputs)
{
	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK)
		return (Node *) get_tle_by_resno(outputs, (AttrNumber) ((Param *) node)->paramid)->expr;
	return expression_tree_mutator(node, expand_outputs, outputs);
}

bool
semi_join_read(const Expr *expression, SemiJoin *join)
{
	const SubLink *link = (const SubLink *) expression;
	List *others = NIL;

	if (!IsA(link, SubLink) ||
		(link->subLinkType != EXISTS_SUBLINK && link->subLinkType != ANY_SUBLINK) ||
		!is_simple_query((Query *) link->subselect))
		return false;
	*join = (SemiJoin){.rows = copyObjectImpl(link->subselect)};
	foreach_ptr(OpExpr, test, make_ands_implicit(copyObjectImpl(link->testexpr)))
	{
		if (!is_binary((Expr *) test))
			return false;
		lsecond(test->args) = expand_outputs(lsecond(test->args), join->rows->targetList);
		if (contain_vars_of_level(lsecond(test->args), 1))
			return false;
		join->tests = lappend(join->tests, test);
	}
	foreach_ptr(Expr, condition, make_ands_implicit((Expr *) join->rows->jointree->quals))
	{
		OpExpr *test = correlation(condition);

		if (test != NULL)
			join->tests = lappend(join->tests, test);
		else
			others = lappend(others, condition);
	}
	join->rows->jointree->quals = others != NIL ? (Node *) make_ands_explicit(others) : NULL;
	join->rows->targetList = NIL;
	join->rows->sortClause = NIL;
	return join->tests != NIL && !contain_vars_of_level((Node *) join->rows, 1);
}

RangeTblEntry *
semi_join_table(const SemiJoin *join)
{
	RangeTblEntry *entry = linitial(join->rows->rtable);

	return list_length(join->rows->rtable) == 1 && entry->rtekind == RTE_RELATION && entry->inh &&
				   entry->tablesample == NULL
			   ? entry
			   : NULL;
}

/* The test's right side is of the type of the one column of "rows". */
static Expr *
array_test(const OpExpr *test, Query *rows)
{
	Oid type = exprType(lsecond(test->args));

	if (!OidIsValid(get_array_type(type)))
		return NULL;

	SubLink *array = makeNode(SubLink);
	ScalarArrayOpExpr *any = makeNode(ScalarArrayOpExpr);

	*array = (SubLink){array->xpr, ARRAY_SUBLINK, .subselect = (Node *) rows, .location = -1};
	*any = (ScalarArrayOpExpr){any->xpr,
							   test->opno,
							   get_opcode(test->opno),
							   .useOr = true,
							   .inputcollid = test->inputcollid,
							   .args = list_make2(linitial(test->args), array),
							   .location = -1};
	return (Expr *) any;
}

Expr *
semi_join_as_array(const Expr *expression)
{
	const SubLink *link = (const SubLink *) expression;
	SemiJoin join;

	if (semi_join_read(expression, &join) && list_length(join.tests) == 1)
	{
		OpExpr *test = linitial(join.tests);

		join.rows->targetList = list_make1(makeTargetEntry(lsecond(test->args), 1, NULL, false));
		return array_test(test, join.rows);
	}
	if (!IsA(link, SubLink) || link->subLinkType != ANY_SUBLINK ||
		!is_binary((Expr *) link->testexpr) || contain_vars_of_level(link->subselect, 1) ||
		!IsA(lsecond(((OpExpr *) link->testexpr)->args), Param))
		return NULL;
	return array_test((OpExpr *) link->testexpr, (Query *) link->subselect);
}

Query *
semi_join_nest(const SemiJoin *join)
{
	Query *outer = select_create();
	List *tests = copyObject(join->tests);

	foreach_node(OpExpr, test, tests)
	{
		IncrementVarSublevelsUp(linitial(test->args), 1, 0);
		lsecond(test->args) =
			makeVarFromTargetEntry(1, query_add_output(join->rows, lsecond(test->args)));
	}
	IncrementVarSublevelsUp((Node *) join->rows, 1, 1);
	outer->jointree = from_relation(query_add_subquery(outer, join->rows, "rows"));
	outer->jointree->quals = (Node *) make_ands_explicit(tests);
	return outer;
}

Query *
semi_join_listed(const Node *node)
{
	const SubLink *link =
		IsA(node, ScalarArrayOpExpr) ? lsecond(((const ScalarArrayOpExpr *) node)->args) : NULL;

	return link != NULL && IsA(link, SubLink) && link->subLinkType == ARRAY_SUBLINK
			   ? (Query *) link->subselect
			   : NULL;
}
