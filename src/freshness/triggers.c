/*
 * triggers.c
 *	  Creating and mending the triggers on a cube's sources.
 *
 * Row triggers are made on the source, and PostgreSQL clones them to its partitions, later ones
 * too.  They fire ALWAYS, since logical replication and its like must leave marks as well.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "parser/parser.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "freshness/unwatch.h"
#include "storage/lmgr.h"

#include "base/compat.h"
#include "base/role.h"
#include "base/version.h"
#include "freshness/trigger_sql.h"
#include "freshness/triggers.h"
#include "base/polite.h"

static const int row_events[] = {TRIGGER_TYPE_INSERT, TRIGGER_TYPE_UPDATE, TRIGGER_TYPE_DELETE};

static WatchTrigger *
find_trigger(const Watch *watch, Oid relid, int event)
{
	foreach_ptr(WatchTrigger, trigger, watch_triggers(watch->label.cube_id, relid))
		if (trigger->label.source == watch->label.source &&
			(watch_trigger_form(trigger)->tgtype & event) &&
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

void
trigger_create(Oid relid, const char *sql)
{
	RoleSwitch previous = role_become(extension_owner());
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
			watch_trigger_form(trigger)->tgenabled != TRIGGER_FIRES_ALWAYS)
			disabled = lappend(disabled, trigger);
	return disabled;
}

static void
enable_triggers(const Watch *watch, Oid relid)
{
	List *disabled = disabled_triggers(watch, relid);

	if (disabled == NIL)
		return;

	LockRelationOid(relid, ShareRowExclusiveLock);

	Relation catalog = table_open(TriggerRelationId, RowExclusiveLock);

	foreach_ptr(WatchTrigger, trigger, disabled)
	{
		watch_trigger_form(trigger)->tgenabled = TRIGGER_FIRES_ALWAYS;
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

static SourceWatch *
source_watch(const Store *store, int source)
{
	SourceWatch *watched = palloc(sizeof(SourceWatch));
	Oid root = store->model->sources[source].relid;
	Relation table = table_open(root, AccessShareLock);

	*watched = (SourceWatch){store, watch_to_install(store, source, table),
							 table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
								 ? find_all_inheritors(root, AccessShareLock, NULL)
								 : list_make1_oid(root)};
	table_close(table, NoLock);
	return watched;
}

List *
source_watches(const Cube *cube)
{
	List *watches = NIL;

	cube_require_model(cube);
	foreach_ptr(Store, store, cube_stores(cube))
		for (int source = 0; source < store->model->source_count; source++)
			if (!store->model->sources[source].opaque)
				watches = lappend(watches, source_watch(store, source));
	return watches;
}

List *
missing_row_triggers(const SourceWatch *watched)
{
	const Watch *watch = &watched->watch;
	Oid root = linitial_oid(watched->tables);
	List *statements = NIL;

	for (size_t i = 0; i < lengthof(row_events); i++)
		if ((watch_row_events(watch) & row_events[i]) &&
			find_trigger(watch, root, row_events[i]) == NULL)
			statements = lappend(statements, makeString(trigger_sql(watch, root, row_events[i])));
	if (statements != NIL)
		require_trigger_privilege(watched->store, watch);
	return statements;
}

/* Disabled triggers are mended one table at a time, so that other partitions stay clean. */
static List *
tables_to_mend(const SourceWatch *watched)
{
	List *tables = NIL;

	if (missing_row_triggers(watched) != NIL)
		return watched->tables;
	foreach_oid(relid, watched->tables)
		if (disabled_triggers(&watched->watch, relid) != NIL ||
			needs_truncate_trigger(&watched->watch, relid))
			tables = lappend_oid(tables, relid);
	if (tables != NIL)
		require_trigger_privilege(watched->store, &watched->watch);
	return tables;
}

static void
mend(const SourceWatch *watched)
{
	const Watch *watch = &watched->watch;

	foreach_node(String, sql, missing_row_triggers(watched))
		trigger_create(linitial_oid(watched->tables), sql->sval);
	foreach_oid(relid, watched->tables)
	{
		enable_triggers(watch, relid);
		if (needs_truncate_trigger(watch, relid))
			trigger_create(relid, trigger_sql(watch, relid, TRIGGER_TYPE_TRUNCATE));
	}
}

/* Replacing a view in the definition can leave triggers on tables that are no longer sources. */
static bool
is_stray(const Store *store, const WatchTrigger *trigger)
{
	Form_pg_trigger form = watch_trigger_form(trigger);

	if (!TRIGGER_FOR_ROW(form->tgtype) || OidIsValid(form->tgparentid))
		return false;
	return trigger->label.source >= store->model->source_count ||
		   store->model->sources[trigger->label.source].relid != form->tgrelid;
}

static void
drop_outdated(const SourceWatch *watched)
{
	const WatchLabel *wanted = &watched->watch.label;

	foreach_ptr(WatchTrigger, trigger,
				watch_triggers(wanted->cube_id, linitial_oid(watched->tables)))
		if (trigger->label.source == wanted->source &&
			TRIGGER_FOR_ROW(watch_trigger_form(trigger)->tgtype) &&
			trigger->label.signature != wanted->signature)
			triggers_drop(list_make1(trigger));
}

void
triggers_install(const Cube *cube)
{
	List *watches = source_watches(cube);
	List *unsound = NIL;
	List *tables = NIL;

	foreach_ptr(Store, store, cube_stores(cube))
		foreach_ptr(WatchTrigger, trigger, watch_triggers(store->id, InvalidOid))
			if (is_stray(store, trigger))
				triggers_drop(list_make1(trigger));
	foreach_ptr(SourceWatch, watched, watches)
	{
		List *own = tables_to_mend(watched);

		tables = list_concat(tables, own);
		if (own != NIL)
			unsound = lappend(unsound, watched);
	}

	/* This waits for whoever is writing unseen. */
	lock_politely(tables, ShareRowExclusiveLock);
	foreach_ptr(SourceWatch, watched, unsound)
		mend(watched);
	foreach_ptr(SourceWatch, watched, watches)
		drop_outdated(watched);
}
