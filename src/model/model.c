/*
 * model.c
 *	  What can be asked of a model.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "base/compat.h"
#include "model/model.h"
#include "query/expr.h"

static void
add_source(Var *var, void *sources)
{
	*(SourceSet *) sources |= source_bit(var->varno - 1);
}

SourceSet
expression_sources(const Node *expression)
{
	SourceSet sources = 0;

	visit_vars(unconstify(Node *, expression), add_source, &sources);
	return sources;
}

SourceSet
model_closure(const Model *model, SourceSet sources)
{
	for (int source = 0; source < model->source_count; source++)
		if (sources & source_bit(source))
			sources |= model->sources[source].needs;
	return sources;
}

/* The parser relabels a domain or a varchar for some functions and not for others. */
static bool
is_same_input(const Measure *measure, const Expr *input)
{
	if (!equal(strip_relabeling(measure->input), strip_relabeling(input)))
		return false;
	return measure->kind == &count_measure ||
		   (getBaseType(type_of(measure->input)) == getBaseType(type_of(input)) &&
			exprCollation((Node *) measure->input) == exprCollation((const Node *) input));
}

const Measure *
model_measure(const Model *model, const MeasureKind *kind, const Expr *input, Oid parameter)
{
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind == kind && measure->parameter == parameter &&
			is_same_input(measure, input))
			return measure;
	return NULL;
}

int
measure_number(const Model *model, const Measure *measure)
{
	int number = list_length(model->measures) - 1;

	while (number >= 0 && list_nth(model->measures, number) != measure)
		number--;
	return number;
}

List *
stored_expressions(const Model *model)
{
	List *expressions = list_make1(model->filter);

	for (int i = 0; i < model->source_count; i++)
		expressions =
			lappend(expressions, list_make2(model->sources[i].keys, model->sources[i].filter));
	for (int i = 0; i < model->attribute_count; i++)
		expressions = lappend(expressions, model->attributes[i].expression);
	foreach_ptr(Measure, measure, model->measures)
		expressions = lappend(expressions, measure->input);
	if (model->options.axis != NULL)
		expressions = lappend(expressions, axis_columns(model->options.axis));
	return expressions;
}

void
refuse_definition(const char *cause, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg_internal("%s", cause),
			errhint("%s", hint));
}

SourceSet
axis_lookups(const Model *model)
{
	if (model->options.axis == NULL)
		return 0;
	return model_closure(model, expression_sources((Node *) axis_columns(model->options.axis))) &
		   ~source_bit(FACT_SOURCE);
}
