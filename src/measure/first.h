/*
 * first.h
 *	  The value in the first row by some order, such as a day's opening price.
 */
#ifndef CUBOID_FIRST_H
#define CUBOID_FIRST_H

#include "measure/measure.h"

#define MAX_FIRST_KEYS 8

/*
 * Its input is a row of the value and then the keys, which sort by their types' default order.  Its
 * parameter is the first_direction() of all keys together.
 */
extern const MeasureKind first_measure;

static inline Oid
first_direction(int key, bool descends, bool nulls_first)
{
	return (Oid) (descends | nulls_first << 1) << 2 * key;
}

/* Field 0 of a state is the value, and the keys follow.  False if it is null. */
extern bool first_field(Bytes state, int field, Bytes *bytes);

#endif
