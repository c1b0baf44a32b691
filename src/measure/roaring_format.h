/*
 * roaring_format.h
 *	  Checks the portable form of a Roaring bitmap, which old releases of CRoaring take on trust.
 */
#ifndef CUBOID_ROARING_FORMAT_H
#define CUBOID_ROARING_FORMAT_H

#include "base/bytes.h"

/* Raises ERRCODE_DATA_CORRUPTED unless the bytes are exactly one bitmap. */
extern void roaring_format_check(Bytes bitmap);

#endif
