/*
 * triggers.c
 *	  Creating, mending and dropping the triggers on a cube's sources.
 *
 * Row triggers are made on the source, and PostgreSQL clones them to its partitions, later ones
 * too.  They fire ALWAYS, since logical replication and its like must leave marks as well.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/role.h"
#include "base/version.h"
#include "freshness/marks.h"
#include "freshness/trigger_sql.h"
#include "freshness/triggers.h"

static const int row_events[] = {TRIGGER_TYPE_INSERT, TRIGGER_TYPE_UPDATE, TRIGGER_TYPE_DELETE};

static Form_pg_trigger
form_of(const WatchTrigger *trigger)
{
	return (Form_pg_trigger) GETSTRUCT(trigger->row);
}

static WatchTrigger *
find_trigger(const Watch *watch, Oid relid, int event)
{
	foreach_ptr(WatchTrigger, trigger, watch_triggers(watch->label.cube_id, relid))
		if (trigger->label.source == watch->label.source && (form_of(trigger)->tgtype & event) &&
			trigger->label.signature == watch->label.signature)
			return trigger;
	return NULL;
}

/* The privilege is the cube owner's to have, on the source; its partitions need none. */
static void
require_trigger_privilege(const Store *store, const Watch *watch)
{
	Oid relid = store->model->sources[watch->label.source].relid;

	if (pg_class_aclcheck(relid, relation_owner(store->cube->definition), ACL_TRIGGER) !=
		ACLCHECK_OK)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for table %s", get_rel_name(relid)),
			errdetail("A cube watches its tables with triggers."),
			errhint("Grant TRIGGER on the table to the owner of cube \"%s\".", store->cube->name));
}

static void
create_trigger(const Store *store, const Watch *watch, Oid relid, int event)
{
	require_trigger_privilege(store, watch);

	RoleSwitch previous = role_become(extension_owner());
	char *sql = trigger_sql(watch, relid, event);
	RawStmt *parsed = linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT));

	CreateTriggerFiringOn(castNode(CreateTrigStmt, parsed->stmt), sql, relid, InvalidOid,
						  InvalidOid, InvalidOid, InvalidOid, InvalidOid, NULL, false, false,
						  TRIGGER_FIRES_ALWAYS);
	role_restore(previous);
	CommandCounterIncrement();
}

static List *
disabled_triggers(const Watch *watch, Oid relid)
{
	List *disabled = NIL;

	foreach_ptr(WatchTrigger, trigger, watch_triggers(watch->label.cube_id, relid))
		if (trigger->label.source == watch->label.source &&
			form_of(trigger)->tgenabled != TRIGGER_FIRES_ALWAYS)
			disabled = lappend(disabled, trigger);
	return disabled;
}

/* One table at a time, so that the segments of other partitions stay clean. */
static void
enable_triggers(const Store *store, const Watch *watch, Oid relid)
{
	if (disabled_triggers(watch, relid) == NIL)
		return;
	require_trigger_privilege(store, watch);

	/* This waits for whoever is writing unseen. */
	LockRelationOid(relid, ShareRowExclusiveLock);

	Relation catalog = table_open(TriggerRelationId, RowExclusiveLock);

	foreach_ptr(WatchTrigger, trigger, disabled_triggers(watch, relid))
	{
		form_of(trigger)->tgenabled = TRIGGER_FIRES_ALWAYS;
		CatalogTupleUpdate(catalog, &trigger->row->t_self, trigger->row);
	}
	table_close(catalog, RowExclusiveLock);
	CacheInvalidateRelcacheByRelid(relid);
	CommandCounterIncrement();
}

static bool
needs_truncate_trigger(const Watch *watch, Oid relid)
{
	Relation table = table_open(relid, NoLock);
	bool is_new = table->rd_rel->relkind == RELKIND_RELATION && storage_is_new(table);

	table_close(table, NoLock);
	return is_new && find_trigger(watch, relid, TRIGGER_TYPE_TRUNCATE) == NULL;
}

/* Its clones go with it. */
static void
drop_trigger(const WatchTrigger *trigger)
{
	Form_pg_trigger form = form_of(trigger);
	ObjectAddress address = {TriggerRelationId, form->oid, 0};

	if (OidIsValid(form->tgparentid))
		return;

	/* The table may be dropped while we wait. */
	LockRelationOid(form->tgrelid, AccessExclusiveLock);
	if (get_trigger_oid(form->tgrelid, NameStr(form->tgname), true) == form->oid)
		performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

/* New triggers make every segment dirty, so a cube of 0.1.0 gets them only with "refresh" auto. */
static Watch
watch_to_install(const Store *store, int source, Relation table)
{
	Watch watch = watch_plan(store, source, table);
	Watch marking = watch;

	marking.label.logs = false;
	marking.label.signature = watch.marking_signature;
	if (!sql_is_current() ||
		(!store->cube->model->options.auto_refresh &&
		 find_trigger(&marking, RelationGetRelid(table), TRIGGER_TYPE_INSERT) != NULL))
		return marking;
	return watch;
}

static void
watch_source(const Store *store, int source)
{
	Oid root = store->model->sources[source].relid;
	Relation table = table_open(root, AccessShareLock);
	Watch watch = watch_to_install(store, source, table);
	bool partitioned = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;

	table_close(table, NoLock);
	for (size_t i = 0; i < lengthof(row_events); i++)
		if ((watch_row_events(&watch) & row_events[i]) &&
			find_trigger(&watch, root, row_events[i]) == NULL)
			create_trigger(store, &watch, root, row_events[i]);
	foreach_ptr(WatchTrigger, trigger, watch_triggers(store->id, root))
		if (trigger->label.source == source && TRIGGER_FOR_ROW(form_of(trigger)->tgtype) &&
			trigger->label.signature != watch.label.signature)
			drop_trigger(trigger);

	List *tables =
		partitioned ? find_all_inheritors(root, AccessShareLock, NULL) : list_make1_oid(root);

	foreach_oid(relid, tables)
	{
		enable_triggers(store, &watch, relid);
		if (needs_truncate_trigger(&watch, relid))
			create_trigger(store, &watch, relid, TRIGGER_TYPE_TRUNCATE);
	}
}

/* Replacing a view in the definition can leave triggers on tables that are no longer sources. */
static bool
is_stray(const Store *store, const WatchTrigger *trigger)
{
	Form_pg_trigger form = form_of(trigger);

	if (!TRIGGER_FOR_ROW(form->tgtype))
		return false;
	return trigger->label.source >= store->model->source_count ||
		   store->model->sources[trigger->label.source].relid != form->tgrelid;
}

static void
watch_sources(const Store *store)
{
	const Model *model = store->model;

	foreach_ptr(WatchTrigger, trigger, watch_triggers(store->id, InvalidOid))
		if (is_stray(store, trigger))
			drop_trigger(trigger);
	for (int source = 0; source < model->source_count; source++)
		if (!model->sources[source].opaque)
			watch_source(store, source);
}

void
triggers_install(const Cube *cube)
{
	cube_require_model(cube);
	foreach_ptr(Store, store, cube_stores(cube))
		watch_sources(store);
}

void
triggers_remove(int64 cube_id)
{
	foreach_ptr(WatchTrigger, trigger, watch_triggers(cube_id, InvalidOid))
		drop_trigger(trigger);

	/* With the triggers gone, no more marks can come. */
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());

	marks_delete(cube_id, snapshot);
	UnregisterSnapshot(snapshot);
}
