/*
 * time_columns.c
 *	  The times that a cube stores in levels.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/names.h"
#include "calendar/formula.h"
#include "lattice/group.h"
#include "model/buckets.h"
#include "model/time_columns.h"
#include "query/expr.h"

#define QUARTER_HOUR (15 * USECS_PER_MINUTE)

/* The dimensions that cut one time. */
typedef struct Expansion
{
	Expr *time;
	List *dimensions;
	int64 grain;
	List *levels;
} Expansion;

static List *
chains_on(Expr *time, Expr *expression)
{
	return chains_within(&(ChainReader){time, .is_operand = reads_no_column}, expression);
}

static int64
greatest_common_divisor(int64 a, int64 b)
{
	return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* The longest bucket, of at most a quarter hour, that would serve the expression. */
static int64
grain_needed(Expr *time, Expr *expression)
{
	int64 grain = QUARTER_HOUR;

	foreach_ptr(TimeChain, chain, chains_on(time, expression))
	{
		int64 resolution = formula_resolution(formula_create(chain, constant_operand, NULL));

		if (resolution < USECS_PER_DAY / 2)
			grain = greatest_common_divisor(grain, resolution);
	}
	return grain;
}

/* The start of the expression's chain, or else its only column. */
static Expr *
time_read_by(Expr *expression)
{
	const TimeChain *chain =
		chain_read(&(ChainReader){NULL, .is_operand = reads_no_column}, expression);
	List *columns = list_union(NIL, pull_var_clause((Node *) expression, 0));

	if (chain != NULL && chain->links != NIL && !contain_mutable_functions((Node *) chain->time))
		return chain->time;
	return list_length(columns) == 1 && type_is_time(getBaseType(exprType(linitial(columns))))
			   ? linitial(columns)
			   : NULL;
}

Expr *
time_cut_by(Expr *expression)
{
	Expr *time = contain_volatile_functions((Node *) expression) ? NULL : time_read_by(expression);

	if (time == NULL || IsA(strip_relabeling(expression), Var))
		return NULL;
	if (grain_needed(time, expression) % USECS_PER_MINUTE == 0)
		return time;

	/* If a unit or a zone is misspelt, the server says so best. */
	if (contain_mutable_functions((Node *) expression) &&
		chain_read(&(ChainReader){time, .is_operand = reads_no_column}, expression) != NULL)
		evaluate_at_time(expression, time, 0);
	return NULL;
}

const char *
truncation_serving(Expr *time, Expr *expression)
{
	int64 grain = grain_needed(time, expression);

	return grain == QUARTER_HOUR ? "day" : grain % USECS_PER_MINUTE == 0 ? "minute" : NULL;
}

/* Whether the dimension is plainly a truncation to the unit. */
static bool
truncates_to(const Attribute *dimension, Expr *time, Unit unit)
{
	const TimeChain *chain =
		chain_read(&(ChainReader){time, .is_operand = reads_no_column}, dimension->expression);

	if (chain == NULL || !type_is_time(type_of(dimension->expression)))
		return false;
	foreach_ptr(Link, link, chain->links)
		if (link->kind == LINK_PLUS || link->kind == LINK_MINUS)
			return false;

	int64 resolution = formula_resolution(formula_create(chain, constant_operand, NULL));

	return unit.months > 0 ? resolution / unit_length(&unit) == 1 : resolution == unit.width;
}

static char *
level_name(const Model *model, const Expr *time, Unit unit, List **names)
{
	const Var *column = (const Var *) time;
	char *stem = IsA(time, Var)
					 ? get_attname(model->sources[column->varno - 1].relid, column->varattno, false)
					 : "time";
	char *suffix = unit.months > 0				 ? "month"
				   : unit.width == USECS_PER_DAY ? "day"
				   : unit.width == USECS_PER_HOUR
					   ? "hour"
					   : psprintf("%d_minutes", (int) (unit.width / USECS_PER_MINUTE));

	return name_claim(
		psprintf("%.*s_%s", pg_mbcliplen(stem, (int) strlen(stem), NAMEDATALEN / 2), stem, suffix),
		names);
}

/* It takes the name and the type of a dimension that truncates to it. */
static void
add_level(const Model *model, Expansion *expansion, Unit unit, const char *zone, List **names)
{
	Attribute *level = palloc(sizeof(Attribute));
	Expr *bucket = make_bucket_of(expansion->time, unit, zone);
	const Attribute *named = NULL;

	foreach_ptr(Attribute, dimension, expansion->dimensions)
		if (named == NULL && truncates_to(dimension, expansion->time, unit))
			named = dimension;
	expansion->dimensions = list_delete_ptr(expansion->dimensions, unconstify(Attribute *, named));
	*level = (Attribute){
		named != NULL ? named->name : level_name(model, expansion->time, unit, names), bucket,
		codec_for(bucket), .sources = expression_sources((Node *) bucket),
		.shown = make_bucket_start(
			bucket, getBaseType(type_of(named != NULL ? named->expression : expansion->time)))};
	expansion->levels = lappend(expansion->levels, level);
}

static void
add_levels(const Model *model, Expansion *expansion, TimeOptions options, List **names)
{
	Oid type = getBaseType(type_of(expansion->time));
	List *zones = type == TIMESTAMPTZOID && options.zones != NIL ? options.zones : list_make1("");
	int64 grain = type == DATEOID	   ? USECS_PER_DAY
				  : options.grain != 0 ? options.grain
									   : expansion->grain;
	int64 between[] = {USECS_PER_HOUR, QUARTER_HOUR};

	foreach_ptr(char, zone, zones)
		add_level(model, expansion, MONTHS_UNIT(1), zone, names);
	foreach_ptr(char, zone, zones)
		add_level(model, expansion, DAY_UNIT, zone, names);
	for (size_t i = 0; i < lengthof(between); i++)
		if (between[i] > grain && between[i] % grain == 0)
			add_level(model, expansion, FIXED_UNIT(between[i]), "", names);
	if (grain < USECS_PER_DAY)
		add_level(model, expansion, FIXED_UNIT(grain), "", names);
}

/* Options may still call a dimension that no level is named after by its name. */
static void
add_aliases(Model *model, const Expansion *expansion)
{
	foreach_ptr(Attribute, dimension, expansion->dimensions)
	{
		Attribute *alias = palloc(sizeof(Attribute));

		*alias = *(Attribute *) linitial(expansion->levels);
		alias->name = dimension->name;
		model->aliases = lappend(model->aliases, alias);
	}
}

static Expansion *
expansion_for(List **expansions, Expr *time)
{
	foreach_ptr(Expansion, expansion, *expansions)
		if (equal(expansion->time, time))
			return expansion;
	*expansions = lappend(*expansions, palloc(sizeof(Expansion)));
	*(Expansion *) llast(*expansions) = (Expansion){time, .grain = QUARTER_HOUR};
	return llast(*expansions);
}

static void
refuse_idle_option(const char *option, const char *types)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("option \"%s\" needs a dimension that truncates a %s", option, types),
			errhint("Group by an expression such as date_trunc('day', created_at), or leave the "
					"option out."));
}

