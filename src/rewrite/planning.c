/*
 * planning.c
 *	  Planning a statement with cubes where they serve.
 *
 * Each level of a copy of the statement is rewritten, from the innermost out, and the copy
 * is planned as usual.  A level's scan is a named tuplestore to the planner, until it asks for that
 * relation's paths.  The tables that it replaces stay in the range table, so they are locked, their
 * privileges are checked, and changes to them invalidate the plan.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/plancache.h"
#include "utils/selfuncs.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "catalog/directory.h"
#include "query/ctes.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "rewrite/attempt.h"
#include "rewrite/blind_loops.h"
#include "rewrite/contest.h"
#include "rewrite/entries.h"
#include "rewrite/finish_path.h"
#include "rewrite/levels.h"
#include "rewrite/offer.h"
#include "rewrite/planning.h"
#include "rewrite/scan_path.h"
#include "workload/workload.h"
#include "catalog/disposal.h"

#define MAX_TRIES 3

static bool rewrite_setting = true;
static bool allow_stale_setting = false;
static bool force_setting = false;

bool (*citus_table_hook)(Oid relid);

static planner_hook_type next_planner;
static set_rel_pathlist_hook_type next_path_hook;
static set_join_pathlist_hook_type next_join_path_hook;
static create_upper_paths_hook_type next_upper_path_hook;
static get_relation_stats_hook_type next_statistics_hook;

/* The statement whose offers the planner may meet. */
static Planning *current;

static PlannedStmt *
plan_as_is(const Planning *planning, Query *query)
{
	return (next_planner != NULL ? next_planner : standard_planner)(
		query, planning->text, planning->options, planning->parameters);
}

static PlannedStmt *
plan_with_offers(Planning *planning, Query *query)
{
	Planning *outer = current;
	PlannedStmt *volatile plan = NULL;

	current = planning;
	PG_TRY();
	{
		plan = plan_as_is(planning, query);
	}
	PG_FINALLY();
	{
		current = outer;
	}
	PG_END_TRY();
	plan->invalItems = list_concat(plan->invalItems, planning->folder->glob->invalItems);
	plan->dependsOnRole |= planning->folder->glob->dependsOnRole;
	foreach_ptr(Offer, offer, planning->offers)
		readers_lock_with_plan(offer->cube, plan);
	return plan;
}

typedef struct StatementSummary
{
	bool groups;
	bool has_sets; /* levels whose repeated rows may not matter */
	List *relids;
} StatementSummary;

static bool
summarize_statement(Node *node, StatementSummary *summary)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, summarize_statement, summary);

	Query *query = (Query *) node;
	bool has_levels = query->hasSubLinks || query->cteList != NIL;

	summary->groups |= is_grouping_level(query);
	summary->has_sets |= query->hasSubLinks || query->setOperations != NULL;
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		has_levels |= entry->rtekind == RTE_SUBQUERY;
		if (OidIsValid(entry->relid))
			summary->relids = lappend_oid(summary->relids, entry->relid);
	}
	return has_levels && query_tree_walker(query, summarize_statement, summary, 0);
}

static bool
has_citus_table(const StatementSummary *summary)
{
	foreach_oid(relid, citus_table_hook != NULL ? summary->relids : NIL)
		if (citus_table_hook(relid))
			return true;
	return false;
}

/* Most statements that do not group are an application's own, and must not pay for an attempt. NULL
 * to start over. */
static PlannedStmt *
choose_plan(Planning *planning, Query *query, const StatementSummary *summary)
{
	uint64 version = directory_version();
	PlannedStmt *plain =
		summary->groups || force_setting ? NULL : plan_as_is(planning, copyObject(query));

	if (plain != NULL && plan_is_quick(plain))
		return plain;

	Query *rewritten = copyObject(query);

	planning->folder = folder_create(planning->parameters);
	planning->is_for_citus = has_citus_table(summary);
	planning->is_off = !rewrite_setting;
	planning->allows_stale = allow_stale_setting;
	planning->is_forced = force_setting;
	inline_ctes(rewritten);
	rewrite_levels(planning, rewritten);
	if (planning->may_start_over && directory_version() != version)
		return NULL;
	if (planning->offers == NIL)
		return plain != NULL ? plain : plan_as_is(planning, query);

	PlannedStmt *with_cubes = plan_with_offers(planning, rewritten);

	if (force_setting || (plain == NULL && !cubes_may_lose(planning, with_cubes)))
		return with_cubes;
	if (plain == NULL)
		plain = plan_as_is(planning, query);
	if (cubes_win(planning, with_cubes, plain))
		return with_cubes;
	foreach_ptr(Verdict, verdict, planning->verdicts)
		if (verdict->miss.kind == MISS_NONE || verdict->miss.kind == MISS_OTHER_CUBE)
			verdict->miss.kind = MISS_COST;
	return plain;
}

