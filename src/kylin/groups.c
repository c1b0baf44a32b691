/*
 * groups.c
 *	  Kylin's aggregation groups and lists of cuboids, as options.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "nodes/value.h"

#include "base/compat.h"
#include "kylin/options.h"
#include "lattice/cuboid_id.h"

#define ALWAYS "mandatory_dimension_set_list"

static Output *
dimension_for(const Translation *translation, const StarColumn *column, JsonbValue *reference)
{
	List *all = list_concat_copy(translation->stored, translation->derived);
	Output *dimension = find_dimension(all, column);

	if (dimension == NULL)
		dimension = find_dimension(all, star_foreign_key(column));
	if (dimension == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" is not a dimension of the Kylin cube",
					   translation->is_version_5 ? column->name : json_string(reference, "")),
				errhint("Add it to the %s, or remove it from the aggregation groups.",
						translation->is_version_5 ? "indexes" : "rowkey"));
	return dimension;
}

/* The Outputs for a list of references to columns, less those that are left out. */
static List *
dimensions_in(const Translation *translation, List *references)
{
	List *dimensions = NIL;

	foreach_ptr(JsonbValue, reference, references)
	{
		const StarColumn *column = referenced_column(translation, reference);

		if (list_member_ptr(translation->left_out, column))
			continue;

		Output *dimension =
			dimension_for(translation, column->twin ? column->twin : column, reference);

		dimensions = list_append_unique_ptr(dimensions, dimension);
	}
	return dimensions;
}

/* Lists of Outputs, none of them empty. */
static List *
dimension_lists(const Translation *translation, JsonbValue *object, const char *key)
{
	List *lists = NIL;

	foreach_ptr(JsonbValue, list, field_list(object, key))
	{
		List *dimensions = dimensions_in(translation, json_elements(list, key));

		if (dimensions != NIL)
			lists = lappend(lists, dimensions);
	}
	return lists;
}

static char *
name_lists(List *lists)
{
	List *elements = NIL;

	foreach_ptr(List, dimensions, lists)
		elements = lappend(elements, json_names(dimensions));
	return json_array_text(elements);
}

static List *
with_extended_columns(const Translation *translation, List *includes)
{
	foreach_ptr(Output, dimension, translation->stored)
	{
		bool has_hosts = dimension->hosts != NIL;

		foreach_ptr(StarColumn, host, dimension->hosts)
			has_hosts &= find_dimension(includes, host) != NULL;
		if (has_hosts)
			includes = list_append_unique_ptr(includes, dimension);
	}
	return includes;
}

static int
longest_first(const ListCell *a, const ListCell *b)
{
	return list_length(lfirst(b)) - list_length(lfirst(a));
}

/*
 * Kylin 5's cap counts a hierarchy or a joint as one, and no mandatory dimension.  Ours counts them
 * all, so it is that of the widest cuboid which Kylin's allows.
 */
static int
widest_under_cap(int cap, List *mandatory, List *units)
{
	int width = list_length(mandatory);

	cap = Min(cap, MAX_DIMENSIONS);
	list_sort(units, longest_first);
	for (int i = 0; i < cap; i++)
		width += i < list_length(units) ? list_length(list_nth(units, i)) : 1;
	return Min(width, MAX_DIMENSIONS);
}

static int
dimension_cap(const Translation *translation, JsonbValue *rule, List *mandatory, List *units)
{
	int cap = field_integer(rule, "dim_cap");

	if (!translation->is_version_5)
		return cap;
	if (cap == 0)
		cap = field_integer(translation->rules, "global_dim_cap");
	return cap > 0 ? widest_under_cap(cap, mandatory, units) : 0;
}

/* NULL if all its dimensions are left out. */
static char *
group(const Translation *translation, JsonbValue *entry)
{
	JsonbValue *rule = field(entry, "select_rule");
	JsonbValue *listed = translation->is_version_5
							 ? field(entry, "includes")
							 : field_required(entry, "includes", "an aggregation group");
	List *includes = dimensions_in(translation, json_elements(listed, "includes"));
	List *mandatory = dimensions_in(translation, field_list(rule, "mandatory_dims"));
	List *hierarchies = dimension_lists(translation, rule, "hierarchy_dims");
	List *joints = dimension_lists(translation, rule, "joint_dims");
	int cap = dimension_cap(translation, rule, mandatory, list_concat_copy(hierarchies, joints));
	List *members = NIL;

	if (includes == NIL)
		return NULL;
	json_put(&members, "includes", json_names(with_extended_columns(translation, includes)));
	json_put(&members, "mandatory", json_names(mandatory));
	json_put(&members, "hierarchies", name_lists(hierarchies));
	json_put(&members, "joints", name_lists(joints));
	if (cap > 0)
		json_put(&members, "max_dimensions", psprintf("%d", cap));
	if (mandatory != NIL &&
		!field_flag(translation->properties, MANDATORY_ALONE, translation->is_version_5))
		json_put(&members, "mandatory_alone", "false");
	return json_enclose(members, "{}");
}

char *
translate_groups(Translation *translation)
{
	List *elements = NIL;

	foreach_ptr(JsonbValue, entry, field_list(translation->rules, "aggregation_groups"))
	{
		char *text = group(translation, entry);

		if (text != NULL)
			elements = lappend(elements, text);
	}
	return json_array_text(elements);
}

/* The first column of the rowkey is the highest bit of an id. */
static char *
black_list(Translation *translation)
{
	int length = Min(translation->rowkey_length, 63);
	List *lists = NIL;

	foreach_ptr(JsonbValue, entry, field_list(translation->cube, "cuboid_black_list"))
	{
		int64 id = pg_strtoint64(json_string(entry, "cuboid_black_list"));
		List *dimensions = NIL;

		for (int i = 0; i < length; i++)
			if ((uint64) id >> (length - 1 - i) & 1)
				dimensions = lappend(dimensions, list_nth(translation->stored, i));
		if (id > 0 && id >> length == 0 && list_length(dimensions) < length)
			lists = lappend(lists, json_names(dimensions));
		else
			note(translation,
				 "cuboid %lld in \"cuboid_black_list\" is ignored: it is not below the base cuboid",
				 (long long) id);
	}
	return json_array_text(lists);
}

/* Indexes may differ only in their measures, or in the order of their dimensions. */
static char *
index_list(const Translation *translation)
{
	List *lists = NIL;
	List *seen = NIL;

	foreach_ptr(JsonbValue, index, aggregate_indexes(translation))
	{
		List *listed = dimensions_in(translation, field_list(index, "dimensions"));
		List *dimensions = NIL;

		foreach_ptr(Output, dimension, translation->stored)
			if (list_member_ptr(listed, dimension))
				dimensions = lappend(dimensions, dimension);
		if (dimensions == NIL || list_length(dimensions) == list_length(translation->stored))
			continue;

		String *text = makeString(json_names(dimensions));

		if (!list_member(seen, text))
			lists = lappend(lists, strVal(text));
		seen = lappend(seen, text);
	}
	return json_array_text(lists);
}

void
put_listed_cuboids(Translation *translation, List **options)
{
	option_offer(translation, options, "always", index_list(translation), "indexes");
	option_offer(translation, options, "always",
				 name_lists(dimension_lists(translation, translation->cube, ALWAYS)), ALWAYS);
	option_offer(translation, options, "never", black_list(translation), "cuboid_black_list");
}
