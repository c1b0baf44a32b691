/*
 * cell_array.h
 *	  Rolling up a cuboid in an array that has a place for each cell it could have.
 */
#ifndef CUBOID_CELL_ARRAY_H
#define CUBOID_CELL_ARRAY_H

#include "cubing/places.h"

typedef struct ArrayInput ArrayInput;
typedef struct CellArray CellArray;

/* What an array takes, besides the accumulators of states. */
extern double array_bytes(const Survey *survey, PlaceCounts counts);

/*
 * The arrays of one parent share an input, whose cells have the keys "all".  The cells that it is
 * loaded with must last until they have been added.  Both kinds go with the current memory context.
 */
extern ArrayInput *array_input_create(const Survey *survey);
extern void array_input_load(ArrayInput *input, const Cells *cells, KeySet all);

/* The input comes in order by the first "sorted_keys".  The sink gets the result in order. */
extern CellArray *array_create(ArrayInput *input, KeySet keys, int sorted_keys, CellSink sink,
							   void *receiver);

/* The keys that the input must have. */
extern KeySet array_keys_read(const CellArray *array);

/* Adds the input's cells, and sends the slices that they end. */
extern void array_add(CellArray *array);

/* What the accumulators of states have come to take. */
extern size_t array_state_bytes(const CellArray *array);

/* Sends what it still has to this sink, and frees the array. */
extern void array_finish(CellArray *array, CellSink sink, void *receiver);

#endif
