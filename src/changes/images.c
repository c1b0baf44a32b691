/*
 * images.c
 *	  Rows of one source, cut down to the columns that are wanted.
 *
 * An image is known by its values, written as in the log.
 */
#include "postgres.h"

#include "base/compat.h"
#include "changes/entry.h"
#include "changes/images.h"
#include "changes/log.h"
#include "freshness/source_state.h"

#define SIDES 2

typedef struct LogReading
{
	ImageSet *set;
	int64 limit;
	const Store *store;
	int source;
	List *present; /* partitions */
	List *departed;
} LogReading;

ImageSet *
images_create(List *columns)
{
	ImageSet *set = palloc(sizeof(ImageSet));

	*set = (ImageSet){CurrentMemoryContext, columns, codecs_for(columns),
					  .numbers = value_table_create()};
	for (int side = 0; side < SIDES; side++)
		initStringInfo(&set->scratch[side]);
	return set;
}

static Image *
image_decode(const ImageSet *set, Bytes rest)
{
	int count = list_length(set->columns);
	Image *image = palloc(sizeof(Image) + count * (sizeof(Datum) + sizeof(bool)));

	*image = (Image){0, (Datum *) (image + 1), (bool *) ((Datum *) (image + 1) + count)};
	for (int i = 0; i < count; i++)
	{
		Bytes value = take_value(&rest);

		image->nulls[i] = take_varint(&value) == VALUE_NULL;
		image->values[i] = image->nulls[i] ? 0 : codec_decode(&set->codecs[i], value);
	}
	return image;
}

static Image *
image_written(ImageSet *set, const StringInfoData *written)
{
	Bytes bytes = bytes_of(written->data, written->len);
	int number = (int) value_table_add(set->numbers, bytes);

	if (number > list_length(set->images))
	{
		MemoryContext caller = MemoryContextSwitchTo(set->context);

		set->images = lappend(set->images, image_decode(set, bytes));
		MemoryContextSwitchTo(caller);
	}
	return list_nth(set->images, number - 1);
}

Image *
image_of(ImageSet *set, const Datum *values, const bool *nulls)
{
	resetStringInfo(set->scratch);
	for (int i = 0; i < list_length(set->columns); i++)
		append_value(set->scratch, &set->codecs[i], values[i], nulls[i]);
	return image_written(set, set->scratch);
}

/* Writes the wanted columns of each side in the scratch space.  False if one is missing. */
static bool
project_entry(ImageSet *set, int sides, Bytes rest)
{
	for (int side = 0; side < SIDES; side++)
		resetStringInfo(&set->scratch[side]);
	foreach_node(Var, column, set->columns)
	{
		Bytes values[SIDES] = {{0}};

		for (uint64 number = 0; number != (uint64) column->varattno;)
		{
			if (rest.length == 0)
				return false;
			number = take_varint(&rest);
			for (int side = 0; side < SIDES; side++)
				if (sides & 1 << side)
					values[side] = take_value(&rest);
		}
		if (values[1].length > 0 && values[1].data[0] == VALUE_SAME)
			values[1] = values[0];
		for (int side = 0; side < SIDES; side++)
			if (values[side].length > 0)
				appendBinaryStringInfoNT(&set->scratch[side], (const char *) values[side].data,
										 (int) values[side].length);
	}
	return true;
}

/*
 * The segments that have rows of a departed partition are stale.  But one that came after the build
 * and has left again leaves every fingerprint as it was, so its entries must not count.
 */
static bool
has_departed(LogReading *reading, Oid partition)
{
	if (list_member_oid(reading->present, partition))
		return false;
	if (list_member_oid(reading->departed, partition))
		return true;

	bool is_kept = source_keeps_leaf(reading->store, reading->source, partition);
	List **known = is_kept ? &reading->present : &reading->departed;

	*known = lappend_oid(*known, partition);
	return !is_kept;
}

static bool
take_entry(void *receiver, Bytes entry)
{
	LogReading *reading = receiver;
	ImageSet *set = reading->set;
	StringInfo old = &set->scratch[0];
	StringInfo new = &set->scratch[1];
	int flags = (int) take_varint(&entry);
	int sides = flags & ENTRY_SIDES;

	set->has_removals |= sides != ENTRY_NEW;
	if (++set->entries > reading->limit)
		return false;
	if (sides == 0 ||
		((flags & ENTRY_IN_PARTITION) && has_departed(reading, (Oid) take_varint(&entry))))
		return true;
	if (!project_entry(set, sides, entry))
		return false;
	if (sides == ENTRY_SIDES &&
		bytes_compare(bytes_of(old->data, old->len), bytes_of(new->data, new->len)) == 0)
		return true;
	if (sides & ENTRY_OLD)
		image_written(set, old)->change--;
	if (sides & ENTRY_NEW)
		image_written(set, new)->change++;
	return true;
}

bool
images_read_log(ImageSet *set, const Store *store, int source, const LogCursor *cursor,
				Snapshot snapshot, int64 limit)
{
	return log_read(feed_of(store->model->sources[source].relid), cursor, snapshot, take_entry,
					&(LogReading){set, limit, store, .source = source});
}
