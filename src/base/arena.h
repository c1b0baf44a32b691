/*
 * arena.h
 *	  Many short byte strings that are freed together, with no overhead for each.
 */
#ifndef CUBOID_ARENA_H
#define CUBOID_ARENA_H

#include "utils/memutils.h"

typedef struct Arena
{
	MemoryContext parent;
	MemoryContext context; /* made on first use */
	uint8 *next;
	size_t room;
	size_t used;
} Arena;

#define ARENA_CHUNK 8000

static inline Arena
arena_in(MemoryContext parent)
{
	return (Arena){.parent = parent};
}

/* The bytes have no alignment. */
static inline uint8 *
arena_alloc(Arena *arena, size_t length)
{
	if (arena->context == NULL)
		arena->context = AllocSetContextCreate(arena->parent, "cuboid arena", 0, 16384, 262144);
	arena->used += length;
	if (length > ARENA_CHUNK / 8)
		return MemoryContextAlloc(arena->context, length);
	if (length >= arena->room)
	{
		arena->next = MemoryContextAlloc(arena->context, ARENA_CHUNK);
		arena->room = ARENA_CHUNK;
	}
	arena->room -= length;
	arena->next += length;
	return arena->next - length;
}

static inline void
arena_free(Arena *arena)
{
	if (arena->context != NULL)
		MemoryContextDelete(arena->context);
	*arena = arena_in(arena->parent);
}

#endif
