/*
 * chain.c
 *	  Finding the calls that lead from a time to what a query makes of it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "calendar/chain.h"
#include "calendar/unit.h"
#include "query/expr.h"

#define EITHER (-1)

/* What a link's input is. */
#define TAKES_TIME 1
#define TAKES_CLOCK 2 /* the type "time" */
#define TAKES_NUMBER 4
#define TAKES_INTERVAL 8

/* Built-in functions and operators go by name, which every version of the server agrees on. */
typedef struct LinkForm
{
	const char *name;
	int takes;
	int input;
	LinkKind kind;
} LinkForm;

static const LinkForm forms[] = {
	{"date_trunc", TAKES_TIME, 1, LINK_TRUNCATE},
	{"date_bin", TAKES_TIME, 1, LINK_BIN},
	{"extract date_part", TAKES_TIME | TAKES_CLOCK | TAKES_INTERVAL, 1, LINK_EXTRACT},
	{"to_char", TAKES_TIME, 0, LINK_FORMAT},
	{"timezone", TAKES_TIME, EITHER, LINK_AT_ZONE},
	{"date", TAKES_TIME, 0, LINK_CAST},
	{"time", TAKES_TIME, 0, LINK_CAST},
	{"timestamp", TAKES_TIME, 0, LINK_CAST},
	{"timestamptz", TAKES_TIME, 0, LINK_CAST},
	{"isfinite", TAKES_TIME, 0, LINK_IS_SET},
	{"+", TAKES_TIME, 0, LINK_PLUS},
	{"date_add", TAKES_TIME, 0, LINK_PLUS},
	{"-", TAKES_TIME, EITHER, LINK_MINUS},
	{"date_subtract", TAKES_TIME, 0, LINK_MINUS},
	{"<@", TAKES_TIME, 0, LINK_IN_RANGE},
	{"@>", TAKES_TIME, 1, LINK_IN_RANGE},
	{"< <= > >= = <>", TAKES_TIME | TAKES_CLOCK, EITHER, LINK_COMPARE},
	{"< <= > >=", TAKES_NUMBER | TAKES_INTERVAL, EITHER, LINK_MONOTONIC},
	{"+ - *", TAKES_NUMBER, EITHER, LINK_MONOTONIC},
	{"/ div floor ceil ceiling round trunc int4 int8 float8 numeric", TAKES_NUMBER, 0,
	 LINK_MONOTONIC},
};

static int
type_class(Oid type)
{
	type = getBaseType(type);
	if (type_is_time(type))
		return TAKES_TIME;
	if (type_is_integer(type) || type == FLOAT8OID || type == NUMERICOID)
		return TAKES_NUMBER;
	return type == TIMEOID ? TAKES_CLOCK : type == INTERVALOID ? TAKES_INTERVAL : 0;
}

static bool
has_word(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = words; (at = strstr(at, word)) != NULL; at++)
		if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
			return true;
	return false;
}

bool
reads_no_column(Expr *expression, void *unused)
{
	return !contain_var_clause((Node *) expression);
}

bool
is_constant_operand(Expr *expression, void *unused)
{
	return IsA(expression, Const);
}

Oid
link_input_type(const Link *link)
{
	return getBaseType(exprType(list_nth(link->arguments, link->input)));
}

/* Sets the name and the arguments, if it is a call of something built in. */
static bool
read_call(Expr *node, Link *link)
{
	*link = (Link){.node = node};
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid < FirstGenbkiObjectId)
	{
		link->name = get_func_name(((FuncExpr *) node)->funcid);
		link->arguments = ((FuncExpr *) node)->args;
	}
	else if ((IsA(node, OpExpr) || IsA(node, DistinctExpr)) &&
			 ((OpExpr *) node)->opno < FirstGenbkiObjectId)
	{
		link->name = get_opname(((OpExpr *) node)->opno);
		link->arguments = ((OpExpr *) node)->args;
	}
	else if (IsA(node, NullTest))
	{
		link->name = "isfinite";
		link->arguments = list_make1(((NullTest *) node)->arg);
	}
	return link->name != NULL;
}

