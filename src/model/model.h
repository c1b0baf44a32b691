/*
 * model.h
 *	  A cube's definition, taken apart: its joins, dimensions and measures.
 *
 * The flat rows of a model are its fact table, left-joined to every lookup in order, and then
 * filtered.  In all its expressions a Var's varno is the number of its source plus one, and
 * constants are folded.
 */
#ifndef CUBOID_MODEL_H
#define CUBOID_MODEL_H

#include "nodes/parsenodes.h"
#include "utils/jsonb.h"

#include "measure/measure.h"
#include "model/axis.h"
#include "selection/policy.h"
#include "dictionary/piece.h"

#define MAX_SOURCES 32
#define MAX_MEASURES 128
#define FACT_SOURCE 0

/* Bit s stands for source s. */
typedef uint32 SourceSet;

#define source_bit(source) ((SourceSet) 1 << (source))

typedef struct Source
{
	Oid relid;
	char *alias;		/* unique in the model */
	bool opaque;		/* its changes cannot be watched, as with a foreign table */
	Bitmapset *columns; /* the attribute numbers that the flat rows depend on */

	/* For a lookup. */
	bool inner;		 /* as the definition joins it */
	List *keys;		 /* equalities, as OpExprs: earlier sources on the left, this on the right */
	List *filter;	 /* conditions on this source alone that a matching row also meets */
	SourceSet needs; /* the sources that its keys lead through, the fact table included */

	/* For one that is stored. */
	struct Model *stored; /* its dimensions are the right sides of the keys, and then columns */
	List *hosts;		  /* the attributes that are the left sides */
	int first_column;	  /* the attribute that is its first column */
} Source;

/* A column that has a dictionary. */
typedef struct Attribute
{
	char *name;
	Expr *expression;
	Codec codec;
	SourceSet sources; /* those it reads */
	Expr *shown;	   /* what the view of the cells makes of it, if not the value itself */
	Encoding encoding;
} Attribute;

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
	List *window; /* the conditions of the definition that mean retention: see window.h */
	bool auto_merge_given;
	List *auto_merge; /* AxisSpans, ascending */

	bool keep_flat_table;
	bool auto_refresh;
	bool enabled;
	bool allow_stale;
} CubeOptions;

typedef struct Model
{
	int source_count;
	Source *sources;
	List *filter;		/* ANDed */
	FuncExpr *elements; /* a flat row for each of these of a fact: see query/elements.h; or NULL */
	SourceSet filter_sources; /* those it reads, and those they need */

	/*
	 * The stored dimensions, in the order of cuboid ids; then, up to attribute_count, the other
	 * counted columns; then the columns of the stored lookups.
	 */
	int dimension_count;
	int attribute_count;
	int column_count;
	Attribute *attributes;
	List *derived; /* Attributes that are left to their lookups */

	/* See time_columns.h. */
	List *times;
	List *aliases;		/* Attributes that are a level under another name */
	List *moving_times; /* those that the definition cuts or bounds by a mutable expression */
	uint64 zone_rules;	/* a digest of the zones that numbered levels follow, or 0 */

	List *measures;
	SlotLayout layout;
	List *aggregates; /* the definition's, as TargetEntries with unique names */

	CubeOptions options;

	/* Changes whenever stored cells would mean something else.  It survives a dump. */
	uint64 format;
} Model;

static inline SourceSet
every_source(const Model *model)
{
	return PG_UINT32_MAX >> (MAX_SOURCES - model->source_count);
}

static inline Expr *
attribute_shown(const Attribute *attribute)
{
	return attribute->shown != NULL ? attribute->shown : attribute->expression;
}

static inline bool
segments_expire(const CubeOptions *options)
{
	return options->retention != NULL || options->window != NIL;
}

/* The lookups on the way to the partition column, if that is a lookup's. */
extern SourceSet axis_lookups(const Model *model);

/* All that a build evaluates, as a tree of lists. */
extern List *stored_expressions(const Model *model);

extern SourceSet expression_sources(const Node *expression);

/* The sources, and those they need. */
extern SourceSet model_closure(const Model *model, SourceSet sources);

/* NULL if the model does not store it. */
extern const Measure *model_measure(const Model *model, const MeasureKind *kind, const Expr *input,
									Oid parameter);

/* Its position in model->measures, or -1. */
extern int measure_number(const Model *model, const Measure *measure);

/* Raises the error for a definition that cannot be served. */
extern void refuse_definition(const char *cause, const char *hint);

#endif
