/*
 * trial.c
 *	  Asking whether cube_create would take a part of a translation.
 *
 * A cube never changes an answer, so a measure or an option that it refuses can be left out.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "optimizer/optimizer.h"

#include "base/json.h"
#include "base/recover.h"
#include "catalog/definition.h"
#include "kylin/translation.h"
#include "model/create.h"
#include "model/model.h"
#include "model/options.h"

typedef struct OptionsTrial
{
	Model model; /* a copy, whose options are overwritten */
	const char *options;
} OptionsTrial;

typedef struct ExpressionTrial
{
	const char *query;
	Oid type; /* of its output */
} ExpressionTrial;

typedef struct PairTrial
{
	const char *query;
	bool are_equal; /* its two outputs */
} PairTrial;

/* A deadlock, say, is no reason to leave something out. */
static const char *
refusal(ErrorData *error)
{
	if (error == NULL)
		return NULL;

	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_FEATURE_NOT_SUPPORTED &&
		category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
		ReThrowError(error);
	return error->message;
}

static void
try_query(void *query)
{
	model_create(definition_parse(query), NULL);
}

static void
try_options(void *argument)
{
	OptionsTrial *trial = argument;

	options_parse(&trial->model, json_parse(trial->options));
}

void
trial_check_tables(const Translation *translation)
{
	try_query(psprintf("SELECT count(*) FROM %s", translation->from));
}

static void
try_expression(void *argument)
{
	ExpressionTrial *trial = argument;
	const TargetEntry *output = linitial(definition_parse(trial->query)->targetList);

	trial->type = getBaseType(exprType((Node *) output->expr));
}

static void
try_pair(void *argument)
{
	PairTrial *trial = argument;
	const List *outputs = definition_parse(trial->query)->targetList;

	trial->are_equal =
		equal(eval_const_expressions(NULL, (Node *) linitial_node(TargetEntry, outputs)->expr),
			  eval_const_expressions(NULL, (Node *) lsecond_node(TargetEntry, outputs)->expr));
}

bool
trial_finds_equal(const Translation *translation, const char *first, const char *second)
{
	PairTrial trial = {psprintf("SELECT %s, %s FROM %s", first, second, translation->from), false};

	return refusal(run_recoverably(try_pair, &trial)) == NULL && trial.are_equal;
}

const char *
trial_of_expression(const Translation *translation, const char *sql, Oid *type)
{
	ExpressionTrial trial = {psprintf("SELECT %s FROM %s", sql, translation->from), InvalidOid};
	const char *refused = refusal(run_recoverably(try_expression, &trial));

	*type = trial.type;
	return refused;
}

const char *
trial_of_dimension(const Translation *translation, const char *sql)
{
	return refusal(run_recoverably(
		try_query, psprintf("SELECT %s, count(*) FROM %s GROUP BY 1", sql, translation->from)));
}

const char *
trial_of_aggregate(const Translation *translation, const char *sql)
{
	return refusal(
		run_recoverably(try_query, psprintf("SELECT %s FROM %s", sql, translation->from)));
}

void
trial_prepare_options(Translation *translation, const char *query, const char *options)
{
	translation->draft = model_create(definition_parse(query), json_parse(options));
}

const char *
trial_of_options(const Translation *translation, const char *options)
{
	return refusal(run_recoverably(try_options, &(OptionsTrial){*translation->draft, options}));
}

/* The user wrote the filter, and has never seen the query around it. */
static void
name_filter(void *filter)
{
	internalerrposition(0);
	internalerrquery(NULL);
	if (geterrcode() == ERRCODE_SYNTAX_ERROR || geterrcode() == ERRCODE_UNDEFINED_FUNCTION ||
		geterrcode() == ERRCODE_FEATURE_NOT_SUPPORTED)
		errhint(
			"Write the filter with immutable functions and operators of PostgreSQL, or remove it.");
	errcontext("\"filter_condition\" of the Kylin model, read as %s", (const char *) filter);
}

void
trial_check_filter(const Translation *translation, char *filter)
{
	ErrorContextCallback context = {error_context_stack, name_filter, filter};

	error_context_stack = &context;
	try_query(psprintf("SELECT count(*) FROM %s WHERE (%s)", translation->from, filter));
	error_context_stack = context.previous;
}