/* Such as interval '1 day' * n, which Rails subtracts to get to the start of a week. */
static bool
is_whole_days(const Expr *expression)
{
	const OpExpr *product = (const OpExpr *) expression;

	if (!IsA(expression, OpExpr) ||
		(product->opfuncid != F_INTERVAL_MUL && product->opfuncid != F_MUL_D_INTERVAL))
		return false;

	int side = product->opfuncid == F_INTERVAL_MUL ? 0 : 1;
	const Const *day = list_nth(product->args, side);
	const FuncExpr *count = list_nth(product->args, 1 - side);

	return IsA(day, Const) && !day->constisnull && DatumGetIntervalP(day->constvalue)->time == 0 &&
		   IsA(count, FuncExpr) && count->funcid == F_FLOAT8_INT4;
}

static bool
reads_more_than_time(Node *node, void *time)
{
	if (node == NULL || IsA(node, Const) || equal(node, time))
		return false;
	return !(IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, RelabelType) ||
			 IsA(node, List) ||
			 (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN)) ||
		   expression_tree_walker(node, reads_more_than_time, time);
}

static bool
has_operands(const ChainReader *reader, const Link *link)
{
	for (int i = 0; i < list_length(link->arguments); i++)
		if (i != link->input && !reader->is_operand(list_nth(link->arguments, i), reader->argument))
			return false;
	return true;
}

static bool
fits_form(const ChainReader *reader, Link *link, const LinkForm *form)
{
	if ((form->input != EITHER && form->input != link->input) ||
		(type_class(link_input_type(link)) & form->takes) == 0)
		return false;
	link->kind = form->kind;
	if (form->kind == LINK_CAST)
		return list_length(link->arguments) == 1;
	if (has_operands(reader, link))
		return true;
	link->kind = LINK_WHOLE_DAYS;
	return (form->kind == LINK_PLUS || form->kind == LINK_MINUS) && link->input == 0 &&
		   link_input_type(link) == TIMESTAMPOID && is_whole_days(lsecond(link->arguments)) &&
		   (reader->time == NULL ||
			!reads_more_than_time(lsecond(link->arguments), unconstify(Expr *, reader->time)));
}

static TimeChain *
chain_of_call(const ChainReader *reader, Link link)
{
	for (const LinkForm *form = forms; form < forms + lengthof(forms); form++)
	{
		if (!has_word(form->name, link.name))
			continue;
		for (link.input = 0; link.input < list_length(link.arguments); link.input++)
		{
			TimeChain *chain = fits_form(reader, &link, form)
								   ? chain_read(reader, list_nth(link.arguments, link.input))
								   : NULL;

			if (chain == NULL)
				continue;
			chain->links = lappend(chain->links, memcpy(palloc(sizeof(Link)), &link, sizeof(Link)));
			return chain;
		}
	}
	return NULL;
}

TimeChain *
chain_read(const ChainReader *reader, Expr *expression)
{
	Expr *node = strip_relabeling(expression);
	bool is_time = equal(node, reader->time);
	TimeChain *chain = NULL;
	Link link;

	check_stack_depth();
	if (!is_time && read_call(node, &link))
		chain = chain_of_call(reader, link);
	if (chain == NULL && reader->time == NULL)
		is_time = type_class(type_of(node)) == TAKES_TIME && contain_var_clause((Node *) node);
	if (!is_time)
		return chain;
	chain = palloc0(sizeof(TimeChain));
	chain->time = node;
	return chain;
}

typedef struct ChainSearch
{
	const ChainReader *reader;
	List *chains;
} ChainSearch;

static bool
find_chains(Node *node, ChainSearch *search)
{
	if (node == NULL)
		return false;

	TimeChain *chain = chain_read(search->reader, (Expr *) node);

	if (chain == NULL)
		return expression_tree_walker(node, find_chains, search);
	search->chains = lappend(search->chains, chain);
	foreach_ptr(Link, link, chain->links)
		if (link->kind == LINK_WHOLE_DAYS)
			find_chains(lsecond(link->arguments), search);
	return false;
}

List *
chains_within(const ChainReader *reader, void *tree)
{
	ChainSearch search = {.reader = reader};

	Assert(reader->time != NULL);
	find_chains(tree, &search);
	return search.chains;
}

static Node *
replace_time(Node *node, void *pair)
{
	if (node != NULL && equal(node, linitial(pair)))
		return lsecond(pair);
	return expression_tree_mutator(node, replace_time, pair);
}

Const *
evaluate_at_time(const Expr *expression, const Expr *time, int64 value)
{
	List *pair =
		list_make2(copyObjectImpl(time), make_time_const(getBaseType(type_of(time)), value));

	return evaluate_constant((Expr *) replace_time(copyObjectImpl(expression), pair));
}
