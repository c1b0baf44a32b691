/*
 * codes.c
 *	  Giving codes to the few values of a fold.
 *
 * Each extension of a dictionary is a piece that every reader has to list, and folds come every
 * second.  So the values of a sequence, which are new in every fold, get their codes ahead of time.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "dictionary/extend.h"
#include "materialize/codes.h"
#include "model/time_columns.h"
#include "query/expr.h"

/* As many as this, or as this share of the dictionary if that is fewer. */
#define CODES_AHEAD 32768
#define AHEAD_SHARE 16

/* Values count as a sequence if no more are skipped for each, as by rollbacks. */
#define SEQUENCE_GAP 16

static bool
has_integer(Dictionary *dictionary, int64 value)
{
	uint64 scratch;

	return dictionary_find(dictionary, integer_to_bytes(value, &scratch)) != NULL_CODE;
}

static void
add_values_ahead(Dictionary *dictionary, ValueTable *fresh)
{
	int64 ahead = Min(dictionary->code_limit / AHEAD_SHARE, CODES_AHEAD);
	int64 least = PG_INT64_MAX;
	int64 greatest = PG_INT64_MIN;
	int64 type_limit = PG_INT64_MAX >> (64 - dictionary->codec.length * BITS_PER_BYTE);
	bool continues = false;

	for (uint32 number = 1; number <= value_table_count(fresh); number++)
	{
		least = Min(least, bytes_to_integer(value_table_get(fresh, number)));
		greatest = Max(greatest, bytes_to_integer(value_table_get(fresh, number)));
	}
	if (least < 0 || greatest >= type_limit - ahead ||
		greatest - least > (int64) value_table_count(fresh) * SEQUENCE_GAP)
		return;
	for (int gap = 1; gap <= SEQUENCE_GAP && !continues; gap++)
		continues = has_integer(dictionary, least - gap);
	if (!continues || has_integer(dictionary, greatest + ahead))
		return;
	for (int64 value = least; value <= greatest + ahead; value++)
		value_table_add(fresh, integer_to_bytes(value, &(uint64){0}));
}

/* Returns the new code limit. */
static uint32
extend(const Job *job, Dictionary *dictionary, const ValueTable *values, ValueTable *fresh,
	   uint32 *codes)
{
	FileSet *files = file_set_create();
	ValueRun run = value_run_create(files, fresh);
	uint32 limit = dictionary_extend(dictionary, files, list_make1(&run), job->id);
	const uint32 *fresh_codes = value_run_codes(files, &run);

	for (uint32 number = 1; number <= value_table_count(values); number++)
		if (codes[number] == NULL_CODE)
			codes[number] = fresh_codes[value_table_find(fresh, value_table_get(values, number))];
	return limit;
}

uint32 **
codes_assign(const Job *job, ValueTable *const *values, Segment *state)
{
	const Model *model = job->store->model;
	const Segment before = *state;
	uint32 **codes = palloc(model->attribute_count * sizeof(uint32 *));

	state->code_limits = palloc(model->attribute_count * sizeof(int64));
	for (int i = 0; i < model->attribute_count; i++)
	{
		Dictionary dictionary = segment_dictionary(job->store, &before, i, SnapshotSelf);
		ValueTable *fresh = value_table_create();

		codes[i] = palloc0((value_table_count(values[i]) + 1) * sizeof(uint32));
		for (uint32 number = 1; number <= value_table_count(values[i]); number++)
		{
			CHECK_FOR_INTERRUPTS();
			codes[i][number] = dictionary_find(&dictionary, value_table_get(values[i], number));
			if (codes[i][number] == NULL_CODE)
				value_table_add(fresh, value_table_get(values[i], number));
		}
		state->code_limits[i] = dictionary.code_limit;
		if (value_table_count(fresh) == 0)
			continue;
		if (type_is_integer(dictionary.codec.type) && dimension_time(model, i) == NULL)
			add_values_ahead(&dictionary, fresh);
		state->code_limits[i] = extend(job, &dictionary, values[i], fresh, codes[i]);
		state->version = job->id;
	}
	return codes;
}
