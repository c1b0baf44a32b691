/*
 * options.h
 *	  Reading and changing a cube's options, which are JSON.
 */
#ifndef CUBOID_OPTIONS_H
#define CUBOID_OPTIONS_H

#include "model/model.h"
#include "model/time_columns.h"

#define MAX_OPTIONS_BYTES (1024 * 1024)

/* The names in "derived", as char pointers, which decide what the stored dimensions are. */
extern List *options_derived(Jsonb *options);

/* So do these. */
extern TimeOptions options_time(Jsonb *options);

/*
 * And these: the dimensions that are stored for policies, as TargetEntries.  One whose column is
 * missing has no expression.
 */
extern List *options_policy_columns(const Model *model, Jsonb *options, bool missing_ok);

/*
 * Whether "policy_columns" is to be filled in from the policies, as it is by default for a new
 * cube, which has no former options.  If so, gives it its former value to start from.
 */
extern bool options_follow_policies(Jsonb **options, Jsonb *former);
extern bool options_differ_in_policy_columns(Jsonb *a, Jsonb *b);
extern Jsonb *options_with_policy_columns(const Model *model, Jsonb *options, List *columns);

/* With this for "shard_by", if they lack it. */
extern Jsonb *options_with_shard(Jsonb *options, const char *dimension);

extern bool options_auto_refresh(Jsonb *options);

/*
 * With "time_zones", if the model has a use for it and they lack it: that of the predecessor's
 * options, which may be NULL, or else the session's zone.
 */
extern Jsonb *options_with_zone(const Model *model, Jsonb *options, Jsonb *predecessor);

/* With the alias before each column of a lookup that "partition_by" names without it. */
extern Jsonb *options_with_aliases(const Model *model, Jsonb *options);

/* Fills in model->options, once the model has its sources and its dimensions. */
extern void options_parse(Model *model, Jsonb *options);

/* The options, which may be NULL, with the changes made.  A JSON null removes an option. */
extern Jsonb *options_change(Jsonb *options, Jsonb *changes);

/* Whether they differ in which cuboids a build stores, or in what order. */
extern bool options_differ_in_layout(Jsonb *a, Jsonb *b);

/* The options with the table's column "from" called "to", or NULL if they do not name it. */
extern Jsonb *options_rename_column(const Model *model, Jsonb *options, Oid table, const char *from,
									const char *to);

#endif
