/*
 * role.c
 *	  Running as someone else, as REFRESH MATERIALIZED VIEW does.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "base/role.h"
#include "base/table.h"

void
set_until_restored(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

RoleSwitch
role_become(Oid role)
{
	RoleSwitch previous;

	Assert(OidIsValid(role));
	GetUserIdAndSecContext(&previous.user, &previous.security_context);
	SetUserIdAndSecContext(role, previous.security_context | SECURITY_RESTRICTED_OPERATION);
	previous.guc_level = NewGUCNestLevel();
	set_until_restored("search_path", "pg_catalog, pg_temp");
	/* A policy must be an error, and not a cube of part of the table. */
	set_until_restored("row_security", "off");
	return previous;
}

void
role_restore(RoleSwitch previous)
{
	Assert(InSecurityRestrictedOperation());
	AtEOXact_GUC(false, previous.guc_level);
	SetUserIdAndSecContext(previous.user, previous.security_context);
}

Oid
relation_owner(Oid relid)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));

	if (row == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));

	Oid owner = ((Form_pg_class) GETSTRUCT(row))->relowner;

	ReleaseSysCache(row);
	return owner;
}

Oid
extension_owner(void)
{
	return relation_owner(own_relid(CATALOG_SCHEMA, "cube_catalog"));
}

void
run_as_extension(const char *format, ...)
{
	StringInfoData sql;

	initStringInfo(&sql);
	for (int needed = 1; needed > 0;)
	{
		va_list arguments;

		enlargeStringInfo(&sql, needed);
		va_start(arguments, format);
		needed = appendStringInfoVA(&sql, format, arguments);
		va_end(arguments);
	}

	RoleSwitch previous = role_become(extension_owner());

	set_until_restored("client_min_messages", "warning");
	/* What a cube stores belongs to this node alone. */
	set_until_restored("citus.enable_ddl_propagation", "off");
	SPI_connect();
	if (SPI_execute(sql.data, false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", sql.data);
	SPI_finish();
	role_restore(previous);
	CommandCounterIncrement();
}
