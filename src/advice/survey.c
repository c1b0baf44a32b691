/*
 * survey.c
 *	  Reading a text for the needs of its levels.
 *
 * The rewriter has the last word: a level is tried against the model of the cube that it seems to
 * need, unless it has parameters, whose types may be unknown.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/guc.h"

#include "advice/needs.h"
#include "advice/parameters.h"
#include "advice/refusal.h"
#include "advice/survey.h"
#include "advice/typing.h"
#include "base/compat.h"
#include "base/json.h"
#include "catalog/definition.h"
#include "flat/lookup_key.h"
#include "model/create.h"
#include "model/policy_columns.h"
#include "query/ctes.h"
#include "query/expr.h"
#include "query/flatten.h"
#include "query/semi_join.h"
#include "rewrite/attempt.h"
#include "rewrite/levels.h"
#include "rewrite/unions.h"
#include "base/recover.h"
#include "rewrite/planning.h"
#include "rewrite/parents.h"
#include "advice/pieces.h"

typedef struct Survey
{
	int number;
	List **needs;
	List **refusals;
	const Node *surveyed; /* the last set operation that was met as the subquery of IN */
} Survey;

static bool
has_parameters(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_parameters, NULL, 0);
	return (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN) ||
		   expression_tree_walker(node, has_parameters, NULL);
}

/* cube_create() would add the same, but sizes and cuboids must allow for it. */
static Model *
add_policy_needs(Need *need)
{
	Query *definition = definition_parse(proposal_query(need_proposal(need)));
	Model *model = model_create(definition, json_parse("{}"));

	if (OidIsValid(policy_join_parent(model, definition)))
	{
		ProposedSource *parent = palloc(sizeof(ProposedSource));

		model = model_create(definition, json_parse("{}"));
		*parent = (ProposedSource){model->sources[model->source_count - 1].relid,
								   model->sources[model->source_count - 1].keys};
		need->sources = lappend(need->sources, parent);
	}

	List *columns = policy_columns_missing(model, unique_lookups(model));

	foreach_ptr(Expr, column, columns)
		need_add_tested(need, column);
	return columns == NIL ? model
						  : model_create(definition_parse(proposal_query(need_proposal(need))),
										 json_parse("{}"));
}

/* Why the need's cube would not serve the level, or NULL. */
static const char *
try_need(Need *need, Query *level)
{
	Cube cube = {.name = "the cube that it would need", .model = add_policy_needs(need)};
	const char *reason = NULL;
	const char *hint;
	Miss miss = {.kind = MISS_NONE};

	if (contain_volatile_functions((Node *) level))
		miss.kind = MISS_VOLATILE;
	else if (!has_parameters((Node *) level, NULL))
		miss = rewrite_for_cube(level, &cube, false, 0, folder_create(NULL))->miss;
	if (miss.kind != MISS_NONE)
		miss_describe(&miss, &cube, &reason, &hint);
	return reason;
}

/* A measure stays as it is written if the rewriter cannot put it together again. */
static void
survey_level(const Survey *survey, Query *level)
{
	List *needs = level_needs(level, true);

	for (int i = 0; i < list_length(needs); i++)
	{
		Need *need = list_nth(needs, i);
		const char *reason = try_need(need, level);

		if (reason != NULL)
		{
			need = list_nth(level_needs(level, false), i);
			reason = try_need(need, level);
		}
		need->query = survey->number;
		if (reason == NULL)
			*survey->needs = lappend(*survey->needs, need);
		else
			refuse_need(survey->refusals, need, reason);
	}
}

static void
survey_grouping(const Survey *survey, Query *level, int splits)
{
	List *arms = NIL;

	if (splits == MAX_SPLITS || split_over_union(level, folder_create(NULL), &arms) == NULL)
		survey_level(survey, level);
	foreach_node(Query, arm, arms)
		survey_grouping(survey, arm, splits + 1);
}

static void
survey_set(const Survey *survey, Query *level)
{
	if (is_simple_query(level))
		survey_grouping(survey, level, 0);
}

