/*
 * attachment.c
 *	  Letting DROP take an automatic cube along, as it does an index.
 *
 * The server drops an object without CASCADE if any path to it is an automatic dependency.  So each
 * ordinary dependency of a cube's views and triggers gets an automatic one beside it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/dependency.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/dependencies.h"
#include "base/table.h"
#include "catalog/data_names.h"
#include "freshness/watch.h"
#include "lifecycle/attachment.h"

static List *
add_address(List *addresses, Oid catalog, Oid object, int column)
{
	ObjectAddress *address = palloc(sizeof(ObjectAddress));

	ObjectAddressSubSet(*address, catalog, object, column);
	return lappend(addresses, address);
}

static List *
add_referenced(List *addresses, List *dependencies, char type)
{
	foreach_ptr(FormData_pg_depend, row, dependencies)
		if (row->deptype == type)
			addresses = add_address(addresses, row->refclassid, row->refobjid, row->refobjsubid);
	return addresses;
}

static List *
triggers_of(const Listing *listing)
{
	List *triggers = NIL;

	foreach_ptr(WatchTrigger, trigger, cube_triggers(listing->id, InvalidOid))
		if (!OidIsValid(watch_trigger_form(trigger)->tgparentid))
			triggers = lappend(triggers, trigger);
	return triggers;
}

static List *
columns_among(List *addresses)
{
	List *columns = NIL;

	foreach_ptr(ObjectAddress, address, addresses)
		if (address->classId == RelationRelationId && address->objectSubId > 0)
			columns = lappend(columns, address);
	return columns;
}

static List *
condition_columns(const WatchTrigger *trigger)
{
	List *rows = dependencies_of(TriggerRelationId, watch_trigger_form(trigger)->oid);

	return columns_among(add_referenced(NIL, rows, DEPENDENCY_NORMAL));
}

List *
cube_columns(const Listing *listing)
{
	List *columns = columns_among(
		add_referenced(NIL, view_dependencies(listing->definition), DEPENDENCY_NORMAL));

	foreach_ptr(WatchTrigger, trigger, triggers_of(listing))
	{
		columns = list_concat(columns, condition_columns(trigger));
		foreach_int(column, trigger->label.columns)
			columns = add_address(columns, RelationRelationId, watch_trigger_form(trigger)->tgrelid,
								  column);
	}
	return columns;
}

static bool
is_among(const ObjectAddress *address, List *addresses)
{
	foreach_ptr(ObjectAddress, other, addresses)
		if (memcmp(address, other, sizeof(ObjectAddress)) == 0)
			return true;
	return false;
}

/* The lock keeps the cube from being dropped, which would leave the new rows dangling. */
static void
attach(const Listing *listing, Oid catalog, Oid object, List *referenced)
{
	List *present = add_referenced(NIL, dependencies_of(catalog, object), DEPENDENCY_AUTO);

	foreach_ptr(ObjectAddress, address, referenced)
	{
		if (is_among(address, present))
			continue;
		LockRelationOid(listing->definition, AccessShareLock);
		if (get_rel_name(listing->definition) == NULL)
			return;
		recordDependencyOn(&(ObjectAddress){catalog, object, 0}, address, DEPENDENCY_AUTO);
		present = lappend(present, address);
	}
}

void
cube_attach_to_columns(const Listing *listing)
{
	Oid cells = own_relid(DATA_SCHEMA, data_relation_name(listing->name, CELLS_SUFFIX));

	attach(listing, RelationRelationId, listing->definition,
		   add_referenced(cube_columns(listing), view_dependencies(listing->definition),
						  DEPENDENCY_NORMAL));
	if (OidIsValid(cells))
		attach(listing, RelationRelationId, cells,
			   add_address(NIL, RelationRelationId, listing->definition, 0));
	foreach_ptr(WatchTrigger, trigger, triggers_of(listing))
		attach(listing, TriggerRelationId, watch_trigger_form(trigger)->oid,
			   condition_columns(trigger));
	CommandCounterIncrement();
}

void
cube_detach_from_columns(Oid definition)
{
	foreach_ptr(FormData_pg_depend, row, dependencies_of(RelationRelationId, definition))
		if (row->deptype == DEPENDENCY_AUTO)
		{
			deleteDependencyRecordsForClass(RelationRelationId, definition, row->refclassid,
											DEPENDENCY_AUTO);
			CommandCounterIncrement();
		}
}
