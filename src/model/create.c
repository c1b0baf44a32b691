/*
 * create.c
 *	  Making a model of a cube's definition and options.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"
#include "model/create.h"
#include "model/format.h"
#include "model/measures.h"
#include "model/options.h"
#include "model/sources.h"
#include "model/stored_lookups.h"
#include "query/expr.h"

static void
check_clauses(const Query *definition)
{
	if (definition->commandType != CMD_SELECT || definition->setOperations != NULL ||
		definition->hasModifyingCTE || definition->jointree->fromlist == NIL)
		refuse_definition("a cube is defined by one SELECT from a fact table",
						  "Write SELECT dimensions, aggregates FROM fact JOIN ... GROUP BY ....");
	if (definition->groupingSets != NIL)
		refuse_definition("a cube's definition cannot have ROLLUP, CUBE or GROUPING SETS",
						  "Use a plain GROUP BY: the cube answers every subset of it.");
	if (!definition->hasAggs && definition->groupClause == NIL)
		refuse_definition("a cube's definition needs GROUP BY or an aggregate",
						  "Group by the dimensions, and list the measures as aggregates.");
	if (definition->havingQual != NULL || definition->distinctClause != NIL ||
		definition->limitCount != NULL || definition->limitOffset != NULL ||
		definition->hasWindowFuncs || definition->hasTargetSRFs)
		refuse_definition("a cube's definition cannot have HAVING, DISTINCT, LIMIT, OFFSET, or "
						  "window or set-returning functions",
						  "Leave them out of the definition, and use them in queries.");
}

static Attribute *
attribute_create(char *name, Expr *expression)
{
	Attribute *attribute = palloc(sizeof(Attribute));

	if (get_typtype(type_of(expression)) == TYPTYPE_PSEUDO)
		refuse_definition(
			psprintf("\"%s\" has the pseudo-type %s", name, format_type_be(type_of(expression))),
			"List its parts as separate columns.");
	*attribute = (Attribute){name, expression, codec_for(expression),
							 .sources = expression_sources((Node *) expression)};
	return attribute;
}

static int
attribute_position(const List *attributes, const Expr *expression)
{
	for (int i = 0; i < list_length(attributes); i++)
		if (equal(((Attribute *) list_nth(attributes, i))->expression, expression))
			return i;
	return -1;
}

static bool
name_is_taken(const List *names, const char *name)
{
	foreach_ptr(char, taken, names)
		if (strcmp(taken, name) == 0)
			return true;
	return false;
}

/* A name for something that the definition does not list: its column's, if that is free. */
static char *
invent_name(const Model *model, const Expr *expression, List **names)
{
	const Var *var = (const Var *) strip_relabeling(expression);
	char *stem = IsA(var, Var) && var->varattno > 0
					 ? get_attname(model->sources[var->varno - 1].relid, var->varattno, false)
					 : pstrdup("expression");
	char *name = stem;

	for (int suffix = 2; name_is_taken(*names, name); suffix++)
		name = psprintf("%.*s_%d", pg_mbcliplen(stem, (int) strlen(stem), NAMEDATALEN - 8), stem,
						suffix);
	*names = lappend(*names, name);
	return name;
}

/* Whatever has no aggregate is grouped, or follows from a primary key that is. */
static List *
read_dimensions(const Model *model, const Query *definition, List *outputs, List **names)
{
	List *dimensions = NIL;

	foreach_node(TargetEntry, output, outputs)
	{
		bool grouped =
			output->ressortgroupref != 0 &&
			get_sortgroupref_clause_noerr(output->ressortgroupref, definition->groupClause) != NULL;

		if (contain_agg_clause((Node *) output->expr) || (output->resjunk && !grouped) ||
			attribute_position(dimensions, output->expr) >= 0)
			continue;
		dimensions = lappend(
			dimensions, attribute_create(output->resjunk ? invent_name(model, output->expr, names)
														 : output->resname,
										 output->expr));
	}
	return dimensions;
}

/* Nothing stops a migration from dropping such a column, so a constant then keeps its place. */
static List *
add_policy_columns(const Model *model, List *dimensions, Jsonb *options, List **names)
{
	foreach_node(TargetEntry, column, options_policy_columns(model, options, true))
		if (column->expr == NULL || attribute_position(dimensions, column->expr) < 0)
			dimensions = lappend(
				dimensions, attribute_create(name_claim(column->resname, names),
											 column->expr != NULL ? column->expr : make_bigint(0)));
	return dimensions;
}

