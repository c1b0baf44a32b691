/*
 * axis_format.c
 *	  Dates written as digits, such as yyyyMMdd, that sort as the dates do.
 */
#include "postgres.h"

#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "model/axis_format.h"

static const struct
{
	int width;
	int lowest;
	int highest;
	const char *spellings[2]; /* the longer first */
} fields[FIELD_COUNT] = {
	[FIELD_YEAR] = {4, 1, 9999, {"yyyy"}},
	[FIELD_MONTH] = {2, 1, 12, {"mm"}},
	[FIELD_DAY] = {2, 1, 31, {"dd"}},
	[FIELD_HOUR] = {2, 0, 23, {"hh24", "hh"}},
	[FIELD_MINUTE] = {2, 0, 59, {"mm", "mi"}},
	[FIELD_SECOND] = {2, 0, 59, {"ss"}},
	[FIELD_FRACTION] = {3, 0, 999, {"sss", "ms"}},
};

/* The length of the field's name at the start of the text, or 0. */
static size_t
field_name_length(int field, const char *text)
{
	for (int i = 0; field < FIELD_COUNT && i < 2; i++)
	{
		const char *name = fields[field].spellings[i];

		if (name != NULL && pg_strncasecmp(text, name, strlen(name)) == 0)
			return strlen(name);
	}
	return 0;
}

static void
refuse_format(const char *text)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid partition format \"%s\"", text),
			errdetail("Values must sort as their dates do: the year first, then the month, and so "
					  "on, all in digits."),
			errhint("Use a format such as \"yyyyMMdd\" or \"yyyy-MM-dd HH:mm:ss\", or partition by "
					"a column of type date."));
}

DateFormat *
date_format_create(const char *text)
{
	DateFormat *format = palloc0(sizeof(DateFormat));

	if (strlen(text) > MAX_FORMAT_LENGTH - 1)
		refuse_format(text);
	for (const char *next = text; *next != '\0';)
	{
		size_t name_length = field_name_length(format->field_count, next);

		if (name_length > 0)
		{
			int width = fields[format->field_count].width;

			format->offsets[format->field_count++] = format->length;
			memset(format->pattern + format->length, '0', width);
			format->length += width;
			next += name_length;
		}
		else if (*next == '\'' || *next == '"')
			next++;
		else if (format->field_count > 0 && strchr("-/.:_, TZ", *next) != NULL)
			format->pattern[format->length++] = *next++;
		else
			refuse_format(text);
	}
	if (format->field_count == 0)
		refuse_format(text);
	return format;
}

bool
date_format_is_number(const DateFormat *format)
{
	return format->pattern[strspn(format->pattern, "0")] == '\0';
}

static bool
fits_pattern(const DateFormat *format, Bytes text)
{
	if (text.length != (size_t) format->length)
		return false;
	for (int i = 0; i < format->length; i++)
	{
		uint8 wanted = format->pattern[i];

		if (wanted == '0' ? text.data[i] < '0' || text.data[i] > '9' : text.data[i] != wanted)
			return false;
	}
	return true;
}

bool
date_format_read(const DateFormat *format, Bytes text, int64 *position)
{
	int values[FIELD_COUNT] = {[FIELD_MONTH] = 1, [FIELD_DAY] = 1};

	if (!fits_pattern(format, text))
		return false;
	for (int field = 0; field < format->field_count; field++)
	{
		values[field] = 0;
		for (int i = 0; i < fields[field].width; i++)
			values[field] = values[field] * 10 + text.data[format->offsets[field] + i] - '0';
		if (values[field] < fields[field].lowest || values[field] > fields[field].highest)
			return false;
	}
	if (values[FIELD_DAY] > day_tab[isleap(values[FIELD_YEAR])][values[FIELD_MONTH] - 1])
		return false;

	int64 day =
		date2j(values[FIELD_YEAR], values[FIELD_MONTH], values[FIELD_DAY]) - POSTGRES_EPOCH_JDATE;

	*position = (day * HOURS_PER_DAY + values[FIELD_HOUR]) * MINS_PER_HOUR + values[FIELD_MINUTE];
	return true;
}

char *
date_format_write(const DateFormat *format, int64 position)
{
	char *text = pstrdup(format->pattern);
	struct pg_tm tm;
	fsec_t fraction;

	if (timestamp2tm(position * USECS_PER_MINUTE, NULL, &tm, &fraction, NULL, NULL) != 0)
		elog(ERROR, "position " INT64_FORMAT " is no date", position);

	int values[FIELD_COUNT] = {tm.tm_year, tm.tm_mon, tm.tm_mday, tm.tm_hour, tm.tm_min};

	for (int field = 0; field < format->field_count; field++)
		for (int i = fields[field].width - 1; i >= 0; i--, values[field] /= 10)
			text[format->offsets[field] + i] = (char) ('0' + values[field] % 10);
	return text;
}
