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
#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "query/semi_join.h"
#include "rewrite/narrowing.h"
#include "scan/question.h"
#include "storage/cells.h"

/* So that the values fit in an array, whatever the statistics say: any values, and words. */
#define MAX_LISTED_BLOCKS 1024
#define MAX_WORD_BLOCKS (MaxAllocSize / 2 / sizeof(Datum) / MaxHeapTuplesPerPage)

/* A cell takes about as long to return and to join as so many rows take to test. */
#define ROWS_PER_CELL 4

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

static bool
is_table_within(const RangeTblEntry *entry, BlockNumber limit)
{
	if (entry == NULL || entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_RELATION ||
		has_subclass(entry->relid))
		return false;

	Relation table = relation_open(entry->relid, NoLock);
	BlockNumber blocks = RelationGetNumberOfBlocks(table);

	relation_close(table, NoLock);
	return blocks <= limit;
}

static bool
is_small_table(const RangeTblEntry *entry)
{
	return is_table_within(entry, MAX_LISTED_BLOCKS);
}

/* VALUES or unnest(), whose rows are in memory anyway and are the same each time. */
static bool
is_list(const RangeTblEntry *entry)
{
	if (entry == NULL || (entry->rtekind != RTE_VALUES && entry->rtekind != RTE_FUNCTION))
		return false;

	const FuncExpr *call =
		list_length(entry->functions) == 1
			? (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr
			: NULL;
	Node *inputs = call != NULL ? (Node *) call : (Node *) entry->values_lists;

	return inputs != NULL &&
		   (call == NULL || (IsA(call, FuncExpr) && call->funcid == F_UNNEST_ANYARRAY)) &&
		   reads_only(call != NULL ? (Node *) call->args : inputs, NULL) &&
		   !contain_volatile_functions(inputs);
}

/* As a join, the subquery would get every cell, decoded. */
static Expr *
as_listed_values(const Match *match, Expr *condition)
{
	Expr *test = semi_join_as_array(condition);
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

static bool
asks_few_rows(const Expr *condition)
{
	SemiJoin join;

	return semi_join_read(condition, &join) &&
		   (is_small_table(semi_join_table(&join)) ||
			(list_length(join.rows->rtable) == 1 && is_list(linitial(join.rows->rtable))));
}

/* The table that a subquery has no more rows than, though a scan may stand for it; or NULL. */
static const RangeTblEntry *
only_table(const Query *subquery)
{
	const RangeTblEntry *table = NULL;
	const List *from = subquery->jointree->fromlist;

	if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef) || subquery->hasTargetSRFs ||
		subquery->groupingSets != NIL)
		return NULL;
	foreach_node(RangeTblEntry, entry, subquery->rtable)
	{
		if (entry->rtekind == RTE_RELATION && table == NULL)
			table = entry;
		else if (grouped_expressions(entry) == NULL &&
				 (entry->rtekind != RTE_NAMEDTUPLESTORE || OidIsValid(entry->relid)))
			return NULL;
	}
	return table;
}

/* Whether the values of a larger table are worth listing, to spare the join so many cells. */
static bool
asks_few_words(Expr *condition, double cells)
{
	Query *subquery = IsA(condition, SubLink) ? (Query *) ((SubLink *) condition)->subselect : NULL;
	const RangeTblEntry *table = subquery != NULL ? only_table(subquery) : NULL;
	const ScalarArrayOpExpr *test = table != NULL && !contain_volatile_functions((Node *) condition)
										? (ScalarArrayOpExpr *) semi_join_as_array(condition)
										: NULL;

	return test != NULL && get_typbyval(get_element_type(exprType(lsecond(test->args)))) &&
		   is_table_within(table, MAX_WORD_BLOCKS) &&
		   table_rows(table->relid) * sizeof(Datum) <= (double) get_hash_memory_limit() &&
		   table_rows(table->relid) < cells * ROWS_PER_CELL;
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
		conditions = list_concat(lappend(conditions, asks_few_rows(condition)
														 ? as_listed_values(match, condition)
														 : condition),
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

	if (is_list(table))
		keys->rtable = list_make1(copyObjectImpl(table));
	else
		query_add_table(keys, table->relid, table->eref->aliasname);
	keys->jointree = from_relation(1);
	keys->jointree->quals = (Node *) make_ands_explicit(copyObject(filters));
	query_add_output(keys, (Expr *) key);
	visit_vars((Node *) list_make2(key, keys->jointree->quals), as_first_relation, NULL);
	*output = (Param){output->xpr, PARAM_SUBLINK, 1, exprType(key), -1, .location = -1};
	lsecond(equality->args) = output;
	*link = (SubLink){link->xpr, ANY_SUBLINK, .testexpr = (Node *) equality,
					  .subselect = (Node *) keys, .location = -1};
	return (Expr *) link;
}

/* NULL unless it is a list or has a filter, and is joined to a dimension. */
static Expr *
joined_keys(const Match *match, const JoinItem *item)
{
	const RangeTblEntry *table = rt_fetch(join_item_relation(item), match->query->rtable);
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
	if (equality == NULL || (filters == NIL && !is_list(table)))
		return NULL;

	Expr *link = keys_of_table(table, equality, filters);
	Expr *listed = as_listed_values(match, link);

	return listed != link ? listed : NULL;
}

static Expr *
with_words_listed(const Match *match, Expr *where, double cells)
{
	List *conditions = NIL;

	foreach_ptr(Expr, condition, make_ands_implicit(where))
		conditions = lappend(conditions, asks_few_words(condition, cells)
											 ? as_listed_values(match, condition)
											 : condition);
	return make_ands_explicit(conditions);
}

/* A list is nearly always there to choose by, and each cell may give many members. */
static bool
is_worth_reading_twice(const RangeTblEntry *entry, double cells)
{
	return is_list(entry) ||
		   (is_small_table(entry) && entry->securityQuals == NIL &&
			Max(table_rows(entry->relid), BATCH_CELLS) * CELLS_PER_LOOKUP_ROW < cells);
}

void
narrow_by_joins(Match *match, double cells)
{
	FromExpr *from = match->query->jointree;

	if (!match->is_nullable && from->quals != NULL)
		from->quals = (Node *) with_words_listed(match, (Expr *) from->quals, cells);
	foreach_ptr(JoinItem, item, match->is_nullable ? NIL : match->join->items)
	{
		int relation = item->is_left ? 0 : join_item_relation(item);
		const RangeTblEntry *entry =
			relation != 0 ? rt_fetch(relation, match->query->rtable) : NULL;
		Expr *keys = is_worth_reading_twice(entry, cells) ? joined_keys(match, item) : NULL;

		if (keys == NULL)
			continue;
		from->quals = make_and_qual(from->quals, (Node *) keys);
		match->query->hasSubLinks = true;
	}
}
