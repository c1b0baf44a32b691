/*
 * periods.c
 *	  One time column, divided as finely as a question needs and no more.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "scan/periods.h"

/* A level is judged by so many ends of periods. */
#define SAMPLED_ENDS 16

/* From 1980 on, every zone's offset is a multiple of a quarter hour. */
#define EVEN_OFFSETS_SINCE (-7305 * USECS_PER_DAY)

/* A value may last beyond its plateau, as over a zone's transition, but not often in one bucket. */
#define MAX_PLATEAUS_IN_BUCKET 4

#define ESTIMATED_SPANS 64

/* Source rows add no periods beyond this. */
#define MAX_LIVE_PERIODS 65536

#define INITIAL_CAPACITY 16

typedef struct Divider
{
	Periods *periods;
	Rung *finest;
	bool is_estimate;
	int64 data_end;
	int whole_spans;

	/* The filters' verdicts, by the values of their formulas. */
	ValueTable *judged;
	Bitmapset *passing;
	StringInfoData keys; /* the values at the start of the bucket at hand */
} Divider;

/* Arrays here double when their length reaches a power of two. */
static void *
with_room(void *array, uint32 length, size_t size)
{
	return length >= INITIAL_CAPACITY && (length & (length - 1)) == 0
			   ? repalloc_huge(array, size * 2 * length)
			   : array;
}

/* The period of the keys' present values, which they have at this time. */
static uint32
period_of(Periods *periods, Bytes keys, int64 time)
{
	uint32 period = SPECIAL_PERIODS - 1 + value_table_add(periods->numbers, keys);

	if (period == periods->count)
	{
		periods->examples = with_room(periods->examples, periods->count, sizeof(int64));
		periods->examples[periods->count++] = time;
	}
	return period;
}

/* SPAN_REJECTED, SPAN_SPLIT, or else 0 with the keys set.  That holds until *end. */
static uint32
judge(Divider *divider, int64 time, bool with_keys, int64 *end)
{
	TimeUses *uses = divider->periods->uses;
	uint32 known = value_table_count(divider->judged);

	*end = divider->data_end;
	if (!formulas_evaluate(&uses->bounds, time, end))
		return SPAN_SPLIT;

	uint32 number = value_table_add(divider->judged, formulas_values(&uses->bounds));

	if (number > known && time_passes(uses, time, false))
		divider->passing = bms_add_member(divider->passing, (int) number);
	if (!bms_is_member((int) number, divider->passing))
		return SPAN_REJECTED;
	return with_keys && !formulas_evaluate(&uses->keys, time, end) ? SPAN_SPLIT : 0;
}

static bool
keys_are_unchanged(const Divider *divider)
{
	return bytes_compare(formulas_values(&divider->periods->uses->keys),
						 bytes_of(divider->keys.data, divider->keys.len)) == 0;
}

/* The span that begins at a cut: as many buckets as are alike, or else one that is split. */
static Span
span_from(Divider *divider, int64 start)
{
	bool with_keys = !divider->is_estimate || divider->whole_spans < ESTIMATED_SPANS;
	int64 bucket_end = level_cut_after(&divider->finest->level, start + 1).time;
	int64 end;
	uint32 verdict = judge(divider, start, with_keys, &end);
	Bytes keys = formulas_values(&divider->periods->uses->keys);

	resetStringInfo(&divider->keys);
	appendBinaryStringInfo(&divider->keys, (const char *) keys.data, (int) keys.length);
	for (int i = 0; verdict != SPAN_SPLIT && end < bucket_end; i++)
		if (i == MAX_PLATEAUS_IN_BUCKET || judge(divider, end, with_keys, &end) != verdict ||
			!keys_are_unchanged(divider))
			verdict = SPAN_SPLIT;
	divider->whole_spans += verdict != SPAN_REJECTED;
	if (verdict == SPAN_SPLIT)
		return (Span){{start, bucket_end}, SPAN_SPLIT};
	if (verdict == 0)
		verdict = with_keys ? period_of(divider->periods, keys, start) : SPAN_SKIPPED;
	return (Span){
		{start, end == bucket_end ? end : level_cut_before(&divider->finest->level, end).time},
		verdict};
}

