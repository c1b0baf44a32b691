/*
 * policy.h
 *	  What a definition and a workload ask of the choice of cuboids.
 */
#ifndef CUBOID_SELECTION_POLICY_H
#define CUBOID_SELECTION_POLICY_H

#include "lattice/rules.h"

typedef struct Demand
{
	CuboidId cuboid; /* the best that could answer the query */
	double weight;	 /* its share of all queries */
} Demand;

/* What the definition asks for. */
typedef struct CuboidPolicy
{
	LatticeRules *rules;
	double budget; /* as a multiple of the base cuboid's size; infinity for every legal cuboid */
	bool budget_given; /* by the user, so that it binds a small cube too */
	int always_count;
	CuboidId *always;
	int never_count;
	CuboidId *never;
	CuboidId unasked; /* stored for policies alone, and so expected only beside what implies it */
	bool is_sharded;

	/* From the workload. */
	int observed_count;
	const Demand *observed;
} CuboidPolicy;

/* Reads the options of these names, any of which may be NULL. */
extern CuboidPolicy *policy_parse(JsonbValue *groups, JsonbValue *budget, JsonbValue *always,
								  JsonbValue *never, const char *const *dimensions, int count,
								  const List *times);

extern bool policy_forbids(const CuboidPolicy *policy, CuboidId cuboid);

#endif
