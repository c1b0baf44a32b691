/*
 * descriptor.c
 *	  Reading the JSON of Apache Kylin's descriptors.
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "base/compat.h"
#include "kylin/descriptor.h"

#define MAX_DESCRIPTOR_BYTES (1024 * 1024)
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

JsonbValue *
descriptor_root(Jsonb *document, const char *what, const char *key)
{
	if (VARSIZE(document) > MAX_DESCRIPTOR_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("Kylin %s descriptor cannot exceed %d bytes", what, MAX_DESCRIPTOR_BYTES),
				errhint("Pass one descriptor, and not an export of the whole project."));

	/* Kylin's REST interface puts a descriptor in a list of one. */
	List *roots = json_elements(json_root(document), what);

	if (list_length(roots) != 1 || field(linitial(roots), key) == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" is not a Kylin %s descriptor", what, what),
				errdetail("It must be one JSON object that has \"%s\".", key),
				errhint("Pass the model from model_desc first, and then the cube from cube_desc."));
	return linitial(roots);
}
