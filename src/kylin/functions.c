/*
 * functions.c
 *	  The functions of Hive and Spark that PostgreSQL spells another way.
 *
 * A cube serves a query that has the same expression, so each is respelled as a user of PostgreSQL
 * would write it.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/stringinfo.h"

#include "base/compat.h"
#include "kylin/descriptor.h"
#include "kylin/functions.h"

static const struct
{
	const char *name;
	int arguments;
	const char *sql; /* %1 is the first argument */
} patterns[] = {
	{"year", 1, "extract(year FROM %1)"},
	{"quarter", 1, "extract(quarter FROM %1)"},
	{"month", 1, "extract(month FROM %1)"},
	{"week", 1, "extract(week FROM %1)"},
	{"weekofyear", 1, "extract(week FROM %1)"},
	{"day", 1, "extract(day FROM %1)"},
	{"dayofmonth", 1, "extract(day FROM %1)"},
	{"dayofyear", 1, "extract(doy FROM %1)"},
	{"dayofweek", 1, "(extract(dow FROM %1) + 1)"},
	{"hour", 1, "extract(hour FROM %1)"},
	{"minute", 1, "extract(minute FROM %1)"},
	{"second", 1, "floor(extract(second FROM %1))"},
	{"date", 1, "CAST(%1 AS date)"},
	{"to_date", 1, "CAST(%1 AS date)"},
	{"datediff", 2, "(CAST(%1 AS date) - CAST(%2 AS date))"},
	{"date_add", 2, "(CAST(%1 AS date) + (%2))"},
	{"date_sub", 2, "(CAST(%1 AS date) - (%2))"},
	{"nvl", 2, "coalesce(%1, %2)"},
	{"ifnull", 2, "coalesce(%1, %2)"},
	{"if", 3, "CASE WHEN %1 THEN %2 ELSE %3 END"},
	{"instr", 2, "strpos(%1, %2)"},
	{"ucase", 1, "upper(%1)"},
	{"lcase", 1, "lower(%1)"},
};

static const char *const types[][2] = {
	{"string", "text"},	   {"double", "float8"}, {"float", "real"},	  {"tinyint", "smallint"},
	{"short", "smallint"}, {"long", "bigint"},	 {"binary", "bytea"},
};

static const struct
{
	const char *name;
	const char *interval;
	int seconds; /* 0 if they vary */
} units[] = {
	{"second", "1 second", 1},	{"minute", "1 minute", 60}, {"hour", "1 hour", 3600},
	{"day", "1 day", 86400},	{"week", "7 days", 604800}, {"month", "1 month", 0},
	{"quarter", "3 months", 0}, {"year", "1 year", 0},
};

static char *
fill_in(const char *pattern, List *arguments)
{
	StringInfo sql = makeStringInfo();

	for (const char *at = pattern; *at != '\0'; at++)
		if (*at == '%')
			appendStringInfoString(sql, list_nth(arguments, *++at - '1'));
		else
			appendStringInfoChar(sql, *at);
	return sql->data;
}

/* The word that the SQL ends with, which may be quoted as a string. */
static char *
last_word(const char *sql, int *start)
{
	int end = (int) strlen(sql);

	while (end > 0 && strchr(" \t\r\n'", sql[end - 1]) != NULL)
		end--;
	for (*start = end; *start > 0 && isalpha((unsigned char) sql[*start - 1]);)
		(*start)--;
	return kylin_name(pnstrdup(sql + *start, end - *start));
}

static char *
cast_sql(const char *argument)
{
	int start;
	const char *type = last_word(argument, &start);

	for (size_t i = 0; i < lengthof(types); i++)
		if (strcmp(type, types[i][0]) == 0)
			return psprintf("CAST(%.*s%s)", start, argument, types[i][1]);
	return NULL;
}

/* PostgreSQL's concat() is not immutable, and skips a NULL where Spark's returns one. */
static char *
concat_sql(List *arguments)
{
	StringInfo sql = makeStringInfo();

	foreach_ptr(char, argument, arguments)
		appendStringInfo(sql, "%sCAST(%s AS text)", sql->len > 0 ? " || " : "(", argument);
	appendStringInfoChar(sql, ')');
	return sql->data;
}

/* Spark reads the position 0 as 1, and counts a negative one from the end. */
static char *
substring_sql(List *arguments)
{
	const char *position = lsecond(arguments);
	bool has_length = list_length(arguments) == 3;

	if (strcmp(position, "0") == 0)
		return fill_in(has_length ? "substr(%1, 1, %3)" : "substr(%1, 1)", arguments);
	if (*position != '-' || position[1 + strspn(position + 1, "0123456789")] != '\0')
		return NULL;
	return fill_in(has_length ? "substr(%1, length(%1) + 1 %2, %3)"
							  : "substr(%1, length(%1) + 1 %2)",
				   arguments);
}

static char *
timestamp_sql(bool is_difference, List *arguments)
{
	int start;
	const char *unit = last_word(linitial(arguments), &start);

	for (size_t i = 0; i < lengthof(units); i++)
	{
		if (strcmp(unit, units[i].name) != 0)
			continue;
		if (!is_difference)
			return fill_in(psprintf("(%%3 + (%%2) * interval '%s')", units[i].interval), arguments);
		if (units[i].seconds > 0)
			return fill_in(psprintf("trunc(extract(epoch FROM CAST(%%3 AS timestamp) - "
									"CAST(%%2 AS timestamp)) / %d)",
									units[i].seconds),
						   arguments);
	}
	return NULL;
}

char *
kylin_call_sql(const char *name, List *written)
{
	int count = list_length(written);
	List *arguments = NIL;

	foreach_ptr(char, argument, written)
		arguments = lappend(arguments, argument + strspn(argument, " \t\r\n"));
	for (size_t i = 0; i < lengthof(patterns); i++)
		if (strcmp(name, patterns[i].name) == 0 && count == patterns[i].arguments)
			return fill_in(patterns[i].sql, arguments);
	if (strcmp(name, "cast") == 0 && count == 1)
		return cast_sql(linitial(arguments));
	if (strcmp(name, "concat") == 0)
		return concat_sql(arguments);
	if ((strcmp(name, "substr") == 0 || strcmp(name, "substring") == 0) &&
		(count == 2 || count == 3))
		return substring_sql(arguments);
	if ((strcmp(name, "timestampadd") == 0 || strcmp(name, "timestampdiff") == 0) && count == 3)
		return timestamp_sql(strcmp(name, "timestampdiff") == 0, arguments);
	return NULL;
}

bool
kylin_call_starts_with_unit(const char *name)
{
	return strcmp(name, "extract") == 0 || strcmp(name, "timestampadd") == 0 ||
		   strcmp(name, "timestampdiff") == 0;
}