static void
survey_arms(const Survey *survey, const Query *query, const Node *tree, bool is_set)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		if (is_set)
			survey_set(survey,
					   rt_fetch(((const RangeTblRef *) tree)->rtindex, query->rtable)->subquery);
		return;
	}
	is_set = !operation->all || (is_set && operation->op != SETOP_EXCEPT);
	survey_arms(survey, query, operation->larg, is_set);
	survey_arms(survey, query, operation->rarg, is_set);
}

/* Returns whether its arms have been surveyed. */
static bool
survey_subquery(const Survey *survey, const SubLink *link)
{
	Query *subquery = (Query *) link->subselect;
	SemiJoin join;

	if (link->subLinkType == EXISTS_SUBLINK && is_simple_query(subquery) &&
		semi_join_read((const Expr *) link, &join))
	{
		semi_join_nest(&join);
		survey_set(survey, join.rows);
	}
	if (link->subLinkType != ANY_SUBLINK && link->subLinkType != ALL_SUBLINK)
		return false;
	survey_set(survey, subquery);
	if (subquery->setOperations == NULL || subquery->limitCount != NULL ||
		subquery->limitOffset != NULL)
		return false;
	survey_arms(survey, subquery, subquery->setOperations, true);
	return true;
}

/* The levels are those that rewrite/levels.c tries, but for the subqueries of policies. */
static bool
survey_levels(Node *node, Survey *survey)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink) && survey_subquery(survey, (SubLink *) node))
		survey->surveyed = ((SubLink *) node)->subselect;
	else if (semi_join_listed(node) != NULL)
		survey_set(survey, semi_join_listed(node));
	if (!IsA(node, Query))
		return expression_tree_walker(node, survey_levels, survey);

	Query *query = (Query *) node;

	if (is_grouping_level(query))
	{
		Query *joined = join_children(query);

		query = joined != NULL ? joined : query;
		survey_grouping(survey, query, 0);
	}
	if (query->setOperations != NULL && node != survey->surveyed)
		survey_arms(survey, query, query->setOperations, false);
	foreach_node(RangeTblEntry, entry, query->rtable)
		if (entry->rtekind == RTE_SUBQUERY)
			survey_levels((Node *) entry->subquery, survey);
	return query_tree_walker(query, survey_levels, survey, QTW_IGNORE_RANGE_TABLE);
}

typedef struct Costing
{
	const Query *query;
	const char *text;
	Cost cost;
} Costing;

static void
plan_without_cubes(void *argument)
{
	Costing *costing = argument;
	int level = NewGUCNestLevel();

	set_config_option("cuboid.rewrite", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	costing->cost =
		planner(copyObjectImpl(costing->query), costing->text, 0, NULL)->planTree->total_cost;
	AtEOXact_GUC(true, level);
}

/*
 * 0 if it is not known.  A parameter's plan is for an average value, which may be a rare one.  The
 * planner would call a stable function for its estimates.
 */
static Cost
plan_cost(Query *query, const char *text, const List *needs)
{
	Costing costing = {query, text, .cost = 0};

	foreach_ptr(Need, need, citus_table_hook != NULL ? needs : NIL)
		if (citus_table_hook(source_table(need->sources, FACT_SOURCE)))
			return 0;
	if (needs != NIL && query->commandType == CMD_SELECT && !has_parameters((Node *) query, NULL) &&
		!runs_users_code(query))
		run_recoverably(plan_without_cubes, &costing);
	return costing.cost;
}

static void
survey_statement(Survey *survey, Query *query, const char *text)
{
	Query *inlined = copyObject(query);
	int earlier = list_length(*survey->needs);

	inline_ctes(inlined);
	survey_levels((Node *) inlined, survey);

	List *needs = list_copy_tail(*survey->needs, earlier);
	Cost cost = plan_cost(query, text, needs);

	foreach_ptr(Need, need, needs)
		need->plan_cost = cost;
}

void
survey_query(const char *text, int number, List **needs, List **refusals)
{
	Survey survey = {number, needs, .refusals = refusals};

	foreach_node(RawStmt, statement, parse_normalized(text))
		foreach_node(Query, query, analyze_untyped(statement, text))
			survey_statement(&survey, query, text);
}
