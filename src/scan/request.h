/*
 * request.h
 *	  What a query asks of a cube.
 *
 * A scan stands for the fact table joined to some of its lookups.  Each row that it returns sums up
 * flat rows that agree in every dimension returned, but there may be several such rows: whoever
 * reads them rolls them up.  Expressions are in the model's terms.
 */
#ifndef CUBOID_REQUEST_H
#define CUBOID_REQUEST_H

#include "catalog/cube.h"

typedef enum ScanColumnKind
{
	SCAN_DIMENSION,
	SCAN_MATCHED, /* whether a lookup found a row */
	SCAN_TIME,	  /* one time that stands for those of the rows: see scan/periods.h */
	SCAN_ROWS,
	SCAN_MEASURE,	  /* its partial value */
	SCAN_TERMS_SUM,	  /* sum(a - b), from sum(a) and sum(b) */
	SCAN_TERMS_COUNT, /* count(a - b) */
	SCAN_MEMBER		  /* a counted value, in rows of their own that have no measures */
} ScanColumnKind;

typedef struct ScanColumn
{
	ScanColumnKind kind;
	int number;		/* of the attribute, the source, the time or the measure */
	Expr *live;		/* computes the value, or the measure's input, from source rows */
	bool is_output; /* and not only read by the scan's filters */
	bool is_token;	/* a dimension as a bigint: see scan/token.h */

	/* Numbers of sums plus one, negated for those subtracted. */
	List *terms;
	List *shifts;  /* numeric Consts that are added to them */
	int term_bits; /* the narrowest integers that they are added as, or 0 */
} ScanColumn;

typedef struct ScanRequest
{
	int64 cube;
	uint64 format;
	SourceSet sources;
	SourceSet inner; /* the lookups that must find a row */
	bool allow_stale;
	bool by_members; /* it has one SCAN_MEMBER and no measure, and a null member is a real NULL */
	int64 cuboid;	 /* the one to read wherever it exists, or -1 */
	List *columns;

	/* Conditions that stored cells have met already, and that source rows must be tested for. */
	List *on; /* for each source, a list */
	List *where;

	/*
	 * Some rows are hidden from the reader.  Source rows must then pass the policies and the
	 * conditions of barrier views, which are here as they were before planning, subqueries and all.
	 */
	bool hides_rows;
	List *policies;
	List *barriers;
} ScanRequest;

static inline bool
is_key_kind(ScanColumnKind kind)
{
	return kind == SCAN_DIMENSION || kind == SCAN_MATCHED || kind == SCAN_TIME;
}

/* The stored dimensions that it needs, and the stored lookups. */
extern CuboidId request_dimensions(const ScanRequest *request, const Model *model,
								   SourceSet *lookups);

/* A filter on the scan's columns, as one on the sources. */
extern Expr *live_filter(const ScanRequest *request, const Expr *filter);

/* As nodes, which a plan can hold. */
extern List *request_to_list(const ScanRequest *request);
extern ScanRequest *request_from_list(const List *list);

/* A condition on the sources: that this one has given a row. */
extern Expr *source_has_row(int source);

#endif
