/*
 * lookup.c
 *	  A stored lookup in memory, which turns codes of its hosts into codes of its columns.
 *
 * It has its own dictionaries, since it outlives many builds.  A host's code is translated
 * by way of its value, the first time that it is met.  All of this is immutable, and is kept for as
 * long as the cube is.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/corrupt.h"
#include "catalog/data_tables.h"
#include "model/stored_lookups.h"
#include "scan/groups.h"
#include "scan/lookup.h"

#define UNTRANSLATED PG_UINT32_MAX

typedef struct Lookup
{
	MemoryContext context;
	int64 segment;
	int key_count;
	DictionaryId *host_dictionaries;
	uint32 **key_codes; /* [key][code of its host] */
	GroupTable *rows;	/* numbers the keys */
	uint32 **columns;	/* [column][row] */
} Lookup;

static uint32 *
codes_create(uint64 count, uint8 fill)
{
	return memset(palloc_extended(count * sizeof(uint32), MCXT_ALLOC_HUGE), fill,
				  count * sizeof(uint32));
}

/* A row with a NULL in its key matches nothing. */
static void
add_cells(Lookup *lookup, const Cells *cells)
{
	uint32 chosen[BATCH_CELLS] = {0};
	uint32 rows[BATCH_CELLS];
	int count = 0;

	for (int i = 0; i < cells->count; i++)
	{
		bool has_null = false;

		for (int key = 0; key < lookup->key_count; key++)
			has_null |= cells->keys[key][i] == NULL_CODE;
		if (!has_null)
			chosen[count++] = i;
	}
	groups_assign(lookup->rows, cells->keys, chosen, count, rows);
	for (int column = lookup->key_count; column < cells->key_count; column++)
		for (int i = 0; i < count; i++)
			lookup->columns[column - lookup->key_count][rows[i]] = cells->keys[column][chosen[i]];
}

static void
read_stored_lookup(Lookup *lookup, const Store *store, const Segment *segment, Snapshot snapshot)
{
	const Model *model = store->model;
	const StoredCuboid *base = &segment->cuboids[0];
	LayerReader *reader = layer_open(layer_table_for_reading(store, 0), snapshot);
	CellBuffer *buffer = buffer_create(model->dimension_count, &model->layout);
	int places[MAX_DIMENSIONS];
	int64 cells = 0;
	SegmentReading reading;

	segment_reading_begin(&reading, store, segment->id);
	for (int i = 0; i < model->dimension_count; i++)
		places[i] = segment_key_of(segment, base->id, i);
	layer_start(reader, &base->tree, model->dimension_count + 1, &model->layout, NULL, NULL);
	for (const CellBlock *block; (block = layer_next(reader)) != NULL;)
	{
		cells += block->count;
		require_stored(cells <= segment->rows, "snapshot");
		block_read(block, bytes_of("", 0), places, buffer);
		add_cells(lookup, &buffer->cells);
	}
	buffer_free(buffer);
	layer_close(reader);
	segment_reading_end(&reading);
}

static Lookup *
lookup_load(ScanContext *scan, int source)
{
	const Store *store = cube_lookup_store(scan->cube, source);
	const Segment *segment = scan->holdings->lookups[source];
	List *hosts = scan->cube->model->sources[source].hosts;
	int column_count = store->model->dimension_count - list_length(hosts);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid lookup", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Lookup *lookup = palloc0(sizeof(Lookup));
	uint64 limits[MAX_DIMENSIONS];

	lookup->context = context;
	lookup->segment = segment->id;
	lookup->host_dictionaries = palloc(list_length(hosts) * sizeof(DictionaryId));
	lookup->key_codes = palloc(list_length(hosts) * sizeof(uint32 *));
	foreach_int(host, hosts)
	{
		const Dictionary *dictionary = &scan->vocabularies[host].dictionary;

		limits[lookup->key_count] = segment->rows > 0 ? segment->code_limits[lookup->key_count] : 1;
		lookup->host_dictionaries[lookup->key_count] = dictionary->id;
		lookup->key_codes[lookup->key_count++] = codes_create(dictionary->code_limit, 0xFF);
	}
	lookup->rows = groups_create(lookup->key_count, limits, (double) segment->rows);
	lookup->columns = palloc(column_count * sizeof(uint32 *));
	for (int column = 0; column < column_count; column++)
		lookup->columns[column] = codes_create(segment->rows + 1, NULL_CODE);
	if (segment->rows > 0)
		read_stored_lookup(lookup, store, segment, scan->node->state->es_snapshot);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, store->cube->context);
	return lookup;
}

