/*
 * options.c
 *	  The aggregation groups, partitioning and settings of a Kylin cube, as options.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "base/compat.h"
#include "base/names.h"
#include "kylin/translation.h"

#define OVERRIDES "override_kylin_properties"
#define ALWAYS "mandatory_dimension_set_list"
#define MANDATORY_ALONE "kylin.cube.aggrgroup.is-mandatory-only-valid"
#define ALGORITHM "kylin.cube.algorithm"
#define EXPANSION "kylin.cube.cubeplanner.expansion-threshold"

#define MS_PER_DAY (SECS_PER_DAY * 1000.0)
#define DEFAULT_PARTITION_END 3153600000000.0

/* JSON is written as text, from Lists of the texts of elements and members. */
static char *
enclose(List *parts, const char *brackets)
{
	StringInfo json = makeStringInfo();

	foreach_ptr(char, part, parts)
		appendStringInfo(json, "%s%s", json->len > 0 ? ", " : "", part);
	return psprintf("%c%s%c", brackets[0], json->data, brackets[1]);
}

/* NULL if there are no elements. */
static char *
array(List *elements)
{
	return elements != NIL ? enclose(elements, "[]") : NULL;
}

static char *
string(const char *text)
{
	StringInfo json = makeStringInfo();

	if (text == NULL)
		return NULL;
	escape_json(json, text);
	return json->data;
}

/* Leaves out a NULL value. */
static void
put(List **members, const char *key, const char *value)
{
	if (value != NULL)
		*members = lappend(*members, psprintf("%s: %s", string(key), value));
}

/* Why a cube cannot have the option beside the others, or NULL. */
static const char *
refusal_of(const Translation *translation, List *options, const char *key, const char *value)
{
	options = list_copy(options);
	put(&options, key, value);
	return trial_of_options(translation, enclose(options, "{}"));
}

/* For an option that a cube can do without.  "source" is what Kylin calls it. */
static void
offer(Translation *translation, List **options, const char *key, const char *value,
	  const char *source)
{
	const char *refusal = value != NULL ? refusal_of(translation, *options, key, value) : NULL;

	if (refusal != NULL)
		note(translation, "\"%s\" is ignored: %s", source, refusal);
	else
		put(options, key, value);
}

static char *
names(List *dimensions)
{
	List *elements = NIL;

	foreach_ptr(Output, dimension, dimensions)
		elements = lappend(elements, string(dimension->name));
	return array(elements);
}

static Output *
dimension_called(const Translation *translation, const char *name)
{
	StarColumn *column = star_column(translation->star, name, NULL);
	List *all = list_concat_copy(translation->stored, translation->derived);
	Output *dimension = find_dimension(all, column);

	if (dimension == NULL)
		dimension = find_dimension(all, star_foreign_key(column));
	if (dimension == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" is not a dimension of the Kylin cube", name),
				errhint("Add it to the rowkey, or remove it from the aggregation groups."));
	return dimension;
}

static List *
dimensions_in(const Translation *translation, List *list, const char *what)
{
	List *dimensions = NIL;

	foreach_ptr(JsonbValue, name, list)
		dimensions = lappend(dimensions, dimension_called(translation, json_string(name, what)));
	return dimensions;
}

static char *
name_lists(const Translation *translation, JsonbValue *object, const char *key)
{
	List *lists = NIL;

	foreach_ptr(JsonbValue, list, field_list(object, key))
		if (json_elements(list, key) != NIL)
			lists =
				lappend(lists, names(dimensions_in(translation, json_elements(list, key), key)));
	return array(lists);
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

static char *
group(const Translation *translation, JsonbValue *entry)
{
	JsonbValue *rule = field(entry, "select_rule");
	JsonbValue *listed = field_required(entry, "includes", "an aggregation group");
	List *includes = dimensions_in(translation, json_elements(listed, "includes"), "includes");
	List *mandatory =
		dimensions_in(translation, field_list(rule, "mandatory_dims"), "mandatory_dims");
	JsonbValue *alone = field(field(translation->cube, OVERRIDES), MANDATORY_ALONE);
	JsonbValue *cap = field(rule, "dim_cap");
	List *members = NIL;

	put(&members, "includes", names(with_extended_columns(translation, includes)));
	put(&members, "mandatory", names(mandatory));
	put(&members, "hierarchies", name_lists(translation, rule, "hierarchy_dims"));
	put(&members, "joints", name_lists(translation, rule, "joint_dims"));
	if (cap != NULL && json_integer(cap, "dim_cap") > 0)
		put(&members, "max_dimensions", psprintf("%d", json_integer(cap, "dim_cap")));
	if (mandatory != NIL && (alone == NULL || !json_boolean(alone, MANDATORY_ALONE)))
		put(&members, "mandatory_alone", "false");
	return enclose(members, "{}");
}

static char *
groups(const Translation *translation)
{
	List *elements = NIL;

	foreach_ptr(JsonbValue, entry, field_list(translation->cube, "aggregation_groups"))
		elements = lappend(elements, group(translation, entry));
	return array(elements);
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
			lists = lappend(lists, names(dimensions));
		else
			note(translation,
				 "cuboid %lld in \"cuboid_black_list\" is ignored: it is not below the base cuboid",
				 (long long) id);
	}
	return array(lists);
}

