/*
 * hash_writer.c
 *	  Changing a dictionary's hash index.
 *
 * New entries are merged with the last levels for as long as those are of no higher power of eight.
 * So there are eight levels at most, and an entry is rewritten about four times in each.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/tuplesort.h"

#include "base/compat.h"
#include "dictionary/codec.h"
#include "dictionary/hash_format.h"
#include "dictionary/hash_index.h"
#include "dictionary/hash_writer.h"

/* Levels of fewer entries count as equally large. */
#define SMALL_LEVEL 512

/* It follows every entry, since no code is so large. */
#define NO_ENTRY PG_UINT64_MAX

struct HashWriter
{
	const RowAccess *access;
	Tuplesortstate *sort; /* of the entries, as signed numbers */
	uint32 count;
};

/* Reads a level that is being merged, or with none, the new entries. */
typedef struct Cursor
{
	const Level *level;
	uint32 next_page;
	Bytes page;
	size_t position;
	Entry current;
} Cursor;

/* One series of the level that is being written. */
typedef struct Pages
{
	Series series;
	uint32 stored;
	StringInfoData filling;
} Pages;

static void
store_level(const RowAccess *access, const Level *level)
{
	uint8 job[sizeof(int64)];
	uint8 size[sizeof(uint32)];

	Assert(level->first_code < level->end_code);
	store_u64(job, level->job);
	store_u32(size, level->size);
	series_insert(access, SERIES_LEVELS,
				  (RowHead){level->first_code, level->end_code - level->first_code,
							bytes_of(job, sizeof(job)), bytes_of(size, sizeof(size)), false},
				  bytes_of("", 0));
}

static void
delete_pages(const RowAccess *access, const Level *level)
{
	series_truncate(access, SERIES_FILTER(level->job), 0);
	series_truncate(access, SERIES_ENTRIES(level->job), 0);
}

/* A level that straddles the limit keeps its pages, since it may be most of the index. */
void
hash_index_truncate(const RowAccess *access, uint32 code_limit)
{
	foreach_ptr(Level, level, hash_index_read(access, PG_UINT32_MAX))
	{
		if (level->end_code <= code_limit)
			continue;
		series_truncate(access, SERIES_LEVELS, level->first_code);
		level->end_code = code_limit;
		if (level->first_code < code_limit)
			store_level(access, level);
		else
			delete_pages(access, level);
	}
}

HashWriter *
hash_writer_create(const RowAccess *access)
{
	HashWriter *writer = palloc(sizeof(HashWriter));

	*writer =
		(HashWriter){.access = access,
					 .sort = tuplesort_begin_datum(INT8OID, Int8LessOperator, InvalidOid, false,
												   maintenance_work_mem / 4, NULL, TUPLESORT_NONE)};
	return writer;
}

void
hash_writer_add(HashWriter *writer, Bytes value, uint32 code)
{
	Entry entry = (Entry) hash_of(writer->access, value) << 32 | code;

	tuplesort_putdatum(writer->sort, UInt64GetDatum(entry ^ SIGN_BIT), false);
	writer->count++;
}

static Entry
next_new_entry(HashWriter *writer)
{
	Datum entry;
	bool isnull;

	return next_sorted_datum(writer->sort, &entry, &isnull) ? DatumGetUInt64(entry) ^ SIGN_BIT
															: NO_ENTRY;
}

static Entry
next_old_entry(const RowAccess *access, Cursor *cursor)
{
	const Level *level = cursor->level;

	for (;;)
	{
		while (cursor->position < cursor->page.length / ENTRY_BYTES)
		{
			Entry entry = entry_at(cursor->page, cursor->position++);

			if (entry_code(entry) < level->end_code)
				return entry;
		}
		if (cursor->page.data != NULL)
			pfree(unconstify(uint8 *, cursor->page.data));
		if (cursor->next_page == entry_pages(level))
			return NO_ENTRY;
		cursor->page =
			series_read(access, SERIES_ENTRIES(level->job), page_head(cursor->next_page++));
		cursor->position = 0;
	}
}

