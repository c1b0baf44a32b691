/*
 * hll.h
 *	  HyperLogLog: about how many distinct hashes there are.
 */
#ifndef CUBOID_HLL_H
#define CUBOID_HLL_H

#include "sketch/sketch.h"

#define HLL_MIN_BITS 10
#define HLL_MAX_BITS 16
#define HLL_DEFAULT_BITS 14

typedef struct Hll Hll;

/* An error if the bits are out of range. */
extern Hll *hll_create(int bits);
extern int hll_bits(const Hll *hll);
extern void hll_add(Hll *hll, uint64 hash);
extern int64 hll_estimate(Hll *hll);

/* Creates the sketch if it is NULL. */
extern Hll *hll_merge(Hll *hll, Bytes saved);
extern void hll_save(Hll *hll, StringInfo to);
extern void hll_save_one(int bits, uint64 hash, StringInfo to);
extern int hll_saved_bits(Bytes saved);

#endif
