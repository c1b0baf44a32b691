/*
 * changed_keys.h
 *	  The changed rows of a lookup, by their keys.
 */
#ifndef CUBOID_CHANGED_KEYS_H
#define CUBOID_CHANGED_KEYS_H

#include "changes/tracer.h"

typedef struct ChangedKeys ChangedKeys;

/* Of its images with a net change that a join can find.  NULL if its keys cannot be hashed. */
extern ChangedKeys *changed_keys_create(const Tracer *tracer, int source);

/* Those images. */
extern List *changed_keys_images(const ChangedKeys *keys);

/* Counts the rows that were added under a key that had none as if they had always been there. */
extern void changed_keys_forget_new(ChangedKeys *keys);

/*
 * From the row that a sought key finds now, to the one that it found at the cursor.  Either may be
 * NULL.  False if the log and the table do not add up to one row or none.
 */
extern bool changed_keys_undo(const ChangedKeys *keys, const Datum *sought, Image **row);

#endif
