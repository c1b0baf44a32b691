/*
 * dialect.c
 *	  The filter and the computed columns of a Kylin model, which are in the SQL of Hive or Spark.
 *
 * We respell columns, strings, the types of casts and common functions, and leave the rest to
 * PostgreSQL's parser.  Operators keep PostgreSQL's meaning, as they do in the user's queries.
 */
#include "postgres.h"

#include <ctype.h>

#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "kylin/functions.h"
#include "kylin/translation.h"

#define BLANKS " \t\r\n"

/* Computed columns that each use the last one twice would double it every time. */
#define max_sql_bytes(text_bytes) (65536 + 64 * (text_bytes))

typedef struct Reader
{
	List *star;
	const char *owner; /* for messages */
	const char *text;
	const char *next;
	bool is_at_keyword; /* the next name is a unit of time or a type, and so no column */
	List *open;			/* the computed columns that are being read, the innermost last */
} Reader;

static void read_part(Reader *reader, StringInfo sql);
static const char *column_sql(const Reader *outer, StarColumn *column);

static void
refuse(const Reader *reader, const char *fault)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("%s of the Kylin model has %s", reader->owner, fault),
			errdetail("It is: %s", reader->text),
			reader->open == NIL ? errhint("Write one condition, as after WHERE.")
								: errhint("Write one expression of the model's columns."));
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

/* In either kind of quotes. */
static char *
read_string(Reader *reader)
{
	char quote = *reader->next;
	StringInfo text = makeStringInfo();

	for (const char *at = reader->next + 1; *at != '\0'; at++)
	{
		if (*at == quote && at[1] != quote)
		{
			reader->next = at + 1;
			return text->data;
		}
		if ((*at == quote || *at == '\\') && at[1] != '\0')
			append_escaped(text, *++at);
		else
			appendStringInfoChar(text, *at);
	}
	refuse(reader, "a string that does not end");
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

/* Unlike PostgreSQL's, Hive's comments do not nest. */
static void
skip_comment(Reader *reader, StringInfo sql)
{
	const char *end = strstr(reader->next + 2, "*/");

	if (end == NULL)
		refuse(reader, "a comment that does not end");
	appendStringInfoChar(sql, ' ');
	reader->next = end + 2;
}

/* Reads a list in parentheses, from the opening one, and returns the SQL of its members. */
static List *
read_list(Reader *reader)
{
	List *members = NIL;

	do
	{
		StringInfo member = makeStringInfo();

		reader->next++;
		read_part(reader, member);
		members = lappend(members, member->data);
	} while (*reader->next == ',');
	if (*reader->next != ')')
		refuse(reader, "parentheses that do not match");
	reader->next++;
	reader->is_at_keyword = false;
	return members;
}

static void
append_list(StringInfo sql, List *members)
{
	foreach_ptr(char, member, members)
		appendStringInfo(sql, "%c%s", foreach_current_index(member) == 0 ? '(' : ',', member);
	appendStringInfoChar(sql, ')');
}

static void
read_call(Reader *reader, StringInfo sql, const char *name)
{
	reader->is_at_keyword = kylin_call_starts_with_unit(kylin_name(name));

	List *arguments = read_list(reader);
	const char *respelled = kylin_call_sql(kylin_name(name), arguments);

	if (respelled != NULL)
		appendStringInfoString(sql, respelled);
	else
	{
		appendStringInfoString(sql, name);
		append_list(sql, arguments);
	}
}

/*
 * A function, or the type of a literal, may have the name of a column.  What is in double quotes
 * and names no column is a string.
 */
static void
read_name(Reader *reader, StringInfo sql, size_t length)
{
	const char *name = pnstrdup(reader->next, length);
	const char *after = reader->next + length + strspn(reader->next + length, " ");
	const StarTable *home = reader->open ? ((StarColumn *) llast(reader->open))->table : NULL;
	bool is_keyword = reader->is_at_keyword || *after == '\'';
	StarColumn *column = is_keyword ? NULL : star_find_column(reader->star, name, home);

	reader->is_at_keyword =
		pg_strcasecmp(name, "as") == 0 || (pg_strcasecmp(name, "interval") == 0 && *after == '\'');
	if (*after == '(')
	{
		name = pnstrdup(reader->next, after - reader->next);
		reader->next = after;
		read_call(reader, sql, name);
	}
	else if (column == NULL && *name == '"')
		appendStringInfoString(sql, quote_literal_cstr(read_string(reader)));
	else
	{
		appendStringInfoString(sql, column != NULL ? column_sql(reader, column) : name);
		reader->next += length;
	}
}

static void
read_token(Reader *reader, StringInfo sql)
{
	const char *next = reader->next;
	size_t length = name_length(next);

	if (length == 0 && *next != '\'' && strchr(BLANKS, *next) == NULL)
		reader->is_at_keyword = false;
	if (length > 0)
		read_name(reader, sql, length);
	else if (*next == ';')
		refuse(reader, "a semicolon");
	else if (*next == '(')
		append_list(sql, read_list(reader));
	else if (*next == '\'')
		appendStringInfoString(sql, quote_literal_cstr(read_string(reader)));
	else if (strncmp(next, "--", 2) == 0)
		reader->next += strcspn(next, "\n");
	else if (strncmp(next, "/*", 2) == 0)
		skip_comment(reader, sql);
	else if (strncmp(next, "==", 2) == 0)
		reader->next++;
	else
		appendStringInfoChar(sql, *reader->next++);
}

/* Up to the next comma or closing parenthesis of this depth. */
static void
read_part(Reader *reader, StringInfo sql)
{
	check_stack_depth();
	while (*reader->next != '\0' && *reader->next != ',' && *reader->next != ')')
	{
		CHECK_FOR_INTERRUPTS();
		read_token(reader, sql);
		if (sql->len > max_sql_bytes(reader->next - reader->text))
			refuse(reader, "too long an expression");
	}
}

static char *
read_whole(Reader *reader)
{
	StringInfo sql = makeStringInfo();

	reader->next = reader->text;
	for (read_part(reader, sql); *reader->next == ','; read_part(reader, sql))
		appendStringInfoChar(sql, *reader->next++);
	if (*reader->next != '\0')
		refuse(reader, "parentheses that do not match");
	return sql->data;
}

/* A computed column may use others, in any order. */
static const char *
column_sql(const Reader *outer, StarColumn *column)
{
	if (column->sql != NULL)
		return column->sql;

	Reader reader = {.star = outer->star,
					 .owner = psprintf("computed column \"%s\"", column->name),
					 .text = column->expression,
					 .open = lappend(list_copy(outer->open), column)};

	if (list_member_ptr(outer->open, column))
		refuse(&reader, "an expression that depends on itself");
	column->sql = psprintf("(%s)", read_whole(&reader));
	return column->sql;
}

void
translate_computed_columns(Translation *translation)
{
	foreach_ptr(StarTable, table, translation->star)
		foreach_ptr(StarColumn, column, table->computed)
			column_sql(&(Reader){.star = translation->star}, column);
}

char *
translate_filter(Translation *translation)
{
	Reader reader = {.star = translation->star,
					 .owner = "\"filter_condition\"",
					 .text = field_text(translation->model, "filter_condition")};
	char *sql = reader.text != NULL ? read_whole(&reader) : NULL;

	if (sql == NULL || sql[strspn(sql, BLANKS)] == '\0')
		return NULL;
	trial_check_filter(translation, sql);
	note(translation, "the filter becomes %s; only queries that have it use the cube", sql);
	return sql;
}
