/*
 * parameters.h
 *	  Parsing a text whose constants were replaced by parameters, as pg_stat_statements does.
 */
#ifndef CUBOID_PARAMETERS_H
#define CUBOID_PARAMETERS_H

#include "nodes/pg_list.h"

/* The RawStmts of its statements, except for utility commands. */
extern List *parse_normalized(const char *text);

#endif
