/*
 * fetch.c
 *	  Finding a source's rows by a list of keys.
 *
 * The keys are a named tuplestore that is joined to the source.  So the planner chooses between an
 * index and a scan, and sees to partitions, expressions and keys of several columns.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"
#include "utils/queryenvironment.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "changes/entry.h"
#include "changes/fetch.h"
#include "query/expr.h"
#include "query/join_list.h"
#include "query/plan_cache.h"

#define KEYS_NAME "cuboid keys"

/* The planner takes a probe for a read from disk, and these are mostly of recent rows. */
#define KEYS_PER_PLANNED_KEY 16

enum
{
	SOURCE_RELATION = 1,
	KEYS_RELATION
};

enum
{
	OUTPUT_KEY,
	OUTPUT_TABLE,
	OUTPUT_PLACE,
	OUTPUT_COLUMNS
};

typedef struct Order
{
	const Source *source;
	List *conditions;
	List *outputs;
	List *key_columns; /* Vars, of which the first is the key's number */
	int planned_keys;
} Order;

static Expr *
given_side(const KeyList *list, int position)
{
	return list_nth(list_nth_node(OpExpr, list->tests, position)->args, list->given);
}

KeyList *
key_list_create(List *tests, int given)
{
	KeyList *list = palloc(sizeof(KeyList));

	*list = (KeyList){tests, given, palloc(list_length(tests) * sizeof(Codec)),
					  .numbers = value_table_create()};
	for (int i = 0; i < list_length(tests); i++)
		list->codecs[i] = codec_for(given_side(list, i));
	initStringInfo(&list->scratch);
	return list;
}

int
key_list_add(KeyList *list, const Datum *values)
{
	resetStringInfo(&list->scratch);
	for (int i = 0; i < list_length(list->tests); i++)
		append_value(&list->scratch, &list->codecs[i], values[i], false);

	Bytes rest = bytes_of(list->scratch.data, list->scratch.len);
	int number = (int) value_table_add(list->numbers, rest) - 1;

	if (number < list_length(list->keys))
		return number;

	Datum *key = palloc(list_length(list->tests) * sizeof(Datum));

	for (int i = 0; i < list_length(list->tests); i++)
	{
		Bytes value = take_value(&rest);

		(void) take_varint(&value);
		key[i] = codec_decode(&list->codecs[i], value);
	}
	list->keys = lappend(list->keys, key);
	return number;
}

static Order
order_of(const Model *model, int source, List *columns, const KeyList *keys)
{
	int numbers[MAX_SOURCES + 1] = {0};
	int planned = Max(list_length(keys->keys) / KEYS_PER_PLANNED_KEY, 1);
	Var *number = makeVar(KEYS_RELATION, 1, INT4OID, -1, InvalidOid, 0);
	Order order = {&model->sources[source], .key_columns = list_make1(number),
				   .planned_keys = 1 << (pg_leftmost_one_pos32(planned) & ~1)};

	numbers[source + 1] = SOURCE_RELATION;
	for (int i = 0; i < list_length(keys->tests); i++)
	{
		Node *given = (Node *) given_side(keys, i);
		OpExpr *test = copyObjectImpl(list_nth(keys->tests, i));
		ListCell *own = list_nth_cell(test->args, 1 - keys->given);
		Var *column = makeVar(KEYS_RELATION, (AttrNumber) (i + 2), exprType(given),
							  exprTypmod(given), exprCollation(given), 0);

		lfirst(own) = renumber_vars(lfirst(own), numbers);
		lfirst(list_nth_cell(test->args, keys->given)) = column;
		order.conditions = lappend(order.conditions, test);
		order.key_columns = lappend(order.key_columns, column);
	}
	order.outputs = list_concat(
		list_make3(
			number, makeVar(SOURCE_RELATION, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0),
			makeVar(SOURCE_RELATION, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0)),
		renumber_vars(columns, numbers));
	return order;
}

