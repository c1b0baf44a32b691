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
#include "model/column_names.h"
#include "model/measures.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "rewrite/miss.h"

static const char *const texts[][2] = {
	[MISS_SWITCHED_OFF] = {"cuboid.rewrite is off", "SET cuboid.rewrite = on."},
	[MISS_DISABLED] = {"the cube is disabled", "Set its option \"enabled\" with cube_alter()."},
	[MISS_DISTRIBUTED] =
		{"the table is distributed, and each shard decides for itself",
		 "EXPLAIN shows the plan of a shard, and cuboid.workload why shards missed."},
	[MISS_CITUS_TABLE] = {"the statement also has a Citus table",
						  "Aggregate the local tables in a WITH query that is MATERIALIZED."},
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
	[MISS_ELEMENTS] =
		{"the cube has a row for each element, and the query does not use the elements as it does",
		 "Repeat the definition's function in FROM, and group by its result as the definition "
		 "does."},
	[MISS_FACT_HIDDEN] =
		{"the fact table is inside a full join, a nested outer join or a security barrier",
		 "Aggregate the fact table in a subquery, and join its result."},
	[MISS_BARRIER] =
		{"a security barrier view joins a table that the cube does not, or filters across tables",
		 "Let the view join as the cube does, and give each of its conditions one table."},
	[MISS_FENCE] = {"a condition could fail on rows that a WITH query leaves out",
					"Declare the WITH query NOT MATERIALIZED."},
	[MISS_LEAK] = {"the cube would compute an expression on rows that are hidden from the reader",
				   "Join the cube's lookups by plain columns and comparisons."},
	[MISS_POLICY_FORM] =
		{"a policy has a subquery that reads a time or a cube",
		 "Compare the time outside the subquery, and aggregate in a STABLE function."},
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
	[MISS_SPLIT] = {"the query divides every bucket of time that the cube stores",
					"Set a finer \"time_grain\" with cube_alter(), or add the reader's zone to "
					"\"time_zones\"."},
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

	foreach_node(TargetEntry, argument, aggregate->args)
		if (!argument->resjunk)
			visit_vars((Node *) argument->expr, add_column, &columns);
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

static void
add_occurrence(Var *var, void *columns)
{
	*(List **) columns = lappend(*(List **) columns, var);
}

/* "input" is in the terms of the query, and "stored" in those of the model. */
static bool
is_stored_input(const Query *query, const Expr *input, const Model *model, Expr *stored)
{
	Node *mapped = copyObjectImpl(input);
	List *wanted = NIL;
	List *held = NIL;

	visit_vars(mapped, add_occurrence, &wanted);
	visit_vars((Node *) stored, add_occurrence, &held);
	for (int i = 0; i < Min(list_length(wanted), list_length(held)); i++)
	{
		Var *column = list_nth(wanted, i);
		int source = list_nth_node(Var, held, i)->varno;

		if (rt_fetch(column->varno, query->rtable)->relid != model->sources[source - 1].relid)
			return false;
		column->varno = source;
	}
	return equal(mapped, stored);
}

/* A stored sketch that differs from the call by its size, or NULL. */
static const Measure *
sketch_of_other_size(const Query *query, const AggregateCall *call, const Model *model)
{
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind == call->kind && measure->parameter != call->parameter &&
			(measure->parameter < call->parameter || !call->kind->serves_lower_parameter) &&
			is_stored_input(query, call->input, model, measure->input))
			return measure;
	return NULL;
}

/* No measure has the rows that an outer join adds, so storing this one would not help. */
static bool
is_lost_to_outer_join(const Miss *miss, const AggregateCall *call)
{
	return miss->is_nullable && call->family != AGGREGATE_OTHER && call->input != NULL &&
		   !goes_null((Node *) call->input);
}

