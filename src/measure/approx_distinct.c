/*
 * approx_distinct.c
 *	  cuboid_approx_count_distinct as a measure.  Its parameter is the number of bits.
 */
#include "postgres.h"

#include "measure/sketches.h"
#include "sketch/hll.h"
#include "sketch/value_hash.h"

static Expr *
read_call(List *arguments, Oid *bits)
{
	*bits = HLL_DEFAULT_BITS;
	if (list_length(arguments) > 1 &&
		!constant_between(lsecond(arguments), HLL_MIN_BITS, HLL_MAX_BITS, bits))
		return NULL;
	return linitial(arguments);
}

static bool
set_up(Measure *measure)
{
	sketch_set_up(measure);
	measure->scale = (int) measure->parameter;
	return true;
}

static void
start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	StringInfoData saved;

	initStringInfo(&saved);
	hll_save_one((int) measure->parameter,
				 value_hash(input, measure->codec.type, measure->codec.collation), &saved);
	words[0] = word_from_saved(&saved, states);
}

static void *
merge(const Measure *measure, void *accumulator, Bytes state)
{
	return hll_merge(accumulator, state);
}

static void
save(const Measure *measure, void *accumulator, StringInfo state)
{
	hll_save(accumulator, state);
}

const MeasureKind hll_measure = {.name = "approximate distinct",
								 .set_up = set_up,
								 .start = start,
								 .finish = sketch_finish,
								 .merge = merge,
								 .save = save,
								 .aggregate = "cuboid_approx_count_distinct",
								 .read_call = read_call,
								 .ignores_repeats = true,
								 .rollup = "hll_rollup"};
