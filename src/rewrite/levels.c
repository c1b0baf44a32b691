/*
 * levels.c
 *	  Giving each level of a statement to the cube that serves it best.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "rewrite/resumming.h"
#include "rewrite/unions.h"
#include "utils/acl.h"
#include "utils/snapmgr.h"
#include "catalog/pg_inherits.h"

#include "base/compat.h"
#include "base/wake.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "query/semi_join.h"
#include "rewrite/attempt.h"
#include "rewrite/levels.h"
#include "rewrite/parents.h"
#include "rewrite/sliced_ctes.h"
#include "catalog/disposal.h"
#include "rewrite/fact_columns.h"

/* Fewer are all tried, which tells more exactly what each lacks. */
#define MANY_CUBES 4

/* Adds the cubes of the tables that a level reads, directly or through simple subqueries. */
static List *
cubes_within_reach(List *cubes, const Query *query)
{
	check_stack_depth();
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		Oid relid = entry->inFromCl ? entry_relid(entry) : InvalidOid;

		if (OidIsValid(relid) && relation_has_cubes(relid))
			cubes = list_concat_unique_ptr(cubes, cubes_of_fact(relid));
		if (entry->rtekind == RTE_SUBQUERY && is_simple_query(entry->subquery))
			cubes = cubes_within_reach(cubes, entry->subquery);
	}
	return cubes;
}

Verdict *
add_verdict(Planning *planning, const Cube *cube, MissKind kind)
{
	Verdict *verdict = palloc(sizeof(Verdict));

	*verdict = (Verdict){.cube = cube, .miss = {.kind = kind}};
	planning->verdicts = lappend(planning->verdicts, verdict);
	return verdict;
}

static bool
is_forbidden(Oid function, void *folder)
{
	record_plan_function_dependency(folder, function);
	if (function_aclcheck(function, ACL_ID_PUBLIC, ACL_EXECUTE) == ACLCHECK_OK)
		return false;
	((PlannerInfo *) folder)->glob->dependsOnRole = true;
	return function_aclcheck(function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK;
}

/* The executor never meets a function whose results the cube stores, so it cannot object. */
static bool
calls_forbidden_function(Node *node, PlannerInfo *folder)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, calls_forbidden_function, folder, 0);
	return check_functions_in_node(node, is_forbidden, folder) ||
		   expression_tree_walker(node, calls_forbidden_function, folder);
}

static MissKind
level_unfit(const Planning *planning, Query *level)
{
	if (planning->is_for_citus)
		return MISS_CITUS_TABLE;
	if (contain_volatile_functions((Node *) level))
		return MISS_VOLATILE;
	return calls_forbidden_function((Node *) level, planning->folder) ? MISS_FORBIDDEN : MISS_NONE;
}

static MissKind
unfit(const Planning *planning, const Cube *cube, MissKind of_level)
{
	if (planning->is_off)
		return MISS_SWITCHED_OFF;
	if (cube->model == NULL)
		return MISS_BROKEN;
	if (!cube->model->options.enabled)
		return MISS_DISABLED;
	return cube->distributed ? MISS_DISTRIBUTED : of_level;
}

/* NULL if the verdict gets a miss. */
static Offer *
consider(Planning *planning, Query *level, Verdict *verdict)
{
	const Cube *cube = verdict->cube;
	bool allow_stale = planning->allows_stale && cube->model->options.allow_stale;
	Match *match = rewrite_for_cube(level, cube, allow_stale, 0, planning->folder);

	/* A row may have been hidden since the last build. */
	if (allow_stale && match->request.hides_rows)
		match = rewrite_for_cube(level, cube, allow_stale = false, 0, planning->folder);
	verdict->miss = match->miss;
	if (match->miss.kind != MISS_NONE)
		return NULL;
	if (!cube_lock_for_reading(cube))
	{
		verdict->miss.kind = MISS_NOT_BUILT;
		return NULL;
	}

	Offer *offer = offer_create(cube, match, GetActiveSnapshot());
	SourceSet changed = offer->coverage->focus->stale_sources & ~source_bit(FACT_SOURCE);

	/* TRUNCATE and DDL leave no mark, so this may be the first that anybody sees of them. */
	if (offer->coverage->focus->stale_sources != 0 && cube->model->options.auto_refresh)
		wake_upkeep();

	/* A lookup that has changed spoils nothing if it can be joined afterwards. */
	if (changed != 0)
	{
		match = rewrite_for_cube(level, cube, allow_stale, changed, planning->folder);
		if (match->miss.kind == MISS_NONE)
			offer = offer_create(cube, match, GetActiveSnapshot());
	}
	verdict->cuboid = offer->cuboid;
	verdict->miss.kind = offer_shortfall(offer);
	if (verdict->miss.kind == MISS_NONE && !planning->is_forced && offer_is_needless(offer))
		verdict->miss.kind = MISS_COST;
	return verdict->miss.kind == MISS_NONE ? offer : NULL;
}

