/*
 * definition.c
 *	  A cube's definition, which is kept as a view.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/tablecmds.h"
#include "commands/view.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteSupport.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/role.h"
#include "base/table.h"
#include "catalog/data_names.h"
#include "catalog/definition.h"
#include "query/expr.h"

#define UNPARSED_COLUMN "unparsed_definition"

/* Takes a row from the system cache. */
static void
note_version(Dependencies *dependencies, HeapTuple row)
{
	if (row == NULL)
		return;

	uint64 sum = digest_number(dependencies->version, HeapTupleHeaderGetRawXmin(row->t_data));

	dependencies->version = digest_bytes(sum, bytes_of(&row->t_self, sizeof(row->t_self)));
	ReleaseSysCache(row);
}

static bool
note_function(Oid function, void *argument)
{
	Dependencies *dependencies = argument;

	if (function >= FirstNormalObjectId && !list_member_oid(dependencies->functions, function))
	{
		dependencies->functions = lappend_oid(dependencies->functions, function);
		note_version(dependencies, SearchSysCache1(PROCOID, ObjectIdGetDatum(function)));
	}
	return false;
}

/* ALTER TYPE can add and drop the attributes of a composite type that a table's column has. */
static void
note_type(Oid type, Dependencies *dependencies)
{
	if (type < FirstNormalObjectId)
		return;
	type = getBaseType(type);

	Oid relid = get_typ_typrelid(type);

	note_type(get_element_type(type), dependencies);
	if (!OidIsValid(relid) || list_member_oid(dependencies->row_types, relid))
		return;
	dependencies->row_types = lappend_oid(dependencies->row_types, relid);

	TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);

	for (int i = 0; i < row->natts; i++)
	{
		Oid member = TupleDescAttr(row, i)->atttypid; /* invalid once it is dropped */

		dependencies->version = digest_number(dependencies->version, member);
		note_type(member, dependencies);
	}
}

static void
note_column(Var *column, void *dependencies)
{
	note_type(column->vartype, dependencies);
}

static Query *note_relation(Oid relid, Dependencies *dependencies);

static bool
note_dependencies(Node *node, void *dependencies)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, note_dependencies, dependencies,
								 QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		if (((RangeTblEntry *) node)->rtekind == RTE_RELATION)
			note_relation(((RangeTblEntry *) node)->relid, dependencies);
		return false;
	}
	check_functions_in_node(node, note_function, dependencies);
	settings_note(&((Dependencies *) dependencies)->settings, node);
	return expression_tree_walker(node, note_dependencies, dependencies);
}

/* Returns the query of a view that is new to the list. */
static Query *
note_relation(Oid relid, Dependencies *dependencies)
{
	if (list_member_oid(dependencies->relations, relid))
		return NULL;
	if (dependencies->no_wait && !ConditionalLockRelationOid(relid, AccessShareLock))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("could not obtain lock on relation with OID %u", relid));

	Relation relation = relation_open(relid, AccessShareLock);
	Query *query = NULL;

	dependencies->relations = lappend_oid(dependencies->relations, relid);
	if (relation->rd_rel->relkind == RELKIND_VIEW)
	{
		query = copyObjectImpl(get_view_query(relation));
		note_version(dependencies, SearchSysCache2(RULERELNAME, ObjectIdGetDatum(relid),
												   CStringGetDatum(ViewSelectRuleName)));
		note_dependencies((Node *) query, dependencies);
	}
	relation_close(relation, NoLock);
	return query;
}

Query *
definition_load(Oid view, Dependencies *dependencies)
{
	Query *definition = note_relation(view, dependencies);

	if (definition == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("definition of the cube is not a view"));
	return definition;
}

/* A function that another one calls may have been inlined or evaluated, and left no other trace. */
void
dependencies_add_folded(Dependencies *dependencies, List *expressions)
{
	visit_vars((Node *) expressions, note_column, dependencies);
	settings_note_all(&dependencies->settings, expressions);
	if (dependencies->functions == NIL)
		return;
	note_dependencies((Node *) expressions, dependencies);
	dependencies->version = digest_string(dependencies->version, nodeToString(expressions));
}

