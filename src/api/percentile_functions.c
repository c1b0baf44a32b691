/*
 * percentile_functions.c
 *	  The server's percentiles and mode(), over values that each stand for a number of rows.
 *
 * Positions and interpolation are computed as in its orderedsetaggs.c, so that every digit agrees.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/tuplesort.h"

#include "api/aggregate.h"

PG_FUNCTION_INFO_V1(cuboid_weighted_step);
PG_FUNCTION_INFO_V1(cuboid_weighted_percentile_final);
PG_FUNCTION_INFO_V1(cuboid_weighted_percentiles_final);
PG_FUNCTION_INFO_V1(cuboid_weighted_mode_final);

/* What all groups of one call share. */
typedef struct Ordering
{
	SortGroupClause *clause;
	Oid collation;
	Oid type;
	int16 length;
	bool by_value;
	char alignment;
	FmgrInfo equality;
	TupleTableSlot *row; /* a value and its weight */
} Ordering;

typedef struct Weighted
{
	Ordering *ordering;
	Tuplesortstate *sort;
	bool is_sorted;
	int64 total;
	int64 passed; /* the weights up to and including the current row's */
} Weighted;

/* A request for the value at a position, which counts from 0. */
typedef struct Pick
{
	int64 position;
	Datum *value;
} Pick;

static Ordering *
ordering_of(FunctionCallInfo fcinfo)
{
	if (fcinfo->flinfo->fn_extra != NULL)
		return fcinfo->flinfo->fn_extra;

	const Aggref *aggregate = AggGetAggref(fcinfo);

	if (aggregate == NULL || aggregate->aggorder == NIL)
		elog(ERROR, "transition function called outside an ordered-set aggregate");

	MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	Ordering *ordering = palloc(sizeof(Ordering));
	const Node *value = (Node *) linitial_node(TargetEntry, aggregate->args)->expr;

	*ordering =
		(Ordering){linitial(aggregate->aggorder), exprCollation(value), .type = exprType(value)};
	get_typlenbyvalalign(ordering->type, &ordering->length, &ordering->by_value,
						 &ordering->alignment);
	fmgr_info(get_opcode(ordering->clause->eqop), &ordering->equality);
	ordering->row = MakeSingleTupleTableSlot(ExecTypeFromTL(aggregate->args), &TTSOpsMinimalTuple);
	MemoryContextSwitchTo(caller);
	return fcinfo->flinfo->fn_extra = ordering;
}

static void
end_sort(Datum argument)
{
	Weighted *values = (Weighted *) DatumGetPointer(argument);

	ExecClearTuple(values->ordering->row);
	tuplesort_end(values->sort);
}

static Weighted *
weighted_create(FunctionCallInfo fcinfo)
{
	Ordering *ordering = ordering_of(fcinfo);
	MemoryContext caller = aggregate_enter(fcinfo);
	Weighted *values = palloc0(sizeof(Weighted));

	values->ordering = ordering;
	values->sort = tuplesort_begin_heap(
		ordering->row->tts_tupleDescriptor, 1, &(AttrNumber){1}, &ordering->clause->sortop,
		&ordering->collation, &ordering->clause->nulls_first, work_mem, NULL,
		AggStateIsShared(fcinfo) ? TUPLESORT_RANDOMACCESS : TUPLESORT_NONE);
	AggRegisterCallback(fcinfo, end_sort, PointerGetDatum(values));
	MemoryContextSwitchTo(caller);
	return values;
}

PGDLLEXPORT Datum
cuboid_weighted_step(PG_FUNCTION_ARGS)
{
	Weighted *values = aggregate_state(fcinfo);
	int64 weight = PG_ARGISNULL(1) || PG_ARGISNULL(2) ? 0 : PG_GETARG_INT64(2);

	if (weight == 0)
		return aggregate_return(fcinfo, values);
	if (values == NULL)
		values = weighted_create(fcinfo);
	if (weight < 0 || pg_add_s64_overflow(values->total, weight, &values->total))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("weight %lld is out of range", (long long) weight),
				errhint("Give weights that are not negative, and whose sum is a bigint."));

	TupleTableSlot *row = ExecClearTuple(values->ordering->row);

	row->tts_values[0] = PG_GETARG_DATUM(1);
	row->tts_values[1] = Int64GetDatum(weight);
	row->tts_isnull[0] = row->tts_isnull[1] = false;
	tuplesort_puttupleslot(values->sort, ExecStoreVirtualTuple(row));
	return aggregate_return(fcinfo, values);
}

static void
start_reading(Weighted *values)
{
	if (values->is_sorted)
		tuplesort_rescan(values->sort);
	else
		tuplesort_performsort(values->sort);
	values->is_sorted = true;
	values->passed = 0;
}

static void
next_row(Weighted *values)
{
	TupleTableSlot *row = values->ordering->row;

	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(values->sort, true, false, row, NULL))
		elog(ERROR, "sorted values end before their total weight");
	slot_getallattrs(row);
	values->passed += DatumGetInt64(row->tts_values[1]);
}

static Datum
copy_value(const Ordering *ordering)
{
	return datumCopy(ordering->row->tts_values[0], ordering->by_value, ordering->length);
}

static int
by_position(const void *a, const void *b)
{
	int64 first = ((const Pick *) a)->position;
	int64 second = ((const Pick *) b)->position;

	return (first > second) - (first < second);
}

