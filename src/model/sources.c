/*
 * sources.c
 *	  Reading the star or snowflake out of a definition's FROM clause.
 *
 * Views are opened up first.  If what is inside them is no star of tables, they are read again as
 * opaque sources.  Only then is a mutable expression of a time considered, so that a view which has
 * one keeps the meaning that it has always had.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/catalog.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "model/outputs.h"
#include "model/sources.h"
#include "model/time_columns.h"
#include "model/window.h"
#include "query/ctes.h"
#include "query/elements.h"
#include "query/expr.h"
#include "query/flatten.h"

typedef struct Reading
{
	Model *model;
	Query *query;
	JoinList *join;
	bool takes_times; /* mutable ones, as dimensions and as a window */
	bool takes_elements;
	Relids placed;
	int *numbers; /* for each placed relation, its source plus one */
	const char *cause;
	const char *hint;
} Reading;

static bool
fail(Reading *reading, const char *cause, const char *hint)
{
	reading->cause = cause;
	reading->hint = hint;
	return false;
}

/* "enclosing" has the views that are being opened, since they can be made to form a cycle. */
static void
open_views(Query *query, List *enclosing)
{
	check_stack_depth();
	foreach_node(RangeTblEntry, entry, query->rtable)
	{
		if (entry->rtekind == RTE_SUBQUERY)
			open_views(entry->subquery, enclosing);
		if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_VIEW || !entry->inFromCl ||
			list_member_oid(enclosing, entry->relid))
			continue;

		Relation view = relation_open(entry->relid, AccessShareLock);
		Query *inside = copyObject(get_view_query(view));

		inline_ctes(inside);
		if (is_simple_query(inside) && !RelationIsSecurityView(view))
		{
			AcquireRewriteLocks(inside, true, false);
			open_views(inside, lappend_oid(list_copy(enclosing), entry->relid));
			entry->rtekind = RTE_SUBQUERY;
			entry->subquery = inside;
		}
		relation_close(view, NoLock);
	}
}

static char *
unique_alias(const Model *model, const char *wanted)
{
	char *alias = pstrdup(wanted);

	for (int i = 0, suffix = 2; i < model->source_count; i++)
	{
		if (strcmp(model->sources[i].alias, alias) != 0)
			continue;
		alias = psprintf("%s%d", wanted, suffix++);
		i = -1;
	}
	return alias;
}

static bool
check_table(Reading *reading, const RangeTblEntry *entry)
{
	const char *name = get_rel_name(entry->relid);

	if (entry->tablesample != NULL)
		return fail(reading, "a cube cannot be defined on a sample", "Leave out TABLESAMPLE.");
	if (entry->relkind == RELKIND_SEQUENCE || IsCatalogRelationOid(entry->relid))
		return fail(reading, psprintf("cannot watch \"%s\" for changes", name),
					"Copy it into an ordinary table.");
	if (get_rel_persistence(entry->relid) != RELPERSISTENCE_PERMANENT)
		return fail(reading, psprintf("table \"%s\" is unlogged or temporary", name),
					"It could be emptied without a trace. Use a logged table.");
	if (entry->relkind == RELKIND_PARTITIONED_TABLE && !entry->inh)
		return fail(reading, psprintf("ONLY \"%s\" has no rows", name), "Leave out ONLY.");
	if (entry->relkind == RELKIND_RELATION &&
		find_inheritance_children(entry->relid, NoLock) != NIL)
		return fail(reading, psprintf("table \"%s\" has inheritance children", name),
					"Use declarative partitioning instead.");
	return true;
}

/* The condition as a key of the lookup, with the lookup on its right; or NULL. */
static OpExpr *
as_key(const Reading *reading, const JoinItem *lookup, Expr *condition)
{
	if (!is_opclause(condition) || list_length(((OpExpr *) condition)->args) != 2)
		return NULL;

	OpExpr *key = copyObject((OpExpr *) condition);

	if (bms_equal(relations_read(linitial(key->args)), lookup->relations) &&
		OidIsValid(get_commutator(key->opno)))
		CommuteOpExpr(key);
	set_opfuncid(key);

	Relids left = relations_read(linitial(key->args));
	Oid type = exprType(linitial(key->args));

	if (bms_is_empty(left) || !bms_is_subset(left, reading->placed) ||
		!bms_equal(relations_read(lsecond(key->args)), lookup->relations) ||
		!(op_hashjoinable(key->opno, type) || op_mergejoinable(key->opno, type)) ||
		!func_strict(key->opfuncid))
		return NULL;
	return key;
}

