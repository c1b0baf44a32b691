/*
 * token.c
 *	  A token is the serial number of a vocabulary, and then a code.
 */
#include "postgres.h"

#include "lib/ilist.h"

#include "scan/token.h"

typedef struct Issuer
{
	dlist_node link;
	Vocabulary *vocabulary;
	uint32 serial;
	MemoryContextCallback on_reset;
} Issuer;

static dlist_head issuers = DLIST_STATIC_INIT(issuers);

static void
forget_issuer(void *issuer)
{
	dlist_delete(&((Issuer *) issuer)->link);
}

static Issuer *
issuer_create(Vocabulary *vocabulary)
{
	static uint32 created;
	Issuer *issuer = MemoryContextAlloc(vocabulary->context, sizeof(Issuer));

	*issuer = (Issuer){.vocabulary = vocabulary,
					   .serial = ++created,
					   .on_reset = {.func = forget_issuer, .arg = issuer}};
	MemoryContextRegisterResetCallback(vocabulary->context, &issuer->on_reset);
	dlist_push_head(&issuers, &issuer->link);
	return issuer;
}

int64
token_of(Vocabulary *vocabulary, uint32 code)
{
	if (vocabulary->issuer == NULL)
		vocabulary->issuer = issuer_create(vocabulary);
	return (int64) ((uint64) vocabulary->issuer->serial << 32 | code);
}

Datum
token_value(int64 token)
{
	dlist_iter each;
	bool isnull;

	dlist_foreach(each, &issuers)
	{
		const Issuer *issuer = dlist_container(Issuer, link, each.cur);

		if (issuer->serial == (uint64) token >> 32)
			return vocabulary_value(issuer->vocabulary, token_code(token), &isnull);
	}
	elog(ERROR, "token has outlived its scan");
}
