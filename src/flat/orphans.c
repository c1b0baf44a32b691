/*
 * orphans.c
 *	  The keys that facts sought in vain, kept until it is known which segments the facts are in.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "flat/density.h"
#include "flat/lookup_key.h"
#include "flat/orphans.h"
#include "freshness/waiting.h"

struct Orphans
{
	FileSet *files;
	Codec *codecs[MAX_SOURCES]; /* by part of the key */
	Spool *spool;				/* made for the first orphan */
};

typedef struct Orphan
{
	int64 position;
	int source;
	char key[FLEXIBLE_ARRAY_MEMBER]; /* by datumSerialize() */
} Orphan;

Orphans *
orphans_create(const Model *model, FileSet *files)
{
	Orphans *orphans = palloc0(sizeof(Orphans));

	orphans->files = files;
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		orphans->codecs[source] = codecs_for(keys_sought(&model->sources[source]));
	return orphans;
}

static Spool *
spool_of(Orphans *orphans)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(orphans));

	if (orphans->spool == NULL)
		orphans->spool = spool_create(orphans->files);
	MemoryContextSwitchTo(caller);
	return orphans->spool;
}

void
orphans_add(Orphans *orphans, int64 position, const JoinColumns *join, const Datum *values)
{
	const Codec *codecs = orphans->codecs[join->source];
	Datum *key = palloc(join->key_count * sizeof(Datum));
	size_t size = offsetof(Orphan, key);

	for (int i = 0; i < join->key_count; i++)
	{
		key[i] = values[join->keys[i]];
		if (codecs[i].length == -1)
			key[i] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(key[i]));
		size += datumEstimateSpace(key[i], false, codecs[i].by_value, codecs[i].length);
	}

	Orphan *orphan = palloc(size);
	char *next = orphan->key;

	orphan->position = position;
	orphan->source = join->source;
	for (int i = 0; i < join->key_count; i++)
		datumSerialize(key[i], false, codecs[i].by_value, codecs[i].length, &next);
	spool_write(spool_of(orphans), bytes_of(orphan, size));
}

ParkedSpool
orphans_park(Orphans *orphans)
{
	return spool_park(orphans->spool);
}

static Datum *
key_of(const Model *model, const Orphan *orphan)
{
	int count = list_length(model->sources[orphan->source].keys);
	Datum *key = palloc(count * sizeof(Datum));
	char *next = unconstify(char *, &orphan->key[0]);
	bool isnull;

	for (int i = 0; i < count; i++)
		key[i] = datumRestore(&next, &isnull);
	return key;
}

static void
add_waiting(const Model *model, Spool *orphans, const Range *ranges, int count,
			WaitingKeys **waiting)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid orphan", ALLOCSET_DEFAULT_SIZES);

	for (Bytes record; spool_read(orphans, &record); MemoryContextReset(scratch))
	{
		const Orphan *orphan = (const Orphan *) record.data;
		int segment = range_containing(ranges, count, orphan->position);
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		const Datum *key = key_of(model, orphan);

		MemoryContextSwitchTo(caller);
		if (waiting[segment] == NULL)
			waiting[segment] = waiting_create(model);
		waiting_add(waiting[segment], orphan->source, key);
	}
	MemoryContextDelete(scratch);
}

void
orphans_store(const Model *model, FileSet *files, const ParkedSpool *scans, int scan_count,
			  const Range *ranges, List *segments)
{
	int count = list_length(segments);
	WaitingKeys **waiting = palloc0(count * sizeof(WaitingKeys *));

	for (int scan = 0; scan < scan_count; scan++)
	{
		Spool *orphans = spool_open(files, scans[scan]);

		if (orphans == NULL)
			continue;
		add_waiting(model, orphans, ranges, count, waiting);
		spool_close(orphans);
	}
	for (int segment = 0; segment < count; segment++)
		if (waiting[segment] != NULL)
			waiting_store(waiting[segment], list_nth(segments, segment));
}
