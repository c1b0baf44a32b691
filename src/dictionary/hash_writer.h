/*
 * hash_writer.h
 *	  Changing a dictionary's hash index.
 */
#ifndef CUBOID_HASH_WRITER_H
#define CUBOID_HASH_WRITER_H

#include "dictionary/rows.h"

/* Makes the index cover no code from the limit on. */
extern void hash_index_truncate(const RowAccess *access, uint32 code_limit);

/* Gathers entries, in any order, for codes from hash_index_end() on. */
typedef struct HashWriter HashWriter;

extern HashWriter *hash_writer_create(const RowAccess *access);
extern void hash_writer_add(HashWriter *writer, Bytes value, uint32 code);

/* Makes the index cover the codes up to the limit, and frees the writer.  Once for each job. */
extern void hash_writer_finish(HashWriter *writer, uint32 code_limit, int64 job);

#endif
