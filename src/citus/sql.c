/*
 * sql.c
 *	  Running statements on this node.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/role.h"
#include "citus/sql.h"

static char **
row_strings(HeapTuple row, TupleDesc columns)
{
	char **strings = palloc(columns->natts * sizeof(char *));

	for (int i = 0; i < columns->natts; i++)
		strings[i] = SPI_getvalue(row, columns, i + 1);
	return strings;
}

List *
sql_rows(const char *sql)
{
	MemoryContext caller = CurrentMemoryContext;
	RoleSwitch previous = role_become(GetUserId());
	List *rows = NIL;

	SPI_connect();
	if (SPI_execute(sql, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not execute \"%s\"", sql);
	MemoryContextSwitchTo(caller);
	for (uint64 i = 0; i < SPI_processed; i++)
		rows = lappend(rows, row_strings(SPI_tuptable->vals[i], SPI_tuptable->tupdesc));
	SPI_finish();
	role_restore(previous);
	return rows;
}

char *
sql_value(const char *sql)
{
	return *(char **) linitial(sql_rows(sql));
}

const char *
sql_literal(const char *text)
{
	return text != NULL ? quote_literal_cstr(text) : "NULL";
}

char *
sql_array(List *texts)
{
	StringInfoData items;

	initStringInfo(&items);
	foreach_ptr(char, text, texts)
		appendStringInfo(&items, "%s%s", items.len > 0 ? ", " : "", sql_literal(text));
	return psprintf("ARRAY[%s]::pg_catalog.text[]", items.data);
}

char *
sql_interface(const char *function)
{
	return psprintf(
		"%s.%s",
		sql_value("SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'cuboid'"),
		function);
}
