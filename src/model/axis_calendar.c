/*
 * axis_calendar.c
 *	  Arithmetic on positions, and bounds and lengths as text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "model/axis_calendar.h"
#include "model/axis_internal.h"

#define FIRST_MONDAY (INT64CONST(2) * MINUTES_PER_DAY)
#define END_MONTH (INT64CONST(10000) * MONTHS_PER_YEAR)

int64
timestamp_to_position(Timestamp timestamp)
{
	if (timestamp < FIRST_MINUTE * USECS_PER_MINUTE)
		return NULL_POSITION + 1;
	if (timestamp >= END_MINUTE * USECS_PER_MINUTE)
		return END_POSITION;
	return round_down(timestamp, USECS_PER_MINUTE) / USECS_PER_MINUTE;
}

static bool
is_finite(const Axis *axis, int64 position)
{
	if (axis->is_time)
		return position >= FIRST_MINUTE && position < END_MINUTE;
	return position != NULL_POSITION && position != END_POSITION;
}

static int64
clamp(int128 position)
{
	return (int64) Max(NULL_POSITION + 1, Min(position, END_POSITION));
}

/* Without its months. */
static int64
span_length(const AxisSpan *span)
{
	return span->number + (int64) span->interval.day * MINUTES_PER_DAY +
		   span->interval.time / USECS_PER_MINUTE;
}

/* Counted from January of the year 0. */
static int64
month_of(int64 position)
{
	int year, month, day;

	j2date((int) (round_down(position, MINUTES_PER_DAY) / MINUTES_PER_DAY) + POSTGRES_EPOCH_JDATE,
		   &year, &month, &day);
	return (int64) year * MONTHS_PER_YEAR + month - 1;
}

static int64
month_start(int64 month)
{
	int64 day = date2j((int) (month / MONTHS_PER_YEAR), (int) (month % MONTHS_PER_YEAR) + 1, 1);

	return (day - POSTGRES_EPOCH_JDATE) * MINUTES_PER_DAY;
}

/* A day that the new month lacks becomes its last. */
static int64
add_months(int64 position, int128 months)
{
	int64 from = month_of(position);
	int64 to = (int64) Max(0, Min(from + months, END_MONTH));
	int64 result = month_start(to) + position - month_start(from);

	while (result >= month_start(to + 1))
		result -= MINUTES_PER_DAY;
	return result;
}

/* A multiple of a long span that axis_floor() gives may lie before the year 1. */
static bool
is_early_multiple(const Axis *axis, int64 position, const AxisSpan *span)
{
	if (!axis->is_time || position >= FIRST_MINUTE)
		return false;
	return position >=
		   (span->interval.month != 0 ? month_start(0) : FIRST_MINUTE - span_length(span));
}

int64
axis_add(const Axis *axis, int64 position, const AxisSpan *span, int64 times)
{
	if (!is_finite(axis, position) && !is_early_multiple(axis, position, span))
		return position;
	if (span->interval.month != 0)
		position = add_months(position, (int128) span->interval.month * times);
	position = clamp(position + (int128) span_length(span) * times);
	if (is_finite(axis, position))
		return position;
	return position < 0 ? NULL_POSITION + 1 : END_POSITION;
}

int64
axis_floor(const Axis *axis, int64 position, const AxisSpan *span)
{
	if (!is_finite(axis, position))
		return position;
	if (span->interval.month != 0)
		return month_start(round_down(month_of(position), span->interval.month));

	int64 length = span_length(span);
	int64 rest = (position - (axis->is_time ? FIRST_MONDAY : 0)) % length;

	return clamp((int128) position - (rest < 0 ? rest + length : rest));
}

int64
axis_step_up(const Axis *axis, int64 position)
{
	int64 floor = axis_floor(axis, position, &axis->step);

	return floor == position ? position : axis_add(axis, floor, &axis->step, 1);
}

/* Reads the axis's own format, and the years and months that the server's types refuse. */
static bool
read_short_bound(const Axis *axis, const char *bound, int64 *position)
{
	static const char *const formats[] = {"yyyy", "yyyyMM", "yyyy-MM", "yyyy/MM"};
	Bytes text = bytes_of(bound, strlen(bound));

	if (axis->format != NULL && date_format_read(axis->format, text, position))
		return true;
	for (size_t i = 0; i < lengthof(formats); i++)
		if (date_format_read(date_format_create(formats[i]), text, position))
			return true;
	return false;
}

int64
axis_parse(const Axis *axis, const char *bound)
{
	int64 position;

	if (pg_strcasecmp(bound, "null") == 0)
		return NULL_POSITION;
	if (pg_strcasecmp(bound, "-infinity") == 0)
		return NULL_POSITION + 1;
	if (pg_strcasecmp(bound, "infinity") == 0)
		return END_POSITION;
	if (!axis->is_time)
		return clamp(pg_strtoint64(bound));
	if (read_short_bound(axis, bound, &position))
		bound = date_format_write(date_format_create("yyyy-MM-dd HH:mm"), position);

	position = timestamp_to_position(DatumGetTimestamp(DirectFunctionCall3(
		axis->type == TIMESTAMPTZOID ? timestamptz_in : timestamp_in, CStringGetDatum(bound),
		ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1))));
	return list_length(axis->columns) == 1 ? axis_step_up(axis, position) : position;
}

char *
axis_show(const Axis *axis, int64 position)
{
	if (position == NULL_POSITION)
		return pstrdup("null");
	if (!is_finite(axis, position) || position == NULL_POSITION + 1)
		return pstrdup(position < 0 ? "-infinity" : "infinity");
	if (!axis->is_time)
		return psprintf(INT64_FORMAT, position);

	bool zoned = axis->type == TIMESTAMPTZOID;
	bool timed = zoned || position % MINUTES_PER_DAY != 0;
	char *text =
		date_format_write(date_format_create(timed ? "yyyy-MM-dd HH:mm" : "yyyy-MM-dd"), position);

	return zoned ? psprintf("%s+00", text) : text;
}

static bool
is_whole_minutes(const Interval *interval)
{
	return interval->month >= 0 && interval->day >= 0 && interval->time >= 0 &&
		   interval->time % USECS_PER_MINUTE == 0 &&
		   (interval->month > 0 || interval->day > 0 || interval->time > 0);
}

static void
name_option(void *what)
{
	errcontext("option \"%s\"", (const char *) what);
}

Interval *
interval_parse(const char *text, const char *what)
{
	ErrorContextCallback context = {error_context_stack, name_option, (void *) what};
	bool bare_unit = isalpha((unsigned char) text[0]) && strpbrk(text, "0123456789") == NULL;

	error_context_stack = &context;

	Datum interval =
		DirectFunctionCall3(interval_in, CStringGetDatum(bare_unit ? psprintf("1 %s", text) : text),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	error_context_stack = context.previous;
	return DatumGetIntervalP(interval);
}

AxisSpan *
axis_parse_span(const Axis *axis, const char *text, const char *what)
{
	AxisSpan *span = palloc0(sizeof(AxisSpan));

	if (axis->is_time)
		span->interval = *interval_parse(text, what);
	else if (text[strspn(text, " +-0123456789")] == '\0')
		span->number = pg_strtoint64(text);

	if (axis->is_time ? !is_whole_minutes(&span->interval) : span->number <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid length \"%s\" for \"%s\"", text, what),
				axis->is_time
					? errhint("Give a positive interval of whole minutes, such as \"7 days\".")
					: errhint("Give a positive integer, or set \"partition_format\" if the "
							  "partition column holds dates."));
	return span;
}
