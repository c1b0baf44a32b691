/*
 * bitpack.c
 *	  Integers of a fixed number of bits, low bits first, as offsets from a base.
 */
#include "postgres.h"

#include "base/simd.h"
#include "base/bitpack.h"

typedef struct BitWriter
{
	uint8 *to;
	uint64 bits;
	int filled; /* below 8 between calls */
} BitWriter;

static inline void
put_bits(BitWriter *writer, uint64 value, int width)
{
	Assert(writer->filled + width < 64 && value >> width == 0);
	writer->bits |= value << writer->filled;
	writer->filled += width;
	store_u64(writer->to, writer->bits);
	writer->to += writer->filled >> 3;
	writer->bits >>= writer->filled & ~7;
	writer->filled &= 7;
}

uint8 *
pack32(uint8 *to, const uint32 *values, int count, uint32 base, int width)
{
	BitWriter writer = {.to = to};
	int i = 0;

	Assert(width <= 32);
	if (width == 0)
		return to;
	for (; width <= 14 && i + 4 <= count; i += 4)
		put_bits(&writer,
				 (values[i] - base) | (uint64) (values[i + 1] - base) << width |
					 (uint64) (values[i + 2] - base) << 2 * width |
					 (uint64) (values[i + 3] - base) << 3 * width,
				 4 * width);
	for (; i < count; i++)
		put_bits(&writer, values[i] - base, width);
	return to + packed_size(count, width);
}

uint8 *
pack64(uint8 *to, const uint64 *values, int count, uint64 base, int width)
{
	BitWriter writer = {.to = to};
	int i = 0;

	Assert(width <= 56 || width == 64);
	if (width == 0)
		return to;
	for (; width == 64 && i < count; i++)
		store_u64(to + i * sizeof(uint64), values[i] - base);
	for (; width <= 28 && i + 2 <= count; i += 2)
		put_bits(&writer, (values[i] - base) | (values[i + 1] - base) << width, 2 * width);
	for (; i < count; i++)
		put_bits(&writer, values[i] - base, width);
	return to + packed_size(count, width);
}

#ifdef AVX2_KERNELS

/* With its shift, a value must fit four bytes. */
#define MAX_VECTOR_WIDTH 25

/* Eight values take "width" bytes.  Each half of a vector is loaded with the bytes of four. */
typedef struct Unpacker
{
	int groups; /* that can be loaded without passing the slack */
	__m256i shuffle;
	__m256i shifts;
	__m256i mask;
} Unpacker;

AVX2_FUNCTION inline Unpacker
unpacker_for(int count, int width)
{
	int skipped = width / 2 * 8;
	int room = (int) packed_size(count, width) + BITPACK_SLACK - width / 2 - 16;
	__m256i bits = _mm256_sub_epi32(
		_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(width)),
		_mm256_setr_epi32(0, 0, 0, 0, skipped, skipped, skipped, skipped));

	return (Unpacker){width > MAX_VECTOR_WIDTH || room < 0 ? 0 : Min(count / 8, room / width + 1),
					  _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(bits, 3),
														  _mm256_set1_epi32(0x01010101)),
									   _mm256_set1_epi32(0x03020100)),
					  _mm256_and_si256(bits, _mm256_set1_epi32(7)),
					  _mm256_set1_epi32((1 << Min(width, MAX_VECTOR_WIDTH)) - 1)};
}

AVX2_FUNCTION inline __m256i
unpack_eight(const Unpacker *unpacker, const uint8 *from, int width)
{
	__m256i bytes = _mm256_loadu2_m128i((const void *) (from + width / 2), (const void *) from);

	return _mm256_and_si256(
		_mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, unpacker->shuffle), unpacker->shifts),
		unpacker->mask);
}

AVX2_FUNCTION int
unpack32_avx2(const uint8 *from, uint32 *values, int count, uint32 base, int width)
{
	Unpacker unpacker = unpacker_for(count, width);

	for (int group = 0; group < unpacker.groups; group++, from += width)
		_mm256_storeu_si256(
			(void *) (values + 8 * group),
			_mm256_add_epi32(unpack_eight(&unpacker, from, width), _mm256_set1_epi32((int) base)));
	return 8 * unpacker.groups;
}

