/*
 * derived.h
 *	  What it means to name a derived dimension in an option.
 */
#ifndef CUBOID_DERIVED_H
#define CUBOID_DERIVED_H

#include "model/model.h"

/* The names of the stored dimensions, and then the derived ones and the aliases of levels. */
extern const char **dimension_names(const Model *model, int *count);
extern const Attribute *dimension_at(const Model *model, int place);

/* The numbers of the stored dimensions that stand for the dimension at a place in that list. */
extern List *dimension_hosts(const Model *model, int dimension);

/*
 * An option's value, which may be NULL, with the hosts in the place of each derived dimension.
 * Hierarchies and joints just lose it: it is present wherever its hosts are, whatever the rule.
 */
extern JsonbValue *derived_replace(const Model *model, JsonbValue *value);

#endif
