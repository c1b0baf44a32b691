/*
 * bitmap.c
 *	  A set of dictionary codes in memory.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "base/simd.h"
#include "measure/bitmap.h"

/* A chunk gets bits once so many of its codes wait, which then take 32 bytes each at worst. */
#define DENSE_CHUNK 256

/* Passing over this many words of bits costs less than sorting one code. */
#define WORDS_PER_CODE 16

/* A shorter list is not searched for repeats. */
#define MIN_SORTED 4096

/* Codes are counted by chunk in so many tallies, which chunks far apart share. */
#define TALLIES 256

#define ST_SORT sort_codes
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static inline void
set_bit(uint64 *bits, uint32 position)
{
	bits[position / 64] |= UINT64CONST(1) << position % 64;
}

static inline uint64 *
bits_for(const CodeBitmap *bitmap, uint32 code)
{
	return code / CHUNK_CODES < bitmap->chunk_count ? bitmap->chunks[code / CHUNK_CODES] : NULL;
}

static VECTORIZED uint32
count_bits(const uint64 *bits)
{
	uint32 count = 0;

	for (int i = 0; i < CHUNK_WORDS; i++)
		count += __builtin_popcountll(bits[i]);
	return count;
}

uint32
chunk_size(const uint64 *bits)
{
	return count_bits(bits);
}

uint32 *
bits_to_codes(const uint64 *bits, uint32 words, uint32 first, uint32 *codes)
{
	for (uint32 word = 0; word < words; word++)
		for (uint64 left = bits[word]; left != 0; left &= left - 1)
			*codes++ = first + word * 64 + pg_rightmost_one_pos64(left);
	return codes;
}

CodeBitmap *
bitmap_create(void)
{
	CodeBitmap *bitmap = palloc(sizeof(CodeBitmap));

	*bitmap = (CodeBitmap){.list_capacity = lengthof(bitmap->first_list),
						   .is_settled = true,
						   .list = bitmap->first_list};
	return bitmap;
}

static uint64 *
bitmap_chunk(CodeBitmap *bitmap, uint32 chunk)
{
	MemoryContext context = GetMemoryChunkContext(bitmap);

	if (chunk >= bitmap->chunk_count)
	{
		uint32 count = pg_nextpower2_32(chunk + 1);
		uint64 **chunks = MemoryContextAllocZero(context, count * sizeof(uint64 *));

		if (bitmap->chunks != NULL)
		{
			memcpy(chunks, bitmap->chunks, bitmap->chunk_count * sizeof(uint64 *));
			pfree(bitmap->chunks);
		}
		bitmap->chunks = chunks;
		bitmap->chunk_count = count;
	}
	if (bitmap->chunks[chunk] == NULL)
	{
		bitmap->chunks[chunk] = MemoryContextAllocZero(context, CHUNK_BYTES);
		bitmap->is_settled = false;
	}
	return bitmap->chunks[chunk];
}

static int
codes_differ(const void *a, const void *b)
{
	return *(const uint32 *) a != *(const uint32 *) b;
}

/* Returns how many differ.  Those that lie close together are sorted by way of a bit for each. */
static uint32
sort_distinct(uint32 *codes, uint32 count)
{
	uint32 least = PG_UINT32_MAX;
	uint32 greatest = 0;

	for (uint32 i = 0; i < count; i++)
	{
		least = Min(least, codes[i]);
		greatest = Max(greatest, codes[i]);
	}

	uint32 words = (greatest - least) / 64 + 1;

	if (count <= 8 || words / WORDS_PER_CODE > count)
	{
		sort_codes(codes, count);
		return (uint32) qunique(codes, count, sizeof(uint32), codes_differ);
	}

	uint64 *bits = palloc0(words * sizeof(uint64));

	for (uint32 i = 0; i < count; i++)
		set_bit(bits, codes[i] - least);
	count = (uint32) (bits_to_codes(bits, words, least, codes) - codes);
	pfree(bits);
	return count;
}

/* Gives bits to the chunks that many listed codes are of, and moves the codes there. */
static void
move_to_bits(CodeBitmap *bitmap)
{
	uint32 *list = bitmap->list;
	uint32 kept = 0;

	if (bitmap->list_count >= DENSE_CHUNK)
	{
		uint32 tallies[TALLIES] = {0};
		uint32 chunks[TALLIES] = {0};

		for (uint32 i = 0; i < bitmap->list_count; i++)
		{
			uint32 chunk = list[i] / CHUNK_CODES;
			uint32 *tally = &tallies[chunk % TALLIES];

			*tally = chunks[chunk % TALLIES] == chunk ? *tally + 1 : 1;
			chunks[chunk % TALLIES] = chunk;
			if (*tally == DENSE_CHUNK)
				bitmap_chunk(bitmap, chunk);
		}
	}
	for (uint32 i = 0; i < bitmap->list_count; i++)
	{
		uint64 *bits = bits_for(bitmap, list[i]);

		if (bits != NULL)
			set_bit(bits, list[i] % CHUNK_CODES);
		else
			list[kept++] = list[i];
	}
	bitmap->list_count = kept;
}

