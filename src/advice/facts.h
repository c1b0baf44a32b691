/*
 * facts.h
 *	  Sorting needs by their fact tables, and sampling those.
 */
#ifndef CUBOID_FACTS_H
#define CUBOID_FACTS_H

#include "advice/form.h"

/* Returns Facts.  Needs that cannot be sampled get Refusals, and are in none of them. */
extern List *facts_gather(List *needs, List **refusals);

/* The bytes of the tables that the needs read. */
extern double facts_table_bytes(const List *facts);

/* Why a cube of this form would do harm or be idle, whatever its size; or NULL. */
extern const char *form_objection(const Form *form, const List *facts);

#endif