void
accept_offer(Planning *planning, Query *level, Offer *offer)
{
	*level = *offer->match->query;
	rt_fetch(offer->match->scan, level->rtable)->enrname =
		psprintf(SCAN_NAME "%d", list_length(planning->offers));
	planning->offers = lappend(planning->offers, offer);
}

/* Gives a miss to each cube that lacks a column of its fact table which the level reads. */
static void
set_aside_unlikely(const List *verdicts, const Query *level)
{
	Oid fact = InvalidOid;
	Bitmapset *read = NULL;

	foreach_ptr(Verdict, verdict, verdicts)
	{
		if (verdict->miss.kind != MISS_NONE)
			continue;

		const Source *source = &verdict->cube->model->sources[FACT_SOURCE];

		if (source->relid != fact)
			read = fact_columns_read(level, fact = source->relid);

		int absent = bms_next_member(bms_difference(read, source->columns), -1);

		if (absent > 0)
			verdict->miss = (Miss){MISS_ABSENT,
								   .subject = (Node *) makeVar(FACT_SOURCE + 1, (AttrNumber) absent,
															   InvalidOid, -1, InvalidOid, 0)};
	}
}

/* Tries the cubes whose verdict so far is of this kind.  NULL if none serves the level. */
static Offer *
best_offer(Planning *planning, Query *level, const List *verdicts, MissKind kind)
{
	Verdict *chosen = NULL;
	Offer *best = NULL;

	foreach_ptr(Verdict, verdict, verdicts)
	{
		Offer *offer = verdict->miss.kind == kind ? consider(planning, level, verdict) : NULL;

		if (offer == NULL)
			continue;
		verdict->miss.kind = MISS_OTHER_CUBE;
		if (best == NULL || offer_rough_cost(offer) < offer_rough_cost(best))
		{
			best = offer;
			chosen = verdict;
		}
	}
	if (best != NULL)
		chosen->miss.kind = MISS_NONE;
	return best;
}

/* NULL if none of the cubes serves it.  Otherwise the level has become the offer's. */
static Offer *
serve_level(Planning *planning, Query *level, List *cubes)
{
	MissKind of_level = cubes != NIL ? level_unfit(planning, level) : MISS_NONE;
	List *verdicts = NIL;

	foreach_ptr(Cube, cube, cubes)
		verdicts = lappend(verdicts, add_verdict(planning, cube, unfit(planning, cube, of_level)));
	if (list_length(cubes) >= MANY_CUBES)
		set_aside_unlikely(verdicts, level);

	Offer *best = best_offer(planning, level, verdicts, MISS_NONE);

	if (best == NULL && (best = best_offer(planning, level, verdicts, MISS_ABSENT)) == NULL)
		return NULL;
	planning->is_doubtful |= contain_vars_of_level((Node *) level, 1);
	accept_offer(planning, level, best);
	return best;
}

static List *
cubes_of_tables_left(const Offer *offer)
{
	List *cubes = NIL;

	foreach_ptr(RangeTblEntry, table, offer_tables_left(offer))
		if (relation_has_cubes(table->relid) && table_rows(table->relid) >= MIN_SECOND_FACT_ROWS)
			cubes = list_concat_unique_ptr(cubes, cubes_of_fact(table->relid));
	return cubes;
}

