/*
 * sketches.c
 *	  Having the shards make sketches, and the coordinator merge them.
 *
 * For an aggregate with an internal state, Citus fetches every row.  But it knows a few aggregates
 * by name alone: it runs those on each shard, and again over the shards' results.  So before Citus
 * sees a query, cuboid_approx_count_distinct(x) becomes hll_answer(bit_or(x, 14)), where bit_or is
 * an aggregate of ours that returns the sketch itself.  Both forms mean the same anywhere.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/table.h"
#include "citus/sketches.h"
#include "citus/tables.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "sketch/hll.h"
#include "sketch/top_n.h"

typedef struct Split
{
	const char *aggregate;
	char *partial;
	char *answer;
	int argument_count;
	Oid arguments[3];
	bool (*travels)(Oid type); /* whether its sketch of such values means the same on any node */
} Split;

/* The hash of an enum, for one, comes from an OID. */
static bool
is_built_in(Oid type)
{
	return type < FirstGenbkiObjectId && type != RECORDOID && type != RECORDARRAYOID;
}

static const Split splits[] = {{"cuboid_approx_count_distinct",
								"bit_or",
								"hll_answer",
								2,
								{ANYELEMENTOID, INT4OID},
								is_built_in},
							   {"cuboid_approx_percentile",
								"bit_and",
								"tdigest_answer",
								2,
								{FLOAT8OID, FLOAT8OID},
								is_built_in},
							   {"cuboid_top_n",
								"bit_or",
								"top_n_answer",
								3,
								{ANYELEMENTOID, NUMERICOID, INT4OID},
								top_n_keys_travel}};

static planner_hook_type next_planner;

static const Split *
split_for(const Aggref *call)
{
	const char *name = own_aggregate_name(call->aggfnoid);

	if (name == NULL || call->aggdistinct != NIL || call->aggorder != NIL ||
		call->inputcollid >= FirstGenbkiObjectId || exports_sketch(call))
		return NULL;
	for (size_t i = 0; i < lengthof(splits); i++)
		if (strcmp(name, splits[i].aggregate) == 0 &&
			splits[i].travels(getBaseType(linitial_oid(call->aggargtypes))))
			return &splits[i];
	return NULL;
}

/* Changes the call, and returns what takes its place. */
static Node *
split_call(Aggref *call, const Split *split)
{
	if (list_length(call->args) < split->argument_count)
	{
		Const *bits = makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
								Int32GetDatum(HLL_DEFAULT_BITS), false, true);

		call->args = lappend(call->args, makeTargetEntry((Expr *) bits, 2, NULL, false));
		call->aggargtypes = lappend_oid(call->aggargtypes, INT4OID);
	}
	call->aggfnoid = own_function(split->partial, split->arguments, split->argument_count, false);
	call->aggtype = get_func_rettype(call->aggfnoid);
	return (Node *) make_call(own_function(split->answer, &call->aggtype, 1, false),
							  list_make1(call));
}

/* Subqueries are left as they are, for split_levels(). */
static Node *
split_calls(Node *node, void *context)
{
	const Split *split = node != NULL && IsA(node, Aggref) ? split_for((Aggref *) node) : NULL;

	if (split != NULL)
		return split_call((Aggref *) copyObjectImpl(node), split);
	return expression_tree_mutator(node, split_calls, context);
}

static bool
has_call_to_split(Node *node, void *context)
{
	if (node != NULL && IsA(node, Aggref))
		return split_for((Aggref *) node) != NULL;
	return expression_tree_walker(node, has_call_to_split, context);
}

static bool
reads_citus_table(Node *node, void *context)
{
	if (node != NULL && IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_RELATION &&
			   is_citus_table(((RangeTblEntry *) node)->relid);
	if (node != NULL && IsA(node, Query))
		return query_tree_walker((Query *) node, reads_citus_table, context,
								 QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, reads_citus_table, context);
}

static bool
split_levels(Node *node, Query *statement)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, split_levels, statement);

	Query *query = (Query *) node;

	if (query->hasAggs &&
		has_call_to_split((Node *) list_make2(query->targetList, query->havingQual), NULL) &&
		reads_citus_table((Node *) statement, NULL))
	{
		query->targetList = (List *) split_calls((Node *) query->targetList, NULL);
		query->havingQual = split_calls(query->havingQual, NULL);
	}
	return query_tree_walker(query, split_levels, statement, 0);
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	split_levels((Node *) query, query);
	return next_planner(query, text, options, parameters);
}

void
sketch_splitting_install(void)
{
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	planner_hook = plan_query;
}
