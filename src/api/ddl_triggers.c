/*
 * ddl_triggers.c
 *	  Keeping the catalog in step with DDL and with restores.
 */
#include "postgres.h"

#include "commands/event_trigger.h"
#include "fmgr.h"
#include "commands/trigger.h"
#include "utils/rel.h"

#include "base/wake.h"
#include "catalog/directory.h"
#include "lifecycle/ddl.h"
#include "lifecycle/cascade.h"

PG_FUNCTION_INFO_V1(cuboid_catalog_changed);
PG_FUNCTION_INFO_V1(cuboid_after_drop);
PG_FUNCTION_INFO_V1(cuboid_before_alter);
PG_FUNCTION_INFO_V1(cuboid_after_alter);

PGDLLEXPORT Datum
cuboid_catalog_changed(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "not fired by trigger manager");

	const TriggerData *trigger = (const TriggerData *) fcinfo->context;
	TriggerEvent event = trigger->tg_event;

	if (TRIGGER_FIRED_BEFORE(event))
		directory_make_way();
	else
		directory_follow(TRIGGER_FIRED_BY_INSERT(event) ? RelationGetRelid(trigger->tg_relation)
														: InvalidOid);
	wake_upkeep();
	return PointerGetDatum(NULL);
}

PGDLLEXPORT Datum
cuboid_after_drop(PG_FUNCTION_ARGS)
{
	cascade_to_cubes();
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
	ddl_before(statement_of(fcinfo));
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_after_alter(PG_FUNCTION_ARGS)
{
	ddl_after(statement_of(fcinfo));
	PG_RETURN_VOID();
}
