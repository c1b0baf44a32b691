/*
 * derive.h
 *	  Cuboids from a wider one.
 */
#ifndef CUBOID_DERIVE_H
#define CUBOID_DERIVE_H

#include "cubing/survey.h"
#include "storage/run.h"

#define MAX_DERIVED 16

/* Some children of one parent.  It has no pointers, so it can be handed to another process. */
typedef struct Derivation
{
	KeySet parent_keys;
	uint8 key_bits[MAX_DIMENSIONS + 1]; /* every code of a key of the base cuboid fits in so many */
	int count;
	KeySet keys[MAX_DERIVED];
	bool in_array[MAX_DERIVED]; /* otherwise it is sorted */
} Derivation;

/* What rolling up one child would take.  Work is in nanoseconds, roughly. */
typedef struct DerivingCost
{
	double work;
	double memory; /* for full speed */
	double least_memory;
} DerivingCost;

extern DerivingCost cost_by_sorting(int64 parent_cells);

/* Infinite if there can be no array.  The survey may be NULL. */
extern DerivingCost cost_in_array(const Survey *survey, KeySet parent_keys, int64 parent_cells,
								  KeySet keys);

/*
 * Reads the parent once, and adds to each child its cells rolled up by that child's keys.  Only
 * arrays need the survey.
 */
extern void cuboids_derive(const Derivation *derivation, const Survey *survey, Run *parent,
						   Run **children, size_t memory);

#endif