/* An error's position is within the definition, and not within the call that it came in. */
static void
point_into_definition(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

static RawStmt *
parse_one_select(const char *sql)
{
	List *statements = pg_parse_query(sql);
	RawStmt *statement = list_length(statements) == 1 ? linitial(statements) : NULL;

	if (statement == NULL || !IsA(statement->stmt, SelectStmt) ||
		((SelectStmt *) statement->stmt)->intoClause != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("definition of a cube must be one SELECT statement"),
				errhint("Write SELECT dimensions, aggregates FROM fact JOIN lookups GROUP BY "
						"dimensions."));
	return statement;
}

static void
name_outputs(Query *definition)
{
	List *taken = NIL;

	foreach_node(TargetEntry, output, definition->targetList)
	{
		if (output->resjunk)
			continue;
		if (strcmp(output->resname, "?column?") == 0)
			output->resname = psprintf("column_%d", output->resno);
		output->resname = name_claim(output->resname, &taken);
	}
}

static void
refuse_temporary(Oid schema, const char *name)
{
	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("a cube cannot depend on temporary object \"%s\"", name),
				errhint("A cube outlasts the connection. Create the object in a schema."));
}

static void
check_permanent(Query *definition)
{
	Dependencies dependencies = {0};

	note_dependencies((Node *) definition, &dependencies);
	foreach_oid(relid, dependencies.relations)
		refuse_temporary(get_rel_namespace(relid), get_rel_name(relid));
	foreach_oid(function, dependencies.functions)
		refuse_temporary(get_func_namespace(function), get_func_name(function));
}

Query *
definition_parse(const char *sql)
{
	ErrorContextCallback callback = {error_context_stack, point_into_definition, pstrdup(sql)};

	error_context_stack = &callback;

	Query *definition = parse_analyze_fixedparams(parse_one_select(sql), sql, NULL, 0, NULL);

	error_context_stack = callback.previous;
	check_permanent(definition);
	name_outputs(definition);
	return definition;
}

static List *
output_columns(const Query *definition)
{
	List *columns = NIL;

	foreach_node(TargetEntry, output, definition->targetList)
	{
		Node *value = (Node *) output->expr;

		if (!output->resjunk)
			columns = lappend(columns, makeColumnDef(output->resname, exprType(value),
													 exprTypmod(value), exprCollation(value)));
	}
	return columns;
}

Oid
definition_store(const char *cube, const Query *definition, Oid owner)
{
	CreateStmt *create = makeNode(CreateStmt);

	Assert(definition->commandType == CMD_SELECT);
	create->relation = makeRangeVar(DATA_SCHEMA, data_relation_name(cube, DEFINITION_SUFFIX), -1);
	create->tableElts = output_columns(definition);

	/* Users may not create anything in our schema themselves. */
	RoleSwitch previous = role_become(extension_owner());
	Oid view = DefineRelation(create, RELKIND_VIEW, owner, NULL, NULL).objectId;

	CommandCounterIncrement();
	StoreViewQuery(view, copyObjectImpl(definition), false);
	role_restore(previous);
	CommandCounterIncrement();
	return view;
}

Query *
definition_for_unparsed(Unparsed unparsed, Oid fact)
{
	/* The owner may have lost the right to name the table. */
	RoleSwitch previous = role_become(extension_owner());
	Query *query = definition_parse(
		psprintf("SELECT %s::text AS " UNPARSED_COLUMN ", %s::text AS reason FROM %s WHERE false",
				 quote_literal_cstr(unparsed.sql), quote_literal_cstr(unparsed.reason),
				 quote_qualified_identifier(get_namespace_name(get_rel_namespace(fact)),
											get_rel_name(fact))));

	role_restore(previous);
	return query;
}

static char *
constant_text(const TargetEntry *output)
{
	const Const *value = (const Const *) output->expr;

	return IsA(value, Const) && value->consttype == TEXTOID && !value->constisnull
			   ? TextDatumGetCString(value->constvalue)
			   : NULL;
}

Unparsed *
definition_unparsed(const Query *definition)
{
	List *outputs = definition->targetList;

	if (list_length(outputs) != 2 || definition->hasAggs ||
		linitial_node(TargetEntry, outputs)->resjunk ||
		strcmp(linitial_node(TargetEntry, outputs)->resname, UNPARSED_COLUMN) != 0)
		return NULL;

	Unparsed *unparsed = palloc(sizeof(Unparsed));

	*unparsed = (Unparsed){constant_text(linitial(outputs)), constant_text(lsecond(outputs))};
	return unparsed->sql != NULL && unparsed->reason != NULL ? unparsed : NULL;
}

Query *
definition_read(Oid view)
{
	Relation relation = relation_open(view, AccessShareLock);
	Query *query = copyObjectImpl(get_view_query(relation));

	relation_close(relation, AccessShareLock);
	return query;
}