static RangeTblEntry *
keys_entry(const Order *order)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_NAMEDTUPLESTORE;
	entry->enrname = KEYS_NAME;
	entry->enrtuples = order->planned_keys;
	entry->eref = makeAlias("keys", NIL);
	entry->inFromCl = true;
	foreach_node(Var, column, order->key_columns)
	{
		entry->eref->colnames = lappend(entry->eref->colnames, makeString("key"));
		entry->coltypes = lappend_oid(entry->coltypes, column->vartype);
		entry->coltypmods = lappend_int(entry->coltypmods, column->vartypmod);
		entry->colcollations = lappend_oid(entry->colcollations, column->varcollid);
	}
	return entry;
}

static PlannedStmt *
make_plan(void *argument)
{
	const Order *order = argument;
	Query *query = makeNode(Query);
	JoinList join = {.items =
						 list_make2(join_item_for(SOURCE_RELATION), join_item_for(KEYS_RELATION)),
					 .where = copyObjectImpl(order->conditions)};

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query_add_table(query, order->source->relid, order->source->alias);
	query->rtable = lappend(query->rtable, keys_entry(order));
	foreach_ptr(Expr, output, order->outputs)
		query->targetList = lappend(
			query->targetList,
			makeTargetEntry(copyObjectImpl(output),
							(AttrNumber) (list_length(query->targetList) + 1), NULL, false));
	join_list_install(&join, query);

	PlannedStmt *plan = planner(query, NULL, 0, NULL);

	forget_permissions(plan);
	plan->jitFlags = 0;
	return plan;
}

static EphemeralNamedRelation
store_keys(const Order *order, const KeyList *keys)
{
	EphemeralNamedRelation stored = palloc(sizeof(EphemeralNamedRelationData));
	int width = list_length(order->key_columns);
	Datum *values = palloc(width * sizeof(Datum));
	bool *nulls = palloc0(width * sizeof(bool));

	*stored = (EphemeralNamedRelationData){
		{.name = KEYS_NAME, .tupdesc = ExecTypeFromExprList(order->key_columns)},
		tuplestore_begin_heap(false, false, work_mem)};
	for (int number = 0; number < list_length(keys->keys); number++)
	{
		values[0] = Int32GetDatum(number);
		memcpy(values + 1, list_nth(keys->keys, number), (width - 1) * sizeof(Datum));
		tuplestore_putvalues(stored->reldata, stored->md.tupdesc, values, nulls);
	}
	return stored;
}

static bool
send_rows(QueryDesc *query, FetchSink sink, void *receiver)
{
	for (;;)
	{
		MemoryContext caller = MemoryContextSwitchTo(query->estate->es_query_cxt);
		TupleTableSlot *row = ExecProcNode(query->planstate);

		MemoryContextSwitchTo(caller);
		if (TupIsNull(row))
			return true;
		slot_getallattrs(row);
		if (!sink(receiver,
				  &(FetchedRow){DatumGetInt32(row->tts_values[OUTPUT_KEY]),
								DatumGetObjectId(row->tts_values[OUTPUT_TABLE]),
								*(ItemPointer) DatumGetPointer(row->tts_values[OUTPUT_PLACE]),
								row->tts_values + OUTPUT_COLUMNS,
								row->tts_isnull + OUTPUT_COLUMNS}))
			return false;
	}
}

bool
rows_fetch(const Model *model, int source, List *columns, const KeyList *keys, Snapshot snapshot,
		   FetchSink sink, void *receiver)
{
	if (keys->keys == NIL)
		return true;

	Order order = order_of(model, source, columns, keys);
	PlannedStmt *plan = plan_cache_get(list_make4(list_make1_oid(order.source->relid),
												  list_make1_int(order.planned_keys),
												  order.conditions, order.outputs),
									   make_plan, &order);
	EphemeralNamedRelation stored = store_keys(&order, keys);
	QueryEnvironment *environment = create_queryEnv();

	register_ENR(environment, stored);
	PushActiveSnapshot(snapshot);

	QueryDesc *query = CreateQueryDesc(plan, "(a cube's changes)", GetActiveSnapshot(), NULL,
									   None_Receiver, NULL, environment, 0);

	standard_ExecutorStart(query, 0);

	bool is_complete = send_rows(query, sink, receiver);

	standard_ExecutorFinish(query);
	standard_ExecutorEnd(query);
	FreeQueryDesc(query);
	PopActiveSnapshot();
	tuplestore_end(stored->reldata);
	return is_complete;
}
