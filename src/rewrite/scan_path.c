/*
 * scan_path.c
 *	  An offer's scan, as the planner sees it: a relation with one path.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "port/pg_bitutils.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "rewrite/column_choice.h"
#include "rewrite/scan_estimate.h"
#include "rewrite/scan_path.h"
#include "rewrite/security.h"
#include "rewrite/times.h"
#include "scan/node.h"

static bool
reads_member(const Match *match, Expr *condition)
{
	ColumnChoice choice = no_columns(match);

	choose_columns(&choice, condition, false);
	foreach_ptr(ScanColumn, column, choice.request.columns)
		if (column->kind == SCAN_MEMBER)
			return true;
	return false;
}

static int
sources_read(const Match *match, const Expr *filter)
{
	return pg_popcount32(expression_sources((Node *) live_filter(&match->request, filter)));
}

/*
 * The scan applies the safe conditions, then those on one table, then those across tables, as
 * PostgreSQL would have.  Conditions with a subplan or a member, and the unsafe ones after them,
 * are left over.
 */
static List *
order_filters(const Match *match, List *conditions, List **left_over)
{
	List *safe = NIL;
	List *single = NIL;
	List *across = NIL;

	foreach_ptr(Expr, condition, conditions)
	{
		bool stays = contain_subplans((Node *) condition) || reads_member(match, condition);
		List **list = !stays && filter_is_safe(condition)	? &safe
					  : stays || *left_over != NIL			? left_over
					  : sources_read(match, condition) <= 1 ? &single
															: &across;

		*list = lappend(*list, condition);
	}
	return list_concat(list_concat(safe, single), across);
}

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *targets, List *clauses,
		  List *children)
{
	const Offer *offer = linitial(path->custom_private);
	List *left_over = NIL;
	ScanConditions conditions = scan_conditions(offer->match, clauses);
	List *filters = list_concat(list_concat_copy(conditions.policies, conditions.barriers),
								order_filters(offer->match, conditions.others, &left_over));
	ColumnChoice choice = no_columns(offer->match);

	List *time_uses = copyObjectImpl(offer->match->time_uses);

	/* The uses in a condition with a subplan are among the match's. */
	foreach_ptr(Node, condition, left_over)
		if (!contain_subplans(condition))
			time_uses =
				list_concat(time_uses, time_uses_within(offer->match, list_make1(condition)));
	choose_columns(&choice, list_make2(relation->reltarget->exprs, left_over), true);
	choose_columns(&choice, list_make2(filters, time_uses), false);

	/* A plan node with no columns of its own would be taken for a scan of a table. */
	if (choice.vars == NIL)
	{
		choice.vars = list_make1(make_bigint(0));
		choice.request.columns = list_make1(palloc0(sizeof(ScanColumn)));
		((ScanColumn *) linitial(choice.request.columns))->kind = SCAN_ROWS;
	}

	CustomScan *plan =
		cuboid_scan_create(&choice.request, offer->cuboid, list_length(conditions.policies),
						   list_length(conditions.barriers));

	foreach_ptr(Expr, var, choice.vars)
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist,
					makeTargetEntry(var, (AttrNumber) (list_length(plan->custom_scan_tlist) + 1),
									NULL, false));
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = left_over;
	plan->custom_exprs = list_make2(filters, time_uses);
	plan->flags = path->flags;
	return &plan->scan.plan;
}

bool
scan_applies_all_conditions(const Offer *offer)
{
	List *restrictions = offer->path->parent->baserestrictinfo;
	List *left_over = NIL;

	order_filters(offer->match, scan_conditions(offer->match, restrictions).others, &left_over);
	return left_over == NIL && !offer->root->hasPseudoConstantQuals;
}

static const CustomPathMethods path_methods = {.CustomName = "CuboidScan",
											   .PlanCustomPath = make_plan};

void
scan_path_add(Offer *offer, PlannerInfo *root, RelOptInfo *relation)
{
	CustomPath *path = makeNode(CustomPath);

	offer->root = root;
	offer->path = &path->path;
	path->path.pathtype = T_CustomScan;
	path->path.parent = relation;
	path->path.pathtarget = relation->reltarget;
	path->path.param_info = get_baserel_parampathinfo(root, relation, relation->lateral_relids);
	estimate_scan(offer);
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_private = list_make1(offer);
	path->methods = &path_methods;
	relation->pathlist = NIL;
	add_path(relation, &path->path);
}
