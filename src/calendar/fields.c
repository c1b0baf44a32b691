/*
 * fields.c
 *	  The units that date_trunc(), extract() and to_char() name.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/datetime.h"

#include "calendar/fields.h"

#define DAYS_IN_WEEK 7
#define WEEK_UNIT                                                                                  \
	{                                                                                              \
		.width = DAYS_IN_WEEK * USECS_PER_DAY, .origin = 2 * USECS_PER_DAY                         \
	}

static const struct
{
	int number;
	bool truncates;
	Field field;
} fields[] = {
	{DTK_MINUTE, true, {{.width = USECS_PER_MINUTE}, MINS_PER_HOUR, true}},
	{DTK_HOUR, true, {{.width = USECS_PER_HOUR}, HOURS_PER_DAY, true}},
	{DTK_DAY, true, {{.width = USECS_PER_DAY}, 0, true}},
	{DTK_DOY, false, {.unit = {.width = USECS_PER_DAY}}},
	{DTK_DOW, false, {{.width = USECS_PER_DAY}, .cycle = DAYS_IN_WEEK}},
	{DTK_ISODOW, false, {{.width = USECS_PER_DAY}, .cycle = DAYS_IN_WEEK}},
	{DTK_WEEK, true, {WEEK_UNIT, 0, true}},
	{DTK_ISOYEAR, false, {.unit = WEEK_UNIT}},
	{DTK_MONTH, true, {{.months = 1}, MONTHS_PER_YEAR, true}},
	{DTK_QUARTER, true, {{.months = 3}, 4, true}},
	{DTK_YEAR, true, {{.months = MONTHS_PER_YEAR}, 0, true}},
	{DTK_DECADE, true, {.unit = {.months = MONTHS_PER_YEAR}}},
	{DTK_CENTURY, true, {.unit = {.months = MONTHS_PER_YEAR}}},
	{DTK_MILLENNIUM, true, {.unit = {.months = MONTHS_PER_YEAR}}},
};

int
field_number(const char *name)
{
	char *lower = downcase_truncate_identifier(name, (int) strlen(name), false);
	int number;
	int kind = DecodeUnits(0, lower, &number);

	if (kind == UNKNOWN_FIELD)
		kind = DecodeSpecial(0, lower, &number);
	return kind == UNITS || (kind == RESERV && number == DTK_EPOCH) ? number : -1;
}

static bool
find_field(int number, bool must_truncate, Field *field)
{
	for (size_t i = 0; i < lengthof(fields); i++)
	{
		if (fields[i].number != number || (must_truncate && !fields[i].truncates))
			continue;
		*field = fields[i].field;
		return true;
	}
	return false;
}

bool
field_extracted(int number, Field *field)
{
	return find_field(number, false, field);
}

bool
field_truncated(int number, Field *field)
{
	return find_field(number, true, field);
}

/* In capitals, with a blank for what is quoted.  A backslash would make that hard to tell. */
static char *
format_patterns(const char *format)
{
	char *patterns = pstrdup(format);
	bool has_escapes = strchr(format, '\\') != NULL;
	bool is_quoted = false;

	for (char *each = patterns; *each != '\0'; each++)
	{
		is_quoted ^= *each == '"' && !has_escapes;
		*each = (char) (is_quoted ? ' ' : pg_ascii_toupper(*each));
	}
	return patterns;
}

/* Patterns are sought at every position, so a mistake can only give a finer unit than needed. */
bool
format_unit(const char *format, Unit *unit)
{
	static const struct
	{
		const char *parts[8];
		Unit unit;
	} finest_first[] = {
		{{"SS", "MS", "US", "FF", "TZ", "OF"}, {0}},
		{{"MI"}, {.width = USECS_PER_MINUTE}},
		{{"HH"}, {.width = USECS_PER_HOUR}},
		{{"AM", "PM", "A.M.", "P.M."}, {.width = USECS_PER_DAY / 2}},
		{{"D", "J", "W", "I"}, {.width = USECS_PER_DAY}},
	};
	const char *patterns = format_patterns(format);

	for (size_t i = 0; i < lengthof(finest_first); i++)
	{
		*unit = finest_first[i].unit;
		for (const char *const *part = finest_first[i].parts; *part != NULL; part++)
			if (strstr(patterns, *part) != NULL)
				return unit->width > 0;
	}
	*unit = MONTHS_UNIT(strpbrk(patterns, "MQ") != NULL ? 1 : MONTHS_PER_YEAR);
	return true;
}
