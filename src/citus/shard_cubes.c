/*
 * shard_cubes.c
 *	  A distributed cube's work, done by an ordinary cube on each shard.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/recover.h"
#include "catalog/data_tables.h"
#include "catalog/ledger.h"
#include "citus/cluster.h"
#include "citus/shard_cubes.h"
#include "citus/shard_definition.h"
#include "citus/sql.h"
#include "citus/tables.h"
#include "freshness/unwatch.h"
#include "maintenance/inventory.h"

/* Leaves room for the separator and a shard id. */
#define MAX_DISTRIBUTED_NAME (MAX_CUBE_NAME - 10)

#define MAX_SHARDS_AT_ONCE 1024

static int shards_at_once = 4;

void
shards_install(void)
{
	DefineCustomIntVariable(
		"cuboid.shards_at_once", "How many shards each node of a Citus cluster builds at a time.",
		NULL, &shards_at_once, 4, 1, MAX_SHARDS_AT_ONCE, PGC_USERSET, 0, NULL, NULL, NULL);
}

static char *
action_on(const char *verb, const Cube *cube)
{
	return psprintf("%s cube \"%s\"", verb, cube->name);
}

static Oid
fact_of(const Cube *cube)
{
	return cube->model != NULL ? cube->model->sources[FACT_SOURCE].relid : cube->fact;
}

List *
shards_hosts(const Cube *cube)
{
	if (!cluster_is_coordinator())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cube \"%s\" reads a distributed table, and this node is a worker", cube->name),
			errhint("Connect to the coordinator."));
	if (cluster_in_transaction())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cannot work on cube \"%s\" in a transaction that has used other nodes",
					   cube->name),
				errhint("Commit first."));
	return cluster_hosts(fact_of(cube));
}

static void
refuse_transaction_block(const Cube *cube)
{
	if (IsTransactionBlock())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cannot create, alter or drop cube \"%s\" inside a transaction block",
					   cube->name),
				errdetail("Its table is distributed, and the nodes would not roll back."),
				errhint("Send the call by itself."));
}

static Command *
command_create(Host *host, char *shard, char *sql)
{
	Command *command = palloc(sizeof(Command));

	*command = (Command){.host = host, .shard = shard, .sql = sql};
	return command;
}

/* Unless they are "wanted", no cubes are left. */
static void
prepare_shards(const Cube *cube, List *hosts, bool wanted)
{
	const char *owner = GetUserNameFromId(wanted ? cube->owner : GetUserId(), false);
	const char *options = JsonbToCString(NULL, &cube->options->root, -1);
	List *commands = NIL;

	foreach_ptr(Host, host, hosts)
	{
		List *shards = wanted ? host->shards : NIL;
		char *sql = psprintf("CALL cuboid.prepare_shards(%s, %s, %s, %s, %s)",
							 sql_literal(cube->name), sql_literal(owner), sql_literal(options),
							 sql_array(shards), sql_array(shard_definitions(cube, shards)));

		commands = lappend(commands, command_create(host, NULL, sql));
	}
	cluster_run(commands, 1);
}

/* What a cube had stored before a view in it was pointed at a distributed table. */
static void
shed_local_cube(const Cube *cube)
{
	foreach_ptr(Store, store, cube->lookups)
	{
		triggers_remove(store->id);
		segments_forget(store->id);
		lookup_tables_drop(cube->name, store->lookup);
	}
	triggers_remove(cube->id);
	segments_forget(cube->id);
	ledger_write(cube->id, NULL);
	data_tables_drop(cube->name, InvalidOid, DROP_RESTRICT);
	cube_invalidate(cube);
}

static List *
prepared_hosts(const Cube *cube)
{
	List *hosts = shards_hosts(cube);

	if (strlen(cube->name) > MAX_DISTRIBUTED_NAME)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("name of cube \"%s\" is too long for a distributed table", cube->name),
				errhint("Use at most %d bytes.", MAX_DISTRIBUTED_NAME));
	prepare_shards(cube, hosts, true);
	return hosts;
}

void
shards_define(const Cube *cube, bool is_new)
{
	refuse_transaction_block(cube);

	List *hosts = prepared_hosts(cube);

	/* The coordinator is about to forget the cube, so the nodes that have it must too. */
	foreach_ptr(Host, host, is_new ? hosts : NIL)
	{
		if (host->failure == NULL)
			continue;
		prepare_shards(cube, cluster_hosts(InvalidOid), false);
		break;
	}
	cluster_check(hosts, action_on(is_new ? "create" : "alter", cube));
}

