/*
 * options.c
 *	  Reading and changing a cube's options, which are JSON.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"
#include "model/buckets.h"
#include "model/column_names.h"
#include "model/derived.h"
#include "model/options.h"
#include "model/partition_by.h"
#include "model/window.h"

/* Each adds two dimensions, and cells to every cuboid that has days. */
#define MAX_ZONES 8

typedef enum Option
{
	OPTION_GROUPS, /* from here to OPTION_ORDER, they decide the layout of a segment */
	OPTION_DERIVED,
	OPTION_BUDGET,
	OPTION_ALWAYS,
	OPTION_NEVER,
	OPTION_SHARD_BY,
	OPTION_ORDER,
	OPTION_POLICY_COLUMNS,
	OPTION_TIME_ZONES,
	OPTION_TIME_GRAIN,
	OPTION_ENCODINGS,
	OPTION_PARTITION_BY,
	OPTION_PARTITION_FORMAT, /* from here to OPTION_RETENTION, they need an axis */
	OPTION_SEGMENT,
	OPTION_AUTO_MERGE,
	OPTION_VOLATILE,
	OPTION_RETENTION,
	OPTION_ALGORITHM,
	OPTION_KEEP_FLAT_TABLE,
	OPTION_ENABLED,
	OPTION_ALLOW_STALE,
	OPTION_REFRESH,
	OPTION_COUNT
} Option;

static const char *const keys[OPTION_COUNT] = {
	[OPTION_GROUPS] = "groups",
	[OPTION_DERIVED] = "derived",
	[OPTION_BUDGET] = "budget",
	[OPTION_ALWAYS] = "always",
	[OPTION_NEVER] = "never",
	[OPTION_ORDER] = "order",
	[OPTION_POLICY_COLUMNS] = "policy_columns",
	[OPTION_TIME_ZONES] = "time_zones",
	[OPTION_TIME_GRAIN] = "time_grain",
	[OPTION_ENCODINGS] = "encodings",
	[OPTION_SHARD_BY] = "shard_by",
	[OPTION_PARTITION_BY] = "partition_by",
	[OPTION_PARTITION_FORMAT] = "partition_format",
	[OPTION_SEGMENT] = "segment",
	[OPTION_AUTO_MERGE] = "auto_merge",
	[OPTION_VOLATILE] = "volatile",
	[OPTION_RETENTION] = "retention",
	[OPTION_ALGORITHM] = "algorithm",
	[OPTION_KEEP_FLAT_TABLE] = "keep_flat_table",
	[OPTION_ENABLED] = "enabled",
	[OPTION_ALLOW_STALE] = "allow_stale",
	[OPTION_REFRESH] = "refresh",
};

/* By Option; NULL for one that is not given. */
static JsonbValue **
values_of(Jsonb *options)
{
	if (options != NULL && VARSIZE(options) > MAX_OPTIONS_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("options of a cube cannot exceed %d bytes", MAX_OPTIONS_BYTES),
				errhint("Describe the cuboids with \"groups\" instead of listing them."));
	return json_members(options ? json_root(options) : NULL, "options", keys, OPTION_COUNT);
}

static Jsonb *
values_to_jsonb(JsonbValue **values)
{
	JsonbParseState *output = NULL;

	pushJsonbValue(&output, WJB_BEGIN_OBJECT, NULL);
	for (int option = 0; option < OPTION_COUNT; option++)
	{
		if (values[option] == NULL)
			continue;
		pushJsonbValue(&output, WJB_KEY, json_from_string(keys[option]));
		pushJsonbValue(&output, WJB_VALUE, values[option]);
	}
	return JsonbValueToJsonb(pushJsonbValue(&output, WJB_END_OBJECT, NULL));
}

static JsonbContainer *
only(Jsonb *options, Option first, Option last)
{
	JsonbValue **values = values_of(options);

	for (Option option = 0; option < OPTION_COUNT; option++)
		if (option < first || option > last)
			values[option] = NULL;
	return &values_to_jsonb(values)->root;
}

static bool
differ_in(Jsonb *a, Jsonb *b, Option first, Option last)
{
	return compareJsonbContainers(only(a, first, last), only(b, first, last)) != 0;
}

static List *
strings_of(JsonbValue **values, Option option)
{
	List *strings = NIL;

	foreach_ptr(JsonbValue, element, json_elements(values[option], keys[option]))
		strings = lappend(strings, json_string(element, keys[option]));
	return strings;
}

