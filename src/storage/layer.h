/*
 * layer.h
 *	  One segment's cuboid, as rows of a layer table.
 *
 * Its blocks are the leaves of a tree.  The inner nodes are blocks too: each cell of one holds the
 * least and the greatest code of every key below a child, and that child's number.  A reader
 * descends only where its filter may hold.
 */
#ifndef CUBOID_LAYER_H
#define CUBOID_LAYER_H

#include "utils/rel.h"
#include "utils/snapshot.h"

#include "storage/run.h"

#define LAYER_TABLE_COLUMNS                                                                        \
	"segment bigint, cuboid bigint, block bigint, payload bytea NOT NULL, states bytea, "          \
	"PRIMARY KEY (segment, cuboid, block)"

typedef struct StoredTree
{
	int64 segment;
	int64 cuboid;
	int64 root; /* also the highest block number */
	int64 leaves;
	int64 bytes;
} StoredTree;

/*
 * Stores a run that is not empty under the tree's segment and cuboid, and fills in the rest of the
 * tree.  The table is open for writing, and stays so.
 */
extern void layer_write(Relation layer, Run *run, StoredTree *tree);

/* Deletes its blocks, and closes the table. */
extern void layer_delete(Relation layer, const StoredTree *tree, Snapshot snapshot);

typedef struct LayerReader LayerReader;

/*
 * Clears wanted[i] if no cell whose keys lie between least[key][i] and greatest[key][i] can be of
 * interest.
 */
typedef void (*SummaryTest)(void *argument, uint32 *const *least, uint32 *const *greatest,
							int count, bool *wanted);

/* Takes over the open table.  The reader lives in the current memory context. */
extern LayerReader *layer_open(Relation layer, Snapshot snapshot);

/* Starts on a tree, with the same layout as for any earlier one.  The test may be NULL. */
extern void layer_start(LayerReader *reader, const StoredTree *tree, int key_count,
						const SlotLayout *layout, SummaryTest test, void *argument);

/* After that: the test reads only the keys with these bits, so no others are unpacked. */
extern void layer_test_only(LayerReader *reader, uint64 keys);

/* The next block of cells, or NULL.  It lasts until the next call. */
extern const CellBlock *layer_next(LayerReader *reader);

/* Some bytes of that block's states, in the current memory context; a length of -1 for all. */
extern Bytes layer_states(LayerReader *reader, size_t offset, int64 length);

/* Adds the blocks that are left to a run, as they are. */
extern void layer_copy(LayerReader *reader, Run *run);

/* Closes the table too, and keeps the locks. */
extern void layer_close(LayerReader *reader);

#endif
