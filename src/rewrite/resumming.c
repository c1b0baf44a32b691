/*
 * resumming.c
 *	  Adding up counts and sums with PostgreSQL's own sum().
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parser.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/table.h"
#include "query/expr.h"
#include "rewrite/resumming.h"

static Oid
sum_function(Oid type)
{
	switch (type)
	{
		case INT2OID:
			return F_SUM_INT2;
		case INT4OID:
			return F_SUM_INT4;
		case INT8OID:
			return F_SUM_INT8;
		case NUMERICOID:
			return F_SUM_NUMERIC;
		case FLOAT8OID:
			return F_SUM_FLOAT8;
		case INTERVALOID:
			return F_SUM_INTERVAL;
		case MONEYOID:
			return F_SUM_MONEY;
		default:
			return InvalidOid;
	}
}

Expr *
make_sum(Expr *value)
{
	Oid function = sum_function(getBaseType(type_of(value)));

	return OidIsValid(function) ? make_aggregate(function, value) : NULL;
}

Expr *
sum_of_sums(Expr *sums)
{
	return type_of(sums) == INT8OID ? make_cast(make_sum(sums), INT8OID) : make_sum(sums);
}

Expr *
sum_of_counts(Expr *counts)
{
	return make_coalesce(list_make2(sum_of_sums(counts), make_bigint(0)));
}

static bool
is_own(const Aggref *aggregate, const char *name)
{
	return aggregate->aggfnoid == own_function(name, (Oid[]){INT8OID}, 1, false);
}

/* A partial value may be a number times a count.  A cube takes that apart in the form of a query.
 */
static Expr *
weighted(const Aggref *aggregate)
{
	Expr *value = linitial_node(TargetEntry, aggregate->args)->expr;
	const FuncExpr *call = (const FuncExpr *) value;

	if (!IsA(value, FuncExpr) || (call->funcid != F_INT8MUL && call->funcid != F_NUMERIC_MUL))
		return value;

	Oid times = OpernameGetOprid(SystemFuncName("*"), NUMERICOID, NUMERICOID);
	Expr *product =
		make_opclause(times, NUMERICOID, false, make_cast(linitial(call->args), NUMERICOID),
					  make_cast(lsecond(call->args), NUMERICOID), InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) product);
	return product;
}

static Node *
replace_totals(Node *node, void *unused)
{
	const Aggref *aggregate = (const Aggref *) node;

	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_mutator(node, replace_totals, NULL);
	if (aggregate->agglevelsup > 0)
		return node;
	if (is_own(aggregate, "add_counts"))
		return (Node *) sum_of_counts(linitial_node(TargetEntry, aggregate->args)->expr);
	if (is_own(aggregate, "add_sums"))
		return (Node *) make_cast(make_sum(weighted(aggregate)), INT8OID);
	if (aggregate->aggfnoid == F_SUM_NUMERIC && aggregate->aggdistinct == NIL &&
		aggregate->aggfilter == NULL)
		return (Node *) make_sum(weighted(aggregate));
	return node;
}

Query *
with_plain_sums(const Query *level)
{
	Query *copy = copyObjectImpl(level);

	copy->targetList = (List *) replace_totals((Node *) copy->targetList, NULL);
	copy->havingQual = replace_totals(copy->havingQual, NULL);
	return copy;
}