static bool
flag_of(JsonbValue **values, Option option, bool otherwise)
{
	return values[option] ? json_boolean(values[option], keys[option]) : otherwise;
}

List *
options_derived(Jsonb *options)
{
	return strings_of(values_of(options), OPTION_DERIVED);
}

static List *
policy_column_pairs(JsonbValue **values)
{
	JsonbValue *value = values[OPTION_POLICY_COLUMNS];

	return value != NULL && value->type == jbvBool ? NIL
												   : json_pairs(value, keys[OPTION_POLICY_COLUMNS]);
}

List *
options_policy_columns(const Model *model, Jsonb *options, bool missing_ok)
{
	const char *what = keys[OPTION_POLICY_COLUMNS];
	List *columns = NIL;

	foreach_ptr(JsonbPair, pair, policy_column_pairs(values_of(options)))
	{
		Var *column = (missing_ok ? find_source_column
								  : require_source_column)(model, json_string(&pair->value, what));

		columns = lappend(
			columns, makeTargetEntry((Expr *) column, 0, json_string(&pair->key, what), false));
	}
	return columns;
}

/* The columns are TargetEntries, and "renamed" may be one of their expressions. */
static JsonbValue *
policy_columns_value(const Model *model, List *columns, const Var *renamed, const char *to)
{
	JsonbParseState *output = NULL;

	pushJsonbValue(&output, WJB_BEGIN_OBJECT, NULL);
	foreach_node(TargetEntry, column, columns)
	{
		if (column->expr == NULL)
			continue;
		pushJsonbValue(&output, WJB_KEY, json_from_string(column->resname));
		pushJsonbValue(&output, WJB_VALUE,
					   json_from_string(source_column_name(
						   model, (Var *) column->expr, equal(column->expr, renamed) ? to : NULL)));
	}
	return json_root(JsonbValueToJsonb(pushJsonbValue(&output, WJB_END_OBJECT, NULL)));
}

bool
options_follow_policies(Jsonb **options, Jsonb *former)
{
	JsonbValue **values = values_of(*options);
	JsonbValue *value = values[OPTION_POLICY_COLUMNS];

	if (value == NULL ? former != NULL : value->type != jbvBool || !value->val.boolean)
		return false;
	values[OPTION_POLICY_COLUMNS] = values_of(former)[OPTION_POLICY_COLUMNS];
	*options = values_to_jsonb(values);
	return true;
}

Jsonb *
options_with_policy_columns(const Model *model, Jsonb *options, List *columns)
{
	JsonbValue **values = values_of(options);

	values[OPTION_POLICY_COLUMNS] =
		columns != NIL ? policy_columns_value(model, columns, NULL, NULL) : NULL;
	return values_to_jsonb(values);
}

bool
options_differ_in_policy_columns(Jsonb *a, Jsonb *b)
{
	return differ_in(a, b, OPTION_POLICY_COLUMNS, OPTION_POLICY_COLUMNS);
}

Jsonb *
options_with_shard(Jsonb *options, const char *dimension)
{
	JsonbValue **values = values_of(options);

	if (values[OPTION_SHARD_BY] == NULL)
		values[OPTION_SHARD_BY] = json_from_string(dimension);
	return values_to_jsonb(values);
}

static List *
zones_of(JsonbValue **values)
{
	List *zones = NIL;

	/* The server keeps one copy of each, under its proper spelling. */
	foreach_ptr(char, name, strings_of(values, OPTION_TIME_ZONES))
		zones = list_append_unique_ptr(
			zones, unconstify(char *, pg_get_timezone_name(require_zone(name))));
	if (values[OPTION_TIME_ZONES] != NULL && (zones == NIL || list_length(zones) > MAX_ZONES))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for \"time_zones\""),
				errdetail_json(values[OPTION_TIME_ZONES]),
				errhint("List from 1 to %d zones. Every other zone is served too.", MAX_ZONES));
	return zones;
}

static int64
grain_of(JsonbValue *value)
{
	if (value == NULL)
		return 0;

	const char *what = keys[OPTION_TIME_GRAIN];
	const Interval *length = interval_parse(json_string(value, what), what);
	int64 grain = length->day == 1 && length->time == 0 ? USECS_PER_DAY
				  : length->day == 0					? length->time
														: 0;

	if (length->month != 0 || grain <= 0 || grain % USECS_PER_MINUTE != 0 ||
		(USECS_PER_HOUR % grain != 0 &&
		 (grain % USECS_PER_HOUR != 0 || USECS_PER_DAY % grain != 0)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for \"%s\"", what), errdetail_json(value),
			errhint("Write minutes that divide an hour, hours that divide a day, or \"1 day\"."));
	return grain;
}

