/*
 * logged.c
 *	  What the changes in the log make of a scan's stored parts.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "base/compat.h"
#include "scan/live_query.h"
#include "scan/logged.h"

/* Following more rows than this share of the cube, or than fit this memory, is not worth it. */
#define TRACED_SHARE 16
#define MIN_TRACED_ROWS 4096
#define TRACE_MEMORY (64 * 1024 * 1024)

typedef struct KeySource
{
	int key;
	ExprState *value;
	Dictionary *dictionary; /* either this */
	Periods *periods;		/* or this */
} KeySource;

static List *
read_expressions(const Model *model, const ScanRequest *request)
{
	List *expressions = list_make2(model->filter, request->where);

	foreach_ptr(ScanColumn, column, request->columns)
	{
		expressions = lappend(expressions, column->live);
		if (column->kind == SCAN_MEASURE)
			expressions = lappend(expressions,
								  ((Measure *) list_nth(model->measures, column->number))->input);
		foreach_int(term, column->terms)
			expressions =
				lappend(expressions, ((Measure *) list_nth(model->measures, abs(term) - 1))->input);
	}
	return expressions;
}

TraceRequest
logged_request(const ScanRequest *request, const Holdings *holdings)
{
	const Model *model = holdings->cube->model;
	double allowance = Min(Max(holdings->segments.rows / TRACED_SHARE, MIN_TRACED_ROWS),
						   (double) TRACE_MEMORY / TRACED_ROW_BYTES);

	return (TraceRequest){holdings->cube->store,
						  holdings->ledger,
						  holdings->snapshot,
						  model_closure(model, holdings->sources),
						  read_expressions(model, request),
						  holdings->segments.segments,
						  (int64) allowance};
}

void
logged_trace(ScanContext *scan, Holdings *holdings)
{
	if (holdings_pending(holdings, holdings->sources, 1) == 0)
		return;

	TraceRequest request = logged_request(scan->request, holdings);
	Trace *trace = trace_changes(&request);

	scan->counts.logged_changes = trace->entries;
	scan->trace = trace->rows != NIL ? trace : NULL;
	holdings->untraced = trace->is_complete ? 0 : trace->changed;
}

static bool
is_joined_and_stored(const ScanContext *scan, const FlatRow *row)
{
	return (row->unmatched & scan->request->inner) == 0 &&
		   coverage_stores(scan->coverage, row->position);
}

static List *
outside_split_buckets(RowReader *reader, const LivePart *part, List *rows)
{
	ExprState *time = row_expression(reader, part->time->expression);
	List *outside = NIL;

	foreach_ptr(FlatRow, row, rows)
	{
		bool isnull;

		row_load(reader, row);

		Datum value = row_evaluate(reader, time, &isnull);

		if (isnull || !ranges_hold(part->ranges, time_from_datum(part->time->type, value)))
			outside = lappend(outside, row);
	}
	return outside;
}

/* The scan's first filters, and the columns that they read. */
typedef struct PolicyTest
{
	int count;
	List *positions;
	ExprState **columns;
} PolicyTest;

static PolicyTest
policy_test(const ScanContext *scan, int count)
{
	PolicyTest test = {.count = count};
	List *columns = NIL;

	foreach_node(Var, var,
				 pull_var_clause((Node *) list_copy_head(scan->question.filters, count), 0))
	{
		test.positions = lappend_int(test.positions, var->varattno - 1);
		columns = lappend(columns, column_of(scan->request, var)->live);
	}
	test.columns = row_expressions(scan->trace->tracer.reader, columns);
	return test;
}

/* For the row that is loaded. */
static bool
is_visible(const ScanContext *scan, const PolicyTest *test)
{
	ExprState *const *column = test->columns;

	ResetExprContext(scan->evaluation);
	foreach_int(position, test->positions)
		scan->trial->tts_values[position] =
			row_evaluate(scan->trace->tracer.reader, *column++, &scan->trial->tts_isnull[position]);
	for (int i = 0; i < test->count; i++)
		if (!ExecQual(scan->policy_tests[i], scan->evaluation))
			return false;
	return true;
}

/*
 * A row that has left sees no condition but the policies and the model's filter, which its build
 * has applied.
 */
