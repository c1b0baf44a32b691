/*
 * expr.h
 *	  Making and simplifying expressions.
 */
#ifndef CUBOID_EXPR_H
#define CUBOID_EXPR_H

#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"

#define type_of(expression) exprType((const Node *) (expression))

extern Expr *make_bigint(int64 value);
extern Expr *make_null_like(const Expr *expression);

/* Of a function that takes exactly these types, and has no use for a collation. */
extern Expr *make_call(Oid function, List *arguments);

/* Likewise. */
extern Expr *make_aggregate(Oid function, Expr *argument);

/* Tests the value itself, even if it is a row. */
extern Expr *make_null_test(Expr *argument, NullTestType test);

extern Expr *make_boolean_test(Expr *condition, BoolTestType type);

/* By a B-tree strategy of the column's type. */
extern Expr *make_comparison(Expr *column, int16 strategy, Const *value);

/* CASE, with NULL for a missing "otherwise".  With no condition it is just "then". */
extern Expr *make_if(Expr *condition, Expr *then, Expr *otherwise);
extern Expr *make_coalesce(List *arguments);

/* Either may be NULL, for true.  The second is evaluated only if the first holds. */
extern Expr *make_and_then(Expr *first, Expr *second);

/* By the built-in cast between two types, which must exist. */
extern Expr *make_cast(Expr *value, Oid type);

extern Expr *strip_relabeling(const Expr *expression);
extern bool type_is_integer(Oid type);

/* Whether a user wrote its body, which may then do anything.  For check_functions_in_node(). */
extern bool function_is_opaque(Oid function, void *unused);

/* What folding needs.  It collects the functions that were inlined, which a plan depends on. */
extern PlannerInfo *folder_create(ParamListInfo parameters);

/*
 * A copy with constants folded and SQL functions inlined, which raises the error of any constant
 * that fails.  The folder may be NULL.
 */
extern Expr *fold_expression(PlannerInfo *folder, const Expr *expression);

/* The present value of an expression that reads no column and no parameter. */
extern Const *evaluate_constant(Expr *expression);

/* Folds a list of conditions, and splits those that are ANDs. */
extern List *fold_conditions(PlannerInfo *folder, const List *conditions);

/* Calls "visit" for each Var of this query level, inside subqueries too. */
extern void visit_vars(Node *node, void (*visit)(Var *var, void *argument), void *argument);

/* The varnos of those Vars.  NULL does not mean constant: see reads_only(). */
extern Relids relations_read(const void *node);

/*
 * Whether one row of these relations is enough to compute it, given the statement's parameters.  It
 * then means the same in a query of its own.
 */
extern bool reads_only(const void *expression, Relids relations);

/* A copy in which each varno is replaced by numbers[varno], which must be set. */
extern void *renumber_vars(const void *node, const int *numbers);

extern bool conditions_imply(List *known, Expr *condition);

/* Whether it has a subquery that the planner will not make a parameter of. */
extern bool has_subplan_to_come(Node *expression);

/* Its LIMIT plus its OFFSET; infinite if that is not known.  The folder may be NULL. */
extern double rows_wanted(PlannerInfo *folder, const Query *level);

#endif
