/*
 * json.c
 *	  Typed reading of options.
 */
#include "postgres.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"

#define MAX_QUOTED_BYTES 80

int
errdetail_json(JsonbValue *value)
{
	char *text = JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, -1);
	int length = (int) strlen(text);
	int shown = pg_mbcliplen(text, length, MAX_QUOTED_BYTES);

	return errdetail("Found %.*s%s.", shown, text, shown < length ? " and more" : "");
}

static void
wrong_type(JsonbValue *value, const char *what, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for \"%s\"", what), errdetail_json(value),
			errhint("Write %s.", expected));
}

static bool
is_null(JsonbValue *value)
{
	return value == NULL || value->type == jbvNull;
}

static bool
is_object(JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

bool
json_is_array(JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data);
}

/* The text of a string, number or Boolean; NULL for anything else. */
static char *
scalar_text(JsonbValue *value)
{
	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	if (value->type == jbvNumeric || value->type == jbvBool)
		return JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, -1);
	return NULL;
}

Jsonb *
json_parse(const char *text)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
}

JsonbValue *
json_root(Jsonb *document)
{
	JsonbValue *root = palloc(sizeof(JsonbValue));

	if (!JsonbExtractScalar(&document->root, root))
		JsonbToJsonbValue(document, root);
	return root;
}

JsonbValue *
json_from_string(const char *string)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));

	*value = (JsonbValue){.type = jbvString, .val.string = {(int) strlen(string), pstrdup(string)}};
	return value;
}

List *
json_pairs(JsonbValue *object, const char *what)
{
	List *pairs = NIL;
	JsonbValue key;

	if (is_null(object))
		return NIL;
	if (!is_object(object))
		wrong_type(object, what, "a JSON object");

	JsonbIterator *iterator = JsonbIteratorInit(object->val.binary.data);

	JsonbIteratorNext(&iterator, &key, false); /* the opening brace */
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		JsonbPair *pair = palloc0(sizeof(JsonbPair));

		pair->key = key;
		JsonbIteratorNext(&iterator, &pair->value, true);
		pairs = lappend(pairs, pair);
	}
	return pairs;
}

JsonbValue **
json_members(JsonbValue *object, const char *what, const char *const *keys, int count)
{
	JsonbValue **members = palloc0(count * sizeof(JsonbValue *));

	foreach_ptr(JsonbPair, pair, json_pairs(object, what))
	{
		int i = name_require(scalar_text(&pair->key), keys, count, "option",
							 ERRCODE_INVALID_PARAMETER_VALUE);

		if (members[i] != NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("option \"%s\" is given more than once", keys[i]),
					errhint("Letter case does not tell options apart."));
		members[i] = is_null(&pair->value) ? NULL : &pair->value;
	}
	return members;
}

List *
json_elements(JsonbValue *array, const char *what)
{
	List *elements = NIL;

	if (is_null(array))
		return NIL;
	if (array->type == jbvBool)
		wrong_type(array, what, "a JSON array");
	if (!json_is_array(array))
		return list_make1(array);

	for (uint32 i = 0; i < JsonContainerSize(array->val.binary.data); i++)
	{
		CHECK_FOR_INTERRUPTS();
		elements = lappend(elements, getIthJsonbValueFromContainer(array->val.binary.data, i));
	}
	return elements;
}

char *
json_string(JsonbValue *value, const char *what)
{
	char *text = scalar_text(value);

	if (text == NULL)
		wrong_type(value, what, "a string");
	return text;
}

bool
json_boolean(JsonbValue *value, const char *what)
{
	char *text = scalar_text(value);
	bool result = false;

	if (text == NULL || !parse_bool(text, &result))
		wrong_type(value, what, "true or false");
	return result;
}

bool
json_try_number(JsonbValue *value, double *number)
{
	char *text = scalar_text(value);
	char *end;

	if (text == NULL)
		return false;
	*number = strtod(text, &end);
	return end != text && *end == '\0' && isfinite(*number);
}

double
json_number(JsonbValue *value, const char *what)
{
	double number = 0;

	if (!json_try_number(value, &number))
		wrong_type(value, what, "a number");
	return number;
}

int
json_integer(JsonbValue *value, const char *what)
{
	double number = 0;

	if (!json_try_number(value, &number) || number != rint(number) || !FLOAT8_FITS_IN_INT32(number))
		wrong_type(value, what, "an integer");
	return (int) number;
}
