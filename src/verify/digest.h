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
extern void digest_add(Digest *digest, const Cells *cells);
extern bool digests_agree(Digest *a, Digest *b);

#endif
