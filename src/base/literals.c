/*
 * literals.c
 *	  Values as text, and text as a literal of SQL.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/lsyscache.h"

#include "base/literals.h"

char *
value_text(Datum value, Oid type)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, value);
}

char *
dollar_quoted(const char *text)
{
	/* The text's end and the first dollar of the closing tag could make a tag too. */
	const char *ended = psprintf("%s$", text);
	const char *tag = "$$";

	for (int number = 1; strstr(ended, tag) != NULL; number++)
		tag = psprintf("$cube%d$", number);
	return psprintf("%s%s%s", tag, text, tag);
}
