/*
 * filter.c
 *	  The filter of a Kylin model, which is written in Hive's SQL.
 *
 * We respell its columns and its strings, and leave the rest to PostgreSQL's parser.
 */
#include "postgres.h"

#include <ctype.h>

#include "utils/builtins.h"

#include "kylin/translation.h"

static void
refuse(const char *filter, const char *fault)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("\"filter_condition\" of the Kylin model has %s", fault),
			errdetail("It is: %s", filter), errhint("Write one condition, as after WHERE."));
}

static void
append_escaped(StringInfo text, char escaped)
{
	static const char letters[] = "nrt";
	const char *letter = strchr(letters, escaped);

	/* These two keep their backslash for LIKE. */
	if (escaped == '%' || escaped == '_')
		appendStringInfoChar(text, '\\');
	appendStringInfoChar(text, letter != NULL ? "\n\r\t"[letter - letters] : escaped);
}

/* Reads a string in either kind of quotes, and leaves *next after it. */
static char *
read_string(const char *filter, const char **next)
{
	char quote = **next;
	StringInfo text = makeStringInfo();

	for (const char *at = *next + 1; *at != '\0'; at++)
	{
		if (*at == quote && at[1] != quote)
		{
			*next = at + 1;
			return text->data;
		}
		if ((*at == quote || *at == '\\') && at[1] != '\0')
			append_escaped(text, *++at);
		else
			appendStringInfoChar(text, *at);
	}
	refuse(filter, "a string that does not end");
	return NULL;
}

static bool
is_name_part(char c)
{
	return isalnum((unsigned char) c) || IS_HIGHBIT_SET(c) || c == '_' || c == '.' || c == '`';
}

/* The length of a name with all its qualifiers, any of which may be in double quotes. */
static size_t
name_length(const char *start)
{
	const char *end = start;

	while (is_name_part(*end) || (*end == '"' && (end == start || end[-1] == '.')))
	{
		const char *closing = *end == '"' || *end == '`' ? strchr(end + 1, *end) : NULL;

		end = (closing != NULL ? closing : end) + 1;
	}
	return end - start;
}

/* A function, or the type of a literal, may have the name of a column. */
static const StarColumn *
column_at(List *star, const char *start, size_t length)
{
	char after = start[length + strspn(start + length, " ")];

	if (length == 0 || after == '(' || after == '\'')
		return NULL;
	return star_find_column(star, pnstrdup(start, length), NULL);
}

/* Returns the text after the comment.  Unlike PostgreSQL's, Hive's do not nest. */
static const char *
skip_comment(StringInfo sql, const char *filter, const char *start)
{
	const char *end = strstr(start + 2, "*/");

	if (end == NULL)
		refuse(filter, "a comment that does not end");
	appendStringInfoChar(sql, ' ');
	return end + 2;
}

/* Returns the text after the token. */
static const char *
append_token(StringInfo sql, List *star, const char *filter, const char *next)
{
	size_t length = name_length(next);
	const StarColumn *column = column_at(star, next, length);

	if (column != NULL)
		appendStringInfoString(sql, column->sql);
	else if (*next == '\'' || *next == '"')
	{
		appendStringInfoString(sql, quote_literal_cstr(read_string(filter, &next)));
		return next;
	}
	else if (strncmp(next, "--", 2) == 0)
		return next + strcspn(next, "\n");
	else if (strncmp(next, "/*", 2) == 0)
		return skip_comment(sql, filter, next);
	else if (strncmp(next, "==", 2) == 0)
		return next + 1;
	else
		appendBinaryStringInfo(sql, next, (int) (length = Max(length, 1)));
	return next + length;
}

char *
translate_filter(Translation *translation)
{
	const char *filter = field_text(translation->model, "filter_condition");
	StringInfo sql = makeStringInfo();
	int depth = 0;

	if (filter == NULL)
		return NULL;
	for (const char *next = filter; *next != '\0' && depth >= 0;)
	{
		if (*next == ';')
			refuse(filter, "a semicolon");
		depth += (*next == '(') - (*next == ')');
		next = append_token(sql, translation->star, filter, next);
	}
	if (depth != 0)
		refuse(filter, "parentheses that do not match");
	if (sql->data[strspn(sql->data, " \t\r\n")] == '\0')
		return NULL;
	trial_check_filter(translation, sql->data);
	note(translation, "the filter becomes %s; only queries that have it use the cube", sql->data);
	return sql->data;
}
