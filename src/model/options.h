/*
 * options.h
 *	  The options of a cube.
 */
#ifndef CUBOID_OPTIONS_H
#define CUBOID_OPTIONS_H

#include "model/axis.h"
#include "selection/choose.h"

#define MAX_OPTIONS_BYTES (1024 * 1024)

typedef enum Algorithm
{
	ALGORITHM_AUTO,
	ALGORITHM_LAYER,
	ALGORITHM_INMEM
} Algorithm;

typedef struct CubeOptions
{
	CuboidPolicy *policy;
	List *order;  /* numbers of the dimensions that lead the sort order */
	int shard_by; /* a dimension, or -1 */
	Algorithm algorithm;

	Axis *axis;		   /* NULL in a cube that is one segment */
	AxisSpan *segment; /* these may be NULL */
	AxisSpan *volatile_span;
	AxisSpan *retention;
	bool auto_merge_given;
	List *auto_merge; /* AxisSpans, ascending */

	bool keep_flat_table;
	bool enabled;
	bool allow_stale;
} CubeOptions;

struct Model;

/* The names in "derived", as char pointers, which decide what the stored dimensions are. */
extern List *options_derived(Jsonb *options);

/* Fills in model->options, once the model has its sources and its dimensions. */
extern void options_parse(struct Model *model, Jsonb *options);

/* The options, which may be NULL, with the changes made.  A JSON null removes an option. */
extern Jsonb *options_change(Jsonb *options, Jsonb *changes);

/* Whether they differ in which cuboids a build stores, or in what order. */
extern bool options_differ_in_layout(Jsonb *a, Jsonb *b);

/* The options with the fact column "from" called "to", or NULL if they do not name it. */
extern Jsonb *options_rename_column(const struct Model *model, Jsonb *options, const char *from,
									const char *to);

#endif
