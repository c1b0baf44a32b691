/*
 * blind_loops.c
 *	  Keeping a cube's small estimates from leading to a quadratic join.
 *
 * A blind loop reads all of its inner side for each outer row.  The planner picks one where it
 * expects a row or two, as it often does of a join of grouped queries, whose columns have no
 * statistics.  With the tables it expects far too many groups, which hides that.  A hash join
 * costs hardly more if the estimate is right, so it is always taken.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "base/compat.h"
#include "rewrite/blind_loops.h"

static bool
joins_only_tables(const PlannerInfo *root, const RelOptInfo *join)
{
	for (int i = -1; (i = bms_next_member(join->relids, i)) >= 0;)
		if (root->simple_rte_array[i]->rtekind != RTE_RELATION &&
			root->simple_rte_array[i]->rtekind != RTE_JOIN)
			return false;
	return true;
}

static bool
is_blind_loop(const Path *path, const RelOptInfo *outer, const RelOptInfo *inner)
{
	const JoinPath *join = (const JoinPath *) path;

	return IsA(path, NestPath) && path->param_info == NULL &&
		   join->outerjoinpath->parent == outer && join->innerjoinpath->parent == inner &&
		   join->innerjoinpath->param_info == NULL;
}

void
replace_blind_loops(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
					JoinType type, const JoinPathExtraData *extra)
{
	List *others = NIL;

	if (!enable_nestloop || !enable_hashjoin || extra->mergeclause_list == NIL ||
		joins_only_tables(root, join))
		return;
	foreach_ptr(Path, path, join->pathlist)
		if (!is_blind_loop(path, outer, inner))
			others = lappend(others, path);
	if (list_length(others) == list_length(join->pathlist))
		return;

	/* The loop has displaced the other paths, of either order.  This also ends the recursion. */
	join->pathlist = others;
	enable_nestloop = false;
	PG_TRY();
	{
		add_paths_to_joinrel(root, join, outer, inner, type, extra->sjinfo, extra->restrictlist);
		if (type == JOIN_INNER)
			add_paths_to_joinrel(root, join, inner, outer, type, extra->sjinfo,
								 extra->restrictlist);
	}
	PG_FINALLY();
	{
		enable_nestloop = true;
	}
	PG_END_TRY();
}
