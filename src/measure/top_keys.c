/*
 * top_keys.c
 *	  cuboid_top_n as a measure.  Its input is a row of key and weight, and its parameter is n.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "measure/sketches.h"
#include "sketch/top_n.h"

typedef struct TopKeys
{
	KeyType key_type;
	TupleDesc input;
} TopKeys;

static Expr *
read_call(List *arguments, Oid *n)
{
	RowExpr *pair = makeNode(RowExpr);

	if (!constant_between(lthird(arguments), 1, TOP_N_MAX, n))
		return NULL;
	pair->args = list_make2(linitial(arguments), lsecond(arguments));
	pair->colnames = list_make2(makeString("key"), makeString("weight"));
	pair->row_typeid = RECORDOID;
	pair->row_format = COERCE_EXPLICIT_CALL;
	pair->location = -1;
	return (Expr *) pair;
}

static bool
is_anonymous(const Node *expression)
{
	return exprType(expression) == RECORDOID || exprType(expression) == RECORDARRAYOID;
}

/* The fields of an anonymous key must be known to every session that reads it. */
static bool
describe_row(const RowExpr *key, KeyType *type)
{
	if (!IsA(key, RowExpr))
		return false;
	foreach_ptr(Node, field, key->args)
		if (is_anonymous(field))
			return false;

	TupleDesc fields = ExecTypeFromExprList(key->args);

	ExecTypeSetColNames(fields, key->colnames);
	type->row_typmod = BlessTupleDesc(fields)->tdtypmod;
	return true;
}

static bool
set_up(Measure *measure)
{
	Expr *pair = measure->input;

	/* A FILTER is a CASE around the input. */
	while (IsA(pair, CaseExpr))
		pair = linitial_node(CaseWhen, ((CaseExpr *) pair)->args)->result;
	if (!IsA(pair, RowExpr))
		return false;

	Node *key = linitial(((RowExpr *) pair)->args);
	TopKeys *top = palloc(sizeof(TopKeys));

	top->key_type = key_type(exprType(key), exprCollation(key));
	top->input = ExecTypeFromExprList(((RowExpr *) pair)->args);
	sketch_set_up(measure);
	measure->scale = (int) measure->parameter;
	measure->details = top;
	return !is_anonymous(key) || describe_row((RowExpr *) key, &top->key_type);
}

static void
start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	const TopKeys *top = measure->details;
	HeapTupleHeader header = DatumGetHeapTupleHeader(input);
	HeapTupleData pair = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	StringInfoData saved;
	Datum values[2];
	bool nulls[2];

	heap_deform_tuple(&pair, top->input, values, nulls);
	if (nulls[0] || nulls[1])
		return;
	initStringInfo(&saved);
	top_n_save_one(&top->key_type, values[0], values[1], &saved);
	words[0] = word_from_saved(&saved, states);
}

static TopN *
or_empty(const Measure *measure, TopN *accumulator)
{
	const TopKeys *top = measure->details;

	return accumulator ? accumulator : top_n_create(&top->key_type, (int) measure->parameter);
}

/* The current context is the accumulator's, which the garbage of arithmetic must stay out of. */
static void *
merge(const Measure *measure, void *accumulator, Bytes state)
{
	TopN *top = or_empty(measure, accumulator);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid top keys", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	top_n_merge(top, state);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return top;
}

static void
save(const Measure *measure, void *accumulator, StringInfo state)
{
	top_n_save(accumulator, state);
}

static Datum
finish(const Measure *measure, const uint64 *words)
{
	StringInfoData saved;

	initStringInfo(&saved);
	top_n_pass_on(or_empty(measure, word_to_pointer(words[0])), 0, &saved);
	return partial_from_saved(&saved);
}

const MeasureKind top_n_measure = {.name = "top keys",
								   .set_up = set_up,
								   .start = start,
								   .finish = finish,
								   .merge = merge,
								   .save = save,
								   .aggregate = "cuboid_top_n",
								   .read_call = read_call,
								   .rollup = "top_n_rollup",
								   .rollup_takes_last = true,
								   .serves_lower_parameter = true};
