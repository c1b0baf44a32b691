/*
 * prices.h
 *	  The bytes and the milliseconds of cubes that do not exist.
 *
 * The times are rough, for one process and cached data.  They only have to rank the choices.
 */
#ifndef CUBOID_PRICES_H
#define CUBOID_PRICES_H

#include "advice/form.h"

/* Of a cuboid with so many cells, in a cube that holds so many rows. */
extern double cuboid_bytes(const Fact *fact, const Bitmapset *columns, const Bitmapset *measures,
						   double cells, double rows);

/* Of a cube's dictionaries. */
extern double dictionary_bytes(const Fact *fact, const Bitmapset *columns,
							   const Bitmapset *measures, const Bitmapset *filter);

extern double scan_time(Oid relid);

extern bool is_found_by_index(const Form *form);

/* Of the form's level: from the tables, and from a cuboid of that size. */
extern double table_time(const Form *form);
extern double cube_time(const Form *form, double cells, double bytes);

#endif
