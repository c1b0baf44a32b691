/*
 * group.c
 *	  Reading an aggregation group from JSON.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "base/names.h"
#include "lattice/group.h"

enum
{
	KEY_INCLUDES,
	KEY_MANDATORY,
	KEY_HIERARCHIES,
	KEY_JOINTS,
	KEY_MAX_DIMENSIONS,
	KEY_MANDATORY_ALONE
};

static const char *const keys[] = {
	[KEY_INCLUDES] = "includes",
	[KEY_MANDATORY] = "mandatory",
	[KEY_HIERARCHIES] = "hierarchies",
	[KEY_JOINTS] = "joints",
	[KEY_MAX_DIMENSIONS] = "max_dimensions",
	[KEY_MANDATORY_ALONE] = "mandatory_alone",
};

typedef struct GroupReader
{
	const char *const *dimensions;
	int count;
	const List *times;
	AggregationGroup *group;
	CuboidId mandatory;
	CuboidId chained; /* dimensions that already have a chain */
} GroupReader;

static CuboidId
dimension_parse(JsonbValue *name, const char *what, const char *const *dimensions, int count)
{
	CHECK_FOR_INTERRUPTS();
	return dimension_bit(name_require(json_string(name, what), dimensions, count, "dimension",
									  ERRCODE_UNDEFINED_COLUMN),
						 count);
}

CuboidId
cuboid_parse(JsonbValue *list, const char *what, const char *const *dimensions, int count)
{
	List *names = json_elements(list, what);
	CuboidId cuboid = 0;
	ListCell *cell;

	foreach(cell, names)
		cuboid |= dimension_parse(lfirst(cell), what, dimensions, count);
	return cuboid;
}

CuboidId
with_coarser_levels(CuboidId cuboid, const List *times)
{
	foreach_ptr(Chain, time, times)
	{
		CuboidId levels = cuboid & time->steps[time->length - 1];

		for (int i = 0; !cuboid_covers(i > 0 ? time->steps[i - 1] : 0, levels); i++)
			cuboid |= time->steps[i];
	}
	return cuboid;
}

/* While a group is read, its coarsest step stands for each time. */
static CuboidId
coarsest_levels(const GroupReader *reader, CuboidId cuboid)
{
	foreach_ptr(Chain, time, reader->times)
		if (cuboid & time->steps[time->length - 1])
			cuboid = (cuboid & ~time->steps[time->length - 1]) | time->steps[0];
	return cuboid;
}

static bool
is_time(const GroupReader *reader, CuboidId cuboid)
{
	foreach_ptr(Chain, time, reader->times)
		if (cuboid == time->steps[0])
			return true;
	return false;
}

static CuboidId
read_set(const GroupReader *reader, JsonbValue *list, const char *what)
{
	return coarsest_levels(reader, cuboid_parse(list, what, reader->dimensions, reader->count));
}

/* Lets the chain that has a time go on to its finer levels. */
static void
add_finer_levels(AggregationGroup *group, const Chain *time)
{
	for (Chain *chain = group->chains; chain < group->chains + group->chain_count; chain++)
	{
		CuboidId last = chain->steps[chain->length - 1];

		if ((last & time->steps[0]) == 0)
			continue;
		chain->steps = repalloc(chain->steps, (chain->length + time->length) * sizeof(CuboidId));
		for (int i = 1; i < time->length; i++)
			chain->steps[chain->length++] = last | time->steps[i];
		group->includes |= time->steps[time->length - 1];
	}
}

static const char *
first_name(const GroupReader *reader, CuboidId cuboid)
{
	return reader->dimensions[reader->count - 1 - pg_leftmost_one_pos64(cuboid)];
}

static void
require_included(const GroupReader *reader, CuboidId cuboid, const char *what)
{
	CuboidId outside = cuboid & ~reader->group->includes;

	if (outside != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("dimension \"%s\" is in \"%s\" but not in \"includes\"",
					   first_name(reader, outside), what),
				errhint("Add it to the group's \"includes\"."));
}

/* Reserves dimensions for the chain being read. */
static void
claim(GroupReader *reader, CuboidId cuboid, const char *what)
{
	CuboidId taken = cuboid & reader->chained;

	require_included(reader, cuboid, what);
	if (taken != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("dimension \"%s\" appears twice in the hierarchies and joints of a group",
					   first_name(reader, taken)),
				errhint("Put rules that share a dimension in separate groups."));
	reader->chained |= cuboid;
}

