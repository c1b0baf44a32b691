/*
 * cluster.c
 *	  The nodes and shards of a Citus cluster, and running commands on them.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "base/compat.h"
#include "citus/cluster.h"
#include "citus/sql.h"

#define ERROR_PREFIX "ERROR:  "

static bool
is_true(const char *value)
{
	return strcmp(value, "t") == 0;
}

bool
cluster_is_coordinator(void)
{
	return is_true(sql_value("SELECT groupid = 0 FROM pg_dist_local_group"));
}

bool
cluster_in_transaction(void)
{
	return is_true(sql_value("SELECT transaction_number <> 0 FROM get_current_transaction_id()"));
}

List *
cluster_hosts(Oid table)
{
	List *hosts = NIL;

	foreach_ptr(Field, row,
				sql_rows(psprintf(
					"SELECT n.nodename, n.nodeport, s.shardid FROM pg_dist_node n "
					"LEFT JOIN (pg_dist_placement JOIN pg_dist_shard USING (shardid)) s "
					"ON s.groupid = n.groupid AND s.shardstate = 1 AND s.logicalrelid = '%u'::oid "
					"WHERE n.isactive AND n.noderole = 'primary' ORDER BY 1, 2, 3",
					table)))
	{
		char *address = psprintf("%s:%s", row[0], row[1]);
		Host *host = hosts != NIL ? llast(hosts) : NULL;

		if (host == NULL || strcmp(host->address, address) != 0)
		{
			host = palloc(sizeof(Host));
			*host = (Host){.name = row[0], .port = row[1], .address = address};
			hosts = lappend(hosts, host);
		}
		if (row[2] != NULL)
			host->shards = lappend(host->shards, row[2]);
	}
	return hosts;
}

static void
record_outcome(Command *command, bool succeeded, char *result)
{
	if (succeeded)
		command->result = result;
	else if (command->host->failure == NULL)
		command->host->failure = strncmp(result, ERROR_PREFIX, strlen(ERROR_PREFIX)) == 0
									 ? result + strlen(ERROR_PREFIX)
									 : result;
}

static void
run_at_once(List *commands)
{
	List *names = NIL;
	List *ports = NIL;
	List *statements = NIL;

	foreach_ptr(Command, command, commands)
	{
		names = lappend(names, command->host->name);
		ports = lappend(ports, command->host->port);
		statements = lappend(statements, command->sql);
	}

	List *rows = sql_rows(
		psprintf("SELECT success, result FROM master_run_on_worker(%s, %s::integer[], %s, true)",
				 sql_array(names), sql_array(ports), sql_array(statements)));

	for (int i = 0; i < list_length(rows); i++)
	{
		char **row = list_nth(rows, i);

		record_outcome(list_nth(commands, i), is_true(row[0]), row[1]);
	}
}

static int
count_for_host(List *commands, const Host *host)
{
	int count = 0;

	foreach_ptr(Command, command, commands)
		count += command->host == host;
	return count;
}

void
cluster_run(List *commands, int width)
{
	while (commands != NIL)
	{
		List *now = NIL;
		List *later = NIL;

		foreach_ptr(Command, command, commands)
		{
			if (command->host->failure != NULL)
				continue;
			if (count_for_host(now, command->host) < width)
				now = lappend(now, command);
			else
				later = lappend(later, command);
		}
		if (now != NIL)
			run_at_once(now);
		commands = later;
	}
}

void
cluster_check(List *hosts, const char *action)
{
	const Host *first = NULL;
	StringInfoData others;

	initStringInfo(&others);
	foreach_ptr(Host, host, hosts)
	{
		if (host->failure != NULL && first != NULL)
			appendStringInfo(&others, "%sOn node %s: %s", others.len > 0 ? "\n" : "", host->address,
							 host->failure);
		else if (host->failure != NULL)
			first = host;
	}
	if (first != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("could not %s on node %s: %s", action, first->address, first->failure),
				others.len > 0 ? errdetail_internal("%s", others.data) : 0,
				errhint("Remove the cause, and repeat the call to complete the work."));
}
