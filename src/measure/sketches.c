/*
 * sketches.c
 *	  The list of the kinds of measure that have an aggregate of their own, and what they share.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "utils/syscache.h"

#include "base/table.h"
#include "measure/sketches.h"

static const MeasureKind *const kinds[] = {&hll_measure, &percentile_measure, &top_n_measure};

const MeasureKind *
sketch_kind(const char *aggregate)
{
	for (size_t i = 0; i < lengthof(kinds); i++)
		if (strcmp(aggregate, kinds[i]->aggregate) == 0)
			return kinds[i];
	return NULL;
}

void
sketch_set_up(Measure *measure)
{
	measure_add_slot(measure, SLOT_STATE);
	measure->partial_type =
		GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("state"),
						ObjectIdGetDatum(get_namespace_oid(CATALOG_SCHEMA, false)));
}

uint64
word_from_saved(StringInfo saved, Arena *states)
{
	uint64 word = word_from_state(bytes_of(saved->data, saved->len), states);

	pfree(saved->data);
	return word;
}

Datum
partial_from_saved(StringInfo saved)
{
	Datum partial = bytes_to_bytea(bytes_of(saved->data, saved->len));

	pfree(saved->data);
	return partial;
}

Datum
sketch_finish(const Measure *measure, const uint64 *words)
{
	StringInfoData saved;

	initStringInfo(&saved);
	measure->kind->save(measure, word_to_accumulator(words[0]), &saved);
	return partial_from_saved(&saved);
}

bool
constant_between(const Expr *argument, int lowest, int highest, Oid *value)
{
	const Const *constant = (const Const *) argument;

	if (!IsA(argument, Const) || constant->constisnull)
		return false;

	int number = DatumGetInt32(constant->constvalue);

	*value = number;
	return number >= lowest && number <= highest;
}
