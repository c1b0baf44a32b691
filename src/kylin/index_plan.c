/*
 * index_plan.c
 *	  The dimensions of a model of Kylin 5, and what its index plan says of them.
 *
 * Kylin 5 builds indexes one by one, and needs none that has all dimensions.  Our base cuboid has
 * those of every aggregate index.
 */
#include "postgres.h"

#include "utils/hsearch.h"

#include "base/compat.h"
#include "kylin/translation.h"
#include "lattice/cuboid_id.h"

#define FIRST_TABLE_INDEX_ID 2e10

typedef struct NamedColumn
{
	int id;
	const char *name;
} NamedColumn;

/* The form of the request "model_desc" lists only the dimensions. */
static List *
named_columns(const Translation *translation)
{
	List *columns = field_list(translation->model, "all_named_columns");

	return columns != NIL ? columns : field_list(translation->model, "dimensions");
}

static const char *
name_of(JsonbValue *named_column)
{
	return field_required_text(named_column, "column", "a named column");
}

/* A name is sought only when it is used: the model lists every column of its tables. */
static void
index_columns(Translation *translation)
{
	HASHCTL settings = {
		.keysize = sizeof(int), .entrysize = sizeof(NamedColumn), .hcxt = CurrentMemoryContext};

	translation->columns_by_id =
		hash_create("Kylin columns", 64, &settings, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	foreach_ptr(JsonbValue, entry, named_columns(translation))
	{
		int id = json_integer(field_required(entry, "id", "a named column"), "id");
		NamedColumn *column = hash_search(translation->columns_by_id, &id, HASH_ENTER, NULL);

		column->name = name_of(entry);
	}
}

StarColumn *
referenced_column(const Translation *translation, JsonbValue *reference)
{
	double number;

	if (!translation->is_version_5 || !json_try_number(reference, &number))
		return star_column(translation->star, json_string(reference, "dimensions"), NULL);

	int id = json_integer(reference, "dimensions");
	const NamedColumn *column = hash_search(translation->columns_by_id, &id, HASH_FIND, NULL);

	if (column == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("Kylin model has no column with the id %d", id),
				errhint("Pass the model and its index plan from the same export."));
	return star_column(translation->star, column->name, NULL);
}

List *
aggregate_indexes(const Translation *translation)
{
	List *indexes = NIL;

	foreach_ptr(JsonbValue, index, field_list(translation->plan, "indexes"))
		if (json_number(field_required(index, "id", "an index"), "id") < FIRST_TABLE_INDEX_ID)
			indexes = lappend(indexes, index);
	return indexes;
}

static List *
add_referenced(const Translation *translation, List *columns, List *references)
{
	foreach_ptr(JsonbValue, reference, references)
		columns = list_append_unique_ptr(columns, referenced_column(translation, reference));
	return columns;
}

static int
compare_widths(const ListCell *a, const ListCell *b)
{
	int difference = list_length(field_list(lfirst(a), "dimensions")) -
					 list_length(field_list(lfirst(b), "dimensions"));

	if (difference != 0)
		return difference;

	double first = json_number(field(lfirst(a), "id"), "id");
	double second = json_number(field(lfirst(b), "id"), "id");

	return (first > second) - (first < second);
}

/* Those of the rules and of narrow indexes come first, in case there is no room for all. */
static List *
indexed_columns(const Translation *translation)
{
	List *indexes = aggregate_indexes(translation);
	List *columns = NIL;

	foreach_ptr(JsonbValue, group, field_list(translation->rules, "aggregation_groups"))
		columns = add_referenced(translation, columns, field_list(group, "includes"));
	list_sort(indexes, compare_widths);
	foreach_ptr(JsonbValue, index, indexes)
		columns = add_referenced(translation, columns, field_list(index, "dimensions"));
	return columns;
}

static bool
can_be_dimension(Translation *translation, StarColumn *column)
{
	const char *refusal = column->refusal;

	if (column->expression != NULL && refusal == NULL)
		refusal = trial_of_dimension(translation, column->sql);
	if (refusal != NULL)
		note(translation, "dimension \"%s.%s\" is left out: %s", column->table->alias, column->name,
			 refusal);
	return refusal == NULL;
}

static StarColumn *
find_twin(const Translation *translation, const StarColumn *column)
{
	foreach_ptr(Output, other, translation->stored)
		if ((column->expression != NULL || other->column->expression != NULL) &&
			trial_finds_equal(translation, column->sql, other->sql))
			return other->column;
	return NULL;
}

static void
store(Translation *translation, StarColumn *column)
{
	if (list_length(translation->stored) == MAX_DIMENSIONS)
		note(translation, "dimension \"%s.%s\" is left out: a cube has at most %d",
			 column->table->alias, column->name, MAX_DIMENSIONS);
	else if (can_be_dimension(translation, column))
	{
		column->twin = find_twin(translation, column);
		if (column->twin == NULL)
			translation->stored = lappend(translation->stored, make_dimension(column));
		return;
	}
	translation->left_out = lappend(translation->left_out, column);
}

/* Kylin answers for a lookup's columns from its snapshot, if an index has the foreign key. */
static bool
is_derivable(const Translation *translation, const StarColumn *column)
{
	const StarTable *table = column->table;
	bool derivable = table->join != NULL && !table->is_fact_kind && column->expression == NULL;

	foreach_ptr(StarColumn, key, table->foreign_key)
		derivable &= find_dimension(translation->stored, key) != NULL;
	return derivable;
}

static List *
other_dimensions(const Translation *translation, List *indexed)
{
	List *columns = NIL;

	foreach_ptr(JsonbValue, entry, named_columns(translation))
		if (field_is(entry, "status", "dimension"))
			columns = list_append_unique_ptr(columns,
											 star_column(translation->star, name_of(entry), NULL));
	return list_difference_ptr(columns, indexed);
}

/* Without an index plan that has an aggregate index, any dimension of the model may be wanted. */
void
translate_plan_dimensions(Translation *translation)
{
	index_columns(translation);

	List *indexed = indexed_columns(translation);
	bool store_all = translation->plan == NULL || indexed == NIL;
	List *unstored = NIL;

	foreach_ptr(StarColumn, column, indexed)
		store(translation, column);
	foreach_ptr(StarColumn, column, other_dimensions(translation, indexed))
		if (store_all && !column->table->is_normalized)
			store(translation, column);
		else
			unstored = lappend(unstored, column);
	foreach_ptr(StarColumn, column, unstored)
		if (is_derivable(translation, column))
			translation->derived = lappend(translation->derived, make_dimension(column));
		else
			note(translation, "dimension \"%s.%s\" is left out: no aggregate index has it",
				 column->table->alias, column->name);
	if (list_length(aggregate_indexes(translation)) <
		list_length(field_list(translation->plan, "indexes")))
		note(translation, "table indexes are not stored: detail queries run on the tables");
}
