/*
 * needs.c
 *	  What one query level needs of a cube.
 *
 * Aggregates over the level's star alone become measures, and so do the pieces of other aggregates
 * that the rewriter can put together.  Every other column of the star that the level reads is left
 * to dimensions, which covers filters, parameters and joins to anything else.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "advice/needs.h"
#include "advice/pieces.h"
#include "advice/star.h"
#include "base/compat.h"
#include "calendar/chain.h"
#include "model/aggregates.h"
#include "model/time_columns.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "query/flatten.h"

typedef struct Reader
{
	Query *query;
	Star *star;
	List *grouped;
	bool frees_constants;
	Need *need;
	ReadRole role;
	Read *open; /* takes the columns that are met, if it is not NULL */
} Reader;

Expr *
levels_serving(Expr *time, Expr *expression)
{
	Oid type = type_of(time);
	const char *unit = type == TIMESTAMPTZOID || type == TIMESTAMPOID
						   ? truncation_serving(time, expression)
						   : NULL;

	return unit != NULL ? make_call(type == TIMESTAMPOID ? F_DATE_TRUNC_TEXT_TIMESTAMP
														 : F_DATE_TRUNC_TEXT_TIMESTAMPTZ,
									list_make2(makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
														 CStringGetTextDatum(unit), false, false),
											   time))
						: NULL;
}

Expr *
levels_time(const Expr *levels)
{
	return lsecond(((const FuncExpr *) levels)->args);
}

bool
levels_have_minutes(const Expr *levels)
{
	const Const *unit = linitial(((const FuncExpr *) levels)->args);

	return strcmp(TextDatumGetCString(unit->constvalue), "minute") == 0;
}

static void *
in_need_terms(const Reader *reader, const void *expression)
{
	Assert(bms_is_subset(relations_read(expression), reader->star->absorbed));
	return renumber_vars(expression, reader->star->numbers);
}

static Read *
add_read(Need *need, ReadRole role)
{
	Read *read = palloc(sizeof(Read));

	*read = (Read){.role = role};
	need->reads = lappend(need->reads, read);
	return read;
}

static void
add_dimension(Reader *reader, const void *expression)
{
	Read *read = reader->open != NULL ? reader->open : add_read(reader->need, reader->role);

	read->columns = list_append_unique(read->columns, in_need_terms(reader, expression));
}

static void
add_column(Var *var, void *argument)
{
	Reader *reader = argument;
	Var column = *var;

	column.varlevelsup = 0;
	if (bms_is_member(var->varno, reader->star->absorbed))
		add_dimension(reader, &column);
}

static bool
is_computed_from_star(const Reader *reader, const void *expression)
{
	return is_storable(expression, reader->star->absorbed) &&
		   !bms_is_empty(relations_read(expression));
}

static bool add_reads(Node *node, Reader *reader);

/* True if it meets what no cube serves. */
static bool
add_parts(Node *node, Reader *reader)
{
	if (list_member(reader->grouped, node))
		add_dimension(reader, node);
	else if (IsA(node, Var) || IsA(node, SubLink))
		visit_vars(node, add_column, reader);
	else
		return expression_tree_walker(node, add_reads, reader);
	return false;
}

static Read *
add_as_one_read(Reader *reader, Node *node)
{
	Read *read = reader->open = add_read(reader->need, reader->role);

	add_parts(node, reader);
	reader->open = NULL;
	return read;
}

/*
 * Levels serve what only cuts a time into periods.  A timestamptz is never stored otherwise, since
 * its periods depend on the reader's zone.
 */
static bool
add_time_levels(Reader *reader, Expr *expression)
{
	if (!IsA(expression, FuncExpr) && !IsA(expression, OpExpr) && !IsA(expression, DistinctExpr) &&
		!IsA(expression, NullTest))
		return false;

	const TimeChain *chain =
		chain_read(&(ChainReader){NULL, .is_operand = reads_no_column}, expression);
	const Var *time = chain != NULL ? (const Var *) chain->time : NULL;

	if (time == NULL || !IsA(time, Var) || time->varlevelsup != 0 ||
		!bms_is_member(time->varno, reader->star->absorbed) ||
		contain_agg_clause((Node *) expression))
		return false;

	Expr *levels = levels_serving(chain->time, fold_expression(folder_create(NULL), expression));

	if (levels == NULL)
		return false;

	Read *read = time->vartype == TIMESTAMPOID ? add_as_one_read(reader, (Node *) expression)
											   : add_read(reader->need, reader->role);

	read->levels = in_need_terms(reader, levels);
	foreach_ptr(Link, link, chain->links)
		add_reads((Node *) list_delete_nth_cell(list_copy(link->arguments), link->input), reader);
	return true;
}

