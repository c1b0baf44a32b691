/*
 * flatten.c
 *	  Taking a query level's FROM clause apart, through its views and simple subqueries.
 *
 * This is the part of the planner's own flattening that needs no placeholders.  A subquery's range
 * table is appended to its parent's, so every privilege is still checked and every table locked.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "query/barriers.h"
#include "query/expr.h"
#include "query/flatten.h"

typedef struct ColumnUse
{
	int relation;
	bool whole_row;
	Bitmapset *columns;
} ColumnUse;

typedef struct Flattening
{
	Query *query;
	const List *whole_views;
	Oid fact;
	Barriers barriers;
} Flattening;

bool
is_grouping_level(const Query *query)
{
	return query->commandType == CMD_SELECT &&
		   (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
			(query->distinctClause != NIL && !query->hasWindowFuncs && query->havingQual == NULL));
}

bool
is_simple_query(const Query *query)
{
	return query->commandType == CMD_SELECT && query->setOperations == NULL && !query->hasAggs &&
		   !query->hasWindowFuncs && !query->hasTargetSRFs && query->groupClause == NIL &&
		   query->groupingSets == NIL && query->havingQual == NULL &&
		   query->distinctClause == NIL && query->limitOffset == NULL &&
		   query->limitCount == NULL && query->rowMarks == NIL && query->cteList == NIL &&
		   query->jointree->fromlist != NIL;
}

static bool
find_unrepeatable(Node *node, void *unused)
{
	const RangeTblEntry *entry = (const RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_unrepeatable, NULL, QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, find_unrepeatable, NULL);
	return entry->self_reference || entry->relkind == RELKIND_FOREIGN_TABLE ||
		   (entry->tablesample != NULL && entry->tablesample->repeatable == NULL);
}

bool
can_be_read_twice(Query *query)
{
	return !find_unrepeatable((Node *) query, NULL) && !contain_volatile_functions((Node *) query);
}

List **
grouped_entry(const Query *query)
{
	List **expressions = NULL;

	foreach_node(RangeTblEntry, entry, query->rtable)
		if (expressions == NULL)
			expressions = grouped_expressions(entry);
	return expressions;
}

List *
group_keys(Query *query)
{
	List **listed = grouped_entry(query);
	List *keys = NIL;

	if (listed != NULL)
		return *listed;
	if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL)
		return get_sortgrouplist_exprs(query->groupClause, query->targetList);
	foreach_node(TargetEntry, target, query->targetList)
		keys = lappend(keys, target->expr);
	return keys;
}

Oid
entry_relid(const RangeTblEntry *entry)
{
	if (entry->rtekind == RTE_SUBQUERY)
		return expanded_view(entry);
	return entry->rtekind == RTE_RELATION ? entry->relid : InvalidOid;
}

/* Everything that can refer to the level's relations, since none of them is lateral. */
static Node *
level_expressions(Query *query)
{
	List *parts = list_make3(query->targetList, query->havingQual, query->jointree);

	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		List **grouped = grouped_expressions(entry);

		if (grouped != NULL)
			parts = lappend(parts, *grouped);
	}
	return (Node *) parts;
}

static void
note_column(Var *var, void *argument)
{
	ColumnUse *use = argument;

	if (var->varno == use->relation && var->varattno <= 0)
		use->whole_row = true;
	else if (var->varno == use->relation)
		use->columns = bms_add_member(use->columns, var->varattno);
}

static ColumnUse
column_use(Query *query, int relation)
{
	ColumnUse use = {.relation = relation};

	visit_vars(level_expressions(query), note_column, &use);
	return use;
}

static Node *
replacement_for(Var *var, replace_rte_variables_context *context)
{
	Node *replacement = copyObjectImpl(list_nth(context->callback_arg, var->varattno - 1));

	if (var->varlevelsup > 0)
		IncrementVarSublevelsUp(replacement, (int) var->varlevelsup, 0);
	return replacement;
}

static void *
substitute_in(void *node, int relation, List *columns)
{
	bool has_sublinks = false;

	return replace_rte_variables(node, relation, 0, replacement_for, columns, &has_sublinks);
}

