/*
 * collations.c
 * 	  The versions of the collations that stored cells depend on.
 *
 * Dictionaries are in byte order, so a plain text dimension depends on none.  A minimum does, and
 * so does whatever compares text or changes its case.
 *
 * The fingerprints of 0.1.0 have no versions in them.  So that they stay valid, each collation has
 * an inherited version, which adds nothing to the digest: the one that PostgreSQL had on record
 * when the extension was updated.  The record itself would not do, since REFRESH VERSION changes
 * it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/table.h"
#include "catalog/collations.h"
#include "query/expr.h"

#define INHERITED_TABLE "inherited_collations"
#define COLUMN_VERSION 2

static void
add_collation(List **collations, Oid collation)
{
	if (OidIsValid(collation))
		*collations = list_append_unique_oid(*collations, collation);
}

/* Comparing rows, ranges and jsonb takes collations that no expression names. */
static void
add_inner_collations(List **collations, Oid type)
{
	check_stack_depth();
	type = getBaseType(type);
	if (type == JSONBOID)
		add_collation(collations, DEFAULT_COLLATION_OID);
	else if (type_is_array(type))
		add_inner_collations(collations, get_element_type(type));
	else if (type_is_multirange(type))
		add_inner_collations(collations, get_multirange_range(type));
	else if (type_is_range(type))
	{
		add_collation(collations, get_range_collation(type));
		add_inner_collations(collations, get_range_subtype(type));
	}
	else if (get_typtype(type) == TYPTYPE_COMPOSITE)
	{
		TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);

		for (int i = 0; i < row->natts; i++)
		{
			if (TupleDescAttr(row, i)->attisdropped)
				continue;
			add_collation(collations, TupleDescAttr(row, i)->attcollation);
			add_inner_collations(collations, TupleDescAttr(row, i)->atttypid);
		}
	}
}

static bool
goes_beyond_equality(Oid function, void *unused)
{
	return function != F_TEXTEQ && function != F_TEXTNE && function != F_BPCHAREQ &&
		   function != F_BPCHARNE;
}

static bool
add_for_calls(Node *node, List **collations)
{
	if (node == NULL)
		return false;
	if (IsA(node, List) || IsA(node, CaseWhen))
		return expression_tree_walker(node, add_for_calls, collations);

	Oid collation = exprInputCollation(node);

	if (OidIsValid(collation) &&
		(IsA(node, MinMaxExpr) || !get_collation_isdeterministic(collation) ||
		 check_functions_in_node(node, goes_beyond_equality, NULL)))
		add_collation(collations, collation);
	if (IsA(node, RowCompareExpr))
		foreach_oid(each, ((RowCompareExpr *) node)->inputcollids)
			add_collation(collations, each);
	if (check_functions_in_node(node, function_is_opaque, NULL))
		add_collation(collations, DEFAULT_COLLATION_OID);
	add_inner_collations(collations, exprType(node));
	return expression_tree_walker(node, add_for_calls, collations);
}

static List *
collations_of(const Model *model)
{
	List *collations = NIL;

	add_for_calls((Node *) stored_expressions(model), &collations);
	foreach_ptr(Measure, measure, model->measures)
	{
		Oid collation = exprCollation((Node *) measure->input);

		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			add_collation(&collations, collation);
		foreach_ptr(Node, key, measure_sort_keys(measure))
			add_collation(&collations, exprCollation(key));
	}
	return collations;
}

/* NULL for a collation that has no versions, such as "C". */
static char *
actual_version(Oid collation)
{
	LOCAL_FCINFO(call, 1);
	bool is_default = collation == DEFAULT_COLLATION_OID;

	InitFunctionCallInfoData(*call, NULL, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){ObjectIdGetDatum(is_default ? MyDatabaseId : collation), false};

	Datum version =
		is_default ? pg_database_collation_actual_version(call) : pg_collation_actual_version(call);

	return call->isnull ? NULL : TextDatumGetCString(version);
}

static bool
agrees_with_record(Oid collation, const char *version)
{
	bool is_default = collation == DEFAULT_COLLATION_OID;
	int cache = is_default ? DATABASEOID : COLLOID;
	HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
	bool isnull;

	if (row == NULL)
		elog(ERROR, "cache lookup failed for collation %u", collation);

	Datum recorded = SysCacheGetAttr(
		cache, row, is_default ? Anum_pg_database_datcollversion : Anum_pg_collation_collversion,
		&isnull);
	bool agrees = isnull || strcmp(TextDatumGetCString(recorded), version) == 0;

	ReleaseSysCache(row);
	return agrees;
}

static bool
is_inherited(Oid collation, const char *version)
{
	if (!OidIsValid(own_relid(CATALOG_SCHEMA, INHERITED_TABLE)))
		return agrees_with_record(collation, version);

	Relation table = own_table_open(CATALOG_SCHEMA, INHERITED_TABLE, AccessShareLock);
	SysScanDesc scan = rows_begin(table, NULL, &(int64){collation}, 1);
	HeapTuple row = systable_getnext(scan);
	bool found = row != NULL &&
				 strcmp(TextDatumGetCString(row_value(table, row, COLUMN_VERSION)), version) == 0;

	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return found;
}

uint64
collations_digest(const Model *model)
{
	uint64 digest = 0;

	foreach_oid(collation, collations_of(model))
	{
		const char *version = actual_version(collation);

		if (version != NULL && !is_inherited(collation, version))
			digest += digest_string(collation, version);
	}
	return digest;
}
