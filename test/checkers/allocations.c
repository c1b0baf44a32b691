/*
 * allocations.c
 *	  Shows AddressSanitizer the bounds of what we palloc(), in a server that was built without it.
 *
 * The linker's --wrap sends our calls here.  A chunk that is too large for an AllocSet's free lists
 * is a malloc() of its own, so we ask for that much, and poison what the caller did not ask for.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "utils/memutils.h"

#define OWN_BLOCK (ALLOCSET_SEPARATE_THRESHOLD + 1)

extern void *__real_MemoryContextAlloc(MemoryContext context, Size size);
extern void *__real_repalloc(void *chunk, Size size);
extern void *__wrap_MemoryContextAlloc(MemoryContext context, Size size);
extern void *__wrap_palloc(Size size);
extern void *__wrap_palloc0(Size size);
extern void *__wrap_repalloc(void *chunk, Size size);

static void *
fence(char *chunk, Size size)
{
	if (size < OWN_BLOCK)
		__asan_poison_memory_region(chunk + size, OWN_BLOCK - size);
	return chunk;
}

void *
__wrap_MemoryContextAlloc(MemoryContext context, Size size)
{
	return fence(__real_MemoryContextAlloc(context, Max(size, OWN_BLOCK)), size);
}

void *
__wrap_palloc(Size size)
{
	return __wrap_MemoryContextAlloc(CurrentMemoryContext, size);
}

void *
__wrap_palloc0(Size size)
{
	return memset(__wrap_palloc(size), 0, size);
}

void *
__wrap_repalloc(void *chunk, Size size)
{
	return fence(__real_repalloc(chunk, Max(size, OWN_BLOCK)), size);
}
