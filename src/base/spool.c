/*
 * spool.c
 *	  A temporary file of byte strings, each after its length.
 *
 * A BufFile would make a system call for every block of cells, and copy it once more.  So a spool
 * has its own buffer, of several records, and they are read where they lie in it.  Each is padded
 *so that the next one is aligned there.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/tablespace.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "base/spool.h"
#include "base/compat.h"

#define RECORD_ALIGNMENT 8
#define LENGTH_BYTES sizeof(uint32)

/* Where the first length lies in the buffer. */
#define BUFFER_START (RECORD_ALIGNMENT - LENGTH_BYTES)

/* The buffer holds this many records like the latest, within these sizes. */
#define BUFFERED_RECORDS 8
#define MIN_BUFFER ((size_t) 8 * 1024)
#define MAX_BUFFER ((size_t) 64 * 1024)

#define MAX_TRANSFER ((size_t) 1 << 30)

struct Spool
{
	MemoryContext context;
	File file;
	off_t offset; /* of the next transfer */
	ParkedSpool identity;
	int64 records_read;
	bool is_writing;

	/* From "start" to "end" it has what is not yet written, or not yet returned. */
	uint8 *buffer;
	size_t buffer_size;
	size_t start;
	size_t end;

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
spool_of(File file, ParkedSpool identity)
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

	PrepareTempTablespaces();

	Spool *spool = spool_of(files == NULL ? OpenTemporaryFile(false)
										  : FileSetCreate(files, file_name(identity, name)),
							identity);

	spool->is_writing = true;
	return spool;
}

static size_t
record_size(size_t length)
{
	return TYPEALIGN(RECORD_ALIGNMENT, LENGTH_BYTES + length);
}

static void
release_buffer(Spool *spool)
{
	if (spool->buffer != NULL)
		pfree(spool->buffer);
	spool->buffer = NULL;
	spool->buffer_size = spool->start = spool->end = 0;
}

/* Moves what the buffer has to its start, and makes it long enough for a record of that size. */
static void
prepare_buffer(Spool *spool, size_t size)
{
	size_t wanted =
		Max(BUFFER_START + size, Max(MIN_BUFFER, Min(MAX_BUFFER, BUFFERED_RECORDS * size)));
	size_t kept = spool->end - spool->start;

	if (spool->buffer == NULL)
		spool->buffer = MemoryContextAllocHuge(spool->context, wanted);
	else if (wanted > spool->buffer_size)
		spool->buffer = repalloc_huge(spool->buffer, wanted);
	spool->buffer_size = Max(spool->buffer_size, wanted);
	memmove(spool->buffer + BUFFER_START, spool->buffer + spool->start, kept);
	spool->start = BUFFER_START;
	spool->end = BUFFER_START + kept;
}

static void
write_to_file(Spool *spool, const uint8 *data, size_t length)
{
	pgBufferUsage.temp_blks_written += (int64) (length + BLCKSZ - 1) / BLCKSZ;
	while (length > 0)
	{
		ssize_t written = FileWrite(spool->file, (char *) data, Min(length, MAX_TRANSFER),
									spool->offset, WAIT_EVENT_BUFFILE_WRITE);

		if (written <= 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not write to file \"%s\": %m", FilePathName(spool->file)));
		spool->offset += written;
		data += written;
		length -= written;
	}
}

static void
flush(Spool *spool)
{
	if (spool->end > spool->start)
		write_to_file(spool, spool->buffer + spool->start, spool->end - spool->start);
	spool->end = spool->start;
}

static void
write_unbuffered(Spool *spool, Bytes record)
{
	uint8 few[RECORD_ALIGNMENT] = {0};

	store_u32(few, record.length);
	write_to_file(spool, few, LENGTH_BYTES);
	write_to_file(spool, record.data, record.length);
	write_to_file(spool, few, record_size(record.length) - LENGTH_BYTES - record.length);
}

