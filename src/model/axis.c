/*
 * axis.c
 *	  From values of the partition column to positions, and back.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "model/axis.h"
#include "model/axis_internal.h"
#include "query/expr.h"

static bool
is_string(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

static AxisSpan
format_step(const DateFormat *format)
{
	switch (format->field_count - 1)
	{
		case FIELD_YEAR:
			return *MONTHS(MONTHS_PER_YEAR);
		case FIELD_MONTH:
			return *MONTHS(1);
		case FIELD_DAY:
			return *DAYS(1);
		case FIELD_HOUR:
			return (AxisSpan){.interval.time = USECS_PER_HOUR};
		default:
			return (AxisSpan){.interval.time = USECS_PER_MINUTE};
	}
}

static void
use_format(Axis *axis, const char *format)
{
	if (format == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a partition column of type %s needs a format", format_type_be(axis->type)),
				errhint("Set the option \"partition_format\", such as to \"yyyy-MM-dd\"."));
	axis->format_text = pstrdup(format);
	axis->format = date_format_create(format);
	axis->step = format_step(axis->format);
	if (type_is_integer(axis->type) && !date_format_is_number(axis->format))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition format \"%s\" does not fit a column of type %s", format,
					   format_type_be(axis->type)),
				errhint("Use a format of digits alone, such as \"yyyyMMdd\"."));
}

static void
check_time_column(const Axis *axis)
{
	if (list_length(axis->columns) > MAX_AXIS_COLUMNS || axis->step.interval.day != 1 ||
		getBaseType(exprType(lsecond(axis->columns))) != TIMEOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("several partition columns must be a date and then a time"),
				errhint("Name one column, or a date column and a column of type time."));
}

Axis *
axis_create(List *columns, const char *format)
{
	Axis *axis = palloc0(sizeof(Axis));

	axis->columns = columns;
	axis->type = getBaseType(exprType(linitial(columns)));
	axis->collation = exprCollation(linitial(columns));
	axis->format_text = "";
	axis->is_time = !type_is_integer(axis->type) || format != NULL;

	if (!axis->is_time)
		axis->step.number = 1;
	else if (axis->type == DATEOID)
		axis->step = *DAYS(1);
	else if (axis->type == TIMESTAMPOID || axis->type == TIMESTAMPTZOID)
		axis->step.interval.time = USECS_PER_MINUTE;
	else if (type_is_integer(axis->type) || is_string(axis->type))
		use_format(axis, format);
	else
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("cannot partition a cube by a column of type %s", format_type_be(axis->type)),
			errhint("Use a date, a timestamp, an integer, or text that holds a date."));
	if (list_length(columns) > 1)
		check_time_column(axis);

	axis->first = axis->is_time ? FIRST_MINUTE : NULL_POSITION + 1;
	axis->last = axis->is_time ? axis_floor(axis, END_MINUTE - 1, &axis->step) : END_POSITION - 1;
	return axis;
}

List *
axis_columns(const Axis *axis)
{
	return axis->columns;
}

bool
axis_is_time(const Axis *axis)
{
	return axis->is_time;
}

const char *
axis_format(const Axis *axis)
{
	return axis->format_text;
}

static Const *
word_const(Oid type, Datum value)
{
	return makeConst(type, -1, InvalidOid, get_typlen(type), value, false, true);
}

Const *
axis_value_at(const Axis *axis, int64 position)
{
	if (!axis->is_time)
		return word_const(INT8OID, Int64GetDatum(position));
	if (axis->type == DATEOID)
		return word_const(DATEOID, DateADTGetDatum((DateADT) (position / MINUTES_PER_DAY)));
	if (axis->format == NULL)
		return word_const(axis->type, TimestampGetDatum(position * USECS_PER_MINUTE));

	char *text = date_format_write(axis->format, position);

	if (type_is_integer(axis->type))
		return word_const(INT8OID, Int64GetDatum(pg_strtoint64(text)));
	return makeConst(axis->type == BPCHAROID ? BPCHAROID : TEXTOID, -1, axis->collation, -1,
					 CStringGetTextDatum(text), false, false);
}

static int64
integer_of(const Axis *axis, Datum value)
{
	if (axis->type == INT2OID)
		return DatumGetInt16(value);
	if (axis->type == INT4OID || axis->type == DATEOID)
		return DatumGetInt32(value);
	return DatumGetInt64(value);
}

/* Compares a value of the first column with the least one at a position. */
static int
compare_with_position(const Axis *axis, Datum value, int64 position)
{
	Const *least = axis_value_at(axis, position);

	if (is_string(axis->type))
		return DatumGetInt32(
			DirectFunctionCall2Coll(axis->type == BPCHAROID ? bpcharcmp : bttextcmp,
									axis->collation, value, least->constvalue));

	int64 a = integer_of(axis, value);
	int64 b = axis->type == DATEOID ? DatumGetDateADT(least->constvalue)
									: DatumGetInt64(least->constvalue);

	return (a > b) - (a < b);
}

