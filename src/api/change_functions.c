/*
 * change_functions.c
 *	  The change log, as SQL functions.
 */
#include "postgres.h"

#include "changes/pending.h"
#include "fmgr.h"
#include "funcapi.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "base/compat.h"
#include "changes/capture.h"

PG_FUNCTION_INFO_V1(cuboid_log_write);
PG_FUNCTION_INFO_V1(cuboid_changes_of);

PGDLLEXPORT Datum
cuboid_log_write(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(capture_write(PG_GETARG_INT64(0), PG_GETARG_OID(1),
								  (ItemPointer) PG_GETARG_POINTER(2), PG_GETARG_BOOL(3)));
}

PGDLLEXPORT Datum
cuboid_changes_of(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	const Cube *cube = cube_by_id(PG_GETARG_INT64(0));
	const Ledger *ledger =
		cube != NULL && cube_may_inspect(cube) ? ledger_read(cube->id, GetActiveSnapshot()) : NULL;

	InitMaterializedSRF(fcinfo, 0);
	if (ledger != NULL)
		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){Int64GetDatum(pending_count(ledger, GetActiveSnapshot())),
									   TimestampTzGetDatum(ledger->refreshed)},
							 (bool[]){false, false});
	return (Datum) 0;
}
