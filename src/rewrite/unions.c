/*
 * unions.c
 *	  An aggregate over UNION ALL, as the total of one aggregate for each arm.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/recover.h"
#include "model/aggregates.h"
#include "query/barriers.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "rewrite/resumming.h"
#include "rewrite/unions.h"

typedef struct Split
{
	Query *level; /* a copy, which becomes the total */
	PlannerInfo *folder;
	MemoryContext context;
	int parts; /* the relation that unites the arms' groups */
	List *keys;
	Query *pattern; /* has the outputs and the grouping of each arm */
	List *arms;
	bool failed;
} Split;

/* Adds the relations of the arms.  False if there is any other operation. */
static bool
collect_leaves(Node *tree, List **leaves)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		*leaves = lappend_int(*leaves, ((RangeTblRef *) tree)->rtindex);
		return true;
	}

	/* An inner union of other types would cast its arms twice. */
	foreach_ptr(SetOperationStmt, side, list_make2(operation->larg, operation->rarg))
		if (IsA(side, SetOperationStmt) && !equal(side->colTypes, operation->colTypes))
			return false;
	return operation->op == SETOP_UNION && operation->all &&
		   collect_leaves(operation->larg, leaves) && collect_leaves(operation->rarg, leaves);
}

/* Returns the relation, or 0. */
static int
find_union(const Query *level, const JoinList *join, List **leaves)
{
	foreach_ptr(JoinItem, item, join->items)
	{
		int relation = item->is_left ? 0 : join_item_relation(item);
		const RangeTblEntry *entry = relation != 0 ? rt_fetch(relation, level->rtable) : NULL;

		if (entry == NULL || entry->rtekind != RTE_SUBQUERY || entry->security_barrier)
			continue;

		const Query *query = entry->subquery;

		*leaves = NIL;
		if (query->setOperations != NULL && query->limitCount == NULL &&
			query->limitOffset == NULL && query->cteList == NIL && query->rowMarks == NIL &&
			collect_leaves(query->setOperations, leaves))
			return relation;
	}
	return 0;
}

/* Makes the union a query of one of its arms. */
static bool
keep_one_leaf(Query *query, const List *leaves, int kept)
{
	const Query *leaf = rt_fetch(kept, query->rtable)->subquery;

	foreach_node(TargetEntry, output, query->targetList)
	{
		Node *own = (Node *) makeVarFromTargetEntry(
			kept, get_tle_by_resno(leaf->targetList, output->resno));
		Node *value = coerce_to_target_type(NULL, own, exprType(own), type_of(output->expr), -1,
											COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);

		if (value != NULL && value != own)
			exprSetCollation(value, exprCollation(own));
		if (value == NULL || exprCollation(value) != exprCollation((Node *) output->expr))
			return false;
		output->expr = (Expr *) value;
	}
	foreach_int(other, leaves)
		if (other != kept)
			rt_fetch(other, query->rtable)->subquery =
				placeholder_for(rt_fetch(other, query->rtable)->subquery);
	query->setOperations = NULL;
	query->sortClause = NIL;
	query->jointree = from_relation(kept);
	return true;
}

static Expr *
part_column(Split *split, Expr *expression, bool is_key)
{
	foreach_node(TargetEntry, output, split->pattern->targetList)
		if (equal(output->expr, expression))
			return (Expr *) makeVarFromTargetEntry(split->parts, output);

	TargetEntry *output = query_add_output(split->pattern, expression);
	SortGroupClause *group = makeNode(SortGroupClause);

	if (is_key)
	{
		get_sort_group_operators(type_of(expression), false, false, false, &group->sortop,
								 &group->eqop, NULL, &group->hashable);
		group->tleSortGroupRef = output->ressortgroupref = output->resno;
		split->pattern->groupClause = lappend(split->pattern->groupClause, group);
		split->failed |= !OidIsValid(group->sortop);
	}
	split->pattern->hasAggs |= !is_key;
	return (Expr *) makeVarFromTargetEntry(split->parts, output);
}

static Expr *
exact_average(Split *split, Expr *input)
{
	Expr *sums = part_column(split, make_sum(input), false);
	Expr *counts = part_column(split, make_aggregate(F_COUNT_ANY, input), false);

	return make_call(F_NUMERIC_DIV, list_make2(make_sum(sums), make_sum(counts)));
}

/* NULL if the aggregate does not follow from its parts. */
static Expr *
total_of(Split *split, Aggref *aggregate)
{
	AggregateCall call = aggregate_call(aggregate);
	Aggref *total = copyObject(aggregate);

	if (aggregate->aggorder != NIL || aggregate->aggkind != AGGKIND_NORMAL)
		return NULL;
	if (aggregate->aggdistinct != NIL)
	{
		if (aggregate->aggfilter != NULL)
			return NULL;
		foreach_node(TargetEntry, argument, total->args)
			argument->expr = part_column(split, argument->expr, true);
		return (Expr *) total;
	}
	switch (call.family)
	{
		case AGGREGATE_COUNT:
			return sum_of_counts(part_column(split, (Expr *) aggregate, false));
		case AGGREGATE_SUM:
			return sum_of_sums(part_column(split, (Expr *) aggregate, false));
		case AGGREGATE_AVERAGE:
			return aggregate->aggtype == NUMERICOID ? exact_average(split, call.input) : NULL;
		case AGGREGATE_EXTREME:
			linitial_node(TargetEntry, total->args)->expr =
				part_column(split, (Expr *) aggregate, false);
			total->aggfilter = NULL;
			return (Expr *) total;
		default:
			return NULL;
	}
}

