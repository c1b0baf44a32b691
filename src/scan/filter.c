/*
 * filter.c
 *	  A query's conditions, applied to codes.
 *
 * PostgreSQL's own evaluator gives every verdict, once for each code or combination of codes.  A
 * safe filter on one dimension is worked out beforehand, so that it can skip blocks, and so is a
 * table's policy, which may see every value.  Any other is tried only on cells that the earlier
 * filters have let through.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/recover.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "scan/filter.h"

/* Trying a code beforehand costs about as much as scanning this many cells. */
#define CELLS_PER_TRIAL 16

/* About what a remembered verdict takes, beside its codes. */
#define VERDICT_BYTES 16
#define MIN_VERDICTS (1 << 18)

/* A list of values needs none. */
static void
compile_test(Filter *filter)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(filter));

	filter->test = ExecInitQual(list_make1(filter->condition), filter->scan->node);
	MemoryContextSwitchTo(caller);
}

static bool
is_constant(const Expr *condition, bool value)
{
	const Const *constant = (const Const *) condition;

	return IsA(condition, Const) && !constant->constisnull &&
		   DatumGetBool(constant->constvalue) == value;
}

/* "codes" has one for each column that the filter reads. */
static bool
passes(Filter *filter, const uint32 *codes)
{
	ScanContext *scan = filter->scan;
	TupleTableSlot *row = scan->trial;

	CHECK_FOR_INTERRUPTS();
	if (filter->test == NULL)
		compile_test(filter);
	ResetExprContext(scan->evaluation);

	MemoryContext caller = MemoryContextSwitchTo(scan->evaluation->ecxt_per_tuple_memory);

	foreach_int(position, filter->positions)
	{
		const ScanColumn *column = list_nth(scan->request->columns, position);
		uint32 code = *codes++;

		row->tts_isnull[position] = false;
		if (column->kind == SCAN_MATCHED)
			row->tts_values[position] = BoolGetDatum((code & source_bit(column->number)) == 0);
		else if (column->kind == SCAN_TIME)
			row->tts_values[position] = period_example(
				coverage_periods(scan->coverage, column->number), code, &row->tts_isnull[position]);
		else
			row->tts_values[position] = vocabulary_value(&scan->vocabularies[column->number], code,
														 &row->tts_isnull[position]);
	}
	MemoryContextSwitchTo(caller);
	return ExecQual(filter->test, scan->evaluation);
}

static bool
code_passes(Filter *filter, uint32 code)
{
	return passes(filter, &code);
}

static List *
add_code_of(List *codes, Dictionary *dictionary, const Codec *codec, Datum value)
{
	uint64 scratch;
	uint32 code = dictionary_find(dictionary, codec_encode(codec, value, &scratch));

	return code != NULL_CODE ? lappend_int(codes, (int) code) : codes;
}

static List *
add_codes_of_elements(List *codes, Dictionary *dictionary, ArrayType *array)
{
	Codec codec = dictionary->codec;
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Datum value;
	bool isnull;

	codec.length = get_typlen(ARR_ELEMTYPE(array));
	while (array_iterate(elements, &value, &isnull))
		if (!isnull)
			codes = add_code_of(codes, dictionary, &codec, value);
	return codes;
}

static void
look_up_values(Filter *filter, Dictionary *dictionary, List *values, List *arrays)
{
	List *codes = NIL;
	bool isnull;

	foreach_ptr(Expr, expression, values)
	{
		Datum value = scan_evaluate(filter->scan, expression, &isnull);
		Codec codec = dictionary->codec;

		codec.length = get_typlen(type_of(expression));
		if (!isnull)
			codes = add_code_of(codes, dictionary, &codec, value);
	}
	foreach_ptr(Expr, expression, arrays)
	{
		Datum array = scan_evaluate(filter->scan, expression, &isnull);

		if (!isnull)
			codes = add_codes_of_elements(codes, dictionary, DatumGetArrayTypeP(array));
	}
	list_sort(codes, list_int_cmp);
	foreach_int(code, codes)
		code_set_add(filter->set, code, code);
}

static void
bisect_piece(Filter *filter, uint32 first, uint32 last)
{
	bool first_passes = code_passes(filter, first);
	uint32 low = first;
	uint32 high = last;

	if (first_passes == code_passes(filter, last))
	{
		if (first_passes)
			code_set_add(filter->set, first, last);
		return;
	}
	while (high - low > 1)
	{
		uint32 middle = low + (high - low) / 2;

		*(code_passes(filter, middle) == first_passes ? &low : &high) = middle;
	}
	code_set_add(filter->set, first_passes ? first : high, first_passes ? low : last);
}

static void
bisect_pieces(Filter *filter, Dictionary *dictionary)
{
	int count;
	const Piece *pieces = dictionary_pieces(dictionary, &count);

	for (int i = 0; i < count; i++)
		bisect_piece(filter, pieces[i].first_code, pieces[i].first_code + pieces[i].count - 1);
}

static void
try_all_codes(void *argument)
{
	Filter *filter = argument;
	uint64 limit = key_limit(filter->scan, filter->keys[0]);

	MemoryContextSwitchTo(GetMemoryChunkContext(filter));
	for (uint32 code = NULL_CODE; code < limit; code++)
		if (code_passes(filter, code))
			code_set_add(filter->set, code, code);
}

/*
 * Leaves no set if trying every code would cost more than it can save.  Nor does it if an error
 * could not be caught, and might be about a value that an earlier policy hides.
 */