static void
advance(HashWriter *writer, Cursor *cursor)
{
	cursor->current =
		cursor->level != NULL ? next_old_entry(writer->access, cursor) : next_new_entry(writer);
}

static Cursor *
lowest(Cursor *cursors, int count)
{
	Cursor *found = cursors;

	for (Cursor *cursor = cursors + 1; cursor < cursors + count; cursor++)
		if (cursor->current < found->current)
			found = cursor;
	return found;
}

/* An empty page is stored too, so that a missing one is known for damage. */
static inline void
turn_to(const RowAccess *access, Pages *pages, uint32 page)
{
	while (unlikely(pages->stored < page))
	{
		series_insert(access, pages->series, page_head(pages->stored++),
					  bytes_of(pages->filling.data, pages->filling.len));
		resetStringInfo(&pages->filling);
	}
}

static inline uint8 *
append_word(Pages *pages)
{
	StringInfo page = &pages->filling;

	if (unlikely(page->len + (int) sizeof(uint64) >= page->maxlen))
		enlargeStringInfo(page, sizeof(uint64));
	page->len += sizeof(uint64);
	return memset(page->data + page->len - sizeof(uint64), 0, sizeof(uint64));
}

/* Makes the filter go on to this word, which is the last so far or a later one, and returns it. */
static inline uint8 *
filter_word(const RowAccess *access, Pages *filter, uint32 word)
{
	for (uint32 next = filter->stored * PAGE_WORDS + filter->filling.len / sizeof(uint64);
		 next <= word; next++)
	{
		turn_to(access, filter, next / PAGE_WORDS);
		append_word(filter);
	}
	return (uint8 *) filter->filling.data + filter->filling.len - sizeof(uint64);
}

static void
write_pages(HashWriter *writer, const Level *level, Cursor *cursors, int count)
{
	const RowAccess *access = writer->access;
	Pages entries = {.series = SERIES_ENTRIES(level->job)};
	Pages filter = {.series = SERIES_FILTER(level->job)};

	initStringInfo(&entries.filling);
	initStringInfo(&filter.filling);
	for (int i = 0; i < count; i++)
		advance(writer, &cursors[i]);
	for (Cursor *cursor; (cursor = lowest(cursors, count))->current != NO_ENTRY;
		 advance(writer, cursor))
	{
		uint32 hash = entry_hash(cursor->current);
		uint8 *word = filter_word(access, &filter, share_of(hash, filter_words(level)));

		store_u64(word, load_u64(word) | filter_bits(hash));
		turn_to(access, &entries, share_of(hash, entry_pages(level)));
		word = append_word(&entries);
		store_u32(word, hash);
		store_u32(word + sizeof(uint32), entry_code(cursor->current));
	}
	turn_to(access, &entries, entry_pages(level));
	filter_word(access, &filter, filter_words(level) - 1);
	turn_to(access, &filter, filter_pages(level));
}

static int
power_of_eight(uint32 size)
{
	return pg_leftmost_one_pos32(Max(size, SMALL_LEVEL - 1)) / 3;
}

void
hash_writer_finish(HashWriter *writer, uint32 code_limit, int64 job)
{
	const RowAccess *access = writer->access;
	List *levels = hash_index_read(access, PG_UINT32_MAX);
	Level merged = {.first_code = hash_index_end(levels),
					.end_code = code_limit,
					.job = job,
					.size = writer->count};
	Cursor *cursors = palloc0((list_length(levels) + 1) * sizeof(Cursor));
	int count = 1;

	for (int i = list_length(levels) - 1; i >= 0; i--)
	{
		const Level *level = list_nth(levels, i);

		Assert(level->job != job);
		if (power_of_eight(level->size) > power_of_eight(merged.size))
			break;
		cursors[count++].level = level;
		merged.first_code = level->first_code;
		merged.size += Min(level->size, level->end_code - level->first_code);
	}
	tuplesort_performsort(writer->sort);
	write_pages(writer, &merged, cursors, count);
	hash_index_truncate(access, merged.first_code);
	store_level(access, &merged);
	tuplesort_end(writer->sort);
	pfree(writer);
}
