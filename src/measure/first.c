/*
 * first.c
 *	  The value in the first row by some order.
 *
 * The state is a format version and then the fields of that row.  Each is a varint, which is 0 for
 * NULL or else its length plus one, and its bytes as a dictionary would store them.  Of rows that
 * tie, the least state is kept, so the order of the input does not matter.
 *
 * A word beside it ranks the row by its leading key: an earlier row never has a lower rank.  So a
 * row that leaves with less than its group's rank was not the first.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/table.h"
#include "measure/first.h"
#include "measure/sketches.h"

#define FIRST_VERSION 1
#define LOWEST_RANK 1

enum
{
	RANK,
	ROW
};

typedef struct Fields
{
	List *expressions;
	TupleDesc input;
	Codec *codecs;
	FmgrInfo *comparisons; /* by key */
} Fields;

static bool
descends(const Measure *measure, int key)
{
	return (measure->parameter & first_direction(key, true, false)) != 0;
}

static bool
nulls_come_first(const Measure *measure, int key)
{
	return (measure->parameter & first_direction(key, false, true)) != 0;
}

static bool
first_set_up(Measure *measure)
{
	Expr *row = measure->input;

	/* A FILTER is a CASE around the input. */
	while (IsA(row, CaseExpr))
		row = linitial_node(CaseWhen, ((CaseExpr *) row)->args)->result;
	if (!IsA(row, RowExpr))
		return false;

	List *expressions = ((RowExpr *) row)->args;
	Fields *fields = palloc(sizeof(Fields));

	*fields = (Fields){expressions, ExecTypeFromExprList(expressions), codecs_for(expressions),
					   palloc(list_length(expressions) * sizeof(FmgrInfo))};
	for (int field = 0; field < list_length(expressions); field++)
	{
		Oid type = fields->codecs[field].type;

		if (get_typtype(type) == TYPTYPE_PSEUDO)
			return false;
		if (field > 0)
			fmgr_info(lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc,
					  &fields->comparisons[field - 1]);
	}
	measure_add_slot(measure, SLOT_MAX);
	sketch_set_up(measure);
	measure->scale = (int) measure->parameter;
	measure->details = fields;
	return true;
}

static List *
first_keys(const Measure *measure)
{
	return list_copy_tail(((const Fields *) measure->details)->expressions, 1);
}

static uint64
rank_of(const Measure *measure, const Codec *codec, Datum key, bool isnull)
{
	if (isnull)
		return nulls_come_first(measure, 0) ? PG_UINT64_MAX : LOWEST_RANK;
	if (!type_is_integral(codec->type))
		return LOWEST_RANK;

	uint64 ascending = (uint64) codec_integer(codec, key) ^ SIGN_BIT;

	return Max(descends(measure, 0) ? ascending : ~ascending, LOWEST_RANK);
}

static void
append_field(StringInfo state, const Codec *codec, Datum value, bool isnull)
{
	uint64 scratch;
	uint8 head[VARINT_MAX_BYTES];
	Bytes bytes = isnull ? bytes_of("", 0) : codec_encode(codec, value, &scratch);

	appendBinaryStringInfo(state, (const char *) head,
						   (int) (varint_put(head, bytes.length + !isnull) - head));
	appendBinaryStringInfo(state, (const char *) bytes.data, (int) bytes.length);
}

static void
first_start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	const Fields *fields = measure->details;
	HeapTupleHeader header = DatumGetHeapTupleHeader(input);
	HeapTupleData row = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	Datum values[1 + MAX_FIRST_KEYS];
	bool nulls[1 + MAX_FIRST_KEYS];
	StringInfoData state;

	heap_deform_tuple(&row, fields->input, values, nulls);
	initStringInfo(&state);
	appendStringInfoChar(&state, FIRST_VERSION);
	for (int field = 0; field < fields->input->natts; field++)
		append_field(&state, &fields->codecs[field], values[field], nulls[field]);
	words[RANK] = rank_of(measure, &fields->codecs[1], values[1], nulls[1]);
	words[ROW] = word_from_saved(&state, states);
}

bool
first_field(Bytes state, int field, Bytes *bytes)
{
	require_stored(state.length > 0 && state.data[0] == FIRST_VERSION, "first row");

	const uint8 *next = state.data + 1;
	const uint8 *end = state.data + state.length;
	uint64 head = 0;

	for (int i = 0; i <= field; i++)
	{
		require_stored(varint_get(&next, end, &head) && head <= (uint64) (end - next) + 1,
					   "first row");
		*bytes = bytes_of(next, head > 0 ? head - 1 : 0);
		next += bytes->length;
	}
	return head > 0;
}

static int
compare_key(const Measure *measure, int key, Bytes first, Bytes second)
{
	const Fields *fields = measure->details;
	const Codec *codec = &fields->codecs[key + 1];
	bool has_first = first_field(first, key + 1, &first);
	bool has_second = first_field(second, key + 1, &second);

	if (!has_first || !has_second)
		return nulls_come_first(measure, key) ? has_first - has_second : has_second - has_first;

	Datum a = codec_decode(codec, first);
	Datum b = codec_decode(codec, second);
	int order = DatumGetInt32(FunctionCall2Coll(&fields->comparisons[key], codec->collation, a, b));

	if (!codec->by_value)
	{
		pfree(DatumGetPointer(a));
		pfree(DatumGetPointer(b));
	}
	if (descends(measure, key))
		INVERT_COMPARE_RESULT(order);
	return order;
}

static bool
comes_before(const Measure *measure, Bytes first, Bytes second)
{
	const Fields *fields = measure->details;
	int order = 0;

	for (int key = 0; order == 0 && key < fields->input->natts - 1; key++)
		order = compare_key(measure, key, first, second);
	return (order != 0 ? order : bytes_compare(first, second)) < 0;
}

/* The accumulator is the first state so far, as a bytea. */
static void *
first_merge(const Measure *measure, void *accumulator, Bytes state)
{
	if (accumulator != NULL)
	{
		if (!comes_before(measure, state, bytea_to_bytes(PointerGetDatum(accumulator))))
			return accumulator;
		pfree(accumulator);
	}
	return DatumGetPointer(bytes_to_bytea(state));
}

static void
first_save(const Measure *measure, void *accumulator, StringInfo state)
{
	Bytes bytes = bytea_to_bytes(PointerGetDatum(accumulator));

	appendBinaryStringInfo(state, (const char *) bytes.data, (int) bytes.length);
}

static Datum
first_finish(const Measure *measure, const uint64 *words)
{
	return bytes_to_bytea(bytea_to_bytes(PointerGetDatum(word_to_accumulator(words[ROW]))));
}

const MeasureKind first_measure = {.name = "first",
								   .set_up = first_set_up,
								   .start = first_start,
								   .finish = first_finish,
								   .merge = first_merge,
								   .save = first_save,
								   .sort_keys = first_keys,
								   .ranks_states = true};
