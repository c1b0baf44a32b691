/*
 * times.c
 *	  Whether the levels of a time can serve what a query makes of it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "base/compat.h"
#include "calendar/formula.h"
#include "model/time_columns.h"
#include "query/expr.h"
#include "rewrite/times.h"
#include "scan/question.h"

/* A day may be this much shorter than a day. */
#define CLOCK_CHANGE (2 * USECS_PER_HOUR)

static bool
is_operand(Expr *expression, void *argument)
{
	const Match *match = argument;

	return is_time_operand(expression, &match->request, match->scan);
}

/* The planner turns a subquery or an outer column into a parameter only where it finds them. */
static bool
needs_planner(Node *node, void *unused)
{
	return node != NULL &&
		   (IsA(node, SubLink) || (IsA(node, Var) && ((Var *) node)->varlevelsup > 0) ||
			expression_tree_walker(node, needs_planner, NULL));
}

static bool
is_portable_operand(Expr *expression, void *match)
{
	return is_operand(expression, match) && !needs_planner((Node *) expression, NULL);
}

static List *
chains_of(const Match *match, int time, void *tree, bool (*test)(Expr *, void *))
{
	const Var *var = time_var_in(tree, &match->request, match->scan, time);

	return var != NULL
			   ? chains_within(&(ChainReader){(const Expr *) var, test, unconstify(Match *, match)},
							   tree)
			   : NIL;
}

/* A column of the query's that the time reads, to blame. */
static Var *
column_behind(const Match *match, const TimeColumn *time)
{
	Var *column = copyObjectImpl(linitial(pull_var_clause((Node *) time->expression, 0)));
	int relation = -1;

	while (match->numbers[relation = bms_next_member(match->absorbed, relation)] != column->varno)
		continue;
	column->varno = relation;
	return column;
}

static bool
levels_serve(Match *match, const TimeColumn *time, const TimeChain *chain)
{
	int64 resolution = formula_resolution(formula_create(chain, constant_operand, NULL));
	int64 finest = unit_length(&((TimeLevel *) llast(time->levels))->level.unit);

	if (resolution >= finest - (finest >= USECS_PER_DAY ? CLOCK_CHANGE : 0))
		return true;
	return decline(match,
				   resolution < USECS_PER_SEC || chain->links == NIL ? MISS_COLUMN : MISS_GRAIN,
				   column_behind(match, time));
}

bool
times_suffice(Match *match, Node *translated)
{
	for (int time = 0; time < list_length(match->model->times); time++)
		foreach_ptr(TimeChain, chain, chains_of(match, time, translated, is_operand))
			if (!levels_serve(match, list_nth(match->model->times, time), chain))
				return false;
	return true;
}

static bool
may_keep_subplan(Node *node, void *unused)
{
	if (node != NULL && IsA(node, SubLink))
		return ((SubLink *) node)->subLinkType != EXPR_SUBLINK || relations_read(node) != NULL;
	return expression_tree_walker(node, may_keep_subplan, NULL);
}

/* The planner hands such a condition to the scan, which finds its uses for itself. */
static bool
is_scan_condition(const Match *match, Node *condition)
{
	return !match->is_nullable &&
		   bms_equal(relations_read(condition), bms_make_singleton(match->scan)) &&
		   !may_keep_subplan(condition, NULL);
}

bool
collect_time_uses(Match *match)
{
	if (match->model->times == NIL)
		return true;

	Query *query = match->query;
	List *others = list_make2(expand_grouped(query, query->targetList),
							  expand_grouped(query, query->havingQual));

	foreach_ptr(JoinItem, item, match->join->items)
		others = lappend(others, item->on);
	foreach_ptr(Node, condition, match->join->where)
		if (!is_scan_condition(match, condition))
			others = lappend(others, condition);
	for (int time = 0; time < list_length(match->model->times); time++)
	{
		foreach_ptr(TimeChain, chain, chains_of(match, time, others, is_portable_operand))
		{
			if (!levels_serve(match, list_nth(match->model->times, time), chain))
				return false;
			match->time_uses =
				list_append_unique(match->time_uses, copyObjectImpl(chain_end(chain)));
		}
	}
	return true;
}

List *
time_uses_within(const Match *match, List *conditions)
{
	List *uses = NIL;

	for (int time = 0; time < list_length(match->model->times); time++)
		foreach_ptr(TimeChain, chain, chains_of(match, time, conditions, is_operand))
			uses = lappend(uses, chain_end(chain));
	return uses;
}
