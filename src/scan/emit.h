/*
 * emit.h
 *	  Turning totals into the rows of a scan.  Values are decoded here, last.
 */
#ifndef CUBOID_EMIT_H
#define CUBOID_EMIT_H

#include "executor/tuptable.h"

#include "measure/tally.h"
#include "scan/periods.h"
#include "scan/request.h"
#include "scan/totals.h"
#include "scan/vocabulary.h"

/* Where one of the scan's columns is found in the totals. */
typedef struct Output
{
	int position; /* in the row */
	ScanColumnKind kind;
	int key;
	SourceSet source;
	Vocabulary *vocabulary;
	const Periods *periods;
	Vocabulary *tokens; /* if it is given as a token, the scan's own */
	const Measure *measure;
	List *added; /* the Measures of a sum of terms */
	List *subtracted;
	Datum shift; /* a numeric that each row adds to them, or 0 */
	Oid type;
} Output;

typedef struct Emitter
{
	int output_count;
	Output *outputs;
	List *columns; /* the request's */
	bool by_members;
	bool skips_empty; /* for the caller to set, if rows may have been subtracted */
	const Totals *totals;

	/* For a finisher to set, after emitter_start(). */
	bool gives_bitmaps;	  /* a set comes as its CodeBitmap */
	const uint32 *chosen; /* the groups to return, if not all */
	uint32 end;			  /* their number */

	uint32 next;
	uint32 group;  /* the current one */
	uint64 *words; /* its own */

	/* The members of that group which are still to come. */
	int member_output;
	const uint32 *members; /* of a set */
	TallyEntry *entries;   /* or of a tally */
	uint64 member_count;
} Emitter;

extern Emitter *emitter_create(const ScanRequest *request);
extern Output *emitter_add(Emitter *emitter, int position, ScanColumnKind kind);
extern void emitter_start(Emitter *emitter, const Totals *totals);

/* False at the end.  The row's values are made in the current memory context. */
extern bool emitter_next(Emitter *emitter, TupleTableSlot *row);

#endif
