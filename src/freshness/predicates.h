/*
 * predicates.h
 *	  Predicate locks on marks that are yet to be made, for SERIALIZABLE.
 *
 * A reader locks and then looks for marks; a writer makes its mark and then checks for locks.  So
 * one of the two finds the other.
 */
#ifndef CUBOID_PREDICATES_H
#define CUBOID_PREDICATES_H

#include "utils/rel.h"
#include "utils/snapshot.h"

#include "model/ranges.h"

/* "marks" is the table cuboid.marks, here and below.  The range must not be empty. */
extern void predicate_lock_range(Relation marks, int64 store_id, Range range, Snapshot snapshot);
extern void predicate_check_position(Relation marks, int64 store_id, int64 position);

/* For the marks of a source that are not of one position. */
extern void predicate_lock_source(Relation marks, int64 store_id, int source, Snapshot snapshot);
extern void predicate_check_source(Relation marks, int64 store_id, int source);

/* Conflicts with TRUNCATE and DROP of the table, which must be locked, and with no other write. */
extern void predicate_lock_storage(Oid relid, Snapshot snapshot);

#endif
