/*
 * rules.h
 *	  Aggregation groups, which say what cuboids may exist.
 */
#ifndef CUBOID_RULES_H
#define CUBOID_RULES_H

#include "lattice/group.h"

#define MAX_LISTED_CUBOIDS (1 << 20)

typedef struct LatticeRules LatticeRules;

/*
 * "groups" is the option of that name; NULL means one group with no rules.  See group.h for
 * "times".
 */
extern LatticeRules *rules_parse(JsonbValue *groups, const char *const *dimensions, int count,
								 const List *times);
extern const List *rules_times(const LatticeRules *rules);

/* The base cuboid is always legal; otherwise cuboid 0 never is. */
extern bool rules_allow(const LatticeRules *rules, CuboidId cuboid);

/* The narrowest legal cuboid that covers "wanted", which at worst is the base cuboid. */
extern CuboidId rules_complete(const LatticeRules *rules, CuboidId wanted);

extern int rules_group_count(const LatticeRules *rules);
extern CuboidId rules_group_includes(const LatticeRules *rules, int group);

/* At least the number of legal cuboids: one that several groups allow is counted for each. */
extern double rules_count(const LatticeRules *rules);

/* Raises an error if some group has too many cuboids to list. */
extern void rules_require_listable(const LatticeRules *rules);

/* Every legal cuboid, descending.  Refuses at once a lattice too large to list. */
extern CuboidId *rules_list(const LatticeRules *rules, int *count);

#endif
