/*
 * version.c
 *	  The library's version against that of the SQL which this database has installed.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "base/version.h"

/* The releases whose SQL this library works with. */
static const char *const known_versions[] = {"0.1.0", LIBRARY_VERSION};

/* A copy of a column of the extension's row, or 0 without the extension. */
static Datum
extension_column(AttrNumber column)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	Datum value = 0;
	ScanKeyData key;
	bool isnull;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("cuboid"));

	SysScanDesc scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &key);
	HeapTuple row = systable_getnext(scan);

	if (row != NULL)
		value = heap_getattr(heap_copytuple(row), column, RelationGetDescr(extensions), &isnull);
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
	return value;
}

Oid
extension_schema(void)
{
	return DatumGetObjectId(extension_column(Anum_pg_extension_extnamespace));
}

/* Without the extension there is nothing to differ from. */
static const char *
sql_version(void)
{
	Datum version = extension_column(Anum_pg_extension_extversion);

	return version != 0 ? TextDatumGetCString(version) : LIBRARY_VERSION;
}

bool
sql_is_current(void)
{
	return strcmp(sql_version(), LIBRARY_VERSION) == 0;
}

void
require_known_sql(void)
{
	const char *version = sql_version();

	for (size_t i = 0; i < lengthof(known_versions); i++)
		if (strcmp(version, known_versions[i]) == 0)
			return;
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("library of cuboid %s is too old for version %s of the extension",
				   LIBRARY_VERSION, version),
			errhint("Install cuboid %s or later. Then connect again, or restart the server if "
					"shared_preload_libraries has cuboid.",
					version));
}

void
require_current_sql(const char *feature)
{
	require_known_sql();
	if (!sql_is_current())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s needs version %s of extension \"cuboid\"", feature, LIBRARY_VERSION),
				errdetail("This database has version %s.", sql_version()),
				errhint("Run ALTER EXTENSION cuboid UPDATE as a superuser."));
}

void
version_define_setting(void)
{
	static char *shown;

	DefineCustomStringVariable("cuboid.library_version", "Shows the version of the loaded library.",
							   NULL, &shown, LIBRARY_VERSION, PGC_INTERNAL,
							   GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE, NULL, NULL, NULL);
}
