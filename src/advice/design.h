/*
 * design.h
 *	  One cube for several forms: its cuboids, its size and the time that it saves.
 */
#ifndef CUBOID_DESIGN_H
#define CUBOID_DESIGN_H

#include "advice/form.h"

typedef struct Design
{
	const Fact *fact;
	List *forms;
	List *cuboids; /* the Shapes that are stored beside the base cuboid */
	List *order;   /* the Sieves whose dimensions lead the sort order */
	double base_bytes;
	double cuboid_bytes; /* of all cuboids, the base too */
	double bytes;		 /* and with the dictionaries */
	double saved;		 /* milliseconds, by the weights of the needs */
	double merit;		 /* the same, but each halving of a time counts alike */
	bool serves_all;	 /* each form is clearly faster than from the tables */
} Design;

/*
 * The design with one more form, or of that form alone if "design" is NULL.  NULL if they cannot
 * share a cube, or if it would have more dimensions than "width" and than either.
 */
extern Design *design_add(const Design *design, const Form *form, int width);

#endif
