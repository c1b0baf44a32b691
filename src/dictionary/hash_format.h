/*
 * hash_format.h
 *	  The stored form of a level of a hash index, shared by its writer and its reader.
 *
 * A level's row has its range of codes, its job as "low" and its number of entries as "high".  That
 * number fixes how many pages it has of two kinds.  Each kind divides the hashes equally.
 *
 *	entries = (hash:u32  code:u32)*		ascending
 *	filter	= u64*						a Bloom filter, in which a hash sets four bits of one word
 *
 * The filter takes a byte for each entry, so it stays cached long after the entries have outgrown
 * the cache, and it turns away about 97% of absent values.
 */
#ifndef CUBOID_HASH_FORMAT_H
#define CUBOID_HASH_FORMAT_H

#include "base/hash.h"
#include "dictionary/rows.h"

#define ENTRY_BYTES 8

/* On average.  The rest of a page is for chance, and a page that needs more is only slower. */
#define PAGE_ENTRIES 440

#define PAGE_WORDS 496
#define WORD_ENTRIES 8

/* The hash and then the code, so that entries sort as numbers. */
typedef uint64 Entry;

#define entry_hash(entry) ((uint32) ((entry) >> 32))
#define entry_code(entry) ((uint32) (entry))

typedef struct Level
{
	uint32 first_code;
	uint32 end_code; /* entries of later codes are left from before a truncation, and void */
	int64 job;
	uint32 size; /* no less than its number of entries */

	/* Slots, made on first use. */
	CachedPage **filter;
	CachedPage **entries;
} Level;

static inline uint32
hash_of(const RowAccess *access, Bytes value)
{
	return digest_bytes(access->id.generation, value) >> 32;
}

/* Which of so many equal shares of all hashes it lies in. */
static inline uint32
share_of(uint32 hash, uint32 shares)
{
	return (uint64) hash * shares >> 32;
}

static inline uint32
entry_pages(const Level *level)
{
	return level->size / PAGE_ENTRIES + 1;
}

static inline uint32
filter_words(const Level *level)
{
	return level->size / WORD_ENTRIES + 1;
}

static inline uint32
filter_pages(const Level *level)
{
	return (filter_words(level) + PAGE_WORDS - 1) / PAGE_WORDS;
}

static inline uint64
filter_bits(uint32 hash)
{
	uint64 mixed = hash * UINT64CONST(0x9E3779B97F4A7C15);
	uint64 bits = 0;

	for (int i = 0; i < 4; i++, mixed <<= 6)
		bits |= UINT64CONST(1) << (mixed >> 58);
	return bits;
}

static inline RowHead
page_head(uint32 page)
{
	return (RowHead){.first = page, .has_body = true};
}

static inline Entry
entry_at(Bytes page, size_t position)
{
	const uint8 *entry = page.data + position * ENTRY_BYTES;

	return (Entry) load_u32(entry) << 32 | load_u32(entry + sizeof(uint32));
}

#endif
