/*
 * direct_builder.c
 *	  The values of one piece, which wait to become direct leaves.
 *
 * The heads of a leaf ascend, and evenly if the values are random or regular.  So only their
 *offsets from a straight line are stored.
 */
#include "postgres.h"

#include "base/bitpack.h"
#include "dictionary/direct_builder.h"
#include "dictionary/rows.h"

struct DirectBuilder
{
	int count;
	StringInfoData values; /* end to end */
	StringInfoData ends;   /* of them, as uint32s, after a 0 */
	size_t shortest;
	size_t longest;
	bool ends_in_zero; /* some value does, so that padding would lose its length */

	/* Once the adding has ended. */
	RowForm form;
	uint8 pattern[MAX_DIRECT_LENGTH];
	uint8 alphabet[DIRECT_ALPHABET_SIZE];
	uint64 *heads;
	uint8 *tails;
	int tail_length;
	uint64 *offsets;
	int last_width;
};

typedef struct Line
{
	uint64 base;
	uint64 slope;
	int width;
} Line;

DirectBuilder *
direct_builder_create(void)
{
	DirectBuilder *builder = palloc0(sizeof(DirectBuilder));

	builder->shortest = MAX_DIRECT_LENGTH;
	initStringInfo(&builder->values);
	initStringInfo(&builder->ends);
	appendBinaryStringInfoNT(&builder->ends, (const char *) &(uint32){0}, sizeof(uint32));
	return builder;
}

bool
direct_builder_add(DirectBuilder *builder, Bytes value)
{
	size_t shortest = Min(builder->shortest, value.length);
	size_t longest = Max(builder->longest, value.length);
	bool ends_in_zero =
		builder->ends_in_zero || (value.length > 0 && value.data[value.length - 1] == 0);

	Assert(builder->heads == NULL);
	if (longest > MAX_DIRECT_LENGTH || (ends_in_zero && shortest < longest))
		return false;
	builder->shortest = shortest;
	builder->longest = longest;
	builder->ends_in_zero = ends_in_zero;
	builder->count++;
	appendBinaryStringInfoNT(&builder->values, (const char *) value.data, (int) value.length);
	appendBinaryStringInfoNT(&builder->ends, (const char *) &(uint32){builder->values.len},
							 sizeof(uint32));
	return true;
}

int
direct_builder_count(const DirectBuilder *builder)
{
	return builder->count;
}

Bytes
direct_builder_value(const DirectBuilder *builder, int rank)
{
	const uint32 *ends = (const uint32 *) builder->ends.data;

	Assert(rank < builder->count);
	return bytes_of(builder->values.data + ends[rank], ends[rank + 1] - ends[rank]);
}

static inline uint8
padded_byte(Bytes value, int position)
{
	return (size_t) position < value.length ? value.data[position] : 0;
}

static uint64
find_varying(const DirectBuilder *builder)
{
	uint8 differences[MAX_DIRECT_LENGTH] = {0};
	uint64 varying = 0;

	for (int rank = 0; rank < builder->count; rank++)
	{
		Bytes value = direct_builder_value(builder, rank);

		for (size_t i = 0; i < value.length; i++)
			differences[i] |= value.data[i] ^ builder->pattern[i];
		for (size_t i = value.length; i < builder->longest; i++)
			differences[i] |= builder->pattern[i];
	}
	for (int i = 0; i < MAX_DIRECT_LENGTH; i++)
		varying |= (uint64) (differences[i] != 0) << i;
	return varying;
}

/* False if there are too many letters. */
static bool
find_alphabet(DirectBuilder *builder)
{
	bool is_letter[PG_UINT8_MAX + 1] = {0};
	int count = 0;

	for (int rank = 0; rank < builder->count; rank++)
	{
		Bytes value = direct_builder_value(builder, rank);

		for (uint64 left = builder->form.varying; left != 0; left &= left - 1)
		{
			uint8 byte = padded_byte(value, pg_rightmost_one_pos64(left));

			count += !is_letter[byte];
			is_letter[byte] = true;
		}
		if (count > DIRECT_ALPHABET_SIZE)
			return false;
	}
	for (int byte = 0, letter = 0; byte <= PG_UINT8_MAX; byte++)
		if (is_letter[byte])
			builder->alphabet[letter++] = byte;
	return true;
}

