/*
 * narrowing.c
 *	  Putting a level's conditions in the forms by which the scan skips cells.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "query/semi_join.h"
#include "rewrite/narrowing.h"
#include "scan/question.h"

#define MAX_LISTED_BLOCKS 1024

/* The dimension that a condition reads, if it reads nothing else. */
static const Var *
only_dimension(const Match *match, Expr *condition)
{
	List *columns = list_concat_unique(NIL, pull_var_clause((Node *) condition, 0));
	const Var *column = list_length(columns) == 1 ? linitial(columns) : NULL;

	return column != NULL && column->varno == match->scan &&
				   column_of(&match->request, column)->kind == SCAN_DIMENSION
			   ? column
			   : NULL;
}

/* So that its values fit in an array, whatever the statistics say. */
static bool
reads_small_table(const Expr *condition)
{
	SemiJoin join;
	const RangeTblEntry *entry = semi_join_read(condition, &join) ? semi_join_table(&join) : NULL;

	if (entry == NULL || entry->relkind != RELKIND_RELATION || has_subclass(entry->relid))
		return false;

	Relation table = relation_open(entry->relid, NoLock);
	BlockNumber blocks = RelationGetNumberOfBlocks(table);

	relation_close(table, NoLock);
	return blocks <= MAX_LISTED_BLOCKS;
}

/* As a join, the subquery would get every cell, decoded. */
static Expr *
as_listed_values(const Match *match, Expr *condition)
{
	Expr *test = reads_small_table(condition) ? semi_join_as_array(condition) : NULL;
	const Var *column = test != NULL && !contain_vars_of_level((Node *) test, 1)
							? only_dimension(match, test)
							: NULL;
	List *unused = NIL;

	return column != NULL &&
				   filter_lists_values(
					   test,
					   &match->model->attributes[column_of(&match->request, column)->number].codec,
					   &unused, &unused)
			   ? test
			   : condition;
}

/* The arm's comparisons of this dimension with constants. */
static List *
conditions_on(const Match *match, Expr *arm, const Var *column)
{
	List *conditions = NIL;

	foreach_ptr(Expr, condition, make_ands_implicit(arm))
		if (!has_unknowns(condition) && !contain_mutable_functions((Node *) condition) &&
			equal(only_dimension(match, condition), column) && filter_is_safe(condition))
			conditions = lappend(conditions, condition);
	return conditions;
}

/* (a = 1 AND b = 2) OR (a = 3 AND b = 4) implies a = 1 OR a = 3, which is decided for each code. */
static Expr *
implied_by_arms(const Match *match, List *arms, const Var *column)
{
	List *implied = NIL;

	foreach_ptr(Expr, arm, arms)
	{
		List *conditions = conditions_on(match, arm, column);

		if (conditions == NIL)
			return NULL;
		implied = lappend(implied, make_ands_explicit(conditions));
	}
	return make_orclause(implied);
}

static List *
implied_conditions(const Match *match, Expr *condition)
{
	List *implied = NIL;

	if (!is_orclause(condition) || !filter_is_safe(condition) ||
		only_dimension(match, condition) != NULL)
		return NIL;
	foreach_node(Var, column, match->columns)
	{
		Expr *own = implied_by_arms(match, ((BoolExpr *) condition)->args, column);

		if (own != NULL)
			implied = lappend(implied, own);
	}
	return implied;
}

void
narrow_scan(Match *match)
{
	List *conditions = NIL;

	if (match->is_nullable)
		return;
	foreach_ptr(Expr, condition, match->join->where)
		conditions = list_concat(lappend(conditions, as_listed_values(match, condition)),
								 implied_conditions(match, condition));
	match->join->where = conditions;
}
