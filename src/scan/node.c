/*
 * node.c
 *	  The CuboidScan plan node.
 *
 * What is stored and what is read live is decided here, at execution, under the query's snapshot.
 * So a cached plan is never stale.
 */
#include "postgres.h"

#include "access/relation.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "query/expr.h"
#include "scan/finisher.h"
#include "scan/live.h"
#include "scan/logged.h"
#include "scan/node.h"
#include "scan/stored.h"
#include "scan/wanted.h"
#include "workload/workload.h"

/* A scan that is still in doubt after so many tries suspects every removed cell. */
#define HOPEFUL_TRIES 3

typedef enum Stage
{
	STAGE_NEW,
	STAGE_STORED,
	STAGE_LIVE,
	STAGE_DONE
} Stage;

typedef struct CuboidScanState
{
	CustomScanState base;
	ScanContext scan;
	Stage stage;
	MemoryContext pass_context;		/* reset by a rescan */
	MemoryContext focus_context;	/* by one that wants another range */
	MemoryContext coverage_context; /* by one that may have other periods */
	const Focus *focus;
	StoredScan *stored;
	LiveScan *live;
	Finisher *finisher; /* reads both, in the first stage */
	List *sources;		/* open relations */
} CuboidScanState;

/* As under any cursor that reads them, this connection cannot then truncate, alter or drop them. */
static List *
open_sources(const Model *model, SourceSet sources)
{
	List *relations = NIL;

	for (int i = 0; i < model->source_count; i++)
		if (sources & source_bit(i))
			relations = lappend(relations, relation_open(model->sources[i].relid, AccessShareLock));
	return relations;
}

static bool
evaluate_now(Expr *expression, void *scan, Datum *value, bool *isnull)
{
	*value = scan_evaluate(scan, expression, isnull);
	return true;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	CuboidScanState *state = (CuboidScanState *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;
	ScanContext *scan = &state->scan;

	scan->node = &node->ss.ps;
	scan->request = request_from_list(linitial(plan->custom_private));
	if (lfourth(plan->custom_private) != NIL)
		scan->finish = finish_from_list(lfourth(plan->custom_private));

	scan->cube = cube_by_id(scan->request->cube);
	if (scan->cube == NULL || scan->cube->model == NULL ||
		scan->cube->model->format != scan->request->format)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not read a cube that was altered after the query was planned"),
				errhint("Run the query again."));

	scan->question = (Question){scan->cube,
								scan->request,
								linitial(plan->custom_exprs),
								lsecond(plan->custom_exprs),
								evaluate_now,
								.argument = scan,
								.policy_count = linitial_int(lthird(plan->custom_private)),
								.barrier_count = lsecond_int(lthird(plan->custom_private))};
	cube_hold(scan->cube);
	state->sources = open_sources(scan->cube->model, scan->request->sources);
	scan->trial = ExecStoreAllNullTuple(ExecInitExtraTupleSlot(
		estate, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor, &TTSOpsVirtual));
	scan->evaluation = CreateExprContext(estate);
	scan->evaluation->ecxt_scantuple = scan->trial;
	scan->policy_tests = palloc(question_first_own_filter(&scan->question) * sizeof(ExprState *));
	for (int i = 0; i < question_first_own_filter(&scan->question); i++)
		scan->policy_tests[i] =
			ExecInitQual(list_make1(list_nth(scan->question.filters, i)), scan->node);
	state->pass_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid scan", ALLOCSET_DEFAULT_SIZES);
	state->focus_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid focus", ALLOCSET_SMALL_SIZES);
	state->coverage_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid coverage", ALLOCSET_DEFAULT_SIZES);
}

static void
open_cube(ScanContext *scan)
{
	const Model *model = scan->cube->model;
	EState *estate = scan->node->state;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

	Holdings *holdings = holdings_create(scan->cube, scan->request, estate->es_snapshot);

	scan->holdings = holdings;
	logged_trace(scan, holdings);
	scan->vocabularies = palloc(model->column_count * sizeof(Vocabulary));
	for (int i = 0; i < model->column_count; i++)
		scan->vocabularies[i] = vocabulary_of(holdings_dictionary(scan->holdings, i));
	MemoryContextSwitchTo(caller);
}

