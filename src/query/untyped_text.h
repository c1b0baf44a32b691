/*
 * untyped_text.h
 *	  The text of a query, in a form that can be read again once its columns have other types.
 */
#ifndef CUBOID_UNTYPED_TEXT_H
#define CUBOID_UNTYPED_TEXT_H

#include "nodes/parsenodes.h"

/* Names are qualified for the current search_path.  Constants read alike under any settings. */
extern char *untyped_text(const Query *query);

#endif
