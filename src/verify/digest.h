/*
 * digest.h
 *	  A summary of cells that is the same however they are ordered or rolled up.
 */
#ifndef CUBOID_DIGEST_H
#define CUBOID_DIGEST_H

#include "storage/cells.h"

typedef struct Digest Digest;

/* Lives in the current memory context. */
extern Digest *digest_create(const SlotLayout *layout);

/* The removed cells of a correction are subtracted where they can be, and else left out. */
extern void digest_add(Digest *digest, const Cells *cells);

/* Leaves out of any comparison the slots that a removed cell spoils.  "lost_sets" is a
 * Correction's. */
extern void digest_keep_subtracted(Digest *digest, uint64 lost_sets);

extern bool digests_agree(Digest *a, Digest *b);

#endif
