/*
 * hll.c
 *	  HyperLogLog, sparse while it is small.
 *
 * A hash falls in the register that its first bits number, and its rank is the place of the first
 * 1 among the others.  A register keeps the highest rank.  Until registers would take less room,
 * the sketch is a set of marks: the first 26 bits of a hash, and then its rank in the rest (Heule,
 * Nunkesser and Hall, "HyperLogLog in Practice", 2013).  Marks so seldom collide that their number
 * is the estimate.
 *
 * The saved form and the estimate depend only on the set of hashes, not on the order of additions
 * and merges, so a cube gives exactly the answer that the table gives.
 *
 *	  FORMAT_HLL_SPARSE, bits, then the ascending marks as varint steps
 *	  FORMAT_HLL_DENSE, bits, then a byte for each register
 */
#include "postgres.h"

#include <math.h>

#include "lib/qunique.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "sketch/hll.h"

#define PREFIX_BITS 26
#define RANK_BITS 6
#define RANK_MASK ((1 << RANK_BITS) - 1)

/* Registers can stand for more than a bigint holds. */
#define MAX_ESTIMATE 9e18

struct Hll
{
	int bits;
	uint8 *registers; /* NULL while the sketch is sparse */
	int mark_count;
	int mark_room;
	uint32 *marks; /* in any order, with repeats */
};

#define ST_SORT sort_marks
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static int
register_count(const Hll *hll)
{
	return 1 << hll->bits;
}

static int
max_marks(const Hll *hll)
{
	return register_count(hll) / (int) sizeof(uint32);
}

/* The place of the first 1 after the first "skipped" bits, or one past the last place. */
static int
rank_after(uint64 hash, int skipped)
{
	return 64 - pg_leftmost_one_pos64(hash << skipped | UINT64CONST(1) << (skipped - 1));
}

Hll *
hll_create(int bits)
{
	if (bits < HLL_MIN_BITS || bits > HLL_MAX_BITS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid number of bits %d for an approximate distinct count", bits),
				errhint("Use from %d to %d bits.", HLL_MIN_BITS, HLL_MAX_BITS));

	Hll *hll = palloc(sizeof(Hll));

	*hll = (Hll){.bits = bits, .mark_room = 4};
	hll->marks = palloc(hll->mark_room * sizeof(uint32));
	return hll;
}

int
hll_bits(const Hll *hll)
{
	return hll->bits;
}

static void
raise_register(Hll *hll, uint32 mark)
{
	uint64 prefix = (uint64) (mark >> RANK_BITS) << (64 - PREFIX_BITS);
	uint8 *highest = &hll->registers[prefix >> (64 - hll->bits)];
	int rank = prefix << hll->bits != 0 ? rank_after(prefix, hll->bits)
										: PREFIX_BITS - hll->bits + (int) (mark & RANK_MASK);

	*highest = Max(*highest, rank);
}

static void
make_dense(Hll *hll)
{
	if (hll->registers != NULL)
		return;
	hll->registers = MemoryContextAllocZero(GetMemoryChunkContext(hll), register_count(hll));
	for (int i = 0; i < hll->mark_count; i++)
		raise_register(hll, hll->marks[i]);
	pfree(hll->marks);
	hll->mark_count = 0;
}

static int
marks_differ(const void *a, const void *b)
{
	return *(const uint32 *) a != *(const uint32 *) b;
}

/* Leaves either registers, or distinct marks in order. */
static void
settle(Hll *hll)
{
	if (hll->registers != NULL)
		return;
	sort_marks(hll->marks, hll->mark_count);
	hll->mark_count = (int) qunique(hll->marks, hll->mark_count, sizeof(uint32), marks_differ);
	if (hll->mark_count > max_marks(hll))
		make_dense(hll);
}

static void
make_room(Hll *hll)
{
	settle(hll);
	if (hll->registers == NULL && hll->mark_count > hll->mark_room / 2)
	{
		hll->mark_room *= 2;
		hll->marks = repalloc(hll->marks, hll->mark_room * sizeof(uint32));
	}
}

