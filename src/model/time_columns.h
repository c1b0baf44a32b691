/*
 * time_columns.h
 *	  The times that a cube stores in levels.
 *
 * A dimension that cuts a time in a way that depends on the reader's zone cannot be stored.  It is
 * replaced by a hierarchy of dimensions that hold the numbers of buckets.  An immutable truncation
 * is stored as written, and is a level too.
 */
#ifndef CUBOID_TIME_COLUMNS_H
#define CUBOID_TIME_COLUMNS_H

#include "calendar/level.h"
#include "model/model.h"

/* What the dimension of a level holds for a bucket. */
typedef enum BucketForm
{
	BUCKET_NUMBER,
	BUCKET_LOCAL_START,
	BUCKET_INSTANT
} BucketForm;

typedef struct TimeLevel
{
	int dimension;
	Level level;
	BucketForm form;
} TimeLevel;

typedef struct TimeColumn
{
	Expr *expression;
	Oid type;	  /* below any domain */
	List *levels; /* TimeLevels, from the coarsest to the finest */
} TimeColumn;

/* The options that decide the levels. */
typedef struct TimeOptions
{
	List *zones; /* their names; NIL if they are not given */
	int64 grain; /* 0 likewise */
} TimeOptions;

/* The time that an expression only cuts into periods, or NULL. */
extern Expr *time_cut_by(Expr *expression);

/* The unit of date_trunc() that gives a definition the levels to serve an expression, or NULL. */
extern const char *truncation_serving(Expr *time, Expr *expression);

/*
 * Puts levels in the place of the Attributes that cut a time, if one of those is mutable or the
 * options ask for it.  Sets the model's aliases, and adds to its "moving_times".
 */
extern List *times_expand(Model *model, List *dimensions, TimeOptions options, List **names);

/* Sets model->times from its dimensions. */
extern void times_find(Model *model);

/* The time of which the dimension is a level, or NULL. */
extern const TimeColumn *dimension_time(const Model *model, int dimension);

/* For each hierarchy of levels, a Chain of lattice/group.h. */
extern List *time_hierarchies(const Model *model);

/* The bucket that a value of the level's dimension stands for. */
extern int64 level_bucket_of_value(TimeLevel *level, Oid type, Datum value);

#endif