static bool
is_current(const ScanContext *scan, int source, const Lookup *lookup)
{
	int key = 0;

	foreach_int(host, scan->cube->model->sources[source].hosts)
		if (memcmp(&lookup->host_dictionaries[key++], &scan->vocabularies[host].dictionary.id,
				   sizeof(DictionaryId)) != 0)
			return false;
	return lookup->segment == scan->holdings->lookups[source]->id;
}

/* One that is displaced may still be in use by an open cursor. */
static Lookup *
lookup_of(ScanContext *scan, int source)
{
	if (scan->lookups[source] != NULL)
		return scan->lookups[source];

	Lookup **kept = cube_lookup_store(scan->cube, source)->loaded;

	if (*kept != NULL && !is_current(scan, source, *kept))
	{
		MemoryContextSetParent((*kept)->context, TopTransactionContext);
		*kept = NULL;
	}
	if (*kept == NULL)
		*kept = lookup_load(scan, source);
	return scan->lookups[source] = *kept;
}

/* "codes" are those of the key's host, or NULL for all of them in order. */
static void
translate_codes(ScanContext *scan, int source, int key, const uint32 *codes, uint32 count)
{
	uint32 *known = lookup_of(scan, source)->key_codes[key];
	Dictionary *host =
		&scan->vocabularies[list_nth_int(scan->cube->model->sources[source].hosts, key)].dictionary;
	const Segment *segment = scan->holdings->lookups[source];
	Dictionary own =
		segment_dictionary(cube_lookup_store(scan->cube, source),
						   segment->rows > 0 ? segment : NULL, key, scan->node->state->es_snapshot);
	MemoryContext caller = MemoryContextSwitchTo(scan->evaluation->ecxt_per_tuple_memory);

	known[NULL_CODE] = NULL_CODE;
	for (uint32 i = 0; i < count; i++)
	{
		uint32 code = codes != NULL ? codes[i] : i;
		uint64 scratch;

		if (likely(code < host->code_limit && known[code] != UNTRANSLATED))
			continue;
		CHECK_FOR_INTERRUPTS();

		Datum value = dictionary_value(host, code);

		known[code] = dictionary_find(&own, codec_encode(&host->codec, value, &scratch));
		ResetExprContext(scan->evaluation);
	}
	MemoryContextSwitchTo(caller);
}

void
lookup_rows(ScanContext *scan, int source, uint32 *const *hosts, int count, uint32 *rows)
{
	const Lookup *lookup = lookup_of(scan, source);
	uint32 *keys[MAX_DIMENSIONS];

	for (int key = 0; key < lookup->key_count; key++)
	{
		translate_codes(scan, source, key, hosts[key], count);
		keys[key] = palloc(count * sizeof(uint32));
		for (int i = 0; i < count; i++)
			keys[key][i] = lookup->key_codes[key][hosts[key][i]];
	}
	groups_find(lookup->rows, keys, NULL, count, rows);
	for (int key = 0; key < lookup->key_count; key++)
		pfree(keys[key]);
}

const uint32 *
lookup_column(ScanContext *scan, int attribute)
{
	int source = attribute_lookup(scan->cube->model, attribute);

	return lookup_of(scan, source)
		->columns[attribute - scan->cube->model->sources[source].first_column];
}

CodeSet *
lookup_host_codes(ScanContext *scan, int attribute, const CodeSet *set, int host)
{
	int source = attribute_lookup(scan->cube->model, attribute);
	const Lookup *lookup = lookup_of(scan, source);
	const Segment *segment = scan->holdings->lookups[source];
	uint64 limit = key_limit(
		scan, dimension_key(list_nth_int(scan->cube->model->sources[source].hosts, host)));

	/* A cell that found no row has NULL; and scanning may be quicker than all this. */
	if (code_set_overlap(set, NULL_CODE, NULL_CODE) != OVERLAP_NONE || segment->rows == 0 ||
		(double) (limit + segment->rows) > scan->coverage->cells)
		return NULL;

	const uint32 *column = lookup_column(scan, attribute);
	bool *wanted = palloc_extended(segment->code_limits[host], MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	CodeSet *codes = palloc0(sizeof(CodeSet));

	for (uint32 row = 0; row < lookup->rows->count; row++)
		if (code_set_overlap(set, column[row], column[row]) != OVERLAP_NONE)
			wanted[Min(lookup->rows->keys[host][row], segment->code_limits[host] - 1)] = true;
	translate_codes(scan, source, host, NULL, limit);
	for (uint32 code = 0; code < limit; code++)
		if (wanted[lookup->key_codes[host][code]])
			code_set_add(codes, code, code);
	code_set_finish(codes);
	pfree(wanted);
	return codes;
}
