/*
 * steps.c
 *	  A function of time as a list of simple steps, which can tell how long its value lasts.
 */
#include "postgres.h"

#include "calendar/steps.h"

static int64
round_down(const Unit *unit, int64 time)
{
	return unit_start(unit, unit_number(unit, time));
}

static int64
round_up(const Unit *unit, int64 time)
{
	return unit_start(unit, unit_number(unit, time - 1) + 1);
}

static int64
offset_by(Step *step, const OffsetSpan *span)
{
	step->smooth_end = span->end;
	return span->offset;
}

static int64
field_of(Step *step, int64 time)
{
	int64 number = unit_number(&step->unit, time);

	step->smooth_end = unit_start(&step->unit, number + 1);
	return step->amount == 0 ? number : number - divide_down(number, step->amount) * step->amount;
}

static int64
apply(Step *step, int64 time)
{
	int64 offset;

	step->input = time;
	step->smooth_end = END_TIME;
	switch (step->kind)
	{
		case STEP_TO_LOCAL:
			return time + offset_by(step, zone_at_instant(&step->zone, time));
		case STEP_FROM_LOCAL:
			return time - offset_by(step, zone_at_local_time(&step->zone, time));
		case STEP_ADD:
			return time + step->amount;
		case STEP_ADD_MONTHS:
			return time_add_months(time, step->amount, &step->smooth_end);
		case STEP_FLOOR:
			return round_down(&step->unit, time);
		case STEP_FLOOR_LOCAL:
			offset = offset_by(step, zone_at_instant(&step->zone, time));
			return round_down(&step->unit, time + offset) - offset;
		case STEP_REMAINDER:
			step->smooth_end = round_up(&step->unit, time + 1);
			return time - round_down(&step->unit, time);
		case STEP_FIELD:
			return field_of(step, time);
		case STEP_WITHIN:
			if (time < step->end)
				step->smooth_end = time < step->start ? step->start : step->end;
			return time >= step->start && time < step->end;
		case STEP_MONOTONIC:
			return monotonic_evaluate(step->calls, time, &step->smooth_end);
	}
	pg_unreachable();
}

/*
 * The first input, after the latest, for which the output reaches "limit", if the step is smooth.
 */
static int64
input_reaching(Step *step, int64 output, int64 limit)
{
	int64 offset;

	switch (step->kind)
	{
		case STEP_FLOOR:
			return round_up(&step->unit, limit);
		case STEP_FLOOR_LOCAL:
			offset = zone_at_instant(&step->zone, step->input)->offset;
			return round_up(&step->unit, limit + offset) - offset;
		case STEP_FIELD:
		case STEP_WITHIN:
		case STEP_MONOTONIC:
			return END_TIME;
		default:
			return step->input + (limit - output);
	}
}

bool
steps_evaluate(Step *steps, int count, int64 time, Plateau *plateau)
{
	int64 value = time;

	for (int i = 0; i < count && time_is_ordinary(value); i++)
		value = apply(&steps[i], value);
	if (!time_is_ordinary(value))
		return false;
	*plateau = (Plateau){value, value + 1};
	for (int i = count - 1; i >= 0; i--)
	{
		int64 end = input_reaching(&steps[i], value, plateau->end);

		plateau->end = Min(Min(end, steps[i].smooth_end), END_TIME);
		value = steps[i].input;
	}
	Assert(plateau->end > time);
	return true;
}
