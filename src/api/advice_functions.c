/*
 * advice_functions.c
 *	  Plans, graphs, the workload and recommendations, as SQL functions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "advice/forecast.h"
#include "advice/recommend.h"
#include "api/values.h"
#include "base/compat.h"
#include "base/owner.h"
#include "citus/reports.h"
#include "citus/shard_cubes.h"
#include "workload/workload.h"

PG_FUNCTION_INFO_V1(cuboid_cube_plan);
PG_FUNCTION_INFO_V1(cuboid_cube_graph);
PG_FUNCTION_INFO_V1(cuboid_cube_recommend);
PG_FUNCTION_INFO_V1(cuboid_workload_of);
PG_FUNCTION_INFO_V1(cuboid_cube_reset_workload);

PGDLLEXPORT Datum
cuboid_cube_plan(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_require_owned(cube_name_argument(fcinfo));
	const Model *model = cube_require_model(cube);

	shards_refuse(cube, "cube_plan");

	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	Outline outline = cube_forecast(cube);

	owner_restore(&caller);
	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; outline.graph != NULL && i < outline.graph->count; i++)
	{
		const LatticeNode *node = &outline.graph->nodes[i];

		emit_row(fcinfo,
				 (Datum[]){UInt64GetDatum(node->cuboid),
						   cuboid_dimension_array(model, node->cuboid), Int32GetDatum(node->layer),
						   UInt64GetDatum(outline.graph->nodes[Max(node->parent, 0)].cuboid),
						   Int64GetDatum(outline.sizes[i].cells),
						   Int64GetDatum(outline.sizes[i].bytes)},
				 (bool[]){false, false, false, node->parent < 0, false, false});
	}
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_cube_graph(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_require_owned(cube_name_argument(fcinfo));

	cube_require_model(cube);
	shards_refuse(cube, "cube_graph");

	Outline outline = outline_stored(cube);

	if (outline.graph == NULL)
	{
		OwnerSwitch caller;

		owner_become(cube->owner, &caller);
		outline = cube_forecast(cube);
		owner_restore(&caller);
	}
	PG_RETURN_TEXT_P(cstring_to_text(outline_draw(&outline, cube)));
}

static List *
queries_argument(ArrayType *array)
{
	Datum *texts;
	bool *nulls;
	int count;
	List *queries = NIL;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &texts, &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		WeightedQuery *query = palloc(sizeof(WeightedQuery));

		*query = (WeightedQuery){nulls[i] ? NULL : TextDatumGetCString(texts[i]), .calls = 1};
		queries = lappend(queries, query);
	}
	return queries;
}

static int64
budget_argument(FunctionCallInfo fcinfo)
{
	return PG_NARGS() < 2 || PG_ARGISNULL(1) ? DEFAULT_BUDGET : budget_of_text(PG_GETARG_DATUM(1));
}

static void
report_refusal(const Refusal *refusal)
{
	if (OidIsValid(refusal->fact))
		ereport(NOTICE, errmsg("no cube on table \"%s\" for query %d: %s",
							   get_rel_name(refusal->fact), refusal->query + 1, refusal->reason));
	else
		ereport(NOTICE, errmsg("skipping query %d: %s", refusal->query + 1, refusal->reason));
}

PGDLLEXPORT Datum
cuboid_cube_recommend(PG_FUNCTION_ARGS)
{
	List *queries = PG_ARGISNULL(0) ? NIL : queries_argument(PG_GETARG_ARRAYTYPE_P(0));
	Advice advice = advise_cubes(queries, budget_argument(fcinfo));

	foreach_ptr(Refusal, refusal, advice.refusals)
		report_refusal(refusal);
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach_ptr(AdvisedCube, cube, advice.cubes)
		emit_row(fcinfo, (Datum[]){CStringGetTextDatum(creation_call(&cube->creation))},
				 (bool[]){false});
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_workload_of(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_by_id(PG_GETARG_INT64(0));

	if (shards_have_report(cube))
		return shards_workload_of(fcinfo, cube);
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(Usage, usage, cube != NULL && cube_may_inspect(cube) ? workload_of(cube) : NIL)
	{
		bool hit = usage_is_hit(usage);

		emit_row(fcinfo,
				 (Datum[]){hit ? cuboid_dimension_array(cube->model, usage->key.asked) : 0,
						   UInt64GetDatum(usage->key.read), Int64GetDatum(hit ? usage->count : 0),
						   Int64GetDatum(usage->cells), Int64GetDatum(hit ? 0 : usage->count),
						   CStringGetTextDatum(usage->key.reason),
						   TimestampTzGetDatum(usage->latest)},
				 (bool[]){!hit, !hit, false, false, false, hit, false});
	}
	return (Datum) 0;
}

PGDLLEXPORT Datum
cuboid_cube_reset_workload(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_require_owned(cube_name_argument(fcinfo));

	workload_reset(cube);
	if (cube->distributed)
		shards_reset_workload(cube);
	PG_RETURN_VOID();
}
