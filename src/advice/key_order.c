/*
 * key_order.c
 *	  The dimensions that should lead the sort order of a cube's cells.
 *
 * Conditions on the first keys leave a few runs of cells, and the scan skips the blocks between.
 * Each key that a form does not test multiplies its runs, until there is one in every block.
 */
#include "postgres.h"

#include <math.h>

#include "advice/key_order.h"
#include "advice/prices.h"
#include "base/compat.h"

#define MAX_LEADING_KEYS 3

/* What is read in vain at the ends of a run. */
#define RUN_CELLS 2000

/* A key must make some form so much faster. */
#define LEAST_GAIN 1.3

static double
share_left(const Form *form, int column)
{
	foreach_ptr(Sieve, sieve, form->sieves)
		if (sieve->column == column)
			return sieve->share;
	return 1;
}

double
reading_time(const Reading *reading, const List *order)
{
	double passing = 1;
	double runs = 1;
	double read = 1;

	foreach_ptr(Sieve, key, order)
	{
		if (!bms_is_member(key->column, reading->columns))
			continue;

		double share = share_left(reading->form, key->column);

		passing *= share;
		read = Min(read, passing + runs * RUN_CELLS / reading->cells);
		runs *= Max(share * sample_values(reading->form->fact->sample, key->column), 1);
	}
	return cube_time(reading->form, read * reading->cells, read * reading->bytes);
}

double
reading_merit(const Reading *reading, double time)
{
	double tables = table_time(reading->form);

	return reading->form->need->weight * tables * Max(log2(tables / time), 0);
}

static double
total_merit(const List *readings, const List *order)
{
	double merit = 0;

	foreach_ptr(Reading, reading, readings)
		merit += reading_merit(reading, reading_time(reading, order));
	return merit;
}

/* The order with the best further key, or NIL if none is worth having. */
static List *
longer_order(const List *readings, const List *order)
{
	Bitmapset *tried = NULL;
	List *best = NIL;
	double most = 0;

	foreach_ptr(Sieve, key, order)
		tried = bms_add_member(tried, key->column);
	foreach_ptr(Reading, reading, readings)
	{
		foreach_ptr(Sieve, sieve, reading->form->sieves)
		{
			if (bms_is_member(sieve->column, tried))
				continue;

			List *longer = lappend(list_copy(order), sieve);

			if (reading_time(reading, longer) * LEAST_GAIN > reading_time(reading, order))
				continue;

			double merit = total_merit(readings, longer);

			tried = bms_add_member(tried, sieve->column);
			if (merit > most)
			{
				most = merit;
				best = longer;
			}
		}
	}
	return best;
}

List *
key_order_choose(const List *readings)
{
	List *order = NIL;
	List *longer;

	while (list_length(order) < MAX_LEADING_KEYS && (longer = longer_order(readings, order)) != NIL)
		order = longer;
	return order;
}