static void
check_options_apply(List *expansions, TimeOptions options)
{
	List *types = NIL;

	foreach_ptr(Expansion, expansion, expansions)
		types = lappend_oid(types, getBaseType(type_of(expansion->time)));
	if (list_member_oid(types, TIMESTAMPTZOID))
		return;
	if (options.zones != NIL)
		refuse_idle_option("time_zones", "timestamptz");
	if (options.grain != 0 && !list_member_oid(types, TIMESTAMPOID) &&
		(types == NIL || options.grain != USECS_PER_DAY))
		refuse_idle_option("time_grain", "timestamptz or a timestamp");
}

static List *
plan_expansions(Model *model, List *dimensions)
{
	List *expansions = NIL;

	foreach_ptr(Attribute, dimension, dimensions)
	{
		Expr *time = time_cut_by(dimension->expression);

		if (time == NULL)
			continue;

		Expansion *expansion = expansion_for(&expansions, time);

		expansion->dimensions = lappend(expansion->dimensions, dimension);
		expansion->grain =
			greatest_common_divisor(expansion->grain, grain_needed(time, dimension->expression));
		if (contain_mutable_functions((Node *) dimension->expression))
			model->moving_times = list_append_unique(model->moving_times, time);
	}
	return expansions;
}

static bool
is_dimension(List *dimensions, const Expr *expression)
{
	foreach_ptr(Attribute, dimension, dimensions)
		if (equal(dimension->expression, expression))
			return true;
	return false;
}

/* Where the first dimension that it replaces stands, or else the end. */
static int
place_of(const Expansion *expansion, List *dimensions)
{
	int place = 0;

	while (place < list_length(dimensions) &&
		   !list_member_ptr(expansion->dimensions, list_nth(dimensions, place)))
		place++;
	return place;
}

