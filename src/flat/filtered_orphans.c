/*
 * filtered_orphans.c
 *	  Facts that the model's filter may drop only because a lookup has no row for them yet.
 *
 * They take a query of their own, since measures and dimensions must not be evaluated for rows
 * that the filter drops.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "base/compat.h"
#include "flat/filtered_orphans.h"
#include "freshness/waiting.h"

typedef struct OrphanReader
{
	Orphans *orphans;
	const Axis *axis;
	const int *axis_columns;
	List *joins;
} OrphanReader;

static int64
position_of(const OrphanReader *reader, const Datum *values, const bool *nulls)
{
	Datum own_values[MAX_AXIS_COLUMNS];
	bool own_nulls[MAX_AXIS_COLUMNS];

	if (reader->axis == NULL)
		return 0;
	for (int i = 0; i < list_length(axis_columns(reader->axis)); i++)
	{
		own_values[i] = values[reader->axis_columns[i]];
		own_nulls[i] = nulls[reader->axis_columns[i]];
	}
	return axis_position(reader->axis, own_values, own_nulls);
}

static bool
add_row(void *receiver, const Datum *values, const bool *nulls)
{
	OrphanReader *reader = receiver;

	foreach_ptr(JoinColumns, join, reader->joins)
		if (nulls[join->match] && !any_is_null(nulls, join->keys, join->key_count))
			orphans_add(reader->orphans, position_of(reader, values, nulls), join, values);
	return true;
}

static Expr *
found_no_row(const OpExpr *key)
{
	NullTest *test = makeNode(NullTest);

	test->arg = lsecond(key->args);
	test->nulltesttype = IS_NULL;
	test->location = -1;
	return (Expr *) test;
}

void
filtered_orphans_read(Orphans *orphans, const Model *model, Snapshot snapshot, const Range *ranges,
					  int count)
{
	SourceSet lookups = 0;
	List *failures = NIL;

	/* With any other kind of key, every new row of the lookup makes every segment stale. */
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
	{
		List *keys = model->sources[source].keys;

		if ((model->filter_sources & source_bit(source)) && key_is_hashable(linitial(keys)))
		{
			lookups |= source_bit(source);
			failures = lappend(failures, found_no_row(linitial(keys)));
		}
	}
	if (lookups == 0)
		return;

	SourceQuery *query = source_query_create(model, model->filter_sources | axis_lookups(model) |
														source_bit(FACT_SOURCE));
	OrphanReader reader = {.orphans = orphans, .axis = model->options.axis};

	source_query_require(query,
						 list_length(failures) == 1 ? linitial(failures) : make_orclause(failures));
	source_query_within(query, ranges, count);
	if (reader.axis != NULL)
		reader.axis_columns = source_query_columns(query, axis_columns(reader.axis));
	reader.joins = join_columns(query, model, lookups);
	source_query_run(query, snapshot, add_row, &reader);
}
