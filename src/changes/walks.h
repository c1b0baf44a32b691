/*
 * walks.h
 *	  Following a model's joins from some rows: back to the facts, and on to the lookups.
 */
#ifndef CUBOID_WALKS_H
#define CUBOID_WALKS_H

#include "changes/fetch.h"
#include "changes/tracer.h"

/* Appends the images of the rows that the keys find in a source, one for each row. */
extern bool walk_fetch(Tracer *tracer, int source, const KeyList *keys, List **images);

/*
 * "reached" has images by source.  Adds to those of the fact table, once each, the present facts
 * whose joins lead to a key of any of the others.  It may add further facts.
 */
extern bool walk_to_facts(Tracer *tracer, List **reached);

/* Completes FlatRows that have their facts. */
extern bool walk_to_lookups(Tracer *tracer, List *rows);

#endif
