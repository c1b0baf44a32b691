/*
 * window.c
 *	  A definition's moving window.
 */
#include "postgres.h"

#include "access/xact.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "base/compat.h"
#include "calendar/chain.h"
#include "model/window.h"

/* A window starts within so many days of today. */
#define SEARCHED_DAYS (200 * 365)

Var *
window_column(Expr *condition)
{
	const TimeChain *chain =
		chain_read(&(ChainReader){NULL, .is_operand = reads_no_column}, condition);

	if (chain == NULL || !IsA(chain->time, Var) || !contain_mutable_functions((Node *) condition) ||
		contain_volatile_functions((Node *) condition) || checkExprHasSubLink((Node *) condition))
		return NULL;
	foreach_ptr(Link, link, chain->links)
		if (link->kind == LINK_EXTRACT || link->kind == LINK_FORMAT)
			return NULL;
	return (Var *) chain->time;
}

static bool
holds_on(Expr *condition, int64 day)
{
	const Const *verdict =
		evaluate_at_time(condition, (Expr *) window_column(condition), day * USECS_PER_DAY);

	return !verdict->constisnull && DatumGetBool(verdict->constvalue);
}

static int64
today(void)
{
	return GetCurrentTransactionStartTimestamp() / USECS_PER_DAY;
}

/* Trying the condition serves every way of writing it. */
static bool
is_lower_bound(Expr *condition)
{
	return !holds_on(condition, today() - SEARCHED_DAYS) &&
		   holds_on(condition, today() + SEARCHED_DAYS);
}

List *
window_among(List *conditions)
{
	List *window = NIL;
	bool has_start = false;

	foreach_ptr(Expr, condition, conditions)
	{
		if (window_column(condition) == NULL)
			continue;
		window = lappend(window, condition);
		has_start |= is_lower_bound(condition);
	}
	return has_start ? window : NIL;
}

static int64
condition_horizon(Expr *condition)
{
	int64 outside = today() - SEARCHED_DAYS;
	int64 inside = today() + SEARCHED_DAYS;

	if (!is_lower_bound(condition))
		return NULL_POSITION;
	while (inside - outside > 1)
	{
		int64 middle = outside + (inside - outside) / 2;

		*(holds_on(condition, middle) ? &inside : &outside) = middle;
	}

	/* A day earlier still, for readers in other zones. */
	return (outside - 1) * MINUTES_PER_DAY;
}

int64
window_horizon(const CubeOptions *options)
{
	int64 horizon = NULL_POSITION;

	foreach_ptr(Expr, condition, options->window)
	{
		int64 own = condition_horizon(condition);

		horizon = Max(horizon, own);
	}
	return horizon;
}
