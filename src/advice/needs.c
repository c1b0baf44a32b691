/*
 * needs.c
 *	  The cube that one query level would need.
 *
 * The largest table is the fact table, and a table that it reaches by a unique key is a lookup.
 * Aggregates over these alone become measures, and so do the pieces of other aggregates that the
 * rewriter can put together.  Every other column of theirs that the query reads becomes a
 * dimension, which covers filters, parameters and joins to anything else.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "advice/needs.h"
#include "advice/pieces.h"
#include "base/compat.h"
#include "calendar/chain.h"
#include "flat/lookup_key.h"
#include "model/aggregates.h"
#include "model/time_columns.h"
#include "query/expr.h"
#include "query/flatten.h"

typedef struct Needs
{
	Query *query;
	JoinList *join;
	List *conditions; /* those that are no key of a lookup */
	Relids absorbed;
	int *numbers; /* by relation: its source plus one, if it is absorbed */
	List *grouped;
	Proposal *proposal;
} Needs;

/* InvalidOid for anything but a table. */
static Oid
table_of(const Needs *needs, const JoinItem *item)
{
	int relation = join_item_relation(item);
	const RangeTblEntry *entry = relation != 0 ? rt_fetch(relation, needs->query->rtable) : NULL;

	return entry != NULL && entry->rtekind == RTE_RELATION &&
				   (entry->relkind == RELKIND_RELATION ||
					entry->relkind == RELKIND_PARTITIONED_TABLE)
			   ? entry->relid
			   : InvalidOid;
}

static int64
pages_of(Oid relid)
{
	int64 pages = 0;

	foreach_oid(part, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation table = table_open(part, NoLock);

		if (RELKIND_HAS_STORAGE(table->rd_rel->relkind))
			pages += RelationGetNumberOfBlocks(table);
		table_close(table, NoLock);
	}
	return pages;
}

/* Among the left-joined tables or the others, but for lookups.  NULL unless it beats the rival. */
static JoinItem *
largest_table(const Needs *needs, bool is_left, const JoinItem *rival)
{
	JoinItem *largest = NULL;
	int64 most = rival != NULL ? pages_of(table_of(needs, rival)) : -1;

	foreach_ptr(JoinItem, item, needs->join->items)
	{
		Oid relid = item->is_left == is_left && !bms_overlap(item->relations, needs->absorbed)
						? table_of(needs, item)
						: InvalidOid;
		int64 pages = OidIsValid(relid) ? pages_of(relid) : -1;

		if (pages > most)
		{
			most = pages;
			largest = item;
		}
	}
	return largest;
}

/* The condition with the relation's side on the right, if it equates that with absorbed columns. */
static OpExpr *
as_key(const Needs *needs, const Expr *condition, int relation)
{
	if (!is_opclause(condition) || list_length(((OpExpr *) condition)->args) != 2)
		return NULL;

	OpExpr *key = copyObjectImpl(condition);

	if (bms_is_member(relation, relations_read(linitial(key->args))))
	{
		key->args = list_make2(lsecond(key->args), linitial(key->args));
		key->opno = get_commutator(key->opno);
		key->opfuncid = get_opcode(key->opno);
	}

	const Var *column = (Var *) strip_relabeling(lsecond(key->args));

	return IsA(column, Var) && column->varno == relation && column->varlevelsup == 0 &&
				   op_mergejoinable(key->opno, type_of(column)) &&
				   is_storable(linitial(key->args), needs->absorbed) &&
				   !bms_is_empty(relations_read(linitial(key->args)))
			   ? key
			   : NULL;
}

static void
absorb(Needs *needs, const JoinItem *item, List *keys)
{
	ProposedSource *source = palloc(sizeof(ProposedSource));
	int relation = join_item_relation(item);

	Assert(needs->numbers[relation] == 0 && (keys == NIL) == (needs->proposal->sources == NIL));
	needs->proposal->sources = lappend(needs->proposal->sources, source);
	needs->absorbed = bms_add_member(needs->absorbed, relation);
	needs->numbers[relation] = list_length(needs->proposal->sources);
	*source = (ProposedSource){table_of(needs, item), renumber_vars(keys, needs->numbers)};
}

static bool
absorb_lookup(Needs *needs, const JoinItem *item)
{
	Source lookup = {.relid = table_of(needs, item)};
	int relation = join_item_relation(item);
	List *used = NIL;

	if (!OidIsValid(lookup.relid) || bms_is_member(relation, needs->absorbed))
		return false;
	foreach_ptr(Expr, condition, item->is_left ? item->on : needs->join->where)
	{
		OpExpr *key = as_key(needs, condition, relation);

		if (key == NULL)
			continue;
		lookup.keys = lappend(lookup.keys, key);
		used = lappend(used, condition);
	}
	if (lookup.keys == NIL || !key_known_unique(&lookup))
		return false;
	absorb(needs, item, lookup.keys);
	needs->conditions = list_difference_ptr(needs->conditions, used);
	return true;
}

/* Starts afresh.  Only a left join gives no row where a left-joined fact table gave none. */
static void
absorb_star(Needs *needs, const JoinItem *fact)
{
	needs->proposal = palloc0(sizeof(Proposal));
	needs->absorbed = NULL;
	needs->numbers = palloc0((list_length(needs->query->rtable) + 1) * sizeof(int));
	needs->conditions = list_copy(needs->join->where);
	foreach_ptr(JoinItem, item, needs->join->items)
		needs->conditions = list_concat(needs->conditions, item->on);
	absorb(needs, fact, NIL);
	for (bool found = true; found;)
	{
		found = false;
		foreach_ptr(JoinItem, item, needs->join->items)
			found |= (item->is_left || !fact->is_left) && absorb_lookup(needs, item);
	}
}

