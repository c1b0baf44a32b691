/*
 * steps.h
 *	  A function of time as a list of simple steps, which can tell how long its value lasts.
 *
 * The value stands for that of an SQL expression: where it is equal for two times, so is the
 * expression's.  It is never shown.  Each step is piecewise non-decreasing, so the time at which
 * the value next changes is found by going back through the steps, with no search.
 */
#ifndef CUBOID_STEPS_H
#define CUBOID_STEPS_H

#include "calendar/monotonic.h"

#include "calendar/unit.h"
#include "calendar/zone.h"

typedef enum StepKind
{
	STEP_TO_LOCAL,
	STEP_FROM_LOCAL,
	STEP_ADD,
	STEP_ADD_MONTHS,
	STEP_FLOOR,
	STEP_FLOOR_LOCAL, /* rounds the local time down, and keeps the offset */
	STEP_REMAINDER,	  /* the time since the start of the unit */

	/* These can only be the last. */
	STEP_FIELD, /* the number of the unit, modulo "amount" unless that is 0 */
	STEP_WITHIN,
	STEP_MONOTONIC
} StepKind;

typedef struct Step
{
	StepKind kind;
	Zone zone;
	Unit unit;
	int64 amount;
	int64 start; /* of the times within */
	int64 end;
	MonotonicCalls *calls;

	/* Of the latest evaluation.  Until "smooth_end", the step adds the same to each input. */
	int64 input;
	int64 smooth_end;
} Step;

/* The value holds from a time to before "end", and may hold beyond. */
typedef struct Plateau
{
	int64 value;
	int64 end;
} Plateau;

/* False if the time, or one on the way to the value, is not ordinary. */
extern bool steps_evaluate(Step *steps, int count, int64 time, Plateau *plateau);

#endif
