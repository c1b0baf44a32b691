/*
 * column_choice.c
 *	  The columns of a match that some expressions read.
 */
#include "postgres.h"

#include "query/expr.h"
#include "rewrite/column_choice.h"

ColumnChoice
no_columns(const Match *match)
{
	ColumnChoice choice = {.match = match, .request = match->request};

	choice.request.columns = NIL;
	return choice;
}

static int
position_of(const ColumnChoice *choice, const Var *var)
{
	int position = list_length(choice->vars) - 1;

	while (position >= 0 && !equal(list_nth(choice->vars, position), var))
		position--;
	return position;
}

static void
choose_column(Var *var, void *argument)
{
	ColumnChoice *choice = argument;

	if (var->varno != choice->match->scan || position_of(choice, var) >= 0)
		return;

	ScanColumn *column = palloc(sizeof(ScanColumn));

	*column = *(ScanColumn *) list_nth(choice->match->request.columns, var->varattno - 1);
	choice->request.columns = lappend(choice->request.columns, column);
	choice->vars = lappend(choice->vars, copyObject(var));
}

void
choose_columns(ColumnChoice *choice, void *tree, bool is_output)
{
	int first = list_length(choice->vars);

	visit_vars(tree, choose_column, choice);
	for (int i = first; i < list_length(choice->vars); i++)
		((ScanColumn *) list_nth(choice->request.columns, i))->is_output = is_output;
}

static void
renumber(Var *var, void *choice)
{
	Assert(position_of(choice, var) >= 0);
	var->varattno = (AttrNumber) (position_of(choice, var) + 1);
}

void *
in_choice_terms(const ColumnChoice *choice, const void *tree)
{
	void *copy = copyObjectImpl(tree);

	visit_vars(copy, renumber, unconstify(ColumnChoice *, choice));
	return copy;
}
