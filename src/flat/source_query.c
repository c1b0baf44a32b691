/*
 * source_query.c
 *	  Reading some of a model's sources through the executor, as the current user.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "flat/source_query.h"
#include "model/axis_condition.h"
#include "query/elements.h"

#define QUERY_TEXT "(a cube's sources)"

struct SourceQuery
{
	const Model *model;
	ParseState *parser;
	Query *query;
	PlannedStmt *plan;

	/* By source, positions in the range table; 0 for none. */
	int table[MAX_SOURCES];
	int join[MAX_SOURCES];
	Var *element;
};

typedef struct RowReceiver
{
	DestReceiver dest;
	MemoryContext row_context;
	RowSink sink;
	void *receiver;
} RowReceiver;

static Node *
translate(Node *node, void *argument)
{
	SourceQuery *query = argument;

	if (query->element != NULL && equal(node, query->model->elements))
		return (Node *) copyObject(query->element);
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, translate, query);

	const Var *original = (Var *) node;
	int source = original->varno - 1;
	Var *var = makeVar(query->table[source], original->varattno, original->vartype,
					   original->vartypmod, original->varcollid, 0);

	Assert(var->varno != 0);
	if (query->join[source] != 0)
		set_nulling_joins(var, bms_make_singleton(query->join[source]));
	if (var->varattno != SelfItemPointerAttributeNumber)
		markVarForSelectPriv(query->parser, var);
	return (Node *) var;
}

static Node *
add_table(SourceQuery *query, int source)
{
	Relation table = table_open(query->model->sources[source].relid, AccessShareLock);
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = query->table[source] =
		addRangeTableEntryForRelation(query->parser, table, AccessShareLock, NULL, true, true)
			->p_rtindex;
	table_close(table, NoLock);
	return (Node *) reference;
}

static Node *
add_elements(SourceQuery *query, Node *fact)
{
	Query holder = {.rtable = query->parser->p_rtable};

	query->element =
		elements_add(&holder, (FuncExpr *) translate((Node *) query->model->elements, query));
	query->parser->p_rtable = holder.rtable;
	return (Node *) makeFromExpr(list_make2(fact, join_item_for(query->element->varno)->tree),
								 NULL);
}

static Node *
add_left_join(SourceQuery *query, Node *left, int source)
{
	const Source *lookup = &query->model->sources[source];
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	JoinExpr *join = makeNode(JoinExpr);

	join->larg = left;
	join->rarg = add_table(query, source);
	join->quals = translate(
		(Node *) make_ands_explicit(list_concat_copy(lookup->keys, lookup->filter)), query);
	join->jointype = entry->jointype = JOIN_LEFT;
	entry->rtekind = RTE_JOIN;
	entry->eref = makeAlias("join", NIL);
	query->parser->p_rtable = lappend(query->parser->p_rtable, entry);
	join->rtindex = query->join[source] = list_length(query->parser->p_rtable);
	return (Node *) join;
}

SourceQuery *
source_query_create(const Model *model, SourceSet sources)
{
	SourceQuery *query = palloc(sizeof(SourceQuery));
	int first = pg_rightmost_one_pos32(sources);

	*query =
		(SourceQuery){.model = model, .parser = make_parsestate(NULL), .query = makeNode(Query)};

	Node *from = add_table(query, first);

	if (first == FACT_SOURCE && model->elements != NULL)
		from = add_elements(query, from);
	for (int source = first + 1; source < model->source_count; source++)
		if (sources & source_bit(source))
			from = add_left_join(query, from, source);
	query->query->commandType = CMD_SELECT;
	query->query->canSetTag = true;
	query->query->jointree = makeFromExpr(list_make1(from), NULL);
	take_range_table(query->query, query->parser);
	foreach_ptr(Expr, condition, first == FACT_SOURCE ? NIL : model->sources[first].filter)
		source_query_require(query, condition);
	return query;
}

void
source_query_require(SourceQuery *query, const Expr *condition)
{
	FromExpr *from = query->query->jointree;

	from->quals = make_and_qual(from->quals, translate((Node *) condition, query));
}

void
source_query_within(SourceQuery *query, const Range *ranges, int count)
{
	const Axis *axis = query->model->options.axis;
	List *alternatives = NIL;

	for (int i = 0; i < count; i++)
	{
		Expr *condition = axis == NULL ? NULL : axis_condition(axis, ranges[i]);

		if (condition == NULL)
			return;
		alternatives = lappend(alternatives, condition);
	}
	source_query_require(query, count == 0 ? (Expr *) makeBoolConst(false, false)
										   : make_orclause(alternatives));
}

