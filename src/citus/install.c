/*
 * install.c
 *	  The settings and hooks for Citus.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "citus/conversions.h"
#include "citus/install.h"
#include "citus/shard_cubes.h"
#include "citus/sketches.h"
#include "citus/tables.h"
#include "rewrite/planning.h"

void
citus_support_install(void)
{
	shards_install();
	distribution_hook = model_is_distributed;

	/* Citus insists on being loaded first.  Without it, no statement pays for these. */
	if (GetConfigOption("citus.version", true, false) == NULL)
		return;
	citus_table_hook = is_citus_table;
	sketch_splitting_install();
	conversion_guard_install();
}