/* Changes conditions in place, so that a walk over the tree can go on. */
static void
substitute_in_tree(Node *tree, int relation, List *columns)
{
	check_stack_depth();
	if (IsA(tree, FromExpr))
	{
		FromExpr *from = (FromExpr *) tree;

		foreach_ptr(Node, member, from->fromlist)
			substitute_in_tree(member, relation, columns);
		from->quals = substitute_in(from->quals, relation, columns);
	}
	else if (IsA(tree, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) tree;

		substitute_in_tree(join->larg, relation, columns);
		substitute_in_tree(join->rarg, relation, columns);
		join->quals = substitute_in(join->quals, relation, columns);
	}
}

static void
substitute(Query *query, int relation, List *columns)
{
	query->targetList = substitute_in(query->targetList, relation, columns);
	query->havingQual = substitute_in(query->havingQual, relation, columns);
	substitute_in_tree((Node *) query->jointree, relation, columns);
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		List **grouped = grouped_expressions(entry);

		if (grouped != NULL)
			*grouped = substitute_in(*grouped, relation, columns);
	}
}

/* A join's columns may be those of an earlier join, so the last join goes first. */
static bool
resolve_join_columns(Query *query)
{
	foreach_node(RangeTblEntry, entry, query->rtable)
		if (entry->lateral)
			return false;
	for (int relation = list_length(query->rtable); relation > 0; relation--)
	{
		RangeTblEntry *entry = rt_fetch(relation, query->rtable);

		if (entry->rtekind != RTE_JOIN)
			continue;

		ColumnUse use = column_use(query, relation);

		if (use.whole_row)
			return false;
		if (use.columns != NULL)
			substitute(query, relation, entry->joinaliasvars);
	}
	foreach_node(RangeTblEntry, entry, query->rtable)
		entry->joinaliasvars = NIL;
	return true;
}

bool
goes_null(Node *expression)
{
	return IsA(expression, Var)
			   ? ((Var *) expression)->varlevelsup == 0
			   : contain_vars_of_level(expression, 0) && !contain_nonstrict_functions(expression);
}

static void
keep_var(Var *var, void *place)
{
	*(Var **) place = var;
}

/*
 * A column within a left-joined subquery that is null exactly where the join found no row, because
 * the join's condition compares it; or NULL.  A cast of it would not do, as it may reject a NULL.
 */
static Expr *
match_witness(const Query *subquery, int relation, Node *on)
{
	foreach_ptr(OpExpr, test, make_ands_implicit((Expr *) on))
	{
		if (!IsA(test, OpExpr) || !op_strict(test->opno))
			continue;
		foreach_ptr(Expr, operand, test->args)
		{
			const Var *var = (const Var *) strip_relabeling(operand);

			if (!IsA(var, Var) || var->varno != relation || var->varlevelsup > 0)
				continue;

			Node *output = (Node *) get_tle_by_resno(subquery->targetList, var->varattno)->expr;
			Var *column = NULL;

			if (!goes_null(output))
				continue;
			visit_vars(output, keep_var, &column);
			return (Expr *) column;
		}
	}
	return NULL;
}

/*
 * A copy of the subquery that is ready to be pulled up, or NULL.  Its ORDER BY is lost, which can
 * matter only to an aggregate that no cube serves.  "on" is the condition of the outer join whose
 * whole nullable side it is, if any.
 */
static Query *
loose_subquery(Query *query, int relation, bool nullable, Node *on)
{
	RangeTblEntry *entry = rt_fetch(relation, query->rtable);
	ColumnUse use = column_use(query, relation);

	if (entry->securityQuals != NIL || !is_simple_query(entry->subquery) || use.whole_row)
		return NULL;

	Query *subquery = copyObject(entry->subquery);

	if (!resolve_join_columns(subquery))
		return NULL;

	Expr *witness = match_witness(subquery, relation, on);

	foreach_node(TargetEntry, target, subquery->targetList)
	{
		if (!nullable || !bms_is_member(target->resno, use.columns) ||
			goes_null((Node *) target->expr))
			continue;
		if (witness == NULL)
			return NULL;
		target->expr =
			make_if(make_null_test(copyObjectImpl(witness), IS_NOT_NULL), target->expr, NULL);
	}
	return subquery;
}

