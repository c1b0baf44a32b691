/*
 * states.c
 *	  Targets for the words and states of every kind of measure, and so for the sketches.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/table.h"
#include "fuzz.h"
#include "measure/distinct.h"
#include "measure/layout.h"
#include "measure/sketches.h"
#include "sketch/hll.h"
#include "sketch/intersection.h"
#include "sketch/tdigest.h"
#include "sketch/top_n.h"
#include "measure/comoments.h"
#include "measure/first.h"
#include "measure/tally.h"

typedef struct Variant
{
	const MeasureKind *kind;
	Oid type;
	int most_rows; /* enough to reach its other formats */
	Measure *measure;
} Variant;

static Variant variants[] = {
	{&sum_measure, NUMERICOID, 1},	   {&sum_measure, INTERVALOID, 1},
	{&sum_measure, MONEYOID, 1},	   {&extreme_measure, NUMERICOID, 1},
	{&extreme_measure, TEXTOID, 1},	   {&extreme_measure, FLOAT4OID, 1},
	{&moments_measure, FLOAT8OID, 10}, {&distinct_measure, INT4OID, 10000},
	{&hll_measure, INT4OID, 1000},	   {&percentile_measure, FLOAT8OID, 1000},
	{&top_n_measure, TEXTOID, 100},	   {&top_n_measure, NUMERICOID, 10},
	{&top_n_measure, INT4OID, 10},	   {&tally_measure, INT4OID, 1000},
	{&first_measure, INT4OID, 10},	   {&first_measure, NUMERICOID, 10},
	{&first_measure, TEXTOID, 10},	   {&comoments_measure, POINTOID, 10}};

static Expr *
constant(Oid type, int number)
{
	char *text = psprintf(type == NUMERICOID ? "%d.123456789"
						  : type == POINTOID ? "%d,0.1"
											 : "%d",
						  number);
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return (Expr *) makeConst(type, -1, type == TEXTOID ? C_COLLATION_OID : InvalidOid,
							  get_typlen(type), OidInputFunctionCall(input, text, parameter, -1),
							  false, get_typbyval(type));
}

/* A value, and then two keys. */
static Expr *
first_row(Expr *value, Expr *key, Oid *parameter)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = list_make3(value, key, value);
	row->row_typeid = RECORDOID;
	row->colnames = list_make3(makeString("f1"), makeString("f2"), makeString("f3"));
	*parameter = first_direction(1, true, true);
	return (Expr *) row;
}

static Expr *
input_of(const Variant *variant, int number, Oid *parameter)
{
	Expr *value = constant(variant->type, number);
	Expr *ten = constant(INT4OID, 10);

	*parameter = lookup_type_cache(variant->type, TYPECACHE_LT_OPR)->lt_opr;
	if (variant->kind == &first_measure)
		return first_row(value, ten, parameter);
	if (variant->kind == &top_n_measure)
		return variant->kind->read_call(list_make3(value, constant(NUMERICOID, number), ten),
										parameter);
	return variant->kind->read_call ? variant->kind->read_call(list_make2(value, ten), parameter)
									: value;
}

static int
state_slot(const Measure *measure)
{
	int slot = 0;

	while (measure->slots[slot] != SLOT_STATE)
		slot++;
	return slot;
}

static Bytes
saved(const Measure *measure, void *accumulator)
{
	StringInfo state = makeStringInfo();

	measure->kind->save(measure, accumulator, state);
	return fenced(bytes_in(state));
}

/* An input is a variant, a varint for each of its slots, and then states with their lengths. */
static void
seed_state(const Variant *variant, int rows, int step)
{
	const Measure *measure = variant->measure;
	Arena arena = arena_in(CurrentMemoryContext);
	StringInfo seed = makeStringInfo();
	uint64 words[MAX_MEASURE_SLOTS] = {0};
	void *accumulator = NULL;
	Oid parameter;

	for (int row = 1; row <= rows; row++)
	{
		Expr *input = input_of(variant, row * step, &parameter);

		if (!IsA(input, Const))
			input = evaluate_expr(input, RECORDOID, -1, InvalidOid);
		measure->kind->start(measure, ((Const *) input)->constvalue, words, &arena);
		if (words[state_slot(measure)] != 0)
			accumulator = measure->kind->merge(measure, accumulator,
											   word_to_state(words[state_slot(measure)]));
	}
	words[state_slot(measure)] = 0;
	for (int slot = 0; slot < measure->slot_count; slot++)
		put_varint(seed, words[slot]);
	for (int copy = 0; copy < 2 && accumulator != NULL; copy++)
		put_string(seed, saved(measure, accumulator));
	add_seed(variant - variants, bytes_in(seed));
}

