/*
 * entries.c
 *	  The range table entries that are scans of cubes, or pass on their columns.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/selfuncs.h"

#include "base/compat.h"
#include "query/expr.h"
#include "rewrite/entries.h"
#include "rewrite/levels.h"
#include "rewrite/unions.h"

Offer *
offer_of(List *offers, const RangeTblEntry *entry)
{
	if (entry->rtekind != RTE_NAMEDTUPLESTORE || OidIsValid(entry->relid) ||
		strncmp(entry->enrname, SCAN_NAME, strlen(SCAN_NAME)) != 0)
		return NULL;
	return list_nth(offers, pg_strtoint32(entry->enrname + strlen(SCAN_NAME)));
}

static const Query *
query_of_entry(const PlannerInfo *root, const RangeTblEntry *entry)
{
	if (entry->rtekind != RTE_CTE)
		return entry->rtekind == RTE_SUBQUERY ? entry->subquery : NULL;
	for (Index up = 0; up < entry->ctelevelsup && root != NULL; up++)
		root = root->parent_root;
	foreach_node(CommonTableExpr, cte, root != NULL ? root->parse->cteList : NIL)
		if (strcmp(cte->ctename, entry->ctename) == 0)
			return castNode(Query, cte->ctequery);
	return NULL;
}

/* How many values a query's column has, if it passes on a scan's dimension; or else 0. */
static double
values_passed_on(List *offers, const Query *query, AttrNumber number)
{
	const TargetEntry *target = query != NULL ? get_tle_by_resno(query->targetList, number) : NULL;
	const Var *var = target != NULL ? (const Var *) strip_relabeling((Expr *) expand_grouped(
										  unconstify(Query *, query), target->expr))
									: NULL;

	check_stack_depth();
	if (var == NULL || !IsA(var, Var) || var->varlevelsup > 0 || var->varattno <= 0)
		return 0;

	const RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);
	const Offer *offer = offer_of(offers, entry);

	if (offer == NULL)
		return entry->rtekind == RTE_SUBQUERY
				   ? values_passed_on(offers, entry->subquery, var->varattno)
				   : 0;

	const ScanColumn *column = list_nth(offer->match->request.columns, var->varattno - 1);

	return column->kind == SCAN_DIMENSION ? close_value_count(outlook_of(offer), column->number)
										  : 0;
}

/* The planner knows that one key is unique, but nothing of each of several. */
HeapTuple
entry_statistics(List *offers, const PlannerInfo *root, const RangeTblEntry *entry,
				 AttrNumber column)
{
	const Offer *offer = offer_of(offers, entry);
	const Query *query = query_of_entry(root, entry);

	if (offer != NULL)
		return scan_statistics(outlook_of(offer), column);

	/* The arms of a union are grouped already, and each group is taken to be in two. */
	if (entry->rtekind == RTE_SUBQUERY && strcmp(entry->eref->aliasname, PARTS_NAME) == 0)
		return distinct_statistics(-0.5);

	double values =
		query == NULL || (entry->rtekind == RTE_SUBQUERY && list_length(query->groupClause) == 1)
			? 0
			: values_passed_on(offers, query, column);

	/* Too few values make a join seem to multiply its rows, and the cubes lose for that. */
	return values > DEFAULT_NUM_DISTINCT ? distinct_statistics(values) : NULL;
}
