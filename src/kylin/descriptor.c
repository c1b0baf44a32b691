/*
 * descriptor.c
 *	  Reading the JSON of Apache Kylin's descriptors.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "base/compat.h"
#include "kylin/descriptor.h"

#define BLANKS " \t\r\n"

static char *
trim(const char *text, const char *unwanted)
{
	const char *start = text + strspn(text, unwanted);
	size_t length = strlen(start);

	while (length > 0 && strchr(unwanted, start[length - 1]) != NULL)
		length--;
	return pnstrdup(start, length);
}

char *
kylin_name(const char *name)
{
	char *bare = trim(name, BLANKS "\"`");

	return downcase_identifier(bare, (int) strlen(bare), false, false);
}

static bool
is_empty(JsonbValue *value)
{
	if (value->type == jbvString)
		return *trim(json_string(value, ""), BLANKS) == '\0';
	return value->type == jbvNull ||
		   (value->type == jbvBinary && JsonContainerSize(value->val.binary.data) == 0);
}

JsonbValue *
field(JsonbValue *object, const char *key)
{
	if (object == NULL || object->type == jbvNull)
		return NULL;
	if (object->type != jbvBinary || json_is_array(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("Kylin descriptor has no object where \"%s\" is expected", key),
				errdetail_json(object), errhint("Pass the descriptor as Kylin exports it."));
	foreach_ptr(JsonbPair, pair, json_pairs(object, key))
		if (pg_strcasecmp(json_string(&pair->key, key), key) == 0 && !is_empty(&pair->value))
			return &pair->value;
	return NULL;
}

bool
field_exists(JsonbValue *object, const char *key)
{
	if (object == NULL || object->type != jbvBinary || json_is_array(object))
		return false;
	foreach_ptr(JsonbPair, pair, json_pairs(object, key))
		if (pg_strcasecmp(json_string(&pair->key, key), key) == 0)
			return true;
	return false;
}

JsonbValue *
field_required(JsonbValue *object, const char *key, const char *owner)
{
	JsonbValue *value = field(object, key);

	if (value == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s in the Kylin descriptor has no \"%s\"", owner, key),
				errdetail_json(object), errhint("Pass the descriptor as Kylin exports it."));
	return value;
}

List *
field_list(JsonbValue *object, const char *key)
{
	return json_elements(field(object, key), key);
}

char *
field_text(JsonbValue *object, const char *key)
{
	JsonbValue *value = field(object, key);

	return value != NULL ? trim(json_string(value, key), BLANKS) : NULL;
}

char *
field_required_text(JsonbValue *object, const char *key, const char *owner)
{
	field_required(object, key, owner);
	return field_text(object, key);
}

bool
field_flag(JsonbValue *object, const char *key, bool if_absent)
{
	JsonbValue *value = field(object, key);

	return value != NULL ? json_boolean(value, key) : if_absent;
}

int
field_integer(JsonbValue *object, const char *key)
{
	JsonbValue *value = field(object, key);

	return value != NULL ? json_integer(value, key) : 0;
}

bool
field_is(JsonbValue *object, const char *key, const char *word)
{
	const char *text = field_text(object, key);

	return text != NULL && pg_strcasecmp(text, word) == 0;
}
