/*
 * counsel.c
 *	  The cubes that recorded queries call for.
 */
#include "postgres.h"

#include "parser/analyze.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "optimizer/optimizer.h"
#include "miscadmin.h"

#include "advice/survey.h"
#include "autopilot/counsel.h"
#include "base/compat.h"
#include "base/recover.h"
#include "base/role.h"
#include "rewrite/planning.h"
#include "workload/harmless.h"
#include "workload/shape.h"

static Oid
least_owner(List *tables)
{
	foreach_oid(relid, tables)
		if (none_gains(tables, relation_owner(relid)))
			return relation_owner(relid);
	return InvalidOid;
}

/* NIL if any of them could fail. */
static List *
safe_needs(const char *text)
{
	List *needs = NIL;
	List *refusals = NIL;

	survey_query(text, 0, &needs, &refusals);
	foreach_ptr(Need, need, needs)
	{
		const Proposal *proposal = need_proposal(need);

		if (!expressions_cannot_fail(
				(Node *) list_make3(proposal->dimensions, proposal->aggregates, need->filter)))
			return NIL;
	}
	return needs;
}

/*
 * It may have been recorded before the cube was there, or while that was dirty or switched off.
 * Each level that needs a cube must have one.
 */
static bool
has_cubes(Query *query, const char *text, int needs)
{
	List *verdicts;
	int served = 0;

	query = linitial(QueryRewrite(query));
	needs = Min(needs, table_groupings(query));
	(void) plan_with_verdicts(query, text, &verdicts);
	foreach_ptr(Verdict, verdict, verdicts)
		served += verdict->miss.kind == MISS_NONE || (verdict->miss.kind >= FIRST_SEGMENT_MISS &&
													  verdict->miss.kind != MISS_OTHER_CUBE);
	return served >= Max(needs, 1);
}

/* Analyzing evaluates nothing, and locks the tables, so they stay what was checked. */
static void
check_wish(void *argument)
{
	Wish *wish = argument;
	const char *text = wish->query->text;
	RoleSwitch previous = role_become(extension_owner());
	Oid *types = NULL;
	int type_count = 0;
	Query *query =
		parse_analyze_varparams(linitial(pg_parse_query(text)), text, &types, &type_count, NULL);
	List *tables = NIL;
	Oid owner = query_is_harmless(query, &tables) ? least_owner(tables) : InvalidOid;

	role_restore(previous);
	if (!OidIsValid(owner) || !has_privs_of_role(GetUserId(), owner))
		return;
	previous = role_become(owner);

	List *needs = safe_needs(text);

	if (needs != NIL)
	{
		wish->is_served = has_cubes(query, text, list_length(needs));
		wish->owner = owner;
	}
	role_restore(previous);
}

Wish *
wish_of(const SlowQuery *query)
{
	Wish *wish = palloc(sizeof(Wish));

	*wish = (Wish){.query = query};

	ErrorData *error = run_for_fault(check_wish, wish);

	if (error != NULL)
		elog(DEBUG1, "no cube for \"%s\": %s", query->text, error->message);
	return error == NULL && OidIsValid(wish->owner) ? wish : NULL;
}

static List *
wishes_owners(List *wishes)
{
	List *owners = NIL;

	foreach_ptr(Wish, wish, wishes)
		owners = list_append_unique_oid(owners, wish->owner);
	return owners;
}

List *
wishes_of_owner(List *wishes, Oid owner)
{
	List *own = NIL;

	foreach_ptr(Wish, wish, wishes)
		if (wish->owner == owner)
			own = lappend(own, wish);
	return own;
}

const char *
wishes_zone(List *wishes)
{
	const char *zone = NULL;
	double most = -1;

	foreach_ptr(Wish, wish, wishes)
	{
		double time = 0;

		foreach_ptr(Wish, other, wishes)
			if (strcmp(other->query->zone, wish->query->zone) == 0)
				time += other->query->milliseconds;
		if (time > most)
		{
			most = time;
			zone = wish->query->zone;
		}
	}
	return zone;
}

List *
wishes_advise(List *wishes, int64 budget)
{
	List *queries = NIL;

	foreach_ptr(Wish, wish, wishes)
	{
		WeightedQuery *query = palloc(sizeof(WeightedQuery));
		double calls = (double) wish->query->calls;

		*query = (WeightedQuery){wish->query->text, calls, wish->query->milliseconds / calls};
		queries = lappend(queries, query);
	}

	RoleSwitch previous = role_become(((Wish *) linitial(wishes))->owner);
	Advice advice = advise_cubes(queries, budget);

	role_restore(previous);
	foreach_ptr(Refusal, refusal, advice.refusals)
		elog(DEBUG1, "no cube for \"%s\": %s",
			 ((WeightedQuery *) list_nth(queries, refusal->query))->text, refusal->reason);
	return advice.cubes;
}

List *
counsel_for_user(void)
{
	List *wishes = NIL;
	List *cubes = NIL;

	foreach_ptr(SlowQuery, query, slow_queries_read())
	{
		Wish *wish = wish_of(query);

		if (wish != NULL && !wish->is_served)
			wishes = lappend(wishes, wish);
	}
	foreach_oid(owner, wishes_owners(wishes))
		cubes = list_concat(cubes, wishes_advise(wishes_of_owner(wishes, owner), DEFAULT_BUDGET));
	return cubes;
}

bool
may_be_automatic(const Model *model, Query *definition, Oid owner)
{
	List *tables = NIL;

	for (int i = 0; i < model->source_count; i++)
		if (model->sources[i].opaque || !expressions_cannot_fail((Node *) model->sources[i].keys))
			return false;
	return query_is_harmless(definition, &tables) && owner_suits(model, owner) &&
		   expressions_cannot_fail((Node *) list_make2(
			   expand_grouped(definition, definition->targetList), definition->jointree->quals));
}
