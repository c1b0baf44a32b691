/*
 * number_key.h
 *	  Byte strings that sort as the numerics they stand for.
 */
#ifndef CUBOID_NUMBER_KEY_H
#define CUBOID_NUMBER_KEY_H

#include "utils/numeric.h"

#include "base/bytes.h"

/* Allocates the key.  Equal numbers have one key, whatever their scales. */
extern Bytes number_key_encode(Numeric number);

/* The number, with no trailing zeros after the point.  Damage raises ERRCODE_DATA_CORRUPTED. */
extern Numeric number_key_decode(Bytes key);

#endif
