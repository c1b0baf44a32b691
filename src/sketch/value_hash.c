/*
 * value_hash.c
 *	  xxHash of what a value's equality looks at.
 *
 * The server's own hashes serve only for the types that are not named here.  They would not do for
 * a count: that of bigint folds its halves together, and that of numeric ignores the sign.  Rows,
 * arrays and jsonb are taken apart because they may hold such values.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "base/hash.h"
#include "base/table.h"
#include "sketch/value_hash.h"

static uint64
add_part(uint64 hash, Datum value, bool isnull, Oid type, Oid collation)
{
	return digest_number(hash, isnull ? 0 : value_hash(value, type, collation));
}

static uint64
row_hash(HeapTupleHeader row)
{
	TupleDesc fields =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
	uint64 hash = 0;

	for (int i = 0; i < fields->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(fields, i);
		bool isnull;

		if (field->attisdropped)
			continue;

		Datum value = heap_getattr(&tuple, i + 1, fields, &isnull);

		hash = add_part(hash, value, isnull, field->atttypid, field->attcollation);
	}
	ReleaseTupleDesc(fields);
	return hash;
}

static uint64
array_hash(ArrayType *array, Oid collation)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	uint64 hash = 0;
	Datum value;
	bool isnull;

	for (int i = 0; i < ARR_NDIM(array); i++)
		hash = digest_number(digest_number(hash, ARR_DIMS(array)[i]), ARR_LBOUND(array)[i]);
	while (array_iterate(elements, &value, &isnull))
		hash = add_part(hash, value, isnull, ARR_ELEMTYPE(array), collation);
	array_free_iterator(elements);
	return hash;
}

static uint64
json_scalar_hash(const JsonbValue *scalar)
{
	if (scalar->type == jbvString)
		return digest_bytes(jbvString, bytes_of(scalar->val.string.val, scalar->val.string.len));
	if (scalar->type == jbvNumeric)
		return digest_string(jbvNumeric, numeric_normalize(scalar->val.numeric));
	return digest_number(scalar->type, scalar->type == jbvBool && scalar->val.boolean);
}

static uint64
json_hash(Jsonb *document)
{
	JsonbIterator *iterator = JsonbIteratorInit(&document->root);
	uint64 hash = JB_ROOT_IS_SCALAR(document);
	JsonbIteratorToken token;
	JsonbValue part;

	while ((token = JsonbIteratorNext(&iterator, &part, false)) != WJB_DONE)
	{
		bool is_scalar = token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM;

		hash = digest_number(hash, is_scalar ? json_scalar_hash(&part) : (uint64) token);
	}
	return hash;
}

static uint64
other_hash(Datum value, Oid type, Oid collation)
{
	TypeCacheEntry *entry =
		lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC_FINFO | TYPECACHE_DOMAIN_BASE_INFO);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (entry->typtype == TYPTYPE_DOMAIN)
		return value_hash(value, entry->domainBaseType, collation);
	if (entry->typtype == TYPTYPE_COMPOSITE || type == RECORDOID)
		return row_hash(DatumGetHeapTupleHeader(value));
	if (IsTrueArrayType(entry))
		return array_hash(DatumGetArrayTypeP(value), collation);
	if (!OidIsValid(entry->hash_extended_proc))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("cannot hash values of type %s", format_type_be(type)),
				errhint("Cast them to another type, such as text."));
	return digest_number(0, DatumGetUInt64(FunctionCall2Coll(&entry->hash_extended_proc_finfo,
															 collation, value, Int64GetDatum(0))));
}

static bool
compares_bytes(Oid collation)
{
	return collation == DEFAULT_COLLATION_OID || collation == C_COLLATION_OID ||
		   (OidIsValid(collation) && get_collation_isdeterministic(collation));
}

uint64
value_hash(Datum value, Oid type, Oid collation)
{
	switch (type)
	{
		case INT2OID:
			return digest_number(0, DatumGetInt16(value));
		case INT4OID:
		case DATEOID:
			return digest_number(0, DatumGetInt32(value));
		case INT8OID:
		case MONEYOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return digest_number(0, DatumGetInt64(value));
		case NUMERICOID:
			return digest_string(0, numeric_normalize(DatumGetNumeric(value)));
		case UUIDOID:
			return digest_bytes(0, bytes_of(DatumGetPointer(value), UUID_LEN));
		case JSONBOID:
			return json_hash(DatumGetJsonbP(value));
		case TEXTOID:
		case VARCHAROID:
		case BYTEAOID:
			if (type == BYTEAOID || compares_bytes(collation))
				return digest_bytes(0, bytea_to_bytes(value));
			return other_hash(value, type, collation);
		default:
			return other_hash(value, type, collation);
	}
}
