/*
 * values.c
 *	  Arguments and results that several SQL functions have.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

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
