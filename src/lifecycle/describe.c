/*
 * describe.c
 *	  What a cube is and what it has, for people to read.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/literals.h"
#include "changes/pending.h"
#include "freshness/freshness.h"
#include "lifecycle/describe.h"
#include "base/version.h"
#include "catalog/definition.h"

static List *
segments_to_show(const Store *store)
{
	return store && cube_may_inspect(store->cube) ? segments_read(store, GetActiveSnapshot()) : NIL;
}

static bool
is_current(const Store *store, const Segment *segment)
{
	return store->model != NULL && segment->format == store->model->format;
}

static char *
reason_of_source(const Source *source, bool altered)
{
	const char *name = get_rel_name(source->relid);

	if (source->opaque)
		return psprintf("changes to \"%s\" cannot be watched", name);
	if (altered)
		return psprintf("\"%s\" was truncated, rewritten, restored or altered", name);
	return psprintf("\"%s\" was written", name);
}

/* NULL if the segment is clean. */
static const char *
reason_dirty(const Store *store, const Segment *segment, Staleness staleness)
{
	StringInfoData reasons;

	if (!is_current(store, segment))
		return store->model ? "the definition has changed" : "the cube is broken";

	initStringInfo(&reasons);
	for (int i = 0; i < store->model->source_count; i++)
	{
		if (((staleness.written | staleness.altered) & source_bit(i)) == 0)
			continue;

		char *reason =
			reason_of_source(&store->model->sources[i], staleness.altered & source_bit(i));

		/* One table may be joined twice. */
		if (strstr(reasons.data, reason) == NULL)
			appendStringInfo(&reasons, "%s%s", reasons.len > 0 ? "; " : "", reason);
	}
	return reasons.len > 0 ? reasons.data : NULL;
}

static void
add_cuboids(SegmentSummary *summary, const Segment *piece)
{
	for (int i = 0; i < piece->cuboid_count; i++)
	{
		summary->cells += piece->cuboids[i].cells;
		summary->bytes += piece->cuboids[i].tree.bytes;
	}
}

static SegmentSummary *
summarize_segment(const Store *store, const Segment *segment, List *corrections,
				  Staleness staleness)
{
	const Axis *axis = is_current(store, segment) ? store->model->options.axis : NULL;
	SegmentSummary *summary = palloc(sizeof(SegmentSummary));

	*summary = (SegmentSummary){.segment = segment,
								.start = axis ? axis_show(axis, segment->range.start) : NULL,
								.end = axis ? axis_show(axis, segment->range.end) : NULL,
								.rows = corrected_rows(segment, corrections),
								.is_gap = segment->is_gap && corrections == NIL,
								.why_dirty = reason_dirty(store, segment, staleness)};
	add_cuboids(summary, segment);
	foreach_ptr(Correction, correction, corrections)
		add_cuboids(summary, &correction->cells);
	return summary;
}

List *
describe_segments(const Store *store)
{
	List *segments = segments_to_show(store);

	if (segments == NIL)
		return NIL;

	const Ledger *ledger = ledger_read(store->id, GetActiveSnapshot());
	Staleness *staleness = store->model != NULL
							   ? segments_written(store, ledger, segments, GetActiveSnapshot())
							   : palloc0(list_length(segments) * sizeof(Staleness));
	List *summaries = NIL;

	foreach_ptr(Segment, segment, segments)
		summaries = lappend(
			summaries,
			summarize_segment(store, segment, ledger_corrections(ledger, segment), *staleness++));
	return summaries;
}

/* By descending id, and then the largest first. */
static int
by_id_and_cells(const ListCell *a, const ListCell *b)
{
	const StoredCuboid *first = lfirst(a);
	const StoredCuboid *second = lfirst(b);

	if (first->id != second->id)
		return first->id > second->id ? -1 : 1;
	if (first->cells != second->cells)
		return first->cells > second->cells ? -1 : 1;
	return (first->tree.segment > second->tree.segment) -
		   (first->tree.segment < second->tree.segment);
}

List *
describe_cuboids(const Store *store)
{
	List *copies = NIL;
	List *summaries = NIL;
	CuboidSummary *summary = NULL;

	foreach_ptr(Segment, segment, segments_to_show(store))
		for (int i = 0; i < segment->cuboid_count && is_current(store, segment); i++)
			copies = lappend(copies, &segment->cuboids[i]);
	list_sort(copies, by_id_and_cells);
	foreach_ptr(StoredCuboid, copy, copies)
	{
		if (summary == NULL || summary->largest->id != copy->id)
		{
			summary = palloc0(sizeof(CuboidSummary));
			summary->largest = copy;
			summaries = lappend(summaries, summary);
		}
		summary->segments++;
		summary->cells += copy->cells;
		summary->bytes += copy->tree.bytes;
	}
	return summaries;
}

char *
describe_definition(Oid view)
{
	const Unparsed *unparsed = definition_unparsed(definition_read(view));

	if (unparsed != NULL)
		return unparsed->sql;

	/* The server reads the view's rule under the active snapshot, which may be older. */
	PushActiveSnapshot(GetLatestSnapshot());

	char *sql = TextDatumGetCString(
		DirectFunctionCall2(pg_get_viewdef_ext, ObjectIdGetDatum(view), BoolGetDatum(true)));

	PopActiveSnapshot();
	sql[strlen(sql) - 1] = '\0'; /* the semicolon */
	return sql;
}

char *
describe_call(const char *function, const char *cube, const char *definition, Jsonb *options)
{
	Oid schema = extension_schema();
	bool is_visible = list_member_oid(fetch_search_path(true), schema);

	return psprintf(
		"SELECT %s(%s, %s, %s);",
		quote_qualified_identifier(is_visible ? NULL : get_namespace_name(schema), function),
		quote_literal_cstr(cube), dollar_quoted(psprintf("\n%s\n", definition)),
		quote_literal_cstr(JsonbToCString(NULL, &options->root, -1)));
}
