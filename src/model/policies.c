/*
 * policies.c
 *	  A row security policy as a condition on the columns of a model's sources.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "base/compat.h"
#include "model/policies.h"
#include "query/comparison.h"
#include "query/expr.h"

static Expr *
matched_test(const Source *lookup)
{
	return make_null_test(strip_relabeling(lsecond(linitial_node(OpExpr, lookup->keys)->args)),
						  IS_NOT_NULL);
}

int
policy_required_parent(const Model *model, const Expr *condition)
{
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		if (equal(condition, matched_test(&model->sources[source])))
			return source;
	return FACT_SOURCE;
}

static void *
as_source(const void *tree, int source)
{
	return renumber_vars(tree, (int[]){0, source + 1});
}

/* What the semi-join asks of this lookup's row beyond its keys.  False if it lacks one of those. */
static bool
conditions_beyond_keys(const Model *model, const SemiJoin *join, int source, List **conditions)
{
	List *tests = copyObject(join->tests);

	foreach_node(OpExpr, test, tests)
		lsecond(test->args) = as_source(lsecond(test->args), source);
	*conditions = list_concat(list_difference(tests, model->sources[source].keys),
							  make_ands_implicit(as_source(join->rows->jointree->quals, source)));
	return list_difference(model->sources[source].keys, tests) == NIL;
}

/* A condition that could leak sees only a row that exists, and that its own policies show. */
static Expr *
behind_policies(Expr *matched, List *policies, List *conditions)
{
	List *plain = lcons(matched, list_copy(policies));
	List *guarded = NIL;

	foreach_ptr(Expr, condition, conditions)
	{
		List **list = policies == NIL || filter_is_safe(condition) ? &plain : &guarded;

		*list = lappend(*list, condition);
	}
	if (guarded != NIL)
		plain = lappend(plain,
						make_and_then(make_ands_explicit(policies), make_ands_explicit(guarded)));
	return make_ands_explicit(plain);
}

static List *
simplify_all(PolicyReading *reading, List *policies)
{
	List *simplified = NIL;

	foreach_ptr(Expr, policy, policies)
		simplified = lappend(simplified, policy_simplify(reading, policy));
	return simplified;
}

static Expr *
through_parent(PolicyReading *reading, const SemiJoin *join)
{
	const Model *model = reading->model;
	const RangeTblEntry *table = semi_join_table(join);

	for (int source = FACT_SOURCE + 1; table != NULL && source < model->source_count; source++)
	{
		const Source *lookup = &model->sources[source];
		List *conditions;

		if ((reading->parents & source_bit(source)) == 0 || lookup->relid != table->relid ||
			lookup->opaque || lookup->filter != NIL ||
			!conditions_beyond_keys(model, join, source, &conditions))
			continue;

		List *policies = as_source(table->securityQuals, source);

		/* The join must not lose a row that the subquery finds. */
		if (reading->joined_under != NIL &&
			list_difference(list_nth(reading->joined_under, source), policies) != NIL)
			continue;
		reading->used |= source_bit(source);
		reading->replaced = lappend(reading->replaced, join->rows);
		return behind_policies(matched_test(lookup), simplify_all(reading, policies),
							   simplify_all(reading, conditions));
	}
	return NULL;
}

/* Below AND and OR alone, false and NULL mean the same. */
Expr *
policy_simplify(PolicyReading *reading, Expr *policy)
{
	SemiJoin join;

	check_stack_depth();
	if (is_andclause(policy) || is_orclause(policy))
		return makeBoolExpr(((BoolExpr *) policy)->boolop,
							simplify_all(reading, ((BoolExpr *) policy)->args), -1);

	Expr *simpler = semi_join_read(policy, &join) ? through_parent(reading, &join) : NULL;

	if (simpler == NULL)
		simpler = semi_join_as_array(policy);
	return simpler != NULL ? simpler : policy;
}
