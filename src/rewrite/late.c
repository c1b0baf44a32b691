/*
 * late.c
 *	  Decoding a dimension only for the groups that a LIMIT lets through.
 *
 * A key that is only shown is grouped by its token.  The call that decodes it has a high cost,
 * which makes the planner put it off until after the sort.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/table.h"
#include "query/expr.h"
#include "rewrite/columns.h"
#include "rewrite/late.h"

/* A smaller dictionary is a piece or two. */
#define MIN_CODES 32768

/* A search out of order may fetch a piece, which costs as much as decoding this many in order. */
#define DECODINGS_PER_SEARCH 500

typedef struct Uses
{
	const Var *column;
	int count;
} Uses;

static void
count_use(Var *var, void *argument)
{
	Uses *uses = argument;

	uses->count += var->varno == uses->column->varno && var->varattno == uses->column->varattno;
}

static bool
is_only_shown(Query *query, const TargetEntry *target)
{
	Uses uses = {.column = (Var *) target->expr};

	foreach_node(SortGroupClause, order, query->sortClause)
		if (order->tleSortGroupRef == target->ressortgroupref)
			return false;
	visit_vars((Node *) list_make2(query->targetList, expand_grouped(query, query->havingQual)),
			   count_use, &uses);
	return uses.count == 1;
}

/* NULL unless the expression is a dimension with far more values than would be searched for. */
static const ScanColumn *
large_dimension(const Match *match, const Coverage *coverage, Expr *key)
{
	if (!list_member(match->columns, key))
		return NULL;

	const ScanColumn *column = list_nth(match->request.columns, ((Var *) key)->varattno - 1);

	if (column->kind != SCAN_DIMENSION)
		return NULL;

	Dictionary dictionary = holdings_dictionary(coverage->holdings, column->number);

	if (!dictionary.codec.bytes_equal || dictionary.code_limit < MIN_CODES)
		return NULL;

	double searches = coverage->focus->stale_rows + coverage->split_rows +
					  rows_wanted(match->folder, match->query);

	return searches * DECODINGS_PER_SEARCH < dictionary.code_limit ? column : NULL;
}

static Expr *
make_decoding(Expr *token, const Var *like)
{
	Oid types[] = {INT8OID, ANYELEMENTOID, INTERNALOID};
	Oid function = own_function("decode", types, lengthof(types), false);
	List *arguments = list_make3(token, makeNullConst(like->vartype, -1, InvalidOid),
								 makeNullConst(INTERNALOID, -1, InvalidOid));
	FuncExpr *call = makeFuncExpr(function, like->vartype, arguments, like->varcollid, InvalidOid,
								  COERCE_EXPLICIT_CALL);

	return (Expr *) makeRelabelType((Expr *) call, like->vartype, like->vartypmod, like->varcollid,
									COERCE_IMPLICIT_CAST);
}

static void
group_by_token(Match *match, SortGroupClause *group, TargetEntry *target, ScanColumn column)
{
	Query *query = match->query;

	column.is_token = true;

	Expr *token = scan_column(match, column, make_bigint(0));
	TargetEntry *key =
		makeTargetEntry(token, (AttrNumber) (list_length(query->targetList) + 1), NULL, true);

	key->ressortgroupref = target->ressortgroupref;
	query->targetList = lappend(query->targetList, key);
	get_sort_group_operators(INT8OID, true, true, false, &group->sortop, &group->eqop, NULL,
							 &group->hashable);
	target->ressortgroupref = 0;
	target->expr = make_decoding(copyObjectImpl(token), (Var *) target->expr);

	RangeTblEntry *entry = scan_entry(match);

	entry->securityQuals = rt_fetch(match->scan, query->rtable)->securityQuals;
	*rt_fetch(match->scan, query->rtable) = *entry;
}

void
decode_late(Match *match, const Coverage *coverage)
{
	Query *query = match->query;

	if (query->limitCount == NULL || query->groupingSets != NIL || query->distinctClause != NIL ||
		query->hasWindowFuncs || query->hasTargetSRFs)
		return;
	query->targetList = (List *) expand_grouped(query, query->targetList);
	foreach_node(SortGroupClause, group, query->groupClause)
	{
		TargetEntry *target = get_sortgroupclause_tle(group, query->targetList);
		const ScanColumn *column = large_dimension(match, coverage, target->expr);

		if (column != NULL && !column->is_token && is_only_shown(query, target))
			group_by_token(match, group, target, *column);
	}
}
