/*
 * switch.h
 *	  Turning the autopilot on and off.
 */
#ifndef CUBOID_SWITCH_H
#define CUBOID_SWITCH_H

#include "autopilot/records.h"

/* For a superuser.  AUTOPILOT_OFF drops all automatic cubes and records. */
extern void autopilot_set(int64 budget);

#endif