/* A left-joined table is the fact table if it is the largest, unless it is a lookup. */
static bool
choose_sources(Needs *needs)
{
	JoinItem *inner = largest_table(needs, false, NULL);

	if (inner != NULL)
		absorb_star(needs, inner);

	JoinItem *outer = largest_table(needs, true, inner);

	if (outer != NULL)
		absorb_star(needs, outer);
	return inner != NULL || outer != NULL;
}

static void
add_expression(const Needs *needs, List **list, const void *expression)
{
	Assert(bms_is_subset(relations_read(expression), needs->absorbed));
	*list = list_append_unique(*list, renumber_vars(expression, needs->numbers));
}

static void
add_column(Var *var, void *argument)
{
	Needs *needs = argument;
	Var column = *var;

	column.varlevelsup = 0;
	if (bms_is_member(var->varno, needs->absorbed))
		add_expression(needs, &needs->proposal->dimensions, &column);
}

static bool add_inputs(Node *node, Needs *needs);

/*
 * A timestamptz has about as many values as rows, and its levels serve what only cuts it into
 * periods.  The truncation stands for those, whichever unit the query has.
 */
static bool
add_time_levels(Needs *needs, Expr *expression)
{
	if (!IsA(expression, FuncExpr) && !IsA(expression, OpExpr) && !IsA(expression, DistinctExpr) &&
		!IsA(expression, NullTest))
		return false;

	const TimeChain *chain =
		chain_read(&(ChainReader){NULL, .is_operand = reads_no_column}, expression);
	const Var *time = chain != NULL ? (const Var *) chain->time : NULL;

	if (time == NULL || !IsA(time, Var) || time->vartype != TIMESTAMPTZOID ||
		time->varlevelsup != 0 || !bms_is_member(time->varno, needs->absorbed) ||
		contain_agg_clause((Node *) expression))
		return false;

	const char *unit =
		truncation_serving(chain->time, fold_expression(folder_create(NULL), expression));

	if (unit == NULL)
		return false;
	add_expression(needs, &needs->proposal->dimensions,
				   make_call(F_DATE_TRUNC_TEXT_TIMESTAMPTZ,
							 list_make2(makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
												  CStringGetTextDatum(unit), false, false),
										chain->time)));
	foreach_ptr(Link, link, chain->links)
		add_inputs((Node *) list_delete_nth_cell(list_copy(link->arguments), link->input), needs);
	return true;
}

static bool
add_inputs(Node *node, Needs *needs)
{
	if (node == NULL || add_time_levels(needs, (Expr *) node))
		return false;
	if (!IsA(node, Var) && !IsA(node, SubLink))
		return expression_tree_walker(node, add_inputs, needs);
	visit_vars(node, add_column, needs);
	return false;
}

/* A filter is left to the dimensions, so that one measure serves any. */
static bool
add_aggregate(Needs *needs, const Aggref *aggregate)
{
	Aggref *plain = copyObjectImpl(aggregate);

	plain->aggfilter = NULL;
	if (aggregate_call(plain).family == AGGREGATE_OTHER)
		return false;

	Pieces pieces = aggregate_pieces(plain, needs->absorbed);

	add_inputs((Node *) list_make2(aggregate->aggfilter, pieces.rest), needs);
	foreach_ptr(Aggref, measure, pieces.measures)
		add_expression(needs, &needs->proposal->aggregates, measure);
	return true;
}

/* True if it meets what no cube serves. */
static bool
add_reads(Node *node, Needs *needs)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return !add_aggregate(needs, (Aggref *) node);
	if (add_time_levels(needs, (Expr *) node))
		return false;
	if (list_member(needs->grouped, node))
		add_expression(needs, &needs->proposal->dimensions, node);
	else if (IsA(node, Var) || IsA(node, SubLink))
		visit_vars(node, add_column, needs);
	else
		return expression_tree_walker(node, add_reads, needs);
	return false;
}

/* Such as date_trunc('month', sold), which has far fewer values than its column. */
static List *
storable_groups(const Needs *needs)
{
	Query *query = needs->query;
	List *clauses =
		query->groupClause != NIL || query->hasAggs ? query->groupClause : query->distinctClause;
	List *storable = NIL;

	foreach_ptr(Node, expression, get_sortgrouplist_exprs(clauses, query->targetList))
		if (is_storable(expression, needs->absorbed) && !bms_is_empty(relations_read(expression)))
			storable = lappend(storable, expression);
	return storable;
}

Proposal *
level_needs(const Query *level)
{
	Assert(is_grouping_level(level));

	Needs needs = {.query = copyObjectImpl(level)};
	PlannerInfo *folder = folder_create(NULL);

	needs.query->targetList = (List *) expand_grouped(needs.query, needs.query->targetList);
	needs.query->havingQual = expand_grouped(needs.query, needs.query->havingQual);
	needs.join = flatten_query(needs.query, NIL, InvalidOid, folder);
	if (needs.join == NULL)
		return NULL;
	join_list_reduce(needs.join);
	if (!choose_sources(&needs))
		return NULL;
	needs.grouped = storable_groups(&needs);
	return add_reads((Node *) list_make3(needs.query->targetList, needs.query->havingQual,
										 needs.conditions),
					 &needs)
			   ? NULL
			   : needs.proposal;
}
