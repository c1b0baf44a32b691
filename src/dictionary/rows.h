/*
 * rows.h
 *	  The rows of a cube's dictionary table.
 *
 * A dictionary keeps several series of rows, which the column "attribute" tells apart.  A row is
 * only ever inserted and deleted, so every snapshot finds the dictionary of the segments it sees.
 */
#ifndef CUBOID_DICTIONARY_ROWS_H
#define CUBOID_DICTIONARY_ROWS_H

#include "utils/snapshot.h"

#include "base/bytes.h"
#include "dictionary/page_cache.h"

#define DICTIONARY_TABLE_COLUMNS                                                                   \
	"generation bigint, attribute bigint, first_code bigint, count bigint NOT NULL, "              \
	"low bytea NOT NULL, high bytea NOT NULL, checksum bigint NOT NULL, trie bytea, "              \
	"PRIMARY KEY (generation, attribute, first_code)"

/* Two rows with bodies of this size fit a heap page, so none needs TOAST. */
#define PAGE_BYTES 3968

/*
 * One state of one column's dictionary.  A generation starts empty and only grows, so its codes
 * never change.  Both numbers are job ids, which a rollback does not hand out again.
 */
typedef struct DictionaryId
{
	int64 generation;
	int64 version;
	int64 attribute;
} DictionaryId;

/*
 * The way to one dictionary's rows.  Writers use SnapshotSelf, and hold the cube's lock for jobs.
 */
typedef struct RowAccess
{
	const char *table_name;
	Snapshot snapshot;
	DictionaryId id;
	MemoryContext owner; /* of the pages that are cached: see page_cache.h */
} RowAccess;

/* It is added to the number of the attribute. */
typedef int64 Series;

#define SERIES_PIECES ((Series) 0)
#define SERIES_LEAVES ((Series) 1 << 16)
#define SERIES_LEVELS ((Series) 2 << 16)
#define SERIES_FILTER(job) ((Series) 3 << 16 | (job) << 24)
#define SERIES_ENTRIES(job) ((Series) 4 << 16 | (job) << 24)

/* All of a row but its body, which is the column "trie". */
typedef struct RowHead
{
	uint32 first; /* its key in the series */
	uint32 count;
	Bytes low;
	Bytes high;
	bool has_body;
} RowHead;

extern void series_insert(const RowAccess *access, Series series, RowHead head, Bytes body);

/* The heads of the rows whose keys are below the limit, ascending. */
extern RowHead *series_list(const RowAccess *access, Series series, uint32 limit, int *count);

/* The body of the row that has this head, or an error.  The caller may pfree() its data. */
extern Bytes series_read(const RowAccess *access, Series series, RowHead head);

/* The same, into an empty slot of the cache. */
extern void series_fetch(const RowAccess *access, Series series, RowHead head, CachedPage **slot);

/* Deletes the rows from this key on. */
extern void series_truncate(const RowAccess *access, Series series, uint32 first);

/* Deletes the rows of every other generation in the table, of whichever attribute. */
extern void rows_keep_generation(const char *table_name, int64 generation);

/* An error that names the table, unless what was read from it is sound. */
extern void rows_require_sound(const RowAccess *access, bool sound);

#endif
