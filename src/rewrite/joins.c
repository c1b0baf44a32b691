/*
 * joins.c
 *	  Finding a model's joins and its filter in a query.
 *
 * The flat rows are a left join that remembers which lookups matched.  So a query may join a lookup
 * either way, or not at all.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "model/time_columns.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "query/not_null.h"
#include "rewrite/joins.h"
#include "rewrite/security.h"

/* Why a cube cannot stand in for this reading of a source, if it cannot. */
static MissKind
obstacle(const Match *match, const JoinItem *item, int source)
{
	const RangeTblEntry *entry = rt_fetch(join_item_relation(item), match->query->rtable);

	if (entry->rtekind == RTE_RELATION &&
		(entry->tablesample != NULL || (!entry->inh && has_subclass(entry->relid))))
		return MISS_PART_OF_TABLE;
	return match->model->sources[source].opaque && !match->request.allow_stale ? MISS_OPAQUE
																			   : MISS_NONE;
}

static bool
is_same_key(const Expr *condition, const OpExpr *key)
{
	const OpExpr *test = (const OpExpr *) condition;

	if (condition == NULL || !is_opclause(condition) || list_length(test->args) != 2)
		return false;
	return equal(condition, key) ||
		   (equal(linitial(test->args), lsecond(key->args)) &&
			equal(lsecond(test->args), linitial(key->args)) &&
			test->inputcollid == key->inputcollid && test->opno == get_commutator(key->opno));
}

static bool
asks_for_null(const Expr *condition, const Expr *column)
{
	foreach_ptr(NullTest, test, make_ands_implicit(unconstify(Expr *, condition)))
		if (IsA(test, NullTest) && test->nulltesttype == IS_NULL && !test->argisrow &&
			equal(strip_relabeling(test->arg), column))
			return true;
	return false;
}

/* The equality within IS NOT DISTINCT FROM, or within "a = b OR a IS NULL AND b IS NULL". */
static Expr *
null_safe_equality(const Expr *condition, const Expr *column)
{
	if (is_notclause(condition) && IsA(get_notclausearg(condition), DistinctExpr))
	{
		Expr *equality = copyObjectImpl(get_notclausearg(condition));

		NodeSetTag(equality, T_OpExpr);
		return equality;
	}

	List *arms = is_orclause(condition) ? ((const BoolExpr *) condition)->args : NIL;

	if (list_length(arms) != 2)
		return NULL;
	return asks_for_null(lsecond(arms), column)	   ? linitial(arms)
		   : asks_for_null(linitial(arms), column) ? lsecond(arms)
												   : NULL;
}

/* Some BI tools let NULLs join each other, which changes nothing if the lookup's key has none. */
static bool
is_null_safe_key(const Expr *condition, const Source *source, const OpExpr *key)
{
	Expr *column = strip_relabeling(lsecond(key->args));

	return is_same_key(null_safe_equality(condition, column), key) && IsA(column, Var) &&
		   !source->opaque && is_never_null(source->relid, ((Var *) column)->varattno);
}

/* If the conditions have all the lookup's keys and imply its filter, sets *others to the rest. */
static bool
joins_as_model(const Match *match, const Source *source, const JoinItem *item, List *conditions,
			   List **others)
{
	List *missing = list_copy(source->keys);
	List *known = NIL;

	*others = NIL;
	foreach_ptr(Expr, condition, conditions)
	{
		Expr *mapped = bms_overlap(relations_read(condition), item->relations)
						   ? in_model_terms(match, condition)
						   : NULL;
		bool is_key = false;

		foreach_node(OpExpr, key, source->keys)
		{
			if (!is_same_key(mapped, key) && !is_null_safe_key(mapped, source, key))
				continue;
			missing = list_delete_ptr(missing, key);
			is_key = true;
		}
		if (!is_key)
			*others = lappend(*others, condition);
		if (mapped != NULL &&
			expression_sources((Node *) mapped) == source_bit(source - match->model->sources))
			known = lappend(known, mapped);
	}
	return missing == NIL && predicate_implied_by(source->filter, known, false);
}

