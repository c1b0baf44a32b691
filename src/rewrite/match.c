/*
 * match.c
 *	  A level's expressions, as the absorbed tables give them.
 */
#include "postgres.h"

#include "rewrite/rewriteManip.h"

#include "query/expr.h"
#include "rewrite/match.h"

Expr *
in_model_terms(const Match *match, const Expr *expression)
{
	return reads_only(expression, match->absorbed) ? renumber_vars(expression, match->numbers)
												   : NULL;
}

static Node *
guard_var(Var *var, replace_rte_variables_context *context)
{
	Expr *guard = copyObjectImpl(context->callback_arg);

	if (var->varlevelsup > 0)
		IncrementVarSublevelsUp((Node *) guard, (int) var->varlevelsup, 0);
	return (Node *) make_if(guard, (Expr *) copyObject(var), NULL);
}

/* A guard reads earlier lookups as they are after their own guards, so those go first. */
Expr *
prepare_expression(const Match *match, const Expr *expression)
{
	Node *prepared = (Node *) fold_expression(match->folder, expression);

	for (int source = 1; source < match->model->source_count; source++)
	{
		bool has_sublinks = false;
		int relation = -1;

		if (match->guards[source] == NULL)
			continue;
		while (match->numbers[relation = bms_next_member(match->absorbed, relation)] != source + 1)
			continue;
		prepared = replace_rte_variables(prepared, relation, 0, guard_var, match->guards[source],
										 &has_sublinks);
	}
	return (Expr *) prepared;
}
