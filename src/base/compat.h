/*
 * compat.h
 *	  Every difference among PostgreSQL 15 to 18 that concerns us.
 */
#ifndef CUBOID_COMPAT_H
#define CUBOID_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "cuboid needs PostgreSQL 15 or later"
#endif

#include "nodes/pg_list.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 160000
#define pgstat_get_local_beentry_by_index pgstat_fetch_stat_local_beentry
#endif

#if PG_VERSION_NUM >= 170000
#define lock_is_held(tag, mode) LockHeldByMe(tag, mode, false)
#else
#define lock_is_held(tag, mode) LockHeldByMe(tag, mode)
#endif

/* Loops that declare their variable.  The outer loop runs once, and only scopes it. */
#if PG_VERSION_NUM < 170000
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define foreach_value(declaration, variable, list, read)                                           \
	for (declaration variable = 0, *variable##__once = (void *) &variable; variable##__once;       \
		 variable##__once = NULL)                                                                  \
		for (ForEachState variable##__state = {(list), 0};                                         \
			 variable##__state.i < list_length(variable##__state.l) &&                             \
			 (variable = read(&variable##__state.l->elements[variable##__state.i]), true);         \
			 variable##__state.i++)
#define foreach_ptr(type, variable, list) foreach_value(type *, variable, list, lfirst)
#define foreach_node(type, variable, list) foreach_ptr(type, variable, list)
#define foreach_int(variable, list) foreach_value(int, variable, list, lfirst_int)
#define foreach_oid(variable, list) foreach_value(Oid, variable, list, lfirst_oid)
/* NOLINTEND(bugprone-macro-parentheses) */
#endif

#if PG_VERSION_NUM >= 180000
#define begin_index_scan(table, index, snapshot, keys)                                             \
	index_beginscan(table, index, snapshot, NULL, keys, 0)
#else
#define begin_index_scan(table, index, snapshot, keys)                                             \
	index_beginscan(table, index, snapshot, keys, 0)
#endif

/* Version 18 looks for an abbreviation among those of the connection's zone first. */
#define TIME_ZONE_HAS_ABBREVIATIONS (PG_VERSION_NUM >= 180000)

/* NIL unless the node is JSON_OBJECT(), JSON_ARRAY() or their like. */
#if PG_VERSION_NUM >= 160000
#define json_constructor_arguments(node)                                                           \
	(IsA(node, JsonConstructorExpr) ? ((JsonConstructorExpr *) (node))->args : NIL)
#else
#define json_constructor_arguments(node) NIL
#endif

#if PG_VERSION_NUM >= 160000
#define next_sorted_datum(sort, value, isnull)                                                     \
	tuplesort_getdatum(sort, true, false, value, isnull, NULL)
#else
#define next_sorted_datum(sort, value, isnull) tuplesort_getdatum(sort, true, value, isnull, NULL)
#endif

/* Version 16 moved privileges out of range table entries, and made Vars name their outer joins. */
#if PG_VERSION_NUM >= 160000
#define append_range_table(query, from)                                                            \
	CombineRangeTables(&(query)->rtable, &(query)->rteperminfos, (from)->rtable,                   \
					   (from)->rteperminfos)
#define add_permission_entry(query, entry)                                                         \
	((void) addRTEPermissionInfo(&(query)->rteperminfos, entry))
#define forget_permissions(statement)                                                              \
	do                                                                                             \
	{                                                                                              \
		(statement)->permInfos = NIL;                                                              \
		foreach_node(RangeTblEntry, planned, (statement)->rtable)                                  \
			planned->perminfoindex = 0;                                                            \
	} while (0)
#define take_range_table(query, parser)                                                            \
	((query)->rtable = (parser)->p_rtable, (query)->rteperminfos = (parser)->p_rteperminfos)
#define take_permissions(query, from) ((query)->rteperminfos = (from)->rteperminfos)
#define function_aclcheck(...) object_aclcheck(ProcedureRelationId, __VA_ARGS__)
#define set_nulling_joins(var, joins) ((var)->varnullingrels = bms_copy(joins))
#define expanded_view(entry) ((entry)->relid)
#define serialize_range(type, lower, upper) make_range(type, lower, upper, false, NULL)
#define check_permissions(statement)                                                               \
	ExecCheckPermissions((statement)->rtable, (statement)->permInfos, true)
#else
#define append_range_table(query, from)                                                            \
	((query)->rtable = list_concat((query)->rtable, (from)->rtable))
#define add_permission_entry(query, entry) ((void) (query))
#define forget_permissions(statement) ((void) (statement))
#define take_range_table(query, parser) ((query)->rtable = (parser)->p_rtable)
#define take_permissions(query, from) ((void) (from))
#define function_aclcheck pg_proc_aclcheck
#define set_nulling_joins(var, joins) ((void) (joins))
#define serialize_range(type, lower, upper) make_range(type, lower, upper, false)
#define check_permissions(statement) ExecCheckRTPerms((statement)->rtable, true)
#define first_entry(query) linitial_node(RangeTblEntry, (query)->rtable)
#define expanded_view(entry)                                                                       \
	((entry)->subquery->rtable != NIL && !first_entry((entry)->subquery)->inFromCl &&              \
			 first_entry((entry)->subquery)->relkind == RELKIND_VIEW                               \
		 ? first_entry((entry)->subquery)->relid                                                   \
		 : InvalidOid)
#endif

#if PG_VERSION_NUM >= 180000
#define collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define column_is_not_null(row, i)                                                                 \
	(TupleDescCompactAttr(row, i)->attnullability == ATTNULLABLE_VALID)
#define not_null_constraint(relid, column) findNotNullConstraintAttnum(relid, column)
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#else
#define collation_is_c(collation) lc_collate_is_c(collation)
#define column_is_not_null(row, i) (TupleDescAttr(row, i)->attnotnull)
#define not_null_constraint(relid, column) NULL
#endif

/* Version 18 has generated columns that rows do not hold. */
#define column_is_virtual(attribute) ((attribute)->attgenerated == 'v')
#define is_virtual_column(relid, number)                                                           \
	(PG_VERSION_NUM >= 180000 && get_attgenerated(relid, number) == 'v')

/* merge_action(), and what OLD and NEW become in RETURNING, read the row that is being changed. */
#if PG_VERSION_NUM >= 180000
#define reads_changed_row(node) (IsA(node, MergeSupportFunc) || IsA(node, ReturningExpr))
#elif PG_VERSION_NUM >= 170000
#define reads_changed_row(node) IsA(node, MergeSupportFunc)
#else
#define reads_changed_row(node) false
#endif

/*
 * The kind of token that a lower-case name is as a zone's abbreviation.  DYNTZ if it is a bad one.
 */
#if PG_VERSION_NUM >= 160000
#define decode_zone_abbreviation(name, kind, seconds, rules)                                       \
	(DecodeTimezoneAbbrev(0, name, kind, seconds, rules, &(DateTimeErrorExtra){0}) == 0 ? *(kind)  \
																						: DYNTZ)
#else
#define decode_zone_abbreviation(name, kind, seconds, rules)                                       \
	(*(kind) = DecodeTimezoneAbbrev(0, name, seconds, rules))
#endif

/*
 * Version 18 keeps the grouped expressions in a range table entry.  To expand them, every Var of
 * the node must have its entry.
 */
#if PG_VERSION_NUM >= 180000
#define grouped_expressions(entry) ((entry)->rtekind == RTE_GROUP ? &(entry)->groupexprs : NULL)
#include "optimizer/optimizer.h"

/* The server looks up the entry of each Var, and a level that is being rewritten lacks its scan's.
 */
static inline Node *
expand_grouped(const Query *query, const void *node)
{
	Query whole = *query;

	if (!query->hasGroupRTE)
		return (Node *) node;
	whole.rtable = lappend(list_copy(query->rtable), makeNode(RangeTblEntry));
	return flatten_group_exprs(NULL, &whole, (Node *) node);
}

#define run_executor(description) ExecutorRun(description, ForwardScanDirection, 0)
#else
#define grouped_expressions(entry) ((void) (entry), (List **) NULL)
#define expand_grouped(query, node) ((Node *) (node))
#define run_executor(description) ExecutorRun(description, ForwardScanDirection, 0, true)
#endif

#if PG_VERSION_NUM >= 160000
#define relation_first_storage_subid(relation) ((relation)->rd_firstRelfilelocatorSubid)
#else
#define relation_first_storage_subid(relation) ((relation)->rd_firstRelfilenodeSubid)
#endif

#endif