static void
put_encoding(Translation *translation, List **encodings, const char *name, const char *encoding)
{
	List *alone = NIL;

	put(&alone, name, string(kylin_name(encoding)));
	if (refusal_of(translation, NIL, "encodings", enclose(alone, "{}")) == NULL)
		*encodings = list_concat(*encodings, alone);
	else
		note(translation,
			 "encoding \"%s\" of \"%s\" is ignored: every column is stored by dictionary", encoding,
			 name);
}

static void
put_rowkey_options(Translation *translation, List **options)
{
	List *entries = field_list(field(translation->cube, "rowkey"), "rowkey_columns");
	List *encodings = NIL;
	const char *shard_by = NULL;

	for (int i = 0; i < list_length(entries); i++)
	{
		const char *name = ((Output *) list_nth(translation->stored, i))->name;
		const char *encoding = field_text(list_nth(entries, i), "encoding");
		JsonbValue *shards = field(list_nth(entries, i), "isShardBy");

		if (encoding != NULL && pg_strcasecmp(encoding, "dict") != 0)
			put_encoding(translation, &encodings, name, encoding);
		if (shard_by == NULL && shards != NULL && json_boolean(shards, "isShardBy"))
			shard_by = name;
	}
	put(options, "encodings", encodings != NIL ? enclose(encodings, "{}") : NULL);
	put(options, "shard_by", string(shard_by));
}

/* NULL unless the column is in the fact table, or is a key that is joined to one that is. */
static StarColumn *
fact_column(const Translation *translation, const char *name)
{
	StarColumn *column = star_column(translation->star, name, NULL);

	while (column != NULL && column->table != linitial(translation->star))
		column = star_foreign_key(column);
	return column;
}

/* The option looks among the dimensions first, and then among the columns of the fact table. */
static char *
partition_name(const Translation *translation, const StarColumn *column)
{
	const Output *dimension = find_dimension(translation->stored, column);

	if (dimension != NULL)
		return string(dimension->name);
	foreach_ptr(Output, other, list_concat_copy(translation->stored, translation->derived))
		if (pg_strcasecmp(other->name, column->name) == 0)
			return string(psprintf("%s.%s", column->table->alias, column->name));
	return string(column->name);
}

/* A length in milliseconds; NULL for none. */
static char *
span(JsonbValue *value, const char *key, bool as_number)
{
	double length = value != NULL ? json_number(value, key) : 0;

	if (length <= 0)
		return NULL;
	if (as_number)
		return psprintf("%.0f", length);
	if (fmod(length, MS_PER_DAY) == 0)
		return psprintf("\"%.0f days\"", length / MS_PER_DAY);
	return psprintf("\"%.0f minutes\"", ceil(length / (SECS_PER_MINUTE * 1000.0)));
}

static void
put_span(Translation *translation, List **options, const char *key, const char *source,
		 bool as_number)
{
	offer(translation, options, key, span(field(translation->cube, source), source, as_number),
		  source);
}

static void
put_spans(Translation *translation, List **options, bool as_numbers)
{
	List *thresholds = NIL;

	foreach_ptr(JsonbValue, value, field_list(translation->cube, "auto_merge_time_ranges"))
	{
		char *threshold = span(value, "auto_merge_time_ranges", as_numbers);

		if (threshold != NULL)
			thresholds = lappend(thresholds, threshold);
	}
	offer(translation, options, "auto_merge", enclose(thresholds, "[]"), "auto_merge_time_ranges");
	put_span(translation, options, "volatile", "volatile_range", as_numbers);
	put_span(translation, options, "retention", "retention_range", as_numbers);
}

