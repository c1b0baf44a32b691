/*
 * lookup_key.c
 *	  The key by which a lookup is joined.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "base/literals.h"
#include "flat/lookup_key.h"
#include "flat/source_query.h"

typedef struct RepeatCheck
{
	const Source *lookup;
	const int *columns;
} RepeatCheck;

static List *
key_sides(const Source *lookup, int side)
{
	List *expressions = NIL;

	foreach_node(OpExpr, key, lookup->keys)
	{
		Expr *expression = list_nth(key->args, side);

		expressions =
			lappend(expressions, canonicalize_ec_expression(
									 expression, exprType((Node *) expression), key->inputcollid));
	}
	return expressions;
}

List *
keys_sought(const Source *lookup)
{
	return key_sides(lookup, 0);
}

List *
keys_offered(const Source *lookup)
{
	return key_sides(lookup, 1);
}

static bool
keys_fix_column(const Source *lookup, Relation index, int column)
{
	foreach_node(OpExpr, key, lookup->keys)
	{
		Node *offered = lsecond(key->args);

		while (IsA(offered, RelabelType))
			offered = (Node *) ((RelabelType *) offered)->arg;
		if (IsA(offered, Var) && ((Var *) offered)->varattno > 0 &&
			((Var *) offered)->varattno == index->rd_index->indkey.values[column] &&
			op_in_opfamily(key->opno, index->rd_opfamily[column]) &&
			key->inputcollid == index->rd_indcollation[column])
			return true;
	}
	return false;
}

static bool
index_proves_unique(const Source *lookup, Oid index_oid)
{
	Relation index = index_open(index_oid, AccessShareLock);
	bool proves = index->rd_index->indisunique && index->rd_index->indimmediate &&
				  index->rd_index->indisvalid && RelationGetIndexPredicate(index) == NIL;

	for (int column = 0; proves && column < index->rd_index->indnkeyatts; column++)
		proves = keys_fix_column(lookup, index, column);
	index_close(index, AccessShareLock);
	return proves;
}

bool
key_known_unique(const Source *lookup)
{
	Relation table = table_open(lookup->relid, AccessShareLock);
	List *indexes = RelationGetIndexList(table);

	table_close(table, NoLock);
	foreach_oid(index, indexes)
		if (index_proves_unique(lookup, index))
			return true;
	return false;
}

SourceSet
unique_lookups(const Model *model)
{
	SourceSet lookups = 0;

	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		if (!model->sources[source].opaque && key_known_unique(&model->sources[source]))
			lookups |= source_bit(source);
	return lookups;
}

static bool
refuse_repeat(void *receiver, const Datum *values, const bool *nulls)
{
	const RepeatCheck *check = receiver;
	char *table = get_rel_name(check->lookup->relid);
	StringInfoData names;
	StringInfoData key;

	initStringInfo(&names);
	initStringInfo(&key);
	for (int i = 0; i < list_length(check->lookup->keys); i++)
	{
		Node *offered = copyObject(lsecond(list_nth_node(OpExpr, check->lookup->keys, i)->args));

		if (nulls[check->columns[i]])
			return true;
		foreach_node(Var, var, pull_var_clause(offered, 0))
		{
			var->varno = var->varnosyn = 1;
			var->varattnosyn = var->varattno;
		}
		appendStringInfo(&names, "%s%s", i > 0 ? ", " : "",
						 deparse_expression(offered,
											deparse_context_for(table, check->lookup->relid), false,
											false));
		appendStringInfo(&key, "%s%s", i > 0 ? ", " : "",
						 value_text(values[check->columns[i]], exprType(offered)));
	}
	ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
			errmsg("join key of lookup table \"%s\" is not unique", table),
			errdetail("Key (%s)=(%s) is in more than one row.", names.data, key.data),
			errhint("Remove the repeated rows, or join on columns that tell them apart."));
}

void
key_require_unique(const Model *model, int source, Snapshot snapshot)
{
	const Source *lookup = &model->sources[source];

	if (key_known_unique(lookup))
		return;

	SourceQuery *query = source_query_create(model, source_bit(source));
	RepeatCheck check = {lookup, source_query_columns(query, keys_offered(lookup))};

	source_query_keep_repeats(query);
	source_query_run(query, snapshot, refuse_repeat, &check);
}
