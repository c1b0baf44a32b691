/*
 * rework.c
 *	  Giving one owner's tables the automatic cubes that old and new queries together call for.
 *
 * Three things keep it from flapping.  Only a query that no cube was made for starts a plan; a plan
 * must gain clearly on the cubes that there are; and a cube whose definition it has again stays.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "autopilot/counsel.h"
#include "autopilot/review.h"
#include "autopilot/rework.h"
#include "base/compat.h"
#include "base/json.h"
#include "base/names.h"
#include "base/recover.h"
#include "base/role.h"
#include "base/sizes.h"
#include "catalog/data_tables.h"
#include "lifecycle/commands.h"
#include "lifecycle/replace.h"

/* The share of the time of all its queries that a plan must add to what the cubes save already. */
#define CLEAR_GAIN 0.02

/* New cubes may take this share of the budget.  The rest is for them to grow. */
#define FRESH_SHARE 0.9

#define NAME_PREFIX "auto_"

typedef struct Project
{
	const AdvisedCube *advised;
	List *queries; /* SlowQueries */
	int64 cube_id; /* 0 until it is created */
	bool is_kept;  /* that cube was there before */
	const char *failure;
	const struct Rework *rework;
} Project;

struct Rework
{
	Oid owner;
	const char *zone;
	List *projects;
	int created;
	List *former; /* Accounts of the owner's automatic cubes */
	List *new_queries;
	int64 budget;
	double excess;
};

List *
ripe_queries(void)
{
	List *ripe = NIL;

	foreach_ptr(SlowQuery, query, slow_queries_read())
		if (slow_query_is_ripe(query))
			ripe = lappend(ripe, query);
	return queries_unsettled(ripe);
}

void
queries_pass_over(List *ripe)
{
	foreach_ptr(SlowQuery, query, ripe)
		slow_query_pass_over(query->digest);
}

/* Those of one owner.  The other owners' stay ripe, and the hopeless do not. */
static List *
new_wishes(List *ripe)
{
	List *wishes = NIL;

	foreach_ptr(SlowQuery, query, ripe)
	{
		Wish *wish = wish_of(query);

		if (wish != NULL && !wish->is_served)
			wishes = lappend(wishes, wish);
		else
			slow_query_pass_over(query->digest);
	}
	return wishes != NIL ? wishes_of_owner(wishes, ((Wish *) linitial(wishes))->owner) : NIL;
}

static bool
has_query(List *wishes, const SlowQuery *query)
{
	foreach_ptr(Wish, wish, wishes)
		if (wish->query->digest == query->digest)
			return true;
	return false;
}

/* Served queries are no longer recorded, so the cube's hits stand for their calls since. */
static List *
add_former_wishes(List *wishes, const Cube *cube, const Account *account)
{
	List *queries = purposes_read(cube->id);
	int64 hits = account_hits(account, cube) / Max(list_length(queries), 1);

	foreach_ptr(SlowQuery, query, queries)
	{
		query->milliseconds *= 1 + (double) hits / (double) query->calls;
		query->calls += hits;

		Wish *wish = has_query(wishes, query) ? NULL : wish_of(query);

		if (wish != NULL && wish->owner == cube->owner)
			wishes = lappend(wishes, wish);
	}
	return wishes;
}

/* The new wishes come first, and no cube saves anything of them as yet. */
static bool
gains_clearly(List *advised, List *wishes, int new_count)
{
	double all = 0;
	double gain = 0;

	for (int i = 0; i < list_length(wishes); i++)
	{
		double time = ((Wish *) list_nth(wishes, i))->query->milliseconds;
		bool is_served = false;

		foreach_ptr(AdvisedCube, cube, advised)
			is_served |= list_member_int(cube->queries, i);
		all += time;
		gain += i < new_count ? time * is_served : -time * !is_served;
	}
	return gain > CLEAR_GAIN * all;
}

static Project *
project_for(const Rework *rework, const AdvisedCube *advised, List *wishes)
{
	Project *project = palloc(sizeof(Project));

	*project = (Project){advised, .rework = rework};
	foreach_int(place, advised->queries)
		project->queries = lappend(
			project->queries, unconstify(SlowQuery *, ((Wish *) list_nth(wishes, place))->query));
	return project;
}

