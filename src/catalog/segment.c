/*
 * segment.c
 *	  The built ranges of a cube, as rows of cuboid.segment_catalog.
 *
 * Every query reads the rows under its own snapshot, but parses only those it has not met.  A row
 * is known by its revision, which comes from a sequence whenever the row is written.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/indexing.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/hsearch.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/table.h"
#include "catalog/data_tables.h"
#include "catalog/segment.h"

#define SEGMENT_CATALOG "segment_catalog"

/* All are bigint, and from COLUMN_FINGERPRINTS on, arrays of it. */
enum
{
	COLUMN_CUBE,
	COLUMN_ID,
	COLUMN_REVISION,
	COLUMN_JOB,
	COLUMN_RANGE_START,
	COLUMN_RANGE_END,
	COLUMN_FLAGS,
	COLUMN_ROWS,
	COLUMN_ROWS_CHECKSUM,
	COLUMN_FORMAT,
	COLUMN_WRITTEN,
	COLUMN_UNMATCHED,
	COLUMN_GENERATION,
	COLUMN_VERSION,
	COLUMN_CHECKSUM,
	COLUMN_FINGERPRINTS,
	COLUMN_WAITING,
	COLUMN_CODE_LIMITS,
	COLUMN_KEY_ORDER,
	COLUMN_SLOT_EXTENTS,
	COLUMN_CUBOIDS,
	COLUMN_COUNT
};

#define FLAG_GAP 1
#define FLAG_NEEDS_LEDGER 2

/* The numbers that COLUMN_CUBOIDS has for each cuboid. */
enum
{
	CUBOID_ID,
	CUBOID_PARENT,
	CUBOID_LAYER,
	CUBOID_CELLS,
	CUBOID_ROOT,
	CUBOID_LEAVES,
	CUBOID_BYTES,
	CUBOID_FIELDS
};

/* By column. */
typedef struct Row
{
	int64 numbers[COLUMN_FINGERPRINTS];
	int64 *arrays[COLUMN_COUNT];
	int lengths[COLUMN_COUNT];
} Row;

typedef struct Parsed
{
	int64 revision;
	Segment *segment;
} Parsed;

static int64
row_checksum(const Row *row)
{
	uint64 sum = 0;

	for (int column = 0; column < COLUMN_CHECKSUM; column++)
		sum = digest_number(sum, row->numbers[column]);
	for (int column = COLUMN_FINGERPRINTS; column < COLUMN_COUNT; column++)
	{
		sum = digest_number(sum, row->lengths[column]);
		for (int i = 0; i < row->lengths[column]; i++)
			sum =
				(sum << 23 | sum >> 41) * UINT64CONST(0x9E3779B97F4A7C15) + row->arrays[column][i];
	}
	return (int64) sum;
}

static Row
row_read(Relation table, HeapTuple tuple)
{
	Row row;

	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		Datum value = row_value(table, tuple, column + 1);

		if (column < COLUMN_FINGERPRINTS)
			row.numbers[column] = DatumGetInt64(value);
		else
			row.arrays[column] = array_to_int64s(value, &row.lengths[column]);
	}
	return row;
}

static void
row_write(Row *row)
{
	Relation table = own_table_open(CATALOG_SCHEMA, SEGMENT_CATALOG, RowExclusiveLock);
	Datum values[COLUMN_COUNT];

	row->numbers[COLUMN_REVISION] = own_sequence_next("segment_revisions");
	row->numbers[COLUMN_CHECKSUM] = row_checksum(row);
	for (int column = 0; column < COLUMN_COUNT; column++)
		values[column] = column < COLUMN_FINGERPRINTS
							 ? Int64GetDatum(row->numbers[column])
							 : int64s_to_array(row->arrays[column], row->lengths[column]);
	row_insert(table, values, NULL);
	table_close(table, NoLock);
}

