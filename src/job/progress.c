/*
 * progress.c
 *	  How far the running jobs are, for other connections to see.
 *
 * The figures lie in the last of the backend's own progress parameters, so no shared memory of ours
 * is needed.  The server has no command type for an extension: a marker takes its place.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "base/compat.h"
#include "job/progress.h"

#define MARKER INT64CONST(0x6375626F69640001)
#define PARAMETERS (1 + (int) (sizeof(Progress) / sizeof(int64)))
#define FIRST_PARAMETER (PGSTAT_NUM_PROGRESS_PARAM - PARAMETERS)

StaticAssertDecl(FIRST_PARAMETER >= 0, "a Progress must fit in the backend's parameters");

const char *
phase_name(Phase phase)
{
	static const char *const names[] = {"starting", "flat table", "dictionaries", "cuboids",
										"publish"};

	return names[phase <= PHASE_PUBLISH ? phase : 0];
}

/* Writes every parameter each time, since creating a layer table's index clears them. */
void
progress_publish(const Progress *progress)
{
	int numbers[PARAMETERS];
	int64 values[PARAMETERS] = {0};

	for (int i = 0; i < PARAMETERS; i++)
		numbers[i] = FIRST_PARAMETER + i;
	if (progress != NULL)
	{
		values[0] = MARKER;
		memcpy(values + 1, progress, sizeof(Progress));
	}
	pgstat_progress_update_multi_param(PARAMETERS, numbers, values);
}

List *
progress_read(void)
{
	List *jobs = NIL;

	for (int i = 1; i <= pgstat_fetch_stat_numbackends(); i++)
	{
		const PgBackendStatus *backend = &pgstat_get_local_beentry_by_index(i)->backendStatus;
		const int64 *values = backend->st_progress_param + FIRST_PARAMETER;

		if (backend->st_databaseid != MyDatabaseId || backend->st_state != STATE_RUNNING ||
			values[0] != MARKER)
			continue;

		RunningJob *job = palloc(sizeof(RunningJob));

		job->pid = backend->st_procpid;
		memcpy(&job->progress, values + 1, sizeof(Progress));
		jobs = lappend(jobs, job);
	}
	return jobs;
}
