/*
 * shape.c
 *	  The text of a query, without anything in it that could be somebody's data.
 *
 * Whatever reads no column becomes a parameter, such as 'ann@example.com' or now() - '1 day'.  A
 * constant stays only where it says how to compute, and not what to look for: the unit of a
 * date_trunc(), a zone, a format, a factor, a shift of time, a key of JSON, a LIMIT, or 0 and 1.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "miscadmin.h"

#include "base/compat.h"
#include "base/literals.h"
#include "base/role.h"
#include "workload/harmless.h"
#include "workload/shape.h"
#include "workload/labels.h"
#include "query/expr.h"
#include "query/flatten.h"

#define MAX_WORD 40
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Past so many, a text would not fit where it is kept. */
#define MAX_VALUES 500

/* Equal values get one parameter, so that a grouped expression still equals its copies. */
typedef struct Values
{
	List *replaced;
	List *kept; /* Consts, by address */
	PlannerInfo *folder;
} Values;

static bool
reads_rows(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return ((Param *) node)->paramkind != PARAM_EXTERN;
	return IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   IsA(node, WindowFunc) || IsA(node, SubLink) || IsA(node, CaseTestExpr) ||
		   (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset) ||
		   expression_tree_walker(node, reads_rows, NULL);
}

static bool
is_value(Node *node)
{
	switch (nodeTag(node))
	{
		case T_ArrayCoerceExpr:
		case T_ArrayExpr:
		case T_CoalesceExpr:
		case T_CoerceToDomain:
		case T_CoerceViaIO:
		case T_Const:
		case T_FuncExpr:
		case T_OpExpr:
		case T_Param:
		case T_RelabelType:
		case T_SQLValueFunction:
			return get_typtype(exprType(node)) != TYPTYPE_PSEUDO && !reads_rows(node, NULL);
		default:
			return false;
	}
}

/* NULL unless the node is a constant, but for casts that the parser has added. */
static Const *
constant_of(Node *node)
{
	node = strip_implicit_coercions(node);
	return node != NULL && IsA(node, Const) ? (Const *) node : NULL;
}

static char *
text_of(const Const *constant)
{
	return value_text(constant->constvalue, constant->consttype);
}

static bool
is_trivial(const Const *constant)
{
	if (constant->constisnull || constant->consttype == BOOLOID)
		return true;
	return (constant->consttype == INT4OID || constant->consttype == NUMERICOID) &&
		   (strcmp(text_of(constant), "0") == 0 || strcmp(text_of(constant), "1") == 0 ||
			strcmp(text_of(constant), "1.0") == 0);
}

static bool
is_word(const Const *constant, const char *letters)
{
	const char *text = constant->consttype == TEXTOID || constant->consttype == VARCHAROID
						   ? text_of(constant)
						   : NULL;

	return text != NULL && strlen(text) <= MAX_WORD && strspn(text, letters) == strlen(text);
}

/* "name" is that of the function or the operator that the constant is an argument of. */
static bool
says_how(const char *name, const Const *constant)
{
	static const char *const words[][2] = {
		{"date_trunc", LOWER UPPER "_/"},
		{"date_part", LOWER UPPER},
		{"extract", LOWER UPPER},
		{"timezone", LOWER UPPER "_/+-:012345"},
		{"to_char", "YMDHIWQSFNTHAOyonaditmhqwse 0124-/:.,\""},
		{"->", LOWER "_"},
		{"->>", LOWER "_"},
	};
	static const char *const numbers[] = {"*", "/", "%", "round", "trunc"};

	if (strcmp(name, "date_bin") == 0)
		return true;
	if (constant->consttype == INTERVALOID)
		return strcmp(name, "+") == 0 || strcmp(name, "-") == 0 || strcmp(name, "*") == 0 ||
			   strcmp(name, "timezone") == 0;
	for (size_t i = 0; i < lengthof(words); i++)
		if (strcmp(name, words[i][0]) == 0)
			return is_word(constant, words[i][1]);
	for (size_t i = 0; i < lengthof(numbers); i++)
		if (strcmp(name, numbers[i]) == 0)
			return strlen(text_of(constant)) <= strlen("86400.0");
	return false;
}