void
spool_write(Spool *spool, Bytes record)
{
	size_t size = record_size(record.length);

	Assert(record.length <= PG_UINT32_MAX && spool->is_writing);
	spool->identity.records++;
	if (spool->buffer == NULL || spool->end + size > spool->buffer_size)
	{
		flush(spool);
		if (size >= MAX_BUFFER)
		{
			write_unbuffered(spool, record);
			return;
		}
		prepare_buffer(spool, size);
	}

	uint8 *to = spool->buffer + spool->end;

	store_u64(to + size - sizeof(uint64), 0);
	store_u32(to, record.length);
	if (record.length > 0)
		memcpy(to + LENGTH_BYTES, record.data, record.length);
	spool->end += size;
}

static File
open_file(FileSet *files, ParkedSpool parked)
{
	char name[MAXPGPATH];
	File file = FileSetOpen(files, file_name(parked, name), O_RDONLY);

	if (file <= 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open temporary file \"%s\": %m", name));
	return file;
}

static void
start_reading(Spool *spool)
{
	release_buffer(spool);
	spool->is_writing = false;
	spool->offset = 0;
	spool->records_read = 0;
}

static void
start_part(Spool *spool, int part)
{
	if (spool->file > 0)
		FileClose(spool->file);
	spool->part = part;
	spool->identity = *(const ParkedSpool *) list_nth(spool->parts, part);
	spool->file = open_file(spool->files, spool->identity);
	start_reading(spool);
}

void
spool_rewind(Spool *spool)
{
	if (spool->is_writing)
		flush(spool);
	if (spool->part > 0)
		start_part(spool, 0);
	start_reading(spool);
}

/* Sees that the buffer has the next so many bytes. */
static void
fill(Spool *spool, size_t size)
{
	prepare_buffer(spool, size);
	while (spool->end - spool->start < size)
	{
		ssize_t length = FileRead(spool->file, (char *) spool->buffer + spool->end,
								  Min(spool->buffer_size - spool->end, MAX_TRANSFER), spool->offset,
								  WAIT_EVENT_BUFFILE_READ);

		if (length < 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not read file \"%s\": %m", FilePathName(spool->file)));
		if (length == 0)
			ereport(ERROR, errcode(ERRCODE_IO_ERROR), errmsg("unexpected end of temporary file"));
		pgBufferUsage.temp_blks_read += (length + BLCKSZ - 1) / BLCKSZ;
		spool->offset += length;
		spool->end += length;
	}
}

bool
spool_read(Spool *spool, Bytes *record)
{
	CHECK_FOR_INTERRUPTS();
	Assert(!spool->is_writing);
	while (spool->records_read == spool->identity.records &&
		   spool->part + 1 < list_length(spool->parts))
		start_part(spool, spool->part + 1);
	if (spool->records_read == spool->identity.records)
	{
		release_buffer(spool);
		return false;
	}
	if (spool->buffer == NULL || spool->end - spool->start < LENGTH_BYTES)
		fill(spool, LENGTH_BYTES);

	size_t length = load_u32(spool->buffer + spool->start);

	if (spool->end - spool->start < record_size(length))
		fill(spool, record_size(length));
	*record = bytes_of(spool->buffer + spool->start + LENGTH_BYTES, length);
	spool->start += record_size(length);
	spool->records_read++;
	return true;
}

void
spool_close(Spool *spool)
{
	if (spool->is_writing)
		flush(spool);
	FileClose(spool->file);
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

	Spool *spool = spool_of(0, parked);

	spool->files = files;
	spool->parts = parts_of(files, parked);
	start_part(spool, 0);
	return spool;
}

static void
delete_file(FileSet *files, ParkedSpool parked)
{
	char name[MAXPGPATH];

	FileSetDelete(files, file_name(parked, name), true);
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

	/* The buffer is the caller's now. */
	record.data = memmove(spool->buffer, record.data, record.length);
	spool->buffer = NULL;
	spool_close(spool);
	return record;
}
