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

/*
 * Reads the parent once, and adds to each child its cells rolled up by that child's keys.  Every
 * value of a key fits in its "key_bits".
 */
extern void cuboids_derive(Run *parent, const uint8 *key_bits, const KeySet *keys, Run **children,
						   int count, size_t memory);

#endif
