/*
 * measures.c
 *	  The measures of a Kylin cube, as aggregates.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/names.h"
#include "kylin/translation.h"
#include "sketch/hll.h"
#include "sketch/top_n.h"

#define DIGITS "0123456789"

typedef struct KylinMeasure
{
	Translation *translation;
	char *name;
	const char *function;
	char *return_type; /* folded */
	char *constant;	   /* the first parameter, if it is a number */
	List *columns;	   /* the others */
} KylinMeasure;

static void
refuse(const KylinMeasure *measure, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid measure \"%s\" in the Kylin cube", measure->name),
			errhint("%s needs %s.", measure->function, expected));
}

static void
add_aggregate(const KylinMeasure *measure, const char *suffix, char *sql)
{
	Translation *translation = measure->translation;
	Output *output = palloc(sizeof(Output));

	foreach_ptr(Output, other, translation->measures)
		if (*suffix != '\0' && strcmp(other->sql, sql) == 0)
			return;
	*output = (Output){.name = psprintf("%s%s", kylin_name(measure->name), suffix), .sql = sql};
	translation->measures = lappend(translation->measures, output);
}

static char *
sketch(const KylinMeasure *measure, const char *aggregate)
{
	return quote_qualified_identifier(measure->translation->schema, aggregate);
}

/* One column, or a row of several. */
static char *
columns_sql(List *columns)
{
	StringInfo sql = makeStringInfo();

	foreach_ptr(StarColumn, column, columns)
		appendStringInfo(sql, "%s%s", sql->len > 0 ? ", " : "", column->sql);
	return list_length(columns) > 1 ? psprintf("(%s)", sql->data) : sql->data;
}

static char *
only_parameter(const KylinMeasure *measure)
{
	if (list_length(measure->columns) != (measure->constant == NULL))
		refuse(measure, "one parameter");
	return measure->constant != NULL ? measure->constant : columns_sql(measure->columns);
}

/* The first number in a type such as "hllc(10)", "hllc10" or "topn(100, 4)", or else 0. */
static int
type_parameter(const KylinMeasure *measure, const char *type)
{
	const char *number = measure->return_type + strcspn(measure->return_type, DIGITS);

	if (strncmp(measure->return_type, type, strlen(type)) != 0)
		return 0;
	return (int) Min(strtol(number, NULL, 10), PG_INT32_MAX);
}

static int
nearest_size(const KylinMeasure *measure, int size, int lowest, int highest)
{
	int nearest = Max(lowest, Min(size, highest));

	if (nearest != size)
		note(measure->translation, "measure \"%s\" gets the size %d, which is the nearest to %s",
			 measure->name, nearest, measure->return_type);
	return nearest;
}

static void
translate_count(const KylinMeasure *measure)
{
	add_aggregate(measure, "",
				  psprintf("count(%s)", measure->columns != NIL ? only_parameter(measure) : "*"));
}

static void
translate_plain(const KylinMeasure *measure)
{
	add_aggregate(measure, "", psprintf("%s(%s)", measure->function, only_parameter(measure)));
}

static void
translate_distinct(const KylinMeasure *measure)
{
	char *value = columns_sql(measure->columns);
	char *exact = psprintf("count(DISTINCT %s)", value);
	bool is_bitmap = strcmp(measure->return_type, "bitmap") == 0;
	int bits = is_bitmap ? HLL_MAX_BITS : type_parameter(measure, "hllc");

	if (measure->constant != NULL || measure->columns == NIL)
		refuse(measure, "one column or more");
	if (is_bitmap && list_length(measure->columns) == 1)
	{
		add_aggregate(measure, "", exact);
		return;
	}
	if (bits == 0)
		refuse(measure, "the return type bitmap, or one such as hllc(14)");
	if (is_bitmap)
		note(measure->translation,
			 "measure \"%s\" becomes a sketch: only one column can be counted exactly",
			 measure->name);
	bits = nearest_size(measure, bits, HLL_MIN_BITS, HLL_MAX_BITS);
	add_aggregate(
		measure, "",
		psprintf("%s(%s, %d)", sketch(measure, "cuboid_approx_count_distinct"), value, bits));
	if (list_length(measure->columns) > 1)
	{
		note(measure->translation, "measure \"%s\" answers cuboid_approx_count_distinct(%s, %d)",
			 measure->name, value, bits);
		return;
	}
	add_aggregate(measure, "_exact", exact);
	note(measure->translation, "measure \"%s\" is also stored exactly, to answer %s", measure->name,
		 exact);
}

static void
translate_top_n(const KylinMeasure *measure)
{
	List *keys = list_copy_tail(measure->columns, measure->constant == NULL);
	int n = type_parameter(measure, "topn");

	if (keys == NIL || n == 0)
		refuse(measure, "a summed column, key columns, and a return type such as topn(100)");
	n = nearest_size(measure, n, 1, TOP_N_MAX);

	const StarColumn *first = linitial(measure->columns);
	const char *weight = measure->constant != NULL ? measure->constant : first->sql;
	bool is_float =
		measure->constant == NULL && (first->type == FLOAT4OID || first->type == FLOAT8OID);
	char *arguments =
		psprintf("%s, %s%s, %d", columns_sql(keys), weight, is_float ? "::numeric" : "", n);

	add_aggregate(measure, "", psprintf("%s(%s)", sketch(measure, "cuboid_top_n"), arguments));
	if (measure->constant == NULL)
		add_aggregate(measure, "_sum", psprintf("SUM(%s)", weight));
	note(measure->translation,
		 "measure \"%s\" answers cuboid_top_n(%s); ORDER BY with LIMIT stays exact", measure->name,
		 arguments);
}

