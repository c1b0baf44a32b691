/*
 * page_cache.h
 *	  The bodies of dictionary rows that this backend has read lately.
 *
 * A page is found through a slot, a pointer of its owner's that eviction sets to NULL.  Putting a
 * page in may evict any other, so the bytes of one last only until then.
 */
#ifndef CUBOID_PAGE_CACHE_H
#define CUBOID_PAGE_CACHE_H

#include "lib/ilist.h"

#include "base/bytes.h"

typedef struct CachedPage
{
	dlist_node link;
	struct CachedPage **slot;
	MemoryContext owner;
	size_t length;
	bool was_used; /* since the clock's hand last passed */
	uint8 data[FLEXIBLE_ARRAY_MEMBER];
} CachedPage;

/* A new child of the current memory context, which may hold slots.  Their pages go when it does. */
extern MemoryContext page_cache_owner_create(void);

/* Fills an empty slot with a copy. */
extern void page_cache_put(MemoryContext owner, CachedPage **slot, Bytes bytes);

/* Keeps a page that was just put in until the transaction ends, beyond the cache's size. */
extern void page_cache_pin(CachedPage *page);

static inline Bytes
page_bytes(CachedPage *page)
{
	page->was_used = true;
	return bytes_of(page->data, page->length);
}

#endif
