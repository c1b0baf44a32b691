/*
 * ledger.c
 *	  The rows of cuboid.ledgers: (cube, turn, body).
 *
 * Turns count down, so the newest row is found first, however many an old snapshot keeps alive. The
 * body is a version, the numbers of walk_ledger() as zigzag varints, and a checksum.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/table.h"
#include "base/varint.h"
#include "catalog/ledger.h"

#define LEDGERS "ledgers"
#define LEDGER_VERSION 1
#define COLUMN_BODY 3

/* One walk over the fields both writes and reads them. */
typedef struct Coder
{
	StringInfo written; /* NULL when reading */
	const uint8 *next;
	const uint8 *end;
} Coder;

static int64
code_number(Coder *coder, int64 number)
{
	uint8 bytes[VARINT_MAX_BYTES];
	uint64 zigzag = (uint64) number << 1 ^ (uint64) (number >> 63);

	if (coder->written != NULL)
		appendBinaryStringInfoNT(coder->written, (char *) bytes,
								 (int) (varint_put(bytes, zigzag) - bytes));
	else if (!varint_get(&coder->next, coder->end, &zigzag))
		elog(ERROR, "ledger ends too early");
	return (int64) (zigzag >> 1 ^ -(zigzag & 1));
}

#define CODE(field) ((field) = (__typeof__(field)) code_number(coder, (int64) (field)))

static void
code_numbers(Coder *coder, int64 **numbers, int *count)
{
	CODE(*count);
	if (coder->written == NULL)
		*numbers = palloc0(*count * sizeof(int64));
	for (int i = 0; i < *count; i++)
		CODE((*numbers)[i]);
}

static void
walk_cuboids(Coder *coder, Segment *cells)
{
	CODE(cells->cuboid_count);
	if (coder->written == NULL)
		cells->cuboids = palloc0(cells->cuboid_count * sizeof(StoredCuboid));
	for (int i = 0; i < cells->cuboid_count; i++)
	{
		StoredCuboid *cuboid = &cells->cuboids[i];

		cuboid->tree.segment = cells->id;
		cuboid->tree.cuboid = (int64) CODE(cuboid->id);
		CODE(cuboid->parent);
		CODE(cuboid->layer);
		CODE(cuboid->cells);
		CODE(cuboid->tree.root);
		CODE(cuboid->tree.leaves);
		CODE(cuboid->tree.bytes);
	}
}

static void
walk_correction(Coder *coder, Correction *correction)
{
	Segment *cells = &correction->cells;

	CODE(correction->segment);
	CODE(correction->removed);
	CODE(correction->lost_sets);
	CODE(cells->id);
	CODE(cells->range.start);
	CODE(cells->range.end);
	CODE(cells->rows);
	CODE(cells->format);
	CODE(cells->unmatched);
	CODE(cells->generation);
	CODE(cells->version);
	code_numbers(coder, &cells->code_limits, &cells->attribute_count);
	code_numbers(coder, &cells->key_order, &cells->dimension_count);
	code_numbers(coder, &cells->slot_extents, &cells->slot_count);
	walk_cuboids(coder, cells);
}

static void
walk_ledger(Coder *coder, Ledger *ledger)
{
	int count = list_length(ledger->corrections);

	CODE(ledger->cursor.horizon);
	code_numbers(coder, &ledger->cursor.open, &ledger->cursor.open_count);
	CODE(ledger->cursor.own);
	CODE(ledger->cursor.command);
	code_numbers(coder, &ledger->feeds, &ledger->feed_count);
	CODE(ledger->trimmed);
	CODE(ledger->refreshed);
	CODE(ledger->residue_since);
	CODE(count);
	for (int i = 0; i < count; i++)
	{
		if (coder->written == NULL)
			ledger->corrections = lappend(ledger->corrections, palloc0(sizeof(Correction)));
		walk_correction(coder, list_nth(ledger->corrections, i));
	}
}

