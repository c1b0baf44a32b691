/*
 * nested_joins.c
 *	  Taking apart an inner join on the nullable side of a left join.
 *
 * A LEFT JOIN (B JOIN C) is A LEFT JOIN B LEFT JOIN C with B's columns null where C has no row, as
 * long as each of B and C is joined by a unique key.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "flat/lookup_key.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "rewrite/nested_joins.h"

typedef struct Nest
{
	List *items; /* left-joined, in order */
	Relids placed;
	List *witnesses; /* true where the inner join has a row */
} Nest;

/* A column that is set exactly where the item has a row; NULL unless a unique key joins it. */
static Expr *
unique_key(const Match *match, const JoinItem *item, List *conditions)
{
	int relation = join_item_relation(item);
	const RangeTblEntry *entry = relation != 0 ? rt_fetch(relation, match->query->rtable) : NULL;
	Source lookup = {0};

	if (entry == NULL || entry->rtekind != RTE_RELATION ||
		(entry->relkind != RELKIND_PARTITIONED_TABLE && has_subclass(entry->relid)))
		return NULL;
	foreach_ptr(OpExpr, key, copyObject(conditions))
	{
		if (!is_opclause(key) || list_length(key->args) != 2 || !op_strict(key->opno))
			continue;
		if (bms_is_member(relation, relations_read(linitial(key->args))) &&
			OidIsValid(get_commutator(key->opno)))
			CommuteOpExpr(key);
		if (!bms_is_member(relation, relations_read(linitial(key->args))) &&
			IsA(strip_relabeling(lsecond(key->args)), Var) &&
			bms_equal(relations_read(lsecond(key->args)), item->relations) &&
			op_mergejoinable(key->opno, exprType(linitial(key->args))))
			lookup.keys = lappend(lookup.keys, key);
	}
	lookup.relid = entry->relid;
	return lookup.keys != NIL && key_known_unique(&lookup)
			   ? strip_relabeling(lsecond(linitial_node(OpExpr, lookup.keys)->args))
			   : NULL;
}

/* Takes the conditions that need no more than the item and those before it. */
static bool
place(const Match *match, Nest *nest, const JoinItem *item, List **conditions, Relids all)
{
	Relids later = bms_difference(all, bms_union(nest->placed, item->relations));
	List *on = fold_conditions(match->folder, item->on);

	foreach_ptr(Expr, condition, item->is_left ? NIL : *conditions)
		if (!bms_overlap(relations_read(condition), later))
			on = lappend(on, condition);

	Expr *key = unique_key(match, item, on);

	if (key == NULL || bms_overlap(relations_read(on), later))
		return false;

	JoinItem *placed = join_item(item->tree);

	placed->is_left = true;
	placed->on = on;
	if (!item->is_left && nest->items != NIL)
		nest->witnesses = lappend(nest->witnesses, make_null_test(key, IS_NOT_NULL));
	*conditions = list_difference_ptr(*conditions, on);
	nest->items = lappend(nest->items, placed);
	nest->placed = bms_union(nest->placed, item->relations);
	return true;
}

/* Each table after the first must find no row where the first has none. */
static bool
follows_the_first(const Nest *nest)
{
	Relids before = NULL;

	foreach_ptr(JoinItem, item, nest->items)
	{
		if (before != NULL && !bms_overlap(before, find_nonnullable_rels((Node *) item->on)))
			return false;
		before = bms_union(before, item->relations);
	}
	return true;
}

static bool
read_nest(const Match *match, const JoinItem *outer, Nest *nest)
{
	JoinList inner = list_joins(outer->tree);
	List *conditions = list_concat_copy(outer->on, fold_conditions(match->folder, inner.on));
	Relids joined = bms_intersect(relations_read(outer->on), outer->relations);

	for (int next = 0; next < list_length(inner.items);)
	{
		const JoinItem *item = list_nth(inner.items, next++);

		if ((nest->items != NIL || (!item->is_left && bms_equal(item->relations, joined))) &&
			place(match, nest, item, &conditions, outer->relations))
		{
			inner.items = list_delete_nth_cell(inner.items, next - 1);
			next = 0;
		}
	}
	return inner.items == NIL && conditions == NIL && follows_the_first(nest);
}

static Node *
hide_unless_joined(Node *node, Nest *nest)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varlevelsup == 0 &&
		bms_is_member(((Var *) node)->varno, nest->placed) &&
		(list_length(nest->witnesses) > 1 ||
		 !bms_is_member(((Var *) node)->varno, relations_read(nest->witnesses))))
		return (Node *) make_if(make_ands_explicit(copyObject(nest->witnesses)), (Expr *) node,
								NULL);
	return expression_tree_mutator(node, hide_unless_joined, nest);
}

static bool
is_read_by_subquery(Node *node, Relids relations)
{
	if (node != NULL && IsA(node, Query))
		return bms_overlap(relations_read(list_make1(node)), relations);
	return expression_tree_walker(node, is_read_by_subquery, relations);
}

/* "later" are the items after the nest. */
static bool
hide_columns(Match *match, Nest *nest, List *later)
{
	Query *query = match->query;
	List *places = list_make3(&query->targetList, &query->havingQual, &match->join->where);

	if (grouped_entry(query) != NULL)
		places = lappend(places, grouped_entry(query));
	foreach_ptr(JoinItem, item, later)
		places = lappend(places, &item->on);
	foreach_ptr(void, place, places)
		if (is_read_by_subquery(*(Node **) place, nest->placed))
			return false;
	foreach_ptr(void, place, nest->witnesses != NIL ? places : NIL)
		*(Node **) place = hide_unless_joined(*(Node **) place, nest);
	return true;
}

void
open_nested_joins(Match *match)
{
	JoinList *join = match->join;
	List *items = NIL;

	for (int i = 0; i < list_length(join->items); i++)
	{
		JoinItem *item = list_nth(join->items, i);
		Nest nest = {0};
		bool opens = item->is_left && join_item_relation(item) == 0 &&
					 !bms_overlap(item->relations, join->barriers.sealed) &&
					 read_nest(match, item, &nest) &&
					 hide_columns(match, &nest, list_copy_tail(join->items, i + 1));

		if (!item->is_left && join_item_relation(item) == 0)
		{
			JoinList inner = list_joins(item->tree);

			foreach_ptr(JoinItem, each, inner.items)
				each->on = fold_conditions(match->folder, each->on);
			join->where = list_concat(fold_conditions(match->folder, inner.on), join->where);
			items = list_concat(items, inner.items);
		}
		else
			items = opens ? list_concat(items, nest.items) : lappend(items, item);
	}
	join->items = items;
	retire_dissolved_joins(match->query, join);
}
