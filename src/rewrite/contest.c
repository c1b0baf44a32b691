/*
 * contest.c
 *	  A statement's plan with cubes, against its plan without.
 *
 * One unit of cost is some 4 microseconds of a sequential scan, and so of a cube's.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/partition.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "rewrite/contest.h"

#define QUICK_COST 125

/* It about doubles with each table. */
#define JOIN_PLANNING_COST 8

/* Beside running a plan that costs so much, making another one is cheap. */
#define DEAR_COST 2000

/* Estimates are rough, so the tables win only clearly, where less than QUICK_COST is at stake. */
#define SCAN_MARGIN 0.25
#define COST_SLACK 2.0

/* An index is priced as if its pages came from a disk, and they seldom do. */
#define INDEX_MARGIN 0.25

bool
plan_is_quick(const PlannedStmt *plan)
{
	return plan->planTree->total_cost <= QUICK_COST;
}

/* About what planning the joins that the cubes have absorbed would take. */
static Cost
planning_cost(const Planning *planning)
{
	Cost cost = 0;

	foreach_ptr(Offer, offer, planning->offers)
		cost += JOIN_PLANNING_COST * (pow(2, bms_num_members(offer->match->absorbed) - 1) - 1);
	return Min(cost, 2 * QUICK_COST);
}

bool
cubes_may_lose(const Planning *planning, const PlannedStmt *with_cubes)
{
	Cost cost = with_cubes->planTree->total_cost;

	if (cost < planning_cost(planning))
		return false;
	foreach_ptr(Offer, offer, planning->offers)
		if (offer_may_lose(offer) || (cost > DEAR_COST && cost > offer_least_table_cost(offer)))
			return true;
	return planning->is_doubtful;
}

static bool
is_fact(const Planning *planning, Oid relid)
{
	List *tables =
		lcons_oid(relid, get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL);

	foreach_ptr(Offer, offer, planning->offers)
		if (list_member_oid(tables, offer->cube->model->sources[FACT_SOURCE].relid))
			return true;
	return false;
}

static List *
plan_inputs(Plan *plan)
{
	if (IsA(plan, Append))
		return ((Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return ((MergeAppend *) plan)->mergeplans;
	if (IsA(plan, SubqueryScan))
		return list_make1(((SubqueryScan *) plan)->subplan);
	return list_make2(plan->lefttree, plan->righttree);
}

static bool
scans_a_fact(const Planning *planning, const PlannedStmt *statement, List *plans)
{
	check_stack_depth();
	foreach_ptr(Plan, plan, plans)
	{
		if (plan == NULL)
			continue;
		if (IsA(plan, SeqScan)
				? is_fact(planning, rt_fetch(((Scan *) plan)->scanrelid, statement->rtable)->relid)
				: scans_a_fact(planning, statement, plan_inputs(plan)))
			return true;
	}
	return false;
}

static Cost
cost_of_live_rows(const Planning *planning)
{
	Cost cost = 0;

	foreach_ptr(Offer, offer, planning->offers)
		cost += offer->live_cost;
	return cost;
}

bool
cubes_win(const Planning *planning, const PlannedStmt *with_cubes, const PlannedStmt *plain)
{
	Cost cost = with_cubes->planTree->total_cost;
	Cost rival = plain->planTree->total_cost;

	if (cost > rival + Min(rival * SCAN_MARGIN, QUICK_COST) + COST_SLACK)
		return false;

	/* Rows that are read live come by an index too, and are overpriced alike. */
	cost -= cost_of_live_rows(planning) * (1 - INDEX_MARGIN);
	return cost <= Max(QUICK_COST, rival * INDEX_MARGIN) ||
		   scans_a_fact(planning, plain, lcons(plain->planTree, list_copy(plain->subplans)));
}
