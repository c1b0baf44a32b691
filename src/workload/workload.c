/*
 * workload.c
 *	  What queries have asked of each cube.
 *
 * The table has a fixed size.  A key may lie only in the few places of its set, and a new key takes
 * the one that was used longest ago, so what dropped cubes leave behind goes by itself.
 */
#include "postgres.h"

#include <unistd.h>

#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "workload/workload.h"
#include "base/compat.h"
#include "base/shared.h"

#define SETS 512
#define PLACES 8

#define SAVED_FILE PGSTAT_STAT_PERMANENT_DIRECTORY "/cuboid.stat"

/* Seeds the file's checksum.  A file of another version is ignored. */
#define SAVED_VERSION 1

typedef struct UsageTable
{
	Usage sets[SETS][PLACES];
	uint64 checksum; /* valid in the file alone */
} UsageTable;

static void start_table(void *memory);

static SharedArea area = {"cuboid workload", sizeof(UsageTable), .start = start_table};
static UsageTable *table; /* the backend's own if there is no such area */

static uint64
table_checksum(void)
{
	return digest_bytes(SAVED_VERSION, bytes_of(table->sets, sizeof(table->sets)));
}

/* Runs in the postmaster, when no backend is left. */
static void
save_table(int code, Datum argument)
{
	if (code != 0)
		return;

	FILE *file = AllocateFile(SAVED_FILE, PG_BINARY_W);

	table->checksum = table_checksum();

	bool written = file != NULL && fwrite(table, sizeof(UsageTable), 1, file) == 1;

	if ((file != NULL && FreeFile(file) != 0) || !written)
		ereport(LOG, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", SAVED_FILE));
}

/* The file is removed, so that neither a crash nor a backup brings old figures back. */
static void
load_table(void)
{
	FILE *file = AllocateFile(SAVED_FILE, PG_BINARY_R);

	if (file == NULL || fread(table, sizeof(UsageTable), 1, file) != 1 ||
		table->checksum != table_checksum())
		memset(table, 0, sizeof(UsageTable));
	if (file != NULL)
		FreeFile(file);
	unlink(SAVED_FILE);
}

static void
start_table(void *memory)
{
	table = memory;
	load_table();
	on_shmem_exit(save_table, 0);
}

void
workload_install(void)
{
	shared_area_request(&area);
}

static void
table_acquire(LWLockMode mode)
{
	if (area.lock != NULL)
		LWLockAcquire(area.lock, mode);
	else if (table == NULL)
		table = MemoryContextAllocZero(TopMemoryContext, sizeof(UsageTable));
}

static void
table_release(void)
{
	if (area.lock != NULL)
		LWLockRelease(area.lock);
}

static UsageKey
key_for(const Cube *cube)
{
	StaticAssertStmt(sizeof(UsageKey) == 40 + MAX_REASON_BYTES, "a key must have no padding");
	return (UsageKey){.database = MyDatabaseId,
					  .definition = cube->definition,
					  .cube = cube->id,
					  .format = cube->model != NULL ? cube->model->format : 0};
}

static Usage *
place_for(Usage *set, const UsageKey *key)
{
	Usage *oldest = set;

	for (Usage *usage = set; usage < set + PLACES; usage++)
	{
		if (memcmp(&usage->key, key, sizeof(UsageKey)) == 0)
			return usage;
		if (usage->latest < oldest->latest)
			oldest = usage;
	}
	*oldest = (Usage){.key = *key};
	return oldest;
}

static void
add(const UsageKey *key, int64 count, int64 cells, TimestampTz latest)
{
	uint64 hash = digest_bytes(0, bytes_of(key, sizeof(UsageKey)));

	table_acquire(LW_EXCLUSIVE);

	Usage *usage = place_for(table->sets[hash % SETS], key);

	usage->count += count;
	usage->cells += cells;
	usage->latest = Max(usage->latest, latest);
	table_release();
}

void
workload_record_hit(const Cube *cube, CuboidId asked, CuboidId read, int64 cells)
{
	UsageKey key = key_for(cube);

	key.asked = asked;
	key.read = read;
	add(&key, 1, cells, GetCurrentStatementStartTimestamp());
}

void
workload_record_miss(const Cube *cube, const char *reason)
{
	UsageKey key = key_for(cube);

	memcpy(key.reason, reason, pg_mbcliplen(reason, (int) strlen(reason), MAX_REASON_BYTES - 1));
	add(&key, 1, 0, GetCurrentStatementStartTimestamp());
}

static bool
belongs_to(const Usage *usage, const UsageKey *cube)
{
	return memcmp(&usage->key, cube, offsetof(UsageKey, asked)) == 0;
}

List *
workload_of(const Cube *cube)
{
	UsageKey key = key_for(cube);
	List *usages = NIL;

	table_acquire(LW_SHARED);
	for (int set = 0; set < SETS; set++)
		for (Usage *usage = table->sets[set]; usage < table->sets[set] + PLACES; usage++)
			if (belongs_to(usage, &key))
				usages = lappend(usages, memcpy(palloc(sizeof(Usage)), usage, sizeof(Usage)));
	table_release();
	return usages;
}

void
workload_reset(const Cube *cube)
{
	UsageKey key = key_for(cube);

	table_acquire(LW_EXCLUSIVE);
	for (int set = 0; set < SETS; set++)
		for (Usage *usage = table->sets[set]; usage < table->sets[set] + PLACES; usage++)
			if (belongs_to(usage, &key))
				*usage = (Usage){0};
	table_release();
}

CuboidId
cuboid_in_successor(CuboidId cuboid, const Model *old, const Model *new)
{
	CuboidId same = 0;

	for (int from = 0; from < old->dimension_count; from++)
		for (int to = 0; to < new->dimension_count; to++)
			if ((cuboid & dimension_bit(from, old->dimension_count)) != 0 &&
				strcmp(old->attributes[from].name, new->attributes[to].name) == 0)
				same |= dimension_bit(to, new->dimension_count);
	return same;
}

void
workload_inherit(const Cube *old, const Cube *new)
{
	foreach_ptr(Usage, usage, workload_of(old))
	{
		UsageKey key = key_for(new);

		key.asked = cuboid_in_successor(usage->key.asked, old->model, new->model);
		key.read = cuboid_in_successor(usage->key.read, old->model, new->model);
		memcpy(key.reason, usage->key.reason, sizeof(key.reason));
		add(&key, usage->count, usage->cells, usage->latest);
	}
}