static StoredCuboid *
cuboids_unpack(const int64 *fields, int count, int64 segment)
{
	StoredCuboid *cuboids = palloc(count * sizeof(StoredCuboid));

	for (int i = 0; i < count; i++, fields += CUBOID_FIELDS)
		cuboids[i] = (StoredCuboid){.id = fields[CUBOID_ID],
									.parent = fields[CUBOID_PARENT],
									.layer = (int) fields[CUBOID_LAYER],
									.cells = fields[CUBOID_CELLS],
									.tree = {.segment = segment,
											 .cuboid = fields[CUBOID_ID],
											 .root = fields[CUBOID_ROOT],
											 .leaves = fields[CUBOID_LEAVES],
											 .bytes = fields[CUBOID_BYTES]}};
	return cuboids;
}

static int64 *
cuboids_pack(const StoredCuboid *cuboids, int count)
{
	int64 *packed = palloc(sizeof(int64) * CUBOID_FIELDS * count);

	for (int i = 0; i < count; i++)
	{
		int64 *fields = packed + i * CUBOID_FIELDS;

		fields[CUBOID_ID] = (int64) cuboids[i].id;
		fields[CUBOID_PARENT] = (int64) cuboids[i].parent;
		fields[CUBOID_LAYER] = cuboids[i].layer;
		fields[CUBOID_CELLS] = cuboids[i].cells;
		fields[CUBOID_ROOT] = cuboids[i].tree.root;
		fields[CUBOID_LEAVES] = cuboids[i].tree.leaves;
		fields[CUBOID_BYTES] = cuboids[i].tree.bytes;
	}
	return packed;
}

static Segment *
segment_of_row(const Row *row)
{
	Segment *segment = palloc(sizeof(Segment));
	const int64 *numbers = row->numbers;
	int cuboid_count = row->lengths[COLUMN_CUBOIDS] / CUBOID_FIELDS;

	*segment = (Segment){
		.id = numbers[COLUMN_ID],
		.revision = numbers[COLUMN_REVISION],
		.job = numbers[COLUMN_JOB],
		.range = {numbers[COLUMN_RANGE_START], numbers[COLUMN_RANGE_END]},
		.is_gap = (numbers[COLUMN_FLAGS] & FLAG_GAP) != 0,
		.needs_ledger = (numbers[COLUMN_FLAGS] & FLAG_NEEDS_LEDGER) != 0,
		.rows = numbers[COLUMN_ROWS],
		.rows_checksum = numbers[COLUMN_ROWS_CHECKSUM],
		.format = numbers[COLUMN_FORMAT],
		.source_count = row->lengths[COLUMN_FINGERPRINTS],
		.fingerprints = (uint64 *) row->arrays[COLUMN_FINGERPRINTS],
		.written = numbers[COLUMN_WRITTEN],
		.unmatched = numbers[COLUMN_UNMATCHED],
		.waiting_count = row->lengths[COLUMN_WAITING],
		.waiting = row->arrays[COLUMN_WAITING],
		.generation = numbers[COLUMN_GENERATION],
		.version = numbers[COLUMN_VERSION],
		.attribute_count = row->lengths[COLUMN_CODE_LIMITS],
		.code_limits = row->arrays[COLUMN_CODE_LIMITS],
		.dimension_count = row->lengths[COLUMN_KEY_ORDER],
		.key_order = row->arrays[COLUMN_KEY_ORDER],
		.slot_count = row->lengths[COLUMN_SLOT_EXTENTS],
		.slot_extents = row->arrays[COLUMN_SLOT_EXTENTS],
		.cuboid_count = cuboid_count,
		.cuboids = cuboids_unpack(row->arrays[COLUMN_CUBOIDS], cuboid_count, numbers[COLUMN_ID]),
	};
	return segment;
}

/* A segment without rows need not have every array. */
static void
set_array(Row *row, int column, int64 *values, int length)
{
	row->arrays[column] = values;
	row->lengths[column] = values != NULL ? length : 0;
}

