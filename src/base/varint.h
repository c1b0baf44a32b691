/*
 * varint.h
 *	  Numbers of seven bits a byte, low bits first; the top bit says that another byte follows.
 */
#ifndef CUBOID_VARINT_H
#define CUBOID_VARINT_H

#define VARINT_MAX_BYTES 10

/* Returns the end of what it wrote. */
static inline uint8 *
varint_put(uint8 *to, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8) (value | 0x80);
	*to++ = (uint8) value;
	return to;
}

static inline int
varint_size(uint64 value)
{
	int size = 1;

	for (; value >= 0x80; value >>= 7)
		size++;
	return size;
}

/* Advances *from.  False if the number does not end before "end". */
static inline bool
varint_get(const uint8 **from, const uint8 *end, uint64 *value)
{
	*value = 0;
	for (int shift = 0; shift < 64 && *from < end; shift += 7)
	{
		uint8 byte = *(*from)++;

		*value |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

#endif
