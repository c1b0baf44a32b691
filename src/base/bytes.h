/*
 * bytes.h
 *	  Byte strings, and the little-endian numbers of every stored format.
 */
#ifndef CUBOID_BYTES_H
#define CUBOID_BYTES_H

#include "port/pg_bswap.h"

/* Bytes that belong to someone else. */
typedef struct Bytes
{
	const uint8 *data;
	size_t length;
} Bytes;

#ifdef WORDS_BIGENDIAN
#define little_endian16(x) pg_bswap16(x)
#define little_endian32(x) pg_bswap32(x)
#define little_endian64(x) pg_bswap64(x)
#else
#define little_endian16(x) (x)
#define little_endian32(x) (x)
#define little_endian64(x) (x)
#endif

#define DEFINE_LOAD_AND_STORE(bits)                                                                \
	static inline uint##bits load_u##bits(const uint8 *from)                                       \
	{                                                                                              \
		uint##bits value;                                                                          \
		memcpy(&value, from, sizeof(value));                                                       \
		return little_endian##bits(value);                                                         \
	}                                                                                              \
	static inline void store_u##bits(uint8 *to, uint##bits value)                                  \
	{                                                                                              \
		value = little_endian##bits(value);                                                        \
		memcpy(to, &value, sizeof(value));                                                         \
	}

DEFINE_LOAD_AND_STORE(16)
DEFINE_LOAD_AND_STORE(32)
DEFINE_LOAD_AND_STORE(64)

static inline Bytes
bytes_of(const void *data, size_t length)
{
	return (Bytes){data, length};
}

/* Unsigned byte order, with a prefix before its extensions. */
static inline int
bytes_compare(Bytes a, Bytes b)
{
	int order = memcmp(a.data, b.data, Min(a.length, b.length));

	return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

#endif