static void
add_chain(GroupReader *reader, const CuboidId *steps, int length)
{
	CuboidId members = steps[length - 1];

	if (members == 0)
		return;
	for (; length > 1 && !cuboid_covers(*steps, members & reader->mandatory); length--)
		steps++;

	Chain *chain = &reader->group->chains[reader->group->chain_count++];

	chain->length = length;
	chain->steps = palloc(length * sizeof(CuboidId));
	memcpy(chain->steps, steps, length * sizeof(CuboidId));
}

static void
add_hierarchy(GroupReader *reader, JsonbValue *list)
{
	const char *what = keys[KEY_HIERARCHIES];
	List *names = json_elements(list, what);
	CuboidId steps[MAX_DIMENSIONS + 1] = {0};
	int length = 1;
	ListCell *cell;

	foreach(cell, names)
	{
		CuboidId level = coarsest_levels(
			reader, dimension_parse(lfirst(cell), what, reader->dimensions, reader->count));

		/* The levels of a time are a hierarchy already. */
		if ((steps[length - 1] & level) != 0 && is_time(reader, level))
			continue;
		claim(reader, level, what);
		steps[length] = steps[length - 1] | level;
		length++;
	}
	add_chain(reader, steps, length);
}

static void
add_joint(GroupReader *reader, JsonbValue *list)
{
	CuboidId joint = read_set(reader, list, keys[KEY_JOINTS]);

	claim(reader, joint, keys[KEY_JOINTS]);
	add_chain(reader, (CuboidId[]){0, joint}, 2);
}

/* A hierarchy or joint of one dimension says nothing, so a flat list of names is a single one. */
static List *
name_lists(JsonbValue *value, const char *what)
{
	List *elements = json_elements(value, what);
	ListCell *cell;

	foreach(cell, elements)
		if (json_is_array(lfirst(cell)))
			return elements;
	return list_make1(value);
}

static void
add_chains(GroupReader *reader, JsonbValue **members)
{
	List *hierarchies = name_lists(members[KEY_HIERARCHIES], keys[KEY_HIERARCHIES]);
	List *joints = name_lists(members[KEY_JOINTS], keys[KEY_JOINTS]);
	ListCell *cell;

	foreach(cell, hierarchies)
		add_hierarchy(reader, lfirst(cell));
	foreach(cell, joints)
		add_joint(reader, lfirst(cell));
	for (CuboidId plain = reader->group->includes & ~reader->chained; plain != 0;)
	{
		CuboidId dimension = coarsest_levels(reader, plain & -plain);

		add_chain(reader, (CuboidId[]){0, dimension}, 2);
		plain &= ~dimension;
	}
	foreach_ptr(Chain, time, reader->times)
		add_finer_levels(reader->group, time);
}

/* As in Kylin, a cap that is not positive is no cap. */
static int
read_max_width(JsonbValue *value)
{
	int width = value ? json_integer(value, keys[KEY_MAX_DIMENSIONS]) : 0;

	return width > 0 ? Min(width, MAX_DIMENSIONS) : MAX_DIMENSIONS;
}

AggregationGroup *
group_parse(JsonbValue *object, const char *const *dimensions, int count, const List *times)
{
	JsonbValue **members = json_members(object, "groups", keys, lengthof(keys));
	JsonbValue *includes = members[KEY_INCLUDES];
	JsonbValue *alone = members[KEY_MANDATORY_ALONE];
	AggregationGroup *group = palloc0(sizeof(AggregationGroup));
	GroupReader reader = {.dimensions = dimensions, .count = count, .times = times, .group = group};

	group->includes = includes ? read_set(&reader, includes, keys[KEY_INCLUDES])
							   : coarsest_levels(&reader, base_cuboid(count));
	group->max_width = read_max_width(members[KEY_MAX_DIMENSIONS]);
	reader.mandatory = read_set(&reader, members[KEY_MANDATORY], keys[KEY_MANDATORY]);
	require_included(&reader, reader.mandatory, keys[KEY_MANDATORY]);
	if (alone != NULL && !json_boolean(alone, keys[KEY_MANDATORY_ALONE]))
		group->excluded = reader.mandatory;
	add_chains(&reader, members);
	return group;
}
