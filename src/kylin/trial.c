/*
 * trial.c
 *	  Asking whether cube_create would take a part of a translation.
 *
 * A cube never changes an answer, so a measure or an option that it refuses can be left out.
 */
#include "postgres.h"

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
