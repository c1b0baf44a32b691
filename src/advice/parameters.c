/*
 * parameters.c
 *	  Parsing a text whose constants were replaced by parameters, as pg_stat_statements does.
 *
 * The grammar takes a string in places where it takes no parameter, as in "interval $1".  So each
 * parameter goes through the parser as a string, a "placeholder", and is put back in the tree.
 *
 * The copies of a grouped expression were equal, but each has parameters of its own or has kept its
 * literals.  They are made equal again, which also recovers those literals.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/scanner.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"

#include "advice/parameters.h"
#include "base/compat.h"

#define PLACEHOLDER "parameter $"

StaticAssertDecl(sizeof(ParamRef) <= sizeof(A_Const), "a parameter must fit in its placeholder");

typedef struct Level
{
	List *constants; /* of the whole statement */
	List *grouped;
} Level;

static char *
with_placeholders(const char *text)
{
	core_yy_extra_type extra;
	core_yyscan_t scanner = scanner_init(text, &extra, &ScanKeywords, ScanKeywordTokens);
	core_YYSTYPE value;
	StringInfoData result;
	int copied = 0;

	extra.escape_string_warning = false;
	initStringInfo(&result);
	for (int start; core_yylex(&value, &start, scanner) != 0;)
	{
		int digits = text[start] == '$' ? (int) strspn(text + start + 1, "0123456789") : 0;

		if (digits == 0)
			continue;
		appendBinaryStringInfo(&result, text + copied, start - copied);
		appendStringInfo(&result, " '" PLACEHOLDER "%d'", value.ival);
		copied = start + 1 + digits;
	}
	scanner_finish(scanner);
	appendStringInfoString(&result, text + copied);
	return result.data;
}

static bool
is_placeholder(const A_Const *constant)
{
	return !constant->isnull && IsA(&constant->val, String) &&
		   strncmp(constant->val.sval.sval, PLACEHOLDER, strlen(PLACEHOLDER)) == 0;
}

static bool
collect_constants(Node *node, List **constants)
{
	if (node != NULL && IsA(node, A_Const))
		*constants = lappend(*constants, node);
	return raw_expression_tree_walker(node, collect_constants, constants);
}

static List *
constants_of(Node *node)
{
	List *constants = NIL;

	collect_constants(node, &constants);
	return constants;
}

/* Gives a placeholder the value, wherever it stands among the constants. */
static void
substitute(List *constants, A_Const placeholder, A_Const value)
{
	foreach_ptr(A_Const, constant, constants)
		if (equal(constant, &placeholder))
			*constant = value;
}

/* Whether some values of their parameters would make them equal. */
static bool
could_be_equal(const Node *a, const Node *b)
{
	if (nodeTag(a) != nodeTag(b))
		return false;

	Node *left = copyObjectImpl(a);
	Node *right = copyObjectImpl(b);
	List *lefts = constants_of(left);
	List *rights = constants_of(right);
	ListCell *x;
	ListCell *y;

	forboth(x, lefts, y, rights)
	{
		if (is_placeholder(lfirst(x)) || is_placeholder(lfirst(y)))
			*(A_Const *) lfirst(x) = *(A_Const *) lfirst(y);
	}
	return equal(left, right);
}

static void
make_equal(const Level *level, Node *a, Node *b)
{
	List *lefts = constants_of(a);
	List *rights = constants_of(b);

	for (int i = 0; i < list_length(lefts); i++)
	{
		const A_Const *x = list_nth(lefts, i);
		const A_Const *y = list_nth(rights, i);

		if (is_placeholder(x))
			substitute(level->constants, *x, *y);
		else if (is_placeholder(y))
			substitute(level->constants, *y, *x);
	}
}

static bool
is_aggregate_call(const Node *node)
{
	const FuncCall *call = (const FuncCall *) node;

	if (!IsA(node, FuncCall) || call->over != NULL)
		return false;

	FuncCandidateList found =
		FuncnameGetCandidates(call->funcname, -1, NIL, false, false, false, true);

	return found != NULL && get_func_prokind(found->oid) == PROKIND_AGGREGATE;
}

