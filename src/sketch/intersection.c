/*
 * intersection.c
 *	  For each id, a bit for each tag that it has occurred with.
 *
 * Saved: FORMAT_INTERSECTION, then each id as a varint length and a codec's bytes, and its bits.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "sketch/intersection.h"

struct Intersection
{
	KeySet *ids;
	int tag_count;
	int width; /* the bytes of one id's bits */
	size_t room;
	uint8 *bits; /* by the number of the id */
};

Intersection *
intersection_create(const KeyType *id_type, int tag_count)
{
	Intersection *intersection = palloc(sizeof(Intersection));

	*intersection = (Intersection){.ids = key_set_create(id_type),
								   .tag_count = tag_count,
								   .width = (tag_count + BITS_PER_BYTE - 1) / BITS_PER_BYTE,
								   .room = 2};
	intersection->bits = palloc(intersection->room * intersection->width);
	return intersection;
}

const KeyType *
intersection_id_type(const Intersection *intersection)
{
	return &intersection->ids->type;
}

static uint8 *
bits_at(const Intersection *intersection, size_t number)
{
	return intersection->bits + number * intersection->width;
}

static uint8 *
bits_for(Intersection *intersection, Datum id)
{
	size_t known = intersection->ids->count;
	size_t number = key_set_add(intersection->ids, id);

	if (number == intersection->room)
	{
		intersection->room *= 2;
		intersection->bits =
			repalloc_huge(intersection->bits, intersection->room * intersection->width);
	}
	if (number == known)
		memset(bits_at(intersection, number), 0, intersection->width);
	return bits_at(intersection, number);
}

void
intersection_add(Intersection *intersection, Datum id, int tag)
{
	bits_for(intersection, id)[tag / BITS_PER_BYTE] |= 1 << tag % BITS_PER_BYTE;
}

void
intersection_merge(Intersection *intersection, Bytes saved)
{
	sketch_require(take_byte(&saved) == FORMAT_INTERSECTION);
	while (saved.length > 0)
	{
		uint8 *bits = bits_for(intersection, take_key(&saved, &intersection->ids->type));
		Bytes more = take_bytes(&saved, intersection->width);

		CHECK_FOR_INTERRUPTS();
		for (size_t i = 0; i < more.length; i++)
			bits[i] |= more.data[i];
	}
}

void
intersection_save(const Intersection *intersection, StringInfo to)
{
	appendStringInfoChar(to, FORMAT_INTERSECTION);
	for (int i = 0; i < intersection->ids->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		put_key(to, &intersection->ids->type, intersection->ids->keys[i]);
		appendBinaryStringInfo(to, (char *) bits_at(intersection, i), intersection->width);
	}
}

int64
intersection_count(const Intersection *intersection)
{
	int64 count = 0;

	for (int i = 0; i < intersection->ids->count; i++)
		count += pg_popcount((char *) bits_at(intersection, i), intersection->width) ==
				 (uint64) intersection->tag_count;
	return count;
}
