/*
 * parents.c
 *	  Counting the rows that have children, as a distinct count over the children.
 *
 *	SELECT region, count(*) FROM customer c WHERE EXISTS (SELECT FROM sale WHERE buyer = c.id AND
 *...) SELECT region, count(DISTINCT c.id) FROM customer c, sale WHERE buyer = c.id AND ...
 *
 * The first needs a cell for each customer.  To a cube on the sales the second is a star like any.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "flat/lookup_key.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "query/semi_join.h"
#include "rewrite/parents.h"

typedef struct Counting
{
	Aggref *count; /* of the distinct keys */
	bool failed;
} Counting;

/* NULL unless the level reads just that table.  No index covers the children of inheritance. */
static const RangeTblEntry *
only_table(const Query *level)
{
	const List *from = level->jointree->fromlist;
	const RangeTblEntry *entry =
		list_length(from) == 1 && IsA(linitial(from), RangeTblRef)
			? rt_fetch(linitial_node(RangeTblRef, from)->rtindex, level->rtable)
			: NULL;

	return entry != NULL && entry->rtekind == RTE_RELATION &&
				   (entry->relkind == RELKIND_PARTITIONED_TABLE ||
					(entry->relkind == RELKIND_RELATION && !has_subclass(entry->relid)))
			   ? entry
			   : NULL;
}

/* NULL unless the test's left side is a column that tells the table's rows apart, and is never null
 * in those that pass. */
static Aggref *
count_of_keys(const RangeTblEntry *table, const OpExpr *test)
{
	Var *key = (Var *) strip_relabeling(linitial(test->args));
	SortGroupClause *distinct = makeNode(SortGroupClause);

	if (!IsA(key, Var) || key->varlevelsup > 0 || !op_strict(test->opno))
		return NULL;
	get_sort_group_operators(key->vartype, false, false, false, &distinct->sortop, &distinct->eqop,
							 NULL, &distinct->hashable);
	if (!OidIsValid(distinct->sortop))
		return NULL;

	Expr *same = make_opclause(distinct->eqop, BOOLOID, false, (Expr *) key, (Expr *) key,
							   InvalidOid, key->varcollid);

	if (!key_known_unique(&(Source){.relid = table->relid, .keys = list_make1(same)}) ||
		!op_mergejoinable(test->opno, type_of(linitial(test->args))))
		return NULL;

	Aggref *count = (Aggref *) make_aggregate(F_COUNT_ANY, (Expr *) key);

	count->inputcollid = key->varcollid;
	linitial_node(TargetEntry, count->args)->ressortgroupref = distinct->tleSortGroupRef = 1;
	count->aggdistinct = list_make1(distinct);
	return count;
}

static Node *
ignore_repeats(Node *node, Counting *counting)
{
	const Aggref *aggregate = (const Aggref *) node;

	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		counting->failed |= contain_aggs_of_level((Node *) list_make1(node), 0);
	if (!IsA(node, Aggref) || aggregate->agglevelsup > 0)
		return expression_tree_mutator(node, ignore_repeats, counting);
	if (aggregate->aggfnoid == F_COUNT_)
	{
		Aggref *count = copyObject(counting->count);

		count->aggfilter = aggregate->aggfilter;
		return (Node *) count;
	}
	counting->failed |=
		aggregate->aggdistinct == NIL && aggregate_call(aggregate).family != AGGREGATE_EXTREME;
	return node;
}

static Query *
joined_to(const Query *level, int place, SemiJoin *children, Aggref *count)
{
	Query *joined = copyObjectImpl(level);
	List *conditions = make_ands_implicit((Expr *) joined->jointree->quals);
	OpExpr *test = linitial(children->tests);
	Counting counting = {count, .failed = false};
	TargetEntry *key = query_add_output(children->rows, lsecond(test->args));
	int relation = query_add_subquery(joined, children->rows, "children");

	lsecond(test->args) = makeVarFromTargetEntry(relation, key);
	lfirst(list_nth_cell(conditions, place)) = test;
	joined->jointree->quals = (Node *) make_ands_explicit(conditions);
	joined->jointree->fromlist = lappend(joined->jointree->fromlist, join_item_for(relation)->tree);
	joined->targetList = (List *) ignore_repeats((Node *) joined->targetList, &counting);
	joined->havingQual = ignore_repeats(joined->havingQual, &counting);
	return counting.failed ? NULL : joined;
}

Query *
join_children(const Query *level)
{
	Assert(is_grouping_level(level));

	const RangeTblEntry *table = level->hasSubLinks ? only_table(level) : NULL;
	List *conditions = table != NULL ? make_ands_implicit((Expr *) level->jointree->quals) : NIL;

	for (int i = 0; i < list_length(conditions); i++)
	{
		SemiJoin children;
		Aggref *count =
			semi_join_read(list_nth(conditions, i), &children) && list_length(children.tests) == 1
				? count_of_keys(table, linitial(children.tests))
				: NULL;

		if (count != NULL && !contain_volatile_functions((Node *) unconstify(Query *, level)))
			return joined_to(level, i, &children, count);
	}
	return NULL;
}
