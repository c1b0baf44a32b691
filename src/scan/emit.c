/*
 * emit.c
 *	  Turning totals into the rows of a scan.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "base/compat.h"
#include "scan/emit.h"
#include "scan/token.h"
#include "measure/slot.h"

Emitter *
emitter_create(const ScanRequest *request)
{
	Emitter *emitter = palloc0(sizeof(Emitter));

	emitter->outputs = palloc(list_length(request->columns) * sizeof(Output));
	emitter->columns = request->columns;
	emitter->by_members = request->by_members;
	return emitter;
}

Output *
emitter_add(Emitter *emitter, int position, ScanColumnKind kind)
{
	const ScanColumn *column = list_nth(emitter->columns, position);
	Output *output = &emitter->outputs[emitter->output_count++];

	*output = (Output){.position = position, .kind = kind};
	foreach_node(Const, shift, column->shifts)
		output->shift = output->shift == 0
							? shift->constvalue
							: DirectFunctionCall2(numeric_add, output->shift, shift->constvalue);
	return output;
}

void
emitter_start(Emitter *emitter, const Totals *totals)
{
	emitter->totals = totals;
	emitter->words = MemoryContextAlloc(totals->context, totals->layout->count * sizeof(uint64));
	emitter->gives_bitmaps = false;
	emitter->chosen = NULL;
	emitter->end = totals->groups->count;
	emitter->next = 0;
	emitter->member_output = emitter->output_count;
	emitter->members = NULL;
	emitter->entries = NULL;
	emitter->member_count = 0;
}

static Datum
add_terms(const Output *output, const uint64 *words, const List *terms)
{
	Datum total = output->type == INT8OID ? 0 : NumericGetDatum(int64_to_numeric(0));

	foreach_ptr(Measure, measure, terms)
	{
		bool isnull;
		Datum term = measure_finish(measure, words, &isnull);

		if (output->type == INT8OID)
			total += term;
		else
			total = DirectFunctionCall2(
				numeric_add, total,
				measure->partial_type == INT8OID ? DirectFunctionCall1(int8_numeric, term) : term);
	}
	return total;
}

/* Only a term that is alone can be null. */
static int64
count_of_terms(const Output *output, const uint64 *words)
{
	const Measure *term = linitial(output->added != NIL ? output->added : output->subtracted);

	return (int64) (words[ROWS_SLOT] - words[term->nulls_slot]);
}

static Datum
sum_of_terms(const Output *output, const uint64 *words)
{
	bool is_integer = output->type == INT8OID;
	Datum sum = DirectFunctionCall2(is_integer ? int8mi : numeric_sub,
									add_terms(output, words, output->added),
									add_terms(output, words, output->subtracted));

	if (output->shift == 0)
		return sum;

	Datum count = NumericGetDatum(int64_to_numeric(count_of_terms(output, words)));
	Datum shift = DirectFunctionCall2(numeric_mul, output->shift, count);

	return is_integer ? DirectFunctionCall2(int8pl, sum, DirectFunctionCall1(numeric_int8, shift))
					  : DirectFunctionCall2(numeric_add, sum, shift);
}

/* Live rows have codes of their own, which last for one set of totals. */
static Datum
token_for(const Output *output, uint32 code, bool *isnull)
{
	*isnull = code == NULL_CODE;
	if (*isnull)
		return 0;
	if (output->vocabulary != output->tokens)
		code = vocabulary_code(output->tokens, vocabulary_value(output->vocabulary, code, isnull));
	return Int64GetDatum(token_of(output->tokens, code));
}

static Datum
bitmap_value(const Measure *measure, const uint64 *words, bool *isnull)
{
	*isnull = words[ROWS_SLOT] == words[measure->nulls_slot];
	return *isnull ? 0 : PointerGetDatum(word_to_accumulator(words[measure->first_slot]));
}