/* False unless it is a measure as it stands. */
static bool
add_whole_measure(Reader *reader, const Node *measure, const Aggref *aggregate)
{
	if (!is_computed_from_star(reader, list_make2(aggregate->args, aggregate->aggfilter)))
		return false;
	reader->need->aggregates =
		list_append_unique(reader->need->aggregates, in_need_terms(reader, measure));
	return true;
}

/* A filter is left to the dimensions, so that one measure serves any, unless it is a guard. */
static bool
add_aggregate(Reader *reader, const Aggref *aggregate)
{
	Aggref *plain = copyObjectImpl(aggregate);
	List *grouped = reader->grouped;

	plain->aggfilter = NULL;
	if (aggregate_call(plain).family == AGGREGATE_OTHER)
		return false;
	if (aggregate->aggfilter != NULL && may_need_guard(aggregate->args) &&
		add_whole_measure(reader, (const Node *) aggregate, aggregate))
		return true;
	foreach_node(TargetEntry, argument, plain->args)
		if (is_computed_from_star(reader, argument->expr))
			argument->expr = fold_expression(NULL, argument->expr);

	Pieces pieces = aggregate_pieces(plain, reader->star->absorbed, reader->frees_constants);

	reader->grouped = NIL;
	if (is_computed_from_star(reader, aggregate->aggfilter))
		add_reads((Node *) fold_expression(NULL, aggregate->aggfilter), reader);
	else
		add_reads((Node *) aggregate->aggfilter, reader);
	foreach_ptr(Node, part, pieces.rest)
		add_reads(part != NULL && IsA(part, Aggref) ? (Node *) ((Aggref *) part)->args : part,
				  reader);
	reader->grouped = grouped;
	reader->need->aggregates =
		list_concat_unique(reader->need->aggregates, in_need_terms(reader, pieces.measures));
	return true;
}

/* True if it meets what no cube serves. */
static bool
add_reads(Node *node, Reader *reader)
{
	if (node == NULL)
		return false;
	if (first_element_of(node) != NULL)
		return first_call(first_element_of(node)).family == AGGREGATE_OTHER ||
			   !add_whole_measure(reader, node, first_element_of(node));
	if (IsA(node, Aggref))
		return !add_aggregate(reader, (Aggref *) node);
	if (reader->open != NULL)
		return add_parts(node, reader);
	if (add_time_levels(reader, (Expr *) node))
		return false;
	if (IsA(node, BoolExpr) || !is_plain_test((Expr *) node) ||
		!is_computed_from_star(reader, node))
		return add_parts(node, reader);
	add_as_one_read(reader, node)->test = in_need_terms(reader, node);
	return false;
}

static void
note_sought(Reader *reader, const Expr *condition)
{
	Need *need = reader->need;
	Expr *value = NULL;
	const Var *column = IsA(condition, OpExpr) ? filter_equated_column(condition, &value) : NULL;

	if (column == NULL || column->varlevelsup > 0)
		return;
	if (reader->role == READ_TESTED)
		need->equated = lappend(need->equated, in_need_terms(reader, column));
	if (reader->star->numbers[column->varno] == FACT_SOURCE + 1 && reads_only(value, NULL))
		need->sought = lappend(need->sought, in_need_terms(reader, column));
}