List *
times_expand(Model *model, List *dimensions, TimeOptions options, List **names)
{
	bool is_wanted = options.zones != NIL || options.grain != 0 || model->moving_times != NIL;

	foreach_ptr(Attribute, dimension, dimensions)
		is_wanted |= contain_mutable_functions((Node *) dimension->expression);

	List *expansions = is_wanted ? plan_expansions(model, dimensions) : NIL;

	/* Queries repeat a window's condition, so its time is needed even if nothing groups by it. */
	foreach_ptr(Expr, time, model->moving_times)
		if (!is_dimension(dimensions, time))
			expansion_for(&expansions, time);
	check_options_apply(expansions, options);
	foreach_ptr(Expansion, expansion, expansions)
	{
		int place = place_of(expansion, dimensions);

		dimensions = list_difference_ptr(dimensions, expansion->dimensions);
		add_levels(model, expansion, options, names);
		add_aliases(model, expansion);
		foreach_ptr(Attribute, level, expansion->levels)
			dimensions = list_insert_nth(dimensions, place++, level);
	}
	return dimensions;
}

/* Of the times on the way to a truncation, the innermost that it is a level of. */
static Expr *
read_truncation(Expr *expression, TimeLevel *level)
{
	TimeChain *chain =
		chain_read(&(ChainReader){NULL, .is_operand = is_constant_operand}, expression);
	bool is_instant;

	for (; chain != NULL && chain->links != NIL; chain->links = list_delete_first(chain->links))
	{
		const Formula *formula = formula_create(chain, constant_operand, NULL);

		if (formula->node == chain_end(chain) && type_is_time(type_of(chain->time)) &&
			formula_is_level(formula, &level->level, &is_instant))
		{
			level->form = is_instant ? BUCKET_INSTANT : BUCKET_LOCAL_START;
			return chain->time;
		}
		chain->time = ((Link *) linitial(chain->links))->node;
	}
	return NULL;
}

static TimeColumn *
time_column_for(Model *model, Expr *expression)
{
	foreach_ptr(TimeColumn, time, model->times)
		if (equal(time->expression, expression))
			return time;
	model->times = lappend(model->times, palloc(sizeof(TimeColumn)));
	*(TimeColumn *) llast(model->times) =
		(TimeColumn){expression, .type = getBaseType(type_of(expression))};
	return llast(model->times);
}

static int
coarsest_first(const ListCell *a, const ListCell *b)
{
	const TimeLevel *first = lfirst(a);
	const TimeLevel *second = lfirst(b);
	int64 difference = unit_length(&second->level.unit) - unit_length(&first->level.unit);

	return difference != 0 ? (difference > 0) - (difference < 0)
						   : first->dimension - second->dimension;
}

void
times_find(Model *model)
{
	for (int i = 0; i < model->dimension_count; i++)
	{
		TimeLevel level = {.dimension = i, .form = BUCKET_NUMBER};
		Expr *time = read_bucket_of(model->attributes[i].expression, &level.level);

		if (time != NULL && level.level.zone.rules != NULL)
			model->zone_rules = digest_number(model->zone_rules, zone_digest(level.level.zone));
		if (time == NULL &&
			(time = read_truncation(model->attributes[i].expression, &level)) == NULL)
			continue;

		TimeColumn *column = time_column_for(model, time);

		column->levels =
			lappend(column->levels, memcpy(palloc(sizeof(level)), &level, sizeof(level)));
		list_sort(column->levels, coarsest_first);
	}
}

const TimeColumn *
dimension_time(const Model *model, int dimension)
{
	foreach_ptr(TimeColumn, time, model->times)
		foreach_ptr(TimeLevel, level, time->levels)
			if (level->dimension == dimension)
				return time;
	return NULL;
}

/* The levels of one length in different zones make one step. */
static Chain *
hierarchy_of(const Model *model, const TimeColumn *time)
{
	Chain *chain = palloc(sizeof(Chain));
	CuboidId levels = 0;
	int64 length = 0;

	*chain = (Chain){.steps = palloc(list_length(time->levels) * sizeof(CuboidId))};
	foreach_ptr(TimeLevel, level, time->levels)
	{
		if (level->form != BUCKET_NUMBER)
			continue;
		chain->length += unit_length(&level->level.unit) != length;
		length = unit_length(&level->level.unit);
		levels |= dimension_bit(level->dimension, model->dimension_count);
		chain->steps[chain->length - 1] = levels;
	}
	return chain;
}

List *
time_hierarchies(const Model *model)
{
	List *hierarchies = NIL;

	foreach_ptr(TimeColumn, time, model->times)
	{
		Chain *chain = hierarchy_of(model, time);

		if (chain->length > 0)
			hierarchies = lappend(hierarchies, chain);
	}
	return hierarchies;
}

int64
level_bucket_of_value(TimeLevel *level, Oid type, Datum value)
{
	if (level->form == BUCKET_NUMBER)
		return DatumGetInt64(value);
	return level_bucket(level->form == BUCKET_INSTANT ? &level->level
													  : &(Level){.unit = level->level.unit},
						time_from_datum(type, value));
}
