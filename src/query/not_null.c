/*
 * not_null.c
 *	  Whether a NOT NULL constraint can be relied on.
 *
 * The catalogs are read as they are now, but a snapshot from before the constraint was added or
 * validated can still see NULLs.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_constraint.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "query/not_null.h"

static bool
precedes_every_snapshot(HeapTuple row)
{
	Assert(TransactionIdIsValid(TransactionXmin));
	return TransactionIdPrecedes(HeapTupleHeaderGetXmin(row->t_data), TransactionXmin);
}

bool
is_never_null(Oid relid, AttrNumber column)
{
	HeapTuple attribute = column > 0 ? SearchSysCacheAttNum(relid, column) : NULL;

	if (attribute == NULL)
		return false;

	Relation table = relation_open(relid, NoLock);
	bool holds = column_is_not_null(RelationGetDescr(table), column - 1) &&
				 precedes_every_snapshot(attribute);

	relation_close(table, NoLock);
	ReleaseSysCache(attribute);

	/* VALIDATE CONSTRAINT writes the constraint's row alone. */
	HeapTuple constraint = holds ? not_null_constraint(relid, column) : NULL;

	return holds && (constraint == NULL || precedes_every_snapshot(constraint));
}