/*
 * A cube that is swapped in just now has no segments under the statement's snapshot, but the plan
 * will run under a later one.  So that no query falls between the two cubes, planning starts over.
 */
static PlannedStmt *
plan_statement(Planning *planning, Query *query, const StatementSummary *summary)
{
	const Planning blank = *planning;
	PlannedStmt *plan = NULL;

	for (int tries = 1; plan == NULL; tries++)
	{
		*planning = blank;
		planning->may_start_over = tries < MAX_TRIES;
		PushActiveSnapshot(IsolationUsesXactSnapshot() ? GetActiveSnapshot() : GetLatestSnapshot());
		plan = choose_plan(planning, query, summary);
		PopActiveSnapshot();
	}
	return plan;
}

/* Every query passes through here, so it must be quick to say no. */
static bool
may_use_cubes(Query *query, StatementSummary *summary)
{
	summarize_statement((Node *) query, summary);
	if (!(summary->groups || summary->has_sets) || IsInParallelMode() || !ActiveSnapshotSet())
		return false;
	foreach_oid(relid, summary->relids)
		if (relation_has_cubes(relid))
			return true;
	return false;
}

/* Hits are recorded by the scan, each time that it runs. */
static void
record_misses(List *verdicts)
{
	foreach_ptr(Verdict, verdict, verdicts)
	{
		const char *reason;
		const char *hint;

		if (verdict->miss.kind == MISS_NONE)
			continue;
		miss_describe(&verdict->miss, verdict->cube, &reason, &hint);
		workload_record_miss(verdict->cube, reason);
	}
}

/* Whether the cube cannot serve the statement, whatever segments it has. */
static bool
is_ruled_out(int64 cube_id, List *verdicts)
{
	bool is_judged = false;

	foreach_ptr(Verdict, verdict, verdicts)
	{
		MissKind kind = verdict->miss.kind;

		if (verdict->cube->id != cube_id)
			continue;
		if (kind == MISS_NONE || kind == MISS_BROKEN || kind >= FIRST_SEGMENT_MISS)
			return false;
		is_judged = true;
	}
	return is_judged;
}

/* A build invalidates the definition.  A cube that could not be loaded has no verdict. */
static void
depend_on_builds(PlannedStmt *plan, List *verdicts)
{
	foreach_ptr(Listing, listing, directory_read())
		if (list_member_oid(plan->relationOids, listing->fact) &&
			!is_ruled_out(listing->id, verdicts))
			plan->relationOids = lappend_oid(plan->relationOids, listing->definition);
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	Planning planning = {.text = text, .options = options, .parameters = parameters};
	StatementSummary summary = {0};

	if (!rewrite_setting || !may_use_cubes(query, &summary))
		return plan_as_is(&planning, query);

	PlannedStmt *plan = plan_statement(&planning, query, &summary);

	depend_on_builds(plan, planning.verdicts);
	record_misses(planning.verdicts);
	return plan;
}

PlannedStmt *
plan_with_verdicts(Query *query, const char *text, List **verdicts)
{
	Planning planning = {.text = text, .options = CURSOR_OPT_PARALLEL_OK};
	StatementSummary summary = {0};
	List *judged = NIL;

	summarize_statement((Node *) query, &summary);

	PlannedStmt *plan = plan_statement(&planning, query, &summary);

	foreach_ptr(Verdict, verdict, planning.verdicts)
		judged = lappend(judged, unconstify(Cube *, verdict->cube));
	foreach_oid(relid, list_concat_unique_oid(NIL, summary.relids))
		foreach_ptr(Cube, cube, list_difference_ptr(cubes_of_fact(relid), judged))
			add_verdict(&planning, cube, MISS_NOT_GROUPED);
	foreach_oid(relid, planning.verdicts == NIL ? list_concat_unique_oid(NIL, summary.relids) : NIL)
		foreach_ptr(Cube, cube, cubes_of_like_tables(relid))
			add_verdict(&planning, cube, MISS_OTHER_TABLE);
	*verdicts = planning.verdicts;
	return plan;
}

