/*
 * tdigest.h
 *	  t-digest: about which value has a given share of the others below it.
 */
#ifndef CUBOID_TDIGEST_H
#define CUBOID_TDIGEST_H

#include "sketch/sketch.h"

typedef struct TDigest TDigest;

extern TDigest *tdigest_create(void);
extern void tdigest_add(TDigest *digest, double value);

/* As percentile_cont would give it, of at least one value.  "fraction" is from 0 to 1. */
extern double tdigest_percentile(TDigest *digest, double fraction);

/* Creates the sketch if it is NULL. */
extern TDigest *tdigest_merge(TDigest *digest, Bytes saved);
extern void tdigest_save(TDigest *digest, StringInfo to);
extern void tdigest_save_one(double value, StringInfo to);

#endif
