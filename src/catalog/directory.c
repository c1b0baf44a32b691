/*
 * directory.c
 *	  The rows of cuboid.cube_catalog, cached in the backend.
 *
 * Whoever changes the table invalidates its relcache entry.  It is read as a system catalog is,
 * with a fresh snapshot, and by a planner that may be in any database at any stage of a restore.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/table.h"
#include "base/version.h"
#include "catalog/directory.h"

#define CUBE_CATALOG "cube_catalog"

/*
 * With the current SQL, every row has this among its stored options, and no Listing has.  An
 * earlier library, even 0.1.0 which compares no versions, then takes the cube for broken by an
 * unrecognized option: it neither reads nor builds it, and shows these words.  They travel with a
 * dump too.  The view cuboid.cubes hides them.
 *
 * Its value is true, or false for a row that 0.1.0 wrote.  Whoever made such a cube expects only
 * calls to change it, so its Listing has MANUAL_REFRESH, as has that of a row without the stamp.
 */
#define STAMP "needs cuboid 0.2.0 or later"
#define MANUAL_REFRESH "{\"refresh\": \"manual\"}"

enum
{
	COLUMN_ID = 1,
	COLUMN_NAME,
	COLUMN_DEFINITION,
	COLUMN_FACT,
	COLUMN_OPTIONS
};

static MemoryContext context;
static List *listings;
static Oid catalog; /* invalid without the extension, and while the table is being read */
static uint64 version = 1;
static uint64 version_read;

static void
relation_changed(Datum argument, Oid relid)
{
	/* Without a catalog, any new relation may be it. */
	if (relid == catalog || !OidIsValid(relid) || !OidIsValid(catalog))
		version++;
}

static bool
has_member(Jsonb *options, const char *key)
{
	return DatumGetBool(
		DirectFunctionCall2(jsonb_exists, JsonbPGetDatum(options), CStringGetTextDatum(key)));
}

static bool
contains(Jsonb *options, const char *members)
{
	return DatumGetBool(DirectFunctionCall2(jsonb_contains, JsonbPGetDatum(options),
											JsonbPGetDatum(json_parse(members))));
}

static Jsonb *
with_members(Jsonb *options, const char *members)
{
	return DatumGetJsonbP(DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(options),
											  JsonbPGetDatum(json_parse(members))));
}

static Jsonb *
without_member(Jsonb *options, const char *key)
{
	return DatumGetJsonbP(
		DirectFunctionCall2(jsonb_delete, JsonbPGetDatum(options), CStringGetTextDatum(key)));
}

static Jsonb *
options_as_listed(Jsonb *stored)
{
	Jsonb *options = without_member(stored, STAMP);

	if (contains(stored, "{\"" STAMP "\": true}") || has_member(options, "refresh"))
		return options;
	return with_members(options, MANUAL_REFRESH);
}

/* Under the old SQL, a row stays one that 0.1.0 can read. */
static Jsonb *
options_as_stored(Jsonb *options)
{
	if (sql_is_current())
		return with_members(options, "{\"" STAMP "\": true}");
	if (has_member(options, "refresh") && !contains(options, MANUAL_REFRESH))
		require_current_sql("option \"refresh\"");
	return without_member(options, "refresh");
}

/* With the options as they are stored. */
static Listing *
listing_of_row(Relation table, HeapTuple row)
{
	Listing *listing = palloc(sizeof(Listing));

	listing->id = DatumGetInt64(row_value(table, row, COLUMN_ID));
	listing->name = TextDatumGetCString(row_value(table, row, COLUMN_NAME));
	listing->definition = DatumGetObjectId(row_value(table, row, COLUMN_DEFINITION));
	listing->fact = DatumGetObjectId(row_value(table, row, COLUMN_FACT));
	listing->options = DatumGetJsonbPCopy(row_value(table, row, COLUMN_OPTIONS));
	return listing;
}

static int
by_name(const ListCell *a, const ListCell *b)
{
	return strcmp(((Listing *) lfirst(a))->name, ((Listing *) lfirst(b))->name);
}

