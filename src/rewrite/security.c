/*
 * security.c
 *	  The policies of the absorbed tables, and the barrier views around them.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "flat/lookup_key.h"
#include "model/policies.h"
#include "model/time_columns.h"
#include "query/barriers.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "rewrite/columns.h"
#include "rewrite/security.h"
#include "scan/question.h"

static RangeTblEntry *
entry_of(const Match *match, int relation)
{
	return rt_fetch(relation, match->query->rtable);
}

static void
note_column(Var *var, void *argument)
{
	Match *match = argument;

	var = copyObject(var);
	var->varlevelsup = 0;
	match->policy_columns = lappend(match->policy_columns, var);
}

/* The scan of a cube within a policy belongs to this planning, and cannot move to a live query. */
static bool
reads_cube(Node *node, void *unused)
{
	if (node != NULL && IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_NAMEDTUPLESTORE;
	if (node != NULL && IsA(node, Query))
		return query_tree_walker((Query *) node, reads_cube, NULL, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, reads_cube, NULL);
}

static List *
simplified(const Match *match, PolicyReading *reading, Expr *policy)
{
	return fold_conditions(match->folder,
						   list_make1(policy_simplify(reading, copyObjectImpl(policy))));
}

static void
as_relation(Var *var, void *relation)
{
	var->varno = *(int *) relation;
}

/* A policy that could fail is not tried where there is no row. */
Expr *
lookup_visibility(Match *match, int relation)
{
	const Source *lookup = &match->model->sources[match->numbers[relation] - 1];
	List *conditions = NIL;

	foreach_ptr(Expr, policy, entry_of(match, relation)->securityQuals)
		conditions = list_concat(
			conditions, simplified(match, &(PolicyReading){.model = match->model}, policy));
	if (conditions == NIL)
		return NULL;
	visit_vars(renumber_vars(conditions, match->numbers), note_column, match);
	if (filter_is_safe(make_ands_explicit(conditions)))
		return make_ands_explicit(conditions);

	Expr *key =
		copyObjectImpl(strip_relabeling(lsecond(linitial_node(OpExpr, lookup->keys)->args)));
	Expr *visibility = NULL;

	visit_vars((Node *) key, as_relation, &relation);
	foreach_ptr(Expr, condition, lcons(make_null_test(key, IS_NOT_NULL), conditions))
		visibility = make_and_then(visibility, condition);
	return visibility;
}

/* 0 if the query does not have it. */
static int
relation_of(const Match *match, int source)
{
	for (int relation = -1; (relation = bms_next_member(match->absorbed, relation)) >= 0;)
		if (match->numbers[relation] == source + 1)
			return relation;
	return 0;
}

/* Of a source that the query has, in the model's terms. */
static List *
policies_of(const Match *match, int source)
{
	return renumber_vars(entry_of(match, relation_of(match, source))->securityQuals,
						 match->numbers);
}

/* A live query must find the same one row in a parent as the subquery would. */
static PolicyReading
reading_through_parents(const Match *match)
{
	PolicyReading reading = {match->model,
							 .parents = unique_lookups(match->model) & ~match->narrowed_lookups};

	for (int source = 0; source < match->model->source_count; source++)
		reading.joined_under = lappend(
			reading.joined_under,
			(match->hidden_lookups & source_bit(source)) != 0 ? policies_of(match, source) : NIL);
	return reading;
}

static bool
is_time(const Model *model, const void *column)
{
	foreach_ptr(TimeColumn, time, model->times)
		if (equal(time->expression, column))
			return true;
	return false;
}

/* As over_scan(), for a condition in the model's terms.  A set of values cannot be tested early. */
static Expr *
policy_over_scan(Match *match, const Expr *condition)
{
	Match saved = *match;

	match->numbers = palloc0((match->model->source_count + 1) * sizeof(int));
	match->absorbed = bms_add_range(NULL, 1, match->model->source_count);
	match->request.by_members = false;
	for (int source = 0; source < match->model->source_count; source++)
		match->numbers[source + 1] = source + 1;

	Expr *translated = over_scan(match, condition);

	match->numbers = saved.numbers;
	match->absorbed = saved.absorbed;
	match->request.by_members = saved.request.by_members;
	if (translated == NULL && is_time(match->model, match->miss.subject) &&
		checkExprHasSubLink((Node *) unconstify(Expr *, condition)))
		decline(match, MISS_POLICY_FORM, NULL);
	else if (translated == NULL)
		decline(match, MISS_POLICY, match->miss.subject);
	return translated;
}

static bool
mixes_time_and_subquery(const Match *match, Expr *translated)
{
	for (int time = 0; time < list_length(match->model->times); time++)
		if (time_var_in(translated, &match->request, match->scan, time) != NULL)
			return has_subplan_to_come((Node *) translated);
	return false;
}

/* "kept" is the request's policies or its barriers. */
static bool
add_condition(Match *match, Expr *condition, List **kept)
{
	const Model *model = match->model;
	int parent = policy_required_parent(model, condition);

	match->request.hides_rows = true;
	if (parent != FACT_SOURCE && (match->request.sources & source_bit(parent)) != 0 &&
		list_nth(match->request.on, parent) == NIL)
	{
		match->request.inner |= source_bit(parent);
		return true;
	}
	if (list_member(match->request.policies, condition) ||
		list_member(match->request.barriers, condition))
		return true;
	if (!checkExprHasSubLink((Node *) condition) && conditions_imply(model->filter, condition))
	{
		match->request.where = lappend(match->request.where, condition);
		return true;
	}

	Expr *translated = policy_over_scan(match, condition);

	if (translated == NULL)
		return false;
	if (mixes_time_and_subquery(match, translated))
		return decline(match, MISS_POLICY_FORM, NULL);
	*kept = lappend(*kept, condition);
	match->policies = lappend(match->policies, translated);
	return true;
}

/* Within one policy the planner tries cheap tests first, wherever they are written. */
static List *
safe_first(List *conditions)
{
	List *safe = NIL;

	foreach_ptr(Expr, condition, conditions)
		if (filter_is_safe(condition))
			safe = lappend(safe, condition);
	return list_concat(safe, list_difference_ptr(conditions, safe));
}

/* Leaves the match as it was if it fails, but for columns that nothing reads. */
static bool
try_policy(Match *match, Expr *policy, PolicyReading reading, List **kept)
{
	List *conditions = safe_first(simplified(match, &reading, policy));
	ScanRequest before = match->request;
	int kept_count = list_length(*kept);
	int count = list_length(match->policies);

	match->request.where = list_copy(before.where);
	match->request.sources |= reading.used;
	foreach_ptr(Expr, condition, conditions)
	{
		if (add_condition(match, condition, kept))
			continue;
		match->request.sources = before.sources;
		match->request.inner = before.inner;
		match->request.where = before.where;
		match->policies = list_truncate(match->policies, count);
		*kept = list_truncate(*kept, kept_count);
		return false;
	}
	match->policy_tables = list_concat(match->policy_tables, reading.replaced);
	return true;
}

static bool
add_policy(Match *match, Expr *policy, List **kept)
{
	Expr *mapped = renumber_vars(policy, match->numbers);
	PolicyReading plain = {.model = match->model};
	PolicyReading reading =
		checkExprHasSubLink((Node *) policy) ? reading_through_parents(match) : plain;

	if (try_policy(match, mapped, reading, kept))
		return true;

	Miss first = match->miss;

	if (reading.parents != 0 && try_policy(match, mapped, plain, kept))
		return true;
	match->miss = first;
	return false;
}

bool
absorb_policies(Match *match, List **known)
{
	const Barriers *barriers = &match->join->barriers;
	List *filtering = NIL;

	for (int relation = -1; (relation = bms_next_member(match->absorbed, relation)) >= 0;)
	{
		int source = match->numbers[relation] - 1;
		List *policies = entry_of(match, relation)->securityQuals;

		if (reads_cube((Node *) policies, NULL))
			return decline(match, MISS_POLICY_FORM, NULL);
		if (source == FACT_SOURCE || (match->request.inner & source_bit(source)) != 0)
			filtering = list_concat(filtering, policies);
	}
	foreach_ptr(Expr, policy, list_difference_ptr(filtering, barriers->moved))
		if (!add_policy(match, policy, &match->request.policies))
			return false;
	foreach_ptr(Expr, condition, barriers->moved)
		if (list_member_ptr(filtering, condition) &&
			!add_policy(match, condition, &match->request.barriers))
			return false;
	match->request.hides_rows |= match->hidden_lookups != 0 || barriers->sealed != NULL;
	*known = list_concat(list_concat_copy(match->request.policies, match->request.barriers),
						 match->request.where);

	List *left = join_list_conditions(match->join);

	foreach_ptr(Expr, condition, barriers->sealed_conditions)
		if (list_member(left, condition))
			return decline(match, MISS_BARRIER, NULL);
	if (!fences_hold(match->join, match->absorbed))
		return decline(match, MISS_FENCE, NULL);
	return bms_is_subset(barriers->sealed, match->absorbed) || decline(match, MISS_BARRIER, NULL);
}

/* Whether the reader's query has the table itself, and may see all of it. */
static bool
is_open(const Match *match, int source)
{
	int relation = relation_of(match, source);

	return relation != 0 && entry_of(match, relation)->securityQuals == NIL &&
		   !bms_is_member(relation, match->join->barriers.sealed);
}

/* Rows are joined before any policy is applied to them. */
static bool
join_may_leak(const Match *match, int source)
{
	const Source *lookup = &match->model->sources[source];

	foreach_node(OpExpr, key, lookup->keys)
		if (contain_leaked_vars((Node *) key->args) ||
			(key->opno >= FirstNormalObjectId && contain_leaked_vars((Node *) key)))
			return true;
	return !is_open(match, source) && !filter_is_safe(make_ands_explicit(lookup->filter));
}

/* Whether a live query drops the hidden facts as it scans them, before it takes their elements. */
static bool
hides_facts_first(const ScanRequest *request)
{
	return request->barriers == NIL && request->sources == source_bit(FACT_SOURCE) &&
		   list_length(request->policies) == 1 && list_length(request->where) == 1 &&
		   !has_subplan_to_come(linitial(request->policies));
}

bool
scan_is_secure(Match *match)
{
	const Model *model = match->model;
	SourceSet joined = match->request.sources | axis_lookups(model);

	if (!match->request.hides_rows)
		return true;
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		if ((joined & source_bit(source)) != 0 && join_may_leak(match, source))
			return decline(match, MISS_LEAK, NULL);

	if (model->elements != NULL &&
		(model->elements->funcid != F_UNNEST_ANYARRAY ||
		 contain_leaked_vars((Node *) model->elements->args)) &&
		!hides_facts_first(&match->request))
		return decline(match, MISS_LEAK, NULL);

	/* A logged row comes with its lookups' rows, hidden or not. */
	foreach_ptr(ScanColumn, column, match->request.columns)
		if ((expression_sources((Node *) column->live) & match->hidden_lookups) != 0 &&
			contain_leaked_vars((Node *) column->live))
			return decline(match, MISS_LEAK, NULL);
	return true;
}

void
blame_policies(Match *match)
{
	if (match->miss.kind != MISS_COLUMN)
		return;

	Expr *column = renumber_vars(match->miss.subject, match->numbers);

	if (list_member(match->policy_columns, column))
		decline(match, MISS_POLICY, column);
}

/* IS TRUE keeps the planner from merging a policy with the reader's equalities. */
void
install_policies(const Match *match)
{
	RangeTblEntry *scan = llast(match->query->rtable);

	for (int relation = -1; (relation = bms_next_member(match->absorbed, relation)) >= 0;)
		entry_of(match, relation)->securityQuals = NIL;
	foreach_ptr(Expr, policy, match->policies)
		scan->securityQuals =
			lappend(scan->securityQuals, make_boolean_test(copyObjectImpl(policy), IS_TRUE));
	foreach_node(Query, parent, match->policy_tables)
	{
		linitial_node(RangeTblEntry, parent->rtable)->securityQuals = NIL;
		append_range_table(match->query, parent);
	}
}

ScanConditions
scan_conditions(const Match *match, List *restrictions)
{
	ScanConditions conditions = {0};

	foreach_node(RestrictInfo, restriction, restrictions)
	{
		int level = (int) restriction->security_level;
		const BooleanTest *test = (const BooleanTest *) restriction->clause;

		if (restriction->pseudoconstant)
			continue;
		if (level >= list_length(match->policies) || !IsA(test, BooleanTest))
			conditions.others = lappend(conditions.others, restriction->clause);
		else if (level < list_length(match->request.policies))
			conditions.policies = lappend(conditions.policies, test->arg);
		else
			conditions.barriers = lappend(conditions.barriers, test->arg);
	}
	return conditions;
}