TimeOptions
options_time(Jsonb *options)
{
	JsonbValue **values = values_of(options);

	return (TimeOptions){zones_of(values), grain_of(values[OPTION_TIME_GRAIN])};
}

Jsonb *
options_with_zone(const Model *model, Jsonb *options, Jsonb *predecessor)
{
	JsonbValue **values = values_of(options);
	JsonbParseState *output = NULL;
	bool has_zones = false;

	foreach_ptr(TimeColumn, time, model->times)
		has_zones |= time->type == TIMESTAMPTZOID &&
					 ((TimeLevel *) linitial(time->levels))->form == BUCKET_NUMBER;
	if (!has_zones || values[OPTION_TIME_ZONES] != NULL)
		return options;
	if ((values[OPTION_TIME_ZONES] = values_of(predecessor)[OPTION_TIME_ZONES]) != NULL)
		return values_to_jsonb(values);
	pushJsonbValue(&output, WJB_BEGIN_ARRAY, NULL);
	pushJsonbValue(&output, WJB_ELEM, json_from_string(pg_get_timezone_name(session_timezone)));
	values[OPTION_TIME_ZONES] =
		json_root(JsonbValueToJsonb(pushJsonbValue(&output, WJB_END_ARRAY, NULL)));
	return values_to_jsonb(values);
}

/* The numbers of the stored dimensions that the names stand for, each once. */
static List *
dimensions_named(const Model *model, List *wanted)
{
	int count;
	const char **names = dimension_names(model, &count);
	List *dimensions = NIL;

	foreach_ptr(char, name, wanted)
	{
		int found = name_require(name, names, count, "dimension", ERRCODE_UNDEFINED_COLUMN);

		dimensions = list_concat_unique_int(dimensions, dimension_hosts(model, found));
	}
	return dimensions;
}

static CuboidPolicy *
policy_of(const Model *model, JsonbValue **values)
{
	int count;

	return policy_parse(
		derived_replace(model, values[OPTION_GROUPS]), values[OPTION_BUDGET],
		derived_replace(model, values[OPTION_ALWAYS]), derived_replace(model, values[OPTION_NEVER]),
		dimension_names(model, &count), model->dimension_count, time_hierarchies(model));
}

static int
shard_dimension(const Model *model, JsonbValue *value)
{
	if (value == NULL)
		return -1;

	List *hosts = dimensions_named(model, list_make1(json_string(value, keys[OPTION_SHARD_BY])));

	return hosts != NIL ? linitial_int(hosts) : -1;
}

static CuboidId
unasked_dimensions(const Model *model, Jsonb *options)
{
	CuboidId unasked = 0;

	foreach_node(TargetEntry, column, options_policy_columns(model, options, true))
		for (int i = 0; i < model->dimension_count; i++)
			if (i != model->options.shard_by &&
				equal(model->attributes[i].expression, column->expr))
				unasked |= dimension_bit(i, model->dimension_count);
	return unasked;
}

static Algorithm
algorithm_of(JsonbValue *value)
{
	static const char *const names[] = {
		[ALGORITHM_AUTO] = "auto", [ALGORITHM_LAYER] = "layer", [ALGORITHM_INMEM] = "inmem"};

	if (value == NULL)
		return ALGORITHM_AUTO;
	return name_require(json_string(value, keys[OPTION_ALGORITHM]), names, lengthof(names),
						"algorithm", ERRCODE_INVALID_PARAMETER_VALUE);
}

bool
options_auto_refresh(Jsonb *options)
{
	static const char *const names[] = {[false] = "manual", [true] = "auto"};
	JsonbValue **values = values_of(options);

	if (values[OPTION_REFRESH] == NULL)
		return !flag_of(values, OPTION_ALLOW_STALE, false);
	return name_require(json_string(values[OPTION_REFRESH], keys[OPTION_REFRESH]), names,
						lengthof(names), "kind of refresh", ERRCODE_INVALID_PARAMETER_VALUE);
}

/* Kylin's: a name, and perhaps a width, as in "integer:4" or "integer(4)".  The values decide the
 * width. */