static void
find_passing_codes(Filter *filter, const Expr *condition, bool is_first)
{
	Dictionary *dictionary = &filter->scan->vocabularies[key_dimension(filter->keys[0])].dictionary;
	List *values = NIL;
	List *arrays = NIL;
	bool is_recoverable = !has_unknowns(condition) && !IsInParallelMode();

	filter->set = palloc0(sizeof(CodeSet));
	if (filter_lists_values(condition, &dictionary->codec, &values, &arrays))
		look_up_values(filter, dictionary, values, arrays);
	else if (filter_is_monotonic(condition, &dictionary->codec))
		bisect_pieces(filter, dictionary);
	else if (dictionary->code_limit > 8 + filter->scan->coverage->cells / CELLS_PER_TRIAL)
		filter->set = NULL;
	else if (filter_is_safe(condition) || (is_first && !is_recoverable))
		try_all_codes(filter);
	else if (!is_recoverable || run_recoverably(try_all_codes, filter) != NULL)
		filter->set = NULL; /* it may have failed on a value that no row has any more */
	if (filter->set != NULL)
		code_set_finish(filter->set);
}

/* What is left of "is_staff() OR tenant = current_tenant()" for this reader. */
static Expr *
policy_residue(ScanContext *scan, Expr *policy)
{
	List *arms = NIL;

	if (contain_subplans((Node *) policy))
		return policy;
	foreach_ptr(Expr, arm, is_orclause(policy) ? ((BoolExpr *) policy)->args : list_make1(policy))
	{
		bool isnull;

		if (contain_var_clause((Node *) arm))
			arms = lappend(arms, arm);
		else if (DatumGetBool(scan_evaluate(scan, arm, &isnull)) && !isnull)
			return (Expr *) makeBoolConst(true, false);
	}
	return arms == NIL				? (Expr *) makeBoolConst(false, false)
		   : list_length(arms) == 1 ? linitial(arms)
									: make_orclause(arms);
}

static int
position_among(const List *filters, const Expr *condition)
{
	int position = 0;

	while (list_nth(filters, position) != condition)
		position++;
	return position;
}

Filter *
filter_create(ScanContext *scan, Expr *condition)
{
	Filter *filter = palloc0(sizeof(Filter));
	int number = position_among(scan->question.filters, condition);
	bool is_policy = number < scan->question.policy_count;

	if (is_policy)
		condition = policy_residue(scan, condition);
	if (is_policy && !filter_is_safe(condition) && !contain_subplans((Node *) condition))
		condition = question_bind(&scan->question, condition);
	filter->scan = scan;
	filter->is_early = is_policy || filter_is_safe(condition);
	filter->condition = condition;
	filter->passes_all = is_constant(condition, true);
	filter->passes_none = is_constant(condition, false);
	if (contain_subplans((Node *) condition))
		filter->test = scan->policy_tests[number];
	foreach_node(Var, var, pull_var_clause((Node *) condition, 0))
		filter->positions = list_append_unique_int(filter->positions, var->varattno - 1);
	filter->keys = palloc(list_length(filter->positions) * sizeof(int));
	filter->codes = palloc(list_length(filter->positions) * sizeof(uint32 *));
	filter->trial = palloc(list_length(filter->positions) * sizeof(uint32));
	foreach_int(position, filter->positions)
		filter->keys[filter->key_count++] =
			column_key(scan, list_nth(scan->request->columns, position));

	if (filter->key_count == 1 && filter->keys[0] != UNMATCHED_KEY &&
		key_time(scan, filter->keys[0]) < 0 && filter->is_early)
		find_passing_codes(filter, condition, number == 0);
	if (filter->set == NULL)
		filter->memory =
			AllocSetContextCreate(CurrentMemoryContext, "cuboid verdicts", ALLOCSET_DEFAULT_SIZES);
	return filter;
}

static void
forget_verdicts(Filter *filter)
{
	MemoryContextReset(filter->memory);

	uint64 *limits = palloc(filter->key_count * sizeof(uint64));

	for (int i = 0; i < filter->key_count; i++)
		limits[i] = key_limit(filter->scan, filter->keys[i]);
	filter->seen = groups_create(filter->key_count, limits, 0);
	filter->verdicts = palloc(0);
	filter->verdict_capacity = 0;
}

static void
judge_new_groups(Filter *filter, uint32 first)
{
	const GroupTable *seen = filter->seen;

	if (filter->verdict_capacity < seen->capacity)
		filter->verdicts = repalloc(filter->verdicts, seen->capacity);
	filter->verdict_capacity = seen->capacity;
	for (uint32 group = first; group < seen->count; group++)
	{
		for (int i = 0; i < filter->key_count; i++)
			filter->trial[i] = seen->keys[i][group];
		filter->verdicts[group] = passes(filter, filter->trial);
	}
}

static double
verdict_limit(const Filter *filter)
{
	return Max(MIN_VERDICTS, (double) get_hash_memory_limit() /
								 (VERDICT_BYTES + filter->key_count * sizeof(uint32)));
}

int
filter_select(Filter *filter, uint32 *rows, int count)
{
	if (filter->set != NULL)
		return code_set_select(filter->set, filter->codes[0], rows, count);

	MemoryContext caller = MemoryContextSwitchTo(filter->memory);
	uint32 groups[BATCH_CELLS];
	int kept = 0;

	if (filter->seen == NULL || filter->seen->count > verdict_limit(filter))
		forget_verdicts(filter);

	uint32 known = filter->seen->count;

	groups_assign(filter->seen, filter->codes, rows, count, groups);
	judge_new_groups(filter, known);
	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += filter->verdicts[groups[i]];
	}
	MemoryContextSwitchTo(caller);
	return kept;
}