/* The guards of the lookups that this one is reached through hold for it too. */
static bool
inherit_guards(const Match *match, const Source *source, bool is_left, Expr **guard)
{
	for (int earlier = 1; earlier < match->model->source_count; earlier++)
	{
		if ((source->needs & source_bit(earlier)) == 0 || match->guards[earlier] == NULL)
			continue;
		if (!is_left || contain_nonstrict_functions((Node *) source->keys))
			return false;
		*guard = make_and_then(*guard, match->guards[earlier]);
	}
	return true;
}

static Cost
cost_of(const Expr *condition)
{
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) unconstify(Expr *, condition), NULL);
	return cost.per_tuple;
}

/* In the order that the planner would give them, so that "x <> 0" protects "10 / x > 1". */
static List *
cheapest_first(const List *conditions)
{
	List *ordered = NIL;

	foreach_ptr(Expr, condition, conditions)
	{
		int place = list_length(ordered);

		while (place > 0 && cost_of(list_nth(ordered, place - 1)) > cost_of(condition))
			place--;
		ordered = list_insert_nth(ordered, place, condition);
	}
	return ordered;
}

/* A guard is tried on rows that found no match too, where it must not fail. */
static bool
add_guards(const Match *match, const Source *source, const JoinItem *item, List *conditions,
		   Expr **guard, List **on)
{
	if (conditions != NIL && in_model_terms(match, (Expr *) conditions) == NULL)
		return false;
	foreach_ptr(Expr, condition, cheapest_first(conditions))
	{
		Expr *mapped = in_model_terms(match, condition);

		*on = lappend(*on, mapped);
		if (conditions_imply(source->filter, mapped))
			continue;
		if (contain_leaked_vars((Node *) condition) &&
			(!bms_equal(relations_read(condition), item->relations) ||
			 contain_nonstrict_functions((Node *) condition)))
			return false;
		*guard = make_and_then(*guard, prepare_expression(match, condition));
	}
	return true;
}

static void
absorb(Match *match, int relation, int source)
{
	Assert(match->numbers[relation] == 0 && (match->request.sources & source_bit(source)) == 0);
	match->numbers[relation] = source + 1;
	match->absorbed = bms_add_member(match->absorbed, relation);
	match->request.sources |= source_bit(source);
}

static void
release(Match *match, int relation, int source)
{
	match->numbers[relation] = 0;
	match->absorbed = bms_del_member(match->absorbed, relation);
	match->request.sources &= ~source_bit(source);
}

static bool
try_lookup(Match *match, JoinItem *item, int number)
{
	const Source *source = &match->model->sources[number];
	int relation = join_item_relation(item);
	List *others;
	List *on = NIL;

	if (relation == 0 || entry_relid(rt_fetch(relation, match->query->rtable)) != source->relid ||
		obstacle(match, item, number) != MISS_NONE)
		return false;

	/* Further conditions would hide from a live query which segment a fact is in. */
	bool must_be_plain = (axis_lookups(match->model) & source_bit(number)) != 0;

	/* Where the fact table gave no row, an absorbed lookup gives none. */
	if (match->is_nullable &&
		(!item->is_left || contain_nonstrict_functions((Node *) source->keys)))
		return false;

	/* On trial, so that its conditions can be put in the model's terms. */
	absorb(match, relation, number);

	Expr *visibility = item->is_left ? lookup_visibility(match, relation) : NULL;
	Expr *guard = visibility;

	if (!joins_as_model(match, source, item, item->is_left ? item->on : match->join->where,
						&others) ||
		!inherit_guards(match, source, item->is_left, &guard) ||
		(item->is_left && !add_guards(match, source, item, others, &guard, &on)) ||
		(must_be_plain && (on != NIL || visibility != NULL)))
	{
		release(match, relation, number);
		return false;
	}
	if (on != NIL)
		match->narrowed_lookups |= source_bit(number);
	if (visibility != NULL)
	{
		on = list_make1(make_and_then(renumber_vars(visibility, match->numbers),
									  on != NIL ? make_ands_explicit(on) : NULL));
		match->hidden_lookups |= source_bit(number);
	}
	if (!item->is_left)
	{
		match->join->where = others;
		match->request.inner |= source_bit(number);
	}
	match->guards[number] = guard;
	lfirst(list_nth_cell(match->request.on, number)) = on;
	match->join->items = list_delete_ptr(match->join->items, item);
	return true;
}