/* False if the range is that of the last pass. */
static bool
refocus(CuboidScanState *state)
{
	ScanContext *scan = &state->scan;
	Range wanted = wanted_range(&scan->question);

	if (state->focus != NULL && wanted.start == state->focus->wanted.start &&
		wanted.end == state->focus->wanted.end)
		return false;
	MemoryContextReset(state->focus_context);
	MemoryContextSwitchTo(state->focus_context);
	state->focus = focus_create(scan->holdings, scan->request, wanted);
	if (!scan->request->allow_stale)
		focus_declare_read(state->focus, scan->holdings);
	return true;
}

/* Parameters may have changed since the last pass. */
static void
decide_parts(CuboidScanState *state, Caution caution)
{
	ScanContext *scan = &state->scan;
	MemoryContext caller = CurrentMemoryContext;

	if (refocus(state) || scan->coverage->periods != NIL || caution.locates ||
		scan->coverage->caution.locates)
	{
		MemoryContextReset(state->coverage_context);
		MemoryContextSwitchTo(state->coverage_context);
		scan->coverage = coverage_create(scan->holdings, state->focus, &scan->question, caution);
	}
	MemoryContextSwitchTo(caller);
	scan->counts.segments += state->focus->outside_count;
	foreach_ptr(Segment, segment, state->focus->usable)
		scan->counts.segments += segment->rows > 0;
	foreach_ptr(Periods, periods, scan->coverage->periods)
		scan->counts.split_buckets += periods->split_buckets;
}

static void
end_stage(CuboidScanState *state)
{
	if (state->finisher != NULL)
		finisher_end(state->finisher);
	if (state->stored != NULL)
		stored_scan_end(state->stored);
	if (state->live != NULL)
		live_scan_end(state->live);
	state->finisher = NULL;
	state->stored = NULL;
	state->live = NULL;
	MemoryContextReset(state->pass_context);
}

static void
begin_stored(CuboidScanState *state)
{
	ScanContext *scan = &state->scan;
	ScanCounts counts = scan->counts;
	Caution caution = {0};

	for (int try = 1;; try++)
	{
		decide_parts(state, caution);
		state->stored = stored_scan_begin(scan);
		if (scan->finish != NULL)
			state->finisher = finisher_create(scan, state->stored);
		if (state->stored == NULL ||
			stored_scan_settle(state->stored, try > HOPEFUL_TRIES, &caution))
			return;

		/* The holes must outlast the stage. */
		MemoryContextSwitchTo(state->focus_context);
		caution.holes = ranges_within(caution.holes, WHOLE_RANGE);
		MemoryContextSwitchTo(state->pass_context);
		end_stage(state);
		scan->counts = counts;
	}
}

static void
next_stage(CuboidScanState *state)
{
	if (state->scan.holdings == NULL)
		open_cube(&state->scan);
	end_stage(state);

	MemoryContext caller = MemoryContextSwitchTo(state->pass_context);

	if (++state->stage == STAGE_STORED)
		begin_stored(state);
	if (state->stage == (state->scan.finish != NULL ? STAGE_STORED : STAGE_LIVE))
		state->live = live_scan_begin(&state->scan);
	if (state->finisher != NULL)
		finisher_start(state->finisher, state->live);
	MemoryContextSwitchTo(caller);
}

static bool
next_in_stage(CuboidScanState *state, TupleTableSlot *row)
{
	if (state->finisher != NULL)
		return finisher_next(state->finisher, row);
	return (state->stored != NULL && stored_scan_next(state->stored, row)) ||
		   (state->live != NULL && live_scan_next(state->live, row));
}