Rework *
rework_plan(List *ripe, int64 budget, double share)
{
	List *wishes = new_wishes(ripe);
	int new_count = list_length(wishes);

	if (wishes == NIL)
		return NULL;

	Rework *rework = palloc0(sizeof(Rework));
	double room = share * (double) budget;

	rework->owner = ((Wish *) linitial(wishes))->owner;
	foreach_ptr(Wish, wish, wishes)
		rework->new_queries = lappend(rework->new_queries, unconstify(SlowQuery *, wish->query));
	foreach_ptr(Cube, cube, automatic_cubes())
	{
		Account *account = cube->owner == rework->owner ? account_read(cube->id) : NULL;

		if (account == NULL)
			room -= (double) cube_bytes(cube);
		else
		{
			rework->former = lappend(rework->former, account);
			wishes = add_former_wishes(wishes, cube, account);
		}
	}

	List *advised = room > 0 ? wishes_advise(wishes, (int64) room) : NIL;

	if (!gains_clearly(advised, wishes, new_count))
	{
		queries_pass_over(rework->new_queries);
		return NULL;
	}
	rework->zone = wishes_zone(wishes);
	foreach_ptr(AdvisedCube, cube, advised)
		rework->projects = lappend(rework->projects, project_for(rework, cube, wishes));
	return rework;
}

static char *
name_for(Oid fact)
{
	char *name = psprintf(NAME_PREFIX "%s", get_rel_name(fact));
	List *taken = NIL;

	name[pg_mbcliplen(name, (int) strlen(name), MAX_CUBE_NAME - (int) strlen("_9999"))] = '\0';
	foreach_ptr(Listing, listing, directory_read())
		taken = lappend(taken, listing->name);
	return name_claim(name, &taken);
}

/* One that has the definition already, and is not much larger than the plan has it. */
static const Cube *
cube_to_keep(const Project *project, const Blueprint *blueprint)
{
	foreach_ptr(Account, account, project->rework->former)
	{
		const Cube *cube = cube_by_id(account->cube_id);

		if (cube != NULL && cube->is_automatic &&
			cube_has_definition(cube, blueprint->definition) &&
			(double) cube_bytes(cube) * FRESH_SHARE <= project->advised->bytes)
			return cube;
	}
	return NULL;
}

static void
create_project(void *argument)
{
	Project *project = argument;
	const Creation *creation = &project->advised->creation;
	Oid owner = project->rework->owner;
	RoleSwitch previous = role_become(extension_owner());

	set_until_restored("TimeZone", project->rework->zone);
	set_until_restored("client_min_messages", "warning");

	Blueprint blueprint = blueprint_check(
		creation->query, creation->options != NULL ? json_parse(creation->options) : NULL, owner,
		NULL);

	if (blueprint.is_distributed || !may_be_automatic(blueprint.model, blueprint.definition, owner))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("an automatic cube cannot have these tables or expressions"));
	blueprint.is_automatic = true;

	const Cube *kept = cube_to_keep(project, &blueprint);

	project->is_kept = kept != NULL;
	project->cube_id =
		(kept != NULL ? kept : cube_make(name_for(project->advised->fact), &blueprint, INSTALL_NEW))
			->id;
	role_restore(previous);
}

/* An error that is not the project's own fault ends the transaction. */
static void
try_project(void (*work)(void *project), Project *project)
{
	ErrorData *error = run_for_fault(work, project);

	if (error != NULL)
		project->failure = error->message;
}

bool
rework_create(Rework *rework)
{
	try_project(create_project, list_nth(rework->projects, rework->created));
	return ++rework->created < list_length(rework->projects);
}

/* NULL if a migration or a person has taken it meanwhile. */
static const Cube *
cube_of(int64 cube_id)
{
	const Cube *cube = cube_by_id(cube_id);

	return cube != NULL && cube->is_automatic ? cube : NULL;
}