static Datum
output_value(const Emitter *emitter, const Output *output, bool *isnull)
{
	uint32 *const *keys = emitter->totals->groups->keys;
	uint32 group = emitter->group;

	*isnull = false;
	switch (output->kind)
	{
		case SCAN_DIMENSION:
			if (output->tokens != NULL)
				return token_for(output, keys[output->key][group], isnull);
			return vocabulary_value(output->vocabulary, keys[output->key][group], isnull);
		case SCAN_TIME:
			return period_example(output->periods, keys[output->key][group], isnull);
		case SCAN_MATCHED:
			return BoolGetDatum((keys[output->key][group] & output->source) == 0);
		case SCAN_ROWS:
			return UInt64GetDatum(emitter->words[ROWS_SLOT]);
		case SCAN_TERMS_COUNT:
			return Int64GetDatum(count_of_terms(output, emitter->words));
		case SCAN_MEASURE:
			if (emitter->gives_bitmaps && output->measure->kind == &distinct_measure)
				return bitmap_value(output->measure, emitter->words, isnull);
			return measure_finish(output->measure, emitter->words, isnull);
		case SCAN_TERMS_SUM:
			*isnull = count_of_terms(output, emitter->words) == 0;
			return *isnull ? 0 : sum_of_terms(output, emitter->words);
		case SCAN_MEMBER:
			break;
	}
	*isnull = true;
	return 0;
}

static void
list_members(Emitter *emitter, const Measure *measure)
{
	void *accumulator = word_to_pointer(emitter->words[measure->first_slot]);
	MemoryContext caller = MemoryContextSwitchTo(emitter->totals->context);

	if (emitter->entries != NULL)
		pfree(emitter->entries);
	emitter->entries = NULL;
	if (measure->kind == &tally_measure)
		emitter->entries = tally_entries(accumulator, &emitter->member_count);
	else
	{
		emitter->members = bitmap_codes(accumulator);
		emitter->member_count = bitmap_count(accumulator);
	}
	MemoryContextSwitchTo(caller);
}

/* Of an output that is no key, in the row of the last member that is left. */
static Datum
member_value(const Emitter *emitter, const Output *output, bool *isnull)
{
	const Output *current = &emitter->outputs[emitter->member_output];
	uint64 last = emitter->member_count - 1;

	if (output == current)
		return vocabulary_value(output->vocabulary,
								emitter->entries != NULL ? emitter->entries[last].code
														 : emitter->members[last],
								isnull);
	*isnull = emitter->entries == NULL || output->kind != SCAN_MEASURE ||
			  output->measure != current->measure;
	return *isnull ? 0 : UInt64GetDatum(emitter->entries[last].count);
}

/* Whether the current group has another member to give, of any counted column. */
static bool
find_member(Emitter *emitter)
{
	while (emitter->member_count == 0 && ++emitter->member_output < emitter->output_count)
	{
		const Output *output = &emitter->outputs[emitter->member_output];

		if (output->kind != SCAN_MEMBER || emitter->words[output->measure->first_slot] == 0)
			continue;

		list_members(emitter, output->measure);
	}
	return emitter->member_count > 0;
}

/* A group whose rows have all been subtracted is gone, whatever else is left of it. */
static bool
next_group(Emitter *emitter)
{
	const Totals *totals = emitter->totals;

	do
	{
		if (emitter->next == emitter->end)
			return false;
		emitter->group = emitter->chosen != NULL ? emitter->chosen[emitter->next] : emitter->next;
		emitter->next++;
	} while (emitter->skips_empty && totals_word(totals, ROWS_SLOT, emitter->group) == 0);
	for (int slot = 0; slot < totals->layout->count; slot++)
		emitter->words[slot] = totals_word(totals, slot, emitter->group);
	emitter->member_output = -1;
	return true;
}

/* Whether the group has a row of its own, before those of its members. */
static bool
has_own_row(const Emitter *emitter)
{
	for (int i = 0; i < emitter->output_count && emitter->by_members; i++)
		if (emitter->outputs[i].kind == SCAN_MEMBER)
			return emitter->words[emitter->outputs[i].measure->nulls_slot] > 0;
	return true;
}

bool
emitter_next(Emitter *emitter, TupleTableSlot *row)
{
	bool is_member = emitter->totals != NULL && find_member(emitter);

	if (emitter->totals == NULL || (!is_member && !next_group(emitter)))
	{
		emitter->totals = NULL;
		return false;
	}

	is_member = is_member || (!has_own_row(emitter) && find_member(emitter));
	ExecClearTuple(row);
	memset(row->tts_isnull, true, row->tts_tupleDescriptor->natts);
	for (int i = 0; i < emitter->output_count; i++)
	{
		const Output *output = &emitter->outputs[i];
		Datum *value = &row->tts_values[output->position];
		bool *isnull = &row->tts_isnull[output->position];

		if (!is_member || is_key_kind(output->kind))
			*value = output_value(emitter, output, isnull);
		else
			*value = member_value(emitter, output, isnull);
	}
	emitter->member_count -= is_member;
	ExecStoreVirtualTuple(row);
	return true;
}
