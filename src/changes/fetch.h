/*
 * fetch.h
 *	  Finding a source's rows by a list of keys, in one query whose plan is kept.
 *
 * It checks no privileges and applies no policies.
 */
#ifndef CUBOID_FETCH_H
#define CUBOID_FETCH_H

#include "executor/tuptable.h"
#include "utils/snapshot.h"

#include "dictionary/value_table.h"
#include "model/model.h"

/* Distinct keys, numbered from 0. */
typedef struct KeyList
{
	List *tests; /* OpExprs, in which a key's values take the place of one argument */
	int given;	 /* that argument, 0 or 1; the other reads the source */
	Codec *codecs;
	ValueTable *numbers;
	List *keys; /* arrays of Datums */
	StringInfoData scratch;
} KeyList;

/* These two allocate in the current memory context, which must always be the same. */
extern KeyList *key_list_create(List *tests, int given);

/* The key's number.  No value may be null. */
extern int key_list_add(KeyList *list, const Datum *values);

typedef struct FetchedRow
{
	int key;
	Oid table; /* with the place, it tells apart rows that are alike */
	ItemPointerData place;
	const Datum *values;
	const bool *nulls;
} FetchedRow;

/* Returns false to stop. */
typedef bool (*FetchSink)(void *receiver, const FetchedRow *row);

/* Sends those columns of each row, once for each key that it matches.  False if it was stopped. */
extern bool rows_fetch(const Model *model, int source, List *columns, const KeyList *keys,
					   Snapshot snapshot, FetchSink sink, void *receiver);

#endif
