/*
 * slot.h
 *	  The launcher's hold on one running worker.
 */
#ifndef CUBOID_SLOT_H
#define CUBOID_SLOT_H

#include "worker/mailbox.h"

typedef struct WorkerSlot WorkerSlot;

/* NULL if the server has no room for one.  The worker is ended when this process exits. */
extern WorkerSlot *worker_start(Oid database, Oid database_owner, Pilot pilot);

extern void worker_wake(WorkerSlot *slot);

/* An order is never taken back. */
extern void worker_order(WorkerSlot *slot, Order order);

/* Cancels its transaction, or sends it away, if it is in somebody's way.  Call it every TICK. */
extern void worker_watch(WorkerSlot *slot);

extern bool worker_has_stopped(WorkerSlot *slot);

/* Frees the slot of one that has stopped.  False if it left no handover, as when it was killed. */
extern bool worker_finish(WorkerSlot *slot, Handover *handover);

#endif
