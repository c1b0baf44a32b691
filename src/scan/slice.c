/*
 * slice.c
 *	  The buckets of one level that a part reads, and the period of each.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "scan/slice.h"

/* A search takes as long as filling in so many codes of the table. */
#define CODES_PER_SEARCH 32

static const PeriodRun *
run_reaching(const TimeSlice *slice, uint32 code)
{
	int low = 0;

	for (int high = slice->run_count - 1; low < high;)
	{
		int middle = low + (high - low) / 2;

		if (slice->runs[middle].last_code < code)
			low = middle + 1;
		else
			high = middle;
	}
	return &slice->runs[low];
}

static void
follow_runs(TimeSlice *slice, const uint32 *codes, int count, uint32 *periods)
{
	const PeriodRun *run = slice->runs;

	for (int i = 0; i < count;)
	{
		uint32 code = codes[i];

		if (run + 1 < slice->runs + slice->run_count && code == run[1].first_code)
			run++;
		else if (code < run->first_code || code > run->last_code)
		{
			run = run_reaching(slice, code);
			slice->searches++;
		}

		bool is_inside = code >= run->first_code && code <= run->last_code;
		uint32 first = is_inside ? run->first_code : code;
		uint32 span = is_inside ? run->last_code - first : 0;
		uint32 period = is_inside ? run->period : SPAN_REJECTED;

		for (; i < count && codes[i] - first <= span; i++)
			periods[i] = period;
	}
}

static uint32
code_span(const TimeSlice *slice)
{
	return slice->runs[slice->run_count - 1].last_code - slice->runs[0].first_code + 1;
}

static void
fill_table(TimeSlice *slice)
{
	uint32 first = slice->runs[0].first_code;
	Size size = ((Size) code_span(slice) + 1) * sizeof(uint32);

	StaticAssertStmt(SPAN_REJECTED == PG_UINT32_MAX, "memset() must reject");
	slice->table =
		memset(MemoryContextAllocHuge(GetMemoryChunkContext(slice->runs), size), 0xFF, size);
	for (const PeriodRun *run = slice->runs; run < slice->runs + slice->run_count; run++)
		for (uint32 code = run->first_code; code <= run->last_code; code++)
			slice->table[code - first] = run->period;
}

void
slice_periods(TimeSlice *slice, const uint32 *codes, int count, uint32 *periods)
{
	uint32 first = slice->runs[0].first_code;
	uint32 span = code_span(slice);

	if (slice->table == NULL && slice->searches > span / CODES_PER_SEARCH)
		fill_table(slice);
	if (slice->table == NULL)
	{
		follow_runs(slice, codes, count, periods);
		return;
	}

	const uint32 *table = slice->table;

	for (int i = 0; i < count; i++)
		periods[i] = table[Min(codes[i] - first, span)];
}
