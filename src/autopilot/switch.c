/*
 * switch.c
 *	  Turning the autopilot on and off.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/guc.h"

#include "autopilot/review.h"
#include "autopilot/switch.h"
#include "base/compat.h"
#include "base/wake.h"

static void
warn_unless_running(void)
{
	if (!slow_queries_are_kept())
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the autopilot does nothing until cuboid is in shared_preload_libraries"),
				errhint("Add it there, and restart the server."));
	else if (strcmp(GetConfigOption("cuboid.auto_refresh", false, false), "on") != 0)
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the autopilot does nothing while cuboid.auto_refresh is off"));
}

void
autopilot_set(int64 budget)
{
	PreventCommandIfReadOnly("cube_autopilot()");
	if (!superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be superuser to set the autopilot"),
				errdetail("It creates cubes as the owners of the tables."),
				errhint("Take the advice of the view cuboid.advice instead."));

	/* This comes first, since it makes the worker let go of the cubes. */
	budget_write(budget);
	if (budget == AUTOPILOT_OFF)
	{
		foreach_ptr(Cube, cube, automatic_cubes())
			automatic_cube_drop(cube, "the autopilot was turned off");
		/* Again, to forget the decisions that those drops have logged. */
		budget_write(budget);
		return;
	}
	while (drop_if_over_budget(budget))
		CHECK_FOR_INTERRUPTS();

	/* What did not fit before may fit now. */
	slow_queries_judge_anew();
	warn_unless_running();
	wake_upkeep();
}
