/*
 * combiner.c
 *	  Rolls up cells with equal keys as they come, so that fewer are left to sort.
 *
 * The keys of a cell are packed in one word, and a hash table gives its group.  Where the words are
 * no wider than the table's index they are the index, and the table is a dense array.  The groups
 * are sent on when they are known to be complete, or memory is full.  If that shows that cells
 * rarely meet, or if the keys do not fit in a word, the combiner stands aside.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "cubing/combiner.h"

#define INITIAL_TABLE_BITS 14
#define GOLDEN_RATIO UINT64CONST(0x9E3779B97F4A7C15)

/* Fewer cells than this are not worth a table, and fewer groups not worth emptying it. */
#define FEW_CELLS 4096

/* More groups than this part of the cells cost more to find than to sort. */
#define MOST_GROUPS_PART 4
#define MAX_GROUPS (1 << 28)

#define PREFETCH_DISTANCE 16

typedef struct Bucket
{
	uint64 key;
	uint32 group; /* plus one; 0 in a free bucket */
} Bucket;

struct Combiner
{
	Shape shape;
	size_t memory;
	CellSink sink;
	void *receiver;

	int key_bits;
	int table_bits;
	uint64 multiplier;
	Bucket *table; /* NULL while it stands aside */

	/* By group, in the order in which they were first seen. */
	uint64 *group_keys;
	CellBuffer *totals;
	MemoryContext accumulators;

	int64 cells_taken; /* since the groups were last sent */
	uint64 last_key;

	uint64 keys[BATCH_CELLS + PREFETCH_DISTANCE];
	uint32 groups[BATCH_CELLS];
};

static size_t
table_size(const Combiner *combiner)
{
	return (size_t) 1 << combiner->table_bits;
}

