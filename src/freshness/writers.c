/*
 * writers.c
 *	  Who may add marks.
 *
 * Everybody can call the functions that mark, from a query or from a trigger on a table of their
 * own, and a function is not told which trigger's condition it is in.  Nor does the writer through
 * a view or a rule have any privilege on the table.  So this looks for the write itself.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_rewrite.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "rewrite/rewriteSupport.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "catalog/directory.h"
#include "freshness/watch.h"
#include "freshness/writers.h"

#define WRITE_RIGHTS (ACL_INSERT | ACL_UPDATE | ACL_DELETE | ACL_TRUNCATE)

typedef struct KnownWriter
{
	int64 cube_id;
	Oid user;
} KnownWriter;

/* Adds the relations that a view's query names. */
static List *
add_named_relations(List *relids, Oid view)
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], Anum_pg_depend_classid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RewriteRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_objid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(get_rewrite_oid(view, ViewSelectRuleName, true)));

	SysScanDesc scan = systable_beginscan(catalog, DependDependerIndexId, true, NULL, 2, keys);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		Form_pg_depend dependency = (Form_pg_depend) GETSTRUCT(row);

		if (dependency->refclassid == RelationRelationId)
			relids = list_append_unique_oid(relids, dependency->refobjid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relids;
}

/* The tables that a definition leads to, without their partitions. */
static List *
tables_behind(Oid definition, bool lock_views)
{
	List *relids = list_make1_oid(definition);
	List *tables = NIL;

	for (int i = 0; i < list_length(relids); i++)
	{
		Oid relid = list_nth_oid(relids, i);
		char kind = get_rel_relkind(relid);

		if (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE)
			tables = lappend_oid(tables, relid);
		if (kind != RELKIND_VIEW)
			continue;
		if (lock_views)
			LockRelationOid(relid, AccessShareLock);
		relids = add_named_relations(relids, relid);
	}
	return tables;
}

static bool
has_right_to_write(List *tables)
{
	bool is_missing;

	foreach_oid(relid, tables)
		if (pg_class_aclcheck_ext(relid, GetUserId(), WRITE_RIGHTS, &is_missing) == ACLCHECK_OK)
			return true;
	return false;
}

/*
 * The parser opens and locks a statement's target before any privilege is checked.  So where the
 * server is sure to count a row before its triggers run, that count must be there too.
 */
static bool
is_being_written(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	if (!lock_is_held(&tag, RowExclusiveLock) && !lock_is_held(&tag, AccessExclusiveLock))
		return false;

	Relation table = RelationIdGetRelation(relid);

	if (table == NULL)
		return false;

	bool is_counted = table->pgstat_enabled && table->rd_tableam == GetHeapamTableAmRoutine();
	bool has_count = table->pgstat_info != NULL && table->pgstat_info->trans != NULL;
	bool is_written = table->rd_refcnt > 1 && table->rd_rel->relkind == RELKIND_RELATION &&
					  (has_count || !is_counted || storage_is_new(table));

	RelationClose(table);
	return is_written;
}

static bool
writes_any(List *tables)
{
	check_stack_depth();
	foreach_oid(relid, tables)
		if (get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE
				? writes_any(find_inheritance_children_extended(relid, false, NoLock, NULL, NULL))
				: is_being_written(relid))
			return true;
	return false;
}

/*
 * A table keeps its triggers for a while when a view is pointed away from it.  Before its write
 * goes unmarked, the views are locked, so that none is pointed back until the write has committed.
 */
static bool
is_writer(Oid definition)
{
	List *tables = tables_behind(definition, false);

	return has_right_to_write(tables) || writes_any(tables) ||
		   writes_any(tables_behind(definition, true));
}

bool
may_mark(int64 cube_id, bool *is_missing)
{
	static KnownWriter known[64];
	KnownWriter *slot = &known[((uint64) cube_id + GetUserId() * 31) % lengthof(known)];

	if (slot->cube_id == cube_id && slot->user == GetUserId())
		return true;

	Oid definition = directory_definition(cube_id);

	*is_missing = !OidIsValid(definition);
	if (*is_missing || !is_writer(definition))
		return false;
	*slot = (KnownWriter){cube_id, GetUserId()};
	return true;
}
