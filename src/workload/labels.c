/*
 * labels.c
 *	  Taking the names that its author chose out of a query.
 *
 * A pivot names each output after the value that it counts.  A name is replaced alike wherever it
 * stands, so whatever has referred to it still does.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "base/names.h"
#include "workload/labels.h"

typedef struct Labels
{
	List *allowed;	/* the columns of tables, and the substitutes */
	List *replaced; /* in the order of those substitutes */
} Labels;

/* The columns of VALUES have fixed names. */
static bool
allow_columns(Node *node, Labels *labels)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, allow_columns, labels, QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, allow_columns, labels);

	const RangeTblEntry *entry = (const RangeTblEntry *) node;

	if (entry->rtekind == RTE_RELATION || entry->rtekind == RTE_VALUES)
		foreach_node(String, column, entry->eref->colnames)
			labels->allowed = lappend(labels->allowed, column->sval);
	return false;
}

static int
place_of(const char *name, List *names)
{
	for (int place = 0; place < list_length(names); place++)
		if (strcmp(name, list_nth(names, place)) == 0)
			return place;
	return -1;
}

static char *
substitute_for(Labels *labels, char *name)
{
	if (name == NULL || name[0] == '\0')
		return name;

	int place = place_of(name, labels->replaced);
	int columns = list_length(labels->allowed) - list_length(labels->replaced);

	if (place >= 0)
		return list_nth(labels->allowed, columns + place);
	place = place_of(name, labels->allowed);
	if (place >= 0 && place < columns)
		return name;
	labels->replaced = lappend(labels->replaced, name);
	return name_claim(psprintf("c%d", list_length(labels->replaced)), &labels->allowed);
}

static List *
substitutes_for(Labels *labels, List *names)
{
	List *substitutes = NIL;

	foreach_node(String, name, names)
		substitutes = lappend(substitutes, makeString(substitute_for(labels, name->sval)));
	return substitutes;
}

static void
rename_columns(Labels *labels, Alias *alias)
{
	if (alias != NULL)
		alias->colnames = substitutes_for(labels, alias->colnames);
}

static bool
rename_outputs(Node *node, Labels *labels)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, rename_outputs, labels, QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		rename_columns(labels, ((RangeTblEntry *) node)->eref);
		rename_columns(labels, ((RangeTblEntry *) node)->alias);
		return false;
	}
	if (IsA(node, TargetEntry))
		((TargetEntry *) node)->resname = substitute_for(labels, ((TargetEntry *) node)->resname);
	else if (IsA(node, JoinExpr))
		((JoinExpr *) node)->usingClause =
			substitutes_for(labels, ((JoinExpr *) node)->usingClause);
	else if (IsA(node, CommonTableExpr))
	{
		CommonTableExpr *with = (CommonTableExpr *) node;

		with->aliascolnames = substitutes_for(labels, with->aliascolnames);
		with->ctecolnames = substitutes_for(labels, with->ctecolnames);
	}
	return expression_tree_walker(node, rename_outputs, labels);
}

void
labels_remove(Query *query)
{
	Labels labels = {0};

	(void) allow_columns((Node *) query, &labels);
	(void) rename_outputs((Node *) query, &labels);
}
