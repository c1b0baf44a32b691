/*
 * roaring_format.c
 *	  The portable form of a Roaring bitmap (Lemire and others, 2018).
 *
 *	bitmap	= cookie  (key:u16  size-1:u16)[n]  offset:u32[n]  container[n]
 *	cookie	= PLAIN_COOKIE:u32  n:u32,  or  RUNS_COOKIE:u16  n-1:u16  runs:bit[n]
 *
 * A container holds the low halves of the codes of one chunk, its key: as runs, if it has that bit;
 * else as an array, if they are few; else as bits.  Containers are united with a set where
 * they lie, without a copy.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "base/corrupt.h"
#include "base/simd.h"
#include "measure/roaring_format.h"

#define PLAIN_COOKIE 12346
#define RUNS_COOKIE 12347

/* With RUNS_COOKIE, fewer containers than this have no offsets. */
#define MIN_OFFSETS 4

#define MAX_ARRAY_SIZE 4096

/* A chunk that is about to be written. */
typedef struct Container
{
	uint32 key;
	uint32 size;
	uint32 runs; /* 0 unless they are its shortest form */
	const uint64 *bits;
	const uint32 *codes; /* if it has no bits */
} Container;

static const uint8 *
take(Bytes *rest, size_t length)
{
	require_stored(length <= rest->length, "bitmap");
	*rest = bytes_of(rest->data + length, rest->length - length);
	return rest->data - length;
}

static void
read_array(const uint8 *halves, uint32 key, uint32 size, CodeBitmap *into, const CodeBitmap *except)
{
	uint32 codes[MAX_ARRAY_SIZE];

	for (size_t i = 0; i < size; i++)
		codes[i] = key * CHUNK_CODES + load_u16(halves + 2 * i);
	bitmap_add_codes(into, codes, (int) size, except);
}

/* A run is its first value, and its length less one. */
static void
read_runs(Bytes *rest, uint32 key, CodeBitmap *into, const CodeBitmap *except)
{
	size_t count = load_u16(take(rest, 2));
	uint64 bits[CHUNK_WORDS] = {0};

	for (const uint8 *run = take(rest, 4 * count); count > 0; count--, run += 4)
	{
		uint32 first = load_u16(run);
		uint32 last = first + load_u16(run + 2);

		require_stored(last < CHUNK_CODES, "bitmap");
		for (; first <= last; first = (first | 63) + 1)
			bits[first / 64] |= little_endian64(PG_UINT64_MAX << first % 64 &
												PG_UINT64_MAX >> (63 - Min(last, first | 63) % 64));
	}
	bitmap_add_bits(into, key, (const uint8 *) bits, except);
}

void
roaring_read(Bytes saved, CodeBitmap *into, const CodeBitmap *except)
{
	uint32 cookie = load_u32(take(&saved, 4));
	bool has_runs = (cookie & PG_UINT16_MAX) == RUNS_COOKIE;

	require_stored(has_runs || cookie == PLAIN_COOKIE, "bitmap");

	size_t count = has_runs ? (cookie >> 16) + 1 : load_u32(take(&saved, 4));
	const uint8 *is_run = take(&saved, has_runs ? (count + 7) / 8 : 0);
	const uint8 *header = take(&saved, 4 * count);

	take(&saved, has_runs && count < MIN_OFFSETS ? 0 : 4 * count);
	for (size_t i = 0; i < count; i++, header += 4)
	{
		uint32 key = load_u16(header);
		uint32 size = load_u16(header + 2) + 1;

		require_stored(i == 0 || load_u16(header - 4) < key, "bitmap");
		if (has_runs && (is_run[i / 8] >> i % 8 & 1))
			read_runs(&saved, key, into, except);
		else if (size > MAX_ARRAY_SIZE)
			bitmap_add_bits(into, key, take(&saved, CHUNK_BYTES), except);
		else
			read_array(take(&saved, (size_t) 2 * size), key, size, into, except);
	}
	require_stored(saved.length == 0, "bitmap");
}

/* The bits of a word that differ from the one before them. */
static inline uint64
edges(const uint64 *bits, int word)
{
	return bits[word] ^ (bits[word] << 1 | (word > 0 ? bits[word - 1] >> 63 : 0));
}

static VECTORIZED uint32
count_runs(const uint64 *bits)
{
	uint32 count = 0;

	for (int word = 0; word < CHUNK_WORDS; word++)
		count += __builtin_popcountll(edges(bits, word) & bits[word]);
	return count;
}

