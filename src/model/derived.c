/*
 * derived.c
 *	  What it means to name a derived dimension in an option.
 *
 * A derived dimension is found through its hosts: the stored dimensions that lead to its lookup.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"
#include "model/derived.h"

typedef struct Replacer
{
	const Model *model;
	const char **names;
	int name_count;
	JsonbParseState *output;
} Replacer;

const char **
dimension_names(const Model *model, int *count)
{
	List *unstored = list_concat_copy(model->derived, model->aliases);
	const char **names = palloc((model->dimension_count + list_length(unstored)) * sizeof(char *));

	for (*count = 0; *count < model->dimension_count; ++*count)
		names[*count] = model->attributes[*count].name;
	foreach_ptr(Attribute, attribute, unstored)
		names[(*count)++] = attribute->name;
	return names;
}

const Attribute *
dimension_at(const Model *model, int place)
{
	if (place < model->dimension_count)
		return &model->attributes[place];
	return list_nth(list_concat_copy(model->derived, model->aliases),
					place - model->dimension_count);
}

static List *
add_hosts(const Model *model, Node *expression, List *hosts)
{
	for (int i = 0; i < model->dimension_count; i++)
		if (equal(strip_implicit_coercions((Node *) model->attributes[i].expression),
				  strip_implicit_coercions(expression)))
			return list_append_unique_int(hosts, i);

	if (IsA(expression, Var))
	{
		foreach_node(OpExpr, key, model->sources[((Var *) expression)->varno - 1].keys)
			hosts = add_hosts(model, linitial(key->args), hosts);
		return hosts;
	}
	foreach_ptr(Node, column, pull_var_clause(expression, 0))
		hosts = add_hosts(model, column, hosts);
	return hosts;
}

List *
dimension_hosts(const Model *model, int dimension)
{
	if (dimension < model->dimension_count)
		return list_make1_int(dimension);

	return add_hosts(model, (Node *) dimension_at(model, dimension)->expression, NIL);
}

/* The place among the names of the derived dimension that the value names, or -1. */
static int
named_derived(const Replacer *replacer, JsonbValue *value)
{
	if (value->type != jbvString)
		return -1;

	int found = name_find(json_string(value, ""), replacer->names, replacer->name_count);

	return found >= replacer->model->dimension_count ? found : -1;
}

static void
push_hosts(Replacer *replacer, int derived)
{
	foreach_int(host, dimension_hosts(replacer->model, derived))
		pushJsonbValue(&replacer->output, WJB_ELEM, json_from_string(replacer->names[host]));
}

static JsonbValue *push_replaced(Replacer *replacer, JsonbIteratorToken role, JsonbValue *value,
								 bool in_chain);

/* A lone name is a list of one. */
static JsonbValue *
push_list(Replacer *replacer, JsonbValue *list, bool in_chain)
{
	pushJsonbValue(&replacer->output, WJB_BEGIN_ARRAY, NULL);
	foreach_ptr(JsonbValue, element, json_elements(list, ""))
	{
		int derived = named_derived(replacer, element);

		if (derived < 0)
			push_replaced(replacer, WJB_ELEM, element, in_chain);
		else if (!in_chain)
			push_hosts(replacer, derived);
	}
	return pushJsonbValue(&replacer->output, WJB_END_ARRAY, NULL);
}

static JsonbValue *
push_group(Replacer *replacer, JsonbValue *group)
{
	static const char *const chains[] = {"hierarchies", "joints"};

	pushJsonbValue(&replacer->output, WJB_BEGIN_OBJECT, NULL);
	foreach_ptr(JsonbPair, pair, json_pairs(group, "groups"))
	{
		pushJsonbValue(&replacer->output, WJB_KEY, &pair->key);
		push_replaced(replacer, WJB_VALUE, &pair->value,
					  name_find(json_string(&pair->key, ""), chains, lengthof(chains)) >= 0);
	}
	return pushJsonbValue(&replacer->output, WJB_END_OBJECT, NULL);
}

static JsonbValue *
push_replaced(Replacer *replacer, JsonbIteratorToken role, JsonbValue *value, bool in_chain)
{
	check_stack_depth();
	if (json_is_array(value) || named_derived(replacer, value) >= 0)
		return push_list(replacer, value, in_chain);
	if (value->type == jbvBinary)
		return push_group(replacer, value);
	return replacer->output == NULL ? value : pushJsonbValue(&replacer->output, role, value);
}

JsonbValue *
derived_replace(const Model *model, JsonbValue *value)
{
	Replacer replacer = {.model = model};

	if (value == NULL || (model->derived == NIL && model->aliases == NIL))
		return value;
	replacer.names = dimension_names(model, &replacer.name_count);
	return json_root(JsonbValueToJsonb(push_replaced(&replacer, WJB_VALUE, value, false)));
}
