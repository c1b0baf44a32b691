/*
 * form.c
 *	  The dimensions that meet a need, once a sample tells how many values its columns have.
 *
 * A column serves any constant, so it is preferred.  Where it has too many values, a test of it is
 * stored as a boolean, and a time in levels.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "advice/form.h"
#include "advice/pieces.h"
#include "base/compat.h"
#include "base/sizes.h"
#include "model/buckets.h"
#include "model/time_columns.h"
#include "query/expr.h"

/* More than the days of ten years. */
#define MANY_VALUES 5000

/* A form with more dimensions stores columns and no tests, so that a cube can hold it. */
#define MANY_TESTS 40

/* The share of rows that is taken to pass a condition which the sample cannot try. */
#define GUESSED_SELECTIVITY 0.3

static const Unit LEVELS[] = {{.months = 1},
							  {.width = USECS_PER_DAY},
							  {.width = USECS_PER_HOUR},
							  {.width = 15 * USECS_PER_MINUTE},
							  {.width = USECS_PER_MINUTE}};

#define DAY_LEVEL 1

static int
level_count(const Expr *levels)
{
	return (int) lengthof(LEVELS) - !levels_have_minutes(levels);
}

/* The expressions of the first so many levels. */
static List *
buckets_of(const Expr *levels, int count)
{
	List *buckets = NIL;

	for (int i = 0; i < Min(count, level_count(levels)); i++)
		buckets = lappend(buckets, make_bucket_of(levels_time(levels), LEVELS[i], ""));
	return buckets;
}

/* What a dimension turns into beside the levels of a time: other levels, a date, or NULL. */
static Expr *
beside_levels(Expr *dimension, bool *is_levels)
{
	Expr *time = time_cut_by(dimension);
	Expr *levels = time != NULL ? levels_serving(time, dimension) : NULL;

	*is_levels = levels != NULL;
	return levels != NULL ? levels : time;
}

static List *
add_candidates(List *columns, const Read *read)
{
	foreach_ptr(Expr, column, read->columns)
	{
		bool is_levels;
		Expr *other = beside_levels(column, &is_levels);

		columns = list_append_unique(columns, column);
		if (other != NULL)
			columns = list_concat_unique(columns, is_levels ? buckets_of(other, lengthof(LEVELS))
															: list_make1(other));
	}
	if (read->levels != NULL)
		columns = list_concat_unique(columns, buckets_of(read->levels, lengthof(LEVELS)));
	return read->test != NULL ? list_append_unique(columns, read->test) : columns;
}

static List *
columns_of(const Node *measure)
{
	return list_union(NIL, pull_var_clause((Node *) measure_aggregate(measure)->args, 0));
}

/* What could fail a build is computed too, so that it fails now. */
static List *
add_inputs(List *columns, const Node *measure)
{
	const Aggref *aggregate = measure_aggregate(measure);

	foreach_node(TargetEntry, argument, aggregate->aggfilter == NULL ? aggregate->args : NIL)
		if (may_need_guard(argument->expr) &&
			get_typtype(type_of(argument->expr)) != TYPTYPE_PSEUDO)
			columns = list_append_unique(columns, argument->expr);
	return columns_of(measure) != NIL ? list_append_unique(columns, columns_of(measure)) : columns;
}

void
fact_sample(Fact *fact)
{
	List *columns = NIL;
	int count = 0;

	fact->aggregates = NIL;
	foreach_ptr(Need, need, fact->needs)
	{
		foreach_ptr(Read, read, need->reads)
			columns = add_candidates(columns, read);
		columns = list_concat_unique(list_concat_unique(columns, need->filter), need->sought);
		fact->aggregates = list_concat_unique(fact->aggregates, need->aggregates);
	}
	foreach_ptr(Node, aggregate, fact->aggregates)
		columns = add_inputs(columns, aggregate);
	fact->sample = star_sample_draw(fact->sources, fact->joined, columns);
	fact->rows = sample_rows(fact->sample, NULL);
	fact->pages = (double) table_pages(source_table(fact->sources, FACT_SOURCE));
	fact->inputs = palloc(list_length(fact->aggregates) * sizeof(int));
	foreach_ptr(Node, aggregate, fact->aggregates)
		fact->inputs[count++] =
			columns_of(aggregate) != NIL ? sample_column(fact->sample, columns_of(aggregate)) : -1;
}

static bool
has_many_values(const Form *form, const Read *read)
{
	StarSample *sample = form->fact->sample;

	return read->columns == NIL ||
		   sample_cells(sample, sample_columns(sample, read->columns), NULL) > MANY_VALUES;
}

static bool
is_wanted(const Form *form, const Read *read)
{
	return form->filter == NULL || read->role != READ_FILTERED;
}

/* Whether other reads make dimensions of its columns in any case. */
static bool
is_stored_anyway(const Form *form, const Read *read)
{
	List *missing = read->columns;

	foreach_ptr(Read, other, form->need->reads)
		if (is_wanted(form, other) && other->test == NULL && other->levels == NULL)
			missing = list_difference(missing, other->columns);
	return read->columns != NIL && missing == NIL;
}