void
segment_insert(const Store *store, const Segment *segment)
{
	Row row = {.numbers = {
				   [COLUMN_CUBE] = store->id,
				   [COLUMN_ID] = segment->id,
				   [COLUMN_JOB] = segment->job,
				   [COLUMN_RANGE_START] = segment->range.start,
				   [COLUMN_RANGE_END] = segment->range.end,
				   [COLUMN_FLAGS] = (segment->is_gap ? FLAG_GAP : 0) |
									(segment->needs_ledger ? FLAG_NEEDS_LEDGER : 0),
				   [COLUMN_ROWS] = segment->rows,
				   [COLUMN_ROWS_CHECKSUM] = (int64) segment->rows_checksum,
				   [COLUMN_FORMAT] = (int64) segment->format,
				   [COLUMN_WRITTEN] = segment->written,
				   [COLUMN_UNMATCHED] = segment->unmatched,
				   [COLUMN_GENERATION] = segment->generation,
				   [COLUMN_VERSION] = segment->version,
			   }};

	set_array(&row, COLUMN_FINGERPRINTS, (int64 *) segment->fingerprints, segment->source_count);
	set_array(&row, COLUMN_WAITING, segment->waiting, segment->waiting_count);
	set_array(&row, COLUMN_CODE_LIMITS, segment->code_limits, segment->attribute_count);
	set_array(&row, COLUMN_KEY_ORDER, segment->key_order, segment->dimension_count);
	set_array(&row, COLUMN_SLOT_EXTENTS, segment->slot_extents, segment->slot_count);
	set_array(&row, COLUMN_CUBOIDS, cuboids_pack(segment->cuboids, segment->cuboid_count),
			  segment->cuboid_count * CUBOID_FIELDS);
	row_write(&row);
}

static Segment *
parse_tuple(const Store *store, Relation table, HeapTuple tuple)
{
	MemoryContext caller = MemoryContextSwitchTo(store->cube->context);
	Row row = row_read(table, tuple);

	if (row_checksum(&row) != row.numbers[COLUMN_CHECKSUM])
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("catalog entry of segment " INT64_FORMAT " of cube \"%s\" is corrupt",
					   row.numbers[COLUMN_ID], store->cube->name),
				errhint("Call cube_build(), which builds its range again."));

	Segment *segment = segment_of_row(&row);

	pfree(row.arrays[COLUMN_CUBOIDS]);
	MemoryContextSwitchTo(caller);
	return segment;
}