/*
 * The entry of a subquery that was pulled up stays, since it may stand for a view that must be
 * locked and checked.  Other extensions' planner hooks look inside it, so it needs a query.
 */
Query *
placeholder_for(const Query *subquery)
{
	Query *placeholder = select_create();

	foreach_node(TargetEntry, target, subquery->targetList)
		if (!target->resjunk)
			placeholder->targetList = lappend(
				placeholder->targetList, makeTargetEntry(make_null_like(target->expr),
														 target->resno, target->resname, false));
	return placeholder;
}

/* Returns the subquery's join tree. */
static Node *
pull_up(Query *query, int relation, Query *subquery)
{
	Assert(is_simple_query(subquery) && subquery != rt_fetch(relation, query->rtable)->subquery);

	RangeTblEntry *entry = rt_fetch(relation, query->rtable);
	List *columns = NIL;

	OffsetVarNodes((Node *) subquery, list_length(query->rtable), 0);
	IncrementVarSublevelsUp((Node *) subquery, -1, 1);

	/* Grouping sets find their keys by shape, so an expression must not blend into others. */
	foreach_node(TargetEntry, target, subquery->targetList)
		columns = lappend(columns, query->groupingSets != NIL && !IsA(target->expr, Var)
									   ? make_coalesce(list_make1(target->expr))
									   : target->expr);
	substitute(query, relation, columns);
	append_range_table(query, subquery);
	query->hasSubLinks |= subquery->hasSubLinks;
	query->hasRowSecurity |= subquery->hasRowSecurity;
	entry->subquery = placeholder_for(subquery);
	return (Node *) subquery->jointree;
}

static void pull_up_all(Flattening *flattening, Node **place, bool nullable, Node *on);

static void
try_pulling_up(Flattening *flattening, Node **place, bool nullable, Node *on)
{
	Query *query = flattening->query;
	int relation = castNode(RangeTblRef, *place)->rtindex;
	RangeTblEntry *entry = rt_fetch(relation, query->rtable);
	bool is_barrier = entry->security_barrier && entry->ctename == NULL;

	if (entry->rtekind != RTE_SUBQUERY ||
		list_member_oid(flattening->whole_views, entry_relid(entry)) ||
		(is_barrier && !barrier_is_worth_opening(entry->subquery, flattening->fact)))
		return;

	Query *subquery = loose_subquery(query, relation, nullable, on);

	if (subquery == NULL)
		return;
	*place = pull_up(query, relation, subquery);
	pull_up_all(flattening, place, nullable, NULL);
	if (is_barrier)
		barrier_open(&flattening->barriers, query, *place);
	else if (entry->security_barrier)
		fence_open(&flattening->barriers, *place);
}

static void
pull_up_all(Flattening *flattening, Node **place, bool nullable, Node *on)
{
	check_stack_depth();
	if (IsA(*place, FromExpr))
	{
		ListCell *member;

		foreach(member, ((FromExpr *) *place)->fromlist)
			pull_up_all(flattening, (Node **) &lfirst(member), nullable, NULL);
	}
	else if (IsA(*place, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) *place;

		if (join->jointype == JOIN_FULL)
			return;

		bool is_right = join->jointype == JOIN_RIGHT;
		bool is_left = join->jointype == JOIN_LEFT;

		pull_up_all(flattening, &join->larg, nullable || is_right, is_right ? join->quals : NULL);
		pull_up_all(flattening, &join->rarg, nullable || is_left, is_left ? join->quals : NULL);
	}
	else
		try_pulling_up(flattening, place, nullable, on);
}

static void
append_list(JoinList *join, const JoinList *more)
{
	join->items = list_concat(join->items, more->items);
	join->on = list_concat(join->on, more->on);
}

/*
 * A LEFT JOIN (B LEFT JOIN C) is (A LEFT JOIN B) LEFT JOIN C, if the outer condition does not read
 * C and the inner one fails wherever B is null.
 */