/* The columns that lead to a lookup: its foreign key, or that of the lookup which holds it. */
static List *
add_hosts(const Model *model, List *dimensions, int lookup, List **names)
{
	foreach_node(OpExpr, key, model->sources[lookup].keys)
	{
		Expr *host = strip_relabeling(linitial(key->args));
		List *derived = model->derived;

		if (attribute_position(dimensions, host) >= 0)
			continue;
		if (attribute_position(derived, host) >= 0)
			dimensions = add_hosts(model, dimensions,
								   pg_leftmost_one_pos32(expression_sources((Node *) host)), names);
		else
			dimensions =
				lappend(dimensions, attribute_create(invent_name(model, host, names), host));
	}
	return dimensions;
}

static List *
replace_derived(Model *model, List *dimensions, Jsonb *options, List **names)
{
	const char **choices = palloc(list_length(dimensions) * sizeof(char *));
	int count = 0;

	foreach_ptr(Attribute, dimension, dimensions)
		choices[count++] = dimension->name;
	foreach_ptr(char, name, options_derived(options))
	{
		Attribute *derived = list_nth(
			dimensions, name_require(name, choices, count, "dimension", ERRCODE_UNDEFINED_COLUMN));

		if (pg_popcount32(derived->sources) != 1 || derived->sources == source_bit(FACT_SOURCE))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("dimension \"%s\" cannot be derived", derived->name),
					errdetail("Only what comes from a single lookup table can be."),
					errhint("Remove it from \"derived\"."));

		/* A lookup that the filter reads cannot be left to a join after the cube. */
		if ((derived->sources & model->filter_sources) == 0)
			model->derived = list_append_unique_ptr(model->derived, derived);
	}
	dimensions = list_difference_ptr(dimensions, model->derived);
	foreach_ptr(Attribute, derived, model->derived)
		dimensions = add_hosts(model, dimensions, pg_leftmost_one_pos32(derived->sources), names);
	return dimensions;
}

/* A counted column that is also a dimension shares its dictionary. */
static void
set_attributes(Model *model, List *attributes, List **names)
{
	model->dimension_count = list_length(attributes);
	if (model->dimension_count > MAX_DIMENSIONS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a cube can have at most %d dimensions", MAX_DIMENSIONS),
				errdetail("This one has %d.", model->dimension_count),
				errhint("Make lookup columns \"derived\", or split the cube."));
	foreach_ptr(Measure, measure, model->measures)
	{
		if (!measure->kind->takes_codes)
			continue;
		if (attribute_position(attributes, measure->input) < 0)
			attributes =
				lappend(attributes, attribute_create(invent_name(model, measure->input, names),
													 measure->input));
		measure->attribute = attribute_position(attributes, measure->input);
	}
	model->attributes = palloc(list_length(attributes) * sizeof(Attribute));
	foreach_ptr(Attribute, attribute, attributes)
		model->attributes[model->attribute_count++] = *attribute;
	model->column_count = model->attribute_count;
}

static void
add_column(Var *var, void *model)
{
	Source *source = &((Model *) model)->sources[var->varno - 1];

	if (var->varattno <= 0)
		refuse_definition(
			psprintf("a cube cannot use a system column or the whole row of \"%s\"", source->alias),
			"Name ordinary columns.");
	if (is_virtual_column(source->relid, var->varattno))
		refuse_definition(psprintf("column \"%s\" is a virtual generated column",
								   get_attname(source->relid, var->varattno, false)),
						  "Write its expression instead.");
	source->columns = bms_add_member(source->columns, var->varattno);
}

/* The last step, once the model has its attributes and measures. */
static void
finish(Model *model, Jsonb *options)
{
	options_parse(model, options);

	List *stored = stored_expressions(model);

	visit_vars((Node *) stored, add_column, model);
	model->format = model_format(model, stored);
}

/* A stored lookup has its base cuboid alone. */
static Jsonb *
stored_lookup_options(void)
{
	return json_parse("{\"budget\": 1}");
}

Model *
model_create(const Query *definition, Jsonb *options)
{
	Model *model = palloc0(sizeof(Model));
	List *names = NIL;

	check_clauses(definition);

	TimeOptions time = options_time(options);
	List *outputs = read_sources(model, definition, time.zones != NIL || time.grain != 0,
								 options_auto_refresh(options));

	foreach_node(TargetEntry, output, outputs)
		if (!output->resjunk)
			names = lappend(names, output->resname);

	List *dimensions = read_dimensions(model, definition, outputs, &names);

	read_measures(model, outputs);
	dimensions = add_policy_columns(model, dimensions, options, &names);
	dimensions = replace_derived(model, dimensions, options, &names);
	set_attributes(model, times_expand(model, dimensions, time, &names), &names);
	times_find(model);
	finish(model, options);
	plan_stored_lookups(model);
	for (int source = 0; source < model->source_count; source++)
		if (model->sources[source].stored != NULL)
			finish(model->sources[source].stored, stored_lookup_options());
	return model;
}
