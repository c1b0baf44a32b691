/*
 * intersect_functions.c
 *	  The aggregate cuboid_intersect_count.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/datum.h"

#include "api/aggregate.h"
#include "base/compat.h"
#include "sketch/intersection.h"

PG_FUNCTION_INFO_V1(cuboid_intersect_add);
PG_FUNCTION_INFO_V1(cuboid_intersect_combine);
PG_FUNCTION_INFO_V1(cuboid_intersect_serialize);
PG_FUNCTION_INFO_V1(cuboid_intersect_final);

typedef struct Retention
{
	Datum tags;
	KeySet *tag_numbers;
	Intersection *ids;
} Retention;

/* A null tag is equal to none, so a list with one is as good as empty: no id has all its tags. */
static KeySet *
number_tags(ArrayType *tags, Oid collation)
{
	KeyType type = key_type(ARR_ELEMTYPE(tags), collation);
	KeySet *numbers = key_set_create(&type);
	ArrayIterator elements = array_create_iterator(tags, 0, NULL);
	bool has_null = array_contains_nulls(tags);
	Datum tag;
	bool isnull;

	while (!has_null && array_iterate(elements, &tag, &isnull))
		key_set_add(numbers, tag);
	array_free_iterator(elements);
	return numbers;
}

static Retention *
create_state(FunctionCallInfo fcinfo, Datum tags, KeyType id_type, Oid tag_collation)
{
	MemoryContext caller = aggregate_enter(fcinfo);
	Retention *state = palloc(sizeof(Retention));

	state->tags = PointerGetDatum(DatumGetArrayTypePCopy(tags));
	state->tag_numbers = number_tags(DatumGetArrayTypeP(state->tags), tag_collation);
	state->ids = intersection_create(&id_type, state->tag_numbers->count);
	MemoryContextSwitchTo(caller);
	return state;
}

PGDLLEXPORT Datum
cuboid_intersect_add(PG_FUNCTION_ARGS)
{
	Retention *state = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return aggregate_return(fcinfo, state);

	Datum tags = aggregate_parameter(fcinfo, 3, "tags");

	if (state == NULL)
		state = create_state(fcinfo, tags,
							 key_type(get_fn_expr_argtype(fcinfo->flinfo, 1), PG_GET_COLLATION()),
							 PG_GET_COLLATION());
	aggregate_require_same(datum_image_eq(tags, state->tags, false, -1), "tags");

	int tag = key_set_find(state->tag_numbers, PG_GETARG_DATUM(2));

	if (tag >= 0)
		intersection_add(state->ids, PG_GETARG_DATUM(1), tag);
	PG_RETURN_POINTER(state);
}

PGDLLEXPORT Datum
cuboid_intersect_combine(PG_FUNCTION_ARGS)
{
	Retention *state = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1))
		return aggregate_return(fcinfo, state);

	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(1));
	Datum tags = bytes_to_bytea(take_string(&saved));
	Oid tag_collation = take_varint(&saved);
	KeyType id_type =
		take_key_type(&saved, state != NULL ? intersection_id_type(state->ids) : NULL);

	if (state == NULL)
		state = create_state(fcinfo, tags, id_type, tag_collation);
	aggregate_require_same(datum_image_eq(tags, state->tags, false, -1), "tags");
	intersection_merge(state->ids, saved);
	PG_RETURN_POINTER(state);
}

PGDLLEXPORT Datum
cuboid_intersect_serialize(PG_FUNCTION_ARGS)
{
	Retention *state = aggregate_state(fcinfo);
	StringInfo saved = makeStringInfo();

	put_string(saved, bytea_to_bytes(state->tags));
	put_varint(saved, state->tag_numbers->type.codec.collation);
	put_key_type(saved, intersection_id_type(state->ids));
	intersection_save(state->ids, saved);
	return bytes_to_bytea(bytes_of(saved->data, saved->len));
}

PGDLLEXPORT Datum
cuboid_intersect_final(PG_FUNCTION_ARGS)
{
	Retention *state = aggregate_state(fcinfo);

	PG_RETURN_INT64(state != NULL ? intersection_count(state->ids) : 0);
}
