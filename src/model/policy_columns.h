/*
 * policy_columns.h
 *	  What a cube must store for the policies that its sources have now.
 */
#ifndef CUBOID_POLICY_COLUMNS_H
#define CUBOID_POLICY_COLUMNS_H

#include "model/model.h"

/*
 * As Vars, the columns that the policies read and the model does not have.  "parents" are the
 * lookups that may stand in for a subquery.
 */
extern List *policy_columns_missing(const Model *model, SourceSet parents);

/* The dimension that the fact table's policies, or those of its parent, test for equality; or -1.
 */
extern int policy_tenant_dimension(const Model *model, SourceSet parents);

/*
 * Joins to the definition a table in which a policy of the fact table looks up each row's parent,
 * and returns its OID; InvalidOid if there is none that the model lacks.
 */
extern Oid policy_join_parent(const Model *model, Query *definition);

#endif
