/*
 * lookup.h
 *	  A stored lookup in memory, which turns codes of its hosts into codes of its columns.
 */
#ifndef CUBOID_SCAN_LOOKUP_H
#define CUBOID_SCAN_LOOKUP_H

#include "scan/code_set.h"
#include "scan/context.h"

/* For each of "count" cells, the lookup's row, given the codes of each host. */
extern void lookup_rows(ScanContext *scan, int source, uint32 *const *hosts, int count,
						uint32 *rows);

/* By row, the codes of a stored lookup's attribute.  A row past the last stands for no match. */
extern const uint32 *lookup_column(ScanContext *scan, int attribute);

/* The codes that a host has in the cells whose attribute has a code in the set; NULL for any. */
extern CodeSet *lookup_host_codes(ScanContext *scan, int attribute, const CodeSet *set, int host);

#endif
