/*
 * layout.h
 *	  Giving measures their slots.
 */
#ifndef CUBOID_LAYOUT_H
#define CUBOID_LAYOUT_H

#include "measure/measure.h"

/* It has just ROWS_SLOT. */
extern SlotLayout layout_create(void);

/*
 * Adds a measure unless it is there, after the count of its input.  NULL if the kind cannot store
 * values of that type.
 */
extern Measure *layout_add(SlotLayout *layout, List **measures, const MeasureKind *kind,
						   Expr *input, Oid parameter);

#endif
