/*
 * graph.c
 *	  The subset order within a set of cuboids.
 *
 * The direct children of a cuboid are the maximal ones among its proper subsets.  We find them by
 * walking a binary trie of the ids in descending order, so that a set is met before its subsets.
 * A branch is skipped when none of it fits in the parent, which prunes a sparse set, or when what
 * fits lies within a child already found, which prunes a dense one.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "lattice/graph.h"

/* Below this many cuboids, testing each is quicker than branching. */
#define LEAF_CUBOIDS 16

/* A run of the sorted cuboids that share their high bits.  Branches are stored in preorder. */
typedef struct Branch
{
	CuboidId in_all;
	CuboidId in_any;
	int first;
	int count;
	int skip; /* the next branch that is not part of this one */
} Branch;

/* Children turned on their side, to be tested together: for each bit, which of them have it. */
#define BATCH_CHILDREN 64
typedef uint64 ChildBatch[64];

typedef struct ChildSearch
{
	int count;
	CuboidId *cuboids; /* descending, without repeats */
	int branch_count;
	Branch *branches;

	/* The children found so far. */
	int child_count;
	int *positions;
	CuboidId *children;
	ChildBatch *batches; /* the full ones only */
	int widest;
} ChildSearch;

static void
add_branch(ChildSearch *search, int first, int end)
{
	Branch *branch = &search->branches[search->branch_count++];
	const CuboidId *cuboids = search->cuboids;

	CHECK_FOR_INTERRUPTS();
	*branch = (Branch){.in_all = PG_UINT64_MAX, .first = first, .count = end - first};
	for (int i = first; i < end; i++)
	{
		branch->in_all &= cuboids[i];
		branch->in_any |= cuboids[i];
	}
	if (branch->count > LEAF_CUBOIDS)
	{
		CuboidId bit = UINT64CONST(1) << pg_leftmost_one_pos64(branch->in_all ^ branch->in_any);
		int middle = first;

		while (cuboids[middle] & bit)
			middle++;
		add_branch(search, first, middle);
		add_branch(search, middle, end);
	}
	branch->skip = search->branch_count;
}

static ChildSearch *
search_create(const CuboidId *cuboids, int count)
{
	ChildSearch *search = palloc0(sizeof(ChildSearch));

	search->cuboids = palloc(count * sizeof(CuboidId));
	memcpy(search->cuboids, cuboids, count * sizeof(CuboidId));
	search->count = cuboids_sort(search->cuboids, count);
	search->positions = palloc(search->count * sizeof(int));
	search->children = palloc(search->count * sizeof(CuboidId));
	search->batches = palloc(search->count / BATCH_CHILDREN * sizeof(ChildBatch));
	search->branches = palloc_extended((2 * (size_t) count + 1) * sizeof(Branch), MCXT_ALLOC_HUGE);
	add_branch(search, 0, search->count);
	return search;
}

static void
search_free(ChildSearch *search)
{
	pfree(search->cuboids);
	pfree(search->positions);
	pfree(search->children);
	pfree(search->batches);
	pfree(search->branches);
	pfree(search);
}

static void
fill_batch(ChildBatch batch, const CuboidId *children)
{
	memset(batch, 0, sizeof(ChildBatch));
	for (int i = 0; i < BATCH_CHILDREN; i++)
		for (CuboidId rest = children[i]; rest != 0; rest &= rest - 1)
			batch[pg_rightmost_one_pos64(rest)] |= UINT64CONST(1) << i;
}

static inline bool
batch_covers(const ChildBatch batch, CuboidId set)
{
	uint64 covering = PG_UINT64_MAX;

	for (; set != 0 && covering != 0; set &= set - 1)
		covering &= batch[pg_rightmost_one_pos64(set)];
	return covering != 0;
}

static inline void
add_child(ChildSearch *search, int position)
{
	int count = ++search->child_count;

	search->positions[count - 1] = position;
	search->children[count - 1] = search->cuboids[position];
	search->widest = Max(search->widest, cuboid_width(search->cuboids[position]));
	if (count % BATCH_CHILDREN == 0)
		fill_batch(search->batches[count / BATCH_CHILDREN - 1],
				   search->children + count - BATCH_CHILDREN);
}

/* Whether the set is a proper subset of a child.  The latest child is the likeliest. */
static inline bool
below_a_child(const ChildSearch *search, CuboidId set)
{
	int batch_count = search->child_count / BATCH_CHILDREN;

	if (search->child_count == 0 || cuboid_width(set) >= search->widest)
		return false;
	for (int i = search->child_count - 1; i >= batch_count * BATCH_CHILDREN; i--)
		if (cuboid_covers(search->children[i], set))
			return true;
	for (int i = batch_count - 1; i >= 0; i--)
		if (batch_covers(search->batches[i], set))
			return true;
	return false;
}

static inline void
search_leaf(ChildSearch *search, const Branch *leaf, CuboidId parent)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = leaf->first; i < leaf->first + leaf->count; i++)
	{
		CuboidId cuboid = search->cuboids[i];

		if (cuboid_covers(parent, cuboid) && cuboid != parent && !below_a_child(search, cuboid))
			add_child(search, i);
	}
}

static void
find_children(ChildSearch *search, CuboidId parent)
{
	search->child_count = 0;
	search->widest = 0;
	for (int i = 0; i < search->branch_count;)
	{
		const Branch *branch = &search->branches[i++];

		if (!cuboid_covers(parent, branch->in_all) ||
			below_a_child(search, branch->in_any & parent))
			i = branch->skip;
		else if (branch->count <= LEAF_CUBOIDS)
			search_leaf(search, branch, parent);
	}
}

CuboidId *
lattice_children(CuboidId parent, const CuboidId *cuboids, int count, int *child_count)
{
	CuboidId *subsets = palloc(count * sizeof(CuboidId));
	int subset_count = 0;

	for (int i = 0; i < count; i++)
		if (cuboid_covers(parent, cuboids[i]))
			subsets[subset_count++] = cuboids[i];

	ChildSearch *search = search_create(subsets, subset_count);

	find_children(search, parent);
	*child_count = search->child_count;
	return search->children;
}

/* Parents come by descending id, so a node's layer is final by the time it adopts. */
static void
adopt_children(LatticeGraph *graph, int position, const ChildSearch *search)
{
	LatticeNode *node = &graph->nodes[position];
	int width = cuboid_width(node->cuboid);

	graph->depth = Max(graph->depth, node->layer);
	node->child_count = search->child_count;
	node->children = palloc(node->child_count * sizeof(int));
	for (int i = 0; i < node->child_count; i++)
	{
		LatticeNode *child = &graph->nodes[search->positions[i]];

		node->children[i] = search->positions[i];
		child->layer = Max(child->layer, node->layer + 1);
		if (child->parent < 0 || width <= cuboid_width(graph->nodes[child->parent].cuboid))
			child->parent = position;
	}
}

LatticeGraph *
lattice_graph(const CuboidId *cuboids, int count)
{
	ChildSearch *search = search_create(cuboids, count);
	LatticeGraph *graph = palloc0(sizeof(LatticeGraph));

	graph->count = search->count;
	graph->nodes = palloc_extended(graph->count * sizeof(LatticeNode), MCXT_ALLOC_HUGE);
	for (int i = 0; i < graph->count; i++)
		graph->nodes[i] = (LatticeNode){.cuboid = search->cuboids[i], .parent = -1};
	for (int i = 0; i < graph->count; i++)
	{
		find_children(search, search->cuboids[i]);
		adopt_children(graph, i, search);
	}
	search_free(search);
	return graph;
}
