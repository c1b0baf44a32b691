/*
 * rules.h
 *	  Aggregation groups, which say what cuboids may exist.
 */
#ifndef CUBOID_RULES_H
#define CUBOID_RULES_H

#include "base/json.h"
#include "lattice/cuboid_id.h"

typedef struct LatticeRules LatticeRules;

/* "groups" is the option of that name; NULL means one group with no rules. */
extern LatticeRules *rules_parse(JsonbValue *groups, const char *const *dimensions, int count);

/* Reads a JSON list of dimension names. */
extern CuboidId cuboid_parse(JsonbValue *list, const char *what, const char *const *dimensions,
							 int count);

extern bool rules_allow(const LatticeRules *rules, CuboidId cuboid);

/* Every legal cuboid, descending.  Refuses at once a lattice too large to list. */
extern CuboidId *rules_list(const LatticeRules *rules, int *count);

#endif