/* To the cube of a second fact table, the first one's scan is a table like any other. */
static Offer *
serve_another_fact(Planning *planning, Query *level, const Offer *last, int first_verdict)
{
	List *cubes = cubes_of_tables_left(last);

	if (cubes == NIL)
		return NULL;

	Query *again = with_plain_sums(level);
	List *verdicts = planning->verdicts;

	planning->verdicts = NIL;

	Offer *offer = serve_level(planning, again, cubes);
	List *fresh = planning->verdicts;

	planning->verdicts = verdicts;
	if (offer == NULL)
		return NULL;
	foreach_ptr(Verdict, verdict, list_copy_tail(verdicts, first_verdict))
		if (verdict->miss.kind != MISS_NONE && list_member_ptr(cubes, verdict->cube))
			planning->verdicts = list_delete_ptr(planning->verdicts, verdict);
	planning->verdicts = list_concat(planning->verdicts, fresh);
	planning->is_doubtful = true;
	*level = *again;
	return offer;
}

static bool
serve_facts(Planning *planning, Query *level)
{
	int first_verdict = list_length(planning->verdicts);
	Offer *offer = serve_level(planning, level, cubes_within_reach(NIL, level));
	bool is_served = offer != NULL;

	while (offer != NULL)
		offer = serve_another_fact(planning, level, offer, first_verdict);
	return is_served;
}

static bool
reaches_cube_in_union(const Query *query, bool is_in_union)
{
	check_stack_depth();
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		const Query *inner = entry->rtekind == RTE_SUBQUERY ? entry->subquery : NULL;

		if (is_in_union && entry->rtekind == RTE_RELATION && relation_has_cubes(entry->relid))
			return true;
		if (inner != NULL && (is_simple_query(inner) || inner->setOperations != NULL) &&
			reaches_cube_in_union(inner, is_in_union || inner->setOperations != NULL))
			return true;
	}
	return false;
}

/* Its offers and verdicts are its own, and count only if it is copied back. */
static Planning
trial_of(const Planning *planning)
{
	Planning trial = *planning;

	trial.offers = list_copy(planning->offers);
	trial.verdicts = list_copy(planning->verdicts);
	return trial;
}

/* The join gives more rows than the level has, so it is worth having only within one cube. */
static bool
serve_parents(Planning *planning, Query *level)
{
	Query *joined = planning->is_off ? NULL : join_children(level);

	if (joined == NULL)
		return false;

	Planning trial = trial_of(planning);
	const Offer *offer = serve_level(&trial, joined, cubes_within_reach(NIL, joined));

	if (offer == NULL || list_length(offer->match->join->items) > 1)
		return false;
	*planning = trial;
	planning->is_doubtful = true;
	*level = *joined;
	return true;
}

static bool serve_grouping(Planning *planning, Query *level, int splits);

static bool
serve_union(Planning *planning, Query *level, int splits)
{
	List *arms = NIL;
	Query *split = splits < MAX_SPLITS && !planning->is_off && reaches_cube_in_union(level, false)
					   ? split_over_union(level, planning->folder, &arms)
					   : NULL;
	bool is_served = false;

	foreach_node(Query, arm, arms)
		is_served |= serve_grouping(planning, arm, splits + 1);
	if (is_served)
		*level = *split;
	return is_served;
}

static bool
serve_grouping(Planning *planning, Query *level, int splits)
{
	return serve_union(planning, level, splits) || serve_parents(planning, level) ||
		   serve_facts(planning, level);
}

static bool
serve_grouping_levels(Node *node, Planning *planning)
{
	if (node == NULL)
		return false;

	/* The planner drops the grouping of such a query, and merges the rest into the outer one. */
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK &&
		!castNode(Query, ((SubLink *) node)->subselect)->hasAggs)
		return query_tree_walker((Query *) ((SubLink *) node)->subselect, serve_grouping_levels,
								 planning, 0);
	if (!IsA(node, Query))
		return expression_tree_walker(node, serve_grouping_levels, planning);
	query_tree_walker((Query *) node, serve_grouping_levels, planning, 0);
	if (is_grouping_level((Query *) node))
		serve_grouping(planning, (Query *) node, 0);
	return false;
}

/* For a level whose repeated rows do not matter.  OFFSET 0 keeps its scan in a level of its own. */
static bool
serve_set(Planning *planning, Query *level)
{
	if (!is_simple_query(level) ||
		!(serve_union(planning, level, 0) || serve_facts(planning, level)))
		return false;
	level->limitOffset = (Node *) make_bigint(0);
	planning->is_doubtful = true;
	return true;
}

