/*
 * piloting.h
 *	  When a worker does the autopilot's work, and in which transactions.
 */
#ifndef CUBOID_PILOTING_H
#define CUBOID_PILOTING_H

#include "worker/mailbox.h"

/* For a survey, in its transaction: returns whether the autopilot is on, and makes a look due. */
extern bool pilot_notice(Pilot *pilot);

/* Outside any transaction.  It raises no error. */
extern void pilot_step(Pilot *pilot);

#endif
