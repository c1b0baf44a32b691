/*
 * radix.h
 *	  Sorting 64-bit items by some of their bits.
 */
#ifndef CUBOID_RADIX_H
#define CUBOID_RADIX_H

/*
 * Sorts by the "width" bits from "shift" up.  All higher bits must be equal, and any lower ones
 * ascending.  "spare" has room for as many items.
 */
extern void radix_sort(uint64 *items, uint64 *spare, int count, int shift, int width);

#endif