static void
add_span(Periods *periods, Span span)
{
	Span *last = periods->span_count > 0 ? &periods->spans[periods->span_count - 1] : NULL;

	Assert(span.times.start < span.times.end &&
		   (last == NULL || last->times.end <= span.times.start));
	if (last != NULL && last->period == span.period)
	{
		last->times.end = span.times.end;
		return;
	}
	periods->spans = with_room(periods->spans, periods->span_count, sizeof(Span));
	periods->spans[periods->span_count++] = span;
}

/* The cut from which there are rows again, from a cut on; END_TIME if there are none. */
static int64
rows_from(Rung *rung, int64 time)
{
	int64 bucket = level_bucket(&rung->level, time);
	int position = timeline_seek(rung->timeline, bucket);

	if (position == rung->timeline->count)
		return END_TIME;

	int64 first = rung->timeline->stretches[position].first;

	return first <= bucket ? time : level_cut_before_bucket(&rung->level, first).time;
}

static int64
rows_end(Rung *rung)
{
	const Stretch *last = &rung->timeline->stretches[rung->timeline->count - 1];

	return level_cut_after(&rung->level,
						   level_bucket_start(&rung->level, last->first + last->count))
		.time;
}

int64
periods_rank(Periods *periods, int64 time)
{
	Rung *finest = finest_rung(periods);

	return timeline_rank(finest->timeline, level_bucket(&finest->level, time));
}

static void
count_buckets(Periods *periods)
{
	for (const Span *span = periods->spans; span < periods->spans + periods->span_count; span++)
	{
		int64 *count = span->period == SPAN_SPLIT	  ? &periods->split_buckets
					   : span->period == SPAN_SKIPPED ? &periods->skipped_buckets
													  : &periods->whole_buckets;

		if (span->period != SPAN_REJECTED)
			*count +=
				periods_rank(periods, span->times.end) - periods_rank(periods, span->times.start);
	}
}

static void
divide(Periods *periods, bool is_estimate)
{
	Rung *finest = finest_rung(periods);

	if (finest->timeline->count == 0)
		return;

	Divider divider = {periods, finest, is_estimate, rows_end(finest),
					   .judged = value_table_create()};

	initStringInfo(&divider.keys);
	for (int64 time = finest->timeline->ordinary.start;
		 (time = rows_from(finest, time)) < divider.data_end;)
	{
		Span span = span_from(&divider, time);

		CHECK_FOR_INTERRUPTS();
		add_span(periods, span);
		time = span.times.end;
	}
	count_buckets(periods);
}

/* One stray row of long ago must not have the levels judged by the offsets of its time. */
static int64
sampling_start(Rung *rung)
{
	if (rung->timeline->count == 0)
		return 0;

	int64 modern = rows_from(rung, level_cut_after(&rung->level, EVEN_OFFSETS_SINCE).time);

	return modern < END_TIME ? modern : rows_from(rung, rung->timeline->ordinary.start);
}

/* Some times at which a formula changes, from the start on. */
static List *
sample_ends(TimeUses *uses, int64 start)
{
	List *ends = NIL;

	foreach_ptr(Formula, formula, list_concat_copy(uses->bounds.formulas, uses->keys.formulas))
	{
		Plateau plateau = {.end = start};

		for (int i = 0; i < SAMPLED_ENDS / 4 && list_length(ends) < SAMPLED_ENDS &&
						formula_evaluate(formula, plateau.end, &plateau) && plateau.end < END_TIME;
			 i++)
			ends = ranges_append(ends, (Range){start, plateau.end});
	}
	return ends;
}

static int
ends_at_cuts(Level level, List *ends)
{
	int count = 0;

	foreach_ptr(Range, sample, ends)
		count += level_cuts_at(&level, sample->end);
	return count;
}

static Rung
rung_of(const Question *question, const TimeLevel *level, DictionarySource dictionary_of,
		const void *argument)
{
	return (Rung){
		level->dimension, level->level,
		timeline_of(question->cube->store, level, dictionary_of(level->dimension, argument))};
}

/*
 * Of the levels of one length, the one whose cuts fit the formulas best.  The finest is the best of
 * all, which is the shortest unless, like weeks and months, they are not made of one another.
 */
