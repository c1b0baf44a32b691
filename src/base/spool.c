/*
 * spool.c
 *	  A temporary file of byte strings, each after its length.
 */
#include "postgres.h"

#include <fcntl.h>

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

#include "base/spool.h"
#include "base/compat.h"

struct Spool
{
	MemoryContext context;
	BufFile *file;
	ParkedSpool identity;
	int64 records_read;
	uint8 *buffer;
	size_t buffer_size;

	/* Of one that was opened.  The file and the identity are those of the part being read. */
	FileSet *files;
	List *parts;
	int part;
};

typedef struct OwnedFileSet
{
	FileSet files;
	MemoryContextCallback on_reset;
} OwnedFileSet;

static void
delete_file_set(void *files)
{
	FileSetDeleteAll(files);
}

FileSet *
file_set_create(void)
{
	OwnedFileSet *owned = palloc(sizeof(OwnedFileSet));

	FileSetInit(&owned->files);
	owned->on_reset = (MemoryContextCallback){.func = delete_file_set, .arg = &owned->files};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &owned->on_reset);
	return &owned->files;
}

static const char *
file_name(ParkedSpool identity, char name[MAXPGPATH])
{
	snprintf(name, MAXPGPATH, "%d-" INT64_FORMAT, identity.creator, identity.serial);
	return name;
}

static Spool *
spool_of(BufFile *file, ParkedSpool identity)
{
	Spool *spool = palloc(sizeof(Spool));

	*spool = (Spool){.context = CurrentMemoryContext, .file = file, .identity = identity};
	return spool;
}

Spool *
spool_create(FileSet *files)
{
	static int64 created;

	/* The start time tells this process from an earlier worker that had the same id. */
	ParkedSpool identity = {.creator = MyProcPid, .serial = MyStartTimestamp + ++created};
	char name[MAXPGPATH];

	return spool_of(files == NULL ? BufFileCreateTemp(false)
								  : BufFileCreateFileSet(files, file_name(identity, name)),
					identity);
}

void
spool_write(Spool *spool, Bytes record)
{
	uint32 length = record.length;

	Assert(record.length <= PG_UINT32_MAX && spool->records_read == 0);
	BufFileWrite(spool->file, &length, sizeof(length));
	BufFileWrite(spool->file, unconstify(uint8 *, record.data), length);
	spool->identity.records++;
}

static BufFile *
open_file(FileSet *files, ParkedSpool parked)
{
	char name[MAXPGPATH];

	return BufFileOpenFileSet(files, file_name(parked, name), O_RDONLY, false);
}

static void
start_part(Spool *spool, int part)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);

	if (spool->file != NULL)
		BufFileClose(spool->file);
	spool->part = part;
	spool->identity = *(const ParkedSpool *) list_nth(spool->parts, part);
	spool->file = open_file(spool->files, spool->identity);
	spool->records_read = 0;
	MemoryContextSwitchTo(caller);
}

void
spool_rewind(Spool *spool)
{
	if (spool->part > 0)
		start_part(spool, 0);
	if (BufFileSeek(spool->file, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
	spool->records_read = 0;
}

static void
read_exactly(Spool *spool, void *to, size_t length)
{
	if (BufFileRead(spool->file, to, length) != length)
		ereport(ERROR, errcode(ERRCODE_IO_ERROR), errmsg("unexpected end of temporary file"));
}

static void
release_buffer(Spool *spool)
{
	if (spool->buffer != NULL)
		pfree(spool->buffer);
	spool->buffer = NULL;
	spool->buffer_size = 0;
}

bool
spool_read(Spool *spool, Bytes *record)
{
	uint32 length;

	CHECK_FOR_INTERRUPTS();
	while (spool->records_read == spool->identity.records &&
		   spool->part + 1 < list_length(spool->parts))
		start_part(spool, spool->part + 1);
	if (spool->records_read == spool->identity.records)
	{
		release_buffer(spool);
		return false;
	}
	read_exactly(spool, &length, sizeof(length));
	if (length >= spool->buffer_size)
	{
		release_buffer(spool);
		spool->buffer_size = (size_t) length + length / 8 + 1;
		spool->buffer = MemoryContextAllocHuge(spool->context, spool->buffer_size);
	}
	read_exactly(spool, spool->buffer, length);
	spool->records_read++;
	*record = bytes_of(spool->buffer, length);
	return true;
}

void
spool_close(Spool *spool)
{
	BufFileClose(spool->file);
	release_buffer(spool);
	list_free_deep(spool->parts);
	pfree(spool);
}

ParkedSpool
spool_park(Spool *spool)
{
	if (spool == NULL)
		return (ParkedSpool){0};

	ParkedSpool parked = spool->identity;

	spool_close(spool);
	return parked;
}

/* Those that have its records, in order. */
static List *
parts_of(FileSet *files, ParkedSpool parked)
{
	if (!parked.is_joint)
		return list_make1(memcpy(palloc(sizeof(parked)), &parked, sizeof(parked)));

	Spool *names = spool_of(open_file(files, parked), parked);
	List *parts = NIL;

	for (Bytes part; spool_read(names, &part);)
		parts = lappend(parts, memcpy(palloc(part.length), part.data, part.length));
	spool_close(names);
	return parts;
}

Spool *
spool_open(FileSet *files, ParkedSpool parked)
{
	if (parked.creator == 0)
		return NULL;

	Spool *spool = spool_of(NULL, parked);

	spool->files = files;
	spool->parts = parts_of(files, parked);
	start_part(spool, 0);
	return spool;
}

static void
delete_file(FileSet *files, ParkedSpool parked)
{
	char name[MAXPGPATH];

	BufFileDeleteFileSet(files, file_name(parked, name), false);
}

void
spool_discard(FileSet *files, ParkedSpool parked)
{
	foreach_ptr(ParkedSpool, part, parked.is_joint ? parts_of(files, parked) : NIL)
		delete_file(files, *part);
	if (parked.creator != 0)
		delete_file(files, parked);
}

ParkedSpool
spool_concatenate(FileSet *files, ParkedSpool first, ParkedSpool second)
{
	if (first.creator == 0 || second.creator == 0)
		return first.creator == 0 ? second : first;

	Spool *names = spool_create(files);

	foreach_ptr(ParkedSpool, part, list_concat(parts_of(files, first), parts_of(files, second)))
		spool_write(names, bytes_of(part, sizeof(ParkedSpool)));
	if (first.is_joint)
		delete_file(files, first);
	if (second.is_joint)
		delete_file(files, second);
	names->identity.is_joint = true;
	return spool_park(names);
}

ParkedSpool
park_record(FileSet *files, Bytes record)
{
	Spool *spool = spool_create(files);

	spool_write(spool, record);
	return spool_park(spool);
}

Bytes
parked_record(FileSet *files, ParkedSpool parked)
{
	Spool *spool = spool_open(files, parked);
	Bytes record;

	Assert(parked.records == 1);
	spool_read(spool, &record);
	spool->buffer = NULL; /* it is the caller's now */
	spool_close(spool);
	return record;
}