static bool
can_be_placed(const Reading *reading, const JoinItem *item)
{
	const JoinList *join = reading->join;

	if (item->is_left &&
		!bms_is_subset(relations_read(item->on), bms_union(reading->placed, item->relations)))
		return false;
	foreach_ptr(Expr, condition, item->is_left ? item->on : list_concat_copy(join->on, join->where))
		if (as_key(reading, item, condition) != NULL)
			return true;
	return false;
}

/* Moves the lookup's keys, and maybe its filter, to the source.  Returns the other conditions. */
static List *
take_conditions(const Reading *reading, const JoinItem *item, Source *source, List *conditions,
				bool take_filter)
{
	List *others = NIL;

	foreach_ptr(Expr, condition, conditions)
	{
		OpExpr *key = as_key(reading, item, condition);

		if (key != NULL)
			source->keys = list_append_unique(source->keys, renumber_vars(key, reading->numbers));
		else if (take_filter && bms_equal(relations_read(condition), item->relations))
			source->filter = lappend(source->filter, renumber_vars(condition, reading->numbers));
		else
			others = lappend(others, condition);
	}
	return others;
}

static bool
read_lookup(Reading *reading, const JoinItem *item, Source *source)
{
	JoinList *join = reading->join;

	source->inner = !item->is_left;
	if (source->inner)
	{
		join->on = take_conditions(reading, item, source, join->on, true);
		join->where = take_conditions(reading, item, source, join->where, false);
	}
	else if (take_conditions(reading, item, source, item->on, true) != NIL)
		return fail(reading, psprintf("the left join of \"%s\" is not by key alone", source->alias),
					"Keep in ON the equalities and the conditions on the lookup table alone.");
	foreach_node(OpExpr, key, source->keys)
		source->needs |= model_closure(reading->model, expression_sources(linitial(key->args)));
	return true;
}

static bool
place(Reading *reading, const JoinItem *item)
{
	Model *model = reading->model;
	int relation = join_item_relation(item);

	if (relation == 0)
		return fail(reading, "a cube cannot have a full join, or a left join to an inner join",
					"Start with the fact table, and add each lookup by JOIN or LEFT JOIN.");

	const RangeTblEntry *entry = rt_fetch(relation, reading->query->rtable);

	if (entry->rtekind != RTE_RELATION)
		return fail(reading, psprintf("\"%s\" is not a table or a view", entry->eref->aliasname),
					"Make a table or a view of it.");
	if (!check_table(reading, entry))
		return false;

	Source *source = &model->sources[model->source_count];

	source->relid = entry->relid;
	source->alias = unique_alias(model, entry->eref->aliasname);
	source->opaque =
		entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_PARTITIONED_TABLE;
	reading->numbers[relation] = ++model->source_count;
	if (model->source_count > 1 && !read_lookup(reading, item, source))
		return false;
	reading->placed = bms_add_member(reading->placed, relation);
	return true;
}

static bool
place_all(Reading *reading)
{
	List *waiting = list_copy(reading->join->items);

	if (list_length(waiting) > MAX_SOURCES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a cube can join at most %d tables", MAX_SOURCES),
				errhint("Split it into several cubes on the same fact table."));
	for (int next = 0; waiting != NIL;)
	{
		if (next == list_length(waiting))
			return fail(reading, "a table of the definition is not joined by equality",
						"Join each lookup on its key, as in JOIN lookup l ON l.id = f.lookup_id.");

		JoinItem *item = list_nth(waiting, next);

		if (reading->placed != NULL && join_item_relation(item) != 0 &&
			!can_be_placed(reading, item))
		{
			next++;
			continue;
		}
		if (!place(reading, item))
			return false;
		waiting = list_delete_nth_cell(waiting, next);
		next = 0;
	}
	return true;
}