/* Adds the dimensions that serve the read, and returns them. */
static List *
add_dimensions(Form *form, const Read *read, bool has_levels, bool has_tests)
{
	List *chosen = NIL;

	if (((read->test != NULL && has_tests) || read->levels != NULL) &&
		has_many_values(form, read) && !is_stored_anyway(form, read))
	{
		chosen = list_make1(read->levels != NULL ? read->levels : read->test);
		if (read->levels != NULL)
			form->levels = list_append_unique(form->levels, read->levels);
	}
	foreach_ptr(Expr, column, chosen == NIL ? read->columns : NIL)
	{
		bool is_levels;
		Expr *other = beside_levels(column, &is_levels);

		form->cuts_time |= other != NULL && !has_levels;
		chosen = lappend(chosen, other != NULL && has_levels ? other : column);
		if (is_levels && has_levels)
			form->levels = list_append_unique(form->levels, other);
	}
	form->dimensions = list_concat_unique(form->dimensions, chosen);
	return chosen;
}

/* Returns those that the scan returns. */
static List *
choose_dimensions(Form *form, bool has_levels, bool has_tests)
{
	List *returned = NIL;

	form->dimensions = form->levels = NIL;
	form->cuts_time = false;
	foreach_ptr(Read, read, form->need->reads)
	{
		List *chosen =
			is_wanted(form, read) ? add_dimensions(form, read, has_levels, has_tests) : NIL;

		if (read->role == READ_RETURNED)
			returned = list_concat_unique(returned, chosen);
	}
	return returned;
}

/* With the first so many levels of each time. */
static Bitmapset *
columns_for(const Form *form, const List *dimensions, int levels)
{
	List *columns = NIL;

	foreach_ptr(Expr, dimension, dimensions)
		columns = list_concat(columns, list_member(form->levels, dimension)
										   ? buckets_of(dimension, levels)
										   : list_make1(dimension));
	return sample_columns(form->fact->sample, columns);
}

static Shape *
add_shape(Form *form, int levels)
{
	Shape *shape = palloc(sizeof(Shape));

	*shape =
		(Shape){form, columns_for(form, form->dimensions, levels),
				.grain = levels < (int) lengthof(LEVELS) ? unit_length(&LEVELS[levels - 1]) : 0};
	shape->cells = sample_cells(form->fact->sample, shape->columns, form->filter);
	form->shapes = lappend(form->shapes, shape);
	return shape;
}

static void
add_shapes(Form *form)
{
	form->read = add_shape(form, lengthof(LEVELS));
	for (int level = DAY_LEVEL + 1; level >= 0 && form->levels != NIL; level--)
	{
		const Shape *shape = add_shape(form, level + 1);

		if (level == DAY_LEVEL)
			form->read = shape;
	}
}

/* The share of the rows that meet the conditions which read this dimension alone. */
static double
share_passing(const Form *form, Expr *dimension)
{
	StarSample *sample = form->fact->sample;
	List *tests = NIL;

	if (list_member(form->need->equated, dimension))
		return sample_rows_per_value(sample, sample_column(sample, dimension)) / form->fact->rows;
	foreach_ptr(Node, test, form->filter == NULL ? form->need->filter : NIL)
		if (equal(test, dimension) ||
			equal(list_union(NIL, pull_var_clause(test, 0)), list_make1(dimension)))
			tests = lappend(tests, test);
	return tests != NIL ? sample_rows(sample, sample_columns(sample, tests)) / form->fact->rows : 1;
}

static void
add_sieves(Form *form)
{
	foreach_ptr(Expr, dimension, list_difference(form->dimensions, form->levels))
	{
		Sieve sieve = {dimension, sample_column(form->fact->sample, dimension),
					   share_passing(form, dimension)};

		if (sieve.share < 1)
			form->sieves =
				lappend(form->sieves, memcpy(palloc(sizeof(Sieve)), &sieve, sizeof(Sieve)));
	}
}

static void
count_pages(Form *form)
{
	for (int source = 0; source < list_length(form->fact->sources); source++)
		if (form->need->joined & source_bit(source))
			form->pages += (double) table_pages(source_table(form->fact->sources, source));
	foreach_oid(relid, form->need->others)
		form->other_pages += (double) table_pages(relid);
}

/* As rewrite/finish_path.c will judge. */
static bool
can_be_finished(const Form *form, const List *returned)
{
	foreach_ptr(Expr, key, returned)
		if (list_member(form->levels, key) || !codec_for(key).bytes_equal)
			return false;
	return returned != NIL && list_length(returned) == form->need->key_count;
}

Form *
form_create(const Fact *fact, const Need *need, bool is_filtered)
{
	Form *form = palloc(sizeof(Form));
	Bitmapset *filter = sample_columns(fact->sample, need->filter);

	*form = (Form){need, fact, .filter = is_filtered ? filter : NULL};

	/* The first choice tells whether there are levels, and how many tests. */
	choose_dimensions(form, false, true);

	List *returned =
		choose_dimensions(form, form->levels != NIL, list_length(form->dimensions) <= MANY_TESTS);
	for (int i = 0; i < list_length(fact->aggregates); i++)
		if (list_member(need->aggregates, list_nth(fact->aggregates, i)))
			form->measures = bms_add_member(form->measures, i);
	add_shapes(form);
	add_sieves(form);
	count_pages(form);
	form->is_finished = can_be_finished(form, returned);
	form->rows = sample_rows(fact->sample, form->filter);
	form->passing = sample_rows(fact->sample, filter) * pow(GUESSED_SELECTIVITY, need->other_tests);
	form->returned = sample_cells(fact->sample, columns_for(form, returned, DAY_LEVEL + 1), filter);
	form->returned = Min(form->returned, form->passing);
	return form;
}
