/*
 * pinning.c
 *	  Writing into a cube's options what their defaults mean at this moment.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/names.h"
#include "base/owner.h"
#include "catalog/cube.h"
#include "flat/lookup_key.h"
#include "lifecycle/pinning.h"
#include "model/create.h"
#include "model/derived.h"
#include "model/options.h"
#include "model/policy_columns.h"

static List *
named_columns(const Model *model, List *columns)
{
	int count;
	const char **dimensions = dimension_names(model, &count);
	List *taken = NIL;
	List *named = NIL;

	for (int i = 0; i < count; i++)
		if (dimension_at(model, i)->sources != 0)
			taken = lappend(taken, unconstify(char *, dimensions[i]));
	foreach_node(TargetEntry, aggregate, model->aggregates)
		taken = lappend(taken, aggregate->resname);
	foreach_node(Var, column, columns)
	{
		char *name = get_attname(model->sources[column->varno - 1].relid, column->varattno, false);

		named =
			lappend(named, makeTargetEntry((Expr *) column, 0, name_claim(name, &taken), false));
	}
	return named;
}

static const Model *
join_parent(const Model *model, Query *definition, Jsonb *options)
{
	Oid parent = policy_join_parent(model, definition);

	if (!OidIsValid(parent))
		return model;
	ereport(NOTICE,
			errmsg("adding a join to table \"%s\" to the cube's definition", get_rel_name(parent)),
			errdetail("A policy of the fact table looks up each row's parent there."));
	return model_create(definition, options);
}

static const Model *
follow_policies(const Model *model, Query *definition, Jsonb **options)
{
	SourceSet parents = unique_lookups(model);
	List *columns = list_concat(options_policy_columns(model, *options, true),
								named_columns(model, policy_columns_missing(model, parents)));

	*options = options_with_policy_columns(model, *options, columns);
	if (columns != NIL)
		model = model_create(definition, *options);

	int tenant = policy_tenant_dimension(model, parents);

	if (tenant < 0)
		return model;
	*options = options_with_shard(*options, model->attributes[tenant].name);
	return model_create(definition, *options);
}

const Model *
pin_model(Oid owner, Query *definition, Jsonb **options, Jsonb *former, Jsonb *predecessor)
{
	OwnerSwitch caller;

	owner_become(owner, &caller);

	bool follows_policies = options_follow_policies(options, former);
	const Model *model = model_create(definition, *options);

	/* Each shard's cube follows the policies of its own tables. */
	if (follows_policies && !distribution_hook(model))
		model = follow_policies(former == NULL ? join_parent(model, definition, *options) : model,
								definition, options);
	else if (options_differ_in_policy_columns(*options, former))
		(void) options_policy_columns(model, *options, false);

	Jsonb *complete = options_with_aliases(model, options_with_zone(model, *options, predecessor));

	if (complete != *options)
		model = model_create(definition, *options = complete);
	owner_restore(&caller);
	return model;
}