void
source_query_sample(SourceQuery *query, double share)
{
	TableSampleClause *sample = makeNode(TableSampleClause);

	sample->tsmhandler = F_BERNOULLI;
	sample->args = list_make1(makeConst(FLOAT4OID, -1, InvalidOid, sizeof(float4),
										Float4GetDatum((float4) (100 * share)), false, true));
	sample->repeatable = (Expr *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
											Float8GetDatum(0), false, true);
	linitial_node(RangeTblEntry, query->query->rtable)->tablesample = sample;
}

int
source_query_column(SourceQuery *query, const Expr *expression)
{
	Expr *translated = (Expr *) translate((Node *) expression, query);
	List **columns = &query->query->targetList;
	TargetEntry *column = tlist_member(translated, *columns);

	if (column == NULL)
	{
		column = makeTargetEntry(translated, list_length(*columns) + 1, NULL, false);
		*columns = lappend(*columns, column);
	}
	return column->resno - 1;
}

int *
source_query_columns(SourceQuery *query, List *expressions)
{
	int *columns = palloc(list_length(expressions) * sizeof(int));

	for (int i = 0; i < list_length(expressions); i++)
		columns[i] = source_query_column(query, list_nth(expressions, i));
	return columns;
}

int
source_query_match(SourceQuery *query, int source)
{
	foreach_node(OpExpr, key, query->model->sources[source].keys)
		if (!contain_nonstrict_functions(lsecond(key->args)))
			return source_query_column(query, lsecond(key->args));

	RangeTblEntry *table = list_nth(query->query->rtable, query->table[source] - 1);

	return source_query_column(query, (Expr *) makeWholeRowVar(table, source + 1, 0, false));
}

static Node *
more_than_one_row(void)
{
	Aggref *count = makeNode(Aggref);

	count->aggfnoid = F_COUNT_;
	count->aggtype = INT8OID;
	count->aggstar = true;
	count->aggkind = AGGKIND_NORMAL;
	count->aggno = count->aggtransno = count->location = -1;
	return (Node *) makeFuncExpr(F_INT8GT, BOOLOID,
								 list_make2(count, makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
															 Int64GetDatum(1), false, true)),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

void
source_query_keep_repeats(SourceQuery *query)
{
	foreach_node(TargetEntry, column, query->query->targetList)
	{
		SortGroupClause *group = makeNode(SortGroupClause);

		group->tleSortGroupRef = column->ressortgroupref = column->resno;
		get_sort_group_operators(exprType((Node *) column->expr), false, true, false,
								 &group->sortop, &group->eqop, NULL, &group->hashable);
		query->query->groupClause = lappend(query->query->groupClause, group);
	}
	query->query->hasAggs = true;
	query->query->havingQual = more_than_one_row();
}

static PlannedStmt *
plan_of(SourceQuery *query)
{
	if (query->plan == NULL)
		query->plan = pg_plan_query(linitial(QueryRewrite(query->query)), QUERY_TEXT, 0, NULL);
	return query->plan;
}

double
source_query_rows(SourceQuery *query)
{
	return plan_of(query)->planTree->plan_rows;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *dest)
{
	RowReceiver *self = (RowReceiver *) dest;

	slot_getallattrs(slot);

	MemoryContext caller = MemoryContextSwitchTo(self->row_context);
	bool goes_on = self->sink(self->receiver, slot->tts_values, slot->tts_isnull);

	MemoryContextSwitchTo(caller);
	if (!self->row_context->isReset)
		MemoryContextReset(self->row_context);
	return goes_on;
}

void
source_query_run(SourceQuery *query, Snapshot snapshot, RowSink sink, void *receiver)
{
	RowReceiver rows = {
		*None_Receiver,
		AllocSetContextCreate(CurrentMemoryContext, "cuboid source row", ALLOCSET_DEFAULT_SIZES),
		sink, receiver};

	rows.dest.receiveSlot = receive_row;
	PushCopiedSnapshot(snapshot);

	QueryDesc *running = CreateQueryDesc(plan_of(query), QUERY_TEXT, GetActiveSnapshot(),
										 InvalidSnapshot, &rows.dest, NULL, NULL, 0);

	ExecutorStart(running, 0);
	run_executor(running);
	ExecutorFinish(running);
	ExecutorEnd(running);
	FreeQueryDesc(running);
	PopActiveSnapshot();
	MemoryContextDelete(rows.row_context);
}
