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
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/formatting.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/table.h"
#include "base/version.h"
#include "catalog/directory.h"
#include "base/role.h"
#include "base/hash.h"
#include "base/invalidation.h"

#define CUBE_CATALOG "cube_catalog"
#define LISTING_PREFIX "cube "

/*
 * With the current SQL, every row has this among its stored options, and no Listing has.  An
 * earlier library, even 0.1.0 which compares no versions, then takes the cube for broken by an
 * unrecognized option: it neither reads nor builds it, and shows these words.  They travel with a
 * dump too.  The view cuboid.cubes hides them.
 *
 * Its value is true, a list of flags, or false for a row that 0.1.0 wrote.  Whoever made such a
 * cube expects only calls to change it, so its Listing has MANUAL_REFRESH, as has that of a row
 * without the stamp.
 */
#define STAMP "needs cuboid 0.2.0 or later"
#define STAMPED(value) "{\"" STAMP "\": " value "}"
#define AUTOMATIC "\"automatic\""
#define ADOPTED "\"adopted\""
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

/* Takes the stamp out of its options. */
static void
read_stamp(Listing *listing)
{
	Jsonb *stored = listing->options;

	listing->is_automatic = contains(stored, STAMPED("[" AUTOMATIC "]"));
	listing->is_adopted = contains(stored, STAMPED("[" ADOPTED "]"));
	listing->options = without_member(stored, STAMP);
	if ((!has_member(stored, STAMP) || contains(stored, STAMPED("false"))) &&
		!has_member(stored, "refresh"))
		listing->options = with_members(listing->options, MANUAL_REFRESH);
}

static const char *
stamp_of(const Listing *listing)
{
	if (listing->is_automatic)
		return listing->is_adopted ? STAMPED("[" AUTOMATIC ", " ADOPTED "]")
								   : STAMPED("[" AUTOMATIC "]");
	return listing->is_adopted ? STAMPED("[" ADOPTED "]") : STAMPED("true");
}

/* Under the old SQL, a row stays one that 0.1.0 can read. */
static Jsonb *
options_as_stored(const Listing *listing)
{
	Jsonb *options = listing->options;

	if (sql_is_current())
		return with_members(options, stamp_of(listing));
	if (has_member(options, "refresh") && !contains(options, MANUAL_REFRESH))
		require_current_sql("option \"refresh\"");
	return without_member(options, "refresh");
}

/* With the options as they are stored. */
static Listing *
listing_of_row(Relation table, HeapTuple row)
{
	Listing *listing = palloc0(sizeof(Listing));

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
		listen_to_relations(relation_changed);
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
			read_stamp(listing);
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

const Listing *
directory_find(int64 id)
{
	foreach_ptr(Listing, listing, directory_read())
		if (listing->id == id)
			return listing;
	return NULL;
}

bool
directory_exists(void)
{
	(void) directory_read();
	return OidIsValid(catalog);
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

/*
 * The maker of a cube holds ExclusiveLock on its id.  Writers test for that with RowShareLock,
 * which does not conflict with the ShareUpdateExclusiveLock of those who clear up.
 */
static LOCKTAG
tag_of(int64 id)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, own_relid(CATALOG_SCHEMA, CUBE_CATALOG), (Oid) id, 0);
	return tag;
}

/* The lock is tested first, since the maker releases it only after its row is visible. */
bool
cube_exists_or_is_coming(int64 id)
{
	LOCKTAG tag = tag_of(id);

	if (LockAcquire(&tag, RowShareLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(&tag, RowShareLock, false);
	return OidIsValid(directory_definition(id));
}

void
directory_lock_name(const char *name)
{
	char *folded = asc_tolower(name, strlen(name));
	LOCKTAG tag = tag_of((int64) digest_string(0, folded));

	tag.locktag_field4 = 1;
	(void) LockAcquire(&tag, ExclusiveLock, false, false);
	AcceptInvalidationMessages();
}

bool
claim_remains(int64 id)
{
	LOCKTAG tag = tag_of(id);

	return !cube_exists_or_is_coming(id) &&
		   LockAcquire(&tag, ShareUpdateExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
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
	if (listing->id == 0 || cube_exists_or_is_coming(listing->id))
		listing->id = own_sequence_next("cube_ids");
	else
		run_as_extension("SELECT setval('cuboid.cube_ids', greatest(last_value, " INT64_FORMAT
						 ")) FROM cuboid.cube_ids",
						 listing->id);

	LOCKTAG tag = tag_of(listing->id);

	(void) LockAcquire(&tag, ExclusiveLock, false, false);
	directory_update(listing);
}

void
directory_update(const Listing *listing)
{
	replace_row(listing->id, listing, options_as_stored(listing));
}

void
directory_delete(int64 id)
{
	replace_row(id, NULL, NULL);
}

char *
listing_to_text(const Listing *listing)
{
	Listing confirmed = *listing;

	confirmed.is_adopted = false;

	Jsonb *options = options_as_stored(&confirmed);

	return psprintf(LISTING_PREFIX INT64_FORMAT ": %s", listing->id,
					JsonbToCString(NULL, &options->root, -1));
}

Listing *
listing_from_text(const char *text)
{
	if (text == NULL || strncmp(text, LISTING_PREFIX, strlen(LISTING_PREFIX)) != 0)
		return NULL;

	char *rest;
	Listing *listing = palloc0(sizeof(Listing));

	listing->id = strtoi64(text + strlen(LISTING_PREFIX), &rest, 10);
	if (listing->id <= 0 || rest[0] != ':')
		return NULL;
	listing->options = json_parse(rest + 1);
	read_stamp(listing);
	return listing;
}

void
directory_make_way(void)
{
	foreach_ptr(Listing, listing, directory_read())
		if (listing->is_adopted)
			directory_delete(listing->id);
}

void
directory_follow(Oid inserted_into)
{
	directory_invalidate();
	CommandCounterIncrement();
	if (!sql_is_current())
		return;

	Relation table = own_table_open(CATALOG_SCHEMA, CUBE_CATALOG, AccessShareLock);
	List *rows = read_table(table);

	table_close(table, AccessShareLock);
	foreach_ptr(Listing, row, rows)
	{
		if (!has_member(row->options, STAMP))
			replace_row(row->id, row, with_members(row->options, STAMPED("false")));
		read_stamp(row);
		if (inserted_into == own_relid(CATALOG_SCHEMA, CUBE_CATALOG) && row->is_adopted)
		{
			row->is_adopted = false;
			directory_update(row);
		}
	}
}
