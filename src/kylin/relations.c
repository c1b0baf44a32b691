/*
 * relations.c
 *	  Finding the table that Kylin calls DATABASE.TABLE, in any letter case.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/names.h"
#include "kylin/relations.h"

/* How a catalog spells the name, among the rows that pass the key if there is one; or NULL. */
static const char *
find_spelling(const char *name, Oid catalog_id, AttrNumber name_column, ScanKey key)
{
	Relation catalog = table_open(catalog_id, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, key != NULL, key);
	const char *spelling = NULL;
	HeapTuple row;
	bool isnull;

	while ((row = systable_getnext(scan)) != NULL)
	{
		const char *found = NameStr(
			*DatumGetName(heap_getattr(row, name_column, RelationGetDescr(catalog), &isnull)));

		/* Of two that differ only in case, the one that SQL finds without quotes. */
		if (spelling == NULL ? name_find(name, &found, 1) == 0 : strcmp(found, name) == 0)
			spelling = pstrdup(found);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return spelling;
}

static List *
schemas_of(const char *database, const char *name)
{
	if (strcmp(database, DEFAULT_DATABASE) == 0)
		return fetch_search_path(true);

	const char *schema =
		find_spelling(database, NamespaceRelationId, Anum_pg_namespace_nspname, NULL);

	if (schema == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA),
				errmsg("schema \"%s\" of table \"%s\" in the Kylin model does not exist", database,
					   name),
				errhint("Put the tables in a schema that has the name of their Kylin database."));
	return list_make1_oid(LookupExplicitNamespace(schema, false));
}

Oid
kylin_relation(const char *database, const char *name)
{
	foreach_oid(schema, schemas_of(database, name))
	{
		ScanKeyData key;

		ScanKeyInit(&key, Anum_pg_class_relnamespace, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(schema));

		const char *spelling = find_spelling(name, RelationRelationId, Anum_pg_class_relname, &key);

		if (spelling != NULL)
			return get_relname_relid(spelling, schema);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("table \"%s.%s\" of the Kylin model does not exist", database, name),
			strcmp(database, DEFAULT_DATABASE) == 0
				? errhint("Load it into a schema that is on the search path.")
				: errhint("Load it into schema \"%s\".", database));
}
