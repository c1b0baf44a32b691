/*
 * narrow.c
 *	  From a filter on one dimension to bounds on those that go with it.
 *
 * Cells sorted by region and nation cannot be skipped by their city.  But a small cuboid of the
 * same segment tells which regions and nations occur with the wanted cities.  That assumes no
 * dependency, so no data can make it wrong.
 */
#include "postgres.h"

#include "base/compat.h"
#include "scan/narrow.h"

/* A guide is read only if it is so many times smaller than the cuboid that it guides. */
#define GUIDE_RATIO 8

/* Blocks are not sorted first by a dimension with more values. */
#define MAX_BOUND_CODES 16384

static const StoredCuboid *
find_guide(const StoredPart *part, CuboidId filtered, CuboidId ahead)
{
	const StoredCuboid *best = NULL;

	for (int i = 0; i < part->segment->cuboid_count; i++)
	{
		const StoredCuboid *cuboid = &part->segment->cuboids[i];

		if ((cuboid->id & filtered) != 0 && (cuboid->id & ahead) != 0 &&
			cuboid->tree.leaves * GUIDE_RATIO <= part->cuboid->tree.leaves &&
			(best == NULL || cuboid->cells < best->cells))
			best = cuboid;
	}
	return best;
}

/* The dimensions that the part is sorted by before it is by this key, and that have no bound. */
static CuboidId
free_dimensions_ahead(const ScanContext *scan, const StoredPart *part, int key, const List *bounds)
{
	int count = scan->cube->model->dimension_count;
	CuboidId ahead = 0;

	for (const int64 *each = part->segment->key_order; dimension_key((int) *each) != key; each++)
		if (key_limit(scan, dimension_key((int) *each)) <= MAX_BOUND_CODES &&
			dimension_time(scan->cube->model, (int) *each) == NULL)
			ahead |= dimension_bit((int) *each, count);
	foreach_ptr(KeyBound, bound, bounds)
		ahead &= ~dimension_bit(key_dimension(bound->key), count);
	return ahead & part->cuboid->id;
}

/* Sets seen[key][code] for the cells of the guide that the bound admits. */
static void
read_guide(BlockScan *blocks, const StoredPart *guide, const KeyBound *bound, bool **seen,
		   List *bounds)
{
	uint32 rows[BATCH_CELLS];

	blocks_start(blocks, guide, bounds);
	while (blocks_next(blocks))
	{
		int count = code_set_select_all(bound->set, blocks_codes(blocks, bound->key), rows,
										blocks->block->count);

		for (int key = 0; key < dimension_key(MAX_DIMENSIONS) && count > 0; key++)
		{
			if (seen[key] == NULL)
				continue;

			const uint32 *codes = blocks_codes(blocks, key);
			uint32 last = key_limit(blocks->scan, key) - 1;

			for (int i = 0; i < count; i++)
				seen[key][Min(codes[rows[i]], last)] = true;
		}
	}
}

/* Adds none that has every value, so that another guide may yet bound the key. */
static List *
add_bound_to_seen(List *bounds, int key, const bool *seen, uint64 limit)
{
	if (memchr(seen + NULL_CODE + 1, false, limit - 1) == NULL)
		return bounds;

	KeyBound *bound = palloc(sizeof(KeyBound));
	CodeSet *set = palloc0(sizeof(CodeSet));

	for (uint32 code = 0; code < limit; code++)
		if (seen[code])
			code_set_add(set, code, code);
	*bound = (KeyBound){key, set};
	return lappend(bounds, bound);
}

static List *
follow_bound(BlockScan *blocks, const StoredPart *part, const KeyBound *bound, List *given,
			 MemoryContext context)
{
	int count = blocks->scan->cube->model->dimension_count;
	CuboidId ahead = free_dimensions_ahead(blocks->scan, part, bound->key, given);
	StoredPart guide = {
		part->segment,
		.cuboid = find_guide(part, dimension_bit(key_dimension(bound->key), count), ahead)};
	bool *seen[dimension_key(MAX_DIMENSIONS)] = {0};
	List *found = NIL;

	if (guide.cuboid == NULL)
		return NIL;
	for (int key = dimension_key(0); key < dimension_key(count); key++)
		if (guide.cuboid->id & ahead & dimension_bit(key_dimension(key), count))
			seen[key] = MemoryContextAllocZero(context, key_limit(blocks->scan, key));
	read_guide(blocks, &guide, bound, seen, given);

	MemoryContext caller = MemoryContextSwitchTo(context);

	for (int key = dimension_key(0); key < dimension_key(count); key++)
		if (seen[key] != NULL)
			found = add_bound_to_seen(found, key, seen[key], key_limit(blocks->scan, key));
	MemoryContextSwitchTo(caller);
	return found;
}

List *
narrow_bounds(BlockScan *blocks, const StoredPart *part, List *bounds, MemoryContext context)
{
	if (part->cuboid->tree.leaves < GUIDE_RATIO)
		return bounds;

	MemoryContext caller = MemoryContextSwitchTo(context);
	List *all = list_copy(bounds);

	MemoryContextSwitchTo(caller);

	/* The last keys have the most values, and so tell the most about the others. */
	for (int i = part->segment->dimension_count - 1; i > 0; i--)
		foreach_ptr(KeyBound, bound, bounds)
			if (bound->key == dimension_key((int) part->segment->key_order[i]))
				all = list_concat(all, follow_bound(blocks, part, bound, all, context));
	return all;
}
