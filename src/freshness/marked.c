/*
 * marked.c
 *	  The segments that marks touch.
 *
 * Each step leaps to the first mark that could still matter, so the work is bounded by the segments
 * and their waiting keys, however many marks there are.
 */
#include "postgres.h"

#include "base/compat.h"
#include "freshness/marked.h"
#include "freshness/waiting.h"

static void
follow_positions(MarkReader *reader, Mark mark, List *segments, Range wanted, SourceSet *marked)
{
	int64 last = Min(wanted.end, ((const Segment *) llast(segments))->range.end) - 1;

	for (int i = 0; i < list_length(segments); i++)
	{
		Range range = range_common(((const Segment *) list_nth(segments, i))->range, wanted);

		Assert(!range_is_empty(range));
		Assert(i == 0 || ((const Segment *) list_nth(segments, i - 1))->range.end <= range.start);
		if ((i == 0 || mark_range(mark).end <= range.start) &&
			!marks_seek(reader, &mark, position_grain(range.start, mark.level), last))
			return;
		if (mark.grain < range.end)
			marked[i] |= source_bit(FACT_SOURCE);
	}
}

/* "mark" is the first of its lane. */
static bool
awaits_marked_key(MarkReader *reader, Mark mark, const Segment *segment)
{
	int64 any = any_key(mark.source);

	for (int i = 0; i < segment->waiting_count; i++)
	{
		int64 key = segment->waiting[i];

		if (key < any || key >= any_key(mark.source + 1))
			continue;
		if (key == any || mark.grain == any)
			return true;
		if (mark.grain < key && !marks_seek(reader, &mark, key, PG_INT64_MAX))
			return false;
		if (mark.grain == key)
			return true;
	}
	return false;
}

static void
follow_lane(MarkReader *reader, Mark mark, List *segments, Range wanted, SourceSet *marked)
{
	if (mark.level < LEVEL_WHOLE)
	{
		follow_positions(reader, mark, segments, wanted, marked);
		return;
	}
	if (!marks_seek(reader, &mark, PG_INT64_MIN, PG_INT64_MAX))
		return;
	for (int i = 0; i < list_length(segments); i++)
	{
		const Segment *segment = list_nth(segments, i);

		if (mark.level == LEVEL_WHOLE || awaits_marked_key(reader, mark, segment))
			marked[i] |= source_bit(mark.source);
	}
}

SourceSet *
segments_marked(MarkReader *reader, List *segments, SourceSet sources, Range wanted)
{
	SourceSet *marked = palloc0(list_length(segments) * sizeof(SourceSet));

	for (Mark mark = BEFORE_MARKS; segments != NIL && marks_next_lane(reader, &mark);)
		if (sources & source_bit(mark.source))
			follow_lane(reader, mark, segments, wanted, marked);
	return marked;
}

void
marks_pass_all(MarkReader *reader, SourceSet sources, Range range)
{
	for (Mark mark = BEFORE_MARKS; marks_next_lane(reader, &mark);)
	{
		if ((sources & source_bit(mark.source)) == 0)
			continue;
		if (mark.level < LEVEL_WHOLE)
			marks_pass(reader, mark, position_grain(range.start, mark.level), range.end - 1);
		else
			marks_pass(reader, mark, PG_INT64_MIN, PG_INT64_MAX);
	}
}