/* What an aggregate reads need not be grouped, so a likeness there means nothing. */
static bool
restore_copies(Node *node, Level *level)
{
	CHECK_FOR_INTERRUPTS();
	if (node == NULL || IsA(node, A_Const) || IsA(node, SelectStmt) || is_aggregate_call(node) ||
		list_member(level->grouped, node))
		return false;
	foreach_ptr(Node, grouped, level->grouped)
	{
		if (!could_be_equal(node, grouped))
			continue;
		make_equal(level, node, grouped);
		return false;
	}
	return raw_expression_tree_walker(node, restore_copies, level);
}

static bool
names_target(Node *item, const ResTarget *target, int position)
{
	A_Const *number = (A_Const *) item;

	if (IsA(item, A_Const))
		return !number->isnull && IsA(&number->val, Integer) && number->val.ival.ival == position;
	return IsA(item, ColumnRef) && target->name != NULL &&
		   equal(((const ColumnRef *) item)->fields, list_make1(makeString(target->name)));
}

/* The expressions that the items of a GROUP BY or a DISTINCT ON stand for. */
static List *
expressions_of(List *items, List *targets)
{
	List *expressions = NIL;

	check_stack_depth();
	foreach_ptr(Node, item, items)
	{
		int position = 0;

		if (IsA(item, GroupingSet))
			expressions =
				list_concat(expressions, expressions_of(((GroupingSet *) item)->content, targets));
		else if (IsA(item, RowExpr))
			expressions =
				list_concat(expressions, expressions_of(((RowExpr *) item)->args, targets));
		else
			expressions = lappend(expressions, item);
		foreach_node(ResTarget, target, targets)
			if (names_target(item, target, ++position))
				expressions = lappend(expressions, target->val);
	}
	return expressions;
}

static List *
grouped_by(const SelectStmt *select)
{
	List *grouped = expressions_of(select->groupClause, select->targetList);

	if (select->distinctClause != NIL && linitial(select->distinctClause) != NULL)
		return list_concat(grouped, expressions_of(select->distinctClause, select->targetList));
	if (select->distinctClause != NIL && grouped == NIL)
		foreach_node(ResTarget, target, select->targetList)
			grouped = lappend(grouped, target->val);
	return grouped;
}

static bool
restore_levels(Node *node, List *constants)
{
	if (node != NULL && IsA(node, SelectStmt))
	{
		const SelectStmt *select = (SelectStmt *) node;

		restore_copies((Node *) list_make4(select->targetList, select->havingClause,
										   select->windowClause, select->sortClause),
					   &(Level){constants, grouped_by(select)});
	}
	return raw_expression_tree_walker(node, restore_levels, constants);
}

/* In place, since raw trees have a walker but no mutator. */
static void
restore_parameters(List *constants)
{
	foreach_ptr(A_Const, constant, constants)
	{
		if (!is_placeholder(constant))
			continue;

		int number = (int) strtol(constant->val.sval.sval + strlen(PLACEHOLDER), NULL, 10);

		*(ParamRef *) constant = (ParamRef){.type = T_ParamRef, .number = number, .location = -1};
	}
}

List *
parse_normalized(const char *text)
{
	List *statements = NIL;

	/* The grammar may put one node in two places, and a copy does not. */
	foreach_node(RawStmt, statement, copyObjectImpl(pg_parse_query(with_placeholders(text))))
	{
		Node *tree = statement->stmt;

		if (!IsA(tree, SelectStmt) && !IsA(tree, InsertStmt) && !IsA(tree, UpdateStmt) &&
			!IsA(tree, DeleteStmt) && !IsA(tree, MergeStmt))
			continue;

		List *constants = constants_of(tree);

		restore_levels(tree, constants);
		restore_parameters(constants);
		statement->stmt_location = statement->stmt_len = 0; /* they are not those of the text */
		statements = lappend(statements, statement);
	}
	return statements;
}
