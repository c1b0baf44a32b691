/*
 * attempt.h
 *	  A worker's transactions, which may fail or be cancelled without ending it.
 */
#ifndef CUBOID_ATTEMPT_H
#define CUBOID_ATTEMPT_H

#include "worker/mailbox.h"

/* Comes first.  From then on a cancellation has effect only during an attempt. */
extern void attempts_begin(Mailbox *mailbox);

/*
 * Runs the work in a transaction with an active snapshot, and shows the activity meanwhile. Returns
 * the error that rolled it back, in the current memory context, or NULL.
 */
extern ErrorData *attempt(const char *activity, void (*work)(void *argument), void *argument);

/* Whether the error only means that somebody else was to go first. */
extern bool error_is_yield(const ErrorData *error);

/* Writes it to the log as a warning. */
extern void error_log(ErrorData *error, const char *activity);

#endif
