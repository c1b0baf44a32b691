/*
 * measure.h
 *	  What a cell stores about its rows, and how that rolls up.
 *
 * A measure occupies a few slots of a cell.  A slot is a 64-bit word that rolls up in one of four
 * ways, and in each of them 0 stands for "nothing yet".  So building, storing and scanning know
 * only slots, and a slot that a cube never uses costs nothing.
 *
 * A kind of measure is one file that fills in a MeasureKind.
 */
#ifndef CUBOID_MEASURE_H
#define CUBOID_MEASURE_H

#include "fmgr.h"
#include "lib/stringinfo.h"

#include "base/arena.h"
#include "dictionary/codec.h"

typedef enum SlotKind
{
	SLOT_ADD,		/* a signed integer */
	SLOT_ADD_FLOAT, /* a double with its sign bit flipped, because -0 is what adds nothing */
	SLOT_MAX,		/* an unsigned integer */
	SLOT_STATE		/* points to bytes that only the measure can merge */
} SlotKind;

/* The first slot of every cell counts its rows. */
#define ROWS_SLOT 0
#define MAX_MEASURE_SLOTS 4

/* Each row adds at most 2^31 to a SLOT_ADD, so this many rows cannot overflow it. */
#define MAX_SUMMED_ROWS ((int64) PG_UINT32_MAX)

typedef struct Measure Measure;

typedef struct MeasureKind
{
	const char *name;

	/* Sets the slots and the partial type.  False if the input is of a type it cannot store. */
	bool (*set_up)(Measure *measure);

	/* Fills zeroed words for one row whose input is not null. */
	void (*start)(const Measure *measure, Datum input, uint64 *words, Arena *states);

	/*
	 * The partial value of rows of which some input was not null.  The word of a state slot now
	 * points to the accumulator.
	 */
	Datum (*finish)(const Measure *measure, const uint64 *words);

	/*
	 * From the same words, an integer that compares as the aggregate's result does, ties included.
	 * False if this result has none.  NULL for a kind that never has.
	 */
	bool (*rank)(const Measure *measure, const uint64 *words, int64 *rank);

	/* Adds a state to an accumulator, which starts as NULL and lives in the current context. */
	void *(*merge)(const Measure *measure, void *accumulator, Bytes state);
	void (*save)(const Measure *measure, void *accumulator, StringInfo state);

	/* Takes a state out of an accumulator, likewise.  NULL for a kind that cannot. */
	void *(*subtract)(const Measure *measure, void *accumulator, Bytes state);

	/* The expressions whose order decides what it stores.  NULL for a kind that has none. */
	List *(*sort_keys)(const Measure *measure);

	/* Its state matters only in the rows that have the greatest word in its first slot. */
	bool ranks_states;

	/* The input of "start" is the value's dictionary code. */
	bool takes_codes;

	/* The rest is for a kind that has an aggregate of its own, and is listed in sketches.c. */
	const char *aggregate;

	/* The input and the parameter of a call with these folded arguments; NULL if it has none. */
	Expr *(*read_call)(List *arguments, Oid *parameter);
	bool serves_lower_parameter;
	bool ignores_repeats; /* so dimensions and exact distinct counts can serve it too */

	/* An aggregate in our schema, over partial values and perhaps the call's last argument. */
	const char *rollup;
	bool rollup_takes_last;
} MeasureKind;

struct Measure
{
	const MeasureKind *kind;
	Expr *input;
	Oid parameter; /* tells apart measures of one kind and input: a sort operator, a function */
	Codec codec;

	int first_slot;
	int slot_count;
	SlotKind slots[MAX_MEASURE_SLOTS];
	int nulls_slot; /* counts the rows whose input is null */
	int attribute;	/* whose dictionary gives the codes */
	Oid partial_type;

	/* For the kind's own use. */
	int scale;
	bool scale_varies;
	bool reversed;
	FmgrInfo function;
	void *details;
};

/* The slots of every cell of a cube. */
typedef struct SlotLayout
{
	int count;
	SlotKind *kinds;
	const Measure **owners;
} SlotLayout;

/* Its one slot is the nulls_slot of every measure of the same input. */
extern const MeasureKind count_measure;
extern const MeasureKind sum_measure;
extern const MeasureKind extreme_measure;
extern const MeasureKind distinct_measure;
extern const MeasureKind moments_measure;

extern void measure_add_slot(Measure *measure, SlotKind kind);

/* Fills the measure's words among the zeroed words of one row. */
static inline void
measure_start(const Measure *measure, Datum input, bool isnull, uint64 *words, Arena *states)
{
	if (isnull)
		words[measure->nulls_slot] = 1;
	else if (measure->kind->start != NULL)
		measure->kind->start(measure, input, words + measure->first_slot, states);
}

/* The measure's partial value, from all the words of a group. */
extern Datum measure_finish(const Measure *measure, const uint64 *words, bool *isnull);

/* Whether a row that leaves can as a rule be taken out of it, without a look at those that stay. */
extern bool measure_subtracts(const Measure *measure);

/* Whether a row that leaves is subtracted from this slot. */
static inline bool
slot_subtracts(const SlotLayout *layout, int slot)
{
	return layout->kinds[slot] == SLOT_ADD || layout->owners[slot]->kind->subtract != NULL;
}

/* False if it is, or if another slot tells whether the row mattered. */
extern bool slot_may_doubt(const SlotLayout *layout, int slot);

static inline List *
measure_sort_keys(const Measure *measure)
{
	return measure->kind->sort_keys != NULL ? measure->kind->sort_keys(measure) : NIL;
}

#endif
