/*
 * removals.h
 *	  Taking the rows that the log has removed out of the stored totals.
 */
#ifndef CUBOID_REMOVALS_H
#define CUBOID_REMOVALS_H

#include "scan/netting.h"

typedef struct Removals
{
	ScanContext *scan;
	Netting *netting;
	Totals *totals;
	List *filters;	  /* those that stored cells are tested for */
	List *group_keys; /* of the totals, among the scan's */
	List *measures;
} Removals;

/* The rows are those of logged_rows().  It comes before any stored part is read. */
extern void removals_apply(const Removals *removals, List *rows);

#endif
