/*
 * verify.c
 *	  Checking what a cube has stored.
 *
 * Dictionaries and blocks are read whole, which tests their checksums.  Then each cuboid is
 * compared with its parent, and the base cuboid of a clean segment, corrections applied, with the
 * sources.  What rests on a faulty part is not compared, so that one fault is reported once.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/owner.h"
#include "base/recover.h"
#include "changes/pending.h"
#include "freshness/freshness.h"
#include "materialize/readback.h"
#include "materialize/replay.h"
#include "verify/digest.h"
#include "verify/source_cells.h"
#include "verify/verify.h"
#include "materialize/cuboid_keys.h"
#include "catalog/disposal.h"

typedef struct Verifier
{
	const Store *store;
	Snapshot snapshot;
	MemoryContext context;
	List *faults;

	List *segments;
	const Ledger *ledger;
	const Segment *latest; /* whose dictionaries serve them all */

	/* What is being checked. */
	int attribute;
	const Segment *segment;
	const StoredCuboid *cuboid; /* NULL in a segment without rows */
	const StoredCuboid *parent; /* to compare it with, or NULL */
	bool compare_sources;
} Verifier;

static void
add_fault(Verifier *verifier, const char *subject, const char *wrong)
{
	MemoryContext caller = MemoryContextSwitchTo(verifier->context);
	Fault *fault = palloc(sizeof(Fault));

	*fault = (Fault){verifier->segment, verifier->cuboid, psprintf("%s%s", subject, wrong)};
	verifier->faults = lappend(verifier->faults, fault);
	MemoryContextSwitchTo(caller);
}

/* A check adds the fault that it finds, or meets damage and raises an error. */
static bool
passes(Verifier *verifier, void (*check)(void *verifier), const char *subject)
{
	int earlier = list_length(verifier->faults);
	ErrorData *error = run_recoverably(check, verifier);

	if (error != NULL && error->sqlerrcode != ERRCODE_DATA_CORRUPTED &&
		error->sqlerrcode != ERRCODE_UNDEFINED_TABLE)
		ReThrowError(error);
	if (error != NULL)
		add_fault(verifier, subject, error->message);
	return list_length(verifier->faults) == earlier;
}

static void
check_catalog(void *argument)
{
	Verifier *verifier = argument;

	MemoryContextSwitchTo(verifier->context);
	verifier->segments = segments_read(verifier->store, verifier->snapshot);
	verifier->ledger = ledger_read(verifier->store->id, verifier->snapshot);
	verifier->latest = ledger_latest(verifier->ledger, verifier->store,
									 segments_latest(verifier->store, verifier->segments));
}

static void
check_dictionary(void *argument)
{
	Verifier *verifier = argument;
	const Store *store = verifier->store;
	Dictionary dictionary =
		segment_dictionary(store, verifier->latest, verifier->attribute, verifier->snapshot);

	dictionary_check(&dictionary);
}

static void
add_to_digest(void *digest, const Cells *cells)
{
	digest_add(digest, cells);
}

/* Of the cells of "from", rolled up to a cuboid that it covers. */
static int64
digest_stored(const Verifier *verifier, const StoredCuboid *from, CuboidId to, Digest *digest)
{
	int keys[MAX_DIMENSIONS + 1];
	int count = inherited_keys(verifier->segment, from->id, to, verifier->segment->key_order, keys);

	return stored_cuboid_send(verifier->store, from, verifier->snapshot, keys, count, add_to_digest,
							  digest);
}

static void
check_cuboid(void *argument)
{
	Verifier *verifier = argument;
	const StoredCuboid *cuboid = verifier->cuboid;
	Digest *found = digest_create(&verifier->store->model->layout);
	Digest *expected = digest_create(&verifier->store->model->layout);

	if (cuboid != NULL && digest_stored(verifier, cuboid, cuboid->id, found) != cuboid->cells)
	{
		add_fault(verifier, "", "the number of cells differs from the catalog");
		return;
	}
	if (cuboid != NULL && verifier->parent != NULL)
		digest_stored(verifier, verifier->parent, cuboid->id, expected);
	else if (verifier->compare_sources)
		source_cells_of_segment(verifier->store, verifier->segment, verifier->latest,
								verifier->snapshot, add_to_digest, expected);
	else
		return;
	if (!digests_agree(found, expected))
		add_fault(verifier, "cells differ from ",
				  verifier->parent != NULL ? "the parent cuboid" : "the source");
}

