/*
 * restoring.c
 *	  Keeping the worker away from a cube that is being restored.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "freshness/watch.h"
#include "worker/restoring.h"

bool
restore_is_running(void)
{
	for (int i = 1; i <= pgstat_fetch_stat_numbackends(); i++)
	{
		const PgBackendStatus *backend = &pgstat_get_local_beentry_by_index(i)->backendStatus;

		/* Only a superuser can restore cubes, and anybody can take the name. */
		if (backend->st_databaseid == MyDatabaseId &&
			strcmp(backend->st_appname, "pg_restore") == 0 && superuser_arg(backend->st_userid))
			return true;
	}
	return false;
}

static bool
has_triggers(const Store *store, int source)
{
	Oid relid = store->model->sources[source].relid;
	Relation table = table_open(relid, AccessShareLock);
	Watch watch = watch_plan(store, source, table);
	int missing = watch_row_events(&watch);

	table_close(table, NoLock);
	foreach_ptr(WatchTrigger, trigger, watch_triggers(store->id, relid))
		if (trigger->label.source == source)
			missing &= ~watch_trigger_form(trigger)->tgtype;
	return missing == 0;
}

void
require_restored(const Cube *cube)
{
	foreach_ptr(Store, store, cube_stores(cube))
		for (int source = 0; source < store->model->source_count; source++)
			if (!store->model->sources[source].opaque && !has_triggers(store, source))
				ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("table \"%s\" lacks the triggers of cube \"%s\"",
							   get_rel_name(store->model->sources[source].relid), cube->name),
						errhint("Unless a restore is still under way, call cube_build()."));
}
