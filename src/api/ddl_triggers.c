/*
 * ddl_triggers.c
 *	  Keeping the catalog in step with DDL and with restores.
 */
#include "postgres.h"

#include "commands/event_trigger.h"
#include "fmgr.h"

#include "base/wake.h"
#include "catalog/directory.h"
#include "lifecycle/ddl.h"

PG_FUNCTION_INFO_V1(cuboid_catalog_changed);
PG_FUNCTION_INFO_V1(cuboid_after_drop);
PG_FUNCTION_INFO_V1(cuboid_before_alter);
PG_FUNCTION_INFO_V1(cuboid_after_alter);

PGDLLEXPORT Datum
cuboid_catalog_changed(PG_FUNCTION_ARGS)
{
	directory_adopt();
	wake_upkeep();
	return PointerGetDatum(NULL);
}

PGDLLEXPORT Datum
cuboid_after_drop(PG_FUNCTION_ARGS)
{
	ddl_after_drop();
	PG_RETURN_VOID();
}

static Node *
statement_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not fired by event trigger manager");
	return ((EventTriggerData *) fcinfo->context)->parsetree;
}

PGDLLEXPORT Datum
cuboid_before_alter(PG_FUNCTION_ARGS)
{
	ddl_before_alter(statement_of(fcinfo));
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_after_alter(PG_FUNCTION_ARGS)
{
	ddl_after_alter(statement_of(fcinfo));
	PG_RETURN_VOID();
}
