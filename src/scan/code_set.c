/*
 * code_set.c
 *	  The codes of one dimension that pass a filter.
 */
#include "postgres.h"

#include "base/simd.h"
#include "scan/code_set.h"

#define MAX_MAPPED_CODES 65536

void
code_set_add(CodeSet *set, uint32 first, uint32 last)
{
	if (set->count > 0 && first <= set->ranges[set->count - 1].last + 1)
	{
		set->ranges[set->count - 1].last = last;
		return;
	}
	if (set->count == set->capacity)
	{
		set->capacity = Max(8, set->capacity * 2);
		set->ranges = set->ranges == NULL
						  ? palloc(set->capacity * sizeof(CodeRange))
						  : repalloc_huge(set->ranges, set->capacity * sizeof(CodeRange));
	}
	set->ranges[set->count++] = (CodeRange){first, last};
}

void
code_set_finish(CodeSet *set)
{
	if (set->count < 2 || set->ranges[set->count - 1].last >= MAX_MAPPED_CODES)
		return;

	/* Codes beyond the last are looked up just past it, and a vector reads four bytes there. */
	set->members = palloc0(set->ranges[set->count - 1].last + 1 + sizeof(uint32));
	for (int i = 0; i < set->count; i++)
		memset(set->members + set->ranges[i].first, true,
			   set->ranges[i].last - set->ranges[i].first + 1);
}

Overlap
code_set_overlap(const CodeSet *set, uint32 first, uint32 last)
{
	int next = 0;

	for (int end = set->count; next < end;)
	{
		int middle = (next + end) / 2;

		if (set->ranges[middle].last < first)
			next = middle + 1;
		else
			end = middle;
	}
	if (next == set->count || set->ranges[next].first > last)
		return OVERLAP_NONE;
	return set->ranges[next].first <= first && set->ranges[next].last >= last ? OVERLAP_ALL
																			  : OVERLAP_SOME;
}

void
code_set_meet(const CodeSet *set, const uint32 *restrict firsts, const uint32 *restrict lasts,
			  int count, bool *restrict meets)
{
	uint32 least = set->count > 0 ? set->ranges[0].first : PG_UINT32_MAX;
	uint32 greatest = set->count > 0 ? set->ranges[set->count - 1].last : 0;

	for (int i = 0; i < count; i++)
		meets[i] &= (firsts[i] <= greatest) & (lasts[i] >= least);
	for (int i = 0; set->count != 1 && i < count; i++)
		meets[i] = meets[i] && code_set_overlap(set, firsts[i], lasts[i]) != OVERLAP_NONE;
}

#ifdef AVX2_KERNELS

/* For each set of four lanes, their numbers, a byte each. */
static const uint32 lane_lists[16] = {0,	  0x00,		0x01,	  0x0100,	 0x02,	 0x0200,
									  0x0201, 0x020100, 0x03,	  0x0300,	 0x0301, 0x030100,
									  0x0302, 0x030200, 0x030201, 0x03020100};

AVX2_FUNCTION inline int
keep_lanes(uint32 *to, __m256i rows, __m256i passes)
{
	int lanes = _mm256_movemask_ps(_mm256_castsi256_ps(passes));
	uint64 list = lane_lists[lanes & 15] | (uint64) (lane_lists[lanes >> 4] + 0x04040404)
											   << 8 * __builtin_popcount(lanes & 15);

	_mm256_storeu_si256(
		(void *) to,
		_mm256_permutevar8x32_epi32(rows, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64) list))));
	return __builtin_popcount(lanes);
}

AVX2_FUNCTION int
select_avx2(const CodeSet *set, const uint32 *codes, uint32 *rows, int count, int *kept)
{
	__m256i first = _mm256_set1_epi32((int) set->ranges[0].first);
	__m256i last = _mm256_set1_epi32((int) set->ranges[set->count - 1].last);
	__m256i one = _mm256_set1_epi32(1);
	uint32 *to = rows;
	int i = 0;

	for (; i + 8 <= count; i += 8)
	{
		__m256i these = _mm256_loadu_si256((const void *) (rows + i));
		__m256i found = rows[i + 7] - rows[i] == 7
							? _mm256_loadu_si256((const void *) (codes + rows[i]))
							: _mm256_i32gather_epi32((const void *) codes, these, sizeof(uint32));
		__m256i passes =
			set->members == NULL
				? _mm256_cmpeq_epi32(_mm256_min_epu32(_mm256_max_epu32(found, first), last), found)
				: _mm256_slli_epi32(_mm256_i32gather_epi32(
										(const void *) set->members,
										_mm256_min_epu32(found, _mm256_add_epi32(last, one)), 1),
									31);

		to += keep_lanes(to, these, passes);
	}
	*kept = (int) (to - rows);
	return i;
}

#endif

/* Without a branch, since the outcome cannot be predicted. */
#define KEEP_ROWS_WHERE(test)                                                                      \
	for (; i < count; i++)                                                                         \
	{                                                                                              \
		uint32 code = codes[rows[i]];                                                              \
                                                                                                   \
		rows[kept] = rows[i];                                                                      \
		kept += (test);                                                                            \
	}

int
code_set_select(const CodeSet *set, const uint32 *codes, uint32 *rows, int count)
{
	int kept = 0;
	int i = set->count == 1 || set->members != NULL
				? done_by_avx2(select_avx2(set, codes, rows, count, &kept))
				: 0;

	if (set->count == 1)
	{
		uint32 first = set->ranges[0].first;
		uint32 span = set->ranges[0].last - first;

		KEEP_ROWS_WHERE(code - first <= span)
	}
	else if (set->members != NULL)
	{
		const bool *members = set->members;
		uint32 beyond = set->ranges[set->count - 1].last + 1;

		KEEP_ROWS_WHERE(members[Min(code, beyond)])
	}
	else
		KEEP_ROWS_WHERE(code_set_overlap(set, code, code) != OVERLAP_NONE)
	return kept;
}

int
code_set_select_all(const CodeSet *set, const uint32 *codes, uint32 *rows, int count)
{
	for (int i = 0; i < count; i++)
		rows[i] = i;
	return code_set_select(set, codes, rows, count);
}
