/*
 * survey.h
 *	  Reading a text for the needs of its levels.
 */
#ifndef CUBOID_SURVEY_H
#define CUBOID_SURVEY_H

#include "nodes/pg_list.h"

/*
 * Appends Needs to the one list, and Refusals for levels that their cube would not serve to the
 * other.  It is an error if the text cannot be analyzed, or if such a cube would be refused.
 */
extern void survey_query(const char *text, int number, List **needs, List **refusals);

#endif
