/*
 * harmless.c
 *	  What one role's query may consist of, if another role is to work with it.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "catalog/dependency.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "catalog/pg_inherits.h"
#include "utils/acl.h"

#include "base/compat.h"
#include "base/literals.h"
#include "base/table.h"
#include "workload/harmless.h"
#include "base/role.h"

static bool
is_built_in(Oid object)
{
	return object < FirstGenbkiObjectId;
}

static bool
is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; name != NULL && i < count; i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static bool
is_our_aggregate(Oid function)
{
	return get_func_prokind(function) == PROKIND_AGGREGATE &&
		   getExtensionOfObject(ProcedureRelationId, function) ==
			   get_extension_oid("cuboid", false);
}

/* These are stable because the text of a value may depend on settings. */
static bool
only_formats(Oid function)
{
	static const char *const names[] = {"anytextcat",
										"array_to_json",
										"array_to_string",
										"concat",
										"concat_ws",
										"format",
										"json_agg",
										"json_build_array",
										"json_build_object",
										"json_object_agg",
										"jsonb_agg",
										"jsonb_build_array",
										"jsonb_build_object",
										"jsonb_object_agg",
										"row_to_json",
										"textanycat",
										"to_char",
										"to_json",
										"to_jsonb"};

	return is_among(get_func_name(function), names, lengthof(names));
}

static bool
is_about_time(Oid function)
{
	Oid *arguments;
	int count;
	bool is_time =
		TypeCategory(get_func_signature(function, &arguments, &count)) == TYPCATEGORY_DATETIME;

	for (int i = 0; i < count; i++)
		is_time |= TypeCategory(arguments[i]) == TYPCATEGORY_DATETIME;
	return is_time;
}

/* A function of a time is stable only for its zone.  Other stable ones may run a query. */
static bool
may_do_harm(Oid function, void *unused)
{
	char volatility = func_volatile(function);

	if (!is_built_in(function))
		return !is_our_aggregate(function);
	return volatility == PROVOLATILE_VOLATILE ||
		   (volatility == PROVOLATILE_STABLE && !is_about_time(function) &&
			!only_formats(function));
}

/* The planner may evaluate to_json() of a constant, which calls the cast that its type has. */
static bool
may_have_json_cast(Oid type)
{
	Oid function;

	check_stack_depth();
	type = getBaseType(type);
	if (is_built_in(type))
		return false;
	if (type_is_array(type))
		return may_have_json_cast(get_element_type(type));
	return type_is_rowtype(type) ||
		   find_coercion_pathway(JSONOID, type, COERCION_EXPLICIT, &function) == COERCION_PATH_FUNC;
}

static bool
is_users_table(Oid relid)
{
	char kind = get_rel_relkind(relid);
	const char *schema = get_namespace_name(get_rel_namespace(relid));

	return (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE) &&
		   relid >= FirstNormalObjectId && get_rel_persistence(relid) != RELPERSISTENCE_TEMP &&
		   strcmp(schema, CATALOG_SCHEMA) != 0 && strcmp(schema, DATA_SCHEMA) != 0;
}

static bool
is_harmful_entry(const RangeTblEntry *entry, List **tables)
{
	if (entry->rtekind != RTE_RELATION)
		return entry->rtekind == RTE_NAMEDTUPLESTORE || entry->rtekind == RTE_TABLEFUNC;

	/* Version 15 leaves such entries of a view in its expansion. */
	if (!entry->inFromCl)
		return false;
	*tables = list_append_unique_oid(*tables, entry->relid);
	return entry->tablesample != NULL || !is_users_table(entry->relid);
}

/* Reading a value of a user's type from text may run the checks of a domain. */
static bool
finds_harm(Node *node, List **tables)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		Query *query = (Query *) node;

		return query->commandType != CMD_SELECT || query->rowMarks != NIL ||
			   query_tree_walker(query, finds_harm, tables, QTW_EXAMINE_RTES_BEFORE);
	}
	if (IsA(node, RangeTblEntry))
		return is_harmful_entry((const RangeTblEntry *) node, tables);
	if (IsA(node, Param))
		return may_have_json_cast(exprType(node));
	if (IsA(node, CoerceToDomain) ||
		(IsA(node, CoerceViaIO) ? !is_built_in(exprType(node))
								: check_functions_in_node(node, may_do_harm, NULL)))
		return true;
	return expression_tree_walker(node, finds_harm, tables);
}