static size_t
container_bytes(const Container *container)
{
	return container->runs > 0 ? 2 + (size_t) 4 * container->runs
							   : Min((size_t) 2 * container->size, CHUNK_BYTES);
}

static Container
container_of_bits(uint32 key, const uint64 *bits)
{
	Container plain = {.key = key, .size = chunk_size(bits), .bits = bits};
	Container runs = plain;

	runs.runs = count_runs(bits);
	return container_bytes(&runs) < container_bytes(&plain) ? runs : plain;
}

/* The set is settled, and has bits. */
static Container *
list_containers(const CodeBitmap *bitmap, size_t *count)
{
	const uint32 *next = bitmap->list;
	const uint32 *end = next + bitmap->list_count;
	uint32 keys = Max(bitmap->chunk_count, next < end ? end[-1] / CHUNK_CODES + 1 : 0);
	Container *containers = palloc(keys * sizeof(Container));

	*count = 0;
	for (uint32 key = 0; key < keys; key++)
	{
		Container container = {.key = key, .codes = next};

		for (; next < end && *next / CHUNK_CODES == key; next++)
			container.size++;
		if (key < bitmap->chunk_count && bitmap->chunks[key] != NULL)
			container = container_of_bits(key, bitmap->chunks[key]);
		if (container.size > 0)
			containers[(*count)++] = container;
	}
	return containers;
}

static void
write_runs(const Container *container, uint8 *to)
{
	bool is_inside = false;

	store_u16(to, (uint16) container->runs);
	to += 2;
	for (int word = 0; word < CHUNK_WORDS; word++)
		for (uint64 left = edges(container->bits, word); left != 0; left &= left - 1, to += 2)
		{
			int edge = word * 64 + pg_rightmost_one_pos64(left);

			store_u16(to, (uint16) (is_inside ? edge - 1 - load_u16(to - 2) : edge));
			is_inside = !is_inside;
		}
	if (is_inside)
		store_u16(to, (uint16) (CHUNK_CODES - 1 - load_u16(to - 2)));
}

static void
write_container(const Container *container, uint8 *to)
{
	uint32 unpacked[MAX_ARRAY_SIZE];
	const uint32 *codes = container->bits != NULL ? unpacked : container->codes;

	if (container->runs > 0)
		write_runs(container, to);
	else if (container->size > MAX_ARRAY_SIZE && container->bits != NULL)
		for (size_t i = 0; i < CHUNK_WORDS; i++)
			store_u64(to + i * sizeof(uint64), container->bits[i]);
	else
	{
		if (container->bits != NULL)
			bits_to_codes(container->bits, CHUNK_WORDS, 0, unpacked);
		for (size_t i = 0; i < container->size; i++)
			store_u16(to + 2 * i, (uint16) codes[i]);
	}
}

/* Into zeroed bytes, or nowhere if "to" is NULL.  Returns the length. */
static size_t
write_bitmap(const Container *containers, size_t count, uint8 *to)
{
	bool has_runs = false;

	for (size_t i = 0; i < count; i++)
		has_runs |= containers[i].runs > 0;

	size_t header = has_runs ? 4 + (count + 7) / 8 : 8;
	bool has_offsets = !has_runs || count >= MIN_OFFSETS;
	size_t length = header + (has_offsets ? 8 : 4) * count;

	if (to != NULL && has_runs)
		store_u32(to, (uint32) (count - 1) << 16 | RUNS_COOKIE);
	else if (to != NULL)
		store_u64(to, (uint64) count << 32 | PLAIN_COOKIE);
	for (size_t i = 0; i < count; length += container_bytes(&containers[i++]))
	{
		if (to == NULL)
			continue;
		if (containers[i].runs > 0)
			to[4 + i / 8] |= 1 << i % 8;
		store_u32(to + header + 4 * i, (containers[i].size - 1) << 16 | containers[i].key);
		if (has_offsets)
			store_u32(to + header + 4 * (count + i), (uint32) length);
		write_container(&containers[i], to + length);
	}
	return length;
}

bool
roaring_write(CodeBitmap *bitmap, size_t limit, StringInfo to)
{
	bitmap_settle(bitmap);
	if (bitmap->chunk_count == 0)
		return false;

	size_t count;
	Container *containers = list_containers(bitmap, &count);
	size_t length = write_bitmap(containers, count, NULL);

	if (length <= limit)
	{
		enlargeStringInfo(to, (int) length);
		to->len += (int) write_bitmap(containers, count, memset(to->data + to->len, 0, length));
	}
	pfree(containers);
	return length <= limit;
}
