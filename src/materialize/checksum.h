/*
 * checksum.h
 *	  Telling that a segment's rows are the ones that it was built from.
 */
#ifndef CUBOID_CHECKSUM_H
#define CUBOID_CHECKSUM_H

#include "catalog/segment.h"

/*
 * A hash of each flat row, which has the keys of a base cuboid in that key order.  A segment's
 * checksum is their sum, so it depends on neither the rows' order nor the keys'.
 */
extern void hash_flat_rows(const Cells *rows, const int64 *key_order, uint64 *hashes);

/* False if the same rows could give other cells now, as after a restore under another locale. */
extern bool rows_decide_cells(const Model *model);

#endif
