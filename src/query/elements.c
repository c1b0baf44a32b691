/*
 * elements.c
 *	  The elements of a row's array or JSON, as in FROM article, unnest(tags).
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "query/elements.h"
#include "query/expr.h"
#include "query/flatten.h"

/* The entry's call, if it gives plain values that follow from a row alone. */
static FuncExpr *
call_of(const RangeTblEntry *entry)
{
	if (entry->rtekind != RTE_FUNCTION || !entry->lateral || entry->funcordinality ||
		list_length(entry->functions) != 1)
		return NULL;

	Node *call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;

	return IsA(call, FuncExpr) && ((FuncExpr *) call)->funcretset &&
				   !type_is_rowtype(exprType(call)) && !contain_mutable_functions(call) &&
				   relations_read(call) != NULL && reads_only(call, relations_read(call))
			   ? (FuncExpr *) call
			   : NULL;
}

/* Where the tree has such a call that no outer join can make null; or NULL. */
static Node **
find_call(const Query *query, Node **place)
{
	JoinExpr *join = (JoinExpr *) *place;
	Node **found = NULL;
	ListCell *member;

	check_stack_depth();
	if (IsA(*place, RangeTblRef))
		return call_of(rt_fetch(((RangeTblRef *) *place)->rtindex, query->rtable)) ? place : NULL;
	if (IsA(*place, FromExpr))
	{
		foreach(member, ((FromExpr *) *place)->fromlist)
			if (found == NULL)
				found = find_call(query, (Node **) &lfirst(member));
		return found;
	}
	if (join->jointype == JOIN_INNER)
		found = find_call(query, &join->rarg);
	if (found == NULL && (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT))
		found = find_call(query, &join->larg);
	return found;
}

static Node *
call_for_element(Var *var, replace_rte_variables_context *context)
{
	Node *call = copyObjectImpl(context->callback_arg);

	if (var->varlevelsup > 0)
		IncrementVarSublevelsUp(call, (int) var->varlevelsup, 0);
	return call;
}

int
elements_inline(Query *query)
{
	Node **place = NULL;
	bool has_lateral = false;
	int count = 0;

	/* Its own calls could not be told from those that stand for elements. */
	if (query->hasTargetSRFs)
		return 0;
	check_stack_depth();
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		has_lateral |= entry->lateral;
		if (entry->rtekind == RTE_SUBQUERY && !entry->lateral && is_simple_query(entry->subquery))
			count += elements_inline(entry->subquery);
	}
	if (has_lateral)
		place = find_call(query, (Node **) &query->jointree);
	if (place == NULL)
		return count;

	int relation = ((RangeTblRef *) *place)->rtindex;
	RangeTblEntry *entry = rt_fetch(relation, query->rtable);
	FuncExpr *call = call_of(entry);
	Expr *joined =
		make_boolean_test(make_null_test((Expr *) copyObject(call), IS_NULL), IS_NOT_UNKNOWN);

	*place = (Node *) makeFromExpr(NIL, (Node *) joined);
	*entry = *unused_entry(entry->eref->aliasname);
	*query =
		*(Query *) replace_rte_variables((Node *) query, relation, 0, call_for_element, call, NULL);
	return count + 1;
}

/*
 * Other sets are returned by a FROM item or by a level's outputs.  But a call among those outputs
 * that reads an outer level may be that level's element.
 */
static bool
find_elements(Node *node, List **calls)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblFunction))
		return expression_tree_walker(((RangeTblFunction *) node)->funcexpr, find_elements, calls);
	if (IsA(node, Query))
	{
		Query level = *(Query *) node;

		foreach_node(FuncExpr, call, level.hasTargetSRFs ? elements_within(level.targetList) : NIL)
			if (!reads_only(call, relations_read(call)))
				*calls = list_append_unique(*calls, call);
		if (level.hasTargetSRFs)
			level.targetList = NIL;
		return query_tree_walker(&level, find_elements, calls, 0);
	}
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset)
		*calls = list_append_unique(*calls, node);
	return expression_tree_walker(node, find_elements, calls);
}

List *
elements_within(const void *tree)
{
	List *calls = NIL;

	find_elements(unconstify(void *, tree), &calls);
	return calls;
}

Var *
elements_add(Query *query, const FuncExpr *call)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	RangeTblFunction *function = makeNode(RangeTblFunction);

	function->funcexpr = copyObjectImpl(call);
	function->funccolcount = 1;
	entry->rtekind = RTE_FUNCTION;
	entry->functions = list_make1(function);
	entry->lateral = entry->inFromCl = true;
	entry->eref = makeAlias("elements", list_make1(makeString(pstrdup("element"))));
	query->rtable = lappend(query->rtable, entry);
	return makeVar(list_length(query->rtable), 1, call->funcresulttype, -1, call->funccollid, 0);
}

static Node *
replace_call(Node *node, List *call_and_element)
{
	if (equal(node, linitial(call_and_element)))
		return copyObjectImpl(lsecond(call_and_element));
	return expression_tree_mutator(node, replace_call, call_and_element);
}

static void *
elements_replace(const void *tree, const FuncExpr *call, const Var *element)
{
	return replace_call(unconstify(void *, tree),
						list_make2(unconstify(FuncExpr *, call), unconstify(Var *, element)));
}

void
elements_join(Query *query, JoinList *join, const FuncExpr *call)
{
	if (call == NULL)
		return;

	Var *element = elements_add(query, call);

	query->targetList = elements_replace(query->targetList, call, element);
	join->on = elements_replace(join->on, call, element);
	join->where = elements_replace(join->where, call, element);
	foreach_ptr(JoinItem, item, join->items)
		item->on = elements_replace(item->on, call, element);
	join->items = list_insert_nth(join->items, 1, join_item_for(element->varno));
}