static SourceSet
guarded_sources(const Match *match)
{
	SourceSet guarded = 0;

	for (int source = 1; source < match->model->source_count; source++)
		if (match->guards[source] != NULL)
			guarded |= source_bit(source);
	return guarded;
}

/* Conditions that every row of the cube meets need no dimension, so they are dropped. */
static bool
match_filter(Match *match, List **conditions, List *known)
{
	const Model *model = match->model;
	SourceSet guarded = guarded_sources(match);
	List *met = list_copy(model->filter);
	List *remaining = NIL;

	for (int source = 1; source < model->source_count; source++)
		if (match->request.inner & source_bit(source))
			met = list_concat(met, model->sources[source].filter);
	if (met == NIL)
		return true;

	foreach_ptr(Expr, condition, *conditions)
	{
		Expr *mapped = in_model_terms(match, condition);
		bool usable = mapped != NULL && (expression_sources((Node *) mapped) & guarded) == 0;

		if (usable)
			known = lappend(known, mapped);
		if (usable && conditions_imply(met, mapped))
			match->request.where = lappend(match->request.where, mapped);
		else
			remaining = lappend(remaining, condition);
	}
	*conditions = remaining;
	return (model->filter_sources & ~(match->request.sources & ~guarded)) == 0 &&
		   predicate_implied_by(model->filter, known, false);
}

static bool
is_time_in_levels(const Match *match, const Var *var)
{
	Expr *column = in_model_terms(match, (const Expr *) var);

	foreach_ptr(TimeColumn, time, match->model->times)
		if (equal(time->expression, column))
			return true;
	return false;
}

/* How many rows a condition on a time leaves is known better from its levels. */
static void
note_restricted(Var *var, void *argument)
{
	Match *match = argument;
	int source = is_time_in_levels(match, var) ? -1 : match->numbers[var->varno] - 1;

	if (source == FACT_SOURCE && var->varattno > 0)
		match->restricted = bms_add_member(match->restricted, var->varattno);
	if (source <= FACT_SOURCE)
		return;

	SourceSet path = model_closure(match->model, source_bit(source));

	for (int lookup = 1; lookup <= source; lookup++)
		if (path & source_bit(lookup))
			foreach_node(Var, key, pull_var_clause((Node *) match->model->sources[lookup].keys, 0))
				if (key->varno == FACT_SOURCE + 1)
					match->restricted = bms_add_member(match->restricted, key->varattno);
}

bool
absorb_joins(Match *match, JoinItem *fact, SourceSet excluded)
{
	Assert(match->absorbed == NULL && match->join->on == NIL &&
		   (excluded & source_bit(FACT_SOURCE)) == 0);

	const Model *model = match->model;
	MissKind kind = obstacle(match, fact, FACT_SOURCE);

	if (kind != MISS_NONE)
		return decline(match, kind, NULL);
	for (int source = 0; source < model->source_count; source++)
		match->request.on = lappend(match->request.on, NIL);
	absorb(match, join_item_relation(fact), FACT_SOURCE);
	match->is_nullable = fact->is_left;

	for (int source = 1; source < model->source_count; source++)
	{
		if ((excluded & source_bit(source)) ||
			(model->sources[source].needs & ~match->request.sources))
			continue;
		foreach_ptr(JoinItem, item, match->join->items)
			if (item != fact && try_lookup(match, item, source))
				break;
	}

	List **conditions = fact->is_left ? &fact->on : &match->join->where;

	List *known;

	if (!absorb_policies(match, &known))
		return false;
	visit_vars((Node *) *conditions, note_restricted, match);
	visit_vars((Node *) rt_fetch(join_item_relation(fact), match->query->rtable)->securityQuals,
			   note_restricted, match);
	return match_filter(match, conditions, known) || decline(match, MISS_FILTER, NULL);
}