static List *
select_rows(const ScanContext *scan, List *rows, bool removed)
{
	RowReader *reader = scan->trace->tracer.reader;
	ExprState *test =
		row_test(reader, removed ? scan->cube->model->filter : source_conditions(&scan->question));
	PolicyTest policies = policy_test(scan, removed ? scan->question.policy_count
													: question_first_own_filter(&scan->question));
	List *selected = NIL;

	foreach_ptr(FlatRow, row, rows)
	{
		if (row->is_removed != removed || !is_joined_and_stored(scan, row))
			continue;
		row_load(reader, row);
		if (is_visible(scan, &policies) && row_passes(reader, test))
			selected = lappend(selected, row);
	}
	foreach_ptr(LivePart, part, scan->coverage->live)
		if (part->time != NULL && selected != NIL)
			selected = outside_split_buckets(reader, part, selected);
	return selected;
}

List *
logged_rows(const ScanContext *scan, bool removed)
{
	return scan->trace != NULL ? select_rows(scan, scan->trace->rows, removed) : NIL;
}

List *
logged_rows_among(const ScanContext *scan, List *rows)
{
	return select_rows(scan, rows, false);
}

static List *
key_sources(ScanContext *scan, const RowReader *reader)
{
	List *sources = NIL;

	foreach_ptr(ScanColumn, column, scan->request->columns)
	{
		KeySource source = {.key = column_key(scan, column)};

		if (column->kind == SCAN_DIMENSION)
			source.dictionary = &scan->vocabularies[column->number].dictionary;
		else if (column->kind == SCAN_TIME)
			source.periods = coverage_periods(scan->coverage, column->number);
		if (source.dictionary == NULL && source.periods == NULL)
			continue;
		source.value = row_expression(reader, column->live);
		sources = lappend(sources, memcpy(palloc(sizeof(source)), &source, sizeof(source)));
	}
	return sources;
}

/* Clears *is_known if a value has no code. */
static uint32
code_of(Dictionary *dictionary, Datum value, bool isnull, bool *is_known)
{
	uint64 scratch;
	uint32 code =
		isnull ? NULL_CODE
			   : dictionary_find(dictionary, codec_encode(&dictionary->codec, value, &scratch));

	*is_known &= isnull || code != NULL_CODE;
	return code;
}

/* False if no stored part reads its time. */
static bool
set_keys(Cells *cells, int cell, const RowReader *reader, List *sources, bool *is_known)
{
	foreach_ptr(KeySource, source, sources)
	{
		bool isnull;
		Datum value = row_evaluate(reader, source->value, &isnull);
		uint32 *code = &cells->keys[source->key][cell];

		*code = source->periods != NULL ? stored_period(source->periods, value, isnull)
										: code_of(source->dictionary, value, isnull, is_known);
		if (source->periods != NULL && *code == SPAN_REJECTED)
			return false;
	}
	return true;
}

static void
set_words(ScanContext *scan, List *measures, ExprState *const *inputs, uint64 *words, Arena *states,
		  bool *is_known)
{
	memset(words, 0, scan->cube->model->layout.count * sizeof(uint64));
	words[ROWS_SLOT] = 1;
	foreach_ptr(Measure, measure, measures)
	{
		bool isnull;
		Datum input = row_evaluate(scan->trace->tracer.reader, *inputs++, &isnull);

		if (measure->kind->takes_codes)
			input = code_of(&scan->vocabularies[measure->attribute].dictionary, input, isnull,
							is_known);
		measure_start(measure, input, isnull, words, states);
	}
}

LoggedCells *
logged_cells(ScanContext *scan, List *rows, int first, List *measures)
{
	const SlotLayout *layout = &scan->cube->model->layout;
	RowReader *reader = scan->trace->tracer.reader;
	List *sources = key_sources(scan, reader);
	LoggedCells *logged = palloc(sizeof(LoggedCells));
	uint64 *words = palloc(layout->count * sizeof(uint64));
	List *expressions = NIL;

	foreach_ptr(Measure, measure, measures)
		expressions = lappend(expressions, measure->input);

	ExprState **inputs = row_expressions(reader, expressions);
	CellBuffer *buffer = logged->buffer = buffer_create(scan_key_count(scan), layout);

	logged->count = 0;
	logged->unknown = NIL;
	for (int i = first; i < Min(list_length(rows), first + BATCH_CELLS); i++)
	{
		FlatRow *row = list_nth(rows, i);
		bool is_known = true;

		row_load(reader, row);
		set_words(scan, measures, inputs, words, &buffer->states, &is_known);

		int cell = buffer_add_words(buffer, words);

		logged->origins[cell] = row;
		buffer->cells.keys[UNMATCHED_KEY][cell] = row->unmatched & scan->request->sources;
		if (!set_keys(&buffer->cells, cell, reader, sources, &is_known))
			continue;
		if (is_known)
			logged->rows[logged->count++] = cell;
		else
			logged->unknown = lappend(logged->unknown, row);
	}
	return logged;
}
