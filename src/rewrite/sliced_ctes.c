/*
 * sliced_ctes.c
 *	  WITH queries that aggregate, and of which each reader wants only a slice.
 *
 *	WITH total AS (SELECT shop, year, sum(price) FROM sale GROUP BY 1, 2)
 *	SELECT ... FROM total a JOIN total b USING (shop) WHERE a.year = 2024 AND b.year = 2025
 *
 * PostgreSQL computes every year once, since each reading of the table is dear.  From a cube it is
 * cheaper to compute each slice alone, and the planner then knows how many rows it joins.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "base/compat.h"
#include "model/aggregates.h"
#include "query/comparison.h"
#include "query/ctes.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "rewrite/sliced_ctes.h"

/* Two sums of floats may be rounded otherwise, and then no longer join. */
static bool
is_exact(const Aggref *aggregate)
{
	AggregateFamily family = aggregate_call(aggregate).family;

	if (family == AGGREGATE_SUM || family == AGGREGATE_AVERAGE)
		return aggregate->aggtype != FLOAT4OID && aggregate->aggtype != FLOAT8OID;
	return family == AGGREGATE_COUNT || family == AGGREGATE_EXTREME ||
		   family == AGGREGATE_EXACT_VARIANCE;
}

/* Whether its rows may depend on the plan, or a condition could not reach its cells. */
static bool
must_be_computed_once(Node *node, void *unused)
{
	const Query *query = (const Query *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Aggref) && !is_exact((Aggref *) node))
		return true;
	if (!IsA(node, Query))
		return expression_tree_walker(node, must_be_computed_once, NULL);
	return query->limitCount != NULL || query->limitOffset != NULL || query->hasDistinctOn ||
		   query->hasWindowFuncs || query->hasTargetSRFs || query->groupingSets != NIL ||
		   query_tree_walker((Query *) node, must_be_computed_once, NULL, 0);
}

/* Whether rows can be told by this output before they are aggregated. */
static bool
is_key(const Query *query, AttrNumber number)
{
	const TargetEntry *output = get_tle_by_resno(query->targetList, number);

	check_stack_depth();
	if (output == NULL || contain_agg_clause((Node *) output->expr))
		return false;

	/* A LATERAL subquery may also read outer levels, whose rows are not aggregated here. */
	Node *key = (Node *) expand_grouped(unconstify(Query *, query), output->expr);

	foreach_node(Var, var, pull_vars_of_level(key, 0))
	{
		const RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);

		if (entry->rtekind == RTE_SUBQUERY && !is_key(entry->subquery, var->varattno))
			return false;
	}
	return true;
}

static bool
is_sliced(const Query *reader, int relation, const Query *body)
{
	JoinList join = list_joins((Node *) reader->jointree);

	foreach_ptr(Expr, condition, join_list_conditions(&join))
	{
		Expr *value = NULL;
		const Var *column = filter_equated_column(condition, &value);

		if (column != NULL && column->varno == relation && column->varlevelsup == 0 &&
			reads_only(value, NULL) && !contain_leaked_vars((Node *) condition) &&
			is_key(body, column->varattno))
			return true;
	}
	return false;
}

/* A reader in a subquery that is run for each row does not count. */
static int
sliced_readings(const Query *reader, const CommonTableExpr *cte, Index depth)
{
	int count = 0;
	int relation = 0;

	check_stack_depth();
	foreach_node(RangeTblEntry, entry, reader->rtable)
	{
		relation++;
		if (entry->rtekind == RTE_SUBQUERY && !entry->lateral)
			count += sliced_readings(entry->subquery, cte, depth + 1);
		if (entry->rtekind == RTE_CTE && entry->ctelevelsup == depth &&
			strcmp(entry->ctename, cte->ctename) == 0)
			count += is_sliced(reader, relation, (Query *) cte->ctequery);
	}
	foreach_node(CommonTableExpr, other, reader->cteList)
		if (!other->cterecursive)
			count += sliced_readings((Query *) other->ctequery, cte, depth + 1);
	return count;
}

bool
cte_is_read_in_slices(Query *level, const CommonTableExpr *cte)
{
	return cte->cterefcount > 1 && cte_can_be_copied(cte) &&
		   !must_be_computed_once(cte->ctequery, NULL) &&
		   sliced_readings(level, cte, 0) == cte->cterefcount;
}

/* The planner dissolves a UNION ALL, and its barrier with it. */
static void
shield_arms(Query *query)
{
	check_stack_depth();
	foreach_node(RangeTblEntry, arm, query->setOperations != NULL ? query->rtable : NIL)
	{
		if (arm->rtekind != RTE_SUBQUERY)
			continue;
		arm->security_barrier = true;
		shield_arms(arm->subquery);
	}
}

void
inline_sliced_cte(Query *level, CommonTableExpr *cte)
{
	shield_arms((Query *) cte->ctequery);
	inline_cte(level, cte);
}
