/*
 * direct.c
 *	  Reading short values that are stored directly.
 */
#include "postgres.h"

#include "base/bitpack.h"
#include "base/corrupt.h"
#include "dictionary/direct.h"

typedef struct DirectLeaf
{
	RowForm form;
	uint32 count;
	int width;
	const uint8 *offsets; /* of the heads from a straight line */
	uint64 base;
	uint64 slope;
	int head_length;
	int tail_length;
	const uint8 *tails;
} DirectLeaf;

static DirectLeaf
parse(Bytes bytes)
{
	require_stored(bytes.length >= DIRECT_HEADER_SIZE, "dictionary");

	DirectLeaf leaf = {.form = {.flags = bytes.data[1], .length = bytes.data[2]},
					   .width = bytes.data[3],
					   .count = load_u16(bytes.data + 4),
					   .offsets = bytes.data + DIRECT_HEADER_SIZE};
	RowForm *form = &leaf.form;
	size_t numbers = DIRECT_HEADER_SIZE + packed_size((int) leaf.count, leaf.width);
	size_t pattern = numbers + 3 * sizeof(uint64);
	size_t tails =
		pattern + form->length + ((form->flags & DIRECT_NIBBLES) ? DIRECT_ALPHABET_SIZE : 0);

	require_stored(form->flags <= (DIRECT_NIBBLES | DIRECT_PADDED) &&
					   form->length <= MAX_DIRECT_LENGTH &&
					   (leaf.width <= 56 || leaf.width == 64) && tails <= bytes.length,
				   "dictionary");
	leaf.base = load_u64(bytes.data + numbers);
	leaf.slope = load_u64(bytes.data + numbers + sizeof(uint64));
	form->varying = load_u64(bytes.data + numbers + 2 * sizeof(uint64));
	form->pattern = bytes.data + pattern;
	form->alphabet = form->pattern + form->length;
	leaf.head_length = head_length(form);
	leaf.tail_length = row_length(form) - leaf.head_length;
	leaf.tails = bytes.data + tails;
	require_stored((form->length == 64 || form->varying >> form->length == 0) &&
					   bytes.length - tails == (size_t) leaf.count * leaf.tail_length,
				   "dictionary");
	return leaf;
}

uint32
direct_count(Bytes bytes)
{
	return parse(bytes).count;
}

static inline uint64
head_at(const DirectLeaf *leaf, uint32 rank)
{
	return leaf->base + leaf->slope * rank + unpack_one(leaf->offsets, rank, leaf->width);
}

/* An odd number of nibbles starts in the low half of a byte. */
static int
first_nibble(const RowForm *form)
{
	return pg_popcount64(form->varying) % 2;
}

static bool
pack_nibbles(const RowForm *form, const uint8 *bytes, int count, uint8 *row)
{
	memset(row, 0, (count + 1) / 2);
	for (int i = 0, nibble = first_nibble(form); i < count; i++, nibble++)
	{
		const uint8 *letter = memchr(form->alphabet, bytes[i], DIRECT_ALPHABET_SIZE);

		if (letter == NULL)
			return false;
		row[nibble / 2] |= (letter - form->alphabet) << (nibble % 2 == 0 ? 4 : 0);
	}
	return true;
}

bool
row_of_value(const RowForm *form, Bytes value, uint8 *row)
{
	uint8 unpacked[MAX_DIRECT_LENGTH];
	uint8 *bytes = (form->flags & DIRECT_NIBBLES) ? unpacked : row;
	int count = 0;

	if ((form->flags & DIRECT_PADDED) ? value.length > (size_t) form->length ||
											(value.length > 0 && value.data[value.length - 1] == 0)
									  : value.length != (size_t) form->length)
		return false;
	for (int i = 0; i < form->length; i++)
	{
		uint8 byte = (size_t) i < value.length ? value.data[i] : 0;

		if (form->varying >> i & 1)
			bytes[count++] = byte;
		else if (byte != form->pattern[i])
			return false;
	}
	return bytes == row || pack_nibbles(form, bytes, count, row);
}

uint64
head_of_row(const RowForm *form, const uint8 *row)
{
	uint64 head = 0;

	for (int i = 0, length = head_length(form); i < length; i++)
		head = head << BITS_PER_BYTE | row[i];
	return head;
}

int
direct_find(Bytes bytes, Bytes value)
{
	DirectLeaf leaf = parse(bytes);
	uint8 row[MAX_DIRECT_LENGTH] = {0};

	if (!row_of_value(&leaf.form, value, row))
		return -1;

	uint64 head = head_of_row(&leaf.form, row);

	for (uint32 low = 0, high = leaf.count; low < high;)
	{
		uint32 middle = low + (high - low) / 2;
		uint64 other = head_at(&leaf, middle);
		int order = other != head ? (other > head) - (other < head)
								  : memcmp(leaf.tails + (size_t) middle * leaf.tail_length,
										   row + leaf.head_length, leaf.tail_length);

		if (order == 0)
			return (int) middle;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

void
direct_value(Bytes bytes, uint32 rank, StringInfo out)
{
	DirectLeaf leaf = parse(bytes);
	const RowForm *form = &leaf.form;
	uint8 joined[sizeof(uint64) + MAX_DIRECT_LENGTH];
	const uint8 *row = joined + sizeof(uint64) - leaf.head_length;
	uint8 value[MAX_DIRECT_LENGTH];
	int length = form->length;
	int next = (form->flags & DIRECT_NIBBLES) ? first_nibble(form) : 0;

	require_stored(rank < leaf.count, "dictionary");
	memcpy(joined, &(uint64){pg_hton64(head_at(&leaf, rank))}, sizeof(uint64));
	memcpy(joined + sizeof(uint64), leaf.tails + (size_t) rank * leaf.tail_length,
		   leaf.tail_length);
	memcpy(value, form->pattern, length);
	for (uint64 left = form->varying; left != 0; left &= left - 1, next++)
		value[pg_rightmost_one_pos64(left)] =
			(form->flags & DIRECT_NIBBLES)
				? form->alphabet[row[next / 2] >> (next % 2 == 0 ? 4 : 0) & 15]
				: row[next];
	while ((form->flags & DIRECT_PADDED) && length > 0 && value[length - 1] == 0)
		length--;
	appendBinaryStringInfo(out, (const char *) value, length);
}
