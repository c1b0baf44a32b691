/*
 * star_sample.h
 *	  Some rows of a fact table with its lookups, to count the cells of cubes that do not exist.
 *
 * A column is an expression, known by its place in the list that the sample was drawn for.  A
 * "filter" is a set of boolean columns that a row must pass, or NULL.  Figures are estimates for
 * the whole table, and exact for a small one.
 */
#ifndef CUBOID_STAR_SAMPLE_H
#define CUBOID_STAR_SAMPLE_H

#include "advice/proposal.h"

typedef struct StarSample StarSample;

/*
 * Reads the joined ones of the ProposedSources as the current user.  A List among the columns
 * stands for the combinations of the Vars in it, and so does an expression that would run a user's
 * code.  A table of Citus gives no rows.
 */
extern StarSample *star_sample_draw(const List *sources, SourceSet joined, List *columns);

extern int sample_column(const StarSample *sample, const void *expression);
extern Bitmapset *sample_columns(const StarSample *sample, const List *expressions);

extern double sample_rows(StarSample *sample, const Bitmapset *filter);
extern double sample_cells(StarSample *sample, const Bitmapset *columns, const Bitmapset *filter);
extern double sample_values(const StarSample *sample, int column);

/* The mean length of a value, in bytes. */
extern double sample_width(const StarSample *sample, int column);

/* How many rows share the value of a row that is picked at random. */
extern double sample_rows_per_value(StarSample *sample, int column);

#endif