void
bitmap_settle(CodeBitmap *bitmap)
{
	if (bitmap->is_settled)
		return;
	move_to_bits(bitmap);
	bitmap->list_count = sort_distinct(bitmap->list, bitmap->list_count);

	/* Chunks that shared a tally are apart now. */
	if (bitmap->list_count >= DENSE_CHUNK)
		move_to_bits(bitmap);
	bitmap->is_settled = true;
}

/* Leaves the list half empty besides, so that each sort is paid for by as many new codes. */
static void
make_room(CodeBitmap *bitmap, int count)
{
	if (bitmap->list_count >= DENSE_CHUNK)
		move_to_bits(bitmap);
	if (bitmap->list_count >= MIN_SORTED)
		bitmap_settle(bitmap);

	uint32 capacity = pg_nextpower2_32(2 * bitmap->list_count + count);

	if (capacity <= bitmap->list_capacity)
		return;
	bitmap->list =
		bitmap->list != bitmap->first_list
			? repalloc(bitmap->list, capacity * sizeof(uint32))
			: memcpy(MemoryContextAlloc(GetMemoryChunkContext(bitmap), capacity * sizeof(uint32)),
					 bitmap->list, sizeof(bitmap->first_list));
	bitmap->list_capacity = capacity;
}

static int
without_masked(uint32 *codes, int count, const CodeBitmap *mask)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		const uint64 *bits = bits_for(mask, codes[i]);

		codes[kept] = codes[i];
		kept += bits == NULL || (bits[codes[i] % CHUNK_CODES / 64] >> codes[i] % 64 & 1) == 0;
	}
	return kept;
}

void
bitmap_add_codes(CodeBitmap *bitmap, uint32 *codes, int count, const CodeBitmap *except)
{
	if (except != NULL)
		count = without_masked(codes, count, except);
	if (bitmap->list_count + count > bitmap->list_capacity)
		make_room(bitmap, count);

	const CodeBitmap before = {.chunk_count = bitmap->chunk_count, .chunks = bitmap->chunks};
	uint32 *next = bitmap->list + bitmap->list_count;

	for (int i = 0; i < count; i++)
	{
		uint64 *bits = bits_for(&before, codes[i]);

		if (bits != NULL)
			set_bit(bits, codes[i] % CHUNK_CODES);
		else
			*next++ = codes[i];
	}
	bitmap->list_count = (uint32) (next - bitmap->list);
	bitmap->is_settled = false;
}

static VECTORIZED void
unite_bits(uint64 *restrict bits, const uint8 *restrict more, const uint64 *restrict except)
{
	for (size_t i = 0; i < CHUNK_WORDS; i++)
		bits[i] |=
			load_u64(more + i * sizeof(uint64)) & (except != NULL ? ~except[i] : PG_UINT64_MAX);
}

void
bitmap_add_bits(CodeBitmap *bitmap, uint32 chunk, const uint8 *bits, const CodeBitmap *except)
{
	unite_bits(bitmap_chunk(bitmap, chunk), bits,
			   except != NULL ? bits_for(except, chunk * CHUNK_CODES) : NULL);
}

CodeBitmap *
mask_add(CodeBitmap *mask, CodeBitmap *more)
{
	if (mask == NULL)
		mask = bitmap_create();
	for (uint32 i = 0; i < more->list_count; i++)
		set_bit(bitmap_chunk(mask, more->list[i] / CHUNK_CODES), more->list[i] % CHUNK_CODES);
	for (uint32 chunk = 0; chunk < more->chunk_count; chunk++)
	{
		uint64 *bits = more->chunks[chunk] != NULL ? bitmap_chunk(mask, chunk) : NULL;

		for (int i = 0; bits != NULL && i < CHUNK_WORDS; i++)
			bits[i] |= more->chunks[chunk][i];
	}
	return mask;
}

uint64
bitmap_count(CodeBitmap *bitmap)
{
	bitmap_settle(bitmap);

	uint64 count = bitmap->list_count;

	for (uint32 chunk = 0; chunk < bitmap->chunk_count; chunk++)
		if (bitmap->chunks[chunk] != NULL)
			count += count_bits(bitmap->chunks[chunk]);
	return count;
}

const uint32 *
bitmap_codes(CodeBitmap *bitmap)
{
	uint64 count = bitmap_count(bitmap);

	if (count == bitmap->list_count)
		return bitmap->list;

	uint32 *codes = palloc_extended(count * sizeof(uint32), MCXT_ALLOC_HUGE);
	uint32 *next = codes;
	uint32 listed = 0;

	for (uint32 chunk = 0; chunk < bitmap->chunk_count; chunk++)
	{
		while (listed < bitmap->list_count && bitmap->list[listed] / CHUNK_CODES <= chunk)
			*next++ = bitmap->list[listed++];
		if (bitmap->chunks[chunk] != NULL)
			next = bits_to_codes(bitmap->chunks[chunk], CHUNK_WORDS, chunk * CHUNK_CODES, next);
	}
	memcpy(next, bitmap->list + listed, (bitmap->list_count - listed) * sizeof(uint32));
	return codes;
}
