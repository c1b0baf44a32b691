/*
 * periods.h
 *	  One time column, divided as finely as a question needs and no more.
 *
 * A period is a set of times that the question cannot tell apart, such as a month in the reader's
 * zone, or all Mondays at nine.  The scan groups by period, and returns one time of each in the
 * place of all.  So the query's own expressions, in PostgreSQL's evaluator, compute every value.
 */
#ifndef CUBOID_PERIODS_H
#define CUBOID_PERIODS_H

#include "dictionary/value_table.h"
#include "scan/time_uses.h"
#include "scan/timeline.h"

/* Periods are numbered, as codes are.  Ordinary ones come after these. */
#define PERIOD_NULL NULL_CODE
#define PERIOD_MINUS_INFINITY 1
#define PERIOD_INFINITY 2
#define SPECIAL_PERIODS 3

/* Not periods, but what else may be said of a span. */
#define SPAN_REJECTED PG_UINT32_MAX		 /* by the filters */
#define SPAN_SPLIT (PG_UINT32_MAX - 1)	 /* its buckets have several periods, or may have */
#define SPAN_SKIPPED (PG_UINT32_MAX - 2) /* an estimate has seen enough */

/* From one cut of the finest level to another.  Between spans there are no rows. */
typedef struct Span
{
	Range times;
	uint32 period;
} Span;

/* A level that may be read. */
typedef struct Rung
{
	int dimension;
	Level level;
	const Timeline *timeline;
} Rung;

#define RECENT_SPANS 16

typedef struct Periods
{
	int time; /* among the model's */
	TimeUses *uses;

	int rung_count;
	Rung *rungs; /* from the coarsest to the finest */

	int span_count;
	Span *spans; /* ascending */
	bool special_passes[SPECIAL_PERIODS];

	/* Buckets of the finest level. */
	int64 whole_buckets;
	int64 split_buckets;
	int64 skipped_buckets;

	MemoryContext context;
	ValueTable *numbers; /* of ordinary periods, by the values of the keys */
	uint32 count;
	int64 *examples;
	Span recent[RECENT_SPANS]; /* times whose period live rows have shown */
	uint32 next_recent;
	struct TimeSlice *all_spans; /* at the finest level, once parts.c has needed it */
} Periods;

#define finest_rung(periods) (&(periods)->rungs[(periods)->rung_count - 1])

/* An estimate looks at the first spans alone, and they stand for so many times themselves. */
static inline double
periods_scale(const Periods *periods)
{
	return 1 + (double) periods->skipped_buckets /
				   (double) Max(periods->whole_buckets + periods->split_buckets, 1);
}

/* NULL if the question does not use the time.  The cube must have a segment with rows. */
extern Periods *periods_create(const Question *question, int time, DictionarySource dictionary_of,
							   const void *argument);

/* How many buckets of the finest level that have rows come before this cut. */
extern int64 periods_rank(Periods *periods, int64 time);

/* The Ranges of times that only the sources can answer for, ascending. */
extern List *periods_split_times(const Periods *periods);

/* The time that stands for a period. */
extern Datum period_example(const Periods *periods, uint32 period, bool *isnull);

/* A time that may stand for that of a source row which passes the filters. */
extern Datum periods_example_like(Periods *periods, Datum time);

#endif
