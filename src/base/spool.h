/*
 * spool.h
 *	  A temporary file of byte strings: written once, then read in order any number of times.
 *
 * A spool that is made in a FileSet can be parked there, and opened by any process that has the
 * set.
 */
#ifndef CUBOID_SPOOL_H
#define CUBOID_SPOOL_H

#include "storage/fileset.h"

#include "base/bytes.h"

typedef struct Spool Spool;

/* All zeros for none. */
typedef struct ParkedSpool
{
	int creator;
	bool is_joint; /* its file only names other spools, which have the records */
	int64 serial;
	int64 records;
} ParkedSpool;

/* It is deleted, with whatever is parked in it, when the current memory context goes. */
extern FileSet *file_set_create(void);

/* With no set, it is private, and closing deletes it. */
extern Spool *spool_create(FileSet *files);
extern void spool_write(Spool *spool, Bytes record);
extern void spool_rewind(Spool *spool);

/* False at the end.  The bytes are aligned, and last until the next call. */
extern bool spool_read(Spool *spool, Bytes *record);
extern void spool_close(Spool *spool);

/* Parking closes it.  NULL is parked as none, and none opens as NULL. */
extern ParkedSpool spool_park(Spool *spool);
extern Spool *spool_open(FileSet *files, ParkedSpool parked);
extern void spool_discard(FileSet *files, ParkedSpool parked);

/* One spool that takes the place of both, without copying them. */
extern ParkedSpool spool_concatenate(FileSet *files, ParkedSpool first, ParkedSpool second);

/* A spool of one record, and a copy of that record. */
extern ParkedSpool park_record(FileSet *files, Bytes record);
extern Bytes parked_record(FileSet *files, ParkedSpool parked);

#endif