AVX2_FUNCTION int
unpack64_avx2(const uint8 *from, uint64 *values, int count, uint64 base, int width)
{
	Unpacker unpacker = unpacker_for(count, width);
	__m256i bases = _mm256_set1_epi64x((int64) base);

	for (int group = 0; group < unpacker.groups; group++, from += width)
	{
		__m256i eight = unpack_eight(&unpacker, from, width);
		__m256i low = _mm256_cvtepu32_epi64(_mm256_castsi256_si128(eight));
		__m256i high = _mm256_cvtepu32_epi64(_mm256_extracti128_si256(eight, 1));

		_mm256_storeu_si256((void *) (values + 8 * group), _mm256_add_epi64(low, bases));
		_mm256_storeu_si256((void *) (values + 8 * group + 4), _mm256_add_epi64(high, bases));
	}
	return 8 * unpacker.groups;
}

/* Each half of a vector is loaded with the bytes of two values, of the four from "first" on. */
typedef struct WideUnpacker
{
	int low; /* where those bytes start, among those of eight values */
	int high;
	__m256i shuffle;
	__m256i shifts;
} WideUnpacker;

AVX2_FUNCTION inline WideUnpacker
wide_unpacker_for(int first, int width)
{
	int low = first * width;
	int high = (first + 2) * width;
	__m256i bits = _mm256_setr_epi64x(low % 8, low % 8 + width, high % 8, high % 8 + width);
	__m256i each_byte = _mm256_setr_epi64x(0, 0x0808080808080808, 0, 0x0808080808080808);

	return (WideUnpacker){
		low / 8, high / 8,
		_mm256_add_epi8(_mm256_shuffle_epi8(_mm256_srli_epi64(bits, 3), each_byte),
						_mm256_set1_epi64x(0x0706050403020100)),
		_mm256_and_si256(bits, _mm256_set1_epi64x(7))};
}

AVX2_FUNCTION int
unpack_wide_avx2(const uint8 *from, uint64 *values, int count, uint64 base, int width)
{
	WideUnpacker halves[] = {wide_unpacker_for(0, width), wide_unpacker_for(4, width)};
	int room = (int) packed_size(count, width) + BITPACK_SLACK - halves[1].high - 16;
	int groups = width == 64 || room < 0 ? 0 : Min(count / 8, room / width + 1);
	__m256i mask = _mm256_set1_epi64x((int64) (PG_UINT64_MAX >> (64 - width)));
	__m256i bases = _mm256_set1_epi64x((int64) base);

	for (int group = 0; group < groups; group++, from += width)
		for (const WideUnpacker *half = halves; half < halves + 2; half++, values += 4)
		{
			__m256i bytes = _mm256_loadu2_m128i((const void *) (from + half->high),
												(const void *) (from + half->low));
			__m256i four =
				_mm256_srlv_epi64(_mm256_shuffle_epi8(bytes, half->shuffle), half->shifts);

			_mm256_storeu_si256((void *) values,
								_mm256_add_epi64(_mm256_and_si256(four, mask), bases));
		}
	return 8 * groups;
}

#endif

VECTORIZED static void
fill32(uint32 *values, int count, uint32 value)
{
	for (int i = 0; i < count; i++)
		values[i] = value;
}

VECTORIZED static void
fill64(uint64 *values, int count, uint64 value)
{
	for (int i = 0; i < count; i++)
		values[i] = value;
}

void
unpack32(const uint8 *from, uint32 *values, int count, uint32 base, int width)
{
	Assert(width <= 32);
	if (width == 0)
	{
		fill32(values, count, base);
		return;
	}

	uint64 mask = (UINT64CONST(1) << width) - 1;
	int i = done_by_avx2(unpack32_avx2(from, values, count, base, width));

	for (; width <= 14 && i + 4 <= count; i += 4)
	{
		uint64 bits = unpack_one(from, i / 4, 4 * width);

		values[i] = base + (bits & mask);
		values[i + 1] = base + (bits >> width & mask);
		values[i + 2] = base + (bits >> 2 * width & mask);
		values[i + 3] = base + (bits >> 3 * width);
	}
	for (; i < count; i++)
		values[i] = base + unpack_one(from, i, width);
}

void
unpack64(const uint8 *from, uint64 *values, int count, uint64 base, int width)
{
	Assert(width <= 56 || width == 64);
	if (width == 0)
	{
		fill64(values, count, base);
		return;
	}

	int i = done_by_avx2(width <= MAX_VECTOR_WIDTH
							 ? unpack64_avx2(from, values, count, base, width)
							 : unpack_wide_avx2(from, values, count, base, width));

	for (; i < count; i++)
		values[i] = base + unpack_one(from, i, width);
}
