/*
 * writers.c
 *	  Who may add marks.
 *
 * Everybody can call the functions that mark, from a query or from a trigger on a table of their
 * own, and a function is not told which trigger's condition it is in.  Nor does the writer through
 * a view or a rule have any privilege on the table.  So this looks for the write itself.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "catalog/pg_trigger.h"

#include "base/compat.h"
#include "catalog/directory.h"
#include "freshness/watch.h"
#include "freshness/writers.h"
#include "base/dependencies.h"

#define WRITE_RIGHTS (ACL_INSERT | ACL_UPDATE | ACL_DELETE | ACL_TRUNCATE)

typedef struct KnownWriter
{
	int64 cube_id;
	Oid user;
} KnownWriter;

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
		foreach_ptr(FormData_pg_depend, dependency, view_dependencies(relid))
			if (dependency->refclassid == RelationRelationId)
				relids = list_append_unique_oid(relids, dependency->refobjid);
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

/* Only its maker sees the definition of a cube that has not been committed. */
static bool
is_writer_of_watched(int64 cube_id)
{
	List *tables = NIL;

	foreach_ptr(WatchTrigger, trigger, cube_triggers(cube_id, InvalidOid))
		tables = list_append_unique_oid(tables, watch_trigger_form(trigger)->tgrelid);
	return has_right_to_write(tables) || writes_any(tables);
}

bool
may_mark(int64 cube_id, bool *is_missing)
{
	static KnownWriter known[64];
	KnownWriter *slot = &known[((uint64) cube_id + GetUserId() * 31) % lengthof(known)];

	if (slot->cube_id == cube_id && slot->user == GetUserId())
		return true;

	*is_missing = !cube_exists_or_is_coming(cube_id);
	if (*is_missing)
		return false;

	Oid definition = directory_definition(cube_id);

	if (!(OidIsValid(definition) ? is_writer(definition) : is_writer_of_watched(cube_id)))
		return false;
	*slot = (KnownWriter){cube_id, GetUserId()};
	return true;
}
