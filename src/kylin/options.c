/*
 * options.c
 *	  The settings of a Kylin cube or index plan, as options.
 */
#include "postgres.h"

#include "base/compat.h"
#include "kylin/options.h"
#include "base/names.h"

#define ALGORITHM "kylin.cube.algorithm"
#define EXPANSION "kylin.cube.cubeplanner.expansion-threshold"

#define DEFAULT_PARTITION_END 3153600000000.0

static void
put_encoding(Translation *translation, List **encodings, const char *name, const char *encoding)
{
	List *alone = NIL;

	json_put(&alone, name, json_string_text(kylin_name(encoding)));
	if (option_refusal(translation, NIL, "encodings", json_enclose(alone, "{}")) == NULL)
		*encodings = list_concat(*encodings, alone);
	else
		note(translation, "encoding \"%s\" of \"%s\" is ignored: the values choose their form",
			 encoding, name);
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
	json_put(options, "encodings", encodings != NIL ? json_enclose(encodings, "{}") : NULL);
	json_put(options, "shard_by", json_string_text(shard_by));
}

static void
put_plan_options(const Translation *translation, List **options)
{
	foreach_ptr(JsonbValue, id, field_list(translation->plan, "agg_shard_by_columns"))
	{
		const Output *shard =
			find_dimension(translation->stored, referenced_column(translation, id));

		if (shard != NULL)
		{
			json_put(options, "shard_by", json_string_text(shard->name));
			return;
		}
	}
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
	if (field(translation->rules, "layout_black_list") != NULL)
		note(translation, "\"layout_black_list\" is ignored: list cuboids in the option never");
	if (field(field(translation->model, "multi_partition_desc"), "columns") != NULL)
		note(translation, "\"multi_partition_desc\" is ignored: segments have one level");
	if ((start != NULL && json_number(start, "partition_date_start") != 0) ||
		(end != NULL && json_number(end, "partition_date_end") != DEFAULT_PARTITION_END))
		note(translation, "the partition start and end are ignored: give cube_build a range");
	foreach_ptr(JsonbPair, pair, json_pairs(translation->properties, "properties"))
	{
		const char *property = json_string(&pair->key, "properties");

		if (name_find(property, overrides, lengthof(overrides)) < 0)
			note(translation, "property \"%s\" is ignored", property);
	}
}

char *
translate_options(Translation *translation, const char *query)
{
	JsonbValue *properties = translation->properties;
	List *options = NIL;

	json_put(&options, "groups", translate_groups(translation));
	json_put(&options, "derived", json_names(translation->derived));
	trial_prepare_options(translation, query, json_enclose(options, "{}"));
	put_listed_cuboids(translation, &options);
	option_offer(translation, &options, "algorithm",
				 json_string_text(field_text(properties, ALGORITHM)), ALGORITHM);
	option_offer(translation, &options, "budget",
				 json_string_text(field_text(properties, EXPANSION)), EXPANSION);
	put_rowkey_options(translation, &options);
	put_plan_options(translation, &options);
	put_partitioning(translation, &options);
	note_ignored(translation);
	return json_enclose(options, "{}");
}
