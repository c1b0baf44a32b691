/*
 * measure.c
 *	  What all measures share, and the count that each of them rests on.
 *
 * count(x) is stored as the number of rows where x is null, which is usually 0 and then free.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "measure/measure.h"

void
measure_add_slot(Measure *measure, SlotKind kind)
{
	Assert(measure->slot_count < MAX_MEASURE_SLOTS);
	measure->slots[measure->slot_count++] = kind;
}

Datum
measure_finish(const Measure *measure, const uint64 *words, bool *isnull)
{
	uint64 count = words[ROWS_SLOT] - words[measure->nulls_slot];

	*isnull = count == 0 && measure->kind != &count_measure;
	if (*isnull || measure->kind == &count_measure)
		return UInt64GetDatum(count);
	return measure->kind->finish(measure, words + measure->first_slot);
}

static bool
count_set_up(Measure *measure)
{
	measure_add_slot(measure, SLOT_ADD);
	measure->partial_type = INT8OID;
	return true;
}

const MeasureKind count_measure = {.name = "count", .set_up = count_set_up};

bool
measure_subtracts(const Measure *measure)
{
	if (measure->kind == &extreme_measure)
		return measure->codec.by_value || measure->codec.type == NUMERICOID;
	if (measure->kind->ranks_states)
		return type_is_integral(codec_for(linitial(measure_sort_keys(measure))).type);
	return measure->kind == &distinct_measure || measure->kind->subtract != NULL ||
		   measure->slots[0] == SLOT_ADD;
}

bool
slot_may_doubt(const SlotLayout *layout, int slot)
{
	return !slot_subtracts(layout, slot) &&
		   (layout->kinds[slot] != SLOT_STATE || !layout->owners[slot]->kind->ranks_states);
}
