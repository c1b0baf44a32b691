/*
 * fuzz.h
 *	  What the driver needs of a target.
 */
#ifndef CUBOID_FUZZ_H
#define CUBOID_FUZZ_H

#include "lib/stringinfo.h"

#include "base/bytes.h"

typedef struct Target
{
	const char *name;

	/* Runs once, in a memory context that lasts.  It passes sound inputs to add_seed(). */
	void (*set_up)(void);

	/* May raise any error that has a SQLSTATE of its own. */
	void (*try_input)(Bytes input);
} Target;

extern const Target trie_target;
extern const Target trie_io_target;
extern const Target number_key_target;
extern const Target piece_target;
extern const Target block_target;
extern const Target state_target;
extern const Target intersection_target;

/* By convention the first byte of an input chooses among the variants of a target. */
extern void add_seed(uint8 variant, Bytes rest);

/* A copy with nothing readable on either side. */
extern Bytes fenced(Bytes bytes);

/* From here to the end of this input, any error is a fault. */
extern void expect_no_error(void);

#define expect(condition) abort_unless(condition, #condition)

static inline void
abort_unless(bool holds, const char *condition)
{
	if (!holds)
		elog(PANIC, "expected %s", condition);
}

static inline Bytes
bytes_in(const StringInfoData *string)
{
	return bytes_of(string->data, string->len);
}

#endif