static char *
partition_columns(Translation *translation, const StarColumn *date, const char *time_name)
{
	const StarColumn *time = time_name != NULL ? fact_column(translation, time_name) : NULL;

	if (time != NULL && time->type == TIMEOID && date->type == DATEOID)
		return array(
			list_make2(partition_name(translation, date), partition_name(translation, time)));
	if (time_name != NULL)
		note(translation, "partition time column \"%s\" is ignored: segments follow %s alone",
			 time_name, date->sql);
	return partition_name(translation, date);
}

/* An integer holds milliseconds unless its format is all digits. */
static void
put_axis(Translation *translation, List **options, const StarColumn *date, JsonbValue *partition)
{
	const char *given = field_text(partition, "partition_date_format");
	const char *format = given != NULL ? given : "yyyy-MM-dd";
	bool is_integer = date->type == INT2OID || date->type == INT4OID || date->type == INT8OID;
	bool is_text = date->type == TEXTOID || date->type == VARCHAROID || date->type == BPCHAROID;
	bool is_milliseconds = is_integer && format[strspn(format, "yYMmdDHhsS")] != '\0';
	List *axis = NIL;

	if (is_text || (is_integer && !is_milliseconds))
		put(&axis, "partition_format", string(format));

	const char *refusal =
		refusal_of(translation, axis, "partition_by", partition_name(translation, date));

	if (refusal != NULL)
	{
		note(translation, "the cube is not partitioned: %s", refusal);
		return;
	}
	put(&axis, "partition_by",
		partition_columns(translation, date, field_text(partition, "partition_time_column")));
	put_spans(translation, &axis, is_milliseconds);
	*options = list_concat(*options, axis);
}

static void
put_partitioning(Translation *translation, List **options)
{
	JsonbValue *partition = field(translation->model, "partition_desc");
	const char *name = field_text(partition, "partition_date_column");
	const char *builder = field_text(partition, "partition_condition_builder");
	bool is_split = builder != NULL && strstr(kylin_name(builder), "yearmonthday") != NULL;
	const StarColumn *date = name != NULL && !is_split ? fact_column(translation, name) : NULL;

	if (date != NULL)
		put_axis(translation, options, date, partition);
	else if (name != NULL)
		note(translation, "the cube is not partitioned: its date is not one fact column");
}

static void
note_ignored(Translation *translation)
{
	static const char *const fields[][2] = {
		{"null_string", "load such values as NULL"},
		{"dictionaries", "each column has one dictionary for all segments"},
		{"snapshot_table_desc_list", "snapshots are kept with the cube"},
		{"parent_forward", "each cuboid is built from its smallest parent"},
	};
	static const char *const overrides[] = {MANDATORY_ALONE, ALGORITHM, EXPANSION};
	JsonbValue *cube = translation->cube;
	JsonbValue *start = field(cube, "partition_date_start");
	JsonbValue *end = field(cube, "partition_date_end");

	for (size_t i = 0; i < lengthof(fields); i++)
		if (field(cube, fields[i][0]) != NULL)
			note(translation, "\"%s\" is ignored: %s", fields[i][0], fields[i][1]);
	if ((start != NULL && json_number(start, "partition_date_start") != 0) ||
		(end != NULL && json_number(end, "partition_date_end") != DEFAULT_PARTITION_END))
		note(translation, "the partition start and end are ignored: give cube_build a range");
	foreach_ptr(JsonbPair, pair, json_pairs(field(cube, OVERRIDES), OVERRIDES))
	{
		const char *property = json_string(&pair->key, OVERRIDES);

		if (name_find(property, overrides, lengthof(overrides)) < 0)
			note(translation, "property \"%s\" is ignored", property);
	}
}

char *
translate_options(Translation *translation, const char *query)
{
	JsonbValue *cube = translation->cube;
	JsonbValue *overrides = field(cube, OVERRIDES);
	List *options = NIL;

	put(&options, "groups", groups(translation));
	put(&options, "derived", names(translation->derived));
	trial_prepare_options(translation, query, enclose(options, "{}"));
	offer(translation, &options, "always", name_lists(translation, cube, ALWAYS), ALWAYS);
	offer(translation, &options, "never", black_list(translation), "cuboid_black_list");
	offer(translation, &options, "algorithm", string(field_text(overrides, ALGORITHM)), ALGORITHM);
	offer(translation, &options, "budget", string(field_text(overrides, EXPANSION)), EXPANSION);
	put_rowkey_options(translation, &options);
	put_partitioning(translation, &options);
	note_ignored(translation);
	return enclose(options, "{}");
}
