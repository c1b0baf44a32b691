/*
 * pending.c
 *	  The logged changes that a cube has not folded in yet, by segment.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "changes/log.h"
#include "changes/pending.h"

static bool
any_is_clean(const Staleness *staleness, int count)
{
	for (int i = 0; i < count; i++)
		if (!is_stale(staleness[i]))
			return true;
	return false;
}

static void
distribute(Pending *pending, List *segments, const Staleness *staleness)
{
	foreach_ptr(FlatRow, row, pending->trace->rows)
	{
		int i = segment_holding(segments, row->position);

		if (i >= 0 && !is_stale(staleness[i]))
			pending->rows[i] = lappend(pending->rows[i], row);
	}
}

Pending
pending_find(const Store *store, const Ledger *ledger, List *segments, Staleness *staleness,
			 Snapshot snapshot, size_t memory)
{
	const Model *model = store->model;
	int count = list_length(segments);
	Pending pending = {.rows = palloc0((count + 1) * sizeof(List *))};

	for (int i = 0; i < count; i++)
		if (!ledger_vouches(ledger, list_nth(segments, i)))
			staleness[i].written = every_source(model);
	if (ledger == NULL)
		return pending;

	/* With no allowance it only finds out which sources have entries. */
	Trace *trace = pending.trace = trace_changes(&(TraceRequest){
		store, ledger, snapshot, every_source(model), stored_expressions(model), segments,
		any_is_clean(staleness, count) ? (int64) (memory / TRACED_ROW_BYTES) : 0});

	distribute(&pending, segments, staleness);
	for (int i = 0; i < count; i++)
		if (!trace->is_complete || is_stale(staleness[i]))
			staleness[i].written |= trace->changed;
	return pending;
}

Staleness *
segments_written(const Store *store, const Ledger *ledger, List *segments, Snapshot snapshot)
{
	const Model *model = store->model;
	Staleness *staleness =
		segments_staleness(store, segments, every_source(model), WHOLE_RANGE, snapshot);
	Pending pending = pending_find(store, ledger, segments, staleness, snapshot,
								   (size_t) maintenance_work_mem * 1024);

	for (int i = 0; i < list_length(segments); i++)
		if (pending.rows[i] != NIL)
			staleness[i].written |= pending.trace->changed;
	return staleness;
}

static bool
count_entry(void *count, Bytes entry)
{
	++*(int64 *) count;
	return true;
}

int64
pending_count(const Ledger *ledger, Snapshot snapshot)
{
	int64 count = 0;

	for (int i = 0; i < ledger->feed_count; i++)
		if (!ledger_repeats_feed(ledger, i))
			log_read(ledger->feeds[i], &ledger->cursor, snapshot, count_entry, &count);
	return count;
}