/* A value that is no date, such as 0 or 99999999, goes with the last date that sorts before it. */
static int64
search_position(const Axis *axis, Datum value)
{
	int64 low = axis->first;
	int64 high = axis->last;

	if (compare_with_position(axis, value, low) <= 0)
		return low;
	if (compare_with_position(axis, value, high) >= 0)
		return high;
	while (low < high)
	{
		int64 middle = axis_step_up(axis, low + (high - low + 1) / 2);

		if (compare_with_position(axis, value, middle) >= 0)
			low = middle;
		else
			high = axis_floor(axis, middle - 1, &axis->step);
	}
	return low;
}

/* Callers have many rows, and some have no memory context for each. */
static int64
search_position_in_scratch(const Axis *axis, Datum value)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid axis search", 0, 8192, 8192);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	int64 position = search_position(axis, value);

	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
	return position;
}

static bool
read_formatted(const Axis *axis, Datum value, int64 *position)
{
	if (type_is_integer(axis->type))
	{
		char digits[MAXINT8LEN + 1];
		int length = pg_lltoa(integer_of(axis, value), digits);

		return date_format_read(axis->format, bytes_of(digits, length), position);
	}

	text *string = DatumGetTextPP(value);
	Bytes bytes = bytes_of(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));

	if (axis->type == BPCHAROID)
		bytes.length = bpchartruelen(VARDATA_ANY(string), (int) bytes.length);

	bool valid = date_format_read(axis->format, bytes, position);

	if (PointerGetDatum(string) != value)
		pfree(string);
	return valid;
}

static int64
first_column_position(const Axis *axis, Datum value)
{
	int64 position;

	if (axis->format != NULL)
		return read_formatted(axis, value, &position) ? position
													  : search_position_in_scratch(axis, value);

	position = integer_of(axis, value);
	if (axis->type == DATEOID)
		position *= MINUTES_PER_DAY;
	else if (axis->is_time)
		position = timestamp_to_position(position);
	return Max(axis->first, Min(position, axis->last));
}

int64
axis_position(const Axis *axis, const Datum *values, const bool *nulls)
{
	if (nulls[0])
		return NULL_POSITION;

	int64 position = first_column_position(axis, values[0]);

	/* A day takes 24:00 into its last minute, and a NULL time into its first. */
	if (list_length(axis->columns) > 1 && !nulls[1])
		position += Min(DatumGetTimeADT(values[1]) / USECS_PER_MINUTE, MINUTES_PER_DAY - 1);
	return position;
}

Range
axis_cover(const Axis *axis, Datum lower, Datum upper, bool upper_included)
{
	int64 end = first_column_position(axis, upper);

	if (upper_included || end == axis->first || compare_with_position(axis, upper, end) > 0)
		end = axis_add(axis, end, &axis->step, 1);
	return (Range){first_column_position(axis, lower), end};
}

Range
axis_times(const Axis *axis, Range range)
{
	Range times = {DT_NOBEGIN, DT_NOEND};

	Assert(axis->is_time && axis->format == NULL);
	if (range.start > axis->first)
		times.start =
			axis_floor(axis, Min(range.start, axis->last), &axis->step) * USECS_PER_MINUTE;
	if (range.end <= axis->last)
		times.end = axis_step_up(axis, Max(range.end, axis->first)) * USECS_PER_MINUTE;
	return times;
}

double
days_within(const Axis *axis, Range range)
{
	if (axis == NULL || !axis_is_time(axis) || range.start <= NULL_POSITION + 1 ||
		range.end == END_POSITION)
		return 1;
	return Max((double) (range.end - range.start) / MINUTES_PER_DAY, 1);
}
