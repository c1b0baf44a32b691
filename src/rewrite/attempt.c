/*
 * attempt.c
 *	  Rewriting one query level for one cube.
 *
 * When the cube lacks something of a lookup, that lookup is left as a table and the rewrite starts
 * over: it then succeeds if the cube has the foreign key.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "base/compat.h"
#include "base/recover.h"
#include "model/aggregates.h"
#include "query/elements.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "rewrite/attempt.h"
#include "rewrite/columns.h"
#include "rewrite/joins.h"
#include "rewrite/narrowing.h"
#include "rewrite/nested_joins.h"
#include "rewrite/rollup.h"
#include "rewrite/security.h"
#include "rewrite/times.h"

/* The expressions that are computed for each group, and the keys that they are made of. */
typedef struct Grouped
{
	Match *match;
	List *keys;
	List *translated; /* keys */
	bool failed;
} Grouped;

typedef struct Search
{
	Match blank;
	SourceSet avoided;
	MemoryContext context; /* for the result */
	Match *result;
} Search;

static bool
translate_all(Match *match, List **expressions)
{
	ListCell *each;

	foreach(each, *expressions)
		if ((lfirst(each) = over_scan(match, prepare_expression(match, lfirst(each)))) == NULL)
			return false;
	return true;
}

/*
 * Grouping sets make a key null by finding it in the target list, so each must be distinct, must
 * not fold into a constant, and must not blend into the expression around it.  Even a column needs
 * that, since it may also stand for the other side of a join key.
 */
static bool
shield_keys(Grouped *grouped)
{
	List *shielded = NIL;

	foreach_ptr(Expr, key, grouped->translated)
	{
		Expr *folded = fold_expression(grouped->match->folder, key);

		if (relations_read(folded) == NULL || checkExprHasSubLink((Node *) folded))
			return false;
		shielded = list_append_unique(shielded, make_coalesce(list_make1(folded)));
	}
	grouped->translated = shielded;
	return list_length(shielded) == list_length(grouped->keys);
}

static Expr *
translate_subquery(Match *match, Query *subquery)
{
	Node *wrapped = (Node *) list_make1(subquery);

	if (contain_aggs_of_level(wrapped, 0) ||
		(match->query->groupingSets != NIL && relations_read(wrapped) != NULL))
	{
		decline(match, MISS_GROUPING, NULL);
		return NULL;
	}

	List *result = (List *) over_scan(match, prepare_expression(match, (Expr *) wrapped));

	return result != NULL ? linitial(result) : NULL;
}

static Node *
translate_grouped(Node *node, Grouped *grouped)
{
	Match *match = grouped->match;
	Expr *result;

	if (node == NULL || grouped->failed)
		return node;
	for (int i = 0; i < list_length(grouped->keys); i++)
		if (equal(node, list_nth(grouped->keys, i)))
			return copyObjectImpl(list_nth(grouped->translated, i));

	if (is_rolled_up(node))
		result = roll_up(match, node);
	else if (IsA(node, Var))
		result = over_scan(match, prepare_expression(match, (Expr *) node));
	else if (IsA(node, Query))
		result = translate_subquery(match, (Query *) node);
	else
		return expression_tree_mutator(node, translate_grouped, grouped);
	grouped->failed = result == NULL;
	return (Node *) result;
}

/* Before version 16 the planner keeps them, and the scan then could not finish the groups. */
static void
drop_constant_keys(Query *query)
{
	List *varying = NIL;

	foreach_node(SortGroupClause, key, query->groupClause)
		if (!IsA(get_sortgroupclause_expr(key, query->targetList), Const))
			varying = lappend(varying, key);
	if (varying != NIL && query->groupingSets == NIL)
		query->groupClause = varying;
}

static bool
translate_level(Match *match)
{
	Query *query = match->query;
	Grouped grouped = {.match = match, .keys = group_keys(query)};
	List **listed = grouped_entry(query);

	grouped.translated = list_copy(grouped.keys);
	if (!translate_all(match, &grouped.translated) || !translate_all(match, &match->join->where))
		return false;
	foreach_ptr(JoinItem, item, match->join->items)
		if (!translate_all(match, &item->on))
			return false;
	if (query->groupingSets != NIL && !shield_keys(&grouped))
		return decline(match, MISS_GROUPING, NULL);

	if (listed != NULL)
		*listed = grouped.translated;
	query->targetList = (List *) translate_grouped((Node *) query->targetList, &grouped);
	query->havingQual = translate_grouped(query->havingQual, &grouped);
	if (!grouped.failed)
		drop_constant_keys(query);
	return !grouped.failed;
}