static void
add_mark(Hll *hll, uint32 mark)
{
	if (hll->mark_count == hll->mark_room)
		make_room(hll);
	if (hll->registers != NULL)
		raise_register(hll, mark);
	else
		hll->marks[hll->mark_count++] = mark;
}

static uint32
mark_of(uint64 hash)
{
	return (hash >> (64 - PREFIX_BITS)) << RANK_BITS | rank_after(hash, PREFIX_BITS);
}

void
hll_add(Hll *hll, uint64 hash)
{
	add_mark(hll, mark_of(hash));
}

static void
merge_marks(Hll *hll, Bytes steps)
{
	for (uint64 mark = 0; steps.length > 0;)
	{
		mark += take_varint(&steps);
		sketch_require(mark <= PG_UINT32_MAX && (mark & RANK_MASK) <= 64 - PREFIX_BITS + 1);
		add_mark(hll, (uint32) mark);
	}
}

static void
merge_registers(Hll *hll, Bytes saved)
{
	sketch_require(saved.length == (size_t) register_count(hll));
	make_dense(hll);

	uint8 *restrict registers = hll->registers;

	for (size_t i = 0; i < saved.length; i++)
		registers[i] = Max(registers[i], saved.data[i]);
}

int
hll_saved_bits(Bytes saved)
{
	return take_bytes(&saved, 2).data[1];
}

Hll *
hll_merge(Hll *hll, Bytes saved)
{
	int format = take_byte(&saved);
	int bits = take_byte(&saved);

	sketch_require(format == FORMAT_HLL_SPARSE || format == FORMAT_HLL_DENSE);
	if (hll == NULL)
		hll = hll_create(bits);
	sketch_require(bits == hll->bits);
	if (format == FORMAT_HLL_SPARSE)
		merge_marks(hll, saved);
	else
		merge_registers(hll, saved);
	return hll;
}

void
hll_save(Hll *hll, StringInfo to)
{
	settle(hll);
	appendStringInfoChar(to, hll->registers != NULL ? FORMAT_HLL_DENSE : FORMAT_HLL_SPARSE);
	appendStringInfoChar(to, (char) hll->bits);
	if (hll->registers != NULL)
		appendBinaryStringInfo(to, (char *) hll->registers, register_count(hll));
	for (int i = 0; i < hll->mark_count; i++)
		put_varint(to, hll->marks[i] - (i > 0 ? hll->marks[i - 1] : 0));
}

void
hll_save_one(int bits, uint64 hash, StringInfo to)
{
	appendStringInfoChar(to, FORMAT_HLL_SPARSE);
	appendStringInfoChar(to, (char) bits);
	put_varint(to, mark_of(hash));
}

/* What the empty registers, as a share of all, add to the harmonic sum. */
static double
sigma(double share)
{
	double sum = share;

	for (int k = 0; share > 0 && k < 64; k++)
	{
		share *= share;
		sum += ldexp(share, k);
	}
	return sum;
}

/*
 * The improved estimator of Ertl, "New cardinality estimation algorithms for HyperLogLog sketches",
 * 2017, which needs no table of biases.  We leave out its term for full registers, which 64-bit
 * hashes do not produce.
 */
int64
hll_estimate(Hll *hll)
{
	int with_rank[PG_UINT8_MAX + 1] = {0};
	double count = register_count(hll);
	double sum = 0;

	settle(hll);
	if (hll->registers == NULL)
		return hll->mark_count;
	for (int i = 0; i < register_count(hll); i++)
		with_rank[hll->registers[i]]++;
	for (int rank = PG_UINT8_MAX; rank > 0; rank--)
		sum = (sum + with_rank[rank]) / 2;
	sum += count * sigma(with_rank[0] / count);
	return llround(Min(count * count / (2 * M_LN2 * sum), MAX_ESTIMATE));
}
