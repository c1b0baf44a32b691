/*
 * forecast.h
 *	  The cuboids that a build would choose, from a sample of the sources.
 */
#ifndef CUBOID_FORECAST_H
#define CUBOID_FORECAST_H

#include "advice/outline.h"

/* For the whole cube as one segment.  Writes nothing.  The caller is the owner. */
extern Outline cube_forecast(const Cube *cube);

#endif
