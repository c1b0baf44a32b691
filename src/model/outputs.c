/*
 * outputs.c
 *	  The expressions around a definition's aggregates, which no build computes.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "base/compat.h"
#include "base/names.h"
#include "model/aggregates.h"
#include "model/outputs.h"

/* What an output is made of. */
typedef struct Contents
{
	List *aggregates;
	bool has_subquery;
	bool has_column; /* outside the aggregates */
	int depth;
} Contents;

static bool
add_contents(Node *node, Contents *contents)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref) ? (int) ((Aggref *) node)->agglevelsup == contents->depth
						  : contents->depth == 0 && first_element_of(node) != NULL)
	{
		Node *aggregate = copyObjectImpl(node);

		IncrementVarSublevelsUp(aggregate, -contents->depth, contents->depth);
		contents->aggregates = list_append_unique(contents->aggregates, aggregate);
		return false;
	}
	contents->has_column |= IsA(node, Var);
	if (!IsA(node, Query))
		return expression_tree_walker(node, add_contents, contents);
	contents->has_subquery = true;
	contents->depth++;
	query_tree_walker((Query *) node, add_contents, contents, 0);
	contents->depth--;
	return false;
}

static Contents
contents_of(const TargetEntry *output)
{
	Contents contents = {0};

	add_contents((Node *) output->expr, &contents);
	return contents;
}

/* A cuboid may lack a column's dimension.  Immutable outputs are shown as they are in any case. */
static bool
can_be_shown(const TargetEntry *output, const Contents *contents)
{
	return !contents->has_subquery &&
		   !(contents->has_column && contain_mutable_functions((Node *) output->expr));
}

List *
outputs_to_show(List *outputs)
{
	List *shown = NIL;
	List *names = NIL;

	foreach_node(TargetEntry, output, outputs)
		if (!output->resjunk)
			names = lappend(names, output->resname);
	foreach_node(TargetEntry, output, outputs)
	{
		Contents contents = contents_of(output);

		if (contents.aggregates == NIL || can_be_shown(output, &contents))
			shown = lappend(shown, output);
		else if (!output->resjunk)
			foreach_ptr(Expr, aggregate, contents.aggregates)
			{
				char *name = aggregate == linitial(contents.aggregates)
								 ? output->resname
								 : name_claim(output->resname, &names);

				shown = lappend(shown, makeTargetEntry(aggregate, output->resno, name, false));
			}
	}
	return shown;
}

Node *
output_inputs(TargetEntry *output)
{
	List *inputs = NIL;

	foreach_ptr(Node, node, contents_of(output).aggregates)
	{
		const Aggref *aggregate = IsA(node, Aggref) ? (Aggref *) node : first_element_of(node);

		inputs = lappend(
			inputs, list_make3(aggregate->args, aggregate->aggdirectargs, aggregate->aggfilter));
	}
	return inputs != NIL ? (Node *) inputs : (Node *) output;
}
