/*
 * change_functions.c
 *	  How far a cube has read the change log, as an SQL function.
 */
#include "postgres.h"

#include "fmgr.h"
#include "funcapi.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "api/values.h"
#include "base/compat.h"
#include "changes/pending.h"

PG_FUNCTION_INFO_V1(cuboid_ledger_of);

PGDLLEXPORT Datum
cuboid_ledger_of(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_by_id(PG_GETARG_INT64(0));
	const Ledger *ledger =
		cube != NULL && cube_may_inspect(cube) ? ledger_read(cube->id, GetActiveSnapshot()) : NULL;

	InitMaterializedSRF(fcinfo, 0);
	if (ledger != NULL)
		emit_row(fcinfo,
				 (Datum[]){Int64GetDatum(pending_count(ledger, GetActiveSnapshot())),
						   TimestampTzGetDatum(ledger->refreshed)},
				 (bool[]){false, false});
	return (Datum) 0;
}
