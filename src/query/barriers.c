/*
 * barriers.c
 *	  Security barrier views, once they are pulled up.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "query/barriers.h"
#include "query/comparison.h"
#include "query/expr.h"

static bool
reads_table(const Query *query, Oid table)
{
	check_stack_depth();
	foreach_node(RangeTblEntry, entry, query->rtable)
		if (entry->rtekind == RTE_SUBQUERY ? reads_table(entry->subquery, table)
										   : entry->relid == table)
			return true;
	return false;
}

static bool
reads_one_table(const Query *query)
{
	List *from = query->jointree->fromlist;

	return list_length(from) == 1 && IsA(linitial(from), RangeTblRef) &&
		   rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query->rtable)->rtekind ==
			   RTE_RELATION;
}

bool
barrier_is_worth_opening(const Query *view, Oid fact)
{
	return OidIsValid(fact) && (reads_one_table(view) || reads_table(view, fact));
}

/* Returns the conditions that are not moved. */
static Node *
move_conditions(Barriers *barriers, Query *query, Node *quals, Relids tables)
{
	List *kept = NIL;

	foreach_ptr(Expr, condition, make_ands_implicit((Expr *) quals))
	{
		Relids read = relations_read(condition);

		if (tables == NULL || bms_membership(read) == BMS_MULTIPLE || !bms_is_subset(read, tables))
		{
			kept = lappend(kept, condition);
			continue;
		}

		RangeTblEntry *entry =
			rt_fetch(bms_next_member(read != NULL ? read : tables, -1), query->rtable);

		entry->securityQuals = lappend(entry->securityQuals, condition);
		barriers->moved = lappend(barriers->moved, condition);
	}
	barriers->sealed_conditions = list_concat(barriers->sealed_conditions, kept);
	return kept != NIL ? (Node *) make_ands_explicit(kept) : NULL;
}

/* Returns the tables of the tree that no outer join of it can make null. */
static Relids
move_within(Barriers *barriers, Query *query, Node *tree)
{
	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		int relation = ((RangeTblRef *) tree)->rtindex;

		return rt_fetch(relation, query->rtable)->rtekind == RTE_RELATION
				   ? bms_make_singleton(relation)
				   : NULL;
	}

	JoinExpr *join = IsA(tree, JoinExpr) ? (JoinExpr *) tree : NULL;

	if (join != NULL && join->jointype != JOIN_INNER)
		return join->jointype == JOIN_FULL
				   ? NULL
				   : move_within(barriers, query,
								 join->jointype == JOIN_LEFT ? join->larg : join->rarg);

	List *members =
		join != NULL ? list_make2(join->larg, join->rarg) : ((FromExpr *) tree)->fromlist;
	Node **quals = join != NULL ? &join->quals : &((FromExpr *) tree)->quals;
	Relids tables = NULL;

	foreach_ptr(Node, member, members)
		tables = bms_join(tables, move_within(barriers, query, member));
	*quals = move_conditions(barriers, query, *quals, tables);
	return tables;
}

void
barrier_open(Barriers *barriers, Query *query, Node *tree)
{
	Relids tables = move_within(barriers, query, tree);
	Relids all = join_item(tree)->relations;

	if (bms_membership(all) == BMS_MULTIPLE || tables == NULL)
		barriers->sealed = bms_add_members(barriers->sealed, all);
}

static bool
drops_rows(Node *tree)
{
	const FromExpr *from = (const FromExpr *) tree;

	check_stack_depth();
	if (IsA(tree, FromExpr))
		return from->quals != NULL || list_length(from->fromlist) != 1 ||
			   drops_rows(linitial(from->fromlist));
	return IsA(tree, JoinExpr);
}

void
fence_open(Barriers *barriers, Node *tree)
{
	if (drops_rows(tree))
		barriers->fenced = bms_add_members(barriers->fenced, join_item(tree)->relations);
}

static bool
equates_columns(const Expr *condition)
{
	const OpExpr *test = (const OpExpr *) condition;

	return is_opclause(condition) && list_length(test->args) == 2 &&
		   IsA(strip_relabeling(linitial(test->args)), Var) &&
		   IsA(strip_relabeling(lsecond(test->args)), Var) &&
		   op_mergejoinable(test->opno, type_of(linitial(test->args)));
}

bool
fences_hold(const JoinList *join, Relids scanned)
{
	Relids fenced = join->barriers.fenced;

	if (bms_is_subset(fenced, scanned))
		return true;
	foreach_ptr(Expr, condition, join_list_conditions(join))
		if (bms_overlap(relations_read(condition), fenced) && !filter_is_safe(condition) &&
			!equates_columns(condition))
			return false;
	return true;
}
