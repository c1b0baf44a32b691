/*
 * trace.c
 *	  From the logged changes of a cube's sources to the flat rows that have come and gone.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "changes/indexes.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "changes/changed_keys.h"
#include "changes/log.h"
#include "changes/trace.h"
#include "changes/walks.h"
#include "flat/lookup_key.h"
#include "freshness/waiting.h"
#include "query/expr.h"

/* A value that more rows than this have, on average, is not worth following. */
#define ROWS_PER_VALUE 256

static List *
wanted_expressions(const TraceRequest *request)
{
	const Model *model = request->store->model;
	List *wanted =
		list_make2(request->expressions,
				   model->options.axis != NULL ? axis_columns(model->options.axis) : NIL);

	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		if (request->sources & source_bit(source))
			wanted = lappend(
				wanted, list_make2(model->sources[source].keys, model->sources[source].filter));
	return wanted;
}

static bool
has_net_change(const ImageSet *set)
{
	foreach_ptr(Image, image, set->images)
		if (image->change != 0)
			return true;
	return false;
}

static void
read_feeds(Trace *trace, const TraceRequest *request, SourceSet sources)
{
	Tracer *tracer = &trace->tracer;

	for (int source = 0; source < tracer->model->source_count; source++)
	{
		if ((sources & source_bit(source)) == 0)
			continue;

		ImageSet *set = tracer->images[source] = images_create(tracer->reader->columns[source]);
		bool is_read = images_read_log(set, request->store, source, &request->ledger->cursor,
									   tracer->snapshot, tracer->allowance);

		tracer->allowance -= Min(set->entries, tracer->allowance);
		trace->entries += set->entries;
		trace->is_complete &= is_read;

		/* A full feed takes no note of removals. */
		trace->has_removals |=
			set->has_removals || !is_read || set->entries >= change_log_limit / 2;
		if (!is_read || has_net_change(set))
			trace->changed |= source_bit(source);
	}
}

static bool
is_awaited(List *segments, int source)
{
	foreach_ptr(Segment, segment, segments)
		for (int i = 0; i < segment->waiting_count; i++)
			if (segment->waiting[i] >= any_key(source) && segment->waiting[i] < any_key(source + 1))
				return true;
	return false;
}

/*
 * No stored fact has a lookup's new key unless it waits for one, so none need be sought.  But a
 * fact that waits for the lookup of the axis lies in a segment that may not be among these.
 */
static bool
new_keys_matter(const TraceRequest *request, int source)
{
	return (axis_lookups(request->store->model) & source_bit(source)) ||
		   is_awaited(request->segments, source) ||
		   !key_known_unique(&request->store->model->sources[source]);
}

/* The changed rows of a lookup whose facts must be found. */
static bool
find_sought_rows(Tracer *tracer, const TraceRequest *request, int source, List **rows)
{
	ChangedKeys *keys = tracer->changed_keys[source] = changed_keys_create(tracer, source);

	if (keys == NULL)
		return false;
	if (!new_keys_matter(request, source))
		changed_keys_forget_new(keys);
	*rows = changed_keys_images(keys);
	return true;
}

static bool
find_affected_facts(Trace *trace, const TraceRequest *request, List **facts)
{
	Tracer *tracer = &trace->tracer;
	List *reached[MAX_SOURCES] = {0};

	for (int source = FACT_SOURCE + 1; source < tracer->model->source_count; source++)
		if ((trace->changed & source_bit(source)) &&
			!find_sought_rows(tracer, request, source, &reached[source]))
			return false;
	if (!walk_to_facts(tracer, reached))
		return false;
	*facts = reached[FACT_SOURCE];
	return true;
}

static bool
follow_changes(Trace *trace, const TraceRequest *request)
{
	Tracer *tracer = &trace->tracer;
	List *affected;

	if (!find_affected_facts(trace, request, &affected))
		return false;
	foreach_ptr(Image, fact, affected)
	{
		trace->rows = lappend(trace->rows, flat_row_create(tracer, fact, false, false));

		/* A fact that is new was never joined to the old lookups. */
		if (fact->change > 0)
			fact->change--;
		else
			trace->rows = lappend(trace->rows, flat_row_create(tracer, fact, true, true));
	}
	foreach_ptr(Image, fact, tracer->images[FACT_SOURCE]->images)
		for (int64 left = fact->change; left != 0; left += left < 0 ? 1 : -1)
			trace->rows = lappend(trace->rows, flat_row_create(tracer, fact, left < 0, true));
	return walk_to_lookups(tracer, trace->rows);
}

static Trace *
trace_create(const TraceRequest *request)
{
	Trace *trace = palloc(sizeof(Trace));

	*trace = (Trace){{request->store->model, request->sources, request->snapshot,
					  row_reader_create(request->store->model, wanted_expressions(request)),
					  .allowance = request->allowance},
					 .is_complete = true};
	return trace;
}

Trace *
trace_changes(const TraceRequest *request)
{
	Trace *trace = trace_create(request);

	read_feeds(trace, request, request->sources);
	if (trace->is_complete && trace->changed != 0)
		trace->is_complete = follow_changes(trace, request);
	if (!trace->is_complete)
		trace->rows = NIL;
	return trace;
}

int64
trace_count_sought(const TraceRequest *request, int lookup)
{
	Trace *trace = trace_create(request);
	List *rows = NIL;

	read_feeds(trace, request, source_bit(lookup));
	if (!trace->is_complete ||
		(trace->changed != 0 && !find_sought_rows(&trace->tracer, request, lookup, &rows)))
		return request->allowance;
	return list_length(rows);
}

/* A test of the column for a value that is yet to be given; NULL if its type has no order. */
static Expr *
equality_test(Expr *column)
{
	TypeCacheEntry *type = lookup_type_cache(type_of(column), TYPECACHE_BTREE_OPFAMILY);

	if (!OidIsValid(type->btree_opf) || IsPolymorphicType(type->btree_opintype) ||
		type->btree_opintype == RECORDOID)
		return NULL;
	return make_comparison(column, BTEqualStrategyNumber,
						   makeNullConst(type->btree_opintype, -1, exprCollation((Node *) column)));
}

bool
trace_rows_with(Trace *trace, Expr *expression, List *values, List **rows)
{
	Tracer *tracer = &trace->tracer;
	Expr *column = strip_relabeling(expression);
	Expr *test = IsA(column, Var) ? equality_test(column) : NULL;

	*rows = NIL;
	if (test == NULL || !is_quickly_found(tracer->model, (Var *) column))
		return false;

	int source = ((Var *) column)->varno - 1;
	KeyList *keys = key_list_create(list_make1(test), OFFERED);
	List *reached[MAX_SOURCES] = {0};
	int64 spare = Max(tracer->allowance - (int64) list_length(values) * ROWS_PER_VALUE, 0);

	foreach_ptr(void, value, values)
		key_list_add(keys, &(Datum){PointerGetDatum(value)});
	tracer->allowance -= spare;

	bool is_found =
		walk_fetch(tracer, source, keys, &reached[source]) && walk_to_facts(tracer, reached);

	tracer->allowance = Max(tracer->allowance, 0) + spare;
	foreach_ptr(Image, fact, is_found ? reached[FACT_SOURCE] : NIL)
		*rows = lappend(*rows, flat_row_create(tracer, fact, false, false));
	return is_found && walk_to_lookups(tracer, *rows);
}