static void
seed_states(void)
{
	for (Variant *variant = variants; variant < variants + lengthof(variants); variant++)
	{
		SlotLayout layout = layout_create();
		List *measures = NIL;
		Oid parameter;
		Expr *input = input_of(variant, 1, &parameter);

		/* A constant's own scale would leave nothing to the slow path. */
		if (variant->type == NUMERICOID && IsA(input, Const))
			input = (Expr *) makeVar(1, 1, NUMERICOID, -1, InvalidOid, 0);
		variant->measure = layout_add(&layout, &measures, variant->kind, input, parameter);
		for (int rows = 1; rows <= variant->most_rows; rows *= 10)
			seed_state(variant, rows, 3);
		seed_state(variant, Min(variant->most_rows, 1000), 1);
	}
}

/* What a query does with the rolled-up state. */
static void
use_accumulator(const MeasureKind *kind, void *accumulator)
{
	int count;

	if (kind == &distinct_measure)
	{
		const uint32 *codes = bitmap_codes(accumulator);

		for (uint64 i = bitmap_count(accumulator); i > 1; i--)
			expect(codes[i - 2] < codes[i - 1]);
	}
	else if (kind == &tally_measure)
	{
		uint64 length;
		const TallyEntry *entries = tally_entries(accumulator, &length);

		for (uint64 i = 1; i < length; i++)
			expect(entries[i - 1].code < entries[i].code && entries[i].count != 0);
	}
	else if (kind == &comoments_measure)
		comoments_array(accumulator);
	else if (kind == &hll_measure)
		expect(hll_estimate(accumulator) >= 0);
	else if (kind == &percentile_measure)
		for (int quarters = 0; quarters <= 4; quarters++)
			tdigest_percentile(accumulator, quarters / 4.0);
	else if (kind == &top_n_measure)
		for (TopEntry *entry = top_n_entries(accumulator, 10, &count); count-- > 0; entry++)
			DirectFunctionCall1(numeric_out, NumericGetDatum(entry->weight));
}

static void
try_state(Bytes input)
{
	const Measure *measure = variants[take_byte(&input) % lengthof(variants)].measure;
	uint64 words[MAX_MEASURE_SLOTS];
	void *accumulator = NULL;

	for (int slot = 0; slot < measure->slot_count; slot++)
		words[slot] = take_varint(&input);
	for (int count = 1; input.length > 0; count++)
	{
		bool leaves = count % 3 == 0 && measure->kind->subtract != NULL;

		accumulator = (leaves ? measure->kind->subtract : measure->kind->merge)(
			measure, accumulator, fenced(take_string(&input)));
	}
	words[state_slot(measure)] = (uintptr_t) accumulator;

	/* As for a cell whose counts say that it has a value, though it may have no state. */
	uint64 cell[2 + MAX_MEASURE_SLOTS] = {[ROWS_SLOT] = 1};
	bool isnull;

	memcpy(cell + measure->first_slot, words, measure->slot_count * sizeof(uint64));

	Datum partial = measure_finish(measure, cell, &isnull);

	if (measure->partial_type == NUMERICOID)
		DirectFunctionCall1(numeric_out, partial);
	if (accumulator == NULL)
		return;
	expect_no_error();
	use_accumulator(measure->kind,
					measure->kind->merge(measure, NULL, saved(measure, accumulator)));
}

const Target state_target = {"state", seed_states, try_state};

/* The first byte is the number of tags, less one. */
static Intersection *
empty_intersection(uint8 variant)
{
	KeyType type = key_type(TEXTOID, C_COLLATION_OID);

	return intersection_create(&type, variant + 1);
}

static void
seed_intersections(void)
{
	Intersection *intersection = empty_intersection(9);
	StringInfo seed = makeStringInfo();

	for (int i = 0; i < 25; i++)
		intersection_add(intersection, ((Const *) constant(TEXTOID, i / 10))->constvalue, i % 10);
	intersection_save(intersection, seed);
	add_seed(9, bytes_in(seed));
}

static void
try_intersection(Bytes input)
{
	uint8 variant = take_byte(&input);
	Intersection *first = empty_intersection(variant);
	Intersection *second = empty_intersection(variant);
	StringInfo state = makeStringInfo();

	intersection_merge(first, input);
	expect_no_error();
	intersection_save(first, state);
	intersection_merge(second, fenced(bytes_in(state)));
	expect(intersection_count(first) == intersection_count(second));
}

const Target intersection_target = {"intersection", seed_intersections, try_intersection};
