/*
 * outline.c
 *	  A cube's lattice with the size of each cuboid, for people to look at.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "advice/outline.h"
#include "base/compat.h"
#include "base/sizes.h"
#include "catalog/segment.h"
#include "workload/workload.h"

#define LABEL_WIDTH 28

Outline
outline_create(const CuboidId *cuboids, int count)
{
	LatticeGraph *graph = lattice_graph(cuboids, count);

	return (Outline){graph, palloc0(graph->count * sizeof(CuboidSize))};
}

void
outline_choose_parents(Outline *outline)
{
	LatticeNode *nodes = outline->graph->nodes;

	for (int i = 0; i < outline->graph->count; i++)
		for (int j = 0; j < nodes[i].child_count; j++)
		{
			LatticeNode *child = &nodes[nodes[i].children[j]];

			if (outline->sizes[i].cells < outline->sizes[child->parent].cells)
				child->parent = i;
		}
}

static int
compare_with_node(const void *cuboid, const void *node)
{
	CuboidId wanted = *(const CuboidId *) cuboid;
	CuboidId found = ((const LatticeNode *) node)->cuboid;

	return (wanted < found) - (wanted > found);
}

/* NULL if the outline lacks the cuboid. */
static CuboidSize *
size_of(const Outline *outline, CuboidId cuboid)
{
	const LatticeGraph *graph = outline->graph;
	const LatticeNode *node =
		bsearch(&cuboid, graph->nodes, graph->count, sizeof(LatticeNode), compare_with_node);

	return node != NULL ? &outline->sizes[node - graph->nodes] : NULL;
}

Outline
outline_stored(const Cube *cube)
{
	List *copies = NIL;

	foreach_ptr(Segment, segment, segments_read(cube->store, GetActiveSnapshot()))
		for (int i = 0; i < segment->cuboid_count && segment->format == cube->model->format; i++)
			copies = lappend(copies, &segment->cuboids[i]);
	if (copies == NIL)
		return (Outline){0};

	CuboidId *cuboids = palloc(list_length(copies) * sizeof(CuboidId));

	for (int i = 0; i < list_length(copies); i++)
		cuboids[i] = ((StoredCuboid *) list_nth(copies, i))->id;

	Outline outline = outline_create(cuboids, list_length(copies));

	foreach_ptr(StoredCuboid, copy, copies)
	{
		size_of(&outline, copy->id)->cells += copy->cells;
		size_of(&outline, copy->id)->bytes += copy->tree.bytes;
	}
	foreach_ptr(Usage, usage, workload_of(cube))
		if (usage_is_hit(usage) && size_of(&outline, usage->key.read) != NULL)
			size_of(&outline, usage->key.read)->hits += usage->count;
	outline_choose_parents(&outline);
	return outline;
}

static void
append_escaped(StringInfo dot, const char *name)
{
	for (; *name != '\0'; name++)
	{
		if (strchr("\"\\", *name) != NULL)
			appendStringInfoChar(dot, '\\');
		if (*name == '&')
			appendStringInfoString(dot, "&amp;");
		else
			appendStringInfoChar(dot, *name);
	}
}

static void
append_dimensions(StringInfo dot, const Model *model, CuboidId cuboid)
{
	size_t width = 0;

	if (cuboid == 0)
		appendStringInfoString(dot, "(total)");
	for (int i = 0; i < model->dimension_count; i++)
	{
		const char *name = model->attributes[i].name;
		bool wraps = width + strlen(name) > LABEL_WIDTH;

		if (!(cuboid & dimension_bit(i, model->dimension_count)))
			continue;
		if (width > 0)
			appendStringInfoString(dot, wraps ? ",\\n" : ", ");
		append_escaped(dot, name);
		width = (wraps ? 0 : width) + strlen(name) + 2;
	}
}

static void
draw_node(StringInfo dot, const Model *model, CuboidId cuboid, CuboidSize size)
{
	appendStringInfo(dot, "    " UINT64_FORMAT " [label=\"", cuboid);
	append_dimensions(dot, model, cuboid);
	appendStringInfo(dot, "\\n%lld %s, %s", (long long) size.cells,
					 size.cells == 1 ? "cell" : "cells", size_text(size.bytes));
	if (size.hits > 0)
		appendStringInfo(dot, "\\n%lld %s\", fillcolor=gold];\n", (long long) size.hits,
						 size.hits == 1 ? "hit" : "hits");
	else
		appendStringInfoString(dot, "\"];\n");
}

static void
draw_lattice(StringInfo dot, const Outline *outline, const Model *model)
{
	const LatticeGraph *graph = outline->graph;

	for (int layer = 0; layer <= graph->depth; layer++)
	{
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(dot, "  subgraph layer_%d {\n    rank=same;\n", layer);
		for (int i = 0; i < graph->count; i++)
			if (graph->nodes[i].layer == layer)
				draw_node(dot, model, graph->nodes[i].cuboid, outline->sizes[i]);
		appendStringInfoString(dot, "  }\n");
	}
	for (const LatticeNode *node = graph->nodes; node < graph->nodes + graph->count; node++)
		if (node->parent >= 0)
			appendStringInfo(dot, "  " UINT64_FORMAT " -> " UINT64_FORMAT " [minlen=%d];\n",
							 graph->nodes[node->parent].cuboid, node->cuboid,
							 node->layer - graph->nodes[node->parent].layer);
}

char *
outline_draw(const Outline *outline, const Cube *cube)
{
	StringInfoData dot;

	initStringInfo(&dot);
	appendStringInfoString(&dot, "digraph \"");
	append_escaped(&dot, cube->name);
	appendStringInfoString(&dot,
						   "\" {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\", "
						   "fillcolor=white, fontname=Helvetica, fontsize=10];\n");
	if (outline->graph != NULL)
		draw_lattice(&dot, outline, cube->model);
	appendStringInfoChar(&dot, '}');
	return dot.data;
}