static int
by_descending_id(const void *id, const void *cuboid)
{
	CuboidId sought = *(const CuboidId *) id;
	CuboidId met = ((const StoredCuboid *) cuboid)->id;

	return (sought < met) - (sought > met);
}

static void
verify_segment(Verifier *verifier, const Segment *segment, bool compare_sources)
{
	bool *is_sound = palloc0(segment->cuboid_count + 1);

	verifier->segment = segment;
	for (int i = 0; i < Max(segment->cuboid_count, 1); i++)
	{
		const StoredCuboid *parent = i > 0 ? bsearch(&segment->cuboids[i].parent, segment->cuboids,
													 i, sizeof(StoredCuboid), by_descending_id)
										   : NULL;

		verifier->cuboid = segment->cuboid_count > 0 ? &segment->cuboids[i] : NULL;
		verifier->compare_sources = compare_sources && i == 0;
		verifier->parent = parent != NULL && is_sound[parent - segment->cuboids] ? parent : NULL;
		is_sound[i] = passes(verifier, check_cuboid, "");
	}
	pfree(is_sound);
}

static void
check_corrected(void *argument)
{
	Verifier *verifier = argument;
	const Segment *segment = verifier->segment;
	Digest *found = digest_create(&verifier->store->model->layout);
	Digest *expected = digest_create(&verifier->store->model->layout);
	Replay *replay = replay_create(verifier->store, segment->key_order, verifier->snapshot,
								   add_to_digest, found);

	foreach_ptr(Correction, correction, ledger_corrections(verifier->ledger, segment))
		replay_stored(replay, &correction->cells, correction->lost_sets);
	if (segment->rows > 0)
		replay_stored(replay, segment, 0);
	foreach_ptr(Correction, correction, ledger_corrections(verifier->ledger, segment))
		if (correction->removed > 0)
			digest_keep_subtracted(found, correction->lost_sets);
	source_cells_of_segment(verifier->store, segment, verifier->latest, verifier->snapshot,
							add_to_digest, expected);
	if (!digests_agree(found, expected))
		add_fault(verifier, "corrected cells differ from ", "the source");
}

/* A correction's faults are listed under its segment. */
static void
verify_corrected(Verifier *verifier, const Segment *segment, bool compare_sources)
{
	List *corrections = ledger_corrections(verifier->ledger, segment);
	int earlier = list_length(verifier->faults);

	verify_segment(verifier, segment, compare_sources && corrections == NIL);

	int own = list_length(verifier->faults);

	foreach_ptr(Correction, correction, corrections)
		verify_segment(verifier, &correction->cells, false);
	foreach_ptr(Fault, fault, list_copy_tail(verifier->faults, own))
		*fault =
			(Fault){segment, fault->cuboid, psprintf("in a correction: %s", fault->description)};
	verifier->segment = segment;
	verifier->cuboid = NULL;
	if (corrections != NIL && compare_sources && list_length(verifier->faults) == earlier)
		passes(verifier, check_corrected, "");
}

static bool
verify_dictionaries(Verifier *verifier)
{
	const Model *model = verifier->store->model;

	if (verifier->latest == NULL)
		return true;
	for (int i = 0; i < model->attribute_count; i++)
	{
		verifier->attribute = i;
		passes(verifier, check_dictionary,
			   psprintf("values of \"%s\": ", model->attributes[i].name));
	}
	return verifier->faults == NIL;
}

static List *
store_faults(const Store *store)
{
	Verifier verifier = {
		.store = store, .snapshot = GetActiveSnapshot(), .context = CurrentMemoryContext};

	if (!passes(&verifier, check_catalog, ""))
		return verifier.faults;

	bool dictionaries_sound = verify_dictionaries(&verifier);
	const Staleness *staleness =
		segments_written(store, verifier.ledger, verifier.segments, verifier.snapshot);

	for (int i = 0; i < list_length(verifier.segments); i++)
	{
		const Segment *segment = list_nth(verifier.segments, i);

		/* No query reads a segment of another format, and this model could not. */
		if (segment->format == store->model->format)
			verify_corrected(&verifier, segment, dictionaries_sound && !is_stale(staleness[i]));
	}

	return verifier.faults;
}

List *
cube_faults(const Cube *cube)
{
	List *faults = NIL;
	OwnerSwitch caller;

	cube_require_readable(cube);
	owner_become(cube->owner, &caller);
	foreach_ptr(Store, store, cube_stores(cube))
		faults = list_concat(faults, store_faults(store));
	owner_restore(&caller);
	return faults;
}
