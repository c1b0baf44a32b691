/*
 * unit.c
 *	  Times as plain numbers, and the units that divide them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/date.h"
#include "utils/datetime.h"

#include "calendar/unit.h"

#define SHORTEST_MONTH 28

bool
type_is_time(Oid type)
{
	return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

int64
time_from_datum(Oid type, Datum value)
{
	if (type != DATEOID)
		return DatumGetInt64(value);

	DateADT day = DatumGetDateADT(value);

	if (DATE_NOT_FINITE(day))
		return DATE_IS_NOBEGIN(day) ? DT_NOBEGIN : DT_NOEND;
	return day < END_TIMESTAMP / USECS_PER_DAY ? day * USECS_PER_DAY : END_TIMESTAMP - 1;
}

Datum
time_to_datum(Oid type, int64 time)
{
	if (type != DATEOID)
		return Int64GetDatum(time);
	if (TIMESTAMP_NOT_FINITE(time))
		return DateADTGetDatum(time == DT_NOBEGIN ? DATEVAL_NOBEGIN : DATEVAL_NOEND);
	return DateADTGetDatum((DateADT) divide_down(time - 1, USECS_PER_DAY) + 1);
}

Const *
make_time_const(Oid type, int64 time)
{
	return makeConst(type, -1, InvalidOid, type == DATEOID ? sizeof(DateADT) : sizeof(Timestamp),
					 time_to_datum(type, time), false, true);
}

/* Counted from January of the year 0. */
static int64
month_of(int64 time)
{
	int year, month, day;

	j2date((int) divide_down(time, USECS_PER_DAY) + POSTGRES_EPOCH_JDATE, &year, &month, &day);
	return (int64) year * MONTHS_PER_YEAR + month - 1;
}

static int64
month_start(int64 month)
{
	int64 year = divide_down(month, MONTHS_PER_YEAR);
	int64 day = date2j((int) year, (int) (month - year * MONTHS_PER_YEAR) + 1, 1);

	return (day - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

int64
unit_number(const Unit *unit, int64 time)
{
	return unit->months > 0 ? divide_down(month_of(time), unit->months)
							: divide_down(time - unit->origin, unit->width);
}

int64
unit_start(const Unit *unit, int64 number)
{
	return unit->months > 0 ? month_start(number * unit->months)
							: number * unit->width + unit->origin;
}

int64
time_add_months(int64 time, int64 months, int64 *until)
{
	int64 month = month_of(time);
	int64 start = month_start(month);
	int64 day = (time - start) / USECS_PER_DAY;
	int64 result = month_start(month + months) + time - start;

	/* A day that the new month lacks becomes its last. */
	while (result >= month_start(month + months + 1))
		result -= USECS_PER_DAY;
	*until = start + Max(day + 1, SHORTEST_MONTH) * USECS_PER_DAY;
	return result;
}
