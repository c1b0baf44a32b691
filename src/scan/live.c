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
#include "nodes/nodeFuncs.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "measure/layout.h"
#include "scan/emit.h"
#include "scan/live.h"
#include "scan/live_query.h"
#include "scan/logged.h"

#define LIVE_BATCH 1024

struct LiveScan
{
	ScanContext *scan;
	MemoryContext context;
	MemoryContext totals_context;
	MemoryContext batch_context;
	List *outputs;	  /* the keys, and then each measure's input */
	List *waiting;	  /* LiveQueries */
	QueryDesc *query; /* the running one; NULL at the end */

	/* What the log has added comes first. */
	List *added; /* FlatRows */
	int next_added;
	ExprState **added_outputs;
	Datum *values;
	bool *nulls;

	int key_count;
	Vocabulary *keys;  /* their codes mean nothing outside one set of totals */
	Periods **periods; /* by key, for one that is a time */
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
		if (is_key_kind(column->kind))
		{
			live->keys[live->key_count].dictionary =
				(Dictionary){.codec = codec_for(column->live), .code_limit = 1};
			if (column->kind == SCAN_TIME)
				live->periods[live->key_count] =
					coverage_periods(live->scan->coverage, column->number);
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

static void
end_query(LiveScan *live)
{
	standard_ExecutorFinish(live->query);
	standard_ExecutorEnd(live->query);
	FreeQueryDesc(live->query);
	live->query = NULL;
}

static PlannedStmt *
plan_without_newcomers(const LiveScan *live, LiveQuery *query)
{
	List *excluded = NIL;

	for (;;)
	{
		PlannedStmt *plan = live_query_plan(query, live->outputs);
		List *newcomers = list_difference_oid(
			focus_newcomers(live->scan->coverage->focus, live->scan->cube), excluded);

		if (newcomers == NIL)
			return plan;
		foreach_oid(partition, newcomers)
			live_query_exclude(query, partition);
		excluded = list_concat(excluded, newcomers);
	}
}

/* False if there is none left. */
static bool
start_next_query(LiveScan *live)
{
	if (live->query != NULL)
		end_query(live);
	if (live->waiting == NIL)
		return false;

	MemoryContext caller = MemoryContextSwitchTo(live->context);
	EState *reader = live->scan->node->state;
	LiveQuery *next = linitial(live->waiting);
	PlannedStmt *plan = plan_without_newcomers(live, next);

	live->waiting = list_delete_first(live->waiting);
	PushActiveSnapshot(reader->es_snapshot);
	live->query = CreateQueryDesc(plan, reader->es_sourceText, GetActiveSnapshot(), NULL,
								  None_Receiver, next->parameters, NULL, 0);
	standard_ExecutorStart(live->query, 0);
	PopActiveSnapshot();
	MemoryContextSwitchTo(caller);
	return true;
}

static void
prepare_added(LiveScan *live, List *added)
{
	live->added = added;
	live->added_outputs = row_expressions(live->scan->trace->tracer.reader, live->outputs);
	live->values = palloc(list_length(live->outputs) * sizeof(Datum));
	live->nulls = palloc(list_length(live->outputs) * sizeof(bool));
	live->scan->counts.rows_added += list_length(added);
}

LiveScan *
live_scan_begin(ScanContext *scan)
{
	List *queries = live_queries(&scan->question, scan->coverage);
	List *added = logged_rows(scan, false);

	if (queries == NIL && added == NIL)
		return NULL;

	LiveScan *live = palloc0(sizeof(LiveScan));
	int column_count = list_length(scan->request->columns);

	live->scan = scan;
	live->keys = palloc0(column_count * sizeof(Vocabulary));
	live->layout = layout_create();
	live->emitter = emitter_create(scan->request);
	live->context = CurrentMemoryContext;
	live->periods = palloc0(column_count * sizeof(Periods *));
	live->outputs = question_bind(&scan->question, add_outputs(live));
	live->waiting = queries;
	if (added != NIL)
		prepare_added(live, added);
	foreach_ptr(LiveQuery, query, queries)
		scan->counts.live_ranges += query->range_count;
	start_next_query(live);
	live->totals_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid totals", ALLOCSET_DEFAULT_SIZES);
	live->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid live rows", ALLOCSET_DEFAULT_SIZES);
	live->batch = buffer_create(live->key_count, &live->layout);
	live->words = palloc(live->layout.count * sizeof(uint64));
	return live;
}

static uint32
key_code(LiveScan *live, int key, Datum value)
{
	if (live->periods[key] != NULL)
		value = periods_example_like(live->periods[key], value);
	return vocabulary_code(&live->keys[key], value);
}

/* NULL at the end. */
static TupleTableSlot *
next_source_row(LiveScan *live)
{
	do
	{
		MemoryContextSwitchTo(live->query->estate->es_query_cxt);

		TupleTableSlot *row = ExecProcNode(live->query->planstate);

		MemoryContextSwitchTo(live->batch_context);
		if (!TupIsNull(row))
			return row;
	} while (start_next_query(live));
	return NULL;
}

static void
add_row(LiveScan *live, const Datum *values, const bool *nulls)
{
	int column = live->key_count;

	memset(live->words, 0, live->layout.count * sizeof(uint64));
	live->words[ROWS_SLOT] = 1;
	foreach_ptr(Measure, measure, live->measures)
	{
		Datum input = values[column];
		bool isnull = nulls[column++];

		if (measure->kind->takes_codes && !isnull)
			input = UInt32GetDatum(
				vocabulary_code(&live->scan->vocabularies[measure->attribute], input));
		measure_start(measure, input, isnull, live->words, &live->batch->states);
	}

	int cell = buffer_add_words(live->batch, live->words);

	for (int key = 0; key < live->key_count; key++)
		live->batch->cells.keys[key][cell] =
			nulls[key] ? NULL_CODE : key_code(live, key, values[key]);
}

static bool
has_rows_left(const LiveScan *live)
{
	return live->next_added < list_length(live->added) || live->query != NULL;
}

/* False at the end. */
static bool
add_next_row(LiveScan *live)
{
	if (live->next_added < list_length(live->added))
	{
		RowReader *reader = live->scan->trace->tracer.reader;

		row_load(reader, list_nth(live->added, live->next_added++));
		for (int i = 0; i < list_length(live->outputs); i++)
			live->values[i] = row_evaluate(reader, live->added_outputs[i], &live->nulls[i]);
		add_row(live, live->values, live->nulls);
		return true;
	}

	TupleTableSlot *row = live->query != NULL ? next_source_row(live) : NULL;

	if (row == NULL)
		return false;
	slot_getallattrs(row);
	add_row(live, row->tts_values, row->tts_isnull);
	live->scan->counts.live_rows++;
	return true;
}

static void
sum_batch(LiveScan *live, Totals *totals)
{
	uint32 rows[LIVE_BATCH];
	int count = 0;

	MemoryContextSwitchTo(live->batch_context);
	for (; count < LIVE_BATCH && add_next_row(live); count++)
		rows[count] = count;
	totals_add(totals, &live->batch->cells, rows, count, false);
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

	for (int64 rows = LIVE_BATCH; has_rows_left(live) && rows <= MAX_SUMMED_ROWS;
		 rows += LIVE_BATCH)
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
		if (!has_rows_left(live))
			return false;
		emitter_start(live->emitter, sum_rows(live));
	}
	return true;
}

void
live_scan_end(LiveScan *live)
{
	if (live->query != NULL)
		end_query(live);
}
