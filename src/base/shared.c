/*
 * shared.c
 *	  Areas of the server's shared memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"

#include "base/shared.h"

static SharedArea *areas;

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	for (const SharedArea *area = areas; area != NULL; area = area->next)
	{
		RequestAddinShmemSpace(area->size);
		RequestNamedLWLockTranche(area->name, 1);
	}
}

static void
attach_memory(void)
{
	if (next_startup_hook != NULL)
		next_startup_hook();
	for (SharedArea *area = areas; area != NULL; area = area->next)
	{
		bool found;

		area->memory = ShmemInitStruct(area->name, area->size, &found);
		area->lock = &GetNamedLWLockTranche(area->name)->lock;
		if (!found)
			memset(area->memory, 0, area->size);
		if (!found && area->start != NULL)
			area->start(area->memory);
	}
}

void
shared_area_request(SharedArea *area)
{
	if (!process_shared_preload_libraries_in_progress)
		return;
	if (areas == NULL)
	{
		next_request_hook = shmem_request_hook;
		shmem_request_hook = request_memory;
		next_startup_hook = shmem_startup_hook;
		shmem_startup_hook = attach_memory;
	}
	area->next = areas;
	areas = area;
}