bool
query_is_harmless(Query *query, List **tables)
{
	return !finds_harm((Node *) query, tables);
}

/* NaN unless it is a constant. */
static double
number_of(Node *node)
{
	const Const *constant = (const Const *) strip_implicit_coercions(node);

	if (!IsA(constant, Const) || constant->constisnull)
		return NAN;
	return strtod(value_text(constant->constvalue, constant->consttype), NULL);
}

/* A cast that the parser would make unasked loses nothing. */
static bool
is_widening(const FuncExpr *call)
{
	Oid from = call->args != NIL ? exprType(linitial(call->args)) : InvalidOid;

	return call->funcformat != COERCE_EXPLICIT_CALL && list_length(call->args) == 1 &&
		   can_coerce_type(1, &from, &call->funcresulttype, COERCION_IMPLICIT) &&
		   TypeCategory(from) != TYPCATEGORY_STRING;
}

static bool
is_never_zero(Node *divisor)
{
	while (IsA(divisor, FuncExpr) && is_widening((FuncExpr *) divisor))
		divisor = linitial(((FuncExpr *) divisor)->args);
	if (IsA(divisor, NullIfExpr))
		return number_of(llast(((NullIfExpr *) divisor)->args)) == 0;
	return number_of(divisor) > 0;
}

static bool
operator_cannot_fail(Oid opno, List *arguments)
{
	static const char *const total[] = {"=", "<>", "<",	 "<=",	">",  ">=",	 "+", "-",
										"*", "||", "->", "->>", "#>", "#>>", "?", "@>"};
	static const char *const divisions[] = {"/", "%"};
	const char *name = get_opname(opno);

	return is_built_in(opno) &&
		   (is_among(name, total, lengthof(total)) ||
			(is_among(name, divisions, lengthof(divisions)) && is_never_zero(llast(arguments))));
}

/* Casts to text and to a date are among those named. */
static bool
call_cannot_fail(const FuncExpr *call)
{
	static const char *const total[] = {"abs",		  "btrim",	 "ceil",  "date", "date_part",
										"date_trunc", "extract", "floor", "left", "length",
										"lower",	  "right",	 "round", "sign", "text",
										"timezone",	  "trunc",	 "upper"};

	return is_built_in(call->funcid) &&
		   (get_func_leakproof(call->funcid) ||
			is_among(get_func_name(call->funcid), total, lengthof(total)) || is_widening(call));
}

static bool
node_cannot_fail(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_Aggref:
			return is_built_in(((const Aggref *) node)->aggfnoid) ||
				   is_our_aggregate(((const Aggref *) node)->aggfnoid);
		case T_FuncExpr:
			return call_cannot_fail((const FuncExpr *) node);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return operator_cannot_fail(((const OpExpr *) node)->opno,
										((const OpExpr *) node)->args);
		case T_ScalarArrayOpExpr:
			return operator_cannot_fail(((const ScalarArrayOpExpr *) node)->opno,
										((const ScalarArrayOpExpr *) node)->args);
		case T_CoerceViaIO:
			return exprType(node) == TEXTOID;
		case T_ArrayExpr:
			return !((const ArrayExpr *) node)->multidims;
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CollateExpr:
		case T_Const:
		case T_List:
		case T_MinMaxExpr:
		case T_NullTest:
		case T_RelabelType:
		case T_SortGroupClause:
		case T_TargetEntry:
		case T_Var:
			return true;
		default:
			return false;
	}
}

static bool
finds_failure(Node *node, void *unused)
{
	return node != NULL &&
		   (!node_cannot_fail(node) || expression_tree_walker(node, finds_failure, NULL));
}

bool
expressions_cannot_fail(Node *expressions)
{
	return !finds_failure(expressions, NULL);
}

bool
none_gains(List *tables, Oid role)
{
	foreach_oid(table, tables)
		foreach_oid(relid, find_all_inheritors(table, AccessShareLock, NULL))
			if (!has_privs_of_role(relation_owner(relid), role))
				return false;
	return true;
}

bool
owner_suits(const Model *model, Oid owner)
{
	for (int i = 0; i < model->source_count; i++)
		if (!none_gains(list_make1_oid(model->sources[i].relid), owner))
			return false;
	return relation_owner(model->sources[FACT_SOURCE].relid) == owner;
}
