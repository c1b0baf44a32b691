/*
 * page_cache.c
 *	  The bodies of dictionary rows that this backend has read lately.
 *
 * Pages are evicted one at a time, by the clock algorithm.  Reading one again takes microseconds,
 * so a dictionary that outgrows the cache slows down by degrees.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "dictionary/page_cache.h"

/* The cache's size within a transaction, unless work_mem is more, and between transactions. */
#define BUSY_BYTES ((size_t) 64 * 1024 * 1024)
#define IDLE_BYTES ((size_t) 16 * 1024 * 1024)

/* The hand is at the head. */
static dlist_head clock_pages = DLIST_STATIC_INIT(clock_pages);
static size_t clock_bytes;

static dlist_head pinned_pages = DLIST_STATIC_INIT(pinned_pages);

static size_t
page_size(const CachedPage *page)
{
	return offsetof(CachedPage, data) + page->length;
}

static void
join_clock(CachedPage *page)
{
	dlist_push_tail(&clock_pages, &page->link);
	clock_bytes += page_size(page);
}

static void
leave_clock(CachedPage *page)
{
	Assert(clock_bytes >= page_size(page));
	dlist_delete(&page->link);
	clock_bytes -= page_size(page);
}

static void
shrink_to(size_t bytes)
{
	while (clock_bytes > bytes)
	{
		CachedPage *page = dlist_head_element(CachedPage, link, &clock_pages);

		Assert(*page->slot == page);
		leave_clock(page);
		if (page->was_used)
		{
			page->was_used = false;
			join_clock(page);
			continue;
		}
		*page->slot = NULL;
		pfree(page);
	}
}

static void
end_transaction(XactEvent event, void *unused)
{
	while (!dlist_is_empty(&pinned_pages))
		join_clock(dlist_container(CachedPage, link, dlist_pop_head_node(&pinned_pages)));
	shrink_to(IDLE_BYTES);
}

static void
forget_pages_of(void *owner)
{
	dlist_mutable_iter each;

	dlist_foreach_modify(each, &clock_pages)
		if (dlist_container(CachedPage, link, each.cur)->owner == owner)
			leave_clock(dlist_container(CachedPage, link, each.cur));
	dlist_foreach_modify(each, &pinned_pages)
		if (dlist_container(CachedPage, link, each.cur)->owner == owner)
			dlist_delete(each.cur);
}

MemoryContext
page_cache_owner_create(void)
{
	static bool registered;

	/* With small blocks a page has one to itself, which eviction gives back to the system. */
	MemoryContext owner =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid dictionary", ALLOCSET_SMALL_SIZES);
	MemoryContextCallback *on_reset = MemoryContextAlloc(owner, sizeof(MemoryContextCallback));

	*on_reset = (MemoryContextCallback){.func = forget_pages_of, .arg = owner};
	MemoryContextRegisterResetCallback(owner, on_reset);
	if (!registered)
		RegisterXactCallback(end_transaction, NULL);
	registered = true;
	return owner;
}

void
page_cache_put(MemoryContext owner, CachedPage **slot, Bytes bytes)
{
	Assert(*slot == NULL);
	shrink_to(Max(BUSY_BYTES, (size_t) work_mem * 1024));

	CachedPage *page = MemoryContextAlloc(owner, offsetof(CachedPage, data) + bytes.length);

	page->slot = slot;
	page->owner = owner;
	page->length = bytes.length;
	page->was_used = false;
	memcpy(page->data, bytes.data, bytes.length);
	join_clock(page);
	*slot = page;
}

void
page_cache_pin(CachedPage *page)
{
	Assert(dlist_tail_node(&clock_pages) == &page->link);
	leave_clock(page);
	dlist_push_tail(&pinned_pages, &page->link);
}
