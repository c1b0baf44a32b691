/*
 * disposal.c
 *	  Taking a cube away from its readers, at the last moment.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "rewrite/rewriteSupport.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "nodes/makefuncs.h"

#include "base/compat.h"
#include "base/dependencies.h"
#include "base/polite.h"
#include "base/table.h"
#include "catalog/data_names.h"
#include "catalog/disposal.h"

/*
 * The relations to lock at commit.  Those that still have their discarded names are dropped.  A
 * standby replays the locks in this order, and cannot give way, so the order is that of a reader.
 */
static List *readers_tables;
static List *other_relations;

bool
cube_lock_for_reading(const Cube *cube)
{
	Oid relid = readers_relid(cube->name);

	if (OidIsValid(relid) && !lock_unless_replayed(relid))
		return false;
	if (!cube_is_outdated(cube))
		return true;

	const Cube *current = cube_without_waiting(cube->id);

	return current != NULL && current->model != NULL &&
		   current->model->format == cube->model->format;
}

void
cube_require_readable(const Cube *cube)
{
	if (!cube_lock_for_reading(cube))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("cube \"%s\" was dropped or altered concurrently", cube->name),
				errhint("Run the statement again."));
}

/* The plan cache locks all that is in the range table, and then checks that the plan is valid. */
void
readers_lock_with_plan(const Cube *cube, PlannedStmt *plan)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RELATION;
	entry->relid = readers_relid(cube->name);
	entry->relkind = RELKIND_RELATION;
	entry->rellockmode = AccessShareLock;
	entry->eref = makeAlias(cube->name, NIL);
	if (OidIsValid(entry->relid))
		plan->rtable = lappend(plan->rtable, entry);
}

void
readers_await(const Cube *cube)
{
	Oid relid = readers_relid(cube->name);

	if (OidIsValid(relid))
		await_lockers(list_make1_oid(relid), AccessExclusiveLock);
}

static char *
discarded_name(Oid relid)
{
	return psprintf("dropped %u", relid);
}

static void
drop_discarded(List *relids)
{
	ObjectAddresses *objects = new_object_addresses();

	foreach_oid(relid, relids)
	{
		const char *name = get_rel_name(relid);

		if (name != NULL && strcmp(name, discarded_name(relid)) == 0)
			add_exact_object_address(&(ObjectAddress){RelationRelationId, relid, 0}, objects);
	}
	performMultipleDeletions(objects, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

static void
end_transaction(XactEvent event, void *argument)
{
	bool commits = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
	List *relids = commits ? list_concat_copy(readers_tables, other_relations) : NIL;

	readers_tables = other_relations = NIL;
	if (relids == NIL)
		return;
	PushActiveSnapshot(GetTransactionSnapshot());
	lock_politely(relids, AccessExclusiveLock);
	drop_discarded(relids);
	PopActiveSnapshot();
}

/* Views come last: a connection that loads the cube should find them free for longest. */
static void
lock_at_commit(Oid relid, bool is_readers_table)
{
	static bool registered;
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (!registered)
		RegisterXactCallback(end_transaction, NULL);
	registered = true;
	if (is_readers_table)
		readers_tables = lappend_oid(readers_tables, relid);
	else if (get_rel_relkind(relid) == RELKIND_VIEW)
		other_relations = lappend_oid(other_relations, relid);
	else
		other_relations = lcons_oid(relid, other_relations);
	MemoryContextSwitchTo(caller);
}

void
readers_exclude_at_commit(const Cube *cube)
{
	Oid relid = readers_relid(cube->name);

	if (OidIsValid(relid))
		lock_at_commit(relid, true);
}

/* RenameRelationInternal() would lock out readers, although only we can see the new name. */
void
relation_rename(Oid relid, const char *name)
{
	Relation relation = relation_open(relid, NoLock);
	List *indexes = RelationGetIndexList(relation);
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	Form_pg_class form = (Form_pg_class) GETSTRUCT(row);

	Assert(holds_lock(relid, ShareUpdateExclusiveLock));
	relation_close(relation, NoLock);
	namestrcpy(&form->relname, name);
	CatalogTupleUpdate(catalog, &row->t_self, row);
	table_close(catalog, RowExclusiveLock);
	RenameTypeInternal(form->reltype, name, form->relnamespace);
	CommandCounterIncrement();
	foreach_oid(index, indexes)
	{
		RenameRelationInternal(
			index, ChooseRelationName(name, NULL, "pkey", form->relnamespace, true), true, true);
		CommandCounterIncrement();
	}
}

/* False if nothing but those relations depends on the object. */
static bool
find_dependent(ObjectAddress object, List *relids, ObjectAddress *dependent)
{
	foreach_ptr(FormData_pg_depend, dependency, dependencies_on(object.classId, object.objectId))
	{
		Oid view = dependency->classid == RewriteRelationId ? rule_relation(dependency->objid)
															: InvalidOid;

		*dependent = OidIsValid(view) ? (ObjectAddress){RelationRelationId, view, 0}
									  : (ObjectAddress){dependency->classid, dependency->objid,
														dependency->objsubid};
		if (dependency->deptype == DEPENDENCY_NORMAL && !list_member_oid(relids, view))
			return true;
		if (dependency->deptype == DEPENDENCY_INTERNAL && dependency->classid == TypeRelationId &&
			find_dependent(*dependent, relids, dependent))
			return true;
	}
	return false;
}

bool
relation_is_used(Oid relid, List *relids)
{
	return find_dependent((ObjectAddress){RelationRelationId, relid, 0}, relids,
						  &(ObjectAddress){0});
}

/* The server's own check would take its exclusive locks. */
void
relations_require_unused(const char *cube, List *relids)
{
	foreach_oid(relid, relids)
	{
		ObjectAddress object = {RelationRelationId, relid, 0};
		ObjectAddress dependent;

		if (find_dependent(object, relids, &dependent))
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop desired object(s) because other objects depend on them"),
					errdetail("%s depends on %s", getObjectDescription(&dependent, false),
							  getObjectDescription(&object, false)),
					errhint("Drop them first, or drop them with the cube by DROP VIEW %s CASCADE.",
							quote_qualified_identifier(
								DATA_SCHEMA, data_relation_name(cube, DEFINITION_SUFFIX))));
	}
}

/* The rest of the transaction may drop or alter whatever the relation has depended on. */
static void
cut_dependencies(Oid relid)
{
	Oid rule = get_rewrite_oid(relid, ViewSelectRuleName, true);

	deleteDependencyRecordsFor(RelationRelationId, relid, false);
	deleteSharedDependencyRecordsFor(RelationRelationId, relid, 0);
	if (!OidIsValid(rule))
		return;
	deleteDependencyRecordsFor(RewriteRelationId, rule, false);
	recordDependencyOn(&(ObjectAddress){RewriteRelationId, rule, 0},
					   &(ObjectAddress){RelationRelationId, relid, 0}, DEPENDENCY_INTERNAL);
}

void
relations_dispose(const char *cube, List *relids)
{
	Oid readers_table = readers_relid(cube);
	bool is_ours_alone = true;

	lock_politely(relids, ShareUpdateExclusiveLock);
	relations_require_unused(cube, relids);
	foreach_oid(relid, relids)
	{
		cut_dependencies(relid);
		relation_rename(relid, discarded_name(relid));
		is_ours_alone &= holds_lock(relid, AccessExclusiveLock);
	}
	if (is_ours_alone)
		drop_discarded(relids);
	foreach_oid(relid, is_ours_alone ? NIL : relids)
		lock_at_commit(relid, relid == readers_table);
}
