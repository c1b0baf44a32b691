/*
 * question.c
 *	  A request together with the values that it is asked for.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "query/expr.h"
#include "scan/question.h"

static Node *
bind_parameters(Node *node, const Question *question)
{
	Param *parameter = (Param *) node;
	Datum value;
	bool isnull;

	if (node == NULL || !IsA(node, Param) || parameter->paramkind == PARAM_SUBLINK ||
		!question->evaluate((Expr *) node, question->argument, &value, &isnull))
		return expression_tree_mutator(node, bind_parameters, unconstify(Question *, question));

	int16 length;
	bool by_value;

	get_typlenbyval(parameter->paramtype, &length, &by_value);
	return (Node *) makeConst(parameter->paramtype, parameter->paramtypmod, parameter->paramcollid,
							  length, isnull ? 0 : datumCopy(value, by_value, length), isnull,
							  by_value);
}

void *
question_bind(const Question *question, const void *tree)
{
	return bind_parameters(unconstify(void *, tree), question);
}

static bool
is_unknown(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	return IsA(node, Param) || IsA(node, SubLink) || IsA(node, SubPlan) ||
		   IsA(node, AlternativeSubPlan) || (IsA(node, Var) && ((Var *) node)->varlevelsup > 0) ||
		   expression_tree_walker(node, is_unknown, NULL);
}

bool
has_unknowns(const void *tree)
{
	return is_unknown(unconstify(void *, tree), NULL);
}

typedef struct TimeSearch
{
	const ScanRequest *request;
	int relation;
	int time;
	Var *found;
} TimeSearch;

static void
note_time(Var *var, void *argument)
{
	TimeSearch *search = argument;

	if ((search->relation == 0 || var->varno == search->relation) &&
		column_of(search->request, var)->kind == SCAN_TIME &&
		column_of(search->request, var)->number == search->time)
		search->found = var;
}

Var *
time_var_in(const void *tree, const ScanRequest *request, int relation, int time)
{
	TimeSearch search = {request, relation, .time = time};

	visit_vars(unconstify(void *, tree), note_time, &search);
	return search.found;
}

Var *
operand_dimension(const ScanRequest *request, Expr *operand)
{
	const CoalesceExpr *choice = (const CoalesceExpr *) (operand = strip_relabeling(operand));

	if (IsA(operand, CoalesceExpr) && list_length(choice->args) == 2 &&
		IsA(lsecond(choice->args), Const))
		operand = strip_relabeling(linitial(choice->args));
	return IsA(operand, Var) && ((Var *) operand)->varlevelsup == 0 &&
				   column_of(request, (Var *) operand)->kind == SCAN_DIMENSION
			   ? (Var *) operand
			   : NULL;
}

/* Such as the value that a CASE tests, or a row of the subquery that IN compares with. */
static bool
needs_surroundings(Node *node, void *unused)
{
	if (node == NULL || IsA(node, SubLink))
		return false;
	return IsA(node, CaseTestExpr) || IsA(node, WindowFunc) || IsA(node, Aggref) ||
		   IsA(node, GroupingFunc) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK) ||
		   expression_tree_walker(node, needs_surroundings, NULL);
}

bool
is_time_operand(Expr *operand, const ScanRequest *request, int relation)
{
	/* A finished plan's Vars have no relation's number. */
	Relids read = relation != 0 ? relations_read(operand) : NULL;

	if (read != NULL || contain_var_clause((Node *) operand))
		return (relation == 0 || bms_equal(read, bms_make_singleton(relation))) &&
			   operand_dimension(request, operand) != NULL;
	return !needs_surroundings((Node *) operand, NULL) && !expression_returns_set((Node *) operand);
}
