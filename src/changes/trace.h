/*
 * trace.h
 *	  From the logged changes of a cube's sources to the flat rows that have come and gone.
 *
 *	changed facts, joined to the old lookups
 *	+ present facts, joined to the new lookups - the same, joined to the old ones
 *
 * The second line is needed only for the facts that lead to a changed row of a lookup.  Every
 * removed row did exist at the cursor, and every added one exists now, so no expression sees a row
 * that never was.  The model's filter is not applied.  Where marks cover writes, the rows mean
 * nothing.
 */
#ifndef CUBOID_TRACE_H
#define CUBOID_TRACE_H

#include "changes/tracer.h"

typedef struct TraceRequest
{
	const Store *store;
	const Ledger *ledger;
	Snapshot snapshot;
	SourceSet sources; /* the fact table and some lookups, with those that they and the axis need */
	void *expressions; /* a tree of all that will be evaluated, besides the joins */
	List *segments;	   /* all that the rows will be applied to */
	int64 allowance;   /* of entries and fetched rows */
} TraceRequest;

typedef struct Trace
{
	Tracer tracer;
	bool is_complete; /* if not, the changes were too many or could not be followed */
	List *rows;		  /* FlatRows */
	int64 entries;
	SourceSet changed; /* the sources whose wanted columns have, or may have */
	bool has_removals; /* of values of any column */
} Trace;

/* What a row of a trace takes, with its images. */
#define TRACED_ROW_BYTES 400

/* In the current memory context. */
extern Trace *trace_changes(const TraceRequest *request);

/* How many rows of a lookup that would seek the facts of, from the log alone. */
extern int64 trace_count_sought(const TraceRequest *request, int lookup);

/*
 * Sets *rows to the present flat rows in which an expression has one of some values, which are
 * Datums, and perhaps to others.  False if no index finds them, or they are too many.
 */
extern bool trace_rows_with(Trace *trace, Expr *expression, List *values, List **rows);

#endif