static List *
choose_levels(const TimeColumn *time, List *ends)
{
	List *chosen = NIL;
	int last_score = 0;
	int best_score = 0;
	int best_length = 0;

	foreach_ptr(TimeLevel, level, time->levels)
	{
		int score = ends_at_cuts(level->level, ends);

		if (chosen == NIL || unit_length(&((TimeLevel *) llast(chosen))->level.unit) !=
								 unit_length(&level->level.unit))
			chosen = lappend(chosen, level);
		else if (score > last_score)
			llast(chosen) = level;
		else
			continue;
		last_score = score;
		if (score >= best_score)
		{
			best_score = score;
			best_length = list_length(chosen);
		}
	}
	return list_truncate(chosen, best_length);
}

Periods *
periods_create(const Question *question, int time, DictionarySource dictionary_of,
			   const void *argument)
{
	TimeUses *uses = time_uses_create(question, time, dictionary_of, argument);

	if (uses == NULL)
		return NULL;

	const TimeColumn *column = list_nth(question->cube->model->times, time);
	Rung coarsest = rung_of(question, linitial(column->levels), dictionary_of, argument);
	Periods *periods = palloc(sizeof(Periods));
	int64 start = sampling_start(&coarsest);

	*periods = (Periods){time,
						 uses,
						 .rungs = palloc(list_length(column->levels) * sizeof(Rung)),
						 .spans = palloc(INITIAL_CAPACITY * sizeof(Span)),
						 .context = CurrentMemoryContext,
						 .numbers = value_table_create(),
						 .count = SPECIAL_PERIODS,
						 .examples = palloc(INITIAL_CAPACITY * sizeof(int64))};
	periods->examples[PERIOD_NULL] = 0;
	periods->examples[PERIOD_MINUS_INFINITY] = DT_NOBEGIN;
	periods->examples[PERIOD_INFINITY] = DT_NOEND;
	for (uint32 period = PERIOD_NULL; period < SPECIAL_PERIODS; period++)
		periods->special_passes[period] =
			(period == PERIOD_NULL ||
			 coarsest.timeline->infinities[period - PERIOD_MINUS_INFINITY] != NULL_CODE) &&
			time_passes(uses, periods->examples[period], period == PERIOD_NULL);
	foreach_ptr(TimeLevel, level, choose_levels(column, sample_ends(uses, start)))
		periods->rungs[periods->rung_count++] = rung_of(question, level, dictionary_of, argument);
	divide(periods, question->is_estimate);
	return periods;
}

List *
periods_split_times(const Periods *periods)
{
	const Timeline *finest = finest_rung(periods)->timeline;
	List *times = NIL;

	if (finest->has_earlier)
		times = ranges_append(times, (Range){MIN_TIMESTAMP, finest->ordinary.start});
	for (const Span *span = periods->spans; span < periods->spans + periods->span_count; span++)
		if (span->period == SPAN_SPLIT)
			times = ranges_append(times, span->times);
	return finest->has_later ? ranges_append(times, (Range){finest->ordinary.end, DT_NOEND})
							 : times;
}

Datum
period_example(const Periods *periods, uint32 period, bool *isnull)
{
	Assert(period < periods->count);
	*isnull = period == PERIOD_NULL;
	return time_to_datum(periods->uses->type, periods->examples[period]);
}

static void
remember_span(Periods *periods, Span span)
{
	for (Span *known = periods->recent; known < periods->recent + RECENT_SPANS; known++)
		if (known->times.end == span.times.end && known->period == span.period)
		{
			*known = span;
			return;
		}
	periods->recent[periods->next_recent++ % RECENT_SPANS] = span;
}

Datum
periods_example_like(Periods *periods, Datum time)
{
	TimeUses *uses = periods->uses;
	int64 own = time_from_datum(uses->type, time);
	int64 end = END_TIME;

	if (!uses->keys_are_closed || !time_is_ordinary(own))
		return time;

	/* Finding where a formula's value ends can take dozens of evaluations. */
	for (const Span *known = periods->recent; known < periods->recent + RECENT_SPANS; known++)
		if (own >= known->times.start && own < known->times.end)
			return time_to_datum(uses->type, periods->examples[known->period]);
	if (periods->count >= MAX_LIVE_PERIODS || !formulas_evaluate(&uses->keys, own, &end))
		return time;

	MemoryContext caller = MemoryContextSwitchTo(periods->context);
	uint32 period = period_of(periods, formulas_values(&uses->keys), own);

	MemoryContextSwitchTo(caller);
	remember_span(periods, (Span){{own, end}, period});
	return time_to_datum(uses->type, periods->examples[period]);
}
