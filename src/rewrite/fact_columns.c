/*
 * fact_columns.c
 *	  A quick guess at which cubes cannot serve a level.
 *
 * An attempt copies and folds the level, which adds up where a table has many cubes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "query/flatten.h"
#include "rewrite/fact_columns.h"

typedef struct Readings
{
	Oid fact;
	int count;
	Bitmapset *columns;
} Readings;

/* By relation.  A count or a null test needs nothing of a column that is NOT NULL. */
static bool
add_columns(Node *node, Bitmapset **read)
{
	const Var *var = (const Var *) node;

	if (node == NULL || IsA(node, NullTest) ||
		(IsA(node, Aggref) && ((Aggref *) node)->aggfnoid == F_COUNT_ANY &&
		 ((Aggref *) node)->aggdistinct == NIL))
		return false;
	if (IsA(node, Var) && var->varlevelsup == 0 && var->varattno > 0)
		read[var->varno] = bms_add_member(read[var->varno], var->varattno);
	return expression_tree_walker(node, add_columns, read);
}

static void
add_readings(Readings *readings, const Query *query, List *outputs)
{
	Bitmapset **read = palloc0((list_length(query->rtable) + 1) * sizeof(Bitmapset *));
	List **keys = grouped_entry(query);
	int relation = 0;

	check_stack_depth();
	add_columns((Node *) list_make4(outputs, query->jointree, query->havingQual,
									keys != NULL ? *keys : NIL),
				read);
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		List *wanted = NIL;

		relation++;
		if (entry->rtekind == RTE_RELATION && entry->relid == readings->fact)
		{
			readings->count++;
			readings->columns = read[relation];
		}
		if (entry->rtekind != RTE_SUBQUERY || !is_simple_query(entry->subquery))
			continue;
		foreach_node(TargetEntry, output, entry->subquery->targetList)
			if (bms_is_member(output->resno, read[relation]))
				wanted = lappend(wanted, output);
		add_readings(readings, entry->subquery, wanted);
	}
}

Bitmapset *
fact_columns_read(const Query *level, Oid fact)
{
	Readings readings = {.fact = fact};

	add_readings(&readings, level, level->targetList);
	return readings.count == 1 ? readings.columns : NULL;
}
