/*
 * time_uses.c
 *	  What a question makes of one time column, as formulas.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/recover.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "scan/time_uses.h"

/* A dimension that is an operand gets a formula for each value.  There are about 600 zones. */
#define MAX_OPERAND_VALUES 1024

typedef struct Reading
{
	const Question *question;
	ChainReader reader;
	DictionarySource dictionary_of;
	const void *argument;

	/* The chain at hand may have one dimension among its operands. */
	const Var *dimension;
	Const *value;
	bool is_incomplete; /* an operand was unknown, or failed */
} Reading;

typedef struct Evaluation
{
	Expr *expression;
	MemoryContext context;
	Const *result;
} Evaluation;

static bool
is_operand(Expr *expression, void *request)
{
	return is_time_operand(expression, request, 0);
}

static void
evaluate(void *argument)
{
	Evaluation *evaluation = argument;

	MemoryContextSwitchTo(evaluation->context);
	evaluation->result = evaluate_constant(evaluation->expression);
}

/*
 * An operand may be guarded, as in $1 = '' OR at >= $1::timestamptz.  If it fails, its link gives
 * the same error for every time, or is never reached: it is as constant as with a NULL.
 */
static Const *
operand_value(Expr *operand, void *argument)
{
	Reading *reading = argument;
	Evaluation evaluation = {operand, .context = CurrentMemoryContext};

	if (IsA(operand, Const))
		return (Const *) operand;
	if (contain_var_clause((Node *) operand))
		return reading->value->constisnull && IsA(strip_relabeling(operand), CoalesceExpr)
				   ? lsecond(((CoalesceExpr *) strip_relabeling(operand))->args)
				   : reading->value;
	if (has_unknowns(operand))
		Assert(reading->question->is_estimate);
	else if (IsInParallelMode())
		evaluate(&evaluation);
	else if (run_recoverably(evaluate, &evaluation) != NULL)
	{
		reading->is_incomplete = true;
		return (Const *) make_null_like(operand);
	}
	reading->is_incomplete |= evaluation.result == NULL;
	return evaluation.result;
}

static Dictionary
operand_dictionary(const Reading *reading, const Var *dimension)
{
	return reading->dictionary_of(column_of(reading->question->request, dimension)->number,
								  reading->argument);
}

/*
 * Sets the chain's dimension, and ends the chain before any link that reads another, or too many.
 */
static void
find_dimension(Reading *reading, TimeChain *chain)
{
	reading->dimension = NULL;
	for (int i = 0; i < list_length(chain->links); i++)
	{
		const Link *link = list_nth(chain->links, i);

		for (int j = 0; j < list_length(link->arguments) && link->kind != LINK_WHOLE_DAYS; j++)
		{
			const Var *dimension =
				j != link->input
					? operand_dimension(reading->question->request, list_nth(link->arguments, j))
					: NULL;

			if (dimension == NULL)
				continue;
			if (reading->dimension != NULL
					? !equal(dimension, reading->dimension)
					: operand_dictionary(reading, dimension).code_limit > MAX_OPERAND_VALUES)
			{
				chain->links = list_truncate(chain->links, i);
				return;
			}
			reading->dimension = dimension;
		}
	}
}

static List *
formulas_of(Reading *reading, TimeChain *chain)
{
	find_dimension(reading, chain);
	if (reading->dimension == NULL)
		return list_make1(formula_create(chain, operand_value, reading));

	Dictionary dictionary = operand_dictionary(reading, reading->dimension);
	List *formulas = NIL;

	reading->value = (Const *) make_null_like((const Expr *) reading->dimension);
	for (uint32 code = NULL_CODE; code < dictionary.code_limit; code++)
	{
		reading->value->constisnull = code == NULL_CODE;
		reading->value->constvalue = code == NULL_CODE ? 0 : dictionary_value(&dictionary, code);
		formulas = lappend(formulas, formula_create(chain, operand_value, reading));
	}
	return formulas;
}

/* A column stands for whatever a formula follows, since that cannot fail. */
static Node *
hide_formulas(Node *node, void *formulas)
{
	foreach_ptr(Formula, formula, (List *) formulas)
		if (node == (Node *) formula->node && !formula->may_fail)
			return (Node *) makeVar(1, 1, exprType(node), exprTypmod(node), exprCollation(node), 0);
	return expression_tree_mutator(node, hide_formulas, formulas);
}

