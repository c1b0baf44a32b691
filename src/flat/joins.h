/*
 * joins.h
 *	  What a row of a SourceQuery says about its joins: which found no row, and for what keys.
 */
#ifndef CUBOID_FLAT_JOINS_H
#define CUBOID_FLAT_JOINS_H

#include "flat/source_query.h"

typedef struct JoinColumns
{
	int source;
	int match; /* null where the executor found no row; unset for a lookup it does not join */
	int key_count;
	int *keys; /* the key that is sought */
} JoinColumns;

/* Adds the key of one lookup to the query. */
extern JoinColumns join_key_columns(SourceQuery *query, const Model *model, int source);

/* Adds the columns of lookups that the query joins, and returns pointers to JoinColumns. */
extern List *join_columns(SourceQuery *query, const Model *model, SourceSet lookups);

static inline bool
any_is_null(const bool *nulls, const int *columns, int count)
{
	for (int i = 0; i < count; i++)
		if (nulls[columns[i]])
			return true;
	return false;
}

#endif
