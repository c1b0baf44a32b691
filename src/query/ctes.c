/*
 * ctes.c
 *	  Turning WITH queries into subqueries.
 *
 * The planner would do so with those that are read once.  We also do so with one that is read
 * often but only joins and filters, as dbt's models begin.  It becomes a barrier, so that its
 * conditions still come before any of its reader's that could fail.  If a scan would apply them
 * first anyway it keeps its ctename, and is then only a fence to barriers.c.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/ctes.h"
#include "query/expr.h"
#include "query/flatten.h"

typedef struct Inlining
{
	const CommonTableExpr *cte;
	int depth;
} Inlining;

static bool
would_materialize(const CommonTableExpr *cte)
{
	return cte->cterefcount > 1 && cte->ctematerialized != CTEMaterializeNever;
}

static bool
has_unsafe_filter(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_unsafe_filter, NULL, 0);
	if (IsA(node, FromExpr) && ((FromExpr *) node)->quals != NULL &&
		!filter_is_safe((Expr *) ((FromExpr *) node)->quals))
		return true;
	return expression_tree_walker(node, has_unsafe_filter, NULL);
}

static bool
replace_references(Node *node, Inlining *inlining)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		inlining->depth++;
		query_tree_walker((Query *) node, replace_references, inlining, QTW_EXAMINE_RTES_AFTER);
		inlining->depth--;
		return false;
	}
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, replace_references, inlining);

	RangeTblEntry *entry = (RangeTblEntry *) node;

	if (entry->rtekind == RTE_CTE && (int) entry->ctelevelsup == inlining->depth &&
		strcmp(entry->ctename, inlining->cte->ctename) == 0)
	{
		Query *subquery = copyObjectImpl(inlining->cte->ctequery);

		IncrementVarSublevelsUp((Node *) subquery, inlining->depth, 1);
		*entry = (RangeTblEntry){
			.type = T_RangeTblEntry,
			.rtekind = RTE_SUBQUERY,
			.subquery = subquery,
			.security_barrier = would_materialize(inlining->cte),
			.ctename = has_unsafe_filter((Node *) subquery, NULL) ? NULL : entry->ctename,
			.alias = entry->alias,
			.eref = entry->eref,
			.inFromCl = entry->inFromCl};
	}
	return false;
}

/* True if reading it twice would repeat real work. */
static bool
is_worth_keeping(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblFunction) &&
		check_functions_in_node(((RangeTblFunction *) node)->funcexpr, function_is_opaque, NULL))
		return true;
	if (IsA(node, Query))
		return !is_simple_query((Query *) node) ||
			   query_tree_walker((Query *) node, is_worth_keeping, NULL, 0);
	return expression_tree_walker(node, is_worth_keeping, NULL);
}

static bool
writes_or_locks(Node *node, void *unused)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, writes_or_locks, NULL);
	return ((Query *) node)->commandType != CMD_SELECT || ((Query *) node)->rowMarks != NIL ||
		   query_tree_walker((Query *) node, writes_or_locks, NULL, 0);
}

/* The conditions of a barrier move to a live query as they are, where these would mean nothing. */
static bool
needs_statement(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, needs_statement, NULL, 0);
	return IsA(node, Param) || IsA(node, SubLink) ||
		   (IsA(node, Var) && ((Var *) node)->varlevelsup > 0) ||
		   expression_tree_walker(node, needs_statement, NULL);
}

typedef struct References
{
	const char *name;
	int count;
} References;

/* It may count another level's CTE of the same name, which does no harm. */
static bool
count_references(Node *node, References *references)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, count_references, references,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, count_references, references);
	references->count += ((RangeTblEntry *) node)->rtekind == RTE_CTE &&
						 strcmp(((RangeTblEntry *) node)->ctename, references->name) == 0;
	return false;
}

void
inline_cte(Query *query, CommonTableExpr *cte)
{
	query->cteList = list_delete_ptr(query->cteList, cte);
	replace_references((Node *) query, &(Inlining){cte, -1});
}

bool
cte_can_be_copied(const CommonTableExpr *cte)
{
	Query *query = (Query *) cte->ctequery;

	if (cte->ctematerialized == CTEMaterializeAlways || cte->cterefcount == 0 ||
		cte->cterecursive || writes_or_locks(cte->ctequery, NULL) ||
		contain_volatile_functions(cte->ctequery))
		return false;
	return !would_materialize(cte) ||
		   (can_be_read_twice(query) &&
			!(is_simple_query(query) && has_unsafe_filter(cte->ctequery, NULL) &&
			  needs_statement(cte->ctequery, NULL)));
}

static bool
should_inline(const CommonTableExpr *cte)
{
	return cte_can_be_copied(cte) &&
		   !(would_materialize(cte) && is_worth_keeping(cte->ctequery, NULL));
}

static bool
inline_within(Node *node, void *unused)
{
	/* A recursive query's reference to itself must not be moved or copied. */
	if (node == NULL || (IsA(node, CommonTableExpr) && ((CommonTableExpr *) node)->cterecursive))
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, inline_within, NULL);

	Query *query = (Query *) node;

	for (int i = 0; i < list_length(query->cteList);)
	{
		CommonTableExpr *cte = list_nth(query->cteList, i);

		if (should_inline(cte))
			inline_cte(query, cte);
		else
			i++;
	}

	/* Copies have added references to those that remain. */
	foreach_node(CommonTableExpr, cte, query->cteList)
	{
		References references = {.name = cte->ctename};

		count_references(node, &references);
		cte->cterefcount = Max(cte->cterefcount, references.count);
	}
	return query_tree_walker(query, inline_within, NULL, 0);
}

void
inline_ctes(Query *query)
{
	inline_within((Node *) query, NULL);
}
