/*
 * dependencies.c
 *	  Reading pg_depend.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_rewrite.h"
#include "rewrite/rewriteSupport.h"
#include "utils/fmgroids.h"
#include "catalog/pg_class.h"

#include "base/compat.h"
#include "base/dependencies.h"

/* The object's column follows that of its catalog. */
static List *
read_rows(Oid index, AttrNumber catalog_column, Oid catalog, Oid object)
{
	Relation table = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	List *rows = NIL;

	ScanKeyInit(&keys[0], catalog_column, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], (AttrNumber) (catalog_column + 1), BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object));

	SysScanDesc scan = systable_beginscan(table, index, true, NULL, lengthof(keys), keys);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
		rows = lappend(rows, GETSTRUCT(heap_copytuple(row)));
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return rows;
}

List *
dependencies_of(Oid catalog, Oid object)
{
	return read_rows(DependDependerIndexId, Anum_pg_depend_classid, catalog, object);
}

List *
dependencies_on(Oid catalog, Oid object)
{
	return read_rows(DependReferenceIndexId, Anum_pg_depend_refclassid, catalog, object);
}

List *
view_dependencies(Oid view)
{
	List *rows = NIL;

	foreach_ptr(FormData_pg_depend, row,
				dependencies_of(RewriteRelationId, get_rewrite_oid(view, ViewSelectRuleName, true)))
		if (row->refclassid != RelationRelationId || row->refobjid != view)
			rows = lappend(rows, row);
	return rows;
}

Oid
rule_relation(Oid rule)
{
	foreach_ptr(FormData_pg_depend, row, dependencies_of(RewriteRelationId, rule))
		if (row->deptype == DEPENDENCY_INTERNAL)
			return row->refobjid;
	return InvalidOid;
}
