/*
 * places.h
 *	  Numbering the cells that a cuboid could have, in the order of their keys.
 */
#ifndef CUBOID_PLACES_H
#define CUBOID_PLACES_H

#include "cubing/survey.h"

/* Places must be fewer. */
#define MAX_PLACES (1 << 30)

typedef struct PlaceCounts
{
	double all;		  /* infinite if some key was not surveyed */
	double per_slice; /* consecutive ones, that agree in the first "sorted_keys" */
	double codes;	  /* that the numbering has to go through, and keeps tables of */
} PlaceCounts;

typedef struct Places Places;

extern PlaceCounts places_count(const Survey *survey, KeySet keys, int sorted_keys);

/* The survey has its witnesses.  It goes with the current memory context. */
extern Places *places_create(const Survey *survey, KeySet keys);

/* The keys that determine the others, and are all that places_of_cells() reads. */
extern KeySet places_keys_read(const Places *places);

/* For cells that have the keys "all". */
extern void places_of_cells(const Places *places, const Cells *cells, KeySet all, uint32 *to);

/* Sets the keys of the cells, whose count is set, and changes the places. */
extern void places_to_keys(const Places *places, uint32 *from, Cells *cells);

#endif
