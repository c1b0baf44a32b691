/*
 * documents.c
 *	  Finding the descriptors in what the user passes, and telling Kylin's versions apart.
 *
 * The "version" field is no guide: it is that of the server which last saved the descriptor, and is
 * often missing.  So each form is known by the fields that only it has.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "kylin/translation.h"

#define MAX_DOCUMENT_BYTES (1024 * 1024)
#define REPLY_SUCCESS "000"

static bool
has_any(JsonbValue *object, const char *const *keys)
{
	for (; *keys != NULL; keys++)
		if (field_exists(object, *keys))
			return true;
	return false;
}

#define has_any_of(object, ...) has_any(object, (const char *const[]){__VA_ARGS__, NULL})

static JsonbValue *
data_of_reply(JsonbValue *reply, const char *argument)
{
	const char *message = field_text(reply, "msg");

	if (!field_is(reply, "code", REPLY_SUCCESS))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" is an error reply of Kylin's REST API", argument),
				message != NULL ? errdetail("Kylin said: %s", message) : 0,
				errhint("Repeat the request, and check its project, name and credentials."));
	return field(reply, "data");
}

/* Kylin's REST API wraps descriptors in lists, envelopes and pages, and may send one as a string.
 */
static List *
unwrap(JsonbValue *value, const char *argument)
{
	List *descriptors = NIL;

	check_stack_depth();
	if (value == NULL || value->type == jbvNull)
		return NIL;
	if (value->type == jbvString && *kylin_name(json_string(value, argument)) == '{')
		return unwrap(json_root(json_parse(json_string(value, argument))), argument);
	if (field_exists(value, "code") && has_any_of(value, "data", "msg"))
		return unwrap(data_of_reply(value, argument), argument);
	if (field_exists(value, "models") && !field_exists(value, "uuid"))
		return unwrap(field(value, "models"), argument);
	if (field_exists(value, "value"))
		return unwrap(field(value, "value"), argument);
	if (!json_is_array(value))
		return list_make1(value);
	foreach_ptr(JsonbValue, element, json_elements(value, argument))
		descriptors = list_concat(descriptors, unwrap(element, argument));
	return descriptors;
}

static List *
descriptors_in(Jsonb *document, const char *argument)
{
	if (document == NULL)
		return NIL;
	if (VARSIZE(document) > MAX_DOCUMENT_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("Kylin %s descriptor cannot exceed %d bytes", argument, MAX_DOCUMENT_BYTES),
				errhint("Pass one descriptor, and not an export of the whole project."));
	return unwrap(json_root(document), argument);
}

static void
refuse_argument(const char *argument, const char *key)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("argument \"%s\" is not a Kylin %s descriptor", argument, argument),
			errdetail("It must be one JSON object that has \"%s\".", key),
			errhint("Pass the model from model_desc first, and then the cube from cube_desc or, "
					"for Kylin 5, the plan from index_plan."));
}

static bool
is_cube_of_1_3(JsonbValue *cube)
{
	if (!field_exists(cube, "rowkey"))
		return false;
	foreach_ptr(JsonbValue, dimension, field_list(cube, "dimensions"))
	{
		JsonbValue *column = field_exists(dimension, "column") ? field(dimension, "column") : NULL;

		if (column != NULL && json_is_array(column))
			return true;
	}
	return field_exists(field(cube, "rowkey"), "aggregation_groups");
}

static void
check_not_too_old(List *descriptors)
{
	foreach_ptr(JsonbValue, descriptor, descriptors)
		if (is_cube_of_1_3(descriptor))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot import a cube of Kylin 1.3 or earlier"),
					errdetail("The descriptors of Kylin 1.5 to 5 can be imported."),
					errhint("Upgrade the metadata to Kylin 1.5, or write the cube as a call of "
							"cube_create."));
}

/* The last is the form of the request "model_desc", which has its rules in the model. */
static bool
is_model_of_5(JsonbValue *model)
{
	return has_any_of(model, "all_named_columns", "all_measures", "aggregation_groups");
}

