/*
 * not_null.h
 *	  Whether a NOT NULL constraint can be relied on.
 */
#ifndef CUBOID_NOT_NULL_H
#define CUBOID_NOT_NULL_H

#include "access/attnum.h"

/* Whether the column is NOT NULL in all that this transaction can see.  The table is locked. */
extern bool is_never_null(Oid relid, AttrNumber column);

#endif
