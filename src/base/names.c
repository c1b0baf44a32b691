/*
 * names.c
 *	  Finding a name as people write it.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "parser/scansup.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "base/compat.h"
#include "base/names.h"

/* The name in lower case, without surrounding blanks and double quotes. */
static char *
fold_name(const char *name)
{
	size_t length = strlen(name);

	while (length > 0 && scanner_isspace(name[length - 1]))
		length--;
	for (; length > 0 && scanner_isspace(name[0]); length--)
		name++;
	if (length >= 2 && name[0] == '"' && name[length - 1] == '"')
	{
		name++;
		length -= 2;
	}
	return str_tolower(name, length, DEFAULT_COLLATION_OID);
}

static int
find_exact(const char *wanted, const char *const *names, int count)
{
	for (int i = 0; i < count; i++)
		if (strcmp(wanted, names[i]) == 0)
			return i;
	return -1;
}

static int
find_folded(const char *wanted, const char *const *names, int count)
{
	const char *folded = fold_name(wanted);
	int found = -1;

	for (int i = 0; i < count; i++)
	{
		if (strcmp(folded, fold_name(names[i])) != 0)
			continue;
		if (found >= 0)
			return -1;
		found = i;
	}
	return found;
}

int
name_find(const char *wanted, const char *const *names, int count)
{
	int found = find_exact(wanted, names, count);

	return found >= 0 ? found : find_folded(wanted, names, count);
}

/* The name fewest edits away, or NULL when more than half of "wanted" would have to change. */
static const char *
nearest_name(const char *wanted, const char *const *names, int count)
{
	const char *folded = fold_name(wanted);
	int length = (int) strlen(folded);
	int allowed = (length + 1) / 2;
	const char *nearest = NULL;

	for (int i = 0; i < count && allowed >= 0 && length <= 2 * NAMEDATALEN; i++)
	{
		const char *name = fold_name(names[i]);
		int edits = varstr_levenshtein(folded, length, name, (int) strlen(name), 1, 1, 1, true);

		if (edits <= allowed && edits < length)
		{
			nearest = names[i];
			allowed = edits - 1;
		}
	}
	return nearest;
}

static int
errhint_names(const char *wanted, const char *const *names, int count)
{
	const char *nearest = nearest_name(wanted, names, count);
	StringInfoData list;

	if (nearest != NULL)
		return errhint("Perhaps you meant \"%s\".", nearest);
	if (count == 0)
		return 0;

	initStringInfo(&list);
	for (int i = 0; i < count; i++)
		appendStringInfo(&list, "%s\"%s\"", i > 0 ? ", " : "", names[i]);
	return errhint("The choices are %s.", list.data);
}

int
name_require(const char *wanted, const char *const *names, int count, const char *noun,
			 int sqlstate)
{
	int found = name_find(wanted, names, count);

	if (found < 0)
		ereport(ERROR, errcode(sqlstate), errmsg("unrecognized %s \"%s\"", noun, wanted),
				errhint_names(wanted, names, count));
	return found;
}

static bool
is_taken(const char *name, List *taken)
{
	foreach_ptr(char, other, taken)
		if (strcmp(name, other) == 0)
			return true;
	return false;
}

char *
name_claim(const char *name, List **taken)
{
	char *claimed = pstrdup(name);

	for (int number = 2; is_taken(claimed, *taken); number++)
	{
		char *suffix = psprintf("_%d", number);
		int room = NAMEDATALEN - 1 - (int) strlen(suffix);

		claimed = psprintf("%.*s%s", pg_mbcliplen(name, (int) strlen(name), room), name, suffix);
	}
	*taken = lappend(*taken, claimed);
	return claimed;
}
