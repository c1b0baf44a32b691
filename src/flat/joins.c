/*
 * joins.c
 *	  What a row of a SourceQuery says about its joins.
 */
#include "postgres.h"

#include "flat/joins.h"
#include "flat/lookup_key.h"

JoinColumns
join_key_columns(SourceQuery *query, const Model *model, int source)
{
	List *sought = keys_sought(&model->sources[source]);

	return (JoinColumns){.source = source,
						 .key_count = list_length(sought),
						 .keys = source_query_columns(query, sought)};
}

List *
join_columns(SourceQuery *query, const Model *model, SourceSet lookups)
{
	List *joins = NIL;

	for (int source = 0; source < model->source_count; source++)
	{
		if (!(lookups & source_bit(source)))
			continue;

		JoinColumns *join = palloc(sizeof(JoinColumns));

		*join = join_key_columns(query, model, source);
		join->match = source_query_match(query, source);
		joins = lappend(joins, join);
	}
	return joins;
}
