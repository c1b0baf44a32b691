/*
 * roaring_format.c
 *	  Checks the portable form of a Roaring bitmap, which old releases of CRoaring take on trust.
 *
 *	bitmap	= cookie  (key:u16  size-1:u16)[n]  offset:u32[n]  container[n]
 *	cookie	= PLAIN_COOKIE:u32  n:u32,  or  RUNS_COOKIE:u16  n-1:u16  runs:bit[n]
 *
 * A container holds the low halves of the values whose high half is its key.  CRoaring does not
 * read the offsets.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "base/corrupt.h"
#include "measure/roaring_format.h"

#define PLAIN_COOKIE 12346
#define RUNS_COOKIE 12347

/* With RUNS_COOKIE, fewer containers than this have no offsets. */
#define MIN_OFFSETS 4

#define HALVES 65536
#define MAX_ARRAY_SIZE 4096

static void
require_sound(bool sound)
{
	require_stored(sound, "bitmap");
}

static const uint8 *
take(Bytes *rest, size_t length)
{
	require_sound(length <= rest->length);
	*rest = bytes_of(rest->data + length, rest->length - length);
	return rest->data - length;
}

static void
check_array(Bytes *rest, size_t size)
{
	const uint8 *values = take(rest, 2 * size);
	uint16 disorder = 0;

	for (size_t i = 1; i < size; i++)
		disorder |= load_u16(values + 2 * i - 2) >= load_u16(values + 2 * i);
	require_sound(disorder == 0);
}

static void
check_bitset(Bytes *rest, size_t size)
{
	const uint8 *bits = take(rest, HALVES / BITS_PER_BYTE);
	size_t count = 0;

	for (size_t i = 0; i < HALVES / BITS_PER_BYTE; i += sizeof(uint64))
		count += pg_popcount64(load_u64(bits + i));
	require_sound(count == size);
}

/* A run is its first value, and its length less one.  Runs do not touch. */
static void
check_runs(Bytes *rest, size_t size)
{
	size_t count = load_u16(take(rest, 2));
	const uint8 *run = take(rest, 4 * count);
	size_t least = 0;
	size_t total = 0;

	for (; count > 0; count--, run += 4)
	{
		size_t length = load_u16(run + 2) + 1;

		require_sound(load_u16(run) >= least && load_u16(run) + length <= HALVES);
		least = load_u16(run) + length + 1;
		total += length;
	}
	require_sound(total == size);
}

void
roaring_format_check(Bytes bitmap)
{
	uint32 cookie = load_u32(take(&bitmap, 4));
	bool has_runs = (cookie & PG_UINT16_MAX) == RUNS_COOKIE;

	require_sound(has_runs || cookie == PLAIN_COOKIE);

	size_t count = has_runs ? (cookie >> 16) + 1 : load_u32(take(&bitmap, 4));
	const uint8 *is_run = take(&bitmap, has_runs ? (count + 7) / 8 : 0);
	const uint8 *header = take(&bitmap, 4 * count);

	take(&bitmap, has_runs && count < MIN_OFFSETS ? 0 : 4 * count);
	for (size_t i = 0; i < count; i++, header += 4)
	{
		size_t size = load_u16(header + 2) + 1;

		require_sound(i == 0 || load_u16(header - 4) < load_u16(header));
		if (has_runs && (is_run[i / 8] >> i % 8 & 1))
			check_runs(&bitmap, size);
		else if (size > MAX_ARRAY_SIZE)
			check_bitset(&bitmap, size);
		else
			check_array(&bitmap, size);
	}
	require_sound(bitmap.length == 0);
}
