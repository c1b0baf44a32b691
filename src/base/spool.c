/*
 * spool.c
 *	  A temporary file of byte strings, each after its length.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

#include "base/spool.h"

struct Spool
{
	MemoryContext context;
	BufFile *file;
	int64 records;
	int64 records_read;
	uint8 *buffer;
	size_t buffer_size;
};

Spool *
spool_create(void)
{
	Spool *spool = palloc0(sizeof(Spool));

	spool->context = CurrentMemoryContext;
	spool->file = BufFileCreateTemp(false);
	return spool;
}

void
spool_write(Spool *spool, Bytes record)
{
	uint32 length = record.length;

	BufFileWrite(spool->file, &length, sizeof(length));
	BufFileWrite(spool->file, unconstify(uint8 *, record.data), length);
	spool->records++;
}

void
spool_rewind(Spool *spool)
{
	if (BufFileSeek(spool->file, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not rewind temporary file"));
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
	if (spool->records_read == spool->records)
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
	pfree(spool);
}
