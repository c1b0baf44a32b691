/*
 * process.c
 *	  What the launcher and the workers have in common as processes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "storage/sinval.h"
#include "utils/guc.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "worker/process.h"

/* Also bounds what a clock that is set back can do. */
#define LONGEST_SLEEP SECONDS(60)

static const char *const fixed_settings[][2] = {
	{"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"},
	{"statement_timeout", "0"},
	{"transaction_timeout", "0"},
	{"lock_timeout", "0"},
	/* A crash that loses a step loses all of it, and the step is taken again. */
	{"synchronous_commit", "off"},
	{"search_path", "pg_catalog, pg_temp"},
	{"exit_on_error", "off"},
	{"zero_damaged_pages", "off"},
	{"cuboid.notice_interval", "0"},
};

void
process_fix_settings(void)
{
	/* Not every version has them all. */
	for (size_t i = 0; i < lengthof(fixed_settings); i++)
		if (GetConfigOption(fixed_settings[i][0], true, false) != NULL)
			SetConfigOption(fixed_settings[i][0], fixed_settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}

void
process_sleep(TimestampTz until)
{
	TimestampTz now = GetCurrentTimestamp();

	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 TimestampDifferenceMilliseconds(now, Min(until, now + LONGEST_SLEEP)),
					 PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	if (catchupInterruptPending)
		ProcessCatchupInterrupt();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}
