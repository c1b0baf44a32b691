/*
 * trim.c
 *	  Deleting from the change log what every cube has consumed.
 *
 * A cube's first build has a snapshot long before others see its ledger, so it holds a claim on its
 * feeds instead.  A build that starts after a trimmer has looked for claims needs none of what that
 * trimmer sees.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/table.h"
#include "catalog/directory.h"
#include "changes/log.h"
#include "changes/trim.h"
#include "freshness/marks.h"

/* The locks are on parts of the log's table, one of each purpose for each feed. */
typedef enum Purpose
{
	LOCK_CLAIM = 1,
	LOCK_DELETE
} Purpose;

typedef struct Consumer
{
	int64 cube_id;
	const Ledger *ledger;
} Consumer;

static LOCKTAG
tag_of(int64 feed, Purpose purpose)
{
	LOCKTAG tag;

	SET_LOCKTAG_TUPLE(tag, MyDatabaseId, own_relid(CATALOG_SCHEMA, "change_log"), (uint32) feed,
					  PG_UINT16_MAX - purpose);
	return tag;
}

static bool
reads_feed(const Ledger *ledger, int64 feed)
{
	for (int i = 0; ledger != NULL && i < ledger->feed_count; i++)
		if (ledger->feeds[i] == feed)
			return true;
	return false;
}

void
log_claim(const Store *store, const Ledger *ledger)
{
	for (int source = 0; source < store->model->source_count; source++)
	{
		int64 feed = feed_of(store->model->sources[source].relid);
		LOCKTAG tag = tag_of(feed, LOCK_CLAIM);

		if (!reads_feed(ledger, feed))
			(void) LockAcquire(&tag, ShareLock, false, false);
	}
}

/* If it succeeds, the feed's deleters are kept out until the transaction ends. */
static bool
lock_unclaimed(int64 feed)
{
	LOCKTAG claim = tag_of(feed, LOCK_CLAIM);
	LOCKTAG deletion = tag_of(feed, LOCK_DELETE);

	if (LockAcquire(&deletion, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	if (LockAcquire(&claim, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(&deletion, ExclusiveLock, false);
	return false;
}

/*
 * "own" stands for the stored ledger of its cube.  The others are read under an MVCC snapshot,
 * since any other could miss both versions of one that a job is replacing.
 */
static List *
list_consumers(Consumer own, Snapshot snapshot)
{
	List *consumers = NIL;

	AcceptInvalidationMessages();
	foreach_ptr(Listing, listing, directory_read())
	{
		Consumer *consumer = palloc(sizeof(Consumer));

		*consumer = listing->id == own.cube_id
						? own
						: (Consumer){listing->id, ledger_read(listing->id, snapshot)};
		consumers = lappend(consumers, consumer);
	}
	return consumers;
}

/*
 * A cube that nobody maintains must not fill the log for the others, so it gets a mark instead.  A
 * job of its own may be deleting its earlier marks, which is why each trim adds a new one.
 */
static bool
abandon_if_lagging(const Consumer *consumer, int64 feed)
{
	const Ledger *ledger = consumer->ledger;
	int64 lag = change_log_limit / 4 + 1;

	if (log_estimate(feed, &ledger->cursor, lag) < lag)
		return false;
	for (int source = 0; source < ledger->feed_count; source++)
		if (ledger->feeds[source] == feed)
			mark_source_always(consumer->cube_id, source);
	log_note_removal(feed, GetCurrentCommandId(true));
	return true;
}

/* Returns the first transaction that may still have entries. */
static int64
trim_feed(int64 feed, int64 first, List *consumers, int64 own_cube, Snapshot snapshot)
{
	int64 oldest = PG_INT64_MAX;
	int reader_count = 0;
	List *cursors = NIL;

	foreach_ptr(Consumer, consumer, consumers)
		reader_count += reads_feed(consumer->ledger, feed);

	bool is_crowded = own_cube != 0 && reader_count > 1 && log_backlog(feed) > change_log_limit / 2;

	foreach_ptr(Consumer, consumer, consumers)
	{
		if (!reads_feed(consumer->ledger, feed) ||
			(is_crowded && consumer->cube_id != own_cube && abandon_if_lagging(consumer, feed)))
			continue;
		cursors = lappend(cursors, unconstify(LogCursor *, &consumer->ledger->cursor));
		oldest = Min(oldest, cursor_oldest(&consumer->ledger->cursor));
	}
	log_delete(feed, first, cursors, snapshot);
	return oldest;
}

/* Returns what trim_feed() does, for all of them. */
static int64
trim_feeds(const int64 *feeds, int count, int64 first, Consumer own)
{
	bool *is_locked = palloc(count + 1);
	int64 oldest = PG_INT64_MAX;

	for (int i = 0; i < count; i++)
		is_locked[i] = lock_unclaimed(feeds[i]);
	CommandCounterIncrement();

	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	List *consumers = list_consumers(own, snapshot);

	for (int i = 0; i < count; i++)
	{
		LOCKTAG claim = tag_of(feeds[i], LOCK_CLAIM);

		if (is_locked[i])
			LockRelease(&claim, ExclusiveLock, false);
	}
	for (int i = 0; i < count; i++)
	{
		/* The snapshot still sees what was just deleted. */
		if (own.ledger != NULL && ledger_repeats_feed(own.ledger, i))
			continue;

		int64 reached =
			is_locked[i] ? trim_feed(feeds[i], first, consumers, own.cube_id, snapshot) : first;

		oldest = Min(oldest, reached);
	}
	UnregisterSnapshot(snapshot);
	CommandCounterIncrement();
	return oldest;
}

void
log_trim(int64 cube_id, Ledger *ledger)
{
	ledger->trimmed =
		trim_feeds(ledger->feeds, ledger->feed_count, ledger->trimmed, (Consumer){cube_id, ledger});
}

void
log_sweep(void)
{
	if (!OidIsValid(own_relid(CATALOG_SCHEMA, "change_log")))
		return;
	for (int64 feed = 0; (feed = log_next_feed(feed)) != 0;)
		trim_feeds(&feed, 1, 0, (Consumer){0});
}