/* Drivers bind even the unit of a date_trunc(), so such a parameter gives way to its value. */
static void
keep_arguments(Values *values, const char *name, List *arguments)
{
	ListCell *cell;

	foreach(cell, arguments)
	{
		Node *argument = lfirst(cell);

		if (IsA(strip_implicit_coercions(argument), Param))
			argument = (Node *) fold_expression(values->folder, (Expr *) argument);

		Const *constant = constant_of(argument);

		if (constant == NULL || constant->constisnull || !says_how(name, constant))
			continue;
		lfirst(cell) = argument;
		values->kept = lappend(values->kept, constant);
	}
}

static Node *
parameter_for(Values *values, Node *value)
{
	Param *parameter = makeNode(Param);
	Oid type = getBaseType(exprType(value));
	int number = 0;

	while (number < list_length(values->replaced) &&
		   (number >= MAX_VALUES || !equal(list_nth(values->replaced, number), value)))
		number++;
	if (number == list_length(values->replaced))
		values->replaced = lappend(values->replaced, value);
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = number + 1;
	parameter->paramtype = type;
	parameter->paramtypmod = -1;
	return (Node *) makeRelabelType((Expr *) parameter, type, -1, exprCollation(value),
									COERCE_EXPLICIT_CAST);
}

/* An expanded view is a subquery without an alias, and perhaps with other names than the view's. */
static void
spell_out(RangeTblEntry *entry)
{
	int column = 0;

	entry->securityQuals = NIL;
	if (entry->rtekind != RTE_SUBQUERY)
		return;
	if (entry->alias == NULL)
		entry->alias = makeAlias(entry->eref->aliasname, NIL);
	foreach_node(TargetEntry, output, entry->subquery->targetList)
		if (!output->resjunk && column < list_length(entry->eref->colnames))
			output->resname = strVal(list_nth(entry->eref->colnames, column++));
}

static Node *without_values(Node *node, Values *values);

static Query *
query_without_values(const Query *query, Values *values)
{
	Query level = *query;

	level.withCheckOptions = NIL;
	foreach_node(RangeTblEntry, entry, level.rtable)
		spell_out(entry);
	if (constant_of(level.limitCount) != NULL)
		values->kept = lappend(values->kept, constant_of(level.limitCount));
	return query_tree_mutator(&level, without_values, values, 0);
}

static Node *
without_values(Node *node, Values *values)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_without_values((Query *) node, values);
	if (is_value(node) || IsA(node, Const))
	{
		Const *constant = constant_of(node);

		return constant != NULL && (is_trivial(constant) || list_member_ptr(values->kept, constant))
				   ? node
				   : parameter_for(values, node);
	}
	if (IsA(node, FuncExpr))
		keep_arguments(values, get_func_name(((FuncExpr *) node)->funcid),
					   ((FuncExpr *) node)->args);
	else if (IsA(node, OpExpr))
		keep_arguments(values, get_opname(((OpExpr *) node)->opno), ((OpExpr *) node)->args);
	return expression_tree_mutator(node, without_values, values);
}

char *
shape_text(Query *query, ParamListInfo parameters)
{
	labels_remove(query);

	Query *shape = query_without_values(query, &(Values){.folder = folder_create(parameters)});
	List *tables = NIL;

	if (!query_is_harmless(shape, &tables) || tables == NIL)
		return NULL;

	int level = NewGUCNestLevel();

	set_until_restored("search_path", "pg_catalog, pg_temp");
	set_until_restored("DateStyle", "ISO");
	set_until_restored("IntervalStyle", "postgres");

	char *text = pg_get_querydef(shape, false);

	AtEOXact_GUC(false, level);
	return text;
}

/* A WITH query is not followed, so this may miss a table. */
static bool
reads_table(const Query *level)
{
	check_stack_depth();
	foreach_node(RangeTblEntry, entry, level->rtable)
		if ((entry->rtekind == RTE_RELATION && entry->inFromCl) ||
			(entry->rtekind == RTE_SUBQUERY && !is_grouping_level(entry->subquery) &&
			 reads_table(entry->subquery)))
			return true;
	return false;
}

static bool
count_groupings(Node *node, int *count)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, count_groupings, count);
	*count += is_grouping_level((Query *) node) && reads_table((Query *) node);
	return query_tree_walker((Query *) node, count_groupings, count, 0);
}

int
table_groupings(Query *query)
{
	int count = 0;

	(void) count_groupings((Node *) query, &count);
	return count;
}
