/*
 * collations.h
 * 	  The versions of the collations that stored cells depend on.
 */
#ifndef CUBOID_CATALOG_COLLATIONS_H
#define CUBOID_CATALOG_COLLATIONS_H

#include "model/model.h"

/*
 * Changes with the version that the operating system or ICU gives for any such collation.  It is 0
 * if there is none, or if all have the version under which 0.1.0 built.
 */
extern uint64 collations_digest(const Model *model);

#endif
