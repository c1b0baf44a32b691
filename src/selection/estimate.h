/*
 * estimate.h
 *	  The sizes of cuboids that are not built, from a sample of the flat rows.
 */
#ifndef CUBOID_ESTIMATE_H
#define CUBOID_ESTIMATE_H

#include "lattice/cuboid_id.h"
#include "selection/flat_sample.h"

/* The sample that estimates are tuned for; a smaller table is taken whole. */
#define ESTIMATE_SAMPLE_ROWS 65536

typedef struct Estimator Estimator;

/* The sample's arrays must outlive the estimator, which stays in the current memory context. */
extern Estimator *estimator_create(const FlatSample *sample);
extern int estimator_dimension_count(const Estimator *estimator);

/*
 * These read the whole sample the first time they are asked about a cuboid.  The cells are exact
 * when the sample is the whole table, and never fewer than those given for a subset.
 */
extern double estimate_cells(Estimator *estimator, CuboidId cuboid);
extern double estimate_bytes(Estimator *estimator, CuboidId cuboid);

/* A rough but quick figure for the cells of "wider", a superset of an estimated cuboid. */
extern double guess_wider_cells(Estimator *estimator, CuboidId cuboid, CuboidId wider);

/* The same with nothing to start from: it takes the dimensions to be independent. */
extern double guess_cells(const Estimator *estimator, CuboidId cuboid);

/* The size of a cuboid if it had so many cells. */
extern double bytes_for_cells(const Estimator *estimator, CuboidId cuboid, double cells);

/*
 * The cuboid with every dimension that one of its own determines, as a city does its nation.  This
 * holds in the sample only: it may guide a choice, but never an answer.
 */
extern CuboidId estimate_closure(const Estimator *estimator, CuboidId cuboid);

#endif
