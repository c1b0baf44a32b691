/*
 * typing.c
 *	  Analyzing a statement whose parameters stand for constants of forgotten types.
 *
 * A parameter takes its type from its context, as a quoted literal does.  That fails for some that
 * were numbers, as in sum($1) or current_date - $1.  After such a failure the parameters are tried
 * as integers, latest first, and the one that gets the analysis further stays an integer.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_node.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "advice/typing.h"
#include "base/compat.h"
#include "base/recover.h"

/* Bounds the time spent on a statement that no types would mend. */
#define MAX_TRIALS 1000

typedef struct Trial
{
	const RawStmt *statement;
	const char *text;
	MemoryContext context;
	List *integers;	  /* parameter numbers */
	List *met;		  /* likewise, in the order of analysis */
	int progress;	  /* how many columns and parameters were met */
	ErrorData *error; /* NULL after success */
} Trial;

static Node *
meet_column(ParseState *parser, ColumnRef *reference)
{
	((Trial *) parser->p_ref_hook_state)->progress++;
	return NULL;
}

static Node *
meet_parameter(ParseState *parser, ParamRef *reference)
{
	Trial *trial = parser->p_ref_hook_state;
	Param *parameter = makeNode(Param);
	MemoryContext caller = MemoryContextSwitchTo(trial->context);

	trial->met = lappend_int(trial->met, reference->number);
	trial->progress++;
	MemoryContextSwitchTo(caller);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = reference->number;
	parameter->paramtype =
		list_member_int(trial->integers, reference->number) ? INT4OID : UNKNOWNOID;
	parameter->paramtypmod = -1;
	parameter->location = -1;
	return (Node *) parameter;
}

static Node *
coerce_parameter(ParseState *parser, Param *parameter, Oid type, int32 typmod, int location)
{
	if (parameter->paramtype != UNKNOWNOID)
		return NULL;
	parameter->paramtype = type;
	parameter->paramcollid = get_typcollation(type);
	return (Node *) parameter;
}

static void
set_hooks(ParseState *parser, void *trial)
{
	parser->p_ref_hook_state = trial;
	parser->p_pre_columnref_hook = meet_column;
	parser->p_paramref_hook = meet_parameter;
	parser->p_coerce_param_hook = coerce_parameter;
}

static List *
analyze(Trial *trial)
{
	return pg_analyze_and_rewrite_withcb(copyObjectImpl(trial->statement), trial->text, set_hooks,
										 trial, NULL);
}

static void
analyze_and_discard(void *trial)
{
	(void) analyze(trial);
}

static Trial
try_integers(const Trial *like, List *integers)
{
	Trial trial = {like->statement, like->text, like->context, .integers = integers};

	CHECK_FOR_INTERRUPTS();
	trial.error = run_recoverably(analyze_and_discard, &trial);
	return trial;
}

static bool
fails_on_types(const Trial *trial)
{
	int code = trial->error != NULL ? trial->error->sqlerrcode : 0;

	return code == ERRCODE_UNDEFINED_FUNCTION || code == ERRCODE_AMBIGUOUS_FUNCTION ||
		   code == ERRCODE_DATATYPE_MISMATCH || code == ERRCODE_CANNOT_COERCE;
}

/* Makes one more parameter an integer.  False if none makes a difference. */
static bool
improve(Trial *best, int *trials)
{
	Trial sideways = {0}; /* another error in the same place, where two integers are wanted */

	for (int i = list_length(best->met) - 1; i >= 0 && *trials < MAX_TRIALS; i--)
	{
		int number = list_nth_int(best->met, i);

		if (list_member_int(best->integers, number))
			continue;

		Trial trial = try_integers(best, lappend_int(list_copy(best->integers), number));

		++*trials;
		if (!fails_on_types(&trial) || trial.progress > best->progress)
		{
			*best = trial;
			return true;
		}
		if (sideways.error == NULL && trial.progress == best->progress &&
			trial.error->cursorpos == best->error->cursorpos &&
			strcmp(trial.error->message, best->error->message) != 0)
			sideways = trial;
	}
	if (sideways.error != NULL)
		*best = sideways;
	return sideways.error != NULL;
}

List *
analyze_untyped(const RawStmt *statement, const char *text)
{
	Trial best = try_integers(&(Trial){statement, text, .context = CurrentMemoryContext}, NIL);

	for (int trials = 0; fails_on_types(&best) && improve(&best, &trials);)
		continue;
	return analyze(&best);
}