static Encoding
encoding_of(JsonbValue *value)
{
	static const char *const names[] = {"dict", "boolean", "integer",	   "int",
										"date", "time",	   "fixed_length", "fixed_length_hex"};
	char *text = json_string(value, keys[OPTION_ENCODINGS]);
	size_t length = strcspn(text, ":(");
	int found = name_require(pnstrdup(text, length), names, lengthof(names), "encoding",
							 ERRCODE_INVALID_PARAMETER_VALUE);
	Encoding encoding = found == 0 ? ENCODING_TRIES : ENCODING_DIRECT;

	if (text[length] == '\0')
		return encoding;

	char *rest;
	long width = strtol(text + length + 1, &rest, 10);

	if (width < 1 || strcmp(rest, text[length] == '(' ? ")" : "") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid width in encoding \"%s\"", text),
				errhint("Write a number of bytes, as in \"integer:4\"."));
	return encoding;
}

/* Those of a dimension, or the one that an aggregate of this name counts. */
static List *
encoded_attributes(const Model *model, char *name)
{
	foreach_node(TargetEntry, output, model->aggregates)
	{
		const Aggref *call = (const Aggref *) output->expr;

		if (strcmp(output->resname, name) != 0 || !IsA(call, Aggref) || call->aggdistinct == NIL)
			continue;
		for (int i = 0; i < model->attribute_count; i++)
			if (equal(model->attributes[i].expression,
					  linitial_node(TargetEntry, call->args)->expr))
				return list_make1_int(i);
	}
	return dimensions_named(model, list_make1(name));
}

static void
set_encodings(Model *model, JsonbValue *encodings)
{
	const char *what = keys[OPTION_ENCODINGS];

	foreach_ptr(JsonbPair, pair, json_pairs(encodings, what))
		foreach_int(attribute, encoded_attributes(model, json_string(&pair->key, what)))
			if (pair->value.type != jbvNull)
				model->attributes[attribute].encoding = encoding_of(&pair->value);
}

static void
refuse_without_axis(JsonbValue **values)
{
	for (int option = OPTION_PARTITION_FORMAT; option <= OPTION_RETENTION; option++)
		if (values[option] != NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("option \"%s\" needs option \"partition_by\"", keys[option]),
					errhint("Name the column of the fact table that segments are ranges of."));
}

static Axis *
axis_of(const Model *model, JsonbValue **values)
{
	JsonbValue *format = values[OPTION_PARTITION_FORMAT];
	List *names = strings_of(values, OPTION_PARTITION_BY);
	List *columns = NIL;

	if (values[OPTION_PARTITION_BY] == NULL && list_length(model->moving_times) == 1 &&
		IsA(linitial(model->moving_times), Var))
		columns = list_copy(model->moving_times);
	else if (names == NIL)
	{
		refuse_without_axis(values);
		return NULL;
	}
	if (list_length(names) > 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for \"partition_by\""),
				errdetail_json(values[OPTION_PARTITION_BY]),
				errhint("Write one column, or a list of a date column and a time column."));
	foreach_ptr(char, name, names)
		columns = lappend(columns, partition_column(model, name));
	if (pg_popcount32(expression_sources((Node *) columns)) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition columns must be of one table"),
				errhint("Name one column, or a date column and a time column beside it."));
	return axis_create(columns, format ? json_string(format, keys[OPTION_PARTITION_FORMAT]) : NULL);
}

static void
check_window(const CubeOptions *options)
{
	foreach_ptr(Expr, condition, options->window)
		if (options->axis == NULL ||
			!equal(linitial(axis_columns(options->axis)), window_column(condition)))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a moving window must be on the partition column"),
				errdetail("It means that older segments are dropped."),
				errhint(
					"Name the window's column in \"partition_by\", or leave the condition out."));
}

static AxisSpan *
span_of(const Axis *axis, JsonbValue **values, Option option)
{
	if (values[option] == NULL)
		return NULL;
	return axis_parse_span(axis, json_string(values[option], keys[option]), keys[option]);
}

static int
by_interval(const ListCell *a, const ListCell *b)
{
	return DatumGetInt32(
		DirectFunctionCall2(interval_cmp, IntervalPGetDatum(&((AxisSpan *) lfirst(a))->interval),
							IntervalPGetDatum(&((AxisSpan *) lfirst(b))->interval)));
}

static int
by_number(const ListCell *a, const ListCell *b)
{
	int64 first = ((AxisSpan *) lfirst(a))->number;
	int64 second = ((AxisSpan *) lfirst(b))->number;

	return (first > second) - (first < second);
}