static Ledger *
ledger_parse(int64 cube_id, Bytes body)
{
	if (body.length <= sizeof(uint64) || body.data[0] != LEDGER_VERSION)
		return NULL;
	body.length -= sizeof(uint64);
	if (load_u64(body.data + body.length) != digest_bytes(cube_id, body))
		return NULL;

	Ledger *ledger = palloc0(sizeof(Ledger));

	walk_ledger(&(Coder){.next = body.data + 1, .end = body.data + body.length}, ledger);
	return ledger;
}

static Datum
ledger_body(int64 cube_id, const Ledger *ledger)
{
	StringInfoData body;
	uint8 checksum[sizeof(uint64)];

	initStringInfo(&body);
	appendStringInfoChar(&body, LEDGER_VERSION);
	walk_ledger(&(Coder){.written = &body}, unconstify(Ledger *, ledger));
	store_u64(checksum, digest_bytes(cube_id, bytes_of(body.data, body.len)));
	appendBinaryStringInfo(&body, (char *) checksum, sizeof(checksum));
	return bytes_to_bytea(bytes_of(body.data, body.len));
}

/* The SQL of 0.1.0 has no ledgers. */
static Relation
open_ledgers(LOCKMODE lock)
{
	return OidIsValid(own_relid(CATALOG_SCHEMA, LEDGERS))
			   ? own_table_open(CATALOG_SCHEMA, LEDGERS, lock)
			   : NULL;
}

Ledger *
ledger_read(int64 cube_id, Snapshot snapshot)
{
	Relation table = open_ledgers(AccessShareLock);

	if (table == NULL)
		return NULL;

	SysScanDesc scan = rows_begin(table, snapshot, &cube_id, 1);
	HeapTuple row = systable_getnext(scan);
	Ledger *ledger = row != NULL
						 ? ledger_parse(cube_id, bytea_to_bytes(row_value(table, row, COLUMN_BODY)))
						 : NULL;

	systable_endscan(scan);
	table_close(table, NoLock);
	return ledger;
}

void
ledger_write(int64 cube_id, const Ledger *ledger)
{
	Relation table = open_ledgers(RowExclusiveLock);

	if (table == NULL)
		return;

	/* A row cannot be deleted by the command that inserted it. */
	CommandCounterIncrement();

	SysScanDesc scan = rows_begin(table, SnapshotSelf, &cube_id, 1);
	HeapTuple row = systable_getnext(scan);

	if (row != NULL)
		CatalogTupleDelete(table, &row->t_self);
	systable_endscan(scan);
	if (ledger != NULL)
		row_insert(table,
				   (Datum[]){Int64GetDatum(cube_id),
							 Int64GetDatum(-own_sequence_next("segment_revisions")),
							 ledger_body(cube_id, ledger)},
				   NULL);
	table_close(table, NoLock);
}

List *
ledger_corrections(const Ledger *ledger, const Segment *segment)
{
	List *all = ledger != NULL ? ledger->corrections : NIL;
	List *own = NIL;
	int first = 0;

	for (int end = list_length(all); first < end;)
	{
		int middle = first + (end - first) / 2;

		if (((Correction *) list_nth(all, middle))->cells.range.start < segment->range.start)
			first = middle + 1;
		else
			end = middle;
	}
	for (; first < list_length(all); first++)
	{
		Correction *correction = list_nth(all, first);

		if (correction->cells.range.start != segment->range.start)
			break;
		if (correction->segment == segment->id)
			own = lappend(own, correction);
	}
	return own;
}

const Segment *
ledger_latest(const Ledger *ledger, const Store *store, const Segment *latest)
{
	foreach_ptr(Correction, correction, ledger != NULL ? ledger->corrections : NIL)
		if ((store->model == NULL || correction->cells.format == store->model->format) &&
			(latest == NULL || correction->cells.version > latest->version))
			latest = &correction->cells;
	return latest;
}

int64
corrected_rows(const Segment *segment, List *corrections)
{
	int64 rows = segment->rows;

	foreach_ptr(Correction, correction, corrections)
		rows += correction->cells.rows - 2 * correction->removed;
	return rows;
}
