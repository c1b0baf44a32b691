/*
 * live.c
 *	  The half of a scan that reads source rows.
 *
 * Each row becomes a cell, by the code that a build uses, and is summed up as stored cells are.  So
 * both halves give partial values of one form.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "measure/layout.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "scan/emit.h"
#include "scan/live.h"
#include "scan/live_query.h"

#define LIVE_BATCH 1024

struct LiveScan
{
	ScanContext *scan;
	MemoryContext totals_context;
	MemoryContext batch_context;
	QueryDesc *query; /* returns the keys, and then each measure's input */
	bool at_end;

	int key_count;
	Vocabulary *keys; /* their codes mean nothing outside one set of totals */
	List *measures;
	SlotLayout layout;
	Emitter *emitter;
	CellBuffer *batch;
	uint64 *words;
};

static const Measure *
add_measure(LiveScan *live, const ScanColumn *column)
{
	const Measure *stored =
		column->terms == NIL ? list_nth(live->scan->cube->model->measures, column->number) : NULL;
	const MeasureKind *kind = stored != NULL				   ? stored->kind
							  : column->kind == SCAN_TERMS_SUM ? &sum_measure
															   : &count_measure;
	Measure *measure = layout_add(&live->layout, &live->measures, kind, column->live,
								  stored != NULL ? stored->parameter : InvalidOid);

	if (stored != NULL)
		measure->attribute = stored->attribute;
	return measure;
}

/* Returns the expressions that the query must give. */
static List *
add_outputs(LiveScan *live)
{
	List *columns = live->scan->request->columns;
	List *expressions = NIL;

	for (int position = 0; position < list_length(columns); position++)
	{
		const ScanColumn *column = list_nth(columns, position);

		if (!column->is_output)
			continue;

		Output *output = emitter_add(live->emitter, position, column->kind);

		if (column->is_token)
			output->tokens = &live->scan->vocabularies[column->number];
		if (is_key_column(column))
		{
			live->keys[live->key_count].dictionary =
				(Dictionary){.codec = codec_for(column->live), .code_limit = 1};
			output->kind = SCAN_DIMENSION;
			output->vocabulary = &live->keys[live->key_count];
			output->key = live->key_count++;
			expressions = lappend(expressions, column->live);
		}
		else if (column->kind == SCAN_MEMBER)
		{
			output->measure = add_measure(live, column);
			output->vocabulary = &live->scan->vocabularies[output->measure->attribute];
		}
		else if (column->kind != SCAN_ROWS)
		{
			output->kind = SCAN_MEASURE;
			output->measure = add_measure(live, column);
		}
	}
	foreach_ptr(Measure, measure, live->measures)
		expressions = lappend(expressions, measure->input);
	return expressions;
}

/* The live query is a statement of its own, which cannot see the values of the reader's. */
static Node *
bind_parameters(Node *node, void *scan)
{
	if (node == NULL || !IsA(node, Param))
		return expression_tree_mutator(node, bind_parameters, scan);

	Param *parameter = (Param *) node;
	bool isnull;
	Datum value = scan_evaluate(scan, (Expr *) parameter, &isnull);
	int16 length;
	bool by_value;

	get_typlenbyval(parameter->paramtype, &length, &by_value);
	return (Node *) makeConst(parameter->paramtype, parameter->paramtypmod, parameter->paramcollid,
							  length, isnull ? 0 : datumCopy(value, by_value, length), isnull,
							  by_value);
}

/* The planner orders conditions by cost.  This keeps one behind the others on its own tables. */
static Expr *
behind(List *earlier, Expr *condition)
{
	SourceSet sources = expression_sources((Node *) condition);
	List *guards = NIL;

	foreach_ptr(Node, guard, earlier)
		if ((expression_sources(guard) & ~sources) == 0)
			guards = lappend(guards, guard);
	return guards != NIL ? make_and_then(make_ands_explicit(guards), condition) : condition;
}

/* As for stored cells, a filter that could fail sees only what the safe ones let through. */
static List *
source_conditions(ScanContext *scan)
{
	List *safe = list_copy(scan->request->where);
	List *conditions = NIL;

	foreach_ptr(Expr, filter, scan->filters)
	{
		Expr *bound = (Expr *) bind_parameters((Node *) live_filter(scan->request, filter), scan);

		if (filter_is_safe(filter))
			safe = lappend(safe, bound);
		else
			bound = behind(safe, bound);
		conditions = lappend(conditions, bound);
	}
	return conditions;
}