static bool
becomes_levels(const Reading *reading, TargetEntry *output)
{
	return reading->takes_times && !contain_agg_clause((Node *) output->expr) &&
		   !checkExprHasSubLink((Node *) output->expr) && time_cut_by(output->expr) != NULL;
}

static bool
check_expressions(Reading *reading, List *outputs)
{
	List *all = list_make2(reading->join->on, reading->join->where);

	foreach_node(TargetEntry, output, outputs)
		if (!becomes_levels(reading, output))
			all = lappend(all, output_inputs(output));

	foreach_ptr(JoinItem, item, reading->join->items)
		all = lappend(all, item->on);
	if (checkExprHasSubLink((Node *) all))
		return fail(reading, "a cube's definition cannot have a subquery in an expression",
					"Join the table instead.");
	if (contain_mutable_functions((Node *) all))
		return fail(
			reading, "a cube's definition can call only immutable functions",
			"Group by the plain column: queries may apply any stable function to it. A time may "
			"also be truncated, to a minute or more, as in date_trunc('day', at).");
	return true;
}

static bool
read_elements(Reading *reading, int joins)
{
	Model *model = reading->model;
	List *calls = joins > 0 ? elements_within(model->filter) : NIL;

	model->elements = calls != NIL ? linitial(calls) : NULL;
	if (joins > 1 || (joins == 1 && expression_sources((Node *) calls) != source_bit(FACT_SOURCE)))
		return fail(reading, "a cube can have the elements of one column of its fact table",
					"Make a cube for each array, on the table that holds it.");
	return true;
}

static bool
try_reading(Reading *reading, PlannerInfo *folder, List **outputs)
{
	Model *model = reading->model;
	int element_joins = reading->takes_elements ? elements_inline(reading->query) : 0;
	JoinList *join = reading->join = flatten_query(reading->query, NIL, InvalidOid, folder);

	if (join == NULL)
		return fail(reading, "a cube's definition cannot use LATERAL or the whole row of a join",
					"Join tables by their keys, and name columns.");
	*outputs = (List *) fold_expression(
		folder, (Expr *) expand_grouped(reading->query, reading->query->targetList));

	*outputs = outputs_to_show(*outputs);
	model->source_count = 0;
	model->sources = palloc0(list_length(join->items) * sizeof(Source));
	reading->numbers = palloc0((list_length(reading->query->rtable) + 1) * sizeof(int));
	List *window =
		reading->takes_times ? window_among(list_concat_copy(join->on, join->where)) : NIL;

	join->on = list_difference_ptr(join->on, window);
	join->where = list_difference_ptr(join->where, window);

	if (!check_expressions(reading, *outputs) || !place_all(reading))
		return false;

	model->options.window = renumber_vars(window, reading->numbers);
	foreach_ptr(Expr, condition, model->options.window)
		model->moving_times = list_append_unique(model->moving_times, window_column(condition));

	model->filter = renumber_vars(list_concat(join->on, join->where), reading->numbers);
	model->filter_sources = model_closure(model, expression_sources((Node *) model->filter));
	*outputs = renumber_vars(*outputs, reading->numbers);
	return read_elements(reading, element_joins);
}

static bool
try_open_and_closed(Reading *reading, const Query *definition, List **outputs)
{
	Reading blank = *reading;

	for (int closed = 0; closed < 2; closed++)
	{
		*reading = blank;
		reading->query = copyObjectImpl(definition);
		inline_ctes(reading->query);
		reading->takes_elements |= closed;
		if (!closed)
			open_views(reading->query, NIL);
		if (try_reading(reading, folder_create(NULL), outputs))
			return true;
	}
	return false;
}

List *
read_sources(Model *model, const Query *definition, bool asks_for_levels, bool opens_elements)
{
	Reading plain = {.model = model, .takes_elements = opens_elements};
	Reading timed = {.model = model, .takes_times = true, .takes_elements = opens_elements};
	List *outputs = NIL;

	if ((asks_for_levels || !try_open_and_closed(&plain, definition, &outputs)) &&
		!try_open_and_closed(&timed, definition, &outputs))
		refuse_definition(timed.cause, timed.hint);
	return outputs;
}
