/*
 * top_n.h
 *	  The keys with the largest sums of weights, from a bounded number of counters.
 */
#ifndef CUBOID_TOP_N_H
#define CUBOID_TOP_N_H

#include "utils/numeric.h"

#include "sketch/key_set.h"

#define TOP_N_MAX 10000

typedef struct TopN TopN;

/* The key's true sum is within "error" of "weight". */
typedef struct TopEntry
{
	Datum key;
	Numeric weight;
	Numeric error;
} TopEntry;

/* An error if n is out of range. */
extern TopN *top_n_create(const KeyType *type, int n);
extern const KeyType *top_n_key_type(const TopN *top);

/* These two leave garbage in the current memory context. */
extern void top_n_add(TopN *top, Datum key, Numeric weight);
extern void top_n_merge(TopN *top, Bytes saved);

extern void top_n_save(TopN *top, StringInfo to);
extern void top_n_save_one(const KeyType *type, Datum key, Datum weight, StringInfo to);

/*
 * For the next step of a query: FORMAT_TOP_N_TYPED, n, the type of the keys, the saved sketch.  An
 * n of 0 stands for the sketch's own.
 */
extern void top_n_pass_on(TopN *top, int n, StringInfo to);

/* Such bytes from outside must be checked, which is possible for some types of key. */
extern bool top_n_keys_travel(Oid type);
extern void top_n_check_passed(Bytes passed);

/* At most "limit" entries, heaviest first and then by key. */
extern TopEntry *top_n_entries(const TopN *top, int limit, int *count);

#endif
