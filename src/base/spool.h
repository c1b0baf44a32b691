/*
 * spool.h
 *	  A temporary file of byte strings: written once, then read in order any number of times.
 */
#ifndef CUBOID_SPOOL_H
#define CUBOID_SPOOL_H

#include "base/bytes.h"

typedef struct Spool Spool;

extern Spool *spool_create(void);
extern void spool_write(Spool *spool, Bytes record);
extern void spool_rewind(Spool *spool);

/* False at the end.  The bytes are aligned, and last until the next call. */
extern bool spool_read(Spool *spool, Bytes *record);
extern void spool_close(Spool *spool);

#endif
