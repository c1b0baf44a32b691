/*
 * policy_columns.c
 *	  What a cube must store for the policies that its sources have now.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteManip.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/names.h"
#include "base/recover.h"
#include "model/policies.h"
#include "model/policy_columns.h"
#include "model/time_columns.h"
#include "query/comparison.h"
#include "query/expr.h"

/* Those that apply to reading, for any role, in the model's terms. */
static List *
source_policies(const Model *model, int source)
{
	Relation table = relation_open(model->sources[source].relid, AccessShareLock);
	List *policies = NIL;

	foreach_ptr(RowSecurityPolicy, policy, table->rd_rsdesc ? table->rd_rsdesc->policies : NIL)
		if (policy->qual != NULL && (policy->polcmd == '*' || policy->polcmd == ACL_SELECT_CHR))
			policies = lappend(policies, renumber_vars(policy->qual, (int[]){0, source + 1}));
	relation_close(table, NoLock);
	return policies;
}

typedef struct Folding
{
	List *conditions;
	MemoryContext context;
} Folding;

static void
fold(void *argument)
{
	Folding *folding = argument;

	MemoryContextSwitchTo(folding->context);
	folding->conditions = fold_conditions(NULL, folding->conditions);
}

/* Inlining fails on a function that names a table by the reader's search_path. */
static List *
folded_if_possible(Expr *policy)
{
	Folding folding = {make_ands_implicit(policy), .context = CurrentMemoryContext};

	(void) run_recoverably(fold, &folding);
	return folding.conditions;
}

static List *
simplified_policies(const Model *model, int source, SourceSet parents)
{
	bool is_left = source != FACT_SOURCE && !model->sources[source].inner;
	PolicyReading reading = {model, .parents = is_left ? 0 : parents};
	List *policies = NIL;

	foreach_ptr(Expr, policy, source_policies(model, source))
		policies = list_concat(policies, folded_if_possible(policy_simplify(&reading, policy)));
	return policies;
}

/* A lookup's key follows from the foreign key. */
static Var *
stored_side(const Model *model, Var *column)
{
	foreach_node(OpExpr, key, model->sources[column->varno - 1].keys)
		if (equal(strip_relabeling(lsecond(key->args)), column) &&
			IsA(strip_relabeling(linitial(key->args)), Var))
			return (Var *) strip_relabeling(linitial(key->args));
	return column;
}

static int
dimension_of(const Model *model, const void *expression)
{
	for (int i = 0; i < model->dimension_count; i++)
		if (equal(model->attributes[i].expression, expression))
			return i;
	return -1;
}

static bool
is_stored(const Model *model, const void *expression)
{
	foreach_ptr(TimeColumn, time, model->times)
		if (equal(time->expression, expression))
			return true;
	foreach_ptr(Attribute, derived, model->derived)
		if (equal(derived->expression, expression))
			return true;
	return dimension_of(model, expression) >= 0;
}

typedef struct Search
{
	const Model *model;
	List *found;
	SourceSet parents;
	int source; /* whose policies are being searched */
} Search;

static void
note_missing(Var *var, void *argument)
{
	Search *search = argument;
	Var *column = copyObject(var);

	column->varlevelsup = 0;
	if (column->varattno > 0 && !is_stored(search->model, column) &&
		get_attgenerated(search->model->sources[var->varno - 1].relid, var->varattno) != 'v' &&
		!is_stored(search->model, column = stored_side(search->model, column)))
		search->found = list_append_unique(search->found, column);
}

static bool
find_missing(Node *node, Search *search)
{
	if (node == NULL || is_stored(search->model, node) ||
		list_member(search->model->filter, node) ||
		policy_required_parent(search->model, (Expr *) node) != FACT_SOURCE)
		return false;
	if (!IsA(node, Var) && !IsA(node, SubLink))
		return expression_tree_walker(node, find_missing, search);
	visit_vars(node, note_missing, search);
	return false;
}

List *
policy_columns_missing(const Model *model, SourceSet parents)
{
	Search search = {.model = model};

	for (int source = 0; source < model->source_count; source++)
		find_missing((Node *) simplified_policies(model, source, parents), &search);
	return search.found;
}