static TupleTableSlot *
next_row(ScanState *node)
{
	CuboidScanState *state = (CuboidScanState *) node;
	TupleTableSlot *row = node->ss_ScanTupleSlot;
	MemoryContext caller = MemoryContextSwitchTo(node->ps.ps_ExprContext->ecxt_per_tuple_memory);

	while (state->stage != STAGE_DONE && !next_in_stage(state, row))
		next_stage(state);
	MemoryContextSwitchTo(caller);
	return state->stage == STAGE_DONE ? ExecClearTuple(row) : row;
}

/*
 * When an UPDATE checks a row again, its subqueries run as usual.  ExecScan() of older minor
 * releases would take this node for a join that is itself being checked.
 */
static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	PlanState *plan = &node->ss.ps;

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(plan->ps_ExprContext);

		TupleTableSlot *row = plan->ps_ExprContext->ecxt_scantuple = next_row(&node->ss);

		if (TupIsNull(row))
			return NULL;
		if (ExecQual(plan->qual, plan->ps_ExprContext))
			return plan->ps_ProjInfo != NULL ? ExecProject(plan->ps_ProjInfo) : row;
		InstrCountFiltered1(plan, 1);
	}
}

static void
end_scan(CustomScanState *node)
{
	const ScanContext *scan = &((CuboidScanState *) node)->scan;

	end_stage((CuboidScanState *) node);
	foreach_ptr(RelationData, source, ((CuboidScanState *) node)->sources)
		relation_close(source, NoLock);

	/* Neither a plain EXPLAIN nor a look at a cuboid's cells says what queries need. */
	if (scan->coverage != NULL && scan->request->cuboid < 0)
	{
		const StoredPart *main_part = coverage_main_part(scan->coverage);

		workload_record_hit(scan->cube,
							main_part != NULL ? main_part->dimensions : scan->holdings->dimensions,
							coverage_cuboid(scan->coverage), scan->counts.cells_read);
	}
}

static void
rescan(CustomScanState *node)
{
	end_stage((CuboidScanState *) node);
	((CuboidScanState *) node)->stage = STAGE_NEW;
}

static List *
dimension_names_in(const Model *model, CuboidId cuboid)
{
	List *names = NIL;

	for (int i = 0; i < model->dimension_count; i++)
		if (cuboid & dimension_bit(i, model->dimension_count))
			names = lappend(names, model->attributes[i].name);
	return names;
}

static void
explain_cuboid(const Model *model, CuboidId cuboid, ExplainState *explain)
{
	ExplainPropertyUInteger("Cuboid", NULL, cuboid, explain);
	ExplainPropertyList("Cuboid Dimensions", dimension_names_in(model, cuboid), explain);
}

static void
explain_time(const ScanContext *scan, ExplainState *explain)
{
	const Model *model = scan->cube->model;
	CuboidId levels = 0;

	foreach_ptr(StoredPart, part, scan->coverage->stored)
		foreach_ptr(TimeSlice, slice, part->slices)
			levels |= dimension_bit(slice->dimension, model->dimension_count);
	ExplainPropertyList("Time Levels", dimension_names_in(model, levels), explain);
	ExplainPropertyInteger("Split Buckets", NULL, scan->counts.split_buckets, explain);
}

static void
explain_changes(const ScanCounts *counts, ExplainState *explain)
{
	if (counts->corrections_read > 0)
		ExplainPropertyInteger("Corrections Read", NULL, counts->corrections_read, explain);
	if (counts->logged_changes == 0)
		return;
	ExplainPropertyInteger("Logged Changes", NULL, counts->logged_changes, explain);
	ExplainPropertyInteger("Rows Added", NULL, counts->rows_added, explain);
	ExplainPropertyInteger("Rows Removed", NULL, counts->rows_removed, explain);
}

static void
explain_columns(const char *label, const List *clauses, bool is_order, const CustomScan *plan,
				List *ancestors, ExplainState *explain)
{
	List *context = set_deparse_context_plan(explain->deparse_cxt,
											 unconstify(Plan *, &plan->scan.plan), ancestors);
	List *texts = NIL;

	foreach_node(SortGroupClause, clause, (List *) clauses)
	{
		const TargetEntry *column = list_nth(plan->custom_scan_tlist, clause_position(clause));
		bool descends = is_order && clause_descends(clause);
		const char *nulls = !is_order || clause->nulls_first == descends ? ""
							: descends									 ? " NULLS LAST"
																		 : " NULLS FIRST";

		texts = lappend(texts, psprintf("%s%s%s",
										deparse_expression((Node *) column->expr, context,
														   explain->verbose, false),
										descends ? " DESC" : "", nulls));
	}
	if (texts != NIL)
		ExplainPropertyList(label, texts, explain);
}

