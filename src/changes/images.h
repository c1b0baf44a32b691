/*
 * images.h
 *	  Rows of one source, cut down to the columns that are wanted.
 *
 * Rows that agree in those columns are one image.  So adding up the log by image cancels a change
 * to any other column, and a row that came and went.
 */
#ifndef CUBOID_IMAGES_H
#define CUBOID_IMAGES_H

#include "catalog/ledger.h"
#include "dictionary/value_table.h"

typedef struct Image
{
	int64 change; /* how many more such rows there are than at the cursor */
	Datum *values;
	bool *nulls;
} Image;

typedef struct ImageSet
{
	MemoryContext context;
	List *columns; /* Vars, by ascending number */
	Codec *codecs;
	ValueTable *numbers;
	List *images;
	StringInfoData scratch[2];

	/* What the log had. */
	int64 entries;
	bool has_removals; /* of any column */
} ImageSet;

/* It grows in the current memory context. */
extern ImageSet *images_create(List *columns);
extern Image *image_of(ImageSet *set, const Datum *values, const bool *nulls);

/* False if there are more entries than the limit, or one lacks a column. */
extern bool images_read_log(ImageSet *set, const Store *store, int source, const LogCursor *cursor,
							Snapshot snapshot, int64 limit);

#endif