static QueryDesc *
start_query(ScanContext *scan, List *outputs)
{
	EState *reader = scan->node->state;
	int range_count;
	PlannedStmt *plan =
		live_plan(scan->cube->model, scan->request, scan->coverage, source_conditions(scan),
				  outputs, reader->es_param_list_info, &range_count);

	scan->counts.live_ranges += range_count;
	if (plan == NULL)
		return NULL;

	PushActiveSnapshot(reader->es_snapshot);

	QueryDesc *query = CreateQueryDesc(plan, reader->es_sourceText, GetActiveSnapshot(), NULL,
									   None_Receiver, reader->es_param_list_info, NULL, 0);

	standard_ExecutorStart(query, 0);
	PopActiveSnapshot();
	return query;
}

LiveScan *
live_scan_begin(ScanContext *scan)
{
	if (scan->coverage->live_count == 0)
		return NULL;

	LiveScan *live = palloc0(sizeof(LiveScan));
	int column_count = list_length(scan->request->columns);

	live->scan = scan;
	live->keys = palloc0(column_count * sizeof(Vocabulary));
	live->layout = layout_create();
	live->emitter = emitter_create(scan->request);
	live->query = start_query(scan, add_outputs(live));
	if (live->query == NULL)
		return NULL;
	live->totals_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid totals", ALLOCSET_DEFAULT_SIZES);
	live->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid live rows", ALLOCSET_DEFAULT_SIZES);
	live->batch = buffer_create(live->key_count, &live->layout);
	live->words = palloc(live->layout.count * sizeof(uint64));
	return live;
}

static void
add_row(LiveScan *live, TupleTableSlot *row)
{
	int column = live->key_count;

	slot_getallattrs(row);
	memset(live->words, 0, live->layout.count * sizeof(uint64));
	live->words[ROWS_SLOT] = 1;
	foreach_ptr(Measure, measure, live->measures)
	{
		Datum input = row->tts_values[column];
		bool isnull = row->tts_isnull[column++];

		if (measure->kind->takes_codes && !isnull)
			input = UInt32GetDatum(
				vocabulary_code(&live->scan->vocabularies[measure->attribute], input));
		measure_start(measure, input, isnull, live->words, &live->batch->states);
	}

	int cell = buffer_add_words(live->batch, live->words);

	for (int key = 0; key < live->key_count; key++)
		live->batch->cells.keys[key][cell] =
			row->tts_isnull[key] ? NULL_CODE
								 : vocabulary_code(&live->keys[key], row->tts_values[key]);
}

static void
sum_batch(LiveScan *live, Totals *totals)
{
	uint32 rows[LIVE_BATCH];
	int count = 0;

	for (; count < LIVE_BATCH; count++)
	{
		MemoryContextSwitchTo(live->query->estate->es_query_cxt);

		TupleTableSlot *row = ExecProcNode(live->query->planstate);

		live->at_end = TupIsNull(row);
		if (live->at_end)
			break;
		MemoryContextSwitchTo(live->batch_context);
		add_row(live, row);
		rows[count] = count;
	}
	totals_add(totals, &live->batch->cells, rows, count, false);
	live->scan->counts.live_rows += count;
	buffer_remove_first(live->batch, count);
	MemoryContextReset(live->batch_context);
}

/* Reads on until the end, or until the totals must be handed over. */
static Totals *
sum_rows(LiveScan *live)
{
	MemoryContextReset(live->totals_context);

	MemoryContext caller = MemoryContextSwitchTo(live->totals_context);
	uint64 *limits = palloc(live->key_count * sizeof(uint64));

	for (int key = 0; key < live->key_count; key++)
	{
		live->keys[key] = vocabulary_of(live->keys[key].dictionary);
		limits[key] = MAX_CODE_LIMIT;
	}

	Totals *totals = totals_create(&live->layout, live->key_count, limits, 0);

	for (int64 rows = LIVE_BATCH; !live->at_end && rows <= MAX_SUMMED_ROWS; rows += LIVE_BATCH)
	{
		sum_batch(live, totals);
		if (totals_are_full(totals))
			break;
	}
	MemoryContextSwitchTo(caller);
	return totals;
}

bool
live_scan_next(LiveScan *live, TupleTableSlot *row)
{
	while (!emitter_next(live->emitter, row))
	{
		if (live->at_end)
			return false;
		emitter_start(live->emitter, sum_rows(live));
	}
	return true;
}

void
live_scan_end(LiveScan *live)
{
	standard_ExecutorFinish(live->query);
	standard_ExecutorEnd(live->query);
	FreeQueryDesc(live->query);
}
