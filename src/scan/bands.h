/*
 * bands.h
 *	  Dividing one key's codes in ranges, so that the groups of each fit in memory.
 *
 * The stored parts are read once for each band, which is then complete.  Blocks of other bands are
 * skipped if cells lie in order of the key.  If not, passing over a cell still costs a small
 * fraction of what writing out a row would.
 */
#ifndef CUBOID_BANDS_H
#define CUBOID_BANDS_H

#include "scan/code_set.h"
#include "scan/coverage.h"
#include "scan/finish.h"

typedef struct Bands
{
	int key; /* among the Finish's */
	int attribute;
	uint32 limit;	   /* of its codes */
	bool follow_order; /* they come as the first clause of the Finish's order wants */
	bool descend;
	bool null_is_last;
	double least_share; /* of the blocks, what even the narrowest band reads */
	double width;
	double widest;

	/* What is still to be read. */
	bool has_null;
	uint32 first;
	uint32 end;
} Bands;

/* The coverage must have a stored part. */
extern Bands bands_create(const Coverage *coverage, const ScanRequest *request,
						  const Finish *finish);

static inline bool
bands_are_done(const Bands *bands)
{
	return !bands->has_null && bands->first == bands->end;
}

/* Whether the current band has all the codes. */
extern bool band_is_whole(const Bands *bands);
extern CodeRange band_codes(const Bands *bands);

/* For a band that has been read, in this share of the memory. */
extern void bands_advance(Bands *bands, double fill);

/* For one that did not fit.  False if it has a single code. */
extern bool band_narrow(Bands *bands);

/* The current band's codes, and those of all later ones. */
extern CodeSet bands_left(const Bands *bands);

#endif