static List *
opaque_sources(const Model *model)
{
	List *relids = NIL;

	for (int source = 0; source < model->source_count; source++)
		if (model->sources[source].opaque)
			relids = lappend_oid(relids, model->sources[source].relid);
	return relids;
}

static bool
take_apart(Match *match)
{
	if (match->model->elements != NULL && elements_inline(match->query) != 1)
		return decline(match, MISS_ELEMENTS, NULL);

	JoinList *join = flatten_query(match->query, opaque_sources(match->model),
								   match->model->sources[FACT_SOURCE].relid, match->folder);

	if (join == NULL)
		return decline(match, MISS_LATERAL, NULL);
	join_list_reduce(join);
	match->join = join;
	open_nested_joins(match);
	match->scan = list_length(match->query->rtable) + 1;
	match->numbers = palloc0((match->scan + 1) * sizeof(int));
	return true;
}

/* The fact table may be read more than once. */
static JoinItem *
find_fact(const Match *match, int occurrence)
{
	foreach_ptr(JoinItem, item, match->join->items)
	{
		int relation = join_item_relation(item);

		if (relation != 0 &&
			entry_relid(rt_fetch(relation, match->query->rtable)) ==
				match->model->sources[FACT_SOURCE].relid &&
			occurrence-- == 0)
			return item;
	}
	return NULL;
}

/* Unless it is left-joined it comes first, since any left join may have read an absorbed lookup. */
static void
put_scan_for(Match *match, JoinItem *fact)
{
	JoinItem *scan = join_item_for(match->scan);

	fact->tree = scan->tree;
	fact->relations = scan->relations;
	if (!fact->is_left)
		match->join->items = lcons(fact, list_delete_ptr(match->join->items, fact));
}

static bool
attempt(Match *match, int occurrence, SourceSet excluded)
{
	if (!take_apart(match))
		return false;

	JoinItem *fact = find_fact(match, occurrence);

	if (fact == NULL)
		return decline(match, MISS_FACT_HIDDEN, NULL);
	if (!absorb_joins(match, fact, excluded) || !translate_level(match) ||
		!collect_time_uses(match) || !scan_is_secure(match))
	{
		blame_policies(match);
		return false;
	}

	Assert(list_length(match->query->rtable) + 1 == match->scan);
	match->miss.kind = MISS_NONE;
	narrow_scan(match);
	match->query->rtable = lappend(match->query->rtable, scan_entry(match));
	install_policies(match);
	put_scan_for(match, fact);
	join_list_install(match->join, match->query);
	Assert(!bms_overlap(match->absorbed, relations_read(list_make3(match->query->targetList,
																   match->query->havingQual,
																   match->query->jointree))));
	return match->model->elements == NULL || elements_within(match->query) == NIL ||
		   decline(match, MISS_ELEMENTS, NULL);
}

/* The absorbed lookups that the missing column or aggregate reads. */
static SourceSet
lookups_to_blame(const Match *match)
{
	Relids read = relations_read(match->miss.subject);
	SourceSet lookups = 0;

	for (int relation = -1; (relation = bms_next_member(match->absorbed, relation)) >= 0;)
		if (match->miss.kind == MISS_LEAK ||
			bms_is_member(match->miss.kind == MISS_POLICY ? match->numbers[relation] : relation,
						  read))
			lookups |= source_bit(match->numbers[relation] - 1);
	return lookups & ~source_bit(FACT_SOURCE);
}

/* Such a miss only means that the lookup has to be joined, so a later one explains more. */
static bool
missed_derived_column(const Match *match)
{
	if (match->miss.kind != MISS_COLUMN)
		return false;

	Expr *column = in_model_terms(match, (const Expr *) match->miss.subject);

	foreach_ptr(Attribute, derived, match->model->derived)
		if (equal(derived->expression, column))
			return true;
	return false;
}

