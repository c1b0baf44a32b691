/*
 * rules.c
 *	  The legal cuboids: the union over the aggregation groups, and the base cuboid.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "lattice/rules.h"

struct LatticeRules
{
	CuboidId base;
	const List *times;
	int group_count;
	AggregationGroup *groups[FLEXIBLE_ARRAY_MEMBER];
};

typedef struct Listing
{
	const LatticeRules *rules;
	int group; /* the one being listed */
	int count;
	CuboidId *cuboids;
} Listing;

LatticeRules *
rules_parse(JsonbValue *groups, const char *const *dimensions, int count, const List *times)
{
	if (count > MAX_DIMENSIONS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("cannot have more than %d dimensions", MAX_DIMENSIONS),
				errdetail("There are %d.", count),
				errhint("Divide the dimensions among several cubes."));

	List *objects = json_elements(groups, "groups");
	int group_count = Max(list_length(objects), 1);
	LatticeRules *rules = palloc(sizeof(LatticeRules) + group_count * sizeof(AggregationGroup *));

	rules->base = base_cuboid(count);
	rules->times = times;
	rules->group_count = group_count;
	for (int i = 0; i < group_count; i++)
		rules->groups[i] =
			group_parse(objects ? list_nth(objects, i) : NULL, dimensions, count, times);
	return rules;
}

const List *
rules_times(const LatticeRules *rules)
{
	return rules->times;
}

int
rules_group_count(const LatticeRules *rules)
{
	return rules->group_count;
}

CuboidId
rules_group_includes(const LatticeRules *rules, int group)
{
	return rules->groups[group]->includes;
}

/* Takes from each chain the first step that holds what is wanted of that chain. */
static CuboidId
follow_chains(const AggregationGroup *group, CuboidId wanted)
{
	CuboidId cuboid = 0;

	for (int i = 0; i < group->chain_count; i++)
	{
		const CuboidId *step = group->chains[i].steps;
		CuboidId members = step[group->chains[i].length - 1];

		while (!cuboid_covers(*step, wanted & members))
			step++;
		cuboid |= *step;
	}
	return cuboid;
}

static bool
group_allows(const AggregationGroup *group, CuboidId cuboid)
{
	return cuboid != 0 && cuboid != group->excluded && cuboid_covers(group->includes, cuboid) &&
		   cuboid_width(cuboid) <= group->max_width && follow_chains(group, cuboid) == cuboid;
}

/* Whether it is the base cuboid, or one of the first so many groups allows it. */
static bool
first_groups_allow(const LatticeRules *rules, int group_count, CuboidId cuboid)
{
	for (int i = 0; i < group_count; i++)
		if (group_allows(rules->groups[i], cuboid))
			return true;
	return cuboid == rules->base;
}

bool
rules_allow(const LatticeRules *rules, CuboidId cuboid)
{
	return first_groups_allow(rules, rules->group_count, cuboid);
}

CuboidId
rules_complete(const LatticeRules *rules, CuboidId wanted)
{
	CuboidId best = rules->base;

	for (int i = 0; i < rules->group_count; i++)
	{
		CuboidId cuboid = follow_chains(rules->groups[i], wanted);

		if (cuboid_covers(cuboid, wanted) && cuboid_width(cuboid) < cuboid_width(best) &&
			group_allows(rules->groups[i], cuboid))
			best = cuboid;
	}
	return best;
}

/* Given the number of sets of each width, counts their unions with one step of the chain. */
static void
extend_counts(uint64 *counts, int max_width, const Chain *chain)
{
	for (int width = max_width; width >= 0; width--)
	{
		uint64 count = 0;

		for (int i = 0; i < chain->length && cuboid_width(chain->steps[i]) <= width; i++)
			count += counts[width - cuboid_width(chain->steps[i])];
		counts[width] = count;
	}
}

/* How many cuboids the group allows besides the base cuboid. */
static uint64
group_count(const AggregationGroup *group, CuboidId base)
{
	uint64 counts[MAX_DIMENSIONS + 1] = {1};
	CuboidId least = follow_chains(group, 0);
	uint64 total = 0;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < group->chain_count; i++)
		extend_counts(counts, group->max_width, &group->chains[i]);
	for (int width = 0; width <= group->max_width; width++)
		total += counts[width];
	if (total > 0 && !group_allows(group, least))
		total--; /* it is empty, or mandatory dimensions that may not stand alone */
	return total - group_allows(group, base);
}

double
rules_count(const LatticeRules *rules)
{
	double total = 1;

	for (int i = 0; i < rules->group_count; i++)
		total += (double) group_count(rules->groups[i], rules->base);
	return total;
}

static void
refuse_listing(const LatticeRules *rules, uint64 at_least)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("lattice of %s%llu cuboids is too large to list",
				   rules->group_count > 1 ? "at least " : "", (unsigned long long) at_least),
			errdetail("The limit is %d cuboids.", MAX_LISTED_CUBOIDS),
			errhint("Narrow the groups with \"max_dimensions\", \"hierarchies\", \"joints\" or "
					"\"mandatory\"."));
}

static void
list_cuboid(Listing *listing, CuboidId cuboid)
{
	CHECK_FOR_INTERRUPTS();
	if (cuboid == 0 || cuboid == listing->rules->groups[listing->group]->excluded ||
		first_groups_allow(listing->rules, listing->group, cuboid))
		return;
	if (listing->count == MAX_LISTED_CUBOIDS)
		refuse_listing(listing->rules, MAX_LISTED_CUBOIDS + 1);
	listing->cuboids[listing->count++] = cuboid;
}

/* Lists the cuboid, and those that go further along any chains from "first" on. */
static void
list_from(Listing *listing, CuboidId cuboid, int first)
{
	const AggregationGroup *group = listing->rules->groups[listing->group];

	if (cuboid_width(cuboid) > group->max_width)
		return;
	list_cuboid(listing, cuboid);
	for (int i = first; i < group->chain_count; i++)
		for (int step = 1; step < group->chains[i].length; step++)
			list_from(listing, cuboid | group->chains[i].steps[step], i + 1);
}

void
rules_require_listable(const LatticeRules *rules)
{
	uint64 at_least = 1;

	for (int i = 0; i < rules->group_count; i++)
		at_least = Max(at_least, group_count(rules->groups[i], rules->base) + 1);
	if (at_least > MAX_LISTED_CUBOIDS)
		refuse_listing(rules, at_least);
}

CuboidId *
rules_list(const LatticeRules *rules, int *count)
{
	rules_require_listable(rules);

	size_t capacity = (size_t) Min(rules_count(rules), MAX_LISTED_CUBOIDS);
	Listing listing = {.rules = rules, .cuboids = palloc(capacity * sizeof(CuboidId))};

	listing.cuboids[listing.count++] = rules->base;
	for (; listing.group < rules->group_count; listing.group++)
		list_from(&listing, follow_chains(rules->groups[listing.group], 0), 0);
	*count = cuboids_sort(listing.cuboids, listing.count);
	return listing.cuboids;
}