static void
build_project(void *argument)
{
	const Project *project = argument;
	const Cube *cube = cube_of(project->cube_id);

	if (cube != NULL)
		(void) command_build(cube->name, (Bounds){0}, false);
}

/* A former cube stays if the plan has it, or if a cube that was to take its place has failed. */
static bool
stays(const Rework *rework, const Cube *cube)
{
	foreach_ptr(Project, project, rework->projects)
		if (project->failure != NULL ? project->advised->fact == cube->fact
									 : project->cube_id == cube->id)
			return true;
	return false;
}

static bool
is_replaced(const Rework *rework, const Cube *cube)
{
	foreach_ptr(Account, account, rework->former)
		if (account->cube_id == cube->id)
			return !stays(rework, cube);
	return false;
}

/* New tables have no dead rows, so here the files count. */
static int64
bytes_after(const Rework *rework)
{
	int64 bytes = 0;

	foreach_ptr(Cube, cube, automatic_cubes())
	{
		bool is_new = account_read(cube->id) == NULL;

		foreach_oid(relid, is_new ? data_relids(cube->name, InvalidOid) : NIL)
			bytes +=
				DatumGetInt64(DirectFunctionCall1(pg_total_relation_size, ObjectIdGetDatum(relid)));
		if (!is_new && !is_replaced(rework, cube))
			bytes += cube_bytes(cube);
	}
	return bytes;
}

static void
build_within_budget(void *argument)
{
	Rework *rework = argument;

	MemoryContextSwitchTo(GetMemoryChunkContext(rework));
	foreach_ptr(Project, project, rework->projects)
		if (project->failure == NULL && !project->is_kept)
			try_project(build_project, project);
	rework->excess = (double) bytes_after(rework) / (FRESH_SHARE * (double) rework->budget);
	if (rework->excess > 1)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("cubes exceed the budget"));
}

static void
record_failure(const Project *project, const Cube *cube)
{
	const char *reason = psprintf("it could not be made: %s", project->failure);

	foreach_ptr(SlowQuery, query, project->queries)
		hold_back_after_failure(query);
	if (cube != NULL)
		automatic_cube_drop(cube, reason);
	else
		decision_log(name_for(project->advised->fact), "declined", reason);
}

static void
record_success(const Project *project, const Cube *cube)
{
	double calls = 0;
	double time = 0;

	foreach_ptr(SlowQuery, query, project->queries)
	{
		calls += (double) query->calls;
		time += query->milliseconds;
		purpose_write(cube->id, query);
		slow_query_forget(query->digest);
	}
	if (project->is_kept)
		return;

	Account account = account_open(cube, project->advised->time_saved / calls);

	account_write(&account);
	decision_log(cube->name, "created",
				 psprintf("it takes %s, and serves queries that took %.0f ms in %.0f calls",
						  size_text(cube_bytes(cube)), time, calls));
}

double
rework_build(Rework *rework, int64 budget)
{
	rework->budget = budget;

	ErrorData *error = run_recoverably(build_within_budget, rework);

	if (error != NULL && rework->excess <= 1)
		ReThrowError(error);
	foreach_ptr(Project, project, error != NULL ? rework->projects : NIL)
		if (!project->is_kept && cube_of(project->cube_id) != NULL)
			automatic_cube_drop(cube_of(project->cube_id),
								"it turned out too large for the budget");
	if (error != NULL)
		return FRESH_SHARE / rework->excess;

	/* What was built is not in the transaction's first snapshot. */
	PushActiveSnapshot(GetLatestSnapshot());
	queries_pass_over(rework->new_queries);
	foreach_ptr(Cube, cube, automatic_cubes())
		if (is_replaced(rework, cube))
			automatic_cube_drop(cube, "cubes for a wider set of queries take its place");
	foreach_ptr(Project, project, rework->projects)
	{
		const Cube *cube = cube_of(project->cube_id);

		if (project->failure != NULL)
			record_failure(project, cube);
		else if (cube != NULL)
			record_success(project, cube);
	}
	PopActiveSnapshot();
	return 1;
}
