/*
 * refusal.h
 *	  Why a query, or a part of it, is left to the tables.
 */
#ifndef CUBOID_REFUSAL_H
#define CUBOID_REFUSAL_H

#include "advice/needs.h"

typedef struct Refusal
{
	int query; /* its place in the list, from 0 */
	Oid fact;  /* invalid if the whole text was skipped */
	const char *reason;
} Refusal;

/* These keep the list in the order of the queries, and without repeats. */
extern void refuse_query(List **refusals, int query, const char *reason);
extern void refuse_need(List **refusals, const Need *need, const char *reason);

#endif
