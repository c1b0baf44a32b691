/*
 * trim.h
 *	  Deleting from the change log what every cube has consumed.
 */
#ifndef CUBOID_TRIM_H
#define CUBOID_TRIM_H

#include "catalog/ledger.h"

/*
 * Keeps the later changes of a store's sources in the log until the transaction ends, where its
 * ledger, which may be NULL, does not.  A job calls it before it takes its snapshot.
 */
extern void log_claim(const Store *store, const Ledger *ledger);

/*
 * Trims the feeds of a cube whose new ledger has not been written yet, and notes in it how far.  A
 * feed that somebody else is trimming is left for the next time.
 */
extern void log_trim(int64 cube_id, Ledger *ledger);

/* Trims all feeds, also those that no cube reads any more. */
extern void log_sweep(void);

#endif
