/*
 * value_hash.h
 *	  A 64-bit hash of a value of any type.  Values that SQL calls equal have the same one.
 */
#ifndef CUBOID_VALUE_HASH_H
#define CUBOID_VALUE_HASH_H

/* May leave garbage in the current memory context. */
extern uint64 value_hash(Datum value, Oid type, Oid collation);

#endif
