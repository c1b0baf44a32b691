/*
 * shard_definition.c
 *	  A cube's definition, for one shard of its fact table.
 *
 * Nodes agree on names, but not on OIDs or column numbers, so the definition travels as text.  The
 * server prints it with every table qualified, and the parser then tells where the tables stand.
 * Each gives way to its shard, and each view to its own definition.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/role.h"
#include "citus/shard_definition.h"
#include "citus/sql.h"

/* A WITH query has no schema. */
static bool
collect_relations(Node *node, List **relations)
{
	if (node != NULL && IsA(node, RangeVar) && ((RangeVar *) node)->schemaname != NULL)
		*relations = lappend(*relations, node);
	return node != NULL && raw_expression_tree_walker(node, collect_relations, relations);
}

static int
by_location(const ListCell *a, const ListCell *b)
{
	return lfirst_node(RangeVar, a)->location - lfirst_node(RangeVar, b)->location;
}

static List *
relations_in(const char *sql)
{
	List *relations = NIL;

	collect_relations(linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT))->stmt, &relations);
	list_sort(relations, by_location);
	return relations;
}

/* A table has one shard, which has no range, or one with the range of the fact table's. */
static char *
shard_beside(Oid table, const char *shard)
{
	return sql_value(psprintf("SELECT (SELECT shard_name(s.logicalrelid, s.shardid, false) "
							  "FROM pg_dist_shard s, pg_dist_shard fact "
							  "WHERE s.logicalrelid = '%u'::oid AND fact.shardid = %s AND "
							  "(s.shardminvalue IS NULL OR s.shardminvalue = fact.shardminvalue))",
							  table, shard));
}

static void append_view(StringInfo to, Oid view, const char *shard);

static void
append_relation(StringInfo to, const RangeVar *relation, const char *shard)
{
	Oid relid = RangeVarGetRelid(relation, AccessShareLock, false);
	const char *name = NULL;

	if (get_rel_relkind(relid) == RELKIND_VIEW)
	{
		appendStringInfoChar(to, '(');
		append_view(to, relid, shard);
		appendStringInfoChar(to, ')');
	}
	else if ((name = shard_beside(relid, shard)) != NULL)
		appendStringInfoString(to, name);
	else
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" has no shard beside shard %s", relation->relname, shard),
				errhint("If shards are being split, try again."));
	if (relation->alias == NULL)
		appendStringInfo(to, " %s", quote_identifier(relation->relname));
}

static void
append_view(StringInfo to, Oid view, const char *shard)
{
	char *sql = TextDatumGetCString(DirectFunctionCall1(pg_get_viewdef, ObjectIdGetDatum(view)));
	int done = 0;

	check_stack_depth();
	sql[strlen(sql) - 1] = '\0'; /* the semicolon */
	foreach_node(RangeVar, relation, relations_in(sql))
	{
		appendBinaryStringInfo(to, sql + done, relation->location - done);
		append_relation(to, relation, shard);
		done = relation->location +
			   (int) strlen(quote_qualified_identifier(relation->schemaname, relation->relname));
	}
	appendStringInfoString(to, sql + done);
}

/* The text must mean the same on any node, and be the same for any caller. */
static const char *const fixed_settings[][2] = {{"DateStyle", "ISO"},
												{"IntervalStyle", "postgres"},
												{"TimeZone", "UTC"},
												{"extra_float_digits", "3"},
												{"bytea_output", "hex"},
												{"standard_conforming_strings", "on"},
												{"quote_all_identifiers", "off"}};

List *
shard_definitions(const Cube *cube, List *shards)
{
	RoleSwitch previous = role_become(GetUserId());
	List *definitions = NIL;

	for (size_t i = 0; i < lengthof(fixed_settings); i++)
		set_until_restored(fixed_settings[i][0], fixed_settings[i][1]);

	/* The statement's snapshot does not see a definition that it has created. */
	PushActiveSnapshot(GetLatestSnapshot());
	foreach_ptr(char, shard, shards)
	{
		StringInfo sql = makeStringInfo();

		append_view(sql, cube->definition, shard);
		definitions = lappend(definitions, sql->data);
	}
	PopActiveSnapshot();
	role_restore(previous);
	return definitions;
}
