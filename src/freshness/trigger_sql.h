/*
 * trigger_sql.h
 *	  The statement that creates one of our triggers.
 */
#ifndef CUBOID_TRIGGER_SQL_H
#define CUBOID_TRIGGER_SQL_H

#include "freshness/watch.h"

/* "event" is TRIGGER_TYPE_INSERT or the like.  The table is the source, or for TRUNCATE a leaf. */
extern char *trigger_sql(const Watch *watch, Oid relid, int event);

#endif