static Segment *
segment_of_tuple(const Store *store, Relation table, HeapTuple tuple)
{
	int64 revision = DatumGetInt64(row_value(table, tuple, COLUMN_REVISION + 1));

	if (*store->segments == NULL)
		*store->segments = hash_create("cuboid segments", 16,
									   &(HASHCTL){.keysize = sizeof(int64),
												  .entrysize = sizeof(Parsed),
												  .hcxt = store->cube->context},
									   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	Parsed *parsed = hash_search(*store->segments, &revision, HASH_FIND, NULL);

	/* A damaged revision may be that of another row. */
	if (parsed == NULL ||
		parsed->segment->id != DatumGetInt64(row_value(table, tuple, COLUMN_ID + 1)))
	{
		Segment *segment = parse_tuple(store, table, tuple);

		parsed = hash_search(*store->segments, &revision, HASH_ENTER, NULL);
		parsed->segment = segment;
	}
	parsed->segment->place = tuple->t_self;
	return parsed->segment;
}

static int
by_range(const ListCell *a, const ListCell *b)
{
	int64 first = ((Segment *) lfirst(a))->range.start;
	int64 second = ((Segment *) lfirst(b))->range.start;

	return (first > second) - (first < second);
}

List *
segments_read(const Store *store, Snapshot snapshot)
{
	Relation table = own_table_open(CATALOG_SCHEMA, SEGMENT_CATALOG, AccessShareLock);
	SysScanDesc scan = rows_begin(table, snapshot, &store->id, 1);
	List *segments = NIL;

	for (HeapTuple tuple; (tuple = systable_getnext(scan)) != NULL;)
		segments = lappend(segments, segment_of_tuple(store, table, tuple));
	systable_endscan(scan);
	table_close(table, NoLock);
	list_sort(segments, by_range);
	return segments;
}

static bool
row_is_visible(Relation table, const Segment *segment, Snapshot snapshot)
{
	HeapTupleData tuple = {.t_self = segment->place};
	Buffer buffer;

	if (!heap_fetch(table, snapshot, &tuple, &buffer, false))
		return false;

	bool is_same =
		DatumGetInt64(row_value(table, &tuple, COLUMN_REVISION + 1)) == segment->revision &&
		DatumGetInt64(row_value(table, &tuple, COLUMN_ID + 1)) == segment->id;

	ReleaseBuffer(buffer);
	return is_same;
}

List *
segments_visible(List *segments, Snapshot snapshot)
{
	Relation table = own_table_open(CATALOG_SCHEMA, SEGMENT_CATALOG, AccessShareLock);
	BlockNumber block_count = RelationGetNumberOfBlocks(table);
	List *visible = NIL;

	foreach_ptr(Segment, segment, segments)
		if (ItemPointerGetBlockNumber(&segment->place) < block_count &&
			row_is_visible(table, segment, snapshot))
			visible = lappend(visible, segment);
	table_close(table, NoLock);
	return visible;
}

int64
segment_new_id(void)
{
	return own_sequence_next("segment_ids");
}

static void
delete_rows(const char *schema, const char *name, Snapshot snapshot, const int64 *key, int length)
{
	Relation table = own_table_open(schema, name, RowExclusiveLock);

	rows_delete(table, snapshot, key, length);
	table_close(table, NoLock);
}

void
segment_update(const Store *store, const Segment *segment, Snapshot snapshot)
{
	delete_rows(CATALOG_SCHEMA, SEGMENT_CATALOG, snapshot, (int64[]){store->id, segment->id}, 2);
	segment_insert(store, segment);
	cube_invalidate_segments(store->cube);
}

static void
delete_blocks(const Store *store, int64 id, int deepest_layer, Snapshot snapshot)
{
	for (int layer = 0; layer <= deepest_layer; layer++)
	{
		char *name = layer_table_name(store->cube->name, store->lookup, layer);

		/* Rebuilding is how one recovers from the loss of a table. */
		if (OidIsValid(own_relid(DATA_SCHEMA, name)))
			delete_rows(DATA_SCHEMA, name, snapshot, &id, 1);
	}
}

static void
delete_row(const Store *store, int64 id, Snapshot snapshot)
{
	delete_rows(CATALOG_SCHEMA, SEGMENT_CATALOG, snapshot, (int64[]){store->id, id}, 2);
}

void
segment_delete_blocks(const Store *store, const Segment *segment, Snapshot snapshot)
{
	int deepest = -1;

	for (int i = 0; i < segment->cuboid_count; i++)
		deepest = Max(deepest, segment->cuboids[i].layer);
	delete_blocks(store, segment->id, deepest, snapshot);
}

static bool
lists_id(List *segments, int64 id)
{
	foreach_ptr(Segment, segment, segments)
		if (segment->id == id)
			return true;
	return false;
}

static void
delete_other_blocks(const char *table_name, List *segments, Snapshot snapshot)
{
	Relation table = own_table_open(DATA_SCHEMA, table_name, RowExclusiveLock);
	SysScanDesc scan = rows_begin(table, snapshot, NULL, 0);
	int64 listed = 0;

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		int64 id = DatumGetInt64(row_value(table, row, 1));

		CHECK_FOR_INTERRUPTS();
		if (id == listed || lists_id(segments, id))
			listed = id;
		else
			CatalogTupleDelete(table, &row->t_self);
	}
	systable_endscan(scan);
	table_close(table, NoLock);
}

void
segments_delete_other_blocks(const Store *store, List *segments, Snapshot snapshot)
{
	for (int layer = 0; layer <= MAX_DIMENSIONS; layer++)
	{
		char *name = layer_table_name(store->cube->name, store->lookup, layer);

		if (OidIsValid(own_relid(DATA_SCHEMA, name)))
			delete_other_blocks(name, segments, snapshot);
	}
}

void
segment_delete(const Store *store, const Segment *segment, Snapshot snapshot)
{
	segment_delete_blocks(store, segment, snapshot);
	delete_row(store, segment->id, snapshot);
}