static void
make_rows(DirectBuilder *builder)
{
	RowForm *form = &builder->form;
	Bytes first = direct_builder_value(builder, 0);

	memcpy(builder->pattern, first.data, first.length);
	*form =
		(RowForm){builder->shortest < builder->longest ? DIRECT_PADDED : 0, (int) builder->longest,
				  find_varying(builder), builder->pattern, builder->alphabet};
	form->flags |= find_alphabet(builder) ? DIRECT_NIBBLES : 0;
	builder->tail_length = row_length(form) - head_length(form);
	builder->heads = palloc(builder->count * sizeof(uint64));
	builder->offsets = palloc(builder->count * sizeof(uint64));
	builder->tails = palloc((size_t) builder->count * builder->tail_length);
	for (int rank = 0, skipped = head_length(form); rank < builder->count; rank++)
	{
		uint8 row[MAX_DIRECT_LENGTH];

		if (!row_of_value(form, direct_builder_value(builder, rank), row))
			elog(ERROR, "value does not have the form of its piece");
		builder->heads[rank] = head_of_row(form, row);
		memcpy(builder->tails + (size_t) rank * builder->tail_length, row + skipped,
			   builder->tail_length);
	}
}

/* Leaves the offsets from it, still to be lessened by its base.  They wrap around without harm. */
static Line
fit_line(DirectBuilder *builder, int first, int count)
{
	const uint64 *heads = builder->heads + first;
	uint64 slope = count > 1 ? (heads[count - 1] - heads[0]) / (count - 1) : 0;
	int64 least = 0;
	int64 greatest = 0;

	for (int i = 0; i < count; i++)
	{
		builder->offsets[i] = heads[i] - slope * i;
		least = Min(least, (int64) (builder->offsets[i] - heads[0]));
		greatest = Max(greatest, (int64) (builder->offsets[i] - heads[0]));
	}
	return (Line){heads[0] + least, slope, bit_width((uint64) greatest - least)};
}

static int
values_that_fit(const DirectBuilder *builder, int first, int width)
{
	size_t room = PAGE_BYTES - DIRECT_HEADER_SIZE - 3 * sizeof(uint64) - builder->form.length -
				  ((builder->form.flags & DIRECT_NIBBLES) ? DIRECT_ALPHABET_SIZE : 0);
	size_t bits = Max(width + builder->tail_length * BITS_PER_BYTE, 1);

	return Min(builder->count - first, (int) (room * BITS_PER_BYTE / bits));
}

static void
write_leaf(const DirectBuilder *builder, int first, int count, Line line, StringInfo out)
{
	const RowForm *form = &builder->form;

	resetStringInfo(out);
	enlargeStringInfo(out, PAGE_BYTES + BITPACK_SLACK);

	uint8 *to = (uint8 *) out->data;

	memcpy(to, (uint8[]){DIRECT_TAG, form->flags, form->length, line.width}, 4);
	store_u16(to + 4, count);
	to = pack64(to + DIRECT_HEADER_SIZE, builder->offsets, count, line.base, line.width);
	store_u64(to, line.base);
	store_u64(to + sizeof(uint64), line.slope);
	store_u64(to + 2 * sizeof(uint64), form->varying);
	out->len = (int) (to + 3 * sizeof(uint64) - (uint8 *) out->data);
	appendBinaryStringInfoNT(out, (const char *) form->pattern, form->length);
	if (form->flags & DIRECT_NIBBLES)
		appendBinaryStringInfoNT(out, (const char *) form->alphabet, DIRECT_ALPHABET_SIZE);
	appendBinaryStringInfoNT(out,
							 (const char *) builder->tails + (size_t) first * builder->tail_length,
							 count * builder->tail_length);
	Assert(out->len <= PAGE_BYTES);
}

int
direct_builder_leaf(DirectBuilder *builder, int first, StringInfo out)
{
	if (builder->heads == NULL)
		make_rows(builder);

	/* Other values give another line, so try a few more than the last leaf had, and then fewer. */
	int count = values_that_fit(builder, first, builder->last_width * 3 / 4);
	Line line = fit_line(builder, first, count);

	while (values_that_fit(builder, first, line.width) < count)
	{
		count = Max(values_that_fit(builder, first, line.width), count / 2);
		line = fit_line(builder, first, count);
	}
	builder->last_width = line.width;
	write_leaf(builder, first, count, line, out);
	return count;
}