static void
add_condition(Reader *reader, Expr *condition, bool is_in_where)
{
	Relids read = relations_read(condition);

	if (!bms_overlap(read, reader->star->absorbed))
		return;
	if (!is_in_where || !bms_is_subset(read, reader->star->absorbed))
		reader->role = READ_RETURNED;
	else if (is_plain_test(condition) && is_storable(condition, reader->star->inner))
		reader->role = READ_FILTERED;
	else
		reader->role = READ_TESTED;

	if (reader->role == READ_FILTERED)
		reader->need->filter = lappend(reader->need->filter, in_need_terms(reader, condition));
	if (reader->role != READ_RETURNED)
		note_sought(reader, condition);
	reader->need->other_tests += reader->role == READ_TESTED;
	add_reads((Node *) condition, reader);
}

/* Such as date_trunc('month', sold), which has far fewer values than its column. */
static List *
storable_groups(const Reader *reader)
{
	Query *query = reader->query;
	List *storable = NIL;

	foreach_ptr(Node, expression, group_keys(query))
		if (is_computed_from_star(reader, expression))
			storable = lappend(storable, strip_relabeling((Expr *) expression));
	return storable;
}

static void
note_groups(const Reader *reader)
{
	const Query *query = reader->query;
	Need *need = reader->need;

	if (is_grouping_level(query) && query->groupingSets == NIL && need->other_inputs == 0)
		need->key_count = list_length(list_union(NIL, reader->grouped));
	need->groups_wanted =
		query->havingQual == NULL && !query->hasWindowFuncs ? rows_wanted(NULL, query) : INFINITY;
}

/* NULL if it meets what no cube serves. */
static Need *
star_needs(Reader *reader, const JoinList *join)
{
	const Star *star = reader->star;

	reader->need = palloc(sizeof(Need));
	*reader->need = (Need){.sources = star->sources,
						   .others = star->others,
						   .other_inputs = list_length(join->items) - list_length(star->sources)};
	reader->grouped = storable_groups(reader);
	note_groups(reader);
	if (add_reads((Node *) list_make2(reader->query->targetList, reader->query->havingQual),
				  reader))
		return NULL;
	foreach_ptr(Expr, condition, star->conditions)
		add_condition(reader, condition, list_member_ptr(join->where, condition));
	return reader->need;
}

List *
level_needs(const Query *level, bool frees_constants)
{
	Assert(is_grouping_level(level) || is_simple_query(level));

	Query *query = copyObjectImpl(level);
	List *needs = NIL;

	query->targetList = (List *) expand_grouped(query, query->targetList);
	query->havingQual = expand_grouped(query, query->havingQual);

	JoinList *join = flatten_query(query, NIL, InvalidOid, folder_create(NULL));

	if (join == NULL)
		return NIL;
	join_list_reduce(join);
	foreach_ptr(Star, star, stars_find(query, join))
	{
		Need *need = star_needs(&(Reader){query, star, .frees_constants = frees_constants}, join);

		if (need == NULL)
			return NIL;
		needs = lappend(needs, need);
	}
	return needs;
}

const Aggref *
measure_aggregate(const Node *measure)
{
	return IsA(measure, Aggref) ? (const Aggref *) measure : first_element_of(measure);
}

void
need_add_tested(Need *need, Expr *column)
{
	add_read(need, READ_TESTED)->columns = list_make1(column);
}

Proposal *
need_proposal(const Need *need)
{
	Proposal *proposal = palloc(sizeof(Proposal));

	*proposal = (Proposal){.sources = need->sources, .aggregates = need->aggregates};
	foreach_ptr(Read, read, need->reads)
		proposal->dimensions = list_concat_unique(
			proposal->dimensions, read->columns != NIL ? read->columns : list_make1(read->levels));
	return proposal;
}

void
need_renumber(Need *need, const int *numbers)
{
	for (int varno = 1; varno <= list_length(need->sources); varno++)
		need->joined |= source_bit(numbers[varno] - 1);
	foreach_ptr(Read, read, need->reads)
	{
		read->columns = renumber_vars(read->columns, numbers);
		read->test = renumber_vars(read->test, numbers);
		read->levels = renumber_vars(read->levels, numbers);
	}
	need->aggregates = renumber_vars(need->aggregates, numbers);
	need->filter = renumber_vars(need->filter, numbers);
	need->sought = renumber_vars(need->sought, numbers);
	need->equated = renumber_vars(need->equated, numbers);
}