/* False, like an empty list, turns merging off. */
static List *
merge_spans(const Axis *axis, JsonbValue **values)
{
	JsonbValue *value = values[OPTION_AUTO_MERGE];
	List *spans = NIL;

	if (value == NULL || (value->type == jbvBool && !value->val.boolean))
		return NIL;
	foreach_ptr(char, text, strings_of(values, OPTION_AUTO_MERGE))
		spans = lappend(spans, axis_parse_span(axis, text, keys[OPTION_AUTO_MERGE]));
	list_sort(spans, axis_is_time(axis) ? by_interval : by_number);
	return spans;
}

void
options_parse(Model *model, Jsonb *options)
{
	JsonbValue **values = values_of(options);
	CubeOptions *parsed = &model->options;

	parsed->policy = policy_of(model, values);
	parsed->order = dimensions_named(model, strings_of(values, OPTION_ORDER));
	parsed->shard_by = shard_dimension(model, values[OPTION_SHARD_BY]);
	parsed->policy->is_sharded = parsed->shard_by >= 0;
	parsed->policy->unasked = unasked_dimensions(model, options);
	parsed->algorithm = algorithm_of(values[OPTION_ALGORITHM]);
	set_encodings(model, values[OPTION_ENCODINGS]);

	parsed->axis = axis_of(model, values);
	check_window(parsed);
	parsed->segment = span_of(parsed->axis, values, OPTION_SEGMENT);
	parsed->volatile_span = span_of(parsed->axis, values, OPTION_VOLATILE);
	parsed->retention = span_of(parsed->axis, values, OPTION_RETENTION);
	parsed->auto_merge_given = values[OPTION_AUTO_MERGE] != NULL;
	parsed->auto_merge = merge_spans(parsed->axis, values);

	parsed->keep_flat_table = flag_of(values, OPTION_KEEP_FLAT_TABLE, false);
	parsed->enabled = flag_of(values, OPTION_ENABLED, true);
	parsed->allow_stale = flag_of(values, OPTION_ALLOW_STALE, false);
	parsed->auto_refresh = options_auto_refresh(options);
}

Jsonb *
options_change(Jsonb *options, Jsonb *changes)
{
	JsonbValue **values = values_of(options);
	JsonbValue **changed = values_of(changes);

	foreach_ptr(JsonbPair, pair, json_pairs(changes ? json_root(changes) : NULL, "options"))
	{
		int option = name_find(json_string(&pair->key, "options"), keys, OPTION_COUNT);

		values[option] = changed[option];
	}
	return values_to_jsonb(values);
}

bool
options_differ_in_layout(Jsonb *a, Jsonb *b)
{
	return differ_in(a, b, 0, OPTION_ORDER);
}

Jsonb *
options_with_aliases(const Model *model, Jsonb *options)
{
	JsonbValue **values = values_of(options);
	JsonbParseState *output = NULL;
	bool changed = false;

	pushJsonbValue(&output, WJB_BEGIN_ARRAY, NULL);
	foreach_ptr(char, name, strings_of(values, OPTION_PARTITION_BY))
	{
		const char *qualified = partition_name_qualified(model, name);

		pushJsonbValue(&output, WJB_ELEM, json_from_string(qualified != NULL ? qualified : name));
		changed |= qualified != NULL;
	}
	values[OPTION_PARTITION_BY] =
		json_root(JsonbValueToJsonb(pushJsonbValue(&output, WJB_END_ARRAY, NULL)));
	return changed ? values_to_jsonb(values) : options;
}

Jsonb *
options_rename_column(const Model *model, Jsonb *options, Oid table, const char *from,
					  const char *to)
{
	JsonbValue **values = values_of(options);
	JsonbParseState *output = NULL;
	bool renamed = false;

	pushJsonbValue(&output, WJB_BEGIN_ARRAY, NULL);
	foreach_ptr(char, name, strings_of(values, OPTION_PARTITION_BY))
	{
		const char *after = partition_name_after(model, name, table, from, to);

		pushJsonbValue(&output, WJB_ELEM, json_from_string(after != NULL ? after : name));
		renamed |= after != NULL;
	}
	if (renamed)
		values[OPTION_PARTITION_BY] =
			json_root(JsonbValueToJsonb(pushJsonbValue(&output, WJB_END_ARRAY, NULL)));

	List *columns = options_policy_columns(model, options, true);

	foreach_node(TargetEntry, stored, columns)
	{
		const Var *column = (const Var *) stored->expr;

		if (column == NULL || model->sources[column->varno - 1].relid != table ||
			get_attnum(table, from) != column->varattno)
			continue;
		values[OPTION_POLICY_COLUMNS] = policy_columns_value(model, columns, column, to);
		renamed = true;
	}
	return renamed ? values_to_jsonb(values) : NULL;
}
