/*
 * prepared.c
 *	  The prepared transactions of a database, whose ends call for a pass as commits do.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "executor/spi.h"
#include "storage/procarray.h"

#include "worker/prepared.h"

#define OLDEST_FIRST                                                                               \
	"SELECT transaction FROM pg_catalog.pg_prepared_xacts "                                        \
	"WHERE database = pg_catalog.current_database() ORDER BY prepared"

Prepared
prepared_read(void)
{
	Prepared prepared = {0};
	bool isnull;

	if (max_prepared_xacts == 0)
		return prepared;
	SPI_connect();
	if (SPI_execute(OLDEST_FIRST, true, MAX_PREPARED) != SPI_OK_SELECT)
		elog(ERROR, "could not list the prepared transactions");
	for (uint64 i = 0; i < SPI_processed; i++)
		prepared.ids[prepared.count++] = DatumGetTransactionId(
			SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &isnull));
	SPI_finish();
	return prepared;
}

bool
prepared_any_ended(const Prepared *prepared)
{
	for (int i = 0; i < prepared->count; i++)
		if (!TransactionIdIsInProgress(prepared->ids[i]))
			return true;
	return false;
}
