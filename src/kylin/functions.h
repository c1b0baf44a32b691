/*
 * functions.h
 *	  The functions of Hive and Spark that PostgreSQL spells another way.
 */
#ifndef CUBOID_KYLIN_FUNCTIONS_H
#define CUBOID_KYLIN_FUNCTIONS_H

#include "nodes/pg_list.h"

/* The name is folded, and the written arguments are our SQL.  NULL if the call is to stay as it is.
 */
extern char *kylin_call_sql(const char *name, List *written);

/* As in extract(year FROM x) and timestampadd(day, 1, x). */
extern bool kylin_call_starts_with_unit(const char *name);

#endif
