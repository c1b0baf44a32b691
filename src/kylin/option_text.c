/*
 * option_text.c
 *	  Writing options as JSON text, and leaving out those that a cube refuses.
 */
#include "postgres.h"

#include "utils/json.h"

#include "base/compat.h"
#include "kylin/options.h"

char *
json_enclose(List *parts, const char *brackets)
{
	StringInfo json = makeStringInfo();

	foreach_ptr(char, part, parts)
		appendStringInfo(json, "%s%s", json->len > 0 ? ", " : "", part);
	return psprintf("%c%s%c", brackets[0], json->data, brackets[1]);
}

char *
json_array_text(List *elements)
{
	return elements != NIL ? json_enclose(elements, "[]") : NULL;
}

char *
json_string_text(const char *text)
{
	StringInfo json = makeStringInfo();

	if (text == NULL)
		return NULL;
	escape_json(json, text);
	return json->data;
}

void
json_put(List **members, const char *key, const char *value)
{
	if (value != NULL)
		*members = lappend(*members, psprintf("%s: %s", json_string_text(key), value));
}

char *
json_names(List *dimensions)
{
	List *elements = NIL;

	foreach_ptr(Output, dimension, dimensions)
		elements = lappend(elements, json_string_text(dimension->name));
	return json_array_text(elements);
}

const char *
option_refusal(const Translation *translation, List *options, const char *key, const char *value)
{
	options = list_copy(options);
	json_put(&options, key, value);
	return trial_of_options(translation, json_enclose(options, "{}"));
}

void
option_offer(Translation *translation, List **options, const char *key, const char *value,
			 const char *source)
{
	const char *refusal = value != NULL ? option_refusal(translation, *options, key, value) : NULL;

	if (refusal != NULL)
		note(translation, "\"%s\" is ignored: %s", source, refusal);
	else
		json_put(options, key, value);
}
