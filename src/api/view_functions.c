/*
 * view_functions.c
 *	  The rows of the views cuboid.cubes, cuboid.segments and cuboid.cuboids, one cube at a time.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "api/values.h"
#include "base/compat.h"
#include "catalog/directory.h"
#include "citus/reports.h"
#include "lifecycle/describe.h"

PG_FUNCTION_INFO_V1(cuboid_cube_id);
PG_FUNCTION_INFO_V1(cuboid_model_of);
PG_FUNCTION_INFO_V1(cuboid_segments_of);
PG_FUNCTION_INFO_V1(cuboid_snapshots_of);
PG_FUNCTION_INFO_V1(cuboid_cuboids_of);

#define MAX_COLUMNS 12

/* A result row, filled from left to right. */
typedef struct Row
{
	int count;
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];
} Row;

static void
add(Row *row, Datum value, bool isnull)
{
	row->values[row->count] = value;
	row->nulls[row->count++] = isnull;
}

static void
add_bigint(Row *row, int64 value)
{
	add(row, Int64GetDatum(value), false);
}

static void
add_text(Row *row, const char *text)
{
	add(row, text ? CStringGetTextDatum(text) : 0, text == NULL);
}

static void
add_texts(Row *row, List *texts)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);

	foreach_ptr(char, text, texts)
		accumArrayResult(array, CStringGetTextDatum(text), false, TEXTOID, CurrentMemoryContext);
	add(row, makeArrayResult(array, CurrentMemoryContext), false);
}

PGDLLEXPORT Datum
cuboid_cube_id(PG_FUNCTION_ARGS)
{
	foreach_ptr(Listing, listing, directory_read())
		if (listing->definition == PG_GETARG_OID(0))
			PG_RETURN_INT64(listing->id);
	PG_RETURN_NULL();
}

PGDLLEXPORT Datum
cuboid_model_of(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_by_id(PG_GETARG_INT64(0));

	InitMaterializedSRF(fcinfo, 0);
	if (cube == NULL)
		PG_RETURN_VOID();

	const Model *model = cube->model ? cube->model : &(Model){0};
	List *derived = NIL;
	List *measures = NIL;
	Row row = {0};

	foreach_ptr(Attribute, attribute, model->derived)
		derived = lappend(derived, attribute->name);
	foreach_node(TargetEntry, aggregate, model->aggregates)
		measures = lappend(measures, aggregate->resname);

	add(&row, ObjectIdGetDatum(cube->owner), !OidIsValid(cube->owner));
	add(&row, cuboid_dimension_array(model, base_cuboid(model->dimension_count)), false);
	add_texts(&row, derived);
	add_texts(&row, measures);
	add(&row, BoolGetDatum(model->options.enabled), false);
	add(&row, BoolGetDatum(cube_may_inspect(cube)), false);
	add_text(&row, cube->fault);
	emit_row(fcinfo, row.values, row.nulls);
	PG_RETURN_VOID();
}

static void
emit_segment(FunctionCallInfo fcinfo, const SegmentSummary *summary)
{
	const Segment *segment = summary->segment;
	Row row = {0};

	add_bigint(&row, segment->id);
	add_text(&row, summary->start);
	add_text(&row, summary->end);
	add_bigint(&row, summary->rows);
	add(&row, Int32GetDatum(segment->cuboid_count), false);
	add_bigint(&row, summary->cells);
	add_bigint(&row, summary->bytes);
	add_text(&row, summary->why_dirty);
	add_bigint(&row, segment->job);
	add(&row, BoolGetDatum(summary->is_gap), false);
	add(&row, 0, true); /* shard */
	add(&row, 0, true); /* node */
	emit_row(fcinfo, row.values, row.nulls);
}

PGDLLEXPORT Datum
cuboid_segments_of(PG_FUNCTION_ARGS)
{
	const Store *store = store_by_id(PG_GETARG_INT64(0));

	if (store != NULL && shards_have_report(store->cube))
		return shards_segments_of(fcinfo, store->cube);
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(SegmentSummary, summary, describe_segments(store))
		emit_segment(fcinfo, summary);
	PG_RETURN_VOID();
}

static void
emit_cuboid(FunctionCallInfo fcinfo, const Model *model, const CuboidSummary *summary)
{
	const StoredCuboid *largest = summary->largest;
	Row row = {0};

	add_bigint(&row, (int64) largest->id);
	add(&row, cuboid_dimension_array(model, largest->id), false);
	add(&row, Int32GetDatum(largest->layer), false);
	add(&row, UInt64GetDatum(largest->parent), largest->parent == largest->id);
	add_bigint(&row, summary->cells);
	add_bigint(&row, summary->bytes);
	add(&row, Int32GetDatum(summary->segments), false);
	emit_row(fcinfo, row.values, row.nulls);
}

PGDLLEXPORT Datum
cuboid_cuboids_of(PG_FUNCTION_ARGS)
{
	const Store *store = store_by_id(PG_GETARG_INT64(0));

	if (store != NULL && shards_have_report(store->cube))
		return shards_cuboids_of(fcinfo, store->cube);
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(CuboidSummary, summary, describe_cuboids(store))
		emit_cuboid(fcinfo, store->model, summary);
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_snapshots_of(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_by_id(PG_GETARG_INT64(0));

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(Store, store, cube != NULL ? cube->lookups : NIL)
	{
		Row row = {0};

		add_bigint(&row, store->id);
		add_text(&row, store->model->sources[FACT_SOURCE].alias);
		emit_row(fcinfo, row.values, row.nulls);
	}
	PG_RETURN_VOID();
}
