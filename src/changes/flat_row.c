/*
 * flat_row.c
 *	  A flat row as an image of each source, and expressions over it.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "changes/flat_row.h"
#include "query/expr.h"

static int
column_position(List *columns, AttrNumber number)
{
	int position = 0;

	while (position < list_length(columns) &&
		   list_nth_node(Var, columns, position)->varattno < number)
		position++;
	return position;
}

static void
note_column(Var *var, void *argument)
{
	List **columns = &((RowReader *) argument)->columns[var->varno - 1];
	int position = column_position(*columns, var->varattno);

	/* A tableoid only tells whether there is a row. */
	Assert(var->varattno > 0 || var->varattno == TableOidAttributeNumber);
	if (var->varattno > 0 && (position == list_length(*columns) ||
							  list_nth_node(Var, *columns, position)->varattno != var->varattno))
		*columns = list_insert_nth(
			*columns, position,
			makeVar(var->varno, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0));
}

RowReader *
row_reader_create(const Model *model, void *expressions)
{
	RowReader *reader = palloc0(sizeof(RowReader));
	List *all = NIL;

	reader->source_count = model->source_count;
	visit_vars(expressions, note_column, reader);
	for (int source = 0; source < model->source_count; source++)
	{
		reader->first[source] = list_length(all);
		all = lappend(list_concat(all, reader->columns[source]),
					  makeNullConst(OIDOID, -1, InvalidOid));
	}
	reader->slot =
		ExecStoreAllNullTuple(MakeSingleTupleTableSlot(ExecTypeFromExprList(all), &TTSOpsVirtual));
	reader->context = CreateStandaloneExprContext();
	reader->context->ecxt_scantuple = reader->slot;
	return reader;
}

static Node *
in_slot_terms(Node *node, const RowReader *reader)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, in_slot_terms, unconstify(RowReader *, reader));

	const Var *var = (const Var *) node;
	List *columns = reader->columns[var->varno - 1];
	int position =
		var->varattno > 0 ? column_position(columns, var->varattno) : list_length(columns);

	Assert(var->varattno < 0 || list_nth_node(Var, columns, position)->varattno == var->varattno);
	return (Node *) makeVar(1, (AttrNumber) (reader->first[var->varno - 1] + position + 1),
							var->vartype, var->vartypmod, var->varcollid, 0);
}

static void *
executable(const RowReader *reader, const void *tree)
{
	Node *copy = in_slot_terms(unconstify(void *, tree), reader);

	fix_opfuncids(copy);
	return copy;
}

ExprState *
row_expression(const RowReader *reader, const Expr *expression)
{
	return ExecInitExpr(executable(reader, expression), NULL);
}

ExprState **
row_expressions(const RowReader *reader, List *expressions)
{
	ExprState **states = palloc(list_length(expressions) * sizeof(ExprState *));

	for (int i = 0; i < list_length(expressions); i++)
		states[i] = row_expression(reader, list_nth(expressions, i));
	return states;
}

ExprState *
row_test(const RowReader *reader, List *conditions)
{
	return ExecInitQual(executable(reader, conditions), NULL);
}

void
row_load_image(RowReader *reader, int source, const Image *image)
{
	int count = list_length(reader->columns[source]);
	Datum *values = reader->slot->tts_values + reader->first[source];
	bool *nulls = reader->slot->tts_isnull + reader->first[source];

	ResetExprContext(reader->context);
	for (int i = 0; i < count; i++)
	{
		values[i] = image != NULL ? image->values[i] : 0;
		nulls[i] = image == NULL || image->nulls[i];
	}
	nulls[count] = image == NULL;
}

void
row_load(RowReader *reader, const FlatRow *row)
{
	CHECK_FOR_INTERRUPTS();
	for (int source = 0; source < reader->source_count; source++)
		row_load_image(reader, source, row->images[source]);
}