static bool
is_cube(JsonbValue *descriptor)
{
	return has_any_of(descriptor, "rowkey", "model_name");
}

static bool
is_index_plan(JsonbValue *descriptor)
{
	return has_any_of(descriptor, "rule_based_index", "indexes", "next_aggregation_index_id");
}

/* The part of an index plan that the request "index_plans/rule" returns. */
static bool
is_rule(JsonbValue *descriptor)
{
	return has_any_of(descriptor, "layout_id_mapping", "global_dim_cap", "scheduler_version");
}

static bool
belongs_to(JsonbValue *second, JsonbValue *model)
{
	bool by_uuid = is_index_plan(second);
	const char *wanted = field_text(second, by_uuid ? "uuid" : "model_name");

	return wanted != NULL && field_is(model, by_uuid ? "uuid" : "name", wanted);
}

/* Of several, the one that the cube or the index plan is for. */
static JsonbValue *
choose_model(List *models, JsonbValue *second)
{
	if (models == NIL)
		refuse_argument("model", "fact_table");
	if (list_length(models) == 1)
		return linitial(models);
	foreach_ptr(JsonbValue, model, models)
		if (belongs_to(second, model))
			return model;
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("argument \"model\" has %d Kylin models, and argument \"cube\" names none of them",
			   list_length(models)),
		errhint("Pass only the model to import."));
}

static void
refuse_pair(const char *model_version, const char *second)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot import a model of Kylin %s with %s", model_version, second),
			errhint("Pass a model of Kylin 1.5 to 4 with its cube, or one of Kylin 5 with its "
					"index plan."));
}

static void
take_cube(Translation *translation, JsonbValue *cube)
{
	if (cube == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"cube\" must not be null"),
				errhint("Pass the JSON of Kylin's cube descriptor."));
	if (is_index_plan(cube) || is_rule(cube))
		refuse_pair("4 or earlier", "an index plan of Kylin 5");
	if (field_exists(cube, "fact_table") || !has_any_of(cube, "rowkey", "dimensions", "measures"))
		refuse_argument("cube", "dimensions");
	translation->cube = translation->rules = cube;
	translation->properties = field(cube, "override_kylin_properties");
}

static void
take_plan(Translation *translation, JsonbValue *plan)
{
	const char *uuid = is_index_plan(plan) ? field_text(plan, "uuid") : NULL;

	if (is_cube(plan))
		refuse_pair("5", "a cube of Kylin 4 or earlier");

	/* The ids of another model's plan would name other columns. */
	if (uuid != NULL && field(translation->model, "uuid") && !belongs_to(plan, translation->model))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("Kylin index plan is that of another model"),
				errdetail("Its uuid is %s, and the model's is %s.", uuid,
						  field_text(translation->model, "uuid")),
				errhint("Pass the index plan that has the model's uuid."));
	if (is_index_plan(plan))
	{
		translation->plan = plan;
		translation->rules = field(plan, "rule_based_index");
		translation->properties = field(plan, "override_properties");
	}
	else if (plan == NULL)
		translation->rules = translation->model;
	else if (is_rule(plan) || field_exists(plan, "aggregation_groups"))
		translation->rules = plan;
	else
		refuse_argument("cube", "indexes");
}

void
read_documents(Translation *translation, Jsonb *model, Jsonb *cube)
{
	List *models = descriptors_in(model, "model");
	List *seconds = descriptors_in(cube, "cube");
	JsonbValue *second = seconds != NIL ? linitial(seconds) : NULL;

	check_not_too_old(list_concat_copy(models, seconds));
	if (list_length(seconds) > 1)
		refuse_argument("cube", "dimensions");
	translation->model = choose_model(models, second);
	if (field(translation->model, "fact_table") == NULL)
		refuse_argument("model", "fact_table");
	translation->is_version_5 = is_model_of_5(translation->model);
	if (translation->is_version_5)
		take_plan(translation, second);
	else
		take_cube(translation, second);
}
