/*
 * partitioning.c
 *	  Kylin's partition column, and how it merges and drops segments, as options.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"

#include "base/compat.h"
#include "kylin/options.h"
#include "base/names.h"
#include "query/expr.h"

#define MERGE_RANGES "auto_merge_time_ranges"
#define MS_PER_SECOND 1000.0
#define MS_PER_DAY (SECS_PER_DAY * MS_PER_SECOND)

/* Kylin 5's lengths of time. */
static const struct
{
	const char *word;
	int months;
	int hours; /* for a partition column that is a number, or if there are no months */
} periods[] = {
	{"HOUR", 0, 1},		 {"SIX_HOUR", 0, 6},	{"HALF_DAY", 0, 12},	 {"DAY", 0, 24},
	{"WEEK", 0, 7 * 24}, {"MONTH", 1, 30 * 24}, {"QUARTER", 3, 91 * 24}, {"YEAR", 12, 365 * 24},
};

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
		return json_string_text(dimension->name);
	foreach_ptr(Output, other, list_concat_copy(translation->stored, translation->derived))
		if (pg_strcasecmp(other->name, column->name) == 0)
			return json_string_text(psprintf("%s.%s", column->table->alias, column->name));
	return json_string_text(column->name);
}

/*
 * A length in milliseconds; NULL for none.  Here and below, "tick" is the milliseconds in one unit
 * of a partition column that is a plain number, and 0 for any other.
 */
static char *
span(double length, double tick)
{
	if (length <= 0)
		return NULL;
	if (tick > 0)
		return psprintf("%.0f", ceil(length / tick));
	if (fmod(length, MS_PER_DAY) == 0)
		return psprintf("\"%.0f days\"", length / MS_PER_DAY);
	return psprintf("\"%.0f minutes\"", ceil(length / (SECS_PER_MINUTE * MS_PER_SECOND)));
}

static char *
period_span(const char *word, int count, double tick)
{
	const char *words[lengthof(periods)];

	for (size_t i = 0; i < lengthof(periods); i++)
		words[i] = periods[i].word;

	int found =
		name_require(word, words, lengthof(words), "time range", ERRCODE_INVALID_PARAMETER_VALUE);

	if (tick == 0 && count > 0 && periods[found].months > 0)
		return psprintf("\"%.0f months\"", (double) count * periods[found].months);
	return span((double) count * periods[found].hours * SECS_PER_HOUR * MS_PER_SECOND, tick);
}

/* Up to Kylin 4 a range is a number, and in Kylin 5 an object whose keys start with its own. */
static char *
range_span(const Translation *translation, const char *key, double tick)
{
	JsonbValue *length = field(translation->cube, key);
	JsonbValue *range = field(field(translation->model, "segment_config"), key);

	if (length != NULL)
		return span(json_number(length, key), tick);
	if (!field_flag(range, psprintf("%s_enabled", key), false))
		return NULL;
	return period_span(field_required_text(range, psprintf("%s_type", key), "a range"),
					   field_integer(range, psprintf("%s_number", key)), tick);
}

/* NULL where Kylin 5 leaves it to the project, whose settings we do not have. */
static char *
merge_spans(const Translation *translation, double tick)
{
	JsonbValue *settings = field(translation->model, "segment_config");
	List *spans = NIL;

	if (!field_flag(settings, "auto_merge_enabled", true))
		return "[]";
	foreach_ptr(JsonbValue, word, field_list(settings, MERGE_RANGES))
		spans = lappend(spans, period_span(json_string(word, MERGE_RANGES), 1, tick));
	foreach_ptr(JsonbValue, value, field_list(translation->cube, MERGE_RANGES))
		if (json_number(value, MERGE_RANGES) > 0)
			spans = lappend(spans, span(json_number(value, MERGE_RANGES), tick));
	return translation->is_version_5 ? json_array_text(spans) : json_enclose(spans, "[]");
}

static void
put_spans(Translation *translation, List **options, double tick)
{
	option_offer(translation, options, "auto_merge", merge_spans(translation, tick), MERGE_RANGES);
	option_offer(translation, options, "volatile", range_span(translation, "volatile_range", tick),
				 "volatile_range");
	option_offer(translation, options, "retention",
				 range_span(translation, "retention_range", tick), "retention_range");
}

static char *
partition_columns(Translation *translation, const StarColumn *date, const char *time_name)
{
	const StarColumn *time = time_name != NULL ? fact_column(translation, time_name) : NULL;

	if (time != NULL && time->type == TIMEOID && date->type == DATEOID)
		return json_array_text(
			list_make2(partition_name(translation, date), partition_name(translation, time)));
	if (time_name != NULL)
		note(translation, "partition time column \"%s\" is ignored: segments follow %s alone",
			 time_name, date->sql);
	return partition_name(translation, date);
}

/* An integer holds milliseconds unless its format says otherwise, or is all digits. */
static double
tick_of(const char *format)
{
	if (pg_strcasecmp(format, "TIMESTAMP SECOND") == 0)
		return MS_PER_SECOND;
	return format[strspn(format, "yYMmdDHhsS")] != '\0' ? 1 : 0;
}

static void
put_axis(Translation *translation, List **options, const StarColumn *date, JsonbValue *partition)
{
	const char *given = field_text(partition, "partition_date_format");
	const char *format = given != NULL ? given : "yyyy-MM-dd";
	bool is_integer = type_is_integer(date->type);
	bool is_text = date->type == TEXTOID || date->type == VARCHAROID || date->type == BPCHAROID;
	double tick = is_integer ? tick_of(format) : 0;
	List *axis = NIL;

	if (is_text || (is_integer && tick == 0))
		json_put(&axis, "partition_format", json_string_text(format));

	const char *refusal =
		option_refusal(translation, axis, "partition_by", partition_name(translation, date));

	if (refusal != NULL)
	{
		note(translation, "the cube is not partitioned: %s", refusal);
		return;
	}
	json_put(&axis, "partition_by",
			 partition_columns(translation, date, field_text(partition, "partition_time_column")));
	put_spans(translation, &axis, tick);
	*options = list_concat(*options, axis);
}

void
put_partitioning(Translation *translation, List **options)
{
	JsonbValue *partition = field(translation->model, "partition_desc");
	const char *name = field_text(partition, "partition_date_column");
	const char *builder = field_text(partition, "partition_condition_builder");
	bool is_split = builder != NULL && strstr(kylin_name(builder), "yearmonthday") != NULL;
	const StarColumn *date = name != NULL && !is_split ? fact_column(translation, name) : NULL;

	if (date != NULL && date->expression == NULL)
		put_axis(translation, options, date, partition);
	else if (name != NULL)
		note(translation, "the cube is not partitioned: its date is not one fact column");
}
