/*
 * percentile.c
 *	  cuboid_approx_percentile as a measure.  One measure serves every fraction.
 */
#include "postgres.h"

#include "measure/sketches.h"
#include "sketch/tdigest.h"

static Expr *
read_call(List *arguments, Oid *parameter)
{
	*parameter = InvalidOid;
	return linitial(arguments);
}

static bool
set_up(Measure *measure)
{
	sketch_set_up(measure);
	return true;
}

static void
start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	StringInfoData saved;

	initStringInfo(&saved);
	tdigest_save_one(DatumGetFloat8(input), &saved);
	words[0] = word_from_saved(&saved, states);
}

static void *
merge(const Measure *measure, void *accumulator, Bytes state)
{
	return tdigest_merge(accumulator, state);
}

static void
save(const Measure *measure, void *accumulator, StringInfo state)
{
	tdigest_save(accumulator, state);
}

const MeasureKind percentile_measure = {.name = "percentile",
										.set_up = set_up,
										.start = start,
										.finish = sketch_finish,
										.merge = merge,
										.save = save,
										.aggregate = "cuboid_approx_percentile",
										.read_call = read_call,
										.rollup = "tdigest_rollup",
										.rollup_takes_last = true};
