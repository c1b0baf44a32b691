/*
 * creation.c
 *	  A design as the arguments of cube_create().
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "advice/creation.h"
#include "base/compat.h"
#include "base/json.h"
#include "base/literals.h"
#include "base/names.h"
#include "catalog/cube.h"
#include "catalog/definition.h"
#include "model/create.h"
#include "model/time_columns.h"
#include "query/expr.h"

/* Leaves room for a number. */
#define MAX_BASE_NAME (MAX_CUBE_NAME - 6)

/* The dimensions' names, which only the model of the definition knows. */
typedef struct Naming
{
	List *dimensions; /* in the terms of the fact */
	Proposal *proposal;
	List *outputs;
	const Model *model;
} Naming;

static int
first_query_first(const ListCell *a, const ListCell *b)
{
	return ((Form *) lfirst(a))->need->query - ((Form *) lfirst(b))->need->query;
}

/* Sets the dimensions and the proposal. */
static Naming
gather(const Design *design)
{
	List *forms = list_copy(design->forms);
	const Form *first = linitial(forms);
	Proposal whole = {.sources = design->fact->sources,
					  .filter = first->filter != NULL ? first->need->filter : NIL};
	SourceSet joined = 0;

	list_sort(forms, first_query_first);
	foreach_ptr(Form, form, forms)
	{
		joined |= form->need->joined;
		whole.dimensions = list_concat_unique(whole.dimensions, form->dimensions);
		whole.aggregates = list_concat_unique(whole.aggregates, form->need->aggregates);
	}
	return (Naming){whole.dimensions, .proposal = proposal_trim(&whole, joined)};
}

/* A timestamp gets levels only if the option asks for them. */
static const char *
time_grain(const Design *design)
{
	bool is_needed = false;
	bool has_minutes = false;

	foreach_ptr(Form, form, design->forms)
	{
		foreach_ptr(Expr, levels, form->levels)
		{
			is_needed |= type_of(levels) == TIMESTAMPOID;
			has_minutes |= levels_have_minutes(levels);
		}
	}
	return !is_needed ? NULL : has_minutes ? "1 minute" : "15 minutes";
}

static List *
level_names(const Model *model, const Expr *levels, int64 grain)
{
	List *names = NIL;

	foreach_ptr(TimeColumn, time, model->times)
		foreach_ptr(TimeLevel, level, time->levels)
			if (equal(time->expression, levels_time(levels)) &&
				unit_length(&level->level.unit) >= grain)
				names = lappend(names, model->attributes[level->dimension].name);
	return names;
}

/* The model has just one of two outputs that it finds to be the same. */
static List *
output_names(const Naming *naming, int output)
{
	char *name = list_nth_node(TargetEntry, naming->outputs, output)->resname;

	for (int i = 0; i < naming->model->dimension_count; i++)
		if (strcmp(naming->model->attributes[i].name, name) == 0)
			return list_make1(name);
	return NIL;
}

static List *
shape_names(const Naming *naming, const Shape *shape)
{
	List *names = NIL;

	for (int i = 0; i < list_length(naming->dimensions); i++)
	{
		const Expr *dimension = list_nth(naming->dimensions, i);

		if (list_member(shape->form->levels, dimension))
			names = list_concat_unique_ptr(
				names, level_names(naming->model, list_nth(naming->proposal->dimensions, i),
								   shape->grain));
		else if (list_member(shape->form->dimensions, dimension))
			names = list_concat(names, output_names(naming, i));
	}
	return names;
}

static void
start_option(StringInfo options, const char *name)
{
	appendStringInfo(options, "%s\"%s\": ", options->len > 0 ? ", " : "", name);
}

static void
add_text_option(StringInfo options, const char *name, const char *value)
{
	if (value == NULL)
		return;
	start_option(options, name);
	escape_json(options, value);
}

static void
append_names(StringInfo options, const List *names)
{
	appendStringInfoChar(options, '[');
	for (int i = 0; i < list_length(names); i++)
	{
		appendStringInfoString(options, i > 0 ? ", " : "");
		escape_json(options, list_nth(names, i));
	}
	appendStringInfoChar(options, ']');
}

static void
add_order(StringInfo options, const Design *design, const Naming *naming)
{
	List *names = NIL;

	foreach_ptr(Sieve, key, design->order)
		for (int i = 0; i < list_length(naming->dimensions); i++)
			if (equal(list_nth(naming->dimensions, i), key->dimension))
				names = list_concat(names, output_names(naming, i));
	if (names == NIL)
		return;
	start_option(options, "order");
	append_names(options, names);
}

static void
add_always(StringInfo options, const Design *design, const Naming *naming)
{
	bool is_first = true;

	foreach_ptr(Shape, shape, design->cuboids)
	{
		List *names = shape_names(naming, shape);

		if (names == NIL)
			continue;
		if (is_first)
			start_option(options, "always");
		appendStringInfoString(options, is_first ? "[\n        " : ",\n        ");
		append_names(options, names);
		is_first = false;
	}
	appendStringInfoString(options, is_first ? "" : "]");
}

static void
add_layout(StringInfo options, const Design *design, Naming *naming, const char *query)
{
	Query *definition = definition_parse(query);

	naming->outputs = copyObject(definition->targetList);
	naming->model = model_create(definition, json_parse(psprintf("{%s}", options->data)));
	add_order(options, design, naming);
	add_always(options, design, naming);
}

Creation
design_creation(const Design *design, double budget, List **names)
{
	Naming naming = gather(design);
	char *name = get_rel_name(source_table(design->fact->sources, FACT_SOURCE));
	char *query = proposal_query(naming.proposal);
	StringInfoData options;

	name[pg_mbcliplen(name, (int) strlen(name), MAX_BASE_NAME)] = '\0';
	initStringInfo(&options);
	add_text_option(&options, "partition_by", proposal_partition_column(naming.proposal));
	add_text_option(&options, "time_grain", time_grain(design));
	if (budget > 0 && naming.dimensions != NIL)
	{
		start_option(&options, "budget");
		appendStringInfo(&options, "%g", budget);
		if (design->cuboids != NIL || design->order != NIL)
			add_layout(&options, design, &naming, query);
	}
	return (Creation){name_claim(name, names), query,
					  options.len > 0 ? psprintf("{%s}", options.data) : NULL};
}

char *
creation_call(const Creation *creation)
{
	return psprintf("SELECT cube_create(%s, %s%s%s);", quote_literal_cstr(creation->name),
					dollar_quoted(creation->query), creation->options != NULL ? ", " : "",
					creation->options != NULL ? quote_literal_cstr(creation->options) : "");
}
