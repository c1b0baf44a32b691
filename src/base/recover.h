/*
 * recover.h
 *	  Running something that may fail, and going on.
 */
#ifndef CUBOID_RECOVER_H
#define CUBOID_RECOVER_H

/*
 * Runs the work in a subtransaction, and in a memory context that is deleted afterwards.  Returns
 * the error that rolled it back, or NULL.  A cancellation is raised and not returned.
 */
extern ErrorData *run_recoverably(void (*work)(void *argument), void *argument);

/* Whether it says nothing about the work, which may well succeed another time. */
extern bool error_is_transient(int sqlstate);

/* Like run_recoverably(), but raises a transient error: what it returns is the work's own fault. */
extern ErrorData *run_for_fault(void (*work)(void *argument), void *argument);

#endif