/* A constant, as in status = 'public', names no tenant. */
static bool
find_tenant(Node *node, Search *search)
{
	if (node != NULL && (IsA(node, List) || is_andclause(node) || is_orclause(node)))
		return expression_tree_walker(node, find_tenant, search);

	int parent = policy_required_parent(search->model, (Expr *) node);

	if (parent > search->source)
	{
		search->source = parent;
		return find_tenant((Node *) simplified_policies(search->model, parent, search->parents),
						   search);
	}

	Expr *value = NULL;
	Var *column = node != NULL ? filter_equated_column((Expr *) node, &value) : NULL;

	if (column == NULL || IsA(value, Const))
		return false;
	if (dimension_of(search->model, column) < 0)
		column = stored_side(search->model, column);
	search->found = list_make1(column);
	return dimension_of(search->model, column) >= 0;
}

int
policy_tenant_dimension(const Model *model, SourceSet parents)
{
	Search search = {.model = model, .parents = parents};

	return find_tenant((Node *) simplified_policies(model, FACT_SOURCE, parents), &search)
			   ? dimension_of(model, linitial(search.found))
			   : -1;
}

static bool
is_primary_key(Oid relid, List *tests)
{
	Relation table = relation_open(relid, AccessShareLock);
	Bitmapset *key = RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_PRIMARY_KEY);
	Bitmapset *tested = NULL;

	relation_close(table, NoLock);
	foreach_node(OpExpr, test, tests)
	{
		const Var *column = (const Var *) strip_relabeling(lsecond(test->args));

		if (IsA(column, Var) && IsA(strip_relabeling(linitial(test->args)), Var) &&
			op_mergejoinable(test->opno, column->vartype))
			tested = bms_add_member(tested, column->varattno - FirstLowInvalidHeapAttributeNumber);
	}
	return bms_num_members(tested) == list_length(tests) && bms_equal(tested, key);
}

static bool
can_be_lookup(const RangeTblEntry *table)
{
	return get_rel_persistence(table->relid) == RELPERSISTENCE_PERMANENT &&
		   (table->relkind == RELKIND_PARTITIONED_TABLE || !has_subclass(table->relid)) &&
		   pg_class_aclmask(table->relid, GetUserId(), ACL_SELECT | ACL_TRIGGER, ACLMASK_ALL) ==
			   (ACL_SELECT | ACL_TRIGGER);
}

static bool
lacks_parent(const Model *model, Expr *policy, SemiJoin *join)
{
	PolicyReading reading = {model, .parents = every_source(model)};
	Search search = {.model = model};

	check_stack_depth();
	if (is_andclause(policy) || is_orclause(policy))
	{
		foreach_ptr(Expr, part, ((BoolExpr *) policy)->args)
			if (lacks_parent(model, part, join))
				return true;
		return false;
	}
	if (!semi_join_read(policy, join) || semi_join_table(join) == NULL)
		return false;
	find_missing((Node *) policy_simplify(&reading, policy), &search);
	return reading.used == 0 && search.found != NIL &&
		   is_primary_key(semi_join_table(join)->relid, join->tests) &&
		   can_be_lookup(semi_join_table(join));
}

static void
join_table(Query *definition, int fact, const SemiJoin *join)
{
	RangeTblRef *reference = makeNode(RangeTblRef);
	FromExpr *from = definition->jointree;
	List *conditions = list_copy(make_ands_implicit((Expr *) from->quals));

	RangeTblEntry *table = semi_join_table(join);
	List *taken = NIL;

	foreach_node(RangeTblEntry, entry, definition->rtable)
		taken = lappend(taken, entry->eref->aliasname);
	table->eref->aliasname = name_claim(get_rel_name(table->relid), &taken);
	table->alias = makeAlias(table->eref->aliasname, NIL);
	append_range_table(definition, join->rows);
	reference->rtindex = list_length(definition->rtable);
	foreach_node(OpExpr, test, join->tests)
	{
		ChangeVarNodes(linitial(test->args), 1, fact, 0);
		ChangeVarNodes(lsecond(test->args), 1, reference->rtindex, 0);
		conditions = lappend(conditions, test);
	}
	from->fromlist = lappend(from->fromlist, reference);
	from->quals = (Node *) make_ands_explicit(conditions);
}

Oid
policy_join_parent(const Model *model, Query *definition)
{
	int fact = 0;
	SemiJoin join;

	for (int i = list_length(definition->rtable); i > 0; i--)
		if (list_nth_node(RangeTblEntry, definition->rtable, i - 1)->relid ==
			model->sources[FACT_SOURCE].relid)
			fact = i;
	foreach_ptr(Expr, policy, fact != 0 ? source_policies(model, FACT_SOURCE) : NIL)
	{
		if (!lacks_parent(model, policy, &join))
			continue;
		join_table(definition, fact, &join);
		return semi_join_table(&join)->relid;
	}
	return InvalidOid;
}
