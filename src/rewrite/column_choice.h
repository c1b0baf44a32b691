/*
 * column_choice.h
 *	  The columns of a match that some expressions read, as a request of their own.
 */
#ifndef CUBOID_COLUMN_CHOICE_H
#define CUBOID_COLUMN_CHOICE_H

#include "rewrite/match.h"

typedef struct ColumnChoice
{
	const Match *match;
	ScanRequest request;
	List *vars; /* as the level has them, in the order of the request's columns */
} ColumnChoice;

extern ColumnChoice no_columns(const Match *match);

/* Adds those that the tree reads, and that are not chosen yet. */
extern void choose_columns(ColumnChoice *choice, void *tree, bool is_output);

/* A copy whose Vars, all of the scan and chosen, number the request's columns. */
extern void *in_choice_terms(const ColumnChoice *choice, const void *tree);

#endif
