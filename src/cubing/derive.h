/*
 * derive.h
 *	  Cuboids from a wider one.
 */
#ifndef CUBOID_DERIVE_H
#define CUBOID_DERIVE_H

#include "storage/run.h"

#define MAX_DERIVED 8

/* Bit k stands for key k of the parent. */
typedef uint64 KeySet;

/* How many first keys of "keys" are also the first of "all", which includes them. */
extern int common_prefix(KeySet all, KeySet keys);

/* A view of cells that have the keys "all", with only "keys".  It points to "columns". */
extern Cells cells_project(const Cells *cells, KeySet all, KeySet keys, uint32 **columns);

/*
 * Reads the parent once, and adds to each child its cells rolled up by that child's keys.  Every
 * value of a key fits in its "key_bits".  The parent is in order by its first "sorted_keys".
 */
extern void cuboids_derive(Run *parent, int sorted_keys, const uint8 *key_bits, const KeySet *keys,
						   Run **children, int count, size_t memory);

#endif
