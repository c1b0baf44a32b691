/*
 * sizes.c
 *	  How large a user's table is, and how a size is written.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/sizes.h"

int64
table_pages(Oid relid)
{
	int64 pages = 0;

	foreach_oid(part, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation table = table_open(part, NoLock);

		if (RELKIND_HAS_STORAGE(table->rd_rel->relkind))
			pages += RelationGetNumberOfBlocks(table);
		table_close(table, NoLock);
	}
	return pages;
}

char *
size_text(int64 bytes)
{
	return TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum(bytes)));
}
