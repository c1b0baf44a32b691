/*
 * key_order.h
 *	  The dimensions that should lead the sort order of a cube's cells.
 */
#ifndef CUBOID_KEY_ORDER_H
#define CUBOID_KEY_ORDER_H

#include "advice/form.h"

/* A form, and the cuboid that serves it. */
typedef struct Reading
{
	const Form *form;
	const Bitmapset *columns;
	double cells;
	double bytes;
} Reading;

/* Sieves of the Readings' forms; NIL if no order is clearly better than a build's own. */
extern List *key_order_choose(const List *readings);

/* In milliseconds, if the cells are sorted by these Sieves. */
extern double reading_time(const Reading *reading, const List *order);

/* Each halving of the time counts alike, by the weight of the form. */
extern double reading_merit(const Reading *reading, double time);

#endif
