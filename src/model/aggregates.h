/*
 * aggregates.h
 *	  The aggregates that cubes understand.
 */
#ifndef CUBOID_AGGREGATES_H
#define CUBOID_AGGREGATES_H

#include "measure/measure.h"

typedef enum AggregateFamily
{
	AGGREGATE_OTHER,
	AGGREGATE_COUNT,
	AGGREGATE_SUM,
	AGGREGATE_AVERAGE,
	AGGREGATE_EXTREME,
	AGGREGATE_EXACT_VARIANCE,
	AGGREGATE_FLOAT_VARIANCE,
	AGGREGATE_SKETCH,
	AGGREGATE_INTERSECTION, /* its input is the id */
	AGGREGATE_COVARIANCE,	/* its input is the pair; regr_count() has no final function */
	AGGREGATE_PERCENTILE,	/* or mode(); its input is what lies below a cast to float8 */
	AGGREGATE_DISTINCT,		/* any other with DISTINCT; its input is the argument that varies */
	AGGREGATE_FIRST			/* see first_call() */
} AggregateFamily;

typedef struct AggregateCall
{
	AggregateFamily family;
	Expr *input;	/* with any FILTER as a CASE around it; NULL for a plain count(*) */
	Oid order;		/* an extreme's sort operator */
	Oid finish;		/* the aggregate's final function */
	bool is_sample; /* for a variance */
	bool is_root;
	Expr *exchanged;		 /* a covariance's input, with the pair the other way round */
	int position;			 /* of the argument that varies */
	const MeasureKind *kind; /* for a sketch */
	Oid parameter;
	const char *inexact_hint; /* see aggregate_call() */
} AggregateCall;

/* What a definition stores for the call.  Says nothing about DISTINCT. */
extern AggregateCall stored_aggregate_call(const Aggref *call);

/*
 * The same for a query.  A call that a definition may have, but whose stored value could differ
 * from PostgreSQL's, is AGGREGATE_OTHER with a hint.
 */
extern AggregateCall aggregate_call(const Aggref *call);

/* The array_agg() in (array_agg(x ORDER BY ...))[1]; NULL if the node is anything else. */
extern Aggref *first_element_of(const Node *node);

/* What is stored for such an element: AGGREGATE_FIRST, unless its order is of no known kind. */
extern AggregateCall first_call(const Aggref *call);

/* The input that is not null in the rows which pass a FILTER; NULL if there is none. */
extern Expr *filtered_rows(const Aggref *call);

/* The name of one of the extension's aggregates, in whatever schema that is installed; or NULL. */
extern const char *own_aggregate_name(Oid aggregate);

/* Whether a call of one of those is of its twin, which returns the sketch and not the answer. */
extern bool exports_sketch(const Aggref *call);

/* The input whose sum, with the sum of x, gives the exact variance of x. */
extern Expr *square_of(Expr *input);

#endif
