/*
 * key_kernels.c
 *	  The loops between the keys of a block and their runs and steps.
 */
#include "postgres.h"

#include "base/simd.h"
#include "storage/flags.h"
#include "storage/key_kernels.h"

VECTORIZED static void
mark_changes(const uint32 *keys, int count, bool *restrict marks)
{
	marks[0] = false;
	for (int i = 1; i < count; i++)
		marks[i] = keys[i] != keys[i - 1];
}

void
runs_find(const uint32 *keys, int count, Runs *runs)
{
	bool marks[BATCH_CELLS + FLAG_SLACK];

	mark_changes(keys, count, marks);
	flags_pack(marks, count, runs->flags);
	runs->starts[0] = 0;
	runs->count = 1 + flags_list(runs->flags, count, runs->starts + 1);
	gather_keys(keys, runs->starts, runs->count, runs->values);
}

VECTORIZED static void
fill_runs(const uint32 *values, const uint32 *starts, int run_count, uint32 count,
		  uint32 *restrict keys)
{
	uint32 cell = 0;

	for (int run = 0; run < run_count; run++)
	{
		uint32 end = run + 1 < run_count ? Max(cell, Min(count, starts[run + 1])) : count;
		uint32 value = values[run];

		/* Whole vectors, where the next run will mend what is too much. */
		for (; cell < end && cell + 16 <= count; cell += 16)
			for (uint32 *to = keys + cell, i = 0; i < 16; i++)
				to[i] = value;
		for (; cell < end; cell++)
			keys[cell] = value;
		cell = end;
	}
}

void
runs_expand_starts(const uint32 *values, const uint32 *starts, int run_count, int count,
				   uint32 *keys)
{
	fill_runs(values, starts, run_count, count, keys);
}

#ifdef AVX2_KERNELS

/* Eight cells lie in at most eight runs, from that of the first one on. */
AVX2_FUNCTION int
expand_flags_avx2(const uint32 *values, const uint8 *flags, int last, int count, uint32 *keys,
				  int *run)
{
	int cell = 0;
	int reached = 0;

	for (; cell + 8 <= count; cell += 8)
	{
		uint64 byte = flags[cell / 8];

		/* Spreads the flags to a byte each, and sums those from the second on. */
		uint64 spread =
			((byte & 0xFE) * UINT64CONST(0x0002040810204081)) & UINT64CONST(0x0101010101010100);
		__m256i places = _mm256_cvtepu8_epi32(
			_mm_cvtsi64_si128((int64) (spread * UINT64CONST(0x0101010101010101))));
		__m256i eight =
			_mm256_loadu_si256((const void *) (values + Min(reached + (int) (byte & 1), last)));

		_mm256_storeu_si256((void *) (keys + cell), _mm256_permutevar8x32_epi32(eight, places));
		reached += __builtin_popcountll(byte);
	}
	*run = reached;
	return cell;
}

AVX2_FUNCTION int
sum_steps_avx2(uint32 *values, int count, uint32 start)
{
	__m256i carry = _mm256_set1_epi32((int) start);
	__m256i last = _mm256_set1_epi32(7);
	int i = 0;

	for (; i + 8 <= count; i += 8)
	{
		__m256i sums = _mm256_loadu_si256((const void *) (values + i));

		sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
		sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
		sums = _mm256_add_epi32(
			sums, _mm256_shuffle_epi32(_mm256_permute2x128_si256(sums, sums, 0x08), 0xFF));
		_mm256_storeu_si256((void *) (values + i), _mm256_add_epi32(sums, carry));
		carry = _mm256_add_epi32(carry, _mm256_permutevar8x32_epi32(sums, last));
	}
	return i;
}

#endif

void
runs_expand_flags(const uint32 *values, const uint8 *flags, int run_count, int count, uint32 *keys)
{
	int last = run_count - 1;
	int run = 0;

	for (int cell = done_by_avx2(expand_flags_avx2(values, flags, last, count, keys, &run));
		 cell < count; cell++)
	{
		run += flags[cell >> 3] >> (cell & 7) & 1;
		keys[cell] = values[Min(run, last)];
	}
}

VECTORIZED static void
subtract_cyclically(const uint32 *values, int count, uint32 range, uint64 *restrict steps)
{
	for (int i = 1; i < count; i++)
		steps[i] = values[i] - values[i - 1] + (values[i] < values[i - 1] ? range : 0);
}

void
steps_find(const uint32 *values, int count, uint32 range, uint64 *steps)
{
	subtract_cyclically(values, count, range, steps);
}

/* The half keeps a whole quotient from being rounded down past itself. */
VECTORIZED static void
wrap_around(uint32 *values, int count, uint32 base, uint32 range)
{
	double inverse = 1.0 / range;

	for (int i = 0; i < count; i++)
		values[i] += base - (int32) (((int32) (values[i] & PG_INT32_MAX) + 0.5) * inverse) * range;
}

void
steps_follow(uint32 *values, int count, uint32 base, uint32 start, uint32 range)
{
	for (int i = done_by_avx2(sum_steps_avx2(values, count, start)); i < count; i++)
		values[i] += i == 0 ? start : values[i - 1];
	wrap_around(values, count, base, range);
}