void
segments_discard_corrupt(const Store *store)
{
	Relation table = own_table_open(CATALOG_SCHEMA, SEGMENT_CATALOG, AccessShareLock);
	SysScanDesc scan = rows_begin(table, NULL, &store->id, 1);
	int deepest = store->lookup != FACT_SOURCE ? 0 : MAX_DIMENSIONS;

	for (HeapTuple tuple; (tuple = systable_getnext(scan)) != NULL;)
	{
		Row row = row_read(table, tuple);

		if (row_checksum(&row) == row.numbers[COLUMN_CHECKSUM])
			continue;
		ereport(WARNING, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("dropping segment " INT64_FORMAT
					   " of cube \"%s\", whose catalog entry is corrupt",
					   row.numbers[COLUMN_ID], store->cube->name));
		delete_blocks(store, row.numbers[COLUMN_ID], deepest, NULL);
		delete_row(store, row.numbers[COLUMN_ID], NULL);
		cube_invalidate_segments(store->cube);
	}
	systable_endscan(scan);
	table_close(table, NoLock);
}

void
segment_error_context(const Store *store, int64 segment)
{
	if (geterrcode() == ERRCODE_DATA_CORRUPTED)
		errcontext("segment " INT64_FORMAT " of cube \"%s\"", segment, store->cube->name);
}

static void
name_segment(void *argument)
{
	const SegmentReading *reading = argument;

	segment_error_context(reading->store, reading->segment);
}

void
segment_reading_begin(SegmentReading *reading, const Store *store, int64 segment)
{
	*reading = (SegmentReading){{error_context_stack, name_segment, reading}, store, segment};
	error_context_stack = &reading->callback;
}

void
segment_reading_end(const SegmentReading *reading)
{
	error_context_stack = reading->callback.previous;
}

void
segments_forget(int64 cube_id)
{
	delete_rows(CATALOG_SCHEMA, SEGMENT_CATALOG, NULL, &cube_id, 1);
}

const Segment *
segments_latest(const Store *store, List *segments)
{
	const Segment *latest = NULL;

	cube_require_model(store->cube);
	foreach_ptr(Segment, segment, segments)
		if (segment->rows > 0 && segment->format == store->model->format &&
			(latest == NULL || segment->version > latest->version))
			latest = segment;
	return latest;
}

Dictionary
segment_dictionary(const Store *store, const Segment *segment, int attribute, Snapshot snapshot)
{
	Dictionary dictionary = {.table_name = store->dictionary_table,
							 .snapshot = snapshot,
							 .id.attribute = attribute,
							 .codec = store->model->attributes[attribute].codec,
							 .encoding = store->model->attributes[attribute].encoding,
							 .code_limit = NULL_CODE + 1};

	if (segment != NULL)
	{
		dictionary.id.generation = segment->generation;
		dictionary.id.version = segment->version;
		dictionary.code_limit = segment->code_limits[attribute];
	}
	return dictionary;
}

int
segment_key_of(const Segment *segment, CuboidId cuboid, int dimension)
{
	int key = UNMATCHED_KEY + 1;

	for (int i = 0; segment->key_order[i] != dimension; i++)
		if (cuboid & dimension_bit((int) segment->key_order[i], segment->dimension_count))
			key++;
	return key;
}

int
segments_before(List *segments, int64 position)
{
	int count = 0;

	for (int end = list_length(segments); count < end;)
	{
		int middle = count + (end - count) / 2;

		if (((const Segment *) list_nth(segments, middle))->range.start < position)
			count = middle + 1;
		else
			end = middle;
	}
	return count;
}

List *
segments_within(List *segments, Range range)
{
	List *within = NIL;
	ListCell *cell;

	for_each_from(cell, segments, segments_before(segments, range.start))
	{
		if (!range_holds(range, ((const Segment *) lfirst(cell))->range))
			break;
		within = lappend(within, lfirst(cell));
	}
	return within;
}

int
segment_holding(List *segments, int64 position)
{
	int last = segments_before(segments, position + 1) - 1;

	return last >= 0 && position < ((const Segment *) list_nth(segments, last))->range.end ? last
																						   : -1;
}
