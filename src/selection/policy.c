/*
 * policy.c
 *	  Reading the options that govern the choice of cuboids.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/float.h"

#include "selection/policy.h"

#define DEFAULT_BUDGET 3

/* With levels of time the base cuboid has nearly a cell for each row, so it needs less. */
#define DEFAULT_TIMED_BUDGET 2.5

static double
budget_parse(JsonbValue *value)
{
	double budget = 0;

	if (value->type == jbvString && pg_strcasecmp(json_string(value, "budget"), "all") == 0)
		return get_float8_infinity();
	if (!json_try_number(value, &budget) || budget < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for \"budget\""), errdetail_json(value),
				errhint("Write \"all\", or the size of the cube as a multiple of its base cuboid, "
						"which is at least 1."));
	return budget;
}

static CuboidId *
cuboids_parse(JsonbValue *value, const char *what, const char *const *dimensions,
			  int dimension_count, const List *times, int *count)
{
	List *lists = json_elements(value, what);
	CuboidId *cuboids = palloc(list_length(lists) * sizeof(CuboidId));

	for (int i = 0; i < list_length(lists); i++)
	{
		JsonbValue *list = list_nth(lists, i);

		/* ["a", "b"] could mean one cuboid or two. */
		bool ambiguous = list_length(lists) > 1 && !json_is_array(list);

		cuboids[i] =
			with_coarser_levels(cuboid_parse(list, what, dimensions, dimension_count), times);
		if (cuboids[i] == 0 || ambiguous)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid value for \"%s\"", what), errdetail_json(value),
					errhint("Write each cuboid as a list of one dimension or more, as in "
							"[[\"a\", \"b\"], [\"c\"]]."));
	}
	*count = cuboids_sort(cuboids, list_length(lists));
	return cuboids;
}

bool
policy_forbids(const CuboidPolicy *policy, CuboidId cuboid)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < policy->never_count; i++)
		if (policy->never[i] == cuboid)
			return true;
	return false;
}

static void
check_never(const CuboidPolicy *policy, CuboidId base)
{
	if (policy_forbids(policy, base))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"never\" cannot name the base cuboid"),
				errdetail("Every other cuboid is built from it."),
				errhint("Remove the list of all dimensions from \"never\"."));
	for (int i = 0; i < policy->always_count; i++)
		if (policy_forbids(policy, policy->always[i]))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cuboid %llu is in both \"always\" and \"never\"",
						   (unsigned long long) policy->always[i]),
					errhint("Remove it from one of them."));
}

CuboidPolicy *
policy_parse(JsonbValue *groups, JsonbValue *budget, JsonbValue *always, JsonbValue *never,
			 const char *const *dimensions, int count, const List *times)
{
	CuboidPolicy *policy = palloc0(sizeof(CuboidPolicy));

	policy->rules = rules_parse(groups, dimensions, count, times);
	policy->budget_given = budget != NULL;
	policy->budget = policy->budget_given ? budget_parse(budget)
					 : times != NIL		  ? DEFAULT_TIMED_BUDGET
										  : DEFAULT_BUDGET;
	policy->always =
		cuboids_parse(always, "always", dimensions, count, times, &policy->always_count);
	policy->never = cuboids_parse(never, "never", dimensions, count, times, &policy->never_count);
	check_never(policy, base_cuboid(count));
	if (isinf(policy->budget))
		rules_require_listable(policy->rules);
	return policy;
}
