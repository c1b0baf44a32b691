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
	int bits = type_parameter(measure, "hllc");

	if (measure->constant != NULL || measure->columns == NIL)
		refuse(measure, "one column or more");
	if (strcmp(measure->return_type, "bitmap") == 0)
	{
		add_aggregate(measure, "", exact);
		return;
	}
	if (bits == 0)
		refuse(measure, "the return type bitmap, or one such as hllc(14)");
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
	{"EXTENDED_COLUMN", translate_extended},
	{"RAW", translate_raw},
};

static int
find_translator(const char *function)
{
	const char *names[lengthof(translators)];

	for (size_t i = 0; i < lengthof(translators); i++)
		names[i] = translators[i].function;
	return name_require(function, names, lengthof(names), "Kylin measure type",
						ERRCODE_INVALID_PARAMETER_VALUE);
}

static void
read_parameter(KylinMeasure *measure, JsonbValue *parameter)
{
	const char *type = field_required_text(parameter, "type", "a parameter");
	char *value = field_required_text(parameter, "value", "a parameter");
	const char *digits = value + (*value == '-');

	if (pg_strcasecmp(type, "constant") != 0)
		measure->columns =
			lappend(measure->columns, star_column(measure->translation->star, value, NULL));
	else if (measure->constant == NULL && measure->columns == NIL &&
			 digits[strspn(digits, DIGITS ".")] == '\0')
		measure->constant = value;
	else
		refuse(measure, "columns, of which only the first may be replaced by a number");
}

void
translate_measures(Translation *translation)
{
	foreach_ptr(JsonbValue, entry, field_list(translation->cube, "measures"))
	{
		JsonbValue *function = field_required(entry, "function", "a measure");
		int found = find_translator(field_required_text(function, "expression", "a measure"));
		const char *return_type = field_text(function, "returntype");
		KylinMeasure measure = {.translation = translation,
								.name = field_required_text(entry, "name", "a measure"),
								.function = translators[found].function,
								.return_type = kylin_name(return_type ? return_type : "")};

		for (JsonbValue *parameter = field(function, "parameter"); parameter != NULL;
			 parameter = field(parameter, "next_parameter"))
			read_parameter(&measure, parameter);
		translators[found].translate(&measure);
	}
}