static void
explain_finish(const Finish *finish, const CustomScan *plan, List *ancestors, ExplainState *explain)
{
	explain_columns("Group Key", finish->keys, false, plan, ancestors, explain);
	explain_columns("Sort Key", finish->order, true, plan, ancestors, explain);
	if (finish->best_by != NULL)
		ExplainPropertyInteger("Best Groups", NULL, finish->best_count, explain);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const ScanContext *scan = &((CuboidScanState *) node)->scan;
	const Const *expected = lsecond(((CustomScan *) node->ss.ps.plan)->custom_private);

	ExplainPropertyText("Cube", scan->cube->name, explain);
	explain_cuboid(scan->cube->model,
				   scan->coverage != NULL ? coverage_cuboid(scan->coverage)
										  : DatumGetUInt64(expected->constvalue),
				   explain);
	if (scan->question.filters != NIL)
		ExplainPropertyText(
			"Cell Filter",
			deparse_expression(
				(Node *) make_ands_explicit(scan->question.filters),
				set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors),
				explain->verbose, false),
			explain);
	if (scan->finish != NULL)
		explain_finish(scan->finish, (CustomScan *) node->ss.ps.plan, ancestors, explain);
	if (scan->request->allow_stale)
		ExplainPropertyBool("Allow Stale", true, explain);

	/* Nearly every count would also be one of hidden rows. */
	if (!explain->analyze || scan->request->hides_rows)
		return;
	ExplainPropertyInteger("Segments Read", NULL, scan->counts.segments_read, explain);
	ExplainPropertyInteger("Segments Skipped", NULL,
						   scan->counts.segments - scan->counts.segments_read, explain);
	ExplainPropertyInteger("Blocks Read", NULL, scan->counts.blocks_read, explain);
	ExplainPropertyInteger("Blocks Skipped", NULL, scan->counts.blocks_skipped, explain);
	ExplainPropertyInteger("Cells Read", NULL, scan->counts.cells_read, explain);
	if (scan->counts.bands > 1)
		ExplainPropertyInteger("Key Ranges", NULL, scan->counts.bands, explain);
	if (scan->coverage != NULL && scan->coverage->periods != NIL)
		explain_time(scan, explain);
	explain_changes(&scan->counts, explain);
	ExplainPropertyInteger("Live Ranges", NULL, scan->counts.live_ranges, explain);
	ExplainPropertyInteger("Live Rows", NULL, scan->counts.live_rows, explain);
}

static const CustomExecMethods exec_methods = {.CustomName = "CuboidScan",
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = execute_scan,
											   .EndCustomScan = end_scan,
											   .ReScanCustomScan = rescan,
											   .ExplainCustomScan = explain_scan};

static Node *
create_state(CustomScan *plan)
{
	CuboidScanState *state = palloc0(sizeof(CuboidScanState));

	NodeSetTag(state, T_CustomScanState);
	state->base.methods = &exec_methods;
	return (Node *) state;
}

static const CustomScanMethods plan_methods = {"CuboidScan", create_state};

CustomScan *
cuboid_scan_create(const ScanRequest *request, CuboidId cuboid, int policy_count, int barrier_count)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->methods = &plan_methods;
	plan->custom_private = list_make4(request_to_list(request), make_bigint((int64) cuboid),
									  list_make2_int(policy_count, barrier_count), NIL);
	return plan;
}

void
cuboid_scan_finish(CustomScan *plan, const Finish *finish)
{
	lfourth(plan->custom_private) = finish_to_list(finish);
}

void
cuboid_scan_register(void)
{
	RegisterCustomScanMethods(&plan_methods);
}
