/*
 * refusal.c
 *	  Why a query, or a part of it, is left to the tables.
 */
#include "postgres.h"

#include "advice/refusal.h"
#include "base/compat.h"

static void
add_refusal(List **refusals, Refusal refusal)
{
	int place = 0;

	foreach_ptr(Refusal, other, *refusals)
	{
		if (other->query == refusal.query && other->fact == refusal.fact &&
			strcmp(other->reason, refusal.reason) == 0)
			return;
		place += other->query <= refusal.query;
	}
	*refusals = list_insert_nth(*refusals, place,
								memcpy(palloc(sizeof(Refusal)), &refusal, sizeof(Refusal)));
}

void
refuse_query(List **refusals, int query, const char *reason)
{
	add_refusal(refusals, (Refusal){query, InvalidOid, reason});
}

void
refuse_need(List **refusals, const Need *need, const char *reason)
{
	add_refusal(refusals, (Refusal){need->query, source_table(need->sources, FACT_SOURCE), reason});
}
