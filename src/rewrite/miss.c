/*
 * miss.c
 *	  Why a cube does not serve a query, and what to change.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "rewrite/miss.h"

static const char *const texts[][2] = {
	[MISS_SWITCHED_OFF] = {"cuboid.rewrite is off", "SET cuboid.rewrite = on."},
	[MISS_DISABLED] = {"the cube is disabled", "Set its option \"enabled\" with cube_alter()."},
	[MISS_DISTRIBUTED] =
		{"the table is distributed, and each shard decides for itself",
		 "EXPLAIN shows the plan of a shard, and cuboid.workload why shards missed."},
	[MISS_NOT_GROUPED] = {"the query needs single rows of the fact table",
						  "A cube serves aggregates, GROUP BY and DISTINCT, if no LIMIT, window, "
						  "UNION or materialized WITH query lies between them and the fact table."},
	[MISS_VOLATILE] = {"the query calls a volatile function",
					   "Declare the function STABLE or IMMUTABLE if it is, or call it in an outer "
					   "query."},
	[MISS_FORBIDDEN] = {"the query calls a function that the reader may not execute",
						"Grant EXECUTE on it."},
	[MISS_CONSTANT_FAILS] = {"a constant expression of the query raises an error",
							 "Leave out the part that cannot be computed."},
	[MISS_LATERAL] = {"the query uses LATERAL, or the whole row of a join",
					  "Aggregate in a subquery, and join its result."},
	[MISS_FACT_HIDDEN] =
		{"the fact table is inside a full join, a nested outer join or a security barrier",
		 "Aggregate the fact table in a subquery, and join its result."},
	[MISS_ROW_SECURITY] = {"row security applies to the fact table",
						   "A cube serves only readers who may see every row."},
	[MISS_PART_OF_TABLE] = {"the query reads the fact table with ONLY or TABLESAMPLE",
							"Read the whole table."},
	[MISS_OPAQUE] = {"changes to a source of the cube cannot be watched",
					 "Set the cube's option \"allow_stale\", and SET cuboid.allow_stale = on."},
	[MISS_FILTER] = {"the query's conditions do not imply the cube's filter",
					 "Repeat the joins and the WHERE of the definition in the query, or define the "
					 "cube without WHERE."},
	[MISS_GROUPING] = {"a key of the grouping sets is constant or repeated, or a subquery uses the "
					   "groups",
					   "Group by distinct columns, and do the rest in an outer query."},
	[MISS_NOT_BUILT] = {"the cube is not built", "Call cube_build()."},
	[MISS_STALE] = {"the sources have changed in every segment",
					"Call cube_build(). With \"partition_by\", a write dirties only its segment."},
	[MISS_TERMS] = {"a sum of differences does not follow from sums of columns that have NULLs or "
					"could overflow",
					"Add this aggregate to the SELECT list of the definition."},
	[MISS_OTHER_CUBE] = {"another cube is cheaper", NULL},
	[MISS_COST] = {"the tables are cheaper to read",
				   "If cuboid.segments shows dirty ranges, call cube_build()."},
};

static const char *
column_name(const Query *query, const Var *var)
{
	return quote_identifier(
		get_rte_attribute_name(rt_fetch(var->varno, query->rtable), var->varattno));
}

static void
add_column(Var *var, void *columns)
{
	*(List **) columns = list_append_unique(*(List **) columns, var);
}

static char *
aggregate_text(const Query *query, const Aggref *aggregate)
{
	List *columns = NIL;
	const TargetEntry *first = aggregate->args != NIL ? linitial(aggregate->args) : NULL;
	StringInfoData text;

	visit_vars((Node *) aggregate->args, add_column, &columns);
	initStringInfo(&text);
	appendStringInfo(&text, "%s(%s", get_func_name(aggregate->aggfnoid),
					 aggregate->aggdistinct != NIL ? "DISTINCT " : "");
	if (first != NULL && !IsA(strip_relabeling(first->expr), Var))
		appendStringInfoString(&text, "an expression of ");
	foreach_node(Var, var, columns)
		appendStringInfo(&text, "%s%s", var == linitial(columns) ? "" : ", ",
						 column_name(query, var));
	appendStringInfoChar(&text, ')');
	return text.data;
}

void
miss_describe(const Miss *miss, const Cube *cube, const char **reason, const char **hint)
{
	if (miss->kind == MISS_COLUMN)
	{
		const char *name = column_name(miss->query, (const Var *) miss->subject);

		*reason = psprintf("%s is not a dimension of %s", name, cube->name);
		*hint = psprintf("Add %s to the GROUP BY of the definition.", name);
	}
	else if (miss->kind == MISS_AGGREGATE)
	{
		const Aggref *aggregate = (const Aggref *) miss->subject;
		char *text = aggregate_text(miss->query, aggregate);

		*reason = psprintf("%s does not follow from the measures of %s", text, cube->name);
		*hint = aggregate_call(aggregate).family == AGGREGATE_OTHER
					? "No cube can store this aggregate. Use another, such as a sketch."
					: "Add this aggregate to the SELECT list of the definition.";
	}
	else if (miss->kind == MISS_BROKEN)
	{
		*reason = psprintf("the definition is broken: %s", cube->fault);
		*hint = "Drop the cube, and create it again.";
	}
	else
	{
		*reason = texts[miss->kind][0];
		*hint = texts[miss->kind][1];
	}
}
