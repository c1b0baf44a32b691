/*
 * module.c
 *	  Loading of the library.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "base/simd.h"
#include "base/version.h"
#include "changes/log.h"
#include "citus/install.h"
#include "job/job.h"
#include "maintenance/lookups.h"
#include "maintenance/maintain.h"
#include "rewrite/planning.h"
#include "scan/node.h"
#include "worker/launcher.h"
#include "workload/workload.h"
#include "lifecycle/cascade.h"
#include "workload/recorder.h"
#include "autopilot/review.h"

PG_MODULE_MAGIC;

/* NOLINTNEXTLINE(bugprone-reserved-identifier, readability-redundant-declaration) */
PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	cuboid_scan_register();
	planning_install();
	workload_install();
	recorder_install();
	citus_support_install();
	cascade_install();
	launcher_install();
	jobs_define_setting();
	log_define_setting();
	review_define_setting();
	maintenance_define_setting();
	stored_lookups_define_setting();
	simd_define_setting();
	version_define_setting();
	MarkGUCPrefixReserved("cuboid");
}
