/*
 * timeline.c
 *	  The buckets of a level that have rows, with their codes, in order of time.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "scan/timeline.h"

typedef struct Loader
{
	Timeline *timeline;
	int capacity;
	Range buckets; /* the ordinary ones */
} Loader;

static void
append_stretch(Loader *loader, Stretch stretch)
{
	Timeline *timeline = loader->timeline;
	Stretch *last = timeline->count > 0 ? &timeline->stretches[timeline->count - 1] : NULL;

	if (last != NULL && last->first + last->count == stretch.first &&
		last->first_code + last->count == stretch.first_code)
	{
		last->count += stretch.count;
		return;
	}
	if (timeline->count == loader->capacity)
	{
		loader->capacity = 2 * loader->capacity + 8;
		timeline = loader->timeline =
			repalloc_huge(timeline, sizeof(Timeline) + loader->capacity * sizeof(Stretch));
	}
	timeline->stretches[timeline->count++] = stretch;
}

static void
add_buckets(Loader *loader, int64 first, uint32 count, uint32 code)
{
	if (TIMESTAMP_NOT_FINITE(first))
	{
		loader->timeline->infinities[first == DT_NOEND] = code;
		return;
	}

	Range kept = range_common((Range){first, first + count}, loader->buckets);

	loader->timeline->has_earlier |= first < loader->buckets.start;
	loader->timeline->has_later |= first + count > loader->buckets.end;
	if (!range_is_empty(kept))
		append_stretch(loader, (Stretch){kept.start, kept.end - kept.start,
										 .first_code = code + (uint32) (kept.start - first)});
}

static void
add_piece(Loader *loader, TimeLevel *level, Dictionary *dictionary, Piece piece)
{
	uint32 step = piece.is_run && level->form == BUCKET_NUMBER ? piece.count : 1;

	for (uint32 code = piece.first_code; code < piece.first_code + piece.count; code += step)
	{
		CHECK_FOR_INTERRUPTS();
		add_buckets(loader,
					level_bucket_of_value(level, dictionary->codec.type,
										  dictionary_value(dictionary, code)),
					step, code);
	}
}

static int
earliest_first(const void *a, const void *b)
{
	int64 first = ((const Stretch *) a)->first;
	int64 second = ((const Stretch *) b)->first;

	return (first > second) - (first < second);
}

static Timeline *
timeline_load(TimeLevel level, Dictionary dictionary)
{
	Cut first = level_cut_after(&level.level, FIRST_TIME);
	Cut end = level_cut_before(&level.level, END_TIME - 1);
	Loader loader = {palloc0(sizeof(Timeline)), .buckets = {first.bucket, end.bucket}};
	int count;
	const Piece *pieces = dictionary_pieces(&dictionary, &count);

	for (int i = 0; i < count; i++)
		add_piece(&loader, &level, &dictionary, pieces[i]);

	Timeline *timeline = loader.timeline;

	timeline->id = dictionary.id;
	timeline->ordinary = (Range){first.time, end.time};
	qsort(timeline->stretches, timeline->count, sizeof(Stretch), earliest_first);
	for (int i = 0; i < timeline->count; i++)
	{
		timeline->stretches[i].rank = timeline->bucket_count;
		timeline->bucket_count += timeline->stretches[i].count;
	}
	return timeline;
}

const Timeline *
timeline_of(const Store *store, const TimeLevel *level, Dictionary dictionary)
{
	Timeline **kept = &store->timelines[level->dimension];

	if (*kept != NULL && memcmp(&(*kept)->id, &dictionary.id, sizeof(DictionaryId)) == 0)
		return *kept;

	const Timeline *loaded = timeline_load(*level, dictionary);
	size_t size = sizeof(Timeline) + loaded->count * sizeof(Stretch);
	MemoryContext context =
		AllocSetContextCreate(store->cube->context, "cuboid timeline", ALLOCSET_SMALL_SIZES);
	Timeline *copy = memcpy(MemoryContextAllocHuge(context, size), loaded, size);

	/* One that is displaced may still be in use by an open cursor. */
	if (*kept != NULL)
		MemoryContextSetParent(GetMemoryChunkContext(*kept), TopTransactionContext);
	return *kept = copy;
}

int
timeline_seek(const Timeline *timeline, int64 bucket)
{
	int low = 0;

	for (int high = timeline->count; low < high;)
	{
		int middle = low + (high - low) / 2;

		if (timeline->stretches[middle].first + timeline->stretches[middle].count <= bucket)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64
timeline_rank(const Timeline *timeline, int64 bucket)
{
	int position = timeline_seek(timeline, bucket);

	if (position == timeline->count)
		return timeline->bucket_count;
	const Stretch *stretch = &timeline->stretches[position];

	return stretch->rank + (bucket > stretch->first ? bucket - stretch->first : 0);
}
