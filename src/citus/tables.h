/*
 * tables.h
 *	  Telling the tables that Citus manages from others, without linking to it.
 *
 * Such a table is a shell: its rows are in shards, and its triggers never fire.
 */
#ifndef CUBOID_CITUS_TABLES_H
#define CUBOID_CITUS_TABLES_H

#include "model/model.h"

/* False for a shard, and very quick without Citus. */
extern bool is_citus_table(Oid relid);

/* Whether its rows are in shards.  An error if a shard's node would lack one of its sources. */
extern bool model_is_distributed(const Model *model);

#endif