static List *
read_table(Relation table)
{
	SysScanDesc scan = systable_beginscan(table, InvalidOid, false, NULL, 0, NULL);
	List *rows = NIL;

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
		rows = lappend(rows, listing_of_row(table, row));
	systable_endscan(scan);
	list_sort(rows, by_name);
	return rows;
}

/* Where the extension is absent, anybody could have made a table of this name. */
static Oid
find_catalog(void)
{
	Oid relid = own_relid(CATALOG_SCHEMA, CUBE_CATALOG);

	return OidIsValid(relid) && OidIsValid(get_extension_oid("cuboid", true)) ? relid : InvalidOid;
}

static void
reload(void)
{
	uint64 started = version;

	if (context == NULL)
		CacheRegisterRelcacheCallback(relation_changed, 0);
	else
		MemoryContextSetParent(context, TopTransactionContext);
	context = AllocSetContextCreate(TopMemoryContext, "cuboid directory", ALLOCSET_SMALL_SIZES);
	listings = NIL;
	catalog = InvalidOid;

	Oid relid = find_catalog();
	Relation table = OidIsValid(relid) ? try_table_open(relid, AccessShareLock) : NULL;

	if (table != NULL)
	{
		catalog_table_check(table, false);

		MemoryContext caller = MemoryContextSwitchTo(context);

		listings = read_table(table);
		foreach_ptr(Listing, listing, listings)
			listing->options = options_as_listed(listing->options);
		MemoryContextSwitchTo(caller);
		table_close(table, AccessShareLock);
		catalog = relid;
	}
	version_read = started;
}

List *
directory_read(void)
{
	while (version_read != version)
		reload();
	return listings;
}

Oid
directory_definition(int64 id)
{
	Relation table = own_table_open(CATALOG_SCHEMA, CUBE_CATALOG, AccessShareLock);
	SysScanDesc scan = rows_begin(table, NULL, &id, 1);
	HeapTuple row = systable_getnext(scan);
	Oid definition =
		row != NULL ? DatumGetObjectId(row_value(table, row, COLUMN_DEFINITION)) : InvalidOid;

	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return definition;
}

uint64
directory_version(void)
{
	return version;
}

static void
directory_invalidate(void)
{
	CacheInvalidateRelcacheByRelid(own_relid(CATALOG_SCHEMA, CUBE_CATALOG));
}

/* Deletes the row with this id, and inserts the listing with these options unless it is NULL. */
static void
replace_row(int64 id, const Listing *listing, Jsonb *options)
{
	Assert(listing == NULL || (listing->id == id && OidIsValid(listing->definition)));
	require_known_sql();

	Relation table = own_table_open(CATALOG_SCHEMA, CUBE_CATALOG, RowExclusiveLock);

	rows_delete(table, NULL, &id, 1);
	if (listing != NULL)
		row_insert(table,
				   (Datum[]){Int64GetDatum(id), CStringGetTextDatum(listing->name),
							 ObjectIdGetDatum(listing->definition), ObjectIdGetDatum(listing->fact),
							 JsonbPGetDatum(options)},
				   NULL);
	table_close(table, NoLock);
	directory_invalidate();
	CommandCounterIncrement();
}

void
directory_insert(Listing *listing)
{
	listing->id = own_sequence_next("cube_ids");
	directory_update(listing);
}

void
directory_update(const Listing *listing)
{
	replace_row(listing->id, listing, options_as_stored(listing->options));
}

void
directory_delete(int64 id)
{
	replace_row(id, NULL, NULL);
}

void
directory_adopt(void)
{
	directory_invalidate();
	CommandCounterIncrement();
	if (!sql_is_current())
		return;

	Relation table = own_table_open(CATALOG_SCHEMA, CUBE_CATALOG, AccessShareLock);
	List *rows = read_table(table);

	table_close(table, AccessShareLock);
	foreach_ptr(Listing, row, rows)
		if (!has_member(row->options, STAMP))
			replace_row(row->id, row, with_members(row->options, "{\"" STAMP "\": false}"));
}
