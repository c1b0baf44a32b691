/*
 * recorder.c
 *	  Timing the aggregate queries that no cube serves.
 *
 * Only the planner sees a query, and only the executor its time.  So a plan that looks slow carries
 * the digest of its shape among the items that would invalidate it, under an unused cache id.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/recover.h"
#include "base/wake.h"
#include "catalog/directory.h"
#include "workload/recorder.h"
#include "workload/shape.h"
#include "workload/slow_queries.h"

#define NO_CACHE (-0xC0B)

/* A cheaper plan takes a few milliseconds, of which writing out its shape would be a fair part. */
#define LEAST_COST 1000

static int slow_query_time = 10;

static planner_hook_type next_planner;
static ExecutorStart_hook_type next_start;

static bool
aggregates(Node *node, void *unused)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, aggregates, NULL);

	Query *query = (Query *) node;
	bool has_levels = query->hasSubLinks || query->cteList != NIL;

	if (query->hasAggs || query->groupClause != NIL || query->distinctClause != NIL)
		return true;
	foreach_node(RangeTblEntry, entry, query->rtable)
		has_levels |= entry->rtekind == RTE_SUBQUERY;
	return has_levels && query_tree_walker(query, aggregates, NULL, 0);
}

/*
 * A query without a text was put together by a program, as our live queries are, and may lack what
 * it takes to write one.  The restriction keeps out our builds and samples.
 */
static bool
may_be_recorded(Query *query, const char *text)
{
	return slow_query_time >= 0 && text != NULL && query->commandType == CMD_SELECT &&
		   !InSecurityRestrictedOperation() && aggregates((Node *) query, NULL) &&
		   !IsInParallelMode() && ActiveSnapshotSet() && directory_exists();
}

/* A cube's scan is a named tuplestore without a relation. */
static bool
is_served(Query *query, const PlannedStmt *plan)
{
	int scans = 0;

	foreach_node(RangeTblEntry, entry, plan->rtable)
		scans += entry->rtekind == RTE_NAMEDTUPLESTORE;
	return scans > 0 && scans >= table_groupings(query);
}

typedef struct Labelling
{
	Query *query;
	ParamListInfo parameters;
	PlanInvalItem *label;
} Labelling;

static void
label_with_shape(void *argument)
{
	const Labelling *labelling = argument;
	const char *text = shape_text(labelling->query, labelling->parameters);

	if (text == NULL || strlen(text) >= MAX_SHAPE_BYTES)
		return;
	labelling->label->cacheId = NO_CACHE;
	labelling->label->hashValue = slow_query_expect(text);
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	Query *copy = may_be_recorded(query, text) ? copyObject(query) : NULL;
	PlannedStmt *plan =
		(next_planner != NULL ? next_planner : standard_planner)(query, text, options, parameters);

	if (copy == NULL || plan->planTree->total_cost < LEAST_COST || is_served(copy, plan))
		return plan;

	Labelling labelling = {copy, parameters, makeNode(PlanInvalItem)};

	if (run_recoverably(label_with_shape, &labelling) == NULL && labelling.label->cacheId != 0)
		plan->invalItems = lappend(plan->invalItems, labelling.label);
	return plan;
}

static const PlanInvalItem *
label_of(const QueryDesc *running)
{
	foreach_node(PlanInvalItem, item, running->plannedstmt->invalItems)
		if (item->cacheId == NO_CACHE)
			return item;
	return NULL;
}

typedef struct Run
{
	uint32 digest;
	const Instrumentation *timer;
	MemoryContextCallback on_end;
} Run;

/* The timer is still going if the query was cancelled, as the slowest of all are. */
static void
end_run(void *argument)
{
	const Run *run = argument;
	instr_time time = run->timer->counter;
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	if (!INSTR_TIME_IS_ZERO(run->timer->starttime))
		INSTR_TIME_ACCUM_DIFF(time, now, run->timer->starttime);

	double milliseconds = 1000 * run->timer->total + INSTR_TIME_GET_MILLISEC(time);

	if (milliseconds > 0 && milliseconds >= slow_query_time &&
		slow_query_record(run->digest, milliseconds))
		wake_upkeep_now();
}

/* Other extensions share the timer, and expect it to count everything. */
static void
start_query(QueryDesc *running, int flags)
{
	const PlanInvalItem *label = label_of(running);

	(next_start != NULL ? next_start : standard_ExecutorStart)(running, flags);
	if (label == NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(running->estate->es_query_cxt);
	Run *run = palloc(sizeof(Run));

	if (running->totaltime == NULL)
		running->totaltime = InstrAlloc(1, INSTRUMENT_ALL, false);
	*run = (Run){label->hashValue, running->totaltime, {.func = end_run, .arg = run}};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &run->on_end);
	MemoryContextSwitchTo(caller);
}

void
recorder_install(void)
{
	DefineCustomIntVariable("cuboid.slow_query_time",
							"How long an aggregate query must take to be recorded for advice.",
							"-1 records none.", &slow_query_time, slow_query_time, -1, INT_MAX,
							PGC_SUSET, GUC_UNIT_MS, NULL, NULL, NULL);
	if (!process_shared_preload_libraries_in_progress)
		return;
	slow_queries_install();
	next_planner = planner_hook;
	planner_hook = plan_query;
	next_start = ExecutorStart_hook;
	ExecutorStart_hook = start_query;
}