static void
pick_values(Weighted *values, Pick *picks, int count)
{
	qsort(picks, count, sizeof(Pick), by_position);
	start_reading(values);
	for (int i = 0; i < count; i++)
	{
		while (values->passed <= picks[i].position)
			next_row(values);
		*picks[i].value = copy_value(values->ordering);
	}
}

static double
checked_fraction(Datum datum)
{
	double fraction = DatumGetFloat8(datum);

	if (fraction < 0 || fraction > 1 || isnan(fraction))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("percentile value %g is not between 0 and 1", fraction));
	return fraction;
}

/* Where a percentile lies, which is between two positions only if it interpolates. */
static double
place_of(const Weighted *values, double fraction, bool interpolates)
{
	return interpolates ? fraction * (double) (values->total - 1)
						: Max(ceil(fraction * (double) values->total) - 1, 0);
}

/* A total of over 53 bits may have been rounded up. */
static int64
position_at(const Weighted *values, double place)
{
	return place >= (double) (values->total - 1) ? values->total - 1 : (int64) place;
}

static Datum
interpolate(Oid type, Datum low, Datum high, double share)
{
	if (type == FLOAT8OID)
		return Float8GetDatum(DatumGetFloat8(low) +
							  share * (DatumGetFloat8(high) - DatumGetFloat8(low)));

	Datum span = DirectFunctionCall2(interval_mi, high, low);

	return DirectFunctionCall2(interval_pl,
							   DirectFunctionCall2(interval_mul, span, Float8GetDatum(share)), low);
}

static bool
wants_interpolation(FunctionCallInfo fcinfo, Oid type)
{
	bool interpolates = DatumGetBool(aggregate_parameter(fcinfo, 2, "interpolate"));

	if (interpolates && type != FLOAT8OID && type != INTERVALOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot interpolate values of type %s", format_type_be(type)),
				errhint("Cast them to double precision or to interval."));
	return interpolates;
}

/* The result for a null fraction is 0. */
static Datum *
percentiles(FunctionCallInfo fcinfo, const Datum *fractions, const bool *nulls, int count)
{
	Weighted *values = aggregate_state(fcinfo);
	bool interpolates = wants_interpolation(fcinfo, values->ordering->type);
	double *places = palloc0(count * sizeof(double));
	Datum *lows = palloc0(count * sizeof(Datum));
	Datum *highs = palloc0(count * sizeof(Datum));
	Pick *picks = palloc(count * sizeof(Pick[2]));
	int pick_count = 0;

	for (int i = 0; i < count; i++)
	{
		if (nulls[i])
			continue;
		places[i] = place_of(values, checked_fraction(fractions[i]), interpolates);
		picks[pick_count++] = (Pick){position_at(values, floor(places[i])), &lows[i]};
		picks[pick_count++] = (Pick){position_at(values, ceil(places[i])), &highs[i]};
	}
	pick_values(values, picks, pick_count);
	for (int i = 0; i < count; i++)
		if (places[i] != floor(places[i]))
			lows[i] = interpolate(values->ordering->type, lows[i], highs[i],
								  places[i] - floor(places[i]));
	return lows;
}

PGDLLEXPORT Datum
cuboid_weighted_percentile_final(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	checked_fraction(PG_GETARG_DATUM(1));
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return *percentiles(fcinfo, &PG_GETARG_DATUM(1), &(bool){false}, 1);
}

PGDLLEXPORT Datum
cuboid_weighted_percentiles_final(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();

	const Ordering *ordering = ((Weighted *) PG_GETARG_POINTER(0))->ordering;
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(1);
	Datum *fractions;
	bool *nulls;
	int count;

	deconstruct_array(array, FLOAT8OID, sizeof(float8), true, TYPALIGN_DOUBLE, &fractions, &nulls,
					  &count);
	PG_RETURN_ARRAYTYPE_P(construct_md_array(percentiles(fcinfo, fractions, nulls, count), nulls,
											 ARR_NDIM(array), ARR_DIMS(array), ARR_LBOUND(array),
											 ordering->type, ordering->length, ordering->by_value,
											 ordering->alignment));
}

static void
free_unless(const Ordering *ordering, Datum value, Datum kept)
{
	if (!ordering->by_value && value != kept && value != 0)
		pfree(DatumGetPointer(value));
}

/* Of equally frequent values, the first. */
PGDLLEXPORT Datum
cuboid_weighted_mode_final(PG_FUNCTION_ARGS)
{
	Weighted *values = aggregate_state(fcinfo);

	if (values == NULL)
		PG_RETURN_NULL();

	Ordering *ordering = values->ordering;
	Datum mode = 0;
	int64 mode_weight = 0;
	Datum run = 0; /* the first of the equal values that are being read */
	int64 before_run = 0;

	for (start_reading(values); values->passed < values->total;)
	{
		int64 before = values->passed;

		next_row(values);
		if (before == 0 || !DatumGetBool(FunctionCall2Coll(&ordering->equality, ordering->collation,
														   run, ordering->row->tts_values[0])))
		{
			free_unless(ordering, run, mode);
			run = copy_value(ordering);
			before_run = before;
		}
		if (values->passed - before_run > mode_weight)
		{
			free_unless(ordering, mode, run);
			mode = run;
			mode_weight = values->passed - before_run;
		}
	}
	return mode;
}