static bool
reads_time_alone(const Expr *filter, const Expr *time)
{
	foreach_ptr(Expr, column, pull_var_clause((Node *) unconstify(Expr *, filter), 0))
		if (!equal(column, time))
			return false;
	return true;
}

/* Returns whether periods can decide it.  In either case its formulas are kept. */
static bool
add_use(TimeUses *uses, Reading *reading, Expr *use, bool is_filter)
{
	List *formulas = NIL;

	reading->is_incomplete = false;
	foreach_ptr(TimeChain, chain, chains_within(&reading->reader, use))
	{
		formulas = list_concat(formulas, formulas_of(reading, chain));
		uses->keys_are_closed &= reading->dimension == NULL;
	}

	bool is_decided = is_filter && formulas != NIL && !reading->is_incomplete &&
					  !has_unknowns(use) && reads_time_alone(use, reading->reader.time) &&
					  filter_is_safe((Expr *) hide_formulas((Node *) use, formulas));
	FormulaSet *set = is_decided ? &uses->bounds : &uses->keys;

	set->formulas = list_concat(set->formulas, formulas);
	return is_decided;
}

static Node *
time_as_parameter(Node *node, void *unused)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, time_as_parameter, NULL);

	Param *parameter = makeNode(Param);

	*parameter =
		(Param){parameter->xpr, PARAM_EXEC, 0, exprType(node), exprTypmod(node), .location = -1};
	return (Node *) parameter;
}

static void
prepare_test(TimeUses *uses, List *filters)
{
	Node *test = time_as_parameter((Node *) filters, NULL);

	fix_opfuncids(test);
	uses->test = ExecInitQual((List *) test, NULL);
	uses->evaluation = CreateStandaloneExprContext();
	uses->evaluation->ecxt_param_exec_vals = palloc0(sizeof(ParamExecData));
}

static void
start_set(FormulaSet *set)
{
	set->values = palloc0(list_length(set->formulas) * sizeof(int64));
	set->lasting = palloc0(list_length(set->formulas) * sizeof(Range));
}

TimeUses *
time_uses_create(const Question *question, int time, DictionarySource dictionary_of,
				 const void *argument)
{
	const Var *var =
		time_var_in(list_make2(question->filters, question->time_uses), question->request, 0, time);

	if (var == NULL)
		return NULL;

	TimeUses *uses = palloc(sizeof(TimeUses));
	Reading reading = {
		question,
		{(const Expr *) var, is_operand, unconstify(ScanRequest *, question->request)},
		dictionary_of,
		.argument = argument};
	List *tests = NIL;

	*uses = (TimeUses){getBaseType(var->vartype), .keys_are_closed = true};
	foreach_ptr(Expr, use, question->time_uses)
		add_use(uses, &reading, question_bind(question, use), false);
	foreach_ptr(Expr, filter, question->filters)
	{
		Expr *bound = time_var_in(filter, question->request, 0, time) != NULL
						  ? question_bind(question, filter)
						  : NULL;

		if (bound == NULL || !add_use(uses, &reading, bound, true))
			continue;
		uses->decided = lappend(uses->decided, filter);
		tests = lappend(tests, bound);
	}
	start_set(&uses->keys);
	start_set(&uses->bounds);
	if (tests != NIL)
		prepare_test(uses, tests);
	return uses;
}

bool
formulas_evaluate(FormulaSet *set, int64 time, int64 *end)
{
	for (int i = 0; i < list_length(set->formulas); i++)
	{
		Plateau plateau;

		if (time < set->lasting[i].start || time >= set->lasting[i].end)
		{
			if (!formula_evaluate(list_nth(set->formulas, i), time, &plateau))
				return false;
			set->values[i] = plateau.value;
			set->lasting[i] = (Range){time, plateau.end};
		}
		*end = Min(*end, set->lasting[i].end);
	}
	return true;
}

bool
time_passes(TimeUses *uses, int64 time, bool isnull)
{
	if (uses->test == NULL)
		return true;
	*uses->evaluation->ecxt_param_exec_vals =
		(ParamExecData){.value = time_to_datum(uses->type, time), .isnull = isnull};
	return ExecQualAndReset(uses->test, uses->evaluation);
}