static void
make_table(Combiner *combiner, int bits)
{
	if (combiner->table != NULL)
		pfree(combiner->table);
	combiner->table_bits = bits;
	combiner->multiplier =
		combiner->key_bits <= bits ? UINT64CONST(1) << (64 - bits) : GOLDEN_RATIO;
	combiner->table =
		palloc_extended(table_size(combiner) * sizeof(Bucket), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	combiner->group_keys =
		repalloc_huge(combiner->group_keys, table_size(combiner) / 2 * sizeof(uint64));
}

Combiner *
combiner_create(const Shape *shape, size_t memory, CellSink sink, void *receiver)
{
	Combiner *combiner = palloc0(sizeof(Combiner));

	combiner->shape = *shape;
	combiner->memory = memory;
	combiner->sink = sink;
	combiner->receiver = receiver;
	combiner->key_bits = shape_bits(shape, shape->key_count);
	if (combiner->key_bits >= 64 || shape->cell_count < FEW_CELLS)
		return combiner;

	combiner->group_keys = palloc(0);
	combiner->totals = buffer_create(0, shape->layout);
	combiner->accumulators =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid accumulators", ALLOCSET_DEFAULT_SIZES);
	make_table(combiner, INITIAL_TABLE_BITS);
	return combiner;
}

static inline Bucket *
bucket_for(Bucket *table, int bits, uint64 multiplier, uint64 key)
{
	size_t place = key * multiplier >> (64 - bits);

	while (table[place].key != key && table[place].group != 0)
		place = (place + 1) & (((size_t) 1 << bits) - 1);
	return &table[place];
}

static void
grow_table(Combiner *combiner)
{
	make_table(combiner, combiner->table_bits + 1);
	for (int group = 0; group < combiner->totals->cells.count; group++)
		*bucket_for(combiner->table, combiner->table_bits, combiner->multiplier,
					combiner->group_keys[group]) = (Bucket){combiner->group_keys[group], group + 1};
}

/* Returns how many groups there are now. */
static int
find_groups(Combiner *combiner, int count)
{
	Bucket *table = combiner->table;
	int bits = combiner->table_bits;
	uint64 multiplier = combiner->multiplier;
	uint32 group_count = combiner->totals->cells.count;

	for (int i = 0; i < count; i++)
	{
		uint64 key = combiner->keys[i];
		Bucket *bucket = bucket_for(table, bits, multiplier, key);

		__builtin_prefetch(
			&table[combiner->keys[i + PREFETCH_DISTANCE] * multiplier >> (64 - bits)]);
		if (bucket->group == 0)
		{
			combiner->group_keys[group_count++] = key;
			*bucket = (Bucket){key, group_count};
		}
		combiner->groups[i] = bucket->group - 1;
	}
	return (int) group_count;
}

static void
accumulate(Combiner *combiner, const Cells *cells)
{
	MemoryContext caller = MemoryContextSwitchTo(combiner->accumulators);

	for (int slot = 0; slot < cells->layout->count; slot++)
		if (cells->words[slot] != NULL)
			slot_accumulate(cells->layout, slot, buffer_words(combiner->totals, slot),
							combiner->groups, cells->words[slot], NULL, cells->count);
	MemoryContextSwitchTo(caller);
}

static void
send_batch(Combiner *combiner, int first, CellBuffer *batch)
{
	const Cells *totals = &combiner->totals->cells;
	int count = Min(totals->count - first, BATCH_CELLS);

	buffer_reserve(batch, count);
	batch->cells.count = count;
	shape_unpack(&combiner->shape, combiner->group_keys + first, &batch->cells);
	for (int slot = 0; slot < totals->layout->count; slot++)
	{
		if (totals->words[slot] == NULL)
			continue;
		memcpy(buffer_words(batch, slot), totals->words[slot] + first, count * sizeof(uint64));
		if (totals->layout->kinds[slot] == SLOT_STATE)
			accumulators_save(totals->layout->owners[slot], batch->cells.words[slot], count,
							  combiner->accumulators, &batch->states);
	}
	combiner->sink(combiner->receiver, &batch->cells);
	arena_free(&batch->states);
}

static void
send_groups(Combiner *combiner)
{
	CellBuffer *batch = buffer_create(combiner->shape.key_count, combiner->shape.layout);

	for (int first = 0; first < combiner->totals->cells.count; first += BATCH_CELLS)
		send_batch(combiner, first, batch);
	buffer_free(batch);
	MemoryContextReset(combiner->accumulators);
	combiner->totals->cells.count = 0;
	combiner->cells_taken = 0;
}

/* Whether the sorted keys have changed with this batch, so that earlier groups are complete. */
static bool
stretch_has_ended(Combiner *combiner, uint64 last_key)
{
	uint64 changes = combiner->last_key ^ last_key;
	int unsorted_bits =
		combiner->key_bits - shape_bits(&combiner->shape, combiner->shape.sorted_keys);

	combiner->last_key = last_key;
	return changes >> unsorted_bits != 0;
}

static bool
is_full(const Combiner *combiner)
{
	const Cells *totals = &combiner->totals->cells;

	/* The table may be about to double, and then has four buckets for each group. */
	size_t group_bytes = 4 * sizeof(Bucket) + 2 * sizeof(uint64) + cells_width(totals);

	return totals->count > Min(combiner->shape.cell_count / MOST_GROUPS_PART, MAX_GROUPS) ||
		   totals->count * group_bytes + MemoryContextMemAllocated(combiner->accumulators, true) >
			   combiner->memory;
}

void
combiner_add(Combiner *combiner, const Cells *cells)
{
	Assert(cells->key_count == combiner->shape.key_count);
	if (combiner->table == NULL)
	{
		combiner->sink(combiner->receiver, cells);
		return;
	}

	const Cells *totals = &combiner->totals->cells;

	Assert(cells->count > 0 && cells->count <= BATCH_CELLS);
	if ((size_t) totals->count + cells->count > table_size(combiner) / 2)
		grow_table(combiner);
	Assert((size_t) totals->count + cells->count <= table_size(combiner) / 2);
	shape_pack(&combiner->shape, cells, combiner->keys);
	buffer_extend(combiner->totals, find_groups(combiner, cells->count));
	accumulate(combiner, cells);
	combiner->cells_taken += cells->count;

	bool has_ended = stretch_has_ended(combiner, combiner->keys[cells->count - 1]);

	if (!(has_ended && totals->count >= FEW_CELLS) && !is_full(combiner))
		return;
	if (totals->count > combiner->cells_taken / 2)
	{
		combiner_finish(combiner);
		return;
	}
	send_groups(combiner);
	memset(combiner->table, 0, table_size(combiner) * sizeof(Bucket));
}

void
combiner_finish(Combiner *combiner)
{
	if (combiner->table == NULL)
		return;
	pfree(combiner->table);
	combiner->table = NULL;
	send_groups(combiner);
	pfree(combiner->group_keys);
	buffer_free(combiner->totals);
}