static void
serve_arms(Planning *planning, Query *query, Node *tree, bool is_set)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		if (is_set)
			serve_set(planning, rt_fetch(((RangeTblRef *) tree)->rtindex, query->rtable)->subquery);
		return;
	}
	is_set = !operation->all || (is_set && operation->op != SETOP_EXCEPT);
	serve_arms(planning, query, operation->larg, is_set);
	serve_arms(planning, query, operation->rarg, is_set);
}

static void
serve_subquery(Planning *planning, SubLink *link)
{
	Query *subquery = (Query *) link->subselect;
	SemiJoin join;

	if (link->subLinkType == EXISTS_SUBLINK && is_simple_query(subquery) &&
		(cubes_within_reach(NIL, subquery) != NIL || reaches_cube_in_union(subquery, false)) &&
		!contain_volatile_functions((Node *) subquery) && semi_join_read((Expr *) link, &join))
	{
		Query *outer = semi_join_nest(&join);

		if (serve_set(planning, join.rows))
			link->subselect = (Node *) outer;
	}
	if (link->subLinkType != ANY_SUBLINK && link->subLinkType != ALL_SUBLINK)
		return;
	if (subquery->setOperations == NULL)
		serve_set(planning, subquery);
	else if (subquery->limitCount == NULL && subquery->limitOffset == NULL)
		serve_arms(planning, subquery, subquery->setOperations, true);
}

/* Most such lists are the rewriter's own, of small tables. */
static void
serve_list(Planning *planning, Query *subquery)
{
	foreach_node(RangeTblEntry, entry, subquery->rtable)
		if (entry->rtekind == RTE_RELATION && table_rows(entry->relid) < MIN_SECOND_FACT_ROWS)
			return;
	serve_set(planning, subquery);
}

/* Policies are left as they are. */
static bool
serve_set_levels(Node *node, Planning *planning)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
	{
		if (IsA(node, SubLink))
			serve_subquery(planning, (SubLink *) node);
		else if (semi_join_listed(node) != NULL)
			serve_list(planning, semi_join_listed(node));
		return expression_tree_walker(node, serve_set_levels, planning);
	}

	Query *query = (Query *) node;

	if (query->setOperations != NULL)
		serve_arms(planning, query, query->setOperations, false);
	foreach_node(RangeTblEntry, entry, query->rtable)
		if (entry->rtekind == RTE_SUBQUERY)
			serve_set_levels((Node *) entry->subquery, planning);
	return query_tree_walker(query, serve_set_levels, planning, QTW_IGNORE_RANGE_TABLE);
}

/* Whether a rewritten query still reads more than scans and small tables. */
static bool
reads_much(Node *node, Query *level)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reads_much, node, 0);
	if (!IsA(node, RangeTblRef))
		return expression_tree_walker(node, reads_much, level);

	const RangeTblEntry *entry = rt_fetch(((RangeTblRef *) node)->rtindex, level->rtable);

	if (entry->rtekind == RTE_RELATION)
		return table_rows(entry->relid) >= MIN_SECOND_FACT_ROWS || has_subclass(entry->relid);
	return entry->rtekind != RTE_SUBQUERY && entry->rtekind != RTE_NAMEDTUPLESTORE;
}

static bool
comes_from_cubes(const Planning *planning, const CommonTableExpr *cte)
{
	Planning trial = trial_of(planning);
	Node *body = copyObject(cte->ctequery);

	serve_grouping_levels(body, &trial);
	return list_length(trial.offers) > list_length(planning->offers) && !reads_much(body, NULL);
}

static void
slice_ctes(const Planning *planning, Query *query)
{
	check_stack_depth();
	foreach_node(CommonTableExpr, cte, list_copy(query->cteList))
		if (cte_is_read_in_slices(query, cte) && comes_from_cubes(planning, cte))
			inline_sliced_cte(query, cte);
	foreach_node(RangeTblEntry, entry, query->rtable)
		if (entry->rtekind == RTE_SUBQUERY && !entry->lateral)
			slice_ctes(planning, entry->subquery);
}

void
rewrite_levels(Planning *planning, Query *statement)
{
	slice_ctes(planning, statement);
	serve_grouping_levels((Node *) statement, planning);
	serve_set_levels((Node *) statement, planning);
}
