/*
 * hash_index.c
 *	  From the hash of a value to the codes that may be its own.
 */
#include "postgres.h"

#include "base/compat.h"
#include "dictionary/hash_format.h"
#include "dictionary/hash_index.h"

List *
hash_index_read(const RowAccess *access, uint32 code_limit)
{
	int count;
	const RowHead *heads = series_list(access, SERIES_LEVELS, code_limit, &count);
	List *levels = NIL;

	for (const RowHead *head = heads; head < heads + count; head++)
	{
		Level *level = palloc(sizeof(Level));

		rows_require_sound(access, head->first == hash_index_end(levels) &&
									   head->low.length == sizeof(int64) &&
									   head->high.length == sizeof(uint32));
		*level = (Level){.first_code = head->first,
						 .end_code = head->first + head->count,
						 .job = (int64) load_u64(head->low.data),
						 .size = load_u32(head->high.data)};
		levels = lappend(levels, level);
	}
	return levels;
}

bool
hash_index_equal(List *levels, List *others)
{
	if (list_length(levels) != list_length(others))
		return false;
	for (int i = 0; i < list_length(levels); i++)
	{
		const Level *level = list_nth(levels, i);
		const Level *other = list_nth(others, i);

		if (level->job != other->job || level->end_code != other->end_code)
			return false;
	}
	return true;
}

uint32
hash_index_end(List *levels)
{
	return levels != NIL ? ((const Level *) llast(levels))->end_code : 1;
}

static inline Bytes
cached_page(const RowAccess *access, Series series, CachedPage ***slots, uint32 pages, uint32 page)
{
	Assert(page < pages);
	if (unlikely(*slots == NULL))
		*slots = MemoryContextAllocZero(access->owner, pages * sizeof(CachedPage *));
	if (unlikely((*slots)[page] == NULL))
		series_fetch(access, series, page_head(page), &(*slots)[page]);
	return page_bytes((*slots)[page]);
}

static inline Bytes
filter_page(const RowAccess *access, Level *level, uint32 page)
{
	return cached_page(access, SERIES_FILTER(level->job), &level->filter, filter_pages(level),
					   page);
}

static inline Bytes
entry_page(const RowAccess *access, Level *level, uint32 page)
{
	return cached_page(access, SERIES_ENTRIES(level->job), &level->entries, entry_pages(level),
					   page);
}

static inline bool
may_have(const RowAccess *access, Level *level, uint32 hash)
{
	uint32 word = share_of(hash, filter_words(level));
	Bytes page = filter_page(access, level, word / PAGE_WORDS);
	size_t offset = word % PAGE_WORDS * sizeof(uint64);

	if (unlikely(offset + sizeof(uint64) > page.length))
		rows_require_sound(access, false);
	return (filter_bits(hash) & ~load_u64(page.data + offset)) == 0;
}

static uint32
find_in_level(const RowAccess *access, Level *level, uint32 hash, CodeTest test, void *argument)
{
	uint32 number = share_of(hash, entry_pages(level));
	Bytes page = entry_page(access, level, number);
	size_t count = page.length / ENTRY_BYTES;
	size_t position = 0;

	for (size_t end = count; position < end;)
	{
		size_t middle = position + (end - position) / 2;

		if (entry_hash(entry_at(page, middle)) < hash)
			position = middle + 1;
		else
			end = middle;
	}
	for (; position < count; position++)
	{
		/* The last test may have evicted the page. */
		Entry entry = entry_at(entry_page(access, level, number), position);

		if (entry_hash(entry) != hash)
			break;
		if (entry_code(entry) < level->end_code && test(entry_code(entry), argument))
			return entry_code(entry);
	}
	return 0;
}

uint32
hash_index_find(const RowAccess *access, List *levels, Bytes value, CodeTest test, void *argument)
{
	uint32 hash = hash_of(access, value);
	uint32 code = 0;

	foreach_ptr(Level, level, levels)
		if (may_have(access, level, hash) &&
			(code = find_in_level(access, level, hash, test, argument)) != 0)
			break;
	return code;
}

void
hash_index_check(const RowAccess *access, List *levels)
{
	foreach_ptr(Level, level, levels)
	{
		for (uint32 page = 0; page < filter_pages(level); page++)
			filter_page(access, level, page);
		for (uint32 page = 0; page < entry_pages(level); page++)
			entry_page(access, level, page);
	}
}
