/*
 * expr.c
 *	  Making and simplifying expressions.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "query/expr.h"

Expr *
make_bigint(int64 value)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
							  true);
}

Expr *
make_null_like(const Expr *expression)
{
	const Node *node = (const Node *) expression;

	return (Expr *) makeNullConst(exprType(node), exprTypmod(node), exprCollation(node));
}

Expr *
make_call(Oid function, List *arguments)
{
	return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

Expr *
make_null_test(Expr *argument, NullTestType test)
{
	NullTest *node = makeNode(NullTest);

	node->arg = argument;
	node->nulltesttype = test;
	node->location = -1;
	return (Expr *) node;
}

Expr *
make_comparison(Expr *column, int16 strategy, Const *value)
{
	TypeCacheEntry *type = lookup_type_cache(exprType((Node *) column), TYPECACHE_BTREE_OPFAMILY);
	Oid collation = exprCollation((Node *) column);
	Oid operator=
		get_opfamily_member(type->btree_opf, type->btree_opintype, value->consttype, strategy);
	Node *left =
		applyRelabelType(copyObjectImpl(column), type->btree_opintype,
						 type->btree_opintype == type->type_id ? exprTypmod((Node *) column) : -1,
						 collation, COERCE_IMPLICIT_CAST, -1, false);

	return make_opclause(operator, BOOLOID, false, (Expr *) left, (Expr *) value, InvalidOid,
						 collation);
}

Expr *
make_if(Expr *condition, Expr *then, Expr *otherwise)
{
	Assert(condition == NULL || getBaseType(type_of(condition)) == BOOLOID);
	if (condition == NULL)
		return then;

	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *arm = makeNode(CaseWhen);

	arm->expr = condition;
	arm->result = then;
	arm->location = -1;
	choice->casetype = type_of(then);
	choice->casecollid = exprCollation((Node *) then);
	choice->args = list_make1(arm);
	choice->defresult = otherwise != NULL ? otherwise : make_null_like(then);
	choice->location = -1;
	return (Expr *) choice;
}

Expr *
make_coalesce(List *arguments)
{
	Assert(arguments != NIL);

	CoalesceExpr *node = makeNode(CoalesceExpr);

	node->coalescetype = exprType(linitial(arguments));
	node->coalescecollid = exprCollation(linitial(arguments));
	node->args = arguments;
	node->location = -1;
	return (Expr *) node;
}

Expr *
make_and_then(Expr *first, Expr *second)
{
	return second == NULL ? first : make_if(first, second, (Expr *) makeBoolConst(false, false));
}

Expr *
make_cast(Expr *value, Oid type)
{
	Node *cast = coerce_to_target_type(NULL, (Node *) value, type_of(value), type, -1,
									   COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);

	if (cast == NULL)
		elog(ERROR, "no cast from type %u to type %u", type_of(value), type);
	return (Expr *) cast;
}

Expr *
strip_relabeling(const Expr *expression)
{
	while (IsA(expression, RelabelType))
		expression = ((const RelabelType *) expression)->arg;
	return unconstify(Expr *, expression);
}

bool
type_is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

bool
function_is_opaque(Oid function, void *unused)
{
	if (function < FirstNormalObjectId)
		return false;

	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

	if (row == NULL)
		elog(ERROR, "cache lookup failed for function %u", function);

	Oid language = ((Form_pg_proc) GETSTRUCT(row))->prolang;

	ReleaseSysCache(row);
	return language != ClanguageId && language != INTERNALlanguageId;
}

PlannerInfo *
folder_create(ParamListInfo parameters)
{
	PlannerInfo *folder = makeNode(PlannerInfo);

	folder->glob = makeNode(PlannerGlobal);
	folder->glob->boundParams = parameters;
	folder->parse = makeNode(Query);
	folder->planner_cxt = CurrentMemoryContext;
	return folder;
}

/* A COALESCE of one argument is how flatten.c shields an expression. */
static Node *
unshield(Node *node, void *unused)
{
	if (node != NULL && IsA(node, CoalesceExpr) && list_length(((CoalesceExpr *) node)->args) == 1)
		return unshield(linitial(((CoalesceExpr *) node)->args), NULL);
	return expression_tree_mutator(node, unshield, NULL);
}

Expr *
fold_expression(PlannerInfo *folder, const Expr *expression)
{
	return (Expr *) eval_const_expressions(folder,
										   unshield((Node *) unconstify(Expr *, expression), NULL));
}

