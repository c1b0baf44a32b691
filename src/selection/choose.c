/*
 * choose.c
 *	  Choosing which cuboids to build.
 */
#include "postgres.h"

#include <math.h>

#include "selection/choose.h"
#include "selection/greedy.h"

/* Within these limits, a cube is not worth the trouble of pruning. */
#define SMALL_CUBE_CUBOIDS 256
#define SMALL_CUBE_BYTES (8.0 * 1024 * 1024)

/* Those of "cuboids" that are not forbidden, with "always", and space for "spare" more. */
static CuboidId *
apply_lists(const CuboidPolicy *policy, const CuboidId *cuboids, int *count, int spare)
{
	CuboidId *result = palloc(((size_t) *count + policy->always_count + spare) * sizeof(CuboidId));
	int kept = 0;

	for (int i = 0; i < *count; i++)
		if (!policy_forbids(policy, cuboids[i]))
			result[kept++] = cuboids[i];
	for (int i = 0; i < policy->always_count; i++)
		result[kept++] = policy->always[i];
	*count = cuboids_sort(result, kept);
	return result;
}

static CuboidId *
choose_all(const CuboidPolicy *policy, int *count)
{
	const CuboidId *legal = rules_list(policy->rules, count);

	return apply_lists(policy, legal, count, 0);
}

/* Every legal cuboid if that makes a small cube, otherwise NULL. */
static CuboidId *
choose_all_if_small(const CuboidPolicy *policy, Estimator *estimator, int *count)
{
	if (rules_count(policy->rules) > SMALL_CUBE_CUBOIDS)
		return NULL;

	CuboidId *cuboids = choose_all(policy, count);
	double room = SMALL_CUBE_BYTES;

	if (policy->budget_given)
		room = Min(room, policy->budget * estimate_bytes(estimator, cuboids[0]));
	for (int i = 0; i < *count && room >= 0; i++)
		room -= estimate_bytes(estimator, cuboids[i]);
	return room >= 0 ? cuboids : NULL;
}

static CuboidId *
choose_greedily(const CuboidPolicy *policy, Estimator *estimator, int *count)
{
	CuboidId base = base_cuboid(estimator_dimension_count(estimator));

	*count = 1;

	CuboidId *cuboids = apply_lists(policy, &base, count, MAX_GREEDY_CUBOIDS);

	*count = cuboids_sort(cuboids, greedy_extend(policy, estimator, cuboids, *count));
	return cuboids;
}

CuboidId *
choose_cuboids(const CuboidPolicy *policy, Estimator *estimator, int *count)
{
	if (isinf(policy->budget))
		return choose_all(policy, count);

	CuboidId *cuboids = choose_all_if_small(policy, estimator, count);

	return cuboids != NULL ? cuboids : choose_greedily(policy, estimator, count);
}