PlannedStmt *
plan_on_cuboid(Query *query, const Cube *cube, CuboidId cuboid)
{
	cube_require_readable(cube);

	Planning planning = {.folder = folder_create(NULL)};
	Match *match = rewrite_for_cuboid(query, cube, cuboid, planning.folder);

	if (match->miss.kind != MISS_NONE)
		elog(ERROR, "cube \"%s\" does not serve its own definition", cube->name);
	accept_offer(&planning, query, offer_create(cube, match, GetActiveSnapshot()));
	return plan_with_offers(&planning, query);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *relation, Index number, RangeTblEntry *entry)
{
	if (next_path_hook != NULL)
		next_path_hook(root, relation, number, entry);

	Offer *offer = current != NULL ? offer_of(current->offers, entry) : NULL;

	if (offer != NULL && !IS_DUMMY_REL(relation))
		scan_path_add(offer, root, relation);
}

static void
add_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
			   JoinType type, JoinPathExtraData *extra)
{
	if (next_join_path_hook != NULL)
		next_join_path_hook(root, join, outer, inner, type, extra);
	if (current != NULL)
		replace_blind_loops(root, join, outer, inner, type, extra);
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	if (next_upper_path_hook != NULL)
		next_upper_path_hook(root, stage, input, output, extra);
	if (current == NULL || (stage != UPPERREL_GROUP_AGG && stage != UPPERREL_DISTINCT) ||
		input->reloptkind != RELOPT_BASEREL || output->pathlist == NIL)
		return;

	Offer *offer = offer_of(current->offers, root->simple_rte_array[input->relid]);
	const Query *level = root->parse;

	if (offer == NULL || offer->root != root || IS_DUMMY_REL(input) ||
		offer->path->parent != input || level->groupingSets != NIL || level->hasTargetSRFs)
		return;
	if (stage == UPPERREL_GROUP_AGG)
		finish_path_add(offer, output, level->groupClause, (List *) level->havingQual);
	else if (!level->hasDistinctOn)
		finish_path_add(offer, output, level->distinctClause, NIL);
}

static bool
give_statistics(PlannerInfo *root, RangeTblEntry *entry, AttrNumber column, VariableStatData *data)
{
	HeapTuple statistics = current != NULL && column > 0
							   ? entry_statistics(current->offers, root, entry, column)
							   : NULL;

	if (statistics == NULL)
		return next_statistics_hook != NULL && next_statistics_hook(root, entry, column, data);
	data->statsTuple = statistics;
	data->freefunc = heap_freetuple;
	return true;
}

/* A cached plan has these settings built in. */
#define DEFINE_REPLANNING_HOOK(setting)                                                            \
	static void assign_##setting(bool value, void *extra)                                          \
	{                                                                                              \
		if (value != (setting))                                                                    \
			ResetPlanCache();                                                                      \
	}

DEFINE_REPLANNING_HOOK(rewrite_setting)
DEFINE_REPLANNING_HOOK(allow_stale_setting)
DEFINE_REPLANNING_HOOK(force_setting)

void
planning_install(void)
{
	DefineCustomBoolVariable("cuboid.rewrite", "Answers queries from cubes.", NULL,
							 &rewrite_setting, true, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_rewrite_setting, NULL);
	DefineCustomBoolVariable("cuboid.allow_stale",
							 "Answers from the last build alone, where a cube permits it.", NULL,
							 &allow_stale_setting, false, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_allow_stale_setting, NULL);
	DefineCustomBoolVariable("cuboid.force", "Uses a cube even where the tables look cheaper.",
							 NULL, &force_setting, false, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_force_setting, NULL);

	next_planner = planner_hook;
	planner_hook = plan_query;
	next_path_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
	next_join_path_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_join_paths;
	next_upper_path_hook = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
	next_statistics_hook = get_relation_stats_hook;
	get_relation_stats_hook = give_statistics;
}