static const char *
aggregate_hint(const Aggref *aggregate, const AggregateCall *call)
{
	const char *hint = call->inexact_hint != NULL ? call->inexact_hint : unstorable_hint(aggregate);

	if (hint != NULL)
		return hint;
	if (call->family == AGGREGATE_OTHER)
		return "No cube can store this aggregate. Use another, such as a sketch.";
	if (contain_mutable_functions((Node *) call->input))
		return "A cube stores only immutable expressions. Move the rest out of the aggregate.";
	return "Add this aggregate to the SELECT list of the definition.";
}

static void
describe_aggregate(const Miss *miss, const Cube *cube, const char **reason, const char **hint)
{
	const Query *query = miss->query;
	const Aggref *aggregate = (const Aggref *) miss->subject;
	AggregateCall call = aggregate_call(aggregate);
	const char *text = aggregate_text(query, aggregate);
	const Measure *sketch = sketch_of_other_size(query, &call, cube->model);

	if (sketch == NULL && is_lost_to_outer_join(miss, &call))
	{
		*reason =
			psprintf("%s also reads the NULLs that an outer join adds to the fact table", text);
		*hint = texts[MISS_FACT_HIDDEN][1];
	}
	else if (sketch != NULL)
	{
		*reason = psprintf("%s has another size in %s", text, cube->name);
		*hint =
			psprintf("Pass %u as its last argument, or add this aggregate to the SELECT list of "
					 "the definition.",
					 sketch->parameter);
	}
	else
	{
		*reason = psprintf("%s does not follow from the measures of %s", text, cube->name);
		*hint = aggregate_hint(aggregate, &call);
	}
}

void
miss_describe(const Miss *miss, const Cube *cube, const char **reason, const char **hint)
{
	Assert(miss->kind != MISS_NONE);
	if (miss->kind == MISS_COLUMN)
	{
		const char *name = column_name(miss->query, (const Var *) miss->subject);

		*reason = psprintf("%s is not a dimension of %s", name, cube->name);
		*hint = psprintf("Add %s to the GROUP BY of the definition.", name);
	}
	else if (miss->kind == MISS_GRAIN)
	{
		*reason = psprintf("%s is needed at a finer grain than %s stores",
						   column_name(miss->query, (const Var *) miss->subject), cube->name);
		*hint = "Set the option \"time_grain\" with cube_alter(), down to \"1 minute\".";
	}
	else if (miss->kind == MISS_POLICY && ((const Var *) miss->subject)->varattno <= 0)
	{
		*reason = "a policy or a security barrier reads a whole row or a system column";
		*hint = "Let it name the ordinary columns that it needs.";
	}
	else if (miss->kind == MISS_POLICY)
	{
		*reason = psprintf("a policy or a security barrier reads %s, which %s does not store",
						   source_column_name(cube->model, (const Var *) miss->subject, NULL),
						   cube->name);
		*hint =
			psprintf("For a policy, call cube_alter(%s, '{\"policy_columns\": true}') and then "
					 "cube_build(). For a view, add the column to the GROUP BY of the definition.",
					 quote_literal_cstr(cube->name));
	}
	else if (miss->kind == MISS_ABSENT)
	{
		const char *name =
			quote_identifier(source_column_name(cube->model, (const Var *) miss->subject, NULL));

		*reason = psprintf("%s stores nothing of %s", cube->name, name);
		*hint = psprintf("Add %s to the definition as the query uses it.", name);
	}
	else if (miss->kind == MISS_AGGREGATE)
		describe_aggregate(miss, cube, reason, hint);
	else if (miss->kind == MISS_OTHER_TABLE)
	{
		*reason = psprintf("the cube is on table %s, which the query does not read",
						   quote_identifier(get_rel_name(cube->fact)));
		*hint = "If another table has taken its name, call cube_replace() with the definition.";
	}
	else if (miss->kind == MISS_BROKEN)
	{
		*reason = psprintf("the definition is broken: %s", cube->fault);
		*hint = "Correct it with cube_replace().";
	}
	else
	{
		*reason = texts[miss->kind][0];
		*hint = texts[miss->kind][1];
	}
	if (miss->kind == MISS_STALE && cube->followed_settings != NULL)
		*hint = psprintf("%s A build serves only connections that agree with it in %s.", *hint,
						 cube->followed_settings);
}
