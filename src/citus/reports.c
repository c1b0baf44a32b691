/*
 * reports.c
 *	  What the cubes on all shards say of themselves, as rows on the coordinator.
 *
 * A command returns a single value, so a node sends its rows as a JSON array.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "base/compat.h"
#include "base/table.h"
#include "catalog/data_tables.h"
#include "citus/cluster.h"
#include "citus/reports.h"
#include "citus/shard_cubes.h"
#include "citus/shard_definition.h"
#include "citus/sql.h"

static Datum
return_rows(FunctionCallInfo fcinfo, const char *sql)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);

	AttInMetadata *columns = TupleDescGetAttInMetadata(result->setDesc);

	foreach_ptr(Field, row, sql_rows(sql))
		tuplestore_puttuple(result->setResult, BuildTupleFromCStrings(columns, row));
	return (Datum) 0;
}

/* A FROM item that has the columns node, shard, failure and answer, with a row for each command. */
static char *
outcomes(List *commands)
{
	List *nodes = NIL;
	List *shards = NIL;
	List *failures = NIL;
	List *answers = NIL;

	foreach_ptr(Command, command, commands)
	{
		nodes = lappend(nodes, command->host->address);
		shards = lappend(shards, command->shard);
		failures = lappend(failures, command->host->failure);
		answers = lappend(answers, command->result);
	}
	return psprintf("(SELECT node, shard::bigint, failure, nullif(answer, '')::jsonb AS answer "
					"FROM unnest(%s, %s, %s, %s) AS o (node, shard, failure, answer)) AS outcome",
					sql_array(nodes), sql_array(shards), sql_array(failures), sql_array(answers));
}

/* One question for all of a node's shards.  Its answer is an object with a key for each. */
static Command *
question_for(const Cube *cube, Host *host, const char *function)
{
	Command *command = palloc(sizeof(Command));
	List *definitions = NIL;

	foreach_ptr(char, shard, host->shards)
		definitions =
			lappend(definitions,
					quote_qualified_identifier(
						DATA_SCHEMA,
						data_relation_name(shard_cube_name(cube->name, shard), DEFINITION_SUFFIX)));
	*command = (Command){
		.host = host,
		.sql = psprintf("SELECT jsonb_object_agg(shard, (SELECT coalesce(jsonb_agg(r), '[]') FROM "
						"cuboid.%s(cuboid.cube_id(to_regclass(definition))) AS r)) "
						"FROM ROWS FROM (unnest(%s), unnest(%s)) AS s (shard, definition)",
						function, sql_array(host->shards), sql_array(definitions))};
	return command;
}

/* A FROM item like that of outcomes(), with the function's rows for each shard's cube. */
static char *
answers_of(const Cube *cube, const char *function)
{
	List *questions = NIL;
	List *placements = NIL;

	foreach_ptr(Host, host, cluster_hosts(cube->model->sources[FACT_SOURCE].relid))
	{
		if (host->shards != NIL)
			questions = lappend(questions, question_for(cube, host, function));
		foreach_ptr(char, shard, host->shards)
			placements = lappend(placements, psprintf("%s %s", shard, host->address));
	}
	cluster_run(questions, 1);
	return psprintf("(SELECT node, id::bigint AS shard, failure, answer -> id AS answer "
					"FROM %s, unnest(%s) AS placement, split_part(placement, ' ', 1) AS id "
					"WHERE placement = id || ' ' || node) AS shards",
					outcomes(questions), sql_array(placements));
}

/* A shard without segments gets a row too, which says why. */
Datum
shards_segments_of(FunctionCallInfo fcinfo, const Cube *cube)
{
	return return_rows(
		fcinfo,
		psprintf("SELECT segment, range_start, range_end, rows, cuboids, cells, bytes, "
				 "CASE WHEN segment IS NOT NULL THEN reason "
				 "ELSE coalesce(failure, 'the shard is not built') END, "
				 "job, coalesce(is_gap, false), shard, node "
				 "FROM %s LEFT JOIN jsonb_to_recordset(answer) AS r (segment bigint, "
				 "range_start text, range_end text, rows bigint, cuboids integer, cells bigint, "
				 "bytes bigint, reason text, job bigint, is_gap boolean) ON true "
				 "ORDER BY shard, node",
				 answers_of(cube, "segments_of")));
}

/* A cuboid's layer and parent are those of its largest copy. */
Datum
shards_cuboids_of(FunctionCallInfo fcinfo, const Cube *cube)
{
	return return_rows(
		fcinfo,
		psprintf("SELECT DISTINCT ON (cuboid) cuboid, dimensions, layer, parent, "
				 "sum(cells) OVER copies, sum(bytes) OVER copies, sum(segments) OVER copies "
				 "FROM %s, jsonb_to_recordset(answer) AS r (cuboid bigint, "
				 "dimensions text[], layer integer, parent bigint, cells bigint, "
				 "bytes bigint, segments integer) WINDOW copies AS (PARTITION BY cuboid) "
				 "ORDER BY cuboid DESC, cells DESC, shard",
				 answers_of(cube, "cuboids_of")));
}

Datum
shards_workload_of(FunctionCallInfo fcinfo, const Cube *cube)
{
	return return_rows(
		fcinfo, psprintf("SELECT dimensions, cuboid, sum(hits), sum(cells_read), sum(misses), "
						 "reason, max(latest) FROM %s, jsonb_to_recordset(answer) AS r "
						 "(dimensions text[], cuboid bigint, hits bigint, cells_read bigint, "
						 "misses bigint, reason text, latest timestamptz) "
						 "GROUP BY dimensions, cuboid, reason",
						 answers_of(cube, "workload_of")));
}

/* A shard that lacks a cube has nothing stored, and so no fault. */
Datum
shards_cube_verify(FunctionCallInfo fcinfo, const Cube *cube)
{
	List *hosts = shards_hosts(cube);
	List *commands = shards_run(
		cube, hosts,
		psprintf("SELECT jsonb_agg(r) FROM cuboid.cubes AS c, %s(c.cube) AS r WHERE c.cube = ",
				 sql_interface("cube_verify")),
		"");

	cluster_check(hosts, psprintf("verify cube \"%s\"", cube->name));
	return return_rows(
		fcinfo,
		psprintf("SELECT segment, cuboid, format('shard %%s on node %%s: %%s', shard, node, "
				 "fault) FROM %s, jsonb_to_recordset(answer) AS r (segment bigint, "
				 "cuboid bigint, fault text)",
				 outcomes(commands)));
}