static Node *
over_parts(Node *node, Split *split)
{
	if (node == NULL)
		return NULL;
	if (list_member(split->keys, node))
		return (Node *) part_column(split, (Expr *) node, true);
	if (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup == 0)
	{
		Expr *total = total_of(split, (Aggref *) node);

		split->failed |= total == NULL;
		return total != NULL ? (Node *) total : node;
	}

	/* It follows from a primary key that is grouped by. */
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == 0 &&
		grouped_expressions(rt_fetch(((Var *) node)->varno, split->level->rtable)) == NULL)
		return (Node *) part_column(split, (Expr *) node, true);
	if (IsA(node, Query))
		split->failed |= contain_aggs_of_level((Node *) list_make1(node), 0) ||
						 relations_read(list_make1(node)) != NULL;
	return expression_tree_mutator(node, over_parts, split);
}

/* The level as it is before the total replaces it, with the pattern's outputs and nothing after. */
static Query *
arm_pattern(const Split *split, const Query *flat, const JoinList *join)
{
	Query *arm = select_create();

	arm->rtable = flat->rtable;
	take_permissions(arm, flat);
	arm->hasSubLinks = flat->hasSubLinks;
	arm->hasRowSecurity = flat->hasRowSecurity;
	arm->hasAggs = split->pattern->hasAggs;
	arm->targetList = split->pattern->targetList;
	arm->groupClause = split->pattern->groupClause;
	arm = copyObject(arm);
	foreach_node(RangeTblEntry, entry, arm->rtable)
		if (grouped_expressions(entry) != NULL)
			*entry = *unused_entry("unused");
	join_list_install(join, arm);
	IncrementVarSublevelsUp((Node *) arm, 2, 1);
	return arm;
}

static Query *
unite(List *arms)
{
	Query *query = select_create();
	SetOperationStmt like = {T_SetOperationStmt, SETOP_UNION, .all = true};
	Node *tree = NULL;

	foreach_node(TargetEntry, output, linitial_node(Query, arms)->targetList)
	{
		query_add_output(query, (Expr *) makeVarFromTargetEntry(1, output));
		like.colTypes = lappend_oid(like.colTypes, type_of(output->expr));
		like.colTypmods = lappend_int(like.colTypmods, exprTypmod((Node *) output->expr));
		like.colCollations = lappend_oid(like.colCollations, exprCollation((Node *) output->expr));
	}
	foreach_node(Query, arm, arms)
	{
		SetOperationStmt *operation = copyObject(&like);

		operation->larg = tree;
		operation->rarg = join_item_for(query_add_subquery(query, arm, "part"))->tree;
		tree = tree != NULL ? (Node *) operation : operation->rarg;
	}
	query->setOperations = tree;
	return query;
}

/* The arms lock and check the level's tables. */
static void
read_parts_alone(Query *level, Query *parts)
{
	foreach_node(RangeTblEntry, entry, level->rtable)
		if (grouped_expressions(entry) == NULL)
			*entry = *unused_entry("unused");
	take_permissions(level, parts);
	level->jointree = from_relation(query_add_subquery(level, parts, PARTS_NAME));
}

/* Grouping sets make a key null wherever they find its expression. */
static bool
are_distinct_columns(List *keys)
{
	foreach_ptr(Expr, key, keys)
		if (relations_read(key) == NULL)
			return false;
	return list_length(list_concat_unique(NIL, keys)) == list_length(keys);
}

/* Each arm reads all the level's other tables anew. */
static bool
can_share_joins(Query *level, const JoinList *join, int relation)
{
	Query *others = copyObject(level);
	RangeTblEntry *entry = rt_fetch(relation, others->rtable);

	entry->subquery = placeholder_for(entry->subquery);
	join_list_install(join, others);
	return can_be_read_twice(others);
}

static void
try_splitting(void *argument)
{
	Split *split = argument;
	Query *level = split->level;
	List *leaves = NIL;
	List *arms = NIL;

	MemoryContextSwitchTo(split->context);

	JoinList *join = flatten_query(level, NIL, InvalidOid, split->folder);

	if (join == NULL)
		return;
	join_list_reduce(join);

	int relation = find_union(level, join, &leaves);
	List **listed = grouped_entry(level);

	if (relation == 0 || !fences_hold(join, NULL) || !can_share_joins(level, join, relation))
		return;
	split->parts = list_length(level->rtable) + 1;
	split->keys = group_keys(level);
	if (level->groupingSets != NIL && !are_distinct_columns(split->keys))
		return;
	if (listed != NULL)
		*listed = (List *) expression_tree_mutator((Node *) *listed, over_parts, split);
	level->targetList = (List *) over_parts((Node *) level->targetList, split);
	level->havingQual = over_parts(level->havingQual, split);
	if (split->failed || split->pattern->targetList == NIL)
		return;

	Query *pattern = arm_pattern(split, level, join);

	foreach_int(leaf, leaves)
	{
		CHECK_FOR_INTERRUPTS();
		arms = lappend(arms, copyObject(pattern));
		if (!keep_one_leaf(rt_fetch(relation, llast_node(Query, arms)->rtable)->subquery, leaves,
						   leaf))
			return;
	}
	read_parts_alone(level, unite(arms));
	split->arms = arms;
}

/* As in attempt.c, it is left to the planner to raise the error of a constant. */
Query *
split_over_union(const Query *level, PlannerInfo *folder, List **arms)
{
	Split split = {copyObjectImpl(level), folder, CurrentMemoryContext, .pattern = select_create()};

	if (level->cteList != NIL || level->hasTargetSRFs ||
		contain_volatile_functions((Node *) split.level))
		return NULL;

	ErrorData *error = run_recoverably(try_splitting, &split);

	if (error != NULL && error->sqlerrcode == ERRCODE_INTERNAL_ERROR)
		ReThrowError(error);
	*arms = split.arms;
	return split.arms != NIL ? split.level : NULL;
}
