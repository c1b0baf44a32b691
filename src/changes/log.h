/*
 * log.h
 *	  The rows of cuboid.change_log: (feed, transaction, command, entry).
 *
 * A feed is the changes of one table, for all the cubes that read it.  A writer inserts an entry in
 * the name of the command that wrote the row, so a snapshot sees both or neither.  Each cube has
 * its own cursor, and an entry is deleted once all have passed it.
 */
#ifndef CUBOID_LOG_H
#define CUBOID_LOG_H

#include "base/bytes.h"
#include "catalog/ledger.h"

/* The most entries that a feed holds, about.  Beyond it, and if it is 0, writers make marks. */
extern int change_log_limit;

extern void log_define_setting(void);

/* It differs between clusters, so an entry that was copied from another means nothing here. */
extern int64 feed_of(Oid relid);

/* "entry" is as in entry.h. */
extern void log_append(int64 feed, CommandId command, Bytes entry);

/* Tells the cubes that their dictionaries may hold values whose removal is not in the log. */
extern void log_note_removal(int64 feed, CommandId command);

/* Roughly how many entries the feed holds, at a small fraction of the cost of counting them. */
extern int64 log_backlog(int64 feed);

/* The cursor of a job of this transaction that has this snapshot. */
extern LogCursor cursor_at(Snapshot snapshot);

/* Returns false to stop. */
typedef bool (*EntrySink)(void *receiver, Bytes entry);

/*
 * Sends, in no order, the entries after the cursor that the snapshot sees.  False if it was
 * stopped.  SERIALIZABLE takes no notice of it.
 */
extern bool log_read(int64 feed, const LogCursor *cursor, Snapshot snapshot, EntrySink sink,
					 void *receiver);

/* At least as many as that would send, up to the limit, from the index alone. */
extern int64 log_estimate(int64 feed, const LogCursor *cursor, int64 limit);

/* The least feed after this one that has rows, visible or not; or 0. */
extern int64 log_next_feed(int64 feed);

/*
 * Deletes the entries, from the given transaction on, that the snapshot sees and all the LogCursors
 * have passed.  It leaves this transaction's own.  The caller must keep other deleters out.
 */
extern void log_delete(int64 feed, int64 first, List *cursors, Snapshot snapshot);

#endif