void
shards_drop(const Cube *cube)
{
	bool has_definition = OidIsValid(cube->owner);

	if (!is_citus_table(fact_of(cube)))
		return;
	if (has_definition)
		refuse_transaction_block(cube);
	else if (cluster_in_transaction())
		return; /* the DROP has reached the nodes, and cascades to the shards' cubes there */

	List *hosts = shards_hosts(cube);

	prepare_shards(cube, hosts, false);
	cluster_check(hosts, action_on("drop", cube));
}

List *
shards_run(const Cube *cube, List *hosts, const char *before, const char *after)
{
	List *commands = NIL;

	foreach_ptr(Host, host, hosts)
		foreach_ptr(char, shard, host->shards)
		{
			const char *name = sql_literal(shard_cube_name(cube->name, shard));

			commands = lappend(
				commands, command_create(host, shard, psprintf("%s%s%s", before, name, after)));
		}
	cluster_run(commands, shards_at_once);
	return commands;
}

/* Asks each node for the totals of the jobs whose ids the commands returned. */
static List *
ask_for_totals(List *hosts, List *commands)
{
	List *questions = NIL;

	foreach_ptr(Host, host, hosts)
	{
		List *ids = NIL;

		foreach_ptr(Command, command, commands)
			if (command->host == host && command->result != NULL && command->result[0] != '\0')
				ids = lappend(ids, command->result);
		if (ids == NIL)
			continue;

		char *sql = psprintf("SELECT concat_ws(' ', sum(rows), sum(segments_added), "
							 "sum(segments_dropped)) FROM cuboid.jobs WHERE job::text = ANY (%s)",
							 sql_array(ids));

		questions = lappend(questions, command_create(host, NULL, sql));
	}
	cluster_run(questions, 1);
	return questions;
}

static void
add_totals(Job *job, char *totals)
{
	job->rows += strtoi64(totals, &totals, 10);
	job->segments_added += (int) strtol(totals, &totals, 10);
	job->segments_dropped += (int) strtol(totals, &totals, 10);
}

static char *
end_of_call(List *arguments)
{
	char *text = "";

	foreach_ptr(char, argument, arguments)
		text = psprintf("%s, %s", text, sql_literal(argument));
	return psprintf("%s)", text);
}

static char *
start_of_call(const char *keyword, const char *function)
{
	return psprintf("%s %s(", keyword, sql_interface(psprintf("cube_%s", function)));
}

int64
shards_job(const Cube *cube, const char *kind, List *arguments)
{
	List *hosts = prepared_hosts(cube);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	Job *job = job_start(cube->store, kind, snapshot);
	List *totals = ask_for_totals(
		hosts, shards_run(cube, hosts, start_of_call("SELECT", kind), end_of_call(arguments)));
	int64 id = 0;

	cluster_check(hosts, action_on(kind, cube));
	foreach_ptr(Command, command, totals)
		add_totals(job, command->result);
	if (totals != NIL)
		id = job_finish(job);
	else
		job_discard(job);
	UnregisterSnapshot(snapshot);
	shed_local_cube(cube);
	return id;
}

static void
maintain(void *cube_id)
{
	PushActiveSnapshot(GetTransactionSnapshot());

	const Cube *cube = cube_by_id(*(int64 *) cube_id);

	if (cube != NULL && (cube = cube_lock_for_jobs(cube)) != NULL)
	{
		List *hosts = prepared_hosts(cube);

		shards_run(cube, hosts, start_of_call("CALL", "maintain"), ")");
		cluster_check(hosts, action_on("maintain", cube));
		shed_local_cube(cube);
	}
	PopActiveSnapshot();
}

ErrorData *
shards_maintain(int64 cube_id)
{
	ErrorData *error = run_recoverably(maintain, &cube_id);

	SPI_commit();
	return error;
}

void
shards_reset_workload(const Cube *cube)
{
	List *hosts = prepared_hosts(cube);

	shards_run(cube, hosts, start_of_call("SELECT", "reset_workload"), ")");
	cluster_check(hosts, action_on("reset the workload of", cube));
}

void
shards_refuse(const Cube *cube, const char *function)
{
	if (cube->distributed)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s() cannot describe distributed cube \"%s\"", function, cube->name),
				errdetail("Each shard chooses its own cuboids."),
				errhint("Call it on a worker, for the cube \"%s\".",
						shard_cube_name(cube->name, "<shard>")));
}
