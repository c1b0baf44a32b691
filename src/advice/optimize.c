/*
 * optimize.c
 *	  Choosing a cube's cuboids again, for the queries that it has met.
 */
#include "postgres.h"

#include <math.h>

#include "advice/optimize.h"
#include "base/compat.h"
#include "maintenance/merge.h"
#include "materialize/demands.h"
#include "workload/workload.h"

static int
heaviest_first(const void *a, const void *b)
{
	double difference = ((const Demand *) b)->weight - ((const Demand *) a)->weight;

	return (difference > 0) - (difference < 0);
}

/* The weight is the root of the count, so that one busy dashboard does not starve all the rest. */
static Demand *
observed_demands(List *usages, int *count)
{
	Demand *demands = palloc(list_length(usages) * sizeof(Demand));

	*count = 0;
	foreach_ptr(Usage, usage, usages)
		if (usage_is_hit(usage))
			demands[(*count)++] = (Demand){usage->key.asked, (double) usage->count};
	*count = demands_merge(demands, *count);
	qsort(demands, *count, sizeof(Demand), heaviest_first);
	*count = Min(*count, MAX_OBSERVED_DEMANDS);
	for (int i = 0; i < *count; i++)
		demands[i].weight = sqrt(demands[i].weight);
	return demands;
}

int64
cube_optimize(const Cube *cube)
{
	int count;
	Demand *demands = observed_demands(workload_of(cube), &count);

	if (count == 0)
	{
		ereport(NOTICE, errmsg("cube \"%s\" has answered no query yet", cube->name),
				errhint("Run the queries first. Those of other connections are recorded only if "
						"cuboid is in shared_preload_libraries."));
		return 0;
	}
	demands_store(cube->store, demands, count);
	return cube_plan_again(cube);
}
