/*
 * fields.h
 *	  The units that date_trunc(), extract() and to_char() name.
 */
#ifndef CUBOID_FIELDS_H
#define CUBOID_FIELDS_H

#include "calendar/unit.h"

/* What a function of a local time needs to know of it. */
typedef struct Field
{
	Unit unit;
	int cycle;	   /* the field repeats after so many units; or 0 */
	bool is_whole; /* date_trunc() gives the start of the unit, and not of some run of them */
} Field;

/* The DTK_ number of a name such as "Weeks", or -1. */
extern int field_number(const char *name);

/* False for a field that depends on more than the local time, or on every microsecond. */
extern bool field_extracted(int number, Field *field);
extern bool field_truncated(int number, Field *field);

/* The coarsest unit within which a format's text is sure to stay the same.  False if none. */
extern bool format_unit(const char *format, Unit *unit);

#endif
