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
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "query/semi_join.h"
#include "rewrite/narrowing.h"
#include "scan/question.h"
#include "storage/cells.h"

#define MAX_LISTED_BLOCKS 1024

/* A table is worth reading twice to spare the join so many cells for each of its rows. */
#define CELLS_PER_LOOKUP_ROW 8

static void
note_column(Var *var, void *columns)
{
	*(List **) columns = list_append_unique(*(List **) columns, var);
}

/* The dimension that a condition reads, if it reads nothing else of this level. */
static const Var *
only_dimension(const Match *match, Expr *condition)
{
	List *columns = NIL;

	visit_vars((Node *) condition, note_column, &columns);

	const Var *column = list_length(columns) == 1 ? linitial(columns) : NULL;

	return column != NULL && column->varno == match->scan &&
				   column_of(&match->request, column)->kind == SCAN_DIMENSION
			   ? column
			   : NULL;
}

/* So that its values fit in an array, whatever the statistics say. */
static bool
is_small_table(const RangeTblEntry *entry)
{
	if (entry == NULL || entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_RELATION ||
		has_subclass(entry->relid))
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
	SemiJoin join;
	Expr *test = semi_join_read(condition, &join) && is_small_table(semi_join_table(&join))
					 ? semi_join_as_array(condition)
					 : NULL;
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

static void
as_first_relation(Var *var, void *unused)
{
	var->varno = 1;
}

/* "dimension IN (SELECT key FROM table WHERE filters)", for an equality that joins the two. */
static Expr *
keys_of_table(const RangeTblEntry *table, OpExpr *equality, List *filters)
{
	Query *keys = select_create();
	SubLink *link = makeNode(SubLink);
	Param *output = makeNode(Param);
	Node *key = copyObjectImpl(lsecond(equality->args));

	keys->jointree = from_relation(query_add_table(keys, table->relid, table->eref->aliasname));
	keys->jointree->quals = (Node *) make_ands_explicit(copyObject(filters));
	query_add_output(keys, (Expr *) key);
	visit_vars((Node *) list_make2(key, keys->jointree->quals), as_first_relation, NULL);
	*output = (Param){output->xpr, PARAM_SUBLINK, 1, exprType(key), -1, .location = -1};
	lsecond(equality->args) = output;
	*link = (SubLink){link->xpr, ANY_SUBLINK, .testexpr = (Node *) equality,
					  .subselect = (Node *) keys, .location = -1};
	return (Expr *) link;
}

/* NULL unless the table has a filter, and is joined to a dimension. */
static Expr *
joined_keys(const Match *match, const JoinItem *item)
{
	OpExpr *equality = NULL;
	List *filters = NIL;

	foreach_ptr(Expr, condition, match->join->where)
	{
		if (!reads_only(condition, bms_add_member(bms_copy(item->relations), match->scan)))
			continue;
		if (bms_equal(relations_read(condition), item->relations))
		{
			if (filter_is_safe(condition) && !contain_mutable_functions((Node *) condition))
				filters = lappend(filters, condition);
			continue;
		}

		OpExpr *test = is_opclause(condition) ? copyObjectImpl(condition) : NULL;

		if (test == NULL || list_length(test->args) != 2 ||
			!op_mergejoinable(test->opno, exprType(linitial(test->args))))
			continue;
		if (bms_equal(relations_read(linitial(test->args)), item->relations))
			CommuteOpExpr(test);
		if (only_dimension(match, linitial(test->args)) != NULL &&
			IsA(strip_relabeling(lsecond(test->args)), Var) &&
			bms_equal(relations_read(lsecond(test->args)), item->relations))
			equality = test;
	}
	if (equality == NULL || filters == NIL)
		return NULL;

	Expr *link =
		keys_of_table(rt_fetch(join_item_relation(item), match->query->rtable), equality, filters);
	Expr *listed = as_listed_values(match, link);

	return listed != link ? listed : NULL;
}

void
narrow_by_joins(Match *match, double cells)
{
	FromExpr *from = match->query->jointree;

	foreach_ptr(JoinItem, item, match->is_nullable ? NIL : match->join->items)
	{
		int relation = item->is_left ? 0 : join_item_relation(item);
		const RangeTblEntry *entry =
			relation != 0 ? rt_fetch(relation, match->query->rtable) : NULL;
		Expr *keys =
			is_small_table(entry) && entry->securityQuals == NIL &&
					Max(table_rows(entry->relid), BATCH_CELLS) * CELLS_PER_LOOKUP_ROW < cells
				? joined_keys(match, item)
				: NULL;

		if (keys == NULL)
			continue;
		from->quals = make_and_qual(from->quals, (Node *) keys);
		match->query->hasSubLinks = true;
	}
}
