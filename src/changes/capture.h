/*
 * capture.h
 *	  Logging a row that has just been written.
 */
#ifndef CUBOID_CAPTURE_H
#define CUBOID_CAPTURE_H

#include "storage/itemptr.h"

/*
 * Logs the insert of a row version or, for "is_old", its update or deletion, once for all cubes.
 * Returns the id under which this cube must still mark the row, as in freshness/marks.h.
 *
 * Anybody can call it with anything.  So it reads the row itself, and logs only what this
 * subtransaction has really done, and each write at most once.  In doubt it asks for a mark.
 */
extern int64 capture_write(int64 cube_id, Oid relid, ItemPointer place, bool is_old);

/*
 * For a job whose cursor passes the earlier commands of its transaction.  One of those may have
 * called the job and go on writing, so its further rows are marked instead of logged.
 */
extern void capture_resume_at(CommandId command);

#endif