static bool
left_join_reassociates(const JoinList *right, List *on)
{
	Relids read = relations_read(list_make2(on, right->on));
	Relids before = NULL;

	foreach_ptr(JoinItem, item, right->items)
	{
		if (before != NULL && (!item->is_left || bms_overlap(item->relations, read) ||
							   !bms_overlap(before, find_nonnullable_rels((Node *) item->on))))
			return false;
		before = bms_add_members(before, item->relations);
	}
	return true;
}

static void
append_left_joined(JoinList *join, Node *tree, List *on)
{
	JoinList right = list_joins(tree);

	if (!left_join_reassociates(&right, on))
		right = (JoinList){.items = list_make1(join_item(tree))};

	JoinItem *first = linitial(right.items);

	first->is_left = true;
	first->on = list_concat(right.on, on);
	join->items = list_concat(join->items, right.items);
}

static List *
conditions_of(Node *quals)
{
	return list_copy(make_ands_implicit((Expr *) quals));
}

JoinList
list_joins(Node *tree)
{
	JoinExpr *pair = IsA(tree, JoinExpr) ? (JoinExpr *) tree : NULL;
	JoinList join = {0};

	check_stack_depth();
	if (pair != NULL && pair->jointype == JOIN_INNER)
		tree = (Node *) makeFromExpr(list_make2(pair->larg, pair->rarg), pair->quals);

	if (IsA(tree, FromExpr))
	{
		foreach_ptr(Node, member, ((FromExpr *) tree)->fromlist)
		{
			JoinList more = list_joins(member);

			append_list(&join, &more);
		}
		join.on = list_concat(join.on, conditions_of(((FromExpr *) tree)->quals));
	}
	else if (pair != NULL && pair->jointype != JOIN_FULL)
	{
		bool is_left = pair->jointype == JOIN_LEFT;

		join = list_joins(is_left ? pair->larg : pair->rarg);
		append_left_joined(&join, is_left ? pair->rarg : pair->larg, conditions_of(pair->quals));
	}
	else
		join.items = list_make1(join_item(tree));
	return join;
}

static bool
collect_joins(Node *tree, Relids *joins)
{
	if (tree == NULL || !(IsA(tree, JoinExpr) || IsA(tree, FromExpr) || IsA(tree, List)))
		return false;
	if (IsA(tree, JoinExpr))
		*joins = bms_add_member(*joins, ((JoinExpr *) tree)->rtindex);
	return expression_tree_walker(tree, collect_joins, joins);
}

void
retire_dissolved_joins(Query *query, const JoinList *join)
{
	Relids kept = NULL;
	int relation = 0;

	foreach_ptr(JoinItem, item, join->items)
		collect_joins(item->tree, &kept);
	foreach_node(RangeTblEntry, entry, query->rtable)
		if (!bms_is_member(++relation, kept) && entry->rtekind == RTE_JOIN)
			entry->jointype = JOIN_INNER;
}

JoinList *
flatten_query(Query *query, const List *whole_views, Oid fact, PlannerInfo *folder)
{
	Flattening flattening = {query, whole_views, .fact = fact};

	if (!resolve_join_columns(query))
		return NULL;
	pull_up_all(&flattening, (Node **) &query->jointree, false, NULL);
	forget_outer_joins(query, level_expressions(query));

	JoinList *join = palloc(sizeof(JoinList));

	*join = list_joins((Node *) makeFromExpr(query->jointree->fromlist, NULL));
	join->on = fold_conditions(folder, join->on);
	join->where = fold_conditions(folder, conditions_of(query->jointree->quals));
	foreach_ptr(JoinItem, item, join->items)
		item->on = fold_conditions(folder, item->on);
	join->barriers = flattening.barriers;
	forget_outer_joins(query, (Node *) join->barriers.sealed_conditions);
	join->barriers.sealed_conditions = fold_conditions(folder, join->barriers.sealed_conditions);
	query->jointree = makeFromExpr(NIL, NULL);
	retire_dissolved_joins(query, join);
	return join;
}
