/*
 * other_roaring.c
 *	  A library that, like pg_roaringbitmap, exports functions under CRoaring's names.
 */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;

#define OWN_ANSWER 42

/* cuboid calls the first of these, and CRoaring itself calls the others. */
#define IMITATE(name)                                                                              \
	int name(void);                                                                                \
	int name(void)                                                                                 \
	{                                                                                              \
		if (!is_own_call)                                                                          \
			elog(ERROR, "the other copy of %s was called", #name);                                 \
		return OWN_ANSWER;                                                                         \
	}

static bool is_own_call;

IMITATE(roaring_bitmap_of_ptr)
IMITATE(roaring_bitmap_create)
IMITATE(ra_clear)

PG_FUNCTION_INFO_V1(calls_its_own);

Datum
calls_its_own(PG_FUNCTION_ARGS)
{
	is_own_call = true;

	bool result = roaring_bitmap_create() == OWN_ANSWER;

	is_own_call = false;
	PG_RETURN_BOOL(result);
}