Const *
evaluate_constant(Expr *expression)
{
	const Node *node = (const Node *) expression;

	return (Const *) (IsA(node, Const) ? expression
									   : evaluate_expr(expression, exprType(node), exprTypmod(node),
													   exprCollation(node)));
}

List *
fold_conditions(PlannerInfo *folder, const List *conditions)
{
	List *folded = NIL;

	foreach_ptr(Expr, condition, conditions)
		folded = list_concat(folded, make_ands_implicit(canonicalize_qual(
										 fold_expression(folder, condition), false)));
	return folded;
}

typedef struct VarVisit
{
	Index depth;
	void (*visit)(Var *var, void *argument);
	void *argument;
} VarVisit;

static bool
walk_to_vars(Node *node, VarVisit *walk)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == walk->depth)
		walk->visit((Var *) node, walk->argument);
	if (!IsA(node, Query))
		return expression_tree_walker(node, walk_to_vars, walk);
	walk->depth++;
	query_tree_walker((Query *) node, walk_to_vars, walk, 0);
	walk->depth--;
	return false;
}

void
visit_vars(Node *node, void (*visit)(Var *var, void *argument), void *argument)
{
	walk_to_vars(node, &(VarVisit){0, visit, argument});
}

static void
add_relation(Var *var, void *relations)
{
	*(Relids *) relations = bms_add_member(*(Relids *) relations, var->varno);
}

Relids
relations_read(const void *node)
{
	Relids relations = NULL;

	visit_vars(unconstify(void *, node), add_relation, &relations);
	return relations;
}

static bool
reads_elsewhere(Node *node, Relids relations)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varlevelsup > 0 || !bms_is_member(((Var *) node)->varno, relations);
	return IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   reads_changed_row(node) || expression_tree_walker(node, reads_elsewhere, relations);
}

bool
reads_only(const void *expression, Relids relations)
{
	return !reads_elsewhere(unconstify(void *, expression), relations);
}

static void
renumber(Var *var, void *numbers)
{
	Assert(((const int *) numbers)[var->varno] > 0);
	var->varno = ((const int *) numbers)[var->varno];
	var->varnosyn = var->varno;
	var->varattnosyn = var->varattno;
}

void *
renumber_vars(const void *node, const int *numbers)
{
	void *copy = copyObjectImpl(node);

	visit_vars(copy, renumber, unconstify(int *, numbers));
	return copy;
}

Expr *
make_boolean_test(Expr *condition, BoolTestType type)
{
	BooleanTest *test = makeNode(BooleanTest);

	*test = (BooleanTest){test->xpr, condition, type, -1};
	return (Expr *) test;
}

bool
conditions_imply(List *known, Expr *condition)
{
	return known != NIL && !contain_mutable_functions((Node *) condition) &&
		   predicate_implied_by(list_make1(condition), known, false);
}

static bool
find_subplan_to_come(Node *node, void *unused)
{
	if (node != NULL && IsA(node, SubLink))
		return (((SubLink *) node)->subLinkType != EXPR_SUBLINK &&
				((SubLink *) node)->subLinkType != ARRAY_SUBLINK &&
				((SubLink *) node)->subLinkType != EXISTS_SUBLINK) ||
			   relations_read(node) != NULL;
	return expression_tree_walker(node, find_subplan_to_come, NULL);
}

bool
has_subplan_to_come(Node *expression)
{
	return find_subplan_to_come(expression, NULL);
}

Expr *
make_aggregate(Oid function, Expr *argument)
{
	Aggref *aggregate = makeNode(Aggref);

	aggregate->aggfnoid = function;
	aggregate->aggtype = get_func_rettype(function);
	aggregate->aggargtypes = list_make1_oid(type_of(argument));
	aggregate->args = list_make1(makeTargetEntry(argument, 1, NULL, false));
	aggregate->aggkind = AGGKIND_NORMAL;
	aggregate->aggsplit = AGGSPLIT_SIMPLE;
	aggregate->aggno = aggregate->aggtransno = aggregate->location = -1;
	return (Expr *) aggregate;
}

static double
rows_counted(PlannerInfo *folder, const Node *clause)
{
	const Const *count = (const Const *) fold_expression(folder, (const Expr *) clause);

	return IsA(count, Const) && !count->constisnull ? (double) DatumGetInt64(count->constvalue)
													: INFINITY;
}

double
rows_wanted(PlannerInfo *folder, const Query *level)
{
	if (level->limitCount == NULL)
		return INFINITY;
	return rows_counted(folder, level->limitCount) +
		   (level->limitOffset != NULL ? rows_counted(folder, level->limitOffset) : 0);
}
