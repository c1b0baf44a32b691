/*
 * lattice_functions.c
 *	  The cuboid lattice as SQL functions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "api/values.h"
#include "base/compat.h"
#include "lattice/graph.h"
#include "lattice/rules.h"

PG_FUNCTION_INFO_V1(cuboid_children);
PG_FUNCTION_INFO_V1(cuboid_children_of_all);
PG_FUNCTION_INFO_V1(cuboid_depth);
PG_FUNCTION_INFO_V1(cuboid_lattice);

static CuboidId
cuboid_from_datum(Datum datum)
{
	int64 id = DatumGetInt64(datum);

	if (id < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid cuboid id %lld", (long long) id),
				errhint("A cuboid id has one bit for each dimension, and is never negative."));
	return (CuboidId) id;
}

/* NULLs are skipped, as an aggregate would skip them. */
static CuboidId *
cuboids_from_array(ArrayType *array, int *count)
{
	Datum *elements;
	bool *nulls;
	int length;

	deconstruct_array(array, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, &elements,
					  &nulls, &length);

	CuboidId *cuboids = palloc(length * sizeof(CuboidId));

	*count = 0;
	for (int i = 0; i < length; i++)
		if (!nulls[i])
			cuboids[(*count)++] = cuboid_from_datum(elements[i]);
	return cuboids;
}

static ArrayType *
cuboids_to_array(const CuboidId *cuboids, int count)
{
	Datum *elements = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		elements[i] = UInt64GetDatum(cuboids[i]);

	ArrayType *array =
		construct_array(elements, count, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);

	pfree(elements);
	return array;
}

static LatticeGraph *
graph_from_array(ArrayType *array)
{
	int count;
	CuboidId *cuboids = cuboids_from_array(array, &count);

	return lattice_graph(cuboids, count);
}

PGDLLEXPORT Datum
cuboid_children(PG_FUNCTION_ARGS)
{
	CuboidId parent = cuboid_from_datum(PG_GETARG_DATUM(0));
	int count;
	CuboidId *cuboids = cuboids_from_array(PG_GETARG_ARRAYTYPE_P(1), &count);
	CuboidId *children = lattice_children(parent, cuboids, count, &count);

	PG_RETURN_ARRAYTYPE_P(cuboids_to_array(children, count));
}

PGDLLEXPORT Datum
cuboid_children_of_all(PG_FUNCTION_ARGS)
{
	LatticeGraph *graph = graph_from_array(PG_GETARG_ARRAYTYPE_P(0));
	CuboidId *children = palloc(graph->count * sizeof(CuboidId));

	InitMaterializedSRF(fcinfo, 0);
	for (const LatticeNode *node = graph->nodes; node < graph->nodes + graph->count; node++)
	{
		for (int i = 0; i < node->child_count; i++)
			children[i] = graph->nodes[node->children[i]].cuboid;

		ArrayType *array = cuboids_to_array(children, node->child_count);
		Datum values[] = {UInt64GetDatum(node->cuboid), PointerGetDatum(array)};
		bool nulls[lengthof(values)] = {false};

		emit_row(fcinfo, values, nulls);
		pfree(array);
	}
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_depth(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(graph_from_array(PG_GETARG_ARRAYTYPE_P(0))->depth);
}

/* The names as C strings, and in "texts" as they came. */
static const char **
dimensions_from_array(ArrayType *array, Datum **texts, int *count)
{
	if (ARR_NDIM(array) != 1 || array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid list of dimensions"),
				errhint("Write a flat array of one name or more, without NULLs."));
	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, texts, NULL, count);

	const char **names = palloc(*count * sizeof(char *));

	for (int i = 0; i < *count; i++)
		names[i] = TextDatumGetCString((*texts)[i]);
	return names;
}

static void
require_distinct(const char *const *names, int count)
{
	for (int i = 0; i < count; i++)
		for (int j = 0; j < i; j++)
			if (strcmp(names[i], names[j]) == 0)
				ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
						errmsg("dimension \"%s\" is listed more than once", names[i]),
						errhint("Give each dimension a name of its own."));
}

static void
return_lattice_row(FunctionCallInfo fcinfo, const LatticeGraph *graph, const LatticeNode *node,
				   const Datum *names, int count)
{
	Datum present[MAX_DIMENSIONS];
	int width = 0;

	for (int i = 0; i < count; i++)
		if (node->cuboid & dimension_bit(i, count))
			present[width++] = names[i];

	ArrayType *array = construct_array(present, width, TEXTOID, -1, false, TYPALIGN_INT);
	CuboidId parent = node->parent >= 0 ? graph->nodes[node->parent].cuboid : 0;
	Datum values[] = {UInt64GetDatum(node->cuboid), PointerGetDatum(array),
					  Int32GetDatum(node->layer), UInt64GetDatum(parent)};
	bool nulls[] = {false, false, false, node->parent < 0};

	emit_row(fcinfo, values, nulls);
	pfree(array);
}

PGDLLEXPORT Datum
cuboid_lattice(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	if (PG_ARGISNULL(0))
		PG_RETURN_VOID();

	Datum *texts;
	int count;
	const char **names = dimensions_from_array(PG_GETARG_ARRAYTYPE_P(0), &texts, &count);
	JsonbValue *groups = PG_ARGISNULL(1) ? NULL : json_root(PG_GETARG_JSONB_P(1));
	LatticeRules *rules = rules_parse(groups, names, count, NIL);

	require_distinct(names, count);

	int cuboid_count;
	CuboidId *cuboids = rules_list(rules, &cuboid_count);
	LatticeGraph *graph = lattice_graph(cuboids, cuboid_count);

	for (int i = 0; i < graph->count; i++)
		return_lattice_row(fcinfo, graph, &graph->nodes[i], texts, count);
	PG_RETURN_VOID();
}
