/*
 * code_set.h
 *	  The codes of one dimension that pass a filter.
 */
#ifndef CUBOID_CODE_SET_H
#define CUBOID_CODE_SET_H

typedef struct CodeRange
{
	uint32 first;
	uint32 last;
} CodeRange;

/* Zeroed, it is empty. */
typedef struct CodeSet
{
	int count;
	int capacity;
	CodeRange *ranges; /* ascending, and apart */
	bool *members;	   /* by code up to the last range's end, if there are several ranges */
} CodeSet;

typedef enum Overlap
{
	OVERLAP_NONE,
	OVERLAP_SOME,
	OVERLAP_ALL
} Overlap;

/* Ranges are added in ascending order, and then the set is finished. */
extern void code_set_add(CodeSet *set, uint32 first, uint32 last);
extern void code_set_finish(CodeSet *set);

/* How much of a range is in the set. */
extern Overlap code_set_overlap(const CodeSet *set, uint32 first, uint32 last);

/* Clears meets[i] unless the set has a code from firsts[i] to lasts[i]. */
extern void code_set_meet(const CodeSet *set, const uint32 *restrict firsts,
						  const uint32 *restrict lasts, int count, bool *restrict meets);

/* Keeps the rows, which ascend, whose code is in the set, and returns how many they are. */
extern int code_set_select(const CodeSet *set, const uint32 *codes, uint32 *rows, int count);

/* The same, starting from all the rows. */
extern int code_set_select_all(const CodeSet *set, const uint32 *codes, uint32 *rows, int count);

#endif
