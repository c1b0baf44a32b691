/*
 * walks.c
 *	  Following a model's joins from some rows, with one query for each join.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "port/pg_bitutils.h"

#include "base/compat.h"
#include "changes/changed_keys.h"
#include "changes/walks.h"

#define NO_KEY (-1)

typedef struct Collector
{
	Tracer *tracer;
	ImageSet *set;
	ValueTable *seen; /* rows, by their place */
	List **images;
} Collector;

typedef struct Matcher
{
	Tracer *tracer;
	int source;
	ExprState *filter;
	Image **found; /* by key */
} Matcher;

static bool
collect_row(void *receiver, const FetchedRow *row)
{
	Collector *collector = receiver;
	uint32 known = value_table_count(collector->seen);
	uint32 place[] = {row->table, ItemPointerGetBlockNumberNoCheck(&row->place),
					  ItemPointerGetOffsetNumberNoCheck(&row->place)};

	if (value_table_add(collector->seen, bytes_of(place, sizeof(place))) > known)
		*collector->images =
			lappend(*collector->images, image_of(collector->set, row->values, row->nulls));
	return tracer_spend(collector->tracer);
}

static bool
collect(Tracer *tracer, int source, const KeyList *keys, ValueTable *seen, List **images)
{
	return rows_fetch(tracer->model, source, tracer->images[source]->columns, keys,
					  tracer->snapshot, collect_row,
					  &(Collector){tracer, tracer->images[source], seen, images});
}

bool
walk_fetch(Tracer *tracer, int source, const KeyList *keys, List **images)
{
	return collect(tracer, source, keys, value_table_create(), images);
}

/*
 * Some of a lookup's keys that are sought by one source alone, which *referrer is set to.  A
 * referrer that is itself unmatched has no row to be found by, so it must then seek nothing.
 */
static List *
keys_of_one_referrer(const Source *lookup, int *referrer)
{
	List *keys = NIL;

	foreach_node(OpExpr, key, lookup->keys)
	{
		SourceSet read = expression_sources(linitial(key->args));

		if (pg_popcount32(read) != 1 || (keys != NIL && read != source_bit(*referrer)) ||
			(read != source_bit(FACT_SOURCE) && contain_nonstrict_functions(linitial(key->args))))
			continue;
		*referrer = pg_rightmost_one_pos32(read);
		keys = lappend(keys, key);
	}
	return keys;
}

static KeyList *
offered_keys(Tracer *tracer, int source, List *tests, List *images)
{
	KeyList *keys = key_list_create(tests, OFFERED);
	ExprState **offered = key_side(tracer, tests, OFFERED);
	ExprState *filter = row_test(tracer->reader, tracer->model->sources[source].filter);
	Datum *values = palloc(list_length(tests) * sizeof(Datum));

	foreach_ptr(Image, image, images)
	{
		CHECK_FOR_INTERRUPTS();
		row_load_image(tracer->reader, source, image);
		if (row_passes(tracer->reader, filter) &&
			key_evaluate(tracer, offered, list_length(tests), values))
			key_list_add(keys, values);
	}
	return keys;
}

/*
 * The old and the new joins of a fact are the same until they seek a changed key.  So the present
 * rows lead to every fact whose joins have changed.
 */
bool
walk_to_facts(Tracer *tracer, List **reached)
{
	ValueTable *seen_facts = value_table_create();

	for (int source = tracer->model->source_count - 1; source > FACT_SOURCE; source--)
	{
		if (reached[source] == NIL)
			continue;

		int referrer = FACT_SOURCE;
		List *tests = keys_of_one_referrer(&tracer->model->sources[source], &referrer);

		if (tests == NIL ||
			!collect(tracer, referrer, offered_keys(tracer, source, tests, reached[source]),
					 referrer == FACT_SOURCE ? seen_facts : value_table_create(),
					 &reached[referrer]))
			return false;
	}
	return true;
}

/* A key that two rows have gives the trace up: cells cannot hold a fact twice. */
static bool
match_row(void *receiver, const FetchedRow *row)
{
	Matcher *matcher = receiver;
	Tracer *tracer = matcher->tracer;
	Image *image = image_of(tracer->images[matcher->source], row->values, row->nulls);

	row_load_image(tracer->reader, matcher->source, image);
	if (!row_passes(tracer->reader, matcher->filter))
		return true;
	if (matcher->found[row->key] != NULL)
		return false;
	matcher->found[row->key] = image;
	return true;
}

/* Sets each row's key, by its number in the list. */
static KeyList *
sought_keys(Tracer *tracer, List *tests, List *rows, int *numbers)
{
	KeyList *keys = key_list_create(tests, SOUGHT);
	ExprState **sought = key_side(tracer, tests, SOUGHT);
	Datum *values = palloc(list_length(tests) * sizeof(Datum));

	foreach_ptr(FlatRow, row, rows)
	{
		row_load(tracer->reader, row);
		*numbers++ = key_evaluate(tracer, sought, list_length(tests), values)
						 ? key_list_add(keys, values)
						 : NO_KEY;
	}
	return keys;
}

static bool
join_lookup(Tracer *tracer, int source, List *rows, int *numbers)
{
	const Source *lookup = &tracer->model->sources[source];
	const ChangedKeys *changed = tracer->changed_keys[source];
	KeyList *keys = sought_keys(tracer, lookup->keys, rows, numbers);
	Matcher matcher = {tracer, source, row_test(tracer->reader, lookup->filter),
					   palloc0((list_length(keys->keys) + 1) * sizeof(Image *))};

	if (!rows_fetch(tracer->model, source, tracer->images[source]->columns, keys, tracer->snapshot,
					match_row, &matcher))
		return false;
	foreach_ptr(FlatRow, row, rows)
	{
		int key = *numbers++;
		Image **image = &row->images[source];

		*image = key != NO_KEY ? matcher.found[key] : NULL;
		if (key != NO_KEY && row->joins_old_lookups && changed != NULL &&
			!changed_keys_undo(changed, list_nth(keys->keys, key), image))
			return false;
		if (*image == NULL)
			row->unmatched |= source_bit(source);
		if (*image == NULL && key != NO_KEY)
			row->waiting |= source_bit(source);
	}
	return true;
}

static void
place_rows(Tracer *tracer, const Axis *axis, List *rows)
{
	ExprState **columns = row_expressions(tracer->reader, axis_columns(axis));
	Datum values[MAX_AXIS_COLUMNS];
	bool nulls[MAX_AXIS_COLUMNS];

	foreach_ptr(FlatRow, row, rows)
	{
		row_load(tracer->reader, row);
		for (int i = 0; i < list_length(axis_columns(axis)); i++)
			values[i] = row_evaluate(tracer->reader, columns[i], &nulls[i]);
		row->position = axis_position(axis, values, nulls);
	}
}

bool
walk_to_lookups(Tracer *tracer, List *rows)
{
	if (rows == NIL)
		return true;

	int *numbers = palloc(list_length(rows) * sizeof(int));

	for (int source = FACT_SOURCE + 1; source < tracer->model->source_count; source++)
		if ((tracer->sources & source_bit(source)) && !join_lookup(tracer, source, rows, numbers))
			return false;
	if (tracer->model->options.axis != NULL)
		place_rows(tracer, tracer->model->options.axis, rows);
	return true;
}
