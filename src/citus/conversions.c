/*
 * conversions.c
 *	  Keeping Citus from converting a table that a cube reads.
 *
 * To distribute a table, or to distribute it anew, Citus replays the statements that made its
 * triggers and views.  Copies of ours would belong to no cube, so such a statement fails, and the
 * conversion with it.  A restore is told apart by sending its statements at top level.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "tcop/utility.h"

#include "base/table.h"
#include "citus/conversions.h"

static ProcessUtility_hook_type next_utility;

static bool
makes_part_of_cube(const Node *statement)
{
	if (IsA(statement, CreateTrigStmt))
		return strcmp(NameListToString(((const CreateTrigStmt *) statement)->funcname),
					  CATALOG_SCHEMA ".watch") == 0;

	const char *schema =
		IsA(statement, ViewStmt) ? ((const ViewStmt *) statement)->view->schemaname : NULL;

	return schema != NULL && strcmp(schema, DATA_SCHEMA) == 0;
}

static void
process_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *receiver, QueryCompletion *completion)
{
	/* Our own statements run restricted. */
	if (context != PROCESS_UTILITY_TOPLEVEL && !InSecurityRestrictedOperation() &&
		makes_part_of_cube(plan->utilityStmt))
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot change how a table is distributed while a cube reads it"),
				errhint("Drop the cube first, and create it again afterwards. cube_definition() "
						"prints the call."));
	next_utility(plan, text, read_only_tree, context, parameters, environment, receiver,
				 completion);
}

void
conversion_guard_install(void)
{
	next_utility = ProcessUtility_hook != NULL ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = process_utility;
}
