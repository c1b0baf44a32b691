/*
 * view_functions.c
 *	  The rows of the views cuboid.cubes, cuboid.segments and cuboid.cuboids, one cube at a time.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"

#include "base/compat.h"
#include "catalog/directory.h"
#include "citus/reports.h"
#include "freshness/freshness.h"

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

static void
emit(FunctionCallInfo fcinfo, Row *row)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

PGDLLEXPORT Datum
cuboid_cube_id(PG_FUNCTION_ARGS)
{
	foreach_ptr(Listing, listing, directory_read())
		if (listing->definition == PG_GETARG_OID(0))
			PG_RETURN_INT64(listing->id);
	PG_RETURN_NULL();
}

static List *
names_in_cuboid(const Model *model, CuboidId cuboid)
{
	List *names = NIL;

	for (int i = 0; i < model->dimension_count; i++)
		if (cuboid & dimension_bit(i, model->dimension_count))
			names = lappend(names, model->attributes[i].name);
	return names;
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
	add_texts(&row, names_in_cuboid(model, base_cuboid(model->dimension_count)));
	add_texts(&row, derived);
	add_texts(&row, measures);
	add(&row, BoolGetDatum(model->options.enabled), false);
	add(&row, BoolGetDatum(cube_may_inspect(cube)), false);
	add_text(&row, cube->fault);
	emit(fcinfo, &row);
	PG_RETURN_VOID();
}

/* Starts the result.  The store may be NULL. */
static List *
segments_to_show(FunctionCallInfo fcinfo, const Store *store)
{
	InitMaterializedSRF(fcinfo, 0);
	return store && cube_may_inspect(store->cube) ? segments_read(store, GetActiveSnapshot()) : NIL;
}

static bool
is_current(const Store *store, const Segment *segment)
{
	return store->model != NULL && segment->format == store->model->format;
}

static char *
reason_of_source(const Source *source, bool altered)
{
	const char *name = get_rel_name(source->relid);

	if (source->opaque)
		return psprintf("changes to \"%s\" cannot be watched", name);
	if (altered)
		return psprintf("\"%s\" was truncated, rewritten, restored or altered", name);
	return psprintf("\"%s\" was written", name);
}

/* NULL if the segment is clean. */
static const char *
reason_dirty(const Store *store, const Segment *segment, Staleness staleness)
{
	StringInfoData reasons;

	if (!is_current(store, segment))
		return store->model ? "the definition has changed" : "the cube is broken";

	initStringInfo(&reasons);
	for (int i = 0; i < store->model->source_count; i++)
	{
		if (((staleness.written | staleness.altered) & source_bit(i)) == 0)
			continue;

		char *reason =
			reason_of_source(&store->model->sources[i], staleness.altered & source_bit(i));

		/* One table may be joined twice. */
		if (strstr(reasons.data, reason) == NULL)
			appendStringInfo(&reasons, "%s%s", reasons.len > 0 ? "; " : "", reason);
	}
	return reasons.len > 0 ? reasons.data : NULL;
}

static void
emit_segment(FunctionCallInfo fcinfo, const Store *store, const Segment *segment,
			 const char *reason)
{
	const Axis *axis = is_current(store, segment) ? store->model->options.axis : NULL;
	int64 cells = 0;
	int64 bytes = 0;
	Row row = {0};

	for (int i = 0; i < segment->cuboid_count; i++)
	{
		cells += segment->cuboids[i].cells;
		bytes += segment->cuboids[i].tree.bytes;
	}
	add_bigint(&row, segment->id);
	add_text(&row, axis ? axis_show(axis, segment->range.start) : NULL);
	add_text(&row, axis ? axis_show(axis, segment->range.end) : NULL);
	add_bigint(&row, segment->rows);
	add(&row, Int32GetDatum(segment->cuboid_count), false);
	add_bigint(&row, cells);
	add_bigint(&row, bytes);
	add_text(&row, reason);
	add_bigint(&row, segment->job);
	add(&row, BoolGetDatum(segment->is_gap), false);
	add(&row, 0, true); /* shard */
	add(&row, 0, true); /* node */
	emit(fcinfo, &row);
}

PGDLLEXPORT Datum
cuboid_segments_of(PG_FUNCTION_ARGS)
{
	const Store *store = store_by_id(PG_GETARG_INT64(0));

	if (store != NULL && shards_have_report(store->cube))
		return shards_segments_of(fcinfo, store->cube);

	List *segments = segments_to_show(fcinfo, store);
	Staleness *staleness = NULL;

	if (segments != NIL && store->model != NULL)
		staleness =
			segments_staleness(store, segments, every_source(store->model), GetActiveSnapshot());
	for (int i = 0; i < list_length(segments); i++)
	{
		const Segment *segment = list_nth(segments, i);

		emit_segment(fcinfo, store, segment,
					 reason_dirty(store, segment, staleness ? staleness[i] : (Staleness){0}));
	}
	PG_RETURN_VOID();
}

/* By descending id, and then the largest first. */
static int
by_id_and_cells(const ListCell *a, const ListCell *b)
{
	const StoredCuboid *first = lfirst(a);
	const StoredCuboid *second = lfirst(b);

	if (first->id != second->id)
		return first->id > second->id ? -1 : 1;
	if (first->cells != second->cells)
		return first->cells > second->cells ? -1 : 1;
	return (first->tree.segment > second->tree.segment) -
		   (first->tree.segment < second->tree.segment);
}

/* Sums the copies of one cuboid from "start" on, and returns where the next cuboid starts. */
static int
emit_cuboid(FunctionCallInfo fcinfo, const Model *model, List *copies, int start)
{
	const StoredCuboid *largest = list_nth(copies, start);
	int64 cells = 0;
	int64 bytes = 0;
	int end = start;
	Row row = {0};

	for (; end < list_length(copies); end++)
	{
		const StoredCuboid *copy = list_nth(copies, end);

		if (copy->id != largest->id)
			break;
		cells += copy->cells;
		bytes += copy->tree.bytes;
	}
	add_bigint(&row, (int64) largest->id);
	add_texts(&row, names_in_cuboid(model, largest->id));
	add(&row, Int32GetDatum(largest->layer), false);
	add(&row, UInt64GetDatum(largest->parent), largest->parent == largest->id);
	add_bigint(&row, cells);
	add_bigint(&row, bytes);
	add(&row, Int32GetDatum(end - start), false);
	emit(fcinfo, &row);
	return end;
}

PGDLLEXPORT Datum
cuboid_cuboids_of(PG_FUNCTION_ARGS)
{
	const Store *store = store_by_id(PG_GETARG_INT64(0));

	if (store != NULL && shards_have_report(store->cube))
		return shards_cuboids_of(fcinfo, store->cube);

	List *segments = segments_to_show(fcinfo, store);
	List *copies = NIL;

	foreach_ptr(Segment, segment, segments)
		for (int i = 0; i < segment->cuboid_count && is_current(store, segment); i++)
			copies = lappend(copies, &segment->cuboids[i]);
	list_sort(copies, by_id_and_cells);
	for (int next = 0; next < list_length(copies);)
		next = emit_cuboid(fcinfo, store->model, copies, next);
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
		emit(fcinfo, &row);
	}
	PG_RETURN_VOID();
}