static int
fact_entries(const Match *match)
{
	int count = 0;

	foreach_node(RangeTblEntry, entry, match->query->rtable)
		count += entry_relid(entry) == match->model->sources[FACT_SOURCE].relid;
	return count;
}

/* The first attempt that succeeds, or else the first whose miss is to the point. */
static Match *
search(const Match *blank, SourceSet avoided)
{
	Match *first = NULL;
	SourceSet excluded = 0;

	for (int occurrence = 0;;)
	{
		Match *match = palloc(sizeof(Match));

		*match = *blank;
		match->query = copyObject(blank->query);
		if (attempt(match, occurrence, avoided | excluded))
			return match;
		Assert(match->miss.kind != MISS_NONE);
		if (first == NULL || (excluded != 0 && missed_derived_column(first)))
			first = match;
		if (match->miss.kind == MISS_LATERAL || match->miss.kind == MISS_ELEMENTS ||
			match->miss.kind == MISS_FACT_HIDDEN)
			return first;

		SourceSet blamed = lookups_to_blame(match);

		if (blamed == 0 && fact_entries(match) == 1)
			return first;
		excluded = blamed != 0 ? excluded | blamed : 0;
		occurrence += blamed == 0;
	}
}

static bool
has_sets(const Model *model)
{
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind == &distinct_measure)
			return true;
	return false;
}

/* The members of a set cannot serve such an aggregate, so they need not be tried. */
static bool
counts_repeats(Node *node, void *unused)
{
	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_walker(node, counts_repeats, NULL);

	const Aggref *aggregate = (const Aggref *) node;
	AggregateFamily family = aggregate_call(aggregate).family;

	return aggregate->agglevelsup == 0 && aggregate->aggdistinct == NIL &&
		   (family == AGGREGATE_COUNT || family == AGGREGATE_SUM || family == AGGREGATE_AVERAGE);
}

static void
search_both_ways(void *argument)
{
	Search *task = argument;
	Match blank = task->blank;

	MemoryContextSwitchTo(task->context);
	task->result = search(&blank, task->avoided);
	if ((task->result->miss.kind != MISS_COLUMN && task->result->miss.kind != MISS_GRAIN &&
		 task->result->miss.kind != MISS_AGGREGATE) ||
		!has_sets(blank.model) || counts_repeats((Node *) blank.query->targetList, NULL))
		return;
	blank.request.by_members = true;

	Match *by_members = search(&blank, task->avoided);

	if (by_members->miss.kind == MISS_NONE)
		task->result = by_members;
}

/*
 * Folding constants may fail in a part of the query that the planner would have dropped, as in
 * CASE WHEN $1 <> 0 THEN sum(x * (1 / $1)) END.  So it is left to the planner to raise the error.
 */
static Match *
rewrite(Query *level, const Cube *cube, ScanRequest request, SourceSet avoided, PlannerInfo *folder)
{
	Assert(cube->model != NULL && (is_grouping_level(level) || is_simple_query(level)));
	request.cube = cube->id;
	request.format = cube->model->format;

	Search task = {
		.blank = {.model = cube->model, .folder = folder, .query = level, .request = request},
		.avoided = avoided,
		.context = CurrentMemoryContext};
	ErrorData *error = run_recoverably(search_both_ways, &task);

	if (error == NULL)
		return task.result;
	if (error->sqlerrcode == ERRCODE_INTERNAL_ERROR)
		ReThrowError(error);

	Match *failed = palloc0(sizeof(Match));

	decline(failed, MISS_CONSTANT_FAILS, NULL);
	return failed;
}

Match *
rewrite_for_cube(Query *level, const Cube *cube, bool allow_stale, SourceSet avoided,
				 PlannerInfo *folder)
{
	return rewrite(level, cube, (ScanRequest){.allow_stale = allow_stale, .cuboid = -1}, avoided,
				   folder);
}

Match *
rewrite_for_cuboid(Query *level, const Cube *cube, CuboidId cuboid, PlannerInfo *folder)
{
	return rewrite(level, cube, (ScanRequest){.allow_stale = true, .cuboid = (int64) cuboid}, 0,
				   folder);
}
