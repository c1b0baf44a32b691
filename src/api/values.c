/*
 * values.c
 *	  Arguments and results that several SQL functions have.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "api/values.h"

char *
cube_name_argument(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("cube name must not be null"));
	return text_to_cstring(PG_GETARG_TEXT_PP(0));
}

Datum
cuboid_dimension_array(const Model *model, CuboidId cuboid)
{
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);

	for (int i = 0; i < model->dimension_count; i++)
		if (cuboid & dimension_bit(i, model->dimension_count))
			accumArrayResult(names, CStringGetTextDatum(model->attributes[i].name), false, TEXTOID,
							 CurrentMemoryContext);
	return makeArrayResult(names, CurrentMemoryContext);
}

int64
budget_of_text(Datum text)
{
	int64 budget = DatumGetInt64(DirectFunctionCall1(pg_size_bytes, text));

	if (budget < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("budget cannot be negative"),
				errhint("Give a size such as '2GB', or NULL."));
	return budget;
}

void
emit_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}
