/*
 * star.c
 *	  The fact tables of a query level, and their lookups.
 *
 * A table that is joined on a unique key is a lookup, whatever its size.  Each table is tried as
 * the fact table, and the one from which such keys reach the most data wins.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "advice/pieces.h"
#include "advice/star.h"
#include "base/compat.h"
#include "base/sizes.h"
#include "flat/lookup_key.h"
#include "query/expr.h"
#include "rewrite/levels.h"

/* InvalidOid for anything but a table. */
static Oid
table_of(const Query *query, const JoinItem *item)
{
	int relation = join_item_relation(item);
	const RangeTblEntry *entry = relation != 0 ? rt_fetch(relation, query->rtable) : NULL;

	return entry != NULL && entry->rtekind == RTE_RELATION &&
				   (entry->relkind == RELKIND_RELATION ||
					entry->relkind == RELKIND_PARTITIONED_TABLE)
			   ? entry->relid
			   : InvalidOid;
}

/* The condition with the relation's side on the right, if it equates that with absorbed columns. */
static OpExpr *
as_key(const Star *star, const Expr *condition, int relation)
{
	if (!is_opclause(condition) || list_length(((OpExpr *) condition)->args) != 2)
		return NULL;

	OpExpr *key = copyObjectImpl(condition);

	if (bms_is_member(relation, relations_read(linitial(key->args))))
	{
		key->args = list_make2(lsecond(key->args), linitial(key->args));
		key->opno = get_commutator(key->opno);
		key->opfuncid = get_opcode(key->opno);
	}

	const Var *column = (Var *) strip_relabeling(lsecond(key->args));

	return IsA(column, Var) && column->varno == relation && column->varlevelsup == 0 &&
				   op_mergejoinable(key->opno, type_of(column)) &&
				   is_storable(linitial(key->args), star->absorbed) &&
				   !bms_is_empty(relations_read(linitial(key->args))) && !runs_users_code(key)
			   ? key
			   : NULL;
}

static void
absorb(Star *star, const JoinItem *item, Oid relid, List *keys)
{
	ProposedSource *source = palloc(sizeof(ProposedSource));
	int relation = join_item_relation(item);

	Assert(star->numbers[relation] == 0 && (keys == NIL) == (star->sources == NIL));
	star->sources = lappend(star->sources, source);
	star->absorbed = bms_add_member(star->absorbed, relation);
	star->numbers[relation] = list_length(star->sources);
	star->pages += table_pages(relid) + 1;
	if (!item->is_left)
		star->inner = bms_add_member(star->inner, relation);
	*source = (ProposedSource){relid, renumber_vars(keys, star->numbers)};
}

static bool
is_unique_key(Oid relid, List *keys)
{
	return keys != NIL && key_known_unique(&(Source){.relid = relid, .keys = keys});
}

static bool
absorb_lookup(Star *star, const JoinItem *item, Oid relid, List *conditions)
{
	int relation = join_item_relation(item);
	List *keys = NIL;
	List *used = NIL;

	if (!OidIsValid(relid) || bms_is_member(relation, star->absorbed) ||
		list_length(star->sources) == MAX_SOURCES)
		return false;
	foreach_ptr(Expr, condition, conditions)
	{
		OpExpr *key = as_key(star, condition, relation);

		if (key == NULL)
			continue;
		keys = lappend(keys, key);
		used = lappend(used, condition);
	}
	if (!is_unique_key(relid, keys))
		return false;

	/* Equalities beyond the key stay conditions, so that other queries can share the join. */
	for (int i = list_length(keys) - 1; i >= 0 && !item->is_left; i--)
	{
		if (!is_unique_key(relid, list_delete_nth_cell(list_copy(keys), i)))
			continue;
		keys = list_delete_nth_cell(keys, i);
		used = list_delete_nth_cell(used, i);
	}
	absorb(star, item, relid, keys);
	star->conditions = list_difference_ptr(star->conditions, used);
	return true;
}

/* Only a left join gives no row where a left-joined fact table gave none. */
static Star *
star_around(const Query *query, const JoinList *join, const JoinItem *fact, Relids taken)
{
	Star *star = palloc0(sizeof(Star));

	star->numbers = palloc0((list_length(query->rtable) + 1) * sizeof(int));
	star->conditions = list_copy(join->where);
	foreach_ptr(JoinItem, item, join->items)
		star->conditions = list_concat(star->conditions, item->on);
	absorb(star, fact, table_of(query, fact), NIL);
	for (bool found = true; found;)
	{
		CHECK_FOR_INTERRUPTS();
		found = false;
		foreach_ptr(JoinItem, item, join->items)
			found |= (item->is_left || !fact->is_left) && !bms_overlap(item->relations, taken) &&
					 absorb_lookup(star, item, table_of(query, item),
								   item->is_left ? item->on : join->where);
	}
	return star;
}

/* Where each of two tables is a lookup of the other, the smaller gives fewer cells. */
static bool
is_better(const Star *star, const Star *rival)
{
	if (rival == NULL || star->pages != rival->pages)
		return rival == NULL || star->pages > rival->pages;
	return table_pages(source_table(star->sources, FACT_SOURCE)) <
		   table_pages(source_table(rival->sources, FACT_SOURCE));
}

/* NULL if no table is left that the rewriter would take for a fact table. */
static Star *
best_star(const Query *query, const JoinList *join, Relids taken)
{
	Star *best = NULL;

	foreach_ptr(JoinItem, item, join->items)
	{
		Oid relid = bms_overlap(item->relations, taken) ? InvalidOid : table_of(query, item);

		if (!OidIsValid(relid) || (taken != NULL && table_rows(relid) < MIN_SECOND_FACT_ROWS))
			continue;

		Star *star = star_around(query, join, item, taken);

		if (is_better(star, best))
			best = star;
	}
	return best;
}

List *
stars_find(const Query *query, const JoinList *join)
{
	List *stars = NIL;
	List *others = NIL;
	Relids taken = NULL;

	for (Star *star; (star = best_star(query, join, taken)) != NULL;)
	{
		stars = lappend(stars, star);
		taken = bms_add_members(taken, star->absorbed);
	}
	foreach_ptr(JoinItem, item, join->items)
		if (!bms_overlap(item->relations, taken) && OidIsValid(table_of(query, item)))
			others = lappend_oid(others, table_of(query, item));
	foreach_ptr(Star, star, stars)
		star->others = others;
	return stars;
}
