/*
 * token.h
 *	  A value as a bigint that the rest of the plan can group by, and decode later.
 *
 * Within one scan, equal bytes have one token.  A token lasts as long as its vocabulary.
 */
#ifndef CUBOID_TOKEN_H
#define CUBOID_TOKEN_H

#include "scan/vocabulary.h"

/* For any code but NULL_CODE. */
extern int64 token_of(Vocabulary *vocabulary, uint32 code);

static inline uint32
token_code(int64 token)
{
	return (uint32) token;
}

/* The value lies in the backend's cache or in the current memory context. */
extern Datum token_value(int64 token);

#endif
