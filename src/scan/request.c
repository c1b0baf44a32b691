/*
 * request.c
 *	  What a query asks of a cube.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "model/stored_lookups.h"
#include "query/expr.h"
#include "scan/request.h"

CuboidId
request_dimensions(const ScanRequest *request, const Model *model, SourceSet *lookups)
{
	CuboidId dimensions = 0;

	*lookups = 0;
	foreach_ptr(ScanColumn, column, request->columns)
		if (column->kind == SCAN_DIMENSION)
			attribute_needs(model, column->number, &dimensions, lookups);
	return dimensions;
}

List *
request_to_list(const ScanRequest *request)
{
	List *columns = NIL;

	foreach_ptr(ScanColumn, column, request->columns)
		columns = lappend(columns,
						  list_make4(list_make5_int(column->kind, column->number, column->is_output,
													column->term_bits, column->is_token),
									 column->live, column->terms, column->shifts));
	return list_make5(
		list_make3(make_bigint(request->cube), make_bigint((int64) request->format),
				   make_bigint(request->cuboid)),
		list_make5_int((int) request->sources, (int) request->inner, request->allow_stale,
					   request->by_members, request->hides_rows),
		columns, request->on, list_make3(request->where, request->policies, request->barriers));
}

static int64
bigint_at(const List *list, int position)
{
	return DatumGetInt64(list_nth_node(Const, list, position)->constvalue);
}

ScanRequest *
request_from_list(const List *list)
{
	ScanRequest *request = palloc(sizeof(ScanRequest));

	*request = (ScanRequest){.cube = bigint_at(linitial(list), 0),
							 .format = bigint_at(linitial(list), 1),
							 .cuboid = bigint_at(linitial(list), 2),
							 .sources = linitial_int(lsecond(list)),
							 .inner = lsecond_int(lsecond(list)),
							 .allow_stale = lthird_int(lsecond(list)),
							 .by_members = lfourth_int(lsecond(list)),
							 .on = lfourth(list),
							 .where = linitial(llast(list)),
							 .hides_rows = llast_int(lsecond(list)),
							 .policies = lsecond(llast(list)),
							 .barriers = lthird(llast(list))};
	foreach_ptr(List, parts, (List *) lthird(list))
	{
		ScanColumn *column = palloc(sizeof(ScanColumn));

		*column = (ScanColumn){.kind = linitial_int(linitial(parts)),
							   .number = lsecond_int(linitial(parts)),
							   .is_output = lthird_int(linitial(parts)),
							   .term_bits = lfourth_int(linitial(parts)),
							   .is_token = llast_int(linitial(parts)),
							   .live = lsecond(parts),
							   .terms = lthird(parts),
							   .shifts = lfourth(parts)};
		request->columns = lappend(request->columns, column);
	}
	return request;
}

static Node *
expand_columns(Node *node, void *request)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, expand_columns, request);

	ScanColumn *column = list_nth(((ScanRequest *) request)->columns, ((Var *) node)->varattno - 1);

	return (Node *) column->live;
}

Expr *
live_filter(const ScanRequest *request, const Expr *filter)
{
	return (Expr *) expand_columns((Node *) unconstify(Expr *, filter),
								   unconstify(ScanRequest *, request));
}

Expr *
source_has_row(int source)
{
	return make_null_test(
		(Expr *) makeVar(source + 1, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0),
		IS_NOT_NULL);
}
