/*
 * groups.h
 *	  Numbers combinations of codes from 0, in the order in which they are first seen.
 */
#ifndef CUBOID_GROUPS_H
#define CUBOID_GROUPS_H

typedef struct GroupTable
{
	int key_count;
	uint32 count;
	uint32 capacity;
	uint32 **keys; /* [key][group] */

	/* A combination's tag is its place among all, if they are few enough, or else a hash. */
	uint64 *strides;
	uint64 origin;
	bool tags_identify;
	uint64 combinations;
	double lookups;	   /* so far, and those that were promised */
	uint64 dense_size; /* if not 0, the buckets are indexed by tag */
	int bucket_bits;
	uint32 *buckets; /* a group plus one */
	uint64 *tags;	 /* by group */
} GroupTable;

/* Every code is below its key's limit.  At least so many "lookups" will follow. */
extern GroupTable *groups_create(int key_count, const uint64 *limits, double lookups);

/* For an empty table: one key's codes start at "first", and its limit counts from there. */
extern void groups_shift(GroupTable *table, int key, uint32 first);

/* Sets groups[i] for the codes keys[key][rows[i]]. */
extern void groups_assign(GroupTable *table, uint32 *const *keys, const uint32 *rows, int count,
						  uint32 *groups);

/* The same without adding any: one that is absent gets table->count.  NULL is for all rows. */
extern void groups_find(const GroupTable *table, uint32 *const *keys, const uint32 *rows, int count,
						uint32 *groups);

/* Likewise for one group of a table with the same keys. */
extern uint32 groups_find_group(const GroupTable *table, const GroupTable *other, uint32 group);

#endif