static void
translate_percentile(const KylinMeasure *measure)
{
	char *value = only_parameter(measure);

	add_aggregate(measure, "",
				  psprintf("%s(%s, 0.5)", sketch(measure, "cuboid_approx_percentile"), value));
	note(measure->translation, "measure \"%s\" answers cuboid_approx_percentile(%s, any fraction)",
		 measure->name, value);
}

static void
translate_set(const KylinMeasure *measure)
{
	add_aggregate(measure, "", psprintf("array_agg(DISTINCT %s)", only_parameter(measure)));
}

static void
translate_correlation(const KylinMeasure *measure)
{
	add_aggregate(measure, "",
				  psprintf(list_length(measure->columns) > 1 ? "corr%s" : "corr(%s)",
						   columns_sql(measure->columns)));
}

static void
translate_extended(const KylinMeasure *measure)
{
	if (list_length(measure->columns) < 2)
		refuse(measure, "a host column and then the extended column");
	add_extended_column(measure->translation, llast(measure->columns),
						list_delete_last(list_copy(measure->columns)));
}

static void
translate_raw(const KylinMeasure *measure)
{
	note(measure->translation, "measure \"%s\" is not stored: detail queries run on the tables",
		 measure->name);
}

static const struct
{
	const char *function;
	void (*translate)(const KylinMeasure *measure);
} translators[] = {
	{"COUNT", translate_count},
	{"SUM", translate_plain},
	{"MIN", translate_plain},
	{"MAX", translate_plain},
	{"COUNT_DISTINCT", translate_distinct},
	{"TOP_N", translate_top_n},
	{"PERCENTILE", translate_percentile},
	{"PERCENTILE_APPROX", translate_percentile},
	{"COLLECT_SET", translate_set},
	{"CORR", translate_correlation},
	{"EXTENDED_COLUMN", translate_extended},
	{"RAW", translate_raw},
};

static int
find_translator(const char *function)
{
	const char *names[lengthof(translators)];

	for (size_t i = 0; i < lengthof(translators); i++)
		names[i] = translators[i].function;
	return name_find(function, names, lengthof(names));
}

static void
read_parameter(KylinMeasure *measure, JsonbValue *parameter)
{
	const char *type = field_required_text(parameter, "type", "a parameter");
	char *value = field_required_text(parameter, "value", "a parameter");
	const char *digits = value + (*value == '-');

	if (strcmp(value, "*") == 0 && strcmp(measure->function, "COUNT") == 0)
		return;
	if (pg_strcasecmp(type, "constant") != 0)
		measure->columns =
			lappend(measure->columns, star_column(measure->translation->star, value, NULL));
	else if (measure->constant == NULL && measure->columns == NIL &&
			 digits[strspn(digits, DIGITS ".")] == '\0')
		measure->constant = value;
	else
		refuse(measure, "columns, of which only the first may be replaced by a number");
}

/* Why a cube cannot store the aggregates from "first" on, or NULL. */
static const char *
refusal_from(const Translation *translation, int first)
{
	const char *refusal = NULL;

	foreach_ptr(Output, output, list_copy_tail(translation->measures, first))
		if (refusal == NULL)
			refusal = trial_of_aggregate(translation, output->sql);
	return refusal;
}

/* Returns why nothing is stored for the measure, or NULL. */
static const char *
translate_measure(Translation *translation, char *name, JsonbValue *function)
{
	const char *type = field_required_text(function, "expression", "a measure");
	const char *return_type = field_text(function, "returntype");
	int found = find_translator(type);
	int first = list_length(translation->measures);

	if (found < 0)
		return psprintf("its type %s has no counterpart", type);

	KylinMeasure measure = {.translation = translation,
							.name = name,
							.function = translators[found].function,
							.return_type = kylin_name(return_type ? return_type : "")};

	for (JsonbValue *parameter = field(function, "parameter"); parameter != NULL;
		 parameter = field(parameter, "next_parameter"))
		read_parameter(&measure, parameter);
	foreach_ptr(JsonbValue, parameter, field_list(function, "parameters"))
		read_parameter(&measure, parameter);
	translators[found].translate(&measure);
	return refusal_from(translation, first);
}

/* Kylin 5 keeps deleted measures, and the internal sums that it makes a correlation of. */
static List *
listed_measures(const Translation *translation)
{
	JsonbValue *owner = translation->is_version_5 ? translation->model : translation->cube;
	const char *key = field_exists(owner, "all_measures") ? "all_measures" : "measures";
	List *entries = NIL;

	foreach_ptr(JsonbValue, entry, field_list(owner, key))
		if (!field_flag(entry, "tomb", false) && !field_is(entry, "type", "internal"))
			entries = lappend(entries, entry);
	return entries;
}

void
translate_measures(Translation *translation)
{
	foreach_ptr(JsonbValue, entry, listed_measures(translation))
	{
		JsonbValue *function = field_required(entry, "function", "a measure");
		char *name = field_required_text(entry, "name", "a measure");
		int measure_count = list_length(translation->measures);
		int note_count = list_length(translation->notes);
		const char *refusal = translate_measure(translation, name, function);

		if (refusal == NULL)
			continue;
		translation->measures = list_truncate(translation->measures, measure_count);
		translation->notes = list_truncate(translation->notes, note_count);
		note(translation, "measure \"%s\" is not stored: %s", name, refusal);
	}
}
